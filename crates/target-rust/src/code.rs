//! Rust source text with holes and marked paths: the one form behind both harness and tests.

use serde::{Deserialize, Serialize};

/// Source text in which `$0`, `$1`, … are holes, `$$` is a dollar sign and `«a::b::C»` is an
/// importable path.
///
/// A path starts with `crate` for the subject, `self` for a [`Support`](crate::catalog::Support)
/// item, or else the name of `std` or of a dependency as the subject knows it. Names of the std
/// prelude and its macros stand unmarked. Lifetimes are elided. The text is one line, except in
/// support items.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Code(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Path(&'a str),
    Hole(usize),
}

impl Code {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        pieces(&self.0)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        paths_in(&self.0)
    }

    /// Plain source text, with each path and each hole spelled by the caller.
    pub fn expand(
        &self,
        mut path: impl FnMut(&str) -> String,
        mut hole: impl FnMut(usize) -> String,
    ) -> String {
        let spell = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Path(marked) => path(marked),
            Piece::Hole(index) => hole(index),
        };
        self.pieces().map(spell).collect()
    }
}

/// Those that are marked in the text of a [`Code`], such as the body of a draft.
pub fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Path(path) => Some(path),
        _ => None,
    })
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, after) = first_piece(rest)?;
        rest = after;
        Some(piece)
    })
}

fn first_piece(text: &str) -> Option<(Piece<'_>, &str)> {
    let first = text.chars().next()?.len_utf8();
    if let Some((path, rest)) = text.strip_prefix('«').and_then(|open| open.split_once('»')) {
        return Some((Piece::Path(path), rest));
    }
    if let Some(rest) = text.strip_prefix("$$") {
        return Some((Piece::Text("$"), rest));
    }
    if let Some(after) = text.strip_prefix('$') {
        let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
        if let Ok(index) = after[..after.len() - rest.len()].parse() {
            return Some((Piece::Hole(index), rest));
        }
    }
    let end = text[first..].find(['«', '$']).map_or(text.len(), |at| first + at);
    Some((Piece::Text(&text[..end]), &text[end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_paths_and_holes() {
        let code = Code::new("«crate::a::B»::new($0, &$10)");
        let text = code.expand(|path| path.replace("crate", "shop"), |index| format!("a{index}"));
        assert_eq!(text, "shop::a::B::new(a0, &a10)");
    }
}

//! Splits source text into tokens where no toolchain is at hand. No text makes it fail: a comment or
//! a literal that never ends is taken to end with its line.
//!
//! This crate is internal to testwright and has no stable API.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Comment,
    /// A string or a character.
    Text,
    Number,
    Word,
    Space,
    Sign,
}

pub struct Grammar {
    /// A pattern for each of [`KINDS`]. The first that matches wins.
    patterns: LazyLock<Regex>,
    /// Finds the tokens that no regular expression describes, and goes first.
    irregular: fn(&str) -> Option<(Kind, usize)>,
}

const KINDS: [Kind; 6] =
    [Kind::Comment, Kind::Text, Kind::Number, Kind::Word, Kind::Space, Kind::Sign];

/// Of its signs, only `->` has more than one character.
pub static RUST: Grammar = Grammar {
    patterns: LazyLock::new(|| {
        let text = r##"[bc]?"(?s:\\.|[^"\\])*"|b?'(\\.[^'\n]*|[^\\\n])'|[bc]?(r#*)?".*|'\\.*"##;
        patterns(r"/[/*].*", text, r"[0-9]\w*", r"(r#)?\w+", "->")
    }),
    irregular: |text| nested_comment(text).or_else(|| raw_string(text)),
};

/// Its tokens are those of `go/scanner`, on which the checksums of generated files rest.
pub static GO: Grammar = Grammar {
    patterns: LazyLock::new(|| {
        let text = r#"`[^`]*`|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|[`"'].*"#;
        let number = r"0[xX]([pP][+-]|[\w.])*|\.?[0-9]([eE][+-]|[\w.])*";
        let operator = r"(<<|>>|&\^)=?|[-+*/%&|^<>=!:]=|&&|\|\||<-|\+\+|--|\.\.\.";
        patterns(r"/\*(?s:.*?)\*/|/[/*].*", text, number, r"\w+", operator)
    }),
    irregular: |_| None,
};

/// Each of its signs is one character, so that `>>` closes two lists of type arguments.
pub static JAVA: Grammar = Grammar {
    patterns: LazyLock::new(|| {
        let text = r#""""(?s:\\.|[^\\])*?"""|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|["'].*"#;
        patterns(r"/\*(?s:.*?)\*/|/[/*].*", text, r"[0-9][\w.]*", r"[\w$]+", "->")
    }),
    irregular: |_| None,
};

impl Grammar {
    /// Each token with its offset. Joined, they are the text.
    pub fn tokens<'a>(&self, text: &'a str) -> impl Iterator<Item = (Kind, usize, &'a str)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end;
            let (kind, length) = self.first_token(&text[start..])?;
            end += length;
            Some((kind, start, &text[start..end]))
        })
    }

    /// Its kind and its length, unless the text is empty.
    pub fn first_token(&self, text: &str) -> Option<(Kind, usize)> {
        (self.irregular)(text).or_else(|| {
            let found = self.patterns.search_half(&Input::new(text).anchored(Anchored::Yes))?;
            Some((KINDS[found.pattern().as_usize()], found.offset()))
        })
    }
}

fn patterns(comment: &str, text: &str, number: &str, word: &str, long_sign: &str) -> Regex {
    Regex::new_many(&[comment, text, number, word, r"\s+", &format!("{long_sign}|.")])
        .expect("the patterns are valid")
}

fn nested_comment(text: &str) -> Option<(Kind, usize)> {
    let (mut rest, mut depth) = (text.strip_prefix("/*")?.as_bytes(), 1);
    while depth > 0 {
        (rest, depth) = match rest {
            [b'*', b'/', after @ ..] => (after, depth - 1),
            [b'/', b'*', after @ ..] => (after, depth + 1),
            _ => (rest.get(1..)?, depth),
        };
    }
    Some((Kind::Comment, text.len() - rest.len()))
}

fn raw_string(text: &str) -> Option<(Kind, usize)> {
    let hashes = text.strip_prefix(['b', 'c']).unwrap_or(text).strip_prefix('r')?;
    let inside = hashes.trim_start_matches('#').strip_prefix('"')?;
    let closing = format!("\"{}", &hashes[..hashes.len() - inside.len() - 1]);
    Some((Kind::Text, text.len() - inside.split_once(&closing)?.1.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(grammar: &Grammar, text: &str) -> String {
        assert_eq!(String::from_iter(grammar.tokens(text).map(|(.., token)| token)), text);
        let visible = grammar.tokens(text).filter(|(kind, ..)| *kind != Kind::Space);
        Vec::from_iter(visible.map(|(.., token)| token)).join("¦")
    }

    #[test]
    fn rust_has_lifetimes_raw_strings_and_nested_comments() {
        let text = r###"r#fn<'é>(b'\'', '"', br#"a"b"#) -> /* /* */ */ "\"""###;
        let expected = r###"r#fn¦<¦'¦é¦>¦(¦b'\''¦,¦'"'¦,¦br#"a"b"#¦)¦->¦/* /* */ */¦"\"""###;
        assert_eq!(split(&RUST, text), expected);
    }

    #[test]
    fn go_has_long_operators_and_signs_within_numbers() {
        let text = "x &^= 0xe-1.5e-3*.5 /* /* */ <-f(`\n`...)";
        assert_eq!(split(&GO, text), "x¦&^=¦0xe¦-¦1.5e-3¦*¦.5¦/* /* */¦<-¦f¦(¦`\n`¦...¦)");
    }

    #[test]
    fn what_never_ends_takes_only_its_line() {
        let rust = ["/* {", "\"{", "r#\"{", "'\\{"].map(|open| (&RUST, open));
        let go = ["/* {", "\"{", "`{", "'{"].map(|open| (&GO, open));
        for (grammar, open) in rust.into_iter().chain(go) {
            assert_eq!(split(grammar, &format!("{open}\nnext")), format!("{open}¦next"));
        }
    }
}

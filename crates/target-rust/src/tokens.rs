//! The tokens of a crate's sources, without what formatting or documentation can change.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use testwright_model::Span;
use testwright_model::target::Token;

use crate::project::{Unit, files};

/// So many items start with these that an added item would seem to end within its neighbour.
const IGNORED: [&str; 2] = ["pub", "fn"];

/// How long a chain of constants or macros may be for a change at its end to be noticed.
const DEEPEST_DEFINITION: usize = 4;

/// The name of a constant, a static or a macro stands for its definition too, so that a change
/// of the definition is a change of each use.
pub fn read(unit: &Unit) -> Vec<Token> {
    let sources = unit.source_files.iter().filter(|file| file.extension() == Some("rs".as_ref()));
    of_sources(sources.filter_map(|file| Some((unit.relative(file)?, unit.read(file).ok()?))))
}

pub fn span_in(file: &str, span: proc_macro2::Span) -> Span {
    let (start, end) = (span.start(), span.end());
    Span {
        file: file.to_owned(),
        line: start.line as u32,
        column: start.column as u32 + 1,
        end_line: end.line as u32,
        end_column: end.column as u32 + 1,
        ordinal: 0,
    }
}

fn of_sources(sources: impl Iterator<Item = (String, String)>) -> Vec<Token> {
    let mut scanner = Scanner::default();
    for (file, text) in sources {
        scanner.scan(&file, text.parse().unwrap_or_default(), Delimiter::Brace);
    }
    let mut meanings: BTreeMap<&str, String> = BTreeMap::new();
    for _ in 0..DEEPEST_DEFINITION {
        let meaning = |words: &[String]| {
            files::digest(words.iter().map(|word| meanings.get(word.as_str()).unwrap_or(word)))
        };
        let deeper =
            scanner.definitions.iter().map(|(name, words)| (name.as_str(), meaning(words)));
        meanings = deeper.collect();
    }
    for token in &mut scanner.tokens {
        if let Some(meaning) = meanings.get(token.text.as_str()) {
            token.text += meaning;
        }
    }
    scanner.tokens
}

#[derive(Default)]
struct Scanner {
    tokens: Vec<Token>,
    /// The words of all definitions of each name.
    definitions: BTreeMap<String, Vec<String>>,
}

impl Scanner {
    fn scan(&mut self, file: &str, stream: TokenStream, within: Delimiter) {
        let trees: Vec<TokenTree> = stream.into_iter().collect();
        let (mut rest, mut previous) = (&trees[..], [None; 2]);
        while let [first, after @ ..] = rest {
            if let Some(length) = documentation_length(rest) {
                rest = &rest[length..];
                continue;
            }
            if let Some((name, body)) = definition(rest) {
                let mut inner = Self::default();
                inner.scan(file, body.iter().cloned().collect(), within);
                let words = inner.tokens.into_iter().map(|token| token.text);
                self.definitions.entry(name).or_default().extend(words);
            }
            match first {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.scan(file, group.stream(), group.delimiter());
                    if !has_optional_braces(previous) {
                        self.add(file, "}".to_owned(), group.span_close());
                    }
                }
                TokenTree::Group(group) => {
                    self.add(file, "(".to_owned(), group.span_open());
                    self.scan(file, group.stream(), group.delimiter());
                    self.add(file, ")".to_owned(), group.span_close());
                }
                _ if is_optional_separator(rest, within) => {}
                leaf => self.add(file, leaf.to_string(), leaf.span()),
            }
            (rest, previous) = (after, [previous[1], Some(first)]);
        }
    }

    fn add(&mut self, file: &str, text: String, span: proc_macro2::Span) {
        if IGNORED.contains(&text.as_str()) {
            return;
        }
        self.tokens.push(Token { text, span: span_in(file, span) });
    }
}

/// A doc comment arrives as a `doc` attribute.
fn documentation_length(trees: &[TokenTree]) -> Option<usize> {
    let length = if is(trees.get(1), "!") { 3 } else { 2 };
    let TokenTree::Group(group) = trees.get(length - 1)? else { return None };
    (is(trees.first(), "#") && is(group.stream().into_iter().next().as_ref(), "doc"))
        .then_some(length)
}

/// Rustfmt adds and removes separators among statements and arms, and at the end of a list.
fn is_optional_separator(trees: &[TokenTree], within: Delimiter) -> bool {
    let is_last = trees.len() == 1 || is(trees.get(1), ">") || is(trees.get(1), "|");
    (is(trees.first(), ",") || is(trees.first(), ";")) && (within == Delimiter::Brace || is_last)
}

/// Rustfmt adds and removes braces around the body of a match arm or a closure, and around a lone
/// import.
fn has_optional_braces([second_last, last]: [Option<&TokenTree>; 2]) -> bool {
    is(last, "|") || is(last, ":") || is(second_last, "=") && is(last, ">")
}

/// The name and the body of the constant, static or macro that starts here.
fn definition(trees: &[TokenTree]) -> Option<(String, &[TokenTree])> {
    if is(trees.first(), "macro_rules") {
        return Some((trees.get(2)?.to_string(), trees.get(3..4)?));
    }
    let is_constant = is(trees.first(), "const") || is(trees.first(), "static");
    let TokenTree::Ident(name) = trees.get(1).filter(|_| is_constant)? else { return None };
    // In `&'static a::B` and `*const a::B`, a second colon follows.
    if !is(trees.get(2), ":") || is(trees.get(3), ":") || name == "_" {
        return None;
    }
    // A constant parameter has no semicolon before the body of its item.
    let ends = |tree: &TokenTree| {
        is(Some(tree), "=")
            || matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    };
    trees.iter().find(|tree| ends(tree)).filter(|tree| is(Some(tree), "="))?;
    let end = trees.iter().position(|tree| is(Some(tree), ";"))?;
    Some((name.to_string(), &trees[2..end]))
}

fn is(tree: Option<&TokenTree>, text: &str) -> bool {
    match tree {
        Some(TokenTree::Ident(word)) => word == text,
        Some(TokenTree::Punct(sign)) => text.chars().eq([sign.as_char()]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<String> {
        let tokens = of_sources([("lib.rs".to_owned(), source.to_owned())].into_iter());
        tokens.into_iter().map(|token| token.text).collect()
    }

    #[test]
    fn formatting_and_comments_change_nothing() {
        assert_eq!(
            texts("fn f(a: u8) -> u8 { match a { 0 => g(a), _ => 1 } }"),
            texts(
                "/// Doc.\nfn f(\n a: u8,\n) -> u8 {\n match a { 0 => { g(a) } // Why.\n _ => 1, } }"
            )
        );
    }

    #[test]
    fn the_end_of_a_block_and_an_attribute_are_no_formatting() {
        assert_ne!(texts("fn f() { if a { b(); c(); } }"), texts("fn f() { if a { b(); } c(); }"));
        assert_ne!(texts("#[cfg(unix)] fn f() {}"), texts("#[cfg(windows)] fn f() {}"));
    }

    #[test]
    fn a_separator_within_a_list_is_no_formatting() {
        assert_ne!(texts("fn f() { vec![0; n] }"), texts("fn f() { vec![0, n] }"));
        assert_ne!(texts("fn f() { g(a, -b) }"), texts("fn f() { g(a - b) }"));
    }

    #[test]
    fn a_change_of_a_constant_reaches_the_uses_of_a_macro_that_uses_it() {
        let with = |limit: u8| {
            texts(&format!(
                "const A: u8 = {limit}; macro_rules! m {{ () => {{ A }} }} fn f() {{ g(m!()) }}"
            ))
        };
        let (old, new) = (with(1), with(2));
        let call = old.iter().position(|text| text == "g").unwrap();
        let changed: Vec<_> = (call..old.len()).filter(|at| old[*at] != new[*at]).collect();
        assert_eq!(changed, [call + 2]);
    }
}

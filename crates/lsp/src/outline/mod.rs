//! Finds the functions of a file at once, without a build, and also while it does not parse.
//!
//! Brackets tell where an item ends. While they do not balance, indentation does.

mod go;
mod java;
mod rust;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::Path;

use testwright_languages::{Language, is_foreign};

use tokens::Token;

/// Lines count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Function {
    /// With its type, if it is a method.
    pub(crate) name: String,
    /// The line of its name.
    pub(crate) line: u32,
    pub(crate) last_line: u32,
}

/// What an editor needs to know of a language's files.
pub(crate) trait Outline {
    /// Whether the file can hold code under test: it is part of a project, and is no test itself.
    fn is_subject(&self, file: &Path) -> bool;

    /// Those that a test can be asked for, in the order of the text.
    fn functions(self, text: &str) -> Vec<Function>;
}

impl Function {
    pub(crate) fn spans(&self, line: u32) -> bool {
        (self.line..=self.last_line).contains(&line)
    }
}

impl Outline for Language {
    fn is_subject(&self, file: &Path) -> bool {
        let own = self.package_folder(file).and_then(|folder| file.strip_prefix(folder).ok());
        own.filter(|_| !is_foreign(file)).is_some_and(|own| match self {
            Self::Rust => rust::is_subject(own),
            Self::Go => go::is_subject(own),
            Self::Java => java::is_subject(own),
        })
    }

    fn functions(self, text: &str) -> Vec<Function> {
        let tokens = tokens::tokens(text, self);
        let is_balanced = tokens::are_balanced(&tokens);
        match self {
            Self::Rust => rust::functions(&tokens, is_balanced),
            Self::Go => go::functions(&tokens, is_balanced),
            Self::Java => java::functions(&tokens, is_balanced),
        }
    }
}

/// The number of tokens of the item that starts with the first.
fn item_length(tokens: &[Token], is_balanced: bool) -> usize {
    if !is_balanced {
        return indented_length(tokens);
    }
    let mut depth = 0;
    let is_end = |token: &Token| {
        depth += token.depth();
        depth <= 0 && matches!(token.text, ";" | "}")
    };
    tokens.iter().position(is_end).map_or(tokens.len(), |at| at + 1)
}

/// The number of tokens before the next line that starts something as far left as the first does.
fn indented_length(tokens: &[Token]) -> usize {
    let own = tokens[0].indent.unwrap_or(usize::MAX);
    let starts_another = |token: &Token| {
        let is_continuation = token.depth() != 0 || matches!(token.text, "where" | ">");
        token.indent.is_some_and(|indent| indent < own || indent == own && !is_continuation)
    };
    tokens[1..].iter().position(starts_another).map_or(tokens.len(), |at| at + 1)
}

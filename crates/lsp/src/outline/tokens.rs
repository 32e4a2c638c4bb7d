//! The words and signs of a file with their lines, and the brackets among them.

use testwright_lexer::{GO, JAVA, Kind, RUST};

use super::Language;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// From 0.
    pub(super) line: u32,
    /// The width of the space before it, if it is the first on its line.
    pub(super) indent: Option<usize>,
}

impl Token<'_> {
    pub(super) fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphanumeric() || first == '_')
    }

    /// How it changes the depth of brackets.
    pub(super) fn depth(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

pub(super) fn tokens(text: &str, language: Language) -> Vec<Token<'_>> {
    let grammar = match language {
        Language::Rust => &RUST,
        Language::Go => &GO,
        Language::Java => &JAVA,
    };
    let (mut tokens, mut line, mut indent) = (Vec::new(), 0, Some(0));
    for (kind, _, text) in grammar.tokens(text) {
        if matches!(kind, Kind::Number | Kind::Word | Kind::Sign) {
            tokens.push(Token { text, line, indent });
        }
        let starts_line = kind == Kind::Space && (indent.is_some() || text.contains('\n'));
        indent = starts_line.then(|| text.chars().rev().take_while(|it| *it != '\n').count());
        line += text.matches('\n').count() as u32;
    }
    tokens
}

pub(super) fn are_balanced<'a>(tokens: &[Token<'a>]) -> bool {
    let mut open = Vec::new();
    let is_matched = |token: &Token<'a>| match token.depth() {
        1 => {
            open.push(token.text);
            true
        }
        -1 => matches!(
            (open.pop(), token.text),
            (Some("("), ")") | (Some("["), "]") | (Some("{"), "}")
        ),
        _ => true,
    };
    tokens.iter().all(is_matched) && open.is_empty()
}

/// The position behind the bracket that closes the first token.
pub(super) fn group_end(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += token.depth();
        depth <= 0
    });
    Some(last? + 1)
}

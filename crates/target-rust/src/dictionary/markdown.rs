//! Finds example inputs in documentation.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd, TextMergeStream};
use testwright_model::Value;
use testwright_target_common::dictionary::Found;

use super::examples_in;

/// Words that rustdoc accepts on a block of Rust.
const RUST_TAGS: &[&str] = &["rust", "rs", "no_run", "ignore", "should_panic", "compile_fail"];

/// Blocks that tell how to install or run the project.
const SHELL_TAGS: &[&str] = &["sh", "bash", "shell", "console"];

/// The values in code blocks, and those mentioned in prose.
pub(super) fn read(markdown: &str) -> Found {
    let (mut shown, mut mentioned) = (Vec::new(), Vec::new());
    let mut fence = None;
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match (event, &fence) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tags))), _) => fence = Some(tags),
            (Event::End(TagEnd::CodeBlock), _) => fence = None,
            (Event::Text(code), Some(tags)) => shown.extend(in_block(tags, &code)),
            (Event::Text(prose), None) => mentioned.extend(prose.lines().flat_map(quoted_in)),
            (Event::Code(span), _) if span.contains('"') => mentioned.extend(examples_in(&span)),
            (Event::Code(span), _) if !names_an_item(&span) => mentioned.push(text(&span)),
            _ => {}
        }
    }
    Found { shown, mentioned, ..Found::default() }
}

fn in_block(tags: &str, code: &str) -> Vec<Value> {
    let language = tags.split([',', ' ']).next().unwrap_or_default();
    if language.is_empty() || language.starts_with("edition") || RUST_TAGS.contains(&language) {
        let unhidden =
            code.lines().map(|line| line.trim_start().strip_prefix("# ").unwrap_or(line));
        return examples_in(&unhidden.collect::<Vec<_>>().join("\n"));
    }
    let is_input = !SHELL_TAGS.contains(&language) && !code.contains("dependencies");
    Vec::from_iter(is_input.then(|| text(code.strip_suffix('\n').unwrap_or(code))))
}

fn quoted_in(line: &str) -> impl Iterator<Item = Value> {
    let closed = line.rsplit_once('"').map_or("", |(closed, _)| closed);
    closed.split('"').skip(1).step_by(2).map(text)
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

/// Most code spans name a type, a function or a keyword, and are no input.
fn names_an_item(span: &str) -> bool {
    let is_word = !span.starts_with(|c: char| c.is_ascii_digit())
        && span.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_applied = span.starts_with(char::is_alphabetic) && span.ends_with([')', '>', '!']);
    is_word || is_applied || span.contains("::") || span.starts_with('&') || span.starts_with("#[")
}

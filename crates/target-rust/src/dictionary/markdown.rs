//! Finds example inputs in documentation.

use testwright_model::Value;

use super::examples_in;

/// Words that rustdoc accepts on a block of Rust.
const RUST_TAGS: &[&str] = &["rust", "rs", "no_run", "ignore", "should_panic", "compile_fail"];

/// Blocks that tell how to install or run the project.
const SHELL_TAGS: &[&str] = &["sh", "bash", "shell", "console"];

/// The values in code blocks, and those mentioned in prose.
pub(super) fn examples(markdown: &str) -> (Vec<Value>, Vec<Value>) {
    let (mut shown, mut mentioned) = (Vec::new(), Vec::new());
    let mut lines = markdown.lines();
    while let Some(line) = lines.next() {
        if let Some(tags) = fence(line) {
            let block: Vec<&str> = lines.by_ref().take_while(|l| fence(l).is_none()).collect();
            shown.extend(in_block(tags, &block));
        } else {
            mentioned.extend(in_prose(line));
        }
    }
    (shown, mentioned)
}

/// What follows the fence, if the line is one.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim();
    (line.starts_with("```") || line.starts_with("~~~"))
        .then(|| line.trim_start_matches(['`', '~']).trim())
}

fn in_block(tags: &str, lines: &[&str]) -> Vec<Value> {
    let language = tags.split([',', ' ']).next().unwrap_or_default();
    if language.is_empty() || language.starts_with("edition") || RUST_TAGS.contains(&language) {
        let unhidden =
            lines.iter().map(|line| line.trim_start().strip_prefix("# ").unwrap_or(line));
        return examples_in(&unhidden.collect::<Vec<_>>().join("\n"));
    }
    let text = lines.join("\n");
    if SHELL_TAGS.contains(&language) || text.contains("dependencies") {
        return Vec::new();
    }
    vec![Value::Text(text)]
}

fn in_prose(line: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for (position, part) in line.split('`').enumerate() {
        let is_code_span = position % 2 == 1;
        if is_code_span && part.contains('"') {
            values.extend(examples_in(part));
        } else if is_code_span && !names_an_item(part) {
            values.push(Value::Text(part.to_owned()));
        } else if !is_code_span && !part.contains("=\"") {
            let closed = part.rsplit_once('"').map_or("", |(closed, _)| closed);
            let quoted = closed.split('"').skip(1).step_by(2);
            values.extend(quoted.map(|text| Value::Text(text.to_owned())));
        }
    }
    values
}

/// Most code spans name a type, a function or a keyword, and are no input.
fn names_an_item(span: &str) -> bool {
    let is_word = !span.starts_with(|c: char| c.is_ascii_digit())
        && span.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_applied = span.starts_with(char::is_alphabetic) && span.ends_with([')', '>', '!']);
    is_word || is_applied || span.contains("::") || span.starts_with('&') || span.starts_with("#[")
}

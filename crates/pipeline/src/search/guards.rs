//! Finds the places where a function refuses an argument by panicking on purpose.

use std::collections::BTreeSet;
use std::path::Path;

use testwright_languages::Language;
use testwright_model::Item;

/// How far above a panic the condition may stand that leads to it.
const MOST_LINES_ABOVE: usize = 3;

/// A panic that says one of these was never meant to be met.
const UNEXPECTED: [&str; 8] = [
    "unreachable",
    "internal",
    "impossible",
    "bug",
    "should not",
    "should never",
    "implemented",
    "invariant",
];

const OPERATORS: [&str; 8] = ["add", "sub", "mul", "div", "rem", "neg", "index", "index_mut"];

/// The `file:line` of each guard of the item.
pub(super) fn of(item: &Item, source: &str) -> Vec<String> {
    let file = &item.span.file;
    let raising = Language::of(Path::new(file)).map_or(&[][..], |it| it.facts().raising);
    lines(item, source, raising).iter().map(|line| format!("{file}:{line}")).collect()
}

fn lines(item: &Item, source: &str, raising: &[&str]) -> Vec<usize> {
    let (first, last) = (item.span.line as usize, item.span.end_line as usize);
    let lines: Vec<_> =
        source.lines().take(last).skip(first.saturating_sub(1)).map(str::trim).collect();
    let header = lines.iter().position(|line| line.ends_with('{')).map_or(0, |at| at + 1);
    let name = item.own_name();
    let parameters = parameters(&lines[..header].join(" "), name);
    let is_guard = |at: &usize| {
        let statement = lines[*at].rsplit("=> ").next().unwrap_or_default();
        let above = lines[header..*at].iter().rev().take(MOST_LINES_ABOVE);
        let condition = match statement.starts_with("assert") {
            true => lines[*at..].iter().take(2).copied().collect::<String>(),
            false => {
                above.copied().find(|it| it.ends_with(['{', ':'])).unwrap_or_default().to_owned()
            }
        };
        let mut branches = lines[header..*at].iter().filter(|it| it.ends_with('{'));
        // A receiver that is compared as a whole is a plain value, such as a number.
        let names_parameter = |text: &str| {
            words(text).any(|word| parameters.contains(word)) || text.contains("(self ")
        };
        // The last arm refuses all that the others do not know.
        let is_last_arm = condition == "default:" || lines[*at].starts_with("_ =>");
        let raises = raising.iter().any(|start| statement.starts_with(start))
            && (is_last_arm && !parameters.is_empty()
                || names_parameter(&condition)
                || names_parameter(statement)
                || branches.any(|it| names_parameter(it)));
        // An operator has no other way to refuse.
        let insists =
            statement.contains(".expect(") && OPERATORS.contains(&name.trim_end_matches("_assign"));
        // In Go, this is how a function without an error says that it passes one on as a panic.
        let musts = statement.contains(".Must(") && !parameters.is_empty();
        (raises || insists || musts)
            && !singles_out_a_value(&condition)
            && !UNEXPECTED.iter().any(|word| statement.to_lowercase().contains(word))
    };
    (header..lines.len()).filter(is_guard).map(|at| first + at).collect()
}

/// The first word of each parameter. A receiver is none.
fn parameters(header: &str, function: &str) -> BTreeSet<String> {
    let after_name = header.split_once(&format!(" {function}")).map_or("", |(_, rest)| rest);
    let list = after_name.split_once('(').map_or("", |(_, list)| list);
    let first = |parameter| words(parameter).find(|word| *word != "mut").filter(|it| *it != "self");
    list.split(',').filter_map(first).map(str::to_owned).collect()
}

/// One value of many that breaks a function is a bug, however it is announced.
fn singles_out_a_value(condition: &str) -> bool {
    let Some((_, right)) =
        condition.split_once(" == ").filter(|_| !condition.starts_with("assert"))
    else {
        return false;
    };
    let value = right.split([' ', ')']).next().unwrap_or_default();
    value.starts_with(|c: char| c.is_ascii_digit() || c == '"')
        && !["0", "0.0", "\"\""].contains(&value)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use testwright_model::Span;

    use super::*;

    fn is_guard(header: &str, body: &str) -> bool {
        let source = format!("{header} {{\n{body}\n}}");
        let span = Span { line: 1, end_line: source.lines().count() as u32, ..Span::default() };
        let item = Item { name: "take".into(), span, ..Item::default() };
        !lines(&item, &source, &["panic!(", "assert!(", "panic("]).is_empty()
    }

    #[test]
    fn a_guard_panics_on_purpose_about_a_parameter() {
        let (rust, go) = ("pub fn take(&self, count: u8)", "func (b *Bag) take(count int)");
        assert!(is_guard(rust, "assert!(count <= 26, \"too many\");"));
        assert!(is_guard(rust, "if count == 0 {\npanic!(\"none\");\n}"));
        assert!(is_guard(go, "if count < 1 {\npanic(\"too few\")\n}"));
        assert!(is_guard(go, "switch mode {\ndefault:\npanic(\"unknown mode\")\n}"));
        assert!(is_guard(rust, "assert!(self >= 0.);"));
        assert!(!is_guard(rust, "assert!(self.len < 9);"));
        assert!(!is_guard(go, "if b.closed {\npanic(\"closed\")\n}"));
        assert!(!is_guard(rust, "if count == 0x2a {\npanic!(\"it broke\");\n}"));
        assert!(!is_guard(go, "if count < 1 {\npanic(\"unreachable\")\n}"));
        assert!(!is_guard(rust, "self.items.get(count).expect(\"an item\");"));
    }
}

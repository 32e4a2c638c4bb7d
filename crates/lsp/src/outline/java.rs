//! The methods and constructors of a Java file.

use std::path::Path;

use super::tokens::{Token, group_end};
use super::{Function, item_length};

/// No real file nests its classes deeper, and this keeps any other from overflowing the stack.
const DEEPEST: usize = 64;

/// `file` starts at the module's folder.
pub(super) fn is_subject(file: &Path) -> bool {
    let set = file.strip_prefix("src").ok().and_then(|rest| rest.iter().next());
    !set.is_some_and(|set| set.to_string_lossy().to_lowercase().contains("test"))
        && !["test", "target", "build"].iter().any(|name| file.starts_with(name))
}

pub(super) fn functions(tokens: &[Token], is_balanced: bool) -> Vec<Function> {
    let mut found = Vec::new();
    members(tokens, &[], is_balanced, &mut found);
    found
}

fn members(mut tokens: &[Token], owners: &[&str], is_balanced: bool, found: &mut Vec<Function>) {
    while !tokens.is_empty() && owners.len() < DEEPEST {
        if let Some(length) = annotation_length(tokens) {
            tokens = &tokens[length..];
            continue;
        }
        let member;
        (member, tokens) = tokens.split_at(item_length(tokens, is_balanced));
        let end_of_head = member.iter().position(|it| matches!(it.text, "{" | "=" | ";"));
        let (head, rest) = member.split_at(end_of_head.unwrap_or(member.len()));
        let body = rest.split_first().filter(|(first, _)| first.text == "{").map(|it| it.1);
        let starts_class = |pair: &&[Token]| {
            matches!(pair[0].text, "class" | "interface" | "enum" | "record") && pair[1].is_word()
        };
        match (head.windows(2).find(starts_class), body) {
            (Some(pair), Some(body)) => {
                members(body, &[owners, &[pair[1].text]].concat(), is_balanced, found);
            }
            (None, Some(_)) => found.extend(method(head, owners, member[member.len() - 1].line)),
            _ => {}
        }
    }
}

/// A test cannot call a private one. The constant of an enum has no word before its name.
fn method(head: &[Token], owners: &[&str], last_line: u32) -> Option<Function> {
    let at = head.iter().position(|it| it.text == "(")?.checked_sub(1)?;
    let (name, is_constructor) = (head[at], head[at].text == *owners.last()?);
    let is_declared = is_constructor || at > 0 && head[at - 1].text != ",";
    (is_declared && head.iter().all(|it| it.text != "private")).then(|| Function {
        name: format!("{}.{}", owners.join("."), if is_constructor { "new" } else { name.text }),
        line: name.line,
        last_line,
    })
}

fn annotation_length(tokens: &[Token]) -> Option<usize> {
    (tokens[0].text == "@" && tokens.get(1)?.text != "interface").then_some(())?;
    let end = 2 + 2 * tokens[2..].chunks_exact(2).take_while(|pair| pair[0].text == ".").count();
    let has_arguments = tokens.get(end).is_some_and(|it| it.text == "(");
    Some(end + if has_arguments { group_end(&tokens[end..]).unwrap_or(1) } else { 0 })
}

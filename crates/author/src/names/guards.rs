//! Puts into words the condition that stands before a branch. Only simple ones are understood.

use heck::ToSnakeCase;
use testwright_model::Span;

use super::words;

/// What each comparison says of its left side: of zero, of a namesake, and of anything else.
const COMPARISONS: [(&str, [&str; 3]); 6] = [
    (" == ", ["is_zero", "is_equal", "is"]),
    (" != ", ["is_not_zero", "differs", "is_not"]),
    (" <= ", ["is_not_positive", "is_not_greater", "is_at_most"]),
    (" >= ", ["is_not_negative", "is_not_less", "is_at_least"]),
    (" < ", ["is_negative", "is_less", "is_below"]),
    (" > ", ["is_positive", "is_greater", "exceeds"]),
];

/// Names that tell a reader of the test nothing.
const VAGUE: [&str; 22] = [
    "true", "false", "err", "self", "other", "len", "val", "value", "result", "res", "ret", "tmp",
    "idx", "pos", "rhs", "lhs", "found", "exists", "this", "that", "obj", "null",
];

const CHARACTER_CLASSES: [&str; 7] =
    ["alpha", "ascii", "digit", "letter", "lower", "space", "upper"];

/// As in `when_count_is_zero` or `for_tilde`, if the region is the start of a branch. It also says
/// whether the words are about a field or a case, and not about some variable.
pub fn of(lines: &[String], region: &Span) -> Option<(String, bool)> {
    let at = (region.line as usize).checked_sub(1)?;
    let before = lines.get(at)?.get(..(region.column as usize).checked_sub(1)?)?.trim();
    let header = match before {
        "" => lines[..at].iter().rev().map(|line| line.trim()).find(|it| !it.starts_with("//"))?,
        _ => before,
    };
    let is_open = !before.is_empty() && lines[at][region.column as usize - 1..].starts_with('{');
    with_reach(of_header(header, is_open)?, header)
}

/// The same for a condition that is known to hold.
pub fn of_known(text: &str) -> Option<(String, bool)> {
    // A reader takes "it" for the receiver, and a loop's own condition for no cause.
    let is_clear = |words: &String| {
        let is_own = text.trim_start_matches('!').starts_with("this.");
        (is_own || !words.starts_with("when_it_")) && !words.ends_with("_next")
    };
    with_reach(condition(text).filter(is_clear)?, text)
}

/// Whether the words single out a case, where their opposite would be true of most calls.
pub fn is_specific(words: &str) -> bool {
    let usual = [
        "_is_not_",
        "_has_no_",
        "_is_at_",
        "_is_below_",
        "_is_positive_",
        "_is_set_",
        "_is_off_",
        "_is_equal_",
    ];
    !usual.iter().any(|it| format!("{words}_").contains(it))
}

fn with_reach(words: String, header: &str) -> Option<(String, bool)> {
    let (lead, subject) = words.split_once('_')?;
    let field = format!(".{}", subject.split('_').next()?);
    let is_outward =
        lead == "for" || subject.starts_with("it_") || header.to_lowercase().contains(&field);
    Some((words, is_outward))
}

fn of_header(header: &str, is_open: bool) -> Option<String> {
    let (head, is_open) =
        header.strip_suffix('{').map_or((header, is_open), |it| (it.trim(), true));
    let arm = head.strip_suffix("=>").or(head.strip_suffix("->")).or(head.strip_suffix(':'));
    if let Some(arm) = arm.map(|arm| arm.trim_start_matches("case ").trim()) {
        let guarded = arm.split_once(" if ").and_then(|(_, guard)| condition(guard));
        return guarded.or_else(|| pattern(arm)).or_else(|| condition(arm));
    }
    let (before, test) = head.rsplit_once("if ").filter(|_| is_open)?;
    if before.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    match test.strip_prefix("let ").and_then(|binding| binding.split_once(" = ")) {
        Some((shape, value)) if shape.starts_with("Some(") => {
            Some(format!("with_{}", name(value)?))
        }
        Some((shape, _)) => pattern(shape),
        None => condition(test.rsplit("; ").next()?),
    }
}

fn pattern(text: &str) -> Option<String> {
    let bare = text.trim_start_matches("Some(").trim_end_matches(')');
    let variant = bare.split(['(', '{']).next()?.trim();
    let is_variant = variant.rsplit(['.', ':']).next()?.starts_with(char::is_uppercase)
        && !["Ok", "Err", "None"].contains(&variant);
    let words = literal(bare).or_else(|| name(variant).filter(|_| is_variant))?;
    (!text.contains(" | ") && !text.contains(", ")).then(|| format!("for_{words}"))
}

fn condition(text: &str) -> Option<String> {
    let grouped = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let text = grouped.filter(|inner| !inner.contains(" && (")).unwrap_or(text);
    let mut parts = text.split(" && ").filter(|_| !text.contains("||"));
    parts.find_map(|part| comparison(part).or_else(|| truth(part))).map(|it| format!("when_{it}"))
}

fn comparison(text: &str) -> Option<String> {
    let split = |(sign, words): &(&'static str, [&'static str; 3])| {
        text.split_once(sign).map(|(left, right)| (sign.trim(), *words, left, right))
    };
    let (sign, [of_zero, of_namesake, verb], left, right) = COMPARISONS.iter().find_map(split)?;
    let measured = left
        .strip_suffix(".len()")
        .or(left.strip_prefix("len(").and_then(|it| it.strip_suffix(')')));
    let subject = name(measured.unwrap_or(left))?;
    let predicate = match (right, sign) {
        ("0", "==") if measured.is_some() => "is_empty".to_owned(),
        ("0", "!=" | ">") if measured.is_some() => "is_not_empty".to_owned(),
        ("\"\"", "==") => "is_empty".to_owned(),
        ("\"\"", "!=") => "is_not_empty".to_owned(),
        ("null", "==") => "is_null".to_owned(),
        ("nil" | "None", "==") => "is_unset".to_owned(),
        ("nil" | "null" | "None", "!=") => "is_set".to_owned(),
        ("0" | "0.0", _) => of_zero.to_owned(),
        _ => {
            let object = literal(right).or_else(|| number(right)).or_else(|| name(right))?;
            let length = if measured.is_some() { "length_" } else { "" };
            match object == subject {
                true => format!("{length}{of_namesake}"),
                false => format!("{length}{verb}_{object}"),
            }
        }
    };
    Some(format!("{subject}_{predicate}"))
}

/// Of a flag, or of a call such as `name.is_empty()`.
fn truth(text: &str) -> Option<String> {
    let (text, holds) = text.strip_prefix('!').map_or((text, true), |rest| (rest, false));
    let Some((callee, argument)) = text.strip_suffix(')').and_then(|call| call.split_once('('))
    else {
        let flag = name(text)?;
        let is_phrase = flag.starts_with("is_") || flag.starts_with("has_");
        return match (is_phrase, holds) {
            (true, true) => Some(format!("it_{flag}")),
            (true, false) => None,
            (false, _) => Some(format!("{flag}_is_{}", if holds { "on" } else { "off" })),
        };
    };
    let (receiver, method) = callee.rsplit_once('.').unwrap_or((argument, callee));
    // A short name stands for the receiver, unless it is that of a character.
    let is_of_char = CHARACTER_CLASSES.iter().any(|it| method.to_lowercase().contains(it));
    let subject = name(receiver).or((!is_of_char).then(|| "it".to_owned()))?;
    let method = name(method)?;
    let predicate = match (method.split_once('_'), holds) {
        (Some(("is", "none")), true) | (Some(("is", "some")), false) => "is_unset".to_owned(),
        (Some(("is", "some")), true) | (Some(("is", "none")), false) => "is_set".to_owned(),
        (Some(("is" | "has", _)), true) if argument.is_empty() || !callee.contains('.') => method,
        (Some(("is", rest)), false) if argument.is_empty() => format!("is_not_{rest}"),
        (Some(("has", rest)), false) if argument.is_empty() => format!("has_no_{rest}"),
        (Some(("starts" | "ends", "with")), true) => format!("{method}_{}", literal(argument)?),
        _ => return None,
    };
    Some(format!("{subject}_{predicate}"))
}

/// The last part of a path, if it says something.
fn name(text: &str) -> Option<String> {
    let path = text.trim().trim_start_matches(['*', '&']).trim_start_matches("mut ");
    let path = path.trim_end_matches(".as_ref()").trim_end_matches("()");
    let is_path = path.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c));
    let last = path
        .rsplit(['.', ':'])
        .next()
        .filter(|it| is_path && it.starts_with(char::is_alphabetic))?;
    Some(last.to_snake_case()).filter(|name| name.len() >= 3 && !VAGUE.contains(&&**name))
}

/// A word or a sign in quotes.
fn literal(text: &str) -> Option<String> {
    let quoted =
        text.trim_start_matches('b').strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?;
    let content = quoted.replace("\\n", "\n").replace("\\t", "\t").replace("\\\\", "\\");
    match content.len() {
        1 => words::signs(&content).next().map(str::to_owned),
        2..=16 if content.chars().all(|c| c.is_ascii_alphabetic()) => Some(content.to_snake_case()),
        _ => None,
    }
}

/// A small one is spelled out, so that no name seems to end in a counter.
fn number(text: &str) -> Option<String> {
    let small = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
    let number: u16 = text.parse().ok()?;
    Some(small.get(usize::from(number)).map_or_else(|| number.to_string(), |it| (*it).to_owned()))
}

#[cfg(test)]
mod tests {
    use super::of_header;

    #[test]
    fn simple_guards_become_words() {
        for (header, expected) in [
            ("if self.count == 0 {", Some("when_count_is_zero")),
            ("} else if len(args) > maxArgs {", Some("when_args_length_exceeds_max_args")),
            ("if ver.major != cmp.major {", Some("when_major_differs")),
            ("if !name.is_empty() && n > 1 {", Some("when_name_is_not_empty")),
            ("if v := find(); c.Parent == nil {", Some("when_parent_is_unset")),
            ("if text.starts_with('-') {", Some("when_text_starts_with_hyphen")),
            ("if let Some(limit) = self.limit {", Some("with_limit")),
            ("Op::Tilde =>", Some("for_tilde")),
            ("case \"debug\":", Some("for_debug")),
            ("Op::Exact | Op::Wildcard => {", None),
            ("if c.is_alphanumeric() {", None),
            ("if full || empty {", None),
            ("if err != nil {", None),
            ("} else {", None),
            ("if count == 0", None),
        ] {
            assert_eq!(of_header(header, false).as_deref(), expected, "{header}");
        }
    }
}

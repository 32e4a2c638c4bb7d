//! Tells from the text alone which imports a generated file needs after it has lost tests.
//!
//! A trait serves method calls without being named, so the text cannot always tell. Such an import
//! stays, under an `allow`: the file then compiles without a warning either way.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use testwright_suite::{Import, Part, TestFile};

const ALLOW: &str = "#[allow(unused_imports)]\n";

/// That of rustfmt's default settings.
const LINE_WIDTH: usize = 100;

/// No method with a receiver is called so, and only those are written as `Trait::method(…)`.
const CONSTRUCTORS: [&str; 5] = ["new", "from", "try_new", "try_from", "with_capacity"];

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Certain,
    Unknown,
    None,
}

/// `rest` is what is left of `whole`. Imports that `earlier` had are not touched.
pub(super) fn without_unused_imports(
    rest: &TestFile,
    whole: &TestFile,
    earlier: &TestFile,
) -> String {
    let (left, all) = (tokens_of(rest), tokens_of(whole));
    let need = |import: &Import| match earlier.imports().any(|old| old.path == import.path) {
        true => Need::Certain,
        false => need_of(&import.name, &left, &all),
    };
    let mut text = rest.text.clone();
    for part in rest.parts.iter().rev().filter(|part| !part.imports.is_empty()) {
        let needs: Vec<Need> = part.imports.iter().map(need).collect();
        let old = &rest.text[part.range.clone()];
        if old.starts_with('#') || needs.iter().all(|need| *need == Need::Certain) {
            continue;
        }
        let allow = if needs.contains(&Need::Unknown) { ALLOW } else { "" };
        match use_item(part, &needs) {
            _ if !needs.contains(&Need::None) => text.insert_str(part.range.start, allow),
            Some(item) => text.replace_range(part.range.clone(), &format!("{allow}{item}")),
            None => {
                let follows_gap = text[..part.range.start].ends_with("\n\n");
                let behind = &text[part.range.end..];
                let breaks = if follows_gap && behind.starts_with("\n\n") { 2 } else { 1 };
                text.replace_range(part.range.start..part.range.end + breaks, "");
            }
        }
    }
    text
}

/// The item with the imports that may be needed, laid out as rustfmt does. `None` if there are none.
fn use_item(part: &Part, needs: &[Need]) -> Option<String> {
    let kept = part.imports.iter().zip(needs).filter(|(_, need)| **need != Need::None);
    let paths: Vec<&str> = kept.map(|(import, _)| import.path.as_str()).collect();
    let module = paths.first()?.rsplit_once("::").map_or("", |(module, _)| module);
    let prefix = format!("{module}::");
    let names: Option<Vec<&str>> = paths.iter().map(|path| path.strip_prefix(&prefix)).collect();
    let Some(names) = names.filter(|names| names.len() > 1) else {
        return Some(
            paths.iter().map(|path| format!("use {path};")).collect::<Vec<_>>().join("\n"),
        );
    };
    let line = format!("use {prefix}{{{}}};", names.join(", "));
    if line.len() < LINE_WIDTH - 1 {
        return Some(line);
    }
    let mut lines = vec!["   ".to_owned()];
    for name in names {
        if lines.last()?.len() + name.len() + " ,".len() >= LINE_WIDTH {
            lines.push("   ".to_owned());
        }
        *lines.last_mut()? += &format!(" {name},");
    }
    Some(format!("use {prefix}{{\n{}\n}};", lines.join("\n")))
}

fn need_of(name: &str, left: &[String], all: &[String]) -> Need {
    let is_capital = name.starts_with(char::is_uppercase);
    let is_applied = |(_, after): &(&str, &[String])| {
        after.first().is_some_and(|next| ["(", "()", "::", "!"].contains(&next.as_str()))
    };
    let may_be_trait = mentions(name, all).all(|(before, after)| suits_a_trait(before, after));
    if mentions(name, left).any(|mention| is_capital || is_applied(&mention)) {
        Need::Certain
    } else if mentions(name, left).next().is_some() || name == "_" || (is_capital && may_be_trait) {
        // A bare lower-case name is a variable or a function.
        Need::Unknown
    } else {
        Need::None
    }
}

/// Each place where the name may stand for an import: the token before it, and those after.
fn mentions<'a>(
    name: &'a str,
    tokens: &'a [String],
) -> impl Iterator<Item = (&'a str, &'a [String])> {
    let places = (1..tokens.len()).filter(move |at| tokens[*at] == name);
    places.map(|at| (tokens[at - 1].as_str(), &tokens[at + 1..])).filter(|(before, after)| {
        ![".", "::", "fn"].contains(before) && after.first().is_none_or(|next| next != ":")
    })
}

fn suits_a_trait(before: &str, after: &[String]) -> bool {
    let mut after: Vec<&str> = after.iter().take(LINE_WIDTH).map(String::as_str).collect();
    if after.starts_with(&["::", "<"]) {
        let end = after.windows(2).position(|pair| pair == [">", "::"]);
        after.drain(..end.map_or(0, |end| end + 1));
    }
    match after[..] {
        _ if ["as", "dyn", "impl", "+", ":", ">"].contains(&before) => true,
        ["::", member, next, ..] => {
            let is_constructor = CONSTRUCTORS.iter().any(|start| member.starts_with(start));
            !member.starts_with(char::is_uppercase) && !is_constructor && next != "()"
        }
        _ => false,
    }
}

/// Those of everything but the imports.
fn tokens_of(file: &TestFile) -> Vec<String> {
    let mut tokens = Vec::new();
    for part in file.parts.iter().filter(|part| part.imports.is_empty()) {
        flatten(file.text[part.range.clone()].parse().unwrap_or_default(), &mut tokens);
    }
    tokens
}

fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
    let mut joint = None;
    for tree in stream {
        let previous = joint.take();
        match tree {
            TokenTree::Group(group) => {
                tokens.push(match group.delimiter() {
                    Delimiter::Parenthesis if group.stream().is_empty() => "()".to_owned(),
                    Delimiter::Parenthesis => "(".to_owned(),
                    _ => "{".to_owned(),
                });
                flatten(group.stream(), tokens);
                tokens.extend((!group.stream().is_empty()).then(|| ")".to_owned()));
            }
            TokenTree::Punct(punct) => {
                let sign = punct.as_char();
                match tokens.last_mut() {
                    Some(last) if previous == Some(sign) && ":.".contains(sign) => last.push(sign),
                    _ => tokens.push(sign.to_string()),
                }
                joint = (punct.spacing() == Spacing::Joint).then_some(sign);
            }
            other => tokens.push(other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::split;

    /// The imports that are left when a test with the body `gone` is taken from one with `stays`.
    fn left(imports: &str, gone: &str, stays: &str) -> String {
        let rest = format!("{imports}\nfn stays() {{ {stays} }}\n");
        let whole = split(&format!("{rest}fn gone() {{ {gone} }}\n")).unwrap();
        let text = without_unused_imports(&split(&rest).unwrap(), &whole, &TestFile::default());
        text.split("fn stays").next().unwrap().trim().to_owned()
    }

    #[test]
    fn types_and_functions_go_with_their_last_mention() {
        for gone in ["A::new(1)", "A::<Vec<u8>>::empty()", "A::B", "A { x: 1 }", "x.parse::<A>()"] {
            assert_eq!(left("use s::{A, f};", gone, "f(E::A)"), "use s::f;", "{gone}");
        }
        assert_eq!(left("use s::f;", "f()", "x.f(S { f: 1 }, S::f())"), "");
        assert_eq!(left("use s::A;", "A::B", "S { ..A::new() }"), "use s::A;");
    }

    #[test]
    fn what_may_be_a_trait_or_a_function_value_stays_without_a_warning() {
        for gone in ["x.area()", "A::area(&x)", "<S as A>::unit()", "&x as &dyn A"] {
            assert_eq!(left("use s::A;", gone, "y.side()"), format!("{ALLOW}use s::A;"), "{gone}");
        }
        assert_eq!(left("use s::{A as _, B, f};", "f(B)", "g(f)"), {
            format!("{ALLOW}use s::{{A as _, f}};")
        });
    }
}

//! Names a test after its function and its outcome, and tells namesakes apart by their inputs.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{Arg, Case, Mode, Observer, Place, ScopeId, Shape, TypeId, Value};

use super::{FAILING_WRITER, HASH, Printer};

/// How many words of a message go into a name.
const MOST_MESSAGE_WORDS: usize = 6;

/// A name does not end in one of these.
const LOOSE_ENDS: &[&str] = &[
    "a", "an", "the", "of", "in", "at", "to", "for", "on", "with", "while", "when", "is", "was",
    "be", "or", "and", "but", "after", "before", "by", "from", "must", "line", "column", "as",
    "than", "that", "it",
];

/// From this length on, a text or a list counts as long.
const LONG: usize = 24;

/// What `true` and `false` mean where a helper of ours gives them.
const VERDICTS: &[(&str, &str, &str)] = &[
    (HASH, "is_equal", "differs"),
    (FAILING_WRITER, "propagates_write_errors", "hides_write_errors"),
];

const SIGNS: &[(&str, &str)] = &[
    ("\r\n", "crlf"),
    ("\n", "newline"),
    ("\t", "tab"),
    ("\\", "backslash"),
    (">=", "greater_or_equal"),
    ("<=", "less_or_equal"),
    ("*", "star"),
    ("~", "tilde"),
    ("^", "caret"),
    ("+", "plus"),
    (">", "greater_than"),
    ("<", "less_than"),
    ("=", "equals"),
    ("%", "percent"),
    ("$", "dollar"),
    ("@", "at_sign"),
    ("#", "hash"),
    ("{", "brace"),
    ("[", "bracket"),
    ("(", "parenthesis"),
    ("\"", "quote"),
    (",", "comma"),
    ("/", "slash"),
    ("-", "hyphen"),
    (":", "colon"),
    ("_", "underscore"),
    (" ", "space"),
    (".", "dot"),
];

/// The names given so far in each file.
#[derive(Default)]
pub struct Register {
    taken: BTreeSet<(ScopeId, String, String)>,
}

impl Register {
    /// The name of the test at position `at` among those that share a stem. `features` holds those
    /// of each case of each of these tests.
    pub fn unique(
        &mut self,
        scope: ScopeId,
        module: &str,
        stem: &str,
        at: usize,
        features: &[Vec<Vec<String>>],
    ) -> String {
        let share = |test: &Vec<Vec<String>>, feature: &String| {
            test.iter().filter(|case| case.contains(feature)).count() * 100 / test.len()
        };
        let mut own: Vec<&String> = features[at]
            .iter()
            .flatten()
            .filter(|feature| share(&features[at], feature) >= 50)
            .filter(|feature| !format!("_{stem}_").contains(&format!("_{feature}_")))
            .collect();
        own.sort_by_key(|feature| {
            let others = features.iter().enumerate().filter(|(other, _)| *other != at);
            let elsewhere = others.filter(|(_, test)| share(test, feature) > 0).count();
            (
                elsewhere + 1 == features.len(),
                std::cmp::Reverse(share(&features[at], feature)),
                elsewhere,
            )
        });
        let plain = (at == 0).then(|| stem.to_owned());
        let described = own.iter().map(|feature| format!("{stem}_for_{feature}"));
        let mut candidates =
            plain.into_iter().chain(described).chain((2..).map(|count| format!("{stem}_{count}")));
        // Tests inside the crate share a file by scope, and the others by module.
        let file = if scope == ScopeId::PUBLIC { module } else { "" };
        candidates
            .find(|name| self.taken.insert((scope, file.to_owned(), name.clone())))
            .unwrap_or_default()
    }
}

impl Printer<'_> {
    pub fn name(&self, case: &Case) -> String {
        self.name_by(case, |focus| self.outcome(case, focus))
    }

    /// For a table whose rows end in different ways.
    pub fn general_name(&self, case: &Case) -> String {
        self.name_by(case, |focus| {
            let returns = self.catalog.api[case.program.calls[focus].function].returns;
            match case.failed[focus] {
                true => "fails_with_each_error".to_owned(),
                false => format!("returns_{}", self.noun_or(returns.value, "value")),
            }
        })
    }

    fn name_by(&self, case: &Case, outcome: impl Fn(usize) -> String) -> String {
        let (api, calls) = (&self.catalog.api, &case.program.calls);
        let label = |position: usize| {
            self.catalog.functions[calls[position].function.index()].label.as_str()
        };
        // Showing an error is how a failure is tested, so the test is named after the failure.
        let focus = match calls[case.focus].args[..] {
            [Arg::Error(source)] if api[calls[case.focus].function].observer.is_some() => source,
            _ => case.focus,
        };
        let prepares = |position: &usize| {
            let function = &api[calls[*position].function];
            let changed = calls[*position]
                .args
                .iter()
                .zip(&function.params)
                .filter(|(_, param)| param.mode == Mode::Exclusive);
            function.item.is_some()
                && changed
                    .into_iter()
                    .any(|(arg, _)| arg.source().is_some() && calls[focus].args.contains(arg))
        };
        let after = (0..focus)
            .rfind(prepares)
            .map(|position| format!("_after_{}", label(position)))
            .unwrap_or_default();
        let name = format!("{}{after}_{}{}", label(focus), outcome(focus), self.circumstance(case))
            .to_snake_case();
        if name.starts_with(char::is_alphabetic) { name } else { format!("call_{name}") }
    }

    /// Words for what is special about the inputs, the call under test first.
    pub fn features(&self, case: &Case) -> Vec<String> {
        let api = &self.catalog.api;
        let mut features = Vec::new();
        for (position, call) in case.program.calls[..=case.focus].iter().enumerate().rev() {
            if position != case.focus && !api[call.function].is_step_of_replacement() {
                features.push(self.catalog.functions[call.function.index()].label.clone());
            }
            for (arg, param) in call.args.iter().zip(&api[call.function].params) {
                let noun = if param.name.len() > 1 && param.name != "self" {
                    &param.name
                } else {
                    "input"
                };
                features
                    .extend(arg.literal().map(|value| describe(value, noun)).unwrap_or_default());
            }
        }
        let function = &api[case.program.calls[case.focus].function];
        let types = function.params.iter().map(|param| param.ty).chain([function.returns.value]);
        features.extend(types.map(|ty| api[ty].name.clone()));
        features.extend(
            case.program.calls[case.focus + 1..]
                .iter()
                .map(|call| self.catalog.functions[call.function.index()].label.clone()),
        );
        features
            .iter()
            .map(|feature| feature.to_snake_case())
            .filter(|feature| (1..40).contains(&feature.len()))
            .collect()
    }

    fn outcome(&self, case: &Case, focus: usize) -> String {
        let api = &self.catalog.api;
        let function = &api[case.program.calls[focus].function];
        let returns = function.returns;
        let result = case
            .checks
            .iter()
            .find(|check| check.call == focus && check.place == Place::Result)
            .map(|check| &check.expected);
        let payload = if returns.is_fallible() {
            result.and_then(|value| value.parts().first())
        } else {
            result
        };
        if let Some(panic) = &case.panic {
            return joined("panics", "with", words(&panic.text()));
        }
        if case.failed[focus] {
            let Some(error) = returns.error else { return "returns_none".to_owned() };
            let variant = payload.and_then(|value| self.variant(error, value));
            return joined(
                "fails",
                "with",
                variant.or_else(|| words(self.message(case, focus, payload)?)),
            );
        }
        if api.is_unit(returns.value)
            || function.params.first().is_some_and(|receiver| {
                receiver.mode == Mode::Exclusive
                    && receiver.ty == api.referent(returns.value)
                    && receiver.ty != returns.value
            })
        {
            let changed = function.params.iter().find(|param| param.mode == Mode::Exclusive);
            return changed.map_or("succeeds".to_owned(), |param| {
                format!("updates_{}", self.noun_or(param.ty, "state"))
            });
        }
        let syntax = &self.catalog.functions[case.program.calls[focus].function.index()];
        let verdicts = VERDICTS.iter().find(|(helper, ..)| syntax.expression.0.starts_with(helper));
        if let (Some((_, yes, no)), Some(Value::Bool(flag))) = (verdicts, payload) {
            return if *flag { yes } else { no }.to_string();
        }
        let described = match payload {
            Some(Value::Bool(flag)) => Some(flag.to_string()),
            Some(Value::Text(text)) if text.is_empty() => Some("empty_text".to_owned()),
            Some(Value::List(elements)) if elements.is_empty() => Some("no_items".to_owned()),
            Some(value) => self.variant(returns.value, value),
            None => None,
        };
        format!("returns_{}", described.as_deref().unwrap_or(self.noun_or(returns.value, "value")))
    }

    fn noun_or<'s>(&'s self, ty: TypeId, otherwise: &'s str) -> &'s str {
        Some(self.noun(ty)).filter(|noun| !["", "result"].contains(noun)).unwrap_or(otherwise)
    }

    /// The name of the first enum variant in the value, looking through wrappers.
    fn variant(&self, ty: TypeId, value: &Value) -> Option<String> {
        let api = &self.catalog.api;
        let (Shape::Variants(variants), Value::Variant(index, fields)) =
            (&api[api.referent(ty)].shape, value)
        else {
            return None;
        };
        let variant = &variants[*index as usize];
        match (&variant.fields[..], &fields[..]) {
            _ if variants.len() > 1 => Some(variant.name.clone()),
            ([only], [value]) => self.variant(only.ty, value).filter(|name| name != "Some"),
            _ => None,
        }
    }

    /// The text of the error of the call at `focus`, if the case checks it.
    fn message<'c>(
        &self,
        case: &'c Case,
        focus: usize,
        error: Option<&'c Value>,
    ) -> Option<&'c str> {
        let shown = case.checks.iter().filter(|check| {
            let call = &case.program.calls[check.call];
            call.args == [Arg::Error(focus)]
                && self.catalog.api[call.function].observer >= Some(Observer::Text)
        });
        error.into_iter().chain(shown.map(|check| &check.expected)).find_map(|value| match value {
            Value::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

fn joined(verb: &str, link: &str, detail: Option<String>) -> String {
    detail.map_or(verb.to_owned(), |detail| format!("{verb}_{link}_{detail}"))
}

/// The first plain words of a message. What it quotes from the input is left out.
fn words(message: &str) -> Option<String> {
    let line =
        message.lines().rfind(|line| line.starts_with(char::is_alphabetic)).unwrap_or(message);
    // Debug text often wraps the whole message: `Error("…")`.
    let line = line
        .split_once("(\"")
        .filter(|(wrapper, _)| !wrapper.contains(' '))
        .map_or(line, |(_, inner)| inner);
    let unquoted: String = line.split(['"', '`']).step_by(2).collect::<Vec<_>>().join(" ");
    let plain = unquoted
        .split_whitespace()
        .map(|word| word.trim_matches([',', ':', '.', ';', '!', '(', ')']));
    let plain = plain.filter(|word| {
        word.len() > 1
            && word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_ascii_alphabetic() || "-'(".contains(c))
    });
    let mut words: Vec<String> =
        plain.take(MOST_MESSAGE_WORDS).map(|word| word.replace('\'', "").to_snake_case()).collect();
    while words.last().is_some_and(|word| LOOSE_ENDS.contains(&word.as_str())) {
        words.pop();
    }
    (!words.is_empty()).then(|| words.join("_"))
}

fn describe(value: &Value, noun: &str) -> Vec<String> {
    let sized = |length: usize| match length {
        0 => Some("empty"),
        LONG.. => Some("long"),
        _ => None,
    };
    let adjective = match value {
        Value::Bool(flag) => return vec![format!("{noun}_{flag}")],
        Value::Signed(0) | Value::Unsigned(0) => Some("zero"),
        Value::Signed(..0) => Some("negative"),
        Value::Signed(1000..) | Value::Unsigned(1000..) => Some("large"),
        Value::Signed(number) => return vec![format!("{noun}_{number}")],
        Value::Unsigned(number) => return vec![format!("{noun}_{number}")],
        Value::Float(float) => Some(match float.get() {
            number if number.is_nan() => "nan",
            number if number.is_infinite() => "infinite",
            0.0 => "zero",
            ..0.0 => "negative",
            ..0.01 => "tiny",
            1e9.. => "large",
            number if number.fract() == 0.0 => "whole",
            _ => "fractional",
        }),
        Value::Text(text) if !text.is_ascii() => Some("non_ascii"),
        Value::Text(text) => sized(text.len()),
        Value::Bytes(bytes) => sized(bytes.len()),
        Value::List(elements) => {
            sized(elements.len()).or((elements.len() == 1).then_some("single"))
        }
        _ => None,
    };
    let mut features = Vec::from_iter(adjective.map(|adjective| format!("{adjective}_{noun}")));
    if let Value::Text(text) = value {
        features.extend(
            SIGNS
                .iter()
                .filter(|(sign, _)| text.contains(sign))
                .map(|(_, word)| (*word).to_owned()),
        );
        let words = text
            .split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| (2..=12).contains(&word.len()));
        features.extend(words.take(2).map(str::to_lowercase));
        let prefixes = (2..=3).filter_map(|length| text.get(..length)).filter(|_| text.len() > 3);
        let capitals = prefixes.filter(|prefix| prefix.chars().all(|c| c.is_ascii_uppercase()));
        features.extend(capitals.map(|prefix| format!("prefix_{prefix}")));
    }
    features.extend(value.parts().iter().take(2).flat_map(|part| describe(part, noun)));
    features
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn takes_the_plain_words_of_a_message() {
        assert_eq!(
            words("unexpected character 'x' after minor number").unwrap(),
            "unexpected_character_after_minor_number"
        );
        assert_eq!(
            words("unknown unit \"k g\", expected one of").unwrap(),
            "unknown_unit_expected_one"
        );
        assert_eq!(words("42"), None);
    }
}

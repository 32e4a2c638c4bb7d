//! Names a test after its function, its outcome, and what sets it apart from its siblings.

use std::collections::BTreeSet;

use heck::ToUpperCamelCase;
use testwright_model::{Arg, Case, Value};

use super::plan::{Ending, Plan};
use crate::catalog::{Catalog, Form};
use crate::source::upper_first;

const LONGEST_WORD: usize = 16;

/// What a name is made of.
pub struct Naming {
    /// `TestStack_Pop`.
    pub stem: String,
    pub outcome: String,
    /// The most telling first.
    pub features: Vec<String>,
}

impl Naming {
    /// `is_table`: its literals vary, so they say nothing about it.
    pub fn of(catalog: &Catalog, case: &Case, is_table: bool) -> Self {
        let plan = Plan::new(catalog, case, false);
        let function = plan.function(case.focus);
        let name = function.item.map_or(&function.label, |item| &catalog.items[item].name);
        let outcome = match plan.ending(case.focus) {
            _ if case.panic.is_some() => "Panics",
            Ending::Error(_) => "Fails",
            Ending::Nil => "ReturnsNil",
            Ending::Value(Value::Bool(true)) if !is_table => "IsTrue",
            Ending::Value(Value::Bool(false)) if !is_table => "IsFalse",
            _ => "",
        };
        let mut features = sentinel(&plan).into_iter().collect::<Vec<_>>();
        features
            .extend((0..case.focus).rev().filter_map(|position| setup_feature(&plan, position)));
        features.extend(function.template.contains("nil").then(|| "WithNil".to_owned()));
        features.extend(function.template.contains(")(").then(|| "WhenCalled".to_owned()));
        let literals = (0..=case.focus).rev().filter(|_| !is_table);
        features.extend(literals.flat_map(|position| literal_features(&plan, position)));
        Self { stem: stem(name), outcome: outcome.to_owned(), features }
    }

    /// The shortest name that is free, using the features that fewest of the `siblings` have.
    pub fn choose(&self, siblings: &[&Self], taken: &mut BTreeSet<String>) -> String {
        let rivals: Vec<_> =
            siblings.iter().filter(|other| other.outcome == self.outcome).collect();
        let mut features: Vec<&str> = self.features.iter().map(String::as_str).collect();
        let spread = |feature: &&str| {
            rivals.iter().filter(|other| other.features.iter().any(|own| own == feature)).count()
        };
        features.retain(|feature| spread(feature) < rivals.len() || rivals.len() == 1);
        features.sort_by_key(spread);
        features.dedup();
        let outcome =
            if siblings.len() == 1 && self.outcome.starts_with("Is") { "" } else { &self.outcome };
        let name = |suffix: &str| match format!("{outcome}{suffix}") {
            ending if ending.is_empty() => self.stem.clone(),
            ending => format!("{}_{ending}", self.stem),
        };
        let is_plainest = rivals.iter().all(|other| other.features.len() >= self.features.len());
        let bare = (is_plainest || features.is_empty()).then(|| name(""));
        let pairs = features
            .iter()
            .skip(1)
            .map(|second| format!("{}{}", features[0], second.replacen("With", "And", 1)));
        let longer: Vec<_> = features
            .iter()
            .map(|&one| one.to_owned())
            .chain(pairs)
            .map(|suffix| name(&suffix))
            .collect();
        let last_resort = longer.first().cloned().unwrap_or(name(""));
        let numbered = (2..).map(|number| format!("{last_resort}_{number}"));
        bare.into_iter()
            .chain(longer)
            .chain(numbered)
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default()
    }
}

/// `go test` takes no function for a test whose name goes on in lower case.
pub fn stem(item: &str) -> String {
    let gap = if item.starts_with(char::is_uppercase) { "" } else { "_" };
    format!("Test{gap}{}", item.replace('.', "_"))
}

fn sentinel(plan: &Plan) -> Option<String> {
    let Ending::Error(error) = plan.ending(plan.case.focus) else { return None };
    let name = plan.catalog.sentinel(error)?;
    Some(format!("With{}", upper_first(name.rsplit('.').next()?)))
}

fn setup_feature(plan: &Plan, position: usize) -> Option<String> {
    let function = plan.function(position);
    let label = upper_first(&function.label);
    match function.form {
        Form::Variable | Form::Part | Form::Assert => None,
        _ if function.gives_mock() => {
            label.strip_suffix(" Fails").map(|callee| format!("When{callee}Fails"))
        }
        Form::Call if function.params.first().is_some_and(|first| first.changes) => {
            Some(format!("After{label}"))
        }
        _ => Some(format!("With{}", label.trim_start_matches("With"))),
    }
}

fn literal_features(plan: &Plan, position: usize) -> Vec<String> {
    let arguments = plan.call(position).args.iter().zip(&plan.function(position).params);
    let feature = |(arg, param): (&Arg, &crate::catalog::Param)| {
        let name = if param.name == "self" { String::new() } else { upper_first(&param.name) };
        let mut value = arg.literal()?;
        while let Value::List(elements) = value
            && let Some(first) = elements.first()
        {
            value = first;
        }
        Some(match value {
            Value::Bool(true) => format!("With{name}"),
            Value::Bool(false) => format!("Without{name}"),
            Value::Signed(0) | Value::Unsigned(0) => format!("WithZero{name}"),
            Value::Signed(..0) => format!("WithNegative{name}"),
            Value::Signed(number @ 10..1000) => format!("With{name}{number}"),
            Value::List(_) => format!("WithEmpty{name}"),
            Value::Bytes(bytes) if bytes.is_empty() => format!("WithEmpty{name}"),
            Value::Text(text) if text.is_empty() => format!("WithEmpty{name}"),
            Value::Text(text)
                if text.len() <= LONGEST_WORD
                    && text.is_ascii()
                    && !["abc", "def", "ghi", "jkl"].contains(&&**text) =>
            {
                Some(text.to_upper_camel_case())
                    .filter(|word| word.len() > 2)
                    .map(|word| format!("With{name}{word}"))?
            }
            _ => return None,
        })
    };
    arguments.filter_map(feature).collect()
}

//! Names a test after its function, its outcome and its condition, all taken from facts.

mod clues;
mod conditions;
mod guards;
mod outcomes;
mod words;

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{Arg, FunctionId};

use crate::flow::Flow;
use crate::{Column, Dialect, Expr, Named};
pub use clues::Clues;
use conditions::Condition;

/// A longer name gets no condition that it can do without.
const LONGEST_WORDS: usize = 56;

/// A longer value does not go into the name of its row.
const LONGEST_IN_ROW: usize = 24;

/// What is true of a case, or of all the cases of a test. Words are in snake case.
#[derive(Clone, Debug)]
pub struct Description {
    pub subject: FunctionId,
    /// How the call ends, where a reader would tell that apart: an error, `true`, a variant.
    pub ending: String,
    /// The most precise first. There may be none.
    outcomes: Vec<String>,
    /// The most telling first.
    conditions: Vec<Condition>,
}

/// The names that tests have so far.
#[derive(Clone, Debug, Default)]
pub struct Register {
    everywhere: BTreeSet<String>,
    /// Each with its module.
    given: BTreeSet<(String, String)>,
}

impl Description {
    pub fn of(flow: &Flow, clues: Option<&Clues>) -> Self {
        let focus = flow.case.focus;
        // Showing an error is how a failure is tested, so the test is named after the failure.
        let position = match flow.call(focus).args[..] {
            [Arg::Error(source)] if flow.function(focus).observer.is_some() => source,
            _ => focus,
        };
        let (outcomes, is_distinct) = outcomes::of(flow, position, clues);
        Self {
            subject: flow.call(position).function,
            ending: outcomes.first().filter(|_| is_distinct).cloned().unwrap_or_default(),
            outcomes,
            conditions: conditions::of(flow, position, clues),
        }
    }

    pub fn common(all: &[&Self]) -> Self {
        let mut common = all[0].clone();
        common.outcomes.retain(|outcome| all.iter().all(|it| it.outcomes.contains(outcome)));
        common.conditions.retain(|condition| all.iter().all(|it| it.has(condition)));
        common
    }

    pub fn outcome(&self) -> &str {
        self.outcomes.first().map_or("", String::as_str)
    }

    pub fn ends_as(&self, other: &Self) -> bool {
        self.ending == other.ending
    }

    fn has(&self, condition: &Condition) -> bool {
        self.conditions.iter().any(|own| own.words == condition.words)
    }

    /// Words for its name, best first. Its `rivals` would have the same name but for a condition.
    fn candidates(&self, rivals: &[&Self]) -> Vec<String> {
        let outcome = self.outcome();
        let with = |condition: &str| format!("{outcome}_{condition}").to_snake_case();
        let mut own: Vec<_> = self.conditions.iter().filter(|it| !it.repeats(outcome)).collect();
        own.sort_by_key(|condition| rivals.iter().any(|rival| rival.has(condition)));
        // The words of an error say by themselves what was wrong.
        let is_complete = outcome.contains("_with_") && rivals.is_empty();
        let telling = own.iter().filter(|it| it.is_telling && (!is_complete || it.is_essential));
        let telling = telling.map(|it| with(&it.words)).filter(|it| it.len() <= LONGEST_WORDS);
        let is_plainest = rivals.iter().all(|it| it.conditions.len() >= self.conditions.len());
        let bare = || outcome.to_owned();
        let pairs = own
            .iter()
            .enumerate()
            .flat_map(|(at, first)| own[at + 1..].iter().map(|second| with(&first.and(second))));
        let singles = own.iter().map(|condition| with(&condition.words));
        telling.chain(is_plainest.then(bare)).chain(singles).chain([bare()]).chain(pairs).collect()
    }
}

impl Register {
    pub fn without(taken: impl IntoIterator<Item = String>) -> Self {
        Self { everywhere: taken.into_iter().collect(), given: BTreeSet::new() }
    }

    pub(crate) fn name_all(&mut self, dialect: &dyn Dialect, all: &[Description]) -> Vec<String> {
        let api = dialect.api();
        let module = |it: &Description| api[it.subject].item.map_or("", |item| &api[item].module);
        let stem = |it: &Description| dialect.identifier(Named::Test(it.subject), it.outcome());
        let stems: Vec<_> = all.iter().map(|it| (module(it), stem(it))).collect();
        let name = |(at, one): (usize, &Description)| {
            let others = (0..all.len()).filter(|other| *other != at && stems[*other] == stems[at]);
            let rivals: Vec<_> = others.map(|other| &all[other]).collect();
            self.name(dialect, Named::Test(one.subject), module(one), one.candidates(&rivals))
        };
        all.iter().enumerate().map(name).collect()
    }

    /// The first of the candidates that is free, or else the first with a number.
    pub(crate) fn name(
        &mut self,
        dialect: &dyn Dialect,
        named: Named,
        module: &str,
        candidates: Vec<String>,
    ) -> String {
        let first = candidates.first().cloned().unwrap_or_default();
        let numbered = (2..).map(|count| format!("{first}_{count}").to_snake_case());
        let all = candidates.into_iter().chain(numbered);
        all.filter_map(|words| dialect.identifier(named, &words))
            .filter(|name| !self.everywhere.contains(name))
            .find(|name| self.given.insert((module.to_owned(), name.clone())))
            .unwrap_or_default()
    }
}

/// For each row, what sets it apart: its condition, its outcome, or else its inputs.
pub fn of_rows(
    dialect: &dyn Dialect,
    descriptions: &[&Description],
    columns: &[Column],
    rows: &[Vec<Expr>],
) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let name = |(own, cells): (&&Description, &Vec<Expr>)| {
        let is_alone = |has: &dyn Fn(&Description) -> bool| {
            descriptions.iter().filter(|other| has(other)).count() == 1
        };
        let conditions = own.conditions.iter().filter(|it| is_alone(&|other| other.has(it)));
        let (telling, plain): (Vec<_>, Vec<_>) = conditions.partition(|it| it.is_telling);
        let outcome =
            Some(own.outcome()).filter(|_| is_alone(&|other| other.outcome() == own.outcome()));
        let outcome = outcome.map(|it| it.trim_start_matches("fails_with_").replace('_', " "));

        let mut inputs: Vec<_> = (0..columns.len()).filter(|at| columns[*at].is_input).collect();
        inputs.sort_by_key(|at| rows.iter().filter(|other| other[*at] == cells[*at]).count());
        let shown = |at: &usize| {
            let text = dialect.write(&cells[*at]).replace(['"', '`'], "");
            let is_fit = (1..=LONGEST_IN_ROW).contains(&text.trim().len())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || " .,:-+=".contains(c));
            is_fit.then(|| format!("{} {}", columns[*at].name, text.trim()))
        };
        let values: Vec<_> = inputs.iter().filter_map(shown).collect();
        let values = (1..=values.len().min(2)).map(|count| values[..count].join(", "));
        let words = |all: Vec<&Condition>| Vec::from_iter(all.iter().map(|it| it.for_a_row()));
        let facts = words(telling).into_iter().chain(outcome).chain(words(plain)).chain(values);
        let numbered = (1..).map(|count| format!("example {count}"));
        let is_new = |name: &String| !name.is_empty() && taken.insert(name.replace(' ', "_"));
        facts.chain(numbered).find(is_new).unwrap_or_default()
    };
    descriptions.iter().zip(rows).map(name).collect()
}

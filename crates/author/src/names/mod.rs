//! Names a test after its function, its outcome and its condition, all taken from facts.

mod clues;
mod conditions;
mod guards;
mod outcomes;
mod promises;
mod requests;
mod resources;
pub mod words;

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{Arg, FunctionId, Observer};

use crate::flow::Flow;
use crate::{Column, Dialect, Expr, Named};
pub use clues::Clues;
use conditions::Condition;

/// A longer name gets no condition that it can do without.
const LONGEST_WORDS: usize = 64;

/// A longer value does not go into the name of its row.
const LONGEST_IN_ROW: usize = 24;

/// What is true of a case, or of all the cases of a test. Words are in snake case.
#[derive(Clone, Debug)]
pub struct Description {
    pub subject: FunctionId,
    /// For a test of a route or of several functions, the words that stand in place of the subject's name.
    pub title: Option<String>,
    /// How the call ends, where a reader would tell that apart: an error, `true`, a variant.
    pub ending: String,
    /// It is that of one case.
    is_single: bool,
    /// The most precise first. There may be none.
    outcomes: Vec<String>,
    /// For a test of this case alone, which `examples` would not describe.
    last_resort: Option<String>,
    /// The outcome that the doc comment gives, which is that of the usual call.
    summary: Option<String>,
    /// What the doc comment says that a flag answers.
    question: Option<String>,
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
        if let Some(description) = requests::describe(flow, clues) {
            return description;
        }
        let focus = flow.case.focus;
        // Showing an error is how a failure is tested, so the test is named after the failure.
        let position = match flow.call(focus).args[..] {
            [Arg::Error(source)]
                if flow.function(focus).observer.is_some_and(|it| it != Observer::DebugText)
                    && flow.function(source).item.is_some() =>
            {
                source
            }
            _ => focus,
        };
        let (outcomes, is_distinct) = outcomes::of(flow, position, clues);
        let last_resort = outcomes::by_observer(flow, position);
        Self {
            subject: flow.call(position).function,
            title: None,
            summary: flow.function(position).item.and_then(|item| clues?.summary(item)).cloned(),
            question: flow
                .function(position)
                .item
                .and_then(|it| clues?.promises(it)?.truth.clone()),
            is_single: true,
            ending: outcomes.first().filter(|_| is_distinct).cloned().unwrap_or_default(),
            outcomes,
            last_resort,
            conditions: conditions::of(flow, position, clues),
        }
    }

    pub fn common(all: &[&Self]) -> Self {
        let mut common = Self { is_single: all.len() == 1, ..all[0].clone() };
        common.outcomes.retain(|outcome| all.iter().all(|it| it.outcomes.contains(outcome)));
        common.conditions.retain(|condition| all.iter().all(|it| it.has(condition)));
        common.outcomes.extend(turn(all));
        if all.iter().all(|it| it.truth().is_some() && it.subject == common.subject) {
            common.outcomes.extend(common.question.iter().map(|it| format!("tells_whether_{it}")));
        }
        common
    }

    /// For a test that checks these accessors of one value.
    pub fn of_accessors(mut self, noun: &str, labels: &[String]) -> Self {
        let listed = match labels {
            [first, second] => format!("{first}_and_{second}"),
            [first, second, third] => format!("{first}_{second}_and_{third}"),
            _ => format!("{}_and_other_parts", labels[0]),
        };
        self.conditions.iter_mut().for_each(|it| it.is_telling &= it.words.starts_with("after_"));
        let outcomes = vec![format!("reports_{listed}").to_snake_case()];
        Self { title: Some(noun.to_snake_case()), outcomes, ending: String::new(), ..self }
    }

    /// For a test of the methods that have this name in several types.
    pub fn of_namesakes(self, method: &str) -> Self {
        let outcomes = vec![format!("{}_for_each_type", self.outcome())];
        Self { title: Some(method.to_snake_case()), outcomes, ..self }
    }

    /// For a test of the methods of one type that start with the same word.
    pub fn of_relatives(mut self, owner: &str, start: &str) -> Self {
        let plural = |outcome: &String| match outcome.split_once('_') {
            Some((verb, rest)) => format!("{}_{rest}", verb.trim_end_matches('s')),
            None => outcome.trim_end_matches('s').to_owned(),
        };
        self.outcomes = self.outcomes.iter().map(plural).collect();
        Self { title: Some(format!("{owner}_{start}_methods")), ..self }
    }

    pub fn outcome(&self) -> &str {
        self.outcomes.first().map_or("", String::as_str)
    }

    pub fn ends_as(&self, other: &Self) -> bool {
        self.ending == other.ending
    }

    pub fn is_comparable_with(&self, other: &Self) -> bool {
        self.ends_as(other) || self.truth().is_some() && other.truth().is_some()
    }

    fn truth(&self) -> Option<&str> {
        self.ending.strip_prefix("returns_").filter(|it| ["true", "false"].contains(it))
    }

    /// Without the words of the doc comment, unless it is the plainest that has them.
    fn among(&self, all: &[Self]) -> Self {
        let has_summary =
            |it: &&Self| it.subject == self.subject && it.outcomes.first() == it.summary.as_ref();
        let plainest = all.iter().filter(has_summary).min_by_key(|it| it.conditions.len());
        let mut own = self.clone();
        own.outcomes.retain(|outcome| {
            Some(outcome) != self.summary.as_ref()
                || plainest.is_some_and(|it| std::ptr::eq(it, self))
        });
        own.outcomes.extend(self.last_resort.clone().filter(|_| self.is_single));
        own
    }

    fn has(&self, condition: &Condition) -> bool {
        self.conditions.iter().any(|own| own.words == condition.words)
    }

    /// Words for its name, best first. Its `rivals` would have the same name but for a condition.
    fn candidates(&self, rivals: &[&Self]) -> Vec<String> {
        let outcome = self.outcome();
        // "Accepts empty text" says more than "accepts valid input for empty text".
        let with = |condition: &str| match (outcome, condition.strip_prefix("for_")) {
            ("accepts_valid_input", Some(kind)) => format!("accepts_{kind}"),
            ("rejects_invalid_input", Some(kind)) => format!("rejects_{kind}"),
            (_, None) if says_no_cause(outcome) && condition.starts_with("when_") => {
                format!("fails_{condition}")
            }
            ("runs_the_callback", None) if let Some(hook) = condition.strip_prefix("with_") => {
                format!("runs_{hook}")
            }
            ("fails_when_its_callback_fails", None)
                if let Some(hook) = condition.strip_prefix("with_") =>
            {
                format!("fails_when_{hook}_fails")
            }
            ("accepts_valid_input", None) if condition.starts_with("with_") => {
                format!("accepts_input_{condition}")
            }
            _ => format!("{outcome}_{condition}").to_snake_case(),
        };
        let mut own: Vec<_> = self.conditions.iter().filter(|it| !it.repeats(outcome)).collect();
        own.sort_by_key(|condition| rivals.iter().any(|rival| rival.has(condition)));
        // The words of an error say by themselves what was wrong.
        // So do those of a setter, whose argument is no condition.
        let is_complete = rivals.is_empty()
            && (detail_of_failure(outcome).is_some() && !says_no_cause(outcome)
                || outcome.starts_with("replaces_"));
        let telling = own.iter().filter(|it| it.is_telling && (!is_complete || it.is_essential));
        let telling = telling.map(|it| with(&it.words)).filter(|it| it.len() <= LONGEST_WORDS);
        let rank = |it: &Self| (it.is_single, it.conditions.len());
        let is_plainest = rivals.iter().all(|it| rank(it) >= rank(self));
        // With no outcome, or one of a few, the name of one case has only its condition to say.
        let says_little = outcome == self.ending && !is_complete || outcome.is_empty();
        let is_plainest =
            is_plainest && !(self.is_single && says_little && own.iter().any(|it| it.is_natural));
        let bare = || outcome.to_owned();
        let pairs = own
            .iter()
            .enumerate()
            .flat_map(|(at, first)| own[at + 1..].iter().map(|second| with(&first.and(second))));
        let (natural, far_fetched): (Vec<&&Condition>, Vec<_>) =
            own.iter().partition(|it| it.is_natural);
        let singles = natural.into_iter().chain(far_fetched).map(|it| with(&it.words));
        telling.chain(is_plainest.then(bare)).chain(singles).chain([bare()]).chain(pairs).collect()
    }
}

impl Register {
    pub fn without(taken: impl IntoIterator<Item = String>) -> Self {
        Self { everywhere: taken.into_iter().collect(), given: BTreeSet::new() }
    }

    pub(crate) fn name_all(&mut self, dialect: &dyn Dialect, all: &[Description]) -> Vec<String> {
        let api = dialect.api();
        let all = &Vec::from_iter(all.iter().map(|one| one.among(all)));
        let module =
            |it: &Description| api[it.subject].item.map_or("", |item| dialect.file_of(item));
        let named = |it: &Description| {
            if it.title.is_some() { Named::Group } else { Named::Test(it.subject) }
        };
        let titled = |it: &Description, words: &str| match &it.title {
            Some(title) => format!("{title}_{words}").to_snake_case(),
            None => words.to_owned(),
        };
        let stem = |it: &Description| dialect.identifier(named(it), &titled(it, it.outcome()));
        let stems: Vec<_> = all.iter().map(|it| (module(it), stem(it))).collect();
        let name = |(at, one): (usize, &Description)| {
            let others = (0..all.len()).filter(|other| *other != at && stems[*other] == stems[at]);
            let rivals: Vec<_> = others.map(|other| &all[other]).collect();
            let candidates = one.candidates(&rivals).iter().map(|it| titled(one, it)).collect();
            self.name(dialect, named(one), module(one), candidates)
        };
        all.iter().enumerate().map(name).collect()
    }

    /// Takes the name if it is free.
    pub(crate) fn claim(&mut self, module: &str, name: &str) -> bool {
        !self.everywhere.contains(name) && self.given.insert((module.to_owned(), name.to_owned()))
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
            .find(|name| self.claim(module, name))
            .unwrap_or_default()
    }
}

/// As in `turns_true_after_insert`, for two cases of which one has a call more and the other answer.
fn turn(all: &[&Description]) -> Option<String> {
    let [one, other] = *all else { return None };
    (one.truth()? != other.truth()?).then_some(())?;
    [(one, other), (other, one)].into_iter().find_map(|(own, other)| {
        let is_cause =
            |it: &&Condition| it.is_natural && it.words.starts_with("after_") && !other.has(it);
        Some(format!("turns_{}_{}", own.truth()?, own.conditions.iter().find(is_cause)?.words))
    })
}

/// Whether an earlier name claims nothing about the outcome that the name of today's would not.
pub fn is_still_true(earlier: &str, present: &str) -> bool {
    /// Each group of words claims one outcome.
    const CLAIMS: [&[&str]; 7] = [
        &["fails", "rejects"],
        &["panics"],
        &["returns_true", "is_true", "turns_true"],
        &["returns_false", "is_false", "turns_false"],
        &["returns_nothing", "returns_none", "returns_nil"],
        &["returns_zero"],
        &["returns_empty", "returns_no_items"],
    ];
    let [earlier, present] = [earlier, present].map(|name| format!("_{}_", name.to_snake_case()));
    let claims =
        |name: &str, words: &[&str]| words.iter().any(|it| name.contains(&format!("_{it}_")));
    let detail = |name: &'_ str| {
        let rest = detail_of_failure(&name[name.find("_fails_").or(name.find("_panics_"))? + 1..])?;
        rest.trim_start_matches("err_").split('_').next().map(str::to_owned)
    };
    let is_failure = |name: &str| CLAIMS[..2].iter().any(|words| claims(name, words));
    CLAIMS.iter().all(|words| !claims(&earlier, words) || claims(&present, words))
        && is_failure(&earlier) == is_failure(&present)
        && detail(&earlier)
            .zip(detail(&present))
            .is_none_or(|(old, new)| old == new || old == "each")
}

fn says_no_cause(outcome: &str) -> bool {
    let vague = ["invalid", "validation", "invalid_input", "invalid_argument", "internal_error"];
    outcome == "rejects_invalid_input"
        || outcome.strip_prefix("fails_with_").is_some_and(|it| vague.contains(&it))
        || outcome.starts_with("fails_") && outcome.ends_with("_exception")
}

/// The words of the error in an outcome such as `fails_with_unknown_unit`.
fn detail_of_failure(outcome: &str) -> Option<&str> {
    let rest = outcome.strip_prefix("fails_").or(outcome.strip_prefix("panics_"))?;
    ["with_", "when_", "to_", "on_", "without_"].iter().find_map(|lead| rest.strip_prefix(lead))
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
        let (conditions, far_fetched): (Vec<_>, Vec<_>) = conditions.partition(|it| it.is_natural);
        let conditions = conditions.into_iter();
        let (telling, plain): (Vec<_>, Vec<_>) = conditions.partition(|it| it.is_telling);
        let outcome =
            Some(own.outcome()).filter(|_| is_alone(&|other| other.outcome() == own.outcome()));
        let outcome = outcome.map(|it| {
            let rest = it.strip_prefix("fails_with_").or(it.strip_prefix("fails_when_"));
            rest.unwrap_or(it).replace('_', " ")
        });

        let mut inputs: Vec<_> = (0..columns.len()).filter(|at| columns[*at].is_input()).collect();
        inputs.sort_by_key(|at| rows.iter().filter(|other| other[*at] == cells[*at]).count());
        let shown = |at: &usize| {
            let text = dialect.write(&cells[*at]).replace(['"', '`'], "");
            let is_fit = (1..=LONGEST_IN_ROW).contains(&text.trim().len())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || " .,:-+=".contains(c));
            let (name, text) = (&columns[*at].name, text.trim());
            is_fit.then(
                || if name == text { format!("any {name}") } else { format!("{name} {text}") },
            )
        };
        let values: Vec<_> = inputs.iter().filter_map(shown).collect();
        let values = (1..=values.len().min(2)).map(|count| values[..count].join(", "));
        let words = |all: Vec<&Condition>| Vec::from_iter(all.iter().map(|it| it.for_a_row()));
        let facts = words(telling)
            .into_iter()
            .chain(outcome)
            .chain(words(plain))
            .chain(values)
            .chain(words(far_fetched));
        let numbered = (1..).map(|count| format!("example {count}"));
        let is_new = |name: &String| !name.is_empty() && taken.insert(name.replace(' ', "_"));
        facts.chain(numbered).find(is_new).unwrap_or_default()
    };
    descriptions.iter().zip(rows).map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::is_still_true;

    #[test]
    fn an_earlier_name_stays_unless_the_outcome_has_changed() {
        assert!(is_still_true("total_returns_number_for_tab", "total_examples"));
        assert!(is_still_true("TestParse_Fails", "TestParse_FailsWithEmptyText"));
        assert!(is_still_true("parse_fails_with_each_error", "parse_fails_with_unknown_unit"));
        assert!(!is_still_true("is_full_returns_true", "is_full_returns_false"));
        assert!(!is_still_true("parse_fails_with_empty", "parse_fails_with_unknown_unit"));
        assert!(!is_still_true("parse_fails_with_empty", "parse_round_trips"));
        assert!(!is_still_true("parse_round_trips", "parse_rejects_invalid_input"));
    }
}

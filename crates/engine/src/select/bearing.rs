//! Gives a case whose set-up makes no difference other arguments, on which it does.
//!
//! An option opens its own branch whatever the input is. On the plainest input the result is often the
//! same without it, and the test would pass if the option were ignored.

use std::collections::BTreeSet;

use testwright_model::{
    Arg, Call, Case, Detail, End, HarnessError, Outcome, Program, RegionId, Value,
};

use super::{Pick, Selector};

/// How many other values an argument is given.
const MOST_VALUES: usize = 48;

/// Between them they have what options on text tend to be about: case, words, digits, accents, margins,
/// signs and lines.
const PHRASES: [&str; 7] =
    ["Hello World", "room 101", "café", " padded ", "a, b & c", "<b>\"x\"</b>", "one\ntwo"];

/// A value that costs more than this is noise to a reader.
const MOST_COST: u32 = 40;

impl Selector<'_, '_, '_> {
    /// A case like the `full` one that runs the `regions`, and whose result differs from that with only
    /// the set-up of the `lean` one.
    pub(super) fn with_bearing(
        &mut self,
        full: &Case,
        lean: &Case,
        regions: &[RegionId],
    ) -> Result<Option<Pick>, HarnessError> {
        let changes = self.other_arguments(full);
        let varied = |case: &Case| {
            let vary = |(index, value): &(usize, Value)| {
                let mut calls = case.program.calls[..=case.focus].to_vec();
                calls[case.focus].args[*index] = Arg::Literal(value.clone());
                Program { calls }
            };
            Vec::from_iter(changes.iter().map(vary))
        };
        let pairs = varied(full).into_iter().zip(varied(lean));
        let (programs, bare): (Vec<_>, Vec<_>) =
            pairs.filter(|(one, other)| self.may_run(one) && self.may_run(other)).unzip();
        let (with, without) =
            (self.runner.all(&programs, Detail::Values)?, self.runner.all(&bare, Detail::Values)?);
        let bears = |with: &Outcome, without: &Outcome| {
            (&with.end, &without.end) == (&End::Completed, &End::Completed)
                && regions.iter().all(|region| with.regions.binary_search(region).is_ok())
                && with.calls[full.focus].failed == full.failed[full.focus]
                && with.calls[full.focus].result != without.calls[lean.focus].result
        };
        let mut tried = programs.into_iter().zip(with.iter().zip(&without));
        let Some((program, _)) = tried.find(|(_, (with, without))| bears(with, without)) else {
            return Ok(None);
        };
        let recording = self.observers.record(self.runner, program, &self.missing)?;
        Ok(self.stable(vec![recording])?.pop().filter(|pick| pick.is_telling))
    }

    /// For the literals of the call under test: those of its set-up, phrases, and those that the search
    /// has passed to it. Each comes with the index of its argument.
    fn other_arguments(&self, case: &Case) -> Vec<(usize, Value)> {
        let (set_up, call) = (&case.program.calls[..case.focus], &case.program.calls[case.focus]);
        let entries = self.found.archive.entries();
        let alike = entries.iter().flat_map(|entry| &entry.program.calls);
        let alike: Vec<&Call> = alike.filter(|it| it.function == call.function).collect();
        let mut changes = Vec::new();
        for (index, own) in call.args.iter().enumerate() {
            let Some(own) = own.literal() else { continue };
            let given = set_up.iter().flat_map(|it| &it.args).filter_map(Arg::literal);
            let texts = given.flat_map(Value::leaves).cloned();
            let texts = texts.chain(PHRASES.map(|it| Value::Text(it.to_owned())));
            let texts = texts.filter(|it| matches!((own, it), (Value::Text(_), Value::Text(_))));
            let known = alike.iter().filter_map(|it| it.args[index].literal());
            let known = BTreeSet::from_iter(known.map(|it| (it.cost(), it)));
            let known = known.into_iter().filter(|it| it.0 <= MOST_COST).map(|it| it.1.clone());
            changes.extend(texts.chain(known).take(MOST_VALUES).map(|value| (index, value)));
        }
        changes
    }
}

//! Runs programs with and without a mutant, and tells whether a test would notice.

use testwright_model::{
    Api, Case, Detail, End, HarnessError, MutantHarness, MutantId, Outcome, Place, Program, Value,
};

use crate::assert;
use crate::runner::Runner;

/// Floats that are closer than this, relative to their size, may pass a test's tolerance.
const NOTICEABLE: f64 = 1e-3;

pub struct Trials<'a> {
    harness: &'a mut dyn MutantHarness,
    pub executions: u64,
    /// What ended processes have cost so far, in respawns.
    pub waste: u64,
}

impl<'a> Trials<'a> {
    pub fn new(harness: &'a mut dyn MutantHarness) -> Self {
        Self { harness, executions: 0, waste: 0 }
    }

    /// The outcomes of all, with no mutant on.
    pub fn plain(&mut self, programs: &[Program]) -> Result<Vec<Outcome>, HarnessError> {
        self.run(None, |runner| runner.all(programs, Detail::Values))
    }

    /// The outcomes of the first few, up to one that ends the process.
    pub fn mutated(
        &mut self,
        mutant: MutantId,
        programs: &[Program],
    ) -> Result<Vec<Outcome>, HarnessError> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        self.run(Some(mutant), |runner| runner.some(programs, Detail::Values))
    }

    fn run(
        &mut self,
        mutant: Option<MutantId>,
        run: impl FnOnce(&mut Runner) -> Result<Vec<Outcome>, HarnessError>,
    ) -> Result<Vec<Outcome>, HarnessError> {
        self.harness.switch(mutant);
        let mut runner = Runner::new(self.harness, None);
        let outcomes = run(&mut runner)?;
        self.waste += runner.waste;
        self.executions += outcomes.len() as u64;
        Ok(outcomes)
    }
}

pub fn infects(outcome: &Outcome, mutant: MutantId) -> bool {
    let touch = outcome.touches.binary_search_by_key(&mutant, |touch| touch.mutant);
    touch.is_ok_and(|at| outcome.touches[at].infected)
}

/// Whether the case's test would fail in a run with this outcome.
pub fn fails(case: &Case, outcome: &Outcome) -> bool {
    let ends_as_expected = match (&case.panic, &outcome.end) {
        (_, End::Denied { .. } | End::Mismatched) => return false,
        (Some(expected), End::Panicked(panic)) => return !panic.text().contains(&expected.text()),
        (Some(_), _) => false,
        (None, end) => *end == End::Completed,
    };
    !ends_as_expected
        || case.checks.iter().any(|check| {
            let record = &outcome.calls[check.call];
            let actual = match check.place {
                Place::Result => Some(&record.result),
                Place::Argument(index) => {
                    record.changed.iter().find(|(at, _)| *at == index).map(|(_, value)| value)
                }
            };
            actual.is_some_and(|actual| !satisfies(actual, &check.expected))
        })
}

/// The first call at which a readable test could tell the two runs apart.
pub fn first_difference(
    api: &Api,
    program: &Program,
    plain: &Outcome,
    mutated: &Outcome,
) -> Option<usize> {
    if plain.end != End::Completed || matches!(mutated.end, End::Denied { .. } | End::Mismatched) {
        return None;
    }
    let mut records = program.calls.iter().zip(plain.calls.iter().zip(&mutated.calls));
    let different = records.position(|(call, (plain, mutated))| {
        let function = &api[call.function];
        let differs = |ty, plain, mutated| {
            !satisfies(mutated, &assert::readable(api, call.function, ty, plain))
        };
        let mut changed = plain.changed.iter().zip(&mutated.changed);
        differs(function.returns.whole, &plain.result, &mutated.result)
            || changed.any(|((index, plain), (_, mutated))| {
                differs(function.params[*index].ty, plain, mutated)
            })
    });
    let cut_short = mutated.calls.len().min(program.calls.len() - 1);
    different.or((mutated.end != End::Completed).then_some(cut_short))
}

fn satisfies(actual: &Value, expected: &Value) -> bool {
    let all_parts = || {
        actual.parts().len() == expected.parts().len()
            && actual.parts().iter().zip(expected.parts()).all(|(a, e)| satisfies(a, e))
    };
    match (actual, expected) {
        (_, Value::Unknown) => true,
        (_, Value::Present) => *actual != Value::Null,
        (Value::Float(actual), Value::Float(expected)) => {
            let (a, e) = (actual.get(), expected.get());
            actual == expected || e.is_finite() && (a - e).abs() <= NOTICEABLE * e.abs().max(1.0)
        }
        // Only the length of so many bytes is checked.
        (Value::Bytes(bytes), Value::List(unknown)) => bytes.len() == unknown.len(),
        (Value::List(_), Value::List(_)) => all_parts(),
        _ if actual.is_same_case(expected) => all_parts(),
        _ => actual == expected,
    }
}

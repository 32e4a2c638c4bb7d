//! Measures how faithful a tracer is, by running archived programs both ways.

use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use testwright_model::{Detail, HarnessError, Span};
use testwright_solver::Terms;
use testwright_trace::{Request, Tracer};

use crate::runner::Runner;
use crate::search::Found;
use crate::{Context, Random};

#[derive(Debug, Default)]
pub struct Agreement {
    pub sampled: usize,
    pub finished: usize,
    /// Both runs ended alike and recorded the same values.
    pub agreed: usize,
    /// How often the tracer gave up or disagreed, and why.
    pub causes: BTreeMap<String, usize>,
}

pub fn compare_with_harness(
    context: &Context,
    found: &Found,
    tracer: &mut dyn Tracer,
    runner: &mut Runner,
    count: usize,
) -> Result<Agreement, HarnessError> {
    let (api, seed) = (context.api, context.task.seed);
    let hinted = found.archive.closest.iter().map(|(entry, _)| entry);
    let archived: BTreeSet<_> =
        found.archive.entries().into_iter().chain(hinted).map(|it| &it.program).collect();
    let mut agreement = Agreement::default();
    for program in archived
        .into_iter()
        .filter(|it| !crate::routes::are_used(api, it))
        .choose_multiple(&mut Random::seed_from_u64(seed), count)
    {
        let request =
            Request { program, focus: &Span::default(), object: None, detail: Detail::Values };
        let trace = tracer.trace(&request, &mut Terms::default());
        agreement.sampled += 1;
        if let Some(cause) = trace.given_up {
            *agreement.causes.entry(cause).or_default() += 1;
            continue;
        }
        runner.restart(0)?;
        let native = runner.one(program, Detail::Values)?;
        agreement.finished += 1;
        let mut pairs = native.calls.iter().zip(&trace.outcome.calls).zip(&program.calls);
        let difference = match pairs.find(|((one, other), _)| one != other) {
            Some(((one, other), call)) => {
                Some(format!("{} gave {other:?} for {one:?}", api[call.function].key))
            }
            None if native.end == trace.outcome.end
                && native.calls.len() == trace.outcome.calls.len() =>
            {
                None
            }
            None => Some(format!("it ended as {:?} for {:?}", trace.outcome.end, native.end)),
        };
        match difference {
            Some(difference) => *agreement.causes.entry(difference).or_default() += 1,
            None => agreement.agreed += 1,
        }
    }
    Ok(agreement)
}

//! Runs programs with requests on a harness that knows only the senders.

use std::borrow::Cow;
use std::ops::DerefMut;
use std::sync::Arc;

use testwright_model::{
    Arg, Batch, Comparison, Detail, Harness, HarnessError, MutantHarness, MutantId, Outcome,
    Program, Value,
};

use super::Routed;

/// So many values of earlier replies are offered to a request.
const MOST_OFFERS: usize = 12;

pub(super) struct Translating<H>(pub Arc<Routed>, pub H);

impl<H: DerefMut<Target: Harness> + Send> Harness for Translating<H> {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let Self(routed, inner) = self;
        let plain =
            Vec::from_iter(programs.iter().map(|it| routed.translated(it)).map(Cow::into_owned));
        let mut batch = inner.run(&plain, detail)?;
        for (at, outcome) in &mut batch.outcomes {
            let calls = programs[*at].calls.iter().enumerate();
            let requests =
                Vec::from_iter(calls.filter(|it| routed.requests.contains_key(&it.1.function)));
            match (detail, &requests[..]) {
                (Detail::Values | Detail::Varied, _) => {
                    requests.iter().for_each(|(position, _)| forget_no_headers(outcome, *position));
                }
                (Detail::Comparisons, [.., _, (last, call)]) => {
                    let earlier = Program { calls: plain[*at].calls[..*last].to_vec() };
                    let replies = inner.run(&[earlier], Detail::Values)?.outcomes;
                    let results = replies.iter().flat_map(|(_, it)| it.calls.iter().rev());
                    outcome.comparisons.extend(offers(results.map(|it| &it.result), &call.args));
                }
                _ => {}
            }
        }
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.1.restart(surroundings)
    }

    fn restart_cost(&self) -> u64 {
        self.1.restart_cost()
    }
}

impl MutantHarness for Translating<Box<dyn MutantHarness>> {
    fn switch(&mut self, mutant: Option<MutantId>) {
        self.1.switch(mutant);
    }
}

/// That a reply has only the usual headers is not worth a line in each test.
fn forget_no_headers(outcome: &mut Outcome, position: usize) {
    if let Some([_, _, headers]) = outcome.calls.get_mut(position).map(|it| it.result.parts_mut())
        && headers.cost() == 0
    {
        *headers = Value::Unknown;
    }
}

/// A lookup by an id shows no comparison. These pretend that the parts of a request were compared with
/// what earlier replies held, so that the search tries the id or the amount that it was told.
fn offers<'a>(results: impl Iterator<Item = &'a Value>, args: &[Arg]) -> Vec<Comparison> {
    let mut told = Vec::new();
    for leaf in results.flat_map(Value::leaves) {
        if let Value::Text(text) = leaf
            && let Ok(serde_json::Value::Object(members)) = serde_json::from_str(text)
        {
            told.extend(members.into_values());
        }
    }
    let given = Vec::from_iter(args.iter().filter_map(Arg::literal).flat_map(Value::leaves));
    let pairs = told
        .iter()
        .take(MOST_OFFERS)
        .flat_map(|told| given.iter().map(move |given| (told, *given)));
    let numbers = |left, right: i128| Comparison::Numbers { left, right: right as u64, bytes: 8 };
    Vec::from_iter(pairs.filter_map(|(told, given)| match given {
        Value::Text(text) => Some(Comparison::Bytes(text.clone().into(), told.as_str()?.into())),
        Value::Signed(number) => Some(numbers(told.as_u64()?, *number)),
        Value::Unsigned(number) => Some(numbers(told.as_u64()?, *number as i128)),
        _ => None,
    }))
}

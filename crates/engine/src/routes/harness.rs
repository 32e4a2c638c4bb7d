//! Runs programs with requests on a harness that knows only the senders.

use std::borrow::Cow;
use std::ops::DerefMut;
use std::sync::Arc;

use testwright_model::{
    Batch, Detail, Harness, HarnessError, MutantHarness, MutantId, Outcome, Program, Sieve, Value,
};

use super::Routed;

pub(super) struct Translating<H>(pub Arc<Routed>, pub H);

impl<H: DerefMut<Target: Harness + 'static> + Send> Harness for Translating<H> {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let Self(routed, inner) = self;
        let plain =
            Vec::from_iter(programs.iter().map(|it| routed.translated(it)).map(Cow::into_owned));
        let mut batch = inner.run(&plain, detail)?;
        for (at, outcome) in
            batch.outcomes.iter_mut().filter(|_| matches!(detail, Detail::Values | Detail::Varied))
        {
            let calls = programs[*at].calls.iter().enumerate();
            let requests = calls.filter(|(_, call)| routed.requests.contains_key(&call.function));
            requests.for_each(|(position, _)| forget_no_headers(outcome, position));
        }
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.1.restart(surroundings)
    }

    fn restart_cost(&self) -> u64 {
        self.1.restart_cost()
    }

    fn sieve(&mut self, program: &Program) -> Option<&mut dyn Sieve> {
        if super::are_used(&self.0.api, program) { None } else { self.1.sieve(program) }
    }
}

impl MutantHarness for Translating<Box<dyn MutantHarness>> {
    fn switch(&mut self, mutant: Option<MutantId>) {
        self.1.switch(mutant);
    }
}

/// That a reply has no headers of note is not worth a line.
fn forget_no_headers(outcome: &mut Outcome, position: usize) {
    if let Some([_, _, headers]) = outcome.calls.get_mut(position).map(|it| it.result.parts_mut())
        && headers.cost() == 0
    {
        *headers = Value::Unknown;
    }
}

//! Makes a call that changes nothing change something, so that its test can fail.
//!
//! The simplest argument of a setter is often the default, which an empty setter would pass too.

use testwright_model::{Arg, Detail, End, HarnessError, Outcome, Program, Value};

use super::Shrinker;
use crate::search::Found;
use crate::{Context, edit, ownership};

/// How many other makers are tried for one argument.
const MOST_MAKERS: usize = 8;

impl Shrinker<'_, '_> {
    pub(super) fn give_effect(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        let Some(last) = self.program.calls.last().filter(|call| call.args.len() > 1) else {
            return Ok(());
        };
        let function = &api[last.function];
        let sets = function.params[0].mode == testwright_model::Mode::Exclusive
            || function.returns.value == function.params[0].ty;
        if !sets || last.args[0].source().is_none() || !self.may_run() {
            return Ok(());
        }
        let outcome = self.runner.one(&self.program, Detail::Values)?;
        if has_effect(&self.program, &outcome) != Some(false) {
            return Ok(());
        }
        let mut candidates = other_arguments(self.context, self.found, &self.program);
        candidates.retain(|candidate| ownership::is_valid(api, candidate));
        for (candidate, outcome) in
            candidates.iter().zip(self.runner.all(&candidates, Detail::Values)?)
        {
            if has_effect(candidate, &outcome) == Some(true) && (self.keeps)(candidate, &outcome) {
                self.program = candidate.clone();
                break;
            }
        }
        Ok(())
    }
}

/// The last call with a flag turned over, or with another constant or variant.
pub fn other_arguments(context: &Context, found: &Found, original: &Program) -> Vec<Program> {
    let (api, last) = (context.api, original.calls.len() - 1);
    let call = &original.calls[last];
    let mut candidates = Vec::new();
    for (index, param) in api[call.function].params.iter().enumerate().skip(1) {
        let mut offer = |make: &dyn Fn(&mut Program) -> Arg| {
            let mut program = original.clone();
            if let Some((arg, moved_to)) =
                edit::insert(&mut program, last, |front| Some(make(front)))
            {
                program.calls[moved_to].args[index] = arg;
                candidates.push(edit::prune(api, &program));
            }
        };
        if let Arg::Literal(Value::Bool(flag)) = call.args[index] {
            offer(&|_| Arg::Literal(Value::Bool(!flag)));
        }
        let makers = context.graph.makers(param.ty).iter();
        let constants =
            makers.filter(|maker| api[maker.function].params.is_empty() && !api[param.ty].literal);
        for maker in
            constants.filter(|maker| !found.mishaps.has_stalled(maker.function)).take(MOST_MAKERS)
        {
            offer(&|front| {
                front
                    .calls
                    .push(testwright_model::Call { function: maker.function, args: Vec::new() });
                maker.output(front.calls.len() - 1)
            });
        }
    }
    candidates
}

/// Whether the last call left its receiver other than it was made, as far as that can be seen.
fn has_effect(program: &Program, outcome: &Outcome) -> Option<bool> {
    let last = outcome.calls.last().filter(|_| outcome.end == End::Completed)?;
    let made = &outcome.calls[program.calls.last()?.args[0].source()?].result;
    let after = last.changed.first().map_or(&last.result, |(_, value)| value);
    (!after.parts().is_empty()).then(|| made != after)
}

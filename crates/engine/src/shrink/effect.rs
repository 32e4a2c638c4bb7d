//! Makes a call that changes nothing change something, so that its test can fail.
//!
//! The simplest argument of a setter is often the default, which an empty setter would pass too.

use testwright_model::{Arg, Call, Detail, End, HarnessError, Mode, Param, Program, Value};

use super::Shrinker;
use crate::assert::{facts, observers_of};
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
        let sets = function.params[0].mode == Mode::Exclusive
            || function.returns.value == function.params[0].ty;
        if !sets || last.args[0].source().is_none() || !self.may_run() {
            return Ok(());
        }
        if self.has_effect(&self.program.clone())? != Some(false) {
            return Ok(());
        }
        for candidate in other_arguments(self.context, self.found, &self.program) {
            if ownership::is_valid(api, &candidate)
                && self.has_effect(&candidate)? == Some(true)
                && self.attempt([candidate])?
            {
                break;
            }
        }
        Ok(())
    }

    /// Whether the last call leaves or gives its receiver other than it was, as far as can be seen.
    fn has_effect(&mut self, program: &Program) -> Result<Option<bool>, HarnessError> {
        let (api, last) = (self.context.api, program.calls.len() - 1);
        let outcome = self.runner.one(program, Detail::Values)?;
        let (Some(source), End::Completed) = (program.calls[last].args[0].source(), &outcome.end)
        else {
            return Ok(None);
        };
        let record = &outcome.calls[last];
        let given = |at: usize| {
            let (record, returns) = (&outcome.calls[at], api[program.calls[at].function].returns);
            facts::payload(returns, record, &record.result).map(|(_, value)| value)
        };
        let after = record.changed.first().map(|(_, value)| value).or(given(last));
        let Some(after) = after.filter(|_| !record.failed) else { return Ok(None) };
        if facts::count(after) > 0 && !after.parts().is_empty() {
            return Ok(Some(given(source) != Some(after)));
        }
        let receiver = &api[program.calls[last].function].params[0];
        let observers = observers_of(self.context, &self.found.mishaps, receiver.ty);
        let Some(&function) = observers.first() else { return Ok(None) };
        let holder = if receiver.mode == Mode::Exclusive { source } else { last };
        let programs = [(last, source), (last + 1, holder)].map(|(length, at)| {
            let look = Call { function, args: vec![Arg::Value(at)] };
            Program { calls: [&program.calls[..length], &[look]].concat() }
        });
        if !programs.iter().all(|it| ownership::is_valid(api, it)) {
            return Ok(None);
        }
        let both = self.runner.all(&programs, Detail::Values)?;
        let are_whole = both.iter().all(|it| it.end == End::Completed);
        Ok(are_whole.then(|| both[0].calls.last() != both[1].calls.last()))
    }
}

/// The last call with a flag turned over, a number lowered, or another constant or plain value.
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
        let neighbour = match call.args[index] {
            Arg::Literal(Value::Bool(flag)) => Some(Value::Bool(!flag)),
            Arg::Literal(Value::Signed(number @ 2..)) => Some(Value::Signed(number - 1)),
            Arg::Literal(Value::Unsigned(number @ 2..)) => Some(Value::Unsigned(number - 1)),
            _ => None,
        };
        if let Some(neighbour) = neighbour {
            offer(&|_| Arg::Literal(neighbour.clone()));
        }
        let makers = context.graph.makers(param.ty).iter();
        let plain = makers.filter(|maker| {
            let mut params = api[maker.function].params.iter();
            !api[param.ty].literal
                && params.all(|it| api[it.ty].literal)
                && !found.mishaps.has_stalled(maker.function)
        });
        let mut plain = Vec::from_iter(plain);
        plain.sort_by_key(|maker| api[maker.function].params.len());
        for maker in plain.into_iter().take(MOST_MAKERS) {
            let (function, mut count) = (maker.function, 0);
            let stock =
                |it: &Param| context.literals.stock(it.ty, it, &mut count).map(Arg::Literal);
            let Some(args) = api[function].params.iter().map(stock).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            offer(&|front| {
                front.calls.push(Call { function, args: args.clone() });
                maker.output(front.calls.len() - 1)
            });
        }
    }
    candidates
}

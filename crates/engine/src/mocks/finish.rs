//! Takes out of a chosen program the replacements that it does not need, and checks the others.

use testwright_model::{
    Api, Arg, Call, Case, Check, Detail, End, HarnessError, Outcome, Place, Program, Role, Value,
};

use super::{are_used, scripts, set_of, without_steps};
use crate::assert::{self, Recording};
use crate::edit;
use crate::runner::Runner;

/// The program without the replacements that are never called and the answers that are left over.
pub fn without_idle(
    api: &Api,
    runner: &mut Runner,
    program: Program,
) -> Result<Program, HarnessError> {
    if !are_used(api, &program) {
        return Ok(program);
    }
    let outcome = runner.one(&observed(api, &program), Detail::Values)?;
    let mut idle = 0;
    for (script, shown) in scripts(api, &program).iter().zip(shown(&program, &outcome)) {
        idle |= match number_of_calls(shown) {
            Some(0) => set_of(&script.steps),
            Some(count) => set_of(script.steps.get(count + 1..).unwrap_or_default()),
            None => 0,
        };
    }
    Ok(without_steps(api, &program, idle))
}

/// The program without what [`check_calls`] has added.
pub fn without_looks(api: &Api, program: &Program) -> Program {
    let is_look = |at: &usize| api[program.calls[*at].function].role == Some(Role::Calls);
    let looks = Vec::from_iter((0..program.calls.len()).filter(is_look));
    edit::only(program, !set_of(&looks))
}

/// Ends each case with a check of the calls that each of its replacements has had.
pub fn check_calls(api: &Api, runner: &mut Runner, cases: &mut [Case]) -> Result<(), HarnessError> {
    let mut recordings = Vec::new();
    for case in cases.iter().filter(|case| are_used(api, &case.program)) {
        let program = observed(api, &case.program);
        let outcome = runner.one(&program, Detail::Values)?;
        recordings.push(Recording::new(program, case.focus, outcome));
    }
    if recordings.is_empty() {
        return Ok(());
    }
    assert::stabilise(api, runner, &mut recordings)?;
    for case in cases.iter_mut().filter(|case| are_used(api, &case.program)) {
        let program = observed(api, &case.program);
        let Some(recording) = recordings.iter().find(|it| it.program == program) else { continue };
        let values = shown(&case.program, &recording.outcome);
        for (call, value) in program.calls[case.program.calls.len()..].iter().zip(values) {
            let expected =
                assert::readable(api, call.function, api[call.function].returns.whole, value);
            if expected != Value::Unknown {
                let position = case.program.calls.len();
                case.checks.push(Check { call: position, place: Place::Result, expected });
                case.program.calls.push(call.clone());
                case.failed.push(false);
            }
        }
    }
    Ok(())
}

/// The program, followed by a look at each of its guards.
fn observed(api: &Api, program: &Program) -> Program {
    let mut observed = program.clone();
    observed.calls.extend(scripts(api, program).iter().map(|script| Call {
        function: api.mocks.replacements[script.replacement].calls,
        args: vec![Arg::Value(script.guard())],
    }));
    observed
}

/// What those looks gave, if the program got so far.
fn shown<'o>(program: &Program, outcome: &'o Outcome) -> impl Iterator<Item = &'o Value> + use<'o> {
    let looks = outcome.calls.iter().skip(program.calls.len());
    looks.filter(|_| outcome.end == End::Completed).map(|call| &call.result)
}

fn number_of_calls(shown: &Value) -> Option<usize> {
    match shown {
        Value::Unsigned(count) => usize::try_from(*count).ok(),
        Value::List(calls) => Some(calls.len()),
        _ => None,
    }
}

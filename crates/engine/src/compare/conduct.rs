//! States a confirmed difference in the terms of each version: what it does, and a test of that.

use testwright_model::{Api, Case, Check, End, Outcome, Place, Program, Value};

use super::bridge::Bridge;
use super::contrast::{Contrast, Kind};
use super::{Behaviour, Both, Conduct, Difference};
use crate::assert::{is_documented_panic, says_something};

pub fn difference(
    bridge: &Bridge,
    program: &Program,
    culprit: usize,
    contrast: Contrast,
    outcomes: Both<Outcome>,
) -> Option<Difference> {
    let Contrast { place, kinds, .. } = contrast;
    let translated = bridge.translate(program)?;
    let conduct = Both {
        old: conduct(&bridge.old, translated, culprit, place, kinds.old, outcomes.old),
        new: conduct(&bridge.joint, program.clone(), culprit, place, kinds.new, outcomes.new),
    };
    Some(Difference { culprit, place, conduct })
}

fn conduct(
    api: &Api,
    program: Program,
    focus: usize,
    place: Place,
    kind: Kind,
    outcome: Outcome,
) -> Conduct {
    let last = program.calls.len() - 1;
    let failed = outcome.calls.iter().map(|call| call.failed).collect();
    let mut case = Case {
        program: program.clone(),
        focus,
        failed,
        checks: Vec::new(),
        panic: None,
        new_regions: Vec::new(),
    };
    let mut passes = outcome.end == End::Completed;
    let behaviour = match &outcome.end {
        _ if kind.has_value() => {
            let (function, record) = (&api[program.calls[last].function], &outcome.calls[last]);
            let (ty, value) = match place {
                Place::Result => (function.returns.whole, record.result.clone()),
                Place::Argument(index) => {
                    let changed = record.changed.iter().find(|(at, _)| *at == index);
                    let value = changed.map_or(Value::Unknown, |(_, value)| value.clone());
                    (function.params[index].ty, value)
                }
            };
            if says_something(api, ty, &value) {
                case.checks.push(Check { call: last, place, expected: value.clone() });
            }
            Behaviour::Gives(ty, value)
        }
        End::Panicked { message, .. } => {
            passes =
                outcome.calls.len() == last && is_documented_panic(api, &program, &outcome.end);
            (case.focus, case.panic) = (last, Some(message.clone()));
            Behaviour::Panics(message.clone())
        }
        End::Aborted { message } => Behaviour::Aborts(message.clone()),
        End::OutOfMemory => Behaviour::ExhaustsMemory,
        _ => Behaviour::Hangs,
    };
    Conduct { program, behaviour, case: passes.then_some(case) }
}

//! States a confirmed difference in the terms of each version: what it does, and a test of that.

use testwright_model::{Api, Case, Check, End, Outcome, Place, Program, TypeId, Value};

use super::bridge::Bridge;
use super::contrast::{Contrast, Kind};
use super::parting::{Judge, Path, Rigour};
use super::{Behaviour, Both, Conduct, Difference};
use crate::assert::{facts, forget_differences, is_documented_panic, says_something};

/// Of a longer list, a test checks only the element that differs.
const MOST_SPELLED_ELEMENTS: usize = 8;

/// Beside the place of the difference, a test spells out no longer text.
const LONGEST_OTHER_TEXT: usize = 240;

pub struct Evidence<'a> {
    pub program: &'a Program,
    pub contrast: Contrast,
    /// Without their unstable parts.
    pub whole: Both<Outcome>,
    /// As they are recorded for any test.
    pub readable: Both<Outcome>,
}

/// The value of one version that shows the difference.
struct Shown {
    ty: TypeId,
    value: Value,
    /// What a test asserts of it. `None` if it is too large for any test to show the difference.
    expected: Option<Value>,
}

impl Evidence<'_> {
    pub fn difference(self, bridge: &Bridge, culprit: usize) -> Option<Difference> {
        let programs = Both { old: bridge.translate(self.program)?, new: self.program.clone() };
        let apis = Both { old: &bridge.old, new: &bridge.joint };
        let (path, shown) = self.shown(bridge, apis, &programs);
        let Contrast { place, kinds, .. } = self.contrast;
        let conduct = apis.zip(programs).zip(kinds.zip(self.whole)).zip(shown).map(
            |(((api, program), (kind, outcome)), shown)| {
                conduct(api, program, culprit, place, kind, outcome, shown)
            },
        );
        Some(Difference { culprit, place, path, conduct })
    }

    fn shown(
        &self,
        bridge: &Bridge,
        apis: Both<&Api>,
        programs: &Both<Program>,
    ) -> (Path, Both<Shown>) {
        let Contrast { call, place, kinds } = self.contrast;
        let types = apis.zip(programs.as_ref()).map(|(api, program)| {
            let function = &api[program.calls[call].function];
            match place {
                Place::Result => function.returns.whole,
                Place::Argument(index) => function.params[index].ty,
            }
        });
        let whole = self.whole.as_ref().map(|outcome| value_at(outcome, call, place));
        let readable = self.readable.as_ref().zip(whole.as_ref()).map(|(outcome, whole)| {
            let mut value = value_at(outcome, call, place);
            forget_differences(&mut value, whole);
            value
        });
        let judge = Judge { bridge, rigour: Rigour::Proof };
        let is_about_ends = kinds.old != kinds.new;
        // A value and an error can be told apart without a look into either.
        let path =
            judge.parting(types, whole.as_ref()).filter(|_| !is_about_ends).unwrap_or_default();
        let is_readable = is_about_ends || judge.parting(types, readable.as_ref()).is_some();
        let paths = Both {
            old: Vec::from_iter(path.iter().map(|step| step.old)),
            new: Vec::from_iter(path.iter().map(|step| step.new)),
        };
        let sides = apis.zip(types).zip(whole.zip(readable)).zip(paths);
        let shown = sides.map(|(((api, ty), (value, readable)), path)| {
            let is_plain = is_readable
                && (facts::is_whole(api, ty, &readable)
                    || is_about_ends && says_something(api, ty, &readable));
            let expected = match is_plain && !crosses_long_list(&value, &path) {
                true => Some(readable),
                false if is_about_ends => Some(outline(&value)),
                false => pointed(&value, &path),
            };
            Shown { ty, value, expected }
        });
        (path, shown)
    }
}

fn value_at(outcome: &Outcome, call: usize, place: Place) -> Value {
    let value = outcome.calls.get(call).and_then(|record| match place {
        Place::Result => Some(&record.result),
        Place::Argument(index) => record.changed.iter().find(|it| it.0 == index).map(|it| &it.1),
    });
    value.cloned().unwrap_or(Value::Unknown)
}

fn crosses_long_list(value: &Value, path: &[usize]) -> bool {
    let Some((at, rest)) = path.split_first() else { return false };
    matches!(value, Value::List(elements) if elements.len() > MOST_SPELLED_ELEMENTS)
        || value.parts().get(*at).is_some_and(|part| crosses_long_list(part, rest))
}

/// The value with only what lies on the path, so that an assertion on it cannot pass that by.
fn pointed(value: &Value, path: &[usize]) -> Option<Value> {
    let Some((&at, rest)) = path.split_first() else {
        return match value {
            Value::Digest(_) => None,
            Value::Text(_) | Value::Bytes(_) => Some(value.clone()),
            _ => Some(outline(value)),
        };
    };
    let mut kept = value.map_parts(|_, _| Value::Unknown);
    if let Some((part, slot)) = value.parts().get(at).zip(kept.parts_mut().get_mut(at)) {
        *slot = pointed(part, rest)?;
        // It may be an entry of a map, which a test finds by its key.
        if let (Value::List(_), [key, _], Value::Variant(_, entry)) = (value, part.parts(), slot)
            && entry[0] == Value::Unknown
        {
            entry[0] = outline(key);
        }
    }
    Some(kept)
}

/// Its variants, its scalars and the lengths of its lists. Go's empty lists may or may not be nil.
fn outline(value: &Value) -> Value {
    match value {
        Value::List(parts) if !parts.is_empty() => Value::List(vec![Value::Unknown; parts.len()]),
        Value::Text(text) if text.len() > LONGEST_OTHER_TEXT => Value::Unknown,
        Value::List(_) | Value::Bytes(_) | Value::Digest(_) => Value::Unknown,
        _ => value.map_parts(|_, part| outline(part)),
    }
}

fn conduct(
    api: &Api,
    program: Program,
    focus: usize,
    place: Place,
    kind: Kind,
    outcome: Outcome,
    shown: Shown,
) -> Conduct {
    let last = program.calls.len() - 1;
    let failed = outcome.calls.iter().map(|call| call.failed).collect();
    let traces = outcome.traces.clone();
    let mut case = Case { program: program.clone(), focus, failed, traces, ..Case::default() };
    let mut passes = outcome.end == End::Completed;
    let behaviour = match &outcome.end {
        _ if kind.has_value() => {
            let Shown { ty, value, expected } = shown;
            passes &= expected.is_some();
            let expected = expected.filter(|expected| says_something(api, ty, expected));
            case.checks.extend(expected.map(|expected| Check { call: last, place, expected }));
            Behaviour::Gives(ty, value)
        }
        End::Panicked(panic) => {
            passes =
                outcome.calls.len() == last && is_documented_panic(api, &program, &outcome.end);
            (case.focus, case.panic) = (last, Some(panic.clone()));
            Behaviour::Panics(panic.text())
        }
        End::Aborted { message } => Behaviour::Aborts(message.clone()),
        End::OutOfMemory => Behaviour::ExhaustsMemory,
        _ => Behaviour::Hangs,
    };
    Conduct { program, behaviour, case: passes.then_some(case) }
}

//! Decides whether two outcomes of one program differ, and where.

use testwright_model::{Api, CallRecord, End, FunctionId, Outcome, Place, Program, Shape, Value};

use super::Both;
use super::bridge::Bridge;
use super::parting::{Judge, Rigour};

/// The first point at which the versions part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contrast {
    pub call: usize,
    pub place: Place,
    pub kinds: Both<Kind>,
}

/// How a call ends. The message and the place of a panic are no part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Returns,
    Fails,
    Panics,
    Aborts,
    /// Whether an endless loop runs out of time or of memory first is chance.
    Diverges,
}

impl Kind {
    pub fn has_value(self) -> bool {
        matches!(self, Self::Returns | Self::Fails)
    }

    pub fn ends_process(self) -> bool {
        matches!(self, Self::Aborts | Self::Diverges)
    }

    pub fn of_end(end: &End) -> Option<Self> {
        match end {
            End::Completed => Some(Self::Returns),
            End::Panicked(_) => Some(Self::Panics),
            End::Aborted { .. } => Some(Self::Aborts),
            End::Hung { .. } | End::OutOfMemory => Some(Self::Diverges),
            End::Stopped | End::Mismatched | End::Denied { .. } => None,
        }
    }

    fn of_call(record: &CallRecord) -> Self {
        if record.failed { Self::Fails } else { Self::Returns }
    }
}

/// Whether the outcome is the subject's own doing, and not that of the sandbox or the harness.
pub fn is_comparable(outcome: &Outcome) -> bool {
    !matches!(outcome.end, End::Mismatched | End::Denied { .. })
}

pub fn find(bridge: &Bridge, program: &Program, outcomes: &Both<Outcome>) -> Option<Contrast> {
    first(Judge { bridge, rigour: Rigour::Proof }, program, outcomes)
}

/// Also takes any unequal digests for a contrast.
pub fn suspect(bridge: &Bridge, program: &Program, outcomes: &Both<Outcome>) -> Option<Contrast> {
    first(Judge { bridge, rigour: Rigour::Suspicion }, program, outcomes)
}

fn first(judge: Judge, program: &Program, outcomes: &Both<Outcome>) -> Option<Contrast> {
    if outcomes.any(|outcome| !is_comparable(outcome)) {
        return None;
    }
    for (call, (old, new)) in outcomes.old.calls.iter().zip(&outcomes.new.calls).enumerate() {
        let records = Both { old, new };
        if let Some(place) = differing_place(judge, program.calls[call].function, records) {
            return Some(Contrast { call, place, kinds: records.map(Kind::of_call) });
        }
    }
    let next = outcomes.old.calls.len().min(outcomes.new.calls.len());
    let kind = |outcome: &Outcome| {
        outcome.calls.get(next).map(Kind::of_call).or_else(|| Kind::of_end(&outcome.end))
    };
    let kinds = Both { old: kind(&outcomes.old)?, new: kind(&outcomes.new)? };
    // Past the last call, a destructor made the difference.
    let call = next.min(program.calls.len() - 1);
    let Both { old, new } = outcomes;
    let is_relabelled = raises_what_panics(&judge.bridge.old, old, new)
        || raises_what_panics(&judge.bridge.joint, new, old);
    (kinds.old != kinds.new && !is_relabelled).then_some(Contrast {
        call,
        place: Place::Result,
        kinds,
    })
}

/// Whether an exception is an error or a panic may depend on no more than a doc comment.
fn raises_what_panics(api: &Api, own: &Outcome, other: &Outcome) -> bool {
    let raised = own.calls.get(other.calls.len()).map(|record| &record.result);
    let (Some(Value::Raised(ty, error)), End::Panicked(panic)) = (raised, &other.end) else {
        return false;
    };
    let (Shape::Variants(variants), Value::Variant(index, _)) = (&api[*ty].shape, &**error) else {
        return false;
    };
    let class = variants[*index as usize].name.rsplit('.').next();
    class.is_some_and(|it| panic.text().split(':').next() == Some(&format!("uncaught {it}")))
}

fn differing_place(
    judge: Judge,
    function: FunctionId,
    records: Both<&CallRecord>,
) -> Option<Place> {
    let bridge = judge.bridge;
    let functions =
        Both { old: &bridge.old[bridge.counterpart(function)?], new: &bridge.joint[function] };
    let results = records.map(|record| &record.result);
    if records.old.failed != records.new.failed
        || judge.parting(functions.map(|function| function.returns.whole), results).is_some()
    {
        return Some(Place::Result);
    }
    let mut changed = records.old.changed.iter().zip(&records.new.changed);
    changed.find_map(|((index, old), (_, new))| {
        let types = functions.map(|function| function.params[*index].ty);
        judge.parting(types, Both { old, new }).map(|_| Place::Argument(*index))
    })
}

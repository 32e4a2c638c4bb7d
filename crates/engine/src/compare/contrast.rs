//! Decides whether two outcomes of one program differ, and where.

use std::mem::discriminant;

use testwright_model::{
    CallRecord, End, FunctionId, Outcome, Place, Program, Shape, TypeId, Value,
};

use super::Both;
use super::bridge::{Bridge, namesake};
use crate::assert::facts;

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
            End::Panicked { .. } => Some(Self::Panics),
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
    if outcomes.any(|outcome| !is_comparable(outcome)) {
        return None;
    }
    for (call, (old, new)) in outcomes.old.calls.iter().zip(&outcomes.new.calls).enumerate() {
        let records = Both { old, new };
        if let Some(place) = differing_place(bridge, program.calls[call].function, records) {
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
    (kinds.old != kinds.new).then_some(Contrast { call, place: Place::Result, kinds })
}

fn differing_place(
    bridge: &Bridge,
    function: FunctionId,
    records: Both<&CallRecord>,
) -> Option<Place> {
    let functions =
        Both { old: &bridge.old[bridge.counterpart(function)?], new: &bridge.joint[function] };
    let results = records.map(|record| &record.result);
    if records.old.failed != records.new.failed
        || differ(bridge, functions.map(|function| function.returns.whole), results)
    {
        return Some(Place::Result);
    }
    let mut changed = records.old.changed.iter().zip(&records.new.changed);
    changed.find_map(|((index, old), (_, new))| {
        let types = functions.map(|function| function.params[*index].ty);
        differ(bridge, types, Both { old, new }).then_some(Place::Argument(*index))
    })
}

/// Parts that are unknown, that one version lacks, or whose type has changed are left out.
fn differ(bridge: &Bridge, types: Both<TypeId>, values: Both<&Value>) -> bool {
    let shapes = bridge.shapes(types);
    match (shapes.old, shapes.new, values.old, values.new) {
        (
            Shape::Variants(old_variants),
            Shape::Variants(variants),
            Value::Variant(old_index, old),
            Value::Variant(index, new),
        ) => {
            let own = &variants[*index as usize];
            if namesake(old_variants, variants, own) != Some(*old_index as usize) {
                return true;
            }
            old_variants[*old_index as usize].fields.iter().zip(old).any(|(old_field, old)| {
                let mut fields = own.fields.iter().zip(new);
                fields.find(|(field, _)| field.name == old_field.name).is_some_and(
                    |(field, new)| {
                        differ(bridge, Both { old: old_field.ty, new: field.ty }, Both { old, new })
                    },
                )
            })
        }
        (
            Shape::List { element: old_element, .. },
            Shape::List { element, .. },
            Value::List(old),
            Value::List(new),
        ) => {
            let types = Both { old: *old_element, new: *element };
            old.len() != new.len()
                || old.iter().zip(new).any(|(old, new)| differ(bridge, types, Both { old, new }))
        }
        (
            Shape::Float { bits: old_bits },
            Shape::Float { bits },
            Value::Float(old),
            Value::Float(new),
        ) => !facts::are_near(*old, *new, *old_bits.min(bits)),
        (.., old, new) => discriminant(old) == discriminant(new) && old != new,
    }
}

//! How much a recorded value tells, and how much of it a test should spell out.

use testwright_model::{Api, CallRecord, Ending, Float, Returns, Shape, TypeId, Value};

use crate::literals::Integers;

/// The relative errors that a generated assertion on a float tolerates.
const F32_TOLERANCE: f64 = 1e-4;
const F64_TOLERANCE: f64 = 1e-9;

/// Which of these arithmetic gives depends on the processor.
const BITS_OF_NAN: [u128; 4] = [0x7fc << 20, 0xffc << 20, 0x7ff8 << 48, 0xfff8 << 48];

/// Limits on what one assertion spells out.
#[derive(Clone, Copy)]
pub struct Size {
    text: usize,
    bytes: usize,
    elements: usize,
}

pub const READABLE: Size = Size { text: 240, bytes: 64, elements: 16 };

/// The body of a reply is what its test is about.
pub const OF_A_REPLY: Size = Size { text: 600, ..READABLE };

/// For a call about which nothing shorter can be said.
pub const BEARABLE: Size = Size { text: 2000, bytes: 256, elements: 32 };

/// Whether an assertion on the value could fail.
pub fn says_something(api: &Api, ty: TypeId, value: &Value) -> bool {
    match (&api[api.referent(ty)].shape, value) {
        (_, Value::Unknown) => false,
        _ if api[ty].nullable => true,
        (Shape::Variants(variants), _) if variants.len() > 1 => true,
        (
            Shape::Variants(_)
            | Shape::List { length: Some(_), .. }
            | Shape::Bytes { length: Some(_) },
            Value::Variant(..) | Value::List(_),
        ) => parts(api, ty, value).any(|(ty, part)| says_something(api, ty, part)),
        _ => true,
    }
}

/// Whether the value shows all that there is to it.
pub fn is_whole(api: &Api, ty: TypeId, value: &Value) -> bool {
    let complete = match (&api[api.referent(ty)].shape, value) {
        (Shape::Variants(variants), Value::Variant(index, _)) => variants[*index as usize].complete,
        _ => !matches!(value, Value::Unknown | Value::Present),
    };
    complete && parts(api, ty, value).all(|(ty, part)| is_whole(api, ty, part))
}

/// Whether an assertion on one float of this width would accept the other.
pub fn are_near(one: Float, other: Float, bits: u8) -> bool {
    let tolerance = if bits == 32 { F32_TOLERANCE } else { F64_TOLERANCE };
    let (a, b) = (one.get(), other.get());
    one == other
        || a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance * a.abs().max(b.abs())
}

/// Whether a function that did nothing could give it: zero, false, empty, or nothing known.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Variant(index, fields) => {
            (*index == 0 || !fields.is_empty()) && fields.iter().all(is_blank)
        }
        Value::List(elements) => elements.is_empty(),
        Value::Present | Value::Dynamic(..) => false,
        Value::Returned(inner) => is_blank(inner),
        _ => value.cost() == 0,
    }
}

/// Whether no more is known of it than its type, and that it is there.
pub fn is_bare(value: &Value) -> bool {
    match value {
        Value::Unknown | Value::Present => true,
        // The length of so much output says next to nothing.
        Value::List(parts) => parts.len() > BEARABLE.bytes && count(value) == 0,
        Value::Variant(index, _) if *index > 1 => false,
        _ => !value.parts().is_empty() && value.parts().iter().all(is_bare),
    }
}

/// How many separate things are known about it.
pub fn count(value: &Value) -> usize {
    match value {
        Value::Unknown | Value::Present => 0,
        _ if value.parts().is_empty() => 1,
        _ => value.parts().iter().map(count).sum(),
    }
}

/// The value without the parts that are too long to read or that depend on the machine.
pub fn trim(api: &Api, ty: TypeId, value: &Value, size: Size) -> Value {
    let shape = &api[api.referent(ty)].shape;
    let hidden = if api[ty].nullable { Value::Present } else { Value::Unknown };
    match value {
        Value::Text(text) if text.len() > size.text => hidden,
        Value::Unsigned(bits) if BITS_OF_NAN.contains(bits) => hidden,
        Value::Bytes(bytes) if bytes.len() > size.bytes => {
            Value::List(vec![Value::Unknown; bytes.len()])
        }
        Value::List(elements) if elements.len() > size.elements => {
            Value::List(vec![Value::Unknown; elements.len()])
        }
        _ if Integers::read(value)
            .is_some_and(|number| !Integers::of(shape).is_portable(number)) =>
        {
            hidden
        }
        _ => value.map_parts(|at, part| trim(api, api.part_type(ty, value, at), part, size)),
    }
}

/// What a call left for later calls, out of its whole result.
pub fn payload<'v>(
    returns: Returns,
    record: &CallRecord,
    result: &'v Value,
) -> Option<(TypeId, &'v Value)> {
    match returns.ending(record.failed, result) {
        Ending::Value(value) => Some((returns.value, value)),
        Ending::Error(error) => returns.error.zip(Some(error)),
        Ending::Absent => None,
    }
}

fn parts<'v>(api: &Api, ty: TypeId, value: &'v Value) -> impl Iterator<Item = (TypeId, &'v Value)> {
    value.parts().iter().enumerate().map(move |(at, part)| (api.part_type(ty, value, at), part))
}

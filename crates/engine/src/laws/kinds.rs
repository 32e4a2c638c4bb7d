//! What laws ask of types: which stand for each other, and which can be seen whole.

use testwright_model::{Api, Function, Mode, Shape, TypeId};

/// Recursive types are judged by this many levels.
const DEEPEST: u32 = 6;

/// Types of one kind share their recorded values: owned and borrowed text, a value and a reference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Text,
    Bytes,
    Other(TypeId),
}

pub fn kind(api: &Api, ty: TypeId) -> Kind {
    match shape(api, ty) {
        Shape::Text => Kind::Text,
        Shape::Bytes { .. } => Kind::Bytes,
        _ => Kind::Other(api.referent(ty)),
    }
}

pub fn shape(api: &Api, ty: TypeId) -> &Shape {
    &api[api.referent(ty)].shape
}

/// Whether recorded values of the two types can be equal.
pub fn are_alike(api: &Api, first: TypeId, second: TypeId) -> bool {
    alike_within(api, first, second, DEEPEST)
}

/// Whether a recorded value shows all that there is to a value of the type.
pub fn is_visible(api: &Api, ty: TypeId) -> bool {
    visible_within(api, ty, DEEPEST)
}

pub fn is_number(api: &Api, ty: TypeId) -> bool {
    matches!(shape(api, ty), Shape::Int { .. })
}

/// Whether its result is a boolean, or can be a failure.
pub fn has_truth(api: &Api, function: &Function) -> bool {
    function.returns.is_fallible() || *shape(api, function.returns.value) == Shape::Bool
}

pub fn is_pure(function: &Function) -> bool {
    function.params.iter().all(|param| param.mode != Mode::Exclusive)
}

pub fn changes_receiver(function: &Function) -> bool {
    function.params.first().is_some_and(|receiver| receiver.mode == Mode::Exclusive)
}

fn alike_within(api: &Api, first: TypeId, second: TypeId, depth: u32) -> bool {
    let fit = |a: &Option<usize>, b: &Option<usize>| a.is_none() || b.is_none() || a == b;
    match (shape(api, first), shape(api, second)) {
        (Shape::Bytes { length: a }, Shape::Bytes { length: b }) => fit(a, b),
        (Shape::List { element: a, length: m }, Shape::List { element: b, length: n }) => {
            fit(m, n) && depth > 0 && alike_within(api, *a, *b, depth - 1)
        }
        _ => kind(api, first) == kind(api, second),
    }
}

fn visible_within(api: &Api, ty: TypeId, depth: u32) -> bool {
    match shape(api, ty) {
        Shape::Opaque | Shape::Abstract(_) => false,
        _ if depth == 0 => true,
        Shape::List { element, .. } => visible_within(api, *element, depth - 1),
        Shape::Variants(variants) => variants.iter().all(|variant| {
            variant.complete
                && variant.fields.iter().all(|field| visible_within(api, field.ty, depth - 1))
        }),
        _ => true,
    }
}

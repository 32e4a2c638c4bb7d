//! Types: what can be seen of their values, and which can stand for which.

use serde::{Deserialize, Serialize};

use crate::{Api, Mode, Param, TypeId, Value};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Type {
    /// As people say it, for messages: `Vec<u8>`.
    pub name: String,
    pub shape: Shape,
    /// The harness can build one from a [`Value`], and so it can for every part.
    pub literal: bool,
    /// Passing one leaves the original usable.
    pub copied: bool,
    /// It may hold loans of other values.
    pub borrows: bool,
    /// Its destructor may use those loans, so they last to the end of the program.
    pub holds_loans_until_dropped: bool,
    pub sharing: Sharing,
    /// A value may be [`Value::Null`], and one that is not may be recorded as [`Value::Present`].
    #[serde(default)]
    pub nullable: bool,
    /// The types for which a value of this one can be passed as it is, directly or not.
    #[serde(default)]
    pub supertypes: Vec<TypeId>,
}

/// Whether other values can reach one of this type without a loan that says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sharing {
    #[default]
    Never,
    /// It may be a part of the value that it came from, so that changing it changes that too.
    Aliased,
    /// It collects what others write, so any later call may change it: a buffer, a recorder.
    Sink,
}

/// What can be seen of a value from outside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Bool,
    /// Recorded as `Value::Signed` or `Value::Unsigned`.
    Int {
        signed: bool,
        bits: u8,
        /// Its width depends on the machine, so tests keep to 32 bits.
        pointer_sized: bool,
    },
    Float {
        bits: u8,
    },
    Char,
    Text,
    /// A list of bytes, recorded as `Value::Bytes`.
    Bytes {
        length: Option<usize>,
    },
    /// Any other collection. A map is a list of pairs.
    List {
        element: TypeId,
        length: Option<usize>,
    },
    /// An enum. A record, a tuple and the unit type have one variant.
    Variants(Vec<Variant>),
    /// Recorded as the value that it refers to.
    Reference {
        target: TypeId,
        exclusive: bool,
    },
    /// An interface or a base class. Recorded as [`Value::Dynamic`] if the value has one of these
    /// types, and otherwise as [`Value::Present`].
    Abstract(Vec<TypeId>),
    #[default]
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    /// The visible fields only.
    pub fields: Vec<Field>,
    /// It has no hidden fields.
    pub complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: TypeId,
}

impl Api {
    /// Whether `given` is `wanted` or one of its subtypes.
    pub fn fits(&self, given: TypeId, wanted: TypeId) -> bool {
        given == wanted || self[given].supertypes.contains(&wanted)
    }

    /// Whether a value of this type can be passed for the parameter.
    pub fn serves(&self, given: TypeId, param: &Param) -> bool {
        let refers = || {
            matches!(self[given].shape, Shape::Reference { target, exclusive } if target == param.ty
                && (param.mode == Mode::Shared || param.mode == Mode::Exclusive && exclusive))
        };
        given == param.ty
            || !param.exact && self.fits(given, param.ty)
            || !self[given].nullable && refers()
    }

    /// The type of one of the [parts](Value::parts) of a value of type `ty`.
    pub fn part_type(&self, ty: TypeId, value: &Value, at: usize) -> TypeId {
        match (&self[self.referent(ty)].shape, value) {
            (_, Value::Dynamic(own, _) | Value::Raised(own, _)) => *own,
            (Shape::List { element, .. }, Value::List(_)) => *element,
            (Shape::Variants(variants), Value::Variant(index, _)) => {
                variants[*index as usize].fields[at].ty
            }
            _ => ty,
        }
    }

    /// The type behind any references.
    pub fn referent(&self, ty: TypeId) -> TypeId {
        match self[ty].shape {
            Shape::Reference { target, .. } => self.referent(target),
            _ => ty,
        }
    }

    /// Whether the type has one value only, so that checking it says nothing.
    pub fn is_unit(&self, ty: TypeId) -> bool {
        matches!(&self[ty].shape, Shape::Variants(variants)
            if matches!(&variants[..], [only] if only.complete && only.fields.is_empty()))
    }
}

//! Value trees: the literals of a program, and what a run records.

use std::slice;

use serde::{Deserialize, Serialize};

use crate::{Program, TypeId};

/// A value laid out as its type's [`Shape`](crate::Shape) says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Signed(i128),
    Unsigned(u128),
    Float(Float),
    Char(char),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    /// The variant's index and its visible fields.
    Variant(u32, Vec<Value>),
    /// Opaque, too large to record, or different from run to run.
    Unknown,
    /// A hash of all of a value that was too large to send. Only [`Detail::Digests`](crate::Detail)
    /// and [`Detail::Whole`](crate::Detail) give one.
    Digest(u64),
    Null,
    /// All that is known of it is that it is not null.
    Present,
    /// A value of an abstract type, with the type that it really has.
    Dynamic(TypeId, Box<Value>),
    /// The whole result of a call that might have raised an error or given null, and did neither.
    Returned(Box<Value>),
    /// The whole result of a call that raised an error, with the type by which that is recorded.
    Raised(TypeId, Box<Value>),
}

/// A float by the bits of its `f64` form, so that it can be compared and hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Float(u64);

/// Literals found in a project, without repeats, in the order of their first appearance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dictionary {
    /// From documentation and tests: whole inputs that the maintainers would recognise.
    pub examples: Vec<Value>,
    /// From the code itself: keywords, separators and thresholds.
    pub tokens: Vec<Value>,
    /// Proposed from outside, for the search to run before its own.
    #[serde(skip)]
    pub programs: Vec<Program>,
}

impl Value {
    /// What the records of a test are called where it does not matter, in their order.
    pub const NAMES: [&str; 3] = ["alpha", "beta", "gamma"];

    /// How much the value burdens a reader. Smaller is simpler.
    pub fn cost(&self) -> u32 {
        match self {
            Self::Bool(value) => u32::from(*value),
            Self::Signed(value) => u32::from(*value < 0) + magnitude_cost(value.unsigned_abs()),
            Self::Unsigned(value) => magnitude_cost(*value),
            Self::Float(value) => {
                let significant_bits = 52 - value.0.trailing_zeros().min(52);
                let exponent = (value.0 >> 52 & 0x7ff).abs_diff(1023) as u128;
                if value.0 == 0 { 0 } else { 1 + significant_bits / 3 + magnitude_cost(exponent) }
            }
            Self::Char(value) => byte_cost((*value as u32).min(255) as u8),
            Self::Text(text) => text.bytes().map(byte_cost).sum(),
            Self::Bytes(bytes) => bytes.iter().copied().map(byte_cost).sum(),
            _ => self.parts().iter().map(|part| 2 + part.cost()).sum(),
        }
    }

    /// The contents of a text or of bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The values within it that have no parts.
    pub fn leaves(&self) -> Vec<&Value> {
        match self.parts() {
            [] => vec![self],
            parts => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// The elements of a list, the fields of a variant, or the one value that another wraps.
    pub fn parts(&self) -> &[Value] {
        match self {
            Self::List(parts) | Self::Variant(_, parts) => parts,
            Self::Dynamic(_, inner) | Self::Returned(inner) | Self::Raised(_, inner) => {
                slice::from_ref(inner)
            }
            _ => &[],
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Value] {
        match self {
            Self::List(parts) | Self::Variant(_, parts) => parts,
            Self::Dynamic(_, inner) | Self::Returned(inner) | Self::Raised(_, inner) => {
                slice::from_mut(inner)
            }
            _ => &mut [],
        }
    }

    /// A copy with other parts, each made from its position and the present one.
    pub fn map_parts(&self, mut map: impl FnMut(usize, &Value) -> Value) -> Value {
        let mut all = || self.parts().iter().enumerate().map(|(at, part)| map(at, part)).collect();
        match self {
            Self::List(_) => Self::List(all()),
            Self::Variant(index, _) => Self::Variant(*index, all()),
            Self::Dynamic(ty, inner) => Self::Dynamic(*ty, Box::new(map(0, inner))),
            Self::Returned(inner) => Self::Returned(Box::new(map(0, inner))),
            Self::Raised(ty, inner) => Self::Raised(*ty, Box::new(map(0, inner))),
            _ => self.clone(),
        }
    }

    /// Whether both are the same variant or wrapper, so that their parts correspond.
    pub fn is_same_case(&self, other: &Value) -> bool {
        match (self, other) {
            (Self::Variant(own, _), Self::Variant(other, _)) => own == other,
            (Self::Dynamic(own, _), Self::Dynamic(other, _)) => own == other,
            (Self::Returned(_), Self::Returned(_)) | (Self::Raised(..), Self::Raised(..)) => true,
            _ => false,
        }
    }

    /// As a variable of type `ty` holds it: without a dynamic type that is `ty` itself.
    pub fn as_type(&self, ty: TypeId) -> &Value {
        match self {
            Self::Dynamic(own, inner) if *own == ty => inner,
            _ => self,
        }
    }

    /// The one element that is known of a list of several, with its position.
    pub fn only_known_element(&self) -> Option<(usize, &Value)> {
        let Self::List(elements) = self else { return None };
        let mut known = elements.iter().enumerate().filter(|(_, it)| **it != Self::Unknown);
        known.next().filter(|_| elements.len() > 1 && known.next().is_none())
    }

    /// Whether nothing in the tree is [`Value::Unknown`].
    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.parts().iter().all(Self::is_known)
    }
}

impl Float {
    pub fn new(value: f64) -> Self {
        Self(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// About the number of decimal digits.
fn magnitude_cost(magnitude: u128) -> u32 {
    (u128::BITS - magnitude.leading_zeros()).div_ceil(3)
}

fn byte_cost(byte: u8) -> u32 {
    if matches!(byte, b' '..=b'~') { 1 } else { 2 }
}

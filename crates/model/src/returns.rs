//! What a call gives, and the two ways in which languages let it fail.
//!
//! | style | whole result | example |
//! |---|---|---|
//! | in band | a variant of a type of its own | Rust's `Option` and `Result` |
//! | raised | [`Value::Returned`], [`Value::Raised`] or [`Value::Null`] | Go's `error`, an exception |

use serde::{Deserialize, Serialize};

use crate::{TypeId, Value};

/// What a call leaves for later calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Returns {
    /// The type of the whole result, as it is recorded and checked.
    pub whole: TypeId,
    /// What [`Arg::Value`](crate::Arg::Value) gives. It differs from `whole` only in band.
    pub value: TypeId,
    /// What [`Arg::Error`](crate::Arg::Error) gives, if a failure has a payload.
    pub error: Option<TypeId>,
    /// It may give null, which counts as a failure so that no later call gets one by accident.
    #[serde(default)]
    pub nullable: bool,
}

/// How a call that returned came out, in either style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending<'a> {
    Value(&'a Value),
    Error(&'a Value),
    /// It gave none or null.
    Absent,
}

impl Returns {
    /// A call that cannot fail.
    pub fn plain(ty: TypeId) -> Self {
        Self { whole: ty, value: ty, error: None, nullable: false }
    }

    pub fn is_fallible(&self) -> bool {
        self.is_in_band() || self.error.is_some() || self.nullable
    }

    pub fn is_in_band(&self) -> bool {
        self.whole != self.value
    }

    /// Reads a whole result. What was not recorded comes as [`Value::Unknown`].
    pub fn ending<'a>(&self, failed: bool, whole: &'a Value) -> Ending<'a> {
        let is_wrapped =
            self.is_in_band() || matches!(whole, Value::Returned(_) | Value::Raised(..));
        let payload =
            if is_wrapped { whole.parts().first().unwrap_or(&Value::Unknown) } else { whole };
        match failed {
            false => Ending::Value(payload),
            true if self.error.is_none() || *whole == Value::Null => Ending::Absent,
            true => Ending::Error(payload),
        }
    }

    /// The whole result in the raised style, from the value, the error or null.
    pub fn whole_of(&self, failed: bool, payload: Value) -> Value {
        match self.error {
            _ if !failed => Value::Returned(Box::new(payload)),
            Some(error) if payload != Value::Null => Value::Raised(error, Box::new(payload)),
            _ => Value::Null,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_styles_of_failure_read_alike() {
        let (one, plain) = (Value::Unsigned(1), Returns::plain(TypeId(0)));
        let option = Returns { whole: TypeId(1), ..plain };
        let result = Returns { error: Some(TypeId(2)), ..option };
        let raised = Returns { error: Some(TypeId(2)), nullable: true, ..plain };
        let variant = |index| Value::Variant(index, vec![one.clone()]);
        let rows = [
            (plain, false, variant(0), Ending::Value(&variant(0))),
            (result, false, variant(0), Ending::Value(&one)),
            (result, true, variant(1), Ending::Error(&one)),
            (result, true, Value::Unknown, Ending::Error(&Value::Unknown)),
            (option, true, Value::Variant(0, Vec::new()), Ending::Absent),
            (raised, false, raised.whole_of(false, one.clone()), Ending::Value(&one)),
            (raised, false, raised.whole_of(false, Value::Null), Ending::Value(&Value::Null)),
            (raised, true, raised.whole_of(true, one.clone()), Ending::Error(&one)),
            (raised, true, raised.whole_of(true, Value::Null), Ending::Absent),
            (raised, true, Value::Unknown, Ending::Error(&Value::Unknown)),
        ];
        for (returns, failed, whole, ending) in rows {
            assert_eq!(returns.ending(failed, &whole), ending, "{whole:?}");
            assert_eq!(returns.is_fallible(), returns != plain);
        }
    }
}

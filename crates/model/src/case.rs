//! What the engine hands to a target for printing: cases that pass, and faults.

use serde::{Deserialize, Serialize};

use crate::{ItemId, Panic, Program, RegionId, Traces, Value};

/// A finished program with its assertions. A target may print several cases as one test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// Observer calls included.
    pub program: Program,
    /// The position of the call under test. Later calls only observe.
    pub focus: usize,
    /// For each call that returned, whether it failed.
    pub failed: Vec<bool>,
    /// In the order of their calls. Each is made right after its call.
    pub checks: Vec<Check>,
    /// The last call panics so, as its documentation says.
    pub panic: Option<Panic>,
    /// What the program leaves behind, and its test must put right.
    pub traces: Traces,
    /// The regions that no earlier case and no existing test reaches.
    pub new_regions: Vec<RegionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub call: usize,
    pub place: Place,
    /// Parts that are [`Value::Unknown`] are left unchecked.
    pub expected: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The call's whole result.
    Result,
    /// The exclusively lent argument at this position. For one of a subtype, see [`Value::as_type`].
    Argument(usize),
}

/// A misbehaviour of the subject, with the smallest program found that shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub item: ItemId,
    pub message: String,
    /// `file:line` of a panic.
    pub location: Option<String>,
    pub program: Program,
    /// The faults at other sites that have the same cause.
    pub others: Vec<Fault>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Panic,
    Abort,
    Hang,
    Memory,
    Contract,
}

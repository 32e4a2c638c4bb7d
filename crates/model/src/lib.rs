//! The vocabulary that the engine and the targets share. It knows no language and does no I/O.
//!
//! This crate is internal to testwright and has no stable API.

mod api;
mod case;
pub mod consult;
mod harness;
mod ids;
pub mod law;
pub mod mock;
mod mutant;
mod program;
pub mod report;
mod returns;
mod routes;
mod secrets;
mod sieve;
pub mod target;
mod types;
mod value;

pub use api::{Api, Function, Item, Mode, Observer, Param, Reason, Role, Scope, Span};
pub use case::{Case, Check, Fault, FaultKind, Place};
pub use harness::{
    Batch, CallRecord, Comparison, Detail, End, Harness, HarnessError, Hint, Outcome, Panic,
    Source, Traces,
};
pub use ids::{FunctionId, ItemId, MutantId, RegionId, ScopeId, TypeId};
pub use mutant::*;
pub use program::{Arg, Call, Program};
pub use returns::{Ending, Returns};
pub use routes::{Document, Limit, Route, Routes};
pub use secrets::Secrets;
pub use sieve::{Inputs, Sieve, Sifted};
pub use types::{Field, Shape, Sharing, Type, Variant};
pub use value::{Dictionary, Float, Value};

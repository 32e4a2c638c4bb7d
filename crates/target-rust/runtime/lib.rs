//! The runtime of a harness: it interprets programs by calling generated thunks.
//!
//! testwright embeds these files and compiles them with the subject's own compiler, so they have
//! no dependencies and keep to Rust 1.75 and edition 2021.

mod arena;
mod comparisons;
mod conventions;
mod counters;
mod digest;
mod frame;
mod guards;
mod interpreter;
mod machine;
mod memory;
pub mod mutants;
mod novelty;
mod protocol;
mod scalar;
mod sieve;
mod surroundings;
mod system;
mod unhook;
mod view;
pub mod world;

pub use frame::Frame;
pub use interpreter::{serve, Tables};
pub use scalar::Scalar;
pub use view::View;

/// What generated code takes for granted, even inside a `no_std` subject.
pub mod prelude {
    pub use std::prelude::v1::{Box, String, ToOwned, ToString, Vec};
    pub use std::{format, vec};
}

/// Calls one function of the subject, or builds one literal.
///
/// Generated code implements traits because an `#[automatically_derived]` impl is the one stable
/// way to keep coverage counters out of it.
pub trait Thunk {
    fn run(frame: &mut Frame);
}

/// Records a value of one type.
pub trait Viewer {
    fn run(view: &mut View);
}

/// The generated code of one module. An impl is reachable however private its module is.
pub trait Scope {
    const TABLES: Tables;
}

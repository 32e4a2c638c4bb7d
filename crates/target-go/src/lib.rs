//! The Go target: reads a module, builds a harness for each package, and renders and verifies tests.
//!
//! What needs Go's parser or type checker, and what runs beside the subject, is Go source in `go/`.
//! It is embedded here and built by the user's own toolchain.
//!
//! This crate is internal to testwright and has no stable API.

mod api;
mod catalog;
mod command;
mod consult;
mod counters;
mod coverage;
mod embedded;
mod harness;
mod inputs;
mod mock;
mod package;
mod project;
mod render;
mod searched;
mod skeleton;
mod source;
mod stages;
mod suite;
mod tags;
mod toolchain;
mod verify;

pub use project::{GoProject, Selection};
pub use suite::Go;
use testwright_target_common::Error;

//! What all targets do alike: files, tools and the surroundings of a run.
//!
//! This crate is internal to testwright and has no stable API.

pub mod answers;
pub mod callees;
pub mod dictionary;
pub mod disk;
pub mod environment;
mod error;
pub mod files;
mod owner;
pub mod parallel;
pub mod privacy;
mod snapshot;
pub mod tool;
pub mod walk;
mod write;

pub use error::Error;
pub use snapshot::Snapshot;
pub use write::write;

//! The traits by which the pipeline meets a language.
//!
//! Each stage gives the value that the next one needs, so no call can come too early:
//!
//! ```text
//! Project ─build─► Unit ─read─► Subject ─instrument─► Image ─mutate─► Mutated
//! ```
//!
//! A language may lack whatever has a default. This crate is internal to testwright and has no
//! stable API.

mod abilities;
mod command;
mod image;
mod printer;
mod project;
mod subject;

pub use abilities::{Abilities, Adviser, Mocker, Purpose, Templater};
pub use command::Command;
pub use image::{Image, Mutated, Properties};
pub use printer::{Extent, Printer};
pub use project::{OtherBuild, Project, Unit};
pub use subject::{Coverage, Preparation, Subject};

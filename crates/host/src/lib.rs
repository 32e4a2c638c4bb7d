//! The one `Harness` that is a process. A target gives it an [`Image`], whose runtime speaks the
//! [`protocol`].
//!
//! This crate is internal to testwright and has no stable API.

pub mod emulation;
mod image;
mod ledger;
mod memory;
mod message;
mod process;
pub mod protocol;
mod request;
mod response;
mod runner;

pub use image::{Description, Image, Start};
pub use runner::Runner;

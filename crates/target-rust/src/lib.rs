//! The Rust target: reads a cargo project, builds its harness, and renders and verifies its tests.
//!
//! This crate is internal to testwright and has no stable API.

pub mod api;
pub mod catalog;
pub mod code;
mod command;
pub mod coverage;
pub mod dictionary;
pub mod harness;
mod mock;
mod mutants;
pub mod project;
mod properties;
pub mod stages;
mod suggest;
pub mod suite;
mod template;
mod tokens;
pub mod verify;

pub use testwright_target_common::Error;
pub mod render;

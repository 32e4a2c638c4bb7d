//! The commands by which the real toolchain judges tests: the new ones, and those that exist.

mod build;
mod existing;
mod output;
mod run;

pub use build::Compiler;
pub use existing::measure;

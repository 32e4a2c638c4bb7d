//! Builds small projects with the real toolchain, and verifies and writes tests for them.

mod existing;
mod layouts;
mod sample;
mod verification;

//! Builds small projects with the real toolchain, and verifies and writes tests for them.

mod api;
mod existing;
mod layouts;
mod printing;
mod read_back;
mod sample;
mod shop;
mod verification;

//! What the seam promises to every language: little to implement, and tests that read back.

mod commands;
mod round_trip;
mod rust;
mod toy;

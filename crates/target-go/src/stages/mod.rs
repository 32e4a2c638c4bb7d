//! Joins the parts of the Go target behind the traits of the seam, with a file for each stage.

mod abilities;
mod image;
mod printer;
mod subject;
mod suite;
mod unit;

pub use unit::GoUnit;

//! Prints the claims of laws, and universal laws as property tests.

mod claim;
mod property;

pub use property::drafts as property_drafts;

/// The tests of laws stand together, as if they tested a module of this name.
pub const MODULE: &str = "laws";

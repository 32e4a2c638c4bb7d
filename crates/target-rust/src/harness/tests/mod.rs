//! Builds harnesses for tiny subjects with the real toolchain, from catalogs made by hand.

mod building;
#[path = "../../../../host/conformance/mod.rs"]
mod conformance;
mod fixture;
mod protocol;
mod running;
mod sifting;

use running::specimen;

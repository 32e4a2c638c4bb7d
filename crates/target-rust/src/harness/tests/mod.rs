//! Builds harnesses for tiny subjects with the real toolchain, from catalogs made by hand.

mod building;
mod fixture;
mod running;

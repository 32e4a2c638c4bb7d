//! A cargo project as cargo sees it, built once by cargo and then recompiled from records.
//!
//! The user's cargo builds in place, into a folder of ours, through a wrapper that records each
//! compiler command. Everything later replays those commands, so the lock file, patches, build
//! scripts and flags are the user's own without our knowing about them.

mod applications;
mod build;
mod checkout;
mod config;
pub mod diagnostics;
pub(crate) mod features;
mod inputs;
mod invocation;
mod overlay;
mod records;
mod reuse;
mod rustdoc;
mod searched;
mod test_code;
mod test_crate;
mod toolchain;
mod unit;
mod workspace;

pub use invocation::Library;
pub use overlay::{Edit, Overlay};
pub use test_code::TestCode;
pub use test_crate::TestCrate;
pub(crate) use testwright_target_common::{files, tool};
pub use toolchain::Toolchain;
pub use unit::{LIBRARY_PATH, Unit, UnitKind};
pub use workspace::{Package, Selection, Workspace};

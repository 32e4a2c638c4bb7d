//! Verifies tests with a real toolchain, and keeps the files that hold them. It knows no language,
//! and writes nothing into a project.
//!
//! | job | module | asks a language for |
//! |---|---|---|
//! | parts and checksums; taking declined tests back | `file`, `withdraw` | [`Format`] |
//! | adding and removing tests around the user's edits | `merge` | [`Writer`] |
//! | judging new tests and skeletons | `verify` | [`Toolchain`], [`Executable`] |
//! | finding the stale tests | `existing` | the same |
//! | recording them again | `renew`, `read` | [`Suite`], [`Grammar`] |
//!
//! This crate is internal to testwright and has no stable API.

mod existing;
mod file;
mod language;
mod merge;
mod read;
mod renew;
mod scratch;
mod toolchain;
mod verify;
mod withdraw;

pub use existing::{Built, Existing, Measured, StaleTest};
pub use file::{
    CHECKSUMS, Import, Kind, MARK, Part, TestFile, checksum, is_current_format, is_generated,
    numbered, reached, with_line_ending,
};
pub use language::{
    Draft, Family, Format, Joining, Neighbours, Revision, Revisions, Suite, Writer,
};
pub use read::{Grammar, Handed, Node, Parsed, Script, Statement, Template, Wrapper};
pub use renew::{Needs, ReadBack, Support, Written, needs, read_back, written};
pub use toolchain::{
    Compiled, Complaint, Conditions, Executable, Location, Objection, Profile, Ran, TestId, Texts,
    Toolchain, Trial,
};
pub use verify::compose::{Authored, Composer};
pub use verify::skeletons::{Form, Skeleton, Skeletons, Sketch, lay_out};
pub use verify::{PassedTest, Proposal, Verified, verify, verify_drafts};
pub use withdraw::without_tests;

use testwright_target_common::Error;

//! What the pipeline and a language hand each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::{ItemId, Span};

/// The files that subjects were built from. A run keeps to them whatever the user saves meanwhile.
pub trait Sources {
    /// A source as it was, or any other file as it is.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;

    /// The sources that have been edited, added or removed since.
    fn changed(&self) -> Vec<PathBuf>;
}

/// The files of another revision, which the target may change.
pub struct Checkout<'a> {
    /// The folder that `copy` stands for. It holds the project.
    pub original: &'a Path,
    pub copy: &'a Path,
    /// A folder for its builds.
    pub cache: &'a Path,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// Equal for two tokens that mean the same.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Census {
    /// What each region counts for: 1, or in Go its number of statements.
    pub regions: BTreeMap<Span, usize>,
    /// The regions of each item that a macro made. Other items may have the same.
    pub expansions: BTreeMap<ItemId, BTreeSet<Span>>,
}

/// Why a test is dropped that an earlier run wrote and the user has switched off.
pub const IGNORED: &str = "its test is there already, but is marked to be ignored or skipped";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    /// `None` if the file is new.
    pub before: Option<String>,
    pub after: String,
}

/// A failure, by who has to act.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    /// The request does not fit the project, or the machine cannot serve it.
    #[error("{0}")]
    Usage(String),
    /// This package or subject cannot be tested. Others may still be.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    DoesNotBuild(String),
    #[error("{0}")]
    Bug(String),
}

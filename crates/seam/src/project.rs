//! A project, and the units that it builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use testwright_model::Secrets;
use testwright_model::target::{Checkout, Sources, TargetError, Token};

use crate::Subject;

/// The selected packages of a project.
pub trait Project {
    /// The folder from which a report names files.
    fn root(&self) -> &Path;

    /// In the same order on every machine.
    fn packages(&self) -> Vec<String>;

    /// Builds the package at this position, and gives each part that has an API of its own.
    fn build(&self, package: usize) -> Result<Vec<Box<dyn Unit>>, TargetError>;

    /// Those of the packages built so far.
    fn sources(&self) -> Arc<dyn Sources>;

    /// A folder of ours, which no other run uses meanwhile.
    fn cache(&self) -> &Path;

    /// The generated files that were recorded under other features than the selected ones.
    fn other_builds(&self) -> Result<BTreeMap<OtherBuild, BTreeSet<PathBuf>>, TargetError> {
        Ok(BTreeMap::new())
    }

    /// The same project at another revision, with all the packages that it has there.
    fn open_checkout(&self, _checkout: &Checkout) -> Result<Box<dyn Project>, TargetError> {
        Err(TargetError::Unsupported("`diff` does not support this language".to_owned()))
    }
}

/// A library or a program that has been built.
pub trait Unit {
    /// For messages.
    fn name(&self) -> String;

    /// Where the files of its spans start.
    fn folder(&self) -> &Path;

    /// What its build has taken in, and nobody else may see.
    fn secrets(&self) -> &Secrets;

    /// The tokens of its sources in order, less those that only formatting decides. For `diff`.
    fn tokens(&self) -> Vec<Token> {
        Vec::new()
    }

    /// Lists every function. With `private`, the private ones are callable.
    fn read(&self, private: bool) -> Result<Box<dyn Subject>, TargetError>;

    /// A subject with no functions, through which a unit that cannot be read is still measured.
    fn unread(&self) -> Box<dyn Subject>;

    /// It belongs to a package that is not published, so its private functions get tests unasked.
    fn is_of_an_application(&self) -> bool {
        false
    }

    /// Why no test can call any of its functions, if none can.
    fn bars_tests(&self) -> Option<&'static str> {
        None
    }

    /// `None` for a library.
    fn command(&self) -> Option<Box<dyn crate::Command>> {
        None
    }
}

/// Features or build tags of a package, other than the selected ones, under which tests were recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OtherBuild {
    /// As `--package` takes it.
    pub package: String,
    pub features: Vec<String>,
    pub no_default_features: bool,
}

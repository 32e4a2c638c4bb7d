//! A unit whose functions are known, and what can be done with it before a harness is built.

use std::collections::BTreeSet;

use testwright_model::target::{Census, TargetError};
use testwright_model::{Api, Dictionary, ItemId, Span};
use testwright_suite::Suite;

use crate::{Abilities, Image, Printer, Unit};

/// It only fills a cache, so whatever makes it fail is met again by the work that it prepares.
pub type Preparation = Box<dyn FnOnce() -> Result<(), TargetError> + Send>;

/// A unit that has been read.
pub trait Subject {
    fn unit(&self) -> &dyn Unit;

    /// What was read and what its abilities have added, less what the compiler has refused.
    fn api(&self) -> &Api;

    /// The constants of its sources, for the search to start from.
    fn dictionary(&self, _use_tests: bool) -> Dictionary {
        Dictionary::default()
    }

    fn coverage(&self) -> &dyn Coverage;

    fn suite(&self) -> &dyn Suite;

    fn printer(&self) -> &dyn Printer;

    fn abilities(&mut self) -> &mut dyn Abilities;

    /// Builds the harness of the API as it is now.
    fn instrument(&mut self) -> Result<Box<dyn Image>, TargetError>;

    /// Work that spares [`instrument`](Self::instrument) its compiling, and may run while the subject is measured.
    fn preparation(&self) -> Option<Preparation> {
        None
    }
}

/// How the toolchain's own coverage counts a subject.
pub trait Coverage {
    /// All its regions, whether or not a call can reach them.
    fn census(&self) -> Result<Census, TargetError>;

    /// Changes with its code, its dependencies and the toolchain, but not with the tests that it gains.
    /// With `None`, no later run can know that it is unchanged.
    fn fingerprint(&self) -> Option<String> {
        None
    }

    /// The same, and also changes with the dependencies that only its tests have.
    fn fingerprint_of_tests(&self) -> Option<String> {
        None
    }

    /// Says which of a census's `expansions` have run, from all that some tests cover.
    fn items_run(&self, _covered: &BTreeSet<Span>) -> BTreeSet<ItemId> {
        BTreeSet::new()
    }
}

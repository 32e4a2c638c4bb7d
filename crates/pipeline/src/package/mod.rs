//! What the stages hand on: a package, its parts and its stale tests.

mod advice;
mod part;
pub(crate) mod regions;
mod renewal;
pub(crate) mod stale;

use std::path::Path;

use testwright_seam::{Project, Subject};
use testwright_suite::Existing;

use crate::configure::filter::Filter;
pub(crate) use part::Part;
use stale::StaleTests;

pub(crate) struct Package {
    pub(crate) name: String,
    /// Empty if the package is of a kind that cannot be tested.
    pub(crate) parts: Vec<Part>,
    /// Those whose functions could not be read. Their code still counts for coverage.
    pub(crate) unread: Vec<Box<dyn Subject>>,
    /// What its tests gave, if `--update` has had them run ahead of the others.
    pub(crate) measured: Option<Existing>,
    pub(crate) stale: StaleTests,
}

impl Package {
    pub(crate) fn new(name: String, root: &Path) -> Self {
        let stale = StaleTests::new(root);
        Self { name, parts: Vec::new(), unread: Vec::new(), measured: None, stale }
    }

    pub(crate) fn add(
        &mut self,
        subject: Box<dyn Subject>,
        filter: &Filter,
        project: &dyn Project,
    ) {
        self.parts.push(Part::new(subject, &self.name, &self.parts, filter, project));
    }
}

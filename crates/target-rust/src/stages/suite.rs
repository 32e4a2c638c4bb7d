//! The tests of a crate: those that it has, and the files for new ones.

use std::path::Path;

use testwright_author::Test;
use testwright_model::ScopeId;
use testwright_seam::Unit;
use testwright_suite::{Draft, Family, Measured, Parsed, Suite, Writer, Written};

use super::subject::Crate;
use crate::render::{Printer, laws};
use crate::suite::{self, Files, Layout};
use crate::{Error, mock, verify};

impl Crate {
    fn files(&self, family: Family) -> Files<'_> {
        let mut files = Files::new(family, &self.built.unit, &self.catalog, self.built.machine());
        files.variants = &self.built.variants;
        files
    }
}

impl Suite for Crate {
    /// Those of laws stand in one public file.
    fn draft(&self, test: &Test) -> Option<Draft> {
        let is_public = test.scope == ScopeId::PUBLIC && self.built.unit.integration_tests_possible;
        let mut draft = Printer { catalog: &self.catalog, style: self.built.style() }.draft(test);
        mock::fit_to_profile(&self.built.unit, &mut draft);
        (is_public || test.law.is_none()).then_some(draft)
    }

    fn writer(&self, family: Family) -> Box<dyn Writer + '_> {
        Box::new(self.files(family))
    }

    fn has_laws(&self) -> bool {
        let layout = Layout::new(&self.built.unit);
        layout.folder.join(laws::MODULE).with_extension("rs").exists()
            && layout.main_declares(laws::MODULE)
    }

    fn measure(&self, update: bool) -> Result<Measured, Error> {
        let mut measured = verify::existing(&self.built.unit, self.built.machine(), update)?;
        let files = self.files(Family::Generated);
        let outdated = files.outdated_support()?;
        if update {
            files
                .unrun_tests()
                .into_iter()
                .for_each(|it| measured.renew(it, "its mocks do not run"));
            outdated.into_iter().for_each(|it| measured.renew(it, "it is out of date"));
        } else if !outdated.is_empty() {
            let note = format!("the mocks of {} are out of date; run --update", self.built.name());
            measured.notes.push(note);
        }
        Ok(measured)
    }

    fn owns(&self, file: &Path) -> bool {
        Layout::new(&self.built.unit).owns(file)
    }

    fn has_private(&self) -> bool {
        self.is_read_whole
    }

    fn sees_private(&self, file: &Path) -> bool {
        !file.starts_with(self.built.unit.package_root.join("tests"))
    }

    fn parse(&self, tests: &[Written]) -> Result<Vec<Option<Parsed<'_>>>, Error> {
        Ok(tests
            .iter()
            .map(|test| suite::parse_test(&self.catalog, &test.file, &test.part.name))
            .collect())
    }
}

//! The tests of a package: those that it has, and the files for new ones.

use testwright_suite::{Family, Measured, Parsed, Suite, Writer, Written};

use super::subject::GoSubject;
use crate::suite::{self, Files};
use crate::{Error, verify};

impl Suite for GoSubject {
    fn writer(&self, family: Family) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Files::new(family, &self.unit.package, &self.catalog)))
    }

    fn measure(&self, update: bool) -> Result<Measured, Error> {
        verify::measure(&self.unit.package, update)
    }

    fn has_private(&self) -> bool {
        self.is_read_whole
    }

    fn parse(&self, tests: &[Written]) -> Result<Vec<Option<Parsed<'_>>>, Error> {
        suite::parse(&self.unit.package, &self.catalog, &self.api, tests)
    }
}

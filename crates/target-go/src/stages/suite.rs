//! The tests of a package: those that it has, and the files for new ones.

use testwright_author::Test;
use testwright_suite::{Draft, Family, Measured, Parsed, Suite, Writer, Written};

use super::subject::GoSubject;
use crate::render::Printer;
use crate::suite::{self, Files};
use crate::{Error, verify};

impl Suite for GoSubject {
    fn draft(&self, test: &Test) -> Option<Draft> {
        let printer = Printer { catalog: &self.catalog, api: &self.api };
        let fixtures = test.fixtures().into_iter();
        printer.is_fit(test).then(|| Draft {
            fixtures: fixtures
                .map(|it| (it.name.clone(), printer.fixture(it).definition))
                .collect(),
            ..Draft::new(test.name.clone(), printer.source_file(test), printer.function(test))
        })
    }

    fn writer(&self, family: Family) -> Box<dyn Writer + '_> {
        Box::new(Files::new(family, &self.unit.package, &self.catalog))
    }

    fn owns(&self, file: &std::path::Path) -> bool {
        !crate::command::is_file(file)
    }

    fn has_laws(&self) -> bool {
        let neighbours = suite::read(&self.unit.package);
        neighbours.files.values().any(|text| text.contains("\nfunc TestLaw_"))
            || neighbours.names.iter().any(|name| name.starts_with("TestLaw_"))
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

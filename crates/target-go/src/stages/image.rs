//! A package's harness: it runs programs, and those that earn a test are verified.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use testwright_author::{Author, Clues, Register, Test};
use testwright_model::law::Inferred;
use testwright_model::target::TargetError;
use testwright_model::{Api, Case, Harness, Span};
use testwright_seam::{Image, Mutated};
use testwright_suite::{Composer, Draft};
use testwright_target_common::privacy::discreet;

use crate::Error;
use crate::catalog::Catalog;
use crate::harness::{self, Runner};
use crate::package::Package;
use crate::render::Printer;

pub(super) struct GoImage {
    package: Arc<Package>,
    catalog: Rc<Catalog>,
    api: Api,
    image: Arc<harness::Image>,
}

/// Stands for a harness that cannot be built or started, and says why.
pub(super) struct Refused(pub String);

impl GoImage {
    /// Also tries whether it starts.
    pub fn build(
        package: Arc<Package>,
        catalog: &Rc<Catalog>,
        api: &mut Api,
    ) -> Result<Self, Error> {
        let image = Arc::new(harness::build(&package, catalog, api)?);
        let built = Self { package, catalog: Rc::clone(catalog), api: api.clone(), image };
        built.runner()?;
        Ok(built)
    }

    fn runner(&self) -> Result<Runner, Error> {
        self.image.start()
    }

    fn printer(&self) -> Printer<'_> {
        Printer { catalog: &self.catalog, api: &self.api }
    }

    fn neutral(&self, tests: Vec<Test>, taken: &mut BTreeSet<String>) -> Vec<Draft> {
        let printer = self.printer();
        taken.extend(tests.iter().map(|test| test.name.clone()));
        let draft = |test: &Test| Draft {
            cases: test.cases.clone(),
            has_mocks: test.has_mocks(&self.api),
            leaks: test.leaks,
            is_weak: test.only_rules_out_null(),
            ..Draft::new(test.name.clone(), printer.source_file(test), printer.function(test))
        };
        tests.iter().filter(|test| printer.is_fit(test)).map(draft).collect()
    }
}

impl Composer for GoImage {
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Draft>, Error> {
        let read = |file: &str| std::fs::read_to_string(self.package.listing.dir.join(file)).ok();
        let clues =
            Clues::gather(&self.api, &self.image.regions, cases.iter().map(|it| it.1), read);
        let names = &mut Register::without(taken.clone());
        Ok(self.neutral(Author::new(&self.printer()).with_clues(&clues).tests(cases, names), taken))
    }

    fn law_drafts(
        &self,
        laws: &[Inferred],
        first: usize,
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Draft>, Error> {
        if taken.iter().any(|name| name.starts_with("TestLaw_")) {
            return Ok(Vec::new());
        }
        let names = &mut Register::without(taken.clone());
        Ok(self.neutral(Author::new(&self.printer()).law_tests(laws, first, names), taken))
    }
}

impl Image for GoImage {
    fn regions(&self) -> &[Span] {
        &self.image.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(discreet(Box::new(self.runner()?), &self.package.privacy.secrets))
    }

    fn composer(&self) -> &dyn Composer {
        self
    }

    fn mutate(&self) -> Result<Option<Box<dyn Mutated>>, TargetError> {
        Ok(Some(Box::new(harness::mutate(&self.package, &self.catalog, &self.image)?)))
    }
}

impl Image for Refused {
    fn regions(&self) -> &[Span] {
        &[]
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Err(TargetError::Unsupported(self.0.clone()))
    }

    fn composer(&self) -> &dyn Composer {
        self
    }
}

impl Composer for Refused {
    fn drafts(&self, _: &[(usize, &Case)], _: &mut BTreeSet<String>) -> Result<Vec<Draft>, Error> {
        Err(Error::Unsupported(self.0.clone()))
    }

    fn law_drafts(
        &self,
        _: &[Inferred],
        _: usize,
        _: &mut BTreeSet<String>,
    ) -> Result<Vec<Draft>, Error> {
        Err(Error::Unsupported(self.0.clone()))
    }
}

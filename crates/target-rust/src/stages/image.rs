//! A crate's harness: it runs programs, and those that earn a test are verified.

use std::collections::BTreeSet;
use std::rc::Rc;

use testwright_author::{Author, Clues, Register, Test};
use testwright_model::law::Inferred;
use testwright_model::target::TargetError;
use testwright_model::{Case, Harness, Mutant, MutantHarness, ScopeId, Span};
use testwright_sandbox::Confinement;
use testwright_seam::{Image, Mutated, Properties, Unit};
use testwright_suite::{Composer, Verified};
use testwright_target_common::privacy::discreet;
use testwright_trace::Tracer;

use super::unit::CargoUnit;
use crate::catalog::Catalog;
use crate::draft::Draft;
use crate::{Error, harness, mock, properties, render, suite};

pub(super) struct CargoImage {
    pub built: CargoUnit,
    /// As the harness's build left it.
    pub catalog: Rc<Catalog>,
    pub harness: harness::Built,
}

struct CargoMutated {
    harness: harness::Mutated,
    confinement: Confinement,
}

impl Image for CargoImage {
    fn regions(&self) -> &[Span] {
        &self.harness.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(discreet(self.harness.start(self.built.confinement)?, self.built.secrets()))
    }

    fn composer(&self) -> &dyn Composer {
        self
    }

    fn mutate(&self) -> Result<Option<Box<dyn Mutated>>, TargetError> {
        let harness = self.harness.mutate(&self.catalog)?;
        Ok(Some(Box::new(CargoMutated { harness, confinement: self.built.confinement })))
    }

    fn start_tracers(&self, count: usize) -> Result<Vec<Box<dyn Tracer>>, TargetError> {
        Ok(self.harness.start_tracers(&self.catalog, count)?)
    }

    fn properties(&self) -> Option<&dyn Properties> {
        Some(self)
    }
}

impl Properties for CargoImage {
    fn verify_properties(&self, laws: &[Inferred]) -> Result<Verified, TargetError> {
        let Self { built, catalog, .. } = self;
        let request =
            properties::Request { unit: &built.unit, catalog, confinement: built.confinement };
        Ok(properties::verify(&request, laws)?)
    }
}

impl Mutated for CargoMutated {
    fn mutants(&self) -> &[Mutant] {
        &self.harness.mutants
    }

    fn start(&self) -> Result<Box<dyn MutantHarness>, TargetError> {
        Ok(self.harness.start(self.confinement)?)
    }
}

impl Composer for CargoImage {
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        _taken: &mut BTreeSet<String>,
    ) -> Result<Vec<testwright_suite::Draft>, Error> {
        let (api, unit) = (&self.catalog.api, &self.built.unit);
        let read = |file: &str| unit.read(&unit.package_root.join(file)).ok();
        let clues = Clues::gather(api, &self.harness.regions, cases.iter().map(|it| it.1), read);
        let names = &mut Register::default();
        Ok(self.neutral(&Author::new(&self.printer()).with_clues(&clues).tests(cases, names)))
    }

    fn law_drafts(
        &self,
        laws: &[Inferred],
        first: usize,
        _taken: &mut BTreeSet<String>,
    ) -> Result<Vec<testwright_suite::Draft>, Error> {
        let layout = suite::Layout::new(&self.built.unit);
        let file = layout.folder.join(render::laws::MODULE).with_extension("rs");
        if file.exists() && layout.main_declares(render::laws::MODULE)
            || !self.built.unit.integration_tests_possible
        {
            return Ok(Vec::new());
        }
        let mut tests =
            Author::new(&self.printer()).law_tests(laws, first, &mut Register::default());
        tests.retain(|test| test.scope == ScopeId::PUBLIC);
        Ok(self.neutral(&tests))
    }
}

impl CargoImage {
    fn printer(&self) -> render::Printer<'_> {
        render::Printer { catalog: &self.catalog, style: self.built.style() }
    }

    fn neutral(&self, tests: &[Test]) -> Vec<testwright_suite::Draft> {
        let mut drafts: Vec<Draft> = tests.iter().map(|test| self.printer().draft(test)).collect();
        mock::fit_to_profile(&self.built.unit, &mut drafts);
        drafts.into_iter().map(Into::into).collect()
    }
}

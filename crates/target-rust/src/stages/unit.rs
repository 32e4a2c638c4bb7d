//! A crate that has been built.

use std::path::Path;
use std::sync::Arc;

use testwright_model::Secrets;
use testwright_model::target::{TargetError, Token};
use testwright_sandbox::Confinement;
use testwright_seam::{self as seam, Subject};

use super::subject::Crate;
use crate::catalog::Catalog;
use crate::command::Binary;
use crate::project::{Unit, UnitKind};
use crate::render::Style;
use crate::suite::NO_UNIT_TESTS;
use crate::verify::{Machine, Variant};
use crate::{api, tokens};

/// The library of a package, or one of its binaries.
#[derive(Clone)]
pub(super) struct CargoUnit {
    pub unit: Arc<Unit>,
    pub variants: Arc<[Variant]>,
    pub confinement: Confinement,
    pub jobs: usize,
}

impl CargoUnit {
    pub fn machine(&self) -> Machine {
        Machine { confinement: self.confinement, jobs: self.jobs }
    }

    pub fn style(&self) -> Style {
        Style { edition: self.unit.edition, rust_version: self.unit.rust_version }
    }
}

impl seam::Unit for CargoUnit {
    fn name(&self) -> String {
        match self.unit.kind {
            UnitKind::Library => self.unit.package.name.clone(),
            UnitKind::Binary => format!("{} (binary)", self.unit.crate_name),
        }
    }

    fn folder(&self) -> &Path {
        &self.unit.package_root
    }

    fn secrets(&self) -> &Secrets {
        &self.unit.privacy.secrets
    }

    fn tokens(&self) -> Vec<Token> {
        tokens::read(&self.unit)
    }

    fn read(&self, private: bool) -> Result<Box<dyn Subject>, TargetError> {
        let catalog = api::read(&self.unit, &api::Options { private })?;
        let is_read_whole = private || self.unit.kind == UnitKind::Binary;
        if is_read_whole || !self.unit.integration_tests_possible {
            // After a save in the middle of an edit, the compiler could no longer list them.
            for unit in self.variants.iter().map(|(_, unit)| unit).chain([&*self.unit]) {
                unit.sources_with_tests()?;
            }
        }
        Ok(Box::new(Crate::new(self, catalog, is_read_whole)))
    }

    fn is_of_an_application(&self) -> bool {
        self.unit.package.is_application
    }

    fn bars_tests(&self) -> Option<&'static str> {
        (self.unit.kind == UnitKind::Binary && !self.unit.unit_tests_possible)
            .then_some(NO_UNIT_TESTS)
    }

    fn unread(&self) -> Box<dyn Subject> {
        Box::new(Crate::new(self, Catalog::default(), false))
    }

    fn command(&self) -> Option<Box<dyn seam::Command>> {
        let binary = || Binary::new(&self.unit, &self.variants, self.machine());
        (self.unit.kind == UnitKind::Binary).then(|| Box::new(binary()) as _)
    }
}

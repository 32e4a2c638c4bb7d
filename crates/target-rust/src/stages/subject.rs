//! A crate whose functions have been read.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use testwright_model::target::{Census, TargetError};
use testwright_model::{Api, Dictionary, ItemId, Span};
use testwright_seam::{self as seam, Abilities, Coverage, Image, Preparation, Printer, Subject};
use testwright_suite::Suite;

use super::image::CargoImage;
use super::unit::CargoUnit;
use crate::catalog::Catalog;
use crate::project::{Unit, files};
use crate::{coverage, dictionary, harness, suggest, suite};

pub(super) struct Crate {
    pub built: CargoUnit,
    /// Its images share it until it changes.
    pub catalog: Arc<Catalog>,
    pub adviser: suggest::Adviser,
    /// The catalog has its private functions.
    pub is_read_whole: bool,
}

impl Crate {
    pub fn new(built: &CargoUnit, catalog: Catalog, is_read_whole: bool) -> Self {
        let (built, catalog) = (built.clone(), Arc::new(catalog));
        Self { built, catalog, adviser: suggest::Adviser::default(), is_read_whole }
    }
}

impl Subject for Crate {
    fn unit(&self) -> &dyn seam::Unit {
        &self.built
    }

    fn api(&self) -> &Api {
        &self.catalog.api
    }

    fn dictionary(&self, use_tests: bool) -> Dictionary {
        let Unit { package_root, source_files, privacy, .. } = &*self.built.unit;
        dictionary::read(
            package_root,
            source_files,
            use_tests,
            &privacy.repository,
            &privacy.secrets,
        )
    }

    fn coverage(&self) -> &dyn Coverage {
        self
    }

    fn suite(&self) -> &dyn Suite {
        self
    }

    fn printer(&self) -> &dyn Printer {
        self
    }

    fn abilities(&mut self) -> &mut dyn Abilities {
        self
    }

    fn instrument(&mut self) -> Result<Box<dyn Image>, TargetError> {
        let harness = harness::build(&self.built.unit, Arc::make_mut(&mut self.catalog))?;
        let (built, catalog) = (self.built.clone(), Arc::clone(&self.catalog));
        Ok(Box::new(CargoImage { built, catalog, harness }))
    }

    fn preparation(&self) -> Option<Preparation> {
        let (unit, catalog) = (Arc::clone(&self.built.unit), Arc::clone(&self.catalog));
        Some(Box::new(move || Ok(harness::build(&unit, &mut Catalog::clone(&catalog)).map(drop)?)))
    }
}

impl Coverage for Crate {
    fn census(&self) -> Result<Census, TargetError> {
        Ok(coverage::census(&self.built.unit, &self.catalog)?)
    }

    fn fingerprint(&self) -> Option<String> {
        let unit = &self.built.unit;
        let source = |file: &PathBuf| match unit.read(file) {
            Ok(text) => suite::before_declarations(&text).to_owned(),
            Err(_) => files::stamp(file),
        };
        Some(files::digest(
            unit.source_files.iter().map(source).chain([unit.fingerprint_of_the_rest()]),
        ))
    }

    /// Cargo gives the unit tests all dev-dependencies, whether or not there are any tests.
    fn fingerprint_of_tests(&self) -> Option<String> {
        Some(self.fingerprint()? + &self.built.unit.unit_tests()?.fingerprint())
    }

    fn items_run(&self, covered: &BTreeSet<Span>) -> BTreeSet<ItemId> {
        coverage::items_run(&self.catalog, covered)
    }
}

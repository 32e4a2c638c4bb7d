//! A package's harness.

use std::sync::Arc;

use testwright_model::target::TargetError;
use testwright_model::{Api, Harness, Span};
use testwright_seam::{Image, Mutated};
use testwright_target_common::privacy::discreet;

use crate::Error;
use crate::catalog::Catalog;
use crate::harness::{self, Runner};
use crate::package::Package;

pub(super) struct GoImage {
    package: Arc<Package>,
    catalog: Catalog,
    image: Arc<harness::Image>,
}

/// Stands for a harness that cannot be built or started, and says why.
pub(super) struct Refused(pub String);

impl GoImage {
    /// Also tries whether it starts.
    pub fn build(package: Arc<Package>, catalog: &Catalog, api: &mut Api) -> Result<Self, Error> {
        let image = Arc::new(harness::build(&package, catalog, api)?);
        let built = Self { package, catalog: catalog.clone(), image };
        built.runner()?;
        Ok(built)
    }

    fn runner(&self) -> Result<Runner, Error> {
        self.image.start()
    }
}

impl Image for GoImage {
    fn regions(&self) -> &[Span] {
        &self.image.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(discreet(Box::new(self.runner()?), &self.package.privacy))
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
}

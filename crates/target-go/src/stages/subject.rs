//! A package whose functions have been read.

use std::slice;
use std::sync::Arc;

use testwright_model::consult::Sheet;
use testwright_model::target::{Census, TargetError};
use testwright_model::{Api, Dictionary, Reason};
use testwright_seam::{Abilities, Coverage, Image, Printer, Subject, Unit};
use testwright_suite::Suite;
use testwright_target_common::dictionary::{self, Limits};

use super::image::{GoImage, Refused};
use super::unit::GoUnit;
use crate::catalog::Catalog;
use crate::{Error, api, coverage};

pub(super) struct GoSubject {
    pub unit: GoUnit,
    pub catalog: Catalog,
    /// What the tool made the catalog for. It gives the same one again.
    pub catalog_request: serde_json::Value,
    pub api: Api,
    /// Those that a language model has been given.
    pub sheets: Vec<Sheet>,
    /// The catalog has the private functions.
    pub is_read_whole: bool,
}

impl GoSubject {
    pub fn new(unit: &GoUnit) -> Self {
        Self {
            unit: unit.clone(),
            catalog: Catalog::default(),
            catalog_request: serde_json::Value::Null,
            api: Api::default(),
            sheets: Vec::new(),
            is_read_whole: false,
        }
    }

    /// Makes the catalog and the API anew, for the request as it is now.
    pub fn read_catalog(&mut self) -> Result<(), Error> {
        let package = &self.unit.package;
        let mut catalog: Catalog = package.examine("catalog", self.catalog_request.clone())?;
        catalog.mocks.link(&self.catalog_request["graph"]);
        self.catalog = catalog;
        self.api = api::describe(&self.catalog, &package.listing.name);
        Ok(())
    }
}

impl Subject for GoSubject {
    fn unit(&self) -> &dyn Unit {
        &self.unit
    }

    fn api(&self) -> &Api {
        &self.api
    }

    fn dictionary(&self, use_tests: bool) -> Dictionary {
        let limits = Limits { entries: 8000, example_bytes: 200, token_bytes: 200 };
        let found = slice::from_ref(&self.catalog.dictionary);
        dictionary::join(found, use_tests, limits, self.unit.secrets())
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
        match GoImage::build(Arc::clone(&self.unit.package), &self.catalog, &mut self.api) {
            Ok(image) => Ok(Box::new(image)),
            // The module's other packages still get their tests.
            Err(Error::Unsupported(why)) => {
                self.api.functions.iter_mut().for_each(|function| function.usable = false);
                for item in &mut self.api.items {
                    item.uncallable.get_or_insert(Reason::new("unsupported", &why));
                }
                Ok(Box::new(Refused(why)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Coverage for GoSubject {
    fn census(&self) -> Result<Census, TargetError> {
        Ok(coverage::census(&self.unit.package)?)
    }

    fn fingerprint(&self) -> Option<String> {
        Some(self.unit.package.fingerprint.clone())
    }

    fn fingerprint_of_tests(&self) -> Option<String> {
        Some(self.fingerprint()? + &self.unit.package.builds_for_tests().ok()?)
    }
}

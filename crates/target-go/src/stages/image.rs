//! A package's harness: it runs programs, and those that earn a test are verified.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use testwright_model::target::{Proposal, TargetError, Verified};
use testwright_model::{Api, Harness, Span};
use testwright_seam::Image;
use testwright_target_common::privacy::discreet;

use crate::catalog::Catalog;
use crate::harness::{self, Runner};
use crate::package::Package;
use crate::render::{self, Draft, Entry};
use crate::suite::Suite;
use crate::{Error, verify};

pub(super) struct GoImage {
    package: Arc<Package>,
    catalog: Rc<Catalog>,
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
        let built = Self { package, catalog: Rc::clone(catalog), image };
        built.runner()?;
        Ok(built)
    }

    fn runner(&self) -> Result<Runner, Error> {
        self.image.start()
    }

    fn drafts(&self, suite: &Suite, proposal: &Proposal) -> Result<Vec<Draft>, Error> {
        let Proposal { removed, rerecorded, new, laws, .. } = *proposal;
        let staying = suite
            .parts()
            .map(|(.., part)| &part.name)
            .filter(|name| removed.iter().all(|test| test.name != **name));
        let mut taken: BTreeSet<_> =
            staying.chain(&suite.foreign_names).chain(&self.catalog.reserved).cloned().collect();
        // Each run would otherwise add a few more.
        let has_laws = taken.iter().any(|name| name.starts_with("TestLaw_"));
        taken.insert("TestMain".to_owned());
        let (mut drafts, mut first) = (Vec::new(), 0);
        for cases in [rerecorded, new] {
            let entries = (first..).zip(cases).map(|(position, case)| Entry { position, case });
            drafts.extend(render::drafts(&self.catalog, &Vec::from_iter(entries), &mut taken));
            first += cases.len();
        }
        for (position, inferred) in (first..).zip(laws).filter(|_| !has_laws) {
            if let Some(case) = &inferred.example {
                drafts.extend(render::law_draft(
                    &self.catalog,
                    &inferred.law,
                    &Entry { position, case },
                    &mut taken,
                ));
            }
        }
        Ok(drafts)
    }
}

impl Image for GoImage {
    fn regions(&self) -> &[Span] {
        &self.image.regions
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Ok(discreet(Box::new(self.runner()?), &self.package.privacy.secrets))
    }

    fn verify(&self, proposal: &Proposal) -> Result<Verified, TargetError> {
        let Proposal { removed, rerecorded, new, wanted, .. } = *proposal;
        let suite = Suite::read(&self.package)?;
        let drafts = self.drafts(&suite, proposal)?;
        let request = verify::Request {
            package: &self.package,
            catalog: &self.catalog,
            suite: &suite,
            removed: removed.iter().map(|test| test.name.clone()).collect(),
            wanted,
            first_new: rerecorded.len(),
            first_law: rerecorded.len() + new.len(),
        };
        Ok(verify::verify(&request, drafts)?)
    }
}

impl Image for Refused {
    fn regions(&self) -> &[Span] {
        &[]
    }

    fn start(&self) -> Result<Box<dyn Harness>, TargetError> {
        Err(TargetError::Unsupported(self.0.clone()))
    }

    fn verify(&self, _proposal: &Proposal) -> Result<Verified, TargetError> {
        Err(TargetError::Unsupported(self.0.clone()))
    }
}

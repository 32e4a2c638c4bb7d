//! A package's harness: it runs programs, and those that earn a test are verified.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use testwright_model::law::Inferred;
use testwright_model::target::TargetError;
use testwright_model::{Api, Case, Harness, Span};
use testwright_seam::Image;
use testwright_suite::{Composer, Draft};
use testwright_target_common::privacy::discreet;

use crate::Error;
use crate::catalog::Catalog;
use crate::harness::{self, Runner};
use crate::package::Package;
use crate::render::{self, Entry};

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

    fn neutral(&self, draft: render::Draft) -> Draft {
        Draft {
            cases: draft.cases(),
            has_mocks: draft.has_mocks(),
            leaks: draft.rows.iter().any(|row| row.leaks),
            is_weak: draft.only_rules_out_nil(),
            ..Draft::new(
                draft.name.clone(),
                draft.source_file.clone(),
                draft.print(&self.catalog).0,
            )
        }
    }
}

impl Composer for GoImage {
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Draft>, Error> {
        let entries =
            Vec::from_iter(cases.iter().map(|&(position, case)| Entry { position, case }));
        Ok(render::drafts(&self.catalog, &entries, taken)
            .into_iter()
            .map(|it| self.neutral(it))
            .collect())
    }

    fn law_drafts(
        &self,
        laws: &[Inferred],
        first: usize,
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Draft>, Error> {
        let mut drafts = Vec::new();
        if laws.is_empty() || taken.iter().any(|name| name.starts_with("TestLaw_")) {
            return Ok(drafts);
        }
        for (position, inferred) in (first..).zip(laws) {
            let Some(case) = &inferred.example else { continue };
            let entry = Entry { position, case };
            drafts.extend(
                render::law_draft(&self.catalog, &inferred.law, &entry, taken)
                    .map(|it| self.neutral(it)),
            );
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

    fn composer(&self) -> &dyn Composer {
        self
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

//! Mocks, skeletons and a language model's advice for a package.

use std::collections::BTreeSet;

use serde_json::json;
use testwright_author::skeleton::Skeleton;
use testwright_model::consult::{Briefing, Goal, Verdict};
use testwright_model::mock::Request;
use testwright_model::target::TargetError;
use testwright_model::{FunctionId, ItemId};
use testwright_seam::{Abilities, Adviser, Mocker, Templater};
use testwright_suite::{Sketch, Written};

use super::subject::GoSubject;
use crate::catalog::Function;
use crate::{api, consult, mock, render, skeleton};

impl Abilities for GoSubject {
    fn mocker(&mut self) -> Option<&mut dyn Mocker> {
        Some(self)
    }

    fn templater(&mut self) -> Option<&mut dyn Templater> {
        Some(self)
    }

    fn adviser(&mut self) -> Option<&mut dyn Adviser> {
        Some(self)
    }
}

impl Mocker for GoSubject {
    fn can_mock(&self) -> bool {
        true
    }

    fn mock(&mut self, request: &Request) -> Result<Vec<String>, TargetError> {
        let graph = mock::allowed_callees(&self.unit.package, request)?;
        if graph.is_empty() {
            return Ok(Vec::new());
        }
        mock::library::provide(&self.unit.package)?;
        self.catalog_request["graph"] = graph.into();
        self.read_catalog()?;
        Ok(mock::notes(&self.catalog))
    }
}

impl Templater for GoSubject {
    /// The declared calls join the catalog, but only to be printed.
    fn prepare(&mut self, items: &[ItemId]) -> Result<(), TargetError> {
        let start = self.catalog.functions.len();
        for item in items {
            let plain = self.catalog.items[item.index()].plain.clone();
            self.catalog
                .functions
                .extend(plain.map(|it| Function { item: Some(item.index()), ..it }));
        }
        self.api = api::describe(&self.catalog, &self.unit.package.listing.name);
        self.api.functions[start..].iter_mut().for_each(|function| function.usable = false);
        Ok(())
    }

    fn declared(&self, item: ItemId) -> Option<FunctionId> {
        self.catalog.items[item.index()].plain.as_ref()?;
        self.api.functions.iter().rposition(|it| it.item == Some(item)).map(FunctionId::new)
    }

    fn sketches(&self, skeletons: &[Skeleton]) -> Vec<Sketch> {
        let printer = render::Printer { catalog: &self.catalog, api: &self.api };
        skeletons.iter().map(|it| skeleton::sketch(&printer, it)).collect()
    }
}

impl Adviser for GoSubject {
    fn adopt_helpers(&mut self, tests: &[Written]) -> Result<(), TargetError> {
        let sound =
            tests.iter().flat_map(|test| &test.supports).filter(|it| it.is_named && !it.is_broken);
        let helpers = BTreeSet::from_iter(
            sound.map(|it| &it.name).filter(|name| name.starts_with(consult::HELPER_PREFIX)),
        );
        if !helpers.is_empty() {
            self.catalog_request["helpers"] = json!(helpers);
            self.read_catalog()?;
        }
        Ok(())
    }

    fn brief(&mut self, _adopted: &[Written]) -> Result<Briefing, TargetError> {
        let Self { unit, catalog, api, catalog_request: request, .. } = self;
        let package = &*unit.package;
        let briefing = consult::Adviser { package, catalog, api, request }.brief()?;
        self.sheets.clone_from(&briefing.sheets);
        Ok(briefing)
    }

    fn accept(&mut self, goal: Goal, code: &str) -> Result<Verdict, TargetError> {
        let Self { unit, catalog, api, catalog_request: request, sheets, .. } = self;
        let package = &*unit.package;
        Ok(consult::Adviser { package, catalog, api, request }.accept(sheets, goal, code)?)
    }
}

//! Rust source for reports and questions.

use std::collections::BTreeSet;

use testwright_author::{Dialect, Test};
use testwright_model::{FunctionId, ScopeId};
use testwright_seam::{Extent, Printer};

use super::subject::Crate;
use crate::render::{self, Site};
use crate::{suggest, suite};

impl Printer for Crate {
    fn dialect(&self) -> Box<dyn Dialect + '_> {
        Box::new(render::Printer { catalog: &self.catalog, style: self.built.style() })
    }

    fn show(&self, test: &Test, extent: Extent) -> String {
        let (unit, catalog) = (&self.built.unit, &*self.catalog);
        let draft = render::Printer { catalog, style: self.built.style() }.draft(test);
        match extent {
            Extent::Statements => render::without_paths(&draft.body),
            Extent::Snippet => render::snippet(catalog, &draft, &unit.crate_name),
            Extent::File => {
                let site = Site {
                    shared: Default::default(),
                    crate_name: unit.crate_name.clone(),
                    edition: unit.edition,
                    inside: draft.scope != ScopeId::PUBLIC,
                    no_std: false,
                    taken: BTreeSet::new(),
                };
                let file = render::file(catalog, &[&draft], &site);
                let supports = file.supports.into_iter().map(|(_, text)| text);
                let parts = [file.imports.join("\n")].into_iter().chain(supports).chain(file.tests);
                let text = parts.collect::<Vec<_>>().join("\n\n");
                let formatted = suite::Formatter::new(unit).format(&unit.root_file, &text);
                formatted.unwrap_or(text).trim_start().to_owned()
            }
        }
    }

    fn describe_call(&self, function: FunctionId) -> Option<String> {
        suggest::describe_call(&self.catalog, function)
    }
}

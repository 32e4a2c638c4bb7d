//! Prints tests in Rust.

mod assertions;
mod dialect;
mod expression;
mod file;
pub mod laws;
mod literals;
mod statements;
mod tables;
pub mod unwrapping;

use std::collections::BTreeSet;

use testwright_author::Test;
use testwright_model::FunctionId;
use testwright_suite::Draft;

use crate::catalog::{CallSyntax, Catalog, cfg_attribute};
use crate::mock::{GUARD, IGNORE_IN_RELEASE};
pub(crate) use expression::{Expression, without_paths};
pub use file::{Rendered, Site, file, file_avoiding, shared, snippet, unwarned};
pub(crate) use literals::{Typing, lines, string};
pub(crate) use tables::CASES;

/// How the expressions start that compare two hashes, and that try a failing writer.
const HASH: &str = "«self::hash_of»";
const FAILING_WRITER: &str = "«self::propagates_write_errors»";

/// The syntax that the project can take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub edition: u16,
    pub rust_version: Option<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub catalog: &'a Catalog,
    pub style: Style,
}

impl Style {
    fn has(&self, minor: u32) -> bool {
        self.rust_version.is_none_or(|version| version >= (1, minor))
    }
}

impl<'a> Printer<'a> {
    pub fn draft(&self, test: &Test) -> Draft {
        let api = &self.catalog.api;
        let mut body = match &test.table {
            Some(table) => self.table(table, &test.steps),
            None => self.statements(&test.steps),
        };
        let mut module = test.subject.map(|item| api[item].module.clone()).unwrap_or_default();
        if let Some(law) = &test.law {
            body.insert_str(0, &format!("// Law: {}\n", law.replace('$', "$$")));
            laws::MODULE.clone_into(&mut module);
        }
        let mut attributes = Vec::from_iter(test.panic().map(literals::expected_panic));
        // The test must not call the subject in a build that could bypass its mocks.
        if test.has_mocks(api) {
            body.insert_str(0, &format!("«self::{GUARD}»();\n"));
            attributes.push(IGNORE_IN_RELEASE.to_owned());
            attributes.extend(body.contains("std::os::unix::").then(|| "#[cfg(unix)]".to_owned()));
        }
        let functions: BTreeSet<_> = test.functions().collect();
        let mut conditions = self.catalog.conditions_of_text(&body);
        conditions.extend(functions.iter().flat_map(|it| self.catalog.conditions_of_call(*it)));
        attributes.extend(cfg_attribute(conditions).filter(|it| !attributes.contains(it)));
        Draft {
            scope: test.scope,
            attributes,
            allows: self.gathered(&functions, |syntax| &syntax.allows),
            imports: self.gathered(&functions, |syntax| &syntax.traits),
            fixtures: test
                .fixtures()
                .iter()
                .map(|it| (it.name.clone(), self.fixture(it)))
                .collect(),
            cases: test.cases.clone(),
            ..Draft::new(test.name.clone(), module, body)
        }
    }

    pub(crate) fn syntax(&self, function: FunctionId) -> &'a CallSyntax {
        &self.catalog.functions[function.index()]
    }

    /// One list of each of the functions, sorted and without repeats.
    pub(crate) fn gathered(
        &self,
        functions: &BTreeSet<FunctionId>,
        list: fn(&CallSyntax) -> &Vec<String>,
    ) -> Vec<String> {
        let all = functions.iter().flat_map(|function| list(self.syntax(*function)));
        BTreeSet::from_iter(all).into_iter().cloned().collect()
    }
}

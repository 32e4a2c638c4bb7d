//! Prints tests in Go.

mod checks;
mod dialect;
mod expressions;
mod fixtures;
pub mod skeleton;
mod statements;
mod tables;
mod values;

use testwright_author::{Setting, Step, Test};
use testwright_model::{Api, Role};

use crate::catalog::Catalog;
use statements::Writer;

/// A function that announces some panics does not announce these, which are the runtime's.
const ACCIDENTS: [&str; 4] =
    ["runtime error: ", "interface conversion: ", "assignment to entry in nil map", "reflect"];

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub catalog: &'a Catalog,
    pub api: &'a Api,
}

impl Printer<'_> {
    /// The function, not yet formatted.
    pub fn function(&self, test: &Test) -> String {
        let comment = test.law.as_ref().map(|law| format!("// Law: {law}\n")).unwrap_or_default();
        let (name, testing) = (&test.name, self.catalog.import("testing"));
        format!("{comment}func {name}(t *{testing}.T) {{\n{}\n}}\n", self.body(test))
    }

    pub fn body(&self, test: &Test) -> String {
        let statements = Writer::new(self, &test.steps).statements();
        match &test.table {
            Some(table) => self.table(table, &statements, test.has_mocks(self.api)),
            None => statements,
        }
    }

    /// It must check each of its mocks, leave no timer that outlasts them, and expect no accident.
    pub fn is_fit(&self, test: &Test) -> bool {
        let count =
            |role| test.functions().filter(|it| self.catalog[*it].role == Some(role)).count();
        let mut items = test.functions().filter_map(|function| self.catalog[function].item);
        let message = test.panic().and_then(|panic| panic.message.as_deref()).unwrap_or_default();
        // Its file can repeat only one build constraint.
        let files =
            test.functions().filter_map(|it| self.catalog.constrained_by(&self.catalog[it]));
        let constraints = std::collections::BTreeSet::from_iter(
            files.map(|file| self.catalog.constraints.get(file)),
        );
        // What holds only while some variables are unset is no law.
        let unsets = |it: &Step| matches!(it, Step::Given(Setting::Empty(_) | Setting::Unset(_)));
        constraints.len() <= 1
            && !(test.law.is_some() && test.steps.iter().any(unsets))
            && count(Role::Replace) == count(Role::Calls)
            && (count(Role::Replace) == 0 || items.all(|it| !self.catalog.mocks.late.contains(&it)))
            && !ACCIDENTS.iter().any(|start| message.starts_with(start))
    }

    /// That of the function under test, unless the test also calls into one with a build constraint.
    pub fn source_file(&self, test: &Test) -> String {
        let called = test.functions().filter_map(|function| self.api[function].item);
        let first = test.subject.into_iter().chain(called).next();
        let first = first.map(|item| &self.api[item].span.file);
        let of_calls =
            || test.functions().find_map(|it| self.catalog.constrained_by(&self.catalog[it]));
        let constrained = first.filter(|file| self.catalog.constraints.contains_key(*file));
        constrained.or_else(of_calls).or(first).cloned().unwrap_or_default()
    }
}

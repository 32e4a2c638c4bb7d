//! The mocks of a skeleton: for each, a column with its answers and one with the calls that it should get.

use std::collections::BTreeSet;

use testwright_author::Expr;
use testwright_author::skeleton::Mocked;
use testwright_model::Role;

use super::Printer;
use super::statements::Writer;
use super::values::Speller;
use crate::catalog::{Catalog, Function};
use crate::source::upper_first;

pub struct LaidOut<'a> {
    catalog: &'a Catalog,
    guard: usize,
    /// Starts the names of its variable and its columns.
    stem: String,
    install: &'a Function,
    look: &'a Function,
}

/// One for each of the replacements at these positions.
pub fn lay_out<'a>(catalog: &'a Catalog, positions: &[usize]) -> Vec<LaidOut<'a>> {
    let replacements = &catalog.mocks.replacements;
    let mut stems = BTreeSet::new();
    let lay_out = |position: usize| {
        let replacement = &replacements[position];
        let step = |role| replacement.steps(catalog, role).next().map(|(_, function)| function);
        let plain = catalog.types[replacement.guard].noun.trim_end_matches("Mock");
        let numbered = (2..).map(|number| format!("{plain}{number}"));
        let stem =
            [plain.to_owned()].into_iter().chain(numbered).find(|it| stems.insert(it.clone()))?;
        let (install, look) = (step(Role::Replace)?, step(Role::Calls)?);
        Some(LaidOut { catalog, guard: replacement.guard, stem, install, look })
    };
    positions.iter().copied().filter_map(lay_out).collect()
}

impl LaidOut<'_> {
    pub fn columns(&self) -> String {
        let wanted = format!("{} {}\n", self.wanted(), self.catalog.types[self.look.value].name);
        if self.has_answers() {
            return format!("{}Answers func({})\n{wanted}", self.stem, self.type_name());
        }
        wanted
    }

    pub fn installation(&self) -> String {
        let Self { stem, install, .. } = self;
        let feeding = format!("if tt.{stem}Answers != nil {{\ntt.{stem}Answers({stem}Mock)\n}}\n");
        let feeding = if self.has_answers() { &*feeding } else { "" };
        format!("{stem}Mock := {}\n{feeding}", install.template)
    }

    pub fn check(&self) -> String {
        let (look, want) = (self.look.fill(|_| format!("{}Mock", self.stem)), self.wanted());
        let (differs, verb) = match self.catalog.types[self.look.value].kind.is_scalar() {
            true => (format!("got != tt.{want}"), "%v"),
            false => {
                (format!("!{}.DeepEqual(got, tt.{want})", self.catalog.import("reflect")), "%q")
            }
        };
        let failure = format!("t.Errorf(\"{look}: got {verb}, want {verb}\", got, tt.{want})");
        format!("if got := {look}; {differs} {{\n{failure}\n}}\n")
    }

    /// None if the example's answers or calls cannot be written as expressions.
    pub fn cells(&self, printer: &Printer, recorded: &Mocked) -> Option<Vec<String>> {
        let mut writer = Writer::new(printer, &[]);
        let mut answer = |(id, args): &(_, Vec<Expr>)| {
            let function = &self.catalog[*id];
            function.fill(|at| {
                at.checked_sub(1)
                    .map_or(String::new(), |it| writer.argument(function, at, &args[it]))
            })
        };
        let answers: String = recorded.answers.iter().map(&mut answer).collect();
        (recorded.steps.is_empty() && writer.finish().is_empty()).then_some(())?;
        let (speller, mut cells) =
            (Speller { catalog: self.catalog, takes_any_float: false }, Vec::new());
        if let Some(calls) = recorded.calls {
            cells.push(format!(
                "{}: {}",
                self.wanted(),
                speller.spell(self.look.value, calls)?.plain
            ));
        }
        if !answers.is_empty() {
            let (stem, ty) = (&self.stem, self.type_name());
            cells.insert(0, format!("{stem}Answers: func(m {ty}) {{ m{answers} }}"));
        }
        Some(cells)
    }

    fn has_answers(&self) -> bool {
        let is_own = |it: &Function| it.role == Some(Role::Answer) && it.value == self.guard;
        self.catalog.functions.iter().any(is_own)
    }

    fn type_name(&self) -> &str {
        &self.catalog.types[self.guard].name
    }

    fn wanted(&self) -> String {
        format!("want{}{}", upper_first(&self.stem), self.look.label)
    }
}

//! Prints laws: as one-line statements, as tests of one instance, and as property tests.

mod claim;
mod property;
mod statement;

use std::slice;

use heck::ToSnakeCase;
use testwright_model::law::{Inferred, Law};
use testwright_model::{Case, ScopeId};

use super::{Printer, Style, Test, file, names};
use crate::catalog::Catalog;
use crate::code::Code;
use crate::draft::Draft;
pub use property::drafts as property_drafts;

/// The tests of laws stand together, as if they tested a module of this name.
pub const MODULE: &str = "laws";

/// As in `stack.push(item); stack.len() == old(stack.len()) + 1`.
pub fn statement(catalog: &Catalog, law: &Law) -> String {
    without_paths(&Printer { catalog, style: Style::default() }.statement(law))
}

/// The statements of a case. With the name of the crate, its imports too.
pub fn test(catalog: &Catalog, case: &Case, crate_name: Option<&str>) -> String {
    let printer = Printer { catalog, style: Style::default() };
    let scope = case.program.scope(&catalog.api).unwrap_or(ScopeId::PUBLIC);
    let test = Test { cases: vec![0], text: printer.body(case).text() };
    let draft = printer.draft((scope, String::new(), String::new()), slice::from_ref(case), test);
    match crate_name {
        Some(crate_name) => file::snippet(catalog, &draft, crate_name),
        None => without_paths(&draft.body.0),
    }
}

/// A named test of each law whose example needs only the public API. Its case is the law's position.
pub fn drafts(catalog: &Catalog, laws: &[Inferred], style: &Style) -> Vec<Draft> {
    let printer = Printer { catalog, style: *style };
    let mut names = names::Register::default();
    let draft = |(position, inferred): (usize, &Inferred)| {
        let is_public = |case: &&Case| case.program.scope(&catalog.api) == Some(ScopeId::PUBLIC);
        let case = inferred.example.as_ref().filter(is_public)?;
        let comment = statement(catalog, &inferred.law).replace('$', "$$");
        let text = format!("// Law: {comment}\n{}", printer.body(case).text());
        let name = printer.law_name(&inferred.law, &mut names);
        let title = (ScopeId::PUBLIC, MODULE.to_owned(), name);
        let draft = printer.draft(title, slice::from_ref(case), Test { cases: vec![0], text });
        Some(Draft { cases: vec![position], ..draft })
    };
    laws.iter().enumerate().filter_map(draft).collect()
}

impl Printer<'_> {
    fn law_name(&self, law: &Law, names: &mut names::Register) -> String {
        let labels =
            law.steps.iter().map(|step| &self.catalog.functions[step.function.index()].label);
        let words = labels.enumerate().fold(law.wording.to_owned(), |words, (at, label)| {
            words.replace(&format!("{{{at}}}"), label)
        });
        let owner = law.variables.first().map_or("", |variable| self.noun(variable.ty));
        names.unique(
            ScopeId::PUBLIC,
            MODULE,
            &words.to_snake_case(),
            0,
            &[vec![vec![owner.to_snake_case()]]],
        )
    }
}

fn without_paths(text: &str) -> String {
    let last_segment = |path: &str| path.rsplit("::").next().unwrap_or(path).to_owned();
    Code::new(text).expand(last_segment, |index| format!("${index}"))
}

//! Prints cases as Rust tests.

mod assertions;
mod expression;
mod file;
mod literals;
mod names;
mod statements;
mod variables;

use std::collections::BTreeMap;

use testwright_model::{Case, Program, ScopeId};

use crate::catalog::Catalog;
use crate::code::Code;
use crate::draft::Draft;
pub use file::{Rendered, Site, file};
use statements::Body;

/// Cases of one function with one outcome share a test up to about this many lines.
const MOST_LINES: usize = 8;

/// The width at which rustfmt breaks the arguments of a call by default.
const LINE_WIDTH: usize = 72;

/// The syntax that the project can take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub edition: u16,
    pub rust_version: Option<(u32, u32)>,
}

/// What all parts of the renderer read.
#[derive(Clone, Copy)]
struct Printer<'a> {
    catalog: &'a Catalog,
    style: Style,
}

/// A case, with its position in the engine's list and its statements.
type Member<'a> = (usize, &'a Case, Body);

/// The tests for these cases, in the order of their first cases.
pub fn drafts(catalog: &Catalog, cases: &[Case], style: &Style) -> Vec<Draft> {
    let printer = Printer { catalog, style: *style };
    let mut groups: BTreeMap<(ScopeId, String, String), Vec<Member>> = BTreeMap::new();
    for (position, case) in cases.iter().enumerate() {
        let scope = case.program.scope(&catalog.api).unwrap_or(ScopeId::PUBLIC);
        let item = catalog.api[case.program.calls[case.focus].function].item;
        let module = item.map(|item| catalog.api[item].module.clone()).unwrap_or_default();
        groups.entry((scope, module, printer.name(case))).or_default().push((
            position,
            case,
            printer.body(case),
        ));
    }
    let mut names = names::Register::default();
    let mut drafts = Vec::new();
    for ((scope, module, stem), members) in groups {
        let tests = share_out(members);
        let features: Vec<Vec<_>> = tests
            .iter()
            .map(|test| test.iter().map(|(_, case, _)| printer.features(case)).collect())
            .collect();
        for (at, members) in tests.iter().enumerate() {
            let name = names.unique(scope, &module, &stem, at, &features);
            drafts.push(printer.draft(name, scope, module.clone(), members));
        }
    }
    drafts.sort_by_key(|draft| draft.cases[0]);
    drafts
}

/// The statements that show a fault, with the imports that they need.
pub fn reproducer(catalog: &Catalog, program: &Program, crate_name: &str) -> String {
    let printer = Printer { catalog, style: Style::default() };
    let focus = program.calls.len() - 1;
    let case = Case {
        program: program.clone(),
        focus,
        failed: vec![false; focus],
        checks: Vec::new(),
        panic: None,
        new_regions: Vec::new(),
    };
    let scope = program.scope(&catalog.api).unwrap_or(ScopeId::PUBLIC);
    let draft =
        printer.draft(String::new(), scope, String::new(), &[(0, &case, printer.body(&case))]);
    file::snippet(catalog, &draft, crate_name)
}

impl Style {
    fn has(&self, minor: u32) -> bool {
        self.rust_version.is_none_or(|version| version >= (1, minor))
    }
}

impl Printer<'_> {
    fn draft(&self, name: String, scope: ScopeId, module: String, members: &[Member]) -> Draft {
        let calls = members.iter().flat_map(|(_, case, _)| &case.program.calls);
        let syntaxes = calls.map(|call| &self.catalog.functions[call.function.index()]);
        let distinct = |all: Vec<&String>| {
            all.into_iter()
                .cloned()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        let paragraphs: Vec<_> =
            members.iter().map(|(_, _, body)| body.statements.join("\n")).collect();
        let spaced = members.iter().any(|(_, _, body)| body.statements.len() > 1);
        let expected = members[0].1.panic.as_deref().map(literals::expected_panic);
        Draft {
            name,
            scope,
            module,
            attributes: expected.into_iter().collect(),
            allows: distinct(syntaxes.clone().flat_map(|syntax| &syntax.allows).collect()),
            body: Code::new(paragraphs.join(if spaced { "\n\n" } else { "\n" })),
            traits: distinct(syntaxes.flat_map(|syntax| &syntax.traits).collect()),
            cases: members.iter().map(|(position, ..)| *position).collect(),
        }
    }
}

/// Divides the cases of one name among tests. Those of one shape go together.
fn share_out(members: Vec<Member>) -> Vec<Vec<Member>> {
    let mut tests: Vec<Vec<Member>> = Vec::new();
    for member in members {
        let (_, case, body) = &member;
        let joins = |test: &&mut Vec<Member>| {
            let lines: usize = test.iter().map(|(_, _, other)| other.lines()).sum();
            let alike = (test[0].2.statements.len() == 1) == (body.statements.len() == 1);
            case.panic.is_none() && alike && lines + body.lines() <= MOST_LINES
        };
        match tests.iter_mut().find(joins) {
            Some(test) => test.push(member),
            None => tests.push(vec![member]),
        }
    }
    tests
}

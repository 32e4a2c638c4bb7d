//! Prints cases as Rust tests.

mod assertions;
mod expression;
mod file;
pub mod laws;
mod literals;
mod mocks;
mod names;
mod statements;
mod tables;
#[cfg(test)]
mod tests;
pub mod unwrapping;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Case, Program, ScopeId};

use crate::catalog::Catalog;
use crate::code::Code;
use crate::draft::Draft;
pub(crate) use expression::{Expression, width};
pub use file::{Rendered, Site, file, file_avoiding};
pub(crate) use literals::Typing;
use statements::Body;

/// Cases of one function with one outcome share a test up to about this many lines.
const MOST_LINES: usize = 10;

/// From this many cases of one shape on, they are printed as a table, of at most so many rows.
const LEAST_ROWS: usize = 3;
const MOST_ROWS: usize = 16;

/// How the expressions start that compare two hashes, and that try a failing writer.
const HASH: &str = "«self::hash_of»";
const FAILING_WRITER: &str = "«self::propagates_write_errors»";

/// The syntax that the project can take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub edition: u16,
    pub rust_version: Option<(u32, u32)>,
}

/// What all parts of the renderer read.
#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    pub catalog: &'a Catalog,
    pub style: Style,
}

/// The cases of one test, by their positions in the engine's list, and its statements.
struct Test {
    cases: Vec<usize>,
    text: String,
}

/// Where a test goes and what it is called, before namesakes are told apart.
type Title = (ScopeId, String, String);

/// The tests for these cases, in the order of their first cases.
pub fn drafts(catalog: &Catalog, cases: &[Case], style: &Style) -> Vec<Draft> {
    let printer = Printer { catalog, style: *style };
    let mut tests = printer.tables(cases);
    let tabled: BTreeSet<usize> =
        tests.values().flatten().flat_map(|test| test.cases.clone()).collect();
    let mut mocked = Vec::new();
    let mut loose: BTreeMap<Title, Vec<(usize, Body)>> = BTreeMap::new();
    for (position, case) in
        cases.iter().enumerate().filter(|(position, _)| !tabled.contains(position))
    {
        let (title, body) = (printer.title(case, printer.name(case)), printer.body(case));
        if printer.has_mocks(&case.program) {
            mocked.push((title, Test { cases: vec![position], text: body.text() }));
        } else {
            loose.entry(title).or_default().push((position, body));
        }
    }
    for (title, members) in loose {
        tests.entry(title).or_default().extend(share_out(cases, members));
    }
    for (title, test) in mocked {
        tests.entry(title).or_default().push(test);
    }

    let mut names = names::Register::default();
    let mut drafts = Vec::new();
    for ((scope, module, stem), tests) in tests {
        let of_test =
            |test: &Test| test.cases.iter().map(|at| printer.features(&cases[*at])).collect();
        let features: Vec<Vec<_>> = tests.iter().map(of_test).collect();
        for (at, test) in tests.into_iter().enumerate() {
            let name = names.unique(scope, &module, &stem, at, &features);
            drafts.push(printer.draft((scope, module.clone(), name), cases, test));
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
        traces: Default::default(),
        new_regions: Vec::new(),
    };
    let test = Test { cases: vec![0], text: printer.body(&case).text() };
    let draft = printer.draft(printer.title(&case, String::new()), &[case], test);
    file::snippet(catalog, &draft, crate_name)
}

impl Style {
    fn has(&self, minor: u32) -> bool {
        self.rust_version.is_none_or(|version| version >= (1, minor))
    }
}

impl Printer<'_> {
    fn title(&self, case: &Case, name: String) -> Title {
        let api = &self.catalog.api;
        let item = api[case.program.calls[case.focus].function].item;
        let module = item.map(|item| api[item].module.clone()).unwrap_or_default();
        (case.program.scope(api).unwrap_or(ScopeId::PUBLIC), module, name)
    }

    /// A table for each shape that enough cases share.
    fn tables(&self, cases: &[Case]) -> BTreeMap<Title, Vec<Test>> {
        let mut shapes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, case) in cases.iter().enumerate() {
            if let Some(row) = self.row(case).filter(|_| !self.has_mocks(&case.program)) {
                shapes
                    .entry((case.failed.clone(), case.focus, row.shape.clone()))
                    .or_default()
                    .push((position, row));
            }
        }
        let mut tables: BTreeMap<Title, Vec<Test>> = BTreeMap::new();
        for mut rows in shapes.into_values().filter(|rows| rows.len() >= LEAST_ROWS) {
            // Where one table will not do, like inputs stay together.
            rows.sort_by_cached_key(|(at, _)| (self.name(&cases[*at]), &cases[*at].program));
            let length = rows.len().div_ceil(rows.len().div_ceil(MOST_ROWS));
            for rows in rows.chunks_mut(length) {
                rows.sort_by_cached_key(|(at, _)| {
                    (self.name(&cases[*at]), cases[*at].program.cost(&self.catalog.api), *at)
                });
                let (mut positions, rows): (Vec<usize>, Vec<_>) =
                    rows.iter().map(|(at, row)| (*at, row)).unzip();
                let first = &cases[positions[0]];
                let agree = positions.iter().all(|at| self.name(&cases[*at]) == self.name(first));
                let name = if agree { self.name(first) } else { self.general_name(first) };
                positions.sort_unstable();
                tables
                    .entry(self.title(first, name))
                    .or_default()
                    .push(Test { cases: positions, text: self.table(first, &rows) });
            }
        }
        tables
    }

    fn draft(&self, (scope, module, name): Title, cases: &[Case], test: Test) -> Draft {
        let calls = test.cases.iter().flat_map(|at| &cases[*at].program.calls);
        let syntaxes = calls.map(|call| &self.catalog.functions[call.function.index()]);
        let allows: BTreeSet<_> = syntaxes.clone().flat_map(|syntax| &syntax.allows).collect();
        let traits: BTreeSet<_> = syntaxes.flat_map(|syntax| &syntax.traits).collect();
        let panic = cases[test.cases[0]].panic.as_ref().and_then(|it| it.message.as_deref());
        let has_mocks = test.cases.iter().any(|at| self.has_mocks(&cases[*at].program));
        let mut draft = Draft {
            name,
            scope,
            module,
            attributes: Vec::from_iter(panic.map(literals::expected_panic)),
            allows: allows.into_iter().cloned().collect(),
            body: Code::new(test.text),
            traits: traits.into_iter().cloned().collect(),
            cases: test.cases,
        };
        if has_mocks {
            self.guard_mocks(&mut draft);
        }
        draft
    }
}

/// Divides the cases of one name among tests that stay short.
fn share_out(cases: &[Case], members: Vec<(usize, Body)>) -> impl Iterator<Item = Test> {
    let mut tests: Vec<Vec<(usize, Body)>> = Vec::new();
    for (position, body) in members {
        let has_room = |test: &&mut Vec<(usize, Body)>| {
            let lines: usize = test.iter().map(|(_, other)| other.lines()).sum();
            cases[position].panic.is_none() && lines + body.lines() <= MOST_LINES
        };
        match tests.iter_mut().find(has_room) {
            Some(test) => test.push((position, body)),
            None => tests.push(vec![(position, body)]),
        }
    }
    tests.into_iter().map(|members| {
        let is_line = |(_, body): &(usize, Body)| body.statements.len() == 1;
        let paragraphs = members
            .chunk_by(|one, next| is_line(one) && is_line(next))
            .map(|lines| lines.iter().map(|(_, body)| body.text()).collect::<Vec<_>>().join("\n"));
        let text = paragraphs.collect::<Vec<_>>().join("\n\n");
        Test { cases: members.iter().map(|(position, _)| *position).collect(), text }
    })
}

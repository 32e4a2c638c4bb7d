//! Prints cases as Go tests: one function for each shape of case, with a table where several share it.

mod body;
mod claims;
mod laid_out_mocks;
pub mod laws;
mod lines;
mod names;
mod plan;
mod results;
pub mod skeleton;
mod tables;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Case, Program, Role};

use crate::catalog::Catalog;
use crate::mock;
use crate::source::quote;
use lines::{Body, Line};
use names::Naming;

/// A test that changes more variables than this restores none, and is left to verification.
const MOST_RESTORED: usize = 6;

/// A test before it is verified.
#[derive(Clone, Debug)]
pub struct Draft {
    pub name: String,
    /// The source file that it tests.
    pub source_file: String,
    pub comment: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// As the pipeline counts cases.
    pub case: usize,
    /// It leaves a goroutine behind.
    pub leaks: bool,
    has_mocks: bool,
    body: Body,
}

/// A case, with its position.
pub struct Entry<'a> {
    pub position: usize,
    pub case: &'a Case,
}

/// In the order of their first cases. A case that gives no assertion gives no test.
pub fn drafts(catalog: &Catalog, entries: &[Entry], taken: &mut BTreeSet<String>) -> Vec<Draft> {
    let mut groups: Vec<(&Case, Vec<Row>)> = Vec::new();
    for entry in entries {
        let Some(row) = row(catalog, entry, false) else { continue };
        let item = |case: &Case| catalog[case.program.calls[case.focus].function].item;
        match groups.iter_mut().find(|(case, rows)| {
            item(case) == item(entry.case) && rows[0].body.has_shape_of(&row.body)
        }) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((entry.case, vec![row])),
        }
    }
    let namings: Vec<_> =
        groups.iter().map(|(case, rows)| Naming::of(catalog, case, rows.len() > 1)).collect();
    let mut families: BTreeMap<&str, Vec<&Naming>> = BTreeMap::new();
    namings.iter().for_each(|naming| families.entry(&naming.stem).or_default().push(naming));
    let draft = |((case, rows), naming): ((&Case, Vec<Row>), &Naming)| Draft {
        name: naming.choose(&families[&*naming.stem], taken),
        source_file: source_file(catalog, case),
        comment: String::new(),
        rows,
    };
    groups.into_iter().zip(&namings).map(draft).collect()
}

pub fn law_draft(
    catalog: &Catalog,
    law: &testwright_model::law::Law,
    entry: &Entry,
    taken: &mut BTreeSet<String>,
) -> Option<Draft> {
    let rows = vec![row(catalog, entry, true)?];
    let naming = Naming {
        stem: laws::test_name(catalog, law),
        outcome: String::new(),
        features: Vec::new(),
    };
    Some(Draft {
        name: naming.choose(&[&naming], taken),
        source_file: source_file(catalog, entry.case),
        comment: format!("// Law: {}\n", laws::statement(catalog, law)),
        rows,
    })
}

/// The statements of a case, with all its checks.
pub fn statements(catalog: &Catalog, case: &Case) -> String {
    body::write(catalog, case, true).0.print(catalog, &|_| None).trim_end().to_owned()
}

pub fn reproducer(catalog: &Catalog, program: &Program) -> String {
    let case = Case {
        program: program.clone(),
        focus: program.calls.len() - 1,
        failed: Vec::new(),
        checks: Vec::new(),
        panic: None,
        traces: Default::default(),
        new_regions: Vec::new(),
    };
    statements(catalog, &case)
}

/// One function that checks the case.
pub fn lone_test(catalog: &Catalog, case: &Case) -> String {
    let naming = Naming::of(catalog, case, false);
    let name = naming.choose(&[&naming], &mut BTreeSet::new());
    format!(
        "func {name}(t *{}.T) {{\n{}\n}}\n",
        catalog.import("testing"),
        statements(catalog, case)
    )
}

impl Draft {
    /// The function, not yet formatted, and the name of each row's subtest if it has a table.
    pub fn print(&self, catalog: &Catalog) -> (String, Vec<String>) {
        let bodies: Vec<_> = self.rows.iter().map(|row| &row.body).collect();
        let (text, subtests) = match bodies[..] {
            [only] => (only.print(catalog, &|_| None), Vec::new()),
            _ => tables::print(catalog, &bodies, self.has_mocks()),
        };
        let Self { comment, name, .. } = self;
        (
            format!("{comment}func {name}(t *{}.T) {{\n{text}}}\n", catalog.import("testing")),
            subtests,
        )
    }

    pub fn has_mocks(&self) -> bool {
        self.rows.iter().any(|row| row.has_mocks)
    }

    pub fn only_rules_out_nil(&self) -> bool {
        self.rows[0].body.lines.iter().all(|line| match line {
            Line::Statement(_) => true,
            Line::Check { assertion, .. } => assertion.claim == claims::Claim::NotNil,
            Line::Panics(_) => false,
        })
    }

    pub fn cases(&self) -> Vec<usize> {
        self.rows.iter().map(|row| row.case).collect()
    }
}

fn row(catalog: &Catalog, Entry { position, case }: &Entry, checks_all: bool) -> Option<Row> {
    // A function that announces some panics does not announce the runtime's.
    let traces = &case.traces;
    let is_accident = |message: &String| {
        ["runtime error: ", "interface conversion: ", "assignment to entry in nil map", "reflect"]
            .iter()
            .any(|start| message.starts_with(start))
    };
    let (mut body, asserts) = body::write(catalog, case, checks_all);
    if !asserts
        || !mock::is_guarded(catalog, &case.program)
        || case.panic.iter().flat_map(|panic| &panic.message).any(is_accident)
    {
        return None;
    }
    let variables: BTreeSet<_> = traces.variables.iter().filter(|path| !path.is_empty()).collect();
    // Restoring only some might leave a value gone and its `sync.Once` done.
    let variables = if variables.len() <= MOST_RESTORED { variables } else { BTreeSet::new() };
    let restores = variables.iter().map(|path| format!("{}(t, &{path})", catalog.restorer));
    let names =
        traces.environment.iter().filter(|name| !name.is_empty() && !name.contains(['=', '\0']));
    let pins = names.map(|name| format!("t.Setenv({}, \"\")", quote(name)));
    body.lines.splice(0..0, restores.chain(pins).map(Line::Statement));
    let has_mocks = mock::count_in(catalog, &case.program, Role::Replace) > 0;
    Some(Row { case: *position, leaks: traces.leaks, has_mocks, body })
}

/// That of the function under test, unless the case also calls into one with a build constraint.
fn source_file(catalog: &Catalog, case: &Case) -> String {
    let file = |position: usize| {
        Some(&catalog.items[catalog[case.program.calls[position].function].item?].span.file)
    };
    let mut files = [case.focus].into_iter().chain(0..case.program.calls.len()).filter_map(file);
    let constrained = files.clone().find(|file| catalog.constraints.contains_key(*file));
    constrained.or(files.next()).cloned().unwrap_or_default()
}

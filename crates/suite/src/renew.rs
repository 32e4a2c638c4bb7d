//! What it takes to record stale tests again. No file says which flags wrote a test, so all of it
//! is read from the tests themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use testwright_model::Program;
use testwright_target_common::files::read_if_present;

use crate::file::reached;
use crate::{Error, Family, Kind, Parsed, Part, StaleTest, Suite, TestFile};

/// A test as it stands in its file.
#[derive(Clone, Default)]
pub struct Written {
    pub path: PathBuf,
    pub file: Rc<TestFile>,
    /// Empty if it is no test, or has gone.
    pub part: Part,
    /// Those that it needs, however indirectly.
    pub supports: Vec<Support>,
}

#[derive(Clone)]
pub struct Support {
    pub name: String,
    pub source: String,
    /// The test itself names it.
    pub is_named: bool,
    /// It no longer compiles.
    pub is_broken: bool,
}

/// What the text of a stale test stands for.
#[derive(Clone, Debug, Default)]
pub struct ReadBack {
    /// Those of its cases that can still be called.
    pub programs: Vec<Program>,
    /// It is code that tests share, so nothing is recorded in its place.
    pub is_support: bool,
}

/// What a subject's API lacks for the calls of its stale tests.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// The private functions.
    pub private: bool,
    /// Replacements of the callees whose paths end so.
    pub callees: BTreeSet<String>,
    /// The tests with those mocks.
    pub mocking: BTreeSet<StaleTest>,
}

impl Written {
    pub fn source(&self) -> &str {
        self.file.source(&self.part)
    }
}

/// An entry for each of the tests.
pub fn written(suite: &dyn Suite, tests: &[StaleTest]) -> Result<Vec<Written>, Error> {
    let writer = suite.writer(Family::Generated);
    let (format, mut texts) = (writer.format(), writer.neighbours().files);
    for StaleTest { file, .. } in tests {
        if !texts.contains_key(file) {
            texts.insert(file.clone(), read_if_present(file)?.unwrap_or_default());
        }
    }
    let split =
        |text: &String| Rc::new(format.split(&text.replace("\r\n", "\n")).unwrap_or_default());
    let files = BTreeMap::from_iter(texts.iter().map(|(path, text)| (path, split(text))));
    let written = |test: &StaleTest| {
        let (path, file) = (test.file.clone(), Rc::clone(&files[&test.file]));
        let part = file.tests().find(|part| part.name == test.name).cloned().unwrap_or_default();
        let near = files.iter().filter(|it| format.namespace(it.0) == format.namespace(&test.file));
        let parts =
            near.flat_map(|(path, file)| file.parts.iter().map(move |part| (*path, file, part)));
        let all = Vec::from_iter(parts.filter(|(.., part)| part.kind == Kind::Support));
        let needed = reached(
            &Vec::from_iter(all.iter().map(|it| it.2)),
            part.words.iter().map(String::as_str).collect(),
        );
        let supports = all.iter().filter(|(.., it)| needed.contains(&*it.name)).map(
            |(path, file, support)| Support {
                name: support.name.clone(),
                source: file.source(support).to_owned(),
                is_named: part.words.contains(&support.name),
                is_broken: tests.iter().any(|it| it.file == **path && it.name == support.name),
            },
        );
        Written { supports: supports.collect(), path, file, part }
    };
    Ok(tests.iter().map(written).collect())
}

pub fn needs(suite: &dyn Suite, tests: &[StaleTest]) -> Result<Needs, Error> {
    let (format, all) = (suite.writer(Family::Generated).format(), written(suite, tests)?);
    let mut needs = Needs::default();
    for (test, written) in tests.iter().zip(&all) {
        let named = written.supports.iter().filter(|it| it.is_named);
        for callee in named.filter_map(|it| format.replaced_by(&it.source)) {
            needs.callees.insert(callee.to_owned());
            needs.mocking.insert(test.clone());
        }
    }
    // Calls of private functions look like calls of functions that are gone.
    let may_need = |test: &Written| test.part.is_test() && suite.sees_private(&test.path);
    let inside = Vec::from_iter(all.into_iter().filter(may_need));
    needs.private = !suite.has_private()
        && !inside.is_empty()
        && programs(suite, &inside)?.iter().any(Vec::is_empty);
    Ok(needs)
}

/// An entry for each of the tests, in terms of the API as it is now. One that cannot be read is
/// removed, and the search then covers for it.
pub fn read_back(suite: &dyn Suite, tests: &[StaleTest]) -> Result<Vec<ReadBack>, Error> {
    let all = written(suite, tests)?;
    let read =
        |(programs, test): (_, &Written)| ReadBack { programs, is_support: !test.part.is_test() };
    Ok(programs(suite, &all)?.into_iter().zip(&all).map(read).collect())
}

fn programs(suite: &dyn Suite, tests: &[Written]) -> Result<Vec<Vec<Program>>, Error> {
    Ok(suite
        .parse(tests)?
        .iter()
        .map(|test| test.iter().flat_map(Parsed::programs).collect())
        .collect())
}

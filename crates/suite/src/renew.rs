//! What it takes to record stale tests again. No file says which flags wrote a test, so all of it
//! is read from the tests themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use testwright_model::Program;
use testwright_target_common::files::read_if_present;

use crate::{Error, Family, Kind, Part, StaleTest, Suite, TestFile};

/// A test as it stands in its file.
#[derive(Clone, Default)]
pub struct Written {
    pub path: PathBuf,
    pub file: Rc<TestFile>,
    /// Empty if it is no test, or has gone.
    pub part: Part,
    /// The name and the source of each support that it names.
    pub supports: Vec<(String, String)>,
    /// The names of those that no longer compile.
    pub broken: BTreeSet<String>,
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
    let writer = suite.writer(Family::Generated)?;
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
        let mut written = Written { path, file, part, ..Written::default() };
        for (path, file) in
            files.iter().filter(|it| format.namespace(it.0) == format.namespace(&test.file))
        {
            for support in file.parts.iter().filter(|part| part.kind == Kind::Support) {
                if written.part.words.contains(&support.name) {
                    written.supports.push((support.name.clone(), file.source(support).to_owned()));
                    let is_broken =
                        tests.iter().any(|it| it.file == **path && it.name == support.name);
                    written.broken.extend(is_broken.then(|| support.name.clone()));
                }
            }
        }
        written
    };
    Ok(tests.iter().map(written).collect())
}

pub fn needs(suite: &dyn Suite, tests: &[StaleTest]) -> Result<Needs, Error> {
    let (format, all) = (suite.writer(Family::Generated)?.format(), written(suite, tests)?);
    let mut needs = Needs::default();
    for (test, written) in tests.iter().zip(&all) {
        for callee in written.supports.iter().filter_map(|(_, source)| format.replaced_by(source)) {
            needs.callees.insert(callee.to_owned());
            needs.mocking.insert(test.clone());
        }
    }
    // Calls of private functions look like calls of functions that are gone.
    let may_need = |test: &Written| test.part.is_test() && suite.sees_private(&test.path);
    let inside = Vec::from_iter(all.into_iter().filter(may_need));
    needs.private = !suite.has_private()
        && !inside.is_empty()
        && suite.programs(&inside).is_ok_and(|read| read.iter().any(Vec::is_empty));
    Ok(needs)
}

/// An entry for each of the tests, in terms of the API as it is now. One that cannot be read is
/// removed, and the search then covers for it.
pub fn read_back(suite: &dyn Suite, tests: &[StaleTest]) -> Result<Vec<ReadBack>, Error> {
    let all = written(suite, tests)?;
    let mut programs = suite.programs(&all).unwrap_or_default().into_iter();
    let read = |test: &Written| ReadBack {
        programs: programs.next().unwrap_or_default(),
        is_support: !test.part.is_test(),
    };
    Ok(all.iter().map(read).collect())
}

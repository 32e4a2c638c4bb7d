//! What a language does for its test files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_author::Test;
use testwright_model::ScopeId;
use testwright_model::target::Change;

use crate::{Error, Measured, Parsed, Part, TestFile, Texts, Toolchain, Written};

/// The tests of a subject.
pub trait Suite {
    /// `None` if the language cannot have such a test. What only the [`Test`] says is left blank.
    fn draft(&self, test: &Test) -> Option<Draft>;

    /// By the customs of the language. A test that shows a difference is kept in any case.
    fn is_worth_keeping(&self, _test: &Test) -> bool {
        true
    }

    fn writer(&self, family: Family) -> Box<dyn Writer + '_>;

    /// Runs those of the subject's whole package, each program of them as a [`Built`](crate::Built).
    fn measure(&self, update: bool) -> Result<Measured, Error>;

    /// Whether a generated file of the package is this subject's.
    fn owns(&self, _file: &Path) -> bool {
        true
    }

    /// Whether an earlier run wrote tests of laws. Each run would otherwise add a few more.
    fn has_laws(&self) -> bool {
        false
    }

    /// Whether the API has the private functions.
    fn has_private(&self) -> bool {
        true
    }

    /// Whether a test in this file can call them.
    fn sees_private(&self, _file: &Path) -> bool {
        true
    }

    /// An entry for each test, against the API as it is now.
    fn parse(&self, tests: &[Written]) -> Result<Vec<Option<Parsed<'_>>>, Error>;
}

/// The two kinds of test file, which never share a file or a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Finished tests, which `--update` may record again.
    Generated,
    /// Skeletons. To every other command they are the user's own tests.
    Templates,
}

/// What can be done to a test file without a project or a toolchain.
pub trait Format: Sync {
    /// `None` if the text is not in the language.
    fn split(&self, text: &str) -> Option<TestFile>;

    fn is_test_file(&self, path: &Path) -> bool;

    /// Whether the text is that of a file of skeletons.
    fn is_template(&self, text: &str) -> bool;

    /// Equal for files that share their names.
    fn namespace<'a>(&self, file: &'a Path) -> &'a Path {
        file
    }

    /// The text of `rest`, which is what is left of `whole`, such that it raises no complaint of
    /// an import. Those that `earlier` had stay if they can.
    fn without_unused_imports(
        &self,
        rest: &TestFile,
        _whole: &TestFile,
        _earlier: &TestFile,
    ) -> String {
        rest.text.clone()
    }

    /// Undoes what [`Writer::declare`] did for tests that are gone, and for the `emptied` files.
    fn undeclare(&self, _emptied: &[PathBuf], _changes: &mut Vec<Change>) {}

    /// The end of a callee's path, if this is the source of the support that installs its mock.
    fn replaced_by<'a>(&self, _support: &'a str) -> Option<&'a str> {
        None
    }
}

/// Puts the tests of one subject and one [`Family`] into files.
pub trait Writer {
    fn format(&self) -> &'static dyn Format;

    /// The draft's file, which is absent, blank or ours; or why it can have none.
    fn place(&self, draft: &Draft) -> Result<PathBuf, String>;

    /// For a language whose files share their names.
    fn neighbours(&self) -> Neighbours {
        Neighbours::default()
    }

    /// What a new file starts with, in the line ending that it is to have.
    fn preamble(&self, file: &Path) -> Result<String, Error>;

    /// The drafts in order with their imports, as the text of a `file` of their own, and their
    /// supports in that or in other files. `parts` are those that the real one has. `None` if a
    /// draft is malformed.
    fn print(
        &self,
        file: &Path,
        _parts: &[&Part],
        drafts: &[&Draft],
        _revision: &Revision,
    ) -> Result<Option<Texts>, Error> {
        let text = Vec::from_iter(drafts.iter().map(|draft| &*draft.body)).join("\n");
        Ok(Some(Texts::from([(file.to_owned(), text)])))
    }

    /// The text of a file whose parts have changed, with its imports and formatted.
    fn join(&self, joining: Joining) -> Result<String, Error> {
        Ok(joining.merged.text)
    }

    /// Adds whatever else it takes for the toolchain to compile `files`, in such an order that the
    /// project builds after each change.
    fn declare(
        &self,
        _files: &BTreeSet<&Path>,
        _has_mocks: bool,
        _revisions: &Revisions,
        _changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// One for each program that its tests are compiled into, the preferred first.
    fn toolchains(&self) -> Vec<Box<dyn Toolchain + '_>>;
}

/// A printed test that has not yet been verified or placed in a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub name: String,
    /// Where it must stand.
    pub scope: ScopeId,
    /// The module or the source file that it tests.
    pub module: String,
    /// The lines above it.
    pub attributes: Vec<String>,
    /// The lints to allow on it.
    pub allows: Vec<String>,
    /// In a notation of the writer's own.
    pub body: String,
    /// The functions that hold its set-up, in that notation, by their names.
    pub fixtures: BTreeMap<String, String>,
    /// What must be imported although the body does not name it.
    pub imports: Vec<String>,
    /// The positions of the cases that it holds.
    pub cases: Vec<usize>,
    pub has_mocks: bool,
    /// It leaves a thread running.
    pub leaks: bool,
    /// It says so little that it stays only for what no other test runs.
    pub is_weak: bool,
}

#[derive(Clone, Default)]
pub struct Neighbours {
    /// The generated files.
    pub files: Texts,
    /// The names that no new test may have.
    pub names: BTreeSet<String>,
    /// What the user's own test files name, and so keep among our supports.
    pub words: BTreeSet<String>,
}

pub type Revisions = BTreeMap<PathBuf, Revision>;

/// What happens to one file besides gaining tests.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// The names of the parts that go or are renewed, unless they were edited.
    pub removed: BTreeSet<String>,
    /// The paths of the imports that go.
    pub removed_imports: BTreeSet<String>,
    /// The lints to allow in the whole file.
    pub allows: BTreeSet<String>,
    /// The lints that the file cannot allow, and that new code is printed to avoid.
    pub forbidden: BTreeSet<String>,
}

/// One file on its way to being written. All lines end in LF.
pub struct Joining<'a> {
    pub path: &'a Path,
    /// As it was, or the preamble of a new one.
    pub original: &'a TestFile,
    /// With the parts that it is to have, and the imports that it had.
    pub merged: TestFile,
    /// What [`Writer::print`] gave, if the file gains any of it.
    pub printed: &'a TestFile,
    pub revision: &'a Revision,
}

impl Draft {
    /// A public test that needs nothing but its body.
    pub fn new(name: String, module: String, body: String) -> Self {
        Self {
            name,
            scope: ScopeId::PUBLIC,
            module,
            attributes: Vec::new(),
            allows: Vec::new(),
            body,
            fixtures: BTreeMap::new(),
            imports: Vec::new(),
            cases: Vec::new(),
            has_mocks: false,
            leaks: false,
            is_weak: false,
        }
    }
}

/// For a text that we made ourselves, or have read before.
pub(crate) fn split(format: &dyn Format, text: &str) -> Result<TestFile, Error> {
    let malformed = || Error::Internal(format!("a test file is malformed:\n{text}"));
    format.split(&text.replace("\r\n", "\n")).ok_or_else(malformed)
}

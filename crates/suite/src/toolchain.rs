//! The commands of a real toolchain: compiling tests, and running them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use testwright_model::Span;
use testwright_sandbox::{Denial, Exit};
use testwright_target_common::privacy::Privacy;

use crate::Error;

/// Files by their absolute paths.
pub type Texts = BTreeMap<PathBuf, String>;

/// The executable, or the compiler's errors.
pub type Compiled<'a> = Result<Box<dyn Executable + 'a>, Vec<Complaint>>;

/// Compiles one program of tests. `texts` stand in for the project's files, which it never touches.
pub trait Toolchain {
    /// From where messages name files.
    fn folder(&self) -> &Path;

    /// Whether the tests in such a file belong to this program.
    fn holds(&self, _file: &Path) -> bool {
        true
    }

    /// The generated files that it has today.
    fn files(&self) -> Result<Texts, Error>;

    /// Whether a file that it holds would be compiled today.
    fn is_declared(&self, _file: &Path) -> bool {
        true
    }

    /// What the project's linter or compiler says, short of building.
    fn lint(&self, _texts: &Texts) -> Result<Vec<Complaint>, Error> {
        Ok(Vec::new())
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error>;

    /// The same program under each other set of features, with the name of that set.
    fn variants(&self) -> Vec<(&str, Box<dyn Toolchain + '_>)> {
        Vec::new()
    }
}

/// A program of tests that has been built.
pub trait Executable: Send + Sync {
    fn conditions(&self) -> Conditions<'_>;

    /// Whether the test was compiled in.
    fn has(&self, _test: &TestId) -> bool {
        true
    }

    /// Runs just these tests, which may be none, in one confined process.
    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error>;

    /// Those of the project's own that it holds, and that [`run`](Self::run) takes too.
    fn own_tests(&self) -> Result<Vec<TestId>, Error> {
        Ok(Vec::new())
    }

    /// Runs all but the `generated` tests, as the user would. Gives the names of those that fail,
    /// and what all cover.
    fn run_own(&self, _generated: &[TestId]) -> Result<(Vec<String>, BTreeSet<Span>), Error> {
        Ok(Default::default())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    pub file: PathBuf,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Complaint {
    pub objection: Objection,
    pub message: String,
    /// The most telling first.
    pub places: Vec<Location>,
    /// A lint that the project does not let a test allow, and that the writer can avoid.
    pub forbids: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Objection {
    #[default]
    Error,
    /// No test may raise it.
    Warning,
    /// A test may allow it by this name.
    Lint(String),
    /// Each of the places is one.
    UnusedImports,
}

/// Lines and characters count from 1. Column 0 stands for the line as a whole.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

/// What a new test has to bear.
pub struct Conditions<'a> {
    /// For each test in a process of its own.
    pub alone: Vec<Trial>,
    /// For all tests in one process.
    pub together: Vec<Trial>,
    pub privacy: &'a Privacy,
    pub jobs: usize,
}

/// One way of running tests.
#[derive(Clone, Debug)]
pub struct Trial {
    pub profile: Profile,
    /// Stands for a date, a time zone, an environment and a folder. With 0 they are the usual ones.
    pub surroundings: u32,
    pub threads: usize,
    /// Seeds the order of the tests.
    pub shuffle: Option<u32>,
    /// How often each runs. Above 1 it is the least, and verification raises it as time allows.
    pub repeats: u32,
    pub timeout: Duration,
    /// Its coverage is wanted.
    pub measures: bool,
    /// To be set as well.
    pub variables: Vec<(String, String)>,
    /// Finishes "it fails …".
    pub when: &'static str,
}

/// A build of the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, and with coverage counters.
    Measured,
    /// Inlining could bypass a mock, so a test with one has to be skipped.
    Optimised,
    /// Unoptimised, and without counters.
    Plain,
}

/// One process with some tests.
#[derive(Default)]
pub struct Ran {
    pub denials: Vec<Denial>,
    /// Each with its message.
    pub failures: BTreeMap<TestId, String>,
    pub skipped: BTreeSet<TestId>,
    /// How it ended, if that was before its last test had, or in a failure that no test explains.
    pub death: Option<Exit>,
    pub covered: BTreeSet<Span>,
}

impl Trial {
    /// Once, in order, in the usual surroundings, and with coverage.
    pub fn usual() -> Self {
        Self {
            profile: Profile::Measured,
            surroundings: 0,
            threads: 1,
            shuffle: None,
            repeats: 1,
            timeout: Duration::from_secs(10),
            measures: true,
            variables: Vec::new(),
            when: "when run alone",
        }
    }
}

impl Ran {
    /// `None` if all tests passed and nothing else happened.
    pub(crate) fn trouble(&self, when: &str) -> Option<String> {
        Some(match (self.denials.first(), self.death, self.failures.values().next()) {
            (Some(denial), ..) => format!("it tries to {denial}"),
            (_, Some(Exit::TimedOut), _) => format!("it hangs {when}"),
            (.., Some(message)) => format!("it fails {when}: {message}"),
            (_, death, _) => format!("its process {} {when}", death?),
        })
    }
}

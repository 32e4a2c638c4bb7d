//! What a run tells its user. The JSON form is a contract: fields are added, never changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::FaultKind;
use crate::consult::Consultation;
use crate::law::Class;

/// The value of `format` in a [`Report`] and a [`Listing`].
pub const FORMAT: u32 = 1;

/// The result of `testwright generate`, `testwright laws` or `testwright diff`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// Rises only when a field is removed or changes its meaning.
    pub format: u32,
    pub seed: u64,
    /// The absolute path of the folder from which files are named.
    pub root: String,
    /// The absolute path of this run's HTML page. `lcov.info` and `findings.sarif` lie beside it.
    pub page: Option<String>,
    /// The selected packages; under `--shard`, those of this share.
    pub packages: Vec<String>,
    /// Every function of those packages.
    pub functions: Vec<Function>,
    /// The new tests, ranked by what they add.
    pub tests: Vec<Test>,
    /// The most telling first.
    pub findings: Vec<Finding>,
    /// Breaches of contracts, then laws with exceptions, then universal ones; each by surprise.
    pub laws: Vec<Law>,
    /// What `diff` found, those of edited functions first.
    pub differences: Vec<Difference>,
    /// What `diff` compared. It is absent from the report of `generate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    pub coverage: Coverage,
    /// The lines of each file that has a region, in the order of the files' names.
    pub line_coverage: Vec<LineCoverage>,
    /// How the search gained on the existing tests: a moment for each gain, and one for its end.
    pub timeline: Vec<Moment>,
    pub mutants: Mutants,
    /// Code that no test runs, next to code that one does, with why the solver gave it up.
    pub unsolved: Vec<Unsolved>,
    pub search: Search,
    /// It is present under `--llm` only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llm: Option<Consultation>,
    /// The files that were written, or that a dry run would write.
    pub files: Vec<ChangedFile>,
    /// Tests that were found but failed verification.
    pub dropped_tests: Vec<DroppedTest>,
    /// Assertions left out because their value differed from run to run.
    pub unstable_assertions: usize,
    /// The project's own tests that fail.
    pub failing_tests: Vec<String>,
    /// Generated tests of an earlier run that now fail or no longer compile.
    pub stale_tests: Vec<String>,
    /// What else the user should know, a sentence each.
    pub notes: Vec<String>,
    /// Nothing was written into the project.
    pub dry_run: bool,
    /// Ctrl-C cut the run short.
    pub interrupted: bool,
}

/// The result of `testwright list`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub format: u32,
    pub functions: Vec<ListedFunction>,
    pub notes: Vec<String>,
}

/// A function as the user wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Definition {
    /// As people say it: `Stack::pop`.
    pub name: String,
    /// The name behind its module, which `--only` and `--skip` match: `stack::Stack::pop`.
    pub path: String,
    pub package: String,
    /// Relative to the workspace's folder, as is every file in a report.
    pub file: String,
    pub line: u32,
    /// Code outside its crate can call it.
    pub public: bool,
    /// A generated test can call it directly.
    pub callable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListedFunction {
    #[serde(flatten)]
    pub definition: Definition,
    /// Why it is not callable: a stable code, a colon and a sentence.
    pub reason: Option<String>,
    /// What to do about the reason.
    pub remedy: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    #[serde(flatten)]
    pub definition: Definition,
    #[serde(default)]
    pub last_line: u32,
    pub status: Status,
    /// Why it is untested or skipped: a stable code, a colon and a sentence.
    pub reason: Option<String>,
    /// What to do about the reason.
    pub remedy: Option<String>,
    /// The number of its regions.
    pub regions: usize,
    /// How many of them the existing and the new tests run.
    pub covered_regions: usize,
    /// How many of them the existing tests run.
    #[serde(default)]
    pub old_regions: usize,
    /// The run was without `--mock`, and calls of it were denied or gave changing results.
    pub mock_would_help: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// A new test calls it and checks the outcome.
    Tested,
    /// Existing tests run it, or new ones do through its callers.
    Covered,
    /// No test runs it.
    Untested,
    /// It was left out on purpose.
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    pub name: String,
    pub file: String,
    /// The regions that it runs and no existing test does. Each counts for one new test only.
    pub new_regions: usize,
    /// The lines of those regions.
    pub new_lines: Vec<Lines>,
    /// The mutants that it kills. Each counts for one new test only.
    pub killed_mutants: usize,
    /// The statement of the law that it is a test of. Other new tests may cover all that it does.
    pub law: Option<String>,
    pub technique: Technique,
    /// `--update` recorded it again in the place of an earlier test.
    #[serde(default)]
    pub rerecorded: bool,
    /// Its text as it stands in the file, without the file's imports and helpers.
    pub source: String,
}

/// What found a test. Of several, the last in this order counts. More may be added.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Technique {
    /// It is there to kill a mutant.
    Mutants,
    /// It states a law.
    Laws,
    #[default]
    Search,
    /// Its arguments were solved for.
    Solver,
    /// Its calls were chosen to bring an object into a state that was solved for.
    Rebuilding,
    /// It replaces a call.
    Mock,
    /// It uses a value or an input that a language model proposed.
    Model,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unsolved {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// A stable code, a colon and a sentence.
    pub reason: String,
}

/// A run of lines, both ends included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lines {
    pub file: String,
    pub first: u32,
    pub last: u32,
}

/// A misbehaviour of the subject. There is one for each cause, and the most serious come first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Stays the same when lines move or the inputs differ.
    pub id: String,
    pub kind: FaultKind,
    /// The function that the reproducer calls.
    pub function: String,
    pub message: String,
    /// `file:line` of a panic.
    pub location: Option<String>,
    /// Where to show it: at `location` if that is in the package, and else at the function.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Source code that shows it.
    pub reproducer: String,
    /// The configuration accepts its id or that of another site, so `--fail-on-findings` disregards it.
    pub accepted: bool,
    /// Where else the same cause shows.
    #[serde(default)]
    pub other_sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    /// The id that a finding here would have.
    pub id: String,
    pub function: String,
    /// `file:line` of a panic.
    pub location: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Law {
    pub statement: String,
    pub functions: Vec<String>,
    pub class: Class,
    /// Distinct instances that satisfied it.
    pub held: u64,
    /// Distinct instances that did not. Those of a conditional law all lie outside its condition.
    pub violated: u64,
    /// Its shape, such as `inverse`.
    pub template: String,
    /// A violation is also a finding.
    pub contract: bool,
    /// Statements that show what usually happens.
    pub common_test: Option<String>,
    /// Statements that show the special case.
    pub special_test: Option<String>,
}

/// Calls that behave differently at the revision and in the work tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The one to blame. The test may call others afterwards, to bring the difference to light.
    pub function: String,
    pub package: String,
    /// Where the function is. A constant or derived code has no place.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Source code, with its imports.
    pub test: String,
    /// The version that the test records. If neither returns, `test` is only the calls.
    pub passes: Option<Version>,
    /// The parameter of the last call that the values are left in, unless they are its result.
    pub argument: Option<String>,
    pub before: String,
    pub after: String,
    /// Under `--feature-sets`, the sets under which it was found.
    pub feature_sets: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Version {
    /// The revision.
    Before,
    /// The work tree.
    After,
}

/// How far `diff` got. The numbers are sums over the sets of features.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// As it was given.
    pub revision: String,
    pub commit: String,
    /// Under `--feature-sets`, all sets that were compared.
    pub feature_sets: Vec<String>,
    /// How many were called in both versions.
    pub functions: usize,
    /// The regions of both versions that hold an edit.
    pub edited_regions: usize,
    /// How many of those ran in calls that were compared.
    pub reached_regions: usize,
    pub uncompared: Vec<Uncompared>,
    pub broken_laws: Vec<BrokenLaw>,
    /// What has changed in the sources of the compared packages, beyond formatting and comments.
    #[serde(default)]
    pub edits: Vec<Edit>,
}

/// Lines of the revision that others have replaced in the work tree. Either side may have none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub file: String,
    /// In the work tree: the first added line, or else the one that follows the removed ones.
    pub line: u32,
    /// The number of added lines.
    pub added: u32,
    /// The text of each removed line.
    pub removed: Vec<String>,
    /// The functions of the work tree that it changes or adds.
    pub functions: Vec<String>,
}

/// A law that always held in one version, and has a counterexample in the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenLaw {
    pub statement: String,
    pub broken_in: Version,
    /// Statements that show the counterexample. They pass in that version only.
    pub test: String,
}

/// A function that was not compared, or not in full.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Uncompared {
    /// The name behind its module.
    pub function: String,
    pub package: String,
    /// In the work tree, or at the revision if it was removed.
    pub file: String,
    pub line: u32,
    /// A stable code, a colon and a sentence.
    pub reason: String,
}

/// Counted in regions of the source, as the compiler's coverage instrumentation defines them.
/// In Go, every count of regions is one of statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub total: usize,
    /// Run by the existing tests; 0 under `--fresh`.
    pub before: usize,
    /// Run by the existing and the new tests.
    pub after: usize,
    /// Of those, run by Rust's doc tests alone.
    #[serde(default)]
    pub only_doc_tests: usize,
}

/// Numbers of lines, ascending. A line with code is in one of `old`, `new` and `missed`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineCoverage {
    pub file: String,
    /// The existing tests run it, and the new ones run no more of it.
    pub old: Vec<u32>,
    /// The new tests run something on it that the existing ones do not.
    pub new: Vec<u32>,
    /// No test runs any of it.
    pub missed: Vec<u32>,
    /// Those of `old` and `new` that also have code which no test runs.
    pub partial: Vec<u32>,
    /// The new tests that run any of its lines.
    #[serde(default)]
    pub tests: Vec<TestLines>,
}

/// What one new test runs of one file, whether or not other tests run it too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestLines {
    pub name: String,
    /// That of the test.
    pub file: String,
    /// Ascending numbers and ranges with both ends included, such as `3-7,12`.
    pub lines: String,
}

/// A point of the search. Its numbers add up over the packages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// Of searching, by the wall clock.
    pub seconds: f64,
    pub executions: u64,
    /// The regions that the search has run and no existing test does. Not all of them get a test.
    pub reached: usize,
}

/// The mutants in code that no existing test runs, and what the new tests do to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mutants {
    /// The sum of the other four.
    pub total: usize,
    pub killed: usize,
    /// No new test runs them.
    pub unreached: usize,
    /// The budget ended before their turn.
    pub untried: usize,
    /// New tests run them and pass. In the order of their places.
    pub survivors: Vec<Survivor>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Survivor {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// What the mutant does, such as: replace `<` with `<=`.
    pub change: String,
}

/// The search phase alone, without shrinking and verification.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub executions: u64,
    /// The length of the texts and byte strings that those passed as whole arguments.
    #[serde(default)]
    pub text_bytes: u64,
    /// By the wall clock.
    pub seconds: f64,
    /// Of testwright and its harness processes together.
    pub cpu_seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub file: String,
    /// It did not exist before.
    pub created: bool,
    /// The change as a unified diff, under `--dry-run` and `--update`.
    pub diff: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DroppedTest {
    pub name: String,
    pub reason: String,
}

impl Report {
    pub fn new(seed: u64) -> Self {
        Self { format: FORMAT, seed, ..Self::default() }
    }

    /// The findings that the configuration does not accept.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.accepted)
    }

    pub fn count(&self, status: Status) -> usize {
        self.functions.iter().filter(|function| function.status == status).count()
    }
}

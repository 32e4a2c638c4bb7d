//! Runs the tests that a project has, and sorts out those that are stale, failing or beyond repair.
//!
//! The generated ones run confined, since they may have become dangerous, or may always have been.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::slice;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use testwright_model::Span;
use testwright_sandbox::{Denial, Effect};
use testwright_target_common::parallel;

use crate::scratch::{Hidden, Scratch};
use crate::{Error, Executable, Format, Kind, Ran, TestFile, TestId, Texts, Toolchain, Trial};

const TIMEOUT_TOGETHER: Duration = Duration::from_secs(120);

/// A part of a generated file that is dangerous, now fails or no longer compiles.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StaleTest {
    pub file: PathBuf,
    pub name: String,
    /// It is not as testwright wrote it, and so is never changed.
    pub edited: bool,
    /// What is wrong with it.
    pub reason: String,
}

/// What a run starts from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Existing {
    pub covered: BTreeSet<Span>,
    /// What the tests in the documentation run, where the language keeps these apart.
    pub documented: BTreeSet<Span>,
    /// The project's own tests that fail, hang or crash.
    pub failing: Vec<String>,
    pub stale: Vec<StaleTest>,
    /// A line for each test or file of ours that is broken and cannot be recorded again.
    pub beyond_repair: Vec<String>,
    pub notes: Vec<String>,
}

/// The same before it is known whether `--update` is asked for. A target may cache it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measured {
    /// What any test runs, whether it passes or not.
    covered: BTreeSet<Span>,
    /// The same without the tests that `--update` replaces.
    covered_by_the_rest: BTreeSet<Span>,
    pub documented: BTreeSet<Span>,
    pub failing: Vec<String>,
    stale: Vec<StaleTest>,
    /// The main file of each program that does not compile, with the cause.
    pub uncompiled: Vec<(PathBuf, String)>,
    /// The generated files that cannot be read.
    malformed: Vec<PathBuf>,
    /// Each with what follows its path in a line.
    beyond_repair: Vec<(PathBuf, String)>,
    pub notes: Vec<String>,
}

/// One program of existing tests, less the generated parts that do not compile.
pub struct Built<'a> {
    /// Or the compiler's first complaint.
    executable: Result<Box<dyn Executable + 'a>, String>,
    /// The generated files as the project has them.
    files: BTreeMap<PathBuf, TestFile>,
    measured: Measured,
}

impl<'a> Built<'a> {
    pub fn new(toolchain: &'a dyn Toolchain, format: &dyn Format) -> Result<Self, Error> {
        let mut outcome = toolchain.build(&Texts::new())?;
        let (texts, mut hidden) = (toolchain.files()?, Hidden::default());
        let mut scratch = hidden.scratch(format, texts.clone());
        let mut built = Self {
            executable: Err(String::new()),
            files: scratch.files.clone(),
            measured: Measured::default(),
        };
        let malformed = built.files.iter().filter(|(_, file)| file.text.is_empty());
        built.measured.malformed.extend(malformed.map(|(path, _)| path.clone()));
        let mut has_changed = !built.measured.malformed.is_empty();
        while let Err(errors) = &outcome {
            for error in errors {
                has_changed |= built.hide(&mut hidden, &scratch, error);
            }
            if !std::mem::take(&mut has_changed) {
                break;
            }
            scratch = hidden.scratch(format, texts.clone());
            outcome = toolchain.build(&scratch.texts)?;
        }
        built.executable =
            outcome.map_err(|errors| errors.into_iter().take(1).map(|it| it.message).collect());
        Ok(built)
    }

    /// Messages call the program by its `main_file`.
    pub fn run(mut self, main_file: &Path) -> Result<Measured, Error> {
        let executable = match std::mem::replace(&mut self.executable, Err(String::new())) {
            Ok(executable) => executable,
            Err(cause) => {
                if !self.files.is_empty() {
                    self.measured
                        .give_up(main_file, format!(" (its tests do not compile): {cause}"));
                }
                self.measured.uncompiled.push((main_file.to_owned(), cause));
                return Ok(self.measured);
            }
        };
        let (mut tests, mut reasons) = (Vec::new(), BTreeMap::new());
        for (path, file) in &self.files {
            for part in file.tests() {
                let test = TestId { file: path.clone(), name: part.name.clone() };
                if executable.has(&test) && !self.measured.is_stale(&test) {
                    if executable.conditions().privacy.secrets.are_in_source(file.source(part)) {
                        reasons
                            .insert(test.clone(), "it is dangerous: it holds a secret".to_owned());
                    }
                    tests.push(test);
                }
            }
        }
        (self.measured.failing, self.measured.covered) = executable.run_own(&tests)?;
        self.measured.covered_by_the_rest = self.measured.covered.clone();
        reasons.extend(dangerous_with_variables(&*executable, &tests)?);
        for (group, covered) in run_generated(&*executable, &tests, &mut reasons)? {
            if !group.iter().any(|test| reasons.contains_key(test) && !self.is_edited(test)) {
                self.measured.covered_by_the_rest.extend(covered.iter().cloned());
            }
            self.measured.covered.extend(covered);
        }
        reasons.into_iter().for_each(|(test, reason)| self.note_stale(test, &reason));
        Ok(self.measured)
    }

    /// Says whether the error lies in what is now hidden.
    fn hide(&mut self, hidden: &mut Hidden, scratch: &Scratch, error: &crate::Complaint) -> bool {
        let Some(spot) = scratch.spots(&error.places).next().filter(|spot| hidden.hide(spot))
        else {
            return false;
        };
        if let Some(part) = spot.part.filter(|it| it.kind != Kind::Import && !it.name.is_empty()) {
            let test = TestId { file: spot.path.to_owned(), name: part.name.clone() };
            self.note_stale(test, &format!("it no longer compiles: {}", error.message));
        }
        true
    }

    fn note_stale(&mut self, test: TestId, reason: &str) {
        let (edited, reason) = (self.is_edited(&test), reason.lines().take(1).collect());
        self.measured.stale.push(StaleTest { file: test.file, name: test.name, edited, reason });
    }

    fn is_edited(&self, TestId { file, name }: &TestId) -> bool {
        let file = &self.files[file];
        file.parts.iter().any(|part| part.name == *name && !file.is_unedited(part))
    }
}

impl Measured {
    pub fn add(&mut self, other: Self) {
        self.covered.extend(other.covered);
        self.covered_by_the_rest.extend(other.covered_by_the_rest);
        self.documented.extend(other.documented);
        self.failing.extend(other.failing);
        self.stale.extend(other.stale);
        self.uncompiled.extend(other.uncompiled);
        self.malformed.extend(other.malformed);
        self.beyond_repair.extend(other.beyond_repair);
        self.notes.extend(other.notes);
    }

    /// Has an unedited part recorded again although it does not fail.
    pub fn renew(&mut self, test: TestId, reason: &str) {
        if !self.is_stale(&test) {
            let (TestId { file, name }, reason) = (test, reason.to_owned());
            self.stale.push(StaleTest { file, name, edited: false, reason });
        }
    }

    /// Names something of ours that `--update` cannot mend, by what follows its path in a line.
    pub fn give_up(&mut self, file: &Path, rest_of_line: String) {
        self.beyond_repair.push((file.to_owned(), rest_of_line));
    }

    /// Files are named from `root`.
    pub fn sort(self, update: bool, root: &Path) -> Existing {
        let shown = |file: &Path| file.strip_prefix(root).unwrap_or(file).display().to_string();
        let Self { mut failing, mut stale, mut beyond_repair, mut notes, documented, .. } = self;
        for (file, cause) in &self.uncompiled {
            notes.push(format!(
                "The tests in {} do not compile and were left out: {cause}",
                shown(file)
            ));
        }
        for file in self.malformed {
            notes.push(format!("{} has a syntax error, so its tests were left out.", shown(&file)));
            beyond_repair.push((file, ": it has a syntax error".to_owned()));
        }
        let lines = beyond_repair.iter().filter(|_| update).map(|(file, rest)| shown(file) + rest);
        failing.sort();
        stale.sort();
        notes.sort();
        let covered = if update { self.covered_by_the_rest } else { self.covered };
        Existing { covered, documented, failing, stale, beyond_repair: lines.collect(), notes }
    }

    fn is_stale(&self, test: &TestId) -> bool {
        self.stale.iter().any(|known| known.file == test.file && known.name == test.name)
    }
}

/// The tests that would attempt an effect on a machine where a variable is set that the code names.
pub(crate) fn dangerous_with_variables(
    executable: &dyn Executable,
    tests: &[TestId],
) -> Result<BTreeMap<TestId, String>, Error> {
    let conditions = executable.conditions();
    let variables =
        Vec::from_iter(conditions.privacy.variables.iter().map(|it| (it.clone(), "1".to_owned())));
    if variables.is_empty() || tests.is_empty() {
        return Ok(BTreeMap::new());
    }
    let trial = Trial { variables, measures: false, ..Trial::usual() };
    let idle = executable.run(&[], &trial)?;
    let together = executable.run(tests, &Trial { timeout: TIMEOUT_TOGETHER, ..trial.clone() })?;
    if idle.death.is_some()
        || together.death.is_none() && danger(&together, &idle.denials).is_none()
    {
        return Ok(BTreeMap::new());
    }
    let alone = |test: &TestId| {
        let danger = danger(&executable.run(slice::from_ref(test), &trial)?, &idle.denials);
        Ok(danger.map(|danger| (test.clone(), format!("{danger} where a variable is set"))))
    };
    Ok(parallel::map(conditions.jobs, tests, alone)?.into_iter().flatten().collect())
}

/// Tests that ran in one process, and what that covered.
type Group<'a> = (&'a [TestId], BTreeSet<Span>);

/// Adds to `reasons` the tests that fail or are dangerous.
fn run_generated<'a>(
    executable: &dyn Executable,
    tests: &'a [TestId],
    reasons: &mut BTreeMap<TestId, String>,
) -> Result<Vec<Group<'a>>, Error> {
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    let fails = |message: String| format!("it fails: {message}");
    let usual = executable.run(&[], &Trial::usual())?.denials;
    let together = executable.run(tests, &Trial { timeout: TIMEOUT_TOGETHER, ..Trial::usual() })?;
    if danger(&together, &usual).is_none() && together.death.is_none() {
        reasons.extend(together.failures.into_iter().map(|(test, message)| (test, fails(message))));
        if reasons.is_empty() {
            return Ok(vec![(tests, together.covered)]);
        }
    }
    let alone = |test: &TestId| executable.run(slice::from_ref(test), &Trial::usual());
    let runs = parallel::map(executable.conditions().jobs, tests, alone)?;
    let group = |(test, mut ran): (&'a TestId, Ran)| {
        let death = ran.death.map(|exit| format!("its process {exit}"));
        let reason = danger(&ran, &usual).or(ran.failures.remove(test).map(fails)).or(death);
        reasons.extend(reason.map(|reason| (test.clone(), reason)));
        (slice::from_ref(test), ran.covered)
    };
    Ok(tests.iter().zip(runs).map(group).collect())
}

/// The restricted system calls change nothing of the user's, and a profiler makes one.
fn danger(ran: &Ran, usual: &[Denial]) -> Option<String> {
    let denial =
        ran.denials.iter().find(|it| it.effect != Effect::System && !usual.contains(it))?;
    Some(format!("it is dangerous: it tries to {denial}"))
}

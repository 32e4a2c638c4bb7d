//! Runs an existing test executable: the project's own tests as `cargo test` would but without the
//! network, and the generated ones confined.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use testwright_model::Span;
use testwright_sandbox::{Finished, Launch};
use testwright_suite::{Conditions, Executable, Ran, TestId, Toolchain, Trial};
use testwright_target_common::parallel;

use super::build::Builder;
use crate::Error;
use crate::coverage::Mapping;
use crate::project::{LIBRARY_PATH, Overlay, TestCrate, Unit, files};
use crate::verify::libtest::{self, Paths, Results};
use crate::verify::run::mapping;
use crate::verify::run::starts_itself;
use crate::verify::{MEMORY_BYTES, Machine};

/// For one executable. Large suites take minutes when they count coverage unoptimised.
const TIMEOUT: Duration = Duration::from_secs(300);

/// For each test that is run alone after its executable has crashed or run out of time.
const TIMEOUT_ALONE: Duration = Duration::from_secs(10);

pub struct Runner<'a> {
    unit: &'a Unit,
    tests: &'a TestCrate,
    machine: Machine,
    executable: PathBuf,
    profiles: PathBuf,
    /// Those of the executable and of the package's binaries, which a test may start.
    mappings: Vec<Mapping>,
    /// All its tests, if it has generated ones.
    listed: Vec<String>,
    paths: Paths,
    starts_itself: bool,
}

impl Executable for Runner<'_> {
    fn conditions(&self) -> Conditions<'_> {
        let (alone, together) = Default::default();
        Conditions { alone, together, privacy: &self.unit.privacy, jobs: self.machine.jobs }
    }

    fn has(&self, test: &TestId) -> bool {
        self.paths.has(test)
    }

    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error> {
        self.paths.run(self.unit, tests, |arguments| {
            let folder = self.profiles.with_file_name("");
            let scratch =
                tempfile::tempdir_in(&folder).map_err(Error::io("create a folder in", &folder))?;
            let profiles = scratch.path().join("profiles");
            files::create_folder(&profiles)?;
            let mut launch = Launch::new(&self.executable, &self.unit.package_root);
            launch.args = ["--test-threads=1"].iter().chain(arguments).map(Into::into).collect();
            let variables = trial.variables.iter().cloned().chain(self.variables());
            launch.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
            launch.env.push(("LLVM_PROFILE_FILE".into(), profiles.join("%p.profraw").into()));
            let mut policy =
                self.unit.policy(scratch.path(), MEMORY_BYTES, self.machine.confinement);
            if crate::command::is_file(&self.tests.root_file) {
                policy.freedoms.programs = self.tests.binaries().map(Path::to_owned).collect();
            }
            policy.freedoms.programs.extend(self.starts_itself.then(|| self.executable.clone()));
            let finished = testwright_sandbox::run(&policy, launch, trial.timeout)?;
            Ok((finished, covered(&self.mappings, &profiles)))
        })
    }

    fn run_own(&self, generated: &[TestId]) -> Result<(Vec<String>, BTreeSet<Span>), Error> {
        if !generated.is_empty() && generated.len() == self.listed.len() {
            return Ok(Default::default());
        }
        let failing = self.failing(&Vec::from_iter(self.paths.of(generated)))?;
        Ok((failing, covered(&self.mappings, &self.profiles)))
    }
}

impl<'a> Runner<'a> {
    pub fn open(builder: &Builder<'a>, overlay: Option<&Overlay>) -> Result<Self, Error> {
        let (Builder { unit, tests, machine, .. }, executable) = (builder, builder.executable());
        let objects = tests.binaries().filter(|binary| binary.exists()).chain([&*executable]);
        let texts = builder.files()?;
        let mut runner = Self {
            mappings: objects
                .map(|object| mapping(unit, overlay, object))
                .collect::<Result<_, _>>()?,
            unit,
            tests,
            machine: *machine,
            executable,
            profiles: builder.cache().join("profiles"),
            listed: Vec::new(),
            paths: Paths::default(),
            starts_itself: starts_itself(&texts),
        };
        if !texts.is_empty() && tests.has_harness() {
            runner.listed = libtest::listed(&runner.start(&["--list"], TIMEOUT_ALONE)?.stdout);
            runner.paths.add(&runner.listed, &texts, &[], tests.is_integration);
        }
        Ok(runner)
    }

    /// What the tests of this name cover, each in a process of its own.
    pub fn run_each(&self, name: &str) -> Result<BTreeSet<Span>, Error> {
        files::empty_folder(&self.profiles)?;
        let mut tests = libtest::listed(&self.start(&["--list"], TIMEOUT_ALONE)?.stdout);
        tests.retain(|test| test.rsplit("::").next() == Some(name));
        let start = Instant::now();
        let run = |test: &String| {
            (start.elapsed() < TIMEOUT)
                .then(|| self.start(&["--exact", test], TIMEOUT_ALONE))
                .transpose()
        };
        parallel::map(self.machine.jobs, &tests, run)?;
        Ok(covered(&self.mappings, &self.profiles))
    }

    /// Runs all but the `skipped` tests, and leaves the profiles of that alone.
    fn failing(&self, skipped: &[&str]) -> Result<Vec<String>, Error> {
        files::empty_folder(&self.profiles)?;
        if !self.tests.has_harness() {
            let has_failed = !self.start(&[], TIMEOUT)?.exit.success();
            return Ok(Vec::from_iter(has_failed.then(|| self.tests.name.clone())));
        }
        let skips = skipped.iter().flat_map(|test| ["--skip", test]);
        let finished =
            self.start(&["--exact"].into_iter().chain(skips).collect::<Vec<_>>(), TIMEOUT)?;
        let results = Results::parse(&finished.stdout);
        if libtest::is_complete(&finished) {
            return Ok(Vec::from_iter(results.failed));
        }
        // A process that dies writes no profile and skips the rest, so salvage what can be.
        let ended: Vec<&str> =
            results.passed.iter().chain(&results.failed).map(String::as_str).collect();
        let mut failed = Vec::new();
        if !ended.is_empty() {
            let again = self.start(&[&["--exact"], &ended[..]].concat(), TIMEOUT)?;
            failed.extend(Results::parse(&again.stdout).failed);
        }
        let start = Instant::now();
        let mut rest = libtest::listed(&self.start(&["--list"], TIMEOUT_ALONE)?.stdout);
        rest.retain(|test| {
            !ended.contains(&&**test)
                && !results.ignored.contains(test)
                && !skipped.contains(&&**test)
        });
        for test in rest.into_iter().take_while(|_| start.elapsed() < TIMEOUT) {
            if !self.start(&["--exact", &test], TIMEOUT_ALONE)?.stdout.contains("\ntest result: ok")
            {
                failed.push(test);
            }
        }
        Ok(failed)
    }

    fn start(&self, arguments: &[&str], timeout: Duration) -> Result<Finished, Error> {
        let mut command = Command::new(&self.executable);
        command.args(arguments).current_dir(&self.unit.package_root);
        command.envs(self.variables());
        command.env("LLVM_PROFILE_FILE", self.profiles.join("%4m.profraw"));
        command.env("RUST_BACKTRACE", "0").env_remove("RUST_TEST_NOCAPTURE");
        // A project that needs its tests to run one at a time says so in this variable.
        let mut names = self.tests.environment().iter().map(|(name, _)| name);
        if std::env::var_os(THREADS).is_none() && !names.any(|name| name == THREADS) {
            command.env(THREADS, self.machine.jobs.max(1).to_string());
        }
        Ok(testwright_sandbox::run_trusted(command, timeout)?)
    }

    /// The compiler's path of libraries lacks those that build scripts have made, so ours comes last.
    fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let mut of_subject = self.unit.run_environment();
        let libraries: Vec<_> =
            of_subject.extract_if(.., |(name, _)| name == LIBRARY_PATH).collect();
        of_subject.into_iter().chain(self.tests.environment().iter().cloned()).chain(libraries)
    }
}

const THREADS: &str = "RUST_TEST_THREADS";

/// A process that was killed as it wrote its profile has covered nothing that we know of.
fn covered(mappings: &[Mapping], profiles: &Path) -> BTreeSet<Span> {
    let of_profile = |profile: PathBuf| {
        mappings.iter().flat_map(move |mapping| mapping.covered(&[&profile]).unwrap_or_default())
    };
    files::entries(profiles).into_iter().flat_map(of_profile).collect()
}

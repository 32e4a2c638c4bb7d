//! Runs tests confined, and says in which surroundings new ones have to pass.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use testwright_model::Span;
use testwright_sandbox::{Denial, Exit};
use testwright_suite::{Conditions, Executable, Family, Profile, Ran, TestId, Texts, Trial};

use super::{existing, output};
use testwright_target_common::files;

use crate::Error;
use crate::coverage::Meter;
use crate::package::Package;

const TIMEOUT_TOGETHER: Duration = Duration::from_secs(20);
const TRIALS: u32 = 6;
const LEAST_REPEATS: u32 = 4;

/// A profile that cannot be created, since its folder is missing.
const NO_PROFILE: &str = "no-folder/no-profile";

/// The longest argument that Linux passes to a program is 128 KiB.
pub const LONGEST_PATTERN: usize = 120_000;

pub struct Binary<'a> {
    package: &'a Package,
    /// The generated files.
    files: &'a Texts,
    path: PathBuf,
    family: Option<Family>,
    meter: Meter,
    /// The package has a `TestMain`, which may judge a test after it has ended.
    has_main: bool,
    /// What it attempts before any test runs.
    usual_denials: Vec<Denial>,
    /// It was built without inlining.
    pub has_mocks: bool,
    /// If so, the same as a plain `go test` builds it.
    pub plain: Option<PathBuf>,
    pub with_own_tests: Option<PathBuf>,
}

impl<'a> Binary<'a> {
    pub fn new(
        package: &'a Package,
        files: &'a Texts,
        path: PathBuf,
        family: Option<Family>,
    ) -> Self {
        let (meter, usual_denials, plain, with_own_tests) = Default::default();
        Self {
            package,
            files,
            path,
            family,
            meter,
            has_main: crate::suite::read(package).names.contains("TestMain"),
            usual_denials,
            has_mocks: false,
            plain,
            with_own_tests,
        }
    }

    /// The inner error says why it does not even get through a run of no tests.
    pub fn try_starting(&mut self) -> Result<Result<(), String>, Error> {
        let (idle, stderr) = self.start(&[], &Trial::usual())?;
        self.usual_denials = idle.denials;
        let words = stderr.lines().next().map(|it| format!(": {it}")).unwrap_or_default();
        Ok(idle.death.map_or(Ok(()), |exit| Err(format!("{exit} before any test ran{words}"))))
    }

    /// One process, and what it wrote to its standard error.
    fn start(&self, tests: &[TestId], trial: &Trial) -> Result<(Ran, String), Error> {
        let pattern = output::pattern(tests.iter().map(|test| &test.name));
        let plain = self.plain.as_ref().filter(|_| trial.profile == Profile::Optimised);
        let (mut policy, mut launch, scratch) =
            self.package.confine(plain.unwrap_or(&self.path), trial.surroundings)?;
        let counters = scratch.path().join("counters");
        files::create_folder(&counters)?;
        let (run, count) =
            (format!("-test.run={pattern}"), format!("-test.count={}", trial.repeats));
        let mut arguments = vec!["-test.paniconexit0".to_owned(), run, count];
        arguments.extend(trial.shuffle.map(|seed| format!("-test.shuffle={seed}")));
        arguments
            .extend(plain.is_none().then(|| format!("-test.gocoverdir={}", counters.display())));
        // Having written its counters, a binary sums up all blocks of the module, which takes many times
        // as long as one test. It gives up before that if it cannot create its profile.
        let is_cut_short = plain.is_none() && tests.len() == 1 && !self.has_main;
        arguments.extend(
            is_cut_short.then(|| format!("-test.coverprofile={}/{NO_PROFILE}", counters.display())),
        );
        // Only a verbose run tells that a test has skipped.
        let is_verbose = self.has_mocks && tests.len() == 1 && trial.repeats == 1;
        arguments.extend(is_verbose.then(|| "-test.v".to_owned()));
        launch.args = arguments.into_iter().map(Into::into).collect();
        launch
            .env
            .splice(..0, trial.variables.iter().map(|(name, value)| (name.into(), value.into())));
        launch.env.push(("GOMAXPROCS".into(), trial.threads.to_string().into()));
        // A test of the command line starts this binary again, and its counters are to count too.
        if tests.iter().any(|test| crate::command::is_file(&test.file)) {
            policy.freedoms.programs.push(launch.program.clone());
            policy.freedoms.scripts = true;
            launch.env.push(("GOCOVERDIR".into(), counters.clone().into()));
        }
        let finished = testwright_sandbox::run(&policy, launch, trial.timeout)?;

        let find = |name: &str| tests.iter().find(|test| test.name == name).cloned();
        let covered = trial.measures.then(|| self.meter.covered(self.package, &counters));
        let mut ran = Ran { covered: covered.transpose()?.unwrap_or_default(), ..Ran::default() };
        for (name, words) in output::failures(&finished.stdout).into_iter().rev() {
            let first_logged =
                finished.stdout.lines().find_map(output::logged).filter(|_| is_verbose);
            ran.failures.extend(
                find(output::top_level(&name))
                    .map(|it| (it, first_logged.map_or(words, str::to_owned))),
            );
        }
        // Without inlining no row may skip. With it, the test as a whole must.
        let skipped = output::ending_in(&finished.stdout, "SKIP").into_iter();
        ran.skipped.extend(
            skipped.filter_map(|it| find(if plain.is_some() { it } else { output::top_level(it) })),
        );
        let has_passed = finished.exit == Exit::Code(2)
            && finished.stderr.contains(NO_PROFILE)
            && finished.stdout.lines().any(|line| line.ends_with("PASS"));
        let is_explained = finished.exit.success() || has_passed || !ran.failures.is_empty();
        ran.death =
            (!is_explained || !output::is_complete(&finished.stdout)).then_some(finished.exit);
        ran.denials
            .extend(finished.denials.into_iter().filter(|it| !self.usual_denials.contains(it)));
        Ok((ran, finished.stderr))
    }
}

impl Executable for Binary<'_> {
    fn conditions(&self) -> Conditions<'_> {
        let usual = Trial { threads: 2, ..Trial::usual() };
        let when = "in a build that inlines";
        let plain = Trial { profile: Profile::Optimised, measures: false, when, ..usual.clone() };
        let shuffled = |number: u32| Trial {
            surroundings: number,
            threads: [2, 1, 4][number as usize % 3],
            shuffle: Some(number),
            repeats: LEAST_REPEATS,
            timeout: TIMEOUT_TOGETHER,
            measures: false,
            when: "among the other tests",
            ..Trial::usual()
        };
        Conditions {
            alone: [usual].into_iter().chain(self.plain.as_ref().map(|_| plain)).collect(),
            together: (1..=TRIALS)
                .filter(|_| self.family == Some(Family::Generated))
                .map(shuffled)
                .collect(),
            privacy: &self.package.privacy,
            jobs: self.package.jobs,
        }
    }

    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error> {
        if output::pattern(tests.iter().map(|test| &test.name)).len() > LONGEST_PATTERN {
            let (first, second) = tests.split_at(tests.len() / 2);
            return Ok(joined(self.run(first, trial)?, self.run(second, trial)?));
        }
        Ok(self.start(tests, trial)?.0)
    }

    fn own_tests(&self) -> Result<Vec<TestId>, Error> {
        let is_test =
            |name: &String| ["Test", "Example", "Fuzz"].iter().any(|it| name.starts_with(it));
        let names = crate::suite::read(self.package).names.into_iter().filter(is_test);
        Ok(names.map(|name| TestId { file: PathBuf::new(), name }).collect())
    }

    /// That binary may hold generated tests that this one lacks, so all are skipped.
    fn run_own(&self, _generated: &[TestId]) -> Result<(Vec<String>, BTreeSet<Span>), Error> {
        let has_own_tests = self.package.listing.test_files().count() > self.files.len();
        match self.with_own_tests.as_ref().filter(|_| has_own_tests) {
            Some(binary) => existing::run_own(self.package, binary, self.files),
            None => Ok(Default::default()),
        }
    }
}

fn joined(mut first: Ran, second: Ran) -> Ran {
    first.denials.extend(second.denials);
    first.failures.extend(second.failures);
    first.covered.extend(second.covered);
    Ran { death: first.death.or(second.death), ..first }
}

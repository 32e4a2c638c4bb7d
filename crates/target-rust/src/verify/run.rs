//! Runs new tests confined, and says in which surroundings they have to pass.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::time::Duration;

use testwright_model::Span;
use testwright_sandbox::{Finished, Launch};
use testwright_suite::Profile::{self, Measured, Optimised, Plain};
use testwright_suite::{Conditions, Executable, Family, Ran, TestId, Texts, Trial};
use testwright_target_common::environment;

use super::compile::{Compiler, executable};
use super::libtest::Paths;
use super::{MEMORY_BYTES, Machine, libtest};
use crate::Error;
use crate::coverage::Mapping;
use crate::project::{Overlay, Unit, files};

/// The search keeps only programs that take milliseconds, so a busy machine stays far below these.
const TIMEOUT_ALONE: Duration = Duration::from_secs(5);
const TIMEOUT_TOGETHER: Duration = Duration::from_secs(60);

/// The build and the threads of each shuffled run. A pair escapes both orders once in 128 times.
const SHUFFLED: [(Profile, usize); 7] = [
    (Measured, 1),
    (Optimised, 1),
    (Optimised, 1),
    (Optimised, 1),
    (Optimised, 1),
    (Optimised, 2),
    (Measured, 8),
];

/// The builds of one test crate.
pub struct Binaries<'a> {
    unit: &'a Unit,
    machine: Machine,
    has_mocks: bool,
    /// Some test runs again in a process with other variables.
    starts_itself: bool,
    /// These are unit tests of a library that is another under `cfg(test)`.
    is_searched_otherwise: bool,
    /// `None` for skeletons, which have only a plain build.
    mapping: Option<Mapping>,
    paths: Paths,
    /// The tests that a `cfg` keeps out of a release build.
    only_in_debug: BTreeSet<TestId>,
}

/// Whether one of these tests runs itself again, in a process with its variables.
pub fn starts_itself(texts: &Texts) -> bool {
    texts.values().any(|text| text.contains("has_variables("))
}

impl<'a> Binaries<'a> {
    pub fn open(compiler: &Compiler<'a>, overlay: &Overlay, texts: &Texts) -> Result<Self, Error> {
        let (unit, has_mocks, machine) =
            (compiler.unit, compiler.has_mocks, compiler.files.machine);
        files::empty_folder(&unit.cache.join("verify/scratch"))?;
        let is_searched_otherwise = compiler.unit_tests.is_some()
            && unit.integration_tests_possible
            && unit.heeds_cfg_test();
        let mut binaries = Self {
            unit,
            machine,
            has_mocks,
            starts_itself: starts_itself(texts),
            is_searched_otherwise,
            mapping: None,
            paths: Paths::default(),
            only_in_debug: BTreeSet::new(),
        };
        if compiler.files.layout.family == Family::Generated {
            binaries.mapping = Some(mapping(unit, Some(overlay), &executable(unit, Measured))?);
        }
        let trial = Trial { measures: false, ..binaries.conditions().alone.remove(0) };
        let list = binaries.start(&["--list"], &trial, false)?.0;
        if !list.exit.success() {
            binaries.paths.failure = Some(list.exit);
        }
        let places = Vec::from_iter(texts.keys().filter_map(|file| compiler.files.place_of(file)));
        binaries.paths.add(
            &libtest::listed(&list.stdout),
            texts,
            &places,
            compiler.unit_tests.is_none(),
        );
        if binaries.mapping.is_some() && texts.values().any(|it| it.contains("debug_assertions")) {
            let list =
                binaries.start(&["--list"], &Trial { profile: Optimised, ..trial }, false)?.0;
            if list.exit.success() {
                binaries.only_in_debug =
                    binaries.paths.missing_from(&libtest::listed(&list.stdout));
            }
        }
        Ok(binaries)
    }

    /// Runs one process in a scratch folder of its own, and if asked says what it covered.
    fn start(
        &self,
        arguments: &[&str],
        trial: &Trial,
        runs_ignored: bool,
    ) -> Result<(Finished, BTreeSet<Span>), Error> {
        let (unit, number) = (self.unit, trial.surroundings);
        let folder =
            if number == 0 { env::temp_dir() } else { unit.scratch_parent("verify/scratch") };
        let scratch =
            tempfile::tempdir_in(&folder).map_err(Error::io("create a folder in", &folder))?;
        // The sandbox lets the child make a file only under a name that looks random.
        let profiles = scratch.path().join("profiles");
        let profile = profiles.join("test-000000-%p.profraw");
        files::create_folder(&profiles)?;
        let folder = if trial.profile == Measured { scratch.path() } else { &unit.package_root };
        let mut launch = Launch::new(executable(unit, trial.profile), folder);
        let mut variables = [trial.variables.clone(), unit.run_environment()].concat();
        if number > 0 {
            variables.extend(environment::prepare(number, scratch.path())?);
        }
        let mut set = |name: &str, value: u32| variables.push((name.to_owned(), value.to_string()));
        set("TESTWRIGHT_SURROUNDINGS", number);
        launch.args.push(format!("--test-threads={}", trial.threads).into());
        if let Some(seed) = trial.shuffle {
            // The test harness looks for this when it runs, before it takes an unstable option.
            set("RUSTC_BOOTSTRAP", 1);
            launch
                .args
                .extend(["-Zunstable-options".into(), format!("--shuffle-seed={seed}").into()]);
        }
        launch.args.extend(runs_ignored.then(|| "--include-ignored".into()));
        launch.args.extend(arguments.iter().map(Into::into));
        launch.env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        launch.env.push(("LLVM_PROFILE_FILE".into(), profile.clone().into()));
        let mut policy = unit.policy(scratch.path(), MEMORY_BYTES, self.machine.confinement);
        policy
            .freedoms
            .programs
            .extend(self.starts_itself.then(|| executable(unit, trial.profile)));
        let finished = testwright_sandbox::run(&policy, launch, trial.timeout)?;
        let mut written = files::entries(&profiles);
        written.retain(|profile| profile.metadata().is_ok_and(|it| it.len() > 0));
        let is_written = finished.exit.success() && !written.is_empty();
        let mapping = self.mapping.as_ref().filter(|_| trial.measures && is_written);
        let covered = mapping.map(|it| it.covered(&written)).transpose();
        Ok((finished, covered.map_err(Error::io("read", &profile))?.unwrap_or_default()))
    }
}

impl Executable for Binaries<'_> {
    fn conditions(&self) -> Conditions<'_> {
        let when = match self.is_searched_otherwise {
            true => {
                "when run alone in an empty folder and under `cfg(test)`, which was off in the search"
            }
            false => "when run alone in an empty folder",
        };
        let first = Trial { timeout: TIMEOUT_ALONE, when, ..Trial::usual() };
        let brief = Trial { measures: false, ..first.clone() };
        let when = "in a release build or in other surroundings";
        let mut alone =
            vec![first, Trial { profile: Optimised, surroundings: 1, when, ..brief.clone() }];
        let all = Trial {
            timeout: TIMEOUT_TOGETHER,
            when: "when run with the other tests",
            ..brief.clone()
        };
        let shuffled = |(seed, (profile, threads))| {
            let when = "in another order or in other surroundings";
            Trial {
                profile,
                threads,
                surroundings: seed + 1,
                shuffle: Some(seed),
                when,
                ..all.clone()
            }
        };
        let mut together =
            Vec::from_iter([all.clone()].into_iter().chain((1..).zip(SHUFFLED).map(shuffled)));
        for trials in [&mut alone, &mut together].into_iter().filter(|_| self.has_mocks) {
            let optimised = trials.clone().into_iter().filter(|trial| trial.profile == Optimised);
            trials.extend(optimised.map(|trial| Trial { profile: Plain, ..trial }));
        }
        if self.mapping.is_none() {
            (alone, together) =
                (vec![Trial { profile: Plain, when: "as it is", ..brief }], Vec::new());
        }
        Conditions { alone, together, privacy: &self.unit.privacy, jobs: self.machine.jobs }
    }

    fn has(&self, test: &TestId) -> bool {
        self.paths.has(test)
    }

    fn own_tests(&self) -> Result<Vec<TestId>, Error> {
        Ok(self.paths.others().cloned().collect())
    }

    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error> {
        // A test with mocks is ignored where it would fail, and may be ignored in every build.
        // An own test that is ignored must stay so.
        let has_own = self.paths.others().any(|own| tests.contains(own));
        let runs_ignored = self.has_mocks && trial.profile != Optimised && !has_own;
        let is_there =
            |test: &&TestId| trial.profile != Optimised || !self.only_in_debug.contains(test);
        let tests = Vec::from_iter(tests.iter().filter(is_there).cloned());
        self.paths.run(self.unit, &tests, |arguments| self.start(arguments, trial, runs_ignored))
    }
}

/// The regions of the package's sources in an executable.
pub fn mapping(unit: &Unit, overlay: Option<&Overlay>, object: &Path) -> Result<Mapping, Error> {
    let sources = BTreeSet::from_iter(unit.package_sources());
    let locate = |path: &Path| {
        let original = files::normalize(&super::original(unit, overlay, path));
        unit.relative(&original).filter(|_| sources.contains(&original))
    };
    Mapping::read(object, locate).map_err(Error::io("read", object))
}

//! Runs tests confined, and says in which surroundings new ones have to pass.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use testwright_model::Span;
use testwright_suite::{Conditions, Executable, Profile, Ran, TestId, Trial};

use super::jvm::{Answer, Jvm, Launcher, Setting};
use crate::Error;
use crate::module::{Module, files_below};

const TIMEOUT_TOGETHER: Duration = Duration::from_secs(90);
/// The first runs the classes as the build made them. The others also move the clock.
const TOGETHER: [Profile; 3] = [Profile::Plain, Profile::Measured, Profile::Measured];

pub struct Tests<'a> {
    module: &'a Module,
    launcher: &'a Launcher,
    regions: &'a [Span],
    /// A JVM takes hundreds of times as long to start as a test to run. So one that has run a
    /// single test puts the static state back, and waits here for the next.
    idle: Mutex<Vec<Jvm>>,
}

/// Those of the project's own that its build runs.
pub fn own_classes(module: &Module) -> Vec<String> {
    let runs = module.listing.runs();
    let within = |folder: &PathBuf| {
        let mut files = files_below(folder, "class");
        files.retain(|it| runs(it.strip_prefix(folder).unwrap_or(it)));
        Vec::from_iter(
            files.iter().map(|it| class_name(it, folder)).filter(|it| !it.contains(['$', '-'])),
        )
    };
    module.listing.test_classes.iter().flat_map(within).collect()
}

impl<'a> Tests<'a> {
    pub fn new(module: &'a Module, launcher: &'a Launcher, regions: &'a [Span]) -> Self {
        Self { module, launcher, regions, idle: Mutex::default() }
    }

    /// One of the project's own is a whole class, and has no file.
    fn name(&self, test: &TestId) -> String {
        match test.file.as_os_str().is_empty() {
            true => test.name.clone(),
            false => format!("{}#{}", class_name(&test.file, &self.module.test_folder), test.name),
        }
    }

    fn covered(&self, answer: &Answer) -> BTreeSet<Span> {
        let positions = lines(answer, "covered").filter_map(|(at, _)| at.parse::<usize>().ok());
        positions.filter_map(|at| self.regions.get(at)).cloned().collect()
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<Jvm>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Executable for Tests<'_> {
    fn conditions(&self) -> Conditions<'_> {
        let shuffled = |(number, profile)| Trial {
            profile,
            surroundings: number,
            shuffle: Some(number),
            repeats: 2,
            timeout: TIMEOUT_TOGETHER,
            measures: false,
            when: "among the other tests",
            ..Trial::usual()
        };
        Conditions {
            alone: vec![Trial::usual()],
            together: (1..).zip(TOGETHER).map(shuffled).collect(),
            privacy: &self.module.privacy,
            jobs: self.module.shared.jobs,
        }
    }

    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error> {
        if tests.is_empty() {
            return Ok(Ran::default());
        }
        let names = BTreeMap::from_iter(tests.iter().map(|test| (self.name(test), test)));
        let header =
            format!("{} {} {}", trial.surroundings, trial.shuffle.unwrap_or(0), trial.repeats);
        let request =
            Vec::from_iter([header].into_iter().chain(tests.iter().map(|it| self.name(it))))
                .join("\n");
        let (is_alone, setting) = (tests.len() == 1, Setting::of(trial));
        self.idle().retain(|it| is_alone && it.setting == setting);
        let waiting = self.idle().pop().filter(|it| is_alone && it.setting == setting);
        let jvm = waiting.map_or_else(|| Jvm::start(self.module, self.launcher, trial), Ok)?;
        let answer = jvm.ask(&request, trial.timeout)?;
        if is_alone && answer.death.is_none() && answer.denials.is_empty() {
            self.idle().push(jvm);
        }
        // A class that fails as a whole takes all its tests with it.
        let meant = |name: &str| {
            let class = name.split(['#', '$']).next().unwrap_or(name).to_owned();
            let own = names.get(name).or(names.get(&class)).map(|it| vec![(*it).clone()]);
            let of_class = names.iter().filter(|(it, _)| it.split('#').next() == Some(&class));
            own.unwrap_or_else(|| of_class.map(|(_, test)| (*test).clone()).collect())
        };
        let failed = |(name, words): (&str, &str)| {
            Vec::from_iter(meant(name).into_iter().map(|it| (it, words.to_owned())))
        };
        Ok(Ran {
            failures: lines(&answer, "failed").flat_map(failed).collect(),
            skipped: lines(&answer, "skipped").flat_map(|(name, _)| meant(name)).collect(),
            covered: self.covered(&answer),
            death: answer.death,
            denials: answer.denials,
        })
    }

    fn own_tests(&self) -> Result<Vec<TestId>, Error> {
        Ok(own_classes(self.module)
            .into_iter()
            .map(|name| TestId { file: PathBuf::new(), name })
            .collect())
    }

    fn run_own(&self, _: &[TestId]) -> Result<(Vec<String>, BTreeSet<Span>), Error> {
        let classes = own_classes(self.module);
        if classes.is_empty() {
            return Ok(Default::default());
        }
        let answer =
            self.launcher.run_trusted(self.module, &format!("0 0 1\n{}", classes.join("\n")))?;
        let mut failing =
            BTreeSet::from_iter(lines(&answer, "failed").map(|(name, _)| name.to_owned()));
        failing.extend(
            answer
                .death
                .map(|exit| format!("the tests of {}, whose JVM {exit}", self.module.listing.name)),
        );
        Ok((failing.into_iter().collect(), self.covered(&answer)))
    }
}

/// The two cells that follow this word in each of its lines.
fn lines<'a>(answer: &'a Answer, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let own =
        answer.text.lines().filter_map(move |line| line.strip_prefix(word)?.strip_prefix('\t'));
    own.map(|rest| rest.split_once('\t').unwrap_or((rest, "")))
}

fn class_name(file: &Path, root: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).with_extension("").to_string_lossy().replace('/', ".")
}

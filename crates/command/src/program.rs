//! Runs a scenario in the sandbox, with a process for each step.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use testwright_model::{FaultKind, Secrets, Span};
use testwright_sandbox::{Effect, Exit, Finished, Freedoms, Launch, Policy, SharedMemory};
use testwright_target_common::Error;

use crate::finish::PASSING;
use crate::folder::{self, LONGEST_OUTPUT};
use crate::scenario::{FOLDER_VARIABLES, Scenario, Step};

/// What a program shares with the probe that its language has linked into it.
pub mod probe {
    /// Set if the probe is to work. It removes the variable before the program starts.
    pub const VARIABLE: &str = "TESTWRIGHT_PROBE";
    pub const DESCRIPTOR: i32 = 3;
    /// A word of 64 bits that stands for a date, a number of cores and a seed.
    pub const SURROUNDINGS: usize = 0;
    /// A word that the probe sets if the calendar is read.
    pub const CLOCK: usize = 8;
    /// Where the counters start.
    pub const COUNTERS: usize = 16;
}

/// How a test's output names the test's own folder.
pub(crate) const FOLDER: &str = "$DIR";

/// A pipe holds this much input on any system, so that writing it never waits.
const LONGEST_INPUT: usize = 4096;

const INTERRUPT: i32 = 2;

/// One that has been built with a probe.
pub struct Program {
    /// As its user types it.
    pub name: String,
    pub executable: PathBuf,
    pub regions: Vec<Span>,
    pub counter_bytes: usize,
    /// Gives the positions of the regions that ran, from the counters.
    #[allow(clippy::type_complexity)]
    pub regions_run: Box<dyn Fn(&[u8]) -> Vec<u32> + Send + Sync>,
    /// Each run puts its own scratch folder in.
    pub policy: Policy,
    /// What it needs in order to start at all.
    pub variables: Vec<(String, String)>,
    /// Tells a crash from a failure, by the status and the standard error.
    #[allow(clippy::type_complexity)]
    pub crash: Box<dyn Fn(i32, &str) -> Option<Crash> + Send + Sync>,
    /// What no test may expect, such as its version or a folder of this machine.
    pub volatile: Vec<String>,
    pub secrets: Secrets,
    pub can_change_files: bool,
    /// So many runs show any order that its language's maps may have.
    pub repeats: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub kind: FaultKind,
    pub message: String,
    /// `file:line`, with the file as a span names it if it is the project's.
    pub location: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    /// One for each step, unless there was trouble.
    pub outputs: Vec<Output>,
    pub regions: BTreeSet<u32>,
    /// Those of them that only an earlier step ran.
    pub earlier_regions: BTreeSet<u32>,
    /// The files that it looked for and did not find.
    pub missed: Vec<String>,
    /// The names that it looked for in the folders above its own, if it might change what it finds.
    pub above: BTreeSet<String>,
    pub reads_clock: bool,
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// The files that the step has written. One that it has removed has no content.
    pub files: BTreeMap<String, Option<Vec<u8>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Crashed(Crash),
    TimedOut,
    /// It tried to start a program, and could not even look for a stand-in.
    Forked,
    /// It attempted an effect, showed a secret or gave too much.
    Unfit,
}

impl Run {
    /// That of the last step, if all went well.
    pub fn output(&self) -> Option<&Output> {
        self.outputs.last().filter(|_| self.trouble.is_none())
    }

    pub fn succeeds(&self) -> bool {
        self.output().is_some_and(|output| output.code == 0)
    }
}

impl Output {
    pub fn misses_a_file(&self) -> bool {
        self.code != 0 && self.stderr.to_lowercase().contains("no such file")
    }

    /// The same for two outputs that differ in nothing but times.
    pub fn gist(&self) -> u64 {
        let texts = [&self.stdout, &self.stderr].map(|text| PASSING.replace_all(text, ""));
        BuildHasherDefault::<DefaultHasher>::default().hash_one((self.code, texts, &self.files))
    }

    pub fn has_colours(&self) -> bool {
        self.stdout.contains('\x1b') || self.stderr.contains('\x1b')
    }

    /// It leaves nothing that a test could show.
    pub fn is_mute(&self) -> bool {
        let is_hidden = |it: &Option<Vec<u8>>| it.as_ref().is_some_and(|it| as_text(it).is_none());
        self.stdout.trim().is_empty()
            && self.stderr.trim().is_empty()
            && self.files.values().all(is_hidden)
    }
}

pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

impl Program {
    /// Each number of `surroundings` gives another date, folder and order of files.
    pub(crate) fn run(
        &self,
        scenario: &Scenario,
        surroundings: u32,
        timeout: Duration,
    ) -> Result<Run, Error> {
        // A run that may have children takes longer to watch.
        let has_stand_ins = scenario.stand_ins().next().is_some();
        match self.attempt(scenario, surroundings, timeout, has_stand_ins)? {
            Run { trouble: Some(Trouble::Forked), .. } if !has_stand_ins => {
                self.attempt(scenario, surroundings, timeout, true)
            }
            run => Ok(run),
        }
    }

    fn attempt(
        &self,
        scenario: &Scenario,
        surroundings: u32,
        timeout: Duration,
        scripts: bool,
    ) -> Result<Run, Error> {
        let mut run = Run::default();
        let is_secret = scenario.texts().any(|text| self.secrets.are_in(text))
            || scenario.contents().any(|content| self.secrets.are_in(content));
        let is_long = scenario.steps.iter().any(|step| step.input.len() > LONGEST_INPUT);
        if is_secret || is_long || !scenario.is_sound() {
            return Ok(Run { trouble: Some(Trouble::Unfit), ..run });
        }
        let (scratch, folder) = folder::make(scenario, surroundings)?;
        let freedoms = Freedoms { is_whole_program: true, scripts, ..Freedoms::default() };
        let policy = Policy { scratch: scratch.path().to_owned(), freedoms, ..self.policy.clone() };
        let files = scenario.files.iter();
        let mut before =
            files.filter_map(|(path, it)| Some((path.clone(), it.content()?.to_vec()))).collect();
        for step in &scenario.steps {
            let memory = SharedMemory::new(probe::COUNTERS + self.counter_bytes)?;
            memory.write(probe::SURROUNDINGS, &u64::from(surroundings).to_ne_bytes());
            let mut launch = self.launch(scenario, step, &folder)?;
            launch.descriptors.push((probe::DESCRIPTOR, memory.descriptor()?));
            let finished = testwright_sandbox::run(&policy, launch, timeout)?;

            let mut shared = vec![0; memory.size()];
            memory.read(0, &mut shared);
            run.reads_clock |= shared[probe::CLOCK..probe::COUNTERS] != [0; 8];
            let own = BTreeSet::from_iter((self.regions_run)(&shared[probe::COUNTERS..]));
            run.earlier_regions = &run.regions - &own;
            run.regions.extend(own);
            let missed = finished.missed.iter().filter_map(|it| it.strip_prefix(&folder).ok());
            run.missed.extend(missed.filter_map(Path::to_str).map(str::to_owned));
            let name_above = |path: &PathBuf| {
                let rest =
                    folder.ancestors().skip(1).find_map(|above| path.strip_prefix(above).ok())?;
                Some(rest.iter().next()?.to_string_lossy().into_owned())
            };
            let outside = finished
                .missed
                .iter()
                .filter(|it| self.can_change_files && !it.starts_with(&folder));
            run.above.extend(outside.filter_map(name_above));
            match self.output(finished, &folder, &mut before) {
                Ok(output) => run.outputs.push(output),
                Err(trouble) => return Ok(Run { trouble: Some(trouble), ..run }),
            }
        }
        Ok(run)
    }

    fn launch(&self, scenario: &Scenario, step: &Step, folder: &Path) -> Result<Launch, Error> {
        let mut launch = Launch::new(&self.executable, folder);
        launch.args = step.arguments().map(Into::into).collect();
        let variables = scenario.variables.iter().chain(self.variables.iter().map(|(a, b)| (a, b)));
        launch.env = variables.map(|(name, value)| (name.into(), value.into())).collect();
        let placed =
            |(name, end): (&str, &str)| (name.into(), format!("{}{end}", folder.display()).into());
        launch.env.extend(FOLDER_VARIABLES.map(placed));
        let fixed = [(probe::VARIABLE, "1"), ("TZ", "UTC"), ("GIT_CONFIG_SYSTEM", "/dev/null")];
        launch.env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        let piped = || {
            let (reader, mut writer) = io::pipe()?;
            writer.write_all(&step.input).map(|()| File::from(OwnedFd::from(reader)))
        };
        launch.stdin = Some(piped().map_err(Error::io("give input to", &self.executable))?);
        Ok(launch)
    }

    /// `before` holds the folder's files as the step found them, and then as it leaves them.
    fn output(
        &self,
        Finished { exit, stdout, stderr, denials, .. }: Finished,
        folder: &Path,
        before: &mut BTreeMap<String, Vec<u8>>,
    ) -> Result<Output, Trouble> {
        let mut after = BTreeMap::new();
        let is_fit = denials.is_empty()
            && stdout.len() + stderr.len() <= LONGEST_OUTPUT
            && folder::read(folder, folder, &mut after).is_some();
        let is_secret = || {
            let files = after.values().map(Vec::as_slice);
            files.chain([&stdout, &stderr].map(String::as_bytes)).any(|it| self.secrets.are_in(it))
        };
        let code = match exit {
            Exit::TimedOut => return Err(Trouble::TimedOut),
            _ if denials.iter().any(|it| it.effect == Effect::Process) => {
                return Err(Trouble::Forked);
            }
            _ if !is_fit || is_secret() => return Err(Trouble::Unfit),
            Exit::Code(code) => code,
            // A program may end itself by the signal of Ctrl-C, and a shell would call that a status.
            Exit::Signal(INTERRUPT) => return Err(Trouble::Unfit),
            // The limit on memory is ours.
            _ if stderr.contains("memory") => return Err(Trouble::Unfit),
            signal => {
                let words = stderr.lines().rfind(|line| !line.trim().is_empty());
                let message = words.map_or(signal.to_string(), str::to_owned);
                return Err(Trouble::Crashed(Crash {
                    kind: FaultKind::Abort,
                    message,
                    location: None,
                }));
            }
        };
        let placed = |text: &str| text.replace(&*folder.to_string_lossy(), FOLDER);
        if let Some(crash) = (self.crash)(code, &placed(&stderr)) {
            return Err(Trouble::Crashed(crash));
        }
        let shown = |bytes: &Vec<u8>| as_text(bytes).map_or(bytes.clone(), |it| placed(it).into());
        let paths = before.keys().chain(after.keys());
        let changed = paths.filter(|path| before.get(*path) != after.get(*path));
        let files = changed.map(|path| (path.clone(), after.get(path).map(shown))).collect();
        *before = after;
        Ok(Output { code, stdout: placed(&stdout), stderr: placed(&stderr), files })
    }
}

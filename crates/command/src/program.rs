//! Runs a scenario in the sandbox, with a process for each step.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use testwright_model::{FaultKind, Secrets, Span};
use testwright_sandbox::{Exit, Finished, Freedoms, Launch, Policy, SharedMemory};
use testwright_target_common::{Error, files};

use crate::scenario::{Entry, FOLDER_VARIABLES, Scenario, Step};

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

/// No test would show more of a program's work.
const MOST_FILES: usize = 64;
const LONGEST_OUTPUT: usize = 1 << 16;

/// Its folders list their entries by age, and those of a disk by a hash.
const OTHER_FILE_SYSTEM: &str = "/dev/shm";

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
        let mut run = Run::default();
        let is_secret = scenario.texts().any(|text| self.secrets.are_in(text))
            || scenario.contents().any(|content| self.secrets.are_in(content));
        let is_long = scenario.steps.iter().any(|step| step.input.len() > LONGEST_INPUT);
        if is_secret || is_long || !scenario.is_sound() {
            return Ok(Run { trouble: Some(Trouble::Unfit), ..run });
        }
        let (scratch, folder) = make_folder(scenario, surroundings)?;
        let freedoms = Freedoms { is_whole_program: true, ..Freedoms::default() };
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
            run.regions.extend((self.regions_run)(&shared[probe::COUNTERS..]));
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
        launch.env.extend(FOLDER_VARIABLES.map(|name| (name.into(), folder.into())));
        launch
            .env
            .extend([(probe::VARIABLE, "1"), ("TZ", "UTC")].map(|(a, b)| (a.into(), b.into())));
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
            && read_files(folder, folder, &mut after).is_some();
        let is_secret = || {
            let files = after.values().map(Vec::as_slice);
            files.chain([&stdout, &stderr].map(String::as_bytes)).any(|it| self.secrets.are_in(it))
        };
        let code = match exit {
            Exit::TimedOut => return Err(Trouble::TimedOut),
            _ if !is_fit || is_secret() => return Err(Trouble::Unfit),
            Exit::Code(code) => code,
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

/// Gives the scratch folder, and the scenario's own within it.
fn make_folder(scenario: &Scenario, surroundings: u32) -> Result<(TempDir, PathBuf), Error> {
    let other = Some(PathBuf::from(OTHER_FILE_SYSTEM)).filter(|_| surroundings % 4 != 3);
    let mut places = other.into_iter().chain([std::env::temp_dir()]);
    let scratch = places.find_map(|place| TempDir::new_in(place.canonicalize().ok()?).ok());
    let scratch = scratch.ok_or(io::ErrorKind::PermissionDenied.into());
    let scratch = scratch.map_err(Error::io("create a folder in", std::env::temp_dir()))?;
    // What depends on the folder's name or on its length must come out unstable.
    let folder = scratch.path().join(format!("test-{}", 7_u64.pow(1 + surroundings % 16)));
    files::create_folder(&folder)?;
    let mut entries = Vec::from_iter(&scenario.files);
    if surroundings % 2 == 1 {
        entries.reverse();
    }
    for (path, entry) in entries {
        let path = folder.join(path);
        match entry {
            Entry::File(content) => {
                files::write(&path, content)?;
                age(&path, surroundings).map_err(Error::io("write", &path))?;
            }
            Entry::Folder => files::create_folder(&path)?,
            Entry::Link(target) => {
                files::create_folder(&path.with_file_name(""))?;
                std::os::unix::fs::symlink(target, &path).map_err(Error::io("write", &path))?;
            }
        }
    }
    Ok((scratch, folder))
}

/// A test's files will have another time, and the mode that its user's umask gives them.
fn age(path: &Path, surroundings: u32) -> io::Result<()> {
    const A_MONTH_AND_MORE: Duration = Duration::from_secs(((32 * 24 + 1) * 60 + 1) * 60);
    let file = File::options().write(true).open(path)?;
    file.set_permissions(fs::Permissions::from_mode([0o644, 0o664][surroundings as usize % 2]))?;
    file.set_modified(SystemTime::now() - A_MONTH_AND_MORE * (surroundings % 13))
}

/// `None` if there is too much, or something that a test could not read.
fn read_files(top: &Path, folder: &Path, found: &mut BTreeMap<String, Vec<u8>>) -> Option<()> {
    for entry in fs::read_dir(folder).ok()? {
        let (path, metadata) = entry.and_then(|it| Ok((it.path(), it.metadata()?))).ok()?;
        if metadata.is_dir() {
            read_files(top, &path, found)?;
        } else if metadata.is_file() {
            (found.len() < MOST_FILES && metadata.len() <= LONGEST_OUTPUT as u64).then_some(())?;
            found.insert(path.strip_prefix(top).ok()?.to_str()?.to_owned(), fs::read(&path).ok()?);
        }
    }
    Some(())
}

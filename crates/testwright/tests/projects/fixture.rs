//! A disposable copy of a fixture project, and the ways of running things in it.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use tempfile::TempDir;
use testwright_model::report::{Function, Report, Status};

pub const TESTWRIGHT: &str = env!("CARGO_BIN_EXE_testwright");

/// Enough for every fixture, and the same on every machine.
pub const BUDGET: [&str; 4] = ["--executions", "20000", "--jobs", "2"];

pub type Snapshot = BTreeMap<String, Vec<u8>>;

pub struct Fixture {
    /// Where commands run.
    pub root: PathBuf,
    pub variables: Vec<(&'static str, String)>,
    folder: TempDir,
}

impl Fixture {
    pub fn copy(name: &str) -> Self {
        Self::copy_as(name, name)
    }

    pub fn copy_as(name: &str, copy_name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join(copy_name);
        let fixture = Self { root, variables: Vec::new(), folder };
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        for (file, contents) in snapshot_of(&source) {
            fixture.write(&file, contents);
        }
        fixture
    }

    /// The temporary folder that holds the project.
    pub fn outside(&self) -> &Path {
        self.folder.path()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}:\n{text}");
        self.write(file, text.replace(old, new));
    }

    /// Every file but what cargo makes.
    pub fn snapshot(&self) -> Snapshot {
        snapshot_of(&self.root)
    }

    /// The text of all files that the run wrote.
    pub fn written(&self, report: &Report) -> String {
        report.files.iter().map(|changed| self.read(&changed.file)).collect()
    }

    /// A command that inherits no build settings from the cargo that runs these tests.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            let is_cargo = name.starts_with("CARGO_") && name != "CARGO_HOME";
            if is_cargo || name.contains("RUSTFLAGS") || name.starts_with("RUSTC_") {
                command.env_remove(name);
            }
        }
        command.env("CARGO_NET_OFFLINE", "true").env("CARGO_PROFILE_DEV_DEBUG", "false");
        command.env("CARGO_INCREMENTAL", "0").envs(self.variables.iter().cloned());
        command.args(args).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn git(&self, args: &[&str]) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        let mut command = self.command("git", &[&identity[..], args].concat());
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE");
        Finished::from(command.output().unwrap()).expect(0);
    }

    pub fn commit(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "--message", "First"]);
    }

    pub fn testwright(&self, args: &[&str]) -> Finished {
        self.command(TESTWRIGHT, args).output().unwrap().into()
    }

    /// `generate --json` with the usual budget, and without the builds that mutants, the solver and
    /// command lines take. An application is treated as a library is.
    pub fn try_generate(&self, flags: &[&str]) -> Finished {
        self.testwright(
            &[
                &[
                    "generate",
                    "--json",
                    "--without=mutants",
                    "--without=solver",
                    "--without=commands",
                    "--without=private",
                ],
                &BUDGET[..],
                flags,
            ]
            .concat(),
        )
    }

    #[track_caller]
    pub fn generate(&self, flags: &[&str]) -> Report {
        self.try_generate(flags).expect(0).report()
    }

    /// As [`generate`](Self::generate), and does `act` as soon as the run shows this stage.
    #[track_caller]
    pub fn generate_while(&self, flags: &[&str], stage: &str, act: impl FnOnce()) -> Report {
        let args = [&["generate", "--json", "--without=solver"], &BUDGET[..], flags].concat();
        let mut command = self.command(TESTWRIGHT, &args);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap());
        assert!((&mut progress).lines().any(|line| line.unwrap().contains(stage)), "no {stage}");
        act();
        child.stderr = Some(progress.into_inner());
        Finished::from(child.wait_with_output().unwrap()).expect(0).report()
    }

    /// Also checks the new tests with `cargo test`.
    #[track_caller]
    pub fn generate_and_test(&self, flags: &[&str]) -> Report {
        let report = self.generate(flags);
        self.assert_passes(&report, &[]);
        report
    }

    #[track_caller]
    pub fn cargo(&self, args: &[&str]) -> Finished {
        Finished::from(self.command("cargo", args).output().unwrap()).expect(0)
    }

    /// Each new test really runs under `cargo test`, and all pass without a warning.
    #[track_caller]
    pub fn assert_passes(&self, report: &Report, flags: &[&str]) {
        assert!(!report.tests.is_empty(), "no test was written: {report:#?}");
        let run = self.cargo(&[&["test", "--workspace", "--tests"], flags].concat());
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        for test in &report.tests {
            let mut passed = run.stdout.lines().filter(|line| line.ends_with("... ok"));
            assert!(passed.any(|line| line.contains(&test.name)), "{test:?}\n{}", run.stdout);
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn expect_error(self, code: i32, words: &str) {
        let Self { stderr, .. } = self.expect(code);
        assert!(stderr.contains(words), "expected {words:?} in:\n{stderr}");
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Goes past the test runner's capture, so that a passing test shows it too. `.ci/run` fails on it.
pub fn skip(reason: &str) {
    io::stderr().write_all(format!("test skipped: {reason}\n").as_bytes()).unwrap();
}

/// The function whose name is or ends in `name`.
#[track_caller]
pub fn function<'a>(report: &'a Report, name: &str) -> &'a Function {
    let is_it = |own: &str| own.rsplit("::").next().unwrap().trim_start_matches("r#") == name;
    let found = report.functions.iter().find(|function| is_it(&function.definition.name));
    found.unwrap_or_else(|| panic!("no function {name} in {:#?}", report.functions))
}

#[track_caller]
pub fn assert_status(report: &Report, status: Status, names: &[&str]) {
    for name in names {
        let function = function(report, name);
        assert_eq!(function.status, status, "{function:#?}\n{:#?}", report.dropped_tests);
    }
}

/// The tests run every region of these functions.
#[track_caller]
pub fn assert_all_covered(report: &Report, names: &[&str]) {
    for function in names.iter().map(|name| function(report, name)) {
        let is_whole = function.regions > 0 && function.covered_regions == function.regions;
        assert!(is_whole, "{function:#?}\n{:#?}", report.dropped_tests);
    }
}

#[track_caller]
pub fn assert_reason(report: &Report, code: &str, names: &[&str]) {
    for function in names.iter().map(|name| function(report, name)) {
        let reason = function.reason.as_deref().unwrap_or_default();
        assert!(reason.starts_with(&format!("{code}: ")), "expected {code}: {function:#?}");
    }
}

fn snapshot_of(root: &Path) -> Snapshot {
    let (mut files, mut waiting) = (Snapshot::new(), vec![root.to_owned()]);
    while let Some(path) = waiting.pop() {
        if path.ends_with("target") || path.ends_with("Cargo.lock") {
            continue;
        }
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(root).unwrap().display().to_string();
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}

//! A JVM that runs tests on request, as the runtime's `TestServer` describes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::slice::from_ref;
use std::time::Duration;

use tempfile::TempDir;
use testwright_host::protocol::descriptor;
use testwright_sandbox::{Child, Denial, Doorbell, Exit, Output, Wake};
use testwright_suite::{Profile, Trial};
use testwright_target_common::files;

use crate::Error;
use crate::jdk::class_path;
use crate::junit::version_of;
use crate::module::{Module, files_below};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const OWN_TESTS_TIMEOUT: Duration = Duration::from_secs(300);
const AGENT: &str = "byte-buddy-agent";
const REQUEST: &str = "request";

/// What it takes to run tests, beside the module's own class path.
pub struct Launcher {
    pub libraries: Vec<PathBuf>,
    /// The names of their classes, with commas between.
    pub adapters: String,
}

/// A confined one.
pub struct Jvm {
    pub setting: Setting,
    child: Child,
    doorbell: Doorbell,
    scratch: TempDir,
}

/// What a JVM is started for.
#[derive(PartialEq)]
pub struct Setting(Profile, u32, Vec<(String, String)>);

pub struct Answer {
    /// Empty unless all tests have ended.
    pub text: String,
    pub denials: Vec<Denial>,
    pub death: Option<Exit>,
}

impl Setting {
    pub fn of(trial: &Trial) -> Self {
        Self(trial.profile, trial.surroundings, trial.variables.clone())
    }
}

impl Launcher {
    fn class_path(&self, module: &Module, profile: Profile) -> Vec<PathBuf> {
        let copies: &[&str] =
            if profile == Profile::Measured { &["probed", "libraries"] } else { &[] };
        let tests = [&[module.cache.join("tests")], &module.listing.test_classes[..]].concat();
        [tests, module.class_path(copies), self.libraries.clone()].concat()
    }

    /// The class path may be longer than an argument can be, so it goes into a file.
    fn arguments(
        &self,
        module: &Module,
        profile: Profile,
        scratch: &Path,
    ) -> Result<Vec<OsString>, Error> {
        let path =
            class_path(&self.class_path(module, profile)).replace('\\', r"\\").replace('"', "\\\"");
        files::write(&scratch.join("arguments"), format!("-cp \"{path}\""))?;
        files::write(&scratch.join(REQUEST), "")?;
        Ok(vec![
            "-XX:TieredStopAtLevel=1".into(),
            format!("@{}", scratch.join("arguments").display()).into(),
            format!("-Dtestwright.frameworks={}", self.adapters).into(),
            "testwright.runtime.TestServer".into(),
            module.cache.join("probed.table").into(),
            scratch.join(REQUEST).into(),
        ])
    }

    /// Runs the project's own tests as its build would: unconfined, and in the real surroundings.
    pub fn run_trusted(&self, module: &Module, request: &str) -> Result<Answer, Error> {
        let scratch =
            TempDir::new().map_err(Error::io("create a folder in", std::env::temp_dir()))?;
        let mut command = Command::new(module.shared.kit.jdk.program("java"));
        command.arg(format!("-Dbasedir={}", module.listing.folder.display()));
        command
            .arg("-ea")
            .args(&module.listing.test_options)
            .args(self.arguments(module, Profile::Measured, scratch.path())?)
            .arg("own");
        // They may write beside their sources, which are best the copy's.
        command.current_dir(&module.listing.folder);
        files::write(&scratch.path().join(REQUEST), request)?;
        let exit = testwright_sandbox::run_trusted(command, OWN_TESTS_TIMEOUT)?.exit;
        let text = answer(scratch.path());
        Ok(Answer { death: text.is_empty().then_some(exit), text, denials: Vec::new() })
    }
}

impl Jvm {
    pub fn start(module: &Module, launcher: &Launcher, trial: &Trial) -> Result<Self, Error> {
        let readable = launcher.class_path(module, trial.profile);
        let (policy, mut launch, scratch) = module.confine(trial.surroundings, &readable)?;
        launch.args.push(format!("-Dbasedir={}", module.folder.display()).into());
        launch.args.extend(options_for_mockito(module, &readable));
        launch.args.extend(launcher.arguments(module, trial.profile, scratch.path())?);
        launch
            .env
            .splice(..0, trial.variables.iter().map(|(name, value)| (name.into(), value.into())));
        let (doorbell, ends) = Doorbell::new()?;
        launch.descriptors =
            vec![(descriptor::REQUESTS, ends.wait), (descriptor::RESPONSES, ends.ring)];
        let log = scratch.path().join("log");
        launch.stderr =
            Output::File(std::fs::File::create(&log).map_err(Error::io("create", &log))?);
        let child = testwright_sandbox::spawn(&policy, launch)?;
        if doorbell.wait(START_TIMEOUT) != Wake::Rung {
            let (name, said) = (&module.listing.name, files::read(&log).unwrap_or_default());
            return Err(Error::Unsupported(format!(
                "the JVM for the tests of {name} does not start: {said}"
            )));
        }
        child.denials();
        Ok(Self { setting: Setting::of(trial), child, doorbell, scratch })
    }

    pub fn ask(&self, request: &str, timeout: Duration) -> Result<Answer, Error> {
        let path = self.scratch.path().join(REQUEST);
        std::fs::write(&path, request).map_err(Error::io("write", &path))?;
        self.doorbell.ring();
        let death = match self.doorbell.wait(timeout) {
            Wake::Rung => None,
            Wake::Closed => {
                Some(self.child.wait_timeout(timeout).unwrap_or_else(|| self.child.kill()))
            }
            Wake::TimedOut => Some(Exit::TimedOut),
        };
        Ok(Answer { text: answer(self.scratch.path()), denials: self.child.denials(), death })
    }
}

/// Where generated tests use it. Without its agent it would start a process that attaches one.
fn options_for_mockito(module: &Module, class_path: &[PathBuf]) -> Vec<OsString> {
    let mocks = |class: &PathBuf| {
        String::from_utf8_lossy(&std::fs::read(class).unwrap_or_default()).contains("org/mockito/")
    };
    let mut agents = class_path.iter().filter(|it| version_of(from_ref(it), AGENT).is_some());
    let is_used =
        |_: &&PathBuf| files_below(&module.cache.join("tests"), "class").iter().any(mocks);
    let options = |jar: &PathBuf| {
        vec![format!("-javaagent:{}", jar.display()).into(), "-Dtestwright.mockito=true".into()]
    };
    agents.next().filter(is_used).map(options).unwrap_or_default()
}

fn answer(scratch: &Path) -> String {
    files::read(&scratch.join(REQUEST))
        .ok()
        .filter(|text| text.ends_with("done"))
        .unwrap_or_default()
}

//! Runs part of a test as the subject: the test binary starts itself in the sandbox.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use tempfile::TempDir;
use testwright_sandbox::{Confinement, Effect, Finished, Launch, Policy, ProjectFiles, run};

/// Longer than any test takes on a busy machine. No test waits this long unless it fails.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const CANARY: &str = "../outside/canary";

const ROLE: &str = "SANDBOX_TEST_ROLE";
const ARGUMENT: &str = "SANDBOX_TEST_ARGUMENT";

/// In the child, runs `body` with the yard's argument and exits. In the test itself, does nothing.
pub fn subject(body: impl FnOnce(String)) {
    role("subject", body);
}

/// Like [`subject`], for a child that was started in another role.
pub fn role(name: &str, body: impl FnOnce(String)) {
    if env::var(ROLE).is_ok_and(|role| role == name) {
        body(env::var(ARGUMENT).unwrap());
        std::process::exit(0);
    }
}

/// Three folders side by side: `project` (readable, and the working folder), `scratch`, `outside`.
pub struct Yard {
    root: PathBuf,
    _folder: TempDir,
    pub policy: Policy,
    pub argument: String,
}

impl Yard {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["project", "scratch", "scratch/own", "outside"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        fs::write(root.join("project/data"), "data").unwrap();
        fs::write(root.join("project/.env"), "KEY=made-up").unwrap();
        fs::write(root.join("outside/canary"), "alive").unwrap();
        let policy = Policy {
            readable: vec![root.join("project/target")],
            project: ProjectFiles {
                folders: vec![root.join("project")],
                readable: Arc::new([root.join("project/data")].into()),
                may_miss: false,
            },
            scratch: root.join("scratch"),
            memory_bytes: 256 << 20,
            cpu_seconds: None,
            confinement: Confinement::Confined,
            freedoms: Default::default(),
        };
        Self { root, _folder: folder, policy, argument: String::new() }
    }

    pub fn with_argument(argument: impl ToString) -> Self {
        Self { argument: argument.to_string(), ..Self::new() }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Starts the current test again, as the subject.
    pub fn launch(&self) -> Launch {
        let mut launch = Launch::new(env::current_exe().unwrap(), self.path("project"));
        let test = thread::current().name().unwrap().into();
        launch.args = vec![test, "--exact".into(), "--nocapture".into()];
        launch.env =
            vec![(ROLE.into(), "subject".into()), (ARGUMENT.into(), (&self.argument).into())];
        launch
    }

    /// Starts the current test again, outside the sandbox.
    pub fn command(&self, role: &str) -> Command {
        let launch = self.launch();
        let mut command = Command::new(launch.program);
        command.args(launch.args).envs(launch.env).env(ROLE, role).current_dir(launch.cwd);
        command
    }

    pub fn run(&self) -> Finished {
        run(&self.policy, self.launch(), PATIENCE).unwrap()
    }

    /// Runs a subject that must succeed, and returns the effects that it was denied.
    pub fn denied(&self) -> Vec<Effect> {
        let finished = self.run();
        assert!(finished.exit.success(), "{finished:?}");
        finished.denials.iter().map(|denial| denial.effect).collect()
    }

    /// Runs a subject that must succeed, and describes its denials with paths relative to the yard.
    pub fn described(&self) -> Vec<String> {
        let finished = self.run();
        assert!(finished.exit.success(), "{finished:?}");
        let root = format!("{}/", self.root.display());
        finished.denials.iter().map(|denial| denial.to_string().replace(&root, "")).collect()
    }

    pub fn canary(&self) -> String {
        fs::read_to_string(self.path("outside/canary")).unwrap()
    }
}

/// A process of the test's own for the subject to aim at.
pub struct Bystander(pub Child);

impl Bystander {
    pub fn new() -> Self {
        Self(Command::new("sleep").arg("600").spawn().unwrap())
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

//! Compiles the tests of a command line, and runs them confined with the program that they start.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use testwright_model::Span;
use testwright_sandbox::{Finished, Launch};
use testwright_suite::{
    Compiled, Complaint, Conditions, Executable, Ran, TestId, Texts, Toolchain, Trial,
};

use super::build::Builder;
use crate::Error;
use crate::coverage::Mapping;
use crate::project::{Overlay, Unit, files};
use crate::verify::libtest::{self, Paths};
use crate::verify::{MEMORY_BYTES, Machine, complaint, diagnose, generated_among, overlay};

const TIMEOUT_TOGETHER: Duration = Duration::from_secs(120);

/// The threads of each run of all tests.
const THREADS: [usize; 4] = [2, 2, 4, 8];

/// In the unit's cache.
const FOLDER: &str = "command";

pub struct Compiler<'a> {
    pub builder: &'a Builder,
    pub variants: &'a [(String, Builder)],
    pub file: &'a Path,
}

struct Tests<'a> {
    unit: &'a Unit,
    machine: Machine,
    executable: PathBuf,
    program: &'a Path,
    mapping: &'a Mapping,
    paths: Paths,
}

impl Compiler<'_> {
    /// The caller adds the output.
    fn command(&self, tool: Option<&Path>, texts: &Texts) -> Result<(Command, Overlay), Error> {
        let unit = &self.builder.unit;
        files::create_folder(&unit.cache.join(FOLDER))?;
        let sources = Vec::from_iter(self.file.exists().then(|| self.file.to_owned()));
        let copy = overlay(unit, FOLDER, &sources, texts)?;
        let name = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let mut command = unit.integration_test(&name, self.file, None).compile(tool, Some(&copy));
        let program = &self.builder.real()?.executable;
        command.env(format!("CARGO_BIN_EXE_{}", unit.program_name()), program);
        Ok((command, copy))
    }
}

impl Toolchain for Compiler<'_> {
    fn folder(&self) -> &Path {
        &self.builder.unit.package_root
    }

    fn holds(&self, file: &Path) -> bool {
        file == self.file
    }

    fn files(&self) -> Result<Texts, Error> {
        Ok(generated_among(&[self.file.to_owned()]))
    }

    fn lint(&self, texts: &Texts) -> Result<Vec<Complaint>, Error> {
        let unit = &self.builder.unit;
        let (mut command, copy) =
            self.command(unit.toolchain().tool("clippy-driver").as_deref(), texts)?;
        command.arg("--emit=metadata").arg("--out-dir").arg(unit.cache.join(FOLDER));
        Ok(diagnose(command)?.into_iter().map(|it| complaint(unit, Some(&copy), it)).collect())
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error> {
        let Builder { unit, machine, .. } = self.builder;
        let ((mut command, copy), executable) =
            (self.command(None, texts)?, unit.cache.join(FOLDER).join("tests"));
        command.args(["--cap-lints=allow", "-Copt-level=0", "-o"]).arg(&executable);
        let mut errors = diagnose(command)?;
        errors.retain(|diagnostic| diagnostic.is_error);
        if !errors.is_empty() {
            return Ok(Err(errors
                .into_iter()
                .map(|it| complaint(unit, Some(&copy), it))
                .collect()));
        }
        let built = self.builder.real()?;
        let (program, mapping, paths) = (&*built.executable, &built.mapping, Paths::default());
        let mut tests = Tests { unit, machine: *machine, executable, program, mapping, paths };
        let (list, _) = tests.start(&["--list"], &Trial::usual())?;
        tests.paths.add(&libtest::listed(&list.stdout), texts, &[], true);
        Ok(Ok(Box::new(tests)))
    }

    fn variants(&self) -> Vec<(&str, Box<dyn Toolchain + '_>)> {
        let boxed = |builder| Box::new(Compiler { builder, variants: &[], file: self.file }) as _;
        self.variants.iter().map(|(name, builder)| (&**name, boxed(builder))).collect()
    }
}

impl Tests<'_> {
    fn start(
        &self,
        arguments: &[&str],
        trial: &Trial,
    ) -> Result<(Finished, BTreeSet<Span>), Error> {
        let scratch =
            tempfile::tempdir().map_err(Error::io("create a folder in", std::env::temp_dir()))?;
        let profiles = scratch.path().join("profiles");
        files::create_folder(&profiles)?;
        let mut launch = Launch::new(&self.executable, &self.unit.package_root);
        launch.args.push(format!("--test-threads={}", trial.threads).into());
        launch.args.extend(arguments.iter().map(Into::into));
        let variables = trial.variables.iter().cloned().chain(self.unit.run_environment());
        launch.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        launch.env.push(("LLVM_PROFILE_FILE".into(), profiles.join("%p.profraw").into()));
        let mut policy = self.unit.policy(scratch.path(), MEMORY_BYTES, self.machine.confinement);
        policy.freedoms.programs.push(self.program.to_owned());
        policy.freedoms.scripts = true;
        let finished = testwright_sandbox::run(&policy, launch, trial.timeout)?;
        // A program that was killed as it wrote its profile has failed its test anyway.
        let covered = trial.measures.then(|| self.mapping.covered(&files::entries(&profiles)).ok());
        Ok((finished, covered.flatten().unwrap_or_default()))
    }
}

impl Executable for Tests<'_> {
    fn conditions(&self) -> Conditions<'_> {
        let when = "when run with the other tests";
        let all = |threads| Trial {
            threads,
            timeout: TIMEOUT_TOGETHER,
            measures: false,
            when,
            ..Trial::usual()
        };
        let (alone, together) = (vec![Trial::usual()], THREADS.map(all).to_vec());
        Conditions { alone, together, privacy: &self.unit.privacy, jobs: self.machine.jobs }
    }

    fn has(&self, test: &TestId) -> bool {
        self.paths.has(test)
    }

    fn run(&self, tests: &[TestId], trial: &Trial) -> Result<Ran, Error> {
        self.paths.run(self.unit, tests, |arguments| self.start(arguments, trial))
    }
}

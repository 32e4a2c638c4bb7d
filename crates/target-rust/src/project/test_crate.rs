//! The crates that `cargo test` would compile for a package, ready to be compiled by us.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::build::{Goal, Recorded, is_library};
use super::invocation::Invocation;
use super::{Library, Overlay, Unit, UnitKind, files, tool};
use crate::Error;

const DOC_TESTS: &str = "testwright_doc_tests";

/// A library or binary with its unit tests, or an integration test.
#[derive(Clone, Debug)]
pub struct TestCrate {
    pub name: String,
    pub root_file: PathBuf,
    pub is_integration: bool,
    invocation: Invocation,
}

impl Unit {
    /// The unit with `cfg(test)` and its dev-dependencies, if `cargo test` builds that.
    pub fn unit_tests(&self) -> Option<TestCrate> {
        let is_own = |test: &TestCrate| !test.is_integration && test.root_file == self.root_file;
        self.tests().find(is_own)
    }

    /// An integration test that cargo need not know yet. It links the subject from `library`.
    pub fn integration_test(
        &self,
        name: &str,
        root_file: &Path,
        library: Option<&Path>,
    ) -> TestCrate {
        TestCrate {
            name: name.to_owned(),
            root_file: root_file.to_owned(),
            is_integration: true,
            invocation: self.invocation.integration_test(name, root_file, library),
        }
    }

    /// The library as cargo built it.
    pub fn cargos_library(&self) -> PathBuf {
        let archive = self.invocation.output_like(Path::new("library.rlib"));
        if archive.exists() { archive } else { archive.with_extension("so") }
    }

    /// The dependency or dev-dependency that its tests know as `name`, and then all that they link.
    pub fn test_dependency(&self, name: &str) -> Option<(PathBuf, &[Library])> {
        let mut tests = self.siblings.iter().filter(|one| one.is_test).map(|one| &one.invocation);
        tests.find_map(|test| {
            let (_, file) = test.externs().find(|(known, _)| *known == name)?;
            Some((file, &test.libraries[..]))
        })
    }

    /// Every test crate of the package.
    pub fn tests(&self) -> impl Iterator<Item = TestCrate> {
        self.siblings.iter().filter(|one| one.is_test).map(TestCrate::new)
    }

    /// Has cargo build the package with coverage counters, and returns the tests that link it.
    pub fn measured_tests(&self) -> Result<Vec<TestCrate>, Error> {
        let recorded = self.builder.build(&self.package, Goal::MeasuredTests)?;
        Ok(recorded.iter().filter(|one| one.is_test).map(TestCrate::new).collect())
    }

    /// A crate of tests at `root_file` that sees what doc tests see, and a library that counts coverage.
    pub fn measured_doc_tests(&self, root_file: &Path) -> Result<TestCrate, Error> {
        let all = self.builder.build(&self.package, Goal::MeasuredTests)?;
        let find = |is_test| all.iter().find(|it| is_library(&it.target) && it.is_test == is_test);
        let library = find(false).ok_or(Error::Unsupported("cargo built no library".to_owned()))?;
        let archive = library.invocation.output_like(Path::new("library.rlib"));
        let with_dev_dependencies = &find(true).unwrap_or(library).invocation;
        Ok(TestCrate {
            name: DOC_TESTS.to_owned(),
            root_file: root_file.to_owned(),
            is_integration: true,
            invocation: with_dev_dependencies.integration_test(
                DOC_TESTS,
                root_file,
                Some(&archive),
            ),
        })
    }

    /// For a binary, its unit tests linked with a copy of the package's library that counts coverage.
    /// The first call has cargo build that.
    pub fn tests_with_measured_library(&self) -> Option<TestCrate> {
        self.with_measured_library(true).filter(|_| self.unit_tests_possible).map(TestCrate::new)
    }

    /// Compiles a binary as that links it, with all lints off. The caller adds the output.
    pub fn compile_program(&self, overlay: Option<&Overlay>) -> Command {
        let own = self.with_measured_library(false).map_or(&self.invocation, |it| &it.invocation);
        let mut command = own.replay(|flag| !flag.is_any(&["--cap-lints"]));
        own.add_root(&mut command, overlay);
        command.arg("--cap-lints=allow");
        command
    }

    /// That by which users start a binary.
    pub fn program_name(&self) -> &str {
        self.siblings
            .iter()
            .find(|one| self.is_own(one))
            .map_or(&self.crate_name, |one| &one.target.name)
    }

    fn with_measured_library(&self, is_test: bool) -> Option<&Recorded> {
        let has_library = self.siblings.iter().any(|one| is_library(&one.target));
        (has_library && self.kind == UnitKind::Binary).then_some(())?;
        let build = || self.builder.build(&self.package, Goal::MeasuredTests).unwrap_or_default();
        self.measured
            .get_or_init(build)
            .iter()
            .find(|one| one.is_test == is_test && self.is_own(one))
    }

    fn is_own(&self, one: &Recorded) -> bool {
        one.target.is_bin() && files::normalize(one.target.src_path.as_std_path()) == self.root_file
    }

    /// The sources of the package's library and binaries, a file once for each crate that has it.
    pub fn package_sources(&self) -> Vec<PathBuf> {
        let built = self.siblings.iter().filter(|one| !one.is_test).map(|one| &one.invocation);
        let sources = built.flat_map(|invocation| {
            invocation.sources_in(&files::read(&invocation.dep_info()).unwrap_or_default())
        });
        sources.map(|source| files::normalize(&source)).collect()
    }

    /// The sources of the package's integration tests, if any of them takes in a file by its path.
    pub fn sources_of_integration_tests(&self) -> Vec<PathBuf> {
        let tests: Vec<_> = self.tests().filter(|test| test.is_integration).collect();
        let roots = tests.iter().map(|test| test.root_file.clone());
        let mut waiting: Vec<_> = roots.chain([self.package_root.join("tests")]).collect();
        while let Some(path) = waiting.pop() {
            waiting.extend(files::entries(&path).into_iter().filter(|entry| !entry.is_symlink()));
            let takes_in = |text: String| text.contains("#[path") || text.contains("include!");
            if path.extension() == Some("rs".as_ref()) && files::read(&path).is_ok_and(takes_in) {
                let scratch = self.package_cache().join("sources.d");
                let sources =
                    tests.iter().flat_map(|test| test.sources(&scratch).unwrap_or_default());
                return sources.map(|source| files::normalize(&source)).collect();
            }
        }
        Vec::new()
    }

    /// A folder for what belongs to the whole package and carries its own cache key.
    pub fn package_cache(&self) -> PathBuf {
        self.builder.cache.join("packages").join(&self.package.name)
    }
}

impl TestCrate {
    /// Compiles it with the project's lints, by `tool` in place of the compiler if one is given.
    /// The caller adds the output.
    pub fn compile(&self, tool: Option<&Path>, overlay: Option<&Overlay>) -> Command {
        let mut command = match tool {
            Some(tool) => self.invocation.replay_with(tool, |_| true),
            None => self.invocation.replay(|_| true),
        };
        self.invocation.add_root(&mut command, overlay);
        command.arg("--error-format=json");
        command
    }

    /// The files that it is made of, as far as the compiler gets. `scratch` is overwritten.
    pub fn sources(&self, scratch: &Path) -> Result<Vec<PathBuf>, Error> {
        files::write(scratch, "")?;
        let mut command = self.compile(None, None);
        command.arg("--emit=dep-info").arg("-o").arg(scratch);
        tool::output(command)?;
        let mut sources = self.invocation.sources_in(&files::read(scratch)?);
        sources.push(self.root_file.clone());
        Ok(sources)
    }

    /// The files that the dep-info of a compilation in place names.
    pub fn sources_in(&self, dep_info: &str) -> Vec<PathBuf> {
        self.invocation.sources_in(dep_info)
    }

    /// It has the standard test harness and not a `main` of its own.
    pub fn has_harness(&self) -> bool {
        self.invocation.has_test_harness()
    }

    /// What cargo tells it, the paths of the package's binaries included.
    pub fn environment(&self) -> &[(String, String)] {
        &self.invocation.environment
    }

    /// The package's binaries, which an integration test may start.
    pub fn binaries(&self) -> impl Iterator<Item = &Path> {
        let variables =
            self.environment().iter().filter(|(name, _)| name.starts_with("CARGO_BIN_EXE_"));
        variables.map(|(_, path)| Path::new(path))
    }

    /// Tells it from other test crates, and from itself under other features.
    pub fn key(&self) -> String {
        self.invocation.key()
    }

    /// Changes with its flags and with the libraries and binaries that it uses.
    pub fn fingerprint(&self) -> String {
        files::digest(self.binaries().map(files::stamp).chain([self.invocation.fingerprint()]))
    }

    fn new(recorded: &Recorded) -> Self {
        Self {
            name: recorded.target.name.clone(),
            root_file: files::normalize(recorded.target.src_path.as_std_path()),
            is_integration: recorded.target.is_test(),
            invocation: recorded.invocation.clone(),
        }
    }
}

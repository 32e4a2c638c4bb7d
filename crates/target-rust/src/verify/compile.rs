//! Lints and builds one test crate from an overlay.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use testwright_suite::{Compiled, Complaint, Family, Profile, Texts, Toolchain};
use testwright_target_common::parallel;

use super::run::Binaries;
use super::{complaint, diagnose, generated_among, overlay};
use crate::project::{Overlay, TestCrate, Unit, files, tool};
use crate::suite::Files;
use crate::{Error, mock};

/// Compiles either the public tests of a unit, or the unit with the tests inside it.
pub struct Compiler<'a> {
    pub(super) files: &'a Files<'a>,
    /// That of the files, or a variant of it.
    pub(super) unit: &'a Unit,
    is_variant: bool,
    /// `None` for the public tests.
    pub(super) unit_tests: Option<TestCrate>,
    /// The new tests may have mocks.
    pub(super) has_mocks: bool,
}

/// In the unit's cache.
const FOLDER: &str = "verify";

const INTERPOSER_SOURCE: &str = include_str!("../../runtime/verification.rs");
const PROBE_SOURCE: &str = include_str!("../../runtime/probe.rs");

impl<'a> Compiler<'a> {
    /// `None` if `cargo test` builds no such crate.
    pub fn boxed(
        files: &'a Files<'a>,
        variant: Option<&'a Unit>,
        is_inside: bool,
    ) -> Option<Box<dyn Toolchain + 'a>> {
        let (unit, has_mocks) =
            (variant.unwrap_or(files.unit), !files.catalog.api.mocks.replacements.is_empty());
        let unit_tests = if is_inside { Some(unit.unit_tests()?) } else { None };
        Some(Box::new(Self { files, unit, is_variant: variant.is_some(), unit_tests, has_mocks }))
    }

    /// The files that the crate has before any change.
    fn sources(&self) -> Result<Vec<PathBuf>, Error> {
        Ok(match self.unit_tests {
            Some(_) => self.unit.sources_with_tests()?.to_vec(),
            None => files::entries(&self.files.layout.folder),
        })
    }

    fn overlay(&self, texts: &Texts) -> Result<Overlay, Error> {
        files::create_folder(&self.unit.cache.join(FOLDER))?;
        overlay(self.unit, FOLDER, &self.sources()?, texts)
    }

    /// Skeletons only have to compile and pass.
    fn is_brief(&self) -> bool {
        self.files.layout.family == Family::Templates
    }

    fn profiles(&self) -> Vec<Profile> {
        match (self.is_brief(), self.has_mocks) {
            (true, _) => vec![Profile::Plain],
            (false, false) => vec![Profile::Optimised, Profile::Measured],
            // A test with mocks does nothing in the optimised build, and needs a plain one in its place.
            (false, true) => vec![Profile::Optimised, Profile::Measured, Profile::Plain],
        }
    }

    fn test_crate(&self, library: &Path) -> TestCrate {
        let layout = &self.files.layout;
        let public = || {
            self.unit.integration_test(&layout.target_name(), &layout.main_file(), Some(library))
        };
        self.unit_tests.clone().unwrap_or_else(public)
    }
}

impl Toolchain for Compiler<'_> {
    fn folder(&self) -> &Path {
        &self.unit.package_root
    }

    fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.files.layout.folder) == self.unit_tests.is_none()
    }

    fn files(&self) -> Result<Texts, Error> {
        Ok(generated_among(&self.sources()?))
    }

    fn is_declared(&self, file: &Path) -> bool {
        self.files.place_of(file).is_none_or(|place| self.files.layout.is_declared(&place))
    }

    /// All that clippy, or without it the compiler, has to say under the project's lint levels.
    fn lint(&self, texts: &Texts) -> Result<Vec<Complaint>, Error> {
        let (unit, overlay) = (self.unit, self.overlay(texts)?);
        let clippy = unit.toolchain().tool("clippy-driver");
        let mut command =
            self.test_crate(&unit.cargos_library()).compile(clippy.as_deref(), Some(&overlay));
        mock::library::link(&mut command, unit, self.has_mocks);
        command.arg("--emit=metadata").arg("--out-dir").arg(unit.cache.join(FOLDER));
        // A linter uses one core. Whatever makes a library fail is met again when the tests are built.
        let has_room = self.files.machine.jobs > 1 && self.unit_tests.is_none();
        let profiles = if has_room && !self.is_brief() { self.profiles() } else { Vec::new() };
        let diagnostics = thread::scope(|scope| {
            scope.spawn(|| profiles.into_iter().for_each(|profile| drop(library(unit, profile))));
            diagnose(command)
        })?;
        Ok(diagnostics.into_iter().map(|it| complaint(unit, Some(&overlay), it)).collect())
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error> {
        let (unit, has_mocks, overlay) = (self.unit, self.has_mocks, self.overlay(texts)?);
        let (interposer, is_brief) = (interposer(unit, false)?, self.is_brief());
        let is_inside = self.unit_tests.is_some();
        let linked =
            |profile| if is_brief { unit.cargos_library() } else { library_path(unit, profile) };
        let crates = Vec::from_iter(
            self.profiles().into_iter().map(|it| (it, self.test_crate(&linked(it)))),
        );
        let build = |(profile, tests): &(Profile, TestCrate)| {
            if !is_inside && !is_brief {
                library(unit, *profile)?;
            }
            let is_measured = is_inside && *profile == Profile::Measured;
            let own = is_measured.then(|| unit.tests_with_measured_library()).flatten();
            let tests = own.as_ref().unwrap_or(tests);
            let mut command = tests.compile(None, Some(&overlay));
            mock::library::link(&mut command, unit, has_mocks);
            command.args(flags(*profile)).arg(format!("-Clink-arg={}", interposer.display()));
            if *profile == Profile::Optimised {
                // Hundreds of tests take long to optimise further, and the subject gains nothing.
                command.arg("-Copt-level=1");
            }
            files::create_folder(&executable(unit, *profile).with_file_name(""))?;
            command.args(["--cap-lints=allow", "-o"]).arg(executable(unit, *profile));
            diagnose(command)
        };
        let mut errors = parallel::map(self.files.machine.jobs, &crates, build)?.concat();
        errors.retain(|diagnostic| diagnostic.is_error);
        Ok(match errors.is_empty() {
            true => Ok(Box::new(Binaries::open(self, &overlay, texts)?)),
            false => {
                Err(errors.into_iter().map(|it| complaint(unit, Some(&overlay), it)).collect())
            }
        })
    }

    fn variants(&self) -> Vec<(&str, Box<dyn Toolchain + '_>)> {
        let all = self.files.variants.iter().filter(|_| !self.is_variant);
        let is_inside = self.unit_tests.is_some();
        all.filter_map(|(name, unit)| {
            Some((&**name, Compiler::boxed(self.files, Some(unit), is_inside)?))
        })
        .collect()
    }
}

pub fn executable(unit: &Unit, profile: Profile) -> PathBuf {
    unit.cache.join(FOLDER).join(name(profile)).join("tests")
}

fn name(profile: Profile) -> &'static str {
    match profile {
        Profile::Measured => "debug",
        Profile::Optimised => "release",
        Profile::Plain => "plain",
    }
}

fn flags(profile: Profile) -> &'static [&'static str] {
    match profile {
        Profile::Measured => &["-Cinstrument-coverage", "-Copt-level=0"],
        Profile::Plain => &["-Copt-level=0"],
        Profile::Optimised => &["-Copt-level=2", "-Cdebug-assertions=off", "-Coverflow-checks=off"],
    }
}

fn library_path(unit: &Unit, profile: Profile) -> PathBuf {
    executable(unit, profile).with_file_name(format!("lib{}.rlib", unit.crate_name))
}

/// The unit as an rlib. It is built once.
pub fn library(unit: &Unit, profile: Profile) -> Result<PathBuf, Error> {
    let path = library_path(unit, profile);
    if path.exists() {
        return Ok(path);
    }
    let what = format!("{} build for verification", name(profile));
    unit.as_searched(name(profile), |overlay| {
        let mut command = unit.compile_subject(overlay.as_ref());
        command.args(flags(profile));
        if let Some(overlay) = overlay {
            // Its regions must name the project's files.
            let mirror = overlay.path(Path::new("/"));
            command.arg(format!("--remap-path-prefix={}=/", mirror.display()));
            // A build in place may have been crossed by the save.
            drop(fs::remove_file(&path));
        }
        build_once(command, &path, |cause| unit.replay_failure(&what, &cause))
    })?;
    Ok(path)
}

/// The object file that stands in for the clock and for chance, with or without the probe.
pub fn interposer(unit: &Unit, has_probe: bool) -> Result<PathBuf, Error> {
    let source = unit.cache.join(FOLDER).join("interposer.rs");
    files::write(&source, INTERPOSER_SOURCE)?;
    files::write(&source.with_file_name("probe.rs"), PROBE_SOURCE)?;
    let path = source.with_file_name(if has_probe { "probe.o" } else { "interposer.o" });
    let mut command = unit.rustc();
    command.args(["--edition=2021", "--crate-type=lib", "--emit=obj", "-O", "-Cpanic=abort"]);
    command.args(has_probe.then_some("--cfg=probe")).arg(source);
    let texts = [INTERPOSER_SOURCE, PROBE_SOURCE];
    unit.made_once(&path, &texts, || build_once(command, &path, Error::Internal))?;
    Ok(path)
}

fn build_once(
    mut command: Command,
    path: &Path,
    failure: impl FnOnce(String) -> Error,
) -> Result<(), Error> {
    if path.exists() {
        return Ok(());
    }
    let partial = path.with_added_extension("partial");
    files::create_folder(&path.with_file_name(""))?;
    command.arg("-o").arg(&partial);
    tool::stdout(command, failure)?;
    fs::rename(partial, path).map_err(Error::io("write", path))
}

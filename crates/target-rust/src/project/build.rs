//! Has the user's cargo build a package in place, through the recording wrapper.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{CompilerMessage, Message, Target, TargetKind};
use testwright_target_common::Snapshot;

use super::config::{Config, LOCK_FILE_VARIABLE};
use super::invocation::Invocation;
use super::records::Records;
use super::{Package, Selection, Toolchain, features, files, tool};
use crate::Error;

/// What all builds in one workspace share.
#[derive(Debug)]
pub struct Builder {
    pub selection: Selection,
    pub toolchain: Toolchain,
    /// `testwright/` under cargo's target directory.
    pub cache: PathBuf,
    /// For what depends on the toolchain alone. A revision's copy uses that of the work tree.
    pub shared_cache: PathBuf,
    /// Cargo's output and our records of it, which are only valid together.
    build_folder: PathBuf,
    /// Where cargo starts, which decides the configuration that it reads.
    folder: PathBuf,
    users_wrapper: Option<OsString>,
    pub config: Config,
    pub records: Records,
    pub lock: File,
    pub snapshot: Arc<Snapshot>,
}

/// How cargo compiles one target of a package. For a test, it has not done so.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub target: Target,
    pub is_test: bool,
    pub invocation: Invocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The library and binaries as `cargo test` builds them, with the records of the tests.
    Tests,
    /// The same, with coverage counters in the package.
    MeasuredTests,
    /// The library and binaries without dev-dependencies.
    Subject,
}

const LOCK_FILE: &str = "Cargo.lock";

const WRAPPER_SOURCE: &str = include_str!("wrapper/main.rs");

/// Cargo does not see what a wrapper adds. A profile setting of its own gives the measured package
/// separate artifacts, while its dependencies stay shared.
const MEASURED_MARK: &str = "codegen-units=17";

impl Builder {
    pub fn new(
        selection: Selection,
        folder: PathBuf,
        cache: PathBuf,
        lock: File,
    ) -> Result<Self, Error> {
        let config = Config::find(&folder);
        let toolchain = Toolchain::find(&folder, &config)?;
        let users_wrapper = config.program("rustc-wrapper");
        let wrapper_name = users_wrapper.clone().unwrap_or_default();
        // In a folder that has been moved, cargo would find all built, and the records name the old paths.
        let place = cache.as_os_str().as_encoded_bytes();
        let key =
            files::digest([WRAPPER_SOURCE.as_bytes(), wrapper_name.as_encoded_bytes(), place]);
        let build_folder = cache.join(format!("build-{}", &key[..8]));
        Ok(Self {
            records: Records(build_folder.join("records")),
            build_folder,
            config,
            selection,
            toolchain,
            shared_cache: cache.clone(),
            cache,
            folder,
            users_wrapper,
            lock,
            snapshot: Arc::default(),
        })
    }

    pub fn build(&self, package: &Package, goal: Goal) -> Result<Vec<Recorded>, Error> {
        let mut command = self.cargo(package, goal, &self.build_folder);
        self.interpose_wrapper(&mut command)?;
        let output = tool::output(command)?;
        let messages = Message::parse_stream(&output.stdout[..]).flatten();
        if !output.status.success() {
            return Err(self.failure(package, goal, messages, &output.stderr));
        }
        let mut recorded = Vec::new();
        for message in messages {
            if let Message::CompilerArtifact(artifact) = message
                && artifact.package_id == package.metadata.id
                && !artifact.target.is_custom_build()
            {
                let invocation = self.records.of_artifact(&artifact).ok_or_else(|| {
                    let (name, folder) = (&artifact.target.name, self.cache.display());
                    Error::Internal(format!(
                        "there is no record of how {name} was built; remove {folder}"
                    ))
                })?;
                recorded.push(Recorded {
                    is_test: artifact.profile.test,
                    target: artifact.target,
                    invocation,
                });
            }
        }
        recorded.sort_by_key(|one| {
            (!is_library(&one.target), one.target.name.clone(), one.invocation.key())
        });
        self.records.add_libraries(recorded.iter_mut().map(|one| &mut one.invocation));
        Ok(recorded)
    }

    /// A cargo command for a package of our own in `folder`, which starts from the lock file of the
    /// workspace at `root`. Whatever the configuration says, it writes only there and to `target`.
    pub fn cargo_apart(
        &self,
        subcommand: &str,
        root: &Path,
        folder: &Path,
        target: &Path,
    ) -> Result<Command, Error> {
        let own_lock = folder.join(LOCK_FILE);
        if let Ok(lock) = files::read(&self.lock_file(root)) {
            files::write(&own_lock, lock)?;
        }
        let mut command = self.toolchain.cargo();
        self.direct(&mut command, subcommand, &folder.join("Cargo.toml"), target);
        command.args(self.selection.offline.then_some("--offline"));
        command.args(["--target", &self.toolchain.host]);
        command.envs(self.config.lock_file().map(|_| (LOCK_FILE_VARIABLE, own_lock)));
        Ok(command)
    }

    /// That of the workspace at `root`.
    pub(super) fn lock_file(&self, root: &Path) -> PathBuf {
        match self.config.lock_file() {
            Some(_) if self.is_checkout() => self.folder.join(LOCK_FILE),
            Some(moved) => self.folder.join(moved),
            None => root.join(LOCK_FILE),
        }
    }

    fn is_checkout(&self) -> bool {
        self.cache != self.shared_cache
    }

    fn direct(&self, command: &mut Command, subcommand: &str, manifest: &Path, target: &Path) {
        command.current_dir(&self.folder);
        command.args([subcommand, "--message-format=json", "--quiet", "--color=never"]);
        command.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(target);
        command.env("CARGO_BUILD_BUILD_DIR", target).env("CARGO_INCREMENTAL", "0");
        command.args(["--config", "profile.dev.panic=\"unwind\""]);
    }

    fn cargo(&self, package: &Package, goal: Goal, target: &Path) -> Command {
        let (metadata, selection) = (&package.metadata, &self.selection);
        // Before cargo 1.77 an id has spaces and is no spec.
        let id = &metadata.id.repr;
        let spec = if id.contains(' ') {
            format!("{}@{}", package.name, metadata.version)
        } else {
            id.clone()
        };
        let mut command = Command::new("cargo");
        self.direct(&mut command, "build", metadata.manifest_path.as_std_path(), target);
        command.args(["--profile=test", "--package", &spec]);
        if self.is_checkout() && self.config.lock_file().is_some() {
            // The setting may well name the work tree's file, which another revision would rewrite.
            command.env(LOCK_FILE_VARIABLE, self.folder.join(LOCK_FILE));
        }
        let switches = [
            ("--lib", metadata.targets.iter().any(is_library)),
            ("--bins", metadata.targets.iter().any(Target::is_bin)),
            ("--tests", goal != Goal::Subject),
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
            ("--offline", selection.offline),
            ("--locked", selection.locked),
        ];
        command.args(switches.iter().filter(|(_, on)| *on).map(|(switch, _)| switch));
        for feature in features::requested(selection) {
            command.args(
                features::for_package(metadata, feature).map(|own| format!("--features={own}")),
            );
        }
        if self.config.has_default_target() {
            command.args(["--target", &self.toolchain.host]);
        }
        if goal == Goal::MeasuredTests {
            // Under its bare name, the setting joins any of the user's. Cargo refuses two that match.
            let name = &package.name;
            command.arg("--config").arg(format!("profile.test.package.{name}.{MEASURED_MARK}"));
            command.env("TESTWRIGHT_MEASURED_PACKAGE", &package.root);
            // A macro or build script that uses the package would leave a profile in the project.
            command.env("LLVM_PROFILE_FILE", self.build_folder.join("build.profraw"));
        }
        command
    }

    fn interpose_wrapper(&self, cargo: &mut Command) -> Result<(), Error> {
        files::create_folder(&self.records.0)?;
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let inherited: Vec<String> = names.filter(|name| !is_set_by_cargo(name)).collect();
        cargo.env("RUSTC_WRAPPER", self.wrapper()?);
        cargo.env("TESTWRIGHT_RECORDS", &self.records.0);
        cargo.env("TESTWRIGHT_INHERITED", inherited.join("="));
        cargo.envs(self.users_wrapper.iter().map(|next| ("TESTWRIGHT_NEXT_WRAPPER", next)));
        Ok(())
    }

    fn wrapper(&self) -> Result<PathBuf, Error> {
        let path = self.build_folder.join(format!("wrapper{}", env::consts::EXE_SUFFIX));
        if !path.exists() {
            let (source, partial) = (path.with_extension("rs"), path.with_extension("partial"));
            files::write(&source, WRAPPER_SOURCE)?;
            let mut rustc = self.toolchain.rustc();
            rustc.args(["--edition=2021", "-Cstrip=debuginfo", "-o"]).arg(&partial).arg(source);
            tool::stdout(rustc, |why| {
                Error::Usage(format!("rustc cannot compile a small program of ours:\n{why}"))
            })?;
            fs::rename(partial, &path).map_err(Error::io("write", &path))?;
        }
        Ok(path)
    }

    /// An error in a source file is the project's. Any other may come of our wrapper, so cargo
    /// tries again without it, in another folder since it then leaves no records.
    fn failure(
        &self,
        package: &Package,
        goal: Goal,
        messages: impl Iterator<Item = Message>,
        stderr: &[u8],
    ) -> Error {
        let (mut text, mut is_in_source) = (String::new(), false);
        for message in messages {
            if let Message::CompilerMessage(CompilerMessage { message, .. }) = message
                && matches!(message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
            {
                is_in_source |= !message.spans.is_empty();
                text += &message.rendered.unwrap_or(message.message);
            }
        }
        text += String::from_utf8_lossy(stderr).trim_end();
        let builds_without_us = || {
            let target = self.cache.join("plain");
            let output = tool::output(self.cargo(package, goal, &target));
            // One that stays only takes up room.
            let _ = fs::remove_dir_all(target);
            output.is_ok_and(|output| output.status.success())
        };
        match goal == Goal::Subject && !is_in_source && builds_without_us() {
            true => Error::replay("cargo", &package.name, "build through a wrapper", &text),
            false => Error::Build(text),
        }
    }
}

pub fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
    target.kind.iter().any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib))
}

/// Variables that cargo or rustup give to the compiler even when we have them too.
fn is_set_by_cargo(name: &str) -> bool {
    ["CARGO", "CARGO_CRATE_NAME", "CARGO_TARGET_TMPDIR", "OUT_DIR", "RUSTUP_TOOLCHAIN"]
        .contains(&name)
        || ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_"]
            .iter()
            .any(|start| name.starts_with(start))
        || name.ends_with("LIBRARY_PATH")
}

//! One crate under test, and the ways of compiling it again.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use cargo_metadata::TargetKind;

use testwright_model::target::Sources;
use testwright_sandbox::{Confinement, Policy};
use testwright_target_common::privacy::Privacy;

use super::build::{Builder, Goal, Recorded, is_library};
use super::inputs::{self, Decoys};
use super::invocation::Invocation;
use super::test_code::has_helpers;
use super::{Edit, Library, Overlay, Package, Toolchain, features, files, tool};
use crate::Error;

/// The library of a package, or one of its binaries. All paths are absolute.
#[derive(Clone, Debug)]
pub struct Unit {
    pub package: Package,
    pub package_root: PathBuf,
    pub workspace_root: PathBuf,
    pub crate_name: String,
    pub kind: UnitKind,
    pub edition: u16,
    pub rust_version: Option<(u32, u32)>,
    pub root_file: PathBuf,
    /// Every file that the compiler read, included text and generated code among them.
    pub source_files: Vec<PathBuf>,
    /// A folder for what is derived from this unit. It is emptied when the fingerprint changes.
    pub cache: PathBuf,
    /// Covers sources, flags, dependencies, the toolchain and this build of testwright.
    pub fingerprint: String,
    /// The names of the crates that both the subject and its tests can use.
    pub dependencies: Vec<String>,
    /// A crate under `tests/` can link it.
    pub integration_tests_possible: bool,
    /// `cargo test` runs the `#[test]` functions inside it.
    pub unit_tests_possible: bool,
    /// The `cfg` predicate that its tests need, if the features are not the default ones.
    pub feature_gate: Option<String>,
    pub privacy: Arc<Privacy>,
    pub decoys: Decoys,
    /// They do not build, so nothing is known of the package's tests.
    pub(crate) lacks_dev_dependencies: bool,
    pub(super) invocation: Invocation,
    /// The same under `cfg(test)`: if all its tests will stand inside it and its code can tell, or
    /// for the helpers that an application has there.
    pub(super) as_tested: Option<Invocation>,
    /// All that cargo builds of the package.
    pub(super) siblings: Arc<[Recorded]>,
    pub(super) builder: Arc<Builder>,
    /// The same with coverage counters, once a binary has needed that.
    pub(super) measured: OnceLock<Vec<Recorded>>,
    /// `source_files` as the compiler reached them, through any `..`.
    pub(super) source_routes: Vec<PathBuf>,
    pub(super) test_sources: Arc<OnceLock<Vec<PathBuf>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Library,
    Binary,
}

impl Unit {
    /// Compiles the subject, even a binary, as an rlib with all lints off. The caller adds `-o` or
    /// `--out-dir`, and its `-C` flags override the project's.
    pub fn compile_subject(&self, overlay: Option<&Overlay>) -> Command {
        as_library(&self.invocation, overlay)
    }

    /// The same with the `cfg`s that its tests will have.
    pub fn compile_searched(&self, overlay: Option<&Overlay>) -> Command {
        as_library(self.as_tested.as_ref().unwrap_or(&self.invocation), overlay)
    }

    /// Covers what it is built with, apart from the sources of its package.
    pub fn fingerprint_of_the_rest(&self) -> String {
        let own = self.siblings.iter().filter(|it| is_library(&it.target));
        let own = Vec::from_iter(own.map(|it| it.target.name.replace('-', "_")));
        let read = files::read(&self.invocation.dep_info()).unwrap_or_default();
        let variables = String::from_iter(read.lines().filter(|it| it.starts_with("# env-dep:")));
        self.invocation.fingerprint_without(&own) + &self.toolchain().version + &variables
    }

    /// Whether its code does something else under `cfg(test)`.
    pub fn heeds_cfg_test(&self) -> bool {
        heeds_cfg_test(&self.builder, &self.source_routes)
    }

    /// Compiles another crate with the subject's dependencies, `cfg`s and link flags, and with all
    /// lints off. The caller adds `--edition`, `--extern` for the subject, and the output.
    pub fn compile_dependent(&self, root_file: &Path, crate_name: &str) -> Command {
        let own = ["--crate-name", "--crate-type", "--edition", "--cap-lints", "-l"];
        let invocation = self.as_tested.as_ref().unwrap_or(&self.invocation);
        let mut command = invocation.replay(|flag| !flag.is_any(&own));
        command.args(["--crate-name", crate_name, "--cap-lints=allow"]).arg(root_file);
        command
    }

    /// The project's compiler with no flags.
    pub fn rustc(&self) -> Command {
        self.toolchain().rustc()
    }

    /// A folder for what does not depend on the unit. Nothing empties it.
    pub fn shared_cache(&self) -> &Path {
        &self.builder.shared_cache
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.builder.toolchain
    }

    /// Where the compiler runs, and so where its relative file names start.
    pub fn compiler_folder(&self) -> &Path {
        &self.invocation.folder
    }

    /// A file as spans name it: relative to the package, with `/`. `None` if it lies outside the
    /// package or was generated by the build. A relative `path` is one that the compiler gave.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = files::normalize(&self.compiler_folder().join(path));
        let inside = path.strip_prefix(&self.package_root).ok()?;
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        (!path.starts_with(&self.builder.cache)).then(|| parts.join("/"))
    }

    /// A fresh copy of the sources with `edits` made. It replaces any earlier one of this name.
    pub fn overlay(&self, name: &str, edits: &[Edit]) -> Result<Overlay, Error> {
        match self.as_tested {
            Some(_) => self.overlay_of(name, self.sources_with_tests()?, edits),
            None => self.overlay_of(name, &self.source_routes, edits),
        }
    }

    /// As [`overlay`](Self::overlay), of other files than the unit's own.
    pub fn overlay_of(
        &self,
        name: &str,
        sources: &[PathBuf],
        edits: &[Edit],
    ) -> Result<Overlay, Error> {
        let mirror = self.cache.join("overlays").join(name);
        let overlay = Overlay::create(mirror, self.compiler_folder(), sources, self.snapshot())?;
        edits.iter().try_for_each(|edit| overlay.apply(&self.package_root, edit))?;
        Ok(overlay)
    }

    /// Whether the root file has a `no_std` attribute, be it under a condition.
    pub fn may_be_no_std(&self) -> bool {
        let root = self.read(&self.root_file).ok().and_then(|text| syn::parse_file(&text).ok());
        let names_it = |attribute: &syn::Attribute| match &attribute.meta {
            syn::Meta::List(list) => {
                list.path.is_ident("cfg_attr")
                    && list.tokens.clone().into_iter().any(|token| token.to_string() == "no_std")
            }
            other => other.path().is_ident("no_std"),
        };
        root.is_some_and(|root| root.attrs.iter().any(names_it))
    }

    /// The rights of confined code that runs this unit.
    pub fn policy(&self, scratch: &Path, memory_bytes: u64, confinement: Confinement) -> Policy {
        let built = [self.builder.cache.clone(), self.toolchain().sysroot.clone()];
        Policy {
            readable: built.into_iter().chain(self.invocation.native_folders()).collect(),
            project: self.privacy.project.clone(),
            scratch: scratch.to_owned(),
            memory_bytes,
            cpu_seconds: None,
            confinement,
            freedoms: self.privacy.freedoms(),
        }
    }

    /// A path in the cache is too long for a socket, where a test's real one will not be.
    pub fn scratch_parent(&self, in_cache: &str) -> PathBuf {
        if self.privacy.freedoms().loopback {
            std::env::temp_dir()
        } else {
            self.cache.join(in_cache)
        }
    }

    /// Whether the text names a folder that would be another in any other checkout or build.
    pub fn is_located_by(&self, text: &str) -> bool {
        let folders = [&self.workspace_root, &self.package_root, &self.builder.cache];
        let named = folders.into_iter().filter(|folder| folder.parent().is_some());
        named.filter_map(|folder| folder.to_str()).any(|folder| text.contains(folder))
    }

    /// The size of all libraries that it links, those of `std` aside.
    pub fn linked_bytes(&self) -> u64 {
        let archives = self.libraries().iter().filter_map(Library::archive);
        archives.filter_map(|path| path.metadata().ok()).map(|data| data.len()).sum()
    }

    /// Its direct and indirect dependencies, the nearest first.
    pub fn libraries(&self) -> &[Library] {
        &self.invocation.libraries
    }

    /// The project's cargo, for a package of our own in `folder` that is built into `target`.
    pub fn cargo_apart(
        &self,
        subcommand: &str,
        folder: &Path,
        target: &Path,
    ) -> Result<Command, Error> {
        self.builder.cargo_apart(subcommand, &self.workspace_root, folder, target)
    }

    /// For a compilation of ours that fails, although cargo has built the unit.
    pub fn replay_failure(&self, what: &str, cause: &str) -> Error {
        Error::replay("cargo", &self.crate_name, what, cause)
    }

    /// The features with which it is built.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.invocation.features()
    }

    /// The variables that `cargo test` would give to a test, and none of the user's.
    pub fn run_environment(&self) -> Vec<(String, String)> {
        let toolchain = self.toolchain();
        let std_folder = toolchain.sysroot.join("lib/rustlib").join(&toolchain.host).join("lib");
        let tests = self.siblings.iter().filter(|one| one.is_test).map(|one| &one.invocation);
        let crates = [&self.invocation].into_iter().chain(tests);
        let mut seen = BTreeSet::new();
        let folders = crates.flat_map(Invocation::dynamic_folders).chain([std_folder]);
        let folders = folders.filter(|folder| seen.insert(folder.clone()));
        let search_path =
            env::join_paths(folders).unwrap_or_default().to_string_lossy().into_owned();
        let mut variables = self.invocation.environment.clone();
        variables.retain(|(name, _)| name != LIBRARY_PATH && !name.starts_with("RUSTUP_"));
        variables.push((LIBRARY_PATH.to_owned(), search_path));
        variables
    }

    /// The same for the search, which gets no value that may be secret.
    pub fn disguised_environment(&self) -> Vec<(String, String)> {
        let disguise = |(name, value): (String, String)| {
            let value = self.decoys.get(&name).cloned().unwrap_or(value);
            (name, value)
        };
        self.run_environment().into_iter().map(disguise).collect()
    }

    fn new(
        builder: &Arc<Builder>,
        package: &Package,
        root: &Path,
        own: &Recorded,
        all: &Arc<[Recorded]>,
    ) -> Result<Self, Error> {
        let Recorded { target, invocation, .. } = own;
        let dep_info = files::read(&invocation.dep_info())?;
        let source_routes = invocation.sources_in(&dep_info);
        builder.keep_sources_of(invocation);
        let contents = source_routes.iter().map(|it| builder.snapshot.read(it).unwrap_or_default());
        let fingerprint = files::digest([
            &dep_info,
            &files::digest(contents),
            &invocation.fingerprint(),
            &builder.toolchain.version,
            &files::own_build(),
        ]);
        let linkable = [TargetKind::Lib, TargetKind::RLib, TargetKind::DyLib];
        let test = all.iter().find(|other| other.is_test && other.target == *target);
        let integration_tests_possible = target.kind.iter().any(|kind| linkable.contains(kind));
        let differs = |_: &_| match heeds_cfg_test(builder, &source_routes) {
            true => !integration_tests_possible,
            false => {
                (package.is_application || !integration_tests_possible)
                    && has_helpers(&builder.snapshot, &source_routes)
            }
        };
        let as_tested = test.filter(differs).map(|test| test.invocation.without_harness());
        let rust_version = package.metadata.rust_version.as_ref();
        let (privacy, decoys) = inputs::privacy(builder, package, root, invocation);
        Ok(Self {
            privacy: Arc::new(privacy),
            decoys,
            package: package.clone(),
            package_root: package.root.clone(),
            workspace_root: root.to_owned(),
            crate_name: target.name.replace('-', "_"),
            kind: if is_library(target) { UnitKind::Library } else { UnitKind::Binary },
            edition: target.edition.as_str().parse().unwrap_or(2015),
            rust_version: rust_version.map(|version| (version.major as u32, version.minor as u32)),
            root_file: files::normalize(target.src_path.as_std_path()),
            source_files: source_routes.iter().map(|route| files::normalize(route)).collect(),
            cache: claim_cache(builder.cache.join("units").join(invocation.key()), &fingerprint)?,
            fingerprint,
            dependencies: invocation.externs().map(|(name, _)| name.to_owned()).collect(),
            integration_tests_possible,
            as_tested: as_tested.filter(|it| compiles(builder, it)),
            unit_tests_possible: test.is_some_and(|test| test.invocation.has_test_harness()),
            feature_gate: features::gate(&package.metadata, &builder.selection),
            lacks_dev_dependencies: false,
            invocation: invocation.clone(),
            siblings: Arc::clone(all),
            builder: Arc::clone(builder),
            measured: OnceLock::new(),
            source_routes,
            test_sources: Arc::default(),
        })
    }
}

pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub(super) fn build_all(
    builder: &Arc<Builder>,
    package: &Package,
    root: &Path,
) -> Result<Vec<Unit>, Error> {
    let name = &package.name;
    if package.metadata.targets.iter().any(|target| target.is_proc_macro()) {
        return Err(Error::Unsupported(format!(
            "{name} is a procedural macro, which only the compiler can call; move its logic into an \
             ordinary library and test that"
        )));
    }
    let nothing_to_test = || {
        Error::Unsupported(format!(
            "{name} has no library, and no binary that builds with these features"
        ))
    };
    if !package.metadata.targets.iter().any(|target| is_library(target) || target.is_bin()) {
        return Err(nothing_to_test());
    }
    // A dev-dependency that does not build need not keep us from the subject.
    let (all, lacks_dev_dependencies): (Arc<[Recorded]>, _) =
        match builder.build(package, Goal::Tests) {
            Err(Error::Build(_)) => (builder.build(package, Goal::Subject)?.into(), true),
            other => (other?.into(), false),
        };
    let mut subjects: Vec<_> =
        all.iter().filter(|one| !one.is_test && !one.target.is_example()).collect();
    // A library that a macro among its dev-dependencies uses is built for the compiler too.
    let is_linked = |one: &Recorded| all.iter().any(|user| user.invocation.links(&one.invocation));
    subjects.sort_by_key(|one| (!is_library(&one.target), &one.target.name, !is_linked(one)));
    subjects.dedup_by_key(|one| &one.target);
    if subjects.is_empty() {
        return Err(nothing_to_test());
    }
    let unit =
        |own| Ok(Unit { lacks_dev_dependencies, ..Unit::new(builder, package, root, own, &all)? });
    subjects.into_iter().map(unit).collect()
}

fn as_library(invocation: &Invocation, overlay: Option<&Overlay>) -> Command {
    let mut command = invocation.replay(|flag| !flag.is_any(&["--crate-type", "--cap-lints"]));
    invocation.add_root(&mut command, overlay);
    command.args(["--crate-type=rlib", "--cap-lints=allow"]);
    command
}

/// Tests that are stale or half written must not keep the search from their crate.
fn compiles(builder: &Builder, invocation: &Invocation) -> bool {
    let Ok(folder) = tempfile::tempdir_in(&builder.cache) else { return false };
    let mut command = as_library(invocation, None);
    command.args(["--emit=metadata", "--out-dir"]).arg(folder.path());
    tool::output(command).is_ok_and(|output| output.status.success())
}

/// An item that only tests have changes nothing, unless it has a counterpart.
fn heeds_cfg_test(builder: &Builder, sources: &[PathBuf]) -> bool {
    let mut texts = sources.iter().filter_map(|source| builder.snapshot.text(source).ok());
    texts.any(|text| {
        ["cfg(not(test))", "cfg!(test)", "cfg!(not(test))"].iter().any(|it| text.contains(it))
    })
}

fn claim_cache(folder: PathBuf, fingerprint: &str) -> Result<PathBuf, Error> {
    let marker = folder.join("fingerprint");
    if files::read(&marker).ok().as_deref() != Some(fingerprint) {
        files::empty_folder(&folder)?;
        files::write(&marker, fingerprint)?;
    }
    Ok(folder)
}

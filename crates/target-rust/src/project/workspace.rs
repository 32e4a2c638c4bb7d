//! Finds the workspace and selects its packages as cargo does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cargo_metadata::{Metadata, MetadataCommand};
use globset::Glob;
use testwright_target_common::Snapshot;

use super::build::Builder;
use super::{Unit, applications, features, files, tool, unit};
use crate::Error;

/// What to work on, in the terms of cargo's own flags.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// A folder in the project, or a `Cargo.toml`.
    pub path: PathBuf,
    pub packages: Vec<String>,
    pub workspace: bool,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub offline: bool,
    pub locked: bool,
    /// In place of the one that cargo would choose.
    pub target_folder: Option<PathBuf>,
}

/// While it or one of its units lives, no other run can open the same project.
pub struct Workspace {
    pub root: PathBuf,
    /// The selected packages, by name.
    pub packages: Vec<Package>,
    builder: Arc<Builder>,
}

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    /// The folder of its manifest.
    pub root: PathBuf,
    /// It is an application, or an inner library of one.
    pub is_application: bool,
    pub(crate) metadata: cargo_metadata::Package,
}

impl Selection {
    /// What plain `cargo test` would select at `path`, built there whatever the environment says.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { target_folder: Some(path.join("target")), path, ..Self::default() }
    }
}

impl Workspace {
    pub fn open(selection: &Selection) -> Result<Self, Error> {
        let folder = starting_folder(&selection.path)?;
        let metadata = read_metadata(&folder)?;
        let packages = select(&metadata, selection)?;
        check_features(&packages, selection)?;
        let usual = metadata.target_directory.as_std_path();
        let cache = selection.target_folder.as_deref().unwrap_or(usual).join("testwright");
        let lock = files::lock(&cache)?;
        let builder = Arc::new(Builder::new(selection.clone(), folder, cache, lock)?);
        Ok(Self { root: metadata.workspace_root.into(), packages, builder })
    }

    /// Builds the package, and returns its library, if any, and then each binary.
    pub fn build(&self, package: &Package) -> Result<Vec<Unit>, Error> {
        unit::build_all(&self.builder, package, &self.root)
    }

    /// `testwright/` under cargo's target directory.
    pub fn cache(&self) -> &Path {
        &self.builder.cache
    }

    /// The same packages with the features of another selection.
    pub fn with_features(&self, selection: &Selection) -> Result<Self, Error> {
        check_features(&self.packages, selection)?;
        self.reopen(selection, self.cache().to_owned())
    }

    pub(super) fn lock_file(&self) -> PathBuf {
        self.builder.lock_file(&self.root)
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.builder.snapshot)
    }

    pub(crate) fn selection(&self) -> &Selection {
        &self.builder.selection
    }

    /// Opens another selection under the lock of this one.
    pub(super) fn reopen(&self, selection: &Selection, cache: PathBuf) -> Result<Self, Error> {
        let folder = starting_folder(&selection.path)?;
        let metadata = read_metadata(&folder)?;
        let packages = select(&metadata, selection)?;
        let lock = self.builder.lock.try_clone().map_err(Error::io("lock", self.cache()))?;
        let mut builder = Builder::new(selection.clone(), folder, cache, lock)?;
        builder.shared_cache.clone_from(&self.builder.shared_cache);
        builder.snapshot = self.snapshot();
        let builder = Arc::new(builder);
        Ok(Self { root: metadata.workspace_root.into(), packages, builder })
    }
}

fn starting_folder(path: &Path) -> Result<PathBuf, Error> {
    let shown = path.display();
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let mut folder = path
        .canonicalize()
        .map_err(|error| Error::Usage(format!("cannot open {shown}: {error}")))?;
    if folder.is_file() {
        if !folder.ends_with("Cargo.toml") {
            return Err(Error::Usage(format!("{shown} is neither a folder nor a Cargo.toml")));
        }
        folder.pop();
    }
    if !folder.ancestors().any(|ancestor| ancestor.join("Cargo.toml").is_file()) {
        let folder = folder.display();
        return Err(Error::Usage(format!("there is no Cargo.toml in {folder} or above it")));
    }
    Ok(folder)
}

fn read_metadata(folder: &Path) -> Result<Metadata, Error> {
    let mut command = Command::new("cargo");
    command.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(folder);
    MetadataCommand::parse(tool::stdout(command, Error::Build)?)
        .map_err(|error| Error::Internal(format!("cannot read cargo's metadata: {error}")))
}

fn select(metadata: &Metadata, selection: &Selection) -> Result<Vec<Package>, Error> {
    let mut members = metadata.workspace_packages();
    members.sort_by_key(|member| &member.name);
    for spec in &selection.packages {
        if !members.iter().any(|member| matches_spec(member, spec)) {
            let names: Vec<&str> = members.iter().map(|member| member.name.as_str()).collect();
            let names = names.join(", ");
            return Err(Error::Usage(format!(
                "the workspace has no package `{spec}`; it has {names}"
            )));
        }
    }
    let applications = applications::among(&members);
    let defaults = &metadata.workspace_default_members;
    members.retain(|member| match &selection.packages[..] {
        _ if selection.workspace => true,
        [] => defaults.is_missing() || defaults.contains(&member.id),
        specs => specs.iter().any(|spec| matches_spec(member, spec)),
    });
    if members.is_empty() {
        return Err(Error::Usage("the workspace has no packages".to_owned()));
    }
    let describe = |member: &cargo_metadata::Package| Package {
        name: member.name.to_string(),
        root: member.manifest_path.as_std_path().with_file_name("").components().collect(),
        is_application: applications.contains(member.name.as_str()),
        metadata: member.clone(),
    };
    Ok(members.into_iter().map(describe).collect())
}

/// A spec is a package id, or a name or glob with an optional `@` and leading parts of a version.
fn matches_spec(package: &cargo_metadata::Package, spec: &str) -> bool {
    let (name, version) = spec.split_once('@').map_or((spec, None), |(n, v)| (n, Some(v)));
    let name_fits =
        Glob::new(name).is_ok_and(|glob| glob.compile_matcher().is_match(&*package.name));
    let version_fits = version
        .is_none_or(|start| format!("{}.", package.version).starts_with(&format!("{start}.")));
    package.id.repr == spec || (name_fits && version_fits)
}

fn check_features(packages: &[Package], selection: &Selection) -> Result<(), Error> {
    for feature in features::requested(selection) {
        if packages
            .iter()
            .all(|package| features::for_package(&package.metadata, feature).is_none())
        {
            return Err(Error::Usage(format!("no selected package has the feature `{feature}`")));
        }
    }
    Ok(())
}

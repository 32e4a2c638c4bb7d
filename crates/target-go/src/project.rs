//! Finds a module or a workspace, and selects its packages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use testwright_model::target::{Checkout, Sources, TargetError};
use testwright_sandbox::Confinement;
use testwright_seam::OtherBuild;
use testwright_seam::{Project, Unit};
use testwright_target_common::{Snapshot, files, tool};

use crate::coverage::Counted;
use crate::inputs;
use crate::package::{LISTED_FIELDS, Listing, Package};
use crate::stages::GoUnit;
use crate::toolchain::{self, Environment, Toolchain};
use crate::{Error, searched, tags};

/// What to work on.
#[derive(Clone, Debug)]
pub struct Selection {
    /// A folder, a `go.mod` or a `go.work`. The packages in and below it are meant.
    pub path: PathBuf,
    /// Patterns as the go command takes them, which then stand for the packages.
    pub packages: Vec<String>,
    /// All packages of the workspace, or of the module.
    pub workspace: bool,
    pub tags: Vec<String>,
    pub offline: bool,
    pub confinement: Confinement,
    pub jobs: usize,
}

pub struct GoProject {
    root: PathBuf,
    cache: PathBuf,
    selection: Selection,
    toolchain: Toolchain,
    listings: Vec<Listing>,
    counted: Arc<Counted>,
    snapshot: Arc<Snapshot>,
    _lock: Option<File>,
}

impl GoProject {
    pub fn open(selection: &Selection) -> Result<Self, TargetError> {
        let mut project = Self::list(selection)?;
        let name = project.root.file_name().unwrap_or_default().to_string_lossy();
        let key = files::digest([project.root.as_os_str().as_encoded_bytes()]);
        project.cache = toolchain::cache_root()?.join(format!("{name}-{key}"));
        project._lock = Some(files::lock(&project.cache)?);
        Ok(project)
    }

    fn list(selection: &Selection) -> Result<Self, Error> {
        let path = selection.path.canonicalize().map_err(Error::io("find", &selection.path))?;
        let folder = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
        let environment = Environment::read(folder, selection.offline)?;
        let toolchain = Toolchain::new(&environment, selection)?;
        let manifests = [&environment.gowork, &environment.gomod];
        let manifest = manifests.into_iter().find(|file| file.is_file());
        let Some(root) = manifest.and_then(|file| file.parent()) else {
            return Err(Error::Usage(format!(
                "go sees no module in {}; testwright does not work in GOPATH mode",
                folder.display()
            )));
        };
        let patterns = match selection.packages.is_empty() {
            true => patterns(&toolchain, folder, if selection.workspace { root } else { folder })?,
            false => selection.packages.clone(),
        };
        let listings = list_packages(&toolchain, folder, &patterns)?;
        let (root, selection) = (root.to_owned(), selection.clone());
        Ok(Self {
            root,
            cache: PathBuf::new(),
            selection,
            toolchain,
            counted: Arc::new(Counted::new(&listings)),
            listings,
            snapshot: Arc::default(),
            _lock: None,
        })
    }
}

/// What matches the packages in and below `top`. No single pattern reaches into several modules.
fn patterns(toolchain: &Toolchain, folder: &Path, top: &Path) -> Result<Vec<String>, Error> {
    let mut command = toolchain.command(folder, "list");
    command.args(["-m", "-f", "{{.Dir}}"]);
    let modules = tool::stdout(command, Error::Build)?;
    let modules = || modules.lines().map(Path::new);
    let mut tops: Vec<_> = modules().filter(|module| module.starts_with(top)).collect();
    if !tops.contains(&top) && modules().any(|module| top.starts_with(module)) {
        tops.push(top);
    }
    if tops.is_empty() {
        return Err(Error::Usage(format!(
            "go.work uses no module in {}; add it with `go work use`, or set GOWORK=off",
            top.display()
        )));
    }
    Ok(tops.iter().map(|top| format!("{}/...", top.display())).collect())
}

fn list_packages(
    toolchain: &Toolchain,
    folder: &Path,
    patterns: &[String],
) -> Result<Vec<Listing>, Error> {
    let mut command = toolchain.command(folder, "list");
    command.args(["-e", LISTED_FIELDS, "--"]).args(patterns);
    let text = tool::stdout(command, Error::Build)?;
    let stream = serde_json::Deserializer::from_str(&text).into_iter();
    let mut listings: Vec<Listing> =
        stream.collect::<Result<_, _>>().map_err(toolchain::unreadable)?;
    if let Some(listing) = listings.iter().find(|listing| !listing.module.main) {
        let outside = || "it lies in no module of this project".to_owned();
        let why = listing.error.as_ref().map_or_else(outside, |error| error.err.clone());
        return Err(Error::Usage(format!("cannot test {}: {why}", listing.import_path)));
    }
    listings.retain(|listing| listing.sources().next().is_some() || listing.error.is_some());
    listings.sort_by(|a, b| a.import_path.cmp(&b.import_path));
    if listings.is_empty() {
        return Err(Error::Usage(format!(
            "no Go package matches {}; if its files need build tags, name those with --features, \
             and if they import \"C\", cgo must be enabled",
            patterns.join(" ")
        )));
    }
    Ok(listings)
}

impl Project for GoProject {
    fn root(&self) -> &Path {
        &self.root
    }

    fn packages(&self) -> Vec<String> {
        self.listings.iter().map(|listing| listing.import_path.clone()).collect()
    }

    fn build(&self, package: usize) -> Result<Vec<Box<dyn Unit>>, TargetError> {
        let listing = self.listings[package].clone();
        let package = Package {
            fingerprint: searched::build(&self.toolchain, &listing, &self.snapshot)?,
            cache: self.cache.join("packages").join(files::digest([&listing.import_path])),
            privacy: inputs::privacy(&self.toolchain, &self.root, &listing)?,
            listing,
            counted: Arc::clone(&self.counted),
            root: self.root.clone(),
            toolchain: self.toolchain.clone(),
            confinement: self.selection.confinement,
            jobs: self.selection.jobs,
            manifests: OnceLock::new(),
            snapshot: Arc::clone(&self.snapshot),
            tidied: Arc::default(),
        };
        Ok(vec![Box::new(GoUnit { package: Arc::new(package) })])
    }

    fn sources(&self) -> Arc<dyn Sources> {
        self.snapshot.clone()
    }

    fn cache(&self) -> &Path {
        &self.cache
    }

    fn other_builds(&self) -> Result<BTreeMap<OtherBuild, BTreeSet<PathBuf>>, TargetError> {
        let Selection { path, packages, workspace, .. } = &self.selection;
        let path = path.canonicalize().map_err(Error::io("find", path))?;
        let folder = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
        // A package whose files all need tags is not among the listed ones.
        let top = packages.is_empty().then_some(if *workspace { &*self.root } else { folder });
        Ok(tags::other_builds(&self.toolchain, &self.listings, top)?)
    }

    fn open_checkout(&self, checkout: &Checkout) -> Result<Box<dyn Project>, TargetError> {
        let copy_of =
            |path: &Path| Some(checkout.copy.join(path.strip_prefix(checkout.original).ok()?));
        // A go.work is often left uncommitted.
        let modules = self.listings.iter().map(|listing| &listing.module.dir);
        let has_manifest = |(_, copy): &(_, PathBuf)| {
            ["go.work", "go.mod"].iter().any(|name| copy.join(name).is_file())
        };
        let roots = [&self.root].into_iter().chain(modules);
        let Some((original, path)) =
            roots.filter_map(|root| Some((root, copy_of(root)?))).find(has_manifest)
        else {
            let root = self.root.display();
            return Err(TargetError::Usage(format!("there is no committed go.mod in {root}")));
        };
        keep_outside_replacements(original, &path, checkout)?;
        let selection =
            Selection { path, packages: Vec::new(), workspace: true, ..self.selection.clone() };
        Ok(Box::new(Self { cache: checkout.cache.to_owned(), ..Self::list(&selection)? }))
    }
}

/// A relative `replace` that leaves the repository must lead where it does from the original.
fn keep_outside_replacements(
    original: &Path,
    copy: &Path,
    checkout: &Checkout,
) -> Result<(), Error> {
    let manifest = copy.join("go.mod");
    let Some(text) = files::read_if_present(&manifest)? else { return Ok(()) };
    let adjust = |line: &str| {
        let (left, right) = line.split_once("=>")?;
        let path = right.split_whitespace().next()?.trim_matches('"');
        let target = files::normalize(&original.join(path));
        let leaves = path.starts_with("..") && !target.starts_with(checkout.original);
        leaves.then(|| format!("{left}=> {target:?}"))
    };
    let lines = text.lines().map(|line| adjust(line).unwrap_or(line.to_owned()) + "\n");
    files::write(&manifest, lines.collect::<String>())
}

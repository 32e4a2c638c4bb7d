//! Finds a Maven or Gradle project, has it built, and selects its modules.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use testwright_model::target::{Checkout, Sources, TargetError};
use testwright_sandbox::Confinement;
use testwright_seam::{Project, Unit};
use testwright_target_common::{Snapshot, files};

use crate::Error;
use crate::build::{self, Build, Listing};
use crate::jdk::Jdk;
use crate::junit::JUnit;
use crate::kit::{self, Kit};
use crate::module::{Module, Shared, sources_of};
use crate::stages::JavaUnit;

/// What to work on.
#[derive(Clone, Debug)]
pub struct Selection {
    /// A folder or a build file. The modules in and below it are meant.
    pub path: PathBuf,
    /// Names or folders, which then stand for the modules.
    pub modules: Vec<String>,
    /// All modules of the build.
    pub workspace: bool,
    /// Maven's.
    pub profiles: Vec<String>,
    pub offline: bool,
    pub confinement: Confinement,
    pub jobs: usize,
}

pub struct JavaProject {
    build: Arc<Build>,
    jdk: Jdk,
    cache: PathBuf,
    selection: Selection,
    listings: Vec<Listing>,
    snapshot: Arc<Snapshot>,
    shared: OnceLock<Arc<Shared>>,
    _lock: Option<File>,
}

impl JavaProject {
    pub fn open(selection: &Selection) -> Result<Self, TargetError> {
        let path = selection.path.canonicalize().map_err(Error::io("find", &selection.path))?;
        let (_, root) = build::locate(&path)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy().replace(':', "");
        let key = files::digest([root.as_os_str().as_encoded_bytes()]);
        let cache = kit::cache()?.join(format!("{name}-{key}"));
        let lock = files::lock(&cache)?;
        Ok(Self {
            _lock: Some(lock),
            ..Self::list(Selection { path, ..selection.clone() }, cache)?
        })
    }

    fn list(selection: Selection, cache: PathBuf) -> Result<Self, Error> {
        let (jdk, build) = (Jdk::find()?, Build::new(&selection, &cache)?);
        let mut listings = build.modules()?;
        let names = Vec::from_iter(listings.iter().map(|it| &*it.name)).join(", ");
        for name in &selection.modules {
            if !listings.iter().any(|listing| build.is_named(listing, name)) {
                return Err(Error::Usage(format!(
                    "there is no module `{name}`; there are: {names}"
                )));
            }
        }
        listings.retain(|it| build.is_selected(it) && !it.classes.is_empty());
        if listings.is_empty() {
            let folder = selection.path.display();
            return Err(Error::Usage(format!("no module in {folder} has classes of its own")));
        }
        let snapshot = Arc::<Snapshot>::default();
        snapshot.add(listings.iter().flat_map(sources_of).map(|it| build.original(&it)));
        // Values have to be recorded on the one that will run the tests.
        let chosen = listings.iter().filter_map(|it| Jdk::at(it.jdk.as_ref()?));
        let jdk = chosen.max_by_key(|it| it.version).unwrap_or(jdk);
        let (build, shared) = (Arc::new(build), OnceLock::new());
        Ok(Self { build, jdk, cache, selection, listings, snapshot, shared, _lock: None })
    }

    fn shared(&self) -> Result<Arc<Shared>, Error> {
        if let Some(shared) = self.shared.get() {
            return Ok(Arc::clone(shared));
        }
        let shared = Shared {
            kit: Kit::open(self.jdk.clone(), &self.build)?,
            build: Arc::clone(&self.build),
            confinement: self.selection.confinement,
            jobs: self.selection.jobs,
            has_junit: self.listings.iter().any(|listing| JUnit::of(listing).is_some()),
        };
        Ok(Arc::clone(self.shared.get_or_init(|| Arc::new(shared))))
    }
}

impl Project for JavaProject {
    fn root(&self) -> &Path {
        &self.build.root
    }

    fn packages(&self) -> Vec<String> {
        self.listings.iter().map(|listing| listing.name.clone()).collect()
    }

    fn build(&self, package: usize) -> Result<Vec<Box<dyn Unit>>, TargetError> {
        let listing = self.listings[package].clone();
        let cache = self.cache.join("modules").join(files::digest([&listing.name]));
        Ok(vec![Box::new(JavaUnit(Arc::new(Module::new(self.shared()?, listing, cache)?)))])
    }

    fn sources(&self) -> Arc<dyn Sources> {
        self.snapshot.clone()
    }

    fn cache(&self) -> &Path {
        &self.cache
    }

    fn open_checkout(&self, checkout: &Checkout) -> Result<Box<dyn Project>, TargetError> {
        let own = self.root().strip_prefix(checkout.original).unwrap_or(Path::new(""));
        let path = files::normalize(&checkout.copy.join(own));
        let selection =
            Selection { path, modules: Vec::new(), workspace: true, ..self.selection.clone() };
        Ok(Box::new(Self::list(selection, checkout.cache.to_owned())?))
    }
}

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
    /// Qualified names. With any, only these are under test, whether or not they have sources.
    pub classes: Vec<String>,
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
        if build::locate(&path).is_err() && !selection.classes.is_empty() {
            return Ok(Self::of_jdk(selection)?);
        }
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

    /// An empty project, whose Maven only has to fetch what the tool needs.
    fn of_jdk(selection: &Selection) -> Result<Self, Error> {
        let cache = kit::cache()?.join("jdk");
        let (lock, path) = (files::lock(&cache)?, cache.join("empty"));
        files::write(&path.join("pom.xml"), "<project/>")?;
        let selection = Selection { path, ..selection.clone() };
        let build = Build::new(&selection, &cache)?;
        files::create_folder(&build.copy)?;
        let (folder, test_folder) = (build.copy.clone(), build.copy.join("tests"));
        let listing = Listing {
            name: selection.classes.join(" and "),
            folder,
            test_folder,
            ..Listing::default()
        };
        let (jdk, build, listings) = (Jdk::find()?, Arc::new(build), vec![listing]);
        let (snapshot, shared) = Default::default();
        Ok(Self { build, jdk, cache, selection, listings, snapshot, shared, _lock: Some(lock) })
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

    fn module(&self, listing: &Listing) -> Result<Module, Error> {
        let cache = self.cache.join("modules").join(files::digest([&listing.name]));
        Module::new(self.shared()?, listing.clone(), cache, &self.selection.classes)
    }

    /// The first that sees all the selected classes. One that has them as its own comes first.
    fn module_with_classes(&self) -> Result<Module, Error> {
        let file = self.selection.classes[0].replace('.', "/") + ".class";
        let mut listings = Vec::from_iter(&self.listings);
        listings.sort_by_key(|it| !it.classes.iter().any(|folder| folder.join(&file).is_file()));
        let mut missing: Vec<String> = Vec::new();
        for listing in listings {
            let module = self.module(listing)?;
            missing = module.ask("missing", serde_json::Value::Null)?;
            if missing.is_empty() {
                return Ok(module);
            }
        }
        Err(Error::Usage(format!(
            "neither the JDK nor the class path has a public class `{}`; give its qualified name, \
             as in java.util.LinkedList",
            missing.join("` or `")
        )))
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
        match &self.selection.classes[..] {
            [] => self.listings.iter().map(|listing| listing.name.clone()).collect(),
            classes => vec![classes.join(" and ")],
        }
    }

    fn build(&self, package: usize) -> Result<Vec<Box<dyn Unit>>, TargetError> {
        let module = match self.selection.classes.is_empty() {
            true => self.module(&self.listings[package])?,
            false => self.module_with_classes()?,
        };
        Ok(vec![Box::new(JavaUnit(Arc::new(module)))])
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

//! Compiles generated tests, with every lint on, for the module's own release.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use testwright_suite::{Compiled, Complaint, Family, Location, Objection, Texts, Toolchain};
use testwright_target_common::files;

use super::jvm::Launcher;
use super::run::Tests;
use crate::jdk::class_path;
use crate::module::Module;
use crate::{Error, junit, kit, suite};

pub struct Compiler<'a> {
    module: &'a Module,
    family: Family,
    launcher: OnceCell<Launcher>,
    /// No generated file needs another, so one is compiled again only once its text has changed.
    compiled: RefCell<BTreeMap<PathBuf, (String, Vec<Complaint>)>>,
}

/// As the tool's `Compiler` gives it.
#[derive(Deserialize)]
struct Said {
    file: PathBuf,
    line: usize,
    message: String,
    is_error: bool,
    lint: Option<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(module: &'a Module, family: Family) -> Self {
        Self { module, family, launcher: OnceCell::new(), compiled: RefCell::default() }
    }

    fn javac(
        &self,
        texts: &Texts,
        more: &[PathBuf],
        release: u32,
        output: &str,
    ) -> Result<Vec<Complaint>, Error> {
        let class_path =
            class_path(self.module.listing.path_for_compiling_tests().iter().chain(more));
        let output = self.module.cache.join(output);
        let job = json!({ "texts": texts, "class_path": class_path, "release": release, "output": output });
        let complaint = |Said { file, line, message, is_error, lint }| Complaint {
            objection: if is_error {
                Objection::Error
            } else {
                lint.map_or(Objection::Warning, Objection::Lint)
            },
            message,
            places: vec![Location { file, line, column: 0 }],
            forbids: None,
        };
        Ok(self.module.ask::<Vec<Said>>("compile", job)?.into_iter().map(complaint).collect())
    }

    /// Our adapters for the generations of JUnit that the module has, compiled against those.
    fn launcher(&self) -> Result<&Launcher, Error> {
        if let Some(launcher) = self.launcher.get() {
            return Ok(launcher);
        }
        let (module, jars) = (self.module, &self.module.listing.class_path);
        let mut libraries = module.shared.build.fetch(&junit::missing_launcher(jars))?;
        libraries.push(module.shared.kit.runtime.clone());
        let adapters = [("junit", "Vintage"), ("junit-jupiter-api", "Jupiter")].into_iter();
        let adapters = Vec::from_iter(
            adapters.filter(|it| junit::version_of(jars, it.0).is_some()).map(|it| it.1),
        );
        let is_needed =
            |name: &str| adapters.iter().any(|it| name.ends_with(&format!("/junit/{it}.java")));
        let sources = kit::SOURCES.iter().filter(|(name, _)| is_needed(name));
        let texts = sources.map(|(name, text)| (PathBuf::from(name), (*text).to_owned())).collect();
        if let Some(error) = self
            .javac(&texts, &[&jars[..], &libraries].concat(), 17, "launcher")?
            .iter()
            .find(|it| is_error(it))
        {
            let why = format!(
                "the JUnit of {} cannot be launched: {}",
                module.listing.name, error.message
            );
            return Err(Error::Unsupported(why));
        }
        libraries.push(module.cache.join("launcher"));
        let adapters =
            Vec::from_iter(adapters.iter().map(|it| format!("testwright.junit.{it}"))).join(",");
        Ok(self.launcher.get_or_init(|| Launcher { libraries, adapters }))
    }
}

impl Toolchain for Compiler<'_> {
    fn folder(&self) -> &Path {
        &self.module.folder
    }

    fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.module.test_folder)
    }

    fn files(&self) -> Result<Texts, Error> {
        Ok(suite::files(self.module, self.family))
    }

    fn lint(&self, texts: &Texts) -> Result<Vec<Complaint>, Error> {
        let (mut all, mut compiled) = (self.files()?, self.compiled.borrow_mut());
        all.extend(texts.clone());
        if compiled.is_empty() {
            files::empty_folder(&self.module.cache.join("tests"))?;
        }
        compiled.retain(|path, (text, _)| all.get(path) == Some(text));
        all.retain(|path, _| !compiled.contains_key(path));
        // What the user has added to a test may need the helpers of the project's own.
        let said =
            self.javac(&all, &self.module.listing.test_classes, self.module.release, "tests")?;
        if said.iter().any(is_error) {
            return Ok(said);
        }
        for (path, text) in all {
            let own = said.iter().filter(|it| it.places[0].file == path).cloned().collect();
            compiled.insert(path, (text, own));
        }
        Ok(compiled.values().flat_map(|(_, said)| said).cloned().collect())
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error> {
        let errors = Vec::from_iter(self.lint(texts)?.into_iter().filter(is_error));
        if !errors.is_empty() {
            return Ok(Err(errors));
        }
        Ok(Ok(Box::new(Tests::new(self.module, self.launcher()?, &self.module.regions()?.spans))))
    }
}

fn is_error(complaint: &Complaint) -> bool {
    complaint.objection == Objection::Error
}

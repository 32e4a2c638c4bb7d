//! Builds an existing test crate with coverage.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use testwright_suite::{Compiled, Texts, Toolchain};

use super::run::Runner;
use crate::Error;
use crate::project::{TestCrate, Unit, files};
use crate::verify::{Machine, complaint, diagnose, generated_among, overlay};

pub struct Builder<'a> {
    pub unit: &'a Unit,
    pub tests: &'a TestCrate,
    pub machine: Machine,
    /// Known after the first build, which is made in place.
    pub sources: OnceLock<Vec<PathBuf>>,
}

impl Builder<'_> {
    /// It holds the executable, and is removed after the run.
    pub fn cache(&self) -> PathBuf {
        self.unit.package_cache().join(self.tests.key())
    }

    pub fn executable(&self) -> PathBuf {
        self.cache().join(&self.tests.name)
    }

    pub fn sources(&self) -> &[PathBuf] {
        self.sources.get().map_or(&[], Vec::as_slice)
    }

    fn find_sources(&self, has_compiled: bool) -> Result<Vec<PathBuf>, Error> {
        Ok(match files::read(&self.executable().with_extension("d")) {
            Ok(text) if has_compiled => self.tests.sources_in(&text),
            // After a syntax error the compiler lists nothing.
            _ => {
                let siblings = files::entries(&self.tests.root_file.with_file_name(""));
                let listed = self.tests.sources(&self.cache().join("sources.d"))?.into_iter();
                listed.chain(siblings).chain(self.unit.package_sources()).collect()
            }
        })
    }
}

impl Toolchain for Builder<'_> {
    fn folder(&self) -> &Path {
        &self.unit.package_root
    }

    fn files(&self) -> Result<Texts, Error> {
        Ok(generated_among(self.sources()))
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error> {
        files::empty_folder(&self.cache())?;
        let copy =
            self.sources.get().map(|sources| overlay(self.unit, &self.tests.key(), sources, texts));
        let copy = copy.transpose()?;
        let mut command = self.tests.compile(None, copy.as_ref());
        command.args(["-Cinstrument-coverage", "--cap-lints=allow", "--emit=link,dep-info", "-o"]);
        command.arg(self.executable());
        let mut errors = diagnose(command)?;
        errors.retain(|diagnostic| diagnostic.is_error);
        if copy.is_none() {
            drop(self.sources.set(self.find_sources(errors.is_empty())?));
        }
        Ok(match errors.is_empty() {
            true => Ok(Box::new(Runner::open(self, copy.as_ref())?)),
            false => {
                Err(errors.into_iter().map(|it| complaint(self.unit, copy.as_ref(), it)).collect())
            }
        })
    }
}

//! Vets and builds the test binary of a package through an overlay.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use testwright_suite::{Compiled, Complaint, Family, Location, Objection, Texts, Toolchain};

use super::run::Binary;
use crate::package::{Overlay, Package, Refusal};
use crate::{Error, mock};

pub struct Compiler<'a> {
    package: &'a Package,
    /// The generated files.
    files: &'a Texts,
    /// That of the new tests. `None` if the existing ones are measured.
    family: Option<Family>,
    /// Why the project's own test files are left out, if they are.
    pub(super) without_own_tests: OnceCell<String>,
    /// The last binary that had them.
    pub(super) with_own_tests: RefCell<Option<PathBuf>>,
}

impl<'a> Compiler<'a> {
    pub fn new(package: &'a Package, files: &'a Texts, family: Option<Family>) -> Self {
        Self {
            package,
            files,
            family,
            without_own_tests: OnceCell::new(),
            with_own_tests: RefCell::default(),
        }
    }

    /// With `is_plain` it builds as `go test` does, although there are mocks.
    fn compile(
        &self,
        texts: &Texts,
        is_plain: bool,
    ) -> Result<Result<PathBuf, Vec<Complaint>>, Error> {
        let refusal = match self.package.compile(&self.overlay(texts, is_plain)?, !is_plain)? {
            Ok(binary) => {
                if self.without_own_tests.get().is_none() && !is_plain {
                    self.with_own_tests.replace(Some(binary.clone()));
                }
                return Ok(Ok(binary));
            }
            Err(refusal) => refusal,
        };
        let mut errors = self.complaints(&refusal, &Objection::Error);
        let mut places = errors.iter().flat_map(|error| &error.places);
        let is_ours =
            places.any(|it| texts.contains_key(&it.file) || self.files.contains_key(&it.file));
        if !is_ours && self.without_own_tests.set(refusal.output.clone()).is_ok() {
            return self.compile(texts, is_plain);
        }
        errors.extend(
            errors
                .is_empty()
                .then(|| Complaint { message: refusal.output, ..Complaint::default() }),
        );
        Ok(Err(errors))
    }

    fn overlay(&self, texts: &Texts, is_plain: bool) -> Result<Overlay, Error> {
        let (listing, is_apart) = (&self.package.listing, self.without_own_tests.get().is_some());
        let folder = if is_plain {
            "plain"
        } else if is_apart {
            "apart"
        } else {
            "tests"
        };
        let mut overlay = self.package.overlay(folder)?;
        overlay.inlines = is_plain || !self.has_mocks(texts);
        listing
            .test_files()
            .filter(|_| is_apart)
            .for_each(|name| overlay.hide(listing.dir.join(name)));
        for (path, text) in self.files.iter().chain(texts) {
            overlay.put(path.clone(), text)?;
        }
        // For a package without a test file, go builds no binary.
        overlay.put(
            listing.dir.join("testwright_empty_test.go"),
            &format!("package {}\n", listing.name),
        )?;
        Ok(overlay)
    }

    fn has_mocks(&self, texts: &Texts) -> bool {
        let unchanged = self.files.iter().filter(|(path, _)| !texts.contains_key(*path));
        unchanged.chain(texts).any(|(_, text)| mock::is_imported_by(text))
    }

    fn complaints(&self, refusal: &Refusal, objection: &Objection) -> Vec<Complaint> {
        let complaint = |said: &crate::package::Complaint| Complaint {
            objection: objection.clone(),
            message: said.message.clone(),
            places: vec![Location {
                file: self.folder().join(&said.file),
                line: said.line,
                column: 0,
            }],
            forbids: None,
        };
        refusal.complaints.iter().map(complaint).collect()
    }
}

impl Toolchain for Compiler<'_> {
    fn folder(&self) -> &Path {
        &self.package.listing.dir
    }

    fn files(&self) -> Result<Texts, Error> {
        Ok(self.files.clone())
    }

    /// A skeleton is not vetted, since its table has to copy whatever the function takes.
    fn lint(&self, texts: &Texts) -> Result<Vec<Complaint>, Error> {
        let had_own_tests = self.without_own_tests.get().is_none();
        let mut warnings = Vec::new();
        if self.family == Some(Family::Generated) {
            let Some(refusal) = self.package.vet(&self.overlay(texts, false)?)? else {
                return Ok(warnings);
            };
            warnings = self.complaints(&refusal, &Objection::Warning);
        }
        // Of code that does not compile, the compiler says more than go vet.
        match self.compile(texts, false)? {
            Err(errors) => Ok(errors),
            Ok(_) if had_own_tests && self.without_own_tests.get().is_some() => self.lint(texts),
            Ok(_) => Ok(warnings),
        }
    }

    fn build(&self, texts: &Texts) -> Result<Compiled<'_>, Error> {
        let path = match self.compile(texts, false)? {
            Ok(path) => path,
            Err(errors) => return Ok(Err(errors)),
        };
        let mut binary = Binary::new(self.package, self.files, path, self.family);
        let has_nothing_to_confine = self.family.is_none() && self.files.is_empty();
        if !has_nothing_to_confine && let Err(why) = binary.try_starting()? {
            // The package's own TestMain may need more than the sandbox allows.
            if self.without_own_tests.set(why.clone()).is_ok() {
                return self.build(texts);
            }
            if self.family == Some(Family::Generated) {
                let name = &self.package.listing.import_path;
                return Err(Error::Unsupported(format!("the test binary of {name} {why}")));
            }
        }
        binary.with_own_tests = self.with_own_tests.borrow().clone();
        binary.has_mocks = self.has_mocks(texts);
        if binary.has_mocks && self.family == Some(Family::Generated) {
            match self.compile(texts, true)? {
                Ok(path) => binary.plain = Some(path),
                Err(errors) => return Ok(Err(errors)),
            }
        }
        Ok(Ok(Box::new(binary)))
    }
}

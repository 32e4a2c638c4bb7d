//! The test files of a package: where they go, and how they are split, printed and declared.

mod format;
mod parts;
mod read_back;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_model::target::Change;
use testwright_suite::{
    Draft, Family, Format, Joining, MARK, Neighbours, Part, Revision, Revisions, Texts, Toolchain,
    Writer, is_current_format, numbered,
};
use testwright_target_common::files::{self, read_if_present};

use crate::Error;
use crate::catalog::Catalog;
use crate::mock::{self, library};
use crate::package::Package;
use crate::verify::Compiler;
pub use format::Go;
pub use parts::split;
pub use read_back::parse;

pub const SUFFIX: &str = "_generated_test.go";

/// The first line of a file of skeletons. Without it, the file is not touched.
const TEMPLATE_HEADER: &str = "// Laid out by testwright: fill in the cases. This file is yours.";

/// Names the file of the stubs, samples and helpers, which all tests of a package share.
const SUPPORTS_STEM: &str = "testhelpers";

/// Names the file that imports the mocking library, and builds only where that does.
const PLATFORM_STEM: &str = "testmocks";

/// Those of one package and one family.
pub struct Files<'a> {
    package: &'a Package,
    catalog: &'a Catalog,
    family: Family,
    neighbours: Neighbours,
}

/// The package's generated files that this version may change, and what the other test files hold.
pub fn read(package: &Package) -> Neighbours {
    let mut neighbours = Neighbours::default();
    // Tests that only other build tags compile have their names too, and may use our supports.
    for path in files::entries(&package.listing.dir) {
        let name = &path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !Go.is_test_file(&path) || name.starts_with(['_', '.']) {
            continue;
        }
        let is_built = package.listing.test_files().any(|it| it == name);
        let is_ours = |text: &str| is_built && is_current_format(text);
        let is_whole = |text: &String| match is_ours(text) {
            true => package.tidy(text, &BTreeMap::new()).is_ok(),
            false => split(text).is_some(),
        };
        // It may have been saved in the middle of an edit.
        let today = read_if_present(&path).unwrap_or_default().filter(is_whole);
        let Some(text) = today.or_else(|| package.snapshot.text(&path).ok().filter(is_whole))
        else {
            continue;
        };
        if is_ours(&text) {
            neighbours.files.insert(path, text);
            continue;
        }
        for part in split(&text).unwrap_or_default().parts {
            neighbours.names.insert(part.name);
            neighbours.words.extend(part.words);
        }
    }
    neighbours
}

/// The names of the package's own test files.
pub fn own_tests(package: &Package) -> Vec<String> {
    let files = read(package).files;
    let is_own = |name: &&String| !files.contains_key(&package.listing.dir.join(name));
    package.listing.test_files().filter(is_own).cloned().collect()
}

/// Whether one of them has a `TestMain` or an `init`.
pub fn has_set_up(package: &Package) -> bool {
    let names = read(package).names;
    names.contains("TestMain") || names.contains("init")
}

impl<'a> Files<'a> {
    pub fn new(family: Family, package: &'a Package, catalog: &'a Catalog) -> Self {
        let mut neighbours = read(package);
        neighbours.names.extend(catalog.reserved.iter().cloned().chain(["TestMain".to_owned()]));
        Self { package, catalog, family, neighbours }
    }

    /// Where the tests of a source file go. A name that is another's file is passed over.
    fn file_for(&self, family: Family, source_file: &str) -> PathBuf {
        let stem = source_file.trim_end_matches(".go");
        let (stem, suffix) = match family {
            Family::Generated => (stem.to_owned(), SUFFIX),
            Family::Templates => (format!("{stem}_cases"), "_test.go"),
        };
        let is_ours = |path: &PathBuf| match family {
            Family::Generated => self.neighbours.files.contains_key(path),
            Family::Templates => files::read(path).is_ok_and(|text| Go.is_template(&text)),
        };
        let mut paths = numbered(stem).map(|stem| self.package.listing.dir.join(stem + suffix));
        paths.find(|path| !path.exists() || is_ours(path)).unwrap_or_default()
    }
}

impl Writer for Files<'_> {
    fn format(&self) -> &'static dyn Format {
        &Go
    }

    fn place(&self, draft: &Draft) -> Result<PathBuf, String> {
        Ok(self.file_for(self.family, &draft.module))
    }

    fn neighbours(&self) -> Neighbours {
        self.neighbours.clone()
    }

    /// It repeats the build constraint of the source file that it tests.
    fn preamble(&self, file: &Path) -> Result<String, Error> {
        let is_generated = file.to_string_lossy().ends_with(SUFFIX);
        let header = if is_generated { format!("// {MARK}") } else { TEMPLATE_HEADER.to_owned() };
        let family = if is_generated { Family::Generated } else { Family::Templates };
        let own = self.catalog.constraints.keys().find(|it| self.file_for(family, it) == file);
        let constraint = match file == self.file_for(Family::Generated, PLATFORM_STEM) {
            true => format!("//go:build {}\n\n", library::PLATFORMS),
            false => own.map(|source| self.catalog.constraint_line(source)).unwrap_or_default(),
        };
        Ok(format!("{header}\n\n{constraint}package {}\n", self.package.listing.name))
    }

    fn print(
        &self,
        file: &Path,
        _: &[&Part],
        drafts: &[&Draft],
        _: &Revision,
    ) -> Result<Option<Texts>, Error> {
        let tests = Vec::from_iter(drafts.iter().map(|draft| &*draft.body)).join("\n");
        let Ok(text) = self.package.tidy(&format!("package p\n\n{tests}"), &BTreeMap::new()) else {
            return Ok(None);
        };
        let fixtures = BTreeMap::from_iter(drafts.iter().flat_map(|draft| &draft.fixtures));
        let fixtures = Vec::from_iter(fixtures.into_values().map(String::as_str)).join("\n");
        let supports = self.catalog.supports_of(&(tests + &fixtures));
        let mut texts = Texts::from([(file.to_owned(), text)]);
        let mut add = |stem: &str, text: &str| {
            let file = texts.entry(self.file_for(Family::Generated, stem)).or_default();
            file.extend(["\n\n", text]);
        };
        for (name, support) in &supports {
            add(self.catalog.homes.get(*name).map_or(SUPPORTS_STEM, String::as_str), support);
        }
        if !fixtures.is_empty() {
            add(SUPPORTS_STEM, &fixtures);
        }
        if supports.contains_key(&*self.catalog.mocks.patch) {
            add(PLATFORM_STEM, &self.catalog.mocks.platform_part());
        }
        Ok(Some(texts))
    }

    fn join(&self, joining: Joining) -> Result<String, Error> {
        self.package.tidy(&joining.merged.text, &self.catalog.imports)
    }

    fn declare(
        &self,
        _: &BTreeSet<&Path>,
        _: bool,
        _: &Revisions,
        changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        let mut texts = self.neighbours.files.clone();
        texts.extend(changes.iter().map(|change| (change.path.clone(), change.after.clone())));
        if texts.values().any(|text| mock::is_imported_by(text)) {
            changes.splice(..0, self.package.manifests.get().into_iter().flatten().cloned());
        }
        Ok(())
    }

    fn toolchains(&self) -> Vec<Box<dyn Toolchain + '_>> {
        vec![Box::new(Compiler::new(self.package, &self.neighbours.files, Some(self.family)))]
    }
}

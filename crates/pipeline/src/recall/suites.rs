//! Remembers what the tests cover as a run leaves them, so that the next one need not build and run them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use testwright_model::Span;
use testwright_seam::Project;
use testwright_suite::Existing;
use testwright_target_common::{files, walk};

use super::{FOLDER, is_kept};
use crate::package::Package;
use crate::{Error, Settings};

/// Those of a project. They hold for as long as none of its files changes.
pub(crate) struct Suites<'a> {
    project: &'a dyn Project,
    is_dry_run: bool,
    /// For the name of each package, a digest of what bears on its tests besides the project's files.
    keys: BTreeMap<String, String>,
    present: Record,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Covers every file of the project. `None` if nothing is to be remembered.
    tree: Option<String>,
    /// By their keys.
    packages: BTreeMap<String, Existing>,
}

impl<'a> Suites<'a> {
    /// Gives each package what is known of its tests.
    pub(crate) fn open(
        project: &'a dyn Project,
        packages: &mut [Package],
        settings: &Settings,
    ) -> Self {
        let tree = (is_kept(settings) && !settings.update).then(|| tree(project)).flatten();
        let text = fs::read(file(project.cache())).unwrap_or_default();
        let earlier = serde_json::from_slice::<Record>(&text).unwrap_or_default();
        let known =
            if tree.is_some() && earlier.tree == tree { earlier.packages } else { BTreeMap::new() };
        let run = format!("{:?}", (files::own_build(), settings.unconfined, project.packages()));
        let mut keys = BTreeMap::new();
        for package in packages.iter_mut().filter(|it| tree.is_some() && !it.parts.is_empty()) {
            let builds =
                package.parts.iter().map(|it| it.subject.coverage().fingerprint_of_tests());
            let Some(builds) = Option::<Vec<_>>::from_iter(builds) else { continue };
            let key = files::digest(builds.iter().chain([&package.name, &run]));
            package.measured = known.get(&key).cloned();
            keys.insert(package.name.clone(), key);
        }
        let present = Record { tree, packages: BTreeMap::new() };
        Self { project, is_dry_run: settings.dry_run, keys, present }
    }

    /// A test that fails may pass once the machine is put right, so only a sound suite is remembered.
    pub(crate) fn note(
        &mut self,
        package: &str,
        before: Option<Existing>,
        by_new_tests: BTreeSet<Span>,
    ) {
        let is_sound =
            |it: &Existing| it.failing.is_empty() && it.stale.is_empty() && it.notes.is_empty();
        if let Some((key, mut existing)) = self.keys.remove(package).zip(before.filter(is_sound)) {
            existing.covered.extend(by_new_tests.into_iter().filter(|_| !self.is_dry_run));
            self.present.packages.insert(key, existing);
        }
    }

    /// Has the new tests written, and saves the record unless somebody else has changed a file.
    pub(crate) fn save_after<T>(
        self,
        write: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Self { project, present, .. } = self;
        let stands = present.tree.is_some() && present.tree == tree(project);
        let written = write()?;
        if stands {
            let text = serde_json::to_vec(&Record { tree: tree(project), ..present });
            files::write(&file(project.cache()), text.map_err(|it| Error::Bug(it.to_string()))?)?;
        }
        Ok(written)
    }
}

fn tree(project: &dyn Project) -> Option<String> {
    walk::stamp(project.root(), project.cache())
}

fn file(cache: &Path) -> PathBuf {
    cache.join(FOLDER).join("suites.json")
}

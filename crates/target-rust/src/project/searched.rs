//! Keeps the builds of a unit to the sources that the run began with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use testwright_target_common::Snapshot;

use super::build::Builder;
use super::invocation::Invocation;
use super::{Overlay, Unit, files};
use crate::Error;

impl Unit {
    pub fn snapshot(&self) -> &Snapshot {
        &self.builder.snapshot
    }

    /// A source as cargo built it, whatever has been saved since.
    pub fn read(&self, path: &Path) -> Result<String, Error> {
        self.snapshot().text(path)
    }

    /// Has the compiler read the sources as they were. If one has changed, `work` gets an overlay
    /// of this name, and otherwise works in place, where macros find every file of the project.
    pub fn as_searched<T>(
        &self,
        name: &str,
        mut work: impl FnMut(Option<Overlay>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.snapshot().as_it_was(|needs_copies| {
            work(needs_copies.then(|| self.overlay(name, &[])).transpose()?)
        })
    }

    /// The flags by which the compiler finds what [`cargos_library`](Self::cargos_library) links.
    pub fn search_flags(&self) -> Vec<OsString> {
        let command = self.invocation.replay_with("", |flag| flag.name == "-L");
        command.get_args().map(OsString::from).collect()
    }

    /// Its sources together with those that only `cfg(test)` takes in. The first call settles them.
    pub fn sources_with_tests(&self) -> Result<&[PathBuf], Error> {
        if let Some(sources) = self.test_sources.get() {
            return Ok(sources);
        }
        let listed = self.unit_tests().map(|tests| tests.sources(&self.cache.join("sources.d")));
        let mut sources = listed.transpose()?.unwrap_or_default();
        self.builder.keep(&sources);
        sources.extend_from_slice(&self.source_routes);
        Ok(self.test_sources.get_or_init(|| sources))
    }
}

impl Builder {
    /// Adds to the snapshot the sources of a crate, and those of its dependencies by path.
    pub(super) fn keep_sources_of(&self, invocation: &Invocation) {
        let records =
            invocation.libraries.iter().filter_map(|it| self.records.of_library(&it.file));
        let local: Vec<_> = records.filter(Invocation::is_local).collect();
        for one in local.iter().chain([invocation]) {
            self.keep(&one.sources_in(&files::read(&one.dep_info()).unwrap_or_default()));
        }
    }

    fn keep(&self, sources: &[PathBuf]) {
        self.snapshot.add(sources.iter().filter(|source| !source.starts_with(&self.cache)));
    }
}

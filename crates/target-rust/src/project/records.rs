//! The compiler commands that the wrapper has recorded, found by what they produce.
//!
//! They are all that we know of where cargo puts things, so no layout of its folders matters.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;

use super::files;
use super::invocation::{Invocation, Library};

/// A folder for each crate name, with a file for each output of that name.
#[derive(Debug)]
pub struct Records(pub PathBuf);

impl Records {
    /// How the library at `path`, as an `--extern` names it, was compiled.
    pub fn of_library(&self, path: &Path) -> Option<Invocation> {
        let stem = path.file_stem()?.to_str()?;
        let crate_name = stem.strip_prefix("lib").unwrap_or(stem).split('-').next()?;
        self.named(crate_name).find(|invocation| invocation.output_like(path) == path)
    }

    /// Cargo may report only its copy of the compiler's output, under another name.
    pub fn of_artifact(&self, artifact: &Artifact) -> Option<Invocation> {
        let candidates: Vec<_> = self.named(&artifact.target.name.replace('-', "_")).collect();
        let find = |fits: &dyn Fn(&Path, &Path) -> bool| {
            candidates.iter().find(|invocation| {
                let reported = artifact.filenames.iter().chain(&artifact.executable);
                let mut reported = reported.map(|file| file.as_std_path());
                reported.any(|file| fits(&invocation.output_like(file), file))
            })
        };
        find(&|output, file| output == file).or_else(|| find(&is_copy)).cloned()
    }

    /// Tells each of the invocations all the libraries that its crate depends on.
    pub fn add_libraries<'a>(&self, invocations: impl Iterator<Item = &'a mut Invocation>) {
        let mut known = BTreeMap::new();
        for invocation in invocations {
            let mut waiting: VecDeque<_> = invocation.externs().map(|(_, path)| path).collect();
            let mut seen = BTreeSet::new();
            while let Some(path) = waiting.pop_front() {
                if seen.insert(path.with_extension("")) {
                    let (library, below) =
                        known.entry(path).or_insert_with_key(|path| self.describe(path));
                    invocation.libraries.push(library.clone());
                    waiting.extend(below.iter().cloned());
                }
            }
        }
    }

    /// The library, and the direct dependencies that its users need. A macro has its own built in.
    fn describe(&self, path: &Path) -> (Library, Vec<PathBuf>) {
        let record = self.of_library(path).unwrap_or_default();
        let library = Library {
            digest: record
                .is_local()
                .then(|| fs::read(path).ok())
                .flatten()
                .map(|it| files::digest([it])),
            crate_name: record.value("--crate-name").unwrap_or_default().to_owned(),
            file: path.to_owned(),
            is_macro: record.value("--crate-type") == Some("proc-macro"),
        };
        let below = record.externs().filter(|_| !library.is_macro).map(|(_, path)| path).collect();
        (library, below)
    }

    fn named(&self, crate_name: &str) -> impl Iterator<Item = Invocation> + use<> {
        let paths = files::entries(&self.0.join(crate_name));
        paths.into_iter().filter_map(|path| Invocation::read(&path).ok())
    }
}

fn is_copy(original: &Path, copy: &Path) -> bool {
    original.exists() && files::stamp(original) == files::stamp(copy)
}

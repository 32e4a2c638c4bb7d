//! Counts statements as `go test -coverpkg=./...` does: those of a package, and those that tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use serde_json::json;
use testwright_model::Span;
use testwright_model::target::Census;
use testwright_target_common::files;

use crate::Error;
use crate::counters::{Extent, Layout};
use crate::package::{Listing, Package};

/// The packages of a run. A test counts for each of them that it runs.
#[derive(Default)]
pub struct Counted {
    /// By import path.
    folders: BTreeMap<String, PathBuf>,
    /// The value of `-coverpkg`.
    pub pattern: String,
    /// Where the blocks are that a `//line` directive moves, by their package and their place in a profile.
    moved: Mutex<BTreeMap<(String, Span), Span>>,
}

impl Counted {
    pub fn new(listings: &[Listing]) -> Self {
        // A list of all packages could be longer than an argument may be.
        let pattern = |listing: &Listing| match listings {
            [_] => listing.import_path.clone(),
            _ => format!("{}/...", listing.module.path),
        };
        let patterns: BTreeSet<String> = listings.iter().map(pattern).collect();
        let folders = listings.iter().map(|it| (it.import_path.clone(), it.dir.clone())).collect();
        Self { folders, pattern: Vec::from_iter(patterns).join(","), ..Self::default() }
    }

    /// `path` is an import path and the name of a file.
    fn block(&self, path: &str, extent: Extent, own_package: &str) -> Option<Span> {
        let ((package, name), [line, column, end_line, end_column]) =
            (path.rsplit_once('/')?, extent);
        let span = Span { file: name.to_owned(), line, column, end_line, end_column, ordinal: 0 };
        let key = (package.to_owned(), span);
        let mut span = self.moved.lock().ok()?.get(&key).cloned().unwrap_or(key.1);
        if package != own_package {
            span.file = self.folders.get(package)?.join(span.file).to_str()?.to_owned();
        }
        Some(span)
    }
}

/// It needs no harness, so a package counts even if none can be built.
pub fn census(package: &Package) -> Result<Census, Error> {
    #[derive(Deserialize)]
    struct Block {
        span: Span,
        statements: usize,
        reported: Option<Span>,
    }
    files::create_folder(&package.cache)?;
    let blocks: Vec<Block> = package.examine("blocks", json!({ "folder": package.cache }))?;
    let own = &package.listing.import_path;
    let moved =
        blocks.iter().filter_map(|it| Some(((own.clone(), it.reported.clone()?), it.span.clone())));
    package.counted.moved.lock().unwrap_or_else(PoisonError::into_inner).extend(moved);
    let regions = blocks.into_iter().map(|block| (block.span, block.statements)).collect();
    Ok(Census { regions, ..Census::default() })
}

/// Reads what the runs of one binary have covered.
#[derive(Default)]
pub struct Meter(OnceLock<Layout>);

impl Meter {
    /// The blocks that ran by the files in this folder, those of other packages by their whole paths.
    /// A process that died has left none.
    pub fn covered(&self, package: &Package, folder: &Path) -> Result<BTreeSet<Span>, Error> {
        let entries = files::entries(folder);
        let named = |start: &'static str| {
            let starts = move |name: &OsStr| name.as_encoded_bytes().starts_with(start.as_bytes());
            entries.iter().filter(move |path| path.file_name().is_some_and(starts))
        };
        let Some(path) = named("covmeta.").next() else { return Ok(BTreeSet::new()) };
        let layout = match self.0.get() {
            Some(layout) => layout,
            None => {
                let read = fs::read(path).and_then(|bytes| Layout::parse(&bytes));
                let layout = read.map_err(Error::io("read", path))?;
                self.0.get_or_init(|| layout)
            }
        };
        let (mut covered, own) = (BTreeSet::new(), &package.listing.import_path);
        for path in named("covcounters.") {
            let blocks = fs::read(path).and_then(|bytes| layout.blocks_run(&bytes));
            let blocks = blocks.map_err(Error::io("read", path))?.into_iter();
            covered.extend(
                blocks.filter_map(|(file, extent)| package.counted.block(file, extent, own)),
            );
        }
        Ok(covered)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_files_of_other_packages_by_their_whole_paths() {
        let folders = [("example.test/m/b".to_owned(), "/m/b".into())].into();
        let counted = Counted { folders, ..Counted::default() };
        let block = |path| counted.block(path, [3, 14, 5, 2], "example.test/m");
        let span = |file: &str| {
            Some(Span {
                file: file.to_owned(),
                line: 3,
                column: 14,
                end_line: 5,
                end_column: 2,
                ordinal: 0,
            })
        };
        assert_eq!(block("example.test/m/a.go"), span("a.go"));
        assert_eq!(block("example.test/m/b/a.go"), span("/m/b/a.go"));
        assert_eq!(block("example.test/m/c/a.go"), None);
    }
}

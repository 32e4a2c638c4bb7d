//! Counts statements as `go test -coverpkg=./...` does: those of a package, and those that tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde_json::json;
use testwright_model::Span;
use testwright_model::target::Census;
use testwright_target_common::files;

use crate::Error;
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

    /// A line reads `path/file.go:line.column,line.column statements count`.
    fn block(&self, line: &str, own_package: &str) -> Option<Span> {
        let (path, rest) = line.rsplit_once(':')?;
        let mut numbers = rest.split(['.', ',', ' ']).map(|number| number.parse().ok());
        let mut next = || numbers.next().flatten();
        let (package, name) = path.rsplit_once('/')?;
        let (line, column, end_line, end_column) = (next()?, next()?, next()?, next()?);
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

/// The blocks that ran, those of other packages by their whole paths. A missing profile has none.
pub fn covered(package: &Package, profile: &Path) -> BTreeSet<Span> {
    let text = std::fs::read_to_string(profile).unwrap_or_default();
    let ran = text.lines().filter(|line| !line.ends_with(" 0"));
    ran.filter_map(|line| package.counted.block(line, &package.listing.import_path)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_blocks_of_a_profile() {
        let folders = [("example.test/m/b".to_owned(), "/m/b".into())].into();
        let counted = Counted { folders, ..Counted::default() };
        let block = |line| counted.block(line, "example.test/m");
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
        assert_eq!(block("example.test/m/a.go:3.14,5.2 2 1"), span("a.go"));
        assert_eq!(block("example.test/m/b/a.go:3.14,5.2 2 1"), span("/m/b/a.go"));
        assert_eq!(block("example.test/m/c/a.go:3.14,5.2 2 1"), None);
        assert_eq!(block("mode: set"), None);
    }
}

//! What a whole program has looked for, in its own folders and in those above them.
//!
//! Many programs look for a file of settings in each folder up to the root. That is told from a
//! look at a fixed path by the name, which such a search also tries in another folder above, and in
//! the program's own unless it lists that.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::scratch::Scratch;
use crate::{Denial, Effect};

/// A walk through a large tree must not use up our memory.
const MOST_KEPT: usize = 4096;

#[derive(Default)]
pub struct Lookups {
    /// Each with whether it was missing at first.
    own: RefCell<BTreeMap<PathBuf, bool>>,
    /// Each with its part below the folder that was searched.
    above: RefCell<BTreeMap<PathBuf, PathBuf>>,
    pub has_listed_own: Cell<bool>,
}

impl Lookups {
    pub fn note_own(&self, path: &Path) {
        let mut own = self.own.borrow_mut();
        if own.len() < MOST_KEPT {
            own.entry(path.to_owned()).or_insert_with(|| path.symlink_metadata().is_err());
        }
    }

    /// Says whether a path that may not be read is missing in a folder above the program's own.
    pub fn note_above(&self, scratch: &Scratch, path: &Path) -> bool {
        let below = |folder| Some((folder, path.strip_prefix(folder).ok()?));
        let Some((folder, rest)) = scratch.folder().ancestors().find_map(below) else {
            return false;
        };
        let is_missing = |first| Path::join(folder, first).symlink_metadata().is_err();
        let mut above = self.above.borrow_mut();
        let is_fit = rest.iter().next().is_some_and(is_missing) && above.len() < MOST_KEPT;
        above.extend(is_fit.then(|| (path.to_owned(), rest.to_owned())));
        is_fit
    }

    /// The looks above that have turned out to be no part of a search.
    pub fn denials(&self) -> Vec<Denial> {
        let (own, above) = (self.own.borrow(), self.above.borrow());
        let is_searched = |rest: &PathBuf| {
            (self.has_listed_own.get() || own.keys().any(|it| it.ends_with(rest)))
                && above.values().filter(|it| *it == rest).count() > 1
        };
        let stray = above.iter().filter(|(_, rest)| !is_searched(rest));
        stray
            .map(|(path, _)| Denial { effect: Effect::Read, detail: path.display().to_string() })
            .collect()
    }

    pub fn missed(&self) -> Vec<PathBuf> {
        let (own, above) = (self.own.borrow(), self.above.borrow());
        own.iter().filter(|it| *it.1).map(|it| it.0).chain(above.keys()).cloned().collect()
    }
}

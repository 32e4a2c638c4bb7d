//! Takes tests back out of changes that a reviewer has seen, without a toolchain.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use testwright_model::target::Change;

use crate::file::{is_root, reached};
use crate::language::split;
use crate::{Error, Format, Kind, TestFile, with_line_ending};

/// A change to a test file.
struct Changed<'a> {
    change: &'a mut Change,
    earlier: TestFile,
    whole: TestFile,
}

/// The changes as they would be had the named tests not been found. Files of other languages pass.
pub fn without_tests(
    format: &dyn Format,
    mut changes: Vec<Change>,
    tests: &BTreeMap<PathBuf, BTreeSet<String>>,
) -> Result<Vec<Change>, Error> {
    let mut namespaces: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for (file, names) in tests.iter().filter(|(file, _)| format.is_test_file(file)) {
        namespaces
            .entry(format.namespace(file))
            .or_default()
            .extend(names.iter().map(String::as_str));
    }
    let mut emptied = Vec::new();
    for (namespace, names) in &namespaces {
        let mut files = Vec::new();
        for change in &mut changes {
            if format.is_test_file(&change.path) && format.namespace(&change.path) == *namespace {
                let earlier = change.before.as_deref().and_then(|text| split(format, text).ok());
                let (earlier, whole) = (earlier.unwrap_or_default(), split(format, &change.after)?);
                files.push(Changed { change, earlier, whole });
            }
        }
        let in_use = in_use(&files, names, files.iter().all(|it| it.change.path == *namespace));
        for file in files {
            emptied.extend(file.keep_only(format, &in_use)?);
        }
    }
    changes.retain(|it| !emptied.contains(&it.path) && it.before.as_ref() != Some(&it.after));
    if !namespaces.is_empty() {
        format.undeclare(&emptied, &mut changes);
    }
    changes.retain(|change| change.before.as_ref() != Some(&change.after));
    Ok(changes)
}

/// Unless the files are the whole namespace, others may use any support that was there before.
fn in_use(files: &[Changed], gone: &BTreeSet<&str>, is_whole: bool) -> BTreeSet<String> {
    let (mut parts, mut roots) = (Vec::new(), BTreeSet::new());
    for Changed { earlier, whole, .. } in files {
        for part in whole.parts.iter().filter(|it| !(it.is_test() && gone.contains(&*it.name))) {
            let is_old = earlier.parts.iter().any(|old| old.name == part.name);
            roots.extend((is_root(whole, part) || is_old && !is_whole).then_some(&*part.name));
            parts.push(part);
        }
    }
    let in_use = reached(&parts, roots);
    let staying = parts.iter().map(|part| &part.name).filter(|name| in_use.contains(name.as_str()));
    staying.cloned().collect()
}

impl Changed<'_> {
    /// Gives its path if it is a new file and nothing is left of it.
    fn keep_only(
        self,
        format: &dyn Format,
        names: &BTreeSet<String>,
    ) -> Result<Option<PathBuf>, Error> {
        let Self { change, earlier, whole } = self;
        let rest = split(format, &whole.without_parts(|part| !names.contains(&part.name)))?;
        let checksums = |file: &TestFile| {
            let items = file.parts.iter().filter(|part| part.kind != Kind::Import);
            Vec::from_iter(items.map(|part| part.checksum.clone()))
        };
        if checksums(&rest) == checksums(&earlier) {
            change.after = change.before.clone().unwrap_or_default();
            return Ok(change.before.is_none().then(|| change.path.clone()));
        }
        let rest = split(format, &format.without_unused_imports(&rest, &whole, &earlier))?;
        change.after = with_line_ending(rest.stamped(&whole), change.after.contains("\r\n"));
        Ok(None)
    }
}

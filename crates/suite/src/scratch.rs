//! Test files as a build is to see them: without the earlier parts that no longer compile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::{Format, Import, Location, Part, TestFile, Texts, is_generated};

/// What is left out of the builds. The project's files keep it.
#[derive(Clone, Default)]
pub(crate) struct Hidden {
    /// By file, the keys of parts and the paths of imports.
    by_file: BTreeMap<PathBuf, BTreeSet<String>>,
}

pub(crate) struct Scratch {
    pub texts: Texts,
    /// Those of the texts that are our test files.
    pub files: BTreeMap<PathBuf, TestFile>,
}

/// A place in one of our files that a complaint points at.
pub(crate) struct Spot<'a> {
    pub path: &'a Path,
    pub file: &'a TestFile,
    /// Without its indentation.
    pub line: &'a str,
    /// `None` in the preamble, or for the file as a whole.
    pub part: Option<&'a Part>,
    /// The one at the spot, or all those of the part.
    pub imports: &'a [Import],
}

impl Hidden {
    /// A generated file that is malformed is left empty.
    pub fn scratch(&self, format: &dyn Format, mut texts: Texts) -> Scratch {
        let mut files = BTreeMap::new();
        for (path, text) in &mut texts {
            let file = match is_generated(text) {
                true => Some(self.visible(format, path, text).unwrap_or_default()),
                false => format.is_template(text).then(|| format.split(text)).flatten(),
            };
            if let Some(file) = file {
                text.clone_from(&file.text);
                files.insert(path.clone(), file);
            }
        }
        Scratch { texts, files }
    }

    /// Says whether that changes anything. Skeletons are the user's, and never hidden.
    pub fn hide(&mut self, spot: &Spot) -> bool {
        let Some(part) = spot.part.filter(|_| is_generated(&spot.file.text)) else { return false };
        let hidden = self.by_file.entry(spot.path.to_owned()).or_default();
        let count = hidden.len();
        hidden.extend(part.imports.is_empty().then(|| key(part).clone()));
        hidden.extend(spot.imports.iter().map(|import| import.path.clone()));
        hidden.len() > count
    }

    /// Shows the whole file again, and gives what was hidden in it.
    pub fn take(&mut self, path: &Path) -> Option<BTreeSet<String>> {
        self.by_file.remove(path)
    }

    pub fn has_any_in(&self, path: &Path) -> bool {
        self.by_file.contains_key(path)
    }

    fn visible(&self, format: &dyn Format, path: &Path, text: &str) -> Option<TestFile> {
        let whole = format.split(text)?;
        let Some(hidden) = self.by_file.get(path) else { return Some(whole) };
        let rest = format.split(&whole.without_parts(|part| hidden.contains(key(part))))?;
        let rest = format.split(&rest.without_imports(|import| hidden.contains(&import.path)))?;
        format.split(&format.without_unused_imports(&rest, &whole, &whole))
    }
}

fn key(part: &Part) -> &String {
    if part.name.is_empty() { &part.checksum } else { &part.name }
}

impl Scratch {
    /// Those of the places that lie in our files.
    pub fn spots<'a>(&'a self, places: &'a [Location]) -> impl Iterator<Item = Spot<'a>> {
        places.iter().filter_map(|place| {
            let (path, file) = self.files.get_key_value(&place.file)?;
            let above = file.text.split_inclusive('\n').take(place.line.saturating_sub(1));
            let start: usize = above.map(str::len).sum();
            let line = file.text[start..].lines().next().unwrap_or_default();
            let at = start
                + match place.column {
                    0 => line.len() - line.trim_start().len(),
                    column => line.chars().take(column - 1).map(char::len_utf8).sum(),
                };
            let part = file.parts.iter().find(|part| part.range.contains(&at));
            let all = part.map_or(&[][..], |part| &part.imports);
            let one = all.iter().find(|import| import.range.contains(&at));
            Some(Spot {
                path,
                file,
                line: line.trim(),
                part,
                imports: one.map_or(all, std::slice::from_ref),
            })
        })
    }
}

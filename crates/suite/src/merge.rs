//! Adds tests to their files and takes others out, keeping every edit of the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_model::target::Change;
use testwright_target_common::files::read_if_present;

use crate::file::{is_root, reached, without_checksums};
use crate::language::split;
use crate::{
    Draft, Error, Joining, Kind, Neighbours, Part, Revision, Revisions, TestFile, Texts, Writer,
    is_generated, numbered, with_line_ending,
};

pub(crate) struct Plan {
    /// In an order in which the project builds after each.
    pub changes: Vec<Change>,
    /// One for each draft.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// It differs from the draft's where that was taken, or where the test is there already.
    pub name: String,
    pub fate: Fate,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fate {
    #[default]
    Added,
    /// This file has had the same test since an earlier run.
    Twin(PathBuf),
    /// So it has, and the user has switched that off.
    Ignored,
    Malformed,
}

/// Files that share their names.
struct Namespace<'a> {
    writer: &'a dyn Writer,
    revisions: &'a Revisions,
    neighbours: Neighbours,
    slots: BTreeMap<PathBuf, Slot>,
}

struct Slot {
    before: Option<String>,
    is_crlf: bool,
    original: TestFile,
    /// The names of the original parts that go.
    gone: BTreeSet<String>,
    /// Each with its text.
    added: Vec<(Part, String)>,
    printed: TestFile,
}

/// `declared` are more files that the toolchain is to compile, although they gain nothing.
pub(crate) fn plan(
    writer: &dyn Writer,
    drafts: &[(&Path, &Draft)],
    revisions: &Revisions,
    declared: &[PathBuf],
) -> Result<Plan, Error> {
    let mut gaining: BTreeSet<&Path> = drafts.iter().map(|(file, _)| *file).collect();
    let losing = revisions.iter().filter(|(_, it)| !it.removed.is_empty()).map(|it| &**it.0);
    let mut namespaces: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
    for file in losing.chain(gaining.iter().copied()) {
        namespaces.entry(writer.format().namespace(file)).or_default().insert(file);
    }
    let (mut changes, mut placements) = (Vec::new(), vec![Placement::default(); drafts.len()]);
    for files in namespaces.into_values() {
        let mut namespace = Namespace::open(writer, revisions, &files)?;
        for file in files.intersection(&gaining) {
            let mut own = Vec::from_iter((0..drafts.len()).filter(|at| drafts[*at].0 == *file));
            // Names start with the function, so this keeps its tests together.
            own.sort_by_key(|at| &drafts[*at].1.name);
            let placed =
                namespace.add(file, &Vec::from_iter(own.iter().map(|at| drafts[*at].1)))?;
            own.into_iter().zip(placed).for_each(|(at, placement)| placements[at] = placement);
        }
        changes.extend(namespace.close()?);
    }
    gaining.extend(declared.iter().map(PathBuf::as_path));
    let has_mocks = drafts.iter().any(|(_, draft)| draft.has_mocks);
    writer.declare(&gaining, has_mocks, revisions, &mut changes)?;
    changes.retain(|change| change.before.as_ref() != Some(&change.after));
    Ok(Plan { changes, placements })
}

impl<'a> Namespace<'a> {
    fn open(
        writer: &'a dyn Writer,
        revisions: &'a Revisions,
        files: &BTreeSet<&Path>,
    ) -> Result<Self, Error> {
        let neighbours = writer.neighbours();
        let others = Vec::from_iter(neighbours.files.keys().cloned());
        let mut namespace = Self { writer, revisions, neighbours, slots: BTreeMap::new() };
        for file in files.iter().copied().chain(others.iter().map(PathBuf::as_path)) {
            namespace.slot(file)?;
        }
        Ok(namespace)
    }

    fn slot(&mut self, file: &Path) -> Result<&mut Slot, Error> {
        if !self.slots.contains_key(file) {
            let known = self.neighbours.files.get(file).cloned();
            let before = known.map_or_else(|| read_if_present(file), |text| Ok(Some(text)))?;
            let text = match &before {
                Some(text) if !text.trim_start_matches('\u{feff}').trim().is_empty() => {
                    text.clone()
                }
                _ => self.writer.preamble(file)?,
            };
            let (original, removed) =
                (split(self.writer.format(), &text)?, self.revision(file).removed);
            let gone = original
                .tests()
                .filter(|it| removed.contains(&it.name) && original.is_unedited(it));
            let gone = gone.map(|test| test.name.clone()).collect();
            let (is_crlf, added, printed) =
                (text.contains("\r\n"), Vec::new(), TestFile::default());
            self.slots
                .insert(file.to_owned(), Slot { before, is_crlf, original, gone, added, printed });
        }
        Ok(self.slots.get_mut(file).expect("it has just been entered"))
    }

    fn revision(&self, file: &Path) -> Revision {
        self.revisions.get(file).cloned().unwrap_or_default()
    }

    fn add(&mut self, file: &Path, drafts: &[&Draft]) -> Result<Vec<Placement>, Error> {
        let Some(texts) = self.print(file, drafts)? else {
            // Verification drops those, and plans again.
            let fate = |draft: &&Draft| {
                let is_sound = self.print(file, &[draft])?.is_some();
                let fate = if is_sound { Fate::Added } else { Fate::Malformed };
                Ok(Placement { name: draft.name.clone(), fate })
            };
            let placements: Vec<Placement> =
                drafts.iter().map(fate).collect::<Result<_, Error>>()?;
            let is_explained = placements.iter().any(|it| it.fate == Fate::Malformed);
            let unexplained = || Error::Internal(format!("{} is malformed", file.display()));
            return is_explained.then_some(placements).ok_or_else(unexplained);
        };
        let mut printed = BTreeMap::new();
        for (path, text) in texts {
            printed.insert(path, split(self.writer.format(), &text)?);
        }
        self.add_supports(&printed)?;
        let own = printed.remove(file).unwrap_or_default();
        let placements = own.tests().map(|test| self.add_test(file, &own, test)).collect();
        self.slot(file)?.printed = own;
        Ok(placements)
    }

    fn print(&self, file: &Path, drafts: &[&Draft]) -> Result<Option<Texts>, Error> {
        let parts = Vec::from_iter(self.slots[file].parts());
        self.writer.print(file, &parts, drafts, &self.revision(file))
    }

    /// A support that is there serves the new tests too, edited or not. It gives way to a
    /// different one only if no test needs it, or if it is to be renewed.
    fn add_supports(&mut self, printed: &BTreeMap<PathBuf, TestFile>) -> Result<(), Error> {
        let all = printed
            .iter()
            .flat_map(|(path, file)| file.parts.iter().map(move |it| (path, file, it)));
        let mut new = Vec::from_iter(all.filter(|(.., part)| part.kind == Kind::Support));
        new.retain(|(.., part)| {
            !part.name.is_empty() || self.parts().all(|it| it.checksum != part.checksum)
        });
        let differing =
            new.iter().filter(|(.., part)| self.parts().all(|it| it.checksum != part.checksum));
        let mut outdated = BTreeSet::from_iter(differing.map(|(.., part)| part.name.clone()));
        let in_use = self.in_use();
        outdated.retain(|name| !in_use.contains(name) || self.is_to_be_renewed(name));
        self.remove_supports(|name| outdated.contains(name));
        new.retain(|(.., part)| {
            part.name.is_empty() || self.parts().all(|it| it.name != part.name)
        });
        for (path, file, part) in new {
            self.slot(path)?.added.push((part.clone(), file.source(part).to_owned()));
        }
        Ok(())
    }

    fn is_to_be_renewed(&self, name: &str) -> bool {
        let is_listed = |file: &PathBuf| self.revision(file).removed.contains(name);
        let has_edits = |Slot { original, .. }: &Slot| {
            original.parts.iter().any(|part| part.name == name && !original.is_unedited(part))
        };
        self.slots.keys().any(is_listed) && !self.slots.values().any(has_edits)
    }

    fn add_test(&mut self, file: &Path, printed: &TestFile, test: &Part) -> Placement {
        for (path, slot) in &self.slots {
            if let Some(twin) =
                slot.staying().find(|it| it.is_test() && it.behaviour == test.behaviour)
            {
                let is_ignored = twin.is_ignored && !test.is_ignored;
                let fate = if is_ignored { Fate::Ignored } else { Fate::Twin(path.clone()) };
                return Placement { name: twin.name.clone(), fate };
            }
        }
        let is_free = |name: &String| {
            let mut imports = self.slots[file].original.imports().chain(printed.imports());
            !self.neighbours.names.contains(name)
                && imports.all(|import| import.name != *name)
                && self.parts().all(|part| part.name != *name)
        };
        let name = numbered(test.name.clone()).find(is_free).unwrap_or_default();
        let text =
            printed.source(test).replacen(&format!(" {}(", test.name), &format!(" {name}("), 1);
        let part = Part { name: name.clone(), ..test.clone() };
        self.slots.entry(file.to_owned()).and_modify(|slot| slot.added.push((part, text)));
        Placement { name, fate: Fate::Added }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.slots.values().flat_map(Slot::parts)
    }

    /// The names that a test or the user's own code needs.
    fn in_use(&self) -> BTreeSet<String> {
        let mut roots = BTreeSet::from_iter(self.neighbours.words.iter().map(String::as_str));
        for slot in self.slots.values() {
            let staying = slot.staying().filter(|part| is_root(&slot.original, part));
            roots.extend(staying.chain(slot.added.iter().map(|it| &it.0)).map(|part| &*part.name));
        }
        reached(&Vec::from_iter(self.parts()), roots).into_iter().map(str::to_owned).collect()
    }

    fn remove_supports(&mut self, is_removed: impl Fn(&str) -> bool) {
        for Slot { original, gone, .. } in self.slots.values_mut() {
            let supports = original.parts.iter().filter(|part| part.kind == Kind::Support);
            gone.extend(supports.map(|part| part.name.clone()).filter(|name| is_removed(name)));
        }
    }

    fn close(mut self) -> Result<Vec<Change>, Error> {
        let is_revised =
            |file: &Path| self.revisions.get(file).is_some_and(|it| !it.removed.is_empty());
        if self.slots.iter().any(|(file, slot)| is_revised(file) || !slot.gone.is_empty()) {
            let in_use = self.in_use();
            self.remove_supports(|name| !in_use.contains(name));
        }
        let (format, nothing, mut changes) =
            (self.writer.format(), TestFile::default(), Vec::new());
        for (path, slot) in &self.slots {
            let (revision, original) = (&self.revision(path), &slot.original);
            if slot.gone.is_empty() && slot.added.is_empty() && revision.removed.is_empty() {
                continue;
            }
            let merged = split(format, &slot.merged())?;
            let printed = if slot.added.is_empty() { &nothing } else { &slot.printed };
            let mut text =
                self.writer.join(Joining { path, original, merged, printed, revision })?;
            if without_checksums(&text) == without_checksums(&original.text) {
                continue;
            }
            if is_generated(&text) {
                text = split(format, &text)?.stamped(original);
            }
            let (before, after) = (slot.before.clone(), with_line_ending(text, slot.is_crlf));
            changes.push(Change { path: path.clone(), before, after });
        }
        Ok(changes)
    }
}

impl Slot {
    fn staying(&self) -> impl Iterator<Item = &Part> {
        self.original.parts.iter().filter(|part| !self.goes(part))
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.staying().chain(self.added.iter().map(|(part, _)| part))
    }

    fn goes(&self, part: &Part) -> bool {
        part.kind != Kind::Import && self.gone.contains(&part.name)
    }

    /// A new part takes the place of a removed one of its name, and otherwise goes to the end.
    fn merged(&self) -> String {
        let mut added = Vec::from_iter(&self.added);
        let text = self.original.with_edits(|old| {
            let heirs = added.extract_if(.., |(new, _)| new.name == old.name).map(|it| &*it.1);
            self.goes(old).then(|| Vec::from_iter(heirs).join("\n\n"))
        });
        without_checksums(&text)
            + &String::from_iter(added.iter().map(|it| format!("\n{}\n", it.1)))
    }
}

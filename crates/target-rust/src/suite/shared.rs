//! Keeps the stubs and helpers of the public tests once, in the root of their crate.
//!
//! A module sees the private items of its root, so a test file only has to import them.

use std::collections::BTreeSet;
use std::path::Path;

use testwright_model::target::Change;
use testwright_suite::{Family, Kind, Part, Revision, TestFile, with_line_ending};
use testwright_target_common::files::read_if_present;

use super::{Files, parse, split};
use crate::catalog::Support;
use crate::project::files;
use crate::{Error, render};

impl Files<'_> {
    /// The supports that a public file with these parts imports, and does not define itself.
    pub(super) fn shareable(&self, parts: &[&Part]) -> BTreeSet<String> {
        // The root is compiled under all features, and a file of skeletons stands by itself.
        let may_share = |it: &&Support| {
            self.layout.family == Family::Generated
                && !it.is_of_mocks()
                && (self.layout.gate().is_none() || it.needs_only_std())
        };
        let supports = self.catalog.supports.iter().filter(may_share);
        let names = supports.map(|support| support.name.clone());
        names.filter(|name| parts.iter().all(|part| part.name != *name)).collect()
    }

    /// The root's text with just the supports that its modules need once the changes are made.
    pub(super) fn with_shared_supports(
        &self,
        root: &TestFile,
        changes: &[Change],
        revision: &Revision,
    ) -> Result<String, Error> {
        let mut texts = Vec::from_iter(
            changes.iter().filter(|it| self.is_module(&it.path)).map(|it| it.after.clone()),
        );
        for path in files::entries(&self.layout.folder) {
            if self.is_module(&path) && changes.iter().all(|change| change.path != path) {
                texts.extend(read_if_present(&path)?);
            }
        }
        let wanted = named_in_root(&texts);
        let outdated =
            |part: &Part| revision.removed.contains(&part.name) && is_ours(root, &part.name);
        let mut text = root.without_parts(|part| part.kind == Kind::Support && outdated(part));
        let (path, known) = (self.layout.main_file(), parse(&text)?);
        let site = self.site(&path, &[]);
        let may_be_idle =
            self.layout.gate().is_some() || texts.iter().any(|it| it.contains("\n#[cfg("));
        for (name, support) in render::shared(&self.catalog, &wanted, &site, &revision.forbidden) {
            if known.parts.iter().all(|part| part.kind != Kind::Support || part.name != name) {
                let support = if may_be_idle { render::unwarned(&support) } else { support };
                text += &format!("\n{}", self.formatter.format(&path, &support)?);
            }
        }
        let whole = parse(&parse(&text)?.stamped(root))?;
        let rest = without_unneeded(&whole, wanted, |name| is_ours(&whole, name));
        Ok(
            if rest.parts.iter().map(|it| &it.checksum).eq(root.parts.iter().map(|it| &it.checksum))
            {
                root.text.clone()
            } else {
                rest.stamped(&whole)
            },
        )
    }

    fn is_module(&self, path: &Path) -> bool {
        path.parent() == Some(&self.layout.folder)
            && super::withdraw::is_rust(path)
            && *path != self.layout.main_file()
    }
}

/// Takes out of a changed root the new supports that no changed module needs any more.
pub(super) fn withdraw(changes: &mut [Change]) {
    for at in
        (0..changes.len()).filter(|at| changes[*at].path.ends_with("main.rs")).collect::<Vec<_>>()
    {
        let Change { path, before, after } = &changes[at];
        let (Some(root), true) = (parse(after).ok(), testwright_suite::is_generated(after)) else {
            continue;
        };
        let earlier = before.as_deref().and_then(split).unwrap_or_default();
        let modules =
            changes.iter().filter(|it| it.path.parent() == path.parent() && it.path != *path);
        let wanted = named_in_root(&Vec::from_iter(modules.map(|it| it.after.clone())));
        let rest =
            without_unneeded(&root, wanted, |name| earlier.parts.iter().all(|it| it.name != name));
        if rest.parts.len() < root.parts.len() {
            changes[at].after = with_line_ending(rest.stamped(&root), after.contains("\r\n"));
        }
    }
}

/// All that the modules with these texts may take from their root.
fn named_in_root(texts: &[String]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for text in texts {
        let Some(file) = split(text) else {
            // It may have been saved in the middle of an edit.
            names.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned));
            continue;
        };
        let reaches_up = |part: &Part| ["crate", "super"].iter().any(|it| part.words.contains(*it));
        let takes_all = file
            .parts
            .iter()
            .any(|it| reaches_up(it) && it.imports.iter().any(|it| it.name == "*"));
        let parts = file.parts.iter().filter(|part| takes_all || reaches_up(part));
        names.extend(parts.flat_map(|part| part.words.iter().cloned()));
    }
    names
}

fn is_ours(root: &TestFile, name: &str) -> bool {
    root.parts.iter().filter(|part| part.name == name).all(|part| root.is_unedited(part))
}

fn without_unneeded(
    root: &TestFile,
    mut wanted: BTreeSet<String>,
    may_go: impl Fn(&str) -> bool,
) -> TestFile {
    let stays =
        |part: &&Part| part.kind != Kind::Support || part.name.is_empty() || !may_go(&part.name);
    wanted.extend(root.parts.iter().filter(stays).map(|part| part.name.clone()));
    let needed = testwright_suite::reached(
        &Vec::from_iter(&root.parts),
        wanted.iter().map(String::as_str).collect(),
    );
    let rest =
        root.without_parts(|part| part.kind == Kind::Support && !needed.contains(&*part.name));
    split(&rest).unwrap_or_else(|| root.clone())
}

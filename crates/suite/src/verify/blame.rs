//! Answers each complaint of the compiler with the smallest change that removes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::bench::{Bench, Candidate, Verdict};
use crate::file::reached;
use crate::scratch::{Scratch, Spot};
use crate::{Complaint, Import, Kind, Objection, TestFile};

/// What one round knows.
struct Round<'a> {
    scratch: &'a Scratch,
    /// The changed files as they were. A new one is `None`.
    earlier: BTreeMap<PathBuf, Option<TestFile>>,
    /// The allowances made in it, each a file, a test's name or nothing, and a lint.
    allowed: BTreeSet<(PathBuf, String, String)>,
}

impl Bench<'_> {
    /// Says whether anything changed, so that another round is needed.
    pub(super) fn answer(&mut self, scratch: &Scratch, complaints: &[Complaint]) -> bool {
        if complaints.is_empty() {
            return false;
        }
        let ours = self.changes.iter().filter(|change| scratch.files.contains_key(&change.path));
        let split = |text: &str| self.writer.format().split(text);
        let earlier = ours.map(|it| (it.path.clone(), it.before.as_deref().and_then(split)));
        let mut round = Round { scratch, earlier: earlier.collect(), allowed: BTreeSet::new() };
        let spotted =
            || complaints.iter().filter_map(|it| Some((it, scratch.spots(&it.places).next()?)));
        let mut changed = false;
        for (lint, spot) in spotted().filter_map(|(it, spot)| Some((it.forbids.clone()?, spot))) {
            changed |=
                self.revisions.entry(spot.path.to_owned()).or_default().forbidden.insert(lint);
        }
        if changed {
            return true;
        }
        // While there are errors, a compiler takes code that it cannot understand for unused.
        if let Some(first) = complaints.iter().find(|it| it.objection == Objection::Error) {
            for (error, spot) in spotted().filter(|(it, _)| it.objection == Objection::Error) {
                changed |= self.answer_error(&round, &spot, error);
            }
            let file = first
                .places
                .iter()
                .find_map(|it| it.file.strip_prefix(self.toolchain.folder()).ok());
            let file = file.map(|file| format!("{}: ", file.display())).unwrap_or_default();
            let reason = format!("the tests beside it do not compile: {file}{}", first.message);
            return changed || self.condemn(|_| true, &Verdict::last(reason));
        }
        for (warning, spot) in spotted() {
            if warning.objection == Objection::UnusedImports {
                scratch
                    .spots(&warning.places)
                    .for_each(|it| changed |= self.remove_imports(&round, &it));
            } else if round.is_new(&spot) {
                changed |= self.answer_warning(&mut round, &spot, warning);
            }
        }
        changed
    }

    fn answer_error(&mut self, round: &Round, spot: &Spot, error: &Complaint) -> bool {
        let verdict =
            Verdict::new(format!("it does not compile: {}, at `{}`", error.message, spot.line));
        let condemned = self.condemn(|candidate| is_at(candidate, spot), &verdict);
        if !spot.imports.is_empty() {
            // The tests that needed them are named in the next round.
            let is_needed = |import: &Import| {
                let mut parts = spot.file.parts.iter().filter(|part| part.kind != Kind::Import);
                parts.any(|part| part.words.contains(&import.name))
            };
            let is_dispensable = round.is_new(spot) || !spot.imports.iter().any(is_needed);
            (is_dispensable && self.remove_imports(round, spot)) || self.hidden.hide(spot)
        } else if !round.is_new(spot) && spot.part.is_some() {
            self.hidden.hide(spot)
        } else {
            condemned || self.condemn_users(round, spot, &verdict)
        }
    }

    fn answer_warning(&mut self, round: &mut Round, spot: &Spot, warning: &Complaint) -> bool {
        if let Objection::Lint(lint) = &warning.objection {
            let candidate = self.candidates.iter_mut().find(|candidate| is_at(candidate, spot));
            let test = candidate.as_ref().map(|it| it.placement.name.clone()).unwrap_or_default();
            if !round.allowed.insert((spot.path.to_owned(), test, lint.clone())) {
                return true;
            }
            // One that was allowed already is raised by the allowance itself, or is forced.
            let is_added = match candidate {
                Some(Candidate { draft, .. }) if draft.allows.contains(lint) => false,
                Some(Candidate { draft, .. }) => {
                    draft.allows.push(lint.clone());
                    draft.allows.sort();
                    true
                }
                None => self
                    .revisions
                    .entry(spot.path.to_owned())
                    .or_default()
                    .allows
                    .insert(lint.clone()),
            };
            if is_added {
                return true;
            }
        }
        let verdict = Verdict::new(format!(
            "it raises a warning that cannot be allowed: {}",
            warning.message
        ));
        self.condemn(|candidate| is_at(candidate, spot), &verdict)
            || self.condemn_users(round, spot, &verdict)
    }

    /// Takes out imports that we added, or that only removed tests can have needed.
    fn remove_imports(&mut self, round: &Round, spot: &Spot) -> bool {
        let revision = self.revisions.entry(spot.path.to_owned()).or_default();
        let may_remove_earlier = !revision.removed.is_empty() && !self.hidden.has_any_in(spot.path);
        let is_new = |import: &Import| round.lacked(spot.path, |file| has_import(file, import));
        let removed = spot.imports.iter().filter(|import| may_remove_earlier || is_new(import));
        removed.filter(|import| revision.removed_imports.insert(import.path.clone())).count() > 0
    }

    /// Condemns the tests that need the support at the spot, or else those of its file. A file
    /// without tests serves them all.
    fn condemn_users(&mut self, round: &Round, spot: &Spot, verdict: &Verdict) -> bool {
        let format = self.writer.format();
        let has_tests = spot.file.tests().next().is_some();
        let is_near =
            |file: &Path| !has_tests || format.namespace(file) == format.namespace(spot.path);
        let near = round.scratch.files.iter().filter(|(path, _)| is_near(path));
        let parts = Vec::from_iter(near.flat_map(|(_, file)| &file.parts));
        let needs_it = |candidate: &Candidate| {
            let Some(support) = spot.part.filter(|_| is_near(&candidate.file)) else {
                return false;
            };
            reached(&parts, BTreeSet::from([&*candidate.placement.name])).contains(&*support.name)
        };
        self.condemn(needs_it, verdict)
            || self.condemn(|it| !has_tests || it.file == spot.path, verdict)
    }
}

impl Round<'_> {
    /// Whether this run adds what is at the spot.
    fn is_new(&self, spot: &Spot) -> bool {
        let preamble = |file: &TestFile| file.text[..file.preamble_end].replace('\r', "");
        self.lacked(spot.path, |file| match (spot.part, spot.imports) {
            (Some(part), []) => file.parts.iter().any(|known| known.checksum == part.checksum),
            (Some(_), imports) => imports.iter().all(|import| has_import(file, import)),
            (None, _) => preamble(file) == preamble(spot.file),
        })
    }

    /// Whether the file changes, and did not have before what `has` looks for.
    fn lacked(&self, path: &Path, has: impl Fn(&TestFile) -> bool) -> bool {
        self.earlier.get(path).is_some_and(|earlier| !earlier.as_ref().is_some_and(has))
    }
}

fn has_import(file: &TestFile, import: &Import) -> bool {
    file.imports().any(|known| known.path == import.path)
}

fn is_at(candidate: &Candidate, spot: &Spot) -> bool {
    let test = candidate.id();
    test.file == spot.path && spot.part.is_some_and(|part| part.is_test() && part.name == test.name)
}

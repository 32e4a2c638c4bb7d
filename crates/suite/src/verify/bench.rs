//! Takes the candidates of one program of tests through linting, building and running.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use testwright_model::Span;
use testwright_model::target::{Change, IGNORED};
use testwright_target_common::files::read_if_present;

use super::run::{Entrant, NOT_COMPILED_IN, Runner};
use crate::merge::{self, Fate, Placement};
use crate::scratch::{Hidden, Scratch};
use crate::{
    Draft, Error, Executable, Revisions, TestFile, TestId, Texts, Toolchain, Trial, Writer,
};

/// A compiler reports errors in a few layers. This many rounds mean that we are not converging.
const MOST_ROUNDS: usize = 16;

pub struct Bench<'a> {
    pub writer: &'a dyn Writer,
    pub toolchain: &'a dyn Toolchain,
    /// Those still in the running.
    pub candidates: Vec<Candidate>,
    pub revisions: Revisions,
    pub hidden: Hidden,
    pub changes: Vec<Change>,
    pub run_time: Duration,
    /// The candidates only tell what passes, so they need not run together.
    pub is_probing: bool,
    /// The generated files as the project has them.
    files: Texts,
    failed: Vec<Candidate>,
    /// The files as they are planned now, if the linter has nothing to say about them.
    settled: Option<Scratch>,
    rounds: usize,
}

#[derive(Clone)]
pub struct Candidate {
    pub draft: Draft,
    pub file: PathBuf,
    /// Its place in the order in which tests were proposed.
    pub rank: usize,
    pub placement: Placement,
    pub verdict: Option<Verdict>,
    /// Set once it has passed alone.
    pub covered: Option<BTreeSet<Span>>,
    /// One more that it has to pass alone.
    pub ordeal: Option<Trial>,
}

/// Why a candidate is dropped.
#[derive(Clone, Default)]
pub struct Verdict {
    pub reason: String,
    /// A smaller or plainer test would fare no better.
    pub is_final: bool,
    /// What showed it, if that is none of the trials that each test has alone.
    pub ordeal: Option<Trial>,
}

impl Verdict {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }

    pub fn last(reason: impl Into<String>) -> Self {
        Self { is_final: true, ..Self::new(reason) }
    }
}

impl Candidate {
    pub fn new(draft: Draft, file: PathBuf, rank: usize) -> Self {
        let placement = Placement::default();
        Self { draft, file, rank, placement, verdict: None, covered: None, ordeal: None }
    }

    /// The test that stands for it.
    pub fn id(&self) -> TestId {
        let file = if let Fate::Twin(file) = &self.placement.fate { file } else { &self.file };
        TestId { file: file.clone(), name: self.placement.name.clone() }
    }
}

impl<'a> Bench<'a> {
    pub fn new(
        writer: &'a dyn Writer,
        toolchain: &'a dyn Toolchain,
        revisions: Revisions,
    ) -> Result<Self, Error> {
        Ok(Self {
            writer,
            toolchain,
            candidates: Vec::new(),
            revisions,
            hidden: Hidden::default(),
            changes: Vec::new(),
            run_time: Duration::ZERO,
            is_probing: false,
            files: toolchain.files()?,
            failed: Vec::new(),
            settled: None,
            rounds: 0,
        })
    }

    /// One without candidates that starts from what this one has learned of the files.
    pub fn fork(&self) -> Result<Self, Error> {
        let fresh = Self::new(self.writer, self.toolchain, self.revisions.clone())?;
        Ok(Self { hidden: self.hidden.clone(), ..fresh })
    }

    /// Adds those of the candidates that pass in every build, and gives all that have failed.
    pub fn judge(&mut self, mut candidates: Vec<Candidate>) -> Result<Vec<Candidate>, Error> {
        let toolchain = self.toolchain;
        for (name, variant) in toolchain.variants() {
            let mut bench = Bench::new(self.writer, &*variant, self.revisions.clone())?;
            bench.is_probing = self.is_probing;
            let numbered =
                candidates.iter().cloned().enumerate().filter(|(_, it)| it.verdict.is_none());
            let failed =
                bench.judge(numbered.map(|(rank, it)| Candidate { rank, ..it }).collect())?;
            self.run_time += bench.run_time;
            for Candidate { rank, verdict, .. } in failed {
                let verdict =
                    verdict.filter(|it| it.reason != NOT_COMPILED_IN && it.reason != IGNORED);
                let named = |it: Verdict| Verdict {
                    reason: format!("with the features `{name}`, {}", it.reason),
                    ..it
                };
                candidates[rank].verdict = verdict.map(named);
            }
        }
        self.admit(candidates);
        loop {
            self.settle()?;
            if self.candidates.is_empty() || self.build_and_run()? {
                return Ok(self.take_failed());
            }
        }
    }

    pub fn admit(&mut self, candidates: Vec<Candidate>) {
        if !candidates.is_empty() {
            // They may need what the others could do without.
            self.revisions.values_mut().for_each(|revision| revision.removed_imports.clear());
            (self.settled, self.rounds) = (None, 0);
        }
        self.candidates.extend(candidates);
        self.sweep();
    }

    pub fn retain(&mut self, is_kept: impl FnMut(&Candidate) -> bool) {
        let count = self.candidates.len();
        self.candidates.retain(is_kept);
        self.settled.take_if(|_| self.candidates.len() < count);
    }

    pub fn take_failed(&mut self) -> Vec<Candidate> {
        std::mem::take(&mut self.failed)
    }

    /// Plans and lints until the new code raises nothing.
    pub fn settle(&mut self) -> Result<(), Error> {
        while !self.lint()? {}
        Ok(())
    }

    /// One round of that. Says whether it was the last.
    pub fn lint(&mut self) -> Result<bool, Error> {
        if self.settled.is_some() {
            return Ok(true);
        }
        let scratch = self.plan()?;
        let is_idle = self.changes.is_empty() && self.candidates.is_empty();
        let complaints = if is_idle { Vec::new() } else { self.toolchain.lint(&scratch.texts)? };
        if !self.answer(&scratch, &complaints) && !self.remove_broken_dormant_tests()? {
            (self.settled, self.rounds) = (Some(scratch), 0);
            return Ok(true);
        }
        self.rounds += 1;
        if self.rounds == MOST_ROUNDS {
            self.condemn(
                |_| true,
                &Verdict::last("the compiler's complaints about its file do not end"),
            );
        }
        self.sweep();
        Ok(false)
    }

    /// Says whether it could be built. If not, the errors have been answered.
    pub fn build_and_run(&mut self) -> Result<bool, Error> {
        let (toolchain, is_settled) = (self.toolchain, self.settled.is_some());
        let scratch = self.settled.take().map_or_else(|| self.plan(), Ok)?;
        let executable = match toolchain.build(&scratch.texts) {
            Ok(Ok(executable)) => executable,
            // The project's other packages still get their tests.
            Err(Error::Unsupported(why)) => {
                self.condemn(|_| true, &Verdict::last(why));
                self.sweep();
                return Ok(false);
            }
            Err(error) => return Err(error),
            Ok(Err(errors)) => {
                if !self.answer(&scratch, &errors) {
                    self.condemn(|_| true, &Verdict::last("the tests beside it do not compile"));
                }
                self.sweep();
                return Ok(false);
            }
        };
        let started = Instant::now();
        let loses_tests = self.run(&*executable, &scratch)?;
        self.run_time += started.elapsed();
        self.settled = (is_settled && !loses_tests).then_some(scratch);
        self.sweep();
        Ok(true)
    }

    /// Gives the verdict to the candidates that `is_guilty` picks, and says whether there were any.
    pub fn condemn(&mut self, is_guilty: impl Fn(&Candidate) -> bool, verdict: &Verdict) -> bool {
        let guilty = self.candidates.iter_mut().filter(|candidate| is_guilty(candidate));
        guilty.map(|it| it.verdict.get_or_insert_with(|| verdict.clone())).count() > 0
    }

    fn sweep(&mut self) {
        let count = self.failed.len();
        self.failed.extend(self.candidates.extract_if(.., |it| it.verdict.is_some()));
        self.settled.take_if(|_| self.failed.len() > count);
    }

    fn plan(&mut self) -> Result<Scratch, Error> {
        let drafts = Vec::from_iter(self.candidates.iter().map(|it| (&*it.file, &it.draft)));
        let plan = merge::plan(self.writer, &drafts, &self.revisions, &[])?;
        for (candidate, placement) in self.candidates.iter_mut().zip(plan.placements) {
            candidate.verdict = match placement.fate {
                Fate::Ignored => Some(Verdict::last(IGNORED)),
                Fate::Malformed => Some(Verdict::new("it does not compile: it has a syntax error")),
                _ => None,
            };
            candidate.placement = placement;
        }
        if self.candidates.iter().any(|it| it.verdict.is_some()) {
            self.sweep();
            return self.plan();
        }
        self.changes = plan.changes;
        let mut texts = self.files.clone();
        texts.extend(self.revived()?.into_iter().map(|(path, file)| (path, file.text)));
        texts.extend(self.changes.iter().map(|change| (change.path.clone(), change.after.clone())));
        Ok(self.hidden.scratch(self.writer.format(), texts))
    }

    /// Says whether an earlier test has to go.
    fn run(&mut self, executable: &dyn Executable, scratch: &Scratch) -> Result<bool, Error> {
        let mut entrants = Vec::from_iter(self.candidates.iter().map(Entrant::of));
        for (path, file) in self.revived()? {
            let stays = |name: &String| {
                self.revisions.get(&path).is_none_or(|it| !it.removed.contains(name))
            };
            for test in file.tests().filter(|test| file.is_unedited(test) && stays(&test.name)) {
                let test = TestId { file: path.clone(), name: test.name.clone() };
                if entrants.iter().all(|known| known.test != test) {
                    entrants.push(Entrant::earlier(test));
                }
            }
        }
        let mut outcomes =
            Runner::new(executable).run(&entrants, scratch, !self.is_probing)?.into_iter();
        for (candidate, outcome) in self.candidates.iter_mut().zip(&mut outcomes) {
            match outcome {
                Ok(covered) => candidate.covered = Some(covered),
                Err(verdict) => candidate.verdict = Some(verdict),
            }
        }
        let mut loses_tests = false;
        for (Entrant { test, .. }, outcome) in entrants.drain(self.candidates.len()..).zip(outcomes)
        {
            if outcome.is_err_and(|it| it.reason != IGNORED && it.reason != NOT_COMPILED_IN) {
                loses_tests |=
                    self.revisions.entry(test.file).or_default().removed.insert(test.name);
            }
        }
        Ok(loses_tests)
    }

    /// The files that have lost their declaration and are to get it back. Nothing has compiled or
    /// run their *dormant* tests meanwhile, so those could turn a passing suite into a failing one.
    fn revived(&self) -> Result<BTreeMap<PathBuf, TestFile>, Error> {
        let mut revived = BTreeMap::new();
        for path in BTreeSet::from_iter(self.candidates.iter().map(|it| &it.file)) {
            let text = read_if_present(path)?.filter(|_| !self.toolchain.is_declared(path));
            revived.extend(
                text.and_then(|it| self.writer.format().split(&it)).map(|it| (path.clone(), it)),
            );
        }
        Ok(revived)
    }

    /// Says whether the files need planning again.
    fn remove_broken_dormant_tests(&mut self) -> Result<bool, Error> {
        let mut has_changed = false;
        for (path, file) in self.revived()? {
            let Some(hidden) = self.hidden.take(&path) else { continue };
            let broken =
                file.tests().filter(|it| hidden.contains(&it.name) && file.is_unedited(it));
            let removed = &mut self.revisions.entry(path.clone()).or_default().removed;
            if broken.filter(|test| removed.insert(test.name.clone())).count() == 0 {
                let reason = "its file is declared nowhere, and has edits that do not compile";
                self.condemn(|candidate| candidate.file == path, &Verdict::last(reason));
            }
            has_changed = true;
        }
        Ok(has_changed)
    }
}

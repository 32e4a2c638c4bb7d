//! Has the real toolchain judge new tests, as the very text that will be written.
//!
//! | step | module |
//! |---|---|
//! | have the author compose them, and the language print them | `compose` |
//! | take the candidates of one program through linting, building and running | `bench` |
//! | answer the compiler's complaints | `blame` |
//! | run them alone, together, and with the project's own | `run`, `beside` |
//! | save what passes of a test that fails | `narrow` |
//! | the same for `template` | `skeletons` |

mod bench;
mod beside;
mod blame;
pub(crate) mod compose;
mod narrow;
mod run;
pub(crate) mod skeletons;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use testwright_author::{Earlier, Packing, Register, is_still_true};
use testwright_model::law::Inferred;
use testwright_model::report::DroppedTest;
use testwright_model::target::Change;
use testwright_model::{Api, Case, Span};
use testwright_target_common::files::read_if_present;

use crate::merge::{self, Fate};
use crate::{Draft, Error, Format, Revisions, StaleTest, TestId, Toolchain, Writer};
use bench::{Bench, Candidate};
use compose::Composer;

/// The tests that are to be printed, and then compiled and run.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    /// Earlier tests, which go from their files.
    pub removed: &'a [StaleTest],
    /// These take their place, and need add nothing.
    pub rerecorded: &'a [Case],
    /// For each of those, the earlier test that had it. Empty if they had none, and then each gets
    /// a test of its own, so that the reader can keep one and drop another.
    pub origins: &'a [StaleTest],
    /// Each is kept only if it runs a `wanted` region of its own.
    pub new: &'a [Case],
    /// A subject gets tests of laws once. Each must run a `wanted` region, which other new tests
    /// may run too.
    pub laws: &'a [Inferred],
    pub wanted: &'a BTreeSet<Span>,
    /// The cases that kill mutants, by their positions as in [`Verified`]. They may share their
    /// `wanted` regions as well.
    pub killers: &'a BTreeSet<usize>,
}

/// Positions of cases count the rerecorded ones first, and one for each law last.
#[derive(Clone, Debug, Default)]
pub struct Verified {
    /// Best first.
    pub passed: Vec<PassedTest>,
    /// Each with the positions of the cases that were lost with it.
    pub dropped: Vec<(DroppedTest, Vec<usize>)>,
    /// The cases that have lost a check, as they are now.
    pub narrowed: BTreeMap<usize, Case>,
    /// What puts the passed tests into the project.
    pub changes: Vec<Change>,
    /// Without compiling.
    pub run_time: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct PassedTest {
    pub name: String,
    pub file: PathBuf,
    /// Its text in that file. It may be empty if the test is `already_written`.
    pub source: String,
    /// The positions of the cases that it holds.
    pub cases: Vec<usize>,
    pub covered: BTreeSet<Span>,
    /// An earlier run wrote the same test.
    pub already_written: bool,
    /// It takes the place of an earlier test.
    pub is_rerecorded: bool,
}

struct Verifier<'a> {
    api: &'a Api,
    writer: &'a dyn Writer,
    composer: &'a dyn Composer,
    proposal: &'a Proposal<'a>,
    /// The names that no new test may have.
    taken: BTreeSet<String>,
    /// The wanted regions that no kept test runs so far.
    missing: BTreeSet<Span>,
    kept: Vec<Candidate>,
    revisions: Revisions,
    verified: Verified,
}

/// Prints, compiles, lints and runs the tests as they would stand in the project, which is not touched.
pub fn verify(
    api: &Api,
    writer: &dyn Writer,
    composer: &dyn Composer,
    proposal: &Proposal,
) -> Result<Verified, Error> {
    judge(api, writer, composer, proposal, |verifier| verifier.drafts())
}

/// The same for tests that hold no cases. Those that are `renewed` take the place of `removed` ones.
/// Each of the `new` ones has to run a `wanted` region, and has its position for its one case.
pub fn verify_drafts(
    writer: &dyn Writer,
    renewed: Vec<Draft>,
    new: Vec<Draft>,
    removed: &[StaleTest],
    wanted: &BTreeSet<Span>,
) -> Result<Verified, Error> {
    let (rerecorded, origins, laws, killers) = (&[], &[], &[], &BTreeSet::new());
    let proposal = Proposal { removed, rerecorded, origins, new: &[], laws, wanted, killers };
    let new = new.into_iter().enumerate().map(|(at, draft)| Draft { cases: vec![at], ..draft });
    let drafts = |_: &Verifier| renewed.into_iter().chain(new).collect();
    judge(&Api::default(), writer, &compose::NoCases, &proposal, drafts)
}

fn judge(
    api: &Api,
    writer: &dyn Writer,
    composer: &dyn Composer,
    proposal: &Proposal,
    drafts: impl FnOnce(&Verifier) -> Vec<Draft>,
) -> Result<Verified, Error> {
    let mut verifier = Verifier {
        api,
        writer,
        composer,
        proposal,
        taken: taken_names(writer, proposal.removed),
        missing: proposal.wanted.clone(),
        kept: Vec::new(),
        revisions: Revisions::new(),
        verified: Verified::default(),
    };
    let mut waiting = Vec::new();
    for (rank, draft) in drafts(&verifier).into_iter().enumerate() {
        match writer.place(&draft) {
            Ok(file) => waiting.push(Candidate::new(draft, file, rank)),
            Err(reason) => verifier.note_dropped(draft.name, reason, draft.cases),
        }
    }
    for toolchain in writer.toolchains() {
        let own = waiting.extract_if(.., |it| toolchain.holds(&it.file)).collect();
        verifier.try_program(&*toolchain, own)?;
    }
    verifier.finish()
}

fn taken_names(writer: &dyn Writer, removed: &[StaleTest]) -> BTreeSet<String> {
    let neighbours = writer.neighbours();
    let files = neighbours.files.values().filter_map(|text| writer.format().split(text));
    let names = files.flat_map(|file| file.parts).map(|part| part.name);
    let staying = names.filter(|name| removed.iter().all(|test| test.name != *name));
    staying.chain(neighbours.names).collect()
}

impl Verifier<'_> {
    fn drafts(&self) -> Vec<Draft> {
        let Proposal { rerecorded, origins, new, .. } = *self.proposal;
        let inherited = origins.iter().map(|test| test.name.clone());
        let names = &mut Register::without(self.taken.iter().cloned().chain(inherited));
        let numbered = Vec::from_iter(rerecorded.iter().enumerate());
        let (renewed, lone) = numbered.split_at(origins.len());
        let mut drafts = self.composer.lone_drafts(lone, names);
        // The cases of an earlier test stay together, under its name if that is still true.
        for cases in renewed.chunk_by(|one, next| origins[one.0] == origins[next.0]) {
            let origin = &origins[cases[0].0];
            let earlier = self.earlier(origin).unwrap_or_default();
            let packing = Packing::AsBefore(&earlier);
            let mut heirs = self.composer.drafts(cases, packing, &mut Register::default());
            match heirs.iter().position(|it| is_still_true(&origin.name, &it.name)) {
                Some(at) => heirs[at].name.clone_from(&origin.name),
                None => heirs = self.composer.drafts(cases, packing, names),
            }
            drafts.extend(heirs);
        }
        drafts.extend(self.composer.drafts(
            &Vec::from_iter((rerecorded.len()..).zip(new)),
            Packing::Tight,
            names,
        ));
        let first = rerecorded.len() + new.len();
        drafts.extend(self.composer.law_drafts(self.proposal.laws, first, names));
        drafts
    }

    fn earlier(&self, test: &StaleTest) -> Option<Earlier> {
        let file = self.writer.format().split(&read_if_present(&test.file).ok()??)?;
        let part = file.parts.into_iter().find(|part| part.name == test.name)?;
        Some(Earlier { words: part.words, rows: part.rows })
    }

    /// `None` for that of a law.
    fn case(&self, position: usize) -> Option<&Case> {
        let Proposal { rerecorded, new, .. } = self.proposal;
        rerecorded.get(position).or_else(|| new.get(position - rerecorded.len()))
    }

    fn try_program(
        &mut self,
        toolchain: &dyn Toolchain,
        candidates: Vec<Candidate>,
    ) -> Result<(), Error> {
        let mut revisions = Revisions::new();
        for test in
            self.proposal.removed.iter().filter(|it| !it.edited && toolchain.holds(&it.file))
        {
            revisions.entry(test.file.clone()).or_default().removed.insert(test.name.clone());
        }
        if candidates.is_empty() && revisions.is_empty() {
            return Ok(());
        }
        let mut bench = Bench::new(self.writer, toolchain, revisions)?;
        let failed = bench.judge(candidates)?;
        let narrowed = self.narrow(&mut bench, failed)?;
        if !narrowed.is_empty() {
            bench.judge(narrowed)?.into_iter().for_each(|it| self.note_failed(it));
        }
        self.drop_redundant(&mut bench);
        // Imports and supports have gone with the dropped tests, so the text may be new again.
        bench.settle()?;
        bench.take_failed().into_iter().for_each(|it| self.note_failed(it));
        self.verified.run_time += bench.run_time;
        self.kept.extend(bench.candidates);
        self.revisions.extend(bench.revisions);
        Ok(())
    }

    /// A table gathers cases from further down, so a later test may be left with nothing to add.
    /// That loses nothing, and is not reported.
    fn drop_redundant(&mut self, bench: &mut Bench) {
        let Proposal { rerecorded, wanted, killers, .. } = *self.proposal;
        bench.candidates.sort_by_key(|it| (it.draft.is_weak, it.rank));
        bench.retain(|Candidate { draft, covered, .. }| {
            let covered = || covered.iter().flatten();
            let gain = covered().filter(|span| self.missing.remove(span)).count();
            if draft.cases.first().is_none_or(|first| *first < rerecorded.len()) || gain > 0 {
                return true;
            }
            if !covered().any(|span| wanted.contains(span)) {
                let reason = "it covers nothing that the other tests do not".to_owned();
                self.note_dropped(draft.name.clone(), reason, draft.cases.clone());
                return false;
            }
            draft.cases.iter().any(|at| killers.contains(at) || self.case(*at).is_none())
        });
    }

    fn note_failed(&mut self, Candidate { draft, placement, verdict, .. }: Candidate) {
        let name = if placement.fate == Fate::Ignored { placement.name } else { draft.name };
        self.note_dropped(name, verdict.unwrap_or_default().reason, draft.cases);
    }

    fn note_dropped(&mut self, name: String, reason: String, cases: Vec<usize>) {
        self.verified.dropped.push((DroppedTest { name, reason }, cases));
    }

    fn finish(self) -> Result<Verified, Error> {
        let Self { writer, proposal, kept, revisions, mut verified, .. } = self;
        let drafts = Vec::from_iter(kept.iter().map(|it| (&*it.file, &it.draft)));
        verified.changes = merge::plan(writer, &drafts, &revisions, &[])?.changes;
        let mut sources = sources(writer.format(), &verified.changes);
        for candidate in kept {
            let test = candidate.id();
            verified.passed.push(PassedTest {
                source: sources.remove(&test).unwrap_or_default(),
                already_written: candidate.placement.fate != Fate::Added,
                is_rerecorded: candidate.draft.cases.iter().any(|at| *at < proposal.origins.len()),
                cases: candidate.draft.cases,
                covered: candidate.covered.unwrap_or_default(),
                name: test.name,
                file: test.file,
            });
        }
        Ok(verified)
    }
}

/// The text of each test in the changed files.
fn sources(format: &dyn Format, changes: &[Change]) -> BTreeMap<TestId, String> {
    let mut sources = BTreeMap::new();
    for Change { path, after, .. } in changes.iter().filter(|it| format.is_test_file(&it.path)) {
        let file = format.split(after).unwrap_or_default();
        for test in file.tests() {
            let id = TestId { file: path.clone(), name: test.name.clone() };
            sources.insert(id, file.source(test).to_owned());
        }
    }
    sources
}

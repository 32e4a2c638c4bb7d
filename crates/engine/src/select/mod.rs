//! Picks from the archive the few programs that become tests, and finishes each.
//!
//! Short programs go first, so that a function is tested directly before it serves as another's
//! set-up. Among programs of one length, the one that adds most regions wins. A program is shrunk
//! for what its last call adds, and what only its set-up reached gets programs of its own.
//! Afterwards `reveal` mends the cases that show nothing, `padding` takes out idle set-up or has
//! `bearing` make it count, and `prune` finds the cases that can go.

mod bearing;
mod contrasts;
mod finish;
mod neighbours;
mod obstacles;
mod padding;
mod prune;
mod reveal;
mod states;
mod variants;
mod waves;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use testwright_model::{
    Call, Case, Detail, End, HarnessError, ItemId, Outcome, Program, Reason, RegionId, ScopeId,
    Span,
};

use crate::assert::{self, Observers, Recording};
use crate::fickle::Fickle;
use crate::runner::Runner;
use crate::search::{Found, Mishap};
use crate::specimens::Specimens;
use crate::{Context, Random, Use, edit};
pub use variants::complete_tables;

/// Programs with this many calls of the subject or more count as equally long.
const LONG: usize = 3;

/// How many times the set-ups of candidates become candidates themselves.
const SET_UP_ROUNDS: usize = 4;

#[derive(Default)]
pub struct Selection {
    pub cases: Vec<Case>,
    /// So many cases at the end add too little, and stay only if they kill a mutant.
    pub spare: usize,
    pub unstable_checks: usize,
    /// The wanted regions that the search reached, if there was no time to give them a case.
    pub unfinished: BTreeSet<RegionId>,
    /// Why a program for an item came to nothing.
    setbacks: BTreeMap<ItemId, Reason>,
    /// The items of which a recording was lost because it differed between runs.
    unsteady: BTreeSet<ItemId>,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    program: &'a Program,
    regions: &'a [RegionId],
    /// A documented panic.
    mishap: Option<&'a Mishap>,
    /// Its fickle values stay, since steady ones did not reach all its regions.
    is_last_resort: bool,
}

struct Selector<'a, 'r, 'o> {
    context: &'a Context<'a>,
    found: &'a Found,
    runner: &'a mut Runner<'r>,
    observers: &'a mut Observers<'o>,
    /// Takes the number of regions that have a case so far.
    progress: &'a (dyn Fn(usize) + Sync),
    specimens: Specimens<'a>,
    fickle: Fickle<'a>,
    /// For each region, whether it is wanted and no case reaches it yet.
    missing: Vec<bool>,
    random: Random,
    picks: Vec<Pick>,
    /// The set-ups that reach missing regions, with all that they reach.
    set_ups: BTreeMap<Program, Vec<RegionId>>,
    selection: Selection,
}

/// A case that has been chosen so far.
struct Pick {
    case: Case,
    /// All the wanted ones that it reaches.
    regions: Vec<RegionId>,
    /// As [`Recording::is_telling`].
    is_telling: bool,
}

pub fn select(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    observers: &mut Observers,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Selection, HarnessError> {
    let fickle = Fickle::find(context, found, runner)?;
    observers.fickle.clone_from(&fickle.makers);
    let mut selector = Selector {
        fickle,
        context,
        found,
        runner,
        observers,
        progress,
        specimens: Specimens::new(context, found),
        missing: context.task.wanted.clone(),
        random: Random::seed_from_u64(context.task.seed),
        picks: Vec::new(),
        set_ups: BTreeMap::new(),
        selection: Selection::default(),
    };
    let cheapest: BTreeSet<_> =
        found.archive.cheapest.iter().flatten().map(|entry| &entry.program).collect();
    let entries = found.archive.entries().into_iter();
    let entries = entries.map(|entry| Candidate {
        program: &entry.program,
        regions: &entry.regions,
        mishap: None,
        is_last_resort: false,
    });
    let (mut best, spare): (Vec<_>, Vec<_>) =
        entries.partition(|entry| cheapest.contains(entry.program));
    let panics = found
        .mishaps
        .examples()
        .filter(|m| assert::is_documented_panic(context.api, &m.program, &m.end));
    let panics = Vec::from_iter(panics.map(|m| Candidate {
        program: &m.program,
        regions: &m.regions,
        mishap: Some(m),
        is_last_resort: false,
    }));
    best.extend(&panics);
    let fickle = best.iter().chain(&spare);
    let fickle = fickle.filter(|it| selector.fickle.in_setup(it.program).count() > 0);
    let fickle: Vec<_> = fickle.map(|it| Candidate { is_last_resort: true, ..*it }).collect();
    // Where a recording proves unstable, those that it has displaced get another turn.
    let mut untried = selector.select_from(best)?;
    for more in [spare, fickle, Vec::new()] {
        selector.select_set_ups()?;
        untried.extend(more);
        untried = selector.select_from(untried)?;
    }
    selector.select_set_ups()?;
    if context.schedule.is_over() {
        let reached = untried.iter().flat_map(|candidate| selector.goal(candidate));
        selector.selection.unfinished = reached.collect();
    }
    selector.add_panics(&panics)?;
    selector.reveal()?;
    let padded = selector.strip_padding()?;
    let Selector { picks, mut selection, .. } = selector;
    (selection.cases, selection.spare) = prune::order(context, picks);
    selection.spare += padded.len();
    selection.cases.extend(padded);
    Ok(selection)
}

impl Selector<'_, '_, '_> {
    /// Returns the candidates that were passed over, if they still reach a missing region.
    fn select_from<'c>(
        &mut self,
        candidates: Vec<Candidate<'c>>,
    ) -> Result<Vec<Candidate<'c>>, HarnessError> {
        let missing_before = self.missing.clone();
        let (recordings, mut untried) = self.try_in_waves(candidates)?;
        if !recordings.is_empty() {
            self.missing = missing_before;
            let stable = self.stable(recordings)?;
            stable.into_iter().for_each(|pick| self.keep(pick, false));
        }
        untried.retain(|candidate| self.goal(candidate).next().is_some());
        Ok(untried)
    }

    fn select_set_ups(&mut self) -> Result<(), HarnessError> {
        for _ in 0..SET_UP_ROUNDS {
            let set_ups = std::mem::take(&mut self.set_ups);
            let candidate = |(program, regions)| Candidate {
                program,
                regions,
                mishap: None,
                is_last_resort: false,
            };
            let borrowed = set_ups.iter().map(|(program, regions)| (program, &regions[..]));
            self.select_from(borrowed.map(candidate).collect())?;
        }
        Ok(())
    }

    /// A documented panic gets its test even if that adds no region.
    fn add_panics(&mut self, panics: &[Candidate]) -> Result<(), HarnessError> {
        let Context { api, graph, task, .. } = *self.context;
        let cases = self.picks.iter().map(|pick| &pick.case);
        let mut known: BTreeSet<_> = cases
            .filter_map(|case| Some(prune::site(api, &case.program, case.panic.as_ref()?)))
            .collect();
        let mut recordings = Vec::new();
        for candidate in panics {
            let (program, end) = (candidate.program, candidate.mishap.map(|it| &it.end));
            if let Some(End::Panicked(panic)) = end
                && graph.focus(program) == Some(program.calls.len() - 1)
                && candidate.regions.iter().any(|region| task.wanted[region.index()])
                && !self.context.schedule.is_over()
                && known.insert(prune::site(api, program, panic))
            {
                let recording = self.finish(candidate, Vec::new())?;
                recordings.extend(recording.filter(|_| !self.context.schedule.is_over()));
            }
        }
        self.stable(recordings)?.into_iter().for_each(|pick| self.keep(pick, true));
        Ok(())
    }

    /// The cases of those that do the same in every run.
    fn stable(&mut self, mut recordings: Vec<Recording>) -> Result<Vec<Pick>, HarnessError> {
        let Context { api, task, .. } = *self.context;
        let call_and_cause = |it: &Recording| {
            (it.program.calls[it.subject].clone(), obstacles::instability(api, it))
        };
        let mut lost = Vec::from_iter(recordings.iter().map(call_and_cause));
        self.selection.unstable_checks += assert::stabilise(api, self.runner, &mut recordings)?;
        let cases = recordings.iter().filter_map(|it| Some((it.case(api)?, it.is_telling)));
        let cases: Vec<_> = cases.collect();
        lost.retain(|(call, _)| {
            cases.iter().all(|(case, _)| case.program.calls[case.focus] != *call)
        });
        for (item, cause) in
            lost.iter().filter_map(|(call, cause)| Some((api[call.function].item?, cause)))
        {
            self.selection.unsteady.insert(item);
            self.selection.setbacks.insert(item, Reason::new("unstable", cause));
        }
        let programs: Vec<Program> = cases.iter().map(|(case, _)| case.program.clone()).collect();
        let pick = |((case, is_telling), Outcome { mut regions, .. }): ((Case, bool), _)| {
            regions.retain(|region: &RegionId| task.wanted[region.index()]);
            let is_telling = is_telling && !states::compares_blanks(api, &case);
            Pick { case, regions, is_telling }
        };
        Ok(cases.into_iter().zip(self.runner.all(&programs, Detail::Regions)?).map(pick).collect())
    }

    fn keep(&mut self, pick: Pick, whatever_it_adds: bool) {
        let is_new = |region: &&RegionId| std::mem::take(&mut self.missing[region.index()]);
        if pick.regions.iter().filter(is_new).count() > 0 || whatever_it_adds {
            self.picks.push(pick);
        }
    }

    /// Greater goes first.
    fn rank(&self, candidate: &Candidate) -> impl Ord + use<> {
        let api = self.context.api;
        let program = candidate.program;
        let private = program.scope(api) != Some(ScopeId::PUBLIC);
        let length = program.calls.iter().filter(|call| api[call.function].item.is_some()).count();
        let plainest = program.calls.iter().all(|call| api[call.function].cost <= 1);
        let tier = (private, candidate.mishap.is_some(), !plainest, length.min(LONG));
        (Reverse(tier), self.goal(candidate).count(), Reverse(program.cost(api)))
    }

    fn goal(&self, candidate: &Candidate) -> impl Iterator<Item = RegionId> {
        candidate.regions.iter().copied().filter(|region| self.missing[region.index()])
    }

    /// Its goal, less what is reached without the call under test. That is left to the set-ups.
    fn own_goal(&mut self, candidate: &Candidate) -> Result<Vec<RegionId>, HarnessError> {
        let (Context { api, graph, .. }, program) = (self.context, candidate.program);
        let mut goal: Vec<RegionId> = self.goal(candidate).collect();
        let focus = graph.focus(program).unwrap_or(0);
        // What a function that was not chosen does with the result is that function's business.
        let is_foreign = |call: &Call| api[call.function].item.is_some();
        if program.calls[focus + 1..].iter().any(is_foreign) {
            goal.retain(|region| self.is_chosen(&self.context.task.regions[region.index()]));
        }
        let others = edit::only(program, !edit::dependents(program, focus));
        if !others.calls.iter().any(|call| api[call.function].item.is_some()) {
            return Ok(goal);
        }
        let (count, reached) = (goal.len(), self.runner.one(&others, Detail::Regions)?.regions);
        goal.retain(|region| reached.binary_search(region).is_err());
        let ends = (0..focus).filter(|at| graph.is_under_test(program.calls[*at].function));
        let set_up =
            |end: usize| edit::prune(api, &Program { calls: program.calls[..=end].to_vec() });
        let set_ups: Vec<_> = ends.filter(|_| goal.len() < count).map(set_up).collect();
        for (set_up, outcome) in set_ups.iter().zip(self.runner.all(&set_ups, Detail::Regions)?) {
            if outcome.end == End::Completed {
                self.set_ups.insert(set_up.clone(), outcome.regions);
            }
        }
        Ok(goal)
    }

    /// Whether it lies in a function under test, or beside one and in no other.
    fn is_chosen(&self, region: &Span) -> bool {
        let items = self.context.api.items.iter().zip(&self.context.task.uses);
        let beside = items.filter(|(item, _)| item.span.file == region.file);
        let (around, others): (Vec<_>, Vec<_>) = beside.partition(|it| it.0.span.contains(region));
        if around.is_empty() { others } else { around }.iter().any(|it| *it.1 == Use::Test)
    }

    fn try_out(&mut self, candidate: &Candidate) -> Result<Option<Recording>, HarnessError> {
        let goal = self.own_goal(candidate)?;
        if goal.is_empty() { Ok(None) } else { self.finish(candidate, goal) }
    }

    fn note(&mut self, recording: &Recording, code: &str, detail: &str) {
        if let Some(item) =
            self.context.api[recording.program.calls[recording.subject].function].item
        {
            self.selection.setbacks.insert(item, Reason::new(code, detail));
        }
    }
}

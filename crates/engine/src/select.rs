//! Picks from the archive the few programs that become tests, and finishes each.
//!
//! Short programs go first, so that a function is tested directly before it serves as another's
//! set-up. Among programs of one length, the one that adds most regions wins.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use testwright_model::{
    Call, Case, Detail, End, HarnessError, ItemId, Outcome, Program, Reason, RegionId, ScopeId,
};

use crate::assert::{self, Observers, Recording};
use crate::build::Builder;
use crate::fickle::Fickle;
use crate::runner::Runner;
use crate::search::{Found, Mishap};
use crate::specimens::Specimens;
use crate::{Context, Random, Use, edit, ownership, shrink};

/// Programs with this many calls of the subject or more count as equally long.
const LONG: usize = 3;

/// How many ways of passing a value on are tried when it cannot be observed, and how far.
const EXTENSIONS: usize = 64;
const MOST_EXTENSION_STEPS: usize = 2;

#[derive(Default)]
pub struct Selection {
    pub cases: Vec<Case>,
    pub unstable_checks: usize,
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
    specimens: Specimens<'a>,
    fickle: Fickle<'a>,
    /// For each region, whether it is wanted and no case reaches it yet.
    missing: Vec<bool>,
    random: Random,
    selection: Selection,
}

pub fn select(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    observers: &mut Observers,
) -> Result<Selection, HarnessError> {
    let fickle = Fickle::find(context, found, runner)?;
    observers.fickle.clone_from(&fickle.makers);
    let mut selector = Selector {
        fickle,
        context,
        found,
        runner,
        observers,
        specimens: Specimens::new(context, found),
        missing: context.task.wanted.clone(),
        random: Random::seed_from_u64(context.task.seed),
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
    best.extend(panics.map(|m| Candidate {
        program: &m.program,
        regions: &m.regions,
        mishap: Some(m),
        is_last_resort: false,
    }));
    let fickle = best.iter().chain(&spare);
    let fickle = fickle.filter(|it| selector.fickle.in_setup(it.program).count() > 0);
    let fickle: Vec<_> = fickle.map(|it| Candidate { is_last_resort: true, ..*it }).collect();
    // Where a recording proves unstable, those that it has displaced get another turn.
    let mut untried = selector.select_from(best)?;
    for more in [spare, fickle] {
        untried.extend(more);
        untried = selector.select_from(untried)?;
    }
    selector.select_from(untried)?;
    Ok(selector.selection)
}

impl Selection {
    pub fn troubled(&self, context: &Context, found: &Found) -> BTreeSet<ItemId> {
        let denied = found.mishaps.examples().filter(|it| matches!(it.end, End::Denied { .. }));
        let denied = denied.filter_map(|mishap| context.api[mishap.function()].item);
        denied.chain(self.unsteady.iter().copied()).collect()
    }

    pub fn obstacles(&self, context: &Context, found: &Found) -> BTreeMap<ItemId, Reason> {
        let api = context.api;
        let mut obstacles = BTreeMap::new();
        for item in (0..api.items.len()).map(ItemId::new) {
            if context.task.uses[item.index()] == Use::Test && api[item].uncallable.is_none() {
                let reason = match found.archive.returned[item.index()] {
                    true => Reason::new("adds-nothing", "no call of it reached anything new"),
                    false => Reason::new(
                        "no-arguments",
                        "the search never managed to build its arguments",
                    ),
                };
                obstacles.insert(item, reason);
            }
        }
        let mut mishaps: Vec<_> = found.mishaps.examples().collect();
        mishaps.sort_by_key(|mishap| matches!(mishap.end, End::Denied { .. }));
        for mishap in mishaps {
            if let Some(item) =
                api[mishap.function()].item.filter(|item| !found.archive.returned[item.index()])
            {
                obstacles.entry(item).and_modify(|reason| *reason = never_returned(&mishap.end));
            }
        }
        obstacles.extend(self.setbacks.clone());
        for call in self.cases.iter().flat_map(|case| &case.program.calls) {
            api[call.function].item.map(|item| obstacles.remove(&item));
        }
        obstacles
    }
}

impl Selector<'_, '_, '_> {
    /// Returns the candidates that were passed over, if they still reach a missing region.
    fn select_from<'c>(
        &mut self,
        candidates: Vec<Candidate<'c>>,
    ) -> Result<Vec<Candidate<'c>>, HarnessError> {
        let missing_before = self.missing.clone();
        let (mut recordings, mut untried) = (Vec::new(), Vec::new());
        let testable = candidates
            .iter()
            .enumerate()
            .filter(|(_, c)| self.context.graph.focus(c.program).is_some());
        let mut queue: BinaryHeap<_> =
            testable.map(|(at, candidate)| (self.rank(candidate), Reverse(at))).collect();
        while let Some((rank, Reverse(at))) = queue.pop() {
            let present_rank = self.rank(&candidates[at]);
            if present_rank != rank {
                queue.push((present_rank, Reverse(at)));
            } else if self.goal(&candidates[at]).next().is_none() {
                untried.push(candidates[at]);
            } else if let Some(recording) = self.finish(&candidates[at])? {
                recording
                    .outcome
                    .regions
                    .iter()
                    .for_each(|region| self.missing[region.index()] = false);
                recordings.push(recording);
            }
        }

        if !recordings.is_empty() {
            self.missing = missing_before;
            self.keep_stable(recordings)?;
        }
        untried.retain(|candidate| self.goal(candidate).next().is_some());
        Ok(untried)
    }

    fn keep_stable(&mut self, mut recordings: Vec<Recording>) -> Result<(), HarnessError> {
        let api = self.context.api;
        for recording in &recordings {
            self.note(recording, "unstable", "its results differ from run to run");
        }
        let mut lost: Vec<_> =
            recordings.iter().map(|it| it.program.calls[it.focus].clone()).collect();
        self.selection.unstable_checks += assert::stabilise(api, self.runner, &mut recordings)?;
        let cases: Vec<Case> =
            recordings.iter().filter_map(|recording| recording.case(api)).collect();
        lost.retain(|call| cases.iter().all(|case| case.program.calls[case.focus] != *call));
        self.selection.unsteady.extend(lost.iter().filter_map(|call| api[call.function].item));
        let programs: Vec<Program> = cases.iter().map(|case| case.program.clone()).collect();
        for (mut case, outcome) in
            cases.into_iter().zip(self.runner.all(&programs, Detail::Regions)?)
        {
            case.new_regions = outcome.regions;
            case.new_regions.retain(|region| std::mem::take(&mut self.missing[region.index()]));
            if !case.new_regions.is_empty() {
                self.selection.cases.push(case);
            }
        }
        Ok(())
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

    /// Its goal, less what functions that are not under test reach without the call that is.
    fn own_goal(&mut self, candidate: &Candidate) -> Result<Vec<RegionId>, HarnessError> {
        let Context { api, graph, .. } = *self.context;
        let mut goal: Vec<RegionId> = self.goal(candidate).collect();
        let focus = graph.focus(candidate.program).unwrap_or(0);
        let others = edit::only(candidate.program, !edit::dependents(candidate.program, focus));
        let supports =
            |call: &Call| api[call.function].item.is_some() && !graph.is_under_test(call.function);
        if !goal.is_empty() && others.calls.iter().any(supports) {
            let reached = self.runner.one(&others, Detail::Regions)?.regions;
            goal.retain(|region| reached.binary_search(region).is_err());
        }
        Ok(goal)
    }

    /// Shrinks and records a candidate, if it still adds something and something can be asserted.
    fn finish(&mut self, candidate: &Candidate) -> Result<Option<Recording>, HarnessError> {
        let Context { api, graph, .. } = *self.context;
        let mut goal = self.own_goal(candidate)?;
        if goal.is_empty() {
            return Ok(None);
        }
        let mut program = candidate.program.clone();
        if !candidate.is_last_resort && candidate.mishap.is_none() {
            program = self.fickle.steady(self.runner, program, &mut goal)?;
        }
        let (fickle, most_fickle) = (self.fickle.clone(), self.fickle.in_setup(&program).count());
        let reaches = |program: &Program, outcome: &Outcome| {
            let ends_alike = match candidate.mishap {
                Some(mishap) => {
                    mishap.recurs_in(outcome)
                        && assert::is_documented_panic(api, program, &outcome.end)
                }
                None => outcome.end == End::Completed,
            };
            ends_alike
                && graph.focus(program).is_some()
                && fickle.in_setup(program).count() <= most_fickle
                && goal.iter().all(|region| outcome.regions.binary_search(region).is_ok())
        };
        program = shrink::shrink(self.context, self.found, self.runner, program, &reaches)?;
        program = self.specimens.substitute(self.runner, program, &reaches)?;
        for step in 0..=MOST_EXTENSION_STEPS {
            let recording = self.observers.record(self.runner, program, &self.missing)?;
            if recording.case(api).is_some() {
                return Ok(Some(recording));
            }
            // Only its values show that it passes on a secret.
            if let (0, end @ End::Denied { .. }) = (step, &recording.outcome.end) {
                let Reason { code, detail } = never_returned(end);
                self.note(&recording, &code, &detail);
                break;
            }
            if step == 0 {
                self.note(
                    &recording,
                    "nothing-to-assert",
                    "it returns and changes nothing that a test can see",
                );
            }
            let Some(extended) = self.pass_on(&recording)? else { break };
            let (length, last) =
                (extended.calls.len(), extended.calls.last().map(|call| call.function));
            let still_passes_on = |program: &Program, outcome: &Outcome| {
                program.calls.len() == length
                    && program.calls.last().map(|call| call.function) == last
                    && reaches(program, outcome)
            };
            program =
                shrink::shrink(self.context, self.found, self.runner, extended, &still_passes_on)?;
        }
        Ok(None)
    }

    /// Hands a value that shows nothing to some call that takes it, at best one with a result to check.
    fn pass_on(&mut self, recording: &Recording) -> Result<Option<Program>, HarnessError> {
        let Context { api, graph, literals, .. } = *self.context;
        let watched = assert::watched_values(api, &recording.program, &recording.outcome);
        let scope = recording.program.scope(api).unwrap_or(ScopeId::PUBLIC);
        let mut builder = Builder {
            api,
            graph,
            literals,
            archive: &self.found.archive,
            random: &mut self.random,
            scope,
        };
        let extend = |_| {
            let value = watched.choose(builder.random)?;
            let taker = *graph.takers(value.ty).choose(builder.random)?;
            let mut program = recording.program.clone();
            builder.scope = scope;
            builder.take(&mut program, taker, value.arg.clone())?;
            (ownership::is_valid(api, &program) && self.found.mishaps.allows(&program, 0))
                .then_some(program)
        };
        let programs: Vec<Program> = (0..EXTENSIONS).filter_map(extend).collect();
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        let completed =
            programs.into_iter().zip(outcomes).filter(|(_, outcome)| outcome.end == End::Completed);
        let best = completed.min_by_key(|(program, outcome)| {
            let last = program.calls.len() - 1;
            let returns = api[program.calls[last].function].returns;
            let shows = assert::says_something(api, returns.whole, &outcome.calls[last].result);
            (!shows, outcome.calls[last].failed, api.is_unit(returns.value), program.cost(api))
        });
        Ok(best.map(|(program, _)| program))
    }

    fn note(&mut self, recording: &Recording, code: &str, detail: &str) {
        if let Some(item) = self.context.api[recording.program.calls[recording.focus].function].item
        {
            self.selection.setbacks.insert(item, Reason::new(code, detail));
        }
    }
}

fn never_returned(end: &End) -> Reason {
    match end {
        End::Denied { effect } => Reason::new(
            "denied",
            format!("it attempts an effect that the sandbox denies: {effect}"),
        ),
        End::Panicked(panic) => {
            Reason::new("always-panics", format!("every call panicked: {}", panic.text()))
        }
        End::Hung { .. } => Reason::new("hangs", "no call of it returned in time"),
        End::Aborted { message } => {
            Reason::new("aborts", format!("every call ended the process: {message}"))
        }
        End::OutOfMemory => Reason::new("aborts", "every call ran out of memory"),
        End::Completed | End::Stopped | End::Mismatched => Reason::new(
            "no-arguments",
            "its arguments are not of the types that its signature suggests",
        ),
    }
}

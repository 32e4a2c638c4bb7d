//! Search, selection, shrinking and the choice of assertions, for any language.
//!
//! This crate is internal to testwright and has no stable API.

mod assert;
mod build;
pub mod compare;
mod edit;
mod faults;
mod fickle;
mod gains;
mod graph;
mod jobs;
mod laws;
mod literals;
mod mocks;
mod mutants;
mod ownership;
mod routes;
mod runner;
mod schedule;
mod search;
mod select;
mod shrink;
mod solve;
mod specimens;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use testwright_model::{
    Api, Case, Dictionary, Fault, Harness, HarnessError, ItemId, MutantId, Program, Reason,
    RegionId, Span,
};

pub use assert::record;
use graph::Graph;
pub use laws::{Inquiry, Laws, are_comparable, infer};
use literals::Literals;
pub use mutants::{Fate, Mutating, Mutation, judge_again};
pub use routes::Routed;
use runner::Runner;
use schedule::Schedule;
pub use solve::{Agreement, Solved, Solving, Verdict};

/// What to write tests for.
pub struct Task<'a> {
    pub api: &'a Api,
    pub dictionary: &'a Dictionary,
    pub regions: &'a [Span],
    /// For each region, whether reaching it earns a test.
    pub wanted: Vec<bool>,
    /// Wanted regions that an earlier search has given up. No effort goes to them, until one is reached.
    pub exhausted: BTreeSet<RegionId>,
    /// For each item.
    pub uses: Vec<Use>,
    pub seed: u64,
    pub budget: Budget,
    /// What [`generate`] may spend on laws afterwards.
    pub laws: Option<Budget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Test,
    /// May be called to build arguments and to observe results.
    Support,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// For the search and all that follows it in the engine.
    Time(Duration),
    /// For the search, over all jobs. The result then depends on seed and jobs alone.
    Executions(u64),
}

impl Budget {
    pub fn scaled(self, share: f64) -> Self {
        match self {
            Self::Time(time) => Self::Time(time.mul_f64(share)),
            Self::Executions(most) => Self::Executions(((most as f64 * share) as u64).max(1)),
        }
    }
}

pub struct Control<'a> {
    /// Once set, the search ends and what it found is finished. Set later, it ends that too.
    pub interrupted: &'a AtomicBool,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub phase: Phase,
    pub executions: u64,
    /// How many of the wanted regions the search has reached, or later how many have a case.
    pub reached: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Searching,
    /// Reported once, as soon as the search has ended.
    Finishing,
    Choosing,
}

#[derive(Debug)]
pub struct Generated {
    /// One that reaches no new region kills a mutant, completes a table, or is the only one to show
    /// a documented panic or what its function does.
    pub cases: Vec<Case>,
    /// Of the mutants in wanted regions.
    pub fates: BTreeMap<MutantId, Fate>,
    /// The most telling first.
    pub faults: Vec<Fault>,
    /// The breaches of contracts, and the few laws that are worth a test.
    pub laws: Laws,
    /// What stood in the way, for items under test that no case calls.
    pub obstacles: BTreeMap<ItemId, Reason>,
    /// The items whose calls were denied an effect, or gave results that differ between runs.
    pub troubled: BTreeSet<ItemId>,
    /// Checks that were weakened or removed because their values differed between runs.
    pub unstable_checks: usize,
    pub executions: u64,
    /// The length of the texts and bytes that those passed as whole arguments.
    pub text_bytes: u64,
    pub search_time: Duration,
    /// The search gave up before its budget was spent, so more time would not help.
    pub has_settled: bool,
    /// For a later search to start from.
    pub archive: Vec<Program>,
    /// The wanted regions that no program has run.
    pub missed: BTreeSet<RegionId>,
    /// The regions that came too late for the search to exhaust what lies beside them.
    pub gaining: BTreeSet<RegionId>,
    /// The regions that it reached, and for which there was no time to make a case.
    pub unfinished: BTreeSet<RegionId>,
    pub solved: Solved,
    /// If [`Solving::sample`] asked for it.
    pub agreement: Option<Agreement>,
}

/// Searches with one job for each harness, and turns the best programs into cases.
pub fn generate(
    task: &Task,
    harnesses: &mut [Box<dyn Harness>],
    mutation: Option<Mutating>,
    mut solving: Option<Solving>,
    control: &Control,
) -> Result<Generated, HarnessError> {
    let graph = Graph::new(task.api, &task.uses);
    let literals = Literals::new(task.api, task.dictionary);
    let schedule = Schedule::start(task.budget, harnesses.len()).with_mutants(mutation.is_some());
    let schedule = schedule.thrifty();
    let context = Context { task, api: task.api, graph: &graph, literals: &literals, schedule };

    (control.progress)(Progress { phase: Phase::Searching, executions: 0, reached: 0 });
    let (found, mut workers) =
        search::search_and_solve(&context, harnesses, solving.as_mut(), control)?;
    let search_time = context.schedule.elapsed();
    let (executions, reached) = (found.executions, found.archive.reached());
    (control.progress)(Progress { phase: Phase::Finishing, executions, reached });

    let schedule = context.schedule.clone().until(control.interrupted);
    let context = Context { schedule, ..context };
    let mut runner = Runner::of_all(harnesses, &context.schedule);
    let mut observers = assert::Observers::new(&context, &found.mishaps);
    let progress =
        |reached| (control.progress)(Progress { phase: Phase::Choosing, executions, reached });
    let mut selection = select::select(&context, &found, &mut runner, &mut observers, &progress)?;
    let faults = faults::minimise(&context, &found, &mut runner)?;

    let mut fates = BTreeMap::new();
    let is_of_use = !selection.cases.is_empty() && !control.interrupted.load(Ordering::Relaxed);
    let mutation = mutation.filter(|_| is_of_use).and_then(|it| context.schedule.uncounted(it));
    if let Some(mutation) = mutation {
        fates = mutants::sharpen(
            &context,
            &found,
            &mut runner,
            &mut observers,
            &mut selection,
            mutation,
            control,
        )?;
    }
    selection.cases.truncate(selection.cases.len() - selection.spare);
    select::complete_tables(&context, &mut runner, &mut selection.cases)?;
    mocks::check_calls(task.api, &mut runner, &mut selection.cases)?;
    drop(runner);
    let laws = laws::best(&context, &found, harnesses, control)?;
    let mut solved = Solved::default();
    workers.iter_mut().for_each(|worker| solved.merge(std::mem::take(&mut worker.solved)));
    let is_missed = |region: &RegionId| {
        task.wanted[region.index()]
            && found.archive.cheapest[region.index()].is_none()
            && !found.mishaps.has_reached(*region)
    };
    solved.verdicts.retain(|region, _| is_missed(region));
    let mut agreement = None;
    if let Some(Solving { start, sample: count @ 1.., .. }) = solving
        && let Some(mut tracer) =
            workers.pop().map(|worker| worker.tracer).or_else(|| start().pop())
    {
        let runner = &mut Runner::new(harnesses[0].as_mut(), None);
        agreement =
            Some(solve::compare_with_harness(&context, &found, tracer.as_mut(), runner, count)?);
    }
    Ok(Generated {
        solved,
        agreement,
        obstacles: selection.obstacles(&context, &found),
        troubled: selection.troubled(&context, &found),
        unstable_checks: selection.unstable_checks,
        archive: found.programs(),
        missed: (0..task.wanted.len()).map(RegionId::new).filter(is_missed).collect(),
        gaining: found.late.iter().copied().filter(|_| !found.has_settled).collect(),
        unfinished: selection.unfinished,
        cases: selection.cases,
        fates,
        faults,
        laws,
        executions,
        text_bytes: found.text_bytes,
        search_time,
        has_settled: found.has_settled,
    })
}

/// Whether a program from elsewhere is safe to hand to a harness.
pub fn can_run(api: &Api, program: &Program) -> bool {
    program.calls.iter().all(|call| api[call.function].usable) && ownership::is_valid(api, program)
}

/// What every stage reads and none changes.
struct Context<'a> {
    task: &'a Task<'a>,
    api: &'a Api,
    graph: &'a Graph<'a>,
    literals: &'a Literals<'a>,
    schedule: Schedule<'a>,
}

type Random = rand::rngs::SmallRng;

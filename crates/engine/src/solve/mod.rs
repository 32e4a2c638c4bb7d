//! Solves for the branches that the search cannot take, and hands the programs to its archive.
//!
//! Each gap in the coverage gets a series of tactics, cheapest first, and no gap gets a costlier
//! one while another awaits a cheaper.

mod agreement;
mod effects;
mod explore;
mod gaps;
mod inputs;
mod query;
mod rebuild;
mod resize;
mod turn;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use testwright_model::report::Technique;
use testwright_model::{Detail, HarnessError, Program, RegionId};
use testwright_solver::{Backend, Solver, Terms};
use testwright_trace::{Request, Trace, Tracer, Watched};

use crate::search::Island;
use crate::{Context, Control};
pub use agreement::{Agreement, compare_with_harness};
pub use gaps::{Gap, Gaps};
use resize::{FURTHER, USUAL};
pub use turn::Turn;
pub use verdict::Verdict;

/// What a query may take at first, and once everything else has been tried.
const QUICK_CONFLICTS: u64 = 2_000;
const PATIENT_CONFLICTS: u64 = 150_000;

/// A solved literal cannot be shrunk, so a start that is longer by more than this must wait.
const SHORT_ADDITION: u32 = 12;

/// How many steps of the tracer and of the solver take as long as one execution of the search.
const TRACER_STEPS_PER_EXECUTION: u64 = 500;
const SOLVER_STEPS_PER_EXECUTION: u64 = 50;

/// How a run gets at the solver.
pub struct Solving<'a> {
    pub backend: Backend,
    /// Gives a tracer for each job, or none. It is called at most once, and its time does not count.
    pub start: &'a mut dyn FnMut() -> Vec<Box<dyn Tracer>>,
    /// How many archived programs to run both natively and traced at the end, for a benchmark.
    pub sample: usize,
}

/// What the solver did in a whole run.
#[derive(Debug, Default)]
pub struct Solved {
    /// The regions that it reached first.
    pub credits: BTreeMap<RegionId, Technique>,
    /// Why it did not reach others.
    pub verdicts: BTreeMap<RegionId, Verdict>,
}

#[derive(Clone, Copy)]
enum Tactic {
    /// Solve along the path of the cheapest program that comes next to the gap.
    Direct,
    OtherPaths,
    Rebuild,
    Resize,
    /// Take other ways at earlier branches, on which the gap may depend.
    Detour,
    Lengthen,
    Patient,
}

const TACTICS: [Tactic; 7] = [
    Tactic::Direct,
    Tactic::OtherPaths,
    Tactic::Rebuild,
    Tactic::Resize,
    Tactic::Detour,
    Tactic::Lengthen,
    Tactic::Patient,
];

/// One job's share of the solving. It lasts over all rounds.
pub struct Worker {
    pub tracer: Box<dyn Tracer>,
    solver: Solver,
    /// For the first region of each gap, how many tactics it has had.
    tried: BTreeMap<RegionId, usize>,
    /// For the first region of a gap, a program whose query was too hard.
    hard: BTreeMap<RegionId, Program>,
    pub solved: Solved,
}

/// A worker at one gap.
struct Attempt<'a, 'i> {
    context: &'a Context<'a>,
    control: &'a Control<'a>,
    worker: &'a mut Worker,
    island: &'a mut Island<'i>,
    gap: &'a Gap,
    technique: Technique,
    /// The search's progress at which the round ends.
    end: f64,
}

impl Worker {
    pub fn new(tracer: Box<dyn Tracer>, backend: Backend) -> Self {
        let (tried, hard) = Default::default();
        Self { tracer, solver: Solver::new(backend), tried, hard, solved: Solved::default() }
    }

    /// Works until the turn ends, or nothing is left.
    pub fn round(
        &mut self,
        context: &Context,
        control: &Control,
        island: &mut Island,
        (job, jobs): (usize, usize),
        turn: Turn,
    ) -> Result<(), HarnessError> {
        let finder = Gaps::new(context);
        let (mut gaps, mut reached) = (finder.among(island), island.archive.reached());
        let mut is_first = true;
        while let Some(gap) = self.next(&gaps, job, jobs) {
            let level = self.tried.get(&gap.first()).copied().unwrap_or(0);
            let (technique, end) = (Technique::Solver, turn.end(self, &context.schedule));
            let mut attempt =
                Attempt { context, control, worker: self, island, gap, technique, end };
            if !attempt.has_time() {
                break;
            }
            // A fault of ours costs one tactic at one gap, and never the run.
            match catch_unwind(AssertUnwindSafe(|| attempt.apply(TACTICS[level]))) {
                Ok(result) => result?,
                Err(_) => attempt
                    .note(gap.first(), Verdict::NotInterpreted("it failed, as shown above".into())),
            }
            // A tactic that the round's end cut short is resumed, unless it had a full round.
            if attempt.has_time() || is_first && !turn.is_shortened {
                self.tried.insert(gap.first(), level + 1);
            }
            is_first = false;
            if island.archive.reached() > reached {
                (gaps, reached) = (finder.among(island), island.archive.reached());
            }
        }
        Ok(())
    }

    /// What this job has opened up is its own, because no other knows of it yet.
    fn next<'g>(&self, gaps: &'g [Gap], job: usize, jobs: usize) -> Option<&'g Gap> {
        let level = |gap: &Gap| self.tried.get(&gap.first()).copied().unwrap_or(0);
        let is_own = |gap: &Gap| {
            let share = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, gap.first());
            (share >> 32) as usize % jobs == job || self.solved.credits.contains_key(&gap.before)
        };
        gaps.iter()
            .filter(|gap| is_own(gap) && level(gap) < TACTICS.len())
            .min_by_key(|gap| level(gap))
    }
}

impl Solved {
    pub fn merge(&mut self, other: Self) {
        self.credits.extend(other.credits);
        other.verdicts.into_iter().for_each(|(region, verdict)| self.note(region, verdict));
    }

    /// Keeps the verdict that says most.
    fn note(&mut self, region: RegionId, verdict: Verdict) {
        if self.verdicts.get(&region).is_none_or(|known| *known < verdict) {
            self.verdicts.insert(region, verdict);
        }
    }
}

impl Attempt<'_, '_> {
    fn apply(&mut self, tactic: Tactic) -> Result<(), HarnessError> {
        let archive = &self.island.archive;
        let near = [Some(self.gap.before), self.gap.after].into_iter().flatten();
        let entries =
            near.flat_map(|it| [&archive.cheapest[it.index()], &archive.recent[it.index()]]);
        let mut seen = BTreeSet::new();
        let mut programs: Vec<Program> =
            entries.flatten().map(|entry| entry.program.clone()).collect();
        // A tracer would follow the real callee.
        programs.retain(|program| !crate::mocks::are_used(self.context.api, program));
        programs.retain(|program| !crate::routes::are_used(self.context.api, program));
        programs.retain(|program| {
            self.context.graph.focus(program).is_some() && seen.insert(program.clone())
        });
        let (first, others) = programs.split_at(programs.len().min(1));
        match tactic {
            Tactic::Direct => self.explore(first, 3, false, QUICK_CONFLICTS),
            Tactic::OtherPaths => {
                let longest = first.iter().map(Program::literal_cost).sum::<u32>() + SHORT_ADDITION;
                let short = Vec::from_iter(
                    others.iter().filter(|it| it.literal_cost() <= longest).cloned(),
                );
                self.explore(&short, 5, false, QUICK_CONFLICTS)
            }
            Tactic::Rebuild => first.iter().try_for_each(|program| self.rebuild(program)),
            Tactic::Resize | Tactic::Lengthen => {
                let growth = if matches!(tactic, Tactic::Resize) { &USUAL } else { &FURTHER };
                let resized: Vec<_> =
                    first.iter().flat_map(|program| self.resized(program, growth)).collect();
                self.explore(&resized, 2 * resized.len(), false, QUICK_CONFLICTS)
            }
            Tactic::Detour => self.explore(&programs, 24, true, QUICK_CONFLICTS),
            Tactic::Patient => {
                let hard = self.worker.hard.get(&self.gap.first()).cloned();
                self.explore(hard.as_slice(), 1, false, PATIENT_CONFLICTS)
            }
        }
    }

    fn has_time(&self) -> bool {
        self.island.progress() < self.end && !self.control.interrupted.load(Ordering::Relaxed)
    }

    /// Whether there is time, and no program has entered the gap yet.
    fn goes_on(&self) -> bool {
        self.gap.regions.iter().all(|region| self.island.is_missing(*region)) && self.has_time()
    }

    fn trace(&mut self, program: &Program, object: Option<Watched>, terms: &mut Terms) -> Trace {
        if crate::routes::are_used(self.context.api, program) {
            return Trace { given_up: Some("it sends a request".to_owned()), ..Trace::default() };
        }
        let request = Request { program, focus: &self.gap.focus, object, detail: Detail::Regions };
        let trace = self.worker.tracer.trace(&request, terms);
        self.island.charge(1 + trace.steps / TRACER_STEPS_PER_EXECUTION);
        trace
    }

    /// Runs a program in the real harness, which alone decides what it reaches.
    fn confirm(&mut self, program: &Program) -> Result<(), HarnessError> {
        let wanted = &self.context.task.wanted;
        let new = self.island.offer(program)?.into_iter().filter(|region| wanted[region.index()]);
        self.worker.solved.credits.extend(new.map(|region| (region, self.technique)));
        Ok(())
    }

    /// What failed for want of time says nothing about the branch.
    fn note(&mut self, region: RegionId, verdict: Verdict) {
        if self.has_time() {
            self.worker.solved.note(region, verdict);
        }
    }
}

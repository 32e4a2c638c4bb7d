//! Traces programs, and solves for the branches that lead into the gap or elsewhere on the way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use testwright_model::{Arg, HarnessError, Param, Program, RegionId, Shape, Value};
use testwright_solver::{Answer, Term, Terms};
use testwright_trace::{Branch, Owner, Side, Trace};

use super::query::{Query, path_to};
use super::{Attempt, QUICK_CONFLICTS, Verdict};

/// Of the times that a loop passes one branch, the first and the last few are tried.
const VISITS_AT_EACH_END: usize = 2;
const MOST_CHANCES: usize = 12;

/// How many sides are guessed at when none is known to lead into the gap.
const MOST_GUESSES: usize = 2;

const DETOURS_PER_TRACE: usize = 6;

/// A moment at which the run might have entered a region of the gap.
pub struct Chance<'t> {
    /// The position of the branch in the trace.
    pub at: usize,
    pub side: &'t Side,
    pub region: RegionId,
}

/// The sides that have been taken or asked for, each with a rough count of earlier visits.
#[derive(Default)]
pub struct Seen(BTreeSet<(u64, u32, u32)>);

impl Attempt<'_, '_> {
    /// Starts from the seeds, and goes on with what nearly worked, for so many `traces`.
    pub(super) fn explore(
        &mut self,
        seeds: &[Program],
        traces: usize,
        detours: bool,
        conflicts: u64,
    ) -> Result<(), HarnessError> {
        let mut queue = VecDeque::from(seeds.to_vec());
        let (mut traced, mut seen) = (BTreeSet::new(), Seen::default());
        while let Some(program) =
            queue.pop_front().filter(|_| traced.len() < traces && self.goes_on())
        {
            if !traced.insert(program.clone()) {
                continue;
            }
            let terms = &mut Terms::default();
            let trace = self.trace(&program, None, terms);
            let chances = self.chances(&trace);
            if let Some(cause) = trace
                .given_up
                .as_deref()
                .or(trace.is_partial.then_some("it has too many conditions"))
            {
                self.note(self.gap.first(), Verdict::NotInterpreted(cause.to_owned()));
            } else if chances.iter().all(|chance| chance.region != self.gap.first()) {
                self.note(self.gap.first(), Verdict::Constant);
            }
            for chance in &chances {
                if self.has_time() && self.island.is_missing(chance.region) {
                    queue.extend(self.take(chance, &program, &trace, conflicts, terms)?);
                }
            }
            let end = chances.iter().map(|chance| chance.at).max().unwrap_or(trace.branches.len());
            for (at, side) in seen.detours(&trace.branches[..end], |_| detours) {
                let conditions = path_to(side.condition, &trace.branches[..at], |_| true, terms);
                if let Ok(other) =
                    self.solved(&program, &trace, &conditions, QUICK_CONFLICTS, terms)
                {
                    self.confirm(&other)?;
                    queue.push_back(other);
                }
            }
        }
        Ok(())
    }

    pub(super) fn chances<'t>(&self, trace: &'t Trace) -> Vec<Chance<'t>> {
        let (gap, spans) = (self.gap, self.context.task.regions);
        let taken: BTreeSet<_> =
            trace.branches.iter().map(|it| (it.site, it.taken.number)).collect();
        let (mut sure, mut guessed) = (BTreeMap::new(), BTreeMap::new());
        for (at, branch) in trace.branches.iter().enumerate() {
            let Some(distance) =
                gap.distance_from(branch, spans).or(branch.owner.is_subject().then_some(u32::MAX))
            else {
                continue;
            };
            for side in
                branch.others.iter().filter(|side| !taken.contains(&(branch.site, side.number)))
            {
                let (group, region) = match gap.entered_by(side, spans) {
                    Some(region) => (&mut sure, region),
                    None if distance < u32::MAX && !side.is_fatal => (&mut guessed, gap.first()),
                    None => continue,
                };
                let key = (distance, std::cmp::Reverse(branch.site), side.number);
                group.entry(key).or_insert_with(Vec::new).push(Chance { at, side, region });
            }
        }
        let is_first_known = sure.values().any(|visits| visits[0].region == gap.first());
        let guessed = guessed.into_values().take(if is_first_known { 0 } else { MOST_GUESSES });
        let ends = |mut visits: Vec<Chance<'t>>| {
            if visits.iter().any(|visit| visit.side.condition != Term::FALSE) {
                visits.retain(|visit| visit.side.condition != Term::FALSE);
            }
            let last = visits.len().saturating_sub(VISITS_AT_EACH_END).max(VISITS_AT_EACH_END);
            visits
                .into_iter()
                .enumerate()
                .filter(move |(at, _)| !(VISITS_AT_EACH_END..last).contains(at))
        };
        sure.into_values()
            .chain(guessed)
            .flat_map(ends)
            .map(|(_, chance)| chance)
            .take(MOST_CHANCES)
            .collect()
    }

    /// Returns a program that missed, but may be a better start than this one.
    fn take(
        &mut self,
        chance: &Chance,
        program: &Program,
        trace: &Trace,
        conflicts: u64,
        terms: &mut Terms,
    ) -> Result<Option<Program>, HarnessError> {
        let (goal, earlier) = (chance.side.condition, &trace.branches[..chance.at]);
        if goal == Term::FALSE {
            let through_floats = trace.branches[chance.at].through_floats;
            self.note(
                chance.region,
                if through_floats { Verdict::Floats } else { Verdict::Constant },
            );
            return Ok(None);
        }
        let exact = path_to(goal, earlier, |_| true, terms);
        let answer = self.solved(program, trace, &exact, conflicts, terms);
        let verdict = match &answer {
            Err(Verdict::NoValues) if self.is_only_way(chance, program, trace) => {
                Verdict::Infeasible
            }
            other => other.as_ref().err().cloned().unwrap_or(Verdict::NotConfirmed),
        };
        self.note(chance.region, verdict);
        let found = match answer {
            Ok(found) => Some(found),
            Err(Verdict::TooHard) => {
                self.worker.hard.insert(self.gap.first(), program.clone());
                None
            }
            // Much of a path is accidental, and another one may lead to the same branch.
            Err(_) => {
                let relaxed = [
                    path_to(goal, earlier, |it| !it.owner.is_subject(), terms),
                    path_to(goal, earlier, |it| it.owner.is_subject(), terms),
                    vec![goal],
                ];
                relaxed
                    .iter()
                    .find_map(|it| self.solved(program, trace, it, QUICK_CONFLICTS, terms).ok())
            }
        };
        found.iter().try_for_each(|found| self.confirm(found))?;
        Ok(found)
    }

    /// Whether all calls of the gap's function run just as this one did, so that a condition which
    /// cannot hold here never does.
    fn is_only_way(&self, chance: &Chance, program: &Program, trace: &Trace) -> bool {
        let (api, spans) = (self.context.api, self.context.task.regions);
        let [call] = &program.calls[..] else { return false };
        let is_scalar = |arg: &Arg| {
            matches!(arg.literal(), Some(Value::Bool(_) | Value::Signed(_) | Value::Unsigned(_)))
        };
        // Tests keep such a number to 32 bits.
        let is_narrowed =
            |it: &Param| matches!(api[it.ty].shape, Shape::Int { pointer_sized: true, .. });
        let own = &trace.branches[chance.at];
        let is_fixed = |it: &Branch| {
            it.constraint == Term::TRUE && it.owner != Owner::Tracer && it.site != own.site
        };
        api[call.function].item.is_some_and(|item| api[item].span == self.gap.focus)
            && call.args.iter().all(is_scalar)
            && !api[call.function].params.iter().any(is_narrowed)
            && self.gap.entered_by(chance.side, spans).is_some()
            && trace.given_up.is_none()
            && !trace.is_partial
            && trace.branches.iter().filter(|it| !is_fixed(it)).count() == 1
    }

    fn solved(
        &mut self,
        program: &Program,
        trace: &Trace,
        conditions: &[Term],
        conflicts: u64,
        terms: &mut Terms,
    ) -> Result<Program, Verdict> {
        let query = Query { conditions, inputs: &trace.inputs, values: &trace.values, conflicts };
        match self.answer(&query, terms) {
            Answer::Solved(model) => {
                self.with_values(program, &trace.inputs, &model, terms).ok_or(Verdict::NoValues)
            }
            Answer::Impossible => Err(Verdict::NoValues),
            Answer::Unknown => Err(Verdict::TooHard),
        }
    }
}

impl Seen {
    /// The new sides of the `wanted` branches, with their positions: the subject's first, and of
    /// those the latest.
    pub fn detours<'t>(
        &mut self,
        branches: &'t [Branch],
        wanted: impl Fn(&Branch) -> bool,
    ) -> Vec<(usize, &'t Side)> {
        let mut visits: BTreeMap<u64, u32> = BTreeMap::new();
        let mut rounds = Vec::new();
        for branch in branches {
            let count = visits.entry(branch.site).or_default();
            *count += 1;
            rounds.push(if *count <= 8 { *count } else { 8 + count.ilog2() });
            self.0.insert((branch.site, branch.taken.number, rounds[rounds.len() - 1]));
        }
        let open = branches.iter().enumerate().rev().filter(|(_, branch)| wanted(branch));
        let sides = open.flat_map(|(at, branch)| branch.others.iter().map(move |side| (at, side)));
        let mut sides: Vec<_> =
            sides.filter(|(_, side)| side.condition != Term::FALSE && !side.is_fatal).collect();
        sides.sort_by_key(|(at, _)| !branches[*at].owner.is_subject());
        let is_new = |(at, side): &(usize, &Side)| {
            self.0.insert((branches[*at].site, side.number, rounds[*at]))
        };
        sides.into_iter().filter(is_new).take(DETOURS_PER_TRACE).collect()
    }
}

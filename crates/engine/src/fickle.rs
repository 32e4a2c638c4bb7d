//! Keeps makers that draw on chance or the clock out of the set-up of tests.
//!
//! A random identifier is often the cheapest value of its type. Nothing that is computed from it
//! can be asserted, and the regions that it reaches differ from run to run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Arg, Call, Detail, End, FunctionId, HarnessError, Outcome, Program, RegionId, TypeId,
};

use crate::runner::Runner;
use crate::search::Found;
use crate::{Context, assert, edit, mocks, ownership};

/// How many observers look at what a maker gives.
const LOOKS: usize = 3;

/// A fickle maker can hide behind another. Each round uncovers one more layer.
const MOST_ROUNDS: usize = 3;

/// How many steady values are tried in the place of a fickle one.
const STAND_INS: usize = 48;

#[derive(Clone)]
pub struct Fickle<'a> {
    context: &'a Context<'a>,
    found: &'a Found,
    pub makers: BTreeSet<FunctionId>,
}

/// A program, and the argument that takes what it makes.
type Sample = (Program, Arg);

impl<'a> Fickle<'a> {
    /// Runs the cheapest recipe of each maker in two surroundings.
    pub fn find(
        context: &'a Context<'a>,
        found: &'a Found,
        runner: &mut Runner,
    ) -> Result<Self, HarnessError> {
        let mut fickle = Self { context, found, makers: BTreeSet::new() };
        let mut settled = BTreeSet::new();
        for _ in 0..MOST_ROUNDS {
            let samples = fickle.samples(&settled);
            if samples.is_empty() || !context.schedule.has_time_to_finish() {
                break;
            }
            let differing = fickle.differing(runner, &samples)?;
            for (maker, (program, _)) in samples {
                let mut others = program.calls.iter().filter(|call| call.function != maker);
                if !differing.contains(&maker) {
                    settled.insert(maker);
                } else if others.all(|call| !differing.contains(&call.function)) {
                    settled.insert(maker);
                    fickle.makers.insert(maker);
                }
            }
        }
        Ok(fickle)
    }

    /// The positions of the fickle calls whose values a later call takes.
    pub fn in_setup(&self, program: &Program) -> impl DoubleEndedIterator<Item = usize> {
        let is_fickle = |at: &usize| self.makers.contains(&program.calls[*at].function);
        (0..program.calls.len()).filter(is_fickle).filter(|at| program.is_used(*at))
    }

    /// Whether the last call takes a fickle value by way of others, although its type has steady ones.
    pub fn is_avoidable(&self, program: &Program) -> bool {
        let (api, last) = (self.context.api, program.calls.len() - 1);
        self.in_setup(program).any(|at| {
            edit::first_use(program, at).is_some_and(|(user, _)| user < last)
                && !self.steady_recipes(api[program.calls[at].function].returns.value).is_empty()
        })
    }

    /// Replaces each fickle value with the steady one that keeps most of the goal, if any keeps
    /// some. Takes the regions that this gives up out of the goal.
    pub fn steady(
        &self,
        runner: &mut Runner,
        mut program: Program,
        goal: &mut Vec<RegionId>,
    ) -> Result<Program, HarnessError> {
        let api = self.context.api;
        for _ in 0..self.in_setup(&program).count() {
            let Some(position) = self.in_setup(&program).next_back() else { break };
            let programs = self.stand_ins(&program, position);
            let outcomes = runner.all(&programs, Detail::Regions)?;
            let kept = |outcome: Outcome| -> Vec<RegionId> {
                let is_reached = |region: &RegionId| outcome.regions.binary_search(region).is_ok();
                goal.iter().copied().filter(is_reached).collect()
            };
            let best = (programs.into_iter().zip(outcomes))
                .filter(|(_, outcome)| outcome.end == End::Completed)
                .map(|(program, outcome)| (program, kept(outcome)))
                .filter(|(_, kept)| !kept.is_empty())
                .min_by_key(|(program, kept)| (Reverse(kept.len()), program.cost(api)));
            let Some(best) = best else { break };
            (program, *goal) = best;
        }
        Ok(program)
    }

    /// The program with another recipe in the place of one call, for recipes of every cost.
    fn stand_ins(&self, program: &Program, position: usize) -> Vec<Program> {
        let Context { api, graph, .. } = *self.context;
        let (old, scope) = (Arg::Value(position), program.scope(api));
        let Some(ty) = ownership::type_of(api, program, &old) else { return Vec::new() };
        let recipes = self.steady_recipes(ty);
        let (cheapest, others) = recipes.split_at(recipes.len().min(STAND_INS / 2));
        let others = others.iter().step_by(others.len().div_ceil(STAND_INS / 2).max(1));
        let replaced = |(recipe, output): &Sample| {
            let mut changed = program.clone();
            let append =
                |front: &mut Program| Some(edit::append(front, recipe, !0, output.source()?));
            let (at, after) = edit::insert(&mut changed, position + 1, append)?;
            let new = edit::output(at, matches!(output, Arg::Error(_)));
            edit::rewire(&mut changed, after, &old, &new);
            (!changed.is_used(position)).then(|| edit::only(&changed, !(1 << position)))
        };
        let is_fit = |it: &Program| {
            ownership::is_valid(api, it)
                && graph.focus(it).is_some()
                && it.scope(api) == scope
                && self.found.mishaps.allows(it, 0)
        };
        cheapest.iter().chain(others).filter_map(replaced).filter(is_fit).collect()
    }

    /// The cheapest first. A recipe that needs a replaced callee is no stand-in.
    fn steady_recipes(&self, ty: TypeId) -> Vec<Sample> {
        let (api, Found { archive, mishaps, .. }) = (self.context.api, self.found);
        let is_plain = |program: &Program| {
            let mut functions = program.calls.iter().map(|call| call.function);
            functions.all(|it| !self.makers.contains(&it) && !mishaps.has_stalled(it))
                && !mocks::are_used(api, program)
        };
        let recipes = archive.simplest_recipe(ty).into_iter().chain(archive.recipes(ty));
        let mut samples: Vec<Sample> = Vec::new();
        for recipe in recipes.filter(|recipe| is_plain(&recipe.program)) {
            let mut program = Program::default();
            let output = recipe.append_to(&mut program);
            samples.push((program, output));
        }
        samples.sort_by_cached_key(|(program, _)| program.cost(api));
        samples
    }

    fn samples(&self, settled: &BTreeSet<FunctionId>) -> BTreeMap<FunctionId, Sample> {
        let types = (0..self.context.api.types.len()).map(TypeId::new);
        let mut samples = BTreeMap::new();
        for (program, output) in types.flat_map(|ty| self.steady_recipes(ty)) {
            let maker = output.source().map(|at| program.calls[at].function);
            if let Some(maker) = maker.filter(|maker| !settled.contains(maker)) {
                samples.entry(maker).or_insert((program, output));
            }
        }
        samples
    }

    fn differing(
        &self,
        runner: &mut Runner,
        samples: &BTreeMap<FunctionId, Sample>,
    ) -> Result<BTreeSet<FunctionId>, HarnessError> {
        let api = self.context.api;
        let (mut makers, mut programs) = (Vec::new(), Vec::new());
        for (maker, (program, output)) in samples {
            let observers = ownership::type_of(api, program, output)
                .map(|ty| assert::observers_of(self.context, &self.found.mishaps, ty));
            let looked_at = observers.into_iter().flatten().map(|function| {
                let look = Call { function, args: vec![output.clone()] };
                Program { calls: [&program.calls[..], &[look]].concat() }
            });
            let looked_at = looked_at.filter(|it| ownership::is_valid(api, it)).take(LOOKS);
            programs.extend(looked_at.chain([program.clone()]));
            makers.resize(programs.len(), *maker);
        }
        let elsewhere = runner.elsewhere(&programs)?;
        let pairs = runner.all(&programs, Detail::Values)?.into_iter().zip(elsewhere);
        let differs = pairs.map(|(here, there)| here.calls != there.calls);
        Ok(makers
            .into_iter()
            .zip(differs)
            .filter_map(|(it, differs)| differs.then_some(it))
            .collect())
    }
}

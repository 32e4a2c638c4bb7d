//! Makes a program as simple as it can be while it still does what it was chosen for.
//!
//! The order of simplicity: fewer calls; then for each literal a plain stock value, an example from
//! the project, such an example changed in one place, and last the smallest value that works.

mod effect;
mod numbers;
mod outlet;
mod rebuild;
mod records;
mod respell;
mod stubs;
mod text;
mod values;

use std::time::Duration;

use testwright_model::{
    Api, Arg, Call, Detail, End, Function, FunctionId, HarnessError, Outcome, Program, Role, Shape,
};

use crate::assert::{facts, worth};
use crate::runner::Runner;
use crate::search::Found;
use crate::{Context, edit, mocks, ownership, routes};
pub use effect::other_arguments;

/// How many respawns of the harness the shrinking of one program may cost.
const MOST_WASTE: u64 = 120;

/// How many candidates go to the harness at once. Those after the first success are wasted.
const FIRST_CHUNK: usize = 3;
const CHUNK: usize = 24;

/// A little more than the harness's wall-clock limit.
const STALL: Duration = Duration::from_millis(1100);

type Attempt = Result<bool, HarnessError>;

pub struct Shrinker<'a, 'r> {
    context: &'a Context<'a>,
    found: &'a Found,
    runner: &'a mut Runner<'r>,
    keeps: &'a dyn Fn(&Program, &Outcome) -> bool,
    program: Program,
    waste_limit: u64,
    heeds_time: bool,
    /// How many stock values have been placed.
    stock_values: usize,
    /// The sets of callees whose staying real has led to a denial.
    denied: Vec<Vec<usize>>,
}

/// The simplest program found for which `keeps` holds, as it must for the given one.
pub fn shrink(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    program: Program,
    keeps: &dyn Fn(&Program, &Outcome) -> bool,
) -> Result<Program, HarnessError> {
    let mut shrinker = Shrinker::new(context, found, runner, program, keeps);
    // However late it is, no test keeps a call that has nothing to do with it.
    while shrinker.drop_calls()? || shrinker.drop_arguments()? {}
    shrinker.heeds_time = true;
    while shrinker.drop_calls()? || shrinker.replace_calls()? || shrinker.spell_out()? {}
    shrinker.rebuild_values()?;
    shrinker.use_receivers()?;
    shrinker.attempt(edit::in_reading_order(context.api, &shrinker.program))?;
    shrinker.use_usual_functions()?;
    shrinker.simplify_literals()?;
    while shrinker.drop_calls()? {}
    shrinker.empty_idle_lists()?;
    shrinker.respell()?;
    // However late it is, a test checks what its call did, and compares no value with itself.
    shrinker.heeds_time = false;
    shrinker.give_effect()?;
    shrinker.give_outlet()?;
    shrinker.watch_callbacks()?;
    shrinker.fill_records()?;
    shrinker.quieten()?;
    shrinker.give_answers()?;
    shrinker.keep_sinks();
    shrinker.separate_twins()?;
    Ok(shrinker.program)
}

/// The program with an argument that changes the receiver, if its own does not.
pub fn with_effect(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    program: Program,
    keeps: &dyn Fn(&Program, &Outcome) -> bool,
) -> Result<Program, HarnessError> {
    let mut shrinker = Shrinker::new(context, found, runner, program, keeps);
    shrinker.give_effect()?;
    Ok(shrinker.program)
}

/// For [`edit::insert`].
fn push(program: &mut Program, call: Call) -> Option<usize> {
    program.calls.push(call);
    Some(program.calls.len() - 1)
}

/// Less is more usual.
fn usualness(api: &Api, id: FunctionId) -> impl Ord + use<> {
    let is_new = api[id].item.is_some_and(|item| api[item].is_named_new());
    (api[id].scope, api[id].cost, api[id].observer, !is_new, id)
}

impl<'a, 'r> Shrinker<'a, 'r> {
    fn new(
        context: &'a Context<'a>,
        found: &'a Found,
        runner: &'a mut Runner<'r>,
        program: Program,
        keeps: &'a dyn Fn(&Program, &Outcome) -> bool,
    ) -> Self {
        Self {
            waste_limit: runner.waste + MOST_WASTE,
            context,
            found,
            runner,
            keeps,
            program,
            heeds_time: false,
            stock_values: 0,
            denied: Vec::new(),
        }
    }

    /// Takes one step toward fewer calls.
    fn drop_calls(&mut self) -> Attempt {
        let (api, program) = (self.context.api, &self.program);
        let mut candidates = vec![edit::prune(api, program)];
        for position in (0..program.calls.len()).rev() {
            let without = edit::only(program, !edit::dependents(program, position));
            if !without.calls.is_empty() {
                candidates.push(edit::prune(api, &without));
                candidates.push(without);
            }
        }
        self.attempt_cheaper(candidates)
    }

    /// Takes one step toward shorter lists of variadic arguments, and requests with fewer parts.
    fn drop_arguments(&mut self) -> Attempt {
        let (&Context { api, graph, .. }, program) = (self.context, &self.program);
        let mut candidates = routes::with_fewer_parts(api, program);
        for (position, call) in program.calls.iter().enumerate() {
            let types = |id: FunctionId| Vec::from_iter(api[id].params.iter().map(|it| it.ty));
            let (all, item) = (types(call.function), api[call.function].item);
            let [fixed @ .., one, other] = &all[..] else { continue };
            let instances = item.filter(|_| one == other).map_or(&[][..], |it| graph.instances(it));
            let is_shorter = |id: &&FunctionId| {
                types(**id) == all[..=fixed.len()] && !api.routes.requests.contains_key(id)
            };
            for (&function, gone) in
                instances.iter().filter(is_shorter).flat_map(|it| [(it, 0), (it, 1)])
            {
                let mut shorter = program.clone();
                shorter.calls[position].function = function;
                shorter.calls[position].args.remove(fixed.len() + gone);
                candidates.push(edit::prune(api, &shorter));
            }
        }
        self.attempt_cheaper(candidates)
    }

    /// Takes one step toward plainer ways of making the arguments.
    fn replace_calls(&mut self) -> Attempt {
        let positions = (0..self.program.calls.len()).rev();
        self.attempt_cheaper(positions.flat_map(|position| self.replacements(position)).collect())
    }

    /// Takes one step toward literals in place of the texts and numbers that earlier calls compute.
    fn spell_out(&mut self) -> Attempt {
        let (api, program) = (self.context.api, self.program.clone());
        let is_computed = |position: &usize| {
            let Function { params, returns, role, .. } = &api[program.calls[*position].function];
            let ty = &api[returns.value];
            let uses = program.calls.iter().flat_map(|call| &call.args);
            !params.is_empty()
                && *role != Some(Role::Holder)
                && ty.literal
                && (matches!(ty.shape, Shape::Text | Shape::Int { .. })
                    || api.aliasing && matches!(ty.shape, Shape::List { .. }))
                && uses.filter(|arg| **arg == Arg::Value(*position)).count() == 1
        };
        let computed: Vec<_> = (0..program.calls.len()).rev().filter(is_computed).collect();
        if computed.is_empty() || !self.may_run() {
            return Ok(false);
        }
        let outcome = self.runner.one(&program, Detail::Values)?;
        let spelled = |position: usize| {
            let (record, call) = (outcome.calls.get(position)?, &program.calls[position]);
            let (ty, value) = facts::payload(api[call.function].returns, record, &record.result)?;
            let value = facts::trim(api, ty, value, facts::READABLE);
            let literal = Some(value).filter(|value| value.is_known() && !record.failed)?;
            let mut spelled = program.clone();
            edit::rewire(&mut spelled, position + 1, &Arg::Value(position), &Arg::Literal(literal));
            Some(edit::only(&spelled, !(1 << position)))
        };
        self.attempt(computed.into_iter().filter_map(spelled))
    }

    fn attempt_cheaper(&mut self, mut candidates: Vec<Program>) -> Attempt {
        let api = self.context.api;
        let cost = self.program.cost(api);
        candidates.retain(|candidate| candidate.cost(api) < cost);
        candidates.dedup();
        self.attempt(candidates)
    }

    /// Where a call gives back its receiver, later calls need no second name for that.
    fn use_receivers(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        for position in (0..self.program.calls.len()).filter(|_| api.aliasing) {
            let (mut program, call) = (self.program.clone(), &self.program.calls[position]);
            let function = &api[call.function];
            if function.params.first().is_some_and(|it| it.ty == function.returns.value)
                && call.args[0].source().is_some()
                && program.is_used(position)
            {
                edit::rewire(&mut program, position + 1, &Arg::Value(position), &call.args[0]);
                self.attempt([program])?;
            }
        }
        while self.drop_calls()? {}
        Ok(())
    }

    /// Where several functions would do, takes the plainest and earliest, so that tests look alike.
    fn use_usual_functions(&mut self) -> Result<(), HarnessError> {
        let Context { api, graph, .. } = *self.context;
        for position in 0..self.program.calls.len() {
            let (program, present) = (self.program.clone(), self.program.calls[position].function);
            let ranked = graph.twins(present).map(|twin| (usualness(api, twin), twin));
            let own = usualness(api, present);
            let mut twins = Vec::from_iter(ranked.filter(|(rank, _)| *rank < own));
            twins.sort();
            self.attempt(twins.into_iter().take(CHUNK).map(|(_, twin)| {
                let mut swapped = program.clone();
                swapped.calls[position].function = twin;
                swapped
            }))?;
        }
        Ok(())
    }

    /// A value that is compared with itself reads as a tautology, and may take a shortcut.
    fn separate_twins(&mut self) -> Attempt {
        let (mut program, last) = (self.program.clone(), self.program.calls.len() - 1);
        let [Arg::Value(first), Arg::Value(second)] = program.calls[last].args[..] else {
            return Ok(false);
        };
        let copy = |front: &mut Program| {
            let made = front.clone();
            let calls = edit::history(self.context.api, &made, 1 << first);
            (first == second).then(|| edit::append(front, &made, calls, first))
        };
        let Some((twin, moved_to)) = edit::insert(&mut program, last, copy) else {
            return Ok(false);
        };
        program.calls[moved_to].args[1] = Arg::Value(twin);
        self.attempt([program])
    }

    /// Programs in which the value of a call comes from an earlier call, or from the simplest known
    /// recipe.
    fn replacements(&self, position: usize) -> Vec<Program> {
        let (api, program) = (self.context.api, &self.program);
        let mut candidates = Vec::new();
        for old in [Arg::Value(position), Arg::Error(position)] {
            let used = program.calls.iter().any(|call| call.args.contains(&old));
            let Some(ty) = ownership::type_of(api, program, &old).filter(|_| used) else {
                continue;
            };
            for ty in ownership::supertypes_taken(api, program, &old).into_iter().chain([ty]) {
                for earlier in (0..position).map(Arg::Value) {
                    if ownership::type_of(api, program, &earlier).is_some_and(|it| api.fits(it, ty))
                    {
                        let mut bypassed = program.clone();
                        edit::rewire(&mut bypassed, position + 1, &old, &earlier);
                        candidates.push(edit::only(&bypassed, !(1 << position)));
                    }
                }
                let makers = self.context.graph.makers(ty).iter().filter(|it| !it.as_error);
                let blank = makers.map(|it| it.function).filter(|it| api[*it].params.is_empty());
                for function in blank.filter(|it| api[*it].item.is_none()).take(1) {
                    let mut plain = program.clone();
                    plain.calls[position] = Call { function, args: Vec::new() };
                    candidates.push(edit::prune(api, &plain));
                }
                let mut remade = program.clone();
                if let Some(recipe) = self.found.archive.simplest_recipe(ty)
                    && let Some((new, after)) = edit::insert(&mut remade, position + 1, |front| {
                        Some(recipe.append_to(front))
                    })
                {
                    edit::rewire(&mut remade, after, &old, &new);
                    candidates.push(edit::prune(api, &remade));
                }
            }
        }
        candidates
    }

    /// Adopts the first candidate that keeps what must be kept.
    fn attempt(&mut self, candidates: impl IntoIterator<Item = Program>) -> Attempt {
        let api = self.context.api;
        let exposure = mocks::exposure(api, &self.program);
        let (real, denied) = (mocks::real_callees(api, &self.program), self.denied.clone());
        let mut candidates = candidates.into_iter().filter(|program| {
            ownership::is_valid(api, program)
                && !worth::feeds_on_itself(api, program)
                && mocks::exposure(api, program) <= exposure
                && (denied.is_empty() || !denied.contains(&mocks::real_callees(api, program)))
        });
        let (mut chunk, mut size) = (Vec::new(), FIRST_CHUNK);
        loop {
            chunk.extend(candidates.by_ref().take(size - chunk.len()));
            size = CHUNK.min(2 * size);
            let outcomes = self.run(&chunk)?;
            if outcomes.is_empty() {
                return Ok(false);
            }
            for (candidate, outcome) in chunk.drain(..outcomes.len()).zip(&outcomes) {
                if (self.keeps)(&candidate, outcome) {
                    self.program = candidate;
                    return Ok(true);
                }
                if matches!(outcome.end, End::Denied { .. }) {
                    let own = mocks::real_callees(api, &candidate);
                    self.denied.extend((own != real).then_some(own));
                }
            }
        }
    }

    /// The outcomes of the first few programs, or none once this shrink has had its share.
    fn run(&mut self, programs: &[Program]) -> Result<Vec<Outcome>, HarnessError> {
        if programs.is_empty() || !self.may_run() {
            return Ok(Vec::new());
        }
        self.runner.some(programs, Detail::Regions)
    }

    fn may_run(&self) -> bool {
        let may_stall =
            self.program.calls.iter().any(|call| self.found.mishaps.has_stalled(call.function));
        let in_time = match may_stall {
            true => self.runner.has_time_for(STALL),
            false => !self.heeds_time || self.runner.may_shrink(),
        };
        in_time && !self.runner.is_over() && self.runner.waste < self.waste_limit
    }
}

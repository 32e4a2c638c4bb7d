//! Values for a law's variables: literals, and the calls that make a state.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::seq::IndexedRandom;
use testwright_model::{
    Api, Arg, Call, Detail, End, FunctionId, HarnessError, Mode, Param, Program, ScopeId, Shape,
    TypeId, Value,
};

use super::session::Bench;
use crate::build::Builder;
use crate::search::Found;
use crate::{Context, Random, edit, ownership};

/// A state and its twin must fit into one program with a law's steps and observers.
const MOST_CALLS: usize = 9;

/// A size from here on only makes a program slow.
const HUGE_SIZE: u128 = 1 << 12;

/// How many states are taken from the search, and how many each round of growth tries to add.
const SEEDS: usize = 96;
const GROWTH: usize = 48;
const ROUNDS: usize = 5;

/// How many of the search's calls are kept for each function.
const MOST_PRECEDENTS: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sample {
    /// Empty for a literal.
    pub program: Program,
    pub arg: Arg,
}

/// For each function, the arguments with which the search reached its regions.
pub type Precedents = BTreeMap<FunctionId, Vec<Vec<Sample>>>;

impl Sample {
    pub fn literal(value: Value) -> Self {
        Self { program: Program::default(), arg: Arg::Literal(value) }
    }

    /// The argument as these calls leave it, without the calls that have no bearing on it.
    pub fn within(api: &Api, program: &Program, arg: &Arg) -> Self {
        let mut sample = Self { program: Program::default(), arg: arg.clone() };
        if let Some(source) = sample.arg.source_mut() {
            let calls = edit::history(api, program, 1 << *source);
            *source = edit::append(&mut sample.program, program, calls, *source);
        }
        sample
    }

    pub fn append_to(&self, program: &mut Program) -> Arg {
        let mut arg = self.arg.clone();
        if let Some(source) = arg.source_mut() {
            *source = edit::append(program, &self.program, !0, *source);
        }
        arg
    }

    pub fn cost(&self, api: &Api) -> u32 {
        self.program.cost(api) + self.arg.literal().map_or(0, Value::cost)
    }

    /// Each literal of its calls, with its type.
    pub fn literals<'s>(&'s self, api: &'s Api) -> impl Iterator<Item = (TypeId, &'s Value)> {
        self.program.calls.iter().flat_map(|call| literals_of(api, call))
    }
}

pub fn builder<'a>(context: &'a Context, found: &'a Found, random: &'a mut Random) -> Builder<'a> {
    let Context { api, graph, literals, .. } = *context;
    Builder { api, graph, literals, archive: &found.archive, random, scope: ScopeId::PUBLIC }
}

/// Whether the program is valid, and unlikely to end the harness.
pub fn is_safe(api: &Api, found: &Found, program: &Program) -> bool {
    let mut literals = program.calls.iter().flat_map(|call| literals_of(api, call));
    ownership::is_valid(api, program)
        && !literals.any(|(ty, value)| is_huge_size(api, ty, value))
        && found.mishaps.allows(program, 0)
}

pub fn is_huge_size(api: &Api, ty: TypeId, value: &Value) -> bool {
    matches!(api[ty].shape, Shape::Int { pointer_sized: true, .. })
        && matches!(value, Value::Unsigned(HUGE_SIZE..))
}

pub fn precedents(api: &Api, found: &Found) -> Precedents {
    let mut distinct: BTreeMap<FunctionId, BTreeSet<Vec<Sample>>> = BTreeMap::new();
    for entry in found.archive.entries() {
        let Some((call, before)) = entry.program.calls.split_last() else { continue };
        let known = distinct.entry(call.function).or_default();
        let before = Program { calls: before.to_vec() };
        let args: Vec<_> = call.args.iter().map(|arg| Sample::within(api, &before, arg)).collect();
        if known.len() < MOST_PRECEDENTS && args.iter().all(|a| a.program.calls.len() <= MOST_CALLS)
        {
            known.insert(args);
        }
    }
    distinct.into_iter().map(|(function, all)| (function, all.into_iter().collect())).collect()
}

/// Distinct ways to make a value of the type, all of which work, cheapest first.
pub fn states(
    context: &Context,
    found: &Found,
    bench: &mut Bench,
    ty: TypeId,
) -> Result<Vec<Sample>, HarnessError> {
    let api = context.api;
    let recipes = found.archive.recipes(ty).choose_multiple(&mut bench.random, SEEDS);
    let mut proposed: Vec<Sample> = (found.archive.simplest_recipe(ty).into_iter().chain(recipes))
        .map(|recipe| {
            let mut program = Program::default();
            let arg = recipe.append_to(&mut program);
            Sample { program, arg }
        })
        .collect();
    let (mut states, mut seen) = (Vec::<Sample>::new(), BTreeSet::new());
    for _ in 0..ROUNDS {
        let mut builder = builder(context, found, &mut bench.random);
        for _ in 0..GROWTH {
            let parent =
                states.choose(builder.random).filter(|_| builder.random.random_ratio(5, 6));
            proposed.extend(match parent {
                Some(parent) => vary(&mut builder, parent, ty),
                None => make(&mut builder, ty),
            });
        }
        proposed.retain(|sample| {
            sample.program.calls.len() <= MOST_CALLS
                && is_safe(api, found, &sample.program)
                && seen.insert(sample.clone())
        });
        let programs: Vec<_> = proposed.iter().map(|sample| sample.program.clone()).collect();
        let outcomes = bench.run(&programs, Detail::Regions)?;
        let works = proposed.drain(..).zip(outcomes).filter(|(sample, outcome)| {
            let failed = |at: usize| outcome.calls[at].failed;
            let has_raised = |(at, call): (usize, &Call)| {
                let returns = api[call.function].returns;
                let is_taken = sample.program.is_used(at) || sample.arg == Arg::Error(at);
                failed(at) && returns.error.is_some() && !returns.is_in_band() && !is_taken
            };
            outcome.end == End::Completed
                && !sample.program.calls.iter().enumerate().any(has_raised)
                && sample.arg.source().map(failed) == Some(matches!(sample.arg, Arg::Error(_)))
        });
        states.extend(works.map(|(sample, _)| sample));
    }
    states.sort_by_cached_key(|sample| sample.cost(api));
    Ok(states)
}

/// A neighbour of a made sample: changed by a few more calls, or with one literal mutated.
pub fn vary(builder: &mut Builder, sample: &Sample, ty: TypeId) -> Option<Sample> {
    let (api, mut sample) = (builder.api, sample.clone());
    let changers = builder.graph.changers(ty);
    let has_room = sample.program.calls.len() < MOST_CALLS;
    if has_room
        && builder.random.random_ratio(2, 3)
        && let Some(taker) = changers.choose(builder.random)
        && api[taker.function].params[taker.param].mode == Mode::Exclusive
    {
        // Calls that take something tend to add it, and states that hold little show little.
        let adds = api[taker.function].params.len() > 1;
        for _ in 0..if adds { builder.random.random_range(1..=3) } else { 1 } {
            builder.take(&mut sample.program, *taker, sample.arg.clone())?;
        }
        return Some(sample);
    }
    let places: Vec<_> = edit::literals(&sample.program).collect();
    let &(position, index) = places.choose(builder.random)?;
    let call = &mut sample.program.calls[position];
    let param = &api[call.function].params[index];
    if let Arg::Literal(value) = &mut call.args[index] {
        builder.source().mutate(value, param.ty, &param.name);
    }
    Some(sample)
}

fn make(builder: &mut Builder, ty: TypeId) -> Option<Sample> {
    // The subject's own subtypes have to keep the contracts too.
    let (api, graph) = (builder.api, builder.graph);
    let subtype = builder.subtype(&Param::new("", ty, Mode::Shared));
    let own =
        subtype.filter(|it| graph.makers(*it).iter().any(|it| api[it.function].item.is_some()));
    let maker = *graph.makers(own.unwrap_or(ty)).choose(builder.random)?;
    let mut program = Program::default();
    let arg = builder.make(&mut program, maker, 1)?;
    Some(Sample { program, arg })
}

fn literals_of<'c>(api: &'c Api, call: &'c Call) -> impl Iterator<Item = (TypeId, &'c Value)> {
    let args = call.args.iter().zip(&api[call.function].params);
    args.filter_map(|(arg, param)| Some((param.ty, arg.literal()?)))
}

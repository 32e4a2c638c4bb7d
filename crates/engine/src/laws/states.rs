//! What is known of one made type: varied values of it, and the means to tell two of them apart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Api, Arg, Call, Detail, End, FunctionId, HarnessError, Mode, Observer, Program, Role, Shape,
    TypeId, Value,
};

use super::kinds;
use super::samples::{self, Sample};
use super::session::Bench;
use crate::Context;
use crate::search::Found;

/// On how many states each observer is tried, and how many observers are.
const PROBES: usize = 32;
const MOST_TRIED: usize = 14;

const MOST_GETTERS: usize = 3;
const MOST_GUARDS: usize = 2;

/// Equal states that were made differently are what some laws are about, so a few are kept.
const MOST_LOOKALIKES: usize = 3;

/// Calls of one argument, each on the result of the one before.
pub type Chain = Vec<FunctionId>;

#[derive(Default)]
pub struct States {
    /// Cheapest first.
    pub samples: Vec<Sample>,
    pub equality: Option<FunctionId>,
    /// Together they show a state.
    pub observers: Vec<Chain>,
    /// Boolean observers, which may serve as conditions.
    pub guards: Vec<FunctionId>,
}

/// An observer, and what it showed of each probed state.
struct Sight {
    chain: Chain,
    kind: Observer,
    shown: Vec<Option<Value>>,
}

impl States {
    pub fn explore(
        context: &Context,
        found: &Found,
        bench: &mut Bench,
        ty: TypeId,
    ) -> Result<Self, HarnessError> {
        let api = context.api;
        let mut samples = samples::states(context, found, bench, ty)?;
        let probes: Vec<_> =
            samples.iter().step_by(samples.len().div_ceil(PROBES).max(1)).collect();
        let mut sights = Vec::new();
        for (kind, chain) in chains(context, found, ty).into_iter().take(MOST_TRIED) {
            bench.rest();
            let shown = show(api, bench, &probes, std::slice::from_ref(&chain))?;
            let shown = Vec::from_iter(shown.into_iter().map(|one| one?.pop()));
            // A few states are too large to show, and which of them are probed is chance.
            if 4 * shown.iter().flatten().count() >= 3 * shown.len() {
                sights.push(Sight { chain, kind, shown });
            }
        }
        sights.retain(|sight| distinct(&[sight]) > 1);
        sights.sort_by_cached_key(|sight| Reverse(distinct(&[sight])));
        let is_guard = |sight: &&Sight| {
            sight.kind == Observer::Getter
                && sight.shown.iter().any(|it| matches!(it, Some(Value::Bool(_))))
        };
        let guards = sights.iter().filter(is_guard).map(|sight| sight.chain[0]);
        let (guards, observers) = (guards.take(MOST_GUARDS).collect(), choose(&sights));

        if !observers.is_empty() {
            bench.rest();
            let mut shown = show(api, bench, &Vec::from_iter(&samples), &observers)?.into_iter();
            let mut counts = BTreeMap::new();
            samples.retain(|_| {
                let count = counts.entry(shown.next().flatten()).or_insert(0);
                *count += 1;
                *count <= MOST_LOOKALIKES
            });
        }
        let equality = api.usable_functions().find_map(|(id, function)| {
            let is_it = function.role == Some(Role::Equality) && function.params[0].ty == ty;
            (is_it && context.graph.may_call(id)).then_some(id)
        });
        Ok(Self { samples, equality, observers, guards })
    }
}

/// Appends the chain's calls, and returns the position of the last.
pub fn observe(program: &mut Program, chain: &[FunctionId], value: &Arg) -> usize {
    chain.iter().fold(value.clone(), |arg, &function| {
        program.calls.push(Call { function, args: vec![arg] });
        Arg::Value(program.calls.len() - 1)
    });
    program.calls.len() - 1
}

/// The observers of a type, and the views of it, such as an iterator, that can be drained.
fn chains(context: &Context, found: &Found, ty: TypeId) -> Vec<(Observer, Chain)> {
    let api = context.api;
    let unary = |ty: TypeId| {
        let takers = context.graph.takers(ty).iter().map(|taker| taker.function);
        takers.filter(|id| api[*id].params.len() == 1 && !found.mishaps.has_stalled(*id))
    };
    let shows = |id: &FunctionId| kinds::is_visible(api, api[*id].returns.whole);
    let mut chains = Vec::new();
    for first in unary(ty) {
        let function = &api[first];
        let is_list = !function.returns.is_fallible()
            && matches!(
                kinds::shape(api, function.returns.whole),
                Shape::List { .. } | Shape::Bytes { .. }
            );
        match function.observer {
            Some(_) if is_list && shows(&first) => chains.push((Observer::Drain, vec![first])),
            Some(kind) if shows(&first) => chains.push((kind, vec![first])),
            _ if function.params[0].mode == Mode::Shared && !function.returns.is_fallible() => {
                let mut drains = unary(function.returns.value).filter(shows);
                let drain = drains.find(|id| api[*id].observer == Some(Observer::Drain));
                let is_view = function.returns.value != ty;
                chains
                    .extend(drain.filter(|_| is_view).map(|id| (Observer::Drain, vec![first, id])));
            }
            _ => {}
        }
    }
    chains.sort_by_key(|(kind, chain)| {
        let function = &api[chain[0]];
        let is_flag = *kinds::shape(api, function.returns.value) == Shape::Bool;
        (*kind == Observer::Getter, !is_flag, chain.len(), function.cost)
    });
    chains
}

/// For each sample, what the chains show of it, if they all return something that is known.
fn show(
    api: &Api,
    bench: &mut Bench,
    samples: &[&Sample],
    chains: &[Chain],
) -> Result<Vec<Option<Vec<Value>>>, HarnessError> {
    let mut scripts = Vec::new();
    for sample in samples {
        let mut program = sample.program.clone();
        let ends: Vec<_> = chains.iter().map(|c| observe(&mut program, c, &sample.arg)).collect();
        scripts.push(crate::ownership::is_valid(api, &program).then_some((program, ends)));
    }
    let programs: Vec<_> = scripts.iter().flatten().map(|(program, _)| program.clone()).collect();
    let mut outcomes = bench.run(&programs, Detail::Values)?.into_iter();
    let shown = scripts.into_iter().map(|script| {
        let (_, ends) = script?;
        let outcome = outcomes.next().filter(|outcome| outcome.end == End::Completed)?;
        let values = ends.into_iter().map(|end| outcome.calls[end].result.clone());
        values.map(|value| value.is_known().then_some(value)).collect()
    });
    Ok(shown.collect())
}

/// The plainest set of observers that tells most of the states apart. Getters and debug text come
/// last, because they also show what is no part of a value, such as a capacity.
fn choose(sights: &[Sight]) -> Vec<Chain> {
    let of = |kind: Observer| sights.iter().filter(move |sight| sight.kind == kind);
    let mut getters: Vec<&Sight> = Vec::new();
    for sight in of(Observer::Getter) {
        let more = [&getters[..], &[sight]].concat();
        if getters.len() < MOST_GETTERS && distinct(&more) > distinct(&getters) {
            getters = more;
        }
    }
    let options: [Vec<&Sight>; 3] = [
        of(Observer::Drain).take(1).collect(),
        of(Observer::Text).take(1).chain(getters).collect(),
        of(Observer::DebugText).take(1).collect(),
    ];
    let most = options.iter().map(|option| distinct(option)).max().unwrap_or(0);
    let enough = |option: &&Vec<&Sight>| !option.is_empty() && 2 * distinct(option) > most;
    options.iter().find(enough).into_iter().flatten().map(|sight| sight.chain.clone()).collect()
}

/// How many of the probed states the sights tell apart.
fn distinct(sights: &[&Sight]) -> usize {
    let count = sights.first().map_or(0, |sight| sight.shown.len());
    let row = |at: usize| sights.iter().map(|sight| &sight.shown[at]).collect::<Vec<_>>();
    let known = (0..count).map(row).filter(|row| row.iter().all(|it| it.is_some()));
    known.collect::<BTreeSet<_>>().len()
}

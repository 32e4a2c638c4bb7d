//! Looks for values on which a call has something to say.

use std::collections::BTreeSet;

use testwright_model::{Api, Arg, Call, Case, Detail, End, HarnessError, Outcome, Program, Value};

use super::Selector;
use crate::assert::{self, Recording, worth};
use crate::build::{Builder, FREE_DEPTH};
use crate::search::Recipe;
use crate::{Context, edit, ownership, shrink};

/// How many of the plainest values are tried, and how many of those that serve are looked at closely.
const MOST_STATES: usize = 128;
const MOST_RECORDED: usize = 3;

/// How many of the texts that went into a value are tried as the call's own, the latest first.
const MOST_ECHOES: usize = 3;

const MOST_CALLS: usize = 4;

const FRESH_PROGRAMS: usize = 256;

/// Literals that cost more than this are noise to a reader.
const MOST_UNSHRUNK_COST: u32 = 40;

impl Selector<'_, '_, '_> {
    /// The last call of the program, with another value as the argument at `index`.
    pub(super) fn in_a_known_state(
        &mut self,
        program: &Program,
        index: usize,
    ) -> Result<Option<Recording>, HarnessError> {
        let (api, call) = (self.context.api, &program.calls[program.calls.len() - 1]);
        let Some(ty) = ownership::type_of(api, program, &call.args[index]) else { return Ok(None) };
        let mut recipes = Vec::from_iter(self.found.archive.recipes(ty).iter().filter(|it| {
            it.program.calls.len() <= MOST_CALLS
                && it.program.literal_cost() > 0
                && Some(it.scope) == program.scope(api)
                && !worth::has_stand_in(api, &it.program)
        }));
        recipes.sort_by_cached_key(|it| {
            (worth::blank_inputs(api, &it.program).count(), it.program.cost(api))
        });
        let grafts =
            recipes.iter().take(MOST_STATES).flat_map(|it| grafts(api, it, program, index));
        self.first_telling(Vec::from_iter(grafts))
    }

    /// The last call of the program, with all its arguments made afresh.
    pub(super) fn with_other_arguments(
        &mut self,
        program: &Program,
    ) -> Result<Option<Recording>, HarnessError> {
        let Context { api, graph, literals, .. } = *self.context;
        let function = program.calls[program.calls.len() - 1].function;
        let Some(scope) = program.scope(api) else { return Ok(None) };
        let (archive, random) = (&self.found.archive, &mut self.random);
        let mut builder = Builder { api, graph, literals, archive, random, scope };
        let fresh = (0..FRESH_PROGRAMS).filter_map(|_| {
            let mut other = Program::default();
            builder.scope = scope;
            let params = api[function].params.iter();
            let args = params.map(|param| builder.argument(&mut other, param, FREE_DEPTH));
            let args = args.collect::<Option<_>>()?;
            other.calls.push(Call { function, args });
            Some(other)
        });
        let known = archive.entries().into_iter().map(|entry| entry.program.clone());
        let known = known.filter(|it| it.calls.last().is_some_and(|it| it.function == function));
        let mut programs = Vec::from_iter(BTreeSet::from_iter(fresh.chain(known)));
        programs.retain(|it| {
            it.calls.len() <= program.calls.len().max(MOST_CALLS) && it.scope(api) == Some(scope)
        });
        programs.sort_by_cached_key(|it| (worth::blank_inputs(api, it).count(), it.cost(api)));
        self.first_telling(programs)
    }

    /// The first program whose last call gives more than a blank, made as plain as it can be.
    fn first_telling(
        &mut self,
        mut programs: Vec<Program>,
    ) -> Result<Option<Recording>, HarnessError> {
        let api = self.context.api;
        programs.retain(|it| self.may_run(it));
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        let shows = |(program, outcome): &(Program, Outcome)| {
            outcome.end == End::Completed
                && !outcome.calls[program.calls.len() - 1].failed
                && assert::shows_by_itself(api, program, outcome)
        };
        for (rich, outcome) in programs.into_iter().zip(outcomes).filter(shows).take(MOST_RECORDED)
        {
            let set_up = Program { calls: rich.calls[..rich.calls.len() - 1].to_vec() };
            let before = BTreeSet::from_iter(self.runner.one(&set_up, Detail::Regions)?.regions);
            let own = Vec::from_iter(outcome.regions.iter().filter(|it| !before.contains(it)));
            let function = rich.calls[rich.calls.len() - 1].function;
            let keeps = |it: &Program, outcome: &Outcome| {
                outcome.end == End::Completed
                    && it.calls.last().is_some_and(|last| last.function == function)
                    && it.calls.len() == rich.calls.len()
                    && own.iter().all(|region| outcome.regions.binary_search(region).is_ok())
            };
            let plain =
                shrink::shrink(self.context, self.found, self.runner, rich.clone(), &keeps)?;
            // Shrinking heeds only regions, and so may have made the result blank again.
            let is_plain = rich.literal_cost() <= MOST_UNSHRUNK_COST;
            for program in [plain].into_iter().chain(is_plain.then_some(rich)) {
                let recording = self.observers.record(self.runner, program, &self.missing)?;
                if recording.is_telling && recording.case(api).is_some() {
                    return Ok(Some(recording));
                }
            }
        }
        Ok(None)
    }
}

/// Whether it sets side by side two values into which nothing went, as two empty maps.
pub fn compares_blanks(api: &Api, case: &Case) -> bool {
    let calls = &case.program.calls;
    let is_fresh = |arg: &Arg| {
        let Some(maker) = arg.source().map(|at| &api[calls[at].function]) else { return false };
        maker.params.is_empty()
            && (maker.key.to_lowercase().contains("default")
                || maker.item.is_some_and(|it| api[it].is_named_new()))
    };
    case.focus == 2 && calls[2].args.len() == 2 && calls[2].args.iter().all(is_fresh)
}

/// With the call's own texts, and with those of the recipe. Arguments that were made alike still are.
fn grafts(api: &Api, recipe: &Recipe, original: &Program, index: usize) -> Vec<Program> {
    let (call, mut program) = (&original.calls[original.calls.len() - 1], Program::default());
    let maker = |arg: &Arg| arg.source().map(|at| &original.calls[at]);
    let mut place = |(at, arg): (usize, &Arg)| match arg.source() {
        _ if at == index || maker(arg) == maker(&call.args[index]) => {
            recipe.append_to(&mut program)
        }
        Some(source) => {
            let made = Program { calls: original.calls[..original.calls.len() - 1].to_vec() };
            let history = edit::history(api, &made, 1 << source);
            let moved_to = edit::append(&mut program, &made, history, source);
            edit::output(moved_to, matches!(arg, Arg::Error(_)))
        }
        None => arg.clone(),
    };
    let args = Vec::from_iter(call.args.iter().enumerate().map(&mut place));
    let is_text = |arg: &Arg| matches!(arg, Arg::Literal(Value::Text(_)));
    let given = recipe.program.calls.iter().rev().flat_map(|call| &call.args);
    let words = given.filter_map(Arg::literal).flat_map(Value::leaves).flat_map(|it| match it {
        Value::Text(text) => text.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty()),
        _ => None,
    });
    let echo = |word: &str| {
        let mut args = args.clone();
        *args.iter_mut().find(|arg| is_text(arg))? = Arg::Literal(Value::Text(word.to_owned()));
        Some(args)
    };
    let all = words.take(MOST_ECHOES).filter_map(echo).chain([args.clone()]);
    let with = |args| Program {
        calls: [&program.calls[..], &[Call { function: call.function, args }]].concat(),
    };
    all.map(with).collect()
}

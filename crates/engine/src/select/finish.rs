//! Turns a candidate into a recording that shows what its call does.
//!
//! The simplest program often shows nothing: it copies an empty stream, or makes a value that only
//! another call brings to life. It then gets other arguments, or its result is passed on.

use std::collections::BTreeSet;

use rand::Rng;
use rand::seq::IndexedRandom;
use testwright_model::{
    Call, Detail, End, FunctionId, HarnessError, Outcome, Program, Reason, RegionId, ScopeId,
    Shape, Sharing, Source, TypeId,
};

use super::obstacles::never_returned;
use super::{Candidate, Selector, prune, reveal};
use crate::assert::{self, Recording, facts, worth};
use crate::build::{Builder, FREE_DEPTH};
use crate::ownership::MOST_CALLS;
use crate::search::Archive;
use crate::{Context, edit, ownership, shrink};

/// How many ways of passing a value on are tried when it cannot be observed, and how far.
const EXTENSIONS: usize = 64;
const MOST_EXTENSION_STEPS: usize = 2;

/// How many sets of other arguments are tried, and how many of the plainest are looked at closely.
const VARIATIONS: usize = 192;
const MOST_RECORDED: usize = 16;

/// How much longer a program may get for that.
const MOST_ADDED_CALLS: usize = 3;

impl Selector<'_, '_, '_> {
    /// Shrinks and records a candidate, if something can be asserted.
    pub(super) fn finish(
        &mut self,
        candidate: &Candidate,
        mut goal: Vec<RegionId>,
    ) -> Result<Option<Recording>, HarnessError> {
        let Context { api, graph, .. } = *self.context;
        let mut program = candidate.program.clone();
        if !candidate.is_last_resort && candidate.mishap.is_none() {
            program = self.fickle.steady(self.runner, program, &mut goal)?;
        }
        // Where a steady value would do for other tests, this one would hang on the day or on chance.
        if self.fickle.is_avoidable(&program) {
            return Ok(None);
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
        // A call that only changes something stays the subject of the calls that show the change.
        let changer = Some(program.calls.len() - 1)
            .filter(|last| assert::receiver(api, &program, *last).is_some());
        let (mut hollow, plainest) = (None, program.clone());
        for step in 0..=MOST_EXTENSION_STEPS {
            let mut recording = self.observers.record(self.runner, program, &self.missing)?;
            if let Some(changer) = changer
                .filter(|at| step > 0 && graph.is_under_test(recording.program.calls[*at].function))
            {
                recording.subject = changer;
                recording.is_telling = self.depends_on_subject(&recording)?;
            }
            if !self.shows_nothing(&recording) {
                return Ok(Some(recording));
            }
            // Only its values show that it passes on a secret.
            if let (0, end @ End::Denied { .. }) = (step, &recording.outcome.end) {
                let Reason { code, detail } = never_returned(end);
                self.note(&recording, &code, &detail);
                break;
            }
            if step == 0 {
                let held = |source| recording.outcome.traces.sources.contains(&source);
                let (code, detail) = match (held(Source::Path), held(Source::Date)) {
                    (true, _) => {
                        ("unstable", "its result holds a path or an address of this machine")
                    }
                    (_, true) => {
                        ("unstable", "its result holds today's date or the time of a file")
                    }
                    _ => {
                        ("nothing-to-assert", "it returns and changes nothing that a test can see")
                    }
                };
                self.note(&recording, code, detail);
                if let Some(varied) = self.livelier(&plainest, &reaches)? {
                    return Ok(Some(varied));
                }
            }
            let has_case = recording.case(api).is_some();
            let returns = api[recording.program.calls[recording.focus].function].returns;
            // What a call changes is better shown by `reveal`.
            let extended = match has_case && (changer.is_some() || api.is_unit(returns.value)) {
                true => None,
                false => self.pass_on(&recording, has_case || hollow.is_some())?,
            };
            hollow = hollow.or(has_case.then_some(recording));
            let Some(extended) = extended else { break };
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
        Ok(hollow)
    }

    /// Hands a value that shows nothing to some call that takes it, at best one with a result to check.
    fn pass_on(
        &mut self,
        recording: &Recording,
        only_result: bool,
    ) -> Result<Option<Program>, HarnessError> {
        let Context { api, graph, literals, .. } = *self.context;
        let mut watched = assert::watched_values(api, &recording.program, &recording.outcome);
        // What a call has merely left as it was would give checks that say nothing of it.
        watched.retain(|it| {
            !only_result || it.arg.source() == Some(recording.program.calls.len() - 1)
        });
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
            // A list that the test itself makes of the value says nothing about it, nor does a box.
            let function = &api[taker.function];
            let shape = &api[function.returns.value].shape;
            let is_listed = matches!(shape, Shape::List { .. } | Shape::Abstract(_));
            (function.item.is_some() || function.observer.is_some() || !is_listed).then_some(())?;
            let mut program = recording.program.clone();
            builder.scope = scope;
            builder.take(&mut program, taker, value.arg.clone())?;
            (ownership::is_valid(api, &program) && self.found.mishaps.allows(&program, 0))
                .then_some(program)
        };
        let programs: Vec<Program> = (0..EXTENSIONS).filter_map(extend).collect();
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        let changer = recording.program.calls.len() - 1;
        let is_changer = assert::receiver(api, &recording.program, changer).is_some();
        let skipping = programs.iter().filter(|_| is_changer);
        let skipping: Vec<_> = skipping.map(|it| reveal::without(api, it, changer)).collect();
        let others = self.runner.all(&skipping, Detail::Values)?;
        let completed = programs.into_iter().zip(outcomes).enumerate();
        let completed = completed.filter(|(_, (_, outcome))| outcome.end == End::Completed);
        let best = completed.min_by_key(|(at, (program, outcome))| {
            let (last, record) = (program.calls.len() - 1, &outcome.calls[program.calls.len() - 1]);
            let returns = api[program.calls[last].function].returns;
            let mut given = program.calls[last].args.iter();
            let is_sink = |ty: TypeId| api[ty].sharing == Sharing::Sink;
            let shows = assert::says_something(api, returns.whole, &record.result)
                && !facts::is_bare(&record.result)
                || given.any(|arg| ownership::type_of(api, program, arg).is_some_and(is_sink));
            let is_same = others.get(*at).is_some_and(|it| it.calls.last() == Some(record));
            (!shows, is_same, record.failed, api.is_unit(returns.value), program.cost(api))
        });
        Ok(best.map(|(_, (program, _))| program))
    }

    fn shows_nothing(&self, recording: &Recording) -> bool {
        let api = self.context.api;
        recording.case(api).is_none_or(|it| prune::shows_nothing(api, &it, recording.is_telling))
    }

    /// A program like this one that shows something, if one of a few does.
    fn livelier(
        &mut self,
        original: &Program,
        reaches: &dyn Fn(&Program, &Outcome) -> bool,
    ) -> Result<Option<Recording>, HarnessError> {
        if !self.context.schedule.has_time_to_finish() {
            return Ok(None);
        }
        let (api, mut programs) = (self.context.api, self.variations(original));
        programs.retain(|it| {
            self.may_run(it)
                && it.scope(api) == original.scope(api)
                && it.calls.len() <= original.calls.len() + MOST_ADDED_CALLS
                && !worth::feeds_on_itself(api, it)
                && !worth::has_stand_in(api, it)
        });
        programs.sort_by_cached_key(|it| (worth::blank_inputs(api, it).count(), it.cost(api)));
        let outcomes = self.runner.all(&programs, Detail::Regions)?;
        let fit = programs.into_iter().zip(outcomes).filter(|(it, outcome)| reaches(it, outcome));
        let mut shapes = BTreeSet::from([functions(original)]);
        for (program, _) in fit.filter(|(it, _)| shapes.insert(functions(it))).take(MOST_RECORDED) {
            let recording = self.observers.record(self.runner, program.clone(), &self.missing)?;
            if self.shows_nothing(&recording) {
                continue;
            }
            let shape = functions(&program);
            let keeps =
                |it: &Program, outcome: &Outcome| functions(it) == shape && reaches(it, outcome);
            let program = shrink::shrink(self.context, self.found, self.runner, program, &keeps)?;
            let recording = self.observers.record(self.runner, program, &self.missing)?;
            if !self.shows_nothing(&recording) {
                return Ok(Some(recording));
            }
        }
        Ok(None)
    }

    /// The item of the last call on the same receiver, called with other values or in another way.
    fn variations(&mut self, original: &Program) -> Vec<Program> {
        let Context { api, graph, literals, .. } = *self.context;
        let Some((call, set_up)) = original.calls.split_last() else { return Vec::new() };
        let instances = api[call.function].item.map_or(&[][..], |item| graph.instances(item));
        // The recipes of the search are seldom plain.
        let (archive, random) = (&Archive::new(self.context), &mut self.random);
        let scope = original.scope(api).unwrap_or(ScopeId::PUBLIC);
        let mut builder = Builder { api, graph, literals, archive, random, scope };
        let vary = |&function: &FunctionId| {
            let (mut program, mut args) = (Program { calls: set_up.to_vec() }, Vec::new());
            builder.scope = scope;
            for (index, param) in api[function].params.iter().enumerate() {
                let own = api[call.function].params.get(index).filter(|it| it.ty == param.ty);
                let stays =
                    api[param.ty].literal || param.name == "self" || builder.random.random();
                args.push(match own {
                    Some(_) if stays => call.args[index].clone(),
                    _ => builder.argument(&mut program, param, FREE_DEPTH)?,
                });
            }
            program.calls.push(Call { function, args });
            (program.calls.len() <= MOST_CALLS).then(|| edit::prune(api, &program))
        };
        let turns = instances.iter().flat_map(|other| [&call.function, other]).cycle();
        turns.take(VARIATIONS).filter_map(vary).collect()
    }
}

fn functions(program: &Program) -> Vec<FunctionId> {
    program.calls.iter().map(|call| call.function).collect()
}

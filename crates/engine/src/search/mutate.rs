//! Mutations of a whole program. Each may break ownership, which the caller checks.

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use testwright_model::{Arg, Call, Comparison, Param, Program, Sharing, Value};

use crate::build::Builder;
use crate::{edit, ownership, routes};

impl<'a> Builder<'a> {
    pub fn mutate(&mut self, mut program: Program) -> Option<Program> {
        let lone = program.calls.len() == 1;
        if routes::are_used(self.api, &program) && self.random.random_ratio(1, 4) {
            program = self.splice_request(program)?;
            if self.random.random() {
                return Some(program);
            }
        }
        let structural = self.random.random_ratio(1, if lone { 12 } else { 3 });
        if structural || edit::literals(&program).next().is_none() {
            program = self.restructure(program)?;
            if self.random.random() {
                return Some(program);
            }
        }
        for _ in 0..[1, 1, 1, 1, 2, 2, 3, 5][self.random.random_range(0..8)] {
            if let Some((value, param)) = self.some_literal(&mut program) {
                self.source().mutate(value, param.ty, &param.name);
            }
        }
        if !lone && self.random.random_ratio(1, 10) {
            self.copy_literal(&mut program);
        }
        Some(program)
    }

    /// Changes a literal so that one of the comparisons may come out the other way.
    pub fn steer(&mut self, mut program: Program, comparisons: &[Comparison]) -> Option<Program> {
        for _ in 0..8 {
            let comparison = comparisons.choose(self.random)?;
            let (value, param) = self.some_literal(&mut program)?;
            if self.source().steer(value, param.ty, comparison) {
                return Some(program);
            }
        }
        None
    }

    /// Gives a parameter a value from one particular maker, such as a variant not yet seen there.
    pub fn remake_argument(&mut self, mut program: Program) -> Option<Program> {
        let (position, index, param) = self.some_made_argument(&program)?;
        let ty = self.subtype(param).unwrap_or(param.ty);
        let maker = *self.graph.makers(ty).choose(self.random)?;
        let (arg, moved_to) =
            edit::insert(&mut program, position, |front| self.make(front, maker, 1))?;
        program.calls[moved_to].args[index] = arg;
        Some(edit::prune(self.api, &program))
    }

    /// Appends a call under test that takes `value`, or else what a helper makes of it, such as a part.
    pub fn extend(&mut self, mut program: Program, mut value: Arg) -> Option<Program> {
        for _ in 0..2 {
            let takers = self.graph.takers(ownership::type_of(self.api, &program, &value)?);
            let choices = [(); 4].map(|()| takers.choose(self.random));
            let mut choices = choices.into_iter().flatten();
            let runs_subject = |function| {
                self.graph.is_under_test(function) || self.api.dispatchers.contains(&function)
            };
            let tested = choices.clone().find(|taker| runs_subject(taker.function));
            let helper = || choices.find(|taker| self.api[taker.function].observer.is_none());
            value = Arg::Value(self.take(&mut program, *tested.or_else(helper)?, value)?);
            if tested.is_some() {
                return Some(program);
            }
        }
        None
    }

    fn restructure(&mut self, mut program: Program) -> Option<Program> {
        let position = self.random.random_range(0..program.calls.len());
        match self.random.random_range(0..12) {
            0..=2 => self.replace_argument(program),
            3 => self.remake_argument(program),
            4..=6 => self.insert_change(program, position),
            7 => {
                let kept = edit::only(&program, !edit::dependents(&program, position));
                (!kept.calls.is_empty()).then_some(kept)
            }
            8 => {
                let call = program.calls[position].clone();
                let copies = vec![call; [1, 1, 2, 4, 9][self.random.random_range(0..5)]];
                let repeat = |front: &mut Program| {
                    front.calls.extend(copies);
                    Some(())
                };
                edit::insert(&mut program, position, repeat).map(|_| program)
            }
            9 => self.swap_instance(program, position),
            _ => {
                let (value, ty) = self.output(&program, position)?;
                (!self.api[ty].literal).then(|| self.extend(program, value))?
            }
        }
    }

    /// Sends the router one more request, taken from a kept program. A new one would mostly be refused.
    fn splice_request(&mut self, mut program: Program) -> Option<Program> {
        let requests = &self.api.routes.requests;
        let is_request = |call: &Call| requests.contains_key(&call.function);
        let first = program.calls.iter().position(is_request)?;
        // The goals of the routes come last, and their programs are those that get somewhere.
        let goals = &self.archive.cheapest;
        let goals = &goals[goals.len().saturating_sub(routes::count_of_goals(self.api))..];
        let donor = goals.iter().flatten().choose(self.random).map_or(&program, |it| &it.program);
        let mut call = donor.calls.iter().filter(|it| is_request(it)).choose(self.random)?.clone();
        call.args[0] = program.calls[first].args[0].clone();
        call.args[1..].iter().all(|arg| arg.literal().is_some()).then_some(())?;
        let at = self.random.random_range(first..=program.calls.len());
        edit::insert(&mut program, at, |front| {
            front.calls.push(call);
            Some(())
        })?;
        Some(program)
    }

    fn replace_argument(&mut self, mut program: Program) -> Option<Program> {
        let (position, index, param) = self.some_made_argument(&program)?;
        let make = |front: &mut Program| self.argument(front, param, 0);
        let (arg, moved_to) = edit::insert(&mut program, position, make)?;
        let old = std::mem::replace(&mut program.calls[moved_to].args[index], arg.clone());
        if old != Arg::Null && arg != Arg::Null {
            edit::rewire(&mut program, moved_to, &old, &arg);
        }
        Some(edit::prune(self.api, &program))
    }

    /// Changes the value of the call at `position` before a later call sees it.
    pub fn insert_change(&mut self, mut program: Program, position: usize) -> Option<Program> {
        let (value, ty) = self.output(&program, position)?;
        let taker = *self.graph.changers(ty).choose(self.random)?;
        let last_use = program.calls.iter().rposition(|call| call.args.contains(&value));
        // Through an alias, calls that do not name the value can see the change.
        let is_aliased = self.api[ty].sharing == Sharing::Aliased;
        let last = Some(program.calls.len() - 1).filter(|last| is_aliased && *last > position);
        let last_use = last.or(last_use)?;
        let at = if self.random.random() {
            last_use
        } else {
            self.random.random_range(position + 1..=last_use)
        };
        let change = |front: &mut Program| {
            let changed = self.take(front, taker, value.clone())?;
            self.change_part(front, changed);
            Some(changed)
        };
        let (changed, after) = edit::insert(&mut program, at, change)?;
        if self.api[taker.function].returns.value == ty {
            edit::rewire(&mut program, after, &value, &Arg::Value(changed));
        }
        Some(program)
    }

    /// Calls another instantiation of the same item, keeping the arguments that still fit.
    fn swap_instance(&mut self, mut program: Program, position: usize) -> Option<Program> {
        let old = program.calls[position].clone();
        let function = *self.graph.instances(self.api[old.function].item?).choose(self.random)?;
        let (old_params, params) = (&self.api[old.function].params, &self.api[function].params);
        let arguments = |front: &mut Program| {
            let args =
                params.iter().enumerate().map(|(index, param)| match old_params.get(index) {
                    Some(old_param) if old_param.ty == param.ty => Some(old.args[index].clone()),
                    _ => self.argument(front, param, 1),
                });
            args.collect::<Option<Vec<_>>>()
        };
        let (args, moved_to) = edit::insert(&mut program, position, arguments)?;
        program.calls[moved_to] = Call { function, args };
        Some(edit::prune(self.api, &program))
    }

    /// Makes two literals of one type equal, as a key must be to be found again.
    fn copy_literal(&mut self, program: &mut Program) -> Option<()> {
        let (value, ty) =
            self.some_literal(program).map(|(value, param)| (value.clone(), param.ty))?;
        let (other, _) = self.some_literal(program).filter(|(_, param)| param.ty == ty)?;
        *other = value;
        Some(())
    }

    fn some_literal<'p>(&mut self, program: &'p mut Program) -> Option<(&'p mut Value, &'a Param)> {
        let count = edit::literals(program).count();
        let (position, index) =
            edit::literals(program).nth(self.random.random_range(0..count.max(1)))?;
        let call = &mut program.calls[position];
        let Arg::Literal(value) = &mut call.args[index] else { return None };
        Some((value, &self.api[call.function].params[index]))
    }

    fn some_made_argument(&mut self, program: &Program) -> Option<(usize, usize, &'a Param)> {
        let made = program.calls.iter().enumerate().flat_map(|(position, call)| {
            let args = call.args.iter().enumerate();
            args.filter(|(_, arg)| arg.literal().is_none()).map(move |(index, _)| (position, index))
        });
        let chosen = self.random.random_range(0..made.clone().count().max(1));
        let (position, index) = { made }.nth(chosen)?;
        Some((position, index, &self.api[program.calls[position].function].params[index]))
    }
}

//! Gives the records of a set-up content where that shows in what the test checks, and only there.

use testwright_model::{
    Arg, Call, Detail, End, HarnessError, Program, ScopeId, Shape, Sharing, Value,
};

use super::{Shrinker, push};
use crate::assert::{self, facts, observers_of};
use crate::{edit, ownership};

/// How many observers look at each sink.
const LOOKS: usize = 4;

const LEAST_FIELDS_OF_A_LARGE_RECORD: usize = 4;

impl Shrinker<'_, '_> {
    pub(super) fn fill_records(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        let is_blank = |at: &usize| {
            let function = &api[self.program.calls[*at].function];
            let ty = &api[function.returns.value];
            function.params.is_empty()
                && function.item.is_none()
                && ty.sharing != Sharing::Sink
                && matches!(&ty.shape, Shape::Variants(variants) if variants.len() == 1)
        };
        let records = (0..self.program.calls.len() - 1).filter(is_blank).zip(Value::NAMES);
        // From the back, so that the earlier positions stay as they are.
        for (position, name) in Vec::from_iter(records).into_iter().rev() {
            let filled = self.named(position, name).or_else(|| self.with_all_fields(position));
            if let Some(filled) = filled.filter(|it| ownership::is_valid(api, it) && self.may_run())
                && self.shown(&filled)? != self.shown(&self.program.clone())?
            {
                self.attempt([filled])?;
            }
        }
        Ok(())
    }

    /// Empties the lists of a large record that have no part in what the test checks.
    pub(super) fn empty_idle_lists(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        for (position, index) in Vec::from_iter(edit::literals(&self.program)) {
            let call = &self.program.calls[position];
            let function = &api[call.function];
            let is_filler = function.item.is_none()
                && function.params.len() >= LEAST_FIELDS_OF_A_LARGE_RECORD
                && position + 1 < self.program.calls.len()
                && matches!(api[function.params[index].ty].shape, Shape::List { length: None, .. })
                && call.args[index] != Arg::Literal(Value::List(Vec::new()));
            if is_filler && self.may_run() {
                let mut emptied = self.program.clone();
                emptied.calls[position].args[index] = Arg::Literal(Value::List(Vec::new()));
                if self.shown(&emptied)? == self.shown(&self.program.clone())? {
                    self.attempt([emptied])?;
                }
            }
        }
        Ok(())
    }

    /// With its first field set, if that is a text and the program has not set it.
    fn named(&self, position: usize, name: &str) -> Option<Program> {
        let (api, calls) = (self.context.api, &self.program.calls);
        let ty = api[calls[position].function].returns.value;
        let Shape::Variants(variants) = &api[ty].shape else { return None };
        let field = variants[0].fields.first()?;
        let mut setters = self.context.graph.changers(ty).iter().map(|it| it.function);
        let function = setters.find(|it| {
            let setter = &api[*it];
            setter.item.is_none()
                && setter.params.len() == 2
                && setter.params[1].name.eq_ignore_ascii_case(&field.name)
                && setter.scope == ScopeId::PUBLIC
                && api.is_unit(setter.returns.whole)
        })?;
        let is_set =
            |call: &Call| call.function == function && call.args[0] == Arg::Value(position);
        let is_text = api[api[function].params[1].ty].shape == Shape::Text;
        (is_text && !calls.iter().any(is_set)).then_some(())?;
        let args = vec![Arg::Value(position), Arg::Literal(Value::Text(name.to_owned()))];
        let mut program = self.program.clone();
        edit::insert(&mut program, position + 1, |it| push(it, Call { function, args }))?;
        Some(program)
    }

    /// Made by the literal that has stock values in all its fields.
    fn with_all_fields(&self, position: usize) -> Option<Program> {
        let (api, graph, literals) = (self.context.api, self.context.graph, self.context.literals);
        let blank = &api[self.program.calls[position].function];
        // A field that is set later would be given twice.
        let uses =
            self.program.calls.iter().filter(|it| it.args.first() == Some(&Arg::Value(position)));
        { uses }.all(|it| api[it.function].item.is_some()).then_some(())?;
        let mut makers = graph.makers(blank.returns.value).iter().map(|it| it.function);
        let function = makers.find(|it| {
            let maker = &api[*it];
            maker.item.is_none()
                && (maker.scope, maker.cost) == (blank.scope, blank.cost)
                && !maker.params.is_empty()
        })?;
        let (mut program, mut count) = (self.program.clone(), self.stock_values);
        let (args, moved_to) = edit::insert(&mut program, position, |front| {
            let mut argument = |param: &testwright_model::Param| {
                if api[param.ty].literal {
                    return literals.stock(param.ty, param, &mut count).map(Arg::Literal);
                }
                // As for Go's `any`, which a helper makes of a text.
                let mut makers = graph.makers(param.ty).iter().map(|it| it.function);
                let function = makers.find(|it| {
                    matches!(&api[*it].params[..], [only] if api[only.ty].shape == Shape::Text)
                        && api[*it].item.is_none()
                })?;
                let text = &api[function].params[0];
                let args = vec![Arg::Literal(literals.stock(text.ty, text, &mut count)?)];
                push(front, Call { function, args }).map(Arg::Value)
            };
            api[function].params.iter().map(&mut argument).collect::<Option<Vec<_>>>()
        })?;
        program.calls[moved_to] = Call { function, args };
        Some(program)
    }

    /// What the last call gives, unless that is its receiver, and what all sinks then hold.
    fn shown(&mut self, program: &Program) -> Result<Vec<Value>, HarnessError> {
        let (api, last) = (self.context.api, program.calls.len() - 1);
        let mut observed = program.clone();
        for (position, call) in program.calls.iter().enumerate() {
            let ty = api[call.function].returns.value;
            if api[ty].sharing == Sharing::Sink {
                let observers = observers_of(self.context, &self.found.mishaps, ty).into_iter();
                let look = |function| Call { function, args: vec![Arg::Value(position)] };
                observed.calls.extend(observers.take(LOOKS).map(look));
            }
        }
        let observed = if ownership::is_valid(api, &observed) { &observed } else { program };
        let outcome = self.runner.one(observed, Detail::Values)?;
        let gives_back = assert::receiver(api, program, last).is_some()
            && outcome.calls.get(last).is_some_and(|it| !it.failed);
        let records =
            outcome.calls.iter().zip(&observed.calls).skip(last + usize::from(gives_back));
        let shown = records.filter(|_| outcome.end == End::Completed).map(|(record, call)| {
            facts::trim(api, api[call.function].returns.whole, &record.result, facts::BEARABLE)
        });
        Ok(shown.collect())
    }
}

//! Gives a call that writes output a sink to write to, so that its test can read that.

use testwright_model::{
    Arg, Call, Detail, End, FunctionId, HarnessError, Mode, Observer, Outcome, Param, Program,
    Shape, Sharing, TypeId, Value,
};

use super::Shrinker;
use crate::assert::{facts, keep_changes, observers_of};
use crate::{edit, ownership};

/// How many ways of attaching a sink are tried.
const MOST_OUTLETS: usize = 12;

/// Output of so many characters is read at a glance.
const BRIEF_OUTPUT: usize = 400;
const ESCAPE_LENGTH: usize = 200;

impl Shrinker<'_, '_> {
    pub(super) fn give_outlet(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        let mut types = self.program.calls.iter().map(|call| api[call.function].returns.value);
        let last = &api[self.program.calls[self.program.calls.len() - 1].function];
        let gives_own_kind =
            last.params.first().is_some_and(|it| it.ty == last.returns.value && api.aliasing);
        let is_silent = api.is_unit(last.returns.value) || gives_own_kind;
        if !is_silent || types.any(|ty| api[ty].sharing == Sharing::Sink) || !self.may_run() {
            return Ok(());
        }
        let mut unwritten = None;
        for (candidate, sink) in self.with_outlets() {
            if !(self.keeps)(&candidate, &self.runner.one(&candidate, Detail::Regions)?) {
                continue;
            }
            let Some([before, after]) = self.contents(&candidate, sink)? else { continue };
            // What has written by then is no way of attaching a sink.
            if !facts::is_blank(&before) || before == Value::Unknown {
                continue;
            }
            if after != before && after != Value::Unknown {
                self.program = candidate;
                return Ok(());
            }
            // That some stub was not called is no sign that the call was silent.
            let ty = api[candidate.calls[sink].function].returns.value;
            let observers = observers_of(self.context, &self.found.mishaps, ty);
            if observers.iter().any(|it| api[*it].observer == Some(Observer::Text)) {
                unwritten.get_or_insert(candidate);
            }
        }
        let is_setter =
            last.item.is_some_and(|it| api[it].own_name().to_lowercase().starts_with("set"));
        // Of a call that does nothing else either, such as a muted log, silence is all there is to check.
        if let Some(candidate) =
            unwritten.filter(|_| !last.returns.is_fallible() && !gives_own_kind && !is_setter)
            && self.changes_nothing()?
        {
            self.program = candidate;
        }
        Ok(())
    }

    /// Lets a callback that does nothing count its calls, if the last call makes some.
    pub(super) fn watch_callbacks(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        for position in (0..self.program.calls.len() - 1).rev() {
            let maker = &api[self.program.calls[position].function];
            let (ty, is_idle) =
                (maker.returns.value, maker.item.is_none() && maker.params.is_empty());
            let Some((counter, function)) = self.adapted_sink(ty).filter(|_| is_idle) else {
                continue;
            };
            let (mut program, call) =
                (self.program.clone(), Call { function: counter, args: Vec::new() });
            let Some((sink, moved_to)) =
                edit::insert(&mut program, position, |it| super::push(it, call))
            else {
                continue;
            };
            program.calls[moved_to] = Call { function, args: vec![Arg::Value(sink)] };
            if self.may_run()
                && self.contents(&program, sink)?.is_some_and(|[before, after]| before != after)
                && self.attempt([program])?
            {
                break;
            }
        }
        Ok(())
    }

    /// Turns off a switch of the set-up, such as that of colour, if the output is then much shorter.
    pub(super) fn quieten(&mut self) -> Result<(), HarnessError> {
        let (api, graph) = (self.context.api, self.context.graph);
        let sinks = ownership::lenders(api, &self.program);
        let Some(sink) = sinks.first().and_then(Arg::source).filter(|_| self.may_run()) else {
            return Ok(());
        };
        let program = self.program.clone();
        let Some(length) = self.length_of_output(&program, sink)?.filter(|it| *it > BRIEF_OUTPUT)
        else {
            return Ok(());
        };
        let mut shorter = Vec::new();
        for position in sink + 1..program.calls.len() - 1 {
            let (value, ty) =
                (Arg::Value(position), api[program.calls[position].function].returns.value);
            for function in
                graph.changers(ty).iter().filter(|it| it.param == 0).map(|it| it.function)
            {
                let [receiver, switch] = &api[function].params[..] else { continue };
                if api[switch.ty].shape != Shape::Bool
                    || program.calls.iter().any(|it| it.function == function)
                {
                    continue;
                }
                let (mut candidate, args) =
                    (program.clone(), vec![value.clone(), Arg::Literal(Value::Bool(false))]);
                let Some((at, next)) = edit::insert(&mut candidate, position + 1, |front| {
                    super::push(front, Call { function, args })
                }) else {
                    continue;
                };
                if receiver.mode == Mode::Owned {
                    edit::rewire(&mut candidate, next, &value, &Arg::Value(at));
                }
                if ownership::is_valid(api, &candidate) && shorter.len() < MOST_OUTLETS {
                    shorter
                        .extend(self.length_of_output(&candidate, sink)?.map(|it| (it, candidate)));
                }
            }
        }
        shorter.retain(|(own, _)| (1..length * 9 / 10).contains(own));
        shorter.sort();
        self.attempt(shorter.into_iter().map(|(_, program)| program)).map(drop)
    }

    /// How much a reader has to take in. The codes of a terminal count for much more than text.
    fn length_of_output(
        &mut self,
        program: &Program,
        sink: usize,
    ) -> Result<Option<usize>, HarnessError> {
        Ok(match self.contents(program, sink)? {
            Some([_, Value::Text(text)]) => {
                Some(text.chars().map(|c| if c == '\x1b' { ESCAPE_LENGTH } else { 1 }).sum())
            }
            _ => None,
        })
    }

    fn changes_nothing(&mut self) -> Result<bool, HarnessError> {
        let (api, last) = (self.context.api, self.program.calls.len() - 1);
        let mut outcome = self.runner.one(&self.program, Detail::Values)?;
        if outcome.end != End::Completed || outcome.calls[last].failed {
            return Ok(false);
        }
        keep_changes(api, &self.program, &mut outcome, last, &[]);
        Ok(outcome.calls[last].changed.iter().all(|(_, value)| *value == Value::Unknown))
    }

    /// The program with a sink attached to one of its values, and the position of that sink.
    fn with_outlets(&self) -> Vec<(Program, usize)> {
        let (api, graph) = (self.context.api, self.context.graph);
        let mut candidates = Vec::new();
        for position in 0..self.program.calls.len() - 1 {
            let ty = api[self.program.calls[position].function].returns.value;
            for taker in graph.changers(ty).iter().filter(|taker| taker.param == 0) {
                let [_, outlet] = &api[taker.function].params[..] else { continue };
                let Some((maker, adapter)) = self.sink_for(outlet) else { continue };
                let mut program = self.program.clone();
                let attach = |front: &mut Program| {
                    let sink = front.calls.len();
                    front.calls.push(Call { function: maker, args: Vec::new() });
                    let args = vec![Arg::Value(sink)];
                    front.calls.extend(adapter.map(|function| Call { function, args }));
                    let args = vec![Arg::Value(position), Arg::Value(front.calls.len() - 1)];
                    front.calls.push(Call { function: taker.function, args });
                    Some(sink)
                };
                if let Some((sink, _)) = edit::insert(&mut program, position + 1, attach)
                    && ownership::is_valid(api, &program)
                {
                    candidates.push((program, sink));
                }
            }
        }
        candidates.sort_by_key(|(program, _)| program.cost(api));
        candidates.splice(..0, self.with_sink_as_argument());
        candidates.truncate(MOST_OUTLETS);
        candidates
    }

    /// The program with a sink in place of the writer that its last call takes.
    fn with_sink_as_argument(&self) -> Option<(Program, usize)> {
        let (api, mut program) = (self.context.api, self.program.clone());
        let last = program.calls.len() - 1;
        let mut params = api[program.calls[last].function].params.iter().enumerate();
        let (index, maker) = params.find_map(|(at, param)| match self.sink_for(param)? {
            (maker, None) => Some((at, maker)),
            _ => None,
        })?;
        let call = Call { function: maker, args: Vec::new() };
        let (sink, moved_to) = edit::insert(&mut program, last, |front| super::push(front, call))?;
        let old = std::mem::replace(&mut program.calls[moved_to].args[index], Arg::Value(sink));
        if let Some(maker) = old.source().filter(|it| !program.is_used(*it)) {
            program = edit::only(&program, !(1 << maker));
        }
        let program = edit::prune(api, &program);
        let sink = program.calls.last()?.args[index].source()?;
        ownership::is_valid(api, &program).then_some((program, sink))
    }

    /// A maker of a sink for the parameter, and the helper that adapts the sink if one must.
    fn sink_for(&self, outlet: &Param) -> Option<(FunctionId, Option<FunctionId>)> {
        // A parameter that takes plain data too, as Go's `any` does, is no place for output.
        (self.context.api[outlet.ty].sharing != Sharing::Never).then_some(())?;
        let mut subtypes = self.context.graph.subtypes(outlet).iter();
        let direct = subtypes.find_map(|ty| Some((self.sink_maker(*ty)?, None)));
        // A callback is watched only where the program has one.
        let adapted = self.adapted_sink(outlet.ty).filter(|(_, it)| self.context.api[*it].cost < 3);
        direct.or(adapted.map(|(maker, adapter)| (maker, Some(adapter))))
    }

    /// A maker of a sink, and the helper that makes a value of this type of it.
    fn adapted_sink(&self, ty: TypeId) -> Option<(FunctionId, FunctionId)> {
        self.context.graph.makers(ty).iter().find_map(|adapter| {
            let function = &self.context.api[adapter.function];
            let [sink] = &function.params[..] else { return None };
            // An observer passes on what the sink holds now, and nothing is ever written to that.
            (function.item.is_none() && function.observer.is_none()).then_some(())?;
            Some((self.sink_maker(sink.ty)?, adapter.function))
        })
    }

    fn sink_maker(&self, ty: TypeId) -> Option<FunctionId> {
        let api = self.context.api;
        let mut makers = self.context.graph.makers(ty).iter().map(|maker| maker.function);
        makers.find(|id| api[ty].sharing == Sharing::Sink && api[*id].params.is_empty())
    }

    /// What the value at this position shows before and after the last call, to the first observer
    /// that sees anything.
    pub(super) fn contents(
        &mut self,
        program: &Program,
        sink: usize,
    ) -> Result<Option<[Value; 2]>, HarnessError> {
        let ty = self.context.api[program.calls[sink].function].returns.value;
        for function in observers_of(self.context, &self.found.mishaps, ty).into_iter().take(2) {
            match self.sight(program, sink, function)? {
                Some([_, Value::Unknown]) => {}
                seen => return Ok(seen),
            }
        }
        Ok(None)
    }

    fn sight(
        &mut self,
        program: &Program,
        sink: usize,
        function: FunctionId,
    ) -> Result<Option<[Value; 2]>, HarnessError> {
        let api = self.context.api;
        let look = [Call { function, args: vec![Arg::Value(sink)] }];
        let programs = [&program.calls[..], &program.calls[..program.calls.len() - 1]]
            .map(|calls| Program { calls: [calls, &look].concat() });
        if !ownership::is_valid(api, &programs[0]) {
            return Ok(None);
        }
        let shown = |outcome: &Outcome| -> Option<Value> {
            let last = outcome.calls.last().filter(|_| outcome.end == End::Completed)?;
            Some(facts::trim(api, api[function].returns.whole, &last.result, facts::BEARABLE))
        };
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        Ok(shown(&outcomes[1]).zip(shown(&outcomes[0])).map(Into::into))
    }
}

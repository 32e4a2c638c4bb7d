//! Makes the stubs of a program tell something: what they were told, and where their answers went.

use heck::ToKebabCase;
use testwright_model::{
    Arg, Call, Detail, End, FunctionId, HarnessError, Mode, Program, Role, Shape, Sharing, TypeId,
    Value,
};

use super::{Shrinker, push};
use crate::{edit, ownership};

/// So many answers of one program are tried.
const MOST_ANSWERS: usize = 8;

/// The first number that a stub answers, which no stock argument is mistaken for.
const FIRST_NUMBER: i128 = 42;

impl Shrinker<'_, '_> {
    /// A sink that is moved into a stub could not be read afterwards.
    pub(super) fn keep_sinks(&mut self) {
        let api = self.context.api;
        for sink in (0..self.program.calls.len()).rev() {
            let maker = &api[self.program.calls[sink].function];
            if api[maker.returns.value].sharing != Sharing::Sink || maker.role.is_some() {
                continue;
            }
            let handle = api.usable_functions().find(|(_, it)| {
                it.role == Some(Role::Handle) && it.returns.value == maker.returns.value
            });
            let taker = edit::first_use(&self.program, sink).filter(|&(user, index)| {
                api[self.program.calls[user].function].params[index].mode == Mode::Owned
            });
            let (Some((function, _)), Some((user, index))) = (handle, taker) else { continue };
            let (mut program, call) =
                (self.program.clone(), Call { function, args: vec![Arg::Value(sink)] });
            if let Some((handle, moved_to)) = edit::insert(&mut program, user, |it| push(it, call))
            {
                program.calls[moved_to].args[index] = Arg::Value(handle);
                // It does what it did before, so no deadline stands in its way.
                if ownership::is_valid(api, &program) {
                    self.program = program;
                }
            }
        }
    }

    /// An answer that is empty or zero would not show if the subject lost it.
    pub(super) fn give_answers(&mut self) -> Result<(), HarnessError> {
        let (api, mut tried) = (self.context.api, 0);
        for stub in (0..self.program.calls.len() - 1).rev() {
            for (setter, ty) in self.unset_answers(stub) {
                tried += 1;
                if tried > MOST_ANSWERS || !self.may_run() {
                    return Ok(());
                }
                let answer = match &api[ty].shape {
                    Shape::Text => {
                        Value::Text(format!("{}-1", api[setter].params[1].name.to_kebab_case()))
                    }
                    shape => {
                        crate::literals::Integers::of(shape).value(FIRST_NUMBER + tried as i128 - 1)
                    }
                };
                let call =
                    Call { function: setter, args: vec![Arg::Value(stub), Arg::Literal(answer)] };
                let mut program = self.program.clone();
                if edit::insert(&mut program, stub + 1, |it| push(it, call)).is_some()
                    && ownership::is_valid(api, &program)
                    && self.ends_otherwise(&program)?
                {
                    self.attempt([program])?;
                }
            }
        }
        Ok(())
    }

    /// The setters of a stub's plain answers that the program does not call, each with its type.
    fn unset_answers(&self, stub: usize) -> Vec<(FunctionId, TypeId)> {
        let (api, calls) = (self.context.api, &self.program.calls);
        let ty = api[calls[stub].function].returns.value;
        let setters = self.context.graph.changers(ty).iter().filter(|it| it.param == 0);
        let answer = |function: FunctionId| {
            let [_, answer] = &api[function].params[..] else { return None };
            let is_set =
                |call: &Call| call.function == function && call.args[0] == Arg::Value(stub);
            (api[ty].sharing == Sharing::Sink
                && api[function].item.is_none()
                && api[function].params[0].ty == ty
                && api.is_unit(api[function].returns.whole)
                && matches!(api[answer.ty].shape, Shape::Text | Shape::Int { .. })
                && !calls.iter().any(is_set))
            .then_some((function, answer.ty))
        };
        setters.filter_map(|taker| answer(taker.function)).collect()
    }

    /// Whether its last call gives or leaves something else than that of the present program.
    fn ends_otherwise(&mut self, other: &Program) -> Result<bool, HarnessError> {
        let both = self.runner.all(&[self.program.clone(), other.clone()], Detail::Values)?;
        Ok(both[1].end == End::Completed && both[0].calls.last() != both[1].calls.last())
    }
}

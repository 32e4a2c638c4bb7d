//! Writes a value of the set-up as the text that it is parsed from, where building it takes more.
//!
//! `Version::parse("1.2.0-rc.1")` reads better than five fields, and lets cases share a table.

use testwright_model::{
    Arg, Call, Detail, End, FunctionId, HarnessError, Observer, Program, Shape, TypeId, Value,
};

use super::{Shrinker, usualness};
use crate::assert::observers_of;
use crate::edit;

/// A value that takes fewer calls and literals than this is as plain as its text.
const LEAST_PARTS: usize = 4;

const LONGEST_TEXT: usize = 48;

impl Shrinker<'_, '_> {
    pub(super) fn respell(&mut self) -> Result<(), HarnessError> {
        let mut position = self.program.calls.len() - 1;
        while position > 0 && self.may_run() {
            position -= 1;
            let count = self.program.calls.len();
            if let Some(candidate) = self.respelled(position)? {
                self.attempt([candidate])?;
            }
            position = position.saturating_sub(count.saturating_sub(self.program.calls.len()));
        }
        Ok(())
    }

    fn respelled(&mut self, position: usize) -> Result<Option<Program>, HarnessError> {
        let (api, program) = (self.context.api, &self.program);
        let ty = api[program.calls[position].function].returns.value;
        let history = edit::history(api, program, 1 << position);
        let making = edit::only(program, history);
        let parts = making.calls.len() + edit::literals(&making).count();
        let is_final = history >> position == 1 && edit::first_use(program, position).is_some();
        let is_text = |id: &FunctionId| api[*id].observer == Some(Observer::Text);
        let printer = observers_of(self.context, &self.found.mishaps, ty).into_iter().find(is_text);
        let (Some(parser), Some(printer)) = (self.parser(ty), printer) else { return Ok(None) };
        // Two values of one type read best if they are made alike.
        let has_sibling = program.calls.iter().any(|call| call.function == parser);
        let is_parsed = making.calls.len() == 1 && making.calls[0].function == parser;
        if !is_final || is_parsed || api[ty].literal || parts < LEAST_PARTS && !has_sibling {
            return Ok(None);
        }
        let look = Call { function: printer, args: vec![Arg::Value(making.calls.len() - 1)] };
        let shown = Program { calls: [making.calls, vec![look]].concat() };
        if !crate::ownership::is_valid(api, &shown) {
            return Ok(None);
        }
        let mut outcome = self.runner.one(&shown, Detail::Values)?;
        let text = outcome.calls.pop().map(|call| call.result).filter(|text| {
            outcome.end == End::Completed
                && matches!(text, Value::Text(it) if it.len() <= LONGEST_TEXT)
        });
        Ok(text.map(|text| {
            let mut respelled = program.clone();
            respelled.calls[position] = Call { function: parser, args: vec![Arg::Literal(text)] };
            edit::prune(api, &respelled)
        }))
    }

    /// The usual function that reads a value of the type from text, and may refuse it.
    fn parser(&self, ty: TypeId) -> Option<FunctionId> {
        let api = self.context.api;
        let makers = self.context.graph.makers(ty).iter().filter(|maker| !maker.as_error);
        let parses = |id: &FunctionId| {
            let function = &api[*id];
            matches!(&function.params[..], [only] if api[only.ty].shape == Shape::Text && api[only.ty].literal)
                && function.returns.error.is_some()
                && function.cost <= 1
        };
        makers.map(|maker| maker.function).filter(parses).min_by_key(|id| usualness(api, *id))
    }
}

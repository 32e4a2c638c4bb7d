//! Builds a value of the set-up as a person would: an empty one, and one call that fills it.
//!
//! The search often meets a full collection first as the result of some conversion.

use testwright_model::{Arg, Call, FunctionId, HarnessError, Mode, Param, Program, Shape};

use super::{Shrinker, push};
use crate::edit;

/// How many of the functions that change a value are tried.
const MOST_FILLERS: usize = 12;

impl Shrinker<'_, '_> {
    pub(super) fn rebuild_values(&mut self) -> Result<(), HarnessError> {
        let Some(candidates) =
            (0..self.program.calls.len() - 1).rev().find_map(|it| self.rebuilt(it))
        else {
            return Ok(());
        };
        self.attempt_cheaper(candidates).map(drop)
    }

    /// `None` unless the call is a conversion that can fail, and its type has an empty value.
    fn rebuilt(&self, position: usize) -> Option<Vec<Program>> {
        let (api, graph) = (self.context.api, self.context.graph);
        let returns = api[self.program.calls[position].function].returns;
        returns.error.filter(|_| !api[returns.value].literal)?;
        let makers = graph.makers(returns.value).iter().map(|it| it.function);
        let empty = makers.filter(|it| api[*it].params.is_empty());
        let empty = empty.min_by_key(|it| super::usualness(api, *it))?;
        let fillers = graph.changers(returns.value).iter().filter(|it| it.param == 0);
        let fillers = fillers
            .map(|it| it.function)
            .filter(|it| api[*it].params.len() > 1 && api[*it].params[0].mode == Mode::Exclusive);
        let mut fillers = Vec::from_iter(fillers);
        // What takes most is likeliest to put something in.
        fillers.sort_by_key(|it| std::cmp::Reverse(api[*it].params.len()));
        let filled = |filler| self.filled(position, empty, filler);
        Some(fillers.into_iter().take(MOST_FILLERS).filter_map(filled).collect())
    }

    fn filled(&self, position: usize, empty: FunctionId, filler: FunctionId) -> Option<Program> {
        let (api, mut program, mut count) = (self.context.api, self.program.clone(), 0);
        let later = self.program.calls[position + 1..].iter();
        let later = later.flat_map(|call| call.args.iter().zip(&api[call.function].params));
        let is_text = |param: &Param| api[api.referent(param.ty)].shape == Shape::Text;
        // What is looked up later has to be put in.
        let key = { later }.find(|(arg, param)| arg.literal().is_some() && is_text(param));
        program.calls[position] = Call { function: empty, args: Vec::new() };
        edit::insert(&mut program, position + 1, |front| {
            let mut args = vec![Arg::Value(position)];
            for param in &api[filler].params[1..] {
                args.push(match key.filter(|_| is_text(param) && args.len() == 1) {
                    Some((key, _)) => key.clone(),
                    None if api[param.ty].literal => {
                        Arg::Literal(self.context.literals.stock(param.ty, param, &mut count)?)
                    }
                    None => self.found.archive.simplest_recipe(param.ty)?.append_to(front),
                });
            }
            push(front, Call { function: filler, args })
        })?;
        Some(edit::prune(api, &program))
    }
}

//! Takes a case apart into the cells of a skeleton's first row.

use std::collections::BTreeSet;

use testwright_model::{Api, Arg, Case, Ending, FunctionId, ItemId, Place, ScopeId, Value};

use super::mocks;
use crate::flow::{Flow, Use};
use crate::layout::{Layout, settle};
use crate::{Claim, Dialect, Expr, Step};

/// A case, seen from one call of the skeleton's function.
pub struct Example<'a> {
    pub function: FunctionId,
    pub scope: ScopeId,
    /// One for each parameter.
    pub inputs: Vec<Expr>,
    pub mocks: Vec<Mocked<'a>>,
    case: &'a Case,
    position: usize,
}

pub struct Mocked<'a> {
    /// The position of the replacement.
    pub replacement: usize,
    /// A chain of calls that starts from the variable `mock`.
    pub answers: Expr,
    /// The calls that it gets, if they were recorded.
    pub calls: Option<&'a Value>,
}

/// A variable that a check is given: the result, or the argument at a position.
pub type Handed<'a> = (Option<usize>, &'a str);

impl<'a> Example<'a> {
    /// A call that succeeds and is given something that is not empty shows best what a function does.
    pub fn all(
        dialect: &dyn Dialect,
        item: ItemId,
        cases: &'a [Case],
    ) -> impl Iterator<Item = Self> {
        let api = dialect.api();
        let mut calls = Vec::new();
        for case in cases.iter().filter(|case| case.panic.is_none()) {
            let all = case.program.calls.iter().enumerate().skip(case.focus);
            let own = all.filter(|(_, call)| api[call.function].item == Some(item));
            calls.extend(own.map(|(position, _)| (case, position)));
        }
        calls.sort_by_cached_key(|&(case, position)| {
            let args = case.program.calls.iter().flat_map(|call| &call.args);
            let is_trivial = args.filter_map(Arg::literal).any(|value| value.cost() == 0);
            (case.failed[position], position != case.focus, is_trivial, case.program.cost(api))
        });
        calls.into_iter().filter_map(move |(case, at)| Self::of(dialect, item, case, at))
    }

    /// The whole result, if it was recorded.
    pub fn result(&self) -> Option<&'a Value> {
        self.recorded(Place::Result)
    }

    pub fn ending(&self, api: &Api) -> Ending<'a> {
        let whole = self.result().unwrap_or(&Value::Unknown);
        api[self.function].returns.ending(self.case.failed[self.position], whole)
    }

    /// What the call left in the argument at this position, if that was recorded.
    pub fn left_in(&self, index: usize) -> Option<&'a Value> {
        self.recorded(Place::Argument(index))
    }

    /// The checks that can be made of these variables, with the later calls that need nothing else.
    /// For each variable, it also says whether the steps change it.
    pub fn checks(&self, dialect: &dyn Dialect, handed: &[Handed]) -> (Vec<Step>, Vec<bool>) {
        let (api, calls, position) = (dialect.api(), &self.case.program.calls, self.position);
        let function = &api[self.function];
        let origin = |index: Option<usize>| {
            index.map_or(Some(position), |at| calls[position].args[at].source())
        };
        let mut known: BTreeSet<usize> = handed.iter().filter_map(|it| origin(it.0)).collect();
        for (at, call) in calls.iter().enumerate().skip(position + 1) {
            if call.args.iter().filter_map(Arg::source).all(|source| known.contains(&source)) {
                known.insert(at);
            }
        }
        let includes = |at: usize| at > position && known.contains(&at);
        let flow = Flow::new(dialect, self.case, position..usize::MAX, includes, Vec::new());
        let ty = |index: Option<usize>| {
            index.map_or(function.returns.whole, |at| function.params[at].ty)
        };
        let write = |layout: &mut Layout| {
            for &(index, name) in handed {
                let variable = Expr::Variable(name.to_owned(), ty(index));
                let Some(at) = index else {
                    layout.receive(position, variable);
                    continue;
                };
                layout.check_argument((position, at), &variable);
                origin(index)
                    .into_iter()
                    .for_each(|source| layout.assume(source, variable.clone()));
            }
            layout.calls();
        };
        let names: Vec<_> = handed.iter().map(|(_, name)| (*name).to_owned()).collect();
        let (layout, ()) = settle(&flow, &names, &|_| None, write);
        let is_changed =
            |&(index, _): &Handed| origin(index).is_some_and(|at| flow.is_changed(at, ty(index)));
        let mut steps = layout.steps;
        // An error that is raised has been looked at before.
        if !function.returns.is_in_band() {
            steps.retain(|it| !matches!(it, Step::Check(Expr::Variable(..), Claim::Succeeds(_))));
            steps.iter_mut().flat_map(Step::expressions_mut).for_each(take_as_it_is);
        }
        (steps, handed.iter().map(is_changed).collect())
    }

    /// `None` if two cells would need the same call.
    fn of(dialect: &dyn Dialect, item: ItemId, case: &'a Case, position: usize) -> Option<Self> {
        let (api, calls) = (dialect.api(), &case.program.calls);
        let mut claimed = BTreeSet::new();
        let mut make = |usages: Vec<Use>| {
            let set_up = set_up(api, case, position, &usages);
            set_up.iter().all(|at| claimed.insert(*at)).then_some(())?;
            let flow = Flow::new(dialect, case, 0..0, |at| set_up.contains(&at), usages.clone());
            let write = |layout: &mut Layout| {
                layout.calls();
                Vec::from_iter(usages.iter().map(|usage| layout.pass(*usage)))
            };
            let (layout, values) = settle(&flow, &[], &|_| None, write);
            Some((layout.steps, values))
        };
        let input = |index| {
            make(vec![(position, index)]).map(|(steps, mut it)| Expr::block(steps, it.remove(0)))
        };
        let inputs = (0..calls[position].args.len()).map(input).collect::<Option<_>>()?;

        let installed: Vec<_> =
            calls.iter().filter_map(|call| api.mocks.installed_by(call.function)).collect();
        let mocked = |replacement: usize| {
            let described = &api.mocks.replacements[replacement];
            let own =
                (0..calls.len()).filter(|at| described.answers.contains(&calls[*at].function));
            let parts = |at: usize| (1..calls[at].args.len()).map(move |index| (at, index));
            let (steps, values) = make(own.clone().flat_map(parts).collect())?;
            let mut values = values.into_iter();
            let answer = |guard: Expr, at: usize| {
                let given = values.by_ref().take(parts(at).count());
                Expr::Call(calls[at].function, [guard].into_iter().chain(given).collect())
            };
            let guard = Expr::Variable("mock".to_owned(), api[described.install].returns.value);
            let answers = Expr::block(steps, own.fold(guard, answer));
            let look = case.checks.iter().find(|it| calls[it.call].function == described.calls);
            Some(Mocked { replacement, answers, calls: look.map(|it| &it.expected) })
        };
        let mocks: Vec<_> =
            mocks::needed(api, item, &installed).into_iter().map(mocked).collect::<Option<_>>()?;
        let mut items = calls[..position].iter().filter_map(|call| api[call.function].item);
        // The rows of a table are made before any mock is there.
        (mocks.is_empty() || !items.any(|item| api.mocks.nearest.contains_key(&item)))
            .then_some(())?;
        Some(Self {
            function: calls[position].function,
            scope: case.program.scope(api)?,
            inputs,
            mocks,
            case,
            position,
        })
    }

    fn recorded(&self, place: Place) -> Option<&'a Value> {
        let mut checks = self.case.checks.iter();
        checks.find(|it| it.call == self.position && it.place == place).map(|it| &it.expected)
    }
}

/// Has a variable stand for its own success.
fn take_as_it_is(expr: &mut Expr) {
    match expr {
        Expr::Success(whole, _) if matches!(**whole, Expr::Variable(..)) => *expr = *whole.clone(),
        _ => expr.operands_mut().into_iter().for_each(take_as_it_is),
    }
}

/// The calls before `end` that make or change what goes into these arguments.
fn set_up(api: &Api, case: &Case, end: usize, usages: &[Use]) -> BTreeSet<usize> {
    let calls = &case.program.calls;
    let mut found: BTreeSet<_> =
        usages.iter().filter_map(|&(user, index)| calls[user].args[index].source()).collect();
    loop {
        let count = found.len();
        let earlier = calls[..end].iter().enumerate();
        for (at, call) in earlier.filter(|it| !api[it.1.function].is_step_of_replacement()) {
            let sources = || call.args.iter().filter_map(Arg::source);
            if found.contains(&at) || sources().any(|source| found.contains(&source)) {
                found.extend(sources().chain([at]));
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

//! What a table for the user to fill in is made of: the mocks of a function, and an example row.

use std::collections::BTreeSet;

use testwright_model::mock::Reached;
use testwright_model::{Api, Arg, Case, Ending, FunctionId, ItemId, Place, ScopeId, Value};

use crate::flow::{Flow, Use};
use crate::layout::{Layout, settle};
use crate::{Dialect, Expr, Step};

pub struct Skeleton<'a> {
    pub item: ItemId,
    /// The positions of the replacements that it needs where it has no example.
    pub mocks: Vec<usize>,
    /// Best first.
    pub examples: Vec<Example<'a>>,
}

/// A case, seen from one call of the skeleton's function.
pub struct Example<'a> {
    pub function: FunctionId,
    pub scope: ScopeId,
    /// One for each parameter.
    pub inputs: Vec<Block>,
    pub mocks: Vec<Mocked<'a>>,
    /// Making the inputs calls something that needs a mock.
    pub set_up_needs_mocks: bool,
    case: &'a Case,
    position: usize,
}

/// Steps that end in a value.
pub struct Block {
    pub steps: Vec<Step>,
    pub value: Expr,
}

pub struct Mocked<'a> {
    /// The position of the replacement.
    pub replacement: usize,
    /// What makes the arguments of `answers`.
    pub steps: Vec<Step>,
    /// Each function with its arguments, less the guard.
    pub answers: Vec<(FunctionId, Vec<Expr>)>,
    /// The calls that it gets, if they were recorded.
    pub calls: Option<&'a Value>,
}

/// A variable that a check is given: the result, or the argument at a position.
pub type Handed<'a> = (Option<usize>, &'a str);

impl<'a> Skeleton<'a> {
    /// A call that succeeds and is given something that is not empty shows best what a function does.
    pub fn of(dialect: &dyn Dialect, item: ItemId, cases: &'a [Case]) -> Self {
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
        let example = |(case, position)| Example::of(dialect, item, case, position);
        let examples = calls.into_iter().filter_map(example).collect();
        Self { item, mocks: mocks(api, item, &[]), examples }
    }
}

impl<'a> Example<'a> {
    /// All that its cells may call.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.case.program.calls.iter().map(|call| call.function)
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
        (layout.steps, handed.iter().map(is_changed).collect())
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
            make(vec![(position, index)]).map(|(steps, mut it)| Block::new(steps, it.remove(0)))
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
            let answer =
                |at: usize| (calls[at].function, values.by_ref().take(parts(at).count()).collect());
            let answers = own.map(answer).collect();
            let look = case.checks.iter().find(|it| calls[it.call].function == described.calls);
            Some(Mocked { replacement, steps, answers, calls: look.map(|it| &it.expected) })
        };
        let mocks = mocks(api, item, &installed).into_iter().map(mocked).collect::<Option<_>>()?;
        let mut items = calls[..position].iter().filter_map(|call| api[call.function].item);
        Some(Self {
            function: calls[position].function,
            scope: case.program.scope(api)?,
            inputs,
            mocks,
            set_up_needs_mocks: items.any(|item| api.mocks.nearest.contains_key(&item)),
            case,
            position,
        })
    }

    fn recorded(&self, place: Place) -> Option<&'a Value> {
        let mut checks = self.case.checks.iter();
        checks.find(|it| it.call == self.position && it.place == place).map(|it| &it.expected)
    }
}

impl Block {
    /// A value needs no variable just to be handed out.
    fn new(mut steps: Vec<Step>, value: Expr) -> Self {
        let declares_it = |step: &mut Step| matches!((step, &value), (Step::Let { name, .. }, Expr::Variable(own, _)) if name == own);
        match steps.pop_if(declares_it) {
            Some(Step::Let { value, .. }) => Self { steps, value },
            _ => Self { steps, value },
        }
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

/// One replacement on each path to an effect: one that is `installed`, or else the nearest.
fn mocks(api: &Api, item: ItemId, installed: &[usize]) -> Vec<usize> {
    let replacements = &api.mocks.replacements;
    let leads_to_installed = |at: usize| {
        met(api, &replacements[at].below, |_| true).iter().any(|it| installed.contains(it))
    };
    let is_passed = |at: usize| {
        !installed.contains(&at) && (replacements[at].item == Some(item) || leads_to_installed(at))
    };
    let mut found = met(api, api.mocks.nearest.get(&item).map_or(&[], Vec::as_slice), is_passed);
    found.retain(|at| !is_passed(*at) && api[replacements[*at].install].usable);
    found.extend(Vec::from_iter(installed.iter().filter(|at| !found.contains(at))));
    found
}

/// The replacements on the paths that start with these and lead on through the passed ones.
fn met(api: &Api, first: &[Reached], is_passed: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut met, mut waiting) = (Vec::new(), Vec::from_iter(first.iter().rev()));
    while let Some(&Reached { replacement, .. }) = waiting.pop() {
        if !met.contains(&replacement) {
            met.push(replacement);
            let below = api.mocks.replacements[replacement].below.iter().rev();
            waiting.extend(below.filter(|_| is_passed(replacement)));
        }
    }
    met
}

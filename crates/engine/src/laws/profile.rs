//! Chooses the functions that laws may speak of, and tries each on its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use testwright_model::law::{Law, Relation, Step, Term, Variable};
use testwright_model::{Api, FunctionId, HarnessError, ItemId, Observer, Role, TypeId, Value};

use super::instances::{Drawer, SIMPLEST};
use super::script::Question;
use super::session::Bench;
use super::{Lab, kinds, trial};
use crate::Context;

const DRAWS: usize = 48;

/// How a function behaves on varied arguments.
#[derive(Default)]
pub struct Profile {
    /// Whether each call that returned failed, and its result.
    pub results: Vec<(bool, Value)>,
    /// The share of those calls that changed the first argument.
    pub effect: f64,
    pub panics: bool,
    /// It changes nothing, and yet its argument has differed from one that was made alike.
    pub has_unlike_twins: bool,
}

/// One instantiation of each item, all for the same types where possible, and the helpers that
/// contracts need.
pub fn functions(context: &Context) -> Vec<FunctionId> {
    let (api, graph) = (context.api, context.graph);
    let mut best = BTreeMap::new();
    for index in 0..api.items.len() {
        for &id in graph.instances(ItemId::new(index)) {
            let function = &api[id];
            let types =
                function.params.iter().map(|param| param.ty).chain([function.returns.value]);
            let main = types.map(|ty| api.referent(ty)).find(|ty| !api[*ty].literal);
            let served = main.map(|ty| (Reverse(graph.takers(ty).len()), ty));
            let rank = (served, function.cost, id);
            // One item can be called in ways that have nothing in common, such as `next` and a drain.
            let way = (index, function.observer == Some(Observer::Drain));
            let known = best.entry(way).or_insert(rank);
            *known = rank.min(*known);
        }
    }
    let mut chosen: Vec<_> = best.into_values().map(|(.., id)| id).collect();
    let receivers: Vec<TypeId> =
        chosen.iter().filter_map(|id| api[*id].params.first()).map(|param| param.ty).collect();
    let helpers = api.usable_functions().filter(|(id, function)| {
        let is_check = function.role.is_some_and(Role::is_a_check) && graph.may_call(*id);
        (is_check
            || function.item.is_none() && (function.role.is_some() || function.observer.is_some()))
            && !function.is_step_of_replacement()
            && function.params.first().is_some_and(|param| receivers.contains(&param.ty))
    });
    chosen.extend(helpers.map(|(id, _)| id));
    // With a small budget, those that contracts need should not be the ones left out.
    chosen.sort_by_key(|id| api[*id].role.is_none());
    chosen
}

/// A variable for the parameter at this position.
pub fn variable(api: &Api, function: FunctionId, position: usize) -> Variable {
    let param = &api[function].params[position];
    let is_state = position == 0 && kinds::changes_receiver(&api[function]);
    Variable { name: param.name.clone(), ty: param.ty, made: is_state || !api[param.ty].literal }
}

impl Profile {
    /// Nothing if the function is too slow or too unruly to make laws of.
    pub fn take(
        lab: &Lab,
        bench: &mut Bench,
        function: FunctionId,
    ) -> Result<Option<Self>, HarnessError> {
        let api = lab.api;
        let law = lone_call(lab, function);
        let question = Question { law: &law, conditions: &[], showing: false };
        let mut drawer = Drawer::new(lab, &law, &mut bench.random);
        let mut instances: Vec<_> = (0..DRAWS).filter_map(|_| drawer.draw()).collect();
        // An empty state is rare among the others, and is where many functions differ.
        let states =
            law.variables.first().filter(|it| it.made).and_then(|it| lab.states.get(&it.ty));
        for simplest in states.into_iter().flat_map(|it| it.samples.iter().take(SIMPLEST)) {
            instances.extend(
                drawer.draw().map(|drawn| [std::slice::from_ref(simplest), &drawn[1..]].concat()),
            );
        }
        instances.sort();
        instances.dedup();
        let (mut profile, mut changes) = (Self::default(), 0);
        for trial in trial::run(lab, bench, question, instances)? {
            profile.panics |= trial.panicked_in_step();
            if let Some(record) = trial.outcome.calls.get(trial.script.steps[0]) {
                profile.results.push((record.failed, record.result.clone()));
                changes += u32::from(trial.verdict(api, question) == Some(false));
            }
        }
        let is_compared = law.relation == Relation::Equal;
        profile.has_unlike_twins = is_compared && changes > 0 && kinds::is_pure(&api[function]);
        profile.effect = match (kinds::changes_receiver(&api[function]), is_compared) {
            (true, true) => f64::from(changes) / profile.results.len().max(1) as f64,
            (true, false) => 1.0,
            (false, _) => 0.0,
        };
        Ok((!bench.is_worn()).then_some(profile))
    }

    /// The share of its calls that gave this result.
    pub fn share(&self, result: &Value) -> f64 {
        let same = self.results.iter().filter(|(_, other)| other == result);
        same.count() as f64 / self.results.len().max(1) as f64
    }

    /// The share of its most frequent result. Results that cannot be seen count as all different.
    pub fn monotony(&self) -> f64 {
        let seen = self.results.iter().filter(|(failed, result)| *failed || result.is_known());
        seen.map(|(_, result)| self.share(result)).fold(0.0, f64::max)
    }

    pub fn always_succeeds(&self) -> bool {
        !self.panics && self.results.iter().all(|(failed, _)| !failed)
    }
}

/// That the call leaves its first argument unchanged, where that can be told, or else that it returns.
fn lone_call(lab: &Lab, function: FunctionId) -> Law {
    let api = lab.api;
    let positions = 0..api[function].params.len();
    let variables: Vec<_> = positions.clone().map(|at| variable(api, function, at)).collect();
    let is_copy = api[function].role == Some(Role::Copy);
    let compared =
        (is_copy || kinds::changes_receiver(&api[function])) && lab.can_compare(variables[0].ty);
    let (left, relation, right) = match compared {
        true => (Term::Variable(0), Relation::Equal, Term::Twin(0)),
        false => (Term::Result(0), Relation::Returns, Term::Result(0)),
    };
    Law {
        template: "",
        wording: "",
        contract: false,
        variables,
        steps: vec![Step { function, args: positions.map(Term::Variable).collect() }],
        premises: Vec::new(),
        left,
        relation,
        right,
        constant: None,
        condition: None,
    }
}

//! Pairs the functions of two implementations of one interface, and claims that they agree.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::law::{Law, Relation, Step, Term};
use testwright_model::{Api, Function, FunctionId, Item, ItemId, Role, TypeId};

use super::templates::SAME_RESULT;
use super::{Lab, candidates, kinds, profile};
use crate::{Task, Use};

/// For each function of the first implementation, its counterpart. Empty if nothing is compared.
#[derive(Default)]
pub struct Mirror(BTreeMap<FunctionId, FunctionId>);

impl Mirror {
    /// The names are those of two types, modules or functions.
    pub fn between(api: &Api, first: &str, second: &str) -> Self {
        let members = |name: &str| {
            let member = |(id, function): (FunctionId, &Function)| {
                Some((member_name(&api[function.item?], name)?, id))
            };
            let is_plain = |it: Role| it != Role::SameHash && !it.is_a_check();
            api.usable_functions()
                .filter(|(_, it)| it.role.is_none_or(is_plain))
                .filter_map(member)
                .collect::<Vec<_>>()
        };
        let (ours, theirs) = (members(first), members(second));
        let pair = |(name, id): &(String, FunctionId)| {
            let fitting = theirs.iter().filter(|(other, twin)| {
                other == name && twin != id && takes_the_same(api, &api[*id], &api[*twin])
            });
            Some((
                *id,
                fitting
                    .map(|(_, twin)| *twin)
                    .min_by_key(|twin| api[*twin].cost.abs_diff(api[*id].cost))?,
            ))
        };
        Self(ours.iter().filter_map(pair).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What stands for the function in a twin. Only helpers and the functions of other types can
    /// stand for themselves, which the twin's types then decide.
    pub fn of(&self, api: &Api, function: FunctionId) -> Option<FunctionId> {
        let is_one_sided = |id: &FunctionId| {
            api[*id].returns.value == api[function].returns.value
                && !api[api[function].returns.value].literal
        };
        self.0.get(&function).copied().or((!self.0.keys().any(is_one_sided)).then_some(function))
    }

    /// For each pair, that both give the same result.
    pub fn laws(&self, lab: &Lab) -> Vec<Law> {
        let api = lab.api;
        let profiled = self
            .0
            .iter()
            .filter(|(ours, theirs)| [ours, theirs].iter().all(|it| lab.profiles.contains_key(it)));
        let law = |(&ours, &theirs): (&FunctionId, &FunctionId)| {
            let positions = 0..api[ours].params.len();
            let variables: Vec<_> =
                positions.clone().map(|at| profile::variable(api, ours, at)).collect();
            let twin =
                |at: usize| if variables[at].made { Term::Twin(at) } else { Term::Variable(at) };
            let steps = vec![
                Step { function: ours, args: positions.clone().map(Term::Variable).collect() },
                Step { function: theirs, args: positions.map(twin).collect() },
            ];
            let (left, right) = (api[ours].returns.value, api[theirs].returns.value);
            let is_seen =
                !api.is_unit(left) && kinds::are_alike(api, left, right) && lab.can_compare(left);
            let relation = match (is_seen, api[ours].returns.is_fallible()) {
                (true, _) => Relation::Equal,
                (false, true) => Relation::SameTruth,
                (false, false) => return None,
            };
            Some(Law { variables, steps, relation, ..candidates::blank(SAME_RESULT) })
        };
        profiled.filter_map(law).collect()
    }
}

/// Only what both implementations have is called of either, and nothing else is under test.
pub fn uses(task: &Task, first: &str, second: &str) -> Vec<Use> {
    let Mirror(pairs) = Mirror::between(task.api, first, second);
    let paired = pairs.iter().flat_map(|(ours, theirs)| [ours, theirs]);
    let paired: BTreeSet<_> =
        paired.filter_map(|id| task.api[*id].item).map(ItemId::index).collect();
    let items = task.api.items.iter().zip(&task.uses).enumerate();
    let use_of = |(index, (item, given)): (usize, (&Item, &Use))| match given {
        _ if paired.contains(&index) => *given,
        _ if member_name(item, first).or(member_name(item, second)).is_some() => Use::Never,
        Use::Never => Use::Never,
        Use::Test | Use::Support => Use::Support,
    };
    items.map(use_of).collect()
}

/// What follows `owner` in the item's path, if that is where the item lies.
fn member_name(item: &Item, owner: &str) -> Option<String> {
    let separator = item.separator();
    let [path, owner] = [&item.path(), owner].map(|name| [separator, name, separator].concat());
    path.rfind(&owner).map(|at| path[at + owner.len()..].to_owned())
}

fn takes_the_same(api: &Api, ours: &Function, theirs: &Function) -> bool {
    let arguments = |ty: TypeId| api[ty].name.split_once('<').map(|(_, arguments)| arguments);
    let same = |a: TypeId, b: TypeId| match api[a].literal && api[b].literal {
        true => kinds::are_alike(api, a, b),
        false => arguments(a) == arguments(b) || arguments(a).is_none() || arguments(b).is_none(),
    };
    ours.params.len() == theirs.params.len()
        && ours.observer == theirs.observer
        && same(ours.returns.value, theirs.returns.value)
        && ours.params.iter().zip(&theirs.params).all(|(a, b)| same(a.ty, b.ty))
}

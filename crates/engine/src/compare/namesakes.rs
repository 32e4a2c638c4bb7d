//! Pairs each function of the new version with the one of the old that takes the same calls.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use testwright_model::{Api, Function, FunctionId, ItemId, Mode, Param, Shape};

use super::Both;

/// A function of the old version.
pub struct Counterpart {
    pub function: FunctionId,
    /// For each of its parameters, the position of the new function's argument that it gets.
    pub order: Vec<usize>,
}

/// One for each function of the new version. An item whose signature has changed is paired by its
/// path, and its parameters by their names.
pub fn pair(apis: Both<&Api>) -> Vec<Option<Counterpart>> {
    let Both { old, new } = apis;
    let by_key = BTreeMap::from_iter(old.usable_functions().map(|(id, it)| (&it.key, id)));
    let same = |function: &Function| {
        let id = *by_key.get(&function.key).filter(|_| function.usable)?;
        let counterpart = Counterpart { function: id, order: (0..function.params.len()).collect() };
        fits(apis, function, &counterpart).then_some(counterpart)
    };
    let mut pairs = Vec::from_iter(new.functions.iter().map(same));

    let mut paired = Both::<BTreeSet<ItemId>>::default();
    for (function, pair) in new.functions.iter().zip(&pairs) {
        paired.new.extend(pair.as_ref().and(function.item));
        paired.old.extend(pair.as_ref().and_then(|it| old[it.function].item));
    }
    let mut by_path: BTreeMap<String, Vec<FunctionId>> = BTreeMap::new();
    for (id, path) in unpaired(old, &paired.old) {
        by_path.entry(path).or_default().push(id);
    }
    for (id, path) in unpaired(new, &paired.new) {
        let options = by_path.get(&path).into_iter().flatten();
        let options = options.filter_map(|earlier| adapted(apis, Both { old: *earlier, new: id }));
        pairs[id.index()] = options.min_by_key(|(changes, _)| *changes).map(|(_, it)| it);
    }
    pairs
}

fn unpaired(api: &Api, paired: &BTreeSet<ItemId>) -> Vec<(FunctionId, String)> {
    let with_items = api.usable_functions().filter_map(|(id, it)| Some((id, it.item?)));
    with_items.filter(|it| !paired.contains(&it.1)).map(|(id, it)| (id, api[it].path())).collect()
}

/// With the number of its parameters whose types differ.
fn adapted(apis: Both<&Api>, ids: Both<FunctionId>) -> Option<(usize, Counterpart)> {
    let Both { old, new } = apis.zip(ids).map(|(api, id)| &api[id]);
    (old.params.len() == new.params.len() && old.role == new.role).then_some(())?;
    let position = |it: &Param| new.params.iter().position(|other| other.name == it.name);
    let by_name: Option<Vec<usize>> = old.params.iter().map(position).collect();
    let order = by_name
        .filter(|order| BTreeSet::from_iter(order).len() == order.len())
        .unwrap_or_else(|| (0..old.params.len()).collect());
    let mut changes = 0;
    for (at, (param, &place)) in old.params.iter().zip(&order).enumerate() {
        let types = Both { old: &apis.old[param.ty], new: &apis.new[new.params[place].ty] };
        let is_changed = types.old.name != types.new.name;
        let can_pass = match (types.old.literal, types.new.literal) {
            (true, true) => are_alike(types.map(|it| &it.shape)),
            // Whether a value is of both types is seen for each program.
            (false, false) => apis.new.aliasing,
            _ => false,
        };
        // What a call leaves in an argument is compared by position.
        ((!is_changed || can_pass) && (at == place || param.mode != Mode::Exclusive))
            .then_some(())?;
        changes += usize::from(is_changed);
    }
    let counterpart = Counterpart { function: ids.old, order };
    fits(apis, new, &counterpart).then_some((changes, counterpart))
}

fn are_alike(shapes: Both<&Shape>) -> bool {
    match (shapes.old, shapes.new) {
        (Shape::Int { signed: old, .. }, Shape::Int { signed: new, .. }) => old == new,
        (Shape::Variants(_) | Shape::Abstract(_), _) => false,
        (old, new) => discriminant(old) == discriminant(new),
    }
}

/// Whether they take their arguments alike, and give results that can be compared.
fn fits(apis: Both<&Api>, new: &Function, counterpart: &Counterpart) -> bool {
    let functions = Both { old: &apis.old[counterpart.function], new };
    let modes = counterpart.order.iter().map(|at| new.params[*at].mode);
    let ways_to_fail = functions.map(|it| (it.returns.is_fallible(), it.returns.error.is_some()));
    let values = apis.zip(functions).map(|(api, it)| &api[api.referent(it.returns.value)]);
    modes.eq(functions.old.params.iter().map(|param| param.mode))
        && ways_to_fail.old == ways_to_fail.new
        && (are_alike(values.map(|it| &it.shape)) || values.old.name == values.new.name)
}

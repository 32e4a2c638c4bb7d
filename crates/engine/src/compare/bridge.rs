//! The API that both versions have, and the translation of its programs for the old one.

use std::collections::BTreeMap;
use std::mem::discriminant;

use testwright_model::{
    Api, Arg, Call, Function, FunctionId, Observer, Outcome, Program, RegionId, Shape, TypeId,
    Value, Variant,
};

use super::{Both, Task};
use crate::graph::Graph;
use crate::{Use, ownership};

pub struct Bridge {
    /// The new API, in which only the functions that the old one has too are usable.
    pub joint: Api,
    pub old: Api,
    /// For each function of the new version.
    counterparts: Vec<Option<FunctionId>>,
    /// For each type of the new version.
    observers: Vec<Vec<FunctionId>>,
    /// For each region of the new version, and then of the old.
    edited: Vec<bool>,
    first_old_region: u32,
}

impl Bridge {
    pub fn new(task: &Task, edited: Vec<bool>) -> Self {
        let (old, mut joint) = (task.versions.old.api.clone(), task.versions.new.api.clone());
        let by_key: BTreeMap<&str, FunctionId> =
            old.usable_functions().map(|(id, function)| (function.key.as_str(), id)).collect();
        let (new, mut counterparts) = (task.versions.new.api, Vec::new());
        for function in &mut joint.functions {
            let namesake = by_key.get(function.key.as_str()).copied();
            let counterpart = namesake.filter(|id| {
                function.usable && fits(Both { old: (&old, &old[*id]), new: (new, function) })
            });
            function.usable = counterpart.is_some();
            counterparts.push(counterpart);
        }
        withdraw_literals(&mut joint, &old, &counterparts);
        let observers = choose_observers(&mut joint, &task.uses.new);
        Self {
            joint,
            old,
            counterparts,
            observers,
            edited,
            first_old_region: task.versions.new.regions.len() as u32,
        }
    }

    pub fn counterpart(&self, function: FunctionId) -> Option<FunctionId> {
        self.counterparts[function.index()]
    }

    pub fn observers(&self, ty: TypeId) -> &[FunctionId] {
        &self.observers[ty.index()]
    }

    /// The same program for the old version, if that can take its literals and its loans.
    pub fn translate(&self, program: &Program) -> Option<Program> {
        let call = |call: &Call| {
            let function = self.counterpart(call.function)?;
            let params = self.old[function].params.iter().zip(&self.joint[call.function].params);
            let args = call.args.iter().zip(params).map(|(arg, (old, new))| match arg {
                Arg::Literal(value) if self.old[old.ty].literal => {
                    self.literal(Both { old: old.ty, new: new.ty }, value).map(Arg::Literal)
                }
                Arg::Literal(_) => None,
                made => Some(made.clone()),
            });
            Some(Call { function, args: args.collect::<Option<_>>()? })
        };
        let translated = Program { calls: program.calls.iter().map(call).collect::<Option<_>>()? };
        ownership::is_valid(&self.old, &translated).then_some(translated)
    }

    /// The shapes behind any references.
    pub fn shapes(&self, types: Both<TypeId>) -> Both<&Shape> {
        Both { old: &self.old, new: &self.joint }
            .zip(types)
            .map(|(api, ty)| &api[api.referent(ty)].shape)
    }

    /// All regions that ran, in the joint numbering and in order.
    pub fn regions<'a>(&self, outcomes: &'a Both<Outcome>) -> impl Iterator<Item = RegionId> + 'a {
        let first_old = self.first_old_region;
        let old = outcomes.old.regions.iter().map(move |region| RegionId(first_old + region.0));
        outcomes.new.regions.iter().copied().chain(old)
    }

    pub fn edited_regions(&self, outcomes: &Both<Outcome>) -> Vec<RegionId> {
        self.regions(outcomes).filter(|region| self.edited[region.index()]).collect()
    }

    /// Variants and fields go by name, since their order may have changed.
    fn literal(&self, types: Both<TypeId>, value: &Value) -> Option<Value> {
        let shapes = self.shapes(types);
        match (shapes.old, shapes.new, value) {
            (
                Shape::List { element: old, length },
                Shape::List { element: new, .. },
                Value::List(elements),
            ) if length.is_none_or(|length| length == elements.len()) => {
                let types = Both { old: *old, new: *new };
                let elements = elements.iter().map(|element| self.literal(types, element));
                elements.collect::<Option<_>>().map(Value::List)
            }
            (Shape::Variants(old), Shape::Variants(new), Value::Variant(index, values)) => {
                let own = &new[*index as usize];
                let position = namesake(old, new, own)?;
                let fields = old[position].fields.iter().map(|field| {
                    let at = own.fields.iter().position(|other| other.name == field.name)?;
                    self.literal(Both { old: field.ty, new: own.fields[at].ty }, &values[at])
                });
                let fields: Vec<_> = fields.collect::<Option<_>>()?;
                (fields.len() == values.len()).then_some(Value::Variant(position as u32, fields))
            }
            (Shape::List { .. } | Shape::Variants(_), ..) => None,
            (old, new, _) => (old == new).then(|| value.clone()),
        }
    }
}

/// The position among the `old` variants of one of the `new`. A record may have been renamed.
fn namesake(old: &[Variant], new: &[Variant], own: &Variant) -> Option<usize> {
    let is_record = old.len() == 1 && new.len() == 1;
    old.iter().position(|variant| is_record || variant.name == own.name)
}

/// Whether namesakes take their arguments alike, and give results that can be compared.
fn fits(functions: Both<(&Api, &Function)>) -> bool {
    let modes = functions.map(|(_, function)| function.params.iter().map(|param| param.mode));
    let ways_to_fail = functions
        .map(|(_, function)| (function.returns.is_fallible(), function.returns.error.is_some()));
    let values = functions.map(|(api, function)| &api[api.referent(function.returns.value)]);
    let are_alike = match (&values.old.shape, &values.new.shape) {
        (Shape::Int { signed: old, .. }, Shape::Int { signed: new, .. }) => old == new,
        (Shape::Variants(_), Shape::Variants(_)) | (Shape::Abstract(_), Shape::Abstract(_)) => {
            values.old.name == values.new.name
        }
        (old, new) => discriminant(old) == discriminant(new) || values.old.name == values.new.name,
    };
    modes.old.eq(modes.new) && ways_to_fail.old == ways_to_fail.new && are_alike
}

/// A record whose fields have changed cannot be written for both versions, so calls must make it.
fn withdraw_literals(joint: &mut Api, old: &Api, counterparts: &[Option<FunctionId>]) {
    fn field_names(shape: &Shape) -> Option<Vec<&str>> {
        let Shape::Variants(variants) = shape else { return None };
        let [only] = &variants[..] else { return None };
        let mut names: Vec<_> = only.fields.iter().map(|field| field.name.as_str()).collect();
        names.sort_unstable();
        Some(names)
    }
    for (function, counterpart) in joint.functions.iter().zip(counterparts) {
        let old_params = counterpart.iter().flat_map(|id| &old[*id].params);
        for (param, old_param) in function.params.iter().zip(old_params) {
            let (ty, old_ty) = (&mut joint.types[param.ty.index()], &old[old_param.ty]);
            let names = field_names(&ty.shape).zip(field_names(&old_ty.shape));
            ty.literal &= old_ty.literal && names.is_none_or(|(new, old)| new == old);
        }
    }
}

/// Derived debugging text shows private fields, which any refactoring changes. It is used only
/// for values that nothing else shows and no call changes.
fn choose_observers(joint: &mut Api, uses: &[Use]) -> Vec<Vec<FunctionId>> {
    let graph = Graph::new(joint, uses);
    let is_derived_text = |function: &Function| {
        function.observer == Some(Observer::DebugText) && function.item.is_none()
    };
    let of_type = |ty: TypeId| {
        let takers = graph.takers(ty).iter().map(|taker| taker.function);
        let all = takers.filter(|id| joint[*id].observer.is_some() && joint[*id].params.len() == 1);
        let (texts, others): (Vec<_>, Vec<_>) = all.partition(|id| is_derived_text(&joint[*id]));
        let has_state = graph.changers(ty).iter().any(|taker| joint[taker.function].item.is_some());
        if others.is_empty() && !has_state { texts } else { others }
    };
    let observers: Vec<_> = (0..joint.types.len()).map(TypeId::new).map(of_type).collect();
    for function in joint.functions.iter_mut().filter(|function| is_derived_text(function)) {
        function.usable = false;
    }
    observers
}

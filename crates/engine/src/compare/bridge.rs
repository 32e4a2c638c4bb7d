//! The API that both versions have, and the translation of its programs for the old one.

use testwright_model::{
    Api, Arg, Call, Function, FunctionId, Observer, Outcome, Program, RegionId, Role, Shape,
    TypeId, Value, Variant,
};

use super::namesakes::{self, Counterpart};
use super::{Both, Task};
use crate::graph::Graph;
use crate::literals::Integers;
use crate::{Use, ownership};

pub struct Bridge {
    /// The new API, in which only the functions that the old one has too are usable.
    pub joint: Api,
    pub old: Api,
    /// For each function of the new version.
    counterparts: Vec<Option<Counterpart>>,
    /// For each type of the new version.
    observers: Vec<Vec<FunctionId>>,
    /// As the aim has them.
    changes: Vec<Option<usize>>,
    first_old_region: u32,
}

impl Bridge {
    pub fn new(task: &Task, changes: Vec<Option<usize>>) -> Self {
        let (old, mut joint) = (task.versions.old.api.clone(), task.versions.new.api.clone());
        let counterparts = namesakes::pair(task.versions.as_ref().map(|version| version.api));
        for (function, counterpart) in joint.functions.iter_mut().zip(&counterparts) {
            function.usable = counterpart.is_some();
        }
        withdraw_literals(&mut joint, &old, &counterparts);
        let observers = choose_observers(&mut joint, &task.uses.new);
        Self {
            joint,
            old,
            counterparts,
            observers,
            changes,
            first_old_region: task.versions.new.regions.len() as u32,
        }
    }

    pub fn counterpart(&self, function: FunctionId) -> Option<FunctionId> {
        self.counterparts[function.index()].as_ref().map(|it| it.function)
    }

    pub fn observers(&self, ty: TypeId) -> &[FunctionId] {
        &self.observers[ty.index()]
    }

    /// The same program for the old version, if that can take its literals and its loans.
    pub fn translate(&self, program: &Program) -> Option<Program> {
        let call = |call: &Call| {
            let Counterpart { function, order } =
                self.counterparts[call.function.index()].as_ref()?;
            let (function, own) = (*function, &self.joint[call.function].params);
            let places = order.iter().zip(&self.old[function].params);
            let places = places.map(|(at, old)| (&call.args[*at], old, &own[*at]));
            let args = places.map(|(arg, old, new)| match arg {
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
        self.regions(outcomes).filter(|region| self.change_at(*region).is_some()).collect()
    }

    pub fn change_at(&self, region: RegionId) -> Option<usize> {
        self.changes[region.index()]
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
            (old @ Shape::Int { .. }, Shape::Int { .. }, _) => {
                let kept = Integers::read(value).map(|number| Integers::of(old).value(number));
                Some(value.clone()).filter(|_| old == shapes.new || kept.as_ref() == Some(value))
            }
            (old, new, _) => (old == new).then(|| value.clone()),
        }
    }
}

/// The position among the `old` variants of one of the `new`. A record may have been renamed.
fn namesake(old: &[Variant], new: &[Variant], own: &Variant) -> Option<usize> {
    let is_record = old.len() == 1 && new.len() == 1;
    old.iter().position(|variant| is_record || variant.name == own.name)
}

/// A record whose fields have changed cannot be written for both versions, so calls must make it.
fn withdraw_literals(joint: &mut Api, old: &Api, counterparts: &[Option<Counterpart>]) {
    fn field_names(shape: &Shape) -> Option<Vec<&str>> {
        let Shape::Variants(variants) = shape else { return None };
        let [only] = &variants[..] else { return None };
        let mut names: Vec<_> = only.fields.iter().map(|field| field.name.as_str()).collect();
        names.sort_unstable();
        Some(names)
    }
    for (function, counterpart) in joint.functions.iter().zip(counterparts) {
        let places =
            counterpart.iter().flat_map(|it| it.order.iter().zip(&old[it.function].params));
        for (param, old_param) in places.map(|(at, old)| (&function.params[*at], old)) {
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
    let mut observers: Vec<_> = (0..joint.types.len()).map(TypeId::new).map(of_type).collect();
    // A contract that only one version keeps is a difference too.
    for (id, function) in joint.usable_functions().filter(|(id, _)| graph.may_call(*id)) {
        if function.role.is_some_and(Role::is_a_check) {
            observers[function.params[0].ty.index()].push(id);
        }
    }
    for function in joint.functions.iter_mut().filter(|function| is_derived_text(function)) {
        function.usable = false;
    }
    observers
}

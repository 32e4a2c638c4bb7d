//! Writes the call of an instance as a maintainer would: no more explicit than inference needs.

use std::collections::BTreeSet;

use super::analysis::Analysis;
use super::callable::{Callable, Callee};
use super::graph::is_scalar;
use super::names::{escape, is_in_prelude};
use super::solve::Instance;
use super::supply::{Fragment, Place, hole_list};
use super::ty::{COPY, Head, Name, STATIC, Ty, is_built_in, lookup};
use super::world::{Impl, Template};

/// Methods of the prelude's traits, which are in scope in every test.
const PRELUDE_METHODS: &str = "as_mut as_ref clamp clone cmp default eq from into into_iter max \
    min ne partial_cmp to_owned to_string try_from try_into";

impl Analysis {
    /// `around` gives the reach and the depth that is left.
    pub fn call(
        &self,
        callable: &Callable,
        instance: &Instance,
        around: &Place,
    ) -> Option<Fragment> {
        let inferable = inferable_params(callable, instance);
        let (template, is_overloaded) = match &callable.callee {
            // Clippy objects to `.clone()` on such a type.
            Callee::Template(template)
                if template.text == "$0.clone()"
                    && instance.inputs[0]
                        .referent()
                        .is_some_and(|ty| self.implements(ty, COPY)) =>
            {
                (Template::new("Clone::clone($0)"), false)
            }
            Callee::Template(template) if !self.is_shadowed(callable, template) => {
                let text = self.fill_types(&template.text, callable, instance, &inferable)?;
                let is_overloaded =
                    callable.of_trait.as_ref().is_some_and(|it| !it.args.is_empty());
                (Template { text, ..template.clone() }, is_overloaded)
            }
            Callee::Free(key) => {
                let rest = self.turbofish_and_arguments(callable, instance, &inferable, 0);
                (Template::new(self.names.mark(key)? + &rest), false)
            }
            _ => self.associated(callable, instance, &inferable)?,
        };
        let escapes = around.escapes
            || instance.output.contains(&|ty| ty.is_closure() || ty.head == Head::Impl)
            || callable.generics.predicates.iter().any(|each| each.bound.key() == STATIC);
        let mut arguments = Vec::new();
        for (index, ((name, declared), ty)) in
            callable.inputs.iter().zip(&instance.inputs).enumerate()
        {
            let is_identifier = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let place = Place {
                name: if is_identifier { name.trim_start_matches('_') } else { "" }.into(),
                is_fixed: &**name != "self"
                    && self.is_fixed(callable, instance, index, is_overloaded),
                is_static: declared.head == Head::Shared && declared.lifetimes == [STATIC.into()],
                escapes,
                ..around.clone()
            };
            let mut argument = self.argument(ty, &place)?;
            argument.holes.iter_mut().for_each(|hole| hole.input = Some(index));
            arguments.push(argument);
        }
        let mut call = Fragment::compose(&template.text, &arguments);
        call.traits.extend(template.traits.into_iter().filter(|key| !self.names.is_in_scope(key)));
        call.extra_cost += template.extra_cost;
        Some(call)
    }

    /// Whether a literal in this place gets the right type without stating it.
    fn is_fixed(
        &self,
        callable: &Callable,
        instance: &Instance,
        index: usize,
        is_overloaded: bool,
    ) -> bool {
        let (declared, ty) = (&callable.inputs[index].1, &instance.inputs[index]);
        if is_overloaded {
            let is_sole_operator = |bound: &Ty| {
                bound.key().starts_with("std::ops::") && self.rivals(instance, bound).count() == 1
            };
            return is_scalar(ty.key())
                && !declared.is_generic()
                && !is_built_in(instance.owner.without_references().key())
                && instance.of_trait.as_ref().is_some_and(is_sole_operator);
        }
        let mut known = BTreeSet::new();
        let is_open = |ty: &Ty| ty.is_closure() || matches!(ty.head, Head::FunctionItem(_));
        if callable.has_receiver() && !instance.inputs[0].contains(&is_open) {
            collect_params(&callable.inputs[0].1, &mut known);
        }
        let is_unknown =
            |part: &Ty| matches!(&part.head, Head::Param(name) if !known.contains(name));
        // The fallback comes too late for a result whose methods are called.
        let falls_back = matches!(ty.key(), "i32" | "f64") && !callable.output.is_generic();
        falls_back || !declared.contains(&is_unknown)
    }

    /// The impls of the trait that may be for the instance's `Self`.
    fn rivals(&self, instance: &Instance, bound: &Ty) -> impl Iterator<Item = &Impl> {
        let state = super::unify::State::default();
        self.impls_of(bound.key()).filter(move |it| state.may_match(&it.owner, &instance.owner))
    }

    /// Whether the type has a function of its own that the template would find instead.
    fn is_shadowed(&self, callable: &Callable, template: &Template) -> bool {
        let own = (callable.owner.key().into(), callable.name.clone());
        callable.of_trait.is_some()
            && template.text.contains(&format!("{}(", callable.name))
            && self.inherent_methods.contains(&own)
    }

    /// The template of a call to an impl's function, and whether its arguments choose the impl.
    fn associated(
        &self,
        callable: &Callable,
        instance: &Instance,
        inferable: &BTreeSet<Name>,
    ) -> Option<(Template, bool)> {
        let name = escape(&callable.name);
        let rest = |first| self.turbofish_and_arguments(callable, instance, inferable, first);
        let short_form = || match callable.has_receiver() {
            true => Some(format!("$0.{name}{}", rest(1))),
            false => {
                Some(format!("{}::{name}{}", self.owner(callable, instance, inferable)?, rest(0)))
            }
        };
        let Some(bound) = &instance.of_trait else {
            return Some((Template::new(short_form()?), false));
        };
        let needs_arguments = self.needs_trait_arguments(callable, instance, bound);
        if !needs_arguments && !self.is_ambiguous(callable, instance, bound) {
            let traits = vec![bound.key().into()];
            return Some((
                Template { traits, ..Template::new(short_form()?) },
                !bound.args.is_empty(),
            ));
        }
        let path = match (callable.has_receiver(), needs_arguments) {
            (true, true) => self.names.spell_in_expression(bound)?,
            (true, false) => self.names.mark(bound.key())?,
            (false, _) => {
                format!("<{} as {}>", self.names.spell(&instance.owner)?, self.names.spell(bound)?)
            }
        };
        Some((Template::new(format!("{path}::{name}{}", rest(0))), true))
    }

    fn needs_trait_arguments(&self, callable: &Callable, instance: &Instance, bound: &Ty) -> bool {
        let others = &instance.inputs[usize::from(callable.has_receiver())..];
        let values = || others.iter().filter(|input| !input.contains(&Ty::is_closure));
        let is_shown = |arg: &Ty| values().any(|input| input.contains(&|part| part == arg));
        let mut rivals = self.rivals(instance, bound);
        let is_settled = rivals.next().is_some_and(|only| {
            only.generics.params.iter().all(|param| only.owner.mentions(&param.name))
        }) && rivals.next().is_none();
        !is_settled && !bound.args.iter().all(is_shown)
    }

    /// Whether the short form might find another function: tests in one file share their imports.
    fn is_ambiguous(&self, callable: &Callable, instance: &Instance, bound: &Ty) -> bool {
        let (owner, name) = (instance.owner.without_references(), &callable.name);
        // The inherent methods of std's types are unknown here.
        let is_std = is_built_in(owner.key()) && !owner.key().starts_with("self::");
        let is_for_value =
            || self.impls_of(bound.key()).any(|block| block.owner.head == owner.head);
        let is_lent_twice = instance
            .inputs
            .first()
            .and_then(Ty::referent)
            .is_some_and(|it| it.referent().is_some());
        let is_for_reference = match instance.owner.head {
            Head::Exclusive => is_lent_twice || is_for_value(),
            _ => instance.owner.head == Head::Shared,
        };
        if is_std || is_for_reference {
            return true;
        }
        let is_common = PRELUDE_METHODS.split_whitespace().any(|method| method == &**name);
        let has_namesake = |key: &Name| {
            let mut impls = self.impls_of(key).map(|block| block.owner.without_references());
            &**key != bound.key() && impls.any(|it| it.head == owner.head || it.key().is_empty())
        };
        (is_common && !is_in_prelude(bound.key()))
            || self.inherent_methods.contains(&(owner.key().into(), name.clone()))
            || self.declaring_traits.get(name).is_some_and(|keys| keys.iter().any(has_namesake))
    }

    fn turbofish_and_arguments(
        &self,
        callable: &Callable,
        instance: &Instance,
        inferable: &BTreeSet<Name>,
        first: usize,
    ) -> String {
        if callable.facts.is_constant {
            return String::new();
        }
        let spell = |name: &Name| match lookup(&instance.arguments, name) {
            Some(ty) if !inferable.contains(name) => self.names.spell_loosely(ty),
            _ => "_".to_owned(),
        };
        let types: Vec<String> = callable.own_params.iter().map(spell).collect();
        let arguments = hole_list(first, callable.inputs.len());
        match types.iter().all(|ty| ty == "_") {
            true => format!("({arguments})"),
            false => format!("::<{}>({arguments})", types.join(", ")),
        }
    }

    /// `Self` as it stands before `::`.
    fn owner(
        &self,
        callable: &Callable,
        instance: &Instance,
        inferable: &BTreeSet<Name>,
    ) -> Option<String> {
        let is_inferred =
            |arg: &Ty| matches!(&arg.head, Head::Param(name) if inferable.contains(name));
        // The inputs of a trait's function say little about which impl is meant.
        let is_bare = !callable.owner.key().is_empty()
            && callable.of_trait.is_none()
            && callable.owner.args.iter().all(is_inferred);
        match is_bare.then(|| self.names.mark(instance.owner.key())).flatten() {
            Some(path) => Some(path),
            None => self.names.spell_in_expression(&instance.owner),
        }
    }

    fn fill_types(
        &self,
        template: &str,
        callable: &Callable,
        instance: &Instance,
        inferable: &BTreeSet<Name>,
    ) -> Option<String> {
        let mut pieces = template.split('?');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(char::is_alphanumeric);
            text += &match &piece[..piece.len() - rest.len()] {
                "" => "?".to_owned(),
                "Whole" => self.names.spell(&instance.owner)?,
                "Bare" => self.names.mark(instance.owner.key())?,
                "Self" => self.owner(callable, instance, inferable)?,
                name => self.names.spell(lookup(&instance.arguments, name)?)?,
            };
            text += rest;
        }
        Some(text)
    }
}

/// Adds the type parameters that a value of the type shows.
fn collect_params(ty: &Ty, into: &mut BTreeSet<Name>) {
    match &ty.head {
        Head::Param(name) => drop(into.insert(name.clone())),
        Head::Projection(_) | Head::FunctionPointer => {}
        _ => ty.args.iter().for_each(|arg| collect_params(arg, into)),
    }
}

/// The type parameters that the compiler finds from the arguments.
fn inferable_params(callable: &Callable, instance: &Instance) -> BTreeSet<Name> {
    let mut params = BTreeSet::new();
    callable.inputs.iter().for_each(|(_, ty)| collect_params(ty, &mut params));
    for predicate in &callable.generics.predicates {
        let Head::Param(name) = &predicate.ty.head else { continue };
        let is_closure = lookup(&instance.arguments, name).is_none_or(Ty::is_closure);
        if params.contains(name) && !is_closure {
            predicate.bound.bindings().for_each(|(_, ty)| collect_params(ty, &mut params));
        }
    }
    params
}

//! Turns a result that cannot be kept into one that can, by using it in the same expression.

use super::analysis::Analysis;
use super::callable::Callable;
use super::names::escape;
use super::solve::Instance;
use super::supply::{FORMATTER, Fragment, Place, hole_list, is_formatter};
use super::ty::{
    BOX, DEBUG, DISPLAY, Head, ITERATOR, OPTION, RESULT, STRING, Ty, VEC, is_built_in, is_subject,
};

/// An iterator may be endless.
pub const COLLECT: &str = ".take(32).collect::<Vec<_>>()";

/// A closure that returns a future that gives an iterator is as far as we go.
const MOST_STEPS: usize = 3;

type Driven = (Fragment, Ty);

impl Analysis {
    /// The whole expression for an instance, and its type.
    pub fn expression(
        &self,
        callable: &Callable,
        instance: &Instance,
        place: &Place,
    ) -> Option<Driven> {
        let mut call = self.call(callable, instance, place)?;
        if callable.facts.is_async {
            call = call.within("«self::block_on»($0)");
        }
        let (call, ty) = self.drive(call, instance.output.clone(), place, MOST_STEPS);
        if instance.inputs.iter().any(is_formatter) {
            let call = call.within(&format!("«self::with_formatter»(|{FORMATTER}| $0)"));
            return Some((call, Ty::tuple(vec![Ty::plain(STRING), ty])));
        }
        Some((call, ty))
    }

    fn drive(&self, value: Fragment, ty: Ty, place: &Place, steps: usize) -> Driven {
        if ty.head == Head::FunctionPointer && steps > 0 {
            let inputs = ty.args[0].args.iter().map(|ty| ("input", ty.clone())).collect();
            if let Some(call) = self.apply_to(&value, "", inputs, place) {
                return self.drive(call, ty.args[1].clone(), place, steps - 1);
            }
        }
        let object = boxed_object(&ty);
        let is_inert =
            |object: &Ty| object.args.iter().any(|it| it.is_call_bound() || is_future(it));
        if steps == 0 || (self.names.can_name(&ty, place.reach) && !object.is_some_and(is_inert)) {
            return (value, ty);
        }
        let driven = self
            .drive_payload(&value, &ty, place, steps)
            .or_else(|| self.drive_bounds(&value, object.unwrap_or(&ty), place))
            .or_else(|| self.drive_std(&value, &ty, place));
        match driven {
            Some((value, ty)) => self.drive(value, ty, place, steps - 1),
            None => (value, ty),
        }
    }

    fn drive_payload(
        &self,
        value: &Fragment,
        ty: &Ty,
        place: &Place,
        steps: usize,
    ) -> Option<Driven> {
        let payload = ty.args.first().filter(|_| matches!(ty.key(), OPTION | RESULT))?;
        let (inner, driven) =
            self.drive(Fragment::plain("value"), payload.clone(), place, steps - 1);
        let args = [std::slice::from_ref(&driven), &ty.args[1..]].concat();
        (driven != *payload).then(|| {
            (
                Fragment::compose("$0.map(|value| $1)", &[value.clone(), inner]),
                Ty::named(ty.key(), args),
            )
        })
    }

    /// Calls a closure, awaits a future, or calls the method that a trait of the subject is for.
    fn drive_bounds(&self, value: &Fragment, ty: &Ty, place: &Place) -> Option<Driven> {
        let mut bounds = ty.args.iter().filter(|_| matches!(ty.head, Head::Impl | Head::Dyn));
        bounds.find_map(|bound| {
            if is_future(bound) {
                return Some((
                    value.clone().within("«self::block_on»($0)"),
                    bound.bound_to("Output")?.clone(),
                ));
            }
            if bound.is_call_bound() {
                let inputs = bound.args[0].args.iter().map(|ty| ("input", ty.clone())).collect();
                return Some((
                    self.apply_to(value, "", inputs, place)?,
                    bound.bound_to("Output")?.clone(),
                ));
            }
            let def = self.world.traits.get(bound.key()).filter(|_| !is_built_in(bound.key()))?;
            let methods =
                def.functions.iter().filter(|f| f.has_receiver() && f.generics.params.is_empty());
            let method = methods.min_by_key(|method| method.facts.has_body)?;
            let mut arguments = def.generics.bind(bound.trait_args());
            arguments.push(("Self".into(), ty.clone()));
            let concrete = |declared: &Ty| self.normalise(&declared.substitute(&arguments));
            let inputs = method.inputs[1..].iter().map(|(name, ty)| Some((&**name, concrete(ty)?)));
            let name = format!(".{}", escape(&method.name));
            let mut call = self.apply_to(value, &name, inputs.collect::<Option<_>>()?, place)?;
            call.traits.push(bound.key().into());
            Some((call, concrete(&method.output)?))
        })
    }

    fn apply_to(
        &self,
        value: &Fragment,
        method: &str,
        inputs: Vec<(&str, Ty)>,
        place: &Place,
    ) -> Option<Fragment> {
        let mut parts = vec![value.clone()];
        for (name, ty) in &inputs {
            self.can_supply(ty, place.reach, place.depth).then_some(())?;
            parts.push(self.argument(ty, &place.part(name))?);
        }
        Some(Fragment::compose(&format!("$0{method}({})", hole_list(1, parts.len())), &parts))
    }

    fn drive_std(&self, value: &Fragment, ty: &Ty, place: &Place) -> Option<Driven> {
        let within = |template: &str, ty: Ty| Some((value.clone().within(template), ty));
        if let Some(item) = self.associated_type(ty, ITERATOR, "Item") {
            let (each, driven) = self.drive(Fragment::plain("item"), item.clone(), place, 1);
            if !self.names.can_name(&driven, place.reach) || !each.holes.is_empty() {
                return within("$0.take(32).count()", Ty::plain("usize"));
            }
            let map =
                if driven == item { String::new() } else { format!(".map(|item| {})", each.text) };
            return within(&format!("$0{map}{COLLECT}"), Ty::named(VEC, vec![driven]));
        }
        if let Some(output) = self.associated_type(ty, "std::future::Future", "Output") {
            return within("«self::block_on»($0)", output);
        }
        // The Debug text of another package's type changes with that package.
        let is_foreign =
            matches!(ty.head, Head::Named(_)) && !is_built_in(ty.key()) && !is_subject(ty.key());
        match () {
            () if self.implements(ty, DISPLAY) => within("$0.to_string()", Ty::plain(STRING)),
            () if matches!(ty.key(), OPTION | RESULT)
                || is_foreign
                || !self.implements(ty, DEBUG) =>
            {
                None
            }
            () => within("format!(\"{:?}\", $0)", Ty::plain(STRING)),
        }
    }
}

fn is_future(bound: &Ty) -> bool {
    bound.key() == "std::future::Future"
}

fn boxed_object(ty: &Ty) -> Option<&Ty> {
    match ty.key() {
        BOX | "std::pin::Pin" => boxed_object(ty.args.first()?),
        _ => (ty.head == Head::Dyn).then_some(ty),
    }
}

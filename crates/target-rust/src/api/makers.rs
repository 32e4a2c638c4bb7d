//! The callables that are no items but give values: constants, variants, literals, dependencies.

use std::collections::BTreeSet;

use super::callable::{Callable, Callee, Role};
use super::items;
use super::names::{escape, narrower};
use super::ty::{BOX, DEFAULT, Head, Name, OPTION, RESULT, STATIC, Ty, is_built_in, is_subject};
use super::world::{
    FieldDef, Impl, Parameter, Style, Template, TypeDef, VariantDef, Visibility, World,
};

/// A literal of a struct with more fields than this is hard to read.
const MOST_FIELDS_IN_FULL: usize = 4;

/// The traits through which a dependency's or a derived impl makes values.
const MAKING_TRAITS: [&str; 3] = [DEFAULT, "std::convert::From", "std::str::FromStr"];

pub fn list(world: &World) -> Vec<Callable> {
    let mut makers = Vec::new();
    for (key, def) in world.types.iter().filter(|(key, _)| !matches!(&***key, OPTION | RESULT)) {
        for variant in def.variants.iter().filter(|variant| !variant.hidden) {
            makers.extend(constructors(world, key, def, variant));
        }
    }
    for function in &world.makers {
        let template = function.template.clone().unwrap_or_default();
        let maker = Callable::new(function, Role::Maker, Callee::Template(template));
        makers.push(Callable { owner: function.output.clone(), ..maker });
    }
    for (key, function) in &world.values {
        if function.facts.is_constant || function.facts.is_for_tests || !is_subject(key) {
            let role = if is_subject(key) { Role::Maker } else { Role::Foreign };
            makers.push(Callable::new(function, role, Callee::Free(key.clone())));
        }
    }
    world.impls.iter().for_each(|block| makers.extend(from_impl(world, block)));
    makers.extend(boxed_objects(world));
    makers.retain(|maker| !maker.facts.is_unsafe);
    makers
}

/// `Shape::Circle { radius: $0 }`, or with `rest` a pattern or an update.
pub fn variant_text(path: &str, style: Style, fields: &[&FieldDef], rest: Option<&str>) -> String {
    let part = |(index, field): (usize, &&FieldDef)| match style {
        Style::Record => format!("{}: ${index}", escape(&field.name)),
        _ => format!("${index}"),
    };
    let parts = fields.iter().enumerate().map(part).chain(rest.map(str::to_owned));
    let parts = parts.collect::<Vec<_>>().join(", ");
    match style {
        Style::Unit if rest.is_none() => path.to_owned(),
        Style::Tuple => format!("{path}({parts})"),
        _ => format!("{path} {{ {parts} }}"),
    }
}

/// A maker from any implementor, for each `Box<dyn Trait>` and the like that the subject mentions.
fn boxed_objects(world: &World) -> Vec<Callable> {
    let own_impls = world.impls.iter().filter(|block| block.in_subject);
    let functions = own_impls.clone().flat_map(|block| &block.functions);
    let functions =
        functions.chain(world.values.iter().filter(|(key, _)| is_subject(key)).map(|(_, it)| it));
    let inputs = functions.flat_map(|function| &function.inputs).map(|(_, ty)| ty);
    let variants =
        world.types.iter().filter(|(key, _)| is_subject(key)).flat_map(|(_, def)| &def.variants);
    let fields = variants.flat_map(|variant| &variant.fields).map(|field| &field.ty);
    let mut pointers = BTreeSet::new();
    for ty in inputs.chain(fields).chain(own_impls.map(|block| &block.owner)) {
        ty.visit(&mut |part| pointers.extend(part.is_owned_object().then(|| part.erased())));
    }
    let maker = |pointer: Ty| {
        let mut params = BTreeSet::new();
        pointer.visit(&mut |part| {
            if let Head::Param(name) = &part.head {
                params.insert(name.clone());
            }
        });
        let bounds = pointer.args[0].args.iter().cloned().chain([Ty::bound(STATIC, Vec::new())]);
        let input = ("value".into(), Ty::new(Head::Impl, bounds.collect()));
        let path =
            if pointer.key() == BOX { "Box".to_owned() } else { format!("«{}»", pointer.key()) };
        let template = Template::new(format!("{path}::new($0) as ?Whole"));
        let mut maker = Callable::helper("boxed", template, vec![input], pointer);
        maker.generics.params.extend(params.iter().map(|name| Parameter::new(name)));
        maker.key = format!("{:#} {}", maker.output, maker.key);
        maker
    };
    pointers.into_iter().map(maker).collect()
}

fn from_impl(world: &World, block: &Impl) -> Vec<Callable> {
    let makes = block.of_trait.as_ref().is_none_or(|bound| MAKING_TRAITS.contains(&bound.key()));
    let role = if block.in_subject { Role::Maker } else { Role::Foreign };
    let wanted = block.functions.iter().filter(|function| match block.in_subject {
        true if !block.derived && !function.facts.is_for_tests => {
            function.facts.is_constant && block.of_trait.is_none()
        }
        _ => makes && !function.facts.deprecated,
    });
    wanted.flat_map(|function| items::of_impl(world, block, function, role)).collect()
}

fn constructors(world: &World, key: &Name, def: &TypeDef, variant: &VariantDef) -> Vec<Callable> {
    let lifetimes = Vec::from_iter(world.with_lifetime.contains(key).then(|| "'*".into()));
    let ty = Ty::with_lifetimes(Head::Named(key.clone()), def.generics.as_args(), lifetimes);
    // A literal cannot state a default that has no spelling, so its surroundings must.
    let first_default = def.generics.params.first().and_then(|param| param.default.as_ref());
    let hides_default = first_default.is_some_and(|ty| matches!(ty.head, Head::Unsupported(_)));
    let owner = if hides_default { "?Bare" } else { "?Self" };
    let path =
        if def.is_enum { format!("{owner}::{}", escape(&variant.name)) } else { owner.into() };
    let inside = Visibility::Within(super::ty::crate_of(key).into());
    let widest = if variant.open { inside } else { Visibility::Public };
    let visibility = variant.fields.iter().fold(widest, |v, field| narrower(&v, &field.visibility));
    let build = |fields: &[&FieldDef], rest: Option<&str>| {
        let input = |field: &&FieldDef| match variant.style {
            Style::Record => (field.name.clone(), field.ty.clone()),
            _ => (heck::AsSnakeCase(&*variant.name).to_string().into(), field.ty.clone()),
        };
        let text = variant_text(&path, variant.style, fields, rest);
        let template = Template::new(match hides_default {
            true => format!("«std::convert::identity»::<?Whole>({text})"),
            false => text,
        });
        let mut maker = Callable::helper(
            &variant.name,
            template,
            fields.iter().map(input).collect(),
            ty.clone(),
        );
        maker.generics.extend(&def.generics);
        maker.change_types(&|part| part.substitute(&[("Self".into(), ty.clone())]));
        maker.key = format!("{key} {}", maker.key);
        maker.facts.deprecated = def.deprecated || variant.deprecated;
        maker.visibility = visibility.clone();
        // Private fields may guard an invariant.
        let is_guarded = visibility != Visibility::Public && !def.is_enum;
        Callable { role: if is_guarded { Role::LastResort } else { Role::Maker }, ..maker }
    };
    let fields: Vec<&FieldDef> = variant.fields.iter().collect();
    let mut makers = vec![build(&fields, None)];
    let is_default = |block: &Impl| {
        block.owner.key() == &**key && block.of_trait.as_ref().is_some_and(|it| it.key() == DEFAULT)
    };
    let is_big =
        !def.is_enum && variant.style == Style::Record && fields.len() > MOST_FIELDS_IN_FULL;
    if is_big && !is_built_in(key) && world.impls.iter().any(is_default) {
        makers.extend(fields.iter().map(|field| build(&[field], Some("..Default::default()"))));
    }
    makers
}

//! Lists the subject's functions as items, each with the callables that run it.

use std::collections::BTreeMap;

use heck::ToSnakeCase;
use testwright_model::{Item, ItemId};

use super::analysis::Analysis;
use super::callable::{Callable, Callee, Role, short_name};
use super::ty::{Head, Name, Ty, is_built_in, is_subject, last_segment, lookup};
use super::world::{Facts, Function, Impl, Parameter, Predicate, Visibility, World};

/// Gives the ways in which a test calls an item, from the plain ones.
type Adapt<'a> = &'a dyn Fn(Vec<Callable>) -> Vec<Callable>;

/// Items come in the order of the source. `public` is left for the caller to settle.
pub fn list(analysis: &Analysis, adapt: Adapt) -> (Vec<Item>, Vec<Callable>) {
    let world = &analysis.world;
    let mut found = Found { modules: modules_by_file(world), entries: Vec::new(), adapt };
    for (key, function) in world.values.iter().filter(|(key, _)| is_subject(key)) {
        let callable = Callable::new(function, Role::Maker, Callee::Free(key.clone()));
        found.add(function.name.to_string(), Some(key), function, vec![callable]);
    }
    for block in world.impls.iter().filter(|block| block.in_subject && !block.derived) {
        for function in &block.functions {
            let name = format!("{}::{}", short_name(&block.owner), function.name);
            found.add(
                name,
                home_of(world, block, function),
                function,
                of_impl(world, block, function, Role::Maker),
            );
        }
    }
    for (key, def) in world.traits.iter().filter(|(key, _)| is_subject(key)) {
        for function in &def.functions {
            let name = format!("{}::{}", last_segment(key), function.name);
            let callable = of_trait(world, key, function, Callee::Provided);
            found.add(name, Some(key), function, vec![callable]);
        }
    }
    add_methods_of_aliases(analysis, &mut found);
    found.into_tables()
}

/// A crate may offer its API as aliases of a dependency's wrapper around its own types, together
/// with that dependency's trait. The trait's methods are then the way to its code.
fn add_methods_of_aliases(analysis: &Analysis, found: &mut Found) {
    let Analysis { world, names, .. } = analysis;
    let is_foreign = |key: &str| !is_subject(key) && !is_built_in(key);
    let is_exported = |key: &str| names.mark(key).is_some_and(|path| path.starts_with("«crate::"));
    let exported = world.traits.iter().filter(|(key, _)| is_foreign(key) && is_exported(key));
    for (key, def) in exported.filter(|(_, def)| def.generics.params.is_empty()) {
        for (alias_key, alias) in world.aliases.iter().filter(|(key, _)| is_subject(key)) {
            let is_wrapper = is_foreign(alias.ty.key()) && alias.ty.mentions_subject();
            let (owner, bound) = (alias.ty.erased(), Ty::bound(key, Vec::new()));
            if !is_wrapper || !alias.params.is_empty() || !analysis.holds(&owner, &bound) {
                continue;
            }
            for method in &def.functions {
                let facts =
                    Facts { span: alias.span.clone(), has_body: true, ..method.facts.clone() };
                let method = Function { facts, ..method.clone() };
                let callable = Callable::new(&method, Role::Maker, Callee::Associated);
                let mut callable = callable.owned_by(&owner, Some(&bound), &def.generics);
                let name = format!("{}::{}", last_segment(alias_key), method.name);
                callable.label = name.to_snake_case();
                found.add(name, Some(alias_key), &method, vec![callable]);
            }
        }
    }
}

/// The ways to run one function of an impl.
pub fn of_impl(world: &World, block: &Impl, function: &Function, role: Role) -> Vec<Callable> {
    let mut callables = std_forms(world, block, &function.name, role);
    if callables.is_empty() {
        callables.push(Callable::new(function, role, Callee::Associated));
    }
    let place = |callable: Callable| {
        let mut callable =
            callable.owned_by(&block.owner, block.of_trait.as_ref(), &block.generics);
        callable.change_types(&|ty| with_own_associated_types(ty, block));
        callable.facts = function.facts.clone();
        let declared = block.of_trait.as_ref().and_then(|bound| world.traits.get(bound.key()));
        let declared =
            declared.and_then(|def| def.functions.iter().find(|f| f.name == function.name));
        if let Some(declared) = declared {
            callable.facts.deprecated |= declared.facts.deprecated;
            callable.facts.documents_panic |= declared.facts.documents_panic;
            callable.visibility = declared.visibility.clone();
        }
        callable
    };
    callables.into_iter().map(place).collect()
}

/// A trait's method, with `Self` as one more type parameter.
pub fn of_trait(world: &World, key: &Name, function: &Function, callee: Callee) -> Callable {
    let mut generics = world.traits[key].generics.clone();
    let (owner, bound) = (Ty::param("Self"), Ty::bound(key, generics.as_args()));
    generics.params.insert(0, Parameter::new("Self"));
    generics.predicates.insert(0, Predicate { ty: owner.clone(), bound: bound.clone() });
    Callable::new(function, Role::Maker, callee).owned_by(&owner, Some(&bound), &generics)
}

/// What the std table gives for a method of one of its traits.
fn std_forms(world: &World, block: &Impl, method: &str, role: Role) -> Vec<Callable> {
    let Some(bound) = &block.of_trait else { return Vec::new() };
    let Some(def) = world.traits.get(bound.key()) else { return Vec::new() };
    let arguments = def.generics.bind(bound.trait_args());
    let forms = def.functions.iter().filter(|form| &*form.name == method);
    let callable = |form: &Function| {
        let mut callable = Callable::new(form, role, Callee::Template(form.template.clone()?));
        callable.change_types(&|ty| ty.substitute(&arguments));
        Some(callable)
    };
    forms.filter_map(callable).collect()
}

/// Resolving `Self::Output` early lets the function be found as a producer of that type.
fn with_own_associated_types(ty: &Ty, block: &Impl) -> Ty {
    let own_trait = block.of_trait.as_ref().map(Ty::key);
    ty.rewrite(&mut |part| match &part.head {
        Head::Projection(name)
            if part.args[0] == block.owner && Some(part.args[1].key()) == own_trait =>
        {
            let own_type = [("Self".into(), block.owner.clone())];
            lookup(&block.associated, name).map(|ty| ty.substitute(&own_type))
        }
        _ => None,
    })
}

struct Found<'a> {
    modules: BTreeMap<&'a str, &'a str>,
    entries: Vec<(Item, Vec<Callable>)>,
    adapt: Adapt<'a>,
}

impl Found<'_> {
    fn add(&mut self, name: String, key: Option<&Name>, function: &Function, ways: Vec<Callable>) {
        let facts = &ways[0].facts;
        if !function.facts.has_body || function.facts.is_for_tests {
            return;
        }
        let by_key = key.and_then(|key| key.rsplit_once("::")).map(|(module, _)| module);
        let module = by_key.or(self.modules.get(facts.span.file.as_str()).copied());
        let item = Item {
            name,
            module: module.and_then(|key| key.strip_prefix("crate::")).unwrap_or("").to_owned(),
            span: facts.span.clone(),
            public: ways[0].visibility == Visibility::Public,
            signature: String::new(),
            dotted: false,
            documents_panic: facts.documents_panic,
            uncallable: None,
        };
        self.entries.push((item, (self.adapt)(ways)));
    }

    fn into_tables(mut self) -> (Vec<Item>, Vec<Callable>) {
        self.entries.sort_by(|(a, _), (b, _)| a.span.cmp(&b.span));
        let (mut items, mut callables) = (Vec::new(), Vec::new());
        for (item, ways) in self.entries {
            let role = Role::Item(ItemId::new(items.len()));
            callables.extend(ways.into_iter().map(|callable| Callable { role, ..callable }));
            items.push(item);
        }
        (items, callables)
    }
}

/// The key of the impl's type, if that is defined in the same file, perhaps in an inline module.
fn home_of<'a>(world: &World, block: &'a Impl, function: &Function) -> Option<&'a Name> {
    let Head::Named(key) = &block.owner.head else { return None };
    let module = world.modules.get(key.rsplit_once("::")?.0)?;
    (is_subject(key) && module.file == function.facts.span.file).then_some(key)
}

/// rustdoc does not say which module holds an impl, so otherwise its file decides.
fn modules_by_file(world: &World) -> BTreeMap<&str, &str> {
    let own = world.modules.iter().filter(|(key, _)| &***key == "crate" || is_subject(key));
    own.rev().map(|(key, module)| (module.file.as_str(), &**key)).collect()
}

//! Decides which instances the catalog gets: one for each item, then variations, then helpers.

use testwright_model::{Item, Reason, ScopeId};

use super::analysis::Analysis;
use super::builder::Builder;
use super::callable::Callable;
use super::graph::DEEPEST_VALUE;
use super::names::Reach;
use super::solve::{Request, StandIn};
use super::ty::{Head, Ty};
use super::variations::Variations;

/// Variations may bring the catalog up to this size, or add a quarter to a larger one. Each
/// function costs about 3 ms of compiling.
const ROOMY_SIZE: usize = 1600;

pub fn fill<'a>(analysis: &'a Analysis, items: &mut [Item], private: bool) -> Builder<'a> {
    let mut builder = Builder::new(analysis);
    let mut varied = Vec::new();
    let reaches: &[Reach] =
        if private { &[Reach::Public, Reach::Inside] } else { &[Reach::Public] };
    let of_items = analysis.callables.chunk_by(|a, b| a.role == b.role);
    for (ways, item) in of_items.zip(items) {
        let is_main =
            item.name == "main" && item.module.is_empty() && analysis.names.dialect.is_binary;
        let is_allowed = !ways[0].facts.is_unsafe && !is_main;
        let mut scopes = Vec::new();
        for callable in ways.iter().filter(|_| is_allowed) {
            let added = reaches.iter().find_map(|reach| add_first(&mut builder, callable, *reach));
            scopes.extend(added.as_ref().map(|(scope, _)| *scope));
            varied.extend(added.map(|(_, variations)| variations));
        }
        item.public = scopes.contains(&ScopeId::PUBLIC) || is_public(analysis, &ways[0]);
        item.uncallable = match () {
            () if is_main => Some(Reason::new("main", "it is the program's entry point")),
            () if scopes.is_empty() => Some(reason(analysis, &ways[0], item.public, private)),
            () => None,
        };
    }
    let size = ROOMY_SIZE.max(builder.functions.len() * 5 / 4);
    let (first, second): (Vec<_>, Vec<_>) = varied.into_iter().partition(Variations::is_urgent);
    for mut round in [first, second] {
        while !round.is_empty() {
            round.retain_mut(|each| builder.functions.len() < size && each.add_next(&mut builder));
        }
    }
    builder.add_sender();
    builder.add_helpers(private);
    builder.add_roles();
    builder
}

fn add_first<'a>(
    builder: &mut Builder<'a>,
    callable: &'a Callable,
    reach: Reach,
) -> Option<(ScopeId, Variations<'a>)> {
    let analysis = builder.analysis;
    analysis.is_visible(callable, reach).then_some(())?;
    let usual = Request::new(reach, Some(DEEPEST_VALUE));
    let scripted = || {
        analysis.instantiate(callable, &Request { stand_in: StandIn::Scripted, ..usual.clone() })
    };
    let instance = analysis.instantiate(callable, &usual).or_else(scripted)?;
    let position = builder.add(callable, &instance, reach)?;
    let function = &builder.functions[position];
    // Another item with the same expression is the one that the compiler would pick.
    (function.item == callable.item())
        .then(|| (function.scope, Variations::new(analysis, callable, &instance, reach)))
}

fn is_public(analysis: &Analysis, callable: &Callable) -> bool {
    let is_secret =
        |ty: &Ty| !ty.key().is_empty() && !analysis.names.can_name_key(ty.key(), Reach::Public);
    analysis.is_visible(callable, Reach::Public)
        && !callable.owner.contains(&is_secret)
        && !callable.of_trait.as_ref().is_some_and(|bound| bound.contains(&is_secret))
}

fn reason(analysis: &Analysis, callable: &Callable, is_public: bool, private: bool) -> Reason {
    if callable.facts.is_unsafe {
        return Reason::new("unsafe", "tests contain no unsafe code");
    }
    if !is_public && !private {
        return Reason::new("private", "it is not part of the public API");
    }
    let reach = if private { Reach::Inside } else { Reach::Public };
    let owner = callable.owner.without_references().key();
    let mut keys = callable.needed_keys().chain([owner]);
    if let Some(key) = keys.find(|key| !analysis.names.has_route(key)) {
        let name = super::ty::last_segment(key);
        return Reason::new("unsupported", format!("no path leads to `{name}`"));
    }
    if !analysis.is_visible(callable, reach) || !analysis.names.can_name_key(owner, reach) {
        return Reason::new("inline-module", "only an inline module sees it");
    }
    let Some(instance) = analysis.instantiate(callable, &Request::new(reach, None)) else {
        return Reason::new("no-instance", explain_bounds(analysis, callable, reach));
    };
    let mut inputs = callable.inputs.iter().map(|(name, _)| name).zip(&instance.inputs);
    match inputs.find(|(_, ty)| !analysis.can_supply(ty, reach, DEEPEST_VALUE)) {
        Some((name, ty)) if ty.contains(&|part| matches!(part.head, Head::Unsupported(_))) => {
            Reason::new("unsupported", format!("`{name}` is {ty}"))
        }
        Some((name, ty)) => {
            let cause = analysis.explain_lack(ty, reach, &mut Vec::new());
            Reason::new("no-value", format!("`{name}` needs `{ty}`; {cause}"))
        }
        None => Reason::new("unsupported", "no one place sees all that a call would name"),
    }
}

/// Names the first bound that cannot be met together with those before it.
fn explain_bounds(analysis: &Analysis, callable: &Callable, reach: Reach) -> String {
    let mut partial = callable.clone();
    partial.generics.predicates.clear();
    let request = Request::new(reach, None);
    if analysis.instantiate(&partial, &request).is_none() {
        return match &callable.callee {
            super::callable::Callee::Provided => "no implementor uses this default body".to_owned(),
            _ => "its associated types cannot be resolved".to_owned(),
        };
    }
    let breaking = callable.generics.predicates.iter().find(|predicate| {
        partial.generics.predicates.push((*predicate).clone());
        analysis.instantiate(&partial, &request).is_none()
    });
    breaking.map_or_else(String::new, |it| match it.ty.is_anonymous() {
        true => format!("no type was found for `impl {}`", it.bound),
        false => format!("no type was found for `{}: {}`", it.ty, it.bound),
    })
}

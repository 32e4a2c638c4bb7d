//! The harness's source as lines, each of which can be left out if the compiler refuses it.

use std::collections::BTreeSet;

use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::visit_mut::{self, VisitMut};
use testwright_model::{FunctionId, Mode, ScopeId, Shape, TypeId};

use super::{decoders, thunks, viewers};
use crate::catalog::Catalog;
use crate::code::Code;

/// The module that is appended to each scope's file.
pub const SCOPE_MODULE: &str = "__testwright";
/// The module, appended to the crate root, that all scopes and the harness's own crate share.
pub const SHARED_MODULE: &str = "__testwright_shared";

/// What stands or falls as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    Thunk(FunctionId),
    Decoder(TypeId),
    Viewer(TypeId),
    Support(String),
    /// The `extern crate` item through which paths into this crate go.
    Crate(String),
    Scope(ScopeId),
}

#[derive(Clone, Debug)]
pub struct Line {
    pub part: Part,
    pub scope: ScopeId,
    pub text: String,
    /// It is refused if any of these is.
    pub needs: BTreeSet<Part>,
}

/// The lines for the usable functions, for the types that those take and give, and for the
/// supports that any of these name.
pub fn all(catalog: &Catalog) -> Vec<Line> {
    let api = &catalog.api;
    let mut lines = Vec::new();
    let (mut built, mut viewed) = (Vec::new(), Vec::new());
    for (id, function) in api.usable_functions() {
        lines.push(thunks::line(catalog, id));
        built.extend(function.params.iter().map(|param| param.ty));
        let changed = function.params.iter().filter(|param| param.mode == Mode::Exclusive);
        let results = [function.returns.value].into_iter().chain(function.returns.error);
        let seen = changed.map(|param| param.ty).chain(results);
        viewed.extend(seen.filter(|ty| can_name(catalog, function.scope, *ty)));
    }
    let built = with_parts(catalog, built, |ty| api[ty].literal);
    lines.extend(built.into_iter().map(|ty| decoders::line(catalog, ty)));
    let viewed = with_parts(catalog, viewed, |ty| viewers::exists(catalog, ty));
    lines.extend(viewed.into_iter().map(|ty| viewers::line(catalog, ty)));
    add_supports(catalog, &mut lines);
    lines
}

pub fn can_name(catalog: &Catalog, scope: ScopeId, ty: TypeId) -> bool {
    let syntax = &catalog.types[ty.index()];
    syntax.name.is_some() && catalog.api.lies_within(scope, syntax.scope)
}

/// The types that a value of this shape is made of.
pub fn parts_of(shape: &Shape) -> Vec<TypeId> {
    match shape {
        Shape::List { element: part, .. } | Shape::Reference { target: part, .. } => vec![*part],
        Shape::Variants(variants) => {
            variants.iter().flat_map(|variant| &variant.fields).map(|field| field.ty).collect()
        }
        _ => Vec::new(),
    }
}

/// Spells code for one line, and notes what the line thereby needs.
///
/// Every path starts at a name that the generated module declares itself, so it means the same in
/// every edition, with or without `std`, and whatever the subject calls its own items.
pub struct Speller<'a> {
    pub catalog: &'a Catalog,
    scope: ScopeId,
    needs: BTreeSet<Part>,
}

impl<'a> Speller<'a> {
    pub fn new(catalog: &'a Catalog, scope: ScopeId) -> Self {
        Self { catalog, scope, needs: BTreeSet::new() }
    }

    pub fn code(&mut self, code: &Code, hole: impl FnMut(usize) -> String) -> String {
        code.expand(|path| self.path(path), hole)
    }

    pub fn can_name(&self, ty: TypeId) -> bool {
        can_name(self.catalog, self.scope, ty)
    }

    /// The type's name, or `_` if it has none here.
    pub fn type_name(&mut self, ty: TypeId) -> String {
        match &self.catalog.types[ty.index()].name {
            Some(name) if self.can_name(ty) => self.code(name, |_| String::new()),
            _ => "_".to_owned(),
        }
    }

    pub fn path(&mut self, path: &str) -> String {
        let (root, rest) = path.split_at(path.find("::").unwrap_or(path.len()));
        match root {
            "crate" if self.scope == ScopeId::PUBLIC => format!("self::__subject{rest}"),
            "crate" => path.to_owned(),
            "self" => self.support_module(rest.split("::").nth(1).unwrap_or_default()) + rest,
            _ => {
                self.needs.insert(Part::Crate(root.to_owned()));
                format!("self::{}{rest}", crate_alias(root))
            }
        }
    }

    pub fn need(&mut self, part: Part) {
        self.needs.insert(part);
    }

    /// Makes the statements the body of a function that is handed the runtime's `__it`.
    pub fn finish(self, part: Part, statements: &str) -> Line {
        let (role, handle) = match part {
            Part::Viewer(_) => ("Viewer", "View"),
            _ => ("Thunk", "Frame"),
        };
        let name = part.type_name();
        // `inline` leaves the code of a private scope to the harness's crate, which is quicker to
        // compile because it is not optimised.
        let text = format!(
            "pub struct {name}; #[automatically_derived] impl self::__runtime::{role} for {name} \
             {{ #[inline] fn run(__it: &mut self::__runtime::{handle}) {{ {statements} }} }}"
        );
        self.into_line(part, text)
    }

    fn into_line(mut self, part: Part, text: String) -> Line {
        self.needs.insert(Part::Scope(self.scope));
        self.needs.remove(&part);
        Line { part, scope: self.scope, text, needs: self.needs }
    }

    fn support_module(&mut self, name: &str) -> String {
        self.needs.insert(Part::Support(name.to_owned()));
        let support = self.catalog.supports.iter().find(|support| support.name == name);
        let home = support.map_or(ScopeId::PUBLIC, |support| support.scope);
        if home == ScopeId::PUBLIC {
            return "self::__shared".to_owned();
        }
        let depth = |scope: ScopeId| {
            let module = &self.catalog.scopes[scope.index()].module;
            module.split("::").filter(|name| !name.is_empty()).count()
        };
        "super::".repeat(1 + depth(self.scope).saturating_sub(depth(home))) + SCOPE_MODULE
    }
}

impl Part {
    /// The generated type that carries the part's function.
    pub fn type_name(&self) -> String {
        match self {
            Self::Thunk(function) => format!("__Thunk{}", function.0),
            Self::Decoder(ty) => format!("__Decoder{}", ty.0),
            Self::Viewer(ty) => format!("__Viewer{}", ty.0),
            Self::Scope(scope) => format!("__Scope{}", scope.0),
            Self::Support(name) | Self::Crate(name) => name.clone(),
        }
    }
}

pub fn crate_alias(name: &str) -> String {
    format!("__crate_{}", name.trim_start_matches("r#"))
}

fn with_parts(
    catalog: &Catalog,
    mut pending: Vec<TypeId>,
    wanted: impl Fn(TypeId) -> bool,
) -> BTreeSet<TypeId> {
    let mut found = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        if wanted(ty) && found.insert(ty) {
            let scope = catalog.types[ty.index()].scope;
            let parts = parts_of(&catalog.api[ty].shape).into_iter();
            pending.extend(parts.filter(|part| can_name(catalog, scope, *part)));
        }
    }
    found
}

fn add_supports(catalog: &Catalog, lines: &mut Vec<Line>) {
    let mut pending: Vec<Part> = lines.iter().flat_map(|line| &line.needs).cloned().collect();
    let mut seen = BTreeSet::new();
    while let Some(part) = pending.pop() {
        let Part::Support(name) = &part else { continue };
        let support = catalog.supports.iter().find(|support| support.name == *name);
        let Some(support) = support.filter(|_| seen.insert(part.clone())) else { continue };
        let mut speller = Speller::new(catalog, support.scope);
        let definition = speller
            .code(catalog.in_harness.get(name).unwrap_or(&support.definition), |_| String::new());
        let line = speller.into_line(part, publish(&definition, support.scope));
        pending.extend(line.needs.iter().cloned());
        lines.push(line);
    }
}

/// A test file holds its supports itself, but thunks use them from other modules and crates.
fn publish(definition: &str, scope: ScopeId) -> String {
    struct Publisher(syn::Visibility);

    impl VisitMut for Publisher {
        fn visit_visibility_mut(&mut self, visibility: &mut syn::Visibility) {
            *visibility = self.0.clone();
        }

        fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
            if item.trait_.is_none() {
                visit_mut::visit_item_impl_mut(self, item);
            }
        }

        fn visit_variant_mut(&mut self, _: &mut syn::Variant) {}

        fn visit_block_mut(&mut self, _: &mut syn::Block) {}
    }

    let Ok(mut file) = syn::parse_file(definition) else { return definition.to_owned() };
    let visibility = match scope {
        ScopeId::PUBLIC => syn::parse_quote!(pub),
        _ => syn::parse_quote!(pub(super)),
    };
    Publisher(visibility).visit_file_mut(&mut file);
    file.into_token_stream().to_string()
}

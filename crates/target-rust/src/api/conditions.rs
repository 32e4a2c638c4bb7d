//! Finds the `#[cfg]` conditions of items, which their tests must repeat. rustdoc drops them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use quote::ToTokens;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Meta, Token, UseTree, parse_quote};

use crate::catalog::{Catalog, Conditions};
use crate::project::Unit;

/// With those that start with `target_`. `test` differs between a test and the code that it calls,
/// and a name of the project's own would make the compiler warn unless the project declares it.
const COPIED: [&str; 8] =
    ["unix", "windows", "debug_assertions", "panic", "miri", "feature", "doc", "docsrs"];

/// Features that must be on are left to the gate of the whole suite, and documentation runs no test.
const NEEDLESS: [&str; 3] = ["feature", "doc", "docsrs"];

/// Predicates that must all hold.
type All = BTreeSet<String>;

#[derive(Default)]
struct Scan {
    file: String,
    module: String,
    /// Those of the enclosing items.
    current: All,
    modules: BTreeMap<String, All>,
    /// Each with its file and its lines.
    functions: Vec<(String, usize, usize, All)>,
    /// One entry for each declaration of the name.
    names: BTreeMap<String, BTreeSet<All>>,
    /// The same for each `pub use` of it.
    exports: BTreeMap<String, BTreeSet<All>>,
    /// The name of the item that is being read.
    owner: String,
    /// The variants, fields, constants and methods with conditions of their own, by their owner and name.
    members: BTreeMap<String, BTreeMap<String, All>>,
}

pub fn read(unit: &Unit, catalog: &Catalog) -> Conditions {
    let mut scan = Scan::default();
    // Parents come first, so a module's own conditions are known by the time of its file.
    for scope in &catalog.scopes {
        let Some(file) = &scope.file else { continue };
        let text = fs::read_to_string(unit.package_root.join(file)).unwrap_or_default();
        let Ok(syntax) = syn::parse_file(&text) else { continue };
        (scan.file, scan.module) = (file.clone(), scope.module.clone());
        scan.current = scan.modules.get(&scope.module).cloned().unwrap_or_default();
        scan.within(&syntax.attrs, |scan| visit::visit_file(scan, &syntax));
    }
    let of_item = |item: &testwright_model::Item| {
        let line = item.span.end_line as usize;
        let holds_it = |(file, first, last, _): &&(String, usize, usize, All)| {
            *file == item.span.file && (*first..=*last).contains(&line)
        };
        scan.functions.iter().filter(holds_it).flat_map(|it| it.3.iter().cloned()).collect()
    };
    let items = catalog.api.items.iter().map(of_item).collect();
    // A name with several declarations is taken to exist in every build.
    let of_name = |(name, declarations): (String, BTreeSet<All>)| {
        let [only] = <[All; 1]>::try_from(Vec::from_iter(declarations)).ok()?;
        (!only.is_empty()).then_some((name, only))
    };
    let mut names: BTreeMap<String, All> = BTreeMap::new();
    for (name, all) in scan.names.into_iter().chain(scan.exports).filter_map(of_name) {
        names.entry(name).or_default().extend(all);
    }
    Conditions { items, names, members: scan.members }
}

impl Scan {
    fn within(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let outer = self.current.clone();
        let gates = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        self.current
            .extend(gates.filter_map(|gate| gate.parse_args().ok()).flat_map(worth_copying));
        visit(self);
        self.current = outer;
    }

    fn declare(&mut self, name: &syn::Ident) {
        self.names.entry(name.to_string()).or_default().insert(self.current.clone());
    }

    /// Of two members with one name, only what both ask is certain.
    fn declare_member(&mut self, name: &syn::Ident, attributes: &[Attribute]) {
        let outer = self.current.clone();
        self.within(attributes, |scan| {
            if scan.current != outer {
                let members = scan.members.entry(scan.owner.clone()).or_default();
                let known = members.entry(name.to_string()).or_insert_with(|| scan.current.clone());
                known.retain(|predicate| scan.current.contains(predicate));
            }
        });
    }

    fn note_lines(&mut self, node: &impl Spanned) {
        if !self.current.is_empty() {
            let (first, last) = (node.span().start().line, node.span().end().line);
            self.functions.push((self.file.clone(), first, last, self.current.clone()));
        }
    }

    fn export(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.export(&path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.export(tree)),
            UseTree::Rename(renamed) => self.declare(&renamed.rename),
            UseTree::Name(name) => {
                self.exports
                    .entry(name.ident.to_string())
                    .or_default()
                    .insert(self.current.clone());
            }
            UseTree::Glob(_) => {}
        }
    }

    /// Those of `cfg_if!`, each of which also needs the ones before it to be left out.
    fn enter_branches(&mut self, call: &syn::Macro) {
        let is_it = call.path.segments.last().is_some_and(|it| it.ident == "cfg_if");
        let mut passed: Vec<Attribute> = Vec::new();
        for (predicate, items) in
            call.parse_body_with(branches).into_iter().flatten().filter(|_| is_it)
        {
            let own = predicate.iter().map(|it| parse_quote!(#[cfg(#it)]));
            let gates = Vec::from_iter(passed.iter().cloned().chain(own));
            self.within(&gates, |scan| items.iter().for_each(|item| scan.visit_item(item)));
            passed.extend(predicate.map(|it| parse_quote!(#[cfg(not(#it))])));
        }
    }

    fn enter(&mut self, module: &syn::ItemMod) {
        let separator = if self.module.is_empty() { "" } else { "::" };
        let path = format!("{}{separator}{}", self.module, module.ident);
        // Of two declarations, as with `#[path]` for each platform, only what both ask is certain.
        let known = self.modules.entry(path.clone()).or_insert_with(|| self.current.clone());
        known.retain(|predicate| self.current.contains(predicate));
        let outer = std::mem::replace(&mut self.module, path);
        visit::visit_item_mod(self, module);
        self.module = outer;
    }
}

impl Visit<'_> for Scan {
    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item::{Const, Enum, Fn, Impl, Macro, Mod, Static, Struct, Trait, Type, Use};
        let (attributes, name) = match item {
            Const(it) => (&it.attrs, Some(&it.ident)),
            Enum(it) => (&it.attrs, Some(&it.ident)),
            Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Static(it) => (&it.attrs, Some(&it.ident)),
            Struct(it) => (&it.attrs, Some(&it.ident)),
            Trait(it) => (&it.attrs, Some(&it.ident)),
            Type(it) => (&it.attrs, Some(&it.ident)),
            Impl(it) => (&it.attrs, None),
            Macro(it) => (&it.attrs, None),
            Mod(it) => return self.within(&it.attrs, |scan| scan.enter(it)),
            Use(it) if it.vis != syn::Visibility::Inherited => {
                return self.within(&it.attrs, |scan| scan.export(&it.tree));
            }
            _ => return,
        };
        self.within(attributes, |scan| {
            name.into_iter().for_each(|name| scan.declare(name));
            scan.owner = name.map(ToString::to_string).unwrap_or_default();
            scan.note_lines(item);
            visit::visit_item(scan, item);
            if let Macro(call) = item {
                scan.enter_branches(&call.mac);
            }
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        if let syn::Type::Path(ty) = &*block.self_ty
            && let Some(last) = ty.path.segments.last()
        {
            self.owner = last.ident.to_string();
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.declare_member(&constant.ident, &constant.attrs);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.within(&function.attrs, |scan| scan.note_lines(function));
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        self.declare_member(&function.sig.ident, &function.attrs);
        self.within(&function.attrs, |scan| scan.note_lines(function));
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.declare_member(&variant.ident, &variant.attrs);
        visit::visit_variant(self, variant);
    }

    fn visit_field(&mut self, field: &syn::Field) {
        field.ident.iter().for_each(|name| self.declare_member(name, &field.attrs));
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}

/// Reads `if #[cfg(a)] { … } else if #[cfg(b)] { … } else { … }`.
fn branches(input: ParseStream) -> syn::Result<Vec<(Option<Meta>, Vec<syn::Item>)>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        input.parse::<Option<Token![else]>>()?;
        input.parse::<Option<Token![if]>>()?;
        let predicate =
            Attribute::parse_outer(input)?.first().map(Attribute::parse_args).transpose()?;
        let body;
        syn::braced!(body in input);
        all.push((predicate, body.parse::<syn::File>()?.items));
    }
    Ok(all)
}

/// The parts of an `all` are judged one by one.
fn worth_copying(predicate: Meta) -> Vec<String> {
    if let Meta::List(list) = &predicate
        && list.path.is_ident("all")
    {
        return parts_of(list).into_iter().flatten().flat_map(worth_copying).collect();
    }
    let mut leaves = Vec::new();
    let text = spell(&predicate, false, &mut leaves);
    let is_needless =
        leaves.iter().all(|(name, is_negated)| NEEDLESS.contains(&&**name) && !is_negated);
    let is_known = |name: &str| name.starts_with("target_") || COPIED.contains(&name);
    let is_copied = leaves.iter().all(|(name, _)| is_known(name));
    Vec::from_iter(text.filter(|_| is_copied && !is_needless))
}

fn parts_of(list: &syn::MetaList) -> Option<Punctuated<Meta, Token![,]>> {
    list.parse_args_with(Punctuated::parse_terminated).ok()
}

/// It also lists the names in the predicate, each with whether it stands under a `not`.
fn spell(predicate: &Meta, is_negated: bool, leaves: &mut Vec<(String, bool)>) -> Option<String> {
    let name = predicate.path().get_ident()?.to_string();
    let Meta::List(list) = predicate else {
        leaves.push((name, is_negated));
        return Some(predicate.to_token_stream().to_string());
    };
    let parts = parts_of(list)?;
    let parts = parts.iter().map(|part| spell(part, is_negated || name == "not", leaves));
    Some(format!("{name}({})", parts.collect::<Option<Vec<_>>>()?.join(", ")))
}

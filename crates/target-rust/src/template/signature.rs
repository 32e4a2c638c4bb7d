//! Outlines a function from its source text, for when the catalog has no call of it.
//!
//! Such a skeleton stands inside the function's module, and keeps its type parameters open.

use std::collections::{BTreeMap, BTreeSet};

use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericParam, Generics, Ident, ReturnType, Signature, Type, parse_quote};
use testwright_author::skeleton::RESERVED;
use testwright_model::{ItemId, ScopeId};

use super::outline::{BLANK, Column, Open, Outline, unique};
use crate::catalog::Catalog;
use crate::project::Unit;

/// The subject's files, each parsed once.
pub struct Sources<'a> {
    unit: &'a Unit,
    catalog: &'a Catalog,
    parsed: BTreeMap<&'a str, Option<syn::File>>,
}

struct Definition {
    /// The inline modules around it.
    modules: Vec<Ident>,
    signature: Signature,
    /// Those of its impl or trait.
    generics: Generics,
    owner: Option<Type>,
    of_trait: Option<syn::Path>,
}

impl<'a> Sources<'a> {
    pub fn new(unit: &'a Unit, catalog: &'a Catalog) -> Self {
        Self { unit, catalog, parsed: BTreeMap::new() }
    }

    /// `None` for a function that a macro made.
    pub fn outline(&mut self, item: ItemId) -> Option<Outline> {
        let item = &self.catalog.api[item];
        let file = &item.span.file;
        let scope = self.catalog.scopes.iter().position(|it| it.file.as_ref() == Some(file))?;
        let parse =
            || syn::parse_file(&self.unit.read(&self.unit.package_root.join(file)).ok()?).ok();
        let parsed = self.parsed.entry(file).or_insert_with(parse).as_ref()?;
        let is_it = |signature: &Signature| {
            let line = signature.ident.span().start().line as u32;
            let name = signature.ident.to_string();
            (item.span.line..=item.span.end_line).contains(&line)
                && item.name.ends_with(name.trim_start_matches("r#"))
        };
        let definition = find(&parsed.items, &is_it)?;
        Some(Outline { scope: Some(ScopeId::new(scope)), ..definition.outline() })
    }
}

fn find(items: &[syn::Item], is_it: &dyn Fn(&Signature) -> bool) -> Option<Definition> {
    let plain = |signature: &Signature| Definition {
        modules: Vec::new(),
        signature: signature.clone(),
        generics: Generics::default(),
        owner: None,
        of_trait: None,
    };
    items.iter().find_map(|item| match item {
        syn::Item::Fn(function) if is_it(&function.sig) => Some(plain(&function.sig)),
        syn::Item::Impl(block) => block.items.iter().find_map(|member| match member {
            syn::ImplItem::Fn(method) if is_it(&method.sig) => Some(Definition {
                generics: block.generics.clone(),
                owner: Some((*block.self_ty).clone()),
                of_trait: block.trait_.as_ref().map(|(_, path, _)| path.clone()),
                ..plain(&method.sig)
            }),
            _ => None,
        }),
        syn::Item::Trait(block) => block.items.iter().find_map(|member| match member {
            syn::TraitItem::Fn(method) if is_it(&method.sig) => {
                let (name, arguments) = (&block.ident, block.generics.split_for_impl().1);
                let bound: syn::Path = parse_quote!(#name #arguments);
                let mut generics = block.generics.clone();
                generics.params.push(parse_quote!(Subject: #bound));
                let (owner, of_trait) = (Some(parse_quote!(Subject)), Some(bound));
                Some(Definition { generics, owner, of_trait, ..plain(&method.sig) })
            }
            _ => None,
        }),
        syn::Item::Mod(module) => {
            let mut definition = find(&module.content.as_ref()?.1, is_it)?;
            definition.modules.insert(0, module.ident.clone());
            Some(definition)
        }
        _ => None,
    })
}

impl Definition {
    fn outline(mut self) -> Outline {
        let callee = self.callee();
        let generics = self.detach();
        let mut outline = Outline { open: self.open(&generics), ..Outline::default() };
        let modules: String = self.modules.iter().map(|module| format!("{module}::")).collect();
        outline.preamble = format!("use super::{modules}*;\n\n");
        outline.allows.push("unused_imports".to_owned());

        let own_name = self.signature.ident.to_string();
        let mut taken: BTreeSet<_> = RESERVED.iter().map(|name| (*name).to_owned()).collect();
        taken.insert(own_name);
        let (mut arguments, mut seen, mut seen_types) = (Vec::new(), Vec::new(), Vec::new());
        for input in &self.signature.inputs {
            let (wish, ty) = match input {
                FnArg::Receiver(receiver) => ("subject".to_owned(), &*receiver.ty),
                FnArg::Typed(typed) => (text(&typed.pat).replace("mut ", ""), &*typed.ty),
            };
            let name = unique(&mut taken, &[&wish]);
            if matches!(ty, Type::Reference(reference) if reference.mutability.is_some()) {
                seen.push(name.clone());
                seen_types.push(text(ty));
            }
            arguments.push(name.clone());
            outline.columns.push(Column {
                name,
                ty: text(ty),
                field_type: is_self_contained(ty).then(|| text(ty)),
                is_changed: false,
                blank: BLANK.to_owned(),
            });
        }
        let call = self.call(&callee, &arguments);
        match &self.signature.output {
            ReturnType::Default => outline.statements.push(call.statement("")),
            ReturnType::Type(_, ty) if text(ty).contains("impl ") || text(ty) == "!" => {
                outline.statements.push(call.statement("let _result = "));
                seen.clear();
            }
            ReturnType::Type(_, ty) => {
                outline.statements.push(call.statement("let result = "));
                // The result may hold the loans.
                (seen, seen_types) = (vec!["result".to_owned()], vec![text(ty)]);
            }
        }
        if !seen.is_empty() {
            outline.statements.push(format!("check({});", seen.join(", ")));
            outline.columns.push(Column::check(&seen, &seen_types));
        }
        outline
    }

    fn callee(&self) -> String {
        let name = &self.signature.ident;
        let own = self.signature.generics.params.iter().filter_map(name_of_parameter);
        let own: Vec<_> = own.collect();
        let turbofish = (!own.is_empty()).then(|| quote!(::<#(#own),*>));
        text(&match (&self.owner, &self.of_trait) {
            (Some(owner), Some(bound)) => quote!(<#owner as #bound>::#name #turbofish),
            (Some(Type::Path(owner)), None) if owner.path.get_ident().is_some() => {
                quote!(#owner::#name #turbofish)
            }
            (Some(owner), None) => quote!(<#owner>::#name #turbofish),
            (None, _) => quote!(#name #turbofish),
        })
    }

    fn call(&self, callee: &str, arguments: &[String]) -> Call {
        let awaited = if self.signature.asyncness.is_some() { ".await" } else { "" };
        let text = format!("{callee}({}){awaited}", arguments.join(", "));
        Call { text, is_unsafe: self.signature.unsafety.is_some() }
    }

    /// Rewrites the signature to stand outside its impl, and gives all its parameters.
    fn detach(&mut self) -> Generics {
        let mut generics = self.generics.clone();
        generics.params.extend(self.signature.generics.params.clone());
        let own = self.signature.generics.where_clause.iter().flat_map(|it| it.predicates.clone());
        generics.make_where_clause().predicates.extend(own);
        let (owner, of_trait) = (self.owner.as_ref(), self.of_trait.as_ref());
        let mut detacher = Detacher { owner, of_trait, lifted: Some(Vec::new()) };
        self.signature.inputs.iter_mut().for_each(|input| detacher.visit_fn_arg_mut(input));
        generics.params.extend(detacher.lifted.take().unwrap_or_default());
        detacher.visit_return_type_mut(&mut self.signature.output);
        detacher.visit_generics_mut(&mut generics);
        generics
    }

    fn open(&self, generics: &Generics) -> Option<Open> {
        let is_async = self.signature.asyncness.is_some();
        let names: Vec<_> = generics.params.iter().filter_map(name_of_parameter).collect();
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        let run = if is_async { "await `run` on your runtime" } else { "call `run`" };
        let advice = match names.is_empty() {
            true => format!("{run} with your cases"),
            false => format!("choose {}, and {run} with your cases", names.join(" and ")),
        };
        let (params, _, predicates) = generics.split_for_impl();
        let (params, predicates) = (text(&params), text(&predicates));
        (is_async || !generics.params.is_empty()).then_some(Open {
            is_async,
            params,
            predicates,
            advice,
        })
    }
}

struct Call {
    text: String,
    is_unsafe: bool,
}

impl Call {
    fn statement(&self, binding: &str) -> String {
        let Self { text, is_unsafe } = self;
        match is_unsafe {
            true => format!(
                "// SAFETY: TODO: say why each case meets the function's conditions.\n\
                 {binding}unsafe {{ {text} }};"
            ),
            false => format!("{binding}{text};"),
        }
    }
}

/// Spells out `Self`, and names each `impl Trait` of the inputs.
struct Detacher<'a> {
    owner: Option<&'a Type>,
    of_trait: Option<&'a syn::Path>,
    /// `None` once the inputs are done.
    lifted: Option<Vec<GenericParam>>,
}

impl VisitMut for Detacher<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        match (&*ty, self.owner, &mut self.lifted) {
            (Type::Path(path), Some(owner), _) if path.path.is_ident("Self") => *ty = owner.clone(),
            (Type::Path(syn::TypePath { qself: None, path }), Some(owner), _)
                if path.segments[0].ident == "Self" =>
            {
                let (bound, rest) = (self.of_trait.into_iter(), path.segments.iter().skip(1));
                *ty = parse_quote!(<#owner #(as #bound)*> #(::#rest)*);
            }
            (Type::ImplTrait(syn::TypeImplTrait { bounds, .. }), _, Some(lifted)) => {
                let name = format_ident!("Argument{}", lifted.len() + 1);
                lifted.push(parse_quote!(#name: #bounds));
                *ty = parse_quote!(#name);
            }
            _ => {}
        }
    }

    /// The test stands one module further down.
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        match path.segments.first_mut() {
            Some(first) if first.ident == "self" => first.ident = Ident::new("super", first.span()),
            Some(first) if first.ident == "super" => path.segments.insert(0, parse_quote!(super)),
            _ => {}
        }
    }
}

fn name_of_parameter(param: &GenericParam) -> Option<&Ident> {
    match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// Whether it shows no lifetime, elided or not.
fn is_self_contained(ty: &Type) -> bool {
    !text(ty).contains(['&', '\''])
}

/// As [`Code`](crate::code::Code) has it. rustfmt lays it out later.
fn text(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace('$', "$$").replace('«', "\\u{ab}")
}

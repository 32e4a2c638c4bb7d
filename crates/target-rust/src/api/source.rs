//! The bodies and attributes in a package's source, which rustdoc does not give.

use std::collections::BTreeMap;

use syn::punctuated::Punctuated;
use syn::token::Comma;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, GenericArgument, Lit, Meta, PathArguments, Signature, Type};
use testwright_model::Span;

use crate::project::Unit;

/// The package's definitions. Macros are not expanded, and a name is matched without its imports.
#[derive(Default)]
pub struct Source {
    pub functions: Vec<Function>,
    pub records: Vec<syn::ItemStruct>,
    pub enums: Vec<syn::ItemEnum>,
    constants: BTreeMap<String, String>,
    /// Those that are being read.
    file: String,
    owner: String,
}

pub struct Function {
    file: String,
    /// The name of its impl's type, or nothing.
    owner: String,
    pub attributes: Vec<Attribute>,
    pub signature: Signature,
    pub body: Block,
}

impl Source {
    pub fn read(unit: &Unit) -> Self {
        let mut source = Self::default();
        for path in unit.package_sources() {
            source.add(
                unit.relative(&path).unwrap_or_default(),
                &unit.read(&path).unwrap_or_default(),
            );
        }
        source
    }

    pub fn add(&mut self, file: String, text: &str) {
        self.file = file;
        syn::parse_file(text).iter().for_each(|file| self.visit_file(file));
    }

    pub fn function_at(&self, span: &Span) -> Option<&Function> {
        self.functions.iter().find(|function| function.is_at(span))
    }

    /// The value of a literal or of a constant.
    pub fn text(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            Expr::Path(path) => self.constants.get(&last_name(&path.path)).cloned(),
            _ => None,
        }
    }

    /// Of several with its name, the one in the module that the path names, or else beside its user.
    pub fn resolve(&self, expr: &Expr, user: &Function) -> Option<&Function> {
        let Expr::Path(syn::ExprPath { path, .. }) = expr else { return None };
        let (name, module) = (last_name(path), path.segments.iter().rev().nth(1));
        let is_in_module = |it: &Function| {
            module.is_some_and(|module| it.file.split(['/', '.']).any(|part| module.ident == part))
        };
        let namesakes = self.functions.iter().filter(|it| it.signature.ident == name);
        let is_owned = |it: &&Function| {
            module.is_none_or(|module| {
                module.ident == "Self" && it.owner == user.owner
                    || module.ident == it.owner
                    || it.owner.is_empty()
                        && !module.ident.to_string().starts_with(char::is_uppercase)
            })
        };
        namesakes.filter(is_owned).min_by_key(|it| (!is_in_module(it), it.file != user.file))
    }

    fn note(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        self.functions.push(Function {
            file: self.file.clone(),
            owner: self.owner.clone(),
            attributes: attributes.to_vec(),
            signature: signature.clone(),
            body: body.clone(),
        });
    }
}

impl Function {
    pub fn is_at(&self, span: &Span) -> bool {
        // What an attribute makes of a function stands at that attribute.
        let attributes = self.attributes.iter().map(|it| it.pound_token.span);
        let mut lines = attributes.chain([self.signature.ident.span()]).map(|it| it.start().line);
        self.file == span.file && lines.any(|it| (span.line..=span.end_line).contains(&(it as u32)))
    }
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(function) => self.note(&function.attrs, &function.sig, &function.block),
            syn::Item::Struct(record) => self.records.push(record.clone()),
            syn::Item::Enum(variants) => self.enums.push(variants.clone()),
            syn::Item::Const(constant) => {
                self.constants
                    .extend(self.text(&constant.expr).map(|it| (constant.ident.to_string(), it)));
            }
            syn::Item::Impl(block) if let syn::Type::Path(owner) = &*block.self_ty => {
                self.owner = last_name(&owner.path);
                visit::visit_item_impl(self, block);
                self.owner.clear();
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.note(&function.attrs, &function.sig, &function.block);
    }
}

/// The last name of a type's path, and the types in its brackets.
pub fn name_and_arguments(ty: &Type) -> (String, Vec<&Type>) {
    let segment = match ty {
        Type::Reference(reference) => return name_and_arguments(&reference.elem),
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let arguments = segment.into_iter().filter_map(|it| match &it.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    let types = arguments
        .flatten()
        .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None });
    (segment.map(|it| it.ident.to_string()).unwrap_or_default(), types.collect())
}

/// The keys in the attributes with one of these names, each with its value if that is a text or a
/// character. `#[derive(a::B)]` has the key `B`.
pub fn settings(attributes: &[Attribute], names: &[&str]) -> BTreeMap<String, String> {
    let own = attributes.iter().filter(|it| names.iter().any(|name| it.path().is_ident(name)));
    let lists =
        own.filter_map(|it| it.parse_args_with(Punctuated::<Meta, Comma>::parse_terminated).ok());
    let entry = |meta: Meta| {
        let value = match meta.require_name_value().map(|it| &it.value) {
            Ok(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) => text.value(),
            Ok(Expr::Lit(syn::ExprLit { lit: Lit::Char(letter), .. })) => letter.value().into(),
            _ => String::new(),
        };
        (last_name(meta.path()), value)
    };
    lists.flatten().map(entry).collect()
}

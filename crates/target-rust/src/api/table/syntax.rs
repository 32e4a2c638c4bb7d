//! Converts the Rust items of the tables. They are part of this program, so a mistake panics.

use quote::ToTokens;
use testwright_model::Observer;

use super::Reader;
use crate::api::ty::{ELIDED, Head, Name, Ty};
use crate::api::world::{
    Alias, Facts, FieldDef, Function, Generics, Impl, Parameter, Predicate, Style, Template,
    TraitDef, TypeDef, VariantDef, Visibility,
};

impl Reader<'_> {
    pub(super) fn add_item(&mut self, line: &str) {
        match syn::parse_str(line).unwrap_or_else(|cause| panic!("{cause} in the table: {line}")) {
            syn::Item::Struct(item) => {
                // A struct is shown with fields only if all of them are public.
                let variant = self.variant(&item.ident, &item.fields);
                let is_open =
                    !item.fields.is_empty() || matches!(item.vis, syn::Visibility::Public(_));
                self.add_type(
                    &item.ident,
                    &item.generics,
                    false,
                    Vec::from_iter(is_open.then_some(variant)),
                );
            }
            syn::Item::Enum(item) => {
                let variants = item.variants.iter().map(|v| self.variant(&v.ident, &v.fields));
                self.add_type(&item.ident, &item.generics, true, variants.collect());
            }
            syn::Item::Type(item) => {
                let alias = Alias {
                    span: Default::default(),
                    params: self.generics(&item.generics).params,
                    ty: self.ty(&item.ty),
                };
                self.world.aliases.insert(self.key(&item.ident.to_string()), alias);
            }
            syn::Item::Trait(item) => self.add_trait(&item),
            syn::Item::Impl(item) => self.add_impl(&item),
            syn::Item::Fn(item) => {
                let maker = self.function(&item.attrs, &item.sig, Some(&item.block));
                self.world.makers.push(maker);
            }
            _ => panic!("unknown kind of item in the table: {line}"),
        }
    }

    pub(super) fn parse_type(&self, text: &str) -> Ty {
        self.ty(&syn::parse_str(text).unwrap_or_else(|cause| panic!("{cause} in the table: {text}")))
    }

    pub(super) fn key(&self, name: &str) -> Name {
        self.keys.get(name).map_or(name, String::as_str).into()
    }

    fn add_type(
        &mut self,
        name: &syn::Ident,
        generics: &syn::Generics,
        is_enum: bool,
        variants: Vec<VariantDef>,
    ) {
        let key = self.key(&name.to_string());
        if generics.lifetimes().next().is_some() {
            self.world.with_lifetime.insert(key.clone());
        }
        let def =
            TypeDef { generics: self.generics(generics), is_enum, variants, ..TypeDef::default() };
        self.world.types.insert(key, def);
    }

    fn variant(&self, name: &syn::Ident, fields: &syn::Fields) -> VariantDef {
        let style = match fields {
            syn::Fields::Named(_) => Style::Record,
            syn::Fields::Unnamed(_) => Style::Tuple,
            syn::Fields::Unit => Style::Unit,
        };
        let field = |(index, field): (usize, &syn::Field)| FieldDef {
            name: field.ident.as_ref().map_or(index.to_string(), ToString::to_string).into(),
            ty: self.ty(&field.ty),
            visibility: Visibility::Public,
        };
        let (name, fields) =
            (name.to_string().into(), fields.iter().enumerate().map(field).collect());
        VariantDef { name, style, fields, open: false, hidden: false, deprecated: false }
    }

    fn add_trait(&mut self, item: &syn::ItemTrait) {
        let mut def = TraitDef { generics: self.generics(&item.generics), ..TraitDef::default() };
        self.add_bounds(&Ty::param("Self"), &item.supertraits, &mut def.generics);
        for member in &item.items {
            match member {
                syn::TraitItem::Type(ty) => {
                    def.associated.push((ty.ident.to_string().into(), vec![]))
                }
                syn::TraitItem::Fn(f) => {
                    def.functions.push(self.function(&f.attrs, &f.sig, f.default.as_ref()));
                }
                _ => {}
            }
        }
        self.world.traits.insert(self.key(&item.ident.to_string()), def);
    }

    fn add_impl(&mut self, item: &syn::ItemImpl) {
        let associated = item.items.iter().filter_map(|member| match member {
            syn::ImplItem::Type(ty) => Some((ty.ident.to_string().into(), self.ty(&ty.ty))),
            _ => None,
        });
        let block = Impl {
            generics: self.generics(&item.generics),
            of_trait: item.trait_.as_ref().map(|(_, path, _)| self.bound(&path.segments[0])),
            owner: self.ty(&item.self_ty),
            associated: associated.collect(),
            functions: Vec::new(),
            derived: false,
            in_subject: false,
        };
        self.world.impls.push(block);
    }

    fn function(
        &self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: Option<&syn::Block>,
    ) -> Function {
        let input = |input: &syn::FnArg| match input {
            syn::FnArg::Receiver(receiver) => ("self".into(), self.ty(&receiver.ty)),
            syn::FnArg::Typed(typed) => {
                (typed.pat.to_token_stream().to_string().into(), self.ty(&typed.ty))
            }
        };
        Function {
            name: signature.ident.to_string().into(),
            generics: self.generics(&signature.generics),
            inputs: signature.inputs.iter().map(input).collect(),
            output: match &signature.output {
                syn::ReturnType::Type(_, ty) => self.ty(ty),
                syn::ReturnType::Default => Ty::unit(),
            },
            visibility: Visibility::Public,
            facts: Facts::default(),
            template: body.map(|body| self.template(attributes, body)),
        }
    }

    fn template(&self, attributes: &[syn::Attribute], body: &syn::Block) -> Template {
        let text: syn::LitStr =
            syn::parse2(body.stmts[0].to_token_stream()).expect("a body is a string");
        let mut template = Template::new(text.value());
        for list in attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok()) {
            let value = list.tokens.to_string().replace(' ', "");
            match (list.path.segments[0].ident.to_string().as_str(), value.as_str()) {
                ("cost", _) => template.extra_cost = value.parse().expect("a cost is a number"),
                ("label", _) => template.label = Some(value),
                ("import", _) => template.traits.push(self.key(&value)),
                ("observer", "Text") => template.observer = Some(Observer::Text),
                ("observer", "DebugText") => template.observer = Some(Observer::DebugText),
                ("observer", "Drain") => template.observer = Some(Observer::Drain),
                ("observer", "Getter") => template.observer = Some(Observer::Getter),
                (name, _) => panic!("unknown attribute in the table: {name}({value})"),
            }
        }
        template
    }

    fn generics(&self, generics: &syn::Generics) -> Generics {
        let mut converted = Generics::default();
        for param in generics.type_params() {
            let name = param.ident.to_string();
            let default = param.default.as_ref().map(|ty| self.ty(ty));
            converted.params.push(Parameter { default, ..Parameter::new(&name) });
            self.add_bounds(&Ty::param(&name), &param.bounds, &mut converted);
        }
        for param in generics.const_params() {
            let constant = Some(self.ty(&param.ty));
            converted
                .params
                .push(Parameter { constant, ..Parameter::new(&param.ident.to_string()) });
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let syn::WherePredicate::Type(predicate) = predicate {
                self.add_bounds(&self.ty(&predicate.bounded_ty), &predicate.bounds, &mut converted);
            }
        }
        converted
    }

    fn add_bounds<'a>(
        &self,
        ty: &Ty,
        bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>,
        to: &mut Generics,
    ) {
        let bounds = self.bounds(bounds).into_iter();
        to.predicates.extend(bounds.map(|bound| Predicate { ty: ty.clone(), bound }));
    }

    fn bounds<'a>(&self, bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>) -> Vec<Ty> {
        let convert = |bound: &syn::TypeParamBound| match bound {
            syn::TypeParamBound::Trait(bound) => self.bound(&bound.path.segments[0]),
            _ => Ty::bound(crate::api::ty::STATIC, Vec::new()),
        };
        bounds.into_iter().map(convert).collect()
    }

    fn bound(&self, segment: &syn::PathSegment) -> Ty {
        self.applied(Head::Bound(self.key(&segment.ident.to_string())), segment)
    }

    fn ty(&self, ty: &syn::Type) -> Ty {
        match ty {
            syn::Type::Path(syn::TypePath { qself: Some(base), path }) => {
                let name = path.segments[1].ident.to_string().into();
                Ty::new(
                    Head::Projection(name),
                    vec![self.ty(&base.ty), self.bound(&path.segments[0])],
                )
            }
            syn::Type::Path(path) => {
                let segment = &path.path.segments[0];
                match segment.ident.to_string() {
                    name if self.keys.contains_key(&name)
                        || name.starts_with(char::is_lowercase) =>
                    {
                        self.applied(Head::Named(self.key(&name)), segment)
                    }
                    name => Ty::param(&name),
                }
            }
            syn::Type::Reference(reference) => {
                let lifetime =
                    reference.lifetime.as_ref().map_or(ELIDED.into(), ToString::to_string);
                Ty::reference(reference.mutability.is_some(), &lifetime, self.ty(&reference.elem))
            }
            syn::Type::Tuple(tuple) => {
                Ty::tuple(tuple.elems.iter().map(|ty| self.ty(ty)).collect())
            }
            syn::Type::Slice(slice) => Ty::new(Head::Slice, vec![self.ty(&slice.elem)]),
            syn::Type::Array(array) => {
                let text = array.len.to_token_stream().to_string();
                let is_number = text.parse::<usize>().is_ok();
                let length =
                    if is_number { Head::Const(text.into()) } else { Head::Param(text.into()) };
                Ty::new(Head::Array, vec![self.ty(&array.elem), Ty::leaf(length)])
            }
            syn::Type::TraitObject(object) => Ty::new(Head::Dyn, self.bounds(&object.bounds)),
            syn::Type::Paren(inner) => self.ty(&inner.elem),
            _ => Ty::param("_"),
        }
    }

    fn applied(&self, head: Head, segment: &syn::PathSegment) -> Ty {
        let (mut args, mut lifetimes) = (Vec::new(), Vec::new());
        if let syn::PathArguments::AngleBracketed(list) = &segment.arguments {
            for arg in &list.args {
                match arg {
                    syn::GenericArgument::Type(ty) => args.push(self.ty(ty)),
                    syn::GenericArgument::Lifetime(name) => lifetimes.push(name.to_string().into()),
                    syn::GenericArgument::AssocType(binding) => {
                        args.push(Ty::binding(&binding.ident.to_string(), self.ty(&binding.ty)));
                    }
                    _ => {}
                }
            }
        }
        Ty::with_lifetimes(head, args, lifetimes)
    }
}

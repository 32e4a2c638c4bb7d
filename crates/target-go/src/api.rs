//! Gives the engine the catalog in the model's terms. Types and functions keep their positions.

use testwright_model::{
    Api, Field, Function, FunctionId, Item, ItemId, Mode, Param, Returns, Route, Scope, ScopeId,
    Shape, Type, TypeId, Variant,
};

use crate::catalog::{self, Catalog, Kind};
use crate::mock;

/// All tests stand inside the package. Those of this scope call or set what it does not export.
const PRIVATE: ScopeId = ScopeId(1);

pub fn describe(catalog: &Catalog, package_name: &str) -> Api {
    let mut builder = Builder { catalog, more: Vec::new() };
    let mut types: Vec<_> = catalog.types.iter().map(|ty| builder.ty(ty)).collect();
    let functions = catalog.functions.iter().map(|function| builder.function(function)).collect();
    types.extend(builder.more);
    catalog.mocks.replacements.iter().for_each(|it| types[it.guard].copied = false);
    let item = |item: &catalog::Item| Item {
        name: item.name.clone(),
        module: package_name.to_owned(),
        signature: String::new(),
        dotted: true,
        span: item.span.clone(),
        public: item.public,
        documents_panic: item.documents_panic,
        uncallable: item.uncallable.clone(),
    };
    let scopes = vec![Scope { parent: None }, Scope { parent: Some(ScopeId::PUBLIC) }];
    let mut routes = catalog.routes.clone();
    routes.routes.iter_mut().for_each(|route| route.path = Route::plain_path(&route.path));
    let senders = catalog.functions.iter().enumerate().filter(|(_, function)| function.sends);
    routes.senders = senders.map(|(at, _)| FunctionId::new(at)).collect();
    Api {
        routes,
        items: catalog.items.iter().map(item).collect(),
        functions,
        types,
        scopes,
        mocks: mock::describe(catalog),
        aliasing: true,
        guards: Default::default(),
        processor_bound: Default::default(),
        ..Api::default()
    }
}

struct Builder<'a> {
    catalog: &'a Catalog,
    /// The types that Go has no name for. They follow the catalog's.
    more: Vec<Type>,
}

impl Builder<'_> {
    fn ty(&mut self, ty: &catalog::Type) -> Type {
        let shape = self.shape(ty);
        Type {
            literal: ty.literal,
            sharing: ty.sharing,
            nullable: ty.kind.is_nullable(),
            supertypes: ty.supertypes.iter().map(|it| TypeId::new(it.ty)).collect(),
            ..plain_type(ty.name.clone(), shape)
        }
    }

    fn shape(&mut self, ty: &catalog::Type) -> Shape {
        let types = &self.catalog.types;
        match ty.kind {
            Kind::Opaque | Kind::Handle => Shape::Opaque,
            Kind::Bool => Shape::Bool,
            Kind::Int | Kind::Uint => Shape::Int {
                signed: ty.kind == Kind::Int,
                bits: if ty.bits == 0 { 64 } else { ty.bits },
                pointer_sized: ty.bits == 0,
            },
            Kind::Float => Shape::Float { bits: ty.bits },
            Kind::Char => Shape::Char,
            Kind::Text => Shape::Text,
            Kind::Bytes => Shape::Bytes { length: ty.length },
            Kind::List => Shape::List { element: TypeId::new(ty.elem), length: ty.length },
            Kind::Map => {
                let entry = self
                    .add(format!("an entry of {}", ty.name), vec![variant("", [ty.key, ty.elem])]);
                Shape::List { element: entry, length: None }
            }
            Kind::Struct => {
                let field = |field: &catalog::Field| Field {
                    name: field.name.clone(),
                    ty: TypeId::new(field.ty),
                };
                let fields = ty.fields.iter().map(field).collect();
                Shape::Variants(vec![Variant {
                    name: ty.name.clone(),
                    fields,
                    complete: ty.complete,
                }])
            }
            Kind::Tuple => {
                Shape::Variants(vec![variant("", ty.fields.iter().map(|field| field.ty))])
            }
            Kind::Variable => Shape::Variants(vec![variant(&ty.noun, [ty.elem])]),
            Kind::Pointer => Shape::Reference { target: TypeId::new(ty.elem), exclusive: true },
            Kind::Interface => Shape::Abstract(ty.cases.iter().copied().map(TypeId::new).collect()),
            Kind::Error => {
                self.more.push(plain_type("string".to_owned(), Shape::Text));
                let text = types.len() + self.more.len() - 1;
                let sentinels = self.catalog.sentinels.iter();
                let known = sentinels.clone().map(|name| variant(name, []));
                // For `diff`, each comes again with its message. No caller can test for a private one.
                let worded = sentinels.map(|name| {
                    let is_exported = name.contains('.') || name.starts_with(char::is_uppercase);
                    variant(if is_exported { name } else { "error" }, [text])
                });
                let plain = [variant("error", [text])];
                Shape::Variants(plain.into_iter().chain(known).chain(worded).collect())
            }
        }
    }

    fn function(&self, function: &catalog::Function) -> Function {
        let types = &self.catalog.types;
        let param = |param: &catalog::Param| {
            let mode = match param.changes {
                _ if function.gives_mock() && param.ty == function.value => Mode::Owned,
                true => Mode::Exclusive,
                false => Mode::Shared,
            };
            Param {
                exact: param.exact,
                nullable: param.nullable,
                ..Param::new(&param.name, TypeId::new(param.ty), mode)
            }
        };
        // A value and a pointer to it share a type here, and one template may take either.
        let name = |param: &catalog::Param| {
            format!("{}{}", if param.pointer { "*" } else { "" }, types[param.ty].name)
        };
        let names: Vec<_> = function.params.iter().map(name).collect();
        let catalog::Function { template, part, value, .. } = function;
        Function {
            key: format!("{template} #{part} ({}) {}", names.join(", "), types[*value].name),
            item: function.item.map(ItemId::new),
            params: function.params.iter().map(param).collect(),
            returns: Returns {
                error: function.errs.then_some(TypeId::new(self.catalog.error_type)),
                nullable: function.nilable,
                ..Returns::plain(TypeId::new(*value))
            },
            scope: if function.private { PRIVATE } else { ScopeId::PUBLIC },
            observer: function.observer,
            role: function.role,
            cost: function.cost,
            usable: true,
        }
    }

    fn add(&mut self, name: String, variants: Vec<Variant>) -> TypeId {
        self.more.push(plain_type(name, Shape::Variants(variants)));
        TypeId::new(self.catalog.types.len() + self.more.len() - 1)
    }
}

fn plain_type(name: String, shape: Shape) -> Type {
    Type { name, shape, copied: true, ..Type::default() }
}

fn variant(name: &str, parts: impl IntoIterator<Item = usize>) -> Variant {
    let field = |(at, ty): (usize, usize)| Field { name: at.to_string(), ty: TypeId::new(ty) };
    Variant {
        name: name.to_owned(),
        fields: parts.into_iter().enumerate().map(field).collect(),
        complete: true,
    }
}

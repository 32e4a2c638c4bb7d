//! Gives the engine the catalog in the model's terms. Types and functions keep their positions.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Api, Field, Function, FunctionId, Item, ItemId, Mode, Param, Reason, Returns, Route, Scope,
    ScopeId, Shape, Span, Type, TypeId, Variant,
};
use testwright_target_common::answers::obtainable;

use crate::catalog::{self, Catalog, ERROR, Kind, TEXT};

/// No line is longer, so that an item holds all regions of its last one.
const LAST_COLUMN: u32 = 1 << 20;

/// The packages in order. Each has the scope after its position.
pub fn packages(catalog: &Catalog) -> Vec<&String> {
    Vec::from_iter(BTreeSet::from_iter(catalog.packages.values()))
}

pub fn describe(catalog: &Catalog) -> Api {
    let (packages, mut entries) = (packages(catalog), Vec::new());
    let ty = |ty: &catalog::Type| Type {
        literal: ty.is_literal,
        sharing: ty.sharing,
        supertypes: ty.supertypes.clone(),
        ..plain_type(ty.name.clone(), shape(catalog, ty, &mut entries))
    };
    let mut types: Vec<_> = catalog.types.iter().map(ty).collect();
    types.extend(entries);
    let parents = [None].into_iter().chain(packages.iter().map(|_| Some(ScopeId::PUBLIC)));
    let dispatchers = (0..).zip(&catalog.functions).filter(|(_, it)| it.dispatches);
    let mut api = Api {
        items: catalog.items.iter().map(item).collect(),
        functions: catalog.functions.iter().map(|it| function(catalog, it, &packages)).collect(),
        types,
        scopes: parents.map(|parent| Scope { parent }).collect(),
        aliasing: true,
        dispatchers: dispatchers.map(|(at, _)| FunctionId(at)).collect(),
        routes: catalog.routes.clone(),
        ..Api::default()
    };
    api.routes.routes.iter_mut().for_each(|it| it.path = Route::plain_path(&it.path));
    explain_missing_values(&mut api);
    api
}

/// Lets each function raise, change and take as null all that it may in the other version. Those are
/// estimates from bytecode, which an edit can tip, and a difference in them is no new signature.
pub fn align(catalog: &mut Catalog, api: &mut Api, other: &Api) {
    let by_key = BTreeMap::from_iter(other.functions.iter().map(|it| (&it.key, it)));
    let raising =
        other.functions.iter().filter(|it| it.returns.error.is_some() && it.role.is_none());
    let raising = BTreeSet::from_iter(raising.filter_map(|it| Some(other[it.item?].path())));
    for (own, function) in catalog.functions.iter_mut().zip(&mut api.functions) {
        let Some(namesake) = by_key.get(&function.key) else {
            let path = function.item.map(|item| api.items[item.index()].path());
            own.raises |= own.role.is_none() && path.is_some_and(|it| raising.contains(&it));
            function.returns.error = own.raises.then_some(ERROR);
            continue;
        };
        own.raises |= namesake.returns.error.is_some();
        function.returns.error = own.raises.then_some(ERROR);
        for ((own, param), theirs) in
            own.params.iter_mut().zip(&mut function.params).zip(&namesake.params)
        {
            own.changes |= theirs.mode == Mode::Exclusive;
            own.is_nullable |= theirs.nullable;
            *param = self::param(own);
        }
    }
}

/// Gives the API the functions that have been appended to the catalog.
pub fn extend(api: &mut Api, catalog: &Catalog) {
    let (packages, new) = (packages(catalog), &catalog.functions[api.functions.len()..]);
    api.functions.extend(new.iter().map(|it| function(catalog, it, &packages)));
}

/// Gives a reason to each item none of whose usable functions can get all its arguments.
pub fn explain_missing_values(api: &mut Api) {
    let has = obtainable(api, [], |_| true);
    let mut lacks = vec![None; api.items.len()];
    for (_, function) in api.usable_functions().filter(|(_, it)| !it.only_serves_its_role()) {
        let lacking = function.params.iter().find(|it| !has[it.ty.index()] && !it.nullable);
        if let Some(lack) = function.item.map(|item| &mut lacks[item.index()]) {
            *lack = Some(lacking.map(|it| it.ty).filter(|_| *lack != Some(None)));
        }
    }
    for (item, lack) in api.items.iter_mut().zip(lacks) {
        let reason = |ty: TypeId| {
            Reason::new("no-value", format!("nothing makes a `{}`", api.types[ty.index()].name))
        };
        item.uncallable = item.uncallable.take().or(lack.flatten().map(reason));
    }
}

fn item(item: &catalog::Item) -> Item {
    let (file, line, end_line) = (item.file.clone(), item.line, item.end_line);
    Item {
        name: item.name.clone(),
        module: item.module.clone(),
        signature: item.signature.clone(),
        dotted: true,
        span: Span { file, line, column: 1, end_line, end_column: LAST_COLUMN, ordinal: 0 },
        public: item.is_public,
        documents_panic: false,
        uncallable: item.uncallable.clone(),
    }
}

/// The entry of a map has no name in Java, and so follows the catalog's types.
fn shape(catalog: &Catalog, ty: &catalog::Type, entries: &mut Vec<Type>) -> Shape {
    match ty.kind {
        Kind::Void => Shape::Variants(vec![variant("", &[])]),
        Kind::Bool => Shape::Bool,
        Kind::Int => Shape::Int { signed: true, bits: ty.bits, pointer_sized: false },
        Kind::Float => Shape::Float { bits: ty.bits },
        Kind::Char => Shape::Char,
        Kind::Text | Kind::Chars | Kind::Worded => Shape::Text,
        Kind::Bytes => Shape::Bytes { length: None },
        Kind::Enum => Shape::Variants(ty.constants.iter().map(|it| variant(it, &[])).collect()),
        Kind::Array | Kind::List | Kind::Set => Shape::List { element: ty.element, length: None },
        Kind::Map => {
            let entry = Shape::Variants(vec![variant("", &[ty.key, ty.element])]);
            entries.push(plain_type(format!("an entry of {}", ty.name), entry));
            let element = TypeId::new(catalog.types.len() + entries.len() - 1);
            Shape::List { element, length: None }
        }
        Kind::Optional => {
            Shape::Variants(vec![variant("empty", &[]), variant("a value", &[ty.element])])
        }
        Kind::Plain => Shape::Abstract((0..ERROR.0 - 1).map(TypeId).collect()),
        // A test is named after the message where there is one, and otherwise after the class.
        Kind::Error => Shape::Variants(
            catalog
                .errors
                .iter()
                .flat_map(|it| [variant("error", &[TEXT]), variant(&it.name, &[])])
                .collect(),
        ),
        Kind::Record => {
            let field = |name: &String| Field {
                name: name.clone(),
                ty: if name == "status" { ty.element } else { TEXT },
            };
            let fields = ty.constants.iter().map(field).collect();
            Shape::Variants(vec![Variant { fields, ..variant("", &[]) }])
        }
        Kind::Opaque => Shape::Opaque,
    }
}

fn function(catalog: &Catalog, function: &catalog::Function, packages: &[&String]) -> Function {
    let names =
        function.params.iter().map(|it| format!("{} as {}", catalog[it.ty].name, it.declared));
    let scope = packages.iter().position(|it| Some(*it) == function.scope.as_ref());
    Function {
        key: format!(
            "{} ({}) {}",
            function.template,
            Vec::from_iter(names).join(", "),
            catalog[function.value].name
        ),
        item: function.item.map(ItemId::new),
        params: function.params.iter().map(param).collect(),
        returns: Returns {
            error: function.raises.then_some(ERROR),
            nullable: function.is_nullable,
            ..Returns::plain(function.value)
        },
        scope: scope.map_or(ScopeId::PUBLIC, |at| ScopeId::new(at + 1)),
        observer: function.observer,
        role: function.role,
        cost: function.cost,
        usable: true,
    }
}

fn param(param: &catalog::Param) -> Param {
    let mode = if param.changes { Mode::Exclusive } else { Mode::Shared };
    Param { nullable: param.is_nullable, ..Param::new(&param.name, param.ty, mode) }
}

fn plain_type(name: String, shape: Shape) -> Type {
    Type { name, shape, copied: true, ..Type::default() }
}

fn variant(name: &str, parts: &[TypeId]) -> Variant {
    let field = |(at, ty): (usize, &TypeId)| Field { name: at.to_string(), ty: *ty };
    Variant {
        name: name.to_owned(),
        fields: parts.iter().enumerate().map(field).collect(),
        complete: true,
    }
}

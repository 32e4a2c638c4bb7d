//! The table of types: what can be seen of each value, and how it is written.

use rustc_hash::FxHashMap;
use testwright_model::{Field, ScopeId, Shape, Sharing, Type, TypeId, Variant};

use super::analysis::Analysis;
use super::graph::{LARGEST_TYPE, array_length, is_literal, is_scalar};
use super::loans::holds_until_dropped;
use super::makers::variant_text;
use super::names::escape;
use super::supply::hole_list;
use super::ty::{
    BOX, COPY, DEBUG, Head, OPTION, PARTIAL_EQ, RESULT, STRING, Ty, VEC, last_segment,
};
use super::world::{FieldDef, Style, TypeDef, VariantDef};
use crate::catalog::{Form, ListKind, TypeSyntax, VariantSyntax};
use crate::code::Code;

/// The version of Rust that brought `BTreeMap::from([…])` and its like.
const COLLECTIONS_FROM_ARRAYS: (u32, u32) = (1, 56);

pub struct Shapes<'a> {
    analysis: &'a Analysis,
    /// A type that has no name in some scope gets an entry of its own for that scope.
    ids: FxHashMap<(Ty, Option<ScopeId>), TypeId>,
    pub types: Vec<Type>,
    pub syntax: Vec<TypeSyntax>,
}

type Layout = (Shape, Form);

impl<'a> Shapes<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self { analysis, ids: FxHashMap::default(), types: Vec::new(), syntax: Vec::new() }
    }

    /// The type as a test in `seen_from` has it.
    pub fn intern(&mut self, ty: &Ty, seen_from: ScopeId) -> TypeId {
        let analysis = self.analysis;
        let own_scope = analysis.names.scope_of_type(ty);
        let own_scope = own_scope.filter(|scope| analysis.names.lies_within(seen_from, *scope));
        let key = (ty.clone(), own_scope.is_none().then_some(seen_from));
        if let Some(id) = self.ids.get(&key) {
            return *id;
        }
        let (id, scope) = (TypeId::new(self.types.len()), own_scope.unwrap_or(seen_from));
        self.ids.insert(key, id);
        let has_drop = |ty: &Ty| analysis.implements(ty, "std::ops::Drop");
        self.types.push(Type {
            name: ty.to_string(),
            shape: Shape::Opaque,
            literal: is_literal(ty),
            copied: analysis.implements(ty, COPY),
            borrows: analysis.world.borrows(ty),
            sharing: if ty.key() == super::stubs::CALLS { Sharing::Sink } else { Sharing::Never },
            nullable: false,
            supertypes: Vec::new(),
            holds_loans_until_dropped: holds_until_dropped(&analysis.world, ty, &has_drop),
        });
        let debug = analysis.implements(ty, DEBUG);
        self.syntax.push(TypeSyntax {
            name: own_scope.and_then(|_| analysis.names.spell(ty)).map(Code::new),
            scope,
            comparable: debug && analysis.implements(ty, PARTIAL_EQ),
            debug,
            form: Form::Opaque,
        });
        let is_described = own_scope.is_some() || matches!(ty.key(), OPTION | RESULT);
        if is_described
            && ty.size() <= LARGEST_TYPE
            && let Some((shape, form)) = self.layout(ty, scope)
        {
            (self.types[id.index()].shape, self.syntax[id.index()].form) = (shape, form);
        }
        id
    }

    /// Whether recording a value shows all of it.
    pub fn is_transparent(&self, id: TypeId) -> bool {
        self.is_transparent_within(id, &mut Vec::new())
    }

    fn is_transparent_within(&self, id: TypeId, seen: &mut Vec<TypeId>) -> bool {
        if seen.contains(&id) {
            return true;
        }
        seen.push(id);
        match &self.types[id.index()].shape {
            Shape::Opaque => false,
            Shape::List { element: inner, .. } | Shape::Reference { target: inner, .. } => {
                self.is_transparent_within(*inner, seen)
            }
            Shape::Variants(variants) => variants.iter().all(|variant| {
                variant.complete
                    && variant.fields.iter().all(|it| self.is_transparent_within(it.ty, seen))
            }),
            _ => true,
        }
    }

    fn layout(&mut self, ty: &Ty, scope: ScopeId) -> Option<Layout> {
        if is_scalar(ty.key()) {
            return Some((scalar(ty.key()), Form::Scalar));
        }
        if let Some(layout) = self.text(ty).or_else(|| self.list(ty, scope)) {
            return Some(layout);
        }
        if let Some(target) = ty.referent() {
            let exclusive = ty.head == Head::Exclusive;
            let target =
                (!self.analysis.world.is_unsized(target)).then(|| self.intern(target, scope))?;
            return Some((Shape::Reference { target, exclusive }, Form::Reference));
        }
        let variants = match self.view(ty, scope) {
            Some(only) => vec![only],
            None => {
                let def = self.analysis.world.types.get(ty.key())?;
                let shown = def.variants.iter().filter(|variant| !variant.hidden);
                shown.map(|variant| self.variant(ty, def, variant, scope)).collect::<Option<_>>()?
            }
        };
        let shows_nothing = match &variants[..] {
            [(only, _)] => only.fields.is_empty() && !only.complete,
            all => all.is_empty(),
        };
        let (shapes, forms) = variants.into_iter().unzip();
        (!shows_nothing).then_some((Shape::Variants(shapes), Form::Variants(forms)))
    }

    fn text(&self, ty: &Ty) -> Option<Layout> {
        let path = self.analysis.names.mark(ty.key()).unwrap_or_default();
        let inner = ty.args.first().map_or("", Ty::key);
        let converted = format!("{path}::from($0)");
        let (spelling, as_str, equals_literal) = match (ty.key(), inner) {
            (_, "str") if ty.head == Head::Shared => ("$0".to_owned(), "$0", true),
            (_, "str") if ty.head == Head::Exclusive => {
                ("String::from($0).as_mut_str()".into(), "$0", true)
            }
            (STRING, _) | ("std::borrow::Cow", "str") => (converted, "$0", true),
            (BOX | "std::rc::Rc" | "std::sync::Arc", "str") => {
                (format!("{path}::<str>::from($0)"), "$0", false)
            }
            ("std::path::PathBuf" | "std::ffi::OsString", _) => {
                (converted, "$0.to_string_lossy()", false)
            }
            (_, "std::path::Path" | "std::ffi::OsStr") if ty.head == Head::Shared => {
                (format!("«{inner}»::new($0)"), "$0.to_string_lossy()", false)
            }
            _ => return None,
        };
        let (spelling, as_str) = (Code::new(spelling), Code::new(as_str));
        Some((Shape::Text, Form::Text { spelling, as_str, equals_literal }))
    }

    fn list(&mut self, ty: &Ty, scope: ScopeId) -> Option<Layout> {
        let container = ty.referent().unwrap_or(ty);
        let blanks = if ty.key().ends_with("Map") { "_, _" } else { "_" };
        let converted = match self.analysis.names.dialect.rust_version {
            Some(version) if version < COLLECTIONS_FROM_ARRAYS => {
                format!("vec!$0.into_iter().collect::<«{}»<{blanks}>>()", ty.key())
            }
            _ => format!("«{}»::from($0)", ty.key()),
        };
        let collection = ty.key().strip_prefix("std::collections::").unwrap_or(ty.key());
        let ordered = collection.starts_with("BTree");
        let (spelling, kind) = match (&ty.head, &container.head, collection) {
            (Head::Array, ..) => ("$0", ListKind::Sequence),
            (Head::Shared, Head::Slice | Head::Array, _) => ("&$0", ListKind::Slice),
            (Head::Exclusive, Head::Slice, _) => ("&mut $0", ListKind::Slice),
            (.., VEC) => ("vec!$0", ListKind::Sequence),
            (.., "VecDeque") => (&*converted, ListKind::Sequence),
            (.., "BTreeSet" | "HashSet") => (&*converted, ListKind::Set { ordered }),
            (.., "BTreeMap" | "HashMap") => (&*converted, ListKind::Map { ordered }),
            _ => return None,
        };
        let element = match kind {
            ListKind::Map { .. } => Ty::tuple(container.args[..2].to_vec()),
            _ => container.args[0].clone(),
        };
        let length =
            if container.head == Head::Array { Some(array_length(container)?) } else { None };
        let shape = match element.key() == "u8" && collection == ty.key() {
            true => Shape::Bytes { length },
            false => Shape::List { element: self.intern(&element, scope), length },
        };
        Some((shape, Form::List { spelling: Code::new(spelling), kind }))
    }

    /// Tuples, and types of std that a constructor and accessors show.
    fn view(&mut self, ty: &Ty, scope: ScopeId) -> Option<(Variant, VariantSyntax)> {
        let inner = ty.args.first().cloned().filter(|inner| !self.analysis.world.is_unsized(inner));
        let path = self.analysis.names.mark(ty.key()).unwrap_or_default();
        let field = |name: &str, ty: Ty, accessor: &str| (name.to_owned(), ty, accessor.to_owned());
        let (spelling, fields) = match ty.key() {
            _ if ty.head == Head::Tuple => {
                let part = |(at, ty): (usize, &Ty)| {
                    field(&at.to_string(), ty.clone(), &format!("$0.{at}"))
                };
                let comma = if ty.args.len() == 1 { "," } else { "" };
                let spelling = format!("({}{comma})", hole_list(0, ty.args.len()));
                (Some(spelling), ty.args.iter().enumerate().map(part).collect())
            }
            BOX | "std::rc::Rc" | "std::sync::Arc" => {
                (Some(format!("{path}::new($0)")), vec![field("value", inner?, "*$0")])
            }
            "std::time::Duration" => {
                let seconds = field("secs", Ty::plain("u64"), "$0.as_secs()");
                let nanoseconds = field("nanos", Ty::plain("u32"), "$0.subsec_nanos()");
                (Some(format!("{path}::new($0, $1)")), vec![seconds, nanoseconds])
            }
            "std::time::SystemTime" => {
                let since = Ty::named(OPTION, vec![Ty::plain("std::time::Duration")]);
                (
                    None,
                    vec![field(
                        "since_epoch",
                        since,
                        "$0.duration_since(«std::time::UNIX_EPOCH»).ok()",
                    )],
                )
            }
            "std::ops::Range" => {
                let ends = vec![
                    field("start", inner.clone()?, "$0.start"),
                    field("end", inner?, "$0.end"),
                ];
                (Some("$0..$1".to_owned()), ends)
            }
            "std::num::NonZero" => {
                let spelling = format!("{}::new($0).unwrap()", self.analysis.names.spell(ty)?);
                (Some(spelling), vec![field("value", inner?, "$0.get()")])
            }
            "std::io::Error" => {
                (None, vec![field("kind", Ty::plain("std::io::ErrorKind"), "$0.kind()")])
            }
            _ => return None,
        };
        let syntax = VariantSyntax {
            pattern: spelling.clone().filter(|_| ty.head == Head::Tuple).map(Code::new),
            spelling: spelling.map(Code::new),
            open: false,
            accessors: fields.iter().map(|(.., accessor)| Code::new(accessor)).collect(),
        };
        let fields =
            fields.into_iter().map(|(name, ty, _)| Field { name, ty: self.intern(&ty, scope) });
        let name = last_segment(ty.key()).to_owned();
        Some((Variant { name, fields: fields.collect(), complete: true }, syntax))
    }

    fn variant(
        &mut self,
        ty: &Ty,
        def: &TypeDef,
        variant: &VariantDef,
        scope: ScopeId,
    ) -> Option<(Variant, VariantSyntax)> {
        let names = &self.analysis.names;
        let is_seen = |field: &&FieldDef| {
            names.scope_of(&field.visibility).is_some_and(|widest| names.lies_within(scope, widest))
        };
        let shown: Vec<&FieldDef> = match variant.style {
            Style::Tuple => variant.fields.iter().take_while(is_seen).collect(),
            _ => variant.fields.iter().filter(is_seen).collect(),
        };
        let complete = !variant.open && shown.len() == variant.fields.len();
        let path = match ty.key() {
            OPTION | RESULT => variant.name.to_string(),
            key if def.is_enum => format!("{}::{}", names.mark(key)?, escape(&variant.name)),
            key => names.mark(key)?,
        };
        names.scope_of_text(&path).filter(|widest| names.lies_within(scope, *widest))?;
        let spelling =
            complete.then(|| Code::new(variant_text(&path, variant.style, &shown, None)));
        let pattern = || Code::new(variant_text(&path, Style::Record, &shown, Some("..")));
        let accessor = |field: &&FieldDef| Code::new(format!("$0.{}", escape(&field.name)));
        let accessors = shown.iter().filter(|_| !def.is_enum).map(accessor).collect();
        let is_shown = |param: &str| shown.iter().any(|field| field.ty.mentions(param));
        let syntax = VariantSyntax {
            pattern: Some(spelling.clone().unwrap_or_else(pattern)),
            spelling,
            open: def.generics.params.iter().any(|param| !is_shown(&param.name)),
            accessors,
        };
        let mut arguments = def.generics.bind(&ty.args);
        arguments.push(("Self".into(), ty.clone()));
        let field = |field: &&FieldDef| {
            let declared = field.ty.substitute(&arguments);
            let ty = self.analysis.normalise(&declared).unwrap_or_else(|| declared.erased());
            Field { name: field.name.to_string(), ty: self.intern(&ty, scope) }
        };
        let fields = shown.iter().map(field).collect();
        Some((Variant { name: variant.name.to_string(), fields, complete }, syntax))
    }
}

fn scalar(key: &str) -> Shape {
    let bits = key[1..].parse().ok();
    match key {
        "bool" => Shape::Bool,
        "char" => Shape::Char,
        "f32" | "f64" => Shape::Float { bits: bits.unwrap_or(64) },
        _ => Shape::Int {
            signed: key.starts_with('i'),
            bits: bits.unwrap_or(usize::BITS as u8),
            pointer_sized: bits.is_none(),
        },
    }
}

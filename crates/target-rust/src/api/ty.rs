//! Types and trait bounds as uniform trees, so that one substitution and one unifier serve all.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

/// An identifier, or the key of a definition: its defining path, from `crate` for the subject.
pub type Name = Rc<str>;

pub const OPTION: &str = "std::option::Option";
pub const RESULT: &str = "std::result::Result";
pub const VEC: &str = "std::vec::Vec";
pub const STRING: &str = "std::string::String";
pub const BOX: &str = "std::boxed::Box";
/// Since Rust 1.100 another name of `!`.
pub const INFALLIBLE: &str = "std::convert::Infallible";
pub const CLONE: &str = "std::clone::Clone";
pub const COPY: &str = "std::marker::Copy";
pub const DEBUG: &str = "std::fmt::Debug";
pub const DEFAULT: &str = "std::default::Default";
pub const DISPLAY: &str = "std::fmt::Display";
pub const ITERATOR: &str = "std::iter::Iterator";
pub const PARTIAL_EQ: &str = "std::cmp::PartialEq";
/// Starts the names of parameters that the source does not name. No identifier can.
pub const ANONYMOUS: &str = "impl#";

/// Describes a const argument that rustdoc gives as an expression.
pub const COMPUTED: &str = "a computed constant";
pub const STATIC: &str = "'static";
pub const ELIDED: &str = "'_";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(Rc<Node>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub head: Head,
    pub args: Vec<Ty>,
    /// As declared. A concrete type has none.
    pub lifetimes: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    /// A primitive, struct, enum or union.
    Named(Name),
    Shared,
    Exclusive,
    Tuple,
    Slice,
    /// Of an element and a length.
    Array,
    Const(Name),
    Param(Name),
    /// An unknown of the solver.
    Variable(usize),
    /// An associated type, of a type and a bound.
    Projection(Name),
    /// A trait, of its arguments and then its bindings. `'static` counts as one.
    Bound(Name),
    /// `Item = T` within a bound.
    Binding(Name),
    Dyn,
    Impl,
    /// This and the next two are of a tuple of inputs and an output.
    FunctionPointer,
    Closure(ClosureKind),
    /// A free function of the subject, by its key, used as a value.
    FunctionItem(Name),
    /// What no test can make or name, described for the user.
    Unsupported(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ClosureKind {
    Plain,
    /// It gives one answer at first and another from then on.
    Scripted,
    Async,
}

impl Ty {
    pub fn new(head: Head, args: Vec<Ty>) -> Self {
        Self::with_lifetimes(head, args, Vec::new())
    }

    pub fn with_lifetimes(head: Head, args: Vec<Ty>, lifetimes: Vec<Name>) -> Self {
        Self(Rc::new(Node { head, args, lifetimes }))
    }

    pub fn leaf(head: Head) -> Self {
        Self::new(head, Vec::new())
    }

    pub fn named(key: &str, args: Vec<Ty>) -> Self {
        Self::new(Head::Named(key.into()), args)
    }

    pub fn plain(key: &str) -> Self {
        Self::named(key, Vec::new())
    }

    pub fn param(name: &str) -> Self {
        Self::leaf(Head::Param(name.into()))
    }

    pub fn bound(key: &str, args: Vec<Ty>) -> Self {
        Self::new(Head::Bound(key.into()), args)
    }

    pub fn binding(name: &str, ty: Ty) -> Self {
        Self::new(Head::Binding(name.into()), vec![ty])
    }

    pub fn tuple(parts: Vec<Ty>) -> Self {
        Self::new(Head::Tuple, parts)
    }

    pub fn unit() -> Self {
        Self::tuple(Vec::new())
    }

    pub fn unsupported(what: &str) -> Self {
        Self::leaf(Head::Unsupported(what.into()))
    }

    pub fn reference(exclusive: bool, lifetime: &str, target: Ty) -> Self {
        let head = if exclusive { Head::Exclusive } else { Head::Shared };
        Self::with_lifetimes(head, vec![target], vec![lifetime.into()])
    }

    /// The key of a named type or of a bound's trait, or else nothing.
    pub fn key(&self) -> &str {
        match &self.head {
            Head::Named(key) | Head::Bound(key) => key,
            _ => "",
        }
    }

    /// Whether the trait of this bound is one of the three that make a value callable.
    pub fn is_call_bound(&self) -> bool {
        matches!(self.key(), "std::ops::Fn" | "std::ops::FnMut" | "std::ops::FnOnce")
    }

    /// Whether it is the async counterpart of one of those.
    pub fn is_async_call_bound(&self) -> bool {
        matches!(self.key(), "std::ops::AsyncFn" | "std::ops::AsyncFnMut" | "std::ops::AsyncFnOnce")
    }

    /// Whether it is the parameter that stands for an `impl Trait` or a `dyn Trait` input.
    pub fn is_anonymous(&self) -> bool {
        matches!(&self.head, Head::Param(name) if name.starts_with(ANONYMOUS))
    }

    pub fn is_closure(&self) -> bool {
        matches!(self.head, Head::Closure(_) | Head::FunctionItem(_))
    }

    /// A `Box`, `Rc` or `Arc` of a `dyn Trait`.
    pub fn is_owned_object(&self) -> bool {
        matches!(self.key(), BOX | "std::rc::Rc" | "std::sync::Arc")
            && self.args.first().is_some_and(|inner| inner.head == Head::Dyn)
    }

    pub fn is_unit(&self) -> bool {
        self.head == Head::Tuple && self.args.is_empty()
    }

    pub fn is_unsized(&self) -> bool {
        matches!(self.head, Head::Slice | Head::Dyn)
            || matches!(
                self.key(),
                "str" | "std::path::Path" | "std::ffi::OsStr" | "std::ffi::CStr"
            )
    }

    pub fn referent(&self) -> Option<&Ty> {
        matches!(self.head, Head::Shared | Head::Exclusive).then(|| &self.args[0])
    }

    pub fn without_references(&self) -> &Ty {
        self.referent().map_or(self, Ty::without_references)
    }

    /// A bound's arguments, without its bindings.
    pub fn trait_args(&self) -> &[Ty] {
        let count = self.args.iter().take_while(|arg| !matches!(arg.head, Head::Binding(_)));
        &self.args[..count.count()]
    }

    pub fn bindings(&self) -> impl Iterator<Item = (&Name, &Ty)> {
        self.args.iter().filter_map(|arg| match &arg.head {
            Head::Binding(name) => Some((name, &arg.args[0])),
            _ => None,
        })
    }

    pub fn bound_to(&self, name: &str) -> Option<&Ty> {
        self.bindings().find(|(bound, _)| &***bound == name).map(|(_, ty)| ty)
    }

    pub fn contains(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    pub fn visit(&self, visitor: &mut impl FnMut(&Ty)) {
        visitor(self);
        self.args.iter().for_each(|arg| arg.visit(visitor));
    }

    pub fn mentions(&self, param: &str) -> bool {
        self.contains(&|ty| matches!(&ty.head, Head::Param(name) if &**name == param))
    }

    pub fn mentions_subject(&self) -> bool {
        self.contains(&|ty| is_subject(ty.key()))
    }

    pub fn is_generic(&self) -> bool {
        self.contains(&|ty| matches!(ty.head, Head::Param(_) | Head::Variable(_)))
    }

    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Ty::size).sum::<usize>()
    }

    pub fn map_args(&self, change: impl FnMut(&Ty) -> Ty) -> Ty {
        if self.args.is_empty() {
            return self.clone();
        }
        let args = self.args.iter().map(change).collect();
        Ty::with_lifetimes(self.head.clone(), args, self.lifetimes.clone())
    }

    /// Replaces each outermost part for which `change` has an answer.
    pub fn rewrite(&self, change: &mut impl FnMut(&Ty) -> Option<Ty>) -> Ty {
        change(self).unwrap_or_else(|| self.map_args(|arg| arg.rewrite(change)))
    }

    pub fn substitute(&self, arguments: &[(Name, Ty)]) -> Ty {
        self.rewrite(&mut |ty| match &ty.head {
            Head::Param(name) => lookup(arguments, name).cloned(),
            _ => None,
        })
    }

    pub fn map_lifetimes(&self, change: &impl Fn(&[Name]) -> Vec<Name>) -> Ty {
        let args = self.args.iter().map(|arg| arg.map_lifetimes(change)).collect();
        Ty::with_lifetimes(self.head.clone(), args, change(&self.lifetimes))
    }

    pub fn erased(&self) -> Ty {
        self.map_lifetimes(&|_| Vec::new())
    }
}

pub fn lookup<'a>(arguments: &'a [(Name, Ty)], name: &str) -> Option<&'a Ty> {
    arguments.iter().find(|(known, _)| &**known == name).map(|(_, ty)| ty)
}

pub fn last_segment(key: &str) -> &str {
    key.rsplit("::").next().unwrap_or(key).trim_end_matches("()")
}

pub fn crate_of(key: &str) -> &str {
    key.split("::").next().unwrap_or(key)
}

pub fn is_subject(key: &str) -> bool {
    key.starts_with("crate::")
}

/// Whether the key is that of a primitive, of an item of std, or of one of our supports.
pub fn is_built_in(key: &str) -> bool {
    !key.contains("::") || key.starts_with("std::") || key.starts_with("self::")
}

impl Deref for Ty {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

/// As people say it. The alternate form has whole paths, and so tells any two types apart.
impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = out.alternate();
        let say = |ty: &Ty| if whole { format!("{ty:#}") } else { ty.to_string() };
        let args: Vec<String> = self.args.iter().map(say).collect();
        match &self.head {
            Head::Bound(key)
                if (self.is_call_bound() || self.is_async_call_bound()) && !args.is_empty() =>
            {
                write!(out, "{}{}", last_segment(key), args[0].replace(",)", ")"))
            }
            Head::Named(key) | Head::Bound(key) | Head::FunctionItem(key) => {
                out.write_str(if whole { key } else { last_segment(key) })?;
                if args.is_empty() { Ok(()) } else { write!(out, "<{}>", args.join(", ")) }
            }
            Head::Shared if self.lifetimes.iter().any(|name| &**name == STATIC) => {
                write!(out, "&'static {}", args[0])
            }
            Head::Shared => write!(out, "&{}", args[0]),
            Head::Exclusive => write!(out, "&mut {}", args[0]),
            Head::Tuple if args.len() == 1 => write!(out, "({},)", args[0]),
            Head::Tuple => write!(out, "({})", args.join(", ")),
            Head::Slice | Head::Array => write!(out, "[{}]", args.join("; ")),
            Head::Param(_) if self.is_anonymous() && !whole => out.write_str("_"),
            Head::Const(text) | Head::Param(text) | Head::Unsupported(text) => out.write_str(text),
            Head::Variable(_) => out.write_str("_"),
            Head::Projection(name) => write!(out, "{}::{name}", args[0]),
            Head::Binding(name) => write!(out, "{name} = {}", args[0]),
            Head::Dyn => write!(out, "dyn {}", args.join(" + ")),
            Head::Impl => write!(out, "impl {}", args.join(" + ")),
            Head::Closure(ClosureKind::Scripted) => write!(out, "scripted {}", args.join(" -> ")),
            Head::Closure(ClosureKind::Async) => write!(out, "async fn{}", args.join(" -> ")),
            Head::FunctionPointer | Head::Closure(_) => {
                write!(out, "fn{}", args.join(" -> ").replace(",)", ")"))
            }
        }
    }
}

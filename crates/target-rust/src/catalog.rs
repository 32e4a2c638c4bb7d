//! A subject's neutral API together with the Rust spelling of each function and type.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use testwright_model::{Api, FunctionId, ScopeId};

use crate::code::{Code, paths_in};
use crate::coverage::Symbol;

/// `functions`, `types` and `scopes` run parallel to the tables of `api`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub api: Api,
    pub functions: Vec<CallSyntax>,
    pub types: Vec<TypeSyntax>,
    pub scopes: Vec<ScopeSyntax>,
    pub supports: Vec<Support>,
    /// What stands for some of those in a harness, where one process and one thread run all programs.
    pub in_harness: BTreeMap<String, Code>,
    /// For each item.
    pub symbols: Vec<Symbol>,
    pub conditions: Conditions,
}

/// The predicates of `#[cfg]` under which things exist.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    /// For each item.
    pub items: Vec<BTreeSet<String>>,
    /// For the names that have any.
    pub names: BTreeMap<String, BTreeSet<String>>,
    /// For the variants, fields and methods that have any, by the name of their type or trait.
    pub members: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
}

impl Catalog {
    /// What must hold for a call to compile.
    pub fn conditions_of_call(&self, function: FunctionId) -> BTreeSet<&str> {
        let item = self.api[function].item.and_then(|it| self.conditions.items.get(it.index()));
        let mut all = self.conditions_of_text(&self.functions[function.index()].expression.0);
        all.extend(item.into_iter().flatten().map(String::as_str));
        all
    }

    /// What must hold for the paths in a text to resolve, and for its stand-ins to compile.
    pub fn conditions_of_text(&self, text: &str) -> BTreeSet<&str> {
        let defined = paths_in(text).filter_map(|path| {
            let name = path.strip_prefix("self::")?;
            self.supports.iter().find(|support| support.name == name)
        });
        let texts = Vec::from_iter(defined.map(|support| &*support.definition.0).chain([text]));
        let paths = texts.iter().flat_map(|text| paths_in(text));
        let names = paths.filter_map(|path| path.strip_prefix("crate::")?.rsplit("::").next());
        let is_mentioned = |member: &str| {
            let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
            texts.iter().flat_map(|text| text.split(is_gap)).any(|word| word == member)
        };
        let mut all = BTreeSet::new();
        for name in names {
            let members = self.conditions.members.get(name).into_iter().flatten();
            let members = members.filter(|(member, _)| is_mentioned(member)).map(|(_, it)| it);
            all.extend(
                members.chain(self.conditions.names.get(name)).flatten().map(String::as_str),
            );
        }
        all
    }
}

/// The attribute for these predicates, if there are any.
pub fn cfg_attribute(predicates: BTreeSet<&str>) -> Option<String> {
    match &Vec::from_iter(predicates)[..] {
        [] => None,
        [only] => Some(format!("#[cfg({only})]")),
        several => Some(format!("#[cfg(all({}))]", several.join(", "))),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallSyntax {
    /// An expression whose type follows from those of its holes, each of which appears once.
    ///
    /// A hole stands for a value or a place of the parameter's type, so the expression does its own
    /// borrowing: `$0.push($1)`, `«crate::mean»(&$0)`, `$0.parse::<«crate::Weight»>()`.
    pub expression: Code,
    /// Paths, as in [`Code`] but unmarked, of the traits that must be in scope.
    pub traits: Vec<String>,
    /// For each hole, whether the expression alone fixes its type. If not, as for a receiver or a
    /// generic parameter, a literal there must state its type: `1u8`, `None::<u8>`.
    pub inferred: Vec<bool>,
    /// Snake-case words for test names: `weight_from_str`, `pop`, `version_display`.
    pub label: String,
    /// Lints that the expression is known to raise, such as `deprecated`.
    pub allows: Vec<String>,
    /// It is known to raise no lint as a statement of its own, without `let _`.
    pub discardable: bool,
    /// It moves one part out of a value. The harness drops the others at once, and so must a test.
    pub drops_the_rest: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeSyntax {
    /// `None` if it cannot be named. Such a value is dropped as soon as its call returns, unless it
    /// is the payload of an `Option` or `Result`, whose variant is still recorded.
    pub name: Option<Code>,
    /// The widest scope in which `name` and the paths of `form` are valid.
    pub scope: ScopeId,
    /// It has `PartialEq` and `Debug`, so `assert_eq!` takes it.
    pub comparable: bool,
    /// It has `Debug`, so `unwrap` and `unwrap_err` can print it.
    pub debug: bool,
    pub form: Form,
}

/// How the values of a type are written and taken apart. It agrees with the type's `Shape`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Form {
    /// A bool, number or char.
    Scalar,
    Text {
        /// From a string literal: `$0`, `String::from($0)`.
        spelling: Code,
        /// From a place to something that derefs to `str`: `$0`, `$0.to_string_lossy()`.
        as_str: Code,
        /// `value == "text"` compiles.
        equals_literal: bool,
    },
    /// For both `Shape::List` and `Shape::Bytes`. `$0.iter()` and `$0.len()` work on it.
    List {
        /// From an array expression: `$0`, `&$0`, `vec!$0`, `«std::collections::BTreeMap»::from($0)`.
        spelling: Code,
        kind: ListKind,
    },
    /// Parallel to the variants of `Shape::Variants`.
    Variants(Vec<VariantSyntax>),
    /// `&T` or `&mut T` for a sized `T`.
    Reference,
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ListKind {
    /// `value[0]` and `value == [a, b]` compile: a `Vec`, an array, a `VecDeque`.
    Sequence,
    /// A reference to a slice or an array.
    Slice,
    Set {
        ordered: bool,
    },
    /// The element type is the tuple of key and value.
    Map {
        ordered: bool,
    },
}

/// The holes of `spelling` and `pattern` are the variant's visible fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VariantSyntax {
    /// An expression, if the fields suffice: `Some($0)`, `«std::time::Duration»::new($0, $1)`.
    pub spelling: Option<Code>,
    /// The fields leave a parameter of the type unknown, as in `None`.
    pub open: bool,
    /// `Some($0)`, `«crate::Point» { x: $0, .. }`. Every variant of an enum has one.
    pub pattern: Option<Code>,
    /// For a type with one variant, each field from a place `$0`: `$0.major`, `$0.as_secs()`, `*$0`.
    pub accessors: Vec<Code>,
}

/// [`ScopeId::PUBLIC`] has no file. Every other scope is a module that is a whole source file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScopeSyntax {
    /// The module's path below the crate root, empty for the root: `parse::number`.
    pub module: String,
    /// Relative to the package's folder.
    pub file: Option<String>,
}

/// A stand-in type or a helper function, printed into each test file that needs it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Support {
    /// `«self::NAME»` refers to it.
    pub name: String,
    /// Its items, without holes and without `pub`. They name traits by path, never by `use`.
    pub definition: Code,
    /// The widest scope in which the definition compiles.
    pub scope: ScopeId,
}

impl Support {
    /// Whether it compiles under any features of the subject.
    pub fn needs_only_std(&self) -> bool {
        let own = format!("self::{}", self.name);
        self.definition.paths().all(|path| path.starts_with("std::") || path == own)
    }

    pub fn is_of_mocks(&self) -> bool {
        self.name.to_lowercase().starts_with("mock") || self.name == crate::mock::GUARD
    }
}

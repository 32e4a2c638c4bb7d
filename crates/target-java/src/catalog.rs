//! All that can be called in a module, as the tool's `Builder` has found it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use serde::{Deserialize, Serialize};
use testwright_model::{FunctionId, Observer, Reason, Role, Routes, Sharing, TypeId};
use testwright_target_common::dictionary::Found;

/// The type of all that calls throw on purpose.
pub const ERROR: TypeId = TypeId(7);
pub const TEXT: TypeId = TypeId(0);

#[derive(Clone, Default, Deserialize)]
pub struct Catalog {
    pub items: Vec<Item>,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    /// The exceptions that a test can name. Each has two variants: with a message, and without.
    pub errors: Vec<Exception>,
    /// The source of each stub, helper and field that a template may name.
    pub supports: BTreeMap<String, String>,
    /// The class that each simple name stands for.
    pub imports: BTreeMap<String, String>,
    /// How the JDK's classes are spelled that literals need.
    pub standard: BTreeMap<String, String>,
    /// That of each source file.
    pub packages: BTreeMap<String, String>,
    pub dictionaries: Vec<Found>,
    /// The regular expressions of its code.
    pub patterns: Vec<String>,
    pub routes: Routes,
    /// Its tests have the library with which `MockMvc` compares JSON.
    pub compares_json: bool,
    /// Some of its functions are helpers of the project's own tests.
    pub borrows_helpers: bool,
    /// So many of its last functions have been added since the tool gave it.
    #[serde(skip)]
    pub added: usize,
}

#[derive(Clone, Deserialize)]
pub struct Exception {
    pub name: String,
}

#[derive(Clone, Deserialize)]
pub struct Item {
    pub name: String,
    pub module: String,
    pub signature: String,
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub is_public: bool,
    pub uncallable: Option<Reason>,
}

/// As the runtime's `Kind` explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Kind {
    Void,
    Bool,
    Int,
    Float,
    Char,
    Text,
    Chars,
    Bytes,
    Enum,
    Array,
    List,
    Set,
    Map,
    Optional,
    Worded,
    Plain,
    Error,
    Record,
    Opaque,
}

#[derive(Clone, Deserialize)]
pub struct Type {
    pub name: String,
    pub kind: Kind,
    pub bits: u8,
    pub is_boxed: bool,
    /// Of a map, that of its values.
    pub element: TypeId,
    pub key: TypeId,
    /// Those of an enum, or the fields of a record.
    pub constants: Vec<String>,
    /// The template that makes a worded value of its text.
    pub wording: Option<String>,
    pub noun: String,
    pub sharing: Sharing,
    pub is_literal: bool,
    pub supertypes: Vec<TypeId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Call,
    /// It means the same wherever it stands after its arguments.
    Pure,
    /// Pure, and without a type of its own.
    Lambda,
    Constant,
    /// Its argument is passed as it is.
    Conversion,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Function {
    pub item: Option<usize>,
    /// With `$0`, `$1` and so on for its arguments.
    pub template: String,
    /// The same with its type arguments, if it has any.
    pub exact: Option<String>,
    /// Arguments with types of their own are enough to infer those.
    pub infers: bool,
    /// What stands for it where it would spread no arguments.
    pub when_empty: Option<String>,
    pub label: String,
    pub form: Form,
    pub params: Vec<Param>,
    pub value: TypeId,
    /// It may throw on purpose.
    pub raises: bool,
    /// A null that it gives counts as a failure.
    pub is_nullable: bool,
    /// It changes its receiver, and gives that back.
    pub chains: bool,
    /// It may end lines as the machine does.
    pub ends_lines: bool,
    /// It may leave state in its thread.
    pub keeps_thread_state: bool,
    pub dispatches: bool,
    /// Its item has a name such as `call`, which would tell the tests of a command line nothing.
    pub is_named_by_label: bool,
    /// It makes a `MockMvc`.
    pub is_router: bool,
    /// It gives a record of the calls that a mock has received.
    pub verifies: bool,
    /// The one package from which it can be called.
    pub scope: Option<String>,
    pub observer: Option<Observer>,
    pub role: Option<Role>,
    pub cost: u32,
    /// The checked exceptions that it declares.
    pub checked: Vec<String>,
    /// The lints that it raises.
    pub allows: BTreeSet<String>,
    /// The names of a lambda's parameters, or of the fields that it uses.
    pub mentions: Vec<String>,
    /// The source of each member that the class of its test needs for it.
    pub members: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub ty: TypeId,
    pub changes: bool,
    pub is_nullable: bool,
    /// The elements of an array can stand in its place, and then also none at all.
    pub spreads: bool,
    pub spreads_nothing: bool,
    /// The type that the method declares, of which `ty` may be a subtype.
    pub declared: String,
    /// An argument of one of these types would choose another overload, unless it is cast.
    pub cast_for: Vec<TypeId>,
    /// So would a null or a lambda.
    pub casts_null: bool,
}

impl Kind {
    pub fn is_array(self) -> bool {
        matches!(self, Self::Array | Self::Bytes | Self::Chars)
    }

    pub fn is_primitive(self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Float | Self::Char)
    }
}

impl Index<FunctionId> for Catalog {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Index<TypeId> for Catalog {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}

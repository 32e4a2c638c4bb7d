//! All that tests of a package can call and make, as `go/tool/catalog.go` describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use serde::Deserialize;
use testwright_model::{FunctionId, Observer, Reason, Role, Routes, Sharing, Span, Value};
use testwright_target_common::dictionary::Found;

use crate::mock::Mocks;
use crate::source;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Catalog {
    pub items: Vec<Item>,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    pub error_type: usize,
    pub sentinels: Vec<String>,
    pub imports: BTreeMap<String, String>,
    pub supports: BTreeMap<String, String>,
    pub restorer: String,
    /// The one that removes environment variables.
    pub unsetter: String,
    pub reserved: BTreeSet<String>,
    pub constraints: BTreeMap<String, String>,
    /// For each support that only some builds can have, a source file with their constraint.
    pub homes: BTreeMap<String, String>,
    pub dictionary: Found,
    pub mocks: Mocks,
    pub routes: Routes,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    pub name: String,
    pub span: Span,
    pub public: bool,
    pub documents_panic: bool,
    pub uncallable: Option<Reason>,
    /// The call with a hole for each parameter as declared, whether or not values can be made.
    pub plain: Option<Function>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Type {
    pub name: String,
    pub noun: String,
    pub nameable: bool,
    pub kind: Kind,
    /// 0 for the width of the machine.
    pub bits: u8,
    pub length: Option<usize>,
    pub key: usize,
    pub elem: usize,
    pub fields: Vec<Field>,
    pub complete: bool,
    pub cases: Vec<usize>,
    pub supertypes: Vec<Supertype>,
    pub constants: Vec<Constant>,
    pub literal: bool,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Opaque,
    Bool,
    Int,
    Uint,
    Float,
    Char,
    Text,
    Bytes,
    List,
    Map,
    Struct,
    Pointer,
    Interface,
    Error,
    Handle,
    Variable,
    Tuple,
}

/// An interface or a channel type for which a variable of some type can be passed as it is.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Supertype {
    pub ty: usize,
    /// It is the variable's address that is passed.
    pub pointer: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Field {
    pub name: String,
    pub index: usize,
    pub ty: usize,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Constant {
    pub name: String,
    pub value: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Function {
    pub template: String,
    pub form: Form,
    pub label: String,
    pub item: Option<usize>,
    pub params: Vec<Param>,
    pub results: Vec<usize>,
    pub value: usize,
    pub errs: bool,
    pub pointer: bool,
    pub nilable: bool,
    pub loose: bool,
    pub part: usize,
    pub private: bool,
    pub hollow: bool,
    pub stub: bool,
    pub exits: bool,
    /// It is a helper of the project's own tests.
    pub borrowed: bool,
    pub sends: bool,
    pub observer: Option<Observer>,
    pub role: Option<Role>,
    pub cost: u32,
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    #[default]
    Call,
    Pure,
    Access,
    Statement,
    Constant,
    Composite,
    Setter,
    Closure,
    Convert,
    Assert,
    Part,
    Variable,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Param {
    pub name: String,
    pub ty: usize,
    pub pointer: bool,
    pub changes: bool,
    pub hidden: bool,
    pub exact: bool,
    pub nullable: bool,
}

impl Catalog {
    /// The parameter as it takes a value of type `given`, which may be a subtype.
    pub fn taking(&self, param: &Param, given: usize) -> Param {
        match self.types[given].supertypes.iter().find(|it| it.ty == param.ty) {
            Some(supertype) => Param { ty: given, pointer: supertype.pointer, ..param.clone() },
            None => param.clone(),
        }
    }

    /// The name of a recorded error, if it has one. The first variant of errors is that of all others.
    pub fn sentinel(&self, error: &Value) -> Option<&String> {
        let Value::Variant(index, _) = error else { return None };
        self.sentinels.get(index.checked_sub(1)? as usize)
    }

    /// The name of one of the standard packages that every test may import.
    pub fn import<'a>(&'a self, path: &'a str) -> &'a str {
        self.imports.iter().find(|(_, known)| *known == path).map_or(path, |(name, _)| name)
    }

    /// What a file with tests of this source file has before its package clause.
    pub fn constraint_line(&self, source_file: &str) -> String {
        let constraint = self.constraints.get(source_file);
        constraint.map(|constraint| format!("//go:build {constraint}\n\n")).unwrap_or_default()
    }

    /// The source file whose build constraint a test with this call must repeat.
    pub fn constrained_by(&self, function: &Function) -> Option<&String> {
        let own = function.item.map(|item| &self.items[item].span.file);
        let of_support = || source::names(&function.template).find_map(|it| self.homes.get(it));
        own.filter(|file| self.constraints.contains_key(*file)).or_else(of_support)
    }

    /// The supports that a text names, and those that these name.
    pub fn supports_of<'a>(&'a self, text: &str) -> BTreeMap<&'a str, &'a str> {
        let (mut found, mut waiting) = (BTreeMap::new(), vec![text]);
        while let Some(text) = waiting.pop() {
            for (name, source) in
                source::names(text).filter_map(|name| self.supports.get_key_value(name))
            {
                if found.insert(name.as_str(), source.as_str()).is_none() {
                    waiting.push(source);
                }
            }
        }
        found
    }

    /// Whether it is what a request to a router gives.
    pub fn is_reply(&self, ty: usize) -> bool {
        self.functions.iter().any(|function| function.sends && function.value == ty)
    }
}

impl Index<FunctionId> for Catalog {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Kind {
    pub fn is_nullable(self) -> bool {
        matches!(self, Self::Pointer | Self::Interface | Self::Error | Self::Handle)
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Uint | Self::Float | Self::Char | Self::Text)
    }
}

impl Form {
    /// Whether it means the same wherever it stands after its arguments.
    pub fn is_timeless(self) -> bool {
        !matches!(self, Self::Call | Self::Access | Self::Statement | Self::Setter | Self::Assert)
    }
}

impl Function {
    pub fn is_fallible(&self) -> bool {
        self.errs || self.nilable
    }

    /// Whether it gives a mock, which the next step of that mock then takes.
    pub fn gives_mock(&self) -> bool {
        matches!(self.role, Some(Role::Replace | Role::Answer))
    }

    /// The template with a text in each hole.
    pub fn fill(&self, mut hole: impl FnMut(usize) -> String) -> String {
        let mut pieces = self.template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|char: char| char.is_ascii_digit());
            match piece[..piece.len() - rest.len()]
                .parse()
                .ok()
                .filter(|at| *at < self.params.len())
            {
                Some(at) => text.extend([&hole(at), rest]),
                None => text.extend(["$", piece]),
            }
        }
        text
    }

    /// What follows a hole in the template.
    pub fn after_hole(&self, at: usize) -> &str {
        let hole = format!("${at}");
        let mut rests = self.template.split(&hole).skip(1).collect::<Vec<_>>().into_iter();
        rests.find(|rest| !rest.starts_with(|char: char| char.is_ascii_digit())).unwrap_or_default()
    }
}

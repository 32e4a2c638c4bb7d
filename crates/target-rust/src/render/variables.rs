//! Names the variables of one case after their parameters or their types.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use testwright_model::{Program, Shape, TypeId};

use super::Printer;

/// Shorter names say too little, and closures use them.
const LEAST_LENGTH: usize = 3;

pub struct Variables {
    taken: BTreeSet<String>,
}

impl Variables {
    /// A variable must not hide a function that the program imports.
    pub fn new(printer: &Printer, program: &Program) -> Self {
        let expressions = program
            .calls
            .iter()
            .map(|call| &printer.catalog.functions[call.function.index()].expression);
        let imported = expressions
            .flat_map(|expression| expression.paths())
            .filter_map(|path| path.rsplit("::").next());
        Self { taken: imported.map(str::to_owned).collect() }
    }

    pub fn without<'n>(mut self, names: impl Iterator<Item = &'n String>) -> Self {
        self.taken.extend(names.cloned());
        self
    }

    /// The first of the wishes that is a free name.
    pub fn declare(&mut self, wishes: &[&str]) -> String {
        let is_name = |name: &String| {
            name.len() >= LEAST_LENGTH && syn::parse_str::<syn::Ident>(name).is_ok()
        };
        let wishes: Vec<String> =
            wishes.iter().map(|wish| wish.to_snake_case()).filter(is_name).collect();
        let stem = wishes.first().map_or("value", String::as_str).to_owned();
        let others = ["", "other_", "third_"].map(|prefix| format!("{prefix}{stem}"));
        let mut candidates =
            wishes.into_iter().chain(others).chain((4..).map(|count| format!("{stem}_{count}")));
        candidates.find(|name| self.taken.insert(name.clone())).unwrap_or(stem)
    }
}

impl Printer<'_> {
    /// A word for a value of the type, or nothing.
    pub fn noun(&self, ty: TypeId) -> &str {
        let ty = &self.catalog.api[self.catalog.api.referent(ty)];
        let bare =
            ty.name.split('<').next().unwrap_or_default().rsplit(':').next().unwrap_or_default();
        match &ty.shape {
            Shape::Text => "text",
            Shape::Bytes { .. } => "bytes",
            Shape::List { .. } => "items",
            Shape::Int { .. } | Shape::Float { .. } => "number",
            _ if ["Option", "Result", "Box"].contains(&bare) || bare.starts_with('(') => "result",
            _ if bare.starts_with(char::is_uppercase) => bare,
            _ => "",
        }
    }
}

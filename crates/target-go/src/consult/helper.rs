//! Adds a function to the catalog that makes a value as an answer does, from any literals.

use serde::Deserialize;
use testwright_model::{Arg, Call, FunctionId, Value};

use crate::catalog::{Catalog, Function, Param};
use crate::package::Package;
use crate::{Error, source, suite};

/// How the name of a helper starts that has a function of its own.
pub const HELPER_PREFIX: &str = "newTest";

/// As `go/tool/consult_printing.go` describes it.
#[derive(Deserialize)]
pub struct Helper {
    /// Without types, and with a template only if it is short enough to stand in a test.
    function: Function,
    #[serde(default)]
    holes: Vec<Hole>,
    source: String,
}

#[derive(Deserialize)]
struct Hole {
    name: String,
    ty: String,
    value: Value,
}

impl Helper {
    /// Gives the call with the answer's own literals. Answers that differ only in those share one
    /// function.
    pub fn add(
        &self,
        package: &Package,
        catalog: &mut Catalog,
        ty: usize,
        variable: &str,
    ) -> Result<Call, Error> {
        let mut function = self.typed(catalog, ty)?;
        if function.template.is_empty() {
            function.label = self.add_support(package, catalog, ty, variable)?;
            function.template = self.call_of(&function.label);
        }
        let types = |it: &Function| Vec::from_iter(it.params.iter().map(|param| param.ty));
        let is_twin = |it: &Function| {
            (&it.template, it.value, it.cost, types(it))
                == (&function.template, function.value, function.cost, types(&function))
        };
        let position = catalog.functions.iter().position(is_twin).unwrap_or_else(|| {
            catalog.functions.push(function.clone());
            catalog.functions.len() - 1
        });
        Ok(self.call(position))
    }

    /// Its function, with a result of this type.
    pub fn typed(&self, catalog: &Catalog, ty: usize) -> Result<Function, Error> {
        let param = |Hole { name, ty, .. }: &Hole| {
            let missing = || Error::Internal(format!("the catalog lacks the type {ty}"));
            let ty = catalog.types.iter().position(|it| it.name == *ty).ok_or_else(missing)?;
            Ok(Param { name: name.clone(), ty, ..Param::default() })
        };
        let params = self.holes.iter().map(param).collect::<Result<_, Error>>()?;
        Ok(Function { params, results: vec![ty], value: ty, ..self.function.clone() })
    }

    /// That of the function at this position, with the answer's own literals.
    pub fn call(&self, position: usize) -> Call {
        let args = self.holes.iter().map(|hole| Arg::Literal(hole.value.clone())).collect();
        Call { function: FunctionId::new(position), args }
    }

    pub fn declaration(&self, name: &str) -> String {
        self.source.replacen("_helper", name, 1)
    }

    /// The template that calls its declaration.
    pub fn call_of(&self, name: &str) -> String {
        let holes = Vec::from_iter((0..self.holes.len()).map(|at| format!("${at}")));
        format!("{name}({})", holes.join(", "))
    }

    /// Gives its name. Earlier tests may rely on another function of the name that it would get.
    fn add_support(
        &self,
        package: &Package,
        catalog: &mut Catalog,
        ty: usize,
        variable: &str,
    ) -> Result<String, Error> {
        let (texts, ty) = (suite::read(package).files, &catalog.types[ty]);
        let files =
            Vec::from_iter(texts.values().filter_map(|it| suite::split(&it.replace("\r\n", "\n"))));
        let text = |name: &str| {
            format!("// {name} builds a value of type {}.\n{}", ty.name, self.declaration(name))
        };
        let serves = |name: &String| {
            let parts =
                files.iter().flat_map(|file| file.parts.iter().map(move |part| (file, part)));
            let mut earlier = parts.filter(|(_, part)| part.name == *name);
            match catalog.supports.get(name) {
                Some(known) => *known == text(name),
                None if catalog.reserved.contains(name) => false,
                None => earlier.all(|(file, part)| file.source(part) == text(name).trim_end()),
            }
        };
        let is_vague = ty.noun.starts_with("value") && !variable.is_empty();
        let noun = if is_vague { variable } else { &ty.noun };
        let plain = format!("{HELPER_PREFIX}{}", source::upper_first(noun));
        let numbered = (2..).map(|number| format!("{plain}{number}"));
        let name = [plain.clone()].into_iter().chain(numbered).find(serves).unwrap_or_default();
        catalog.supports.insert(name.clone(), text(&name));
        catalog.reserved.insert(name.clone());
        Ok(name)
    }
}

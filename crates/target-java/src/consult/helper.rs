//! Adds a function to the catalog that makes a value as an answer does, from any literals.

use heck::ToUpperCamelCase;
use serde::Deserialize;
use testwright_model::{Arg, Call, FunctionId, TypeId, Value};
use testwright_suite::{Family, Written};

use crate::catalog::{Catalog, Function, Kind, Param};
use crate::module::Module;
use crate::suite;

/// How the name of a helper starts that has a method of its own.
const PREFIX: &str = "newTest";

/// As the tool's `Answer` gives it. Its code has `$0`, `$1` and so on for its holes.
#[derive(Deserialize)]
pub struct Helper {
    /// All that comes before the expression, which may then stand in a test.
    statements: Vec<String>,
    expression: String,
    holes: Vec<Hole>,
    /// Some call in it declares a checked exception.
    may_throw: bool,
}

#[derive(Deserialize)]
struct Hole {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    value: Value,
}

impl Helper {
    /// Gives the call with the answer's own literals. Answers that differ only in those share one
    /// function.
    pub fn add(
        &self,
        module: &Module,
        catalog: &mut Catalog,
        ty: TypeId,
        scope: &Option<String>,
    ) -> Call {
        let declared = Vec::from_iter(self.holes.iter().map(|it| (&*it.ty, &*it.name)));
        let template = match self.statements.is_empty() {
            true => self.expression.clone(),
            false => call_of(&self.add_support(module, catalog, ty), declared.len()),
        };
        let function = enter(catalog, template, ty, &declared, self.may_throw, scope);
        Call {
            function,
            args: self.holes.iter().map(|it| Arg::Literal(it.value.clone())).collect(),
        }
    }

    /// Gives its name. Earlier tests may rely on another method of the name that it would get.
    fn add_support(&self, module: &Module, catalog: &mut Catalog, ty: TypeId) -> String {
        let lines = self.statements.iter().cloned().chain([format!("return {};", self.expression)]);
        let body = String::from_iter(lines.map(|it| format!("\t{}\n", it.replace('\n', "\n\t"))));
        let holes = self.holes.iter().enumerate().rev();
        let body = holes.fold(body, |body, (at, it)| body.replace(&format!("${at}"), &it.name));
        let parameters =
            Vec::from_iter(self.holes.iter().map(|it| format!("{} {}", it.ty, it.name)));
        let (thrown, ty) = (if self.may_throw { " throws Exception" } else { "" }, &catalog[ty]);
        let text = |name: &str| {
            format!(
                "private static {} {name}({}){thrown} {{\n{body}}}",
                ty.name,
                parameters.join(", ")
            )
        };
        let files = suite::files(module, Family::Generated);
        let serves = |name: &String| match catalog.supports.get(name) {
            Some(known) => *known == text(name),
            None => files.values().all(|it| !it.contains(&format!(" {name}("))),
        };
        let plain = format!("{PREFIX}{}", ty.noun.to_upper_camel_case());
        let numbered = (2..).map(|number| format!("{plain}{number}"));
        let name = [plain.clone()].into_iter().chain(numbered).find(serves).unwrap_or_default();
        let text = text(&name);
        catalog.supports.insert(name.clone(), text);
        name
    }
}

/// Adds the helpers that these tests call, so that they can be recorded again.
pub fn adopt(catalog: &mut Catalog, tests: &[Written]) {
    let has_helper = |test: &&Written| test.supports.iter().any(|it| it.name.starts_with(PREFIX));
    let imports = tests.iter().filter(has_helper).flat_map(|test| test.file.imports());
    for import in imports.filter(|it| !it.path.contains("org.junit.")) {
        catalog.imports.entry(import.name.clone()).or_insert_with(|| import.path.clone());
    }
    let supports = tests.iter().flat_map(|test| &test.supports);
    for support in supports.filter(|it| it.name.starts_with(PREFIX) && !it.is_broken) {
        let source = Vec::from_iter(support.source.split_whitespace()).join(" ");
        let Some((before, after)) = source.split_once(&format!(" {}(", support.name)) else {
            continue;
        };
        let (parameters, rest) = after.split_once(')').unwrap_or_default();
        let declared =
            Vec::from_iter(parameters.split(',').filter_map(|it| it.trim().split_once(' ')));
        let names =
            declared.iter().map(|it| it.0).chain([before.trim_start_matches("private static ")]);
        let types: Option<Vec<_>> = names.map(|it| type_named(catalog, it)).collect();
        if let Some(ty) = types.and_then(|mut it| it.pop()) {
            catalog.supports.insert(support.name.clone(), support.source.clone());
            let throws = rest.trim_start().starts_with("throws");
            enter(catalog, call_of(&support.name, declared.len()), ty, &declared, throws, &None);
        }
    }
}

fn call_of(name: &str, holes: usize) -> String {
    format!("{name}({})", Vec::from_iter((0..holes).map(|at| format!("${at}"))).join(", "))
}

/// A primitive may be known only by its box.
fn type_named(catalog: &Catalog, name: &str) -> Option<TypeId> {
    let boxed = match name {
        "int" => "Integer".to_owned(),
        "char" => "Character".to_owned(),
        other => other.to_upper_camel_case(),
    };
    let position = |name: &str| catalog.types.iter().position(|it| it.name == name);
    position(name).or_else(|| position(&boxed)).map(TypeId::new)
}

/// Each parameter has the name of its type, and then its own.
fn enter(
    catalog: &mut Catalog,
    template: String,
    value: TypeId,
    declared: &[(&str, &str)],
    throws: bool,
    scope: &Option<String>,
) -> FunctionId {
    let param = |(ty, name): &(&str, &str)| {
        let ty_id = type_named(catalog, ty)?;
        Some(Param {
            name: (*name).to_owned(),
            ty: ty_id,
            declared: (*ty).to_owned(),
            ..Param::default()
        })
    };
    let function = Function {
        label: catalog[value].noun.clone(),
        params: declared.iter().filter_map(param).collect(),
        is_nullable: catalog[value].kind == Kind::Opaque,
        checked: Vec::from_iter(throws.then(|| "Exception".to_owned())),
        scope: scope.clone(),
        cost: 1,
        template,
        value,
        ..Function::default()
    };
    let types =
        |it: &Function| Vec::from_iter(it.params.iter().map(|param| param.declared.clone()));
    let is_twin = |it: &Function| {
        (&it.template, it.value, types(it)) == (&function.template, value, types(&function))
    };
    let first = catalog.functions.len() - catalog.added;
    let known = catalog.functions[first..].iter().position(is_twin).map(|at| first + at);
    FunctionId::new(known.unwrap_or_else(|| {
        catalog.functions.push(function);
        catalog.added += 1;
        catalog.functions.len() - 1
    }))
}

//! Takes a language model's answers into the catalog, as helpers whose literals are parameters.
//!
//! | step | where |
//! |---|---|
//! | describe the types | `go/tool/consult_sheets.go` |
//! | parse, vet, check the types, make holes of the literals | `go/tool/consult.go` |
//! | compile, and run in the sandbox | `trial` |
//! | add a function to the catalog | `helper` |

mod helper;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;
use testwright_model::consult::{Briefing, Goal, Sheet, Verdict};
use testwright_model::{Api, Call, FunctionId, Program, TypeId};
use testwright_target_common::answers::{self, Given};

use crate::catalog::{Catalog, Function, Param};
use crate::package::Package;
use crate::{Error, api, source};
pub use helper::HELPER_PREFIX;
use helper::Helper;

/// A subject's parts, for as long as one question or answer needs them.
pub struct Adviser<'a> {
    pub package: &'a Package,
    pub catalog: &'a mut Catalog,
    pub api: &'a mut Api,
    /// What the tool made the catalog for.
    pub request: &'a serde_json::Value,
}

/// What `go/tool/consult_sheets.go` says.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    sheets: Vec<DescribedType>,
    functions: Vec<Function>,
    imports: BTreeMap<String, String>,
    version: String,
    dependencies: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DescribedType {
    name: String,
    ty: Option<TypeId>,
    source: String,
    description: String,
    needs: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    rejection: Option<String>,
    helpers: Vec<Helper>,
    imports: BTreeMap<String, String>,
}

/// Something that an answer must make.
struct Wanted {
    /// Of its variable. Empty for the answer's last value.
    name: String,
    /// As it is declared, and as the catalog has it if it does.
    declared: String,
    ty: Option<usize>,
}

impl Adviser<'_> {
    /// Adds the functions whose arguments nothing makes.
    pub fn brief(&mut self) -> Result<Briefing, Error> {
        let described: Described = self.package.examine("brief", self.request.clone())?;
        self.catalog.functions.extend(described.functions);
        add_imports(self.catalog, described.imports);
        extend(self.api, self.catalog, self.package);
        let others = described.dependencies.iter().map(|path| format!(", `{path}`"));
        let rules = format!(
            "Write plain Go statements ({}), as inside a test in package `{}`; do not write the \
             function, and there is no `t`. You may use that package{} and the parts of the \
             standard library that only compute. Assign errors to `_`; they are checked for you. \
             No pointer, interface or function that is asked for may be nil. Not allowed: \
             `unsafe`, cgo, directives, definitions of types, constants or named functions, `if`, \
             `switch`, `go`, `defer`, `panic`, changes to package-level variables, and any use of \
             files, the environment, the clock, the network or processes.",
            described.version,
            self.package.listing.name,
            others.collect::<String>(),
        );
        let sheet = |DescribedType { name, ty, source, description, needs }| Sheet {
            name,
            ty,
            source,
            description,
            needs,
        };
        let sheets = described.sheets.into_iter().map(sheet).collect();
        Ok(Briefing { language: "go".to_owned(), rules, sheets })
    }

    /// `sheets` are those of the briefing. Nothing changes unless the answer is accepted.
    pub fn accept(&mut self, sheets: &[Sheet], goal: Goal, code: &str) -> Result<Verdict, Error> {
        let (wanted, callee) = match goal {
            Goal::Value(at) => {
                let (declared, ty) = (sheets[at].name.clone(), sheets[at].ty.map(TypeId::index));
                (vec![Wanted { name: String::new(), declared, ty }], "")
            }
            Goal::Arguments(id) => (arguments(self.catalog, id), &*self.catalog[id].label),
        };
        let mut request = self.request.clone();
        request["imports"] = json!(self.catalog.imports);
        request["reserved"] = json!(self.catalog.reserved);
        (request["code"], request["callee"]) = (json!(code), json!(callee));
        request["wanted"] =
            wanted.iter().map(|it| json!({ "name": it.name, "type": it.declared })).collect();
        let answer: Answer = self.package.examine("answer", request)?;
        if let Some(rejection) = answer.rejection {
            return Ok(Verdict::Rejected(rejection));
        }
        let mut widened = self.catalog.clone();
        add_imports(&mut widened, answer.imports);
        let values = match trial::run(self.package, &widened, &answer.helpers, &wanted)? {
            Ok(values) => values,
            Err(complaint) => return Ok(Verdict::Rejected(complaint)),
        };
        *self.catalog = widened;

        let mut given = Vec::new();
        for ((helper, wanted), literal) in answer.helpers.iter().zip(&wanted).zip(values) {
            match (literal, wanted.ty) {
                (Some(value), _) => given.push(Given::Literal(value)),
                (None, Some(ty)) => {
                    given.push(Given::Made(helper.add(
                        self.package,
                        self.catalog,
                        ty,
                        &wanted.name,
                    )?));
                }
                (None, None) => {}
            }
        }
        extend(self.api, self.catalog, self.package);
        answers::revive_items(self.api);
        Ok(Verdict::Accepted(match (goal, &given[..]) {
            (Goal::Arguments(id), _) => answers::program(self.api, id, self.with_hidden(id, given)),
            (Goal::Value(_), [Given::Made(call)]) => Program { calls: vec![call.clone()] },
            (Goal::Value(_), _) => Program::default(),
        }))
    }

    /// Adds the arguments of the hidden parameters, whose makers take nothing.
    fn with_hidden(&self, function: FunctionId, mut given: Vec<Given>) -> Vec<Given> {
        for (at, param) in self.catalog[function].params.iter().enumerate() {
            let is_it = |it: &Function| param.hidden && it.value == param.ty;
            if let Some(maker) = self.catalog.functions.iter().position(is_it) {
                given.insert(
                    at,
                    Given::Made(Call { function: FunctionId::new(maker), args: Vec::new() }),
                );
            }
        }
        given
    }
}

/// The declarations that an answer has to complete, and the call that follows them.
pub fn describe_call(catalog: &Catalog, id: FunctionId) -> Option<String> {
    let (function, wanted) = (&catalog[id], arguments(catalog, id));
    // The call that passes text for every `any` has a sibling that leaves the choice to the model.
    let declared = catalog.items[function.item?].plain.as_ref().map_or(&[][..], |it| &it.params);
    let is_narrowed = |(given, declared): (&Wanted, &Param)| {
        given.declared == "string" && catalog.types[declared.ty].name != "string"
    };
    if wanted.is_empty() || wanted.iter().zip(declared).any(is_narrowed) {
        return None;
    }
    let position = |hole| function.params[..hole].iter().filter(|param| !param.hidden).count();
    let call = function.fill(|hole| wanted[position(hole)].name.clone());
    let blanks = wanted.iter().map(|it| format!("var {} {} = ...\n", it.name, it.declared));
    Some(format!("{}// Then testwright calls: {call}", blanks.collect::<String>()))
}

fn arguments(catalog: &Catalog, id: FunctionId) -> Vec<Wanted> {
    let mut taken = BTreeSet::from(["self", "err", "t"].map(String::from));
    let wanted = |param: &Param| {
        let ty = &catalog.types[param.ty];
        let plain = if param.name == "self" { &ty.noun } else { &param.name };
        let others = [plain.clone(), format!("the{}", source::upper_first(plain))].into_iter();
        let name = others.chain((2..).map(|number| format!("{plain}{number}"))).find(|name| {
            let is_hiding = catalog.reserved.contains(name) || source::is_predeclared(name);
            !is_hiding && !source::is_keyword(name) && taken.insert(name.clone())
        });
        let declared = format!("{}{}", if param.pointer { "*" } else { "" }, ty.name);
        Wanted { name: name.unwrap_or_default(), declared, ty: Some(param.ty) }
    };
    catalog[id].params.iter().filter(|param| !param.hidden).map(wanted).collect()
}

fn add_imports(catalog: &mut Catalog, imports: BTreeMap<String, String>) {
    catalog.reserved.extend(imports.keys().cloned());
    catalog.imports.extend(imports);
}

/// Gives the API what has been appended to the catalog's functions.
fn extend(api: &mut Api, catalog: &Catalog, package: &Package) {
    let whole = api::describe(catalog, &package.listing.name);
    api.functions.extend(whole.functions.into_iter().skip(api.functions.len()));
    api.types.extend(whole.types.into_iter().skip(api.types.len()));
}

//! Takes a language model's answers into the catalog, as helpers whose literals are parameters.
//!
//! | step | module |
//! |---|---|
//! | parse, and refuse what is not on the list | `vet` |
//! | find what the paths mean | `resolve` |
//! | make holes of the literals | `lift` |
//! | compile and run, which also tells the literals' types | `trial`, `values` |
//! | add a function to the catalog | `helper` |

mod adopt;
mod helper;
mod lift;
mod resolve;
#[cfg(test)]
mod tests;
mod trial;
mod values;
mod vet;

use std::collections::BTreeSet;

use testwright_model::consult::{Briefing, Goal, Verdict};
use testwright_model::{FunctionId, Program, ScopeId, TypeId, Value};
use testwright_target_common::answers::{self, Given};

use crate::Error;
use crate::api::sheets::{self, Sheets};
use crate::catalog::Catalog;
use crate::code::Code;
use crate::project::Unit;
use crate::template::unique;
pub use adopt::{adopt, helpers_of};
use helper::Maker;
use lift::Lifted;
use resolve::{Resolved, Vocabulary};
use trial::Trial;

/// What answers are read against. It lives from the briefing to the last answer.
#[derive(Default)]
pub struct Adviser {
    sheets: Sheets,
}

/// Why an answer got no further.
enum Setback {
    /// What to tell the model.
    Rejected(String),
    Failed(Error),
}

impl Adviser {
    /// Replaces the catalog by one that also has the functions whose arguments nothing makes,
    /// unless that would lose its mocks.
    pub fn brief(
        &mut self,
        unit: &Unit,
        catalog: &mut Catalog,
        private: bool,
    ) -> Result<Briefing, Error> {
        let wide;
        (wide, self.sheets) = sheets::read(unit, private)?;
        if catalog.api.mocks.replacements.is_empty() {
            *catalog = wide;
        } else {
            for (sheet, (name, _)) in self.sheets.sheets.iter_mut().zip(&self.sheets.types) {
                let own = catalog.types.iter().position(|ty| ty.name.as_ref() == Some(name));
                sheet.ty = sheet.ty.and(own).map(TypeId::new);
            }
        }
        let crates = unit.dependencies.iter().map(|name| format!(", `{name}`")).collect::<String>();
        let rules = format!(
            "Write plain Rust statements (edition {}), as inside a function; do not write the \
             function. You may use `{}`{crates} and `std`. Start with a `use` for each trait whose \
             methods you call. Use `.unwrap()` and not `?`. Not allowed: `unsafe`, attributes, \
             definitions of functions or types, `if`, `match`, macros other than `vec!` and \
             `format!`, and any use of files, the environment, the network, threads or processes.",
            unit.edition, unit.crate_name
        );
        Ok(Briefing { language: "rust".to_owned(), rules, sheets: self.sheets.sheets.clone() })
    }

    pub fn accept(
        &self,
        unit: &Unit,
        catalog: &mut Catalog,
        goal: Goal,
        code: &str,
    ) -> Result<Verdict, Error> {
        let mut changed = catalog.clone();
        let outcome = match goal {
            Goal::Value(sheet) => self.value(unit, &mut changed, sheet, code),
            Goal::Arguments(function) => self.arguments(unit, &mut changed, function, code),
        };
        match outcome {
            Ok(program) => {
                answers::revive_items(&mut changed.api);
                *catalog = changed;
                Ok(Verdict::Accepted(program))
            }
            Err(Setback::Rejected(complaint)) => Ok(Verdict::Rejected(complaint)),
            Err(Setback::Failed(error)) => Err(error),
        }
    }

    fn value(
        &self,
        unit: &Unit,
        catalog: &mut Catalog,
        sheet: usize,
        code: &str,
    ) -> Result<Program, Setback> {
        let (name, scope) = &self.sheets.types[sheet];
        let mut answer = self.read(unit, catalog, code, *scope)?;
        lift::end_in_value(&mut answer.statements);
        let Some(ty) = self.sheets.sheets[sheet].ty else {
            helper::try_as_written(unit, catalog, &answer, name)?;
            return Ok(Program::default());
        };
        Ok(Program { calls: vec![Maker { unit, catalog, ty }.add(&answer)?] })
    }

    fn arguments(
        &self,
        unit: &Unit,
        catalog: &mut Catalog,
        function: FunctionId,
        code: &str,
    ) -> Result<Program, Setback> {
        let mut answer = self.read(unit, catalog, code, catalog.api[function].scope)?;
        if let Some(item) = catalog.api[function].item {
            let callee = catalog.api[item].name.rsplit("::").next().unwrap_or_default();
            lift::drop_final_call(&mut answer, callee, &variables(catalog, function));
        }
        let params = catalog.api[function].params.clone();
        let mut slices = Vec::new();
        for name in variables(catalog, function) {
            let statements = lift::slice(&answer.statements, &name);
            let statements = statements.ok_or_else(|| format!("It has no `let {name} = ...;`."))?;
            slices.push(Resolved { statements, ..answer.clone() });
        }
        let literals = literal_arguments(unit, catalog, function, &answer)?;
        let mut given = Vec::new();
        for ((param, slice), literal) in params.iter().zip(&slices).zip(literals) {
            given.push(match literal {
                Some(value) => Given::Literal(value),
                None => Given::Made(Maker { unit, catalog, ty: param.ty }.add(slice)?),
            });
        }
        Ok(answers::program(&catalog.api, function, given))
    }

    fn read(
        &self,
        unit: &Unit,
        catalog: &Catalog,
        code: &str,
        scope: ScopeId,
    ) -> Result<Resolved, String> {
        let vocabulary = Vocabulary {
            api: &catalog.api,
            crate_name: &unit.crate_name,
            dependencies: &unit.dependencies,
            paths: &self.sheets.paths,
        };
        resolve::resolve(&vocabulary, vet::parse(code)?, scope)
    }
}

/// The statements that an answer has to complete, and the call that follows them. `None` if a
/// parameter has a type of testwright's own, which the model does not know.
pub fn describe_call(catalog: &Catalog, function: FunctionId) -> Option<String> {
    let names = variables(catalog, function);
    let plain = |code: &Code| {
        // An answer may leave out the path of the subject's own names only.
        let spell = |path: &str| match path.split_once("::") {
            Some(("crate" | "self", rest)) => rest.rsplit("::").next().unwrap_or(rest).to_owned(),
            _ => path.to_owned(),
        };
        code.expand(spell, |hole| names[hole].clone())
    };
    let mut text = String::new();
    for (name, param) in names.iter().zip(&catalog.api[function].params) {
        let ty =
            catalog.types[param.ty.index()].name.as_ref().filter(|it| !it.0.contains("«self::"));
        text += &format!("let {name}: {} = ...;\n", plain(ty?));
    }
    let call = plain(&catalog.functions[function.index()].expression);
    Some(format!("{text}// Then testwright calls: {call}"))
}

fn variables(catalog: &Catalog, function: FunctionId) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let name = |param: &testwright_model::Param| {
        let noun = catalog.api[param.ty].name.split('<').next().unwrap_or_default();
        unique(&mut taken, &[&param.name, noun])
    };
    catalog.api[function].params.iter().map(name).collect()
}

/// Runs the whole answer, and gives the value of each argument that can be a literal.
fn literal_arguments(
    unit: &Unit,
    catalog: &Catalog,
    function: FunctionId,
    answer: &Resolved,
) -> Result<Vec<Option<Value>>, Setback> {
    let params = &catalog.api[function].params;
    let mut statements = answer.statements.clone();
    if let Some(syn::Stmt::Expr(_, semicolon)) = statements.last_mut() {
        semicolon.get_or_insert_default();
    }
    let mut body = Lifted::new(&Resolved { statements, ..answer.clone() }, |_| false).code().0;
    for (index, (name, param)) in variables(catalog, function).iter().zip(params).enumerate() {
        let ty = catalog.types[param.ty.index()].name.as_ref().map_or("_", |name| &name.0);
        if catalog.api[param.ty].literal {
            body += &format!("\nlet {name}: {ty} = {name};\n__show({index}, &{name});");
        }
    }
    let trial = Trial { unit, catalog, scope: answer.scope, traits: &answer.traits };
    let notes = trial.run(&Code::new(body))??;
    let value = |(index, param): (usize, &testwright_model::Param)| {
        let text = notes.get(&index).filter(|_| catalog.api[param.ty].literal)?;
        values::read(&catalog.api, param.ty, &syn::parse_str(text).ok()?)
    };
    Ok(params.iter().enumerate().map(value).collect())
}

impl From<String> for Setback {
    fn from(complaint: String) -> Self {
        Self::Rejected(complaint)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

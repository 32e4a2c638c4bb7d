//! Takes a language model's answers into the catalog, as helpers whose literals are parameters.
//!
//! | step | where |
//! |---|---|
//! | describe the types and the calls | `questions` |
//! | parse, vet, check the types, make holes of the literals | the tool's `Answer` |
//! | add a function to the catalog | `helper` |
//! | compile, and run in the sandbox | here |

mod helper;
mod questions;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use testwright_model::consult::{Goal, Verdict};
use testwright_model::{Api, Call, Detail, End, Ending, Outcome, Program, TypeId, Value};
use testwright_seam::Image;
use testwright_target_common::answers::{self, Given};

use crate::catalog::Catalog;
use crate::harness::{self, Aim};
use crate::module::Module;
use crate::{Error, api};
use helper::Helper;
pub use helper::adopt;
use questions::Wanted;
pub use questions::{brief, describe_call};

/// As the tool's `Answer` gives it.
#[derive(Deserialize)]
struct Examined {
    rejection: Option<String>,
    helpers: Vec<Helper>,
    imports: std::collections::BTreeMap<String, String>,
}

/// Nothing changes unless the answer is accepted.
pub fn accept(
    module: &Arc<Module>,
    catalog: &mut Catalog,
    api: &mut Api,
    goal: Goal,
    code: &str,
) -> Result<Verdict, Error> {
    let (wanted, scope) = match goal {
        Goal::Value(at) => (vec![Wanted { name: String::new(), ty: TypeId::new(at) }], None),
        Goal::Arguments(id) => (questions::arguments(catalog, id), catalog[id].scope.clone()),
    };
    let variables = wanted.iter().map(|it| json!({ "name": it.name, "type": catalog[it.ty].name }));
    let Examined { rejection, helpers, imports } = module.ask(
        "answer",
        json!({
            "code": code, "wanted": Vec::from_iter(variables), "scope": scope,
            "imports": catalog.imports, "packages": api::packages(catalog),
        }),
    )?;
    if let Some(rejection) = rejection {
        return Ok(Verdict::Rejected(rejection));
    }
    let mut widened = catalog.clone();
    widened.imports.extend(imports);
    let values = try_out(module, widened.clone(), api.clone(), &helpers, &wanted, &scope);
    // The trial has overwritten the harness, from which an earlier image may yet start.
    harness::build(module, &mut catalog.clone(), &mut api.clone(), Aim::Tests)?;
    let values = match values? {
        Ok(values) => values,
        Err(trouble) => return Ok(Verdict::Rejected(trouble)),
    };
    *catalog = widened;
    let give = |((helper, wanted), value): ((&Helper, &Wanted), Option<Value>)| match value {
        Some(value) => Given::Literal(value),
        None => Given::Made(helper.add(module, catalog, wanted.ty, &scope)),
    };
    let given = Vec::from_iter(helpers.iter().zip(&wanted).zip(values).map(give));
    api::extend(api, catalog);
    answers::revive_items(api);
    Ok(Verdict::Accepted(match (goal, &given[..]) {
        (Goal::Arguments(id), _) => answers::program(api, id, given),
        (Goal::Value(_), [Given::Made(call)]) => Program { calls: vec![call.clone()] },
        (Goal::Value(_), _) => Program::default(),
    }))
}

/// For each helper, its value if that can be a literal. The inner error is what to tell the model.
fn try_out(
    module: &Arc<Module>,
    mut catalog: Catalog,
    mut api: Api,
    helpers: &[Helper],
    wanted: &[Wanted],
    scope: &Option<String>,
) -> Result<Result<Vec<Option<Value>>, String>, Error> {
    let add = |(it, wanted): (&Helper, &Wanted)| it.add(module, &mut catalog, wanted.ty, scope);
    let calls: Vec<Call> = helpers.iter().zip(wanted).map(add).collect();
    calls.iter().for_each(|it| catalog.functions[it.function.index()].raises = true);
    api.functions.truncate(catalog.functions.len() - catalog.added);
    api::extend(&mut api, &catalog);
    let image = harness::build(module, &mut catalog, &mut api, Aim::Comparison)?;
    if calls.iter().any(|it| !api[it.function].usable) {
        return Ok(Err("The compiler refuses it.".to_owned()));
    }
    let internal = |error: &dyn ToString| Error::Internal(error.to_string());
    let (mut runner, mut values) = (image.start().map_err(|it| internal(&it))?, Vec::new());
    for (call, wanted) in calls.into_iter().zip(wanted) {
        let (returns, program) = (api[call.function].returns, Program { calls: vec![call] });
        let batch = runner.run(&[program], Detail::Values).map_err(|it| internal(&it))?;
        let Outcome { end, calls, .. } = batch.outcomes.into_iter().next().unwrap_or_default().1;
        let ending = calls.first().map(|it| returns.ending(it.failed, &it.result));
        let trouble = match (end, ending) {
            (End::Completed, Some(Ending::Value(value))) if *value != Value::Null => {
                values
                    .push(Some(value.clone()).filter(|it| api[wanted.ty].literal && it.is_known()));
                continue;
            }
            (_, Some(Ending::Error(Value::Variant(index, message)))) => {
                let message = message
                    .first()
                    .and_then(|it| if let Value::Text(it) = it { Some(it) } else { None });
                let class = &catalog.errors[*index as usize / 2].name;
                format!("throws {class}{}", message.map(|it| format!(": {it}")).unwrap_or_default())
            }
            (End::Completed, _) => "gives null.".to_owned(),
            (end, _) => answers::trouble(&end),
        };
        return Ok(Err(answers::complaint(&wanted.name, &trouble)));
    }
    Ok(Ok(values))
}

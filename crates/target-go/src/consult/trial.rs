//! Shows an answer's helpers to go vet and the compiler, and runs them in a harness of their own.

use std::slice;
use std::sync::Arc;

use testwright_model::{Call, Detail, End, Harness, Outcome, Program, Value};
use testwright_sandbox::Confinement;
use testwright_target_common::answers;

use super::Wanted;
use super::helper::Helper;
use crate::catalog::{Catalog, Form, Function, Type};
use crate::harness;
use crate::package::Package;
use crate::{Error, api};

const FILE: &str = "testwright_answer_test.go";

/// The inner error is what to tell the model.
type Judged<T> = Result<Result<T, String>, Error>;

/// Gives, for each helper, its value if that can be a literal.
pub fn run(
    package: &Package,
    catalog: &Catalog,
    helpers: &[Helper],
    wanted: &[Wanted],
) -> Judged<Vec<Option<Value>>> {
    // The subject's own harness may be in use, so this one is built elsewhere.
    let cache = package.cache.join("trial");
    let own = Arc::new(Package { cache, confinement: Confinement::Confined, ..package.clone() });
    let mut catalog = catalog.clone();
    let first = catalog.functions.len();
    let mut calls = Vec::new();
    for (at, (helper, wanted)) in helpers.iter().zip(wanted).enumerate() {
        let name = format!("_answer{at}");
        let ty = wanted.ty.unwrap_or_else(|| {
            catalog.types.push(Type { name: wanted.declared.clone(), ..Type::default() });
            catalog.types.len() - 1
        });
        let (template, function) = (helper.call_of(&name), helper.typed(&catalog, ty)?);
        catalog.functions.push(Function { template, form: Form::Call, loose: false, ..function });
        catalog.supports.insert(name.clone(), helper.declaration(&name));
        calls.push(helper.call(first + at));
    }
    let judged = match vet(&own, &catalog)? {
        Ok(()) => execute(&own, &catalog, calls, wanted)?,
        Err(objection) => Err(objection),
    };
    Ok(judged.map_err(|complaint| answers::without_folders(&complaint)))
}

/// Verification would drop every test that uses a helper to which go vet objects.
fn vet(package: &Package, catalog: &Catalog) -> Judged<()> {
    let listing = &package.listing;
    let answers = catalog.supports.iter().filter(|(name, _)| name.starts_with("_answer"));
    let answers: String = answers.map(|(_, source)| &**source).collect();
    let text = package.tidy(&format!("package {}\n{answers}", listing.name), &catalog.imports)?;
    let mut overlay = package.overlay("vet")?;
    listing.test_files().for_each(|file| overlay.hide(listing.dir.join(file)));
    overlay.put(listing.dir.join(FILE), &text)?;
    let complaints = package.vet(&overlay)?.into_iter().flat_map(|refusal| refusal.complaints);
    let own = complaints.into_iter().find(|complaint| complaint.file == FILE);
    Ok(own.map_or(Ok(()), |complaint| Err(format!("go vet objects: {}", complaint.message))))
}

fn execute(
    package: &Arc<Package>,
    catalog: &Catalog,
    calls: Vec<Call>,
    wanted: &[Wanted],
) -> Judged<Vec<Option<Value>>> {
    let mut api = api::describe(catalog, &package.listing.name);
    let first = catalog.functions.len() - calls.len();
    api.functions[..first].iter_mut().for_each(|function| function.usable = false);
    let built = harness::build(package, catalog, &mut api);
    let mut runner = match built.and_then(|image| Arc::new(image).start()) {
        Ok(runner) if api.functions[first..].iter().all(|function| function.usable) => runner,
        Ok(_) => return Ok(Err("The compiler refuses it.".to_owned())),
        Err(Error::Unsupported(why)) => return Ok(Err(format!("It cannot be run: {why}"))),
        Err(error) => return Err(error),
    };
    let mut literals = Vec::new();
    for (call, wanted) in calls.into_iter().zip(wanted) {
        let (function, program) = (&catalog[call.function], Program { calls: vec![call] });
        let batch = runner.run(slice::from_ref(&program), Detail::Values);
        let outcomes = batch.map_err(|error| Error::Internal(error.to_string()))?.outcomes;
        let outcome = outcomes.into_iter().next().unwrap_or_default().1;
        let is_literal = !wanted.name.is_empty() && catalog.types[function.value].literal;
        match value_of(catalog, function, outcome) {
            Ok(value) => literals.push((is_literal && value.is_known()).then_some(value)),
            Err(trouble) => return Ok(Err(answers::complaint(&wanted.name, &trouble))),
        }
    }
    Ok(Ok(literals))
}

/// The error goes on from a sentence's subject.
fn value_of(catalog: &Catalog, function: &Function, outcome: Outcome) -> Result<Value, String> {
    let whole = match outcome.end {
        End::Completed => outcome.calls.into_iter().next().map_or(Value::Unknown, |it| it.result),
        end => return Err(answers::trouble(&end)),
    };
    match whole {
        _ if !function.is_fallible() => Ok(whole),
        Value::Returned(value) => Ok(*value),
        Value::Raised(_, error) => Err(match (catalog.sentinel(&error), error.parts()) {
            (Some(name), _) => format!("fails with the error {name}."),
            (None, [Value::Text(message)]) => format!("fails with the error {message:?}."),
            _ => "fails with an error.".to_owned(),
        }),
        _ => Err("gives nil.".to_owned()),
    }
}

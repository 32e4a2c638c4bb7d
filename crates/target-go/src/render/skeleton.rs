//! Prints the skeleton of a table-driven test: a column for each argument and each result.

use std::collections::BTreeSet;

use testwright_model::{Arg, Case, ItemId, Value};

use super::laid_out_mocks::{self, LaidOut};
use super::names::stem;
use super::plan::{Ending, Plan};
use super::values::Speller;
use crate::catalog::{Catalog, Function, Item, Kind, Param};
use crate::source;

/// The line that keeps a skeleton from passing before it is filled in.
pub const SKIP: &str = "t.Skip(\"TODO: fill in the cases, then remove this line\")\n";

/// The table's own columns.
const RESERVED: [&str; 4] = ["name", "check", "want", "wantErr"];

pub fn name(item: &Item) -> String {
    format!("{}_Cases", stem(&item.name))
}

/// The item must have a plain call.
pub fn print(catalog: &Catalog, id: ItemId, example: Option<&Case>) -> String {
    let item = &catalog.items[id.index()];
    let function = item.plain.as_ref().expect("only an item with a plain call gets a skeleton");
    let (inputs, testing) = (input_columns(function), catalog.import("testing"));
    let columns = inputs.iter().zip(&function.params);
    let mut columns: String =
        columns.map(|(name, param)| format!("{name} {}\n", declared(catalog, param))).collect();
    let call = function.fill(|index| format!("tt.{}", inputs[index]));
    let (mut results, mut checks) = (Vec::new(), String::new());
    for (part, ty) in result_types(catalog, function).into_iter().enumerate() {
        let number = if part == 0 { String::new() } else { (part + 1).to_string() };
        let Some((name, is_scalar)) = ty else {
            results.push("_".to_owned());
            continue;
        };
        let (got, want) = (format!("got{number}"), format!("want{number}"));
        let differs = match is_scalar {
            true => format!("{got} != tt.{want}"),
            false => format!("!{}.DeepEqual({got}, tt.{want})", catalog.import("reflect")),
        };
        columns += &format!("{want} {name}\n");
        checks += &format!(
            "if {differs} {{\nt.Errorf(\"{}(): got %v, want %v\", {got}, tt.{want})\n}}\n",
            function.label
        );
        results.push(got);
    }
    if function.errs {
        columns += "wantErr bool\n";
        let failure = format!(
            "t.Fatalf(\"{}(): got error %v, want an error: %v\", err, tt.wantErr)",
            function.label
        );
        let rest = if checks.is_empty() { "" } else { "if err != nil {\nreturn\n}\n" };
        checks.insert_str(0, &format!("if (err != nil) != tt.wantErr {{\n{failure}\n}}\n{rest}"));
        results.push("err".to_owned());
    }
    let is_silent = results.iter().all(|name| name == "_");
    if let Some(first) =
        function.params.first().filter(|_| results.iter().all(|name| !name.starts_with("got")))
    {
        columns +=
            &format!("check func(t *{testing}.T, {} {})\n", inputs[0], declared(catalog, first));
        checks += &format!("if tt.check != nil {{\ntt.check(t, tt.{})\n}}\n", inputs[0]);
    }
    let mocks = laid_out_mocks::choose(catalog, id, example);
    columns.extend(mocks.iter().map(LaidOut::columns));
    checks.insert_str(0, &String::from_iter(mocks.iter().map(LaidOut::check)));
    let mut binding: String = mocks.iter().map(LaidOut::installation).collect();
    binding += &if is_silent { String::new() } else { format!("{} := ", results.join(", ")) };
    let row = example.and_then(|case| example_row(catalog, id, case)).unwrap_or_default();
    let run = catalog.mocks.start_of_subtest(!mocks.is_empty());
    format!(
        "func {}(t *{testing}.T) {{\n{SKIP}tests := []struct {{\nname string\n{columns}}}{{\n{row}// TODO: add cases.\n}}\n\
         for _, tt := range tests {{\n{run}tt.name, func(t *{testing}.T) {{\n{binding}{call}\n{checks}}})\n}}\n}}\n",
        name(item)
    )
}

/// The row that records the case, if its arguments and results can be written as expressions.
pub fn example_row(catalog: &Catalog, id: ItemId, case: &Case) -> Option<String> {
    let (plan, plain) =
        (Plan::new(catalog, case, false), catalog.items[id.index()].plain.as_ref()?);
    let called =
        Some(plan.function(case.focus)).filter(|called| called.item == Some(id.index()))?;
    let shown: Vec<_> =
        (0..called.params.len()).filter(|index| !called.params[*index].hidden).collect();
    if shown.len() != plain.params.len() || called.value != plain.value || case.panic.is_some() {
        return None;
    }
    let mut cells = vec!["name: \"example\"".to_owned()];
    for (column, index) in input_columns(plain).iter().zip(shown) {
        cells.push(format!("{column}: {}", expression(&plan, case.focus, index)?));
    }
    let speller = Speller { catalog, takes_any_float: false };
    match (plan.ending(case.focus), &plain.results[..]) {
        (Ending::Error(_), _) => cells.push("wantErr: true".to_owned()),
        (Ending::Value(_), []) if plain.errs => {}
        (Ending::Value(value), [ty]) => {
            cells.push(format!(
                "want: {}{}",
                if plain.pointer { "&" } else { "" },
                speller.spell(*ty, value)?.plain
            ));
        }
        (Ending::Value(Value::Variant(_, parts)), types @ [_, ..]) => {
            for (part, (ty, value)) in types.iter().zip(parts).enumerate() {
                let number = if part == 0 { String::new() } else { (part + 1).to_string() };
                cells.push(format!("want{number}: {}", speller.spell(*ty, value)?.plain));
            }
        }
        _ => return None,
    }
    let mocks = laid_out_mocks::choose(catalog, id, Some(case));
    for mock in &mocks {
        cells.extend(mock.cells(&plan)?);
    }
    if !mocks.is_empty() {
        let row = format!("{{\n{},\n}},\n", cells.join(",\n"));
        return laid_out_mocks::allow_row(catalog, case).then_some(row);
    }
    // Without mocks, a skeleton's file must stand without the generated ones.
    Some(format!("{{{}}},\n", cells.join(", "))).filter(|row| catalog.supports_of(row).is_empty())
}

/// An argument as one expression, with the calls that make it nested in it.
pub(super) fn expression(plan: &Plan, position: usize, index: usize) -> Option<String> {
    let param = &plan.param((position, index));
    let speller = Speller { catalog: plan.catalog, takes_any_float: true };
    let source = match &plan.call(position).args[index] {
        Arg::Literal(value) => {
            return speller.spell(param.ty, value).filter(|_| !param.pointer).map(|it| it.plain);
        }
        Arg::Value(source) => *source,
        Arg::Error(_) => return None,
    };
    let maker = plan.function(source);
    let is_changed =
        |user: usize| user != position && plan.call(user).args.contains(&Arg::Value(source));
    if maker.errs || maker.results.len() != 1 || (source..position).any(is_changed) {
        return None;
    }
    let argument = |index: usize| {
        if maker.params[index].hidden {
            Some(String::new())
        } else {
            expression(plan, source, index)
        }
    };
    let arguments: Vec<_> = (0..maker.params.len()).map(argument).collect::<Option<_>>()?;
    let text = maker.fill(|index| arguments[index].clone());
    match (param.pointer, maker.pointer) {
        (true, false) => text.ends_with('}').then(|| format!("&{text}")),
        (false, true) => Some(format!("*{text}")),
        _ => Some(text),
    }
}

fn input_columns(function: &Function) -> Vec<String> {
    let mut taken: BTreeSet<String> = RESERVED.into_iter().chain(["t"]).map(String::from).collect();
    let column = |param: &Param| {
        let plain = if param.name == "self" { "receiver" } else { &param.name };
        let numbered = (2..).map(|number| format!("{plain}{number}"));
        let mut names = [plain.to_owned(), format!("{plain}Arg")].into_iter().chain(numbered);
        names
            .find(|name| !source::is_keyword(name) && taken.insert(name.clone()))
            .unwrap_or_default()
    };
    function.params.iter().map(column).collect()
}

fn declared(catalog: &Catalog, param: &Param) -> String {
    format!("{}{}", if param.pointer { "*" } else { "" }, catalog.types[param.ty].name)
}

/// For each result that can be compared, its type and whether `!=` does that.
fn result_types(catalog: &Catalog, function: &Function) -> Vec<Option<(String, bool)>> {
    let star = if function.pointer { "*" } else { "" };
    let types = function.results.iter().map(|ty| &catalog.types[*ty]);
    let describe = |ty: &crate::catalog::Type| {
        (ty.nameable && ty.kind != Kind::Handle)
            .then(|| (format!("{star}{}", ty.name), ty.kind.is_scalar() && !function.pointer))
    };
    types.map(describe).collect()
}

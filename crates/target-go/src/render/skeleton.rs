//! Prints the skeleton of a table-driven test: a column for each argument and each result.

use std::collections::BTreeSet;

use testwright_author::skeleton::{Block, Example};
use testwright_model::{Ending, ItemId, Value};

use super::Printer;
use super::dialect::stem;
use super::laid_out_mocks::{self, LaidOut};
use super::statements::Writer;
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

/// The item must have a plain call. `mocks` are for when there is no example.
pub fn print(printer: &Printer, id: ItemId, mocks: &[usize], example: Option<&Example>) -> String {
    let catalog = printer.catalog;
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
    let mocks = laid_out_mocks::lay_out(catalog, &example.map_or(mocks.to_vec(), replacements));
    columns.extend(mocks.iter().map(LaidOut::columns));
    checks.insert_str(0, &String::from_iter(mocks.iter().map(LaidOut::check)));
    let mut binding: String = mocks.iter().map(LaidOut::installation).collect();
    binding += &if is_silent { String::new() } else { format!("{} := ", results.join(", ")) };
    let row = example.and_then(|example| example_row(printer, id, example)).unwrap_or_default();
    let run = catalog.mocks.start_of_subtest(!mocks.is_empty());
    format!(
        "func {}(t *{testing}.T) {{\n{SKIP}tests := []struct {{\nname string\n{columns}}}{{\n{row}// TODO: add cases.\n}}\n\
         for _, tt := range tests {{\n{run}tt.name, func(t *{testing}.T) {{\n{binding}{call}\n{checks}}})\n}}\n}}\n",
        name(item)
    )
}

/// The row that records the example, if its arguments and results can be written as expressions.
pub fn example_row(printer: &Printer, id: ItemId, example: &Example) -> Option<String> {
    let catalog = printer.catalog;
    let (called, plain) = (&catalog[example.function], catalog.items[id.index()].plain.as_ref()?);
    let shown: Vec<_> =
        called.params.iter().zip(&example.inputs).filter(|it| !it.0.hidden).collect();
    if shown.len() != plain.params.len() || called.value != plain.value {
        return None;
    }
    let mut cells = vec!["name: \"example\"".to_owned()];
    for (column, (param, Block { steps, value })) in input_columns(plain).iter().zip(shown) {
        let mut writer = Writer::new(printer, &[]);
        let text = writer.pass(param, "", value, false);
        (steps.is_empty() && writer.finish().is_empty()).then_some(())?;
        cells.push(format!("{column}: {text}"));
    }
    let speller = Speller { catalog, takes_any_float: false };
    match (example.ending(printer.api), &plain.results[..]) {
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
    let mocks = laid_out_mocks::lay_out(catalog, &replacements(example));
    for (mock, recorded) in mocks.iter().zip(&example.mocks) {
        cells.extend(mock.cells(printer, recorded)?);
    }
    if !mocks.is_empty() {
        // A table's rows are made before any mock is there.
        return (!example.set_up_needs_mocks).then(|| format!("{{\n{},\n}},\n", cells.join(",\n")));
    }
    // Without mocks, a skeleton's file must stand without the generated ones.
    Some(format!("{{{}}},\n", cells.join(", "))).filter(|row| catalog.supports_of(row).is_empty())
}

fn replacements(example: &Example) -> Vec<usize> {
    example.mocks.iter().map(|mock| mock.replacement).collect()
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

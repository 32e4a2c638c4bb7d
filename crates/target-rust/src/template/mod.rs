//! Lays out table-driven tests for the user to fill in.
//!
//! | step | modules |
//! |---|---|
//! | spell the columns and steps of a `Test`, or make them from the source text | `outline`, `signature` |
//! | print the example row | `example` |
//! | print | `table` |

mod example;
mod outline;
mod signature;
mod table;

use testwright_author::skeleton::Skeleton;
use testwright_model::{FunctionId, ItemId};
use testwright_suite::{Draft, Form, Sketch};

use crate::Error;
use crate::api::wide;
use crate::catalog::Catalog;
use crate::project::Unit;
use crate::render::{Printer, Style};
use outline::Outline;
pub use outline::{BLANK, unique};
pub use table::fill_in;
use table::{Rows, Table};

/// Adds the functions whose arguments nothing makes, and keeps the search to the instances with
/// the most stubs, so that its examples fit the skeletons.
pub fn prepare(
    unit: &Unit,
    catalog: &mut Catalog,
    private: bool,
    items: &[ItemId],
) -> Result<(), Error> {
    // The wider catalog has no mocks.
    if catalog.api.mocks.replacements.is_empty()
        && items
            .iter()
            .any(|item| testwright_target_common::answers::lacks_a_value(&catalog.api[*item]))
    {
        *catalog = wide::read(unit, private)?;
    }
    for item in items {
        let own: Vec<_> = instances(catalog, *item).map(|id| (stubs(catalog, id), id)).collect();
        let most = own.iter().map(|(count, _)| *count).max().unwrap_or(0);
        for (_, id) in own.into_iter().filter(|(count, _)| *count < most) {
            catalog.api.functions[id.index()].usable = false;
        }
    }
    Ok(())
}

pub fn sketches(unit: &Unit, catalog: &Catalog, skeletons: &[Skeleton]) -> Vec<Sketch> {
    let printer = Printer {
        catalog,
        style: Style { edition: unit.edition, rust_version: unit.rust_version },
    };
    let mut sources = signature::Sources::new(unit, catalog);
    let candidate = |Skeleton { item, name, examples, blank }: &Skeleton| {
        let recorded = |test| {
            Some(Table::both(&Outline::of(&printer, test)?, &Some(example::row(&printer, test)?)))
        };
        let mut forms = examples.iter().find_map(recorded).unwrap_or_default();
        let blank = blank.as_ref().and_then(|test| Outline::of(&printer, test));
        let outlines = blank.into_iter().chain(sources.outline(*item));
        forms.extend(outlines.flat_map(|outline| Table::both(&outline, &None)));
        let draft = |table: &Table, rows| table.draft(name, &catalog.api[*item].module, rows);
        let form = |table: &Table| Form {
            draft: draft(table, Rows::All),
            example: table
                .has_example()
                .then(|| Draft { attributes: Vec::new(), ..draft(table, Rows::Example) }),
        };
        let obstacle = catalog.api[*item].uncallable.as_ref().map(|it| it.detail.clone());
        Sketch {
            item: *item,
            forms: forms.iter().map(form).collect(),
            obstacle: obstacle.unwrap_or_default(),
        }
    };
    skeletons.iter().map(candidate).collect()
}

fn instances(catalog: &Catalog, item: ItemId) -> impl Iterator<Item = FunctionId> {
    let usable = catalog.api.usable_functions();
    usable.filter(move |(_, function)| function.item == Some(item)).map(|(id, _)| id)
}

/// How many of the function's arguments are stubs.
fn stubs(catalog: &Catalog, function: FunctionId) -> usize {
    let params = catalog.api[function].params.iter().filter(|param| param.name != "self");
    params.filter(|param| outline::is_stub(catalog, param.ty)).count()
}

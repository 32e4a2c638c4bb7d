//! Sketches table-driven tests for the user to fill in.

use testwright_author::skeleton::{Example, Skeleton};
use testwright_suite::{Draft, Form, Sketch};

use crate::render::Printer;
use crate::render::skeleton::{self, SKIP};

/// It is tried with its example, and then without.
pub fn sketch(
    printer: &Printer,
    &Skeleton { item: id, ref mocks, ref examples }: &Skeleton,
) -> Sketch {
    let item = &printer.catalog.items[id.index()];
    let draft = |body| Draft::new(skeleton::name(item), item.span.file.clone(), body);
    let form = |example: Option<&Example>| {
        let text = skeleton::print(printer, id, mocks, example);
        Form { example: example.map(|_| draft(text.replace(SKIP, ""))), draft: draft(text) }
    };
    let example = examples.iter().find(|it| skeleton::example_row(printer, id, it).is_some());
    let forms = example.map(Some).into_iter().chain([None]).filter(|_| item.plain.is_some());
    let obstacle = "a test cannot name the types that it takes".to_owned();
    Sketch { item: id, forms: forms.map(form).collect(), obstacle }
}

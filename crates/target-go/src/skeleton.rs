//! Sketches table-driven tests for the user to fill in.

use testwright_model::{Case, ItemId};
use testwright_suite::{Draft, Form, Sketch};

use crate::catalog::Catalog;
use crate::render::skeleton::{self, SKIP};

/// It is tried with its example, and then without.
pub fn sketch(catalog: &Catalog, id: ItemId, examples: &[Case]) -> Sketch {
    let item = &catalog.items[id.index()];
    let draft = |body| Draft::new(skeleton::name(item), item.span.file.clone(), body);
    let form = |example: Option<&Case>| {
        let text = skeleton::print(catalog, id, example);
        Form { example: example.map(|_| draft(text.replace(SKIP, ""))), draft: draft(text) }
    };
    let example = examples.iter().find(|case| skeleton::example_row(catalog, id, case).is_some());
    let forms = example.map(Some).into_iter().chain([None]).filter(|_| item.plain.is_some());
    let obstacle = "a test cannot name the types that it takes".to_owned();
    Sketch { item: id, forms: forms.map(form).collect(), obstacle }
}

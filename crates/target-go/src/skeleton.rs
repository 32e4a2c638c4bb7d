//! Sketches table-driven tests for the user to fill in.

use testwright_author::skeleton::Skeleton;
use testwright_suite::{Draft, Form, Sketch};

use crate::render::Printer;
use crate::render::skeleton::{SKIP, print};

/// It is tried with its example, and then without.
pub fn sketch(printer: &Printer, Skeleton { item, name, examples, blank }: &Skeleton) -> Sketch {
    let draft = |body| Draft::new(name.clone(), printer.api[*item].span.file.clone(), body);
    let example = examples
        .iter()
        .find_map(|test| print(printer, test))
        .map(|text| Form { example: Some(draft(text.replace(SKIP, ""))), draft: draft(text) });
    let blank = blank.as_ref().and_then(|test| print(printer, test));
    let blank = blank.map(|text| Form { example: None, draft: draft(text) });
    let obstacle = "a test cannot name the types that it takes".to_owned();
    Sketch { item: *item, forms: example.into_iter().chain(blank).collect(), obstacle }
}

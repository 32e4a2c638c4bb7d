//! Prints shared set-up as a helper function.

use testwright_author::{Fixture, Step};

use super::Printer;
use super::expressions::Place;
use super::statements::Writer;

pub struct Helper {
    /// Not yet formatted.
    pub definition: String,
    pub call: Place,
}

impl Printer<'_> {
    pub fn fixture(&self, Fixture { name, steps, result, ty }: &Fixture) -> Helper {
        // The last step lets the writer know that the result is needed.
        let steps = [&steps[..], &[Step::Do(result.clone())]].concat();
        let (statements, result) = Writer::new(self, &steps).returning();
        let (parameter, argument, mark) = match statements.contains("t.Fatal") {
            true => (format!("t *{}.T", self.catalog.import("testing")), "t", "t.Helper()\n"),
            false => Default::default(),
        };
        let (star, ty) =
            (if result.is_pointer { "*" } else { "" }, &self.catalog.types[ty.index()].name);
        let body = format!("{mark}{statements}\nreturn {}", result.text);
        Helper {
            definition: format!("func {name}({parameter}) {star}{ty} {{\n{}\n}}\n", body.trim()),
            call: Place {
                text: format!("{name}({argument})"),
                is_pointer: result.is_pointer,
                ..Place::default()
            },
        }
    }
}

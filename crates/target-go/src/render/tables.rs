//! Prints a table as a slice of structs, with a subtest for each row.

use testwright_author::{Expr, Table};

use super::Printer;
use super::statements::Writer;
use crate::source::quote;

impl Printer<'_> {
    pub(super) fn table(
        &self,
        Table { columns, rows }: &Table,
        body: &str,
        has_mocks: bool,
    ) -> String {
        let title = if columns.iter().any(|it| it.name == "name") { "title" } else { "name" };
        let mut text = format!("tests := []struct {{\n{title} string\n");
        for (column, first) in columns.iter().zip(&rows[0].cells) {
            let is_text = matches!(first, Expr::Text(_));
            let ty = if is_text { "string" } else { &self.catalog.types[column.ty.index()].name };
            text += &format!("{} {ty}\n", column.name);
        }
        text += "}{\n";
        for row in rows {
            let cell = |cell| format!(", {}", Writer::for_reading(self).value(cell).text);
            text += &format!(
                "{{{}{}}},\n",
                quote(&row.name),
                String::from_iter(row.cells.iter().map(cell))
            );
        }
        let (testing, run) =
            (self.catalog.import("testing"), self.catalog.mocks.start_of_subtest(has_mocks));
        text + &format!(
            "}}\nfor _, tt := range tests {{\n{run}tt.{title}, func(t *{testing}.T) {{\n{body}\n}})\n}}"
        )
    }
}

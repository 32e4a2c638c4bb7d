//! Prints a table as a loop over an array of tuples.

use testwright_author::{Column, Expr, Literal, Step, Table};
use testwright_model::Shape;

use super::literals::Typing;
use super::{Printer, without_paths};

/// The variable of a table's rows.
pub const CASES: &str = "cases";

/// Rows that are wider together get a variable.
const WIDEST_IN_HEADER: usize = 44;

/// rustfmt would give each cell of a wider row a line of its own.
const WIDEST_FORMATTED: usize = 62;

impl Printer<'_> {
    pub(super) fn table(&self, Table { columns, rows }: &Table, steps: &[Step]) -> String {
        let tuple = |parts: Vec<String>| match &parts[..] {
            [only] => only.clone(),
            _ => format!("({})", parts.join(", ")),
        };
        let variable =
            |it: &Column| format!("{}{}", if it.is_changed { "mut " } else { "" }, it.name);
        let cells = |(at, row): (usize, &testwright_author::Row)| {
            tuple(row.cells.iter().map(|cell| self.cell(cell, at == 0)).collect())
        };
        let is_shown = |it: &&Column| {
            it.is_input() && !it.is_changed && self.catalog.api[it.ty].copied && self.prints(it.ty)
        };
        let message =
            self.row_message(columns.iter().filter(is_shown).map(|it| &*it.name).collect());
        let rows: Vec<_> = rows.iter().enumerate().map(cells).collect();
        let widths = || rows.iter().map(|row| without_paths(row).chars().count());
        // Older compilers cannot loop over an array by value.
        let list = if self.style.has(53) { "" } else { "vec!" };
        let (opening, cases) = match widths().max().unwrap_or(0) {
            _ if widths().sum::<usize>() <= WIDEST_IN_HEADER => {
                (String::new(), format!("{list}[{}]", rows.join(", ")))
            }
            widest => {
                let skip = if widest > WIDEST_FORMATTED { "#[rustfmt::skip]\n    " } else { "" };
                let lines: String = rows.iter().map(|row| format!("        {row},\n")).collect();
                (format!("{skip}let {CASES} = {list}[\n{lines}    ];\n"), CASES.to_owned())
            }
        };
        let pattern = tuple(columns.iter().map(variable).collect());
        format!(
            "{opening}for {pattern} in {cases} {{\n{}\n}}",
            self.statements_with(steps, &message)
        )
    }

    /// The first row fixes the types of the inputs.
    fn cell(&self, cell: &Expr, is_first: bool) -> String {
        let Expr::Literal(Literal { ty, value, hole, .. }) = cell else {
            return self.expression(cell).text;
        };
        let typing = |(function, index)| match is_first {
            true => self.typing(function, index).max(Typing::Uncoerced),
            false => Typing::Inferred,
        };
        if let Some(input) = hole.and_then(|hole| self.spell(*ty, value, typing(hole))) {
            return input.text;
        }
        // Expected lists of all lengths need one type.
        let spelled = self.expected(*ty, value).text;
        let elements = spelled.trim_start_matches('&');
        match self.catalog.api[*ty].shape {
            Shape::Bytes { length: None } if spelled.starts_with("b\"") => spelled + ".to_vec()",
            Shape::List { length: None, .. } | Shape::Bytes { length: None }
                if elements.starts_with('[') =>
            {
                format!("vec!{elements}")
            }
            _ => spelled,
        }
    }

    /// The arguments with which a failing assertion names its row.
    fn row_message(&self, inputs: Vec<&str>) -> String {
        if inputs.is_empty() {
            String::new()
        } else if self.style.edition >= 2021 && self.style.has(58) {
            format!(", \"{{{}:?}}\"", inputs.join(":?}, {"))
        } else if inputs.len() > 1 {
            format!(", \"{{:?}}\", ({})", inputs.join(", "))
        } else {
            format!(", \"{{:?}}\", {}", inputs[0])
        }
    }
}

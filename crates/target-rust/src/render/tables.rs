//! Prints cases that differ only in their literals and expected values as one table.

use std::collections::BTreeMap;

use testwright_model::{Case, FunctionId, Mode, Shape};

use super::Printer;
use super::assertions::Statement;
use super::expression::width;
use super::literals::Typing;
use super::statements::{Body, Columns, Use};
use super::variables::Variables;

/// A case with a wider cell reads better on its own.
const MOST_CELL_WIDTH: usize = 84;

/// A case, taken apart into what a table shares and what it lists.
pub struct Row {
    pub shape: RowShape,
    inputs: BTreeMap<Use, String>,
    /// The inputs as they are written below the first row, which fixes their types.
    brief_inputs: BTreeMap<Use, String>,
    /// For each statement that has [`Statement::sides`].
    expected: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowShape(Vec<FunctionId>, Vec<String>);

impl Printer<'_> {
    pub fn row(&self, case: &Case) -> Option<Row> {
        let (mut inputs, mut brief_inputs) = (BTreeMap::new(), BTreeMap::new());
        for (position, call) in case.program.calls.iter().enumerate() {
            let params = self.catalog.api[call.function].params.iter();
            for (index, (arg, param)) in call.args.iter().zip(params).enumerate() {
                if let Some(value) = arg.literal().filter(|_| param.mode != Mode::Exclusive) {
                    let typing = self.typing(call.function, index).max(Typing::Uncoerced);
                    inputs.insert((position, index), self.spell(param.ty, value, typing)?.text);
                    let brief = self.spell(param.ty, value, Typing::Inferred)?;
                    brief_inputs.insert((position, index), brief.text);
                }
            }
        }
        let columns = inputs.keys().map(|place| (*place, "input".to_owned())).collect();
        let mut expected = Vec::new();
        let blank = |statement: Statement| match statement.sides() {
            Some((actual, cell)) => {
                expected.push(cell.to_owned());
                // Floats are checked in two ways, and a table has one.
                format!("{actual} {:?}", std::mem::discriminant(&statement))
            }
            None => statement.to_string(),
        };
        let statements =
            self.layout(case, Some(&columns)).statements.into_iter().map(blank).collect();
        let shape =
            RowShape(case.program.calls.iter().map(|call| call.function).collect(), statements);
        let fits = inputs.values().chain(&expected).all(|cell| width(cell) <= MOST_CELL_WIDTH);
        (fits && case.panic.is_none() && !inputs.is_empty()).then_some(Row {
            shape,
            inputs,
            brief_inputs,
            expected,
        })
    }

    /// A loop over rows of one shape, of which `case` is the first.
    pub fn table(&self, case: &Case, rows: &[&Row]) -> String {
        let api = &self.catalog.api;
        let mut variables = Variables::new(self, &case.program);
        let param =
            |(position, index): Use| &api[case.program.calls[position].function].params[index];
        let varying: Vec<Use> = rows[0]
            .inputs
            .keys()
            .copied()
            .filter(|place| rows.iter().any(|row| row.inputs[place] != rows[0].inputs[place]))
            .collect();
        let mut columns = Columns::new();
        for &place in &varying {
            let made = self.noun(api[case.program.calls[place.0].function].returns.value);
            let is_text = api[param(place).ty].shape == Shape::Text;
            let source = if is_text && varying.len() > 1 && place.0 < case.focus {
                format!("{made}_text")
            } else {
                String::new()
            };
            columns.insert(
                place,
                variables.declare(&[
                    &source,
                    &param(place).name,
                    self.noun(param(place).ty),
                    "input",
                ]),
            );
        }
        let Body { mut statements } = self.layout(case, Some(&columns));

        let mut names: Vec<String> = columns.values().cloned().collect();
        let mut cells: Vec<Vec<&str>> = rows
            .iter()
            .enumerate()
            .map(|(at, row)| if at == 0 { &row.inputs } else { &row.brief_inputs })
            .map(|inputs| varying.iter().map(|place| inputs[place].as_str()).collect())
            .collect();

        let shown = |place: &&Use| {
            api[param(**place).ty].copied && self.catalog.types[param(**place).ty.index()].debug
        };
        let message = self.row_message(
            varying.iter().filter(shown).map(|place| columns[place].as_str()).collect(),
        );
        let mut equalities = 0..;
        for statement in &mut statements {
            if let Some((actual, _)) = statement.sides()
                && let Some(at) = equalities
                    .next()
                    .filter(|at| rows.iter().any(|row| row.expected[*at] != rows[0].expected[*at]))
            {
                let name = variables.declare(&["expected", &expectation(actual)]);
                statement.expect_column(&name);
                names.push(name);
                cells.iter_mut().zip(rows).for_each(|(cells, row)| cells.push(&row.expected[at]));
                // A failing `assert_eq!` shows the expected value, which points to the row.
                if matches!(statement, Statement::Equal { .. }) {
                    continue;
                }
            }
            statement.add_message(&message);
        }
        let tuple = |parts: &[&str]| {
            if let [only] = parts { (*only).to_owned() } else { format!("({})", parts.join(", ")) }
        };
        let pattern = tuple(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let cells: Vec<String> = cells.iter().map(|cells| tuple(cells)).collect();
        // Older compilers cannot loop over an array by value.
        let list = if self.style.has(53) { "" } else { "vec!" };
        format!(
            "for {pattern} in {list}[{}] {{\n{}\n}}",
            cells.join(", "),
            Body { statements }.text()
        )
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

    /// How an expected list is written in a table, where lists of all lengths need one type.
    pub fn cell(shape: &Shape, spelled: &str) -> String {
        match shape {
            Shape::Bytes { length: None } if spelled.starts_with("b\"") => {
                format!("{spelled}.to_vec()")
            }
            Shape::List { length: None, .. } | Shape::Bytes { length: None }
                if spelled.trim_start_matches('&').starts_with('[') =>
            {
                format!("vec!{}", spelled.trim_start_matches('&'))
            }
            _ => spelled.to_owned(),
        }
    }
}

/// `expected_len` for `items.len()`.
fn expectation(actual: &str) -> String {
    let last = actual.trim_end_matches("()").rsplit('.').next().unwrap_or_default();
    let word = if last == "to_string" { "text" } else { last };
    if word.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
        format!("expected_{word}")
    } else {
        String::new()
    }
}

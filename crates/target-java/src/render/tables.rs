//! Prints a table: as a line for each row, as a parameterized test, or as calls of a helper.

use std::collections::BTreeMap;

use heck::ToUpperCamelCase;
use testwright_author::{Column, Expr, Literal, Row, Step, Table, Test};
use testwright_model::Value;

use super::checks::{CLASS, MESSAGE};
use super::expressions::Place;
use super::statements::Writer;
use super::tidy::replace;
use super::values::{float, is_text, quote};
use super::{Printer, allowance};
use crate::catalog::{ERROR, Kind, TEXT};

/// Fewer rows of one assertion are read faster as they are.
const LEAST_ROWS: usize = 4;
const WIDEST_ROW: usize = 90;

/// One parameter, with what each row passes for it in source and in a `@CsvSource`.
struct Parameter {
    declaration: String,
    cells: Vec<(String, Option<String>)>,
}

impl Printer<'_> {
    /// The annotations and the method. A helper is added to the fixtures.
    pub(super) fn tabled(
        &self,
        test: &Test,
        table: &Table,
        fixtures: &mut BTreeMap<String, String>,
    ) -> (String, String) {
        let lines = self.unrolled(test, table);
        let (steps, table) = &self.with_plain_cells(test, table);
        let (mut body, mut cells) = (Writer::new(self), Writer::new(self));
        (body.table, cells.table) = (Some(table), Some(table));
        body.steps(&self.tidy(steps, false));
        let columns = table.columns.iter().enumerate();
        let parameters =
            Vec::from_iter(columns.flat_map(|(at, it)| self.parameters(&mut cells, table, at, it)));
        let declarations = Vec::from_iter(parameters.iter().map(|it| it.declaration.clone()));
        let row = |at: usize| parameters.iter().map(move |it| &it.cells[at]);
        let csv = |at| {
            Some(quote(&row(at).map(|it| it.1.clone()).collect::<Option<Vec<_>>>()?.join(", ")))
        };
        let rows: Option<Vec<_>> =
            (0..table.rows.len()).map(|at| csv(at).filter(|it| it.len() <= WIDEST_ROW)).collect();
        let is_worth_it = lines.is_none() || table.rows.len() >= LEAST_ROWS;
        if let Some(rows) = rows.filter(|_| {
            self.junit().has_parameterized_tests && is_worth_it && !parameters.is_empty()
        }) {
            let source = match format!("@CsvSource({{{}}})", rows.join(", ")) {
                short if short.len() <= WIDEST_ROW => short,
                _ => format!("@CsvSource({{\n\t{}\n}})", rows.join(",\n\t")),
            };
            return (
                format!("@ParameterizedTest\n{source}"),
                body.method(&self.header(test), &declarations),
            );
        }
        if let Some(steps) = lines {
            return ("@Test".to_owned(), self.plain(test, &steps));
        }
        let helper = format!("check{}", test.name.to_upper_camel_case());
        let definition =
            allowance(&body.lints) + &body.method(&format!("private void {helper}"), &declarations);
        let call =
            |at| format!("{helper}({});", Vec::from_iter(row(at).map(|it| &*it.0)).join(", "));
        cells.lines = (0..table.rows.len()).map(call).collect();
        cells.checked.extend(body.checked);
        fixtures.insert(helper.clone(), definition);
        ("@Test".to_owned(), cells.method(&self.header(test), &[]))
    }

    /// One assertion for each row, if that is all it takes. Set-up that no row changes comes first.
    fn unrolled(&self, test: &Test, table: &Table) -> Option<Vec<Step>> {
        let has_column = |step: &Step| {
            step.expressions()
                .into_iter()
                .flat_map(Expr::walk)
                .any(|it| matches!(it, Expr::Column(..)))
        };
        let (set_up, own) = test.steps.split_at(test.steps.iter().position(has_column)?);
        let changes = |it: testwright_model::FunctionId| {
            self.catalog[it].params.iter().any(|param| param.changes)
        };
        let mut called = own
            .iter()
            .flat_map(Step::expressions)
            .flat_map(Expr::walk)
            .flat_map(Expr::own_functions);
        let (set_up, own) =
            if called.any(changes) { (&[][..], &test.steps[..]) } else { (set_up, own) };
        let line = |row: &Row| {
            let mut steps = own.to_vec();
            let cell_of = |it: &Expr| {
                let Expr::Column(name, _) = it else { return None };
                Some(row.cells[table.columns.iter().position(|it| it.name == *name)?].clone())
            };
            steps.iter_mut().flat_map(Step::expressions_mut).for_each(|it| replace(it, &cell_of));
            match &self.tidy(&steps, true)[..] {
                [check @ Step::Check(actual, _)]
                    if !matches!(actual, Expr::Failure(..)) || self.is_one_line(check) =>
                {
                    Some(check.clone())
                }
                _ => None,
            }
        };
        let lines: Vec<Step> = table.rows.iter().map(line).collect::<Option<_>>()?;
        Some(self.tidy(&[set_up, &lines].concat(), false))
    }

    fn is_one_line(&self, step: &Step) -> bool {
        let mut writer = Writer::new(self);
        writer.steps(std::slice::from_ref(step));
        matches!(&writer.lines[..], [only] if !only.contains('\n'))
    }

    /// A row gives a list where the steps would make one of an array, and a text for its bytes.
    fn with_plain_cells(&self, test: &Test, table: &Table) -> (Vec<Step>, Table) {
        let (mut steps, mut table) = (test.steps.clone(), table.clone());
        for (at, column) in table.columns.iter_mut().enumerate() {
            let own = Expr::Column(column.name.clone(), column.ty);
            let lists_it = |it: &&Expr| matches!(it, Expr::Call(id, args) if self.catalog[*id].when_empty.is_some() && args[0] == own);
            let texts: Option<Vec<Expr>> =
                table.rows.iter().map(|row| as_text(&row.cells[at])).collect();
            let (old, new, cells) = match (test.expressions().into_iter().find(lists_it), texts) {
                (Some(listing @ Expr::Call(id, _)), _) => {
                    column.ty = self.catalog[*id].value;
                    let cells =
                        table.rows.iter().map(|row| Expr::Call(*id, vec![row.cells[at].clone()]));
                    (listing.clone(), Expr::Column(column.name.clone(), column.ty), cells.collect())
                }
                (_, Some(texts)) if !column.is_changed => {
                    let bytes = format!(
                        "{}.getBytes({}.UTF_8)",
                        column.name, self.catalog.standard["StandardCharsets"]
                    );
                    (own, Expr::Column(bytes, std::mem::replace(&mut column.ty, TEXT)), texts)
                }
                _ => continue,
            };
            steps
                .iter_mut()
                .flat_map(Step::expressions_mut)
                .for_each(|it| replace(it, &|it| (*it == old).then(|| new.clone())));
            table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.cells[at] = cell);
        }
        (steps, table)
    }

    /// An exception makes up to two.
    fn parameters(
        &self,
        writer: &mut Writer,
        table: &Table,
        at: usize,
        column: &Column,
    ) -> Vec<Parameter> {
        let cells = table.rows.iter().map(|row| &row.cells[at]);
        if column.ty != ERROR {
            let ty = &self.catalog[column.ty];
            // What is only compared need not be of the subject's own class.
            let is_standard =
                column.is_input() || !matches!(ty.kind, Kind::List | Kind::Set | Kind::Map);
            let cells =
                cells.map(|cell| (writer.value(cell, Place::Typed), self.csv_cell(cell))).collect();
            let name = if is_standard { &ty.name } else { "Object" };
            return vec![Parameter { declaration: format!("{name} {}", column.name), cells }];
        }
        let (class, message) = writer.parts_of_errors(&column.name);
        let classes = Parameter {
            declaration: format!("Class<? extends Throwable> {CLASS}"),
            cells: cells.clone().map(|cell| (writer.parts_of_error(cell).0, None)).collect(),
        };
        let message_of = |cell: &Expr| {
            let text = if let Expr::Literal(it) = cell { it.value.parts().first() } else { None };
            (writer.parts_of_error(cell).1.unwrap_or_default(), text.and_then(csv_text))
        };
        let messages = Parameter {
            declaration: format!("String {MESSAGE}"),
            cells: cells.map(message_of).collect(),
        };
        (class == CLASS).then_some(classes).into_iter().chain(message.map(|_| messages)).collect()
    }

    fn csv_cell(&self, cell: &Expr) -> Option<String> {
        let Expr::Literal(Literal { ty, value, .. }) = cell else { return None };
        let ty = &self.catalog[*ty];
        match (ty.kind, value) {
            (Kind::Bool, Value::Bool(flag)) => Some(flag.to_string()),
            (Kind::Int, Value::Signed(number)) => Some(number.to_string()),
            (Kind::Float, Value::Float(number)) if number.get().is_finite() => {
                Some(float(ty.bits, number.get()).trim_end_matches('f').to_owned())
            }
            (Kind::Char, Value::Char(it)) => csv_text(&Value::Text(it.to_string())),
            (Kind::Text, text) => csv_text(text),
            (Kind::Enum, Value::Variant(index, _)) => ty.constants.get(*index as usize).cloned(),
            _ => None,
        }
    }
}

/// `None` for a text that some version of JUnit would read otherwise.
fn csv_text(value: &Value) -> Option<String> {
    let Value::Text(text) = value else { return None };
    text.chars().all(|it| matches!(it, ' '..='~') && it != '\'').then_some(())?;
    let is_bare = !text.is_empty() && text.trim() == text && !text.contains([',', '#']);
    Some(if is_bare { text.clone() } else { format!("'{text}'") })
}

fn as_text(cell: &Expr) -> Option<Expr> {
    let Expr::Literal(Literal { value: Value::Bytes(bytes), .. }) = cell else { return None };
    is_text(bytes)
        .then(|| Expr::expected(TEXT, &Value::Text(String::from_utf8_lossy(bytes).into_owned())))
}

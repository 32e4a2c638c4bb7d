//! Prints a skeleton, whose columns have the types that its function declares.

use testwright_author::{Claim, Column, Expr, Holds, Selector, Step, Test};
use testwright_model::{TypeId, Value};

use super::Printer;
use super::expressions::Place;
use super::statements::Writer;
use super::values::Speller;
use crate::catalog::Function;

/// The line that keeps a skeleton from passing before it is filled in.
pub const SKIP: &str = "t.Skip(\"TODO: fill in the cases, then remove this line\")\n";

/// A longer row gets a line for each cell.
const LONGEST_ROW: usize = 100;

struct Sheet<'a> {
    printer: &'a Printer<'a>,
    test: &'a Test,
    columns: &'a [Column],
    /// The one under test.
    function: &'a Function,
}

/// `None` if a cell of its example cannot be written.
pub fn print(printer: &Printer, test: &Test) -> Option<String> {
    let (catalog, table) = (printer.catalog, test.table.as_ref()?);
    let function = &catalog[test.functions().find(|it| printer.api[*it].item == test.subject)?];
    let sheet = Sheet { printer, test, columns: &table.columns, function };
    let declare = |(at, it): (usize, &Column)| format!("{} {}\n", it.name, sheet.column_type(at));
    let columns = String::from_iter(table.columns.iter().enumerate().map(declare));
    let rows: String = table.rows.iter().map(|row| sheet.row(&row.cells)).collect::<Option<_>>()?;
    // Without mocks, a skeleton's file must stand without the generated ones.
    let has_mocks = test.has_mocks(printer.api);
    (has_mocks || catalog.supports_of(&rows).is_empty()).then_some(())?;
    let steps: String = test.steps.iter().map(|step| sheet.step(step)).collect::<Option<_>>()?;
    let (testing, run) = (catalog.import("testing"), catalog.mocks.start_of_subtest(has_mocks));
    Some(format!(
        "func {}(t *{testing}.T) {{\n{SKIP}tests := []struct {{\nname string\n{columns}}}{{\n{rows}// TODO: add cases.\n}}\n\
         for _, tt := range tests {{\n{run}tt.name, func(t *{testing}.T) {{\n{steps}}})\n}}\n}}\n",
        test.name
    ))
}

impl Sheet<'_> {
    fn column_type(&self, at: usize) -> String {
        let Column { ty, holds, .. } = &self.columns[at];
        match holds {
            Holds::Input => self.type_name(*ty, self.function.params[at].pointer),
            Holds::Left(at) => self.column_type(*at),
            Holds::Expected => self.type_name(*ty, self.function.pointer),
            Holds::Calls => self.type_name(*ty, false),
            Holds::Failure => "bool".to_owned(),
            Holds::Answers => format!("func(mock {})", self.type_name(*ty, false)),
            Holds::Checks(values) => {
                let param = |(value, _): &(Expr, bool)| {
                    let (name, ty, is_pointer) = self.handed(value)?;
                    Some(format!(", {name} {}", self.type_name(ty, is_pointer)))
                };
                let params = String::from_iter(values.iter().filter_map(param));
                format!("func(t *{}.T{params})", self.printer.catalog.import("testing"))
            }
        }
    }

    fn type_name(&self, ty: TypeId, is_pointer: bool) -> String {
        let star = if is_pointer { "*" } else { "" };
        format!("{star}{}", self.printer.catalog.types[ty.index()].name)
    }

    /// The name and the type of the result or of an input, and whether it comes as a pointer.
    fn handed<'e>(&self, value: &'e Expr) -> Option<(&'e str, TypeId, bool)> {
        match value {
            Expr::Variable(name, ty) => Some((name, *ty, self.function.pointer)),
            Expr::Column(name, ty) => {
                let at = self.columns.iter().position(|column| column.name == *name)?;
                Some((name, *ty, self.function.params[at].pointer))
            }
            _ => None,
        }
    }

    fn row(&self, cells: &[Expr]) -> Option<String> {
        let mut texts = vec!["name: \"example\"".to_owned()];
        for (at, cell) in cells.iter().enumerate().filter(|(_, cell)| **cell != Expr::Blank) {
            texts.push(format!("{}: {}", self.columns[at].name, self.cell(at, cell)?));
        }
        Some(match texts.join(", ") {
            line if line.len() <= LONGEST_ROW && !line.contains('\n') => format!("{{{line}}},\n"),
            _ => format!("{{\n{},\n}},\n", texts.join(",\n")),
        })
    }

    fn cell(&self, at: usize, cell: &Expr) -> Option<String> {
        let (catalog, (steps, value)) = (self.printer.catalog, cell.as_block());
        let (mut writer, ty) = (Writer::new(self.printer, steps), self.column_type(at));
        let text = match (&self.columns[at].holds, value) {
            (Holds::Checks(values), _) => {
                for (name, _, is_pointer) in values.iter().filter_map(|(it, _)| self.handed(it)) {
                    writer.bound.insert(name.to_owned(), vec![Place::variable(name, is_pointer)]);
                }
                return Some(format!("{ty} {{\n{}\n}}", writer.statements()));
            }
            (Holds::Answers, Expr::Variable(..))
            | (_, Expr::Literal(testwright_author::Literal { value: Value::Null, .. })) => {
                "nil".to_owned()
            }
            (Holds::Answers, _) => {
                format!("{ty} {{ {} }}", writer.value(value).text.replace(".\n", "."))
            }
            (Holds::Failure, _) => "true".to_owned(),
            (Holds::Input, _) => writer.pass(&self.function.params[at], "", value, false),
            (_, Expr::Literal(it)) => {
                let speller = Speller { catalog, takes_any_float: false };
                let address =
                    if ty.starts_with('*') && !catalog.types[it.ty.index()].name.starts_with('*') {
                        "&"
                    } else {
                        ""
                    };
                format!("{address}{}", speller.spell(it.ty.index(), &it.value)?.plain)
            }
            _ => return None,
        };
        // Go has no blocks with a value.
        (steps.is_empty() && writer.finish().is_empty()).then_some(text)
    }

    fn step(&self, step: &Step) -> Option<String> {
        let label = &self.function.label;
        Some(match step {
            Step::Let { name, value: value @ Expr::Call(id, _), .. } => {
                let is_mock = self.printer.catalog[*id].gives_mock();
                let names = if is_mock { name.clone() } else { self.results(name) };
                format!("{names} := {}\n", self.text(value)?)
            }
            Step::Do(call) => format!("{}\n", self.text(call)?),
            Step::Check(_, Claim::FailsIf(column)) => {
                let want = self.text(column)?;
                let failure = format!(
                    "t.Fatalf(\"{label}(): got error %v, want an error: %v\", err, {want})"
                );
                let is_last = self.test.steps.last() == Some(step);
                let rest = if is_last { "" } else { "if err != nil {\nreturn\n}\n" };
                format!("if (err != nil) != {want} {{\n{failure}\n}}\n{rest}")
            }
            Step::Check(actual, Claim::Equals(want @ Expr::Column(name, ty))) => {
                let at = self.columns.iter().position(|column| column.name == *name)?;
                let (got, want) = (self.text(actual)?, self.text(want)?);
                let is_scalar = self.printer.catalog.types[ty.index()].kind.is_scalar();
                let differs = match is_scalar && !self.column_type(at).starts_with('*') {
                    true => format!("{got} != {want}"),
                    false => format!(
                        "!{}.DeepEqual({got}, {want})",
                        self.printer.catalog.import("reflect")
                    ),
                };
                let label = match self.columns[at].holds {
                    Holds::Expected => format!("{label}()"),
                    _ => got.replace("tt.", ""),
                };
                format!(
                    "if {differs} {{\nt.Errorf(\"{label}: got %v, want %v\", {got}, {want})\n}}\n"
                )
            }
            Step::Apply(column, values) => {
                let column = self.text(column)?;
                let values: Vec<_> =
                    values.iter().map(|it| self.text(it)).collect::<Option<_>>()?;
                let test = if column == "tt.check" { "t, " } else { "" };
                format!("if {column} != nil {{\n{column}({test}{})\n}}\n", values.join(", "))
            }
            _ => return None,
        })
    }

    /// The variables of the call: one for each result that a step looks at.
    fn results(&self, name: &str) -> String {
        let count = self.function.results.len();
        let looks = self.test.steps.iter().flat_map(|step| match step {
            Step::Check(actual, Claim::Equals(_)) => std::slice::from_ref(actual),
            Step::Apply(_, values) => values,
            _ => &[],
        });
        let used = Vec::from_iter(looks.filter_map(|it| self.text(it)));
        let names = (0..count).map(|at| numbered(name, at));
        let names = names.map(|it| if used.contains(&it) { it } else { "_".to_owned() });
        Vec::from_iter(names.chain(self.function.errs.then(|| "err".to_owned()))).join(", ")
    }

    /// Columns and variables have the types that the calls take, so they stand as they are.
    fn text(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Variable(name, _) => Some(name.clone()),
            Expr::Column(name, _) => Some(format!("tt.{name}")),
            Expr::Part(whole, Selector::Field(at), _) => Some(numbered(&self.text(whole)?, *at)),
            Expr::Call(id, args) => {
                let args: Vec<_> = args.iter().map(|arg| self.text(arg)).collect::<Option<_>>()?;
                Some(self.printer.catalog[*id].fill(|at| args[at].clone()))
            }
            _ => None,
        }
    }
}

fn numbered(name: &str, position: usize) -> String {
    if position == 0 { name.to_owned() } else { format!("{name}{}", position + 1) }
}

//! Prints a skeleton: a test with a line for each case, and the helper that those lines call.

use std::collections::BTreeMap;

use heck::ToUpperCamelCase;
use testwright_author::skeleton::Skeleton;
use testwright_author::{Claim, Column, Expr, Holds, Step, Table, Test};
use testwright_suite::{Draft, Form, Sketch};

use super::checks::CLASS;
use super::expressions::Place;
use super::statements::Writer;
use super::{Printer, allowance, unqualified};
use crate::catalog::Kind;

/// It has any type, so a skeleton compiles as it is and cannot pass until it is filled in.
const FILL_IN: &str =
    "private static <T> T fillIn() {\n\tthrow new AssertionError(\"TODO: fill in this value\");\n}";

struct Sheet<'a> {
    printer: &'a Printer<'a>,
    test: &'a Test,
    table: &'a Table,
    /// What the names of its helpers are made of.
    stem: String,
    helpers: BTreeMap<String, String>,
}

impl Printer<'_> {
    /// It is tried with its example, and then without.
    pub fn sketch(&self, Skeleton { item, examples, blank, .. }: &Skeleton) -> Sketch {
        let form = |test: &Test| {
            let stem = test.name.to_upper_camel_case().replace("Cases", "");
            let table = test.table.as_ref()?;
            Sheet { printer: self, test, table, stem, helpers: BTreeMap::new() }.form()
        };
        let forms = examples.iter().find_map(form).into_iter().chain(blank.as_ref().and_then(form));
        let obstacle = "a test cannot name the types that it takes".to_owned();
        Sketch { item: *item, forms: forms.collect(), obstacle }
    }
}

impl Sheet<'_> {
    fn form(mut self) -> Option<Form> {
        let (printer, table, helper) = (self.printer, self.table, format!("check{}", self.stem));
        let body = self.body()?;
        let parameters: Vec<_> =
            table.columns.iter().map(|it| self.parameter(it)).collect::<Option<_>>()?;
        let definition = body.method(&format!("private void {helper}"), &parameters);
        let mut cases = Writer { checked: body.checked, ..Writer::new(printer) };
        self.helpers.insert(helper.clone(), allowance(&body.lints) + &definition);
        for row in &table.rows {
            let cells = table.columns.iter().zip(&row.cells);
            let cells: Vec<_> =
                cells.map(|it| self.cell(&mut cases, it.0, it.1)).collect::<Option<_>>()?;
            cases.lines.push(format!("{helper}({});", cells.join(", ")));
        }
        let example = (!table.rows.is_empty()).then(|| self.draft("", &cases));
        cases.lines.push("// TODO: fill in this case, and add more.".to_owned());
        cases.lines.push(format!("{helper}({});", vec!["fillIn()"; parameters.len()].join(", ")));
        self.helpers.insert("fillIn".to_owned(), FILL_IN.to_owned());
        let off = printer.junit().disabling();
        let off = format!("@{off}(\"TODO: fill in the cases, then remove this line\")\n");
        Some(Form { draft: self.draft(&off, &cases), example })
    }

    fn draft(&self, annotation: &str, cases: &Writer) -> Draft {
        let file = self.printer.source_file(self.test);
        let package = self.printer.catalog.packages.get(&file).map_or("", String::as_str);
        let method = cases.method(&self.printer.header(self.test), &[]);
        let body = unqualified(&format!("@Test\n{annotation}{method}"), package);
        let helpers =
            self.helpers.iter().map(|(name, it)| (name.clone(), unqualified(it, package)));
        Draft {
            fixtures: helpers.collect(),
            allows: cases.lints.iter().cloned().collect(),
            ..Draft::new(self.test.name.clone(), file, body)
        }
    }

    fn body(&self) -> Option<Writer<'_>> {
        let mut writer = Writer { table: Some(self.table), ..Writer::new(self.printer) };
        let is_failure = |step: &Step| matches!(step, Step::Check(_, Claim::FailsIf(_)));
        let (call, checks) = self.test.steps.split_first()?;
        let (Step::Let { value, .. } | Step::Do(value)) = call else { return None };
        if checks.iter().any(is_failure) {
            writer.check_throw(value, CLASS, None);
            let throws = writer.lines.pop()?.replace('\n', "\n\t");
            writer.lines.push(format!("if ({CLASS} != null) {{\n\t{throws}\n\treturn;\n}}"));
        }
        let checks = Vec::from_iter(checks.iter().filter(|it| !is_failure(it)));
        let is_used =
            matches!(call, Step::Let { name, .. } if checks.iter().any(|it| it.mentions(name)));
        writer.steps(&[if is_used { call.clone() } else { Step::Do(value.clone()) }]);
        for step in checks {
            let Step::Apply(_, values) = step else {
                writer.steps(std::slice::from_ref(step));
                continue;
            };
            let values =
                Vec::from_iter(values.iter().take(2).map(|it| writer.value(it, Place::Alone)));
            writer.lines.push(format!("check.accept({});", values.join(", ")));
        }
        Some(writer)
    }

    fn parameter(&self, column: &Column) -> Option<String> {
        let catalog = self.printer.catalog;
        let ty = match &column.holds {
            Holds::Failure => return Some(format!("Class<? extends Throwable> {CLASS}")),
            Holds::Checks(values) => {
                let types = values.iter().take(2).map(|(it, _)| it.ty(self.printer.api));
                let names: Vec<_> =
                    types.map(|ty| Some(&*catalog[ty?].name)).collect::<Option<_>>()?;
                let consumer = if names.len() == 1 { "Consumer" } else { "BiConsumer" };
                format!("{}<{}>", catalog.standard[consumer], names.join(", "))
            }
            Holds::Expected
                if matches!(catalog[column.ty].kind, Kind::List | Kind::Set | Kind::Map) =>
            {
                "Object".to_owned()
            }
            _ => catalog[column.ty].name.clone(),
        };
        Some(format!("{ty} {}", column.name))
    }

    /// An argument that takes statements to make gets a method of its own.
    fn cell(&mut self, cases: &mut Writer, column: &Column, cell: &Expr) -> Option<String> {
        let ((steps, value), ty) = (cell.as_block(), &self.printer.catalog[column.ty]);
        let mut own = Writer::new(self.printer);
        own.steps(steps);
        Some(match (&column.holds, value) {
            (Holds::Failure, Expr::Blank) => "null".to_owned(),
            (Holds::Failure, _) => "Exception.class".to_owned(),
            (Holds::Checks(_), _) if steps.is_empty() => "null".to_owned(),
            (Holds::Checks(values), _) => {
                let names = Vec::from_iter(
                    values.iter().take(2).map(|(it, _)| own.value(it, Place::Alone)),
                );
                let names = if let [only] = &names[..] {
                    only.clone()
                } else {
                    format!("({})", names.join(", "))
                };
                cases.lints.extend(own.lints);
                format!("{names} -> {{\n\t{}\n}}", own.lines.join("\n").replace('\n', "\n\t"))
            }
            (_, Expr::Blank) if ty.kind.is_primitive() && !ty.is_boxed => return None,
            _ if steps.is_empty() => cases.value(value, Place::Typed),
            _ => {
                let name = format!("{}For{}", column.name, self.stem);
                own.give(value);
                let method = own.method(&format!("private {} {name}", ty.name), &[]);
                self.helpers.insert(name.clone(), allowance(&own.lints) + &method);
                cases.checked.extend(own.checked);
                name + "()"
            }
        })
    }
}

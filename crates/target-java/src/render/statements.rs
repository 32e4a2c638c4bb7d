//! Prints the steps of a test as statements, and those as a method.

use std::collections::BTreeSet;

use testwright_author::{Expr, Step, Table};
use testwright_model::FunctionId;

use super::Printer;
use super::expressions::Place;

pub struct Writer<'a> {
    pub printer: &'a Printer<'a>,
    /// Each statement on one line, however long.
    pub lines: Vec<String>,
    /// The checked exceptions that its calls let out, and the lints that they raise.
    pub checked: BTreeSet<String>,
    pub lints: BTreeSet<String>,
    /// Where the steps run for each of its rows.
    pub table: Option<&'a Table>,
    /// One of its calls may end lines as the machine does.
    pub(super) ends_lines: bool,
    /// The declaration of the variable that holds each expected exception in turn.
    pub(super) error: Option<(usize, String)>,
    /// A request has been printed.
    pub(super) has_sent: bool,
}

impl<'a> Writer<'a> {
    pub fn new(printer: &'a Printer<'a>) -> Self {
        let (lines, checked, lints, table, ends_lines, error, has_sent) = Default::default();
        Self { printer, lines, checked, lints, table, ends_lines, error, has_sent }
    }

    pub fn steps(&mut self, steps: &[Step]) {
        // An exception gets its variable from the assertion that catches it, and a reply needs none.
        let mut thrown = None;
        for step in steps {
            match step {
                Step::Let { name, value, .. }
                    if matches!(value, Expr::Failure(..)) || self.is_request(value) =>
                {
                    thrown = Some((name, value))
                }
                Step::Let { name, value, .. } => {
                    let ty =
                        self.type_of(value).map_or("String", |ty| &self.printer.catalog[ty].name);
                    let value = self.value(value, Place::Typed);
                    self.lines.push(format!("{ty} {name} = {value};"));
                }
                Step::Do(call) | Step::Raises(call, _) => self.run(call),
                Step::Check(Expr::Variable(name, _), claim)
                    if let Some((_, call)) = thrown.filter(|it| it.0 == name) =>
                {
                    self.check(call, claim);
                }
                Step::Check(actual, claim) => self.check(actual, claim),
                Step::Given(_) | Step::Apply(..) => {}
            }
        }
    }

    pub fn give(&mut self, result: &Expr) {
        let value = self.value(result, Place::Typed);
        self.lines.push(format!("return {value};"));
    }

    /// The header ends with the method's name.
    pub fn method(&self, header: &str, parameters: &[String]) -> String {
        let thrown = match &Vec::from_iter(&self.checked)[..] {
            [] => String::new(),
            [only] => format!(" throws {only}"),
            all if all.iter().any(|it| *it == "Throwable") => " throws Throwable".to_owned(),
            _ => " throws Exception".to_owned(),
        };
        let style = self.printer.style;
        let header = style.wrap(&format!("{header}({}){thrown} {{", parameters.join(", ")), 0);
        let lines =
            self.lines.iter().flat_map(|it| it.lines()).map(|line| style.wrap(line, 1) + "\n");
        format!("{header}\n{}}}", String::from_iter(lines))
    }

    pub(super) fn note(&mut self, function: FunctionId) {
        let function = &self.printer.catalog[function];
        self.checked.extend(function.checked.iter().cloned());
        self.lints.extend(function.allows.iter().cloned());
        self.ends_lines |= function.ends_lines;
    }

    /// Reading a field is no statement, and has no effect.
    pub(super) fn run(&mut self, call: &Expr) {
        if self.is_request(call) {
            return self.request(call, None);
        }
        let text = self.value(call, Place::Alone);
        let is_assignment = call
            .walk()
            .last()
            .into_iter()
            .flat_map(|it| it.own_functions())
            .any(|it| self.printer.catalog[it].template.ends_with(" = $1"));
        if text.ends_with(')') || is_assignment {
            self.lines.push(text + ";");
        }
    }
}

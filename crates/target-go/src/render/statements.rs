//! Prints the steps of a test, and binds the results of calls to variables.

use std::collections::{BTreeMap, BTreeSet};

use testwright_author::{Claim, Dialect, Expr, Setting, Step, Variables};
use testwright_model::Observer;

use super::Printer;
use super::expressions::Place;
use crate::catalog::{Form, Function, Kind};
use crate::source::quote;

/// A mock and its answers get a line for each answer if they are longer.
const LONGEST_MOCK: usize = 80;

/// More environment variables than this are removed by one call.
const MOST_UNSET_ONE_BY_ONE: usize = 2;
const UNSET_ON_A_LINE: usize = 4;

pub struct Writer<'a> {
    pub printer: &'a Printer<'a>,
    steps: &'a [Step],
    lines: Vec<Line>,
    variables: Variables<'a>,
    /// What stands for each variable of the steps: one name for each result of its call.
    pub bound: BTreeMap<String, Vec<Place>>,
    /// The names that have been read. Go allows no others.
    pub used: BTreeSet<String>,
    /// For each variable that holds a result under test, what a message calls its call.
    pub origins: BTreeMap<String, String>,
    /// The text is only read, so nothing needs a statement of its own.
    is_loose: bool,
    /// What the function gives back.
    returned: Option<&'a Expr>,
}

enum Line {
    Text(String),
    Declaration { names: Vec<String>, value: String, can_stand_alone: bool },
}

/// What gives the results of an expression, and which of them are wanted.
pub struct Source<'a> {
    pub place: Place,
    pub function: Option<&'a Function>,
    pub wants_error: bool,
    /// An error would be a failure of the test.
    pub must_succeed: bool,
}

impl<'a> Writer<'a> {
    pub fn new(printer: &'a Printer<'a>, steps: &'a [Step]) -> Self {
        let declared = steps.iter().filter_map(|step| match step {
            // Several results are named one by one.
            Step::Let { name, value, .. } if printer.kind(value) != Kind::Tuple => {
                Some(name.clone())
            }
            _ => None,
        });
        let variables = Variables::new(printer, declared);
        let (lines, bound, used, origins) = Default::default();
        Self {
            printer,
            steps,
            lines,
            variables,
            bound,
            used,
            origins,
            is_loose: false,
            returned: None,
        }
    }

    pub fn for_reading(printer: &'a Printer<'a>) -> Self {
        Self { is_loose: true, ..Self::new(printer, &[]) }
    }

    pub fn statements(mut self) -> String {
        self.write_steps();
        self.finish()
    }

    /// All steps but the last, and the value of that. A record is handed out by its address.
    pub fn returning(mut self) -> (String, Place) {
        let Some((Step::Do(result), steps)) = self.steps.split_last() else {
            return Default::default();
        };
        self.returned = Some(result);
        self.steps = steps;
        self.write_steps();
        let place = self.value(result);
        let place = if self.printer.is_composite(result) { place.addressed() } else { place };
        (self.finish(), place)
    }

    pub fn write_steps(&mut self) {
        let unset = Vec::from_iter(self.steps.iter().filter_map(|step| match step {
            Step::Given(Setting::Empty(name) | Setting::Unset(name)) => Some(quote(name)),
            _ => None,
        }));
        let are_many = unset.len() > MOST_UNSET_ONE_BY_ONE;
        if are_many {
            let lines = Vec::from_iter(unset.chunks(UNSET_ON_A_LINE).map(|names| names.join(", ")));
            self.line(format!("{}(t, {})", self.printer.catalog.unsetter, lines.join(",\n")));
        }
        for (at, step) in self.steps.iter().enumerate() {
            match step {
                Step::Given(Setting::Empty(_) | Setting::Unset(_)) if are_many => {}
                Step::Given(Setting::Restored(path)) => {
                    self.line(format!("{}(t, &{path})", self.printer.catalog.restorer));
                }
                Step::Given(Setting::Arguments(program)) => {
                    let (catalog, program) = (self.printer.catalog, quote(program));
                    self.line(format!("{}(t, &{}.Args)", catalog.restorer, catalog.import("os")));
                    self.line(format!("{}.Args = []string{{{program}}}", catalog.import("os")));
                }
                Step::Given(setting @ (Setting::Empty(name) | Setting::Unset(name))) => {
                    self.line(format!("t.Setenv({}, \"\")", quote(name)));
                    if matches!(setting, Setting::Unset(_)) {
                        self.line(format!(
                            "{}.Unsetenv({})",
                            self.printer.catalog.import("os"),
                            quote(name)
                        ));
                    }
                }
                Step::Let { name, value, .. } => {
                    let fails_later = |step: &Step| {
                        let mut all = step.expressions().into_iter().flat_map(Expr::walk);
                        all.any(|it| matches!(it, Expr::Success(..) | Expr::Failure(..)))
                    };
                    let is_last_error = matches!(value, Expr::Failure(..))
                        && !self.steps[at + 1..].iter().any(fails_later);
                    let places = self.bind(Some(if is_last_error { "err" } else { name }), value);
                    self.bound.insert(name.clone(), places);
                }
                Step::Do(Expr::Success(call, function)) => {
                    self.check(call, &Claim::Succeeds(*function), true);
                }
                Step::Do(call) | Step::Apply(call, _) => self.discard(call),
                Step::Check(actual, claim) => {
                    self.check(actual, claim, claim.is_a_guard() && at + 1 < self.steps.len());
                }
                Step::Raises(call, panic) => {
                    let call = self.source(call);
                    self.expect_panic(panic);
                    self.declare(Vec::new(), call);
                }
            }
        }
    }

    pub fn finish(&self) -> String {
        let mut has_err = false;
        let line = |line: &Line| match line {
            Line::Text(text) => text.clone(),
            Line::Declaration { names, value, can_stand_alone } => {
                let kept = names.iter().map(|it| if self.used.contains(it) { it } else { "_" });
                let names: Vec<&str> = kept.collect();
                let is_new = names.iter().any(|it| *it != "_" && (*it != "err" || !has_err));
                has_err |= names.contains(&"err");
                match names.iter().all(|name| *name == "_") {
                    true if *can_stand_alone => value.clone(),
                    _ => {
                        format!("{} {} {value}", names.join(", "), if is_new { ":=" } else { "=" })
                    }
                }
            }
        };
        self.lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    pub fn line(&mut self, text: String) {
        self.lines.push(Line::Text(text));
    }

    /// One of the results of a variable's call, or of a call that now gets variables.
    pub fn result(&mut self, expr: &Expr, at: usize) -> Place {
        let places = match expr {
            Expr::Variable(name, _) => {
                self.bound.get(name).cloned().unwrap_or(vec![Place::variable(name, false)])
            }
            _ if self.is_loose => vec![self.source(expr).place],
            _ => self.bind(None, expr),
        };
        let place = places[at.min(places.len() - 1)].clone();
        self.used.insert(place.text.clone());
        place
    }

    /// Gives a value a variable.
    pub fn hoist(&mut self, wishes: &[&str], place: Place) -> Place {
        if self.is_loose {
            return place;
        }
        let (name, place) = (self.variables.declare(wishes), place.with_type());
        self.line(format!("{name} := {}", place.text));
        Place::variable(name, place.is_pointer)
    }

    pub fn source(&mut self, expr: &Expr) -> Source<'a> {
        let (call, must_succeed, wants_error) = match expr {
            Expr::Success(call, _) => (&**call, true, false),
            Expr::Failure(call, _) => (&**call, false, true),
            _ => (expr, false, false),
        };
        let (place, function) = match call {
            Expr::Call(id, args) if self.printer.catalog[*id].form != Form::Part => {
                (self.call(*id, args, &[]), Some(&self.printer.catalog[*id]))
            }
            _ => (self.value(call), None),
        };
        let must_succeed = must_succeed && function.is_some_and(|it| it.errs);
        Source { place, function, wants_error, must_succeed }
    }

    fn bind(&mut self, name: Option<&str>, expr: &Expr) -> Vec<Place> {
        let mut source = self.source(expr);
        if self.printer.is_composite(expr) && name.is_some_and(|name| self.is_addressed(name)) {
            source.place = source.place.addressed();
        }
        self.bind_source(name, source)
    }

    /// Declares a variable for each result, and checks the error.
    pub fn bind_source(&mut self, name: Option<&str>, source: Source) -> Vec<Place> {
        let (types, is_pointer) = (&self.printer.catalog.types, source.place.is_pointer);
        let results = source.function.map_or(&[][..], |function| &function.results);
        let mut own =
            |wishes: &[&str]| name.map_or_else(|| self.variables.declare(wishes), str::to_owned);
        let (label, must_succeed) = (source.label(), source.must_succeed);
        if source.wants_error {
            let error = own(&["error"]);
            self.origins.insert(error.clone(), label);
            let names = results.iter().map(|_| "_".to_owned()).chain([error.clone()]);
            self.declare(names.collect(), source);
            return vec![Place::variable(error, false)];
        }
        let names: Vec<_> = match results {
            [] | [_] => vec![own(&["got"])],
            _ => {
                let noun = |(at, ty): (usize, &usize)| match types[*ty].kind {
                    Kind::Bool if at > 0 => "found".to_owned(),
                    _ => self.printer.nature(testwright_model::TypeId::new(*ty)).noun,
                };
                let nouns: Vec<_> = results.iter().enumerate().map(noun).collect();
                nouns
                    .iter()
                    .map(|noun| {
                        self.variables.declare(&[if noun.is_empty() { "got" } else { noun }])
                    })
                    .collect()
            }
        };
        self.origins
            .extend(names.iter().filter(|it| *it == "got").map(|it| (it.clone(), label.clone())));
        let mut declared = names.clone();
        if source.function.is_some_and(|it| it.errs) {
            declared.truncate(results.len());
            declared.push(if must_succeed { "err" } else { "_" }.to_owned());
        }
        self.declare(declared, source);
        if must_succeed {
            self.used.insert("err".to_owned());
            self.expect_no_error(&label);
        }
        names.into_iter().map(|name| Place::variable(name, is_pointer)).collect()
    }

    fn discard(&mut self, call: &Expr) {
        let source = self.source(call);
        self.declare(Vec::new(), source);
    }

    /// With no names, the results are dropped.
    fn declare(&mut self, mut names: Vec<String>, Source { place, function, .. }: Source) {
        // go vet wants the result of String and Error to be used.
        let can_stand_alone = function.is_some_and(|it| {
            let is_statement = matches!(it.form, Form::Call | Form::Statement | Form::Setter);
            it.gives_mock() || is_statement && it.observer != Some(Observer::Text)
        });
        let count = function.map_or(1, |it| it.results.len() + usize::from(it.errs));
        names.resize(names.len().max(count).max(1), "_".to_owned());
        let mut value = place.with_type().text;
        let is_short = value.len() <= LONGEST_MOCK || value.matches(".\n").count() == 1;
        if is_short && function.is_some_and(Function::gives_mock) {
            value = value.replace(".\n", ".");
        }
        self.lines.push(Line::Declaration { names, value, can_stand_alone });
    }

    /// Whether a call takes the address of this variable.
    fn is_addressed(&self, variable: &str) -> bool {
        let all = self.steps.iter().flat_map(Step::expressions).flat_map(Expr::walk);
        let passed = all.flat_map(|expr| match expr {
            Expr::Call(id, args) => {
                Vec::from_iter(self.printer.catalog[*id].params.iter().zip(args))
            }
            Expr::Record(_, fields) => {
                fields.iter().map(|(id, arg)| (&self.printer.catalog[*id].params[1], arg)).collect()
            }
            _ => Vec::new(),
        });
        matches!(self.returned, Some(Expr::Variable(name, _)) if name == variable) || { passed }
            .any(|(param, arg)| {
                matches!(arg, Expr::Variable(name, _) if name == variable)
                    && self.printer.taking(param, arg).pointer
            })
    }
}

impl Source<'_> {
    /// What a message calls it.
    pub fn label(&self) -> String {
        /// A longer expression is no label.
        const LONGEST: usize = 40;
        let text = &self.place.text;
        let is_plain =
            text.len() <= LONGEST && !text.contains(['"', '`', '\n']) && !text.contains("tt.");
        match self.function {
            Some(it) if it.form == Form::Call && (it.item.is_some() || !is_plain) => {
                format!("{}()", it.label)
            }
            Some(it) if !is_plain => it.label.clone(),
            _ if is_plain => text.clone(),
            _ => "value".to_owned(),
        }
    }
}

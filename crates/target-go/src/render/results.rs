//! Binds the results of a call to variables, and asserts what they and its arguments hold.

use testwright_model::{Observer, Value};

use super::body::{Made, Writer};
use super::claims::{self, Assertion, Claim, Place};
use super::lines::{Body, Line};
use super::plan::Ending;
use crate::catalog::{Form, Kind};
use crate::source::upper_first;

/// A longer expression is no label for a message.
const LONGEST_LABEL: usize = 40;

/// The names that a call's results get: one for each, and then the error's. `_` is no name.
type Names = Vec<String>;

impl Writer<'_> {
    /// Prints the call, as the opening of its one assertion if nothing else needs its results.
    pub fn bind(&mut self, position: usize, code: Place) {
        let function = self.plan.function(position);
        let text = self.typed(position, &code);
        let is_used: Vec<bool> =
            (0..function.results.len()).map(|part| self.is_result_used(position, part)).collect();
        let is_kept = is_used.contains(&true) || self.plan.is_error_used(position);
        let mut names = self.provisional_names(position, &is_used);
        let assertions = self.assertions_of(position, &names, code.is_pointer);
        let label = self.label(position, &code.text);
        if names.iter().all(|name| name == "_") {
            let is_statement = matches!(function.form, Form::Call | Form::Statement | Form::Setter);
            // go vet wants the result of String and Error to be used.
            let is_statement = is_statement && function.observer != Some(Observer::Text);
            return self.statement(if is_statement { text } else { format!("_ = {text}") });
        }
        if let ([only], false) = (&assertions[..], is_kept)
            && !matches!(only.claim, Claim::HasType(_))
            && !text.contains('\n')
            && !function.form.is_timeless()
        {
            let opening = format!("{} := {text}", names.join(", "));
            return self.assert(position, Some(opening), &label, only.clone(), true);
        }
        self.settle_names(position, &mut names, &is_used);
        let is_new = names.iter().any(|name| name != "_" && (name != "err" || !self.has_err));
        self.has_err |= names.last().is_some_and(|name| name == "err");
        self.statement(format!("{} {} {text}", names.join(", "), if is_new { ":=" } else { "=" }));
        let assertions = self.assertions_of(position, &names, code.is_pointer);
        let count = assertions.len();
        for (at, assertion) in assertions.into_iter().enumerate() {
            self.assert(position, None, &label, assertion, at + 1 == count && !is_kept);
        }
        let made = |name: &String| Made {
            place: Place { text: name.clone(), is_pointer: code.is_pointer },
            is_loose: false,
        };
        self.made.insert(position, names.iter().map(made).collect());
        self.errors.extend(names.pop().map(|name| (position, name)));
    }

    pub fn inspect_arguments(&mut self, position: usize) {
        for at in 0..self.plan.inspections.len() {
            let inspection = &self.plan.inspections[at];
            let (user, index) = inspection.variable;
            let Some(place) =
                self.passed.get(&(user, index)).filter(|_| inspection.after == position)
            else {
                continue;
            };
            let ty = self.plan.param((user, index)).ty;
            let mut assertions = claims::assertions(self.plan.catalog, place, ty, inspection.value);
            // Beside a result or an observer, what a call does to unexported fields is a detail that may change.
            let is_hidden = |got: &str| {
                got.split('.').skip(1).any(|field| field.starts_with(char::is_lowercase))
            };
            if self.shows_value || self.plan.case.checks.iter().any(|check| check.call > position) {
                assertions.retain(|assertion| !is_hidden(&assertion.got));
            }
            for assertion in assertions {
                self.assert(position, None, "", assertion, false);
            }
        }
    }

    /// A variable must have the very type where later calls select from it or take its address.
    fn typed(&self, position: usize, code: &Place) -> String {
        let function = self.plan.function(position);
        let ty = &self.plan.catalog.types[function.value];
        let is_exacting = |&(user, index): &(usize, usize)| {
            let taker = self.plan.function(user);
            taker.params[index].pointer
                || taker.form == Form::Assert
                || ty.kind == Kind::Handle
                    && (taker.form == Form::Convert
                        || taker.params[index].ty != function.value
                        || taker.params[index].name == "self")
        };
        let needs_type = function.loose
            && (code.text == "nil" || self.plan.uses(position).iter().any(is_exacting));
        match ty.name.contains(['(', ' ']) {
            _ if !needs_type => code.text.clone(),
            true => format!("({})({})", ty.name, code.text),
            false => format!("{}({})", ty.name, code.text),
        }
    }

    fn is_result_used(&self, position: usize, part: usize) -> bool {
        let is_tuple = self.plan.function(position).results.len() > 1;
        let mut uses = self.plan.uses(position).into_iter();
        uses.any(|(user, _)| !is_tuple || self.plan.function(user).part == part)
    }

    fn provisional_names(&self, position: usize, is_used: &[bool]) -> Names {
        let function = self.plan.function(position);
        let name =
            |part: usize| if part == 0 { "got".to_owned() } else { format!("got{}", part + 1) };
        let mut names: Names =
            (0..is_used.len()).map(name).chain(function.errs.then(|| "err".to_owned())).collect();
        let assertions = self.assertions_of(position, &names, function.pointer);
        let is_needed = is_used.iter().copied().chain([self.plan.is_error_used(position)]);
        for (name, is_needed) in names.iter_mut().zip(is_needed) {
            let mentions = |assertion: &Assertion| {
                crate::source::names(&assertion.got).any(|word| word == name)
            };
            if !is_needed && !assertions.iter().any(mentions) {
                *name = "_".to_owned();
            }
        }
        names
    }

    fn settle_names(&mut self, position: usize, names: &mut Names, is_used: &[bool]) {
        let function = self.plan.function(position);
        for (part, name) in names.iter_mut().enumerate().filter(|(_, name)| *name != "_") {
            let wanted =
                match function.results.get(part).map(|ty| (*ty, self.plan.catalog.types[*ty].kind))
                {
                    None if self.plan.is_error_used(position) => "cause".to_owned(),
                    None => continue,
                    Some((_, Kind::Error)) if is_used[part] => "cause".to_owned(),
                    Some((ty, _)) if is_used[part] => self.noun(position, ty),
                    Some((_, Kind::Bool)) if part > 0 && part + 1 == is_used.len() => {
                        "gotOK".to_owned()
                    }
                    Some(_) if position == self.plan.case.focus => "got".to_owned(),
                    Some(_) => format!("got{}", upper_first(&function.label)),
                };
            *name = self.name(&wanted);
        }
    }

    fn assertions_of(&self, position: usize, names: &Names, is_pointer: bool) -> Vec<Assertion> {
        let (catalog, function) = (self.plan.catalog, self.plan.function(position));
        // A reproducer shows calls alone, and a call that panics returns nothing.
        if position >= self.plan.case.failed.len() {
            return Vec::new();
        }
        let error = names.last().filter(|_| function.errs).map(Place::of);
        let no_error = error.iter().flat_map(|error| error.claim(Claim::NoError));
        let is_checked = self.plan.is_checked(position);
        match (self.plan.ending(position), &function.results[..]) {
            (Ending::Unheeded, _) => Vec::new(),
            (Ending::Error(Value::Unknown), _) => error.unwrap_or_default().claim(Claim::AnyError),
            (Ending::Error(value), _) => {
                claims::assertions(catalog, &error.unwrap_or_default(), catalog.error_type, value)
            }
            (Ending::Nil, _) => no_error.chain(Place::of(&names[0]).claim(Claim::Nil)).collect(),
            (Ending::Value(value), [ty]) => {
                let place = Place { text: names[0].clone(), is_pointer };
                let mut inner = claims::assertions(catalog, &place, *ty, value);
                let is_shown = !is_pointer && !matches!(value, Value::Unknown | Value::Present);
                if function.nilable && is_checked && !is_shown {
                    inner.retain(|assertion| is_pointer || assertion.claim != Claim::NotNil);
                    inner.splice(0..0, Place::of(&names[0]).claim(Claim::NotNil));
                }
                no_error.chain(inner).collect()
            }
            (Ending::Value(value), types) => {
                let parts = types.iter().zip(value.parts()).zip(names);
                no_error
                    .chain(parts.flat_map(|((ty, part), name)| {
                        claims::assertions(catalog, &Place::of(name), *ty, part)
                    }))
                    .collect()
            }
        }
    }

    fn label(&self, position: usize, code: &str) -> String {
        let function = self.plan.function(position);
        let is_plain =
            code.len() <= LONGEST_LABEL && !Body::has_cell(code) && !code.contains(['"', '\n']);
        match function.form {
            Form::Call if function.item.is_some() || !is_plain => format!("{}()", function.label),
            _ if is_plain => code.to_owned(),
            _ => function.label.clone(),
        }
    }

    /// `origin` is what the message calls a variable whose name says nothing.
    fn assert(
        &mut self,
        position: usize,
        opening: Option<String>,
        origin: &str,
        assertion: Assertion,
        is_last: bool,
    ) {
        let Assertion { got, claim } = assertion;
        let path = got.trim_start_matches("string(").trim_start_matches(['*', '(']);
        let (root, rest) = path.split_at(path.find(['.', '[', ')']).unwrap_or(path.len()));
        let is_anonymous = !origin.is_empty() && (root.starts_with("got") || root == "err");
        let label =
            if is_anonymous { format!("{origin}{}", rest.trim_matches(')')) } else { got.clone() };
        let field =
            rest.rsplit('.').next().filter(|field| field.chars().all(char::is_alphanumeric));
        let column = match (field.unwrap_or_default(), position == self.plan.case.focus) {
            ("", true) => root.replacen("got", "want", 1).replace("err", "wantErr"),
            ("", false) => format!("want{}", upper_first(&self.plan.function(position).label)),
            (field, _) => format!("want{}", upper_first(field)),
        };
        let column = if column.starts_with("want") {
            column
        } else {
            format!("want{}", upper_first(&column))
        };
        let guards = matches!(
            claim,
            Claim::NoError | Claim::NotNil | Claim::Length(1..) | Claim::HasType(_)
        );
        self.shows_value |= !guards && !origin.is_empty() && position == self.plan.case.focus;
        let is_fatal = guards && !is_last && (claim != Claim::NoError || got == "err")
            || position < self.plan.case.focus;
        let types = &self.plan.catalog.types;
        let claim = match claim {
            Claim::Equal(want, ty) => {
                Claim::Equal(self.expectation(&column, &types[ty].name, want), ty)
            }
            Claim::DeeplyEqual(want, ty) => {
                Claim::DeeplyEqual(self.expectation(&column, &types[ty].name, want), ty)
            }
            Claim::Near(want, ty) => {
                Claim::Near(self.expectation(&column, &types[ty].name, want), ty)
            }
            Claim::Message(want) => Claim::Message(self.expectation(&column, "string", want)),
            Claim::NotANumber => Claim::NotANumber,
            Claim::Nil => Claim::Nil,
            Claim::NotNil => Claim::NotNil,
            Claim::Length(length) => Claim::Length(length),
            Claim::HasType(name) => Claim::HasType(name),
            Claim::NoError => Claim::NoError,
            Claim::AnyError => Claim::AnyError,
            Claim::Sentinel(name) => Claim::Sentinel(name),
        };
        self.assertions += usize::from(position >= self.plan.case.focus);
        self.body.lines.push(Line::Check {
            opening,
            label,
            assertion: Assertion { got, claim },
            is_fatal,
        });
    }
}

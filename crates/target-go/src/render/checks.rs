//! Prints a claim as an `if` that reports what it got and what it wants.

use testwright_author::{Claim, Dialect, Expr, Literal, Selector};
use testwright_model::{FunctionId, Panic, TypeId, Value};

use super::expressions::Place;
use super::statements::{Source, Writer};
use crate::catalog::Kind;
use crate::source::quote;

/// A longer expected value gets a variable, rather than being written twice.
const LONGEST_REPEATED: usize = 20;

/// A longer text is broken where its lines end.
const LONGEST_ON_A_LINE: usize = 72;

/// Stands for the call of a check while its parts are selected. No variable has this name.
const RESULT: &str = "";

/// What an `if` looks at.
#[derive(Default)]
struct Sight {
    /// The statement that the `if` starts with.
    opening: Option<String>,
    got: String,
    /// What the message calls the value.
    label: String,
    is_fatal: bool,
}

impl Writer<'_> {
    pub fn check(&mut self, actual: &Expr, claim: &Claim, is_fatal: bool) {
        let text = match claim {
            Claim::Succeeds(id) | Claim::Fails(id) | Claim::GivesNothing(id) => {
                self.ending(actual, *id, claim, is_fatal)
            }
            Claim::Equals(want)
                if let Expr::Part(whole, ..) = actual
                    && let Some(ty) = whole.ty(self.printer.api)
                    && self.printer.catalog.is_reply(ty.index()) =>
            {
                let part = self.look_at(actual, true).0.got;
                let want = in_lines(want).unwrap_or_else(|| self.value(want).text);
                format!("{}(t, {want})", part.replacen('.', ".want", 1))
            }
            _ => {
                let needs_opening = matches!(claim, Claim::HasType(_) | Claim::Contains(_));
                let (sight, place) = self.look_at(actual, needs_opening);
                self.claimed(&Sight { is_fatal, ..sight }, &place, actual, claim)
            }
        };
        self.line(text);
    }

    pub fn expect_no_error(&mut self, label: &str) {
        let sight = Sight { label: label.to_owned(), is_fatal: true, ..Sight::default() };
        self.line(sight.report("err != nil", "got error %v, want none", &["err"]));
    }

    pub fn expect_panic(&mut self, panic: &Panic) {
        let opening = format!("got := {}.Sprint(recover())", self.printer.catalog.import("fmt"));
        let sight = Sight {
            opening: Some(opening),
            got: "got".into(),
            label: "panic".into(),
            is_fatal: false,
        };
        let check = match &panic.message {
            Some(message) => {
                self.compare(&sight, &Expr::Text(message.clone()), ["%q"; 2], |want| {
                    format!("got != {want}")
                })
            }
            None => "if recover() == nil {\n\tt.Error(\"got no panic, want one\")\n}".to_owned(),
        };
        self.line(format!("defer func() {{\n\t{}\n}}()", check.replace('\n', "\n\t")));
    }

    /// The call stands in the opening of the `if`, unless it has to stand before it.
    fn look_at(&mut self, actual: &Expr, needs_opening: bool) -> (Sight, Place) {
        let (root, relative) = uproot(actual, self);
        let is_named = match root {
            Expr::Call(id, _) => self.printer.manner(*id).form == testwright_author::Form::Alias,
            other => matches!(other, Expr::Variable(..) | Expr::Column(..)),
        };
        if is_named {
            let place = self.value(actual);
            let label = self.origins.get(&place.text).cloned();
            let label = label.unwrap_or_else(|| place.text.trim_start_matches("tt.").to_owned());
            return (Sight { got: place.value(), label, ..Sight::default() }, place);
        }
        let source = self.source(root);
        let label = source.label();
        let is_timeless = source.function.is_none_or(|it| it.form.is_timeless());
        let stands_before =
            needs_opening || source.must_succeed || is_timeless || source.place.text.contains('\n');
        let (opening, places) = match stands_before {
            true => (None, self.bind_source(None, source)),
            false => open(&source, self.first_selected(actual)),
        };
        let name = places.iter().map(|it| it.text.clone()).find(|it| it != "_").unwrap_or_default();
        // A name of the `if` alone is no use of an outer variable that it hides.
        let is_inner = opening.is_some() && !self.used.contains(&name);
        self.bound.insert(RESULT.to_owned(), places);
        let place = self.value(&relative);
        if is_inner {
            self.used.remove(&name);
        }
        let path =
            place.text.trim_start_matches(['*', '(']).strip_prefix(&name).unwrap_or_default();
        let label = format!("{label}{}", path.trim_start_matches(')'));
        (Sight { opening, got: place.value(), label, is_fatal: false }, place)
    }

    /// Which result of its call the expression looks at.
    fn first_selected(&self, actual: &Expr) -> usize {
        match actual {
            Expr::Part(whole, Selector::Field(at), _)
                if self.printer.kind(whole) == Kind::Tuple =>
            {
                *at
            }
            Expr::Part(whole, ..) => self.first_selected(whole),
            _ => 0,
        }
    }

    fn ending(&mut self, call: &Expr, id: FunctionId, claim: &Claim, is_fatal: bool) -> String {
        let (source, function) = (self.source(call), &self.printer.catalog[id]);
        let looks_at_value = !function.errs || matches!(claim, Claim::GivesNothing(_));
        let names = (0..function.results.len())
            .map(|at| if at == 0 && looks_at_value { "got" } else { "_" });
        let names: Vec<_> = names.chain(function.errs.then_some("err")).collect();
        let opening = Some(format!("{} := {}", names.join(", "), source.place.text));
        let sight = Sight { opening, label: source.label(), is_fatal, ..Sight::default() };
        match (claim, function.errs) {
            (Claim::Succeeds(_), true) => {
                sight.report("err != nil", "got error %v, want none", &["err"])
            }
            (Claim::Succeeds(_), false) => sight.report("got == nil", "got nil, want a value", &[]),
            (Claim::Fails(_), _) => sight.report("err == nil", "got no error, want one", &[]),
            (_, true) => sight.report(
                "got != nil || err != nil",
                "got a %T and error %v, want neither",
                &["got", "err"],
            ),
            // go vet objects to a function as an argument of %v.
            (_, false) => sight.report("got != nil", "got a %T, want nil", &["got"]),
        }
    }

    fn claimed(&mut self, sight: &Sight, place: &Place, actual: &Expr, claim: &Claim) -> String {
        let (catalog, got, kind) = (self.printer.catalog, &*sight.got, self.printer.kind(actual));
        let differs = |want: &str| format!("{got} != {want}");
        match (claim, kind) {
            (
                Claim::Equals(Expr::Literal(Literal { value: Value::Bool(flag), .. })),
                Kind::Bool,
            ) => truth(sight, *flag),
            (Claim::Equals(want), Kind::Error) => {
                let is_other =
                    |want: &str| format!("!{}.Is({got}, {want})", catalog.import("errors"));
                self.compare(sight, want, ["error %v", "%v"], is_other)
            }
            (Claim::Equals(want), Kind::Text | Kind::Char) => {
                self.compare(sight, want, ["%q"; 2], differs)
            }
            (Claim::Equals(want), _) if self.is_scalar(want, kind) => {
                self.compare(sight, want, ["%v"; 2], differs)
            }
            (Claim::Equals(want), _) => {
                let differs =
                    |want: &str| format!("!{}.DeepEqual({got}, {want})", catalog.import("reflect"));
                self.compare(sight, want, ["%+v"; 2], differs)
            }
            (Claim::Differs(other), _) => {
                let other = self.value(other).with_type().text;
                let is_same = format!("{}.DeepEqual({got}, {other})", catalog.import("reflect"));
                sight.report(&is_same, "got %+v, want another value", &[got])
            }
            (Claim::Near(want), _) => {
                let is_far = self.is_far(got, actual.ty(self.printer.api));
                self.compare(sight, want, ["%v"; 2], is_far)
            }
            (Claim::Says(want), Kind::Error) => {
                let says_other = |want: &str| format!("{got} == nil || {got}.Error() != {want}");
                self.compare(sight, want, ["error %v", "%q"], says_other)
            }
            (Claim::Says(want), _) => {
                self.compare(sight, want, ["%q"; 2], |want| format!("string({got}) != {want}"))
            }
            (Claim::Matches(Value::Float(number)), _) if number.get().is_nan() => {
                let condition = format!("!{}.IsNaN(float64({got}))", catalog.import("math"));
                sight.report(&condition, "got %v, want NaN", &[got])
            }
            (Claim::Matches(_), _) => sight.report(&differs("0"), "got %v, want 0", &[got]),
            (Claim::Length(length), _) => {
                let (measured, message) =
                    (format!("len({got})"), format!("got length %d, want {length}"));
                sight.report(&format!("{measured} != {length}"), &message, &[&measured])
            }
            (Claim::Contains(key), _) => {
                let message = format!(
                    "got no entry for {}",
                    self.printer.spell(key).plain.replace('%', "%%")
                );
                let opening = Some(format!("_, ok := {}", self.look_up(place, key)));
                Sight { opening, label: sight.label.clone(), ..Sight::default() }.report(
                    "!ok",
                    &(message + " in %v"),
                    &[got],
                )
            }
            (Claim::HasType(ty), _) => {
                let name = &catalog.types[ty.index()].name;
                let operand =
                    if got.starts_with('*') { format!("({got})") } else { got.to_owned() };
                let opening = Some(format!("_, ok := {operand}.({name})"));
                let sight = Sight {
                    opening,
                    label: sight.label.clone(),
                    is_fatal: sight.is_fatal,
                    ..Sight::default()
                };
                sight.report("!ok", &format!("got %T, want {name}"), &[got])
            }
            (Claim::Null, Kind::Error) => {
                sight.report(&differs("nil"), "got error %v, want none", &[got])
            }
            (Claim::Null, _) => sight.report(&differs("nil"), "got a %T, want nil", &[got]),
            (_, Kind::Error) => {
                sight.report(&format!("{got} == nil"), "got no error, want one", &[])
            }
            _ => sight.report(&format!("{got} == nil"), "got nil, want a value", &[]),
        }
    }

    /// Whether `!=` compares it.
    fn is_scalar(&self, want: &Expr, kind: Kind) -> bool {
        match want {
            Expr::Literal(Literal { value: Value::Dynamic(ty, _), .. }) => {
                self.printer.catalog.types[ty.index()].kind.is_scalar()
            }
            _ => kind.is_scalar(),
        }
    }

    /// `verbs` show what it got and what it wants.
    fn compare(
        &mut self,
        sight: &Sight,
        want: &Expr,
        verbs: [&str; 2],
        condition: impl Fn(&str) -> String,
    ) -> String {
        let print = |opening: Option<String>, want: &str| {
            let sight = Sight { opening, label: sight.label.clone(), ..Sight::default() };
            (sight, condition(want), want.to_owned())
        };
        let mut value = self.value(want);
        if let Some(lines) =
            in_lines(want).filter(|_| value.typed.as_ref().is_none_or(|it| *it == value.text))
            && self.used.insert("want".to_owned())
        {
            self.line(format!("want := {lines}"));
            value = Place::variable("want", false);
        }
        let typed = value.clone().with_type().text;
        let literal = if verbs[1] == "%+v" { &typed } else { &value.text };
        // A constant of more than 32 bits overflows the int that an argument of Errorf makes of it.
        let is_large = literal.contains(".MaxUint")
            || literal.parse::<i128>().is_ok_and(|number| i32::try_from(number).is_err());
        let is_name = value.has_address || verbs == ["error %v", "%v"];
        // The braces of a literal would open the block of the `if`.
        let has_braces = !typed.ends_with(['"', '`', ')']) && typed.contains('{');
        let is_named = !typed.starts_with('[') && !typed.starts_with("map[");
        let grouped = if has_braces && is_named { format!("({typed})") } else { typed.clone() };
        let (own, condition, want) = match sight.opening.as_ref().map(|it| it.split_once(" := ")) {
            _ if is_name || literal.len() <= LONGEST_REPEATED && !is_large => {
                print(sight.opening.clone(), literal)
            }
            None => print(Some(format!("want := {grouped}")), "want"),
            Some(Some((name, call))) if !name.contains(',') => {
                print(Some(format!("{name}, want := {call}, {grouped}")), "want")
            }
            Some(_) if self.used.insert("want".to_owned()) => {
                self.line(format!("want := {typed}"));
                print(sight.opening.clone(), "want")
            }
            Some(_) => print(sight.opening.clone(), &typed),
        };
        own.report(
            &condition,
            &format!("got {}, want {}", verbs[0], verbs[1]),
            &[&sight.got, &want],
        )
    }

    /// The tolerances are those that the engine assumes.
    fn is_far(&self, got: &str, ty: Option<TypeId>) -> impl Fn(&str) -> String + use<> {
        let catalog = self.printer.catalog;
        let ty = &catalog.types[ty.map_or(0, |ty| ty.index())];
        let (got, math, is_plain) =
            (got.to_owned(), catalog.import("math").to_owned(), ty.name == "float64");
        let tolerance = if ty.bits == 32 { "1e-4" } else { "1e-9" };
        move |want| {
            let ratio =
                if is_plain { format!("{got}/{want}") } else { format!("float64({got}/{want})") };
            // Written this way round, it also holds for NaN.
            format!("!({math}.Abs({ratio}-1) <= {tolerance})")
        }
    }
}

impl Sight {
    fn report(&self, condition: &str, message: &str, arguments: &[&str]) -> String {
        let Self { opening, label, is_fatal, .. } = self;
        let method = if *is_fatal { "Fatal" } else { "Error" };
        let failure = match arguments.is_empty() && !label.contains('%') {
            true => format!("t.{method}({})", quote(&format!("{label}: {message}"))),
            false => {
                let format = quote(&format!("{}: {message}", label.replace('%', "%%")));
                format!("t.{method}f({})", [&[&*format], arguments].concat().join(", "))
            }
        };
        let opening = opening.as_ref().map(|opening| format!("{opening}; ")).unwrap_or_default();
        format!("if {opening}{condition} {{\n\t{failure}\n}}")
    }
}

/// A long text of several lines, as a sum with a literal for each.
fn in_lines(expected: &Expr) -> Option<String> {
    let (Expr::Text(text) | Expr::Literal(Literal { value: Value::Text(text), .. })) = expected
    else {
        return None;
    };
    let lines = Vec::from_iter(text.split_inclusive('\n').map(quote));
    (text.len() > LONGEST_ON_A_LINE && lines.len() > 1).then(|| lines.join(" +\n"))
}

/// The expression that has the parts, and the same parts of [`RESULT`].
fn uproot<'e>(actual: &'e Expr, writer: &Writer) -> (&'e Expr, Expr) {
    match actual {
        Expr::Part(whole, selector, ty) => {
            let (root, relative) = uproot(whole, writer);
            (root, Expr::Part(Box::new(relative), selector.clone(), *ty))
        }
        _ => (
            actual,
            Expr::Variable(
                RESULT.to_owned(),
                actual.ty(writer.printer.api).unwrap_or(TypeId::new(0)),
            ),
        ),
    }
}

/// An opening that names one result of the call, or its error, and what stands for each result.
fn open(source: &Source, wanted: usize) -> (Option<String>, Vec<Place>) {
    let (count, errs) = source.function.map_or((1, false), |it| (it.results.len(), it.errs));
    let name = |at: usize| if at == wanted && !source.wants_error { "got" } else { "_" };
    let error = errs.then_some(if source.wants_error { "err" } else { "_" });
    let names: Vec<_> = (0..count).map(name).chain(error).collect();
    let places = match source.wants_error {
        true => vec![Place::variable("err", false)],
        false => names.iter().map(|name| Place::variable(*name, source.place.is_pointer)).collect(),
    };
    (Some(format!("{} := {}", names.join(", "), source.place.text)), places)
}

fn truth(sight: &Sight, wanted: bool) -> String {
    let call = sight.opening.as_deref().and_then(|opening| opening.strip_prefix("got := "));
    let (opening, got) = match call.filter(|call| sight.got == "got" && call.ends_with(')')) {
        Some(call) => (None, call),
        None => (sight.opening.clone(), &*sight.got),
    };
    let condition = if wanted { format!("!{got}") } else { got.to_owned() };
    let sight = Sight { opening, label: sight.label.clone(), ..Sight::default() };
    sight.report(&condition, &format!("got {}, want {wanted}", !wanted), &[])
}

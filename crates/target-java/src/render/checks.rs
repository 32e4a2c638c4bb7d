//! Prints claims as JUnit's assertions.

use testwright_author::{Claim, Expr, Literal};
use testwright_model::{Role, TypeId, Value};

use super::expressions::Place;
use super::statements::Writer;
use super::values::quote;
use crate::catalog::{ERROR, Kind};

/// How a comparison stands in a template, since only its sign is promised.
const SIGN: &str = "Integer.signum(";

/// The parameters through which a row gives its exception.
pub const CLASS: &str = "expectedType";
pub const MESSAGE: &str = "expectedMessage";

impl Writer<'_> {
    pub(super) fn check(&mut self, actual: &Expr, claim: &Claim) {
        let ty = self.type_of(actual).unwrap_or(crate::catalog::TEXT);
        let kind = self.printer.catalog[ty].kind;
        match claim {
            _ if self.is_request(actual) => self.request(actual, Some(claim)),
            _ if let Some((mock, calls)) = self.verification(actual, claim) => {
                self.verify_mock(mock, calls)
            }
            Claim::Equals(expected) if ty == ERROR => self.check_error(actual, expected),
            Claim::Equals(Expr::Literal(Literal { value: Value::Bool(holds), .. }))
                if kind == Kind::Bool =>
            {
                self.check_truth(actual, *holds);
            }
            Claim::Equals(expected) | Claim::Says(expected) => {
                self.check_equality(actual, expected, ty)
            }
            Claim::Differs(_) if ty == ERROR => self.check_return(actual),
            Claim::Differs(expected) => {
                let arguments =
                    [self.value(expected, Place::Alone), self.value(actual, Place::Alone)];
                self.assert("NotEquals", &arguments);
            }
            Claim::Near(expected) => self.check_nearness(actual, expected, ty),
            Claim::Matches(Value::Float(number)) if number.get().is_nan() => {
                let value = self.value(actual, Place::Alone);
                self.assert("True", &[format!("Double.isNaN({value})")]);
            }
            Claim::Matches(Value::Float(_)) => {
                self.check_nearness(
                    actual,
                    &Expr::expected(ty, &Value::Float(testwright_model::Float::new(0.0))),
                    ty,
                );
            }
            Claim::Matches(value) => {
                self.check_method(actual, "isPresent()", !value.parts().is_empty())
            }
            Claim::Length(0) if !kind.is_array() => self.check_method(actual, "isEmpty()", true),
            Claim::Length(length) => {
                let whole = self.value(actual, Place::Receiver);
                let size = if kind.is_array() { "length" } else { "size()" };
                self.assert("Equals", &[length.to_string(), format!("{whole}.{size}")]);
            }
            Claim::Contains(member) => {
                let member = self.value(&Expr::Literal(member.clone()), Place::Alone);
                let method = if kind == Kind::Map { "containsKey" } else { "contains" };
                self.check_method(actual, &format!("{method}({member})"), true);
            }
            Claim::Succeeds(_) if kind == Kind::Void || kind.is_primitive() => {
                self.check_return(actual)
            }
            Claim::Fails(_) | Claim::FailsIf(_) => {
                self.check_throw(actual, "Exception.class", None)
            }
            Claim::Null
            | Claim::GivesNothing(_)
            | Claim::NotNull
            | Claim::HasType(_)
            | Claim::Succeeds(_) => {
                let value = self.value(actual, Place::Alone);
                let is_null = matches!(claim, Claim::Null | Claim::GivesNothing(_));
                self.assert(if is_null { "Null" } else { "NotNull" }, &[value]);
            }
        }
    }

    /// The expression of an exception's class, and of its message if that is known.
    pub(super) fn parts_of_error(&self, error: &Expr) -> (String, Option<String>) {
        let Expr::Literal(Literal { value: Value::Variant(index, parts), .. }) = error else {
            return ("Exception.class".to_owned(), None);
        };
        let class = format!("{}.class", self.printer.catalog.errors[*index as usize / 2].name);
        (class, if let [Value::Text(message)] = &parts[..] { Some(quote(message)) } else { None })
    }

    /// The same for the exceptions of a table's column. What they do not share is a parameter.
    pub(super) fn parts_of_errors(&self, column: &str) -> (String, Option<String>) {
        let all = Vec::from_iter(self.cells(column).map(|cell| self.parts_of_error(cell)));
        let class = all
            .first()
            .filter(|first| all.iter().all(|it| it.0 == first.0))
            .map_or(CLASS, |it| &it.0);
        (class.to_owned(), all.iter().all(|it| it.1.is_some()).then(|| MESSAGE.to_owned()))
    }

    fn cells(&self, column: &str) -> impl Iterator<Item = &Expr> {
        let at = self.table.and_then(|table| table.columns.iter().position(|it| it.name == column));
        self.table.iter().flat_map(|table| &table.rows).filter_map(move |row| row.cells.get(at?))
    }

    fn check_error(&mut self, call: &Expr, expected: &Expr) {
        let (class, message) = match expected {
            Expr::Column(name, _) => self.parts_of_errors(name),
            literal => self.parts_of_error(literal),
        };
        self.check_throw(call, &class, message);
    }

    pub(super) fn check_throw(&mut self, call: &Expr, class: &str, message: Option<String>) {
        let name = class.strip_suffix(".class").unwrap_or("Throwable");
        let asserted = |message| format!("assertEquals({message}, error.getMessage());");
        if !self.printer.junit().has_assert_throws() {
            let call = self.value(call, Place::Alone);
            let (caught, own) =
                match class == CLASS || ["Throwable", "AssertionError"].contains(&name) {
                    true => ("Exception", format!("\n\tassertTrue({class}.isInstance(error));")),
                    false => (name, String::new()),
                };
            let own = own
                + &message.map_or("\n\t// It is expected.".to_owned(), |it| {
                    format!("\n\t{}", asserted(it))
                });
            let failure =
                format!("fail(\"expected {}\");", name.replace("Throwable", "an exception"));
            return self.lines.push(format!(
                "try {{\n\t{call};\n\t{failure}\n}} catch ({caught} error) {{{own}\n}}"
            ));
        }
        let assertion = format!("assertThrows({class}, {});", self.lambda(call));
        let Some(message) = message else { return self.lines.push(assertion) };
        match &self.error {
            None => {
                self.error = Some((self.lines.len(), name.to_owned()));
                self.lines.push(format!("{name} error = {assertion}"));
            }
            Some((at, declared)) => {
                if declared != name && !self.lines[*at].starts_with("Throwable ") {
                    self.lines[*at] = self.lines[*at].replacen(declared, "Throwable", 1);
                }
                self.lines.push(format!("error = {assertion}"));
            }
        }
        self.lines.push(asserted(message));
    }

    fn check_return(&mut self, call: &Expr) {
        if !self.printer.junit().has_assert_does_not_throw() {
            return self.run(call);
        }
        let lambda = self.lambda(call);
        self.assert("DoesNotThrow", &[lambda]);
    }

    /// What it throws stays within the assertion.
    fn lambda(&mut self, call: &Expr) -> String {
        let checked = self.checked.clone();
        let text = self.value(call, Place::Alone);
        self.checked = checked;
        // A cast is no statement.
        let text = text
            .strip_prefix('(')
            .and_then(|it| it.split_once(')'))
            .and_then(|it| it.1.strip_prefix(' '))
            .unwrap_or(&text);
        format!("() -> {}", without_sign(text).unwrap_or(text))
    }

    fn check_truth(&mut self, actual: &Expr, holds: bool) {
        let call = if let Expr::Success(inner, _) = actual { &**inner } else { actual };
        let equality = if holds { "Equals" } else { "NotEquals" };
        if let Expr::Call(id, args) = call
            && let [one, other] = &args[..]
            && let function = &self.printer.catalog[*id]
            && (function.role == Some(Role::SameHash) || function.template == "$0.equals($1)")
        {
            self.note(*id);
            let suffix = if function.role == Some(Role::SameHash) { ".hashCode()" } else { "" };
            let arguments = [one, other].map(|it| self.value(it, Place::Receiver) + suffix);
            return self.assert(equality, &arguments);
        }
        let value = self.value(actual, Place::Alone);
        self.assert(if holds { "True" } else { "False" }, &[value]);
    }

    fn check_method(&mut self, whole: &Expr, call: &str, holds: bool) {
        let whole = self.value(whole, Place::Receiver);
        self.assert(if holds { "True" } else { "False" }, &[format!("{whole}.{call}")]);
    }

    fn check_equality(&mut self, actual: &Expr, expected: &Expr, ty: TypeId) {
        let catalog = self.printer.catalog;
        let (own, mut wanted) = (&catalog[ty], self.value(expected, Place::Alone));
        let mut value = self.value(actual, Place::Alone);
        let has = |end: &str| {
            self.literals(expected).any(|it| matches!(it, Value::Text(text) if text.contains(end)))
        };
        if self.ends_lines && own.kind == Kind::Text && has("\n") && !has("\r\n") {
            value += r#".replace(System.lineSeparator(), "\n")"#;
        }
        match (without_sign(&value), &*wanted) {
            (Some(order), "0") => return self.assert("Equals", &[wanted, order.to_owned()]),
            (Some(order), "1") => return self.assert("True", &[format!("{order} > 0")]),
            (Some(order), "-1") => return self.assert("True", &[format!("{order} < 0")]),
            _ => {}
        }
        if own.is_boxed
            && matches!(expected, Expr::Literal(_))
            && !self.printer.junit().compares_boxes()
        {
            wanted = format!("{}.valueOf({wanted})", own.name);
        }
        let mut arguments = vec![wanted, value];
        let float = if own.kind == Kind::Array { &catalog[own.element] } else { own };
        if float.kind == Kind::Float && !float.is_boxed {
            arguments.push(self.tolerance(expected, float.bits));
        }
        self.assert(if own.kind.is_array() { "ArrayEquals" } else { "Equals" }, &arguments);
    }

    fn check_nearness(&mut self, actual: &Expr, expected: &Expr, ty: TypeId) {
        let tolerance = self.tolerance(expected, self.printer.catalog[ty].bits);
        let arguments =
            [self.value(expected, Place::Alone), self.value(actual, Place::Alone), tolerance];
        self.assert("Equals", &arguments);
    }

    /// That of an expression, or those of a column.
    fn literals<'e>(&'e self, expected: &'e Expr) -> impl Iterator<Item = &'e Value> {
        let cells = match expected {
            Expr::Column(name, _) => self.cells(name).collect(),
            literal => vec![literal],
        };
        cells
            .into_iter()
            .filter_map(|it| if let Expr::Literal(it) = it { Some(&it.value) } else { None })
    }

    /// The engine's relative one, as a power of ten.
    fn tolerance(&self, expected: &Expr, bits: u8) -> String {
        let size = |it: &Value| if let Value::Float(it) = it { it.get().abs() } else { 0.0 };
        let sizes =
            self.literals(expected).flat_map(Value::leaves).map(size).filter(|it| it.is_normal());
        let power = sizes.reduce(f64::max).map_or(0, |largest| largest.log10().floor() as i32);
        match bits {
            32 => format!("1e{}f", (power - 4).max(-44)),
            _ => format!("1e{}", (power - 9).max(-320)),
        }
    }

    fn assert(&mut self, claim: &str, arguments: &[String]) {
        self.lines.push(format!("assert{claim}({});", arguments.join(", ")));
    }
}

fn without_sign(text: &str) -> Option<&str> {
    text.strip_prefix(SIGN)?.strip_suffix(')')
}

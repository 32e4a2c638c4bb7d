//! Prints claims as assertions: equalities, patterns and conditions.

use testwright_author::{Claim, Collection, Dialect, Expr, Literal, facts};
use testwright_model::{Shape, TypeId, Value};

use super::expression::Expression;
use super::literals::{Typing, byte_string, string};
use super::{HASH, Printer};
use crate::catalog::{Form, ListKind, VariantSyntax};
use crate::code::Code;

enum Assertion {
    True(Expression),
    Equal(Expression, Expression),
    Differ(Expression, Expression),
}

impl Printer<'_> {
    pub(super) fn assertion(&self, actual: &Expr, claim: &Claim, message: &str) -> String {
        // A failing `assert_eq!` shows the expected value, which points to the row.
        let is_listed = matches!(claim, Claim::Equals(Expr::Column(_, ty)) | Claim::Says(Expr::Column(_, ty))
            if self.catalog.api[*ty].shape != Shape::Bool);
        let message = if is_listed { "" } else { message };
        let ty = actual.ty(&self.catalog.api).expect("a plain string is only ever expected");
        let plain = || self.claimed(&self.expression(actual), ty, claim);
        match self.comparison(actual, claim).unwrap_or_else(plain) {
            Assertion::True(condition) => format!("assert!({}{message});", condition.text),
            Assertion::Equal(left, right) => {
                format!("assert_eq!({}, {}{message});", left.text, right.text)
            }
            Assertion::Differ(left, right) => {
                format!("assert_ne!({}, {}{message});", left.text, right.text)
            }
        }
    }

    fn claimed(&self, actual: &Expression, ty: TypeId, claim: &Claim) -> Assertion {
        let query = |template: &str| Assertion::True(actual.within(template));
        let bits = if let Shape::Float { bits } = self.catalog.api[ty].shape { bits } else { 64 };
        match claim {
            Claim::Equals(Expr::Literal(Literal { value: Value::Bool(flag), .. })) => {
                query(if *flag { "$0" } else { "!$0" })
            }
            Claim::Equals(expected) => Assertion::Equal(actual.clone(), self.expression(expected)),
            Claim::Differs(other) => Assertion::Differ(actual.clone(), self.expression(other)),
            Claim::Near(Expr::Literal(Literal { value: Value::Float(float), .. }))
            | Claim::Matches(Value::Float(float)) => {
                Assertion::True(self.is_near(actual, float.get(), bits))
            }
            Claim::Near(expected) => {
                let expected = self.expression(expected).text;
                query(&format!("($0 / {expected} - 1.0).abs() < 1e-{}", checked_digits(bits)))
            }
            Claim::Matches(value) => Assertion::True(self.matches(actual, ty, value)),
            Claim::Says(expected) => {
                let text = match &self.catalog.types[ty.index()].form {
                    Form::Text { as_str, .. } => {
                        Expression::fill(as_str, std::slice::from_ref(actual))
                    }
                    _ => actual.clone(),
                };
                Assertion::Equal(text.within("&*$0"), self.expression(expected))
            }
            Claim::Length(0) => query("$0.is_empty()"),
            Claim::Length(length) => {
                Assertion::Equal(actual.within("$0.len()"), Expression::atom(length.to_string()))
            }
            Claim::Contains(key) => {
                let is_map = self.nature(ty).collection == Collection::Map;
                let template = if is_map { "$0.contains_key($1)" } else { "$0.contains($1)" };
                Assertion::True(self.look_up(template, actual, key))
            }
            Claim::Succeeds(function) if self.catalog.api[*function].returns.error.is_some() => {
                query("$0.is_ok()")
            }
            Claim::Succeeds(_) | Claim::NotNull | Claim::HasType(_) => query("$0.is_some()"),
            Claim::Fails(_) | Claim::FailsIf(_) => query("$0.is_err()"),
            Claim::GivesNothing(_) | Claim::Null => query("$0.is_none()"),
        }
    }

    /// A check of `a == b`, as an assertion that shows both sides when it fails.
    fn comparison(&self, actual: &Expr, claim: &Claim) -> Option<Assertion> {
        let (Expr::Call(function, args), Claim::Equals(Expr::Literal(expected))) = (actual, claim)
        else {
            return None;
        };
        let template = &self.syntax(*function).expression.0;
        let (left, right) = template.split_once(" == ")?;
        let prints = match (left, right) {
            ("$0", "$1") => self.catalog.api[*function].params.iter().all(|it| self.prints(it.ty)),
            _ if template.starts_with(HASH) => true,
            _ => return None,
        };
        let holes: Vec<_> = args.iter().map(|arg| self.expression(arg)).collect();
        let fill = |template: &str| Expression::fill(&Code::new(template), &holes);
        Some(match (prints, &expected.value) {
            (true, Value::Bool(true)) => Assertion::Equal(fill(left), fill(right)),
            (true, Value::Bool(false)) => Assertion::Differ(fill(left), fill(right)),
            (false, Value::Bool(false)) => Assertion::True(fill("$0 != $1")),
            _ => return None,
        })
    }

    /// What `assert_eq!` can compare a value of the type with.
    pub fn equal_value(&self, ty: TypeId, value: &Value) -> Option<Expression> {
        let syntax = &self.catalog.types[ty.index()];
        match (&syntax.form, value) {
            (Form::Text { equals_literal: true, .. }, Value::Text(text)) => Some(string(text)),
            _ if !syntax.comparable && !matches!(syntax.form, Form::Scalar) || has_float(value) => {
                None
            }
            (Form::List { kind: kind @ (ListKind::Sequence | ListKind::Slice), .. }, _)
                if length(value) > 0 =>
            {
                let fixed = matches!(self.catalog.api[ty].shape, Shape::Bytes { length: Some(_) })
                    && *kind == ListKind::Sequence;
                if let Value::Bytes(bytes) = value
                    && let Some(text) = byte_string(bytes)
                {
                    return Some(if fixed { text.within("*$0") } else { text });
                }
                let element = |ty, value: &Value, _| match value {
                    Value::Text(_) => self.equal_value(ty, value),
                    _ => self.spell(ty, value, Typing::Uncoerced),
                };
                let array = self.array(ty, value, false, element)?;
                Some(if *kind == ListKind::Slice { array.within("&$0") } else { array })
            }
            _ => self.spell(ty, value, Typing::Uncoerced),
        }
    }

    /// A tolerance far below the value's size and far above its rounding errors.
    fn is_near(&self, actual: &Expression, expected: f64, bits: u8) -> Expression {
        if !expected.is_finite() {
            let test = if expected.is_nan() { "$0.is_nan()" } else { "$0 == $1" };
            return Expression::fill(
                &Code::new(test),
                &[actual.clone(), self.float(expected, bits, false)],
            );
        }
        let size = if expected == 0.0 { 0 } else { expected.abs().log10().floor() as i32 };
        let exponent = (size - checked_digits(bits)).max(if bits == 32 { -44 } else { -323 });
        let difference = match expected {
            0.0 => "$0",
            ..0.0 => "($0 + $1)",
            _ => "($0 - $1)",
        };
        let test = Code::new(format!("{difference}.abs() < 1e{exponent}"));
        Expression::fill(&test, &[actual.clone(), self.float(expected.abs(), bits, false)])
    }

    fn matches(&self, actual: &Expression, ty: TypeId, expected: &Value) -> Expression {
        let mut guards = Vec::new();
        let mut pattern = self.pattern(ty, expected, &mut guards);
        if !guards.is_empty() {
            pattern = format!("{pattern} if {}", guards.join(" && "));
        }
        match pattern.as_str() {
            "None" => actual.within("$0.is_none()"),
            "Some(_)" => actual.within("$0.is_some()"),
            "Ok(_)" | "Ok(())" => actual.within("$0.is_ok()"),
            "Err(_)" | "Err(())" => actual.within("$0.is_err()"),
            _ if self.style.has(42) => {
                Expression::atom(format!("matches!({}, {pattern})", actual.text))
            }
            _ => Expression::atom(format!(
                "match {} {{ {pattern} => true, _ => false }}",
                actual.text
            )),
        }
    }

    /// A pattern for the value. What a pattern cannot say goes into guards.
    pub(super) fn pattern(&self, ty: TypeId, value: &Value, guards: &mut Vec<String>) -> String {
        let syntax = &self.catalog.types[ty.index()];
        match (&self.catalog.api[ty].shape, &syntax.form, value) {
            (_, _, Value::Unknown) => "_".to_owned(),
            (Shape::Reference { target, exclusive }, ..) => {
                match self.pattern(*target, value, guards) {
                    inner if inner == "_" => inner,
                    inner if *exclusive => format!("&mut {inner}"),
                    inner => format!("&{inner}"),
                }
            }
            (
                Shape::Variants(variants),
                Form::Variants(syntaxes),
                Value::Variant(index, fields),
            ) if let VariantSyntax { pattern: Some(pattern), .. } = &syntaxes[*index as usize] => {
                let types = variants[*index as usize].fields.iter().map(|field| field.ty);
                let fields: Vec<_> =
                    types.zip(fields).map(|(ty, field)| self.pattern(ty, field, guards)).collect();
                if variants.len() == 1 && fields.iter().all(|field| field == "_") {
                    return "_".to_owned();
                }
                pattern.expand(|path| format!("«{path}»"), |at| fields[at].clone())
            }
            (_, Form::Text { spelling, .. }, Value::Text(text)) if spelling.0 == "$0" => {
                string(text).text
            }
            (_, Form::Scalar, _)
                if let Some(literal) = self.equal_value(ty, value).filter(|literal| {
                    !literal.text.ends_with([')']) && !literal.text.contains("::M")
                        || !literal.text.contains([' ', '('])
                }) =>
            {
                literal.text
            }
            _ => self.guarded(ty, value, guards).unwrap_or_else(|| "_".to_owned()),
        }
    }

    fn guarded(&self, ty: TypeId, value: &Value, guards: &mut Vec<String>) -> Option<String> {
        let name = *["found", "second", "third"].get(guards.len())?;
        let place = Expression::atom(name).dereferenced();
        guards.push(match (&self.catalog.api[ty].shape, value) {
            (Shape::Float { bits }, Value::Float(float)) => {
                self.is_near(&place, float.get(), *bits).text
            }
            (Shape::List { .. } | Shape::Bytes { .. }, _) if length(value) == 0 => {
                format!("{name}.is_empty()")
            }
            _ if let Some(equal) = self.equal_value(ty, value) => {
                Expression::fill(&Code::new("$0 == $1"), &[place, equal]).text
            }
            _ if value.only_known_element().is_some() => {
                let condition = |fact: &testwright_author::Fact| {
                    let (mut part, mut part_ty) = (place.clone(), ty);
                    for (selector, ty) in &fact.path {
                        (part, part_ty) = (self.select(&part, Some(part_ty), selector), *ty);
                    }
                    match self.claimed(&part, part_ty, &fact.claim) {
                        Assertion::True(condition) => condition.text,
                        Assertion::Equal(left, right) => format!("{} == {}", left.text, right.text),
                        Assertion::Differ(left, right) => {
                            format!("{} != {}", left.text, right.text)
                        }
                    }
                };
                let conditions: Vec<_> = facts(self, ty, value).iter().map(condition).collect();
                Some(conditions.join(" && ")).filter(|all| !all.is_empty())?
            }
            (Shape::List { length: None, .. }, _) => format!("{name}.len() == {}", length(value)),
            _ => return None,
        });
        Some(format!("ref {name}"))
    }
}

/// How many decimal digits of a float must agree.
fn checked_digits(bits: u8) -> i32 {
    if bits == 32 { 4 } else { 9 }
}

fn length(list: &Value) -> usize {
    match list {
        Value::Bytes(bytes) => bytes.len(),
        _ => list.parts().len(),
    }
}

fn has_float(value: &Value) -> bool {
    matches!(value, Value::Float(_)) || value.parts().iter().any(has_float)
}

//! Prints the steps of a test, and the expressions in them.

use testwright_author::{Expr, Fixture, Literal, Selector, Step};
use testwright_model::{FunctionId, Role, Shape, TypeId, Value};

use super::literals::{Typing, lines, repeated, string};
use super::{Expression, Printer};
use crate::catalog::Form;
use crate::code::Code;

impl Printer<'_> {
    pub(crate) fn statements(&self, steps: &[Step]) -> String {
        self.statements_with(steps, "")
    }

    /// `message` holds the arguments, from a comma on, with which an assertion names its row.
    pub(super) fn statements_with(&self, steps: &[Step], message: &str) -> String {
        self.lines(steps, message, "")
    }

    /// The inside of a block that ends in this value.
    pub(crate) fn block(&self, steps: &[Step], value: &str) -> String {
        format!("{}\n{value}", self.lines(steps, "", value))
    }

    fn lines(&self, steps: &[Step], message: &str, value_of_block: &str) -> String {
        let words =
            Vec::from_iter(value_of_block.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let statement = |(at, step): (usize, &Step)| match step {
            Step::Given(_) | Step::Apply(..) => None,
            Step::Let { value: call @ Expr::Call(id, _), .. }
            | Step::Do(call @ Expr::Call(id, _))
                if self.syntax(*id).expression.0.starts_with(crate::api::HAS_VARIABLES) =>
            {
                Some(format!("if !{} {{ return; }}", self.expression(call).text))
            }
            Step::Let { name, is_changed, value } => {
                let is_used = steps[at + 1..].iter().any(|later| later.mentions(name))
                    || words.contains(&&**name);
                let prefix = if *is_changed {
                    "mut "
                } else if !is_used {
                    "_"
                } else {
                    ""
                };
                let gap = if starts_a_case(steps, at) { "\n" } else { "" };
                Some(format!("{gap}let {prefix}{name} = {};", self.expression(value).text))
            }
            Step::Do(call) | Step::Raises(call, _) => Some(self.discard(call)),
            Step::Check(actual, claim) => Some(self.assertion(actual, claim, message)),
        };
        steps.iter().enumerate().filter_map(statement).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn fixture(&self, Fixture { name, steps, result, ty }: &Fixture) -> String {
        let (steps, result) = match (&steps[..], result) {
            ([rest @ .., Step::Let { name, value, .. }], Expr::Variable(last, _))
                if name == last =>
            {
                (rest, value)
            }
            (steps, result) => (steps, result),
        };
        let ty = self.catalog.types[ty.index()].name.as_ref().map_or("", |name| &name.0);
        let body = self.block(steps, &self.expression(result).text);
        format!("fn {name}() -> {ty} {{\n{}\n}}", body.trim())
    }

    pub(crate) fn expression(&self, expr: &Expr) -> Expression {
        match expr {
            Expr::Literal(literal) => self.literal(literal),
            Expr::Text(text) => lines(text).unwrap_or_else(|| string(text)),
            Expr::Variable(name, _) | Expr::Column(name, _) => Expression::atom(name),
            // A second owner is of no use where the test has not kept the first.
            Expr::Call(function, args)
                if self.catalog.api[*function].role == Some(Role::Handle)
                    && matches!(args[..], [Expr::Call(..)]) =>
            {
                self.expression(&args[0])
            }
            Expr::Call(function, args) => {
                self.call(*function, &Vec::from_iter(args.iter().map(|arg| self.expression(arg))))
            }
            Expr::Block(steps, value) => Expression::atom(format!(
                "{{\n{}\n}}",
                self.block(steps, &self.expression(value).text)
            )),
            Expr::Blank => Expression::atom(crate::template::BLANK),
            Expr::Record(call, _) => self.expression(call),
            Expr::Fixture(fixture) => Expression::atom(format!("{}()", fixture.name)),
            Expr::Success(whole, function) => {
                let prints =
                    self.catalog.api[*function].returns.error.is_none_or(|ty| self.prints(ty));
                self.expression(whole).within(if prints {
                    "$0.unwrap()"
                } else {
                    "$0.ok().unwrap()"
                })
            }
            Expr::Failure(whole, function) => {
                let prints = self.prints(self.catalog.api[*function].returns.value);
                self.expression(whole).within(if prints {
                    "$0.unwrap_err()"
                } else {
                    "$0.err().unwrap()"
                })
            }
            Expr::Part(whole, selector, _) => {
                self.select(&self.expression(whole), whole.ty(&self.catalog.api), selector)
            }
        }
    }

    pub(crate) fn call(&self, function: FunctionId, args: &[Expression]) -> Expression {
        Expression::fill(&self.syntax(function).expression, args)
    }

    pub(super) fn select(
        &self,
        whole: &Expression,
        ty: Option<TypeId>,
        part: &Selector,
    ) -> Expression {
        let form = ty.map(|ty| &self.catalog.types[ty.index()].form);
        match (part, form) {
            (Selector::Field(at), Some(Form::Variants(syntaxes))) => {
                Expression::fill(&syntaxes[0].accessors[*at], std::slice::from_ref(whole))
            }
            (Selector::Element(at), _) => whole.within(&format!("$0[{at}]")),
            (Selector::Entry(key), _) => self.look_up("$0[$1]", whole, key),
            (Selector::Referent | Selector::Field(_), _) => whole.dereferenced(),
        }
    }

    /// Fills a template with a set or a map, and with a key as that borrows it.
    pub(super) fn look_up(&self, template: &str, whole: &Expression, key: &Literal) -> Expression {
        let spelled = self.expected(key.ty, &key.value);
        let is_borrowed =
            matches!(&key.value, Value::Text(text) if string(text).text == spelled.text);
        let key = if is_borrowed { spelled } else { spelled.within("&$0") };
        Expression::fill(&Code::new(template), &[whole.clone(), key])
    }

    /// What an assertion compares with.
    pub(super) fn expected(&self, ty: TypeId, value: &Value) -> Expression {
        let spelled =
            self.equal_value(ty, value).or_else(|| self.spell(ty, value, Typing::Uncoerced));
        spelled.unwrap_or_else(|| Expression::atom("Default::default()"))
    }

    pub(super) fn prints(&self, ty: TypeId) -> bool {
        self.catalog.types[ty.index()].debug
    }

    fn compares_with_literal(&self, ty: TypeId) -> bool {
        matches!(self.catalog.types[ty.index()].form, Form::Text { equals_literal: true, .. })
    }

    fn literal(&self, Literal { ty, value, hole, is_kept }: &Literal) -> Expression {
        let spelled = match (hole, value) {
            (Some((function, index)), _) => {
                let typing = self.typing(*function, *index);
                let short = self.spell_repeated(*ty, value, typing).filter(|_| !is_kept);
                short.or_else(|| self.spell(*ty, value, typing))
            }
            (None, Value::Text(text)) if self.compares_with_literal(*ty) => {
                repeated(text).or_else(|| lines(text))
            }
            (None, Value::Text(text)) => repeated(text),
            (None, _) => None,
        };
        spelled.unwrap_or_else(|| self.expected(*ty, value))
    }

    /// Makes a call for its effects alone.
    fn discard(&self, call: &Expr) -> String {
        let api = &self.catalog.api;
        let is_plain =
            |ty| api.is_unit(ty) || matches!(api[ty].shape, Shape::Int { .. } | Shape::Bool);
        let is_quiet = match call {
            Expr::Call(function, _) => {
                api.is_unit(api[*function].returns.whole) || self.syntax(*function).discardable
            }
            _ => call.ty(api).is_some_and(is_plain),
        };
        format!("{}{};", if is_quiet { "" } else { "let _ = " }, self.expression(call).text)
    }
}

/// Whether a check comes before this step, and nothing from here on goes back to what came before.
fn starts_a_case(steps: &[Step], at: usize) -> bool {
    let declares =
        |step: &Step, variable: &str| matches!(step, Step::Let { name, .. } if name == variable);
    let is_needed = |step: &Step| {
        let Step::Let { name, .. } = step else { return false };
        let next = steps[at..].iter().find(|it| it.mentions(name) || declares(it, name));
        next.is_some_and(|it| it.mentions(name))
    };
    matches!(steps[..at].last(), Some(Step::Check(..))) && !steps[..at].iter().any(is_needed)
}

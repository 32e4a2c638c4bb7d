//! The parts that a law's statement and its property test share: names, calls and the claim.

use heck::ToSnakeCase;
use testwright_model::law::{Law, Relation, Term};
use testwright_model::{FunctionId, Param, Shape, TypeId, Value};

use super::super::Printer;
use super::super::expression::Expression;
use super::super::literals::Typing;
use crate::catalog::Form;
use crate::code::Code;

/// A claim as Rust can check it, or else in words.
pub enum Claim {
    Equal(Expression, Expression),
    True(Expression),
    Words(String),
}

impl Claim {
    pub fn text(&self) -> String {
        match self {
            Self::Equal(left, right) => join("$0 == $1", left, right).text,
            Self::True(condition) => condition.text.clone(),
            Self::Words(words) => words.clone(),
        }
    }
}

impl Printer<'_> {
    /// A name for each variable: that of its type if it is made, and else that of its parameter.
    pub(super) fn variable_names(&self, law: &Law) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for variable in &law.variables {
            let is_name =
                |name: &String| name != "self" && syn::parse_str::<syn::Ident>(name).is_ok();
            let (own, noun) =
                (variable.name.to_snake_case(), self.noun(variable.ty).to_snake_case());
            let wishes = if variable.made { [noun, own] } else { [own, noun] };
            let stem = wishes.into_iter().find(is_name).unwrap_or_else(|| "value".to_owned());
            let others =
                ["other", "third"].into_iter().filter(|_| variable.made).map(str::to_owned);
            let numbered = (2..).map(|count| format!("{stem}{count}"));
            let mut candidates = [stem.clone()].into_iter().chain(others).chain(numbered);
            names.push(candidates.find(|name| !names.contains(name)).unwrap_or_default());
        }
        names
    }

    pub(super) fn call(&self, function: FunctionId, args: &[Expression]) -> Expression {
        Expression::fill(&self.catalog.functions[function.index()].expression, args)
    }

    /// A value of one type, borrowed or copied to fit a parameter of an alike one.
    pub(super) fn adapted(&self, value: Expression, ty: TypeId, param: &Param) -> Expression {
        let is_text = self.catalog.api[param.ty].shape == Shape::Text;
        match (self.is_reference(ty), self.is_reference(param.ty)) {
            _ if ty == param.ty => value,
            (true, false) if is_text => value.within("$0.to_owned()"),
            (true, false) => value.dereferenced(),
            (false, true) => value.within("&$0"),
            _ => value,
        }
    }

    pub(super) fn is_reference(&self, ty: TypeId) -> bool {
        self.catalog.types[ty.index()].name.as_ref().is_some_and(|name| name.0.starts_with('&'))
    }

    /// Whether the step's result is an `Option`, as opposed to a `Result`.
    pub(super) fn is_optional(&self, law: &Law, step: usize) -> bool {
        let whole = self.catalog.api[law.steps[step].function].returns.whole;
        matches!(&self.catalog.types[whole.index()].form, Form::Variants(variants)
            if variants.iter().any(|variant| variant.pattern == Some(Code::new("None"))))
    }

    /// That the result of a step is true or a success, or that it is not.
    pub(super) fn truth(
        &self,
        law: &Law,
        term: Term,
        result: &Expression,
        expected: bool,
    ) -> Expression {
        let is_optional = matches!(term, Term::Result(step) if self.is_optional(law, step));
        match (law.is_fallible(&self.catalog.api, term), is_optional, expected) {
            (false, _, true) => result.clone(),
            (false, _, false) => result.within("!$0"),
            (true, true, true) => result.within("$0.is_some()"),
            (true, true, false) => result.within("$0.is_none()"),
            (true, false, true) => result.within("$0.is_ok()"),
            (true, false, false) => result.within("$0.is_err()"),
        }
    }

    /// The law's relation between two expressions. If `lent`, results that are references still are.
    pub(super) fn claim(
        &self,
        law: &Law,
        left: Expression,
        right: Expression,
        lent: bool,
    ) -> Claim {
        let truth = |term, result: &Expression, expected| self.truth(law, term, result, expected);
        let count = || match right.text.strip_suffix(crate::api::COLLECT) {
            Some(items) => Expression::atom(format!("{items}.count()")),
            None => right.within("$0.len()"),
        };
        match (law.relation, &law.constant) {
            (Relation::Equal, _) => Claim::Equal(
                self.comparable(law, left, law.left, law.right, lent),
                self.comparable(law, right, law.right, law.left, lent),
            ),
            (Relation::Constant, Some(constant)) => self.constant(law, left, constant),
            (Relation::Shifted, Some(Value::Signed(shift))) => {
                let sign = if *shift < 0 { '-' } else { '+' };
                Claim::Equal(left, right.within(&format!("$0 {sign} {}", shift.unsigned_abs())))
            }
            (Relation::AtMost, _) => Claim::True(join("$0 <= $1", &left, &right)),
            (Relation::SameTruth | Relation::OppositeTruth, _) => {
                let is_same = law.relation == Relation::SameTruth;
                match law.is_fallible(&self.catalog.api, law.left) {
                    true => Claim::Equal(
                        truth(law.left, &left, is_same),
                        truth(law.right, &right, true),
                    ),
                    false => Claim::Equal(left, truth(law.right, &right, is_same)),
                }
            }
            (Relation::TellsZero, _) => Claim::Equal(left, right.within("$0 == 0")),
            (Relation::TellsTie, _) => {
                let is_partial = law.is_fallible(&self.catalog.api, law.right);
                let tie = if is_partial {
                    "$0 == Some(«std::cmp::Ordering»::Equal)"
                } else {
                    "$0.is_eq()"
                };
                Claim::Equal(left, right.within(tie))
            }
            (Relation::Reversed, _) => Claim::Equal(left, right.within("$0.reverse()")),
            (Relation::Counts, _) => Claim::Equal(left, count()),
            (Relation::Bounds, _) => Claim::Words(format!("{} bounds {}", left.text, count().text)),
            (Relation::Returns, _) => Claim::Words(format!("{} does not panic", left.text)),
            (Relation::True | Relation::Constant | Relation::Shifted, _) => Claim::True(left),
        }
    }

    /// One side of an equation, wrapped and borrowed as the other is.
    fn comparable(
        &self,
        law: &Law,
        value: Expression,
        term: Term,
        other: Term,
        lent: bool,
    ) -> Expression {
        let api = &self.catalog.api;
        let is_lent = |term| {
            law.type_of(api, term)
                .is_some_and(|ty| matches!(api[ty].shape, Shape::Reference { .. }))
        };
        let (is_fallible, borrows) =
            (law.is_fallible(api, term), lent && is_lent(other) && !is_lent(term));
        match other {
            _ if is_fallible
                && lent
                && is_lent(term)
                && !is_lent(other)
                && law.is_fallible(api, other) =>
            {
                value.within("$0.cloned()")
            }
            _ if is_fallible => value,
            Term::Result(step) if law.is_fallible(api, other) => {
                let variant = if !lent || self.is_optional(law, step) { "Some" } else { "Ok" };
                value.within(&format!("{variant}({}$0)", if borrows { "&" } else { "" }))
            }
            _ if borrows => value.within("&$0"),
            _ => value,
        }
    }

    fn constant(&self, law: &Law, result: Expression, constant: &Value) -> Claim {
        let Term::Result(step) = law.left else { return Claim::True(result) };
        let api = &self.catalog.api;
        let returns = api[law.steps[step].function].returns;
        let spelled = self.equal_value(returns.whole, constant).or(self.spell(
            returns.whole,
            constant,
            Typing::Uncoerced,
        ));
        match (constant, spelled, &api[returns.whole].shape) {
            (Value::Bool(flag), ..) => Claim::True(self.truth(law, law.left, &result, *flag)),
            (_, Some(value), _) => Claim::Equal(result, value),
            (Value::Variant(index, _), _, Shape::Variants(variants)) if returns.is_fallible() => {
                let succeeds = ["Some", "Ok"].contains(&variants[*index as usize].name.as_str());
                Claim::True(self.truth(law, law.left, &result, succeeds))
            }
            _ => Claim::Words(format!("{} is always the same", result.text)),
        }
    }
}

pub fn join(template: &str, left: &Expression, right: &Expression) -> Expression {
    let text = Expression::fill(&Code::new(template), &[left.clone(), right.clone()]);
    match right.text.rsplit_once(' ') {
        // A sum binds more tightly than a comparison.
        Some((sum, _)) if sum.ends_with([' ', '+', '-']) && template == "$0 == $1" => {
            Expression::fill(&Code::new(template), &[left.clone(), Expression::atom(&*right.text)])
        }
        _ => text,
    }
}

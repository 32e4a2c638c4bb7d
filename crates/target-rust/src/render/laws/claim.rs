//! The claim of a law as Rust, for its statement and for its property test.

use testwright_model::law::{Law, Relation, Term};
use testwright_model::{Param, Shape, TypeId, Value};

use super::super::Printer;
use super::super::expression::Expression;
use super::super::literals::Typing;
use crate::code::Code;

pub enum Claim {
    Equal(Expression, Expression),
    True(Expression),
}

impl Claim {
    pub fn text(&self) -> String {
        match self {
            Self::Equal(left, right) => join("$0 == $1", left, right).text,
            Self::True(condition) => condition.text.clone(),
        }
    }
}

impl Printer<'_> {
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
        let returns = self.catalog.api[law.steps[step].function].returns;
        returns.is_fallible() && returns.error.is_none()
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
    pub(crate) fn law_claim(
        &self,
        law: &Law,
        left: Expression,
        right: Expression,
        lent: bool,
    ) -> Option<Claim> {
        let truth = |term, result: &Expression, expected| self.truth(law, term, result, expected);
        let count = || match right.text.strip_suffix(crate::api::COLLECT) {
            Some(items) => Expression::atom(format!("{items}.count()")),
            None => right.within("$0.len()"),
        };
        Some(match (law.relation, &law.constant) {
            (Relation::Equal, _) => Claim::Equal(
                self.comparable(law, left, law.left, law.right, lent),
                self.comparable(law, right, law.right, law.left, lent),
            ),
            (Relation::Constant, Some(constant)) => self.constant(law, left, constant)?,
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
            (Relation::Bounds | Relation::Returns, _) => return None,
            (Relation::True | Relation::Constant | Relation::Shifted, _) => Claim::True(left),
        })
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

    fn constant(&self, law: &Law, result: Expression, constant: &Value) -> Option<Claim> {
        let Term::Result(step) = law.left else { return None };
        let api = &self.catalog.api;
        let returns = api[law.steps[step].function].returns;
        let spelled = self.equal_value(returns.whole, constant).or(self.spell(
            returns.whole,
            constant,
            Typing::Uncoerced,
        ));
        Some(match (constant, spelled, &api[returns.whole].shape) {
            (Value::Bool(flag), ..) => Claim::True(self.truth(law, law.left, &result, *flag)),
            (_, Some(value), _) => Claim::Equal(result, value),
            (Value::Variant(index, _), _, Shape::Variants(variants)) if returns.is_fallible() => {
                let succeeds = ["Some", "Ok"].contains(&variants[*index as usize].name.as_str());
                Claim::True(self.truth(law, law.left, &result, succeeds))
            }
            _ => return None,
        })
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

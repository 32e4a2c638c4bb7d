//! The mutants of operators, their operands, and literals.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{BinOp, Expr, Lit, UnOp};

use super::{Alternative, Finder, Form, binds};
use crate::mutants::operators;

impl Finder<'_> {
    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) {
        let (code, operator) = (self.range(binary), self.range(&binary.op));
        let written = &self.text[operator.clone()];
        let others = operators::replacements(written).into_iter();
        let mut all: Vec<_> = others.map(|other| Alternative::replacing(written, &other)).collect();
        let form = match binary.op {
            BinOp::And(_) | BinOp::Or(_) if binds(&binary.left) || binds(&binary.right) => return,
            BinOp::And(_) | BinOp::Or(_) => Form::Logic(operator),
            BinOp::Eq(_) | BinOp::Ne(_) => Form::Negation,
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => Form::Comparison(operator),
            _ if written.ends_with('=') => {
                let (left, right) = (binary.left.to_token_stream(), binary.right.to_token_stream());
                all.iter_mut().for_each(|one| one.code = format!("{left} {} {right}", one.code));
                Form::Expression
            }
            _ => Form::Arithmetic(operator),
        };
        self.add(form, code, &binary.op, all);
    }

    /// Drops each operand of a chain of `&&` or of `||`.
    pub(super) fn operands(&mut self, binary: &syn::ExprBinary) {
        let and = match binary.op {
            BinOp::And(_) => true,
            BinOp::Or(_) => false,
            _ => return,
        };
        for operand in [&*binary.left, &*binary.right] {
            if !binds(operand) && !matches!(operand, Expr::Binary(inner) if inner.op == binary.op) {
                let change = format!("delete this operand of `{}`", if and { "&&" } else { "||" });
                self.add(
                    Form::Operand { and },
                    self.range(operand),
                    operand,
                    Alternative::only(change),
                );
            }
        }
    }

    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) {
        let (code, operator) = (self.range(unary), self.range(&unary.op));
        let change = format!("delete `{}`", &self.text[operator.clone()]);
        match (&unary.op, &*unary.expr) {
            // The literal of `-128i8` does not fit its type without the sign.
            (UnOp::Neg(_), Expr::Lit(literal)) => {
                let unsigned = Alternative { code: literal.to_token_stream().to_string(), change };
                return self.add(Form::Expression, code, &unary.op, vec![unsigned]);
            }
            (UnOp::Neg(_) | UnOp::Not(_), _) => {
                self.add(Form::Unary(operator), code, &unary.op, Alternative::only(change));
            }
            _ => {}
        }
        self.visit_expr(&unary.expr);
    }

    /// A number moves by the step.
    pub(super) fn literal(&mut self, literal: &syn::ExprLit, step: i8) {
        let other = match &literal.lit {
            Lit::Bool(truth) => Some((!truth.value).to_string()),
            Lit::Int(integer) => (integer.base10_parse::<u128>().ok())
                .and_then(|value| value.checked_add_signed(step.into()))
                .map(|value| format!("{value}{}", integer.suffix())),
            Lit::Float(float) => (float.base10_parse::<f64>().ok())
                .map(|value| format!("{:?}{}", value + f64::from(step), float.suffix())),
            _ => None,
        };
        if let Some(other) = other {
            let code = self.range(literal);
            let alternative = Alternative::replacing(&self.text[code.clone()], &other);
            self.add(Form::Expression, code, literal, vec![alternative]);
        }
    }
}

//! The mutants of calls: a call that is left out, and arguments that change places.
//!
//! Types are judged by how the crate's signatures spell them, and by the names of std's methods. A
//! wrong guess costs nothing but that mutant, which the compiler refuses.

use std::collections::BTreeMap;

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg, ReturnType, Signature, Token};

use super::{Alternative, Finder, Form};

/// The methods of numbers, and the starts of such, that give a number of the same type.
const ADJUSTERS: [&str; 7] = ["abs", "ceil", "clamp", "floor", "pow", "round", "trunc"];
const ADJUSTER_FAMILIES: [&str; 3] = ["rotate_", "saturating_", "wrapping_"];

/// What all the crate's functions of one name have in common. The key also has the number of
/// arguments in a call, and whether that is a method call.
#[derive(Default)]
pub struct Signatures(BTreeMap<(String, usize, bool), Shape>);

#[derive(Clone, Copy, Default)]
struct Shape {
    /// The first of two neighbouring parameters that have one type.
    twins: Option<usize>,
    /// It returns the type of its receiver, or else of its only parameter.
    keeps_type: bool,
}

impl Signatures {
    fn shape(&self, name: &syn::Ident, arguments: usize, is_method: bool) -> Shape {
        self.0.get(&(name.to_string(), arguments, is_method)).copied().unwrap_or_default()
    }
}

impl Visit<'_> for Signatures {
    fn visit_signature(&mut self, signature: &Signature) {
        let spelt = |input: &FnArg| match input {
            FnArg::Typed(typed) => Some(text(&typed.ty)),
            FnArg::Receiver(_) => None,
        };
        let types: Vec<String> = signature.inputs.iter().filter_map(spelt).collect();
        let receiver = signature.receiver().map(|receiver| text(&receiver.ty));
        let input = receiver.as_ref().or(types.first().filter(|_| types.len() == 1));
        let shape = Shape {
            twins: types.windows(2).position(|pair| pair[0] == pair[1] && may_be_copied(&pair[0])),
            keeps_type: matches!(&signature.output, ReturnType::Type(_, ty) if Some(&text(ty)) == input)
                && input.is_some_and(|ty| may_be_copied(ty)),
        };
        let key = (signature.ident.to_string(), types.len(), receiver.is_some());
        let common = self.0.entry(key).or_insert(shape);
        common.twins = common.twins.filter(|at| shape.twins == Some(*at));
        common.keeps_type &= shape.keeps_type;
        visit::visit_signature(self, signature);
    }
}

impl Finder<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall) {
        let Expr::Path(path) = &*call.func else { return };
        let Some(name) = path.path.segments.last().map(|segment| &segment.ident) else { return };
        let shape = self.signatures.shape(name, call.args.len(), false);
        if let Some(argument) = call.args.first().filter(|it| shape.keeps_type && is_plain(it)) {
            let alternative = Alternative { code: text(argument), change: without(name) };
            self.add(Form::Expression, self.range(call), name, vec![alternative]);
        }
        self.swap(&call.args, shape);
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) {
        let (name, count) = (call.method.to_string(), call.args.len());
        let shape = self.signatures.shape(&call.method, count, true);
        let adjusts = ADJUSTERS.contains(&&*name)
            || ADJUSTER_FAMILIES.iter().any(|start| name.starts_with(start))
            || ["max", "min"].contains(&&*name) && count == 1;
        // How the switch holds the receiver, and what it gives in place of the result.
        let bypass = match name.starts_with("trim") {
            _ if shape.keeps_type => Some((false, "__x")),
            true => Some((true, "&__x[..]")),
            false if ["to_lowercase", "to_uppercase"].contains(&&*name) => {
                Some((true, "__x.to_string()"))
            }
            false => adjusts.then_some((true, "*__x")),
        };
        if let Some((borrows, code)) = bypass {
            let form = Form::Method { dot: self.range(&call.dot_token).start, borrows };
            let alternative = Alternative { code: code.to_owned(), change: without(&call.method) };
            self.add(form, self.range(call), &call.method, vec![alternative]);
        }
        self.swap(&call.args, shape);
    }

    fn swap(&mut self, arguments: &Punctuated<Expr, Token![,]>, shape: Shape) {
        let Some((first, second)) = shape.twins.map(|at| (&arguments[at], &arguments[at + 1]))
        else {
            return;
        };
        if is_plain(first) && is_plain(second) && text(first) != text(second) {
            let (left, right) = (self.range(first), self.range(second));
            let [a, b] = [&left, &right].map(|range| &self.text[range.clone()]);
            let change = format!("swap the arguments `{a}` and `{b}`");
            // Its code is only looked at for line breaks.
            let alternative = Alternative { code: format!("{a}{b}"), change };
            self.add(
                Form::Swap(left.end..right.start),
                left.start..right.end,
                first,
                vec![alternative],
            );
        }
    }
}

fn without(name: &syn::Ident) -> String {
    format!("delete the call of `{name}`")
}

fn text(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string()
}

fn may_be_copied(ty: &str) -> bool {
    let has = |word| ty.split(' ').any(|it| it == word);
    !has("mut") && !has("impl") && (ty.starts_with('&') || !has("<") && !has("String"))
}

/// Whether it can be written a second time in a branch of an `if`, where temporaries end early.
fn is_plain(argument: &Expr) -> bool {
    match argument {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => is_plain(inner),
        Expr::Reference(it) => {
            matches!(*it.expr, Expr::Path(_) | Expr::Field(_)) && is_plain(&it.expr)
        }
        Expr::Binary(binary) => is_plain(&binary.left) && is_plain(&binary.right),
        Expr::MethodCall(call) => call.args.is_empty() && is_plain(&call.receiver),
        _ => false,
    }
}

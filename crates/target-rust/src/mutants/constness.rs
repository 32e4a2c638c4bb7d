//! Tells which `const fn`s may run at compile time. The others lose their `const`, and get mutants.
//!
//! It goes by names alone, and so errs towards leaving a function as it is.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Signature};

use super::sites::words;

#[derive(Default)]
pub struct Constness {
    /// For the name of each `const fn`, the words in the bodies of all that have it.
    bodies: BTreeMap<String, BTreeSet<String>>,
    /// The words in code that runs at compile time.
    required: BTreeSet<String>,
    in_function: bool,
}

impl Constness {
    /// Valid once all files are visited, and [`require`](Self::require) has been called since.
    pub fn is_required(&self, name: &str) -> bool {
        self.required.contains(name)
    }

    /// Adds these names, and those that any required function calls. Says whether one of the given
    /// names is of a function that was not required before.
    pub fn require(&mut self, names: impl IntoIterator<Item = String>) -> bool {
        let mut waiting = Vec::from_iter(names);
        let is_news =
            waiting.iter().any(|name| self.bodies.contains_key(name) && !self.is_required(name));
        waiting.extend(std::mem::take(&mut self.required));
        while let Some(name) = waiting.pop() {
            if self.required.insert(name.clone()) {
                waiting.extend(self.bodies.get(&name).into_iter().flatten().cloned());
            }
        }
        is_news
    }

    fn note(&mut self, code: &impl ToTokens) {
        self.required.extend(words(code.to_token_stream()));
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        if signature.constness.is_some() {
            let known = self.bodies.entry(signature.ident.to_string()).or_default();
            known.extend(words(body.to_token_stream()));
        }
        self.within(true, |it| it.visit_block(body));
    }

    fn within(&mut self, in_function: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_function, in_function);
        visit(self);
        self.in_function = outer;
    }
}

impl Visit<'_> for Constness {
    fn visit_item(&mut self, item: &syn::Item) {
        self.within(false, |it| visit::visit_item(it, item));
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.function(&function.sig, body));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Repeat(repeat) = expression {
            self.note(&repeat.len);
        }
        match self.in_function && !matches!(expression, Expr::Const(_)) {
            true => visit::visit_expr(self, expression),
            false => self.note(expression),
        }
    }

    /// What a macro among items defines or expands to is not known.
    fn visit_macro(&mut self, call: &syn::Macro) {
        if !self.in_function {
            self.note(&call.tokens);
        }
    }
}

//! Finds what a handler takes from its request: the body, the query and the headers.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg};
use testwright_model::{Document, Route};

use crate::api::source::{Function, Source, last_name, name_and_arguments};

/// Gathers the names that code looks up in something that it calls headers.
struct Headers<'a>(&'a Source, Vec<String>);

impl Source {
    /// A route with only those parts set.
    pub fn needs_of(&self, handler: &Function) -> Route {
        let mut route = Route { headers: self.headers_of(handler), ..Route::default() };
        for input in &handler.signature.inputs {
            let FnArg::Typed(input) = input else { continue };
            let (mut name, mut arguments) = name_and_arguments(&input.ty);
            if let ("Option" | "Result", Some(inner)) = (&*name, arguments.first()) {
                (name, arguments) = name_and_arguments(inner);
            }
            match (&*name, arguments.first().and_then(|it| self.document(it))) {
                ("Query", Some(Document::Object(members))) => {
                    route.query.extend(members.into_iter().map(|it| it.0))
                }
                ("String" | "Bytes", _) => route.body = Some(Document::Raw),
                (_, document) if name.ends_with("Json") => {
                    route.body = document.or(Some(Document::Object(Vec::new())))
                }
                ("TypedHeader", _) => route.headers.push("authorization".to_owned()),
                _ => {}
            }
        }
        route
    }

    /// Gives all routes the headers that no handler reads, since middleware or an extractor then does.
    pub fn share_headers(&self, routes: &mut [Route]) {
        for header in self.functions.iter().flat_map(|function| self.headers_of(function)) {
            if routes.iter().all(|route| !route.headers.contains(&header)) {
                routes.iter_mut().for_each(|route| route.headers.push(header.clone()));
            }
        }
    }

    fn headers_of(&self, function: &Function) -> Vec<String> {
        let mut headers = Headers(self, Vec::new());
        headers.visit_block(&function.body);
        headers.1
    }
}

impl Visit<'_> for Headers<'_> {
    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let is_lookup = ["get", "contains_key"].iter().any(|it| call.method == it)
            && call
                .receiver
                .to_token_stream()
                .to_string()
                .trim_end_matches([' ', '(', ')'])
                .ends_with("headers");
        let name = call.args.first().filter(|_| is_lookup).and_then(|name| {
            match (self.0.text(name), name) {
                (None, Expr::Path(constant)) => Some(last_name(&constant.path))
                    .filter(|it| *it == it.to_uppercase())
                    .map(|it| it.to_lowercase().replace('_', "-")),
                (text, _) => text,
            }
        });
        let is_new = |name: &String| {
            !self.1.contains(name) && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
        };
        if let Some(name) = name.filter(is_new) {
            self.1.push(name);
        }
        visit::visit_expr_method_call(self, call);
    }
}

//! What is known of axum: the type of its routers, and the expressions that build one.

use std::collections::BTreeMap;

use syn::{Block, Expr, Pat, Stmt};

use super::{DEEPEST_CALL, Found, Framework, METHODS};
use crate::api::source::{Function, Source, last_name};
use crate::api::ty::Ty;

pub const AXUM: Framework = Framework {
    dependency: "axum",
    supports: include_str!("axum.txt"),
    router: || Ty::named("axum::routing::Router", vec![Ty::unit()]),
    routes: |source, function| {
        Walk { source, function, variables: BTreeMap::new(), depth: DEEPEST_CALL }.block()
    },
    ways: |_, _, _| None,
};

struct Walk<'s, 'f> {
    source: &'s Source,
    function: &'f Function,
    variables: BTreeMap<String, Vec<Found<'s>>>,
    depth: usize,
}

impl<'s> Walk<'s, '_> {
    fn block(mut self) -> Vec<Found<'s>> {
        let function = self.function;
        self.statements(&function.body)
    }

    /// Gives the routes of the last.
    fn statements(&mut self, block: &Block) -> Vec<Found<'s>> {
        let mut last = Vec::new();
        for statement in &block.stmts {
            match statement {
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                    let pat = if let Pat::Type(typed) = pat { &*typed.pat } else { pat };
                    if let (Pat::Ident(name), routes) = (pat, self.routes(&init.expr)) {
                        self.variables.insert(name.ident.to_string(), routes);
                    }
                }
                Stmt::Expr(expr, _) => last = self.routes(expr),
                _ => {}
            }
        }
        last
    }

    fn routes(&mut self, expr: &Expr) -> Vec<Found<'s>> {
        match expr {
            Expr::MethodCall(call) => {
                let mut routes = self.routes(&call.receiver);
                let path = call.args.first().and_then(|it| self.source.text(it));
                match (&*call.method.to_string(), path, call.args.last()) {
                    ("route", Some(path), Some(methods)) => {
                        self.add_methods(&path, methods, &mut routes)
                    }
                    ("nest" | "merge", prefix, Some(inner)) => {
                        let prefix = prefix.unwrap_or_default();
                        let below = |path: &str| match path {
                            "/" if !prefix.is_empty() => prefix.clone(),
                            _ => format!("{prefix}{path}"),
                        };
                        routes.extend(
                            self.routes(inner).into_iter().map(|it| (it.0, below(&it.1), it.2)),
                        );
                    }
                    _ => {}
                }
                routes
            }
            Expr::Call(call) => {
                let mut routes = Vec::from_iter(call.args.iter().flat_map(|it| self.routes(it)));
                let callee =
                    self.source.resolve(&call.func, self.function).zip(self.depth.checked_sub(1));
                if let Some((function, depth)) = callee {
                    routes.extend(
                        Walk { source: self.source, function, variables: BTreeMap::new(), depth }
                            .block(),
                    );
                }
                routes
            }
            Expr::Assign(assignment) if let Expr::Path(name) = &*assignment.left => {
                let routes = self.routes(&assignment.right);
                self.variables.insert(last_name(&name.path), routes);
                Vec::new()
            }
            Expr::Path(name) => {
                self.variables.get(&last_name(&name.path)).cloned().unwrap_or_default()
            }
            Expr::If(choice) => self.statements(&choice.then_branch),
            Expr::Block(inner) => self.statements(&inner.block),
            Expr::Await(syn::ExprAwait { base: inner, .. })
            | Expr::Try(syn::ExprTry { expr: inner, .. })
            | Expr::Return(syn::ExprReturn { expr: Some(inner), .. }) => self.routes(inner),
            _ => Vec::new(),
        }
    }

    /// Those of a chain such as `get(list).post(create)`.
    fn add_methods(&self, path: &str, chain: &Expr, routes: &mut Vec<Found<'s>>) {
        let (name, handler) = match chain {
            Expr::MethodCall(call) => {
                self.add_methods(path, &call.receiver, routes);
                (call.method.to_string(), call.args.first())
            }
            Expr::Call(call) if let Expr::Path(name) = &*call.func => {
                (last_name(&name.path), call.args.first())
            }
            _ => return,
        };
        let method = if name == "any" { "get" } else { &name };
        if METHODS.contains(&method) {
            let handler = handler.and_then(|it| self.source.resolve(it, self.function));
            routes.push((method.to_uppercase(), path.to_owned(), handler));
        }
    }
}

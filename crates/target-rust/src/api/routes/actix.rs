//! What is known of actix-web: what configures an application, and the expressions that add routes.
//!
//! The type of an application has no name, so a support holds it.

use std::collections::BTreeSet;

use syn::{Expr, FnArg, LitStr, Stmt};

use super::{DEEPEST_CALL, Found, Framework, METHODS};
use crate::api::callable::{Callable, Callee};
use crate::api::source::{Function, Source, last_name, name_and_arguments};
use crate::api::supply::hole_list;
use crate::api::ty::{Head, Name, Ty};
use crate::api::world::{Template, World};

pub const ACTIX: Framework = Framework {
    dependency: "actix_web",
    supports: include_str!("actix.txt"),
    router: || Ty::plain(APP),
    routes: |source, function| Walk { source, function, depth: DEEPEST_CALL }.whole(),
    ways: as_application,
};

const APP: &str = "self::TestApp";

/// For a function that configures an application or gives a part of one, and for a handler that an
/// attribute has made a service: the call that makes an application of it, with the data of its handlers.
fn as_application(
    analysis: &crate::api::Analysis,
    source: &Source,
    way: &Callable,
) -> Option<Callable> {
    let is_config = |ty: &Ty| ty.without_references().key() == "actix_web::config::ServiceConfig";
    let (names, config) = (&analysis.names, way.inputs.iter().position(|(_, ty)| is_config(ty)));
    let mut inputs = way.inputs.clone();
    let call = match (&way.callee, config) {
        (Callee::Free(key), Some(at)) => {
            inputs.remove(at);
            let mut arguments = Vec::from_iter((0..inputs.len()).map(|it| format!("${it}")));
            arguments.insert(at, "config".to_owned());
            format!("{}({})", names.mark(key)?, arguments.join(", "))
        }
        (Callee::Free(key), None) if way.output.key() == "actix_web::scope::Scope" => {
            format!("config.service({}({}))", names.mark(key)?, hole_list(0, inputs.len()))
        }
        _ if way.of_trait.as_ref()?.key() == "actix_web::service::HttpServiceFactory" => {
            inputs.clear();
            format!("config.service({})", names.mark(way.owner.key())?)
        }
        _ => return None,
    };
    let handlers = (ACTIX.routes)(source, source.function_at(&way.facts.span)?);
    let mut steps = String::new();
    for data in BTreeSet::from_iter(
        handlers.iter().filter_map(|it| it.2).flat_map(|it| data_of(&analysis.world, it)),
    ) {
        let (ty, maker) = match data.head {
            Head::Dyn => (
                Ty::named("std::sync::Arc", vec![data.clone()]),
                format!("<{}>::from", names.spell(&data)?),
            ),
            _ => (data, "new".to_owned()),
        };
        steps += &format!("config.app_data(«actix_web::web»::Data::{maker}(${})); ", inputs.len());
        inputs.push(("state".into(), ty));
    }
    let template = Template::new(format!("«{APP}»::new(|config| {{ {steps}{call}; }})"));
    Some(Callable {
        callee: Callee::Template(template),
        inputs,
        output: Ty::plain(APP),
        ..way.clone()
    })
}

/// The `T` of each `Data<T>` that it takes.
fn data_of(world: &World, handler: &Function) -> Vec<Ty> {
    let data = |input: &FnArg| {
        let FnArg::Typed(input) = input else { return None };
        let (name, arguments) = name_and_arguments(&input.ty);
        resolved(world, arguments.first().filter(|_| name == "Data")?)
    };
    handler.signature.inputs.iter().filter_map(data).collect()
}

/// By the last names alone, since rustdoc does not see a handler within its attribute's code.
fn resolved(world: &World, ty: &syn::Type) -> Option<Ty> {
    let find = |keys: Vec<&Name>, name: &str| {
        let namesakes = keys.into_iter().filter(|key| key.ends_with(&format!("::{name}")));
        namesakes
            .min_by_key(|key| (!key.starts_with("crate::"), !key.starts_with("std::")))
            .cloned()
    };
    if let syn::Type::TraitObject(object) = ty {
        let bound = |bound: &syn::TypeParamBound| {
            let syn::TypeParamBound::Trait(bound) = bound else { return None };
            let name = last_name(&bound.path);
            let key = find(world.traits.keys().collect(), &name);
            Some(Ty::bound(&key.unwrap_or(format!("std::marker::{name}").into()), Vec::new()))
        };
        return Some(Ty::new(Head::Dyn, object.bounds.iter().filter_map(bound).collect()));
    }
    let (name, arguments) = name_and_arguments(ty);
    let arguments =
        arguments.into_iter().map(|it| resolved(world, it)).collect::<Option<Vec<_>>>()?;
    if let Some(alias) =
        find(world.aliases.keys().filter(|it| it.starts_with("crate::")).collect(), &name)
    {
        return Some(world.aliases[&alias].ty.erased());
    }
    let key = match find(world.types.keys().collect(), &name) {
        _ if name == "String" => crate::api::ty::STRING.into(),
        None if crate::api::graph::is_scalar(&name) => name.into(),
        key => key?,
    };
    let params = world.types.get(&key).map_or(&[][..], |def| &def.generics.params);
    let defaults = params.iter().skip(arguments.len()).filter_map(|param| param.default.clone());
    let arguments = arguments.iter().cloned().chain(defaults).collect();
    Some(Ty::named(&key, arguments))
}

#[derive(Clone, Copy)]
struct Walk<'s, 'f> {
    source: &'s Source,
    function: &'f Function,
    depth: usize,
}

impl<'s> Walk<'s, '_> {
    fn whole(self) -> Vec<Found<'s>> {
        let route = |attribute: &syn::Attribute| {
            let method = Some(last_name(attribute.path())).filter(|it| METHODS.contains(&&**it))?;
            let first = |input: syn::parse::ParseStream| {
                Ok((input.parse::<LitStr>()?, input.parse::<proc_macro2::TokenStream>()?).0)
            };
            let own = self.source.functions.iter().find(|it| std::ptr::eq(*it, self.function));
            Some((method.to_uppercase(), attribute.parse_args_with(first).ok()?.value(), own))
        };
        match Vec::from_iter(self.function.attributes.iter().filter_map(route)) {
            routes if routes.is_empty() => self.block(&self.function.body),
            routes => routes,
        }
    }

    fn block(self, block: &syn::Block) -> Vec<Found<'s>> {
        let of_statement = |statement: &Stmt| match statement {
            Stmt::Local(syn::Local { init: Some(init), .. }) => self.routes(&init.expr).1,
            Stmt::Expr(expr, _) => self.routes(expr).1,
            _ => Vec::new(),
        };
        block.stmts.iter().flat_map(of_statement).collect()
    }

    /// Also gives the path of the scope or the resource that the expression is.
    fn routes(self, expr: &Expr) -> (String, Vec<Found<'s>>) {
        let named = |name: &Expr| {
            let callee = self.source.resolve(name, self.function).zip(self.depth.checked_sub(1));
            callee
                .map(|(function, depth)| Walk { function, depth, ..self }.whole())
                .unwrap_or_default()
        };
        let routes = match expr {
            Expr::MethodCall(call) => {
                let (prefix, mut routes) = self.routes(&call.receiver);
                let below = |(method, path, handler): Found<'s>| {
                    (method, format!("{prefix}{path}"), handler)
                };
                routes.extend(self.added_by(call).into_iter().map(below));
                return (prefix, routes);
            }
            Expr::Call(call) if let Expr::Path(name) = &*call.func => {
                let path = call.args.first().and_then(|it| self.source.text(it));
                match (&*last_name(&name.path), path) {
                    ("scope" | "resource", Some(path)) => return (path, Vec::new()),
                    _ => named(&call.func),
                }
            }
            Expr::Path(_) => named(expr),
            Expr::Closure(closure) => self.routes(&closure.body).1,
            Expr::Block(inner) => self.block(&inner.block),
            Expr::If(choice) => self.block(&choice.then_branch),
            _ => Vec::new(),
        };
        (String::new(), routes)
    }

    fn added_by(self, call: &syn::ExprMethodCall) -> Vec<Found<'s>> {
        let (name, Some(last)) = (call.method.to_string(), call.args.last()) else {
            return Vec::new();
        };
        let found = |method: &str, path: Option<String>, handler: &Expr| {
            vec![(
                method.to_uppercase(),
                path.unwrap_or_default(),
                self.source.resolve(handler, self.function),
            )]
        };
        match (&*name, last) {
            ("service" | "configure", _) => self.routes(last).1,
            ("route", Expr::MethodCall(to))
                if let (Some(method), Some(handler)) =
                    (method_of(&to.receiver), to.args.first()) =>
            {
                found(&method, self.source.text(&call.args[0]), handler)
            }
            ("to", _) => found("get", None, last),
            (method, Expr::Path(_)) if METHODS.contains(&method) => found(method, None, last),
            _ => Vec::new(),
        }
    }
}

/// That of a chain which starts with `web::get()` or the like.
fn method_of(chain: &Expr) -> Option<String> {
    match chain {
        Expr::MethodCall(call) => method_of(&call.receiver),
        Expr::Call(call) if let Expr::Path(name) = &*call.func => {
            Some(last_name(&name.path)).filter(|it| METHODS.contains(&&**it))
        }
        _ => None,
    }
}

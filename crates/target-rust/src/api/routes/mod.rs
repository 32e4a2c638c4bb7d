//! Finds the routes of an axum router in the source, and lets tests send it requests.

mod documents;
mod handlers;
mod router;

use testwright_model::{FunctionId, ItemId, Route};

use super::builder::Builder;
use super::callable::{Callable, Role};
use super::names::Reach;
use super::solve::Instance;
use super::source::Source;
use super::ty::{Head, RESULT, STRING, Ty};
use super::world::Template;
use crate::catalog::Catalog;

const ROUTER: &str = "axum::routing::Router";

impl Builder<'_> {
    /// If a function of the subject gives a router that has its state.
    pub fn add_sender(&mut self) -> Option<()> {
        let router = Ty::named(ROUTER, vec![Ty::unit()]);
        let gives_it = |ty: &Ty| *ty == router || ty.key() == RESULT && ty.args[0] == router;
        self.shown.iter().any(|(ty, _)| gives_it(ty)).then_some(())?;
        let lent = |ty: Ty| Ty::new(Head::Shared, vec![ty]);
        let text = lent(Ty::plain("str"));
        let headers = lent(Ty::new(Head::Slice, vec![text.clone()]));
        let inputs = vec![Ty::new(Head::Exclusive, vec![router]), text.clone(), text, headers];
        let named =
            ["app", "request", "body", "headers"].map(Into::into).into_iter().zip(inputs.clone());
        let output = Ty::tuple(vec![Ty::plain("u16"), Ty::plain(STRING)]);
        let template = Template::new("«self::block_on»(«self::send»($0, $1, $2, $3))");
        let helper = Callable::helper("send", template, named.collect(), output.clone());
        let instance =
            Instance { arguments: Vec::new(), owner: Ty::unit(), of_trait: None, inputs, output };
        let position =
            self.add(&Callable { role: Role::Observer, ..helper }, &instance, Reach::Public)?;
        self.syntax[position].discardable = true;
        self.senders.push(FunctionId::new(position));
        Some(())
    }
}

/// Gives the catalog's sender its routes and its item.
pub fn read(source: &Source, Catalog { api, .. }: &mut Catalog) {
    let Some(&sender) = api.routes.senders.first() else { return };
    let router = api[sender].params[0].ty;
    let makers = api.functions.iter().filter(|function| function.returns.value == router);
    let mut builders = Vec::from_iter(makers.filter_map(|function| function.item));
    builders.dedup();
    let mut routes: Vec<Route> = Vec::new();
    for &builder in &builders {
        let function = source.function_at(&api[builder].span);
        for (method, path, handler) in function.map(|it| source.routes_of(it)).unwrap_or_default() {
            let item =
                handler.and_then(|it| api.items.iter().position(|item| it.is_at(&item.span)));
            let route = Route {
                method,
                path: Route::plain_path(&path),
                handler: item.map(ItemId::new),
                builders: vec![builder],
                ..handler.map(|it| source.needs_of(it)).unwrap_or_default()
            };
            let is_same = |it: &&mut Route| {
                (&it.method, &it.path, it.handler) == (&route.method, &route.path, route.handler)
            };
            match routes.iter_mut().find(is_same) {
                Some(known) => known.builders.push(builder),
                None => routes.push(route),
            }
        }
    }
    source.share_headers(&mut routes);
    api.functions[sender.index()].item = routes.first().map(|route| route.builders[0]);
    api.functions[sender.index()].usable = !routes.is_empty();
    api.routes.routes = routes;
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVICE: &str = r#"
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct User { first_name: String, #[serde(rename = "kind")] role: Option<Role>, #[serde(skip)] age: u8 }
        #[serde(rename_all = "lowercase")]
        enum Role { Admin }
        struct Page { per_page: u32 }
        const USERS: &str = "/users";

        async fn add(headers: HeaderMap, Json(user): Json<User>) { headers.get(header::AUTHORIZATION); }
        async fn list(Query(page): Query<Page>) {}
        fn users() -> Router { Router::new().route("/", get(list).post(add)) }
        fn app() -> Router {
            let api = Router::new().nest(USERS, users());
            Router::new().nest("/api", api).route("/up/:n", any(|| async {})).layer(trace())
        }
    "#;

    #[test]
    fn finds_nested_routes_and_what_their_handlers_take() {
        let mut source = Source::default();
        source.add("src/lib.rs".to_owned(), SERVICE);
        let routes = source.routes_of(source.functions.last().unwrap());
        let describe = |(method, path, handler): (String, String, Option<_>)| {
            let Route { body, query, headers, .. } =
                handler.map(|it| source.needs_of(it)).unwrap_or_default();
            format!("{method} {path} {query:?} {headers:?} {body:?}")
        };
        let user = r#"Object([("firstName", Text), ("kind", Optional(OneOf(["admin"])))])"#;
        let expected = [
            r#"GET /api/users ["per_page"] [] None"#.to_owned(),
            format!(r#"POST /api/users [] ["authorization"] Some({user})"#),
            "GET /up/:n [] [] None".to_owned(),
        ];
        assert_eq!(Vec::from_iter(routes.into_iter().map(describe)), expected);
    }
}

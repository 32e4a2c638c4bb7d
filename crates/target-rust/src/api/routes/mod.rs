//! Finds the routes of an HTTP server in the source, and lets tests send it requests.

mod actix;
mod axum;
mod handlers;

use testwright_model::{FunctionId, ItemId, Route};

use super::analysis::Analysis;
use super::builder::Builder;
use super::callable::{Callable, Role};
use super::names::Reach;
use super::solve::Instance;
use super::source::{Function, Source};
use super::table;
use super::ty::{Head, RESULT, STRING, Ty};
use super::world::{FieldDef, Style, Template, TypeDef, VariantDef, Visibility, World};
use crate::catalog::Catalog;
use crate::project::Unit;

const FRAMEWORKS: [Framework; 2] = [axum::AXUM, actix::ACTIX];

const METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

/// How many functions deep a router may be put together.
const DEEPEST_CALL: usize = 4;

const REPLY: &str = "self::Reply";

/// Starts each line of a support that only a subject with random ids needs.
const FOR_UUIDS: &str = "%uuid";

/// A method, a path and a handler.
type Found<'a> = (String, String, Option<&'a Function>);

#[derive(Clone, Copy)]
pub struct Framework {
    dependency: &'static str,
    /// One of them is `send`.
    supports: &'static str,
    router: fn() -> Ty,
    /// Those of a function that gives a router.
    routes: for<'s> fn(&'s Source, &Function) -> Vec<Found<'s>>,
    /// The call that gives a router, for a function that only helps to build one.
    pub ways: fn(&Analysis, &Source, &Callable) -> Option<Callable>,
}

impl Framework {
    /// Tells the world of the one that the unit depends on, if any.
    pub fn install(world: &mut World, unit: &Unit) {
        let is_used = |it: &Self| unit.extern_name(it.dependency) == Some(it.dependency);
        world.framework = FRAMEWORKS.into_iter().find(is_used);
        let Some(framework) = world.framework else { return };
        let has_uuids = unit.extern_name("uuid") == Some("uuid");
        let lines =
            [framework.supports, include_str!("reply.txt")].into_iter().flat_map(str::lines);
        let lines = lines.filter_map(|line| match line.strip_prefix(FOR_UUIDS) {
            Some(rest) => has_uuids.then_some(rest.strip_prefix(' ').unwrap_or(rest)),
            None => Some(line),
        });
        table::add_supports(world, &Vec::from_iter(lines).join("\n"));
        let field = |(name, ty): (&str, &str)| FieldDef {
            name: name.into(),
            ty: Ty::plain(ty),
            visibility: Visibility::Public,
        };
        let variant = VariantDef {
            name: "Reply".into(),
            style: Style::Record,
            fields: [("status", "u16"), ("body", STRING), ("headers", STRING)].map(field).into(),
            open: false,
            hidden: false,
            deprecated: false,
        };
        world.types.insert(REPLY.into(), TypeDef { variants: vec![variant], ..TypeDef::default() });
    }
}

impl Builder<'_> {
    /// If a function of the subject gives a router that has its state.
    pub fn add_sender(&mut self) -> Option<()> {
        let router = (self.analysis.world.framework?.router)();
        let gives_it = |ty: &Ty| *ty == router || ty.key() == RESULT && ty.args[0] == router;
        self.shown.iter().any(|(ty, _)| gives_it(ty)).then_some(())?;
        let lent = |ty: Ty| Ty::new(Head::Shared, vec![ty]);
        let text = lent(Ty::plain("str"));
        let headers = lent(Ty::new(Head::Slice, vec![text.clone()]));
        let inputs = vec![Ty::new(Head::Exclusive, vec![router]), text.clone(), text, headers];
        let named =
            ["app", "request", "body", "headers"].map(Into::into).into_iter().zip(inputs.clone());
        let output = Ty::plain(REPLY);
        let template = Template::new("«self::send»($0, $1, $2, $3)");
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
pub fn read(framework: Framework, source: &Source, Catalog { api, .. }: &mut Catalog) {
    let Some(&sender) = api.routes.senders.first() else { return };
    let router = api[sender].params[0].ty;
    let makers = api.functions.iter().filter(|function| function.returns.value == router);
    let mut builders = Vec::from_iter(makers.filter_map(|function| function.item));
    builders.dedup();
    let mut routes: Vec<Route> = Vec::new();
    for &builder in &builders {
        let function = source.function_at(&api[builder].span);
        for (method, path, handler) in
            function.map(|it| (framework.routes)(source, it)).unwrap_or_default()
        {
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

    const ACTIX_SERVICE: &str = r#"
        struct Note { text: String }

        #[get("/{id}", name = "show")]
        async fn show(request: HttpRequest) { request.headers().get("x-key"); }
        async fn add(note: web::Json<Note>) {}
        fn notes() -> Scope { web::scope("/notes").service(show).route("", web::post().to(add)) }
        fn configure(config: &mut ServiceConfig) {
            config.service(web::scope("/v1").service(notes()));
            config.service(web::resource("/up").route(web::put().to(add)));
        }
    "#;

    /// Those of the text's last function.
    fn routes(framework: Framework, text: &str) -> Vec<String> {
        let mut source = Source::default();
        source.add("src/lib.rs".to_owned(), text);
        let describe = |(method, path, handler): Found| {
            let Route { body, query, headers, .. } =
                handler.map(|it| source.needs_of(it)).unwrap_or_default();
            format!("{method} {path} {query:?} {headers:?} {body:?}")
        };
        (framework.routes)(&source, source.functions.last().unwrap())
            .into_iter()
            .map(describe)
            .collect()
    }

    #[test]
    fn finds_nested_routes_of_axum_and_what_their_handlers_take() {
        let user = r#"Object([("firstName", Text), ("kind", Optional(OneOf(["admin"])))])"#;
        let expected = [
            r#"GET /api/users ["per_page"] [] None"#.to_owned(),
            format!(r#"POST /api/users [] ["authorization"] Some({user})"#),
            "GET /up/:n [] [] None".to_owned(),
        ];
        assert_eq!(routes(axum::AXUM, SERVICE), expected);
    }

    #[test]
    fn finds_the_routes_of_actix_in_scopes_resources_and_attributes() {
        let expected = [
            r#"GET /v1/notes/{id} [] ["x-key"] None"#,
            r#"POST /v1/notes [] [] Some(Object([("text", Text)]))"#,
            r#"PUT /up [] [] Some(Object([("text", Text)]))"#,
        ];
        assert_eq!(routes(actix::ACTIX, ACTIX_SERVICE), expected);
    }
}

//! The HTTP routes that a subject serves, and the helpers that send them a request in process.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{FunctionId, ItemId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Routes {
    pub routes: Vec<Route>,
    /// Each takes a router, a text such as `GET /orders`, a body and a list of `Name: value`. It gives
    /// a record of the status, the body and perhaps the headers. Its item is one that builds routers.
    pub senders: Vec<FunctionId>,
    /// The functions that the engine has added in their place, each with the position of its route.
    #[serde(skip)]
    pub requests: BTreeMap<FunctionId, usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Route {
    pub method: String,
    /// With each parameter in braces: `/orders/{id}`.
    pub path: String,
    pub handler: Option<ItemId>,
    /// A router has this route once one of these has made or changed it.
    pub builders: Vec<ItemId>,
    pub body: Option<Document>,
    /// The keys that are read from the query.
    pub query: Vec<String>,
    /// The names of the headers that are read.
    pub headers: Vec<String>,
    /// For a parameter, a key or a header that takes only a few texts, those texts.
    pub choices: BTreeMap<String, Vec<String>>,
    pub limits: Vec<Limit>,
}

/// A value on either side of a constraint that is declared for a member of a body. A library
/// checks those, so no region tells the sides apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limit {
    pub member: String,
    /// As JSON. `None` leaves the member out.
    pub value: Option<String>,
    pub is_allowed: bool,
    /// For the name of its test: `with_nights_above_30`.
    pub words: String,
}

/// What a body is decoded into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Document {
    /// The whole body, which is no JSON.
    Raw,
    Text,
    Signed,
    Unsigned,
    Float,
    Flag,
    OneOf(Vec<String>),
    Optional(Box<Document>),
    List(Box<Document>),
    Object(Vec<(String, Document)>),
}

impl Routes {
    /// The route that a text such as `GET /orders/7?full=1` asks for. Fixed parts go before parameters.
    pub fn find(&self, request: &str) -> Option<&Route> {
        let (method, target) = request.split_once(' ')?;
        let parts = Vec::from_iter(target.split('?').next()?.split('/'));
        let matches = |route: &&Route| {
            route.method == method
                && route.parts().count() == parts.len()
                && route.parts().zip(&parts).all(|(own, part)| own.is_err() || own == Ok(part))
        };
        self.routes
            .iter()
            .filter(matches)
            .min_by_key(|it| it.parts().filter(Result::is_err).count())
    }
}

impl Route {
    /// A parameter with one of these in its name is likely to take what a header has to repeat.
    pub const CREDENTIALS: [&str; 4] = ["key", "token", "secret", "password"];

    pub fn is_credential(header: &str) -> bool {
        let header = header.to_lowercase();
        Self::CREDENTIALS.iter().chain(&["auth", "cookie"]).any(|word| header.contains(word))
    }

    /// What stands between the slashes of its path: a fixed text, or else the name of a parameter.
    pub fn parts(&self) -> impl Iterator<Item = Result<&str, &str>> {
        self.path.split('/').map(|part| {
            part.strip_prefix('{').and_then(|it| it.strip_suffix('}')).map_or(Ok(part), Err)
        })
    }

    /// Rewrites the ways in which routers mark a parameter: `:id`, `*rest`, `{id:[0-9]+}`, `{rest...}`.
    pub fn plain_path(pattern: &str) -> String {
        let plain = |part: &str| match part.strip_prefix([':', '*', '{']) {
            Some("$}") => String::new(),
            Some(rest) => {
                let mut words = rest.split(|it: char| !it.is_alphanumeric() && it != '_');
                format!("{{{}}}", words.find(|it| !it.is_empty()).unwrap_or("rest"))
            }
            None => part.to_owned(),
        };
        Vec::from_iter(pattern.replace("//", "/").split('/').map(plain)).join("/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_mark_a_parameter_gives_the_same_path() {
        for pattern in ["/a/:id", "/a/{id}", "/a/{id:[0-9]+}", "/a/{id...}", "/a/{*id}", "/a//*id"]
        {
            assert_eq!(Route::plain_path(pattern), "/a/{id}", "{pattern}");
        }
        assert_eq!(Route::plain_path("/a/{$}"), "/a/");
    }

    #[test]
    fn a_request_belongs_to_the_route_with_fewest_parameters() {
        let route =
            |path: &str| Route { method: "GET".into(), path: path.into(), ..Route::default() };
        let routes =
            Routes { routes: vec![route("/a/{id}"), route("/a/new")], ..Routes::default() };
        let path = |request| routes.find(request).map(|it| &*it.path);
        assert_eq!(path("GET /a/new?x=1"), Some("/a/new"));
        assert_eq!(path("GET /a/7"), Some("/a/{id}"));
        assert_eq!([path("POST /a/7"), path("GET /a")], [None, None]);
    }
}

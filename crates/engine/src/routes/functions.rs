//! Makes the function of each request, and the types of its parameters.

use std::collections::BTreeMap;

use testwright_model::{
    Api, Document, Field, Function, FunctionId, Mode, Param, Route, Shape, Type, TypeId, Variant,
};

/// With more, the search would seldom leave all but one out.
const MOST_KEYS: usize = 10;

/// Names the first variant of an optional part.
pub(super) const ABSENT: &str = "absent";

/// A request to one route.
pub(super) struct Request {
    pub sender: FunctionId,
    pub route: Route,
    /// One for each parameter after the router.
    pub parts: Vec<Part>,
    pub flaw: Option<Flaw>,
    /// The position of one of the route's limits, and the request that does without it.
    pub limit: Option<(usize, FunctionId)>,
}

/// What is wrong with a request on purpose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    /// It is no document at all.
    Body,
    /// It is GET, which no route of that path has.
    Method,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    /// The next parameter of the path.
    Segment(String),
    /// One member of a body that is an object.
    Member(String, Document),
    Body(Document),
    Query(String),
    Header(String),
}

/// The variants of a word in a path, a query or a header. The last two repeat a text: in a
/// header one that the router was given, such as its key, and in a path one of an earlier body.
pub(super) const TEXT: u32 = 0;
pub(super) const NUMBER: u32 = 1;
pub(super) const EARLIER: u32 = 2;
pub(super) const BEARER: u32 = 3;

pub(super) fn add(api: &mut Api) -> BTreeMap<FunctionId, Request> {
    let (mut requests, mut keys) = (BTreeMap::new(), BTreeMap::new());
    let Api { functions, types, routes, .. } = api;
    let mut types = Types(types, BTreeMap::new());
    for &sender in &routes.senders {
        let plain = functions[sender.index()].clone();
        functions[sender.index()].usable = false;
        let flaws = [None, Some(Flaw::Body), Some(Flaw::Method)];
        let all = routes.routes.iter().enumerate().flat_map(|it| flaws.map(|flaw| (it, flaw)));
        for ((position, route), flaw) in all.filter(|_| plain.usable) {
            let parts = parts(route, flaw);
            let Route { method, path, choices, .. } = route;
            let key = format!("{} {method} {path} {parts:?} {choices:?} {flaw:?}", plain.key);
            let applies = match flaw {
                None => true,
                Some(Flaw::Body) => route.body.as_ref().is_some_and(|it| *it != Document::Raw),
                Some(Flaw::Method) => {
                    routes.find(&format!("GET {path}")).is_none()
                        && routes.routes.iter().position(|it| it.path == *path) == Some(position)
                }
            };
            if !applies || route.builders.is_empty() {
                continue;
            }
            let own = parts.iter().map(|it| types.param(it, route));
            let params = Vec::from_iter([plain.params[0].clone()].into_iter().chain(own));
            let limits = (0..route.limits.len()).filter(|_| flaw.is_none()).map(Some);
            for limit in [None].into_iter().chain(limits) {
                let id = FunctionId::new(functions.len());
                let limited = limit.map(|at| format!("{key} {:?}", route.limits[at]));
                let own = limited.unwrap_or(key.clone());
                if *keys.entry(own.clone()).or_insert(id) != id {
                    continue;
                }
                functions.push(Function {
                    key: own,
                    item: route.handler.or(route.builders.first().copied()),
                    params: params.clone(),
                    cost: 1 + u32::from(flaw.is_some() || limit.is_some()),
                    ..plain.clone()
                });
                routes.requests.insert(id, position);
                let (route, parts, limit) =
                    (route.clone(), parts.clone(), limit.map(|at| (at, keys[&key])));
                requests.insert(id, Request { sender, route, parts, flaw, limit });
            }
        }
    }
    requests
}

fn parts(route: &Route, flaw: Option<Flaw>) -> Vec<Part> {
    let mut parts =
        Vec::from_iter(route.parts().filter_map(Result::err).map(|it| Part::Segment(it.into())));
    if flaw == Some(Flaw::Method) {
        return parts;
    }
    match route.body.clone().filter(|_| flaw.is_none()) {
        Some(Document::Object(members)) => {
            parts.extend(members.into_iter().map(|(name, value)| Part::Member(name, value)));
        }
        other => parts.extend(other.map(Part::Body)),
    }
    parts.extend(route.query.iter().take(MOST_KEYS).cloned().map(Part::Query));
    parts.extend(route.headers.iter().take(MOST_KEYS).cloned().map(Part::Header));
    parts
}

/// They are apart from the subject's own, so that only literals fit.
struct Types<'a>(&'a mut Vec<Type>, BTreeMap<String, TypeId>);

impl Types<'_> {
    fn param(&mut self, part: &Part, route: &Route) -> Param {
        let chosen = |name: &String| route.choices.get(name).cloned().map(Document::OneOf);
        let (name, ty) = match part {
            Part::Segment(name) if let Some(it) = chosen(name) => (&**name, self.of(&it)),
            Part::Query(name) | Part::Header(name) if let Some(it) = chosen(name) => {
                (&**name, self.optional(|types| types.of(&it)))
            }
            Part::Segment(name) if name.to_lowercase().ends_with("id") => ("pathid", self.word(2)),
            Part::Segment(name) => (&**name, self.word(3)),
            Part::Member(name, document) => (&**name, self.of(document)),
            Part::Body(document) => ("body", self.of(document)),
            Part::Header(name) if Route::is_credential(name) => {
                (&**name, self.optional(|it| it.word(4)))
            }
            Part::Query(name) | Part::Header(name) => (&**name, self.seldom()),
        };
        Param::new(name, ty, Mode::Owned)
    }

    /// One with the first few of the variants of a word.
    fn word(&mut self, variants: usize) -> TypeId {
        let whole = |bits| Shape::Int { signed: false, bits, pointer_sized: false };
        let (text, number, index) =
            (self.enter(Shape::Text), self.of(&Document::Signed), self.enter(whole(8)));
        let all = [("text", text), ("number", number), ("earlier", index), ("bearer", index)];
        let variants = all.into_iter().take(variants).map(|(name, ty)| variant(name, [(name, ty)]));
        self.enter(Shape::Variants(variants.collect()))
    }

    /// A word that is mostly left out, so that a new request does not start with all that it may have.
    fn seldom(&mut self) -> TypeId {
        let present = variant("present", [("value", self.word(2))]);
        self.enter(Shape::Variants(vec![variant(ABSENT, []), present, variant("unset", [])]))
    }

    fn optional(&mut self, inner: impl FnOnce(&mut Self) -> TypeId) -> TypeId {
        let present = variant("present", [("value", inner(self))]);
        self.enter(Shape::Variants(vec![variant(ABSENT, []), present]))
    }

    fn of(&mut self, document: &Document) -> TypeId {
        let shape = match document {
            Document::Raw | Document::Text => Shape::Text,
            Document::Signed | Document::Unsigned => {
                Shape::Int { signed: *document == Document::Signed, bits: 32, pointer_sized: false }
            }
            Document::Float => Shape::Float { bits: 64 },
            Document::Flag => Shape::Bool,
            Document::OneOf(names) => {
                Shape::Variants(names.iter().map(|it| variant(it, [])).collect())
            }
            Document::Optional(inner) => return self.optional(|types| types.of(inner)),
            Document::List(element) => Shape::List { element: self.of(element), length: None },
            Document::Object(members) => {
                let fields =
                    Vec::from_iter(members.iter().map(|(name, it)| (&**name, self.of(it))));
                Shape::Variants(vec![variant("object", fields)])
            }
        };
        self.enter(shape)
    }

    fn enter(&mut self, shape: Shape) -> TypeId {
        *self.1.entry(format!("{shape:?}")).or_insert_with(|| {
            let name = "a part of a request".to_owned();
            self.0.push(Type { name, shape, literal: true, copied: true, ..Type::default() });
            TypeId::new(self.0.len() - 1)
        })
    }
}

fn variant<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, TypeId)>) -> Variant {
    let fields = fields.into_iter().map(|(name, ty)| Field { name: name.to_owned(), ty });
    Variant { name: name.to_owned(), fields: fields.collect(), complete: true }
}

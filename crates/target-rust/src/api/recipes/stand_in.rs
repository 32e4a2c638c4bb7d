//! Gives a client that takes a base URL a server on the loopback to talk to.

use testwright_model::Document;

use super::is_plain;
use crate::api::callable::{Callable, given_by};
use crate::api::documents::spell;
use crate::api::source::Source;
use crate::api::stubs::CALLS;
use crate::api::ty::{Head, STRING, Ty};
use crate::api::world::Template;
use crate::project::Unit;

const STAND_IN: &str = "self::StandIn";

const CLIENTS: [&str; 8] =
    ["attohttpc", "awc", "curl", "hyper", "isahc", "minreq", "reqwest", "ureq"];

/// So many of the subject's types are tried as the body of a reply.
const MOST_BODIES: usize = 12;

pub fn is_client(unit: &Unit) -> bool {
    CLIENTS.iter().any(|name| unit.extern_name(name).is_some())
}

/// The same call with the stand-in's URL for each text that its name shows to be one.
pub fn with_stand_in(way: &Callable) -> Option<Callable> {
    let mut changed = way.clone();
    for (name, ty) in &mut changed.inputs {
        let is_url =
            name.split('_').any(|it| matches!(it, "url" | "uri" | "endpoint")) || &**name == "base";
        match ty.referent().map_or(ty.key(), Ty::key) {
            _ if !is_url => {}
            STRING if ty.referent().is_none() => *ty = given_by(STAND_IN, ".url().to_owned()"),
            "url::Url" if ty.referent().is_none() => {
                *ty = given_by(STAND_IN, ".url().parse().unwrap()")
            }
            key if key == "str" || matches!(ty.head, Head::Param(_)) => {
                *ty = given_by(STAND_IN, ".url()")
            }
            _ => {}
        }
    }
    (changed.inputs != way.inputs).then_some(changed)
}

/// One for each of the usual statuses, and one for each type that the subject may decode.
pub fn makers(source: &Source) -> Vec<Callable> {
    let calls = ("calls".into(), Ty::plain(CALLS));
    let maker = |arguments: String, inputs: Vec<_>| {
        // A sample costs more than a literal, so that it stands only where it is decoded.
        let extra_cost = 2 * u32::from(inputs.len() == 1);
        let template =
            Template { extra_cost, ..Template::new(format!("?Self::replying({arguments})")) };
        Callable::helper("stand_in", template, inputs, Ty::plain(STAND_IN))
    };
    let mut count = 0;
    let mut sample = |leaf: &Document, name: &str| {
        count = count % 50 + 1;
        match leaf {
            Document::Signed | Document::Unsigned => (10 + count).to_string(),
            Document::Float => format!("{count}.5"),
            Document::Flag => "true".to_owned(),
            _ => serde_json::Value::from(format!("{name}-1")).to_string(),
        }
    };
    let bodies = source
        .deserialized()
        .take(MOST_BODIES)
        .map(|(_, it)| spell(&it, "value", Some(0), &mut sample));
    let bodies = bodies
        .filter(|it| is_plain(it) && !it.contains(['#', '$']))
        .flat_map(|it| [format!("[{it}]"), it]);
    let mut makers = Vec::from_iter(
        bodies.map(|it| maker(format!("200, r#\"{it}\"#, $0"), vec![calls.clone()])),
    );
    let body = ("body".into(), Ty::new(Head::Shared, vec![Ty::plain("str")]));
    makers.extend(
        [200, 401, 404, 429, 500]
            .map(|it| maker(format!("{it}, $0, $1"), vec![body.clone(), calls.clone()])),
    );
    makers
}

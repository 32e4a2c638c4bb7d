//! What is known of common libraries, one in each file. Those that serve HTTP are in `routes`.

mod clap;
mod serde;
mod stand_in;

use super::callable::Callable;
use super::source::Source;
use super::ty::{DEBUG, Name, RESULT, Ty, is_subject, last_segment};
use super::world::{Entry, Visibility, World};
use super::{stubs, table};
use crate::project::Unit;
pub use stand_in::{is_client, with_stand_in};

/// The type whose Debug text hides the body, and so shows no more than its status.
pub const RESPONSE: &str = "http::response::Response";

/// Lets tests name what the recipes need, without reading those crates.
pub fn install(world: &mut World, unit: &Unit) {
    table::add_supports(world, include_str!("stand_in.txt"));
    let known = [("clap", clap::PARSER), ("clap", clap::ERROR), ("serde_json", serde::ERROR)];
    for (name, key) in known.into_iter().filter(|(name, _)| unit.extern_name(name).is_some()) {
        let (own, target) = (Some(last_segment(key).into()), key.into());
        let entry = Entry { name: own, target, visibility: Visibility::Public };
        world.modules.entry(name.into()).or_default().entries.push(entry);
        let debug = stubs::plain_impl(&Ty::plain(key), Ty::bound(DEBUG, Vec::new()));
        world.impls.extend(key.ends_with("Error").then_some(debug));
    }
}

pub fn makers(world: &World, source: &Source, unit: &Unit) -> Vec<Callable> {
    let mut makers = stand_in::makers(source);
    if unit.extern_name("serde_json") == Some("serde_json") {
        makers.extend(serde::makers(world, source));
    }
    if unit.extern_name("clap").is_some() {
        makers.extend(clap::makers(world, source, &unit.package.name));
    }
    makers
}

/// The subject's one type of this name.
fn key_of<'w>(world: &'w World, name: &syn::Ident) -> Option<&'w Name> {
    let mut keys = world.types.keys().filter(|key| is_subject(key) && name == last_segment(key));
    keys.next().filter(|_| keys.next().is_none())
}

/// One that gives a `Result` of the type with this key.
fn fallible(key: &Name, error: &str, maker: Callable) -> Callable {
    let output = Ty::named(RESULT, vec![Ty::plain(key), Ty::plain(error)]);
    Callable { key: format!("{key} {}", maker.key), output, ..maker }
}

/// Whether a text can stand in a template as it is.
fn is_plain(text: &str) -> bool {
    !text.contains(['?', '«', '»', '§']) && !text.replace("$$", "").contains("\"$")
}

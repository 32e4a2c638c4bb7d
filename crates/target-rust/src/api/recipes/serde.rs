//! Makes a struct with private fields as its users do, from JSON.

use testwright_model::Document;

use super::{fallible, is_plain, key_of};
use crate::api::callable::Callable;
use crate::api::documents::spell;
use crate::api::source::Source;
use crate::api::ty::{Head, Ty};
use crate::api::world::{Template, World};

pub const ERROR: &str = "serde_json::error::Error";

/// So many variants of a member's enum are tried.
const MOST_CHOICES: usize = 4;

pub fn makers(world: &World, source: &Source) -> Vec<Callable> {
    let mut makers: Vec<Callable> = Vec::new();
    for (record, document) in source.deserialized() {
        let is_open = record.fields.iter().all(|it| matches!(it.vis, syn::Visibility::Public(_)));
        let Some(key) = key_of(world, &record.ident).filter(|_| !is_open) else { continue };
        for choice in [None].into_iter().chain((0..MOST_CHOICES).map(Some)) {
            let mut inputs = Vec::new();
            let json = spell(&document, "value", choice, &mut |leaf, name| {
                inputs.push((heck::AsSnakeCase(name).to_string().into(), hole(leaf)));
                format!("${}", inputs.len() - 1)
            });
            let text = format!("serde_json::from_value::<?Whole>(«serde_json::json»!({json}))");
            let template = Template { extra_cost: 1, ..Template::new(text) };
            let maker = fallible(
                key,
                ERROR,
                Callable::helper("from_json", template, inputs, Ty::plain(key)),
            );
            if is_plain(&json) && makers.iter().all(|known| known.key != maker.key) {
                makers.push(maker);
            }
        }
    }
    makers
}

/// A number in the macro has no suffix, so it has to fit an `i32`.
fn hole(leaf: &Document) -> Ty {
    match leaf {
        Document::Signed => Ty::plain("i32"),
        Document::Unsigned => Ty::plain("u16"),
        Document::Float => Ty::plain("f64"),
        Document::Flag => Ty::plain("bool"),
        _ => Ty::new(Head::Shared, vec![Ty::plain("str")]),
    }
}

//! Makes a struct that derives clap's `Parser` as its users do, from arguments.

use heck::ToKebabCase;
use syn::ext::IdentExt;

use super::{fallible, is_plain, key_of};
use crate::api::callable::{Callable, temporary_path};
use crate::api::source::{Source, name_and_arguments, settings};
use crate::api::ty::{Head, Name, Ty};
use crate::api::world::{Template, World};

pub const PARSER: &str = "clap::Parser";
pub const ERROR: &str = "clap::Error";

const ATTRIBUTES: [&str; 3] = ["arg", "command", "clap"];
const DEEPEST: usize = 3;

#[derive(Clone)]
enum Word {
    Fixed(String),
    Value(Name, Ty),
}

type Line = Vec<Word>;

/// One with only what is required, and one for each further option and each subcommand.
pub fn makers(world: &World, source: &Source, program: &str) -> Vec<Callable> {
    let mut makers = Vec::new();
    for record in
        source.records.iter().filter(|it| settings(&it.attrs, &["derive"]).contains_key("Parser"))
    {
        let Some(key) = key_of(world, &record.ident) else { continue };
        for line in lines(source, &record.fields, DEEPEST) {
            let (mut inputs, mut words) = (Vec::new(), vec![format!("{program:?}")]);
            for word in line {
                words.push(match word {
                    Word::Fixed(text) => format!("{text:?}"),
                    Word::Value(name, ty) => {
                        inputs.push((name, ty));
                        format!("${}", inputs.len() - 1)
                    }
                });
            }
            let words = words.join(", ");
            let template = Template {
                traits: vec![PARSER.into()],
                ..Template::new(format!("?Self::try_parse_from([{words}])"))
            };
            let maker = Callable::helper("from_arguments", template, inputs, Ty::plain(key));
            makers.extend(is_plain(&words).then(|| fallible(key, ERROR, maker)));
        }
    }
    makers
}

/// The first has the first way of each field, and each other differs from it in one field.
fn lines(source: &Source, fields: &syn::Fields, depth: usize) -> Vec<Line> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| settings(&field.attrs, &ATTRIBUTES).contains_key("subcommand"));
    let all =
        Vec::from_iter(fields.iter().map(|it| ways(source, it, depth)).filter(|it| !it.is_empty()));
    let with = |varied: usize, way: usize| {
        all.iter()
            .enumerate()
            .flat_map(|(at, ways)| ways[if at == varied { way } else { 0 }].clone())
            .collect()
    };
    let others =
        all.iter().enumerate().flat_map(|(at, ways)| (1..ways.len()).map(move |way| (at, way)));
    [(0, 0)].into_iter().chain(others).map(|(at, way)| with(at, way)).collect()
}

/// The ways to give one field. The first is empty unless it is required.
fn ways(source: &Source, field: &syn::Field, depth: usize) -> Vec<Line> {
    let (own, name) = (
        settings(&field.attrs, &ATTRIBUTES),
        field.ident.as_ref().map(|it| it.unraw().to_string()),
    );
    let (outer, arguments) = name_and_arguments(&field.ty);
    let inner = arguments.first().map_or(outer.clone(), |it| name_and_arguments(it).0);
    let variants = source.enums.iter().find(|it| it.ident == inner).map(|it| &it.variants);
    let below =
        |fields| depth.checked_sub(1).map(|depth| lines(source, fields, depth)).unwrap_or_default();
    let word = |variant: &syn::Variant| Word::Fixed(variant.ident.to_string().to_kebab_case());
    let given: Vec<Line> = match name {
        _ if own.contains_key("skip") => return Vec::new(),
        Some(_) if own.contains_key("subcommand") => {
            let variants = variants.into_iter().flatten();
            variants
                .flat_map(|it| {
                    below(&it.fields).into_iter().map(move |rest| [vec![word(it)], rest].concat())
                })
                .collect()
        }
        Some(name) if !own.contains_key("flatten") => {
            let or = |given: &String, usual: String| {
                if given.is_empty() { usual } else { given.clone() }
            };
            let long = own.get("long").map(|it| format!("--{}", or(it, name.to_kebab_case())));
            let short =
                own.get("short").map(|it| format!("-{}", or(it, name.chars().take(1).collect())));
            let option = Vec::from_iter(long.or(short).map(Word::Fixed));
            let values = match (&*inner, variants) {
                ("bool", _) => vec![Vec::new()],
                (_, Some(variants)) => variants.iter().map(|it| vec![word(it)]).collect(),
                ("PathBuf", _) => {
                    vec![vec![Word::Value(name.as_str().into(), temporary_path(&name))]]
                }
                _ => vec![vec![Word::Value(
                    name.into(),
                    Ty::new(Head::Shared, vec![Ty::plain("str")]),
                )]],
            };
            values.into_iter().map(|value| [option.clone(), value].concat()).collect()
        }
        _ => {
            return source
                .records
                .iter()
                .find(|it| it.ident == inner)
                .map(|it| below(&it.fields))
                .unwrap_or_default();
        }
    };
    let is_optional = ["Option", "Vec", "bool"].contains(&&*outer) && !own.contains_key("required")
        || own.keys().any(|key| key.starts_with("default_value"));
    is_optional.then(Vec::new).into_iter().chain(given).collect()
}

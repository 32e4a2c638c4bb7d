//! Describes the JSON that serde reads into a type.

use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase,
    ToUpperCamelCase,
};
use syn::ext::IdentExt;
use syn::{Attribute, Ident, Type};
use testwright_model::Document;

use super::source::{Source, name_and_arguments, settings};

const DEEPEST: usize = 5;

/// What the types of some common crates are written as.
const SAMPLES: [(&str, &str); 5] = [
    ("Uuid", "3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c"),
    ("DateTime", "2020-03-14T09:30:00Z"),
    ("NaiveDateTime", "2020-03-14T09:30:00"),
    ("NaiveDate", "2020-03-14"),
    ("Url", "https://example.test/"),
];

impl Source {
    pub fn document(&self, ty: &Type) -> Option<Document> {
        self.within(ty, DEEPEST)
    }

    /// Each struct that derives `Deserialize` and has no type parameter, with its document.
    pub fn deserialized(&self) -> impl Iterator<Item = (&syn::ItemStruct, Document)> {
        self.records.iter().filter_map(|record| {
            let (name, derives) = (&record.ident, settings(&record.attrs, &["derive"]));
            let is_one = derives.contains_key("Deserialize") && record.generics.params.is_empty();
            Some((record, self.document(&syn::parse_quote!(#name)).filter(|_| is_one)?))
        })
    }

    fn within(&self, ty: &Type, depth: usize) -> Option<Document> {
        let (name, arguments) = name_and_arguments(ty);
        let inner = |ty: &Type| self.within(ty, depth.checked_sub(1)?);
        let last = || inner(arguments.last()?);
        let record = self.records.iter().find(|it| it.ident == name);
        Some(match &*name {
            "String" | "str" | "char" | "PathBuf" | "Value" => Document::Text,
            "bool" => Document::Flag,
            "f32" | "f64" => Document::Float,
            "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => Document::Signed,
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => Document::Unsigned,
            "Box" | "Arc" | "Cow" => last()?,
            "Option" => Document::Optional(last()?.into()),
            "Vec" | "VecDeque" | "HashSet" | "BTreeSet" => Document::List(last()?.into()),
            "HashMap" | "BTreeMap" => Document::Object(vec![("key".to_owned(), last()?)]),
            _ if let Some(syn::Fields::Unnamed(fields)) = record.map(|it| &it.fields) => {
                inner(&fields.unnamed.first()?.ty)?
            }
            _ if let Some(record) = record => members(record, &inner),
            _ if let Some(variants) = self.enums.iter().find(|it| it.ident == name) => {
                let plain = variants.variants.iter().filter(|it| it.fields.is_empty());
                let names =
                    Vec::from_iter(plain.map(|it| renamed(&it.ident, &it.attrs, &variants.attrs)));
                Document::OneOf(Some(names).filter(|it| !it.is_empty())?)
            }
            _ => Document::OneOf(vec![SAMPLES.iter().find(|it| it.0 == name)?.1.to_owned()]),
        })
    }
}

fn members(record: &syn::ItemStruct, document: &dyn Fn(&Type) -> Option<Document>) -> Document {
    let mut members = Vec::new();
    for (field, name) in record.fields.iter().filter_map(|it| Some((it, it.ident.as_ref()?))) {
        let (own, name) =
            (settings(&field.attrs, &["serde"]), renamed(name, &field.attrs, &record.attrs));
        match document(&field.ty)
            .filter(|_| !own.keys().any(|it| it == "skip" || it == "skip_deserializing"))
        {
            Some(Document::Object(inner)) if own.contains_key("flatten") => members.extend(inner),
            Some(value)
                if own.contains_key("default") && !matches!(value, Document::Optional(_)) =>
            {
                members.push((name, Document::Optional(value.into())));
            }
            value => members.extend(value.map(|value| (name, value))),
        }
    }
    Document::Object(members)
}

fn renamed(name: &Ident, own: &[Attribute], of_owner: &[Attribute]) -> String {
    let name = name.unraw().to_string();
    settings(own, &["serde"]).remove("rename").unwrap_or(
        match settings(of_owner, &["serde"]).get("rename_all").map(String::as_str) {
            Some("lowercase") => name.to_lowercase(),
            Some("UPPERCASE") => name.to_uppercase(),
            Some("camelCase") => name.to_lower_camel_case(),
            Some("PascalCase") => name.to_upper_camel_case(),
            Some("snake_case") => name.to_snake_case(),
            Some("kebab-case") => name.to_kebab_case(),
            Some("SCREAMING_SNAKE_CASE") => name.to_shouty_snake_case(),
            Some("SCREAMING-KEBAB-CASE") => name.to_shouty_kebab_case(),
            _ => name,
        },
    )
}

/// Writes a document as JSON. Of each choice it takes the one at `choice`, and with `None` the first
/// and no optional member. `leaf` writes a plain value, given the name of its member.
pub fn spell(
    document: &Document,
    name: &str,
    choice: Option<usize>,
    leaf: &mut dyn FnMut(&Document, &str) -> String,
) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match document {
        Document::OneOf(names) => quoted(&names[choice.unwrap_or(0) % names.len()]),
        Document::Optional(inner) => spell(inner, name, choice, leaf),
        Document::List(element) => format!("[{}]", spell(element, name, choice, leaf)),
        Document::Object(members) => {
            let given = members
                .iter()
                .filter(|it| choice.is_some() || !matches!(it.1, Document::Optional(_)));
            let members = given
                .map(|(name, it)| format!("{}: {}", quoted(name), spell(it, name, choice, leaf)));
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
        plain => leaf(plain, name),
    }
}

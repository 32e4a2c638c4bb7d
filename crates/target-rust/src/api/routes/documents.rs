//! Describes the JSON that serde reads into a type.

use std::collections::BTreeMap;

use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase,
    ToUpperCamelCase,
};
use syn::ext::IdentExt;
use syn::{Attribute, GenericArgument, Ident, PathArguments, Type};
use testwright_model::Document;

use crate::api::source::{Source, last_name};

const DEEPEST: usize = 5;

/// What the types of some common crates are written as.
const SAMPLES: [(&str, &str); 5] = [
    ("Uuid", "3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c"),
    ("DateTime", "2020-03-14T09:30:00Z"),
    ("NaiveDateTime", "2020-03-14T09:30:00"),
    ("NaiveDate", "2020-03-14"),
    ("Url", "https://example.test/"),
];

type Settings = BTreeMap<String, String>;

impl Source {
    pub fn document(&self, ty: &Type) -> Option<Document> {
        self.within(ty, DEEPEST)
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

/// The last name of a type's path, and the types in its brackets.
pub fn name_and_arguments(ty: &Type) -> (String, Vec<&Type>) {
    let segment = match ty {
        Type::Reference(reference) => return name_and_arguments(&reference.elem),
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let arguments = segment.into_iter().filter_map(|it| match &it.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    let types = arguments
        .flatten()
        .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None });
    (segment.map(|it| it.ident.to_string()).unwrap_or_default(), types.collect())
}

fn members(record: &syn::ItemStruct, document: &dyn Fn(&Type) -> Option<Document>) -> Document {
    let mut members = Vec::new();
    for (field, name) in record.fields.iter().filter_map(|it| Some((it, it.ident.as_ref()?))) {
        let (own, name) = (settings(&field.attrs), renamed(name, &field.attrs, &record.attrs));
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
    settings(own).remove("rename").unwrap_or(
        match settings(of_owner).get("rename_all").map(String::as_str) {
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

/// Those in `#[serde(…)]`, up to one of another form than `key` or `key = "text"`.
fn settings(attributes: &[Attribute]) -> Settings {
    let mut settings = Settings::new();
    for attribute in attributes.iter().filter(|it| it.path().is_ident("serde")) {
        _ = attribute.parse_nested_meta(|meta| {
            let value = meta.value().ok().map(|it| it.parse::<syn::LitStr>()).transpose()?;
            settings.insert(last_name(&meta.path), value.map(|it| it.value()).unwrap_or_default());
            Ok(())
        });
    }
    settings
}

//! The values that a function may return at once, judged by how its result type is spelt.
//!
//! A wrong guess costs nothing but that mutant, which the compiler refuses.

use quote::ToTokens;
use syn::{Block, GenericArgument, PathArguments, ReturnType, Signature, Type};

use super::rewrite::SWITCHES;
use super::sites::{Alternative, words};

/// Nested types would otherwise multiply their values.
const MOST_VALUES: usize = 4;

/// `Default::default()` is likely to call these, and then never to return.
const CONSTRUCTORS: [&str; 2] = ["default", "new"];

const TEXT: &str = "\"xyzzy\"";

pub fn alternatives(signature: &Signature, body: &Block) -> Vec<Alternative> {
    let values = match &signature.output {
        ReturnType::Default => vec![Value::plain("()")],
        // The first `return` would decide which type is hidden.
        ReturnType::Type(_, ty) if words(ty.to_token_stream()).contains(&"impl".to_owned()) => {
            Vec::new()
        }
        ReturnType::Type(..) if CONSTRUCTORS.iter().any(|name| signature.ident == name) => {
            Vec::new()
        }
        // What is left of a builder's setter when it does nothing.
        ReturnType::Type(_, ty) if signature.receiver().is_some_and(|it| it.ty == *ty) => {
            vec![Value::plain("self")]
        }
        ReturnType::Type(_, ty) => values(ty),
    };
    let written = body.to_token_stream().to_string().replace(' ', "");
    let is_new = |value: &Value| written != format!("{{{}}}", value.shown.replace(' ', ""));
    let alternative = |Value { code, shown }| Alternative {
        code,
        change: format!("return `{shown}` from `{}` at once", signature.ident),
    };
    values.into_iter().filter(is_new).take(MOST_VALUES).map(alternative).collect()
}

/// An expression, and how it would be written where std's prelude is at hand.
#[derive(Clone)]
struct Value {
    code: String,
    shown: String,
}

impl Value {
    fn plain(text: &str) -> Self {
        Self { code: text.to_owned(), shown: text.to_owned() }
    }

    fn default_as(shown: &str) -> Self {
        Self { code: format!("{SWITCHES}::default()"), shown: shown.to_owned() }
    }

    /// Each pattern has `_` where this value goes.
    fn inside(&self, code: &str, shown: &str) -> Self {
        Self { code: code.replace('_', &self.code), shown: shown.replace('_', &self.shown) }
    }
}

fn values(ty: &Type) -> Vec<Value> {
    match ty {
        Type::Paren(inner) => values(&inner.elem),
        Type::Path(path) => path.path.segments.last().map_or_else(Vec::new, of_named),
        Type::Tuple(tuple) => of_tuple(tuple.elems.iter().map(values).collect()),
        Type::Array(_) => vec![Value::default_as("Default::default()")],
        Type::Reference(reference) => match &*reference.elem {
            Type::Path(path) if path.path.is_ident("str") => plain(&["\"\"", TEXT]),
            Type::Slice(slice) => {
                let single = wrapped(values(&slice.elem), &format!("{SWITCHES}::leak(_)"), "&[_]");
                [vec![Value::default_as("&[]")], single].concat()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn of_named(segment: &syn::PathSegment) -> Vec<Value> {
    let inner = || match &segment.arguments {
        PathArguments::AngleBracketed(list) => {
            list.args.iter().find_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(values(ty)),
                _ => None,
            })
        }
        _ => None,
    };
    let fallback = || vec![Value::default_as("Default::default()")];
    match segment.ident.to_string().as_str() {
        "bool" => plain(&["true", "false"]),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => plain(&["0", "1"]),
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => plain(&["0", "1", "-1"]),
        "f32" | "f64" => plain(&["0.0", "1.0", "-1.0"]),
        "String" => plain(&["\"\".into()", &format!("{TEXT}.into()")]),
        "Option" => {
            [plain(&["None"]), wrapped(inner().unwrap_or_default(), "Some(_)", "Some(_)")].concat()
        }
        "Vec" => {
            let single =
                wrapped(inner().unwrap_or_default(), &format!("{SWITCHES}::one(_)"), "vec![_]");
            [vec![Value::default_as("vec![]")], single].concat()
        }
        name if name.ends_with("Result") => {
            wrapped(inner().unwrap_or_else(fallback), "Ok(_)", "Ok(_)")
        }
        _ => fallback(),
    }
}

/// The first value of each part together, then the second, and so on.
fn of_tuple(parts: Vec<Vec<Value>>) -> Vec<Value> {
    let tuple = |position: usize| {
        let chosen = parts.iter().map(|values| values.get(position).or(values.last()));
        let chosen: Vec<&Value> = chosen.collect::<Option<_>>()?;
        let (code, shown): (Vec<&str>, Vec<&str>) =
            chosen.iter().map(|one| (&*one.code, &*one.shown)).unzip();
        Some(Value {
            code: format!("({})", code.join(", ")),
            shown: format!("({})", shown.join(", ")),
        })
    };
    (0..parts.iter().map(Vec::len).max().unwrap_or(1)).filter_map(tuple).collect()
}

fn plain(texts: &[&str]) -> Vec<Value> {
    texts.iter().copied().map(Value::plain).collect()
}

fn wrapped(values: Vec<Value>, code: &str, shown: &str) -> Vec<Value> {
    values.iter().map(|value| value.inside(code, shown)).collect()
}

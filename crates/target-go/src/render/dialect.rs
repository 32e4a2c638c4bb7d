//! Tells the author how Go names, compares and nests things.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use testwright_author::{
    self as author, Claim, Collection, Dialect, Expr, Habits, Manner, Named, Nature,
};
use testwright_model::{Api, FunctionId, TypeId, Value};

use super::Printer;
use super::statements::Writer;
use super::values::{MOST_USUAL_BYTES, Speller, as_text};
use crate::catalog::{Form, Kind};
use crate::source;

/// A longer literal is checked part by part.
const LONGEST_LITERAL: usize = 220;

/// Tests and their tables use these themselves.
const OWN_NAMES: [&str; 7] = ["t", "tt", "tests", "title", "want", "ok", "err"];

impl Dialect for Printer<'_> {
    fn api(&self) -> &Api {
        self.api
    }

    fn habits(&self) -> Habits {
        Habits {
            least_rows: 2,
            result: "got",
            absent: "nil",
            most_fields: [4, 2],
            ..Habits::default()
        }
    }

    fn manner(&self, id: FunctionId) -> Manner {
        let function = &self.catalog[id];
        let is_scalar = !function.pointer && self.catalog.types[function.value].kind.is_scalar();
        let is_name = function.template.chars().all(|c| c.is_alphanumeric() || "._".contains(c))
            && !function.loose
            && !function.pointer;
        let form = match function.form {
            _ if function.gives_mock() => author::Form::Call,
            Form::Call | Form::Access | Form::Statement | Form::Assert => author::Form::Call,
            Form::Constant if is_scalar || is_name => author::Form::Constant,
            Form::Pure | Form::Closure | Form::Constant => author::Form::Pure,
            Form::Composite => author::Form::Record,
            Form::Setter => author::Form::Setter,
            Form::Convert | Form::Part | Form::Variable => author::Form::Alias,
        };
        let label = match function.role {
            Some(testwright_model::Role::Answer) if !function.label.ends_with(" Fails") => "",
            Some(testwright_model::Role::Replace) => {
                self.catalog.types[function.value].noun.trim_end_matches("Mock")
            }
            _ => &function.label,
        };
        Manner {
            label: label.to_owned(),
            form,
            is_method: function.template.starts_with("$0."),
            // Several results cannot stand within an expression.
            needs_variable: function.errs || function.results.len() > 1,
            fields: self.fields(function).map(str::to_owned).collect(),
            stays_in_test: self.catalog.constrained_by(function).is_some(),
            ..Manner::default()
        }
    }

    fn nature(&self, ty: TypeId) -> Nature {
        let Some(ty) = self.catalog.types.get(ty.index()) else { return Nature::default() };
        let is_private = |at: &usize| {
            ty.kind == Kind::Struct && !ty.fields[*at].name.starts_with(char::is_uppercase)
        };
        let is_vague = ty.noun.starts_with("value") || ty.kind == Kind::Tuple;
        Nature {
            noun: if is_vague { String::new() } else { ty.noun.clone() },
            collection: if ty.kind == Kind::Map { Collection::Map } else { Collection::Sequence },
            can_be_returned: ty.nameable && ty.kind != Kind::Tuple,
            has_name: ty.nameable && ty.kind != Kind::Tuple,
            is_comparable: ty.nameable && !matches!(ty.kind, Kind::Tuple | Kind::Handle),
            private_fields: (0..ty.fields.len()).filter(is_private).collect(),
        }
    }

    fn claim(&self, id: TypeId, value: &Value) -> Option<Claim> {
        let ty = self.catalog.types.get(id.index())?;
        let speller = Speller { catalog: self.catalog, takes_any_float: ty.kind.is_scalar() };
        let equal = |longest: usize| {
            speller.spell(id.index(), value).filter(|want| want.typed.len() <= longest)?;
            Some(Claim::Equals(Expr::expected(id, value)))
        };
        match (ty.kind, value) {
            (Kind::Error, _) => Some(match value.parts() {
                [Value::Text(message)] => Claim::Says(Expr::Text(message.clone())),
                _ => equal(usize::MAX).unwrap_or(Claim::NotNull),
            }),
            (Kind::Bytes, Value::Bytes(bytes)) if ty.length.is_none() => match as_text(bytes) {
                Some(text) => Some(Claim::Says(Expr::Text(text.to_owned()))),
                None => {
                    equal(if bytes.len() > MOST_USUAL_BYTES { usize::MAX } else { LONGEST_LITERAL })
                }
            },
            (Kind::Struct | Kind::List | Kind::Map, _) if value.parts().is_empty() => None,
            (Kind::Struct, _) if self.catalog.is_reply(id.index()) => None,
            (kind, _) => equal(if kind.is_scalar() { usize::MAX } else { LONGEST_LITERAL }),
        }
    }

    fn write(&self, expr: &Expr) -> String {
        Writer::for_reading(self).value(expr).text.replace(".\n", ".")
    }

    fn identifier(&self, named: Named, words: &str) -> Option<String> {
        let camel = words.to_upper_camel_case();
        let name = match named {
            Named::Variable if words == "error" => "gotErr".to_owned(),
            Named::Skeleton(item) => return Some(stem(&self.api[item].name) + "_Cases"),
            Named::Variable | Named::Column => words.to_lower_camel_case(),
            Named::Expectation => format!("want{}", camel.replace("Error", "Err")),
            Named::Fixture => format!("newTest{camel}"),
            Named::Group => format!("Test{camel}"),
            Named::Law => format!("TestLaw_{camel}"),
            Named::Test(id) => {
                let function = &self.catalog[id];
                let stem =
                    stem(function.item.map_or(&function.label, |it| &self.catalog.items[it].name));
                if camel.is_empty() { stem } else { format!("{stem}_{camel}") }
            }
        };
        let is_field = matches!(named, Named::Expectation | Named::Column);
        let is_taken = named == Named::Variable && OWN_NAMES.contains(&&*name)
            || named == Named::Column && name.starts_with("want")
            || !is_field && self.catalog.reserved.contains(&name)
            || source::is_keyword(&name)
            || source::is_predeclared(&name);
        (!is_taken && name.starts_with(char::is_alphabetic)).then_some(name)
    }
}

/// `go test` takes no function for a test whose name goes on in lower case.
fn stem(item: &str) -> String {
    let gap = if item.starts_with(char::is_uppercase) { "" } else { "_" };
    format!("Test{gap}{}", item.replace('.', "_"))
}

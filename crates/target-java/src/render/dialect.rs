//! Tells the author how Java names, compares and nests things.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use testwright_author::{
    self as author, Claim, Collection, Dialect, Expr, Habits, Manner, Named, Nature,
};
use testwright_model::{Api, FunctionId, ItemId, Role, TypeId, Value};

use super::Printer;
use super::checks::MESSAGE;
use super::expressions::Place;
use super::statements::Writer;
use crate::catalog::{Form, Kind};

/// A longer collection is checked part by part.
const LONGEST_LITERAL: usize = 220;

/// The language's own words, the roots of packages, and what tests use themselves.
const RESERVED: &str = "abstract assert boolean break byte case catch char class const continue \
    default do double else enum extends false final finally float for goto if implements import \
    instanceof int interface long native new null package private protected public return short \
    static strictfp super switch synchronized this throw throws transient true try void volatile \
    while yield java javax com org folder";

/// A test of one of these names would override a method, or hide one that it calls.
const INHERITED: &str =
    "toString hashCode equals clone finalize getClass wait notify notifyAll fail toList";

pub fn is_reserved(name: &str) -> bool {
    RESERVED.split_whitespace().any(|it| it == name)
}

impl Dialect for Printer<'_> {
    fn api(&self) -> &Api {
        self.api
    }

    fn habits(&self) -> Habits {
        Habits { absent: "null", declares_failures: false, ..Habits::default() }
    }

    fn file_of(&self, item: ItemId) -> &str {
        &self.api[item].span.file
    }

    fn manner(&self, id: FunctionId) -> Manner {
        let function = &self.catalog[id];
        let verdicts = match function.role {
            Some(Role::SameHash) => Some(["agrees_for_equal_values", "differs_for_other_values"]),
            _ => None,
        };
        // A router's mocks are fields, which a second case or a fixture would share.
        let is_router = function.is_router;
        Manner {
            needs_variable: is_router,
            stays_in_test: is_router,
            ends_the_test: is_router,
            label: function.label.clone(),
            form: match function.form {
                Form::Call => author::Form::Call,
                Form::Pure | Form::Lambda => author::Form::Pure,
                Form::Constant => author::Form::Constant,
                Form::Conversion => author::Form::Alias,
            },
            is_method: function.template.starts_with("$0."),
            mentions: function.mentions.clone(),
            verdicts,
            ..Manner::default()
        }
    }

    fn nature(&self, ty: TypeId) -> Nature {
        let Some(ty) = self.catalog.types.get(ty.index()) else { return Nature::default() };
        let has_name = !matches!(ty.kind, Kind::Void | Kind::Error);
        Nature {
            noun: match &*ty.noun {
                "value" => String::new(),
                // The parameter that takes it has a better word.
                "List" | "Collection" | "Iterable" => self.habits().result.to_owned(),
                noun => noun.to_owned(),
            },
            collection: match ty.kind {
                Kind::Set => Collection::Set,
                Kind::Map => Collection::Map,
                _ => Collection::Sequence,
            },
            can_be_returned: has_name,
            has_name,
            is_comparable: has_name,
            private_fields: Vec::new(),
        }
    }

    fn claim(&self, ty: TypeId, value: &Value) -> Option<Claim> {
        let kind = self.catalog.types.get(ty.index())?.kind;
        let is_short = |text: String| text.len() <= LONGEST_LITERAL || value.parts().len() < 2;
        match kind {
            Kind::Void => None,
            Kind::Error => Some(Claim::Equals(Expr::expected(ty, value))),
            _ if self.expected(ty, value).is_some_and(is_short) => {
                Some(Claim::Equals(Expr::expected(ty, value)))
            }
            Kind::Optional => Some(Claim::Matches(value.clone())),
            _ if self.api.routes.senders.iter().any(|it| self.catalog[*it].value == ty)
                || self.catalog.functions.iter().any(|it| it.verifies && it.value == ty) =>
            {
                Some(Claim::Matches(value.clone()))
            }
            _ => None,
        }
    }

    fn write(&self, expr: &Expr) -> String {
        Writer::new(self).value(expr, Place::Alone)
    }

    fn identifier(&self, named: Named, words: &str) -> Option<String> {
        // Every test expects something.
        let ascii =
            words.replace(|it: char| !it.is_ascii(), "").replace("gives_the_expected_text", "");
        let (camel, lower) = (ascii.to_upper_camel_case(), ascii.to_lower_camel_case());
        let is_among = |list: &str, name: &str| list.split_whitespace().any(|it| it == name);
        let name = match named {
            Named::Group if words.starts_with("new_") => format!("constructor{}", &camel[3..]),
            Named::Variable | Named::Column | Named::Group => lower,
            Named::Expectation if camel == "Error" => MESSAGE.to_owned(),
            Named::Expectation => format!("expected{camel}"),
            Named::Fixture if words.contains("_with_") || words.contains("_from_") => lower,
            Named::Fixture => format!("new{camel}"),
            Named::Law => format!("law{camel}"),
            Named::Skeleton(item) => {
                let types = self.api[item].signature.replace("[]", " array").to_upper_camel_case();
                format!("{}{types}Cases", self.stem(item))
            }
            Named::Test(id) => {
                let label = || self.catalog[id].label.to_lower_camel_case();
                let item = self.api[id].item.filter(|_| !self.catalog[id].is_named_by_label);
                // The label of a command line has its options, and so says that they are on.
                let is_said = item.is_none() && self.catalog[id].label.contains("_with_");
                let camel =
                    if is_said && camel.starts_with("When") { String::new() } else { camel };
                let stem = item.map_or_else(label, |item| self.stem(item));
                match camel.is_empty() && (is_among(INHERITED, &stem) || stem.starts_with("assert"))
                {
                    true => format!("test{}", stem.to_upper_camel_case()),
                    false => stem + &camel,
                }
            }
        };
        match (name.starts_with(char::is_alphabetic), named) {
            (true, _) => (!is_reserved(&name)).then_some(name),
            (false, Named::Variable | Named::Column) => None,
            (false, _) => Some(format!("test{name}")),
        }
    }
}

impl Printer<'_> {
    /// The name of an item within the file of its tests, which says the outermost class.
    fn stem(&self, item: ItemId) -> String {
        let item = &self.api[item];
        let outermost = std::path::Path::new(&item.span.file).file_stem().unwrap_or_default();
        let mut parts = Vec::from_iter(item.name.split('.').skip_while(|part| *part == outermost));
        let method = parts
            .pop()
            .filter(|it| *it != "new")
            .unwrap_or("constructor")
            .trim_start_matches(['_', '$']);
        match parts.last() {
            Some(owner) if owner.ends_with("Builder") => {
                "builder".to_owned() + &method.to_upper_camel_case()
            }
            Some(owner) => owner.to_lower_camel_case() + &method.to_upper_camel_case(),
            None if method.starts_with(char::is_uppercase) => method.to_lower_camel_case(),
            None => method.to_owned(),
        }
    }
}

//! Tells the author how Rust names, compares and nests things.

use heck::ToSnakeCase;
use testwright_author::{self as author, Claim, Collection, Dialect, Expr, Manner, Named, Nature};
use testwright_model::law::Law;
use testwright_model::{Api, Function, FunctionId, Item, ItemId, Shape, TypeId, Value};

use super::{Expression, FAILING_WRITER, HASH, Printer, without_paths};
use crate::catalog::{Form, ListKind};
use crate::code::Code;

/// Shorter names of variables say too little, and closures use them.
const LEAST_LENGTH: usize = 3;

const VERDICTS: [(&str, [&str; 2]); 2] = [
    (HASH, ["is_equal", "differs"]),
    (FAILING_WRITER, ["propagates_write_errors", "hides_write_errors"]),
];

impl Dialect for Printer<'_> {
    fn api(&self) -> &Api {
        &self.catalog.api
    }

    fn habits(&self) -> author::Habits {
        author::Habits { lists_calls: true, shadows: true, ..author::Habits::default() }
    }

    fn manner(&self, function: FunctionId) -> Manner {
        let syntax = self.syntax(function);
        let imported = syntax.expression.paths().filter_map(|path| path.rsplit("::").next());
        let verdicts = VERDICTS.iter().find(|(helper, _)| syntax.expression.0.starts_with(helper));
        let described = &self.catalog.api[function];
        let is_constant = described.params.is_empty()
            && described.item.is_none()
            && !syntax.expression.0.contains(['(', '{', '!', '|']);
        // Whatever is made from its path or its URL needs it for as long as the test runs.
        let must_last = ["«self::TempFolder»", "«self::StandIn»", "«std::net::TcpListener»::bind"]
            .iter()
            .any(|it| syntax.expression.0.starts_with(it));
        let sets_variables = syntax.expression.0.starts_with(crate::api::HAS_VARIABLES);
        Manner {
            form: match described.role {
                Some(testwright_model::Role::Handle) => author::Form::Alias,
                _ if is_constant => author::Form::Constant,
                _ => author::Form::Call,
            },
            label: syntax.label.clone(),
            is_method: syntax.expression.0.starts_with("$0."),
            needs_variable: syntax.drops_the_rest || must_last || sets_variables,
            ends_the_test: sets_variables,
            mentions: imported.map(str::to_owned).collect(),
            stays_in_test: must_last
                || sets_variables
                || !self.catalog.conditions_of_call(function).is_empty(),
            verdicts: verdicts.map(|(_, words)| *words),
            ..Manner::default()
        }
    }

    fn nature(&self, ty: TypeId) -> Nature {
        let collection = match self.catalog.types[ty.index()].form {
            Form::List { kind: ListKind::Set { .. }, .. } => Collection::Set,
            Form::List { kind: ListKind::Map { .. }, .. } => Collection::Map,
            _ => Collection::Sequence,
        };
        let syntax = &self.catalog.types[ty.index()];
        let name = syntax.name.as_ref();
        Nature {
            noun: self.noun(ty).to_owned(),
            collection,
            private_fields: Vec::new(),
            has_name: name.is_some(),
            is_comparable: (syntax.comparable || matches!(syntax.form, Form::Scalar))
                && name.is_some_and(|it| !it.0.contains("&mut ")),
            can_be_returned: name
                .is_some_and(|it| !it.0.contains(['&', '\'']) && !it.0.contains("<_")),
        }
    }

    fn claim(&self, ty: TypeId, value: &Value) -> Option<Claim> {
        match (&self.catalog.types[ty.index()].form, value) {
            (Form::Text { equals_literal: false, .. }, Value::Text(text)) => {
                Some(Claim::Says(Expr::Text(text.clone())))
            }
            _ if self.equal_value(ty, value).is_some() => {
                Some(Claim::Equals(Expr::expected(ty, value)))
            }
            (Form::List { .. }, _) => None,
            (Form::Variants(all), _)
                if all.len() == 1 && all[0].accessors.len() == value.parts().len() =>
            {
                None
            }
            _ => (self.pattern(ty, value, &mut Vec::new()) != "_")
                .then(|| Claim::Matches(value.clone())),
        }
    }

    fn write(&self, expr: &Expr) -> String {
        without_paths(&self.expression(expr).text)
    }

    fn identifier(&self, named: Named, words: &str) -> Option<String> {
        let name = match (named, words) {
            (Named::Variable, _) if words.len() < LEAST_LENGTH || words == super::tables::CASES => {
                return None;
            }
            (Named::Variable | Named::Column | Named::Group | Named::Law, _) => words.to_owned(),
            (Named::Skeleton(item), _) => self.skeleton_name(item),
            (Named::Fixture, _) => format!("sample_{words}"),
            (Named::Expectation, _) => format!("expected_{words}").to_snake_case(),
            (Named::Test(function), _) => {
                let words = if words.is_empty() { "examples" } else { words };
                format!("{}_{words}", self.unambiguous_label(function)).to_snake_case()
            }
        };
        match named {
            _ if syn::parse_str::<syn::Ident>(&name).is_ok() => Some(name),
            Named::Test(_) | Named::Group | Named::Law | Named::Skeleton(_) => {
                Some(format!("call_{name}"))
            }
            Named::Variable | Named::Column | Named::Expectation | Named::Fixture => None,
        }
    }

    fn relation(&self, law: &Law, left: &str, right: &str) -> Option<String> {
        let [left, right] =
            [left, right].map(|side| Expression::fill(&Code::new(side.replace('$', "$$")), &[]));
        Some(without_paths(&self.law_claim(law, left, right, true)?.text()))
    }
}

impl Printer<'_> {
    /// It does not depend on what is selected, so a later run knows its skeleton.
    fn skeleton_name(&self, item: ItemId) -> String {
        let (items, own) = (&self.catalog.api.items, &self.catalog.api[item]);
        let stem = |item: &Item| item.name.replace("r#", "").to_snake_case();
        // Modules that share a file share its names.
        let is_alike = |other: &&Item| other.span.file == own.span.file && stem(other) == stem(own);
        match items[..item.index()].iter().filter(is_alike).count() {
            0 => format!("{}_cases", stem(own)),
            earlier => format!("{}_{}_cases", stem(own), earlier + 1),
        }
    }

    /// With the name of its type in front, if another function of its module has the same label.
    fn unambiguous_label(&self, function: FunctionId) -> String {
        let (api, label) = (&self.catalog.api, &self.syntax(function).label);
        let Some(item) = api[function].item.map(|item| &api[item]) else { return label.clone() };
        let is_namesake = |(other, described): (FunctionId, &Function)| {
            let other_item = described.item.map(|item| &api[item]);
            self.syntax(other).label == *label
                && other_item.is_some_and(|it| it.module == item.module && it.name != item.name)
        };
        match item.name.rsplit_once("::").filter(|_| api.usable_functions().any(is_namesake)) {
            Some((owner, _)) => format!("{}_{label}", owner.split('<').next().unwrap_or(owner)),
            None => label.clone(),
        }
    }

    /// A word for a value of the type, or nothing.
    pub(crate) fn noun(&self, ty: TypeId) -> &str {
        let ty = &self.catalog.api[self.catalog.api.referent(ty)];
        let bare =
            ty.name.split('<').next().unwrap_or_default().rsplit(':').next().unwrap_or_default();
        match &ty.shape {
            Shape::Text if bare.trim_start_matches('&').starts_with("Path") => "path",
            Shape::Text => "text",
            Shape::Bytes { .. } => "bytes",
            Shape::List { .. } => "items",
            Shape::Int { .. } | Shape::Float { .. } => "number",
            _ if ["Option", "Result", "Box", "Arc", "Rc"].contains(&bare)
                || bare.starts_with('(') =>
            {
                "result"
            }
            _ if bare.starts_with(char::is_uppercase) => bare,
            _ => "",
        }
    }
}

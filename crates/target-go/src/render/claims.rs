//! Turns a recorded value into the few assertions that show it best.

use testwright_model::Value;

use super::values::{Spelled, Speller, as_text, quote_bytes};
use crate::catalog::{Catalog, Kind, Type};
use crate::source::quote;

/// A longer literal is checked part by part.
const LONGEST_LITERAL: usize = 220;

/// Only `diff` records more bytes than this, and its test must tell them from others.
const MOST_USUAL_BYTES: usize = 256;

/// How many fields of a struct are checked, at the top and further down, and how many elements.
const MOST_FIELDS: [usize; 2] = [4, 2];
const MOST_ELEMENTS: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Assertion<Want = Spelled> {
    /// The expression that is looked at.
    pub got: String,
    pub claim: Claim<Want>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim<Want> {
    /// With the type of what is wanted.
    Equal(Want, usize),
    DeeplyEqual(Want, usize),
    Near(Want, usize),
    NotANumber,
    Nil,
    NotNil,
    /// Later assertions index it, unless it is 0.
    Length(usize),
    HasType(String),
    NoError,
    AnyError,
    Sentinel(String),
    Message(Want),
}

/// An expression for a value, or for a pointer to it.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub text: String,
    pub is_pointer: bool,
}

pub fn assertions(catalog: &Catalog, place: &Place, ty: usize, value: &Value) -> Vec<Assertion> {
    Examiner { catalog }.examine(place, ty, value, 0)
}

impl Claim<Spelled> {
    fn wants_zero(&self) -> bool {
        match self {
            Self::Equal(want, _) => ["false", "0", "0.0", "\"\""].contains(&&*want.plain),
            Self::DeeplyEqual(want, _) => want.plain.ends_with("{}"),
            other => matches!(other, Self::Nil | Self::NoError | Self::Length(0)),
        }
    }
}

impl Place {
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pointer: false }
    }

    pub fn value(&self) -> String {
        match self.text.strip_prefix('&') {
            _ if !self.is_pointer => self.text.clone(),
            Some(addressed) => addressed.to_owned(),
            None => format!("*{}", self.text),
        }
    }

    /// The value in a form that can be indexed or called.
    pub fn operand(&self) -> String {
        let value = self.value();
        if value.starts_with('*') { format!("({value})") } else { value }
    }

    pub fn claim(&self, claim: Claim<Spelled>) -> Vec<Assertion> {
        vec![Assertion { got: self.value(), claim }]
    }
}

struct Examiner<'a> {
    catalog: &'a Catalog,
}

impl Examiner<'_> {
    fn examine(&self, place: &Place, id: usize, value: &Value, depth: usize) -> Vec<Assertion> {
        let ty = &self.catalog.types[id];
        match (ty.kind, value) {
            (_, Value::Unknown) | (Kind::Opaque | Kind::Tuple, _) => Vec::new(),
            (Kind::Variable, _) => {
                let parts = value.parts().iter();
                parts.flat_map(|part| self.examine(place, ty.elem, part, depth)).collect()
            }
            (Kind::Error, _) => place.claim(self.error(value)),
            (_, Value::Null) => place.claim(Claim::Nil),
            (_, Value::Present) => place.claim(Claim::NotNil),
            (Kind::Pointer, _) => {
                let target = Place { text: place.operand(), is_pointer: true };
                let inner = self.examine(&target, ty.elem, value, depth);
                if inner.is_empty() { place.claim(Claim::NotNil) } else { inner }
            }
            (_, Value::Dynamic(case, _)) => self.dynamic(place, id, case.index(), value, depth),
            (Kind::Struct, _) => {
                self.whole(place, id, value).unwrap_or_else(|| self.fields(place, ty, value, depth))
            }
            (Kind::Bytes | Kind::List | Kind::Map, _) => self.collection(place, id, value, depth),
            _ => self.scalar(place, id, value),
        }
    }

    fn scalar(&self, place: &Place, id: usize, value: &Value) -> Vec<Assertion> {
        let speller = Speller { catalog: self.catalog, takes_any_float: true };
        let Some(want) = speller.spell(id, value) else { return Vec::new() };
        place.claim(match value {
            Value::Float(number) if number.get().is_nan() => Claim::NotANumber,
            Value::Float(number) if number.get().is_finite() && number.get() != 0.0 => {
                Claim::Near(want, id)
            }
            _ => Claim::Equal(want, id),
        })
    }

    fn error(&self, error: &Value) -> Claim<Spelled> {
        match (error.parts(), self.catalog.sentinel(error)) {
            _ if *error == Value::Null => Claim::NoError,
            ([Value::Text(message)], _) => Claim::Message(text(message)),
            (_, Some(name)) => Claim::Sentinel(name.clone()),
            _ => Claim::AnyError,
        }
    }

    fn dynamic(
        &self,
        place: &Place,
        id: usize,
        case: usize,
        value: &Value,
        depth: usize,
    ) -> Vec<Assertion> {
        let dynamic = &self.catalog.types[case];
        match self.short_literal(id, value) {
            Some(want) if dynamic.kind.is_scalar() => place.claim(Claim::Equal(want, id)),
            Some(want) => place.claim(Claim::DeeplyEqual(want, id)),
            None => {
                let asserted = Place::of(format!("{}.({})", place.operand(), dynamic.name));
                let parts = value
                    .parts()
                    .iter()
                    .filter(|_| depth == 0 && dynamic.name.starts_with("*sample"));
                let inner = parts.flat_map(|part| self.examine(&asserted, case, part, depth + 1));
                place.claim(Claim::HasType(dynamic.name.clone())).into_iter().chain(inner).collect()
            }
        }
    }

    fn short_literal(&self, id: usize, value: &Value) -> Option<Spelled> {
        let speller = Speller { catalog: self.catalog, takes_any_float: false };
        speller.spell(id, value).filter(|want| want.typed.len() <= LONGEST_LITERAL)
    }

    fn whole(&self, place: &Place, id: usize, value: &Value) -> Option<Vec<Assertion>> {
        let says_something = !value.parts().is_empty() || matches!(value, Value::Bytes(_));
        let want = self.short_literal(id, value).filter(|_| says_something)?;
        Some(place.claim(Claim::DeeplyEqual(want, id)))
    }

    /// Those that are set come first, and of them the exported ones. A bare "not nil" says least.
    fn fields(&self, place: &Place, ty: &Type, value: &Value, depth: usize) -> Vec<Assertion> {
        let owner = place.text.trim_start_matches('&');
        let group = |(field, part): (&crate::catalog::Field, &Value)| {
            let path = Place::of(format!("{owner}.{}", field.name));
            let group = self.examine(&path, field.ty, part, depth + 1);
            let is_weak = matches!(group.first()?.claim, Claim::NotNil | Claim::HasType(_));
            let is_hidden = !field.name.starts_with(char::is_uppercase);
            let is_unset = group.iter().all(|assertion| assertion.claim.wants_zero());
            Some(((is_unset, is_weak, is_hidden), group))
        };
        let mut groups: Vec<_> = ty.fields.iter().zip(value.parts()).filter_map(group).collect();
        groups.sort_by_key(|(rank, _)| *rank);
        let most = MOST_FIELDS[depth.min(1)];
        let mut chosen = Vec::new();
        for ((is_unset, is_weak, _), group) in groups {
            let room = if is_unset || is_weak { most / 2 } else { most };
            if chosen.is_empty() || chosen.len() + group.len() <= room {
                chosen.extend(group);
            }
        }
        chosen
    }

    fn collection(&self, place: &Place, id: usize, value: &Value, depth: usize) -> Vec<Assertion> {
        let ty = &self.catalog.types[id];
        let length =
            if let Value::Bytes(bytes) = value { bytes.len() } else { value.parts().len() };
        if let Value::Bytes(bytes) = value
            && let Some(content) = as_text(bytes).filter(|_| length > 0 && ty.length.is_none())
            && let Some(string) = self.catalog.types.iter().position(|ty| ty.name == "string")
        {
            return Place::of(format!("string({})", place.value()))
                .claim(Claim::Equal(text(content), string));
        }
        if let Value::Bytes(bytes) = value
            && length > MOST_USUAL_BYTES
            && ty.length.is_none()
            && let Some(string) = self.catalog.types.iter().position(|ty| ty.name == "string")
        {
            let want = Spelled { plain: quote_bytes(bytes), typed: quote_bytes(bytes) };
            return Place::of(format!("string({})", place.value()))
                .claim(Claim::Equal(want, string));
        }
        if let Some(whole) = self.whole(place, id, value).filter(|_| length > 0) {
            return whole;
        }
        let mut chosen =
            if ty.length.is_none() { place.claim(Claim::Length(length)) } else { Vec::new() };
        let most = if depth == 0 { MOST_ELEMENTS } else { 1 };
        let first = value.parts().iter().enumerate().take(most);
        let only = value.only_known_element();
        for (position, part) in only.map_or_else(|| first.collect(), |only| vec![only]) {
            let (index, element) = match (ty.kind, part.parts()) {
                (Kind::Map, [key, element]) => {
                    (self.short_literal(ty.key, key).map(|key| key.plain), element)
                }
                (Kind::Map, _) => continue,
                _ => (Some(position.to_string()), part),
            };
            let paths = index.map(|index| Place::of(format!("{}[{index}]", place.operand())));
            let inner =
                paths.iter().flat_map(|path| self.examine(path, ty.elem, element, depth + 1));
            chosen.extend(inner.filter(|assertion| assertion.claim != Claim::NotNil));
        }
        chosen
    }
}

pub fn text(content: &str) -> Spelled {
    Spelled { plain: quote(content), typed: quote(content) }
}

//! Spells values as Go expressions.

use std::collections::BTreeMap;

use testwright_model::Value;

use crate::catalog::{Catalog, Kind, Type};
use crate::source::{quote, quote_char};

/// A float in a composite value is compared exactly, so it must not be the result of rounding.
const ROUND_FLOAT_SCALE: f64 = 1024.0;

/// Only `diff` records more bytes than this, and its test must tell them from others.
pub const MOST_USUAL_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Spelled {
    /// For a place whose type is given.
    pub plain: String,
    /// For one that takes its type from the value.
    pub typed: String,
}

pub struct Speller<'a> {
    pub catalog: &'a Catalog,
    /// The value is an input, or is compared with a tolerance.
    pub takes_any_float: bool,
}

impl Speller<'_> {
    /// `None` if the value has parts that are unknown or that a test cannot write down.
    pub fn spell(&self, ty: usize, value: &Value) -> Option<Spelled> {
        let ty = &self.catalog.types[ty];
        if ty.kind.is_scalar() {
            return self.scalar(ty, value);
        }
        match (ty.kind, value) {
            (_, Value::Null) => nil(ty),
            (Kind::Interface, Value::Dynamic(own, inner)) => {
                Some(both(self.spell(own.index(), inner)?.typed))
            }
            (Kind::Error, _) => self.catalog.sentinel(value).cloned().map(both),
            _ if !ty.nameable => None,
            (Kind::Pointer, _) if self.catalog.types[ty.elem].kind == Kind::Struct => {
                Some(both(format!("&{}", self.spell(ty.elem, value)?.typed)))
            }
            (Kind::Bytes, Value::Bytes(bytes)) => bytes_of(ty, bytes),
            (Kind::List, Value::List(elements)) if elements.is_empty() && ty.length.is_none() => {
                nil(ty)
            }
            (Kind::List, Value::List(elements)) => {
                composite(ty, elements.iter().map(|element| self.element(ty.elem, element)))
            }
            (Kind::Map, Value::List(entries)) => self.map(ty, entries),
            (Kind::Struct, Value::Variant(_, parts)) if ty.complete => {
                let set =
                    ty.fields.iter().zip(parts).filter(|(it, part)| !self.is_zero(it.ty, part));
                composite(
                    ty,
                    set.map(|(field, part)| {
                        Some(format!("{}: {}", field.name, self.spell(field.ty, part)?.plain))
                    }),
                )
            }
            _ => None,
        }
    }

    fn is_zero(&self, ty: usize, value: &Value) -> bool {
        let ty = &self.catalog.types[ty];
        match value {
            _ if ty.kind.is_nullable() => *value == Value::Null,
            Value::Variant(_, parts) => {
                let mut fields = ty.fields.iter().zip(parts);
                ty.complete && fields.all(|(field, part)| self.is_zero(field.ty, part))
            }
            _ => is_zero(value),
        }
    }

    fn scalar(&self, ty: &Type, value: &Value) -> Option<Spelled> {
        if let Some(constant) = ty.constants.iter().find(|constant| constant.value == *value) {
            return Some(both(constant.name.clone()));
        }
        let (plain, default_type) = match value {
            Value::Bool(flag) => (flag.to_string(), "bool"),
            Value::Signed(number) => (self.integer(ty, *number), "int"),
            Value::Unsigned(number) if ty.name == "byte" && matches!(number, 0x20..0x7f) => {
                (quote_char(char::from(*number as u8)), "rune")
            }
            Value::Unsigned(number) => (self.integer(ty, *number as i128), "int"),
            Value::Float(number)
                if !number.get().is_finite()
                    || number.get() == 0.0 && number.get().is_sign_negative() =>
            {
                let text = self.special_float(number.get())?;
                return Some(both(if ty.name == "float64" {
                    text
                } else {
                    format!("{}({text})", ty.name)
                }));
            }
            Value::Float(number) => (self.float(number.get(), ty.bits)?, "float64"),
            Value::Char(char) => (quote_char(*char), "rune"),
            Value::Text(text) => (quote(text), "string"),
            Value::Bytes(bytes) => (quote_bytes(bytes), "string"),
            _ => return None,
        };
        let needs_type = ty.nameable && ty.name != default_type;
        Some(Spelled {
            typed: if needs_type { format!("{}({plain})", ty.name) } else { plain.clone() },
            plain,
        })
    }

    fn integer(&self, ty: &Type, number: i128) -> String {
        let (math, width) = (self.catalog.import("math"), if ty.bits == 0 { "" } else { "64" });
        match number {
            _ if number == i64::MAX.into() && ty.kind == Kind::Int => {
                format!("{math}.MaxInt{width}")
            }
            _ if number == i64::MIN.into() => format!("{math}.MinInt{width}"),
            _ if number == u64::MAX.into() => format!("{math}.MaxUint{width}"),
            _ => number.to_string(),
        }
    }

    fn float(&self, number: f64, bits: u8) -> Option<String> {
        let is_round = (number * ROUND_FLOAT_SCALE).fract() == 0.0;
        let text = if bits == 32 { format!("{:?}", number as f32) } else { format!("{number:?}") };
        (self.takes_any_float || is_round).then_some(text)
    }

    fn special_float(&self, number: f64) -> Option<String> {
        let call = match number {
            _ if number.is_nan() => "NaN()",
            f64::INFINITY => "Inf(1)",
            f64::NEG_INFINITY => "Inf(-1)",
            _ => "Copysign(0, -1)",
        };
        self.takes_any_float.then(|| format!("{}.{call}", self.catalog.import("math")))
    }

    /// Of equal keys the last holds, as in the harness. The compiler would refuse the others.
    fn map(&self, ty: &Type, entries: &[Value]) -> Option<Spelled> {
        // An input is never nil, and within a recorded value an empty map always is.
        if entries.is_empty() && !self.takes_any_float {
            return nil(ty);
        }
        let pairs =
            entries.iter().map(|entry| Some((entry.parts().first()?, entry.parts().get(1)?)));
        let distinct: BTreeMap<_, _> = pairs.collect::<Option<_>>()?;
        composite(
            ty,
            distinct.into_iter().map(|(key, value)| {
                Some(format!(
                    "{}: {}",
                    self.spell(ty.key, key)?.plain,
                    self.element(ty.elem, value)?
                ))
            }),
        )
    }

    fn element(&self, ty: usize, value: &Value) -> Option<String> {
        Some(elide(&self.catalog.types[ty], &self.spell(ty, value)?.plain))
    }
}

/// An element of a composite literal without its type, as `gofmt -s` leaves it.
pub fn elide(ty: &Type, text: &str) -> String {
    let bare =
        text.strip_prefix(&ty.name.replacen('*', "&", usize::from(ty.kind == Kind::Pointer)));
    bare.filter(|bare| bare.starts_with('{')).unwrap_or(text).to_owned()
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::Signed(number) => *number == 0,
        Value::Unsigned(number) => *number == 0,
        Value::Float(number) => number.get().to_bits() == 0,
        Value::Char(char) => *char == '\0',
        Value::Text(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(elements) => elements.is_empty(),
        _ => false,
    }
}

/// The bytes as text, if that is how a reader would think of them.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_readable = |char: char| !char.is_control() || "\n\r\t".contains(char);
    str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_readable))
}

/// A string literal for bytes that need not be UTF-8.
fn quote_bytes(bytes: &[u8]) -> String {
    let escape = |byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(byte) => char::from(*byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

fn bytes_of(ty: &Type, bytes: &[u8]) -> Option<Spelled> {
    match as_text(bytes).filter(|_| ty.length.is_none()) {
        Some("") => nil(ty),
        Some(text) => Some(both(format!("{}({})", ty.name, quote(text)))),
        None if bytes.len() > MOST_USUAL_BYTES && ty.length.is_none() => {
            Some(both(format!("{}({})", ty.name, quote_bytes(bytes))))
        }
        None => composite(ty, bytes.iter().map(|byte| Some(format!("{byte:#04x}")))),
    }
}

fn composite(ty: &Type, parts: impl Iterator<Item = Option<String>>) -> Option<Spelled> {
    Some(both(format!("{}{{{}}}", ty.name, parts.collect::<Option<Vec<_>>>()?.join(", "))))
}

fn nil(ty: &Type) -> Option<Spelled> {
    let name = &ty.name;
    let is_operand = !matches!(ty.kind, Kind::Pointer | Kind::Handle);
    let typed = if is_operand { format!("{name}(nil)") } else { format!("({name})(nil)") };
    Some(Spelled { plain: "nil".to_owned(), typed })
}

fn both(text: String) -> Spelled {
    Spelled { plain: text.clone(), typed: text }
}

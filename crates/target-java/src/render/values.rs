//! Spells literals. All that it gives is ASCII, so the encoding of a project does not matter.

use testwright_model::{TypeId, Value};

use super::Printer;
use crate::catalog::{Kind, Type};

/// `Map.of` takes no more.
const MOST_ENTRIES: usize = 10;

impl Printer<'_> {
    /// An expression of exactly this type, or of the primitive in it. `None` if there is none.
    pub(super) fn literal(&self, id: TypeId, value: &Value) -> Option<String> {
        let ty = self.catalog.types.get(id.index())?;
        Some(match (ty.kind, value) {
            (_, Value::Null) => "null".to_owned(),
            (_, Value::Dynamic(own, inner)) => self.literal(*own, inner)?,
            (_, Value::Bool(flag)) => flag.to_string(),
            (_, Value::Signed(number)) => integer(ty.bits, *number),
            (_, Value::Float(number)) => float(ty.bits, number.get()),
            (_, Value::Char(it)) => format!("'{}'", escape(*it as u32 as u16, '\'')),
            (Kind::Chars, Value::Text(text)) => format!("{}.toCharArray()", quote(text)),
            (Kind::Worded, Value::Text(text)) => ty.wording.as_ref()?.replace("$0", &quote(text)),
            (_, Value::Text(text)) => quote(text),
            (Kind::Bytes, Value::Bytes(bytes)) => self.bytes(bytes),
            (Kind::Enum, Value::Variant(index, _)) => {
                format!("{}.{}", ty.name, ty.constants.get(*index as usize)?)
            }
            (Kind::Array, Value::List(parts)) if parts.is_empty() => {
                format!("new {}", ty.name.replacen("[]", "[0]", 1))
            }
            (Kind::Array, Value::List(parts)) if !ty.name.contains('<') => {
                format!("new {} {{{}}}", ty.name, self.elements(ty, parts, true)?)
            }
            (Kind::Optional, Value::Variant(0, _)) => self.call("Optional", "empty", ""),
            (Kind::Optional, Value::Variant(_, inner)) => {
                self.call("Optional", "of", &self.members(ty.element, inner)?)
            }
            (Kind::List | Kind::Set, Value::List(parts)) => self.collection(ty, parts)?,
            (Kind::Map, Value::List(entries)) => self.map(ty, entries)?,
            _ => return None,
        })
    }

    /// The same, if an assertion can compare a value with it.
    pub(super) fn expected(&self, ty: TypeId, value: &Value) -> Option<String> {
        let own = self.catalog.types.get(ty.index())?;
        let holds_floats = own.kind == Kind::Array && self.catalog[own.element].kind == Kind::Float;
        self.literal(ty, value).filter(|_| !(holds_floats && self.catalog[own.element].is_boxed))
    }

    /// Those of an array. Within its braces a small number needs no cast.
    pub(super) fn elements(
        &self,
        array: &Type,
        parts: &[Value],
        has_braces: bool,
    ) -> Option<String> {
        let element = &self.catalog[array.element];
        let spell = |part: &Value| match part {
            Value::Signed(number) if has_braces && element.bits < 32 => Some(number.to_string()),
            _ => self.literal(array.element, part),
        };
        Some(parts.iter().map(spell).collect::<Option<Vec<_>>>()?.join(", "))
    }

    fn bytes(&self, bytes: &[u8]) -> String {
        if is_text(bytes) && !bytes.is_empty() {
            let text = quote(&String::from_utf8_lossy(bytes));
            return format!("{text}.getBytes({}.UTF_8)", self.catalog.standard["StandardCharsets"]);
        }
        match Vec::from_iter(bytes.iter().map(|it| (*it as i8).to_string())).join(", ") {
            numbers if numbers.is_empty() => "new byte[0]".to_owned(),
            numbers => format!("new byte[] {{{numbers}}}"),
        }
    }

    /// They are compared by `equals`, which an array lacks and a float does not bear.
    fn members(&self, ty: TypeId, parts: &[Value]) -> Option<String> {
        let kind = self.catalog[ty].kind;
        let spell = |part: &Value| {
            self.literal(ty, part).filter(|_| *part != Value::Null && !kind.is_array())
        };
        Some(parts.iter().map(spell).collect::<Option<Vec<_>>>()?.join(", "))
    }

    fn collection(&self, ty: &Type, parts: &[Value]) -> Option<String> {
        let members = self.members(ty.element, parts)?;
        let is_distinct = parts.windows(2).all(|pair| pair[0] != pair[1]);
        Some(match (ty.kind, parts.len()) {
            (Kind::List, _) if self.style.has_factories() => self.call("List", "of", &members),
            (Kind::List, 0) => self.call("Collections", "emptyList", ""),
            (Kind::List, _) => self.call("Arrays", "asList", &members),
            _ if !is_distinct => return None,
            _ if self.style.has_factories() => self.call("Set", "of", &members),
            (_, 0) => self.call("Collections", "emptySet", ""),
            (_, 1) => self.call("Collections", "singleton", &members),
            _ => format!(
                "new {}<>({})",
                self.catalog.standard["HashSet"],
                self.call("Arrays", "asList", &members)
            ),
        })
    }

    fn map(&self, ty: &Type, entries: &[Value]) -> Option<String> {
        let entry = |entry: &Value| {
            let (key, value) = entry.parts().split_at_checked(1)?;
            Some(format!("{}, {}", self.members(ty.key, key)?, self.members(ty.element, value)?))
        };
        let members = entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", ");
        match entries.len() {
            ..=MOST_ENTRIES if self.style.has_factories() => Some(self.call("Map", "of", &members)),
            0 => Some(self.call("Collections", "emptyMap", "")),
            1 => Some(self.call("Collections", "singletonMap", &members)),
            _ => None,
        }
    }

    fn call(&self, class: &str, method: &str, arguments: &str) -> String {
        format!("{}.{method}({arguments})", self.catalog.standard[class])
    }
}

pub fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|it| matches!(it, b' '..=b'~' | b'\n' | b'\r' | b'\t'))
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", String::from_iter(text.encode_utf16().map(|unit| escape(unit, '"'))))
}

/// A line break must not be written as `\u000a`, which the compiler reads before all else.
fn escape(unit: u16, quote: char) -> String {
    match char::from_u32(unit.into()) {
        Some('\n') => r"\n".to_owned(),
        Some('\r') => r"\r".to_owned(),
        Some('\t') => r"\t".to_owned(),
        Some(it) if it == quote || it == '\\' => format!("\\{it}"),
        Some(it @ ' '..='~') => it.to_string(),
        _ => format!("\\u{unit:04x}"),
    }
}

fn integer(bits: u8, number: i128) -> String {
    let (class, cast, suffix) = match bits {
        8 => ("Byte", "(byte) ", ""),
        16 => ("Short", "(short) ", ""),
        32 => ("Integer", "", ""),
        _ => ("Long", "", "L"),
    };
    match number + i128::from(number > 0) {
        edge if edge == 1 << (bits - 1) => format!("{class}.MAX_VALUE"),
        edge if edge == -1 << (bits - 1) => format!("{class}.MIN_VALUE"),
        _ => format!("{cast}{number}{suffix}"),
    }
}

pub fn float(bits: u8, number: f64) -> String {
    let (class, number) =
        if bits == 32 { ("Float", f64::from(number as f32)) } else { ("Double", number) };
    match number {
        _ if number.is_nan() => format!("{class}.NaN"),
        f64::INFINITY => format!("{class}.POSITIVE_INFINITY"),
        f64::NEG_INFINITY => format!("{class}.NEGATIVE_INFINITY"),
        _ if bits == 32 => format!("{:?}f", number as f32),
        _ => format!("{number:?}"),
    }
}

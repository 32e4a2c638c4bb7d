//! Spells values as Rust expressions.

use std::fmt::Write;

use testwright_model::{FunctionId, Panic, Shape, TypeId, Value};

use super::Printer;
use super::expression::Expression;
use crate::catalog::{Form, ListKind};
use crate::code::Code;

/// From this length on, equal elements are written as `[x; n]`.
const LEAST_REPEAT: usize = 4;

/// From this length on, a text made of one repeated piece is written with `repeat`.
const LEAST_TEXT_REPEAT: usize = 32;

/// A longer text is broken where its lines end.
const LONGEST_ON_A_LINE: usize = 72;

/// How much of a panic's message `should_panic` expects.
const MOST_EXPECTED_CHARS: usize = 60;

/// How much of its type a literal must show by itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typing {
    /// Its place fixes the type and coerces to it.
    Inferred,
    /// Its place fixes the type, but turns no array into a slice.
    Uncoerced,
    Stated,
}

impl Typing {
    fn of_part(stated: bool) -> Self {
        if stated { Self::Stated } else { Self::Uncoerced }
    }
}

impl Printer<'_> {
    /// What a literal must show in this hole of the function.
    pub fn typing(&self, function: FunctionId, index: usize) -> Typing {
        match self.catalog.functions[function.index()].inferred.get(index) {
            Some(true) => Typing::Inferred,
            _ => Typing::Stated,
        }
    }

    /// The value as an expression of its type, if it can be written.
    pub fn spell(&self, ty: TypeId, value: &Value, typing: Typing) -> Option<Expression> {
        let typed = typing == Typing::Stated;
        let shape = &self.catalog.api[ty].shape;
        match (&self.catalog.types[ty.index()].form, shape, value) {
            (_, _, Value::Unknown) => None,
            (Form::Reference, Shape::Reference { target, exclusive }, _) => {
                Some(self.spell(*target, value, typing)?.within(if *exclusive {
                    "&mut $0"
                } else {
                    "&$0"
                }))
            }
            (Form::Text { spelling, .. }, _, Value::Text(text)) => {
                Some(match spelling.0.as_str() {
                    "String::from($0)" if text.is_empty() => Expression::atom("String::new()"),
                    _ => Expression::fill(spelling, &[string(text)]),
                })
            }
            (Form::List { spelling, kind }, _, _) => {
                self.spell_list(ty, spelling, *kind, value, typing)
            }
            (
                Form::Variants(syntaxes),
                Shape::Variants(variants),
                Value::Variant(index, fields),
            ) => {
                let types = variants[*index as usize].fields.iter().map(|field| field.ty);
                let syntax = &syntaxes[*index as usize];
                let (spelling, open) = (syntax.spelling.as_ref()?, typed && syntax.open);
                let fields = types
                    .zip(fields)
                    .map(|(ty, field)| self.spell(ty, field, Typing::of_part(typed && !open)));
                let spelling =
                    if open { self.with_arguments(ty, spelling)? } else { spelling.clone() };
                Some(Expression::fill(&spelling, &fields.collect::<Option<Vec<_>>>()?))
            }
            _ => self.scalar(shape, value, typed),
        }
    }

    /// A long text of one repeated piece, for a place where a temporary will do.
    pub fn spell_repeated(&self, ty: TypeId, value: &Value, typing: Typing) -> Option<Expression> {
        let (Form::Text { spelling, .. }, Value::Text(text)) =
            (&self.catalog.types[ty.index()].form, value)
        else {
            return None;
        };
        let template = match (spelling.0.as_str(), typing) {
            ("$0", Typing::Inferred) => "&$0",
            ("$0", _) => "$0.as_str()",
            ("String::from($0)", _) => "$0",
            _ => return None,
        };
        Some(repeated(text)?.within(template))
    }

    /// The elements as an array expression, each spelled by `element`.
    pub fn array(
        &self,
        ty: TypeId,
        value: &Value,
        typed: bool,
        element: impl Fn(TypeId, &Value, bool) -> Option<Expression>,
    ) -> Option<Expression> {
        let (mut spelled, copied): (Vec<String>, bool) = match (&self.catalog.api[ty].shape, value)
        {
            (Shape::List { element: ty, .. }, Value::List(elements)) => {
                let each = elements
                    .iter()
                    .enumerate()
                    .map(|(at, value)| Some(element(*ty, value, typed && at == 0)?.text));
                (each.collect::<Option<_>>()?, self.catalog.api[*ty].copied)
            }
            (_, Value::Bytes(bytes)) => {
                let small = bytes.iter().all(|byte| *byte < 32);
                let each = bytes.iter().enumerate().map(|(at, byte)| {
                    let suffix = if typed && at == 0 { "u8" } else { "" };
                    if small { format!("{byte}{suffix}") } else { format!("{byte:#04x}{suffix}") }
                });
                (each.collect(), true)
            }
            _ => return None,
        };
        let uniform = match value {
            Value::Bytes(bytes) => bytes.windows(2).all(|pair| pair[0] == pair[1]),
            _ => value.parts().windows(2).all(|pair| pair[0] == pair[1]),
        };
        let count = spelled.len();
        if uniform && copied && count >= LEAST_REPEAT {
            return Some(Expression::atom(format!("[{}; {count}]", spelled.swap_remove(0))));
        }
        Some(Expression::atom(format!("[{}]", spelled.join(", "))))
    }

    fn spell_list(
        &self,
        ty: TypeId,
        spelling: &Code,
        kind: ListKind,
        value: &Value,
        typing: Typing,
    ) -> Option<Expression> {
        let typed = typing == Typing::Stated;
        let (Shape::List { length, .. } | Shape::Bytes { length }) = self.catalog.api[ty].shape
        else {
            return None;
        };
        let unsized_slice =
            typing >= Typing::Uncoerced && kind == ListKind::Slice && length.is_none();
        let text = match value {
            Value::Bytes(bytes) => byte_string(bytes),
            _ => None,
        };
        let empty = *value == Value::List(Vec::new()) || *value == Value::Bytes(Vec::new());
        let name = self.catalog.types[ty.index()].name.as_ref();
        Some(match (spelling.0.as_str(), text) {
            ("&$0", Some(text)) if unsized_slice => text.within("&$0[..]"),
            ("&$0", Some(text)) => text,
            ("$0", Some(text)) => text.within("*$0"),
            ("vec!$0", Some(_)) if empty && !typed => Expression::atom("Vec::new()"),
            ("vec!$0", Some(text)) if !empty => text.within("$0.to_vec()"),
            ("$0" | "&$0" | "&mut $0", None) if empty && typed => {
                let cast = Code::new(format!("{} as {}", spelling.0, name?.0));
                Expression::fill(&cast, &[Expression::atom("[]")])
            }
            _ if empty && typed => {
                Expression::atom(format!("{}::new()", name?.0.replacen('<', "::<", 1)))
            }
            _ => {
                let array = self.array(ty, value, typed, |ty, value, typed| {
                    self.spell(ty, value, Typing::of_part(typed))
                })?;
                let list = Expression::fill(spelling, std::slice::from_ref(&array));
                if unsized_slice { array.within(&format!("{}[..]", spelling.0)) } else { list }
            }
        })
    }

    /// `None::<u8>` from `None` and `Option<u8>`.
    fn with_arguments(&self, ty: TypeId, spelling: &Code) -> Option<Code> {
        let name = &self.catalog.types[ty.index()].name.as_ref()?.0;
        let (variant, fields) =
            spelling.0.split_at(spelling.0.find(['(', ' ']).unwrap_or(spelling.0.len()));
        // Parameters that have their defaults may be left out of the name.
        let arguments = name.find('<').map_or(String::new(), |at| format!("::{}", &name[at..]));
        Some(Code::new(format!("{variant}{arguments}{fields}")))
    }

    fn scalar(&self, shape: &Shape, value: &Value, typed: bool) -> Option<Expression> {
        Some(match (shape, value) {
            (_, Value::Bool(flag)) => Expression::atom(flag.to_string()),
            (_, Value::Char('«')) => Expression::atom(r"'\u{ab}'"),
            (_, Value::Char(char)) => Expression::atom(format!("{char:?}")),
            (_, Value::Signed(number)) => {
                self.integer(shape, *number < 0, number.unsigned_abs(), typed)?
            }
            (_, Value::Unsigned(number)) => self.integer(shape, false, *number, typed)?,
            (Shape::Float { bits }, Value::Float(float)) => self.float(float.get(), *bits, typed),
            _ => return None,
        })
    }

    fn integer(
        &self,
        shape: &Shape,
        negative: bool,
        magnitude: u128,
        typed: bool,
    ) -> Option<Expression> {
        let Shape::Int { signed, bits, pointer_sized } = *shape else { return None };
        let width = if pointer_sized { "size".to_owned() } else { bits.to_string() };
        let name = format!("{}{width}", if signed { 'i' } else { 'u' });
        let most = u128::MAX >> (128 - u32::from(bits) + u32::from(signed));
        let limit = match (negative, self.style.has(43)) {
            (false, true) => "MAX",
            (true, true) => "MIN",
            (false, false) => "max_value()",
            (true, false) => "min_value()",
        };
        let sign = if negative { "-" } else { "" };
        let suffix = if typed { name.as_str() } else { "" };
        Some(match (most + u128::from(negative)).checked_sub(magnitude) {
            Some(0) if bits > 8 => Expression::atom(format!("{name}::{limit}")),
            Some(1) if bits > 16 => Expression::atom(format!("{name}::{limit}"))
                .within(if negative { "$0 + 1" } else { "$0 - 1" }),
            _ => Expression::atom(format!("{sign}{}{suffix}", grouped(magnitude))),
        })
    }

    pub fn float(&self, number: f64, bits: u8, typed: bool) -> Expression {
        let most = if bits == 32 { f32::MAX.into() } else { f64::MAX };
        let constants = [
            ("INFINITY", f64::INFINITY),
            ("NEG_INFINITY", f64::NEG_INFINITY),
            ("MAX", most),
            ("MIN", -most),
        ];
        let constant = constants.iter().find(|(_, value)| *value == number).map(|(name, _)| *name);
        if let Some(name) = constant.or(number.is_nan().then_some("NAN")) {
            let old = !self.style.has(43);
            return Expression::atom(if old {
                format!("«std::f{bits}»::{name}")
            } else {
                format!("f{bits}::{name}")
            });
        }
        let digits =
            if bits == 32 { format!("{:?}", number as f32) } else { format!("{number:?}") };
        Expression::atom(if typed { format!("{digits}f{bits}") } else { digits })
    }
}

/// A string literal, raw where that saves escapes.
pub fn string(text: &str) -> Expression {
    let mut escaped = format!("{text:?}").replace('«', r"\u{ab}");
    for digit in '0'..='9' {
        // `\01` looks like an octal escape.
        if text.contains(&format!("\0{digit}")) && !text.contains(r"\0") {
            escaped = escaped.replace(&format!(r"\0{digit}"), &format!(r"\x00{digit}"));
        }
    }
    let quoted = format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let raw = escaped == quoted && escaped.len() > text.len() + 3 && !text.contains("\"#");
    let literal = match (raw, text.contains('"')) {
        (true, true) => format!("r#\"{text}\"#"),
        (true, false) => format!("r\"{text}\""),
        (false, _) => escaped,
    };
    Expression::atom(literal.replace('$', "$$"))
}

/// A long text of several lines, with a literal for each.
pub fn lines(text: &str) -> Option<Expression> {
    let lines = Vec::from_iter(text.split_inclusive('\n').map(|line| string(line).text));
    (text.len() > LONGEST_ON_A_LINE && lines.len() > 1).then(|| {
        Expression::atom(format!("concat!(\n        {},\n    )", lines.join(",\n        ")))
    })
}

/// A `String` made by `repeat`, if the text is long and allows it.
pub fn repeated(text: &str) -> Option<Expression> {
    let mut pieces =
        (1..=8).filter_map(|width| text.get(..width)).filter(|_| text.len() >= LEAST_TEXT_REPEAT);
    let piece = pieces.find(|piece| piece.repeat(text.len() / piece.len()) == text)?;
    Some(string(piece).within(&format!("$0.repeat({})", text.len() / piece.len())))
}

/// A byte string literal, if the bytes are mostly text.
pub fn byte_string(bytes: &[u8]) -> Option<Expression> {
    let printable =
        bytes.iter().filter(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')).count();
    let uniform = bytes.len() > 16 && bytes.iter().all(|byte| *byte == bytes[0]);
    if printable * 3 < bytes.len() * 2 || uniform {
        return None;
    }
    let mut text = String::from("b\"");
    for byte in bytes {
        match byte {
            b'$' => text.push_str("$$"),
            b'\'' => text.push('\''),
            _ => write!(text, "{}", byte.escape_ascii()).ok()?,
        }
    }
    Some(Expression::atom(text + "\""))
}

/// The attribute for this panic. It expects the first line of the message, cut between words.
pub fn expected_panic(panic: &Panic) -> String {
    let line = panic.message.as_deref().unwrap_or_default().lines().next().unwrap_or_default();
    let cut = line
        .char_indices()
        .nth(MOST_EXPECTED_CHARS)
        .map(|(at, _)| line[..at].rfind(' ').unwrap_or(at));
    match &line[..cut.unwrap_or(line.len())] {
        "" => "#[should_panic]".to_owned(),
        expected => format!("#[should_panic(expected = {expected:?})]"),
    }
}

/// With underscores between the thousands, from five digits on.
fn grouped(magnitude: u128) -> String {
    let digits = magnitude.to_string();
    if digits.len() < 5 {
        return digits;
    }
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn string_literals_read_back_as_their_text_and_hold_no_marker() {
        for text in [
            "",
            "a\r\nb",
            r#"{"a": "b"}"#,
            r"a\b\c",
            "\"#\"",
            "$0 «a»",
            "\x001",
            "\\0\x001",
            "é\u{301}\u{200b}",
        ] {
            let literal = Code::new(string(text).text).expand(|_| String::new(), |_| String::new());
            assert_eq!(syn::parse_str::<syn::LitStr>(&literal).unwrap().value(), text);
        }
    }
}

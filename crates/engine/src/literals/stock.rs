//! The plain values that a test uses wherever any value will do.

use heck::ToKebabCase;
use testwright_model::{Float, Mode, Param, Shape, TypeId, Value};

use super::{Integers, Literals, size};

const STOCK_TEXTS: [&str; 4] = ["abc", "def", "ghi", "jkl"];

/// A parameter of such a name is appended to, and so starts empty.
const SINKS: [&str; 9] = ["dest", "dst", "out", "output", "sink", "w", "wr", "writer", "wtr"];

/// One of such a name is filled.
const BUFFERS: [&str; 6] = ["b", "buf", "buffer", "dst", "out", "p"];

/// Such a name says nothing about what its text stands for.
const VAGUE: [&str; 12] = [
    "arg", "buf", "buffer", "data", "input", "other", "rhs", "self", "source", "string", "text",
    "value",
];

/// Longer arrays of distinct bytes take more room than they are worth.
const MOST_DISTINCT_BYTES: usize = 16;

/// The lengths of lists within lists, from the outside in. Deeper ones are empty.
const NESTED_LENGTHS: [usize; 3] = [2, 1, 1];

impl Literals<'_> {
    /// An ordinary value of the type, for a place whose content does not matter. `count` is how many
    /// have been placed: each differs from the last, so that a test notices when two are mixed up.
    pub fn stock(&self, ty: TypeId, param: &Param, count: &mut usize) -> Option<Value> {
        self.stock_within(0, ty, param, count)
    }

    /// The parameter's own name as its text, which tells a reader where it turns up again.
    pub fn named_after(&self, ty: TypeId, param: &Param) -> Option<Value> {
        let name = param.name.to_kebab_case();
        let is_telling = name.len() > 3
            && name.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
            && !VAGUE.contains(&&*name)
            && self.realistic(&param.name).is_none();
        (is_telling && param.mode != Mode::Exclusive && self.api[ty].shape == Shape::Text)
            .then_some(Value::Text(name))
    }

    /// `lists` is how many lists lie around the value.
    fn stock_within(
        &self,
        lists: usize,
        ty: TypeId,
        param: &Param,
        count: &mut usize,
    ) -> Option<Value> {
        let shape = &self.api[ty].shape;
        let realistic = self.realistic(&param.name);
        let text =
            realistic.and_then(|values| values.texts.first()).unwrap_or(&STOCK_TEXTS[*count % 4]);
        *count +=
            usize::from(!matches!(shape, Shape::Bool | Shape::List { .. } | Shape::Variants(_)));
        let is_sink = SINKS.contains(&param.name.as_str())
            && (param.mode == Mode::Exclusive || param.name == "writer");
        // Without ownership, bytes that are only read may be passed as if to be changed.
        let is_content = self.api.aliasing && !BUFFERS.contains(&param.name.as_str());
        Some(match shape {
            Shape::Text if is_sink => Value::Text(String::new()),
            Shape::Bytes { length: None } if is_sink => Value::Bytes(Vec::new()),
            Shape::Bool => Value::Bool(true),
            Shape::Int { .. } => {
                let usual = realistic.and_then(|values| values.integers.first());
                Integers::of(shape).value(usual.copied().unwrap_or(1 + *count as i128))
            }
            Shape::Float { .. } => Value::Float(Float::new(*count as f64 + 0.5)),
            Shape::Char => Value::Char(text.chars().next()?),
            Shape::Text => Value::Text((*text).to_owned()),
            Shape::Bytes { length } if param.mode == Mode::Exclusive && !is_content => {
                Value::Bytes(vec![0; length.unwrap_or(4)])
            }
            Shape::Bytes { length: None } => Value::Bytes(text.as_bytes().to_vec()),
            Shape::Bytes { length: Some(length) } if *length > MOST_DISTINCT_BYTES => {
                Value::Bytes(vec![1; *length])
            }
            Shape::Bytes { length: Some(length) } => Value::Bytes((1..=*length as u8).collect()),
            Shape::List { element, length } => {
                // Two records take more room than their order is worth.
                let is_record = matches!(&self.api[*element].shape, Shape::Variants(all) if all.len() == 1 && all[0].fields.len() > 2);
                let depth = lists.max(is_record.into());
                let length = length.or(NESTED_LENGTHS.get(depth).copied()).unwrap_or(0);
                let elements =
                    (0..length).map(|_| self.stock_within(lists + 1, *element, param, count));
                Value::List(elements.collect::<Option<_>>()?)
            }
            Shape::Variants(variants) => {
                let index = size::plainest(variants)?;
                let fields = variants[index].fields.iter();
                let fields = fields.map(|field| self.stock_within(lists, field.ty, param, count));
                Value::Variant(index as u32, fields.collect::<Option<_>>()?)
            }
            Shape::Reference { .. } | Shape::Abstract(_) | Shape::Opaque => return None,
        })
    }
}

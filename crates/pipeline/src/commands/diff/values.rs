//! Prints recorded values, and of large ones the place where two versions part.

use testwright_engine::compare::{Both, Path};
use testwright_model::{Api, Shape, TypeId, Value, Variant};

/// In characters. A longer value is not shown whole, but by a part that is no longer than the second.
const LONGEST_VALUE: usize = 400;
const LONGEST_PART: usize = 100;

/// How many bytes of a long text are shown on each side of the first that differs.
const CONTEXT_BYTES: usize = 30;

/// Of a longer way to a part, only both ends are shown.
const MOST_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Typed<'a> {
    pub api: &'a Api,
    /// The language's word for no value.
    pub null: &'static str,
    pub ty: TypeId,
    pub value: &'a Value,
}

/// Where two values part and what each has there, unless they are short enough to be read whole.
pub(super) fn excerpts(mut both: Both<Typed>, path: &Path) -> Option<Both<String>> {
    let exceed = |both: Both<Typed>, most| both.any(|it| it.text().chars().count() > most);
    if !exceed(both, LONGEST_VALUE) {
        return None;
    }
    let mut steps = Both::<Vec<String>>::default();
    for step in path {
        if !exceed(both, LONGEST_PART) {
            break;
        }
        steps.old.extend(both.old.label(step.old));
        steps.new.extend(both.new.label(step.new));
        let parts = both.zip(*step).map(|(whole, at)| whole.part(at));
        let Both { old: Some(old), new: Some(new) } = parts else {
            let texts = parts.map(|part| part.map_or("the list has ended".into(), Typed::start));
            return Some(steps.zip(texts).map(|(steps, text)| placed(steps, &text)));
        };
        both = Both { old, new };
    }
    let texts = match both.map(Typed::bytes) {
        Both { old: Some(old), new: Some(new) } if exceed(both, LONGEST_PART) => {
            let at = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            for (steps, bytes) in [(&mut steps.old, old), (&mut steps.new, new)] {
                let comma = if steps.is_empty() { "" } else { ", " };
                steps.push(format!("{comma}byte {at} of {}", bytes.len()));
            }
            both.map(|text| text.around(at))
        }
        _ => both.map(Typed::start),
    };
    Some(steps.zip(texts).map(|(steps, text)| placed(steps, &text)))
}

fn placed(mut steps: Vec<String>, text: &str) -> String {
    if steps.len() > MOST_STEPS {
        let middle = MOST_STEPS / 2..steps.len() - MOST_STEPS / 2 + 1;
        let omission = format!(" ({} more) ", middle.len());
        steps.splice(middle, [omission]);
    }
    if steps.is_empty() { text.to_owned() } else { format!("at {}: {text}", steps.concat()) }
}

impl<'a> Typed<'a> {
    pub(super) fn text(self) -> String {
        self.spell(self.ty, self.value)
    }

    fn start(self) -> String {
        let text = self.text();
        match text.char_indices().nth(LONGEST_PART) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }

    fn bytes(self) -> Option<&'a [u8]> {
        match self.value {
            Value::Text(text) => Some(text.as_bytes()),
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A stretch of a text or of bytes.
    fn around(self, at: usize) -> String {
        let bytes = self.bytes().unwrap_or_default();
        let (start, end) = (at.saturating_sub(CONTEXT_BYTES), bytes.len().min(at + CONTEXT_BYTES));
        let stretch = match self.value {
            Value::Text(text) => {
                let is_near = |(at, _): &(usize, char)| (start..end).contains(at);
                Value::Text(text.char_indices().filter(is_near).map(|(_, char)| char).collect())
            }
            _ => Value::Bytes(bytes[start..end].to_vec()),
        };
        let dots = |is_cut: bool| if is_cut { "..." } else { "" };
        let stretch = self.spell(self.ty, &stretch);
        format!("{}{stretch}{}", dots(start > 0), dots(end < bytes.len()))
    }

    fn variant(self) -> Option<&'a Variant> {
        match (&self.api[self.api.referent(self.ty)].shape, self.value) {
            (Shape::Variants(variants), Value::Variant(index, _)) => variants.get(*index as usize),
            _ => None,
        }
    }

    fn part(self, at: usize) -> Option<Self> {
        let value = self.value.parts().get(at)?;
        Some(Self { ty: self.api.part_type(self.ty, self.value, at), value, ..self })
    }

    /// There is none for the step into a wrapper, such as `Some`.
    fn label(self, at: usize) -> Option<String> {
        match self.variant().map(|variant| &variant.fields[..]) {
            None => matches!(self.value, Value::List(_))
                .then(|| format!("[{at} of {}]", self.value.parts().len())),
            Some([only]) if only.name == "0" => None,
            Some(fields) => Some(format!(".{}", fields[at].name)),
        }
    }

    /// What cannot be seen, or varies from run to run, is `_`.
    fn spell(self, ty: TypeId, shown: &Value) -> String {
        let Self { api, null, .. } = self;
        match (&api[api.referent(ty)].shape, shown) {
            (_, Value::Null) => null.to_owned(),
            (_, Value::Present) => format!("non-{null}"),
            (_, Value::Returned(inner)) => self.spell(ty, inner),
            (_, Value::Raised(own, inner)) => self.spell(*own, inner),
            (_, Value::Dynamic(own, inner)) => {
                format!("{}({})", api[*own].name, self.spell(*own, inner))
            }
            (Shape::Variants(variants), Value::Variant(index, fields)) => {
                self.spell_variant(&variants[*index as usize], fields)
            }
            (Shape::List { element, .. }, Value::List(elements)) => {
                let elements: Vec<_> =
                    elements.iter().map(|each| self.spell(*element, each)).collect();
                format!("[{}]", elements.join(", "))
            }
            (Shape::Float { bits: 32 }, Value::Float(number)) => {
                format!("{:?}", number.get() as f32)
            }
            (_, Value::Float(number)) => format!("{:?}", number.get()),
            (_, Value::Bool(flag)) => flag.to_string(),
            (_, Value::Signed(number)) => number.to_string(),
            (_, Value::Unsigned(number)) => number.to_string(),
            (_, Value::Char(char)) => format!("{char:?}"),
            (_, Value::Text(text)) => format!("{text:?}"),
            (_, Value::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
            (_, Value::Digest(hash)) => {
                format!("a value too large to show, with the digest {hash:016x}")
            }
            (_, Value::List(_) | Value::Variant(..) | Value::Unknown) => "_".to_owned(),
        }
    }

    fn spell_variant(self, variant: &Variant, values: &[Value]) -> String {
        let is_tuple = variant.fields.iter().all(|field| field.name.parse::<usize>().is_ok());
        let fields = variant.fields.iter().zip(values).map(|(field, own)| match is_tuple {
            true => self.spell(field.ty, own),
            false => format!("{}: {}", field.name, self.spell(field.ty, own)),
        });
        let hidden = (!variant.complete).then(|| "..".to_owned());
        let (name, fields) = (&variant.name, fields.chain(hidden).collect::<Vec<_>>().join(", "));
        match is_tuple {
            true if fields.is_empty() && !name.is_empty() => name.clone(),
            true => format!("{name}({fields})"),
            false => format!("{name} {{ {fields} }}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use testwright_model::Type;

    use super::*;

    #[test]
    fn no_value_is_shown_in_the_word_of_the_language() {
        let ty = TypeId::new(0);
        let list = Type { shape: Shape::List { element: ty, length: None }, ..Type::default() };
        let api = &Api { types: vec![list], ..Api::default() };
        let value = &Value::List(vec![Value::Null, Value::Present]);
        assert_eq!(Typed { api, null: "null", ty, value }.text(), "[null, non-null]");
    }
}

//! Makes and mutates literal values, drawing on the project's own.

mod names;
mod numbers;
mod operands;
mod size;
mod stock;
mod text;

use std::collections::BTreeSet;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use testwright_model::{Api, Arg, Dictionary, Float, Param, Shape, TypeId, Value};

use crate::Random;
pub use names::Realistic;
pub use numbers::Integers;
pub use size::fits;

/// Longer lists rarely reach more, and nobody wants to read them.
const MOST_ELEMENTS: usize = 40;

/// How many learned texts are remembered.
const MOST_LEARNED: usize = 2048;

/// The project's dictionary, sorted by kind.
pub struct Literals<'a> {
    api: &'a Api,
    /// Whole inputs, text and binary alike, in the order of their appearance.
    pub examples: Vec<Vec<u8>>,
    tokens: Vec<Vec<u8>>,
    pub integers: Vec<i128>,
    pub example_integers: BTreeSet<i128>,
    floats: Vec<f64>,
    chars: Vec<char>,
    by_name: FxHashMap<&'a str, &'static Realistic>,
}

/// Texts that the subject itself produced or compared its input with.
#[derive(Default)]
pub struct Learned {
    /// Results, which often suit a parser, and inputs that reached something new.
    pub wholes: Pool,
    pub tokens: Pool,
}

/// The latest distinct byte strings.
#[derive(Default)]
pub struct Pool {
    entries: Vec<Vec<u8>>,
    seen: rustc_hash::FxHashSet<Vec<u8>>,
    added: usize,
}

/// A random source of literals.
pub struct Source<'a> {
    literals: &'a Literals<'a>,
    learned: &'a Learned,
    random: &'a mut Random,
    /// By how much the literal in hand may still grow. What its type demands may overdraw it.
    room: isize,
}

impl<'a> Literals<'a> {
    pub fn new(api: &'a Api, dictionary: &Dictionary) -> Self {
        let params = api.functions.iter().flat_map(|function| &function.params);
        let names: BTreeSet<_> = params.map(|param| param.name.as_str()).collect();
        let serves_http =
            api.types.iter().any(|ty| ty.name.contains("Request") && ty.name.contains("http"));
        let mut literals = Self {
            api,
            examples: Vec::new(),
            tokens: Vec::new(),
            integers: Vec::new(),
            example_integers: BTreeSet::new(),
            floats: Vec::new(),
            chars: Vec::new(),
            by_name: names
                .into_iter()
                .filter_map(|name| Some((name, names::find(name, serves_http)?)))
                .collect(),
        };
        dictionary.examples.iter().for_each(|value| literals.add(value, true));
        literals.example_integers = literals.integers.iter().copied().collect();
        dictionary.tokens.iter().for_each(|value| literals.add(value, false));
        literals
    }

    /// Values that a parameter of this name usually takes.
    pub fn realistic(&self, name: &str) -> Option<&'static Realistic> {
        self.by_name.get(name).copied()
    }

    fn add(&mut self, value: &Value, example: bool) {
        let texts = if example { &mut self.examples } else { &mut self.tokens };
        match value {
            Value::Text(text) => texts.push(text.clone().into_bytes()),
            Value::Bytes(bytes) => texts.push(bytes.clone()),
            Value::Char(char) => self.chars.push(*char),
            Value::Signed(number) => self.integers.push(*number),
            Value::Unsigned(number) => self.integers.push(*number as i128),
            Value::Float(number) => self.floats.push(number.get()),
            _ => value.parts().iter().for_each(|part| self.add(part, example)),
        }
    }
}

impl Learned {
    /// Remembers the texts within a value.
    pub fn add(&mut self, value: &Value) {
        match value {
            Value::Text(text) => self.wholes.add(text.as_bytes()),
            Value::Bytes(bytes) => self.wholes.add(bytes),
            _ => value.parts().iter().for_each(|part| self.add(part)),
        }
    }
}

impl Pool {
    pub fn add(&mut self, bytes: &[u8]) {
        if bytes.is_empty() || bytes.len() > text::MOST_BYTES || self.seen.contains(bytes) {
            return;
        }
        self.seen.insert(bytes.to_vec());
        match self.entries.get_mut(self.added % MOST_LEARNED) {
            Some(oldest) => drop(self.seen.remove(&std::mem::replace(oldest, bytes.to_vec()))),
            None => self.entries.push(bytes.to_vec()),
        }
        self.added += 1;
    }
}

impl<'a> Source<'a> {
    pub fn new(literals: &'a Literals<'a>, learned: &'a Learned, random: &'a mut Random) -> Self {
        Self { literals, learned, random, room: 0 }
    }

    pub fn generate(&mut self, ty: TypeId, name: &str) -> Value {
        self.room = size::LARGEST;
        self.new_part(ty, name)
    }

    pub fn mutate(&mut self, value: &mut Value, ty: TypeId, name: &str) {
        self.room = size::room_in(value);
        self.mutate_part(value, ty, name);
    }

    /// Takes no more than a share of the room, so that mutation has some left.
    fn new_part(&mut self, ty: TypeId, name: &str) -> Value {
        self.new_part_within(size::LARGEST_NEW, ty, name)
    }

    fn new_part_within(&mut self, share: isize, ty: TypeId, name: &str) -> Value {
        let kept = (self.room - share).max(0);
        self.room -= kept;
        let value = self.fill(ty, name);
        self.room += kept;
        value
    }

    /// Once the room is used up, it adds only what the type demands.
    fn fill(&mut self, ty: TypeId, name: &str) -> Value {
        let api = self.literals.api;
        let shape = &api[api.referent(ty)].shape;
        self.room -= 1;
        let value = match shape {
            Shape::Bool => Value::Bool(self.random.random()),
            Shape::Int { .. } => self.integer(Integers::of(shape), name),
            Shape::Float { bits } => Value::Float(Float::new(self.float(*bits))),
            Shape::Char => Value::Char(self.char()),
            Shape::Text => Value::Text(text::into_string(self.text(name))),
            Shape::Bytes { length } => Value::Bytes(self.bytes(*length, name)),
            Shape::List { element, length } => {
                let usual = [0, 1, 1, 2, 2, 3, 4, 6][self.below(8)];
                let elements = (0..length.unwrap_or(usual)).map_while(|_| {
                    (length.is_some() || self.room > 0).then(|| self.fill(*element, name))
                });
                Value::List(elements.collect())
            }
            Shape::Variants(variants) => {
                let index = match self.room {
                    ..=0 => size::plainest(variants).unwrap_or_default(),
                    _ => self.below(variants.len()),
                };
                let fields = variants[index].fields.iter();
                Value::Variant(index as u32, fields.map(|f| self.fill(f.ty, name)).collect())
            }
            Shape::Reference { .. } | Shape::Abstract(_) | Shape::Opaque => Value::Unknown,
        };
        self.room -= size::of_text(&value);
        value
    }

    fn replace(&mut self, value: &mut Value, ty: TypeId, name: &str) {
        self.room += size::of(value);
        *value = self.new_part(ty, name);
    }

    fn mutate_part(&mut self, value: &mut Value, ty: TypeId, name: &str) {
        let api = self.literals.api;
        let shape = &api[api.referent(ty)].shape;
        if self.one_in(12) {
            return self.replace(value, ty, name);
        }
        match (shape, &mut *value) {
            (Shape::Bool, Value::Bool(flag)) => *flag = !*flag,
            (Shape::Int { .. }, _) => {
                *value = self.mutate_integer(value, Integers::of(shape), name)
            }
            (Shape::Float { bits }, Value::Float(float)) => {
                *float = Float::new(self.mutate_float(float.get(), *bits));
            }
            (Shape::Text, Value::Text(text)) => {
                let mut bytes = std::mem::take(text).into_bytes();
                self.mutate_text(&mut bytes);
                *text = text::into_string(bytes);
            }
            (Shape::Bytes { length }, Value::Bytes(bytes)) => self.mutate_bytes(bytes, *length),
            (Shape::List { element, length }, Value::List(elements)) => {
                self.mutate_list(elements, *element, length.is_some(), name);
            }
            (Shape::Variants(variants), Value::Variant(index, fields))
                if !fields.is_empty() && (variants.len() == 1 || !self.one_in(5)) =>
            {
                let at = self.below(fields.len());
                self.mutate_part(&mut fields[at], variants[*index as usize].fields[at].ty, name);
            }
            _ => self.replace(value, ty, name),
        }
    }

    /// Sometimes relates the literals of one call, as chance alone rarely would: makes two equal,
    /// or gives two texts examples that stood side by side.
    pub fn echo(&mut self, params: &[Param], args: &mut [Arg]) {
        if args.len() < 2 || !self.one_in(3) {
            return;
        }
        let second = 1 + self.below(args.len() - 1);
        let first = self.below(second);
        let both_literal = args[first].literal().is_some() && args[second].literal().is_some();
        if !both_literal || params[first].ty != params[second].ty {
            return;
        }
        let examples = &self.literals.examples;
        if matches!(args[first], Arg::Literal(Value::Text(_)))
            && examples.len() > 1
            && !self.one_in(4)
        {
            let at = self.below(examples.len());
            let near = (at + examples.len() * 2 + self.below(5) - 2) % examples.len();
            for (position, example) in [(first, at), (second, near)] {
                args[position] =
                    Arg::Literal(Value::Text(text::into_string(examples[example].clone())));
            }
        } else {
            args[second] = args[first].clone();
        }
    }

    fn mutate_list(&mut self, elements: &mut Vec<Value>, ty: TypeId, fixed: bool, name: &str) {
        let count = elements.len();
        let (at, other) = (self.below(count), self.below(count));
        let can_grow = !fixed && count < MOST_ELEMENTS && self.room > 0;
        match self.below(10) {
            _ if count == 0 && !can_grow => {}
            _ if count == 0 => elements.push(self.new_part(ty, name)),
            0 | 1 if can_grow => {
                let element = self.new_part(ty, name);
                elements.insert(self.below(count + 1), element);
            }
            2 if can_grow => {
                let copies = if self.one_in(6) { 1 + self.below(MOST_ELEMENTS - count) } else { 1 };
                let copies = copies.min((self.room / size::of(&elements[at])) as usize);
                elements.extend(vec![elements[at].clone(); copies]);
            }
            3 if !fixed => drop(elements.remove(at)),
            4 => elements.swap(at, other),
            _ => self.mutate_part(&mut elements[at], ty, name),
        }
    }

    /// A number below `bound`, or 0 if there is none.
    fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.random.random::<u32>()) * bound as u64) >> 32) as usize
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    fn pick<'v, T>(&mut self, values: &'v [T]) -> Option<&'v T> {
        values.choose(self.random)
    }
}

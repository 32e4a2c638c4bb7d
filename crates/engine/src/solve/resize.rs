//! Lengths are not symbolic, so a program is tried again with other ones.

use testwright_model::{Arg, Program, Shape, TypeId, Value};

use super::Attempt;
use super::inputs::part;
use crate::{edit, literals, ownership};

const MOST_RESIZED: usize = 3;

pub struct Growth {
    /// What a text or a list gains.
    elements: &'static [usize],
    /// The lengths that the numbers in a text get.
    digits: &'static [usize],
    /// How many more times an object is changed.
    calls: &'static [usize],
}

/// Most checksums need four or eight free bytes. The largest integers of each width have these digits.
pub const USUAL: Growth =
    Growth { elements: &[1, 2, 4, 6, 9, 16], digits: &[3, 5, 10, 19], calls: &[1, 2, 3, 4] };

/// A parser that refuses leading zeros needs the very length of its number.
pub const FURTHER: Growth = Growth {
    elements: &[3, 5, 7, 8, 12, 24, 32, 64],
    digits: &[2, 4, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 20, 38],
    calls: &[6, 8],
};

impl Attempt<'_, '_> {
    pub(super) fn resized(&mut self, program: &Program, growth: &Growth) -> Vec<Program> {
        let api = self.context.api;
        let mut found = Vec::new();
        for (call, argument) in edit::literals(program) {
            let ty = api[program.calls[call].function].params[argument].ty;
            let value = program.calls[call].args[argument].literal().into_iter();
            let paths = value.flat_map(|value| self.sequences(value, ty));
            found.extend(paths.map(|(path, ty)| (call, argument, path, ty)));
        }
        let mut programs = Vec::new();
        for (call, argument, path, ty) in found.iter().rev().take(MOST_RESIZED) {
            let mut copy = program.clone();
            let Some(value) = part(&mut copy, *call, *argument, path).cloned() else { continue };
            for other in self.other_lengths(program, &value, *ty, growth) {
                part(&mut copy, *call, *argument, path)
                    .into_iter()
                    .for_each(|it| it.clone_from(&other));
                programs.push(copy.clone());
            }
        }
        programs
            .extend(growth.calls.iter().filter_map(|count| self.with_more_calls(program, *count)));
        programs.retain(|it| {
            let mut values = it.calls.iter().flat_map(|call| &call.args).filter_map(Arg::literal);
            ownership::is_valid(api, it) && values.all(literals::fits)
        });
        programs
    }

    /// The paths to the parts whose length is free, with their types.
    fn sequences(&self, value: &Value, ty: TypeId) -> Vec<(Vec<usize>, TypeId)> {
        let (api, ty) = (self.context.api, self.context.api.referent(ty));
        let shape = &api[ty].shape;
        let type_of = |position: usize| match (shape, value) {
            (Shape::List { element, .. }, _) => Some(*element),
            (Shape::Variants(variants), Value::Variant(index, _)) => {
                Some(variants.get(*index as usize)?.fields.get(position)?.ty)
            }
            _ => None,
        };
        let mut found = Vec::new();
        for (position, part) in value.parts().iter().enumerate() {
            let within = type_of(position).map(|ty| self.sequences(part, ty)).unwrap_or_default();
            found.extend(
                within.into_iter().map(|(path, ty)| ([&[position], &path[..]].concat(), ty)),
            );
        }
        let is_free = matches!(
            shape,
            Shape::Text | Shape::Bytes { length: None } | Shape::List { length: None, .. }
        );
        found.extend(is_free.then_some((Vec::new(), ty)));
        found
    }

    /// What is added repeats the end, so that a parser takes the same path through it.
    fn other_lengths(
        &mut self,
        program: &Program,
        value: &Value,
        ty: TypeId,
        growth: &Growth,
    ) -> Vec<Value> {
        match (value, &self.context.api[ty].shape) {
            (Value::Text(text), _) => {
                let characters: Vec<char> = text.chars().collect();
                let numbers = growth.digits.iter().flat_map(|it| with_digits(&characters, *it));
                let mut all = Vec::from_iter(stretched(&characters, '1', growth).chain(numbers));
                all.dedup();
                // A solved text cannot be shrunk.
                all.sort_by_key(Vec::len);
                all.retain(|other| *other != characters);
                all.into_iter().map(|it| Value::Text(it.into_iter().collect())).collect()
            }
            (Value::Bytes(bytes), _) => stretched(bytes, 1, growth).map(Value::Bytes).collect(),
            (Value::List(parts), Shape::List { element, .. }) => {
                let filler = self.island.builder(program).source().generate(*element, "");
                stretched(parts, filler, growth).map(Value::List).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A collection inside an object grows by calls, which here go in front of the last one.
    fn with_more_calls(&mut self, program: &Program, count: usize) -> Option<Program> {
        let last = program.calls.len() - 1;
        let object = program.calls[last].args.iter().find(|arg| matches!(arg, Arg::Value(_)))?;
        let mut builder = self.island.builder(program);
        (0..count)
            .try_fold(program.clone(), |longer, _| builder.insert_change(longer, object.source()?))
    }
}

fn stretched<T: Clone>(items: &[T], filler: T, growth: &Growth) -> impl Iterator<Item = Vec<T>> {
    let last = items.last().cloned().unwrap_or(filler);
    let shorter = items.split_last().map(|(_, rest)| rest.to_vec());
    let longer = move |more: &usize| [items, &vec![last.clone(); *more]].concat();
    growth.elements.iter().map(longer).chain(shorter)
}

/// The text with all its numbers at this length, and with each of the first few alone at it.
fn with_digits(text: &[char], length: usize) -> Vec<Vec<char>> {
    let runs = Vec::from_iter(text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let numbers = Vec::from_iter((0..runs.len()).filter(|at| runs[*at][0].is_ascii_digit()));
    let lengthened = |chosen: &[usize]| {
        let run = |at| if chosen.contains(&at) { vec!['1'; length] } else { runs[at].to_vec() };
        (0..runs.len()).flat_map(run).collect()
    };
    [&numbers[..]].into_iter().chain(numbers.chunks(1).take(MOST_RESIZED)).map(lengthened).collect()
}

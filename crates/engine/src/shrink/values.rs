//! Walks the literals of a program and simplifies each part by its shape.

use testwright_model::{Arg, HarnessError, Param, Program, Role, Shape, TypeId, Value};

use super::{Attempt, Shrinker};
use crate::edit;
use crate::literals::Integers;

/// One part of a literal, or the same part of several equal ones.
#[derive(Clone)]
pub struct Slot<'a> {
    /// Positions of call and argument.
    places: Vec<(usize, usize)>,
    /// The way down through lists and variants.
    path: Vec<usize>,
    pub param: &'a Param,
    pub ty: TypeId,
}

impl Slot<'_> {
    /// The position of the first call that takes it.
    pub fn call(&self) -> usize {
        self.places[0].0
    }

    /// A copy of the program with this value in the slot.
    pub fn set(&self, program: &Program, value: &Value) -> Program {
        let mut program = program.clone();
        for &(call, index) in &self.places {
            if let Arg::Literal(root) = &mut program.calls[call].args[index] {
                let part = self.path.iter().fold(root, |part, step| match part {
                    Value::List(parts) | Value::Variant(_, parts) => &mut parts[*step],
                    leaf => leaf,
                });
                *part = value.clone();
            }
        }
        program
    }

    fn part(&self, step: usize, ty: TypeId) -> Self {
        Self { path: [&self.path[..], &[step]].concat(), ty, ..self.clone() }
    }
}

impl<'a> Shrinker<'a, '_> {
    /// Equal literals are tried together first, since their equality may be what matters.
    pub(super) fn simplify_literals(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        let places: Vec<_> = edit::literals(&self.program).collect();
        let param = |program: &Program, place: (usize, usize)| {
            let is_held = api[program.calls[place.0].function].role == Some(Role::Holder);
            let (call, index) =
                edit::first_use(program, place.0).filter(|_| is_held).unwrap_or(place);
            &api[program.calls[call].function].params[index]
        };
        for (done, &place) in places.iter().enumerate() {
            let program = &self.program;
            let content = |(call, index): (usize, usize)| {
                let (arg, ty) =
                    (&program.calls[call].args[index], param(program, (call, index)).ty);
                // A text is the same text whether it is lent or owned.
                (arg, (api[api.referent(ty)].shape != Shape::Text).then_some(ty))
            };
            let equals: Vec<_> =
                places.iter().copied().filter(|other| content(*other) == content(place)).collect();
            let param = param(program, place);
            let alone = Slot { places: vec![place], path: Vec::new(), param, ty: param.ty };
            let stock_values = self.stock_values;
            if equals.len() > 1 && equals[0] == places[done] {
                self.simplify(&Slot { places: equals, ..alone.clone() })?;
                self.stock_values = stock_values;
            }
            self.simplify(&alone)?;
        }
        // A limit had to be negative only while a later list was still empty.
        for &place in &places[..places.len().saturating_sub(1)] {
            let param = param(&self.program, place);
            let slot = Slot { places: vec![place], path: Vec::new(), param, ty: param.ty };
            if matches!(self.get(&slot), Value::Signed(..0)) {
                self.offer(&slot, [1, 0].map(Value::Signed))?;
            }
        }
        Ok(())
    }

    pub(super) fn get(&self, slot: &Slot) -> &Value {
        let (call, index) = slot.places[0];
        let root = self.program.calls[call].args[index].literal().unwrap_or(&Value::Unknown);
        slot.path.iter().fold(root, |part, step| &part.parts()[*step])
    }

    /// Puts the first of the values that works into the slot. Its present value works.
    pub(super) fn offer(
        &mut self,
        slot: &Slot,
        values: impl IntoIterator<Item = Value>,
    ) -> Attempt {
        let (program, present) = (self.program.clone(), self.get(slot).clone());
        let mut met_present = false;
        let better = values.into_iter().take_while(|value| {
            met_present = *value == present;
            !met_present
        });
        Ok(self.attempt(better.map(|value| slot.set(&program, &value)))? || met_present)
    }

    /// Removes stretches of a sequence, the longest first, and returns what is left.
    pub(super) fn delete_stretches<T: Clone>(
        &mut self,
        slot: &Slot,
        mut items: Vec<T>,
        wrap: impl Fn(&[T]) -> Value,
    ) -> Result<Vec<T>, HarnessError> {
        let mut width = items.len();
        while width > 0 {
            let stride = if width <= 4 { 1 } else { width / 2 };
            let starts = (0..(items.len() + 1).saturating_sub(width)).step_by(stride);
            let mut shorter: Vec<_> =
                starts.map(|start| [&items[..start], &items[start + width..]].concat()).collect();
            let mut values: Vec<_> = shorter.iter().map(|items| wrap(items)).collect();
            let distinct = values.windows(2).any(|pair| pair[0] != pair[1]);
            values.truncate(if distinct { values.len() } else { 1 });
            if self.offer(slot, values.clone())? {
                let taken = values.iter().position(|value| value == self.get(slot));
                items = shorter.swap_remove(taken.unwrap_or(0));
            } else {
                width = if width > 8 { width / 2 } else { width - 1 };
            }
        }
        Ok(items)
    }

    fn simplify(&mut self, slot: &Slot<'a>) -> Result<(), HarnessError> {
        let api = self.context.api;
        let shape = &api[api.referent(slot.ty)].shape;
        let is_used = |text: &Value| {
            let others = edit::literals(&self.program).filter(|it| !slot.places.contains(it));
            { others }.any(|(call, at)| self.program.calls[call].args[at].literal() == Some(text))
        };
        // Two parameters of one kind, such as two paths, get different ones.
        let realistic = self.context.literals.realistic(&slot.param.name);
        let texts = realistic.filter(|_| *shape == Shape::Text).map_or(&[][..], |it| it.texts);
        let mut texts = texts.iter().map(|it| Value::Text((*it).to_owned()));
        let other = texts.next().filter(is_used).and_then(|_| texts.find(|it| !is_used(it)));
        let is_twin = |(call, at): (usize, usize)| {
            call == slot.call()
                && at < slot.places[0].1
                && api[self.program.calls[call].function].params[at].ty == slot.ty
        };
        let other = other.filter(|_| edit::literals(&self.program).any(is_twin));
        let named = self.context.literals.named_after(slot.ty, slot.param).or(other);
        if let Some(named) = named.filter(|it| slot.path.is_empty() && !is_used(it))
            && self.offer(slot, [named])?
        {
            return Ok(());
        }
        let mut next_stock = self.stock_values;
        if let Some(stock) = self.context.literals.stock(slot.ty, slot.param, &mut next_stock)
            && self.offer(slot, [stock])?
        {
            self.stock_values = next_stock;
            return Ok(());
        }
        match (shape, self.get(slot).clone()) {
            (Shape::Int { .. }, _) => self.simplify_integer(slot, Integers::of(shape))?,
            (Shape::Float { bits }, Value::Float(float)) => {
                self.simplify_float(slot, float.get(), *bits)?
            }
            (Shape::Char, Value::Char(char)) => self.simplify_char(slot, char)?,
            (Shape::Text, Value::Text(text)) => self.simplify_text(slot, &text)?,
            (Shape::Bytes { length }, Value::Bytes(bytes)) => {
                self.simplify_bytes(slot, bytes, length.is_some())?
            }
            (Shape::List { element, length }, Value::List(mut elements)) => {
                if length.is_none() {
                    elements =
                        self.delete_stretches(slot, elements, |rest| Value::List(rest.to_vec()))?;
                }
                (0..elements.len()).try_for_each(|at| self.simplify(&slot.part(at, *element)))?;
            }
            (Shape::Variants(variants), Value::Variant(index, _)) => {
                let mut fields = variants[index as usize].fields.iter().enumerate();
                fields.try_for_each(|(at, field)| self.simplify(&slot.part(at, field.ty)))?;
            }
            _ => {}
        }
        Ok(())
    }
}

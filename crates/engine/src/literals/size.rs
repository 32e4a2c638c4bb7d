//! The size of a literal, and its budget. A limit for each list alone would multiply with nesting.

use testwright_model::{Value, Variant};

/// A list of the greatest length, of as many lists of as many numbers, still fits.
pub(super) const LARGEST: isize = 2000;

/// For a literal, or a part of one, that is made in one step.
pub(super) const LARGEST_NEW: isize = 300;

/// So much text takes about the memory of one number.
const BYTES_OF_A_UNIT: usize = 32;

/// Whether a literal that was grown by other means is still within the budget.
pub fn fits(value: &Value) -> bool {
    of(value) <= LARGEST
}

pub(super) fn of(value: &Value) -> isize {
    1 + of_text(value) + value.parts().iter().map(of).sum::<isize>()
}

/// What a text or a string of bytes counts for beyond being one value.
pub(super) fn of_text(value: &Value) -> isize {
    let bytes = match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        _ => 0,
    };
    (bytes / BYTES_OF_A_UNIT) as isize
}

pub(super) fn room_in(value: &Value) -> isize {
    LARGEST - of(value)
}

/// The variant with least to write: nothing rather than something, success before failure.
pub(super) fn plainest(variants: &[Variant]) -> Option<usize> {
    (0..variants.len()).min_by_key(|index| variants[*index].fields.len())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use testwright_model::{
        Api, Comparison, Dictionary, Field, Mode, Param, Shape, Sharing, Type, TypeId,
    };

    use super::*;
    use crate::Random;
    use crate::literals::{Learned, Literals, Source};

    /// Thirty levels of lists of pairs, in which both halves of each pair hold the next level.
    fn nested() -> (Api, TypeId) {
        let mut shapes = vec![Shape::Text];
        for _ in 0..30 {
            let half = Field { name: String::new(), ty: TypeId::new(shapes.len() - 1) };
            let pair = Variant { name: String::new(), fields: vec![half; 2], complete: true };
            shapes.push(Shape::Variants(vec![pair]));
            shapes.push(Shape::List { element: TypeId::new(shapes.len() - 1), length: None });
        }
        let outermost = TypeId::new(shapes.len() - 1);
        let ty = |shape| Type {
            name: String::new(),
            shape,
            literal: true,
            copied: false,
            borrows: false,
            nullable: false,
            supertypes: Vec::new(),
            holds_loans_until_dropped: false,
            sharing: Sharing::Never,
        };
        (Api { types: shapes.into_iter().map(ty).collect(), ..Api::default() }, outermost)
    }

    #[test]
    fn a_deeply_nested_literal_stays_within_its_budget() {
        let (api, ty) = nested();
        let (literals, learned) = (Literals::new(&api, &Dictionary::default()), Learned::default());
        let mut random = Random::seed_from_u64(1);
        let mut source = Source::new(&literals, &learned, &mut random);
        let mut value = source.generate(ty, "");
        let mut largest = 0;
        for round in 0..300 {
            assert!(of(&source.generate(ty, "")) < 2 * LARGEST_NEW);
            // As a search would that is rewarded for size.
            let mut other = value.clone();
            let longer = Comparison::Numbers { left: 40, right: round % 7, bytes: 8 };
            if !source.steer(&mut other, ty, &longer) {
                source.mutate(&mut other, ty, "");
            }
            if of(&other) > largest {
                (largest, value) = (of(&other), other);
            }
        }
        assert!((LARGEST / 2..LARGEST + LARGEST_NEW).contains(&largest), "{largest}");

        let param = Param {
            name: String::new(),
            ty,
            mode: Mode::Owned,
            exact: false,
            nullable: false,
            kept_by_result: false,
            kept_by_argument: false,
        };
        assert!(of(&literals.stock(ty, &param, &mut 0).unwrap()) < 100);
    }
}

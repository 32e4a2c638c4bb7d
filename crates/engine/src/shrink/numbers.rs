//! Simplifies numbers: small ones, else the boundary at which behaviour changes, else round ones.

use testwright_model::{Float, HarnessError, Value};

use super::Shrinker;
use super::values::Slot;
use crate::literals::Integers;

/// Any number below this is easy to read.
const SMALL: u128 = 1000;

impl Shrinker<'_, '_> {
    pub(super) fn simplify_integer(
        &mut self,
        slot: &Slot,
        range: Integers,
    ) -> Result<(), HarnessError> {
        let (negative, original) = match *self.get(slot) {
            Value::Signed(number) => (number < 0, number.unsigned_abs()),
            Value::Unsigned(number) => (false, number),
            _ => return Ok(()),
        };
        let signed = |magnitude: u128| {
            if negative { (magnitude as i128).wrapping_neg() } else { magnitude as i128 }
        };
        let small = [1, 2, 3, 0].into_iter().chain(negative.then_some(-1)).chain(4..=10);
        if self.offer(slot, small.map(|number| range.value(number)))? {
            return Ok(());
        }
        let (mut fails, mut works) = (1, original);
        while fails + 1 < works {
            let middle = fails + (works - fails) / 2;
            let portable = range.is_portable(signed(middle));
            if portable && self.offer(slot, [range.value(signed(middle))])? {
                works = middle
            } else {
                fails = middle
            }
        }
        if self.is_notable(works) {
            return Ok(());
        }
        let examples = self.context.literals.example_integers.iter().copied();
        let examples = examples.filter(|number| number.unsigned_abs() >= works).take(16);
        let extreme = if negative { range.min() } else { range.max() };
        let rounded = rounded_up(works).into_iter().map(signed);
        let candidates = rounded
            .take(2)
            .chain(examples)
            .chain([extreme])
            .chain(rounded_up(works).into_iter().map(signed));
        self.offer(slot, candidates.map(|number| range.value(number))).map(drop)
    }

    pub(super) fn simplify_float(
        &mut self,
        slot: &Slot,
        number: f64,
        bits: u8,
    ) -> Result<(), HarnessError> {
        let usual = [
            1.0, 2.0, 0.5, -1.5, 0.0, 10.0, 0.1, 100.0, 1234.5, 0.001, 1e10, 1e20, 1e-10, 1e30,
            1e-30,
        ];
        let shorter =
            (0..17).flat_map(|digits| [number.abs(), number].map(|n| format!("{n:.digits$e}")));
        let candidates = usual.into_iter().chain(shorter.filter_map(|text| text.parse().ok()));
        let narrowed =
            candidates.map(|number| if bits == 32 { f64::from(number as f32) } else { number });
        self.offer(slot, narrowed.map(|number| Value::Float(Float::new(number)))).map(drop)
    }

    /// Whether a reader would recognise it: small, or next to a power of two or to a number in the code.
    fn is_notable(&self, magnitude: u128) -> bool {
        let neighbours = [magnitude.saturating_sub(1), magnitude, magnitude.saturating_add(1)];
        let known = |number: &u128| {
            self.context.literals.integers.iter().any(|n| n.unsigned_abs() == *number)
        };
        magnitude < SMALL
            || neighbours.iter().any(|number| number.is_power_of_two() || known(number))
    }
}

/// The next power of ten, then the number rounded up to one, two, three… significant digits.
fn rounded_up(number: u128) -> Vec<u128> {
    let units = (1..=number.ilog10() + 1).rev().filter_map(|zeros| 10_u128.checked_pow(zeros));
    units.filter_map(|unit| number.checked_next_multiple_of(unit)).collect()
}

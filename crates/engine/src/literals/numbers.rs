//! Integers and floats.

use rand::Rng;
use testwright_model::{Shape, Value};

use super::Source;

/// The range of one integer type. Its members are handled as `i128`, which wraps the upper half of
/// the widest unsigned type.
#[derive(Clone, Copy)]
pub struct Integers {
    signed: bool,
    bits: u32,
    pointer_sized: bool,
}

impl Integers {
    /// Any other shape counts as a byte.
    pub fn of(shape: &Shape) -> Self {
        match *shape {
            Shape::Int { signed, bits, pointer_sized } => {
                Self { signed, bits: bits.into(), pointer_sized }
            }
            _ => Self { signed: false, bits: 8, pointer_sized: false },
        }
    }

    pub fn read(value: &Value) -> Option<i128> {
        match *value {
            Value::Signed(number) => Some(number),
            Value::Unsigned(number) => Some(number as i128),
            _ => None,
        }
    }

    pub fn max(self) -> i128 {
        (u128::MAX >> (128 - self.bits + u32::from(self.signed))) as i128
    }

    pub fn min(self) -> i128 {
        if self.signed { !self.max() } else { 0 }
    }

    /// Whether a test can write the number on a machine of any pointer width.
    pub fn is_portable(self, number: i128) -> bool {
        !self.pointer_sized
            || [self.min(), self.max()].contains(&number)
            || Self { bits: 32, ..self }.wrap(number) == number
    }

    /// The number, wrapped into the range.
    pub fn value(self, number: i128) -> Value {
        let mut number = self.wrap(number);
        if !self.is_portable(number) {
            number = Self { bits: 32, ..self }.wrap(number);
        }
        if self.signed { Value::Signed(number) } else { Value::Unsigned(number as u128) }
    }

    fn wrap(self, number: i128) -> i128 {
        let spare = 128 - self.bits;
        if self.signed {
            number << spare >> spare
        } else {
            ((number as u128) << spare >> spare) as i128
        }
    }
}

impl Source<'_> {
    pub(super) fn integer(&mut self, range: Integers, name: &str) -> Value {
        if let Some(realistic) = self.literals.realistic(name)
            && self.one_in(2)
            && let Some(number) = self.pick(realistic.integers)
        {
            return range.value(*number);
        }
        let number = match self.below(16) {
            0 => return range.value(range.max().wrapping_sub(self.below(4) as i128 / 2)),
            1 if range.signed => return range.value(range.min() + self.below(4) as i128 / 2),
            1..=5 => self.below(5) as i128,
            6 | 7 => self.below(13) as i128,
            8 | 9 => self.below(70) as i128,
            _ => self.notable_integer(range.bits),
        };
        range.value(if range.signed && self.one_in(4) { number.wrapping_neg() } else { number })
    }

    /// One from the project, a power of two or ten, or any of a random width; or a neighbour.
    pub(super) fn notable_integer(&mut self, bits: u32) -> i128 {
        let width = self.below(bits as usize) as u32;
        let number = match self.below(8) {
            0 => 1 << width,
            1 => 10_i128.pow(width * 3 / 10),
            2 | 3 => (self.random.random::<u128>() >> (127 - width)) as i128,
            _ => self.pick(&self.literals.integers).copied().unwrap_or(1 << width),
        };
        number.wrapping_add([0, 0, 1, -1][self.below(4)])
    }

    pub(super) fn mutate_integer(&mut self, value: &Value, range: Integers, name: &str) -> Value {
        let number = Integers::read(value).unwrap_or(0);
        let sign = if self.one_in(2) { 1 } else { -1 };
        range.value(match self.below(12) {
            0 | 1 => number.wrapping_add(sign),
            2 | 3 => number.wrapping_add(sign * (1 + self.below(16) as i128)),
            4 => number ^ 1 << self.below(range.bits as usize),
            5 => number.wrapping_mul([2, 10, -1, 1000][self.below(4)]),
            6 => number / [2, 10][self.below(2)],
            7 => {
                // A step on the number's own scale closes in on a threshold.
                let width = 128 - number.unsigned_abs().leading_zeros() as usize;
                number.wrapping_add((1_i128 << self.below(width + 1).min(126)) * sign)
            }
            _ => return self.integer(range, name),
        })
    }

    pub(super) fn float(&mut self, bits: u8) -> f64 {
        let single = bits == 32;
        let (most, least) = if single {
            (f32::MAX.into(), f32::MIN_POSITIVE.into())
        } else {
            (f64::MAX, f64::MIN_POSITIVE)
        };
        let number = match self.below(12) {
            0 => [0.0, f64::NAN, f64::INFINITY, most, least, least / 8.0][self.below(6)],
            1..=3 => self.below(21) as f64 / 2.0,
            4 => self.pick(&self.literals.floats).copied().unwrap_or(0.1),
            5 => self.notable_integer(64) as f64,
            6 if single => f32::from_bits(self.random.random()).into(),
            6 => f64::from_bits(self.random.random()),
            7 => 2_f64.powi(self.below(160) as i32 - 80),
            _ => {
                let width = 1 + self.below(if single { 8 } else { 17 }) as u32;
                let digits = self.random.random_range(1..10_u64.pow(width));
                let reach = if self.one_in(5) && !single { 320 } else { 24 };
                let exponent = self.below(2 * reach) as i32 - reach as i32;
                format!("{digits}e{exponent}").parse().unwrap_or(1.0)
            }
        };
        narrow(if self.one_in(4) { -number } else { number }, bits)
    }

    pub(super) fn mutate_float(&mut self, number: f64, bits: u8) -> f64 {
        let mutated = match self.below(10) {
            0 => -number,
            1 => number * [10.0, 0.1, 2.0, 0.5][self.below(4)],
            2 => number + [1.0, -1.0, 0.5, -0.25][self.below(4)],
            3 => number.round(),
            4 if bits == 32 => {
                f32::from_bits((number as f32).to_bits() ^ 1 << self.below(32)).into()
            }
            4 => f64::from_bits(number.to_bits() ^ 1 << self.below(64)),
            _ => self.float(bits),
        };
        narrow(mutated, bits)
    }
}

fn narrow(number: f64, bits: u8) -> f64 {
    if bits == 32 { f64::from(number as f32) } else { number }
}

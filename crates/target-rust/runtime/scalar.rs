//! Builds and records bools, numbers and chars.

use crate::frame::{fitting, mismatch};
use crate::protocol::tag;
use crate::{Frame, View};

pub trait Scalar {
    /// Reads a literal and gives it.
    fn decode(frame: &mut Frame);
    fn record(&self, view: &mut View);
}

macro_rules! integers {
    ($tag:ident as $wide:ty: $($ty:ty),*) => {$(
        impl Scalar for $ty {
            fn decode(frame: &mut Frame) {
                if !matches!(frame.input.byte(), Some(tag::SIGNED | tag::UNSIGNED)) {
                    mismatch();
                }
                let wide = <$wide>::from_le_bytes(fitting(frame.input.array()));
                frame.give(wide as Self);
            }

            fn record(&self, view: &mut View) {
                let class = (self.cmp(&0) as i32 + 1) as u32;
                view.scalar(class, tag::$tag, &(*self as $wide).to_le_bytes());
            }
        }
    )*};
}

integers!(SIGNED as i128: i8, i16, i32, i64, i128, isize);
integers!(UNSIGNED as u128: u8, u16, u32, u64, u128, usize);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Scalar for $ty {
            fn decode(frame: &mut Frame) {
                frame.expect(tag::FLOAT);
                let wide = f64::from_le_bytes(fitting(frame.input.array()));
                frame.give(wide as Self);
            }

            fn record(&self, view: &mut View) {
                let class = self.partial_cmp(&0.0).map_or(3, |order| (order as i32 + 1) as u32);
                view.scalar(class, tag::FLOAT, &f64::from(*self).to_le_bytes());
            }
        }
    )*};
}

floats!(f32, f64);

impl Scalar for bool {
    fn decode(frame: &mut Frame) {
        frame.expect(tag::BOOL);
        let value = fitting(frame.input.byte()) != 0;
        frame.give(value);
    }

    fn record(&self, view: &mut View) {
        view.scalar(u32::from(*self), tag::BOOL, &[u8::from(*self)]);
    }
}

impl Scalar for char {
    fn decode(frame: &mut Frame) {
        frame.expect(tag::CHAR);
        let value = fitting(frame.input.word().and_then(char::from_u32));
        frame.give(value);
    }

    fn record(&self, view: &mut View) {
        view.scalar(u32::from(self.is_ascii()), tag::CHAR, &u32::from(*self).to_le_bytes());
    }
}

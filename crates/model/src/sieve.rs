//! Tries many contents for one literal of a program, far more cheaply than as programs of their own.

use crate::{HarnessError, Program};

/// What some [harnesses](crate::Harness::sieve) can do besides.
pub trait Sieve {
    /// Runs the program once for each input, from the front, with that input in place of the text
    /// or the bytes at `place`: the position of a call, and that of its argument.
    ///
    /// The limits are those of any run. It may stop early, as it must when the process ends. What
    /// it has seen is still news to [`Detail::Novel`](crate::Detail::Novel).
    fn sift(
        &mut self,
        program: &Program,
        place: (usize, usize),
        inputs: &Inputs,
    ) -> Result<Sifted, HarnessError>;
}

/// Byte strings in one allocation. Those that stand for a text are UTF-8.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sifted {
    /// How many inputs ran.
    pub executed: usize,
    /// The sorted positions of those that deserve an ordinary run, as they ended badly or may
    /// have done something new.
    pub suspects: Vec<usize>,
    /// How many inputs after the first took a path that no sifted input had taken.
    pub finds: usize,
}

impl Inputs {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn push(&mut self, input: &[u8]) {
        self.bytes.extend_from_slice(input);
        self.ends.push(self.bytes.len());
    }

    pub fn get(&self, position: usize) -> &[u8] {
        &self.bytes[self.bytes_before(position)..self.ends[position]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.ends.len()).map(|position| self.get(position))
    }

    /// The length of so many inputs from the front, together.
    pub fn bytes_before(&self, position: usize) -> usize {
        position.checked_sub(1).map_or(0, |last| self.ends[last])
    }
}

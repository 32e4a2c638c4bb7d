//! Storage for the values of one program. Nothing in it moves until it is cleared.

use crate::surroundings;

/// Enough for nearly every program, which then allocates nothing.
const CHUNK_SIZE: usize = 1 << 16;

/// As `malloc` aligns, so that code which looks at an address's low bits always sees the same.
const LEAST_ALIGNMENT: usize = 16;

#[derive(Default)]
pub struct Arena {
    /// Only their spare capacity is used. The last is being filled.
    chunks: Vec<Vec<u8>>,
    used: usize,
}

impl Arena {
    #[inline(always)]
    pub fn reserve(&mut self, size: usize, alignment: usize) -> *mut u8 {
        let alignment = alignment.max(LEAST_ALIGNMENT);
        loop {
            if let Some(chunk) = self.chunks.last_mut() {
                let (base, capacity) = (chunk.as_mut_ptr(), chunk.capacity());
                if self.used + size + alignment <= capacity {
                    let (start, used) = if surroundings::is_mirrored() {
                        let highest = capacity - self.used - size;
                        let start = highest - ((base as usize + highest) & (alignment - 1));
                        (start, capacity - start)
                    } else {
                        let padding = (base as usize + self.used).wrapping_neg() & (alignment - 1);
                        (self.used + padding, self.used + padding + size)
                    };
                    self.used = used;
                    return base.wrapping_add(start);
                }
            }
            self.grow(size + alignment);
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.chunks.push(Vec::with_capacity(CHUNK_SIZE.max(size)));
        self.used = 0;
    }

    pub fn clear(&mut self) {
        self.chunks.truncate(1);
        self.used = 0;
    }
}

//! Storage for the values of one program. Nothing in it moves until it is cleared.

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
    pub fn reserve(&mut self, size: usize, alignment: usize) -> *mut u8 {
        let alignment = alignment.max(LEAST_ALIGNMENT);
        loop {
            if let Some(chunk) = self.chunks.last_mut() {
                let free = chunk.as_mut_ptr().wrapping_add(self.used);
                let padding = (free as usize).wrapping_neg() & (alignment - 1);
                if self.used + padding + size <= chunk.capacity() {
                    self.used += padding + size;
                    return free.wrapping_add(padding);
                }
            }
            self.chunks.push(Vec::with_capacity(CHUNK_SIZE.max(size + alignment)));
            self.used = 0;
        }
    }

    pub fn clear(&mut self) {
        self.chunks.truncate(1);
        self.used = 0;
    }
}

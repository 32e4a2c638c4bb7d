//! What the Rust target and its runtime agree on beside the protocol. Both compile this file.

/// The block table is in `u32`s: the counters' offset in the loaded executable; the numbers of
/// counters, instances, blocks and terms; for each counter its instance; for each instance, and
/// once more to mark the end, its first counter, first block and first term; for each term a
/// counter and a weight. A block's count is the sum of its terms, the last of which has this bit
/// set in its counter.
pub const LAST_TERM: u32 = 1 << 31;

/// So many zeroed bytes for each block follow the table.
pub const BLOCK_RECORD_SIZE: usize = 16;

/// Then come so many for each counter.
pub const COUNTER_RECORD_SIZE: usize = 4;

pub const MOST_MUTANTS: usize = 1 << 17;

/// Mutated code names a comparison by the sum of the orders under which it holds.
pub mod order {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
}

/// The numbers of the system calls by which a traced harness tells the interpreter where it is.
/// Each passes the position of a call, that of an argument, and a value's address and size.
pub mod probe {
    /// The call's literals are about to be built. There is no value.
    pub const BEGIN: i64 = -1;
    pub const BEFORE: i64 = -2;
    pub const AFTER: i64 = -3;
    /// The value is the call's result, if it succeeded.
    pub const RESULT: i64 = -4;
}

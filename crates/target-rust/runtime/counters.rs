//! Turns LLVM's coverage counters into the blocks that ran.
//!
//! A block is the regions of one instance of a function that always run equally often.

use std::ops::Range;

use crate::protocol::{at, LAST_TERM};
use crate::{memory, system};

/// Counters are skipped this many at a time while all are zero.
const STRIDE: usize = 16;

pub struct Counters {
    first: *mut u64,
    owners: &'static [u32],
    /// The first counter, block and term of each.
    instances: &'static [[u32; 3]],
    /// A counter and its weight.
    terms: &'static [[u32; 2]],
    pub blocks: usize,
    /// Where the table ends in the shared memory.
    pub end: usize,
}

impl Counters {
    pub fn new() -> Self {
        let mut end = at::TABLE;
        let [offset, counters, instances, blocks, terms] = next::<[u32; 5]>(&mut end, 1)[0];
        Self {
            first: (system::image_start() + offset as usize) as *mut u64,
            owners: next(&mut end, counters),
            instances: next(&mut end, instances + 1),
            terms: next(&mut end, terms),
            blocks: blocks as usize,
            end,
        }
    }

    /// Lists each block that has run, in order, with its count. `reset` also zeroes the counters.
    pub fn collect(&mut self, reset: bool, ran: &mut Vec<(u32, u32)>) {
        ran.clear();
        if self.owners.is_empty() {
            return;
        }
        // SAFETY: the table gives the counters' section, and no subject code runs on this thread
        // meanwhile. A thread that the subject left can only spoil counts, and retires the process.
        let counters = unsafe { std::slice::from_raw_parts_mut(self.first, self.owners.len()) };
        let mut position = 0;
        while let Some(skipped) = first_nonzero(&counters[position..]) {
            let owner = self.owners[position + skipped] as usize;
            let ([start, first_block, first_term], [end, end_block, end_term]) =
                (self.instances[owner], self.instances[owner + 1]);
            let terms = &self.terms[first_term as usize..end_term as usize];
            add_blocks(first_block..end_block, terms, counters, ran);
            position = end as usize;
            if reset {
                counters[start as usize..position].fill(0);
            }
        }
    }
}

/// It has no branch that depends on the counts, which the processor could not predict.
fn add_blocks(blocks: Range<u32>, terms: &[[u32; 2]], counters: &[u64], ran: &mut Vec<(u32, u32)>) {
    let start = ran.len();
    ran.resize(start + blocks.len(), (0, 0));
    let room = &mut ran[start..];
    let (mut block, mut count, mut added) = (blocks.start, 0u32, 0);
    for [counter, weight] in terms {
        let is_last = counter / LAST_TERM;
        let term = (counters[(counter % LAST_TERM) as usize] as u32).wrapping_mul(*weight);
        count = count.wrapping_add(term);
        room[added] = (block, count);
        // A panic can leave a difference negative.
        added += (is_last & u32::from(count as i32 > 0)) as usize;
        block += is_last;
        count &= is_last.wrapping_sub(1);
    }
    ran.truncate(start + added);
}

fn next<T>(offset: &mut usize, length: u32) -> &'static [T] {
    // SAFETY: `T` is made of `u32`s, and testwright wrote the table before it started the harness.
    let list = unsafe { memory::slice(*offset, length as usize) };
    *offset += std::mem::size_of_val(list);
    list
}

fn first_nonzero(counters: &[u64]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn scan_widely(counters: &[u64]) -> Option<usize> {
            scan(counters)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { scan_widely(counters) };
    }
    scan(counters)
}

#[inline(always)]
fn scan(counters: &[u64]) -> Option<usize> {
    let is_zero = |chunk: &&[u64]| chunk.iter().fold(0, |all, count| all | count) == 0;
    let skipped = counters.chunks_exact(STRIDE).take_while(is_zero).count() * STRIDE;
    counters[skipped..].iter().position(|count| *count != 0).map(|found| skipped + found)
}

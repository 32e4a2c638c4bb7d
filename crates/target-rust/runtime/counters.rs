//! Turns LLVM's coverage counters into the blocks that ran.
//!
//! A block is the regions of one instance of a function that always run equally often.

use std::mem::take;
use std::ops::Range;

use crate::conventions::LAST_TERM;
use crate::protocol::at;
use crate::{memory, system};

/// Counters are skipped this many at a time while all are zero.
const STRIDE: usize = 16;

/// The table of recent patterns has two to the power of this many entries, and fits a fast cache.
const PATTERN_BITS: u32 = 13;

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
    /// A random number for each counter. An instance's *pattern* is the sum of its counts times these.
    weights: Vec<u64>,
    /// Part of a recent pattern, and the complement of the least cost at which it was seen.
    patterns: Vec<(u32, u32)>,
    /// The counters of the instances that ran.
    pub used: Vec<Range<usize>>,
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
            weights: (0..counters.into()).map(scramble).collect(),
            patterns: vec![(0, 0); 1 << PATTERN_BITS],
            used: Vec::new(),
        }
    }

    /// Lists each block that has run, in order, with its count.
    pub fn collect(&mut self, ran: &mut Vec<(u32, u32)>) {
        self.collect_if(ran, |_, _| true);
    }

    /// Leaves out the instances that a program of this cost or less has lately run in the same way.
    pub fn collect_unseen(&mut self, cost: u32, ran: &mut Vec<(u32, u32)>) {
        let (weights, mut patterns) = (take(&mut self.weights), take(&mut self.patterns));
        self.collect_if(ran, |counts, start| {
            let terms = counts.iter().zip(&weights[start..]);
            let pattern = terms
                .fold(0u64, |sum, (count, weight)| sum.wrapping_add(count.wrapping_mul(*weight)));
            let known = &mut patterns[(pattern >> (64 - PATTERN_BITS)) as usize];
            let tag = (pattern >> 16) as u32;
            let is_unseen = known.0 != tag || known.1 < !cost;
            if is_unseen {
                *known = (tag, !cost);
            }
            is_unseen
        });
        (self.weights, self.patterns) = (weights, patterns);
    }

    /// Zeroes the counters that were last collected.
    pub fn reset(&mut self) {
        let counters = self.counters();
        self.used.drain(..).for_each(|range| counters[range].fill(0));
    }

    /// `wants` gets the counts of each instance that ran, and the position of the first.
    fn collect_if(
        &mut self,
        ran: &mut Vec<(u32, u32)>,
        mut wants: impl FnMut(&[u64], usize) -> bool,
    ) {
        ran.clear();
        self.used.clear();
        let (counters, mut position) = (self.counters(), 0);
        while let Some(skipped) = first_nonzero(&counters[position..]) {
            let owner = self.owners[position + skipped] as usize;
            let ([start, first_block, first_term], [end, end_block, end_term]) =
                (self.instances[owner], self.instances[owner + 1]);
            position = end as usize;
            if wants(&counters[start as usize..position], start as usize) {
                let terms = &self.terms[first_term as usize..end_term as usize];
                add_blocks(first_block..end_block, terms, counters, ran);
            }
            self.used.push(start as usize..position);
        }
    }

    pub fn counters(&self) -> &'static mut [u64] {
        if self.owners.is_empty() {
            return &mut [];
        }
        // SAFETY: the table gives the counters' section, and no subject code runs on this thread
        // meanwhile. A thread that the subject left can only spoil counts, and retires the process.
        unsafe { std::slice::from_raw_parts_mut(self.first, self.owners.len()) }
    }
}

fn scramble(index: u64) -> u64 {
    let stir = |word: u64| (word ^ word >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(stir(stir(index + 1)))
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

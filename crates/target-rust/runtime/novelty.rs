//! Decides whether a program did anything new, against tables that outlive the process.

use crate::comparisons::SITES;
use crate::conventions::BLOCK_RECORD_SIZE;
use crate::memory;
use crate::protocol::at;

/// Functions beyond this many share their entries.
const FUNCTIONS: usize = 1 << 16;

const _: () = assert!(SITES + FUNCTIONS * 8 <= at::TABLE - at::NOVELTY);
const _: () = assert!(std::mem::size_of::<BlockRecord>() == BLOCK_RECORD_SIZE);

/// The top bits of a goal. Those of comparisons are zero.
const COUNT_GOAL: u32 = 1 << 30;
const CALLER_GOAL: u32 = 2 << 30;
const CLASS_GOAL: u32 = 3 << 30;

pub struct Novelty {
    /// A goal and the distance to it, for each that the program came closer to.
    pub hints: Vec<(u32, u8)>,
    blocks: &'static mut [BlockRecord],
    /// For each function, a bit for each class of result that it has given.
    classes: &'static mut [u64],
}

/// All zero for a block that has never run.
#[repr(C)]
struct BlockRecord {
    /// The complement of the cost of the cheapest program that ran it.
    cheapness: u32,
    /// A bit for each bucket of counts.
    buckets: u32,
    /// The first functions under which it ran. The limit keeps shared code from flooding the engine.
    callers: [u16; 4],
}

impl Novelty {
    pub fn new(records_at: usize, blocks: usize) -> Self {
        // SAFETY: the protocol reserves both areas for these tables, and any bits are valid.
        let (blocks, classes) = unsafe {
            (memory::slice(records_at, blocks), memory::slice(at::NOVELTY + SITES, FUNCTIONS))
        };
        Self { hints: Vec::new(), blocks, classes }
    }

    pub fn has_run(&self, block: u32) -> bool {
        self.blocks[block as usize].cheapness != 0
    }

    /// Notes the blocks and their counts. Returns whether any ran more cheaply than before.
    pub fn note_blocks(&mut self, ran: &[(u32, u32)], cost: u32) -> bool {
        let mut cheaper = false;
        for &(block, count) in ran {
            let record = &mut self.blocks[block as usize];
            if !cost > record.cheapness {
                record.cheapness = !cost;
                cheaper = true;
            }
            let bucket = bucket(count);
            if record.buckets & 1 << bucket == 0 {
                record.buckets |= 1 << bucket;
                self.hints.push((COUNT_GOAL | block << 3 | bucket, 0));
            }
        }
        cheaper
    }

    /// Credits `function` with the blocks that have run more often than `before` its call. A call
    /// that failed counts as another caller, as a failure hides what its blocks computed.
    pub fn note_caller(
        &mut self,
        function: u32,
        failed: bool,
        ran: &[(u32, u32)],
        before: &[(u32, u32)],
    ) {
        let function = function << 1 | u32::from(failed);
        let caller = (function % u32::from(u16::MAX)) as u16 + 1;
        for &(block, count) in ran {
            let callers = &mut self.blocks[block as usize].callers;
            let Some(entry) = callers.iter().position(|known| [caller, 0].contains(known)) else {
                continue;
            };
            if callers[entry] == 0 && before.binary_search(&(block, count)).is_err() {
                callers[entry] = caller;
                // For the first caller, the block itself is the news.
                if entry > 0 {
                    let pair = (block << 12 ^ function).wrapping_mul(0x9e37_79b1) >> 2;
                    self.hints.push((CALLER_GOAL | pair, 0));
                }
            }
        }
    }

    pub fn note_result(&mut self, function: u32, failed: bool, class: u32) {
        let (function, bit) = (function % FUNCTIONS as u32, u32::from(failed) << 5 | (class % 32));
        let seen = &mut self.classes[function as usize];
        if *seen & 1 << bit == 0 {
            *seen |= 1 << bit;
            self.hints.push((CLASS_GOAL | function << 6 | bit, 0));
        }
    }
}

/// Counts of 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, and more.
fn bucket(count: u32) -> u32 {
    const BUCKETS: &[u8; 33] = b"001233334444444455555555555555556";
    u32::from(BUCKETS[count.min(32) as usize] - b'0')
}

//! Tells which of many runs of one program deserve a closer look, at little cost for each.
//!
//! The counters add up over a *group* of runs. After a run, only those that the request has used so
//! far are read, for a count that is new. After a group all are turned into blocks. A block's count
//! is a sum of counters, so it shows whether any run of the group has reached the block.

use crate::conventions::{BLOCK_RECORD_SIZE, COUNTER_RECORD_SIZE};
use crate::counters::Counters;
use crate::memory;
use crate::novelty::Novelty;

/// Counters are read this many at a time.
const LANES: usize = 8;

/// All inputs of a group that reaches a new block are run again, so groups are large only after so
/// many in a row have reached none.
const USUAL_GROUP: u32 = 64;
const LARGEST_GROUP: u32 = 256;
const CALM_GROUPS: u32 = 256;

/// Greater counts are not told apart.
const MOST_COUNT: u32 = 31;

/// The bits of the counts of 1, 2, 3, 4 to 7, 8 to 15, 16 to 30, and more.
const BUCKETS: [u32; 7] = [0x2, 0x4, 0x8, 0xf0, 0xff00, 0x7fff_0000, 0x8000_0000];

const _: () = assert!(std::mem::size_of::<u32>() == COUNTER_RECORD_SIZE);

pub struct Sieve {
    /// For each counter, a bit for each count from 1 that is no news. It outlives the process.
    seen: &'static mut [u32],
    /// The counters that have been used in this request, in order.
    watched: Vec<Chunk>,
    /// The new blocks that this request has shown, in order.
    shown: Vec<u32>,
    calm_groups: u32,
    ran: Vec<(u32, u32)>,
}

struct Chunk {
    start: usize,
    /// What the counters held after the last run.
    before: [u32; LANES],
}

impl Sieve {
    pub fn new(counters: &Counters) -> Self {
        let start = counters.end + counters.blocks * BLOCK_RECORD_SIZE;
        // SAFETY: the image reserves the area for this table, and any bits are valid.
        let seen = unsafe { memory::slice(start, counters.counters().len()) };
        Self { seen, watched: Vec::new(), shown: Vec::new(), calm_groups: 0, ran: Vec::new() }
    }

    pub fn begin_request(&mut self) {
        self.watched.clear();
        self.shown.clear();
    }

    /// For the group that starts at this position. The first are small, as nothing is watched yet.
    pub fn group_size(&self, start: u32) -> u32 {
        (3 * start + 1).min(if self.calm_groups < CALM_GROUPS {
            USUAL_GROUP
        } else {
            LARGEST_GROUP
        })
    }

    /// Returns whether the run has taken a watched counter to a new bucket of counts.
    pub fn end_run(&mut self, counters: &Counters) -> bool {
        #[cfg(target_arch = "x86_64")]
        if std::arch::is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, and each chunk lies within the counters.
            return unsafe { self.compare_widely(counters.counters()) };
        }
        let chunks = self.watched.iter_mut();
        chunks.fold(false, |is_new, chunk| is_new | chunk.compare(counters.counters(), self.seen))
    }

    /// Takes a run that has panicked out of the watched counters, whose sums it would spoil.
    pub fn discard_run(&self, counters: &Counters) {
        for Chunk { start, before } in &self.watched {
            counters.counters()[*start..][..LANES].copy_from_slice(&before.map(u64::from));
        }
    }

    /// Returns whether the group has reached a block that neither a program nor an earlier group of
    /// the request has. It leaves the counters at zero.
    pub fn end_group(&mut self, counters: &mut Counters, novelty: &Novelty) -> bool {
        counters.collect(&mut self.ran);
        let known = self.shown.len();
        for (block, _) in self.ran.iter().filter(|(block, _)| !novelty.has_run(*block)) {
            if let Err(position) = self.shown.binary_search(block) {
                self.shown.insert(position, *block);
            }
        }
        self.watch_used(counters);
        counters.reset();
        let is_new = self.shown.len() > known;
        self.calm_groups = if is_new { 0 } else { self.calm_groups.saturating_add(1) };
        is_new
    }

    fn watch_used(&mut self, counters: &Counters) {
        let counts = counters.counters();
        let Some(last) = counts.len().checked_sub(LANES) else { return };
        self.watched.iter_mut().for_each(|chunk| chunk.before = [0; LANES]);
        let mut position = 0;
        for range in &counters.used {
            for start in (range.start / LANES * LANES..range.end).step_by(LANES) {
                let start = start.min(last);
                position +=
                    self.watched[position..].iter().take_while(|it| it.start < start).count();
                let is_watched = self.watched.get(position).is_some_and(|it| it.start == start);
                if !is_watched && counts[start..][..LANES].iter().any(|count| *count != 0) {
                    self.watched.insert(position, Chunk { start, before: [0; LANES] });
                }
            }
        }
    }

    /// Passes over the chunks in which nothing is new, which are nearly all.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    unsafe fn compare_widely(&mut self, counters: &[u64]) -> bool {
        use std::arch::x86_64::*;
        let (one, most) = (_mm256_set1_epi32(1), _mm256_set1_epi32(MOST_COUNT as i32));
        let mut is_new = false;
        for chunk in &mut self.watched {
            let (first, before) = (counters.as_ptr().add(chunk.start), chunk.before.as_mut_ptr());
            let halves = (_mm256_loadu_ps(first.cast()), _mm256_loadu_ps(first.add(4).cast()));
            // The low half of each counter, in order.
            let now = _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(halves.0, halves.1));
            let now = _mm256_permute4x64_epi64::<0b11_01_10_00>(now);
            let counts = _mm256_sub_epi32(now, _mm256_loadu_si256(before.cast()));
            let bits = _mm256_sllv_epi32(one, _mm256_min_epu32(counts, most));
            let seen = _mm256_loadu_si256(self.seen.as_ptr().add(chunk.start).cast());
            if _mm256_testc_si256(_mm256_or_si256(seen, one), bits) == 0 {
                is_new |= chunk.compare(counters, self.seen);
            }
            _mm256_storeu_si256(before.cast(), now);
        }
        is_new
    }
}

impl Chunk {
    #[inline(never)]
    fn compare(&mut self, counters: &[u64], seen: &mut [u32]) -> bool {
        let lanes = self.before.iter_mut().zip(&counters[self.start..]);
        let mut is_new = false;
        for ((before, now), seen) in lanes.zip(&mut seen[self.start..]) {
            let count = (*now as u32).wrapping_sub(*before).min(MOST_COUNT);
            *before = *now as u32;
            if (*seen | 1) & 1 << count == 0 {
                *seen |= BUCKETS.into_iter().find(|bucket| bucket & 1 << count != 0).unwrap_or(0);
                is_new = true;
            }
        }
        is_new
    }
}

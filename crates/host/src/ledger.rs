//! Tells which outcomes are news, by the cheapest program so far for each region and panic.

use rustc_hash::FxHashMap;
use testwright_model::{End, FunctionId, Outcome, Program};

pub struct Ledger {
    /// For each region, the cost of the cheapest program that reached it.
    regions: Vec<u32>,
    panics: FxHashMap<(Option<FunctionId>, String), u32>,
}

impl Ledger {
    pub fn new(region_count: usize) -> Self {
        Self { regions: vec![u32::MAX; region_count], panics: FxHashMap::default() }
    }

    /// Enters the outcome, and says whether it is novel. The runtime has already held back the
    /// programs that are nothing new for any block.
    pub fn enter(&mut self, program: &Program, cost: u32, outcome: &Outcome) -> bool {
        let lower = |cheapest: &mut u32| cost < std::mem::replace(cheapest, cost.min(*cheapest));
        match &outcome.end {
            End::Completed | End::Stopped => {
                let mut is_novel = !outcome.hints.is_empty();
                for region in &outcome.regions {
                    is_novel |= lower(&mut self.regions[region.index()]);
                }
                is_novel
            }
            End::Panicked(panic) => {
                let function = program.calls.get(outcome.calls.len()).map(|call| call.function);
                lower(self.panics.entry((function, panic.origin.clone())).or_insert(u32::MAX))
            }
            _ => true,
        }
    }
}

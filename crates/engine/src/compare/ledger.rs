//! What the search has compared, and the programs that seemed to differ.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use testwright_model::{End, FunctionId, ItemId, Outcome, Program, RegionId};

use super::Both;
use super::bridge::Bridge;
use super::contrast::{Contrast, Kind, is_comparable};

/// So many suspects of one signature are kept for their paths alone, in case the cheapest is
/// unstable or the cause lies outside the edited regions.
const PATHS: usize = 4;

#[derive(Default)]
pub struct Ledger {
    /// The items that were called in both versions.
    pub compared: BTreeSet<ItemId>,
    /// The items that ended a program, each with a change that it ran. Without one, it seemed to differ.
    pub callers: BTreeSet<(Option<usize>, ItemId)>,
    /// The edited regions that a suspect ran, and no change of another function beside them.
    pub telling: BTreeSet<RegionId>,
    /// The edited regions that ran.
    pub reached: BTreeSet<RegionId>,
    /// All regions that one job has reported in the present round.
    pub reported: FxHashSet<RegionId>,
    /// An effect that kept a call of the item from being compared.
    pub denials: BTreeMap<ItemId, String>,
    suspects: BTreeMap<Signature, BTreeMap<Slot, Arc<Suspect>>>,
}

/// The last function that is no added observer, the one that shows the contrast, and its kinds.
type Signature = (FunctionId, FunctionId, Both<Kind>);

/// Why a suspect is kept: it is the cheapest of its signature to run this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Edited(RegionId),
    Path(usize),
}

/// Ordered from the simplest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    cost: u32,
    program: Program,
}

impl Ledger {
    pub fn note_run(&mut self, bridge: &Bridge, program: &Program, outcomes: &Both<Outcome>) {
        let item = |position: usize| bridge.joint[program.calls[position].function].item;
        let returned = outcomes.old.calls.len().min(outcomes.new.calls.len());
        let stopped = outcomes.any(|outcome| outcome.end == End::Stopped);
        let last = returned.saturating_sub(stopped.into()).min(program.calls.len() - 1);
        for outcome in [&outcomes.old, &outcomes.new] {
            if let (End::Denied { effect }, Some(item)) = (&outcome.end, item(last)) {
                self.denials.entry(item).or_insert_with(|| effect.clone());
            }
        }
        if outcomes.any(|outcome| !is_comparable(outcome)) || stopped && returned == 0 {
            return;
        }
        self.compared.extend((0..=last).filter_map(item));
        let edited = bridge.edited_regions(outcomes);
        self.callers
            .extend(edited.iter().filter_map(|it| Some((bridge.change_at(*it), item(last)?))));
        self.reached.extend(edited);
    }

    /// `program` ends in the call that shows the contrast. `subject` is the function it was for.
    pub fn note_suspect(
        &mut self,
        bridge: &Bridge,
        subject: FunctionId,
        program: Program,
        contrast: Contrast,
        outcomes: &Both<Outcome>,
    ) {
        self.callers.extend(bridge.joint[subject].item.map(|item| (None, item)));
        let edited = bridge.edited_regions(outcomes);
        if edited.iter().all(|it| bridge.change_at(*it) == bridge.change_at(edited[0])) {
            self.telling.extend(&edited);
        }
        let signature = (subject, program.calls[program.calls.len() - 1].function, contrast.kinds);
        let path = bridge.regions(outcomes).map(RegionId::index).sum::<usize>() % PATHS;
        let slots = edited.into_iter().map(Slot::Edited);
        let suspect = Arc::new(Suspect { cost: program.cost(&bridge.joint), program });
        for slot in slots.chain([Slot::Path(path)]) {
            self.offer(signature, slot, &suspect);
        }
    }

    pub fn merge(&mut self, other: Ledger) {
        self.compared.extend(other.compared);
        self.callers.extend(other.callers);
        self.reached.extend(other.reached);
        self.telling.extend(other.telling);
        self.denials.extend(other.denials);
        for (signature, slots) in other.suspects {
            slots.iter().for_each(|(slot, suspect)| self.offer(signature, *slot, suspect));
        }
    }

    /// It grows whenever the search learns something.
    pub fn size(&self) -> usize {
        self.compared.len() + self.reached.len() + self.suspects.len()
    }

    /// Each with its rank within its signature. Every signature has one turn before any has two.
    pub fn suspects(&self) -> Vec<(usize, &Program)> {
        let mut ranked = Vec::new();
        for ((.., kinds), slots) in &self.suspects {
            let distinct: BTreeSet<&Suspect> = slots.values().map(Arc::as_ref).collect();
            let is_slow = kinds.any(|kind| kind.ends_process());
            ranked.extend(distinct.into_iter().enumerate().map(|(rank, one)| (rank, is_slow, one)));
        }
        ranked.sort();
        ranked.into_iter().map(|(rank, _, suspect)| (rank, &suspect.program)).collect()
    }

    fn offer(&mut self, signature: Signature, slot: Slot, suspect: &Arc<Suspect>) {
        let slots = self.suspects.entry(signature).or_default();
        if slots.get(&slot).is_none_or(|kept| suspect < kept) {
            slots.insert(slot, Arc::clone(suspect));
        }
    }
}

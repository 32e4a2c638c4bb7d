//! Chooses where the next executions go. Effort flows to what has had least, and to what yields.

use std::collections::VecDeque;
use std::sync::Arc;

use rand::Rng;
use rand::seq::IndexedRandom;
use testwright_model::{FunctionId, RegionId};

use super::archive::Gain;
use super::frontier::Frontier;
use super::{Archive, Entry};
use crate::{Context, Random};

/// Older discoveries than this are left to the other ways of choosing.
const MOST_WAITING: usize = 2048;

/// Only requests are sent until so many plans in a row have found nothing. What a direct call has
/// reached first no longer guides a request there, and a test through the router is the better one.
const PLANS_FOR_REQUESTS: u32 = 1500;

/// Or until this share of the budget is spent.
const SHARE_OF_REQUESTS: f64 = 0.4;

pub enum Plan {
    /// Build programs for this function from nothing.
    Build(FunctionId),
    /// Mutate an archived program.
    Mutate(Arc<Entry>),
    /// Look closely at a discovery: pass its results on, vary its arguments, follow its comparisons.
    Visit(Arc<Entry>),
}

pub struct Proposer {
    frontier: Frontier,
    frontier_is_stale: bool,
    /// Functions that have not been tried yet.
    untried: Vec<FunctionId>,
    /// Discoveries that await a visit, those with a new region apart.
    urgent: VecDeque<Arc<Entry>>,
    waiting: VecDeque<Arc<Entry>>,
    /// Plans spent on each region, hint and item; for an item, since it last yielded.
    region_effort: Vec<u32>,
    hint_effort: Vec<u32>,
    item_effort: Vec<u32>,
    requests: Vec<FunctionId>,
    /// The plans that are left for those alone.
    head_start: u32,
}

impl Proposer {
    /// Each job starts on the functions at a different place.
    pub fn new(context: &Context, job: usize) -> Self {
        let instances =
            context.graph.subjects.iter().flat_map(|item| context.graph.instances(*item));
        let mut untried: Vec<_> = instances.copied().collect();
        untried.sort_by_key(|function| std::cmp::Reverse(context.api[*function].scope));
        if job % 2 == 1 {
            untried.reverse();
        }
        let requests =
            untried.iter().copied().filter(|it| context.api.routes.requests.contains_key(it));
        let requests = Vec::from_iter(requests);
        Self {
            head_start: if requests.is_empty() { 0 } else { PLANS_FOR_REQUESTS },
            requests,
            frontier: Frontier::new(context.api, context.task.regions),
            frontier_is_stale: false,
            untried,
            urgent: VecDeque::new(),
            waiting: VecDeque::new(),
            region_effort: vec![0; context.task.regions.len()],
            hint_effort: Vec::new(),
            item_effort: vec![0; context.api.items.len()],
        }
    }

    pub fn has_tried_all(&self) -> bool {
        self.untried.is_empty()
    }

    /// Notes a discovery. Only the job that made it visits it.
    pub fn notice(&mut self, context: &Context, entry: &Arc<Entry>, gain: Gain, own: bool) {
        if gain == Gain::NewRegion {
            self.frontier_is_stale = true;
            self.head_start = if self.head_start > 0 { PLANS_FOR_REQUESTS } else { 0 };
            for item in
                entry.program.calls.iter().filter_map(|call| context.api[call.function].item)
            {
                self.item_effort[item.index()] /= 2;
            }
        }
        match gain {
            Gain::NewRegion if own => self.urgent.push_back(entry.clone()),
            Gain::Closer if own => {
                self.waiting.truncate(MOST_WAITING);
                self.waiting.push_front(entry.clone());
            }
            _ => {}
        }
    }

    pub fn refresh(&mut self, context: &Context, archive: &Archive) {
        if std::mem::take(&mut self.frontier_is_stale) {
            self.frontier.update(archive, &context.task.wanted);
        }
        self.hint_effort.resize(archive.closest.len(), 0);
    }

    pub fn plan(
        &mut self,
        context: &Context,
        archive: &Archive,
        random: &mut Random,
        progress: f64,
    ) -> Option<Plan> {
        let is_early = progress < SHARE_OF_REQUESTS;
        self.head_start = self.head_start.saturating_sub(if is_early { 1 } else { u32::MAX });
        if let Some(function) = self.untried.pop_if(|_| self.head_start == 0) {
            return Some(Plan::Build(function));
        }
        if random.random_ratio(1, 3)
            && let Some(entry) = self.urgent.pop_front()
        {
            return Some(Plan::Visit(entry));
        }
        let entry = match random.random_range(0..20) {
            0..=6 => self.at_frontier(archive, random),
            7..=9 => self.waiting.pop_front().or_else(|| self.at_hint(archive, random)),
            10..=12 => self.at_hint(archive, random),
            13 | 14 => archive.recent.choose(random).cloned().flatten(),
            _ => None,
        };
        match entry.filter(|entry| context.graph.focus(&entry.program).is_some()) {
            Some(entry) if random.random_ratio(1, 6) => Some(Plan::Visit(entry)),
            Some(entry) => Some(Plan::Mutate(entry)),
            None if self.head_start > 0 => self.requests.choose(random).copied().map(Plan::Build),
            None => self.some_function(context, archive, random).map(Plan::Build),
        }
    }

    fn at_frontier(&mut self, archive: &Archive, random: &mut Random) -> Option<Arc<Entry>> {
        let regions = &self.frontier.regions;
        let region = least_tried(&mut self.region_effort, || {
            regions.choose(random).map(|r: &RegionId| r.index())
        })?;
        let entries = if random.random() { &archive.cheapest } else { &archive.recent };
        entries[region].clone()
    }

    fn at_hint(&mut self, archive: &Archive, random: &mut Random) -> Option<Arc<Entry>> {
        let count = self.hint_effort.len();
        let hint = least_tried(&mut self.hint_effort, || {
            (count > 0).then(|| random.random_range(0..count))
        })?;
        Some(archive.closest[hint].0.clone())
    }

    fn some_function(
        &mut self,
        context: &Context,
        archive: &Archive,
        random: &mut Random,
    ) -> Option<FunctionId> {
        let subjects = &context.graph.subjects;
        let item = least_tried(&mut self.item_effort, || {
            subjects.choose(random).map(|item| item.index())
        })?;
        // An item that has returned is also reached by mutation, so it needs fewer fresh starts.
        self.item_effort[item] += 3 * u32::from(archive.returned[item]);
        context.graph.instances(testwright_model::ItemId::new(item)).choose(random).copied()
    }
}

/// Of a few random picks, the one that has had the least effort, which is then counted.
fn least_tried(effort: &mut [u32], mut pick: impl FnMut() -> Option<usize>) -> Option<usize> {
    let chosen = (0..3).filter_map(|_| pick()).min_by_key(|index| effort[*index])?;
    effort[chosen] += 1;
    Some(chosen)
}

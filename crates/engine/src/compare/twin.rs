//! The harness that the search drives: it compares every program, and reports what is new in
//! either version.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use testwright_model::{
    Arg, Batch, Call, Detail, End, FunctionId, Harness, HarnessError, Hint, Mode, Outcome, Program,
};

use super::Both;
use super::contrast;
use super::ledger::Ledger;
use super::pair::Pair;
use crate::runner::respawns;
use crate::{assert, edit, ownership};

/// How many observers look at one value in one run. The others have their turn in later runs.
const MOST_OBSERVERS: usize = 8;

/// An observer that has cost this many respawns is no longer added.
const MOST_OBSERVER_WASTE: u64 = 250;

/// Keeps the goals of the old version's hints apart from those of the new.
const OLD_GOAL: u32 = 1 << 31;

pub struct Twin {
    pair: Pair,
    ledger: Arc<Mutex<Ledger>>,
    observer_waste: BTreeMap<FunctionId, u64>,
    turn: usize,
}

impl Twin {
    pub fn new(pair: Pair, ledger: Arc<Mutex<Ledger>>) -> Self {
        Self { pair, ledger, observer_waste: BTreeMap::new(), turn: 0 }
    }

    /// Compares the first few programs, and then what observers show of those that seem alike.
    pub fn compare(&mut self, programs: &[Program]) -> Result<Vec<Both<Outcome>>, HarnessError> {
        let (bridge, ledger) = (Arc::clone(&self.pair.bridge), Arc::clone(&self.ledger));
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let all_outcomes = self.pair.some(programs, Detail::Digests)?;
        let (mut observed, mut lengths) = (Vec::new(), Vec::new());
        for (program, outcomes) in programs.iter().zip(&all_outcomes) {
            ledger.note_run(&bridge, program, outcomes);
            if let Some(contrast) = contrast::suspect(&bridge, program, outcomes) {
                let suspect = Program { calls: program.calls[..=contrast.call].to_vec() };
                let subject = program.calls[contrast.call].function;
                ledger.note_suspect(&bridge, subject, suspect, contrast, outcomes);
            } else if let Some(longer) = self.with_observers(program, outcomes) {
                observed.push(longer);
                lengths.push(program.calls.len());
            }
        }
        self.observe(&observed, &lengths, &mut ledger)?;
        Ok(all_outcomes)
    }

    /// `lengths` says where the observers of each program start. Those after one that ends a
    /// process are left out, so that one batch costs one respawn at most.
    fn observe(
        &mut self,
        programs: &[Program],
        lengths: &[usize],
        ledger: &mut Ledger,
    ) -> Result<(), HarnessError> {
        if programs.is_empty() {
            return Ok(());
        }
        let all_outcomes = self.pair.some(programs, Detail::Digests)?;
        let bridge = &self.pair.bridge;
        for ((program, &length), outcomes) in programs.iter().zip(lengths).zip(&all_outcomes) {
            ledger.note_run(bridge, program, outcomes);
            for outcome in [&outcomes.old, &outcomes.new] {
                if let Some(call) = program.calls.get(outcome.calls.len()) {
                    let is_denied = matches!(outcome.end, End::Denied { .. });
                    *self.observer_waste.entry(call.function).or_default() +=
                        respawns(&outcome.end) + u64::from(is_denied);
                }
            }
            let contrast = contrast::suspect(bridge, program, outcomes);
            if let Some(contrast) = contrast.filter(|contrast| contrast.call >= length) {
                let source = program.calls[contrast.call].args[0].source().unwrap_or(0);
                let suspect =
                    edit::only(program, ((1 << length) - 1) | 1 << source | 1 << contrast.call);
                let subject = program.calls[length - 1].function;
                ledger.note_suspect(bridge, subject, suspect, contrast, outcomes);
            }
        }
        Ok(())
    }

    /// The program with observers of what its last call returned or changed, if there are any.
    fn with_observers(&mut self, program: &Program, outcomes: &Both<Outcome>) -> Option<Program> {
        if outcomes.any(|outcome| outcome.end != End::Completed) {
            return None;
        }
        let (bridge, api) = (&self.pair.bridge, &self.pair.bridge.joint);
        self.turn += 1;
        let mut calls = Vec::new();
        for watched in assert::watched_values(api, program, &outcomes.new) {
            let is_seen = api[watched.ty].literal && watched.is_whole(api);
            let all = if is_seen { &[] } else { bridge.observers(watched.ty) };
            let (later, first) = all.split_at(self.turn % all.len().max(1));
            let affordable = first.iter().chain(later).filter(|function| {
                self.observer_waste.get(function).is_none_or(|waste| *waste < MOST_OBSERVER_WASTE)
            });
            let call = |&function| Call { function, args: vec![watched.arg.clone()] };
            calls.extend(affordable.take(MOST_OBSERVERS).map(call));
        }
        if calls.is_empty() {
            return None;
        }
        calls.sort_by_key(|call| api[call.function].params[0].mode != Mode::Shared);
        let mut longer = program.clone();
        for call in calls {
            let returns = api[call.function].returns;
            // The items that an iterator gives may need an observer of their own.
            let inner = bridge
                .observers(returns.value)
                .first()
                .filter(|_| !api[returns.value].literal && !returns.is_fallible());
            let args = vec![Arg::Value(longer.calls.len())];
            for call in [call].into_iter().chain(inner.map(|&function| Call { function, args })) {
                longer.calls.push(call);
                if !ownership::is_valid(api, &longer) {
                    longer.calls.pop();
                    break;
                }
            }
        }
        (longer.calls.len() > program.calls.len()).then_some(longer)
    }

    fn explore(&mut self, programs: &[Program]) -> Result<Batch, HarnessError> {
        let compared = self.compare(programs)?;
        let mut news = self.news(programs, &compared)?;
        let mut ledger = self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batch = Batch { executed: compared.len(), outcomes: Vec::new() };
        for (position, outcomes) in compared.into_iter().enumerate() {
            let costly = outcomes.as_ref().map(is_costly);
            let hints = news.remove(&position);
            // A harness that has served an earlier round takes less for news than this round does.
            let is_sound = !outcomes.any(|it| !matches!(it.end, End::Completed | End::Stopped));
            let count = ledger.reported.len();
            ledger.reported.extend(self.pair.bridge.regions(&outcomes).filter(|_| is_sound));
            if hints.is_none() && !costly.old && !costly.new && ledger.reported.len() == count {
                continue;
            }
            let regions = self.pair.bridge.regions(&outcomes).collect();
            // The search must hear of a costly end, and can build on a program that ran through.
            let got_further = outcomes.old.calls.len() > outcomes.new.calls.len();
            let outcome =
                if costly.old || got_further && !costly.new { outcomes.old } else { outcomes.new };
            let hints = hints.unwrap_or_default();
            batch.outcomes.push((position, Outcome { regions, hints, ..outcome }));
        }
        Ok(batch)
    }

    /// The positions of the programs that are news to either harness, with their hints.
    fn news(
        &mut self,
        programs: &[Program],
        compared: &[Both<Outcome>],
    ) -> Result<BTreeMap<usize, Vec<Hint>>, HarnessError> {
        let (mut positions, mut harmless) = (Vec::new(), Both::<Vec<Program>>::default());
        for (position, (program, outcomes)) in programs.iter().zip(compared).enumerate() {
            if !outcomes.any(is_costly)
                && let Some(translated) = self.pair.bridge.translate(program)
            {
                positions.push(position);
                harmless.old.push(translated);
                harmless.new.push(program.clone());
            }
        }
        let Both { old, new } = &mut self.pair.harnesses;
        let mut news: BTreeMap<usize, Vec<Hint>> = BTreeMap::new();
        for (harness, programs, mark) in [(new, harmless.new, 0), (old, harmless.old, OLD_GOAL)] {
            for (at, outcome) in harness.run(&programs, Detail::Novel)?.outcomes {
                let hints =
                    outcome.hints.iter().map(|hint| Hint { goal: hint.goal ^ mark, ..*hint });
                news.entry(positions[at]).or_default().extend(hints);
            }
        }
        Ok(news)
    }
}

impl Harness for Twin {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        if detail == Detail::Novel {
            return self.explore(programs);
        }
        let all_outcomes = self.pair.some(programs, detail)?;
        let join = |outcomes: Both<Outcome>| Outcome {
            regions: self.pair.bridge.regions(&outcomes).collect(),
            comparisons: [&outcomes.new.comparisons[..], &outcomes.old.comparisons].concat(),
            ..outcomes.new
        };
        let outcomes: Vec<_> = all_outcomes.into_iter().map(join).enumerate().collect();
        Ok(Batch { executed: outcomes.len(), outcomes })
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.pair.restart(surroundings)
    }

    fn restart_cost(&self) -> u64 {
        self.pair.harnesses.new.restart_cost()
    }
}

fn is_costly(outcome: &Outcome) -> bool {
    respawns(&outcome.end) > 0 || matches!(outcome.end, End::Denied { .. })
}

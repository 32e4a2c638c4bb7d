//! Searches in rounds: the first over the whole API, the others over what leads to edited code.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use testwright_model::{Arg, Call, Dictionary, Harness, HarnessError, ItemId, Program, RegionId};

use super::Task;
use super::aim::Aim;
use super::bridge::Bridge;
use super::ledger::Ledger;
use super::pair::Pair;
use super::twin::Twin;
use crate::graph::Graph;
use crate::literals::Literals;
use crate::schedule::Schedule;
use crate::search::Found;
use crate::{Budget, Context, Control, Progress, Use};

/// The share of a time budget that is not kept for confirming and shrinking.
const SEARCH_SHARE: f64 = 0.85;

/// The share of the search that the first round gets, if there are edits to aim at afterwards.
const SURVEY_SHARE: f64 = 0.3;

/// A round with less than this share of the search would end before it had caught up.
const LEAST_SHARE: f64 = 0.08;

pub struct Searched {
    pub ledger: Ledger,
    /// By the last round.
    pub found: Found,
    pub executions: u64,
}

pub fn search(
    task: &Task,
    bridge: &Arc<Bridge>,
    aim: &Aim,
    control: &Control,
) -> Result<Searched, HarnessError> {
    let started = Instant::now();
    let has_edits = aim.edited.contains(&true);
    let mut ledger = Ledger::default();
    let budget = part(task.budget, if has_edits { SURVEY_SHARE } else { 1.0 });
    let survey = crate::Task { budget, ..task.joint(bridge, aim) };
    let mut found = round(task, bridge, &survey, &mut ledger, 0, control)?;
    let (mut executions, mut is_idle) = (found.executions, false);
    let mut dictionary = task.dictionary.clone();
    for number in 1.. {
        let left = share_left(task.budget, started.elapsed(), executions);
        let open = Vec::from_iter(aim.edited_regions().filter(|it| !ledger.telling.contains(it)));
        let is_done = !has_edits || is_idle && open.is_empty() || left < LEAST_SHARE;
        if is_done || control.interrupted.load(Ordering::Relaxed) {
            break;
        }
        add_inputs(&mut dictionary, &found, aim);
        let (mut callers, may_lack_some) = callers(bridge, &ledger, &open);
        let takes_all = callers.is_empty() || may_lack_some && number % 2 == 0;
        callers.extend(open.iter().filter_map(|it| *aim.owners.new.get(it.index())?));
        let aimed = crate::Task {
            dictionary: &dictionary,
            wanted: aim.wanted(&callers),
            uses: aimed_uses(task, &callers, takes_all),
            seed: task.seed.wrapping_add(number << 32),
            budget: part(task.budget, left),
            ..task.joint(bridge, aim)
        };
        let known = ledger.size();
        found = round(task, bridge, &aimed, &mut ledger, executions, control)?;
        executions += found.executions;
        is_idle = ledger.size() == known;
        if found.executions == 0 {
            break;
        }
    }
    Ok(Searched { ledger, found, executions })
}

fn round(
    task: &Task,
    bridge: &Arc<Bridge>,
    round: &crate::Task,
    ledger: &mut Ledger,
    earlier_executions: u64,
    control: &Control,
) -> Result<Found, HarnessError> {
    let (graph, literals) =
        (Graph::new(round.api, &round.uses), Literals::new(round.api, round.dictionary));
    let schedule = Schedule::start(round.budget, task.jobs);
    let context =
        Context { task: round, api: round.api, graph: &graph, literals: &literals, schedule };
    let ledgers: Vec<Arc<Mutex<Ledger>>> = (0..task.jobs).map(|_| Arc::default()).collect();
    let mut harnesses: Vec<Box<dyn Harness>> = Vec::new();
    for own in &ledgers {
        let mut twin = Twin::new(Pair::start(task, bridge)?, Arc::clone(own));
        if harnesses.is_empty() && earlier_executions == 0 && !round.uses.contains(&Use::Support) {
            compare_constants(&mut twin, bridge)?;
        }
        harnesses.push(Box::new(twin));
    }
    let known = &ledger.reached;
    let progress = |progress: Progress| {
        // Only the first job reports, so its own ledger is free.
        let own = ledgers[0].lock().unwrap_or_else(PoisonError::into_inner);
        let reached = own.reached.union(known).count();
        let executions = earlier_executions + progress.executions;
        (control.progress)(Progress { executions, reached, ..progress });
    };
    let control = Control { interrupted: control.interrupted, progress: &progress };
    let found = crate::search::search(&context, &mut harnesses, &control)?;
    for own in ledgers {
        ledger.merge(std::mem::take(&mut own.lock().unwrap_or_else(PoisonError::into_inner)));
    }
    Ok(found)
}

/// The search calls constants and derived defaults only where a function takes them.
fn compare_constants(twin: &mut Twin, bridge: &Bridge) -> Result<(), HarnessError> {
    for (id, function) in bridge.joint.usable_functions() {
        if function.item.is_none() && function.params.is_empty() {
            twin.compare(&[Program { calls: vec![Call { function: id, args: Vec::new() }] }])?;
        }
    }
    Ok(())
}

/// The items that lead to the changes with open regions, or to any if there are none. Also says
/// whether one of those regions has never run, so that others may lead there.
fn callers(bridge: &Bridge, ledger: &Ledger, open: &[RegionId]) -> (BTreeSet<ItemId>, bool) {
    let changes = BTreeSet::from_iter(open.iter().map(|region| bridge.change_at(*region)));
    let known = ledger.callers.iter().filter(|it| open.is_empty() || changes.contains(&it.0));
    (known.map(|(_, item)| *item).collect(), open.iter().any(|it| !ledger.reached.contains(it)))
}

fn aimed_uses(task: &Task, callers: &BTreeSet<ItemId>, takes_all: bool) -> Vec<Use> {
    let aimed = |(position, given): (usize, &Use)| {
        let leads_to_edits = takes_all || callers.contains(&ItemId::new(position));
        if *given == Use::Test && !leads_to_edits { Use::Support } else { *given }
    };
    task.uses.new.iter().enumerate().map(aimed).collect()
}

/// Lets the next round start from the inputs with which this one reached edited code.
fn add_inputs(dictionary: &mut Dictionary, found: &Found, aim: &Aim) {
    let entries = found.archive.cheapest.iter().zip(&aim.edited).filter(|(_, edited)| **edited);
    let calls = entries.flat_map(|(entry, _)| entry).flat_map(|entry| &entry.program.calls);
    for value in calls.flat_map(|call| &call.args).filter_map(Arg::literal) {
        if !dictionary.examples.contains(value) {
            dictionary.examples.push(value.clone());
        }
    }
}

fn share_left(budget: Budget, elapsed: Duration, executions: u64) -> f64 {
    1.0 - match budget {
        Budget::Time(time) => elapsed.div_duration_f64(time) / SEARCH_SHARE,
        Budget::Executions(most) => executions as f64 / most.max(1) as f64,
    }
}

fn part(budget: Budget, share: f64) -> Budget {
    match budget {
        Budget::Time(time) => Budget::Time(time.mul_f64(SEARCH_SHARE * share)),
        Budget::Executions(most) => Budget::Executions((most as f64 * share) as u64),
    }
}

//! Searches in rounds: the first over the whole API, the others over what leads to edited code.

use std::collections::{BTreeMap, BTreeSet};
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

/// No aimed round gets more, so that the aim narrows as regions show their differences.
const ROUND_SHARE: f64 = 0.18;

/// Fresh harnesses give all their hints anew. From this cost on, warm ones are worth more.
const COSTLY_RESTART: u64 = 10_000;

/// For each edited region that has run, the cheapest program that runs it.
type Ways = BTreeMap<RegionId, Program>;

struct Rounds<'a> {
    task: &'a Task<'a>,
    bridge: &'a Arc<Bridge>,
    control: &'a Control<'a>,
    jobs: Vec<Box<dyn Harness>>,
    /// That of each job in the present round, and that of all earlier rounds.
    ledgers: Vec<Arc<Mutex<Ledger>>>,
    ledger: Ledger,
    executions: u64,
}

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
    let mut rounds = Rounds {
        task,
        bridge,
        control,
        jobs: Vec::new(),
        ledgers: Vec::new(),
        ledger: Ledger::default(),
        executions: 0,
    };
    let budget = part(task.budget, if has_edits { SURVEY_SHARE } else { 1.0 });
    let mut found = rounds.run(&crate::Task { budget, ..task.joint(bridge, aim) })?;
    let (mut dictionary, mut ways, mut is_idle) = (task.dictionary.clone(), Ways::new(), false);
    for number in 1.. {
        let Rounds { ledger, executions, .. } = &rounds;
        let left = share_left(task.budget, started.elapsed(), *executions);
        let open = Vec::from_iter(aim.edited_regions().filter(|it| !ledger.telling.contains(it)));
        let is_done = !has_edits || is_idle && open.is_empty() || left < LEAST_SHARE;
        if is_done || found.executions == 0 || control.interrupted.load(Ordering::Relaxed) {
            break;
        }
        add_inputs(&mut dictionary, &mut ways, &found, aim);
        let mut callers = match number % 2 == 1 && !open.is_empty() {
            true => nearest_callers(bridge, &ways, &open),
            false => all_callers(bridge, ledger, &open),
        };
        // Until a way to an edit is known, any function may be one.
        let is_lost = open.iter().any(|it| !ledger.reached.contains(it));
        let takes_all = callers.is_empty() || is_lost && number % 4 == 2;
        callers.extend(open.iter().filter_map(|it| *aim.owners.new.get(it.index())?));
        let aimed = crate::Task {
            dictionary: &dictionary,
            wanted: aim.wanted(&callers),
            uses: aimed_uses(task, &callers, takes_all),
            seed: task.seed.wrapping_add(number << 32),
            budget: part(task.budget, left.min(ROUND_SHARE)),
            ..task.joint(bridge, aim)
        };
        let known = ledger.size();
        found = rounds.run(&aimed)?;
        is_idle = rounds.ledger.size() == known;
    }
    Ok(Searched { ledger: rounds.ledger, found, executions: rounds.executions })
}

impl Rounds<'_> {
    fn run(&mut self, round: &crate::Task) -> Result<Found, HarnessError> {
        let (graph, literals) =
            (Graph::new(round.api, &round.uses), Literals::new(round.api, round.dictionary));
        let schedule = Schedule::start(round.budget, self.task.jobs);
        let context =
            Context { task: round, api: round.api, graph: &graph, literals: &literals, schedule };
        if self.jobs.first().is_none_or(|it| it.restart_cost() < COSTLY_RESTART) {
            self.start(self.executions == 0 && !round.uses.contains(&Use::Support))?;
        }
        let Self { control, jobs, ledgers, ledger, executions, .. } = self;
        let progress = |progress: Progress| {
            // Only the first job reports, so its own ledger is free.
            let own = ledgers[0].lock().unwrap_or_else(PoisonError::into_inner);
            let reached = own.reached.union(&ledger.reached).count();
            let executions = *executions + progress.executions;
            (control.progress)(Progress { executions, reached, ..progress });
        };
        let control = Control { interrupted: control.interrupted, progress: &progress };
        let found = crate::search::search(&context, jobs, &control)?;
        for own in ledgers {
            ledger.merge(std::mem::take(&mut own.lock().unwrap_or_else(PoisonError::into_inner)));
        }
        *executions += found.executions;
        Ok(found)
    }

    fn start(&mut self, with_constants: bool) -> Result<(), HarnessError> {
        self.jobs.clear();
        self.ledgers = (0..self.task.jobs).map(|_| Arc::default()).collect();
        for own in &self.ledgers {
            let mut twin = Twin::new(Pair::start(self.task, self.bridge)?, Arc::clone(own));
            if self.jobs.is_empty() && with_constants {
                compare_constants(&mut twin, self.bridge)?;
            }
            self.jobs.push(Box::new(twin));
        }
        Ok(())
    }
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

/// The items that the ways to the open regions end in.
fn nearest_callers(bridge: &Bridge, ways: &Ways, open: &[RegionId]) -> BTreeSet<ItemId> {
    let last = |way: &Program| way.calls.iter().rev().find_map(|it| bridge.joint[it.function].item);
    open.iter().filter_map(|region| last(ways.get(region)?)).collect()
}

/// The items that lead to the changes with open regions, or to any if there are none.
fn all_callers(bridge: &Bridge, ledger: &Ledger, open: &[RegionId]) -> BTreeSet<ItemId> {
    let changes = BTreeSet::from_iter(open.iter().map(|region| bridge.change_at(*region)));
    let known = ledger.callers.iter().filter(|it| open.is_empty() || changes.contains(&it.0));
    known.map(|(_, item)| *item).collect()
}

fn aimed_uses(task: &Task, callers: &BTreeSet<ItemId>, takes_all: bool) -> Vec<Use> {
    let aimed = |(position, given): (usize, &Use)| {
        let leads_to_edits = takes_all || callers.contains(&ItemId::new(position));
        if *given == Use::Test && !leads_to_edits { Use::Support } else { *given }
    };
    task.uses.new.iter().enumerate().map(aimed).collect()
}

/// Lets the next round start from the programs that have reached edited code, and from their inputs.
fn add_inputs(dictionary: &mut Dictionary, ways: &mut Ways, found: &Found, aim: &Aim) {
    let way =
        |it: RegionId| Some((it, found.archive.cheapest[it.index()].as_ref()?.program.clone()));
    ways.extend(aim.edited_regions().filter_map(way));
    dictionary.programs = Vec::from_iter(BTreeSet::from_iter(ways.values().cloned()));
    let calls = ways.values().flat_map(|way| &way.calls);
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

//! The search: one island for each job, each with its own harness and archive, trading discoveries.
//!
//! When it stalls, the islands pause for a round of [solving](crate::solve).

mod archive;
mod drought;
mod frontier;
mod island;
mod mishaps;
mod mutate;
mod plateau;
mod propose;
mod sift;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc;

use testwright_model::{End, Harness, HarnessError, Program, RegionId};

use crate::solve::{Gaps, Solving, Turn, Verdict, Worker};
use crate::{Context, Control, jobs};
pub use archive::{Archive, Entry, Recipe};
pub use frontier::by_function;
pub use island::Island;
use island::{Leg, Link};
pub use mishaps::{Mishap, Mishaps};
use plateau::Rest;

/// The shares of the search's budget for a round of solving. The first holds while the search
/// would otherwise go on, the second once it has given up.
const ROUND_SHARE: f64 = 0.04;
const FINAL_ROUND_SHARE: f64 = 0.4;

/// A round that reaches nothing has only held up the search, so the next is this much shorter.
const BACK_OFF: f64 = 0.25;

/// With more of the budget spent, the solver is not worth a build.
const LATEST_START: f64 = 0.92;

pub struct Found {
    pub archive: Archive,
    pub mishaps: Mishaps,
    pub executions: u64,
    /// As [`Generated::text_bytes`](crate::Generated::text_bytes).
    pub text_bytes: u64,
    /// It gave up before its budget was spent.
    pub has_settled: bool,
    /// The regions that it first reached in the last part of its budget.
    pub late: Vec<RegionId>,
}

impl Found {
    /// The cheapest program for each region and for each way of misbehaving.
    pub fn programs(&self) -> Vec<Program> {
        let reaching = self.archive.cheapest.iter().flatten().map(|entry| &entry.program);
        let is_fault = |it: &&Mishap| !matches!(it.end, End::Denied { .. } | End::Mismatched);
        let failing = self.mishaps.examples().filter(is_fault).map(|mishap| &mishap.program);
        BTreeSet::from_iter(reaching).into_iter().chain(failing).cloned().collect()
    }
}

pub fn search(
    context: &Context,
    harnesses: &mut [Box<dyn Harness>],
    control: &Control,
) -> Result<Found, HarnessError> {
    Ok(search_and_solve(context, harnesses, None, control)?.0)
}

/// Also returns the solver's workers, if it came to them.
pub fn search_and_solve(
    context: &Context,
    harnesses: &mut [Box<dyn Harness>],
    mut solving: Option<&mut Solving>,
    control: &Control,
) -> Result<(Found, Vec<Worker>), HarnessError> {
    let islands = harnesses.iter_mut().enumerate();
    let mut islands: Vec<_> =
        islands.map(|(job, it)| Island::new(context, job, it.as_mut())).collect();
    let (jobs, executions, mut workers) = (islands.len(), AtomicU64::new(0), Vec::new());
    let (finder, mut may_pause) = (Gaps::new(context), solving.is_some());
    let mut round_share = ROUND_SHARE;
    let last_rest = loop {
        let leg =
            Leg { control, executions: &executions, may_pause, pause: AtomicBool::new(false) };
        let rests = jobs::run(islands.iter_mut().zip(links(jobs)), |_, (island, links)| {
            island.run(links, &leg)
        });
        let rest = rests.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().max();
        let rest = rest.ok_or_else(|| HarnessError("there is no job".to_owned()))?;
        if !may_pause || rest == Rest::Spent {
            break rest;
        }
        share_discoveries(&mut islands);
        let (gaps, reached) = (finder.among(&islands[0]), islands[0].archive.reached());
        let is_due = !gaps.is_empty() && islands[0].progress() < LATEST_START;
        if let Some(Solving { backend, start, .. }) = solving.take_if(|_| is_due) {
            let tracers = context.schedule.uncounted(start);
            workers.extend(tracers.into_iter().map(|tracer| Worker::new(tracer, *backend)));
        }
        let start = context.schedule.elapsed();
        let share = if rest == Rest::Stalled { round_share } else { FINAL_ROUND_SHARE };
        let rounds = jobs::run(islands.iter_mut().zip(&mut workers), |job, (island, worker)| {
            let turn = Turn { start: island.progress(), share, is_shortened: share < ROUND_SHARE };
            worker.round(context, control, island, (job, jobs), turn)
        });
        rounds.into_iter().collect::<Result<(), _>>()?;
        share_discoveries(&mut islands);
        let is_fruitless = islands[0].archive.reached() == reached;
        if is_fruitless {
            context.schedule.refund(start);
        }
        Island::resume(&mut islands);
        if rest == Rest::Settled && is_fruitless {
            break rest;
        }
        round_share = if is_fruitless { round_share * BACK_OFF } else { ROUND_SHARE };
        may_pause = solving.is_some() || !workers.is_empty();
    };
    if let Some(worker) = workers.first_mut() {
        for gap in finder.among(&islands[0]) {
            worker.solved.verdicts.entry(gap.first()).or_insert(Verdict::NoTime);
        }
    }
    Ok((Found { has_settled: last_rest != Rest::Spent, ..merged(context, islands) }, workers))
}

fn merged(context: &Context, islands: Vec<Island>) -> Found {
    let all = islands.into_iter().map(Island::into_found).reduce(|mut found, other| {
        for entry in other.archive.entries() {
            found.archive.admit(context, entry);
        }
        found.mishaps.merge(other.mishaps);
        found.late.extend(other.late);
        found.text_bytes += other.text_bytes;
        Found { executions: found.executions + other.executions, ..found }
    });
    all.expect("a leg has run, so there is an island")
}

/// A leg's last news may go unread, and a round of solving sends none.
fn share_discoveries(islands: &mut [Island]) {
    let firsts = |region: usize| islands.iter().find_map(|it| it.archive.cheapest[region].clone());
    let firsts: Vec<_> = (0..islands[0].archive.cheapest.len()).map(firsts).collect();
    for island in islands {
        for (region, entry) in firsts.iter().enumerate() {
            if let Some(entry) =
                entry.as_ref().filter(|_| island.archive.cheapest[region].is_none())
            {
                island.admit(entry.clone(), false);
            }
        }
    }
}

/// For each job, its connections to all the others.
fn links(jobs: usize) -> Vec<Vec<Link>> {
    let mut links: Vec<Vec<Link>> = (0..jobs).map(|_| Vec::new()).collect();
    for first in 0..jobs {
        for second in first + 1..jobs {
            let (to_first, from_second) = mpsc::channel();
            let (to_second, from_first) = mpsc::channel();
            links[first].push(Link { outbox: to_second, inbox: from_second });
            links[second].push(Link { outbox: to_first, inbox: from_first });
        }
    }
    links
}

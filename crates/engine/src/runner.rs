//! Runs programs for the stages after the search, which want every outcome.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use testwright_model::{Detail, End, Harness, HarnessError, Outcome, Program};

use crate::jobs;
use crate::schedule::Schedule;

pub struct Runner<'a> {
    harness: &'a mut dyn Harness,
    schedule: Option<Schedule<'a>>,
    /// Those of the other jobs.
    helpers: Vec<Runner<'a>>,
    /// What ended processes have cost so far, in respawns.
    pub waste: u64,
}

/// Waiting for the wall-clock limit takes about as long as this many respawns.
pub const WAIT_IN_RESPAWNS: u64 = 100;

impl<'a> Runner<'a> {
    pub fn new(harness: &'a mut dyn Harness, schedule: Option<Schedule<'a>>) -> Self {
        Self { harness, schedule, helpers: Vec::new(), waste: 0 }
    }

    /// One that runs programs on the first harness, and [shares](Self::share) work with the others.
    pub fn of_all(harnesses: &'a mut [Box<dyn Harness>], schedule: &Schedule<'a>) -> Self {
        let mut all = harnesses.iter_mut().map(|it| Self::new(&mut **it, Some(schedule.clone())));
        let first = all.next().expect("the search has had a harness");
        Self { helpers: all.collect(), ..first }
    }

    pub fn jobs(&self) -> usize {
        1 + self.helpers.len()
    }

    /// Spreads the pieces over the jobs, and gives their results in order.
    pub fn share<Piece: Send, T: Send>(
        &mut self,
        pieces: impl IntoIterator<Item = Piece>,
        work: impl Fn(&mut Runner, Piece) -> Result<T, HarnessError> + Sync,
    ) -> Result<Vec<T>, HarnessError> {
        // A subject may keep state, so in a reproducible run a piece always goes to the same job.
        let is_fixed = self.schedule.as_ref().is_some_and(Schedule::is_reproducible);
        let mut queues = Vec::from_iter((0..self.jobs()).map(|_| VecDeque::new()));
        queues.truncate(if is_fixed { self.jobs() } else { 1 });
        let count = queues.len();
        pieces.into_iter().enumerate().for_each(|it| queues[it.0 % count].push_back(it));
        let queues = Vec::from_iter(queues.into_iter().map(Mutex::new));
        let mut helpers = std::mem::take(&mut self.helpers);
        let done = jobs::run([&mut *self].into_iter().chain(&mut helpers), |job, runner| {
            let queue = &queues[job % count];
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
            let done = std::iter::from_fn(next).map(|(at, piece)| Ok((at, work(runner, piece)?)));
            done.collect::<Result<Vec<_>, _>>()
        });
        self.helpers = helpers;
        let done = done.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut done = Vec::from_iter(done.into_iter().flatten());
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    pub fn note_varying(&self, time: Duration) {
        self.schedule.iter().for_each(|schedule| schedule.note_varying(time));
    }

    /// As [`Schedule::time_to_vary`].
    pub fn time_to_vary(&self, count: usize) -> Duration {
        self.schedule.as_ref().map_or(Duration::MAX, |schedule| schedule.time_to_vary(count))
    }

    pub fn is_over(&self) -> bool {
        self.schedule.as_ref().is_some_and(Schedule::is_over)
    }

    pub fn has_time_for(&self, work: Duration) -> bool {
        self.schedule.as_ref().is_none_or(|schedule| schedule.has_time_for(work))
    }

    pub fn may_shrink(&self) -> bool {
        self.schedule.as_ref().is_none_or(Schedule::may_shrink)
    }

    pub fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.harness.restart(surroundings)
    }

    pub fn one(&mut self, program: &Program, detail: Detail) -> Result<Outcome, HarnessError> {
        Ok(self.some(std::slice::from_ref(program), detail)?.swap_remove(0))
    }

    pub fn all(
        &mut self,
        programs: &[Program],
        detail: Detail,
    ) -> Result<Vec<Outcome>, HarnessError> {
        let mut outcomes = Vec::with_capacity(programs.len());
        while outcomes.len() < programs.len() {
            outcomes.extend(self.some(&programs[outcomes.len()..], detail)?);
        }
        Ok(outcomes)
    }

    /// The values that the programs give in other surroundings than the usual ones.
    pub fn elsewhere(&mut self, programs: &[Program]) -> Result<Vec<Outcome>, HarnessError> {
        self.restart(1)?;
        let outcomes = self.all(programs, Detail::Values)?;
        self.restart(0)?;
        Ok(outcomes)
    }

    /// The outcomes of the first few programs, up to one that ends the process.
    pub fn some(
        &mut self,
        programs: &[Program],
        detail: Detail,
    ) -> Result<Vec<Outcome>, HarnessError> {
        let batch = self.harness.run(programs, detail)?;
        if batch.executed == 0 || batch.outcomes.len() != batch.executed {
            return Err(HarnessError("a program was left without an outcome".to_owned()));
        }
        self.waste += batch.outcomes.iter().map(|(_, outcome)| respawns(&outcome.end)).sum::<u64>();
        let mut outcomes = Vec::from_iter(batch.outcomes.into_iter().map(|(_, outcome)| outcome));
        // The subject may end the thread that runs it, which no harness can tell from a return.
        for (outcome, program) in outcomes
            .iter_mut()
            .zip(programs)
            .filter(|_| matches!(detail, Detail::Values | Detail::Varied))
        {
            if outcome.end == End::Completed && outcome.calls.len() < program.calls.len() {
                outcome.end = End::Stopped;
            }
        }
        Ok(outcomes)
    }
}

/// What an end costs, in respawns of the harness.
pub fn respawns(end: &End) -> u64 {
    match end {
        End::Hung { waited: true } => WAIT_IN_RESPAWNS,
        End::Hung { waited: false } | End::Aborted { .. } => 2,
        End::OutOfMemory | End::Denied { .. } => 1,
        _ => 0,
    }
}

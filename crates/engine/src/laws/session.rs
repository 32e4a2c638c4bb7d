//! Spends the budget: hands out small units of work to the harnesses, in a fixed order.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering;
use std::time::Instant;

use rand::SeedableRng;
use rustc_hash::FxBuildHasher;
use testwright_model::{Detail, Harness, HarnessError, Outcome, Program};

use crate::runner::respawns;
use crate::{Budget, Control, Random};

/// The budget is looked at after each job has done this many units.
const UNITS_PER_JOB: usize = 4;

/// A unit ends once it has cost this many respawns of the harness.
const MOST_RESPAWNS: u64 = 4;

/// A unit also ends after this many steps, which take about a tenth of a second.
const MOST_STEPS: u64 = 30_000_000;

pub struct Session<'a> {
    harnesses: &'a mut [Box<dyn Harness>],
    control: &'a Control<'a>,
    budget: Budget,
    started: Instant,
    seed: u64,
    units: u64,
    pub executions: u64,
}

/// What one unit of work has to itself.
pub struct Bench<'a> {
    harness: &'a mut dyn Harness,
    pub random: Random,
    deadline: Option<Instant>,
    executions: u64,
    respawns: u64,
    steps: u64,
}

impl<'a> Session<'a> {
    pub fn start(
        harnesses: &'a mut [Box<dyn Harness>],
        control: &'a Control<'a>,
        budget: Budget,
        seed: u64,
    ) -> Self {
        Self { harnesses, control, budget, started: Instant::now(), seed, units: 0, executions: 0 }
    }

    /// Whether less than this share of the budget is spent.
    pub fn is_before(&self, share: f64) -> bool {
        let spent = match self.budget {
            Budget::Time(time) => self.started.elapsed().div_duration_f64(time),
            Budget::Executions(most) => self.executions as f64 / most as f64,
        };
        spent < share && !self.control.interrupted.load(Ordering::Relaxed)
    }

    pub fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.harnesses.iter_mut().try_for_each(|harness| harness.restart(surroundings))
    }

    /// Works on the items from the front until this share of the budget is spent, and returns how
    /// many were done. Without a share it does them all.
    pub fn each<T: Send>(
        &mut self,
        items: &mut [T],
        until: Option<f64>,
        work: impl Fn(&mut Bench, &mut T) -> Result<(), HarnessError> + Sync,
    ) -> Result<usize, HarnessError> {
        let deadline = match (self.budget, until) {
            (Budget::Time(time), Some(share)) => Some(self.started + time.mul_f64(share)),
            _ => None,
        };
        let mut done = 0;
        for round in items.chunks_mut(UNITS_PER_JOB * self.harnesses.len()) {
            if until.is_some_and(|share| !self.is_before(share)) {
                break;
            }
            done += round.len();
            self.round(round, deadline, &work)?;
        }
        Ok(done)
    }

    fn round<T: Send>(
        &mut self,
        items: &mut [T],
        deadline: Option<Instant>,
        work: &(impl Fn(&mut Bench, &mut T) -> Result<(), HarnessError> + Sync),
    ) -> Result<(), HarnessError> {
        let mut shares: Vec<Vec<_>> = self.harnesses.iter().map(|_| Vec::new()).collect();
        for (at, item) in items.iter_mut().enumerate() {
            self.units += 1;
            let seed = FxBuildHasher.hash_one((self.seed, self.units));
            shares[at % self.harnesses.len()].push((seed, item));
        }
        let job = |harness: &mut dyn Harness, share: Vec<(u64, &mut T)>| {
            let mut executions = 0;
            for (seed, item) in share {
                let random = Random::seed_from_u64(seed);
                let mut bench =
                    Bench { harness, random, deadline, executions: 0, respawns: 0, steps: 0 };
                work(&mut bench, item)?;
                // Work that runs nothing must use up a budget too.
                executions += bench.executions.max(1);
            }
            Ok(executions)
        };
        let jobs = self.harnesses.iter_mut().zip(shares);
        let results = crate::jobs::run(jobs, |_, (harness, share)| job(harness.as_mut(), share));
        self.executions += results.into_iter().sum::<Result<u64, HarnessError>>()?;
        Ok(())
    }
}

impl Bench<'_> {
    /// The outcomes of the programs, or of the first few if the unit has had its share.
    pub fn run(
        &mut self,
        programs: &[Program],
        detail: Detail,
    ) -> Result<Vec<Outcome>, HarnessError> {
        let mut outcomes = Vec::with_capacity(programs.len());
        while outcomes.len() < programs.len() && !self.is_spent() {
            let batch = self.harness.run(&programs[outcomes.len()..], detail)?;
            if batch.executed == 0 || batch.outcomes.len() != batch.executed {
                return Err(HarnessError("a program was left without an outcome".to_owned()));
            }
            for (_, outcome) in batch.outcomes {
                self.respawns += respawns(&outcome.end);
                self.steps += outcome.steps;
                self.executions += 1;
                outcomes.push(outcome);
            }
        }
        Ok(outcomes)
    }

    /// For work that must not be lost to what the work before it has cost.
    pub fn rest(&mut self) {
        (self.respawns, self.steps, self.deadline) = (0, 0, None);
    }

    /// Whether its programs were slow, or kept ending the harness.
    pub fn is_worn(&self) -> bool {
        self.respawns >= MOST_RESPAWNS || self.steps > MOST_STEPS
    }

    pub fn is_spent(&self) -> bool {
        self.is_worn() || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}

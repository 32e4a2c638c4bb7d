//! Divides the budget among the engine's phases.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::Budget;

/// The share of the time after which the search gives way to shrinking and assertions.
const SEARCH_SHARE: f64 = 0.88;
const SEARCH_SHARE_WITH_MUTANTS: f64 = 0.58;

/// The share after which no more killers of mutants are looked for.
const HUNT_SHARE: f64 = 0.92;

/// Under a budget in executions, the hunt for killers gets this share on top of the search's.
const HUNT_EXECUTIONS_SHARE: f64 = 0.25;

/// The share after which only work that cannot be left out is done.
const POLISH_SHARE: f64 = 0.97;

/// A test with noise in it is worth nothing, so shrinking may go on for longer.
const SHRINK_SHARE: f64 = 1.25;

/// Fitting the project's examples to a case takes thousands of runs, and gets no more in all.
const EXAMPLES_SHARE: f64 = 0.12;

/// The cases are tried under the mutants for at least this share, however late they are ready.
const LEAST_TRIAL_SHARE: f64 = 0.15;

/// The longest that a harness takes to tell a hang from slow code.
pub const CONFIRMATION: Duration = Duration::from_millis(2100);

/// However many hangs await confirmation, the search keeps this share.
const LEAST_SEARCH_SHARE: f64 = 0.3;

/// The share that the later phases give up, at most, for turns of the solver that reach nothing.
const MOST_REFUNDED_SHARE: f64 = 0.04;

#[derive(Clone)]
pub struct Schedule {
    budget: Budget,
    jobs: usize,
    search_share: f64,
    started: Instant,
    /// Microseconds of compiling, which no budget counts.
    uncounted: Arc<AtomicU64>,
    /// Microseconds by which the search may end later.
    refunded: Arc<AtomicU64>,
    /// Microseconds that have gone into fitting examples.
    fitting: Arc<AtomicU64>,
    /// What had elapsed when the first mutant was tried.
    first_trial: Arc<OnceLock<Duration>>,
}

impl Schedule {
    pub fn start(budget: Budget, jobs: usize) -> Self {
        Self {
            budget,
            jobs,
            search_share: SEARCH_SHARE,
            started: Instant::now(),
            uncounted: Arc::default(),
            refunded: Arc::default(),
            fitting: Arc::default(),
            first_trial: Arc::default(),
        }
    }

    pub fn with_mutants(self, mutants: bool) -> Self {
        Self {
            search_share: if mutants { SEARCH_SHARE_WITH_MUTANTS } else { SEARCH_SHARE },
            ..self
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started
            .elapsed()
            .saturating_sub(Duration::from_micros(self.uncounted.load(Ordering::Relaxed)))
    }

    /// Stops the clock for the work. No job may be running.
    pub fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.uncounted.fetch_add(start.elapsed().as_micros() as u64, Ordering::Relaxed);
        result
    }

    /// Gives the search back the time that has passed since `elapsed` was this.
    pub fn refund(&self, since: Duration) {
        let lost = self.elapsed().saturating_sub(since);
        self.refunded.fetch_add(lost.as_micros() as u64, Ordering::Relaxed);
    }

    fn searched(&self, limit: Duration) -> Duration {
        let refunded = Duration::from_micros(self.refunded.load(Ordering::Relaxed));
        self.elapsed().saturating_sub(refunded.min(limit.mul_f64(MOST_REFUNDED_SHARE)))
    }

    /// When the search's progress will be this, if it goes by the clock.
    pub fn search_deadline(&self, progress: f64) -> Option<Instant> {
        let Budget::Time(limit) = self.budget else { return None };
        Some(
            Instant::now()
                + limit.mul_f64(self.search_share * progress).saturating_sub(self.searched(limit)),
        )
    }

    /// Whether the result must not depend on the clock.
    pub fn is_reproducible(&self) -> bool {
        matches!(self.budget, Budget::Executions(_))
    }

    /// How much of its search one job has done, from 0 to 1.
    pub fn search_progress(&self, executions: u64, unconfirmed_hangs: bool) -> f64 {
        match self.budget {
            Budget::Executions(limit) => {
                (executions * self.jobs as u64) as f64 / limit.max(1) as f64
            }
            Budget::Time(limit) => {
                let reserve = if unconfirmed_hangs { CONFIRMATION } else { Duration::ZERO };
                let share = limit.mul_f64(self.search_share).saturating_sub(reserve);
                let share = share.max(limit.mul_f64(LEAST_SEARCH_SHARE));
                self.searched(limit).as_secs_f64() / share.as_secs_f64().max(f64::EPSILON)
            }
        }
    }

    /// Whether a job that has spent this many executions on the hunt for killers may go on.
    pub fn may_hunt(&self, executions: u64) -> bool {
        match self.budget {
            Budget::Executions(limit) => {
                ((executions * self.jobs as u64) as f64) < limit as f64 * HUNT_EXECUTIONS_SHARE
            }
            Budget::Time(limit) => self.elapsed() < limit.mul_f64(HUNT_SHARE),
        }
    }

    /// Whether cases may still be run under mutants.
    pub fn may_try_mutants(&self) -> bool {
        let Budget::Time(limit) = self.budget else { return true };
        let start = *self.first_trial.get_or_init(|| self.elapsed());
        self.has_time_to_finish() || self.elapsed() < start + limit.mul_f64(LEAST_TRIAL_SHARE)
    }

    pub fn may_shrink(&self) -> bool {
        let Budget::Time(limit) = self.budget else { return true };
        self.elapsed() < limit.mul_f64(SHRINK_SHARE)
    }

    /// Does the work, unless such work has had its share.
    pub fn fit_examples<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let spent = Duration::from_micros(self.fitting.load(Ordering::Relaxed));
        let is_over = matches!(self.budget, Budget::Time(it) if spent > it.mul_f64(EXAMPLES_SHARE));
        let (start, result) = (Instant::now(), (!is_over && self.has_time_to_finish()).then(work));
        self.fitting.fetch_add(start.elapsed().as_micros() as u64, Ordering::Relaxed);
        result
    }

    pub fn has_time_to_finish(&self) -> bool {
        self.has_time_for(Duration::ZERO)
    }

    /// Whether optional work that may take this long still fits.
    pub fn has_time_for(&self, work: Duration) -> bool {
        match self.budget {
            Budget::Executions(_) => true,
            Budget::Time(limit) => self.elapsed() + work < limit.mul_f64(POLISH_SHARE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutants_get_one_share_when_the_time_is_used_up() {
        let mut schedule = Schedule::start(Budget::Time(Duration::from_secs(20)), 1);
        schedule.started -= Duration::from_secs(25);
        assert!(!schedule.has_time_to_finish() && schedule.may_try_mutants());
        schedule.started -= Duration::from_secs(4);
        assert!(!schedule.may_try_mutants());
    }
}

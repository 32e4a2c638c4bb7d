//! Divides the budget among the engine's phases.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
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

/// After this share no further program becomes a test, though never sooner than so long after the budget.
const LAST_SHARE: f64 = 2.0;
const LEAST_OVERTIME: Duration = Duration::from_secs(20);

/// What a job spends on further runs of the programs that read the clock or draw on chance, and on
/// one of them. Only those that take milliseconds, as by defining classes, come near it.
const VARYING_TIME: Duration = Duration::from_secs(15);
const VARYING_TIME_OF_ONE: Duration = Duration::from_secs(2);

/// Up to this share, the budget does not count those runs. They would leave the hunt for killers nothing.
const MOST_UNCOUNTED_VARYING: f64 = 0.25;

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

/// A longer budget than this asks for more thorough work, and not only for more room.
const USUAL_TIME: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Schedule<'a> {
    budget: Budget,
    jobs: usize,
    search_share: f64,
    is_thrifty: bool,
    started: Instant,
    /// Microseconds of compiling, which no budget counts.
    uncounted: Arc<AtomicU64>,
    /// Microseconds of further runs.
    varying: Arc<AtomicU64>,
    /// Microseconds by which the search may end later.
    refunded: Arc<AtomicU64>,
    /// Microseconds that have gone into fitting examples.
    fitting: Arc<AtomicU64>,
    /// What had elapsed when the first mutant was tried.
    first_trial: Arc<OnceLock<Duration>>,
    /// Once it is set, there is no time for anything.
    stop: Option<&'a AtomicBool>,
}

impl<'a> Schedule<'a> {
    pub fn start(budget: Budget, jobs: usize) -> Self {
        Self {
            budget,
            jobs,
            search_share: SEARCH_SHARE,
            is_thrifty: false,
            started: Instant::now(),
            uncounted: Arc::default(),
            varying: Arc::default(),
            refunded: Arc::default(),
            fitting: Arc::default(),
            first_trial: Arc::default(),
            stop: None,
        }
    }

    /// One for a user who waits for tests: each phase ends once its [gains](crate::gains) have dried up.
    pub fn thrifty(self) -> Self {
        Self { is_thrifty: true, ..self }
    }

    /// How many times more effort than usual must have been in vain before a phase ends for that. `None` if none
    /// does: a budget in executions is an amount of work that has been asked for.
    pub fn thoroughness(&self) -> Option<f64> {
        let Budget::Time(limit) = self.budget else { return None };
        self.is_thrifty.then(|| limit.div_duration_f64(USUAL_TIME).max(1.0))
    }

    /// One that ends when the flag is set, unless that has happened already.
    pub fn until(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag).filter(|it| !it.load(Ordering::Relaxed)), ..self }
    }

    /// Whether even the work that no test can do without has to end.
    pub fn is_over(&self) -> bool {
        let is_overdue = |limit: Duration| {
            self.elapsed() > limit.mul_f64(LAST_SHARE).max(limit + LEAST_OVERTIME)
        };
        self.is_stopped() || matches!(self.budget, Budget::Time(limit) if is_overdue(limit))
    }

    fn is_stopped(&self) -> bool {
        self.stop.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn with_mutants(self, mutants: bool) -> Self {
        Self {
            search_share: if mutants { SEARCH_SHARE_WITH_MUTANTS } else { SEARCH_SHARE },
            ..self
        }
    }

    pub fn elapsed(&self) -> Duration {
        let [uncounted, varying] = [&self.uncounted, &self.varying]
            .map(|micros| Duration::from_micros(micros.load(Ordering::Relaxed)));
        let varying = match self.budget {
            Budget::Time(limit) => varying.min(limit.mul_f64(MOST_UNCOUNTED_VARYING)),
            Budget::Executions(_) => Duration::ZERO,
        };
        self.started.elapsed().saturating_sub(uncounted + varying)
    }

    pub fn note_varying(&self, time: Duration) {
        self.varying.fetch_add(time.as_micros() as u64, Ordering::Relaxed);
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

    /// The progress that the search makes in this time, if it goes by the clock.
    pub fn share_of_search(&self, time: Duration) -> Option<f64> {
        let Budget::Time(limit) = self.budget else { return None };
        Some(time.as_secs_f64() / (limit.as_secs_f64() * self.search_share).max(f64::EPSILON))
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
            _ if self.is_stopped() => false,
            Budget::Executions(limit) => {
                ((executions * self.jobs as u64) as f64) < limit as f64 * HUNT_EXECUTIONS_SHARE
            }
            Budget::Time(limit) => self.elapsed() < limit.mul_f64(HUNT_SHARE),
        }
    }

    /// Whether cases may still be run under mutants.
    pub fn may_try_mutants(&self) -> bool {
        let start = *self.first_trial.get_or_init(|| self.elapsed());
        self.has_time_to_finish() || self.is_before(|it| start + it.mul_f64(LEAST_TRIAL_SHARE))
    }

    pub fn may_shrink(&self) -> bool {
        self.is_before(|limit| limit.mul_f64(SHRINK_SHARE))
    }

    /// After how long each of so many programs has had enough further runs.
    pub fn time_to_vary(&self, count: usize) -> Duration {
        let share = VARYING_TIME.mul_f64(self.jobs as f64 / count.max(1) as f64);
        if self.is_reproducible() { Duration::MAX } else { share.min(VARYING_TIME_OF_ONE) }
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
        self.is_before(|limit| limit.mul_f64(POLISH_SHARE).saturating_sub(work))
    }

    /// `moment` is given the budget. One in executions has no such moment.
    fn is_before(&self, moment: impl FnOnce(Duration) -> Duration) -> bool {
        let is_late = matches!(self.budget, Budget::Time(limit) if self.elapsed() >= moment(limit));
        !is_late && !self.is_stopped()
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
        assert!(!schedule.may_try_mutants() && !schedule.is_over());
        schedule.started -= Duration::from_secs(12);
        assert!(schedule.is_over());
    }

    #[test]
    fn further_runs_leave_time_for_the_hunt_but_not_without_end() {
        let mut schedule = Schedule::start(Budget::Time(Duration::from_secs(400)), 1);
        schedule.started -= Duration::from_secs(400);
        assert!(!schedule.may_hunt(0));
        schedule.note_varying(Duration::from_secs(300));
        assert!(schedule.may_hunt(0));
        schedule.started -= Duration::from_secs(100);
        assert!(!schedule.may_hunt(0));
    }

    #[test]
    fn only_a_thrifty_budget_in_time_ends_phases_early_and_a_long_one_later() {
        let time = |seconds| Schedule::start(Budget::Time(Duration::from_secs(seconds)), 1);
        let thoroughness = [5, 60, 180].map(|seconds| time(seconds).thrifty().thoroughness());
        assert_eq!(thoroughness, [1.0, 1.0, 3.0].map(Some));
        assert_eq!(time(60).thoroughness(), None);
        assert_eq!(Schedule::start(Budget::Executions(9), 1).thrifty().thoroughness(), None);
    }

    #[test]
    fn only_a_new_interruption_ends_what_follows_the_search() {
        let (flag, start) = (AtomicBool::new(false), || Schedule::start(Budget::Executions(9), 1));
        let earlier = start().until(&flag);
        assert!(earlier.may_shrink() && !earlier.is_over());
        flag.store(true, Ordering::Relaxed);
        assert!(earlier.is_over() && !earlier.may_shrink() && !earlier.may_hunt(0));
        assert!(!start().until(&flag).is_over());
    }
}

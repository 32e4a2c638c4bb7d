//! Decides how long a job's round of solving lasts.

use std::time::Duration;

use super::Worker;
use crate::schedule::Schedule;

/// In a thrifty search a round lasts as long as the search has so far, within these limits. The gaps that the solver
/// can close mostly fall to the first tactics, in milliseconds.
const SHORTEST: Duration = Duration::from_millis(250);
const LONGEST: Duration = Duration::from_millis(1500);

/// A query that was too hard earns it the longest round, and a region this one.
const AFTER_A_GAIN: Duration = Duration::from_secs(3);

/// In terms of the search's progress.
#[derive(Clone, Copy)]
pub struct Turn {
    pub start: f64,
    /// The most that it may take.
    pub share: f64,
    /// Earlier ones have reached nothing.
    pub is_shortened: bool,
}

impl Turn {
    /// It comes later as the worker shows promise.
    pub(super) fn end(self, worker: &Worker, schedule: &Schedule) -> f64 {
        let earned = schedule.thoroughness().and_then(|thoroughness| {
            let share = |time: Duration| schedule.share_of_search(time.mul_f64(thoroughness));
            match (worker.solved.credits.is_empty(), worker.hard.is_empty()) {
                (false, _) => share(AFTER_A_GAIN),
                (true, false) => share(LONGEST),
                (true, true) => Some(self.start.clamp(share(SHORTEST)?, share(LONGEST)?)),
            }
        });
        (self.start + earned.map_or(self.share, |earned| earned.min(self.share))).min(1.0)
    }
}

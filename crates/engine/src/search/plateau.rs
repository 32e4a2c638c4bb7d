//! Tells when a search has stopped finding new regions.

/// The search ends when this share of its budget has passed without a new region.
const PLATEAU_SHARE: f64 = 0.25;

/// While more than one region in this many is missing, it waits twice as long: one lucky input
/// may still open a whole branch of a grammar.
const MANY_MISSING: usize = 20;

/// Or, which ends it sooner on a small subject, this many executions for each missing region.
const PLATEAU_EXECUTIONS_PER_REGION: u64 = 40_000;

/// Even with nothing missing it goes on this long, for cheaper programs and for faults.
const LEAST_PLATEAU_EXECUTIONS: u64 = 150_000;

/// After this share without a new region, the solver gets a turn.
const STALL_SHARE: f64 = 0.1;

/// Why a leg of the search ended. Where jobs differ, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    /// It has found nothing for a while, but would go on.
    Stalled,
    /// It has given up.
    Settled,
    /// The budget is spent, or the run was interrupted.
    Spent,
}

/// How far a job has come.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// From 0 to 1.
    pub progress: f64,
    pub effort: u64,
}

#[derive(Default)]
pub struct Plateau {
    reached: usize,
    /// When it last grew.
    since: Mark,
    /// When the search last ran, and the progress at which it was last resumed.
    latest: Mark,
    resumed: f64,
    /// The effort that has gone into solving.
    solving: u64,
}

impl Plateau {
    pub fn note(&mut self, reached: usize, is_starting: bool, now: Mark) {
        self.latest = now;
        if reached > self.reached || is_starting {
            (self.reached, self.since) = (reached, now);
        }
    }

    /// What was spent on solving is no sign that the search has nothing left to find.
    pub fn resume(&mut self, now: Mark) {
        self.since.progress += now.progress - self.latest.progress;
        self.since.effort += now.effort - self.latest.effort;
        self.solving += now.effort - self.latest.effort;
        (self.latest, self.resumed) = (now, now.progress);
    }

    /// How far it has come, without the effort of solving.
    pub fn searched(&self) -> Mark {
        Mark { effort: self.latest.effort - self.solving, ..self.latest }
    }

    pub fn rest(&self, now: Mark, wanted: usize, is_reproducible: bool) -> Option<Rest> {
        let missing = wanted - self.reached;
        let patience = LEAST_PLATEAU_EXECUTIONS + PLATEAU_EXECUTIONS_PER_REGION * missing as u64;
        let waits = if missing * MANY_MISSING > wanted { 2.0 } else { 1.0 };
        let is_timed_out =
            now.progress - self.since.progress > waits * PLATEAU_SHARE && !is_reproducible;
        if now.progress >= 1.0 {
            Some(Rest::Spent)
        } else if is_timed_out || now.effort - self.since.effort > patience {
            Some(Rest::Settled)
        } else {
            (now.progress - self.since.progress.max(self.resumed) > STALL_SHARE)
                .then_some(Rest::Stalled)
        }
    }
}

//! Tells when the gains of a [thrifty](crate::schedule::Schedule::thrifty) search have dried up.

use std::collections::BTreeSet;

use testwright_model::End;

use super::frontier::Frontier;
use super::plateau::Mark;
use super::{Archive, Mishaps};
use crate::Context;
use crate::gains::Gains;

/// It ends when its latter half has gained no more than this share of all its regions and sites of panics.
const NEGLIGIBLE_SHARE: f64 = 0.002;

/// But first each job makes so many executions, and more for each function under test and for each lead: a branch
/// that it has come to and not taken, or a function that has never returned.
const LEAST_EXECUTIONS: u64 = 15_000;
const EXECUTIONS_PER_FUNCTION: u64 = 300;
const EXECUTIONS_PER_LEAD: u64 = 2_500;

/// The last few regions of a small subject take a second or two, so it makes these for each that it has reached, too.
const EXECUTIONS_PER_REGION: u64 = 200;
const MOST_FOR_REGIONS: u64 = 250_000;

/// One lucky input may open much code, so it also makes these for each missing region, beyond the one in so many
/// that most subjects keep.
const EXECUTIONS_PER_MISSING: u64 = 2_500;
const USUALLY_MISSING: usize = 20;

/// A harness that is too slow for those gets this share of the search's budget.
const LEAST_PROGRESS: f64 = 0.35;

/// Even a negligible gain is followed up for so many executions.
const FOLLOW_UP: u64 = 10_000;

pub struct Drought {
    frontier: Frontier,
    /// How many regions and mishaps there were when the rest was last counted.
    counted: Option<(usize, usize)>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    gains: Gains,
    least_effort: u64,
}

impl Drought {
    pub fn new(context: &Context) -> Self {
        let frontier = Frontier::new(context.api, context.task.regions);
        Self { frontier, counted: None, tally: Tally::default() }
    }

    /// The effort is that of searching alone. The `wanted` regions are those that it has not given up.
    pub fn has_come(
        &mut self,
        context: &Context,
        archive: &Archive,
        mishaps: &Mishaps,
        wanted: usize,
        now: Mark,
    ) -> bool {
        let Some(thoroughness) = context.schedule.thoroughness() else { return false };
        let counts = (archive.reached(), mishaps.examples().count());
        if self.counted.replace(counts) != Some(counts) {
            self.frontier.update(archive, &context.task.wanted);
            let subjects = &context.graph.subjects;
            let unmet = subjects.iter().filter(|item| !archive.returned[item.index()]).count();
            self.tally.least_effort = LEAST_EXECUTIONS
                + executions_for_regions(archive.reached(), wanted)
                + EXECUTIONS_PER_FUNCTION * subjects.len() as u64
                + EXECUTIONS_PER_LEAD * (self.frontier.regions.len() + unmet) as u64;
            self.tally.gains.note(now.effort, archive.reached() + sites_of_panics(mishaps));
        }
        self.tally.is_dry(now, thoroughness)
    }
}

impl Tally {
    fn is_dry(&self, Mark { effort, progress }: Mark, thoroughness: f64) -> bool {
        let negligible = self.gains.total() as f64 * NEGLIGIBLE_SHARE / thoroughness;
        (effort as f64 >= self.least_effort as f64 * thoroughness || progress >= LEAST_PROGRESS)
            && self.gains.idle(effort) >= FOLLOW_UP
            && self.gains.recent(effort) as f64 <= negligible
    }
}

fn executions_for_regions(reached: usize, wanted: usize) -> u64 {
    let unusually_missing = wanted.saturating_sub(reached + wanted / USUALLY_MISSING);
    MOST_FOR_REGIONS.min(EXECUTIONS_PER_REGION * reached as u64)
        + EXECUTIONS_PER_MISSING * unusually_missing as u64
}

fn sites_of_panics(mishaps: &Mishaps) -> usize {
    let sites = mishaps.examples().filter_map(|mishap| match &mishap.end {
        End::Panicked(panic) => Some(&panic.origin),
        _ => None,
    });
    BTreeSet::from_iter(sites).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In thousands of executions, of which `budget` fit into the search.
    fn end(gains: &[(u64, usize)], least: u64, budget: u64, thoroughness: f64) -> Option<u64> {
        let mut tally = Tally { least_effort: least * 1000, ..Tally::default() };
        (1..budget).find(|now| {
            let gained = gains.iter().filter(|(at, _)| at == now);
            gained.for_each(|(_, total)| tally.gains.note(now * 1000, *total));
            let mark = Mark { effort: now * 1000, progress: *now as f64 / budget as f64 };
            tally.is_dry(mark, thoroughness)
        })
    }

    #[test]
    fn only_a_gain_that_matters_doubles_the_search() {
        assert_eq!(end(&[(1, 1000)], 100, 9000, 1.0), Some(100));
        assert_eq!(end(&[(1, 1000), (95, 1002)], 100, 9000, 1.0), Some(105));
        assert_eq!(end(&[(1, 1000), (95, 1003)], 100, 9000, 1.0), Some(190));
        assert_eq!(end(&[(1, 10), (95, 11)], 100, 9000, 1.0), Some(190));
    }

    #[test]
    fn it_waits_longer_only_while_much_is_missing() {
        assert_eq!(executions_for_regions(190, 199), executions_for_regions(190, 190));
        assert!(executions_for_regions(8, 199) > 10 * executions_for_regions(190, 199));
    }

    #[test]
    fn a_long_budget_waits_longer_and_for_less() {
        assert_eq!(end(&[(1, 1000)], 100, 9000, 3.0), Some(300));
        assert_eq!(end(&[(1, 1000), (295, 1001)], 100, 9000, 3.0), Some(590));
    }

    #[test]
    fn a_slow_harness_goes_on_for_as_long_as_it_gains() {
        assert_eq!(end(&[(1, 1000)], 500, 100, 1.0), Some(35));
        assert_eq!(end(&[(1, 1000), (30, 1010), (55, 1020)], 500, 100, 1.0), None);
    }
}

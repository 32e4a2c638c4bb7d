//! Gives a scenario what the search has left it without: something to work on, or the program that it starts.
//!
//! An option runs its own code even so, but its test would show an empty result or an unrelated failure.

use std::collections::BTreeSet;

use testwright_target_common::Error;

use super::Finisher;
use crate::program::Output;
use crate::scenario::{Entry, Scenario, stand_in_at};
use crate::search::{Kept, USUAL_ANSWER, is_built_in};

/// The inputs of so many other scenarios are tried.
const MOST_DONORS: usize = 3;

impl Finisher<'_> {
    /// One like it that succeeds with another result, and still runs its `own` regions.
    pub(super) fn supplied(&self, kept: &Kept, own: &BTreeSet<u32>) -> Result<Option<Kept>, Error> {
        let gist = kept.run.output().map(Output::gist);
        for scenario in self.fuller(kept) {
            let run = self.program.run(&scenario, 0, self.found.timeout)?;
            if run.succeeds()
                && run.output().map(Output::gist) != gist
                && own.is_subset(&run.regions)
                && self.found.archive.allows(&run)
            {
                return Ok(Some(Kept { scenario, run, cost: kept.cost, idle: None }));
            }
        }
        Ok(None)
    }

    fn fuller(&self, Kept { scenario, run, .. }: &Kept) -> Vec<Scenario> {
        let step = scenario.last();
        if !run.succeeds() {
            let missed = run.missed.iter().filter(|path| stand_in_at(path).is_some());
            let mut fuller = scenario.clone();
            fuller
                .files
                .extend(missed.map(|it| (it.clone(), Entry::StandIn(USUAL_ANSWER.to_owned(), 0))));
            return Vec::from_iter((fuller != *scenario).then_some(fuller));
        }
        if !scenario.is_bare() || step.option_names().any(is_built_in) {
            return Vec::new();
        }
        let donors = self.all.iter().filter(|it| it.run.succeeds()).map(|it| &it.scenario);
        // Another subcommand can only lend its standard input.
        let is_foreign = |it: &Scenario| it.last().command != step.command;
        let mut donors = Vec::from_iter(donors.filter(|it| {
            it.steps.len() == 1
                && (!is_foreign(it) || !it.last().input.is_empty())
                && it.contents().next().is_some()
        }));
        donors.sort_by_key(|it| is_foreign(it));
        let with_input_of = |donor: &Scenario| {
            let mut fuller = scenario.clone();
            if !is_foreign(donor) {
                fuller.files.clone_from(&donor.files);
                let named = donor.last().operands.iter().filter(|it| donor.files.contains_key(*it));
                fuller.last_mut().operands.extend(named.cloned());
            }
            fuller.last_mut().input.clone_from(&donor.last().input);
            fuller
        };
        let mut seen = BTreeSet::new();
        donors
            .into_iter()
            .map(with_input_of)
            .filter(|it| seen.insert(it.clone()))
            .take(MOST_DONORS)
            .collect()
    }
}

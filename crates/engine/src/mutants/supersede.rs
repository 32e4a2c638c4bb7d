//! Finds the cases that an offer would make needless, so that it can join at no cost in size.

use std::collections::BTreeMap;
use std::slice;

use testwright_model::{Case, Detail, HarnessError, MutantId};

use super::Fate;
use super::revise::Offer;
use super::trial::{Trials, fails};
use crate::Context;
use crate::runner::Runner;

/// The first cases of a function are its plainest, and stay.
const LASTING_CASES: usize = 3;

/// A case that is credited with more mutants is unlikely to be matched, and costly to try.
const MOST_CREDITED: usize = 8;

/// Notes in each offer the cases whose new regions it reaches and whose mutants it kills.
pub fn find(
    context: &Context,
    runner: &mut Runner,
    trials: &mut Trials,
    cases: &[Case],
    fates: &BTreeMap<MutantId, Fate>,
    offers: &mut [Offer],
) -> Result<(), HarnessError> {
    let spare = spare_cases(context, cases, fates);
    for offer in offers.iter_mut().take_while(|_| context.schedule.has_time_to_finish()) {
        let regions = runner.one(&offer.case.program, Detail::Regions)?.regions;
        for (position, credited) in &spare {
            let mut needed = cases[*position].new_regions.iter();
            if needed.all(|region| regions.binary_search(region).is_ok())
                && kills_all(trials, &offer.case, credited)?
            {
                offer.supersedes.push(*position);
            }
        }
    }
    Ok(())
}

/// The position of each case that may give way, and the mutants that it is credited with.
fn spare_cases(
    context: &Context,
    cases: &[Case],
    fates: &BTreeMap<MutantId, Fate>,
) -> Vec<(usize, Vec<MutantId>)> {
    let mut credited = vec![Vec::new(); cases.len()];
    for (mutant, fate) in fates {
        if let Fate::Killed { case } = fate {
            credited[*case].push(*mutant);
        }
    }
    let mut seen: BTreeMap<_, usize> = BTreeMap::new();
    let is_spare = |(position, credited): &(usize, Vec<MutantId>)| {
        let Case { program, focus, panic, .. } = &cases[*position];
        let count = seen.entry(context.api[program.calls[*focus].function].item).or_default();
        *count += 1;
        *count > LASTING_CASES && panic.is_none() && credited.len() <= MOST_CREDITED
    };
    credited.into_iter().enumerate().filter(is_spare).collect()
}

fn kills_all(trials: &mut Trials, case: &Case, mutants: &[MutantId]) -> Result<bool, HarnessError> {
    for mutant in mutants {
        if !fails(case, &trials.mutated(*mutant, slice::from_ref(&case.program))?[0]) {
            return Ok(false);
        }
    }
    Ok(true)
}

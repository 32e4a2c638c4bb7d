//! Takes out of each case the set-up that none of its checks notices, if other cases run its code.
//!
//! The search keeps a call for the regions that it opens. A reader takes it for a cause of the result.

use testwright_model::{Api, Case, Check, Detail, End, HarnessError, Value};

use super::{Pick, Selector, reveal};
use crate::{assert, edit, mocks, mutants, ownership};

impl Selector<'_, '_, '_> {
    /// Gives the fuller cases, which earn a test only by a mutant that their set-up does show.
    pub(super) fn strip_padding(&mut self) -> Result<Vec<Case>, HarnessError> {
        let (api, wanted, mut padded) = (self.context.api, &self.context.task.wanted, Vec::new());
        for at in (0..self.picks.len()).take_while(|_| !self.context.schedule.is_over()) {
            let Pick { case, is_telling, .. } = &self.picks[at];
            if !is_telling || !has_an_answer(case) || mocks::are_used(api, &case.program) {
                continue;
            }
            let mut lean = case.clone();
            for position in (0..lean.focus).rev() {
                if let Some(leaner) = without_call(api, &lean, position)
                    && self.passes(&leaner)?
                    && !self.passes_without_subject(&leaner)?
                {
                    lean = leaner;
                }
            }
            if lean.focus < self.picks[at].case.focus {
                let mut regions = self.runner.one(&lean.program, Detail::Regions)?.regions;
                regions.retain(|region| wanted[region.index()]);
                let reaching =
                    |region| self.picks.iter().filter(move |it| it.regions.contains(region));
                let own = self.picks[at].regions.iter().filter(|it| reaching(*it).count() == 1);
                let own = Vec::from_iter(own.copied());
                if own.iter().any(|region| !regions.contains(region)) {
                    let full = self.picks[at].case.clone();
                    if let Some(pick) = self.with_bearing(&full, &lean, &own)? {
                        self.picks[at] = pick;
                    }
                    continue;
                }
                let pick = Pick { case: lean, regions, is_telling: true };
                padded.push(std::mem::replace(&mut self.picks[at], pick).case);
            }
        }
        Ok(padded)
    }

    fn passes(&mut self, case: &Case) -> Result<bool, HarnessError> {
        let outcome = self.runner.one(&case.program, Detail::Values)?;
        Ok(outcome.end == End::Completed
            && outcome.traces.is_within(&case.traces)
            && !mutants::fails(case, &outcome))
    }

    /// As `clear` does once nothing has been put in.
    fn passes_without_subject(&mut self, case: &Case) -> Result<bool, HarnessError> {
        let api = self.context.api;
        let is_changer = assert::receiver(api, &case.program, case.focus).is_some();
        let is_checked = case.checks.iter().any(|check| check.call == case.focus);
        match without_call(api, case, case.focus) {
            Some(idle) if is_changer && !is_checked => self.passes(&idle),
            // What it left in its receiver cannot be compared without it.
            _ => Ok(is_changer && case.failed.get(case.focus) == Some(&false)),
        }
    }
}

/// A flag is the same in many states, of which the fullest makes the best test.
fn has_an_answer(case: &Case) -> bool {
    let mut leaves = case.checks.iter().flat_map(|check| check.expected.leaves());
    case.panic.is_none() && leaves.any(|it| !matches!(it, Value::Bool(_)) && it.cost() > 0)
}

fn without_call(api: &Api, case: &Case, position: usize) -> Option<Case> {
    let program = match case.program.is_used(position) {
        true => reveal::without(api, &case.program, position),
        false => edit::only(&case.program, !(1 << position)),
    };
    (program != case.program && ownership::is_valid(api, &program)).then_some(())?;
    let moved = |at: usize| at - usize::from(at > position);
    let checks = case.checks.iter().filter(|check| check.call != position);
    let checks = checks.map(|check| Check { call: moved(check.call), ..check.clone() }).collect();
    let mut failed = case.failed.clone();
    failed.remove(position);
    Some(Case { program, focus: moved(case.focus), failed, checks, ..case.clone() })
}

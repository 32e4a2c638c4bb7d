//! Gives a skeleton the answers of each callee that it replaces, and the calls that each should get.

use testwright_model::mock::{Reached, Replacement};
use testwright_model::{Api, ItemId};

use super::Builder;
use super::example::Mocked;
use crate::{Claim, Expr, Holds, Step};

impl Builder<'_> {
    /// Gives its guard.
    pub(super) fn install(&mut self, position: usize) -> Expr {
        let Replacement { install, answers, .. } = &self.api.mocks.replacements[position];
        let (label, ty) = (self.dialect.manner(*install).label, self.api[*install].returns.value);
        let name = self.variables.declare(&[&format!("{label}_mock")]);
        let (guard, value) = (Expr::Variable(name.clone(), ty), Expr::Call(*install, Vec::new()));
        self.steps.push(Step::Let { name, is_changed: false, value });
        if !answers.is_empty() {
            let name = self.variables.column(&[&format!("{label}_answers")]);
            let cell = self.recorded(position).map(|mock| mock.answers.clone());
            let column = self.column(name, ty, Holds::Answers, cell);
            self.steps.push(Step::Apply(column, vec![guard.clone()]));
        }
        guard
    }

    pub(super) fn expect_calls(&mut self, position: usize, guard: Expr) -> Option<()> {
        let Replacement { install, calls, .. } = &self.api.mocks.replacements[position];
        let (label, ty) = (self.dialect.manner(*install).label, self.api[*calls].returns.whole);
        let cell = match self.recorded(position) {
            Some(mock) => Some(Expr::expected(ty, mock.calls?)),
            None => None,
        };
        let name = self.variables.expect(&[&format!("{label}_calls")]);
        let column = self.column(name, ty, Holds::Calls, cell);
        self.steps.push(Step::Check(Expr::Call(*calls, vec![guard]), Claim::Equals(column)));
        Some(())
    }

    fn recorded(&self, position: usize) -> Option<&Mocked<'_>> {
        self.example?.mocks.iter().find(|mock| mock.replacement == position)
    }
}

/// One replacement on each path to an effect: one that is `installed`, or else the nearest.
pub fn needed(api: &Api, item: ItemId, installed: &[usize]) -> Vec<usize> {
    let replacements = &api.mocks.replacements;
    let leads_to_installed = |at: usize| {
        met(api, &replacements[at].below, |_| true).iter().any(|it| installed.contains(it))
    };
    let is_passed = |at: usize| {
        !installed.contains(&at) && (replacements[at].item == Some(item) || leads_to_installed(at))
    };
    let mut found = met(api, api.mocks.nearest.get(&item).map_or(&[], Vec::as_slice), is_passed);
    found.retain(|at| !is_passed(*at) && api[replacements[*at].install].usable);
    found.extend(Vec::from_iter(installed.iter().filter(|at| !found.contains(at))));
    found
}

/// The replacements on the paths that start with these and lead on through the passed ones.
fn met(api: &Api, first: &[Reached], is_passed: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut met, mut waiting) = (Vec::new(), Vec::from_iter(first.iter().rev()));
    while let Some(&Reached { replacement, .. }) = waiting.pop() {
        if !met.contains(&replacement) {
            met.push(replacement);
            let below = api.mocks.replacements[replacement].below.iter().rev();
            waiting.extend(below.filter(|_| is_passed(replacement)));
        }
    }
    met
}

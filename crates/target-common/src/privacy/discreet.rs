//! A harness from which the engine never learns a secret, or the time of this run.

use testwright_model::{
    Batch, CallRecord, Comparison, Detail, End, Harness, HarnessError, Outcome, Program, Secrets,
    Sieve, Source,
};

use super::{Moments, Privacy};

/// Finishes "it tries to …".
const EFFECT: &str = "pass on a secret from a git-ignored file, an .env file or a build's variable";

struct Discreet {
    harness: Box<dyn Harness>,
    secrets: Secrets,
    moments: Moments,
    surroundings: u32,
}

/// Denies each program that shows or holds a secret, and leaves out the values that are dated.
pub fn discreet(harness: Box<dyn Harness>, privacy: &Privacy) -> Box<dyn Harness> {
    let (secrets, moments) = (privacy.secrets.clone(), privacy.moments.clone());
    Box::new(Discreet { harness, secrets, moments, surroundings: 0 })
}

impl Harness for Discreet {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let mut batch = self.harness.run(programs, detail)?;
        for (position, outcome) in &mut batch.outcomes {
            self.withhold_dates(outcome);
            if self.secrets.is_empty() {
                continue;
            }
            let shown = outcome.calls.iter().position(|call| self.shows_secret(call));
            let said = match &outcome.end {
                End::Panicked(panic) => panic.message.as_deref().unwrap_or_default(),
                End::Aborted { message } => message,
                End::Denied { effect } => effect,
                _ => "",
            };
            let is_held = self.secrets.are_in_program(&programs[*position]);
            if shown.is_some() || is_held || self.secrets.are_in(said) {
                outcome.calls.truncate(shown.unwrap_or(usize::MAX));
                outcome.end = End::Denied { effect: EFFECT.to_owned() };
            }
            outcome.traces.environment.retain(|name| !self.secrets.are_in(name));
            // The search would make an argument of what the subject compares one with.
            outcome.comparisons.retain(|comparison| match comparison {
                Comparison::Bytes(left, right) => {
                    !self.secrets.are_in(left) && !self.secrets.are_in(right)
                }
                Comparison::Numbers { .. } => true,
            });
        }
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.surroundings = surroundings;
        self.harness.restart(surroundings)
    }

    fn restart_cost(&self) -> u64 {
        self.harness.restart_cost()
    }

    /// A sieve gives back only positions.
    fn sieve(&mut self, program: &Program) -> Option<&mut dyn Sieve> {
        self.harness.sieve(program)
    }
}

impl Discreet {
    fn withhold_dates(&self, Outcome { calls, traces, .. }: &mut Outcome) {
        // In the first surroundings the harness's own clock shows about today, and the engine varies that.
        let heeds_today = self.surroundings > 0 || !traces.sources.contains(&Source::Clock);
        for CallRecord { result, changed, .. } in calls {
            for value in changed.iter_mut().map(|(_, value)| value).chain([result]) {
                traces
                    .sources
                    .extend(self.moments.withhold(value, heeds_today).then_some(Source::Date));
            }
        }
    }

    fn shows_secret(&self, call: &CallRecord) -> bool {
        let changed = call.changed.iter().map(|(_, value)| value);
        changed.chain([&call.result]).any(|value| self.secrets.are_in_value(value))
    }
}

//! Runs programs for the stages after the search, which want every outcome.

use std::time::Duration;

use testwright_model::{Detail, End, Harness, HarnessError, Outcome, Program};

use crate::schedule::Schedule;

pub struct Runner<'a> {
    harness: &'a mut dyn Harness,
    schedule: Option<Schedule>,
    /// What ended processes have cost so far, in respawns.
    pub waste: u64,
}

/// Waiting for the wall-clock limit takes about as long as this many respawns.
pub const WAIT_IN_RESPAWNS: u64 = 100;

impl<'a> Runner<'a> {
    pub fn new(harness: &'a mut dyn Harness, schedule: Option<Schedule>) -> Self {
        Self { harness, schedule, waste: 0 }
    }

    pub fn has_time_for(&self, work: Duration) -> bool {
        self.schedule.as_ref().is_none_or(|schedule| schedule.has_time_for(work))
    }

    pub fn may_shrink(&self) -> bool {
        self.schedule.as_ref().is_none_or(Schedule::may_shrink)
    }

    pub fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.harness.restart(surroundings)
    }

    pub fn one(&mut self, program: &Program, detail: Detail) -> Result<Outcome, HarnessError> {
        Ok(self.some(std::slice::from_ref(program), detail)?.swap_remove(0))
    }

    pub fn all(
        &mut self,
        programs: &[Program],
        detail: Detail,
    ) -> Result<Vec<Outcome>, HarnessError> {
        let mut outcomes = Vec::with_capacity(programs.len());
        while outcomes.len() < programs.len() {
            outcomes.extend(self.some(&programs[outcomes.len()..], detail)?);
        }
        Ok(outcomes)
    }

    /// The values that the programs give in other surroundings than the usual ones.
    pub fn elsewhere(&mut self, programs: &[Program]) -> Result<Vec<Outcome>, HarnessError> {
        self.restart(1)?;
        let outcomes = self.all(programs, Detail::Values)?;
        self.restart(0)?;
        Ok(outcomes)
    }

    /// The outcomes of the first few programs, up to one that ends the process.
    pub fn some(
        &mut self,
        programs: &[Program],
        detail: Detail,
    ) -> Result<Vec<Outcome>, HarnessError> {
        let batch = self.harness.run(programs, detail)?;
        if batch.executed == 0 || batch.outcomes.len() != batch.executed {
            return Err(HarnessError("a program was left without an outcome".to_owned()));
        }
        self.waste += batch.outcomes.iter().map(|(_, outcome)| respawns(&outcome.end)).sum::<u64>();
        let mut outcomes = Vec::from_iter(batch.outcomes.into_iter().map(|(_, outcome)| outcome));
        // The subject may end the thread that runs it, which no harness can tell from a return.
        for (outcome, program) in outcomes
            .iter_mut()
            .zip(programs)
            .filter(|_| matches!(detail, Detail::Values | Detail::Varied))
        {
            if outcome.end == End::Completed && outcome.calls.len() < program.calls.len() {
                outcome.end = End::Stopped;
            }
        }
        Ok(outcomes)
    }
}

/// What an end costs, in respawns of the harness.
pub fn respawns(end: &End) -> u64 {
    match end {
        End::Hung { waited: true } => WAIT_IN_RESPAWNS,
        End::Hung { waited: false } | End::Aborted { .. } => 2,
        End::OutOfMemory | End::Denied { .. } => 1,
        _ => 0,
    }
}

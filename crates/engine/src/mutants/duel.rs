//! Shrinks a program while it still kills a mutant.

use testwright_model::{
    Api, Batch, Detail, Harness, HarnessError, MutantId, Outcome, Program, RegionId,
};

use super::trial::{Trials, first_difference, infects};
use crate::runner::Runner;
use crate::search::Found;
use crate::specimens::Specimens;
use crate::{Context, shrink};

/// How many respawns the mutant may cost. After that, no candidate is taken to kill it.
const MOST_WASTE: u64 = 40;

/// The simplest program found whose last call shows the mutant.
pub fn shrink(
    context: &Context,
    found: &Found,
    specimens: &mut Specimens,
    trials: &mut Trials,
    mutant: MutantId,
    program: Program,
) -> Result<Program, HarnessError> {
    let waste_limit = trials.waste + MOST_WASTE;
    let mut duel = Duel { api: context.api, trials, mutant, waste_limit };
    let mut runner = Runner::new(&mut duel, Some(context.schedule.clone()));
    let kills = |program: &Program, outcome: &Outcome| {
        !outcome.regions.is_empty() && context.graph.focus(program).is_some()
    };
    let program = shrink::shrink(context, found, &mut runner, program, &kills)?;
    specimens.substitute(&mut runner, program, &kills)
}

/// Gives the outcomes of the code as it was written, with one region if the mutant shows.
struct Duel<'a, 't> {
    api: &'a Api,
    trials: &'a mut Trials<'t>,
    mutant: MutantId,
    waste_limit: u64,
}

impl Harness for Duel<'_, '_> {
    fn run(&mut self, programs: &[Program], _: Detail) -> Result<Batch, HarnessError> {
        let mut outcomes = self.trials.plain(programs)?;
        outcomes.iter_mut().for_each(|outcome| outcome.regions.clear());
        let infected = |at: &usize| infects(&outcomes[*at], self.mutant);
        let mut positions: Vec<usize> = (0..programs.len()).filter(infected).collect();
        positions.retain(|_| self.trials.waste < self.waste_limit);
        let suspects: Vec<Program> = positions.iter().map(|&at| programs[at].clone()).collect();
        let mutated = self.trials.mutated(self.mutant, &suspects)?;
        outcomes.truncate(positions.get(mutated.len()).copied().unwrap_or(programs.len()));
        for (at, mutated) in positions.into_iter().zip(mutated) {
            let last = programs[at].calls.len() - 1;
            if first_difference(self.api, &programs[at], &outcomes[at], &mutated) == Some(last) {
                outcomes[at].regions.push(RegionId(0));
            }
        }
        Ok(Batch { executed: outcomes.len(), outcomes: outcomes.into_iter().enumerate().collect() })
    }

    fn restart(&mut self, _: u32) -> Result<(), HarnessError> {
        Err(HarnessError("shrinking does not restart a harness".to_owned()))
    }
}

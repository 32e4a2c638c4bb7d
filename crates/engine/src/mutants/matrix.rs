//! Finds out which cases kill which mutants. A case runs only under the mutants that it infects.
//!
//! Most mutants die of the first case, so all get a short turn before any gets a long one.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Case, HarnessError, MutantHarness, MutantId, Program};

use super::trial::{Trials, fails};
use super::{Crew, Fate};
use crate::Context;

/// How many cases go to the harness in a mutant's first turn, how much longer each later turn is,
/// and the longest. The cases after the last kill that is needed are wasted.
const FIRST_TURN: usize = 2;
const GROWTH: usize = 3;
const LONGEST_TURN: usize = 54;

/// A mutant that has cost this many respawns is given no further cases.
const MOST_WASTE: u64 = 8;

/// What the cases do to one mutant.
pub struct Row {
    pub mutant: MutantId,
    reached: bool,
    /// Positions of cases, in order.
    pub killers: Vec<usize>,
    /// The cases that it infects and that have not run under it, the likeliest killer first.
    waiting: Vec<usize>,
    waste: u64,
}

/// For each mutant that the cases reach, the positions of those that it infects.
type Infecting = BTreeMap<MutantId, Vec<usize>>;

impl Row {
    pub fn fate(&self) -> Fate {
        match self.killers.first() {
            Some(&case) => Fate::Killed { case },
            None if !self.waiting.is_empty() => Fate::Untried,
            None if self.reached => Fate::Survived,
            None => Fate::Unreached,
        }
    }

    fn new(mutant: MutantId, infecting: &Infecting) -> Self {
        let waiting = infecting.get(&mutant).cloned();
        let (reached, waiting) = (waiting.is_some(), waiting.unwrap_or_default());
        Self { mutant, reached, killers: Vec::new(), waiting, waste: 0 }
    }

    fn take_turn(
        &mut self,
        trials: &mut Trials,
        cases: &[Case],
        length: usize,
        enough: usize,
    ) -> Result<(), HarnessError> {
        let programs = self.waiting.iter().take(length).map(|&at| cases[at].program.clone());
        let waste = trials.waste;
        let outcomes = trials.mutated(self.mutant, &Vec::from_iter(programs))?;
        self.waste += trials.waste - waste;
        let tried = self.waiting.drain(..outcomes.len()).zip(&outcomes);
        let killers = tried.filter(|(at, outcome)| fails(&cases[*at], outcome));
        self.killers.extend(killers.map(|(at, _)| at));
        self.killers.sort_unstable();
        if self.killers.len() >= enough || self.waste >= MOST_WASTE {
            self.waiting.clear();
        }
        Ok(())
    }
}

/// Looks for `enough` killers of each mutant, for as long as there is time.
pub fn rows(
    context: &Context,
    crew: &mut Crew,
    cases: &[Case],
    mutants: &[MutantId],
    enough: usize,
) -> Result<Vec<Row>, HarnessError> {
    let infecting = infecting(crew.first(), cases)?;
    crew.share(mutants, |trials, _, mutants| {
        let mut rows = Vec::from_iter(mutants.iter().map(|it| Row::new(*it, &infecting)));
        fill(trials, cases, &mut rows, enough, || context.schedule.may_try_mutants())?;
        Ok(rows)
    })
}

/// Corrects the fates for a suite that has kept only the cases at the `kept` positions.
pub fn judge_again(
    harness: &mut dyn MutantHarness,
    cases: &[Case],
    kept: &BTreeSet<usize>,
    fates: &mut BTreeMap<MutantId, Fate>,
) -> Result<(), HarnessError> {
    let positions = Vec::from_iter(kept.iter().copied());
    let cases = Vec::from_iter(positions.iter().map(|at| cases[*at].clone()));
    let mut trials = Trials::new(harness);
    let infecting = infecting(&mut trials, &cases)?;
    let mut rows = Vec::new();
    for (mutant, fate) in &mut *fates {
        match *fate {
            Fate::Killed { case } if !kept.contains(&case) => {
                rows.push(Row::new(*mutant, &infecting));
            }
            Fate::Survived if !infecting.contains_key(mutant) => *fate = Fate::Unreached,
            _ => {}
        }
    }
    fill(&mut trials, &cases, &mut rows, 1, || true)?;
    for row in &mut rows {
        row.killers.iter_mut().for_each(|case| *case = positions[*case]);
        fates.insert(row.mutant, row.fate());
    }
    Ok(())
}

/// The cases that reach least come first. They are the quickest, and have the fewest ways to lose
/// an infection before it shows.
fn infecting(trials: &mut Trials, cases: &[Case]) -> Result<Infecting, HarnessError> {
    let programs: Vec<Program> = cases.iter().map(|case| case.program.clone()).collect();
    let mut outcomes = Vec::from_iter(trials.plain(&programs)?.into_iter().enumerate());
    // Another build may round or order differently, and would then seem to kill all.
    outcomes.retain(|(at, outcome)| !fails(&cases[*at], outcome));
    outcomes.sort_by_key(|(_, outcome)| outcome.touches.len());
    let mut infecting = Infecting::new();
    for (at, outcome) in outcomes {
        for touch in outcome.touches {
            infecting.entry(touch.mutant).or_default().extend(touch.infected.then_some(at));
        }
    }
    Ok(infecting)
}

fn fill(
    trials: &mut Trials,
    cases: &[Case],
    rows: &mut [Row],
    enough: usize,
    has_time: impl Fn() -> bool,
) -> Result<(), HarnessError> {
    let mut length = FIRST_TURN.max(enough).min(LONGEST_TURN);
    while rows.iter().any(|row| !row.waiting.is_empty()) {
        let mut latest_killer = None;
        for row in rows.iter_mut().filter(|row| !row.waiting.is_empty()) {
            if !has_time() {
                return Ok(());
            }
            // What has killed a neighbour is likely to check this code too.
            if let Some(at) = row.waiting.iter().position(|case| Some(*case) == latest_killer) {
                row.waiting[..=at].rotate_right(1);
            }
            row.take_turn(trials, cases, length, enough)?;
            latest_killer = row.killers.first().copied().or(latest_killer);
        }
        length = LONGEST_TURN.min(length * GROWTH);
    }
    Ok(())
}

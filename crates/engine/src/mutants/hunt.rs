//! Searches for programs that kill the mutants which the cases leave alive.
//!
//! Each mutant has three goals in turn. Programs that reach it are varied until one infects it, and
//! those that infect it until the difference shows in a result or to an observer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use testwright_model::{
    Call, Case, End, HarnessError, MutantId, Observer, Outcome, Program, ScopeId,
};

use super::duel;
use super::leads::{Leads, Reached};
use super::trial::{Trials, first_difference, infects};
use crate::build::Builder;
use crate::gains::Gains;
use crate::search::Found;
use crate::specimens::Specimens;
use crate::{Context, Random, assert, edit, ownership};

/// A program that takes more steps is a lead only for a mutant that no other infects. Its
/// variations would be slow too, and what they compute is seldom short enough to check.
const MOST_STEPS: u64 = 10_000;

/// How many archived programs are looked at, cheapest first, and how many at once.
const MOST_SURVEYED: usize = 16_000;
const SURVEY_BATCH: usize = 256;

/// How many cases are given more observers before new programs are tried, and how often each.
const MOST_CASES: usize = 4;
const TURNS_PER_CASE: usize = 3;

/// Programs tried for each mutant in a round, and getters added to each.
const PROPOSALS: usize = 24;
const GETTERS: usize = 6;

/// The hunt ends after this many rounds without a kill.
const BARREN_ROUNDS: u64 = 300;

/// A thrifty hunt also ends when each second of its latter half has killed no more than this share of the job's
/// mutants. Most of those that are left by then are equivalent to the code.
const NEGLIGIBLE_SHARE_A_SECOND: f64 = 0.002;

/// Late kills are too rare for a short dry spell to say much. So it first gets these rounds, and either these
/// executions for each of the job's mutants or this time.
const LEAST_ROUNDS: f64 = 6.0;
const LEAST_EXECUTIONS_PER_MUTANT: f64 = 800.0;
const LEAST_TIME: Duration = Duration::from_secs(4);

/// A mutant that has cost this many respawns without a kill is left alone.
const MOST_WASTE: u64 = 30;

/// A program whose last call shows a mutant.
pub struct Killer {
    pub program: Program,
    /// How many calls there are without an observer that was added.
    pub bare: usize,
}

pub struct Hunt<'a, 't> {
    context: &'a Context<'a>,
    found: &'a Found,
    trials: &'a mut Trials<'t>,
    random: Random,
    specimens: Specimens<'a>,
    alive: FxHashMap<MutantId, Leads>,
    killers: Vec<Killer>,
}

impl<'a, 't> Hunt<'a, 't> {
    pub fn new(
        context: &'a Context<'a>,
        found: &'a Found,
        trials: &'a mut Trials<'t>,
        job: usize,
        mutants: &[MutantId],
    ) -> Self {
        let random = Random::seed_from_u64(context.task.seed ^ (job as u64) << 40);
        let alive = mutants.iter().map(|mutant| (*mutant, Leads::default())).collect();
        let specimens = Specimens::new(context, found);
        Self { context, found, trials, random, specimens, alive, killers: Vec::new() }
    }

    /// Ends at the latest with `enough` killers. The job's share of all mutants, dead or alive, is `among`.
    pub fn run(
        mut self,
        (cases, edges): (&[Case], &[Program]),
        enough: usize,
        among: usize,
        interrupted: &AtomicBool,
    ) -> Result<Vec<Killer>, HarnessError> {
        let start = self.trials.executions;
        let goes_on = |hunt: &Self| {
            hunt.killers.len() < enough
                && !interrupted.load(Ordering::Relaxed)
                && !hunt.alive.is_empty()
                && hunt.context.schedule.may_hunt(hunt.trials.executions - start)
        };
        self.observe_cases(cases, &goes_on)?;
        for batch in edges.chunks(SURVEY_BATCH) {
            // They leave at least half of the hunt's executions to the rest.
            if goes_on(&self)
                && self.context.schedule.may_hunt(2 * (self.trials.executions - start))
            {
                self.survey(batch)?;
            }
        }
        for batch in self.archived().chunks(SURVEY_BATCH) {
            if goes_on(&self) {
                self.survey(batch)?;
            }
        }
        let (mut course, hunted, started) = (Course::default(), self.alive.len(), Instant::now());
        let thoroughness = self.context.schedule.thoroughness();
        while !course.is_dry(among, thoroughness) && goes_on(&self) {
            for mutant in self.survivors() {
                if goes_on(&self) {
                    let programs = self.proposals(mutant);
                    let outcomes = self.survey(&programs)?;
                    if let Some(killer) = self.attack(mutant, programs.iter().zip(&outcomes))? {
                        self.polish(mutant, killer)?;
                    }
                }
            }
            course.rounds += 1;
            course.kills.note(course.rounds, hunted - self.alive.len());
            (course.executions, course.time) = (self.trials.executions - start, started.elapsed());
        }
        Ok(self.killers)
    }

    /// Tries whether a case would kill if it looked more closely.
    fn observe_cases(
        &mut self,
        cases: &[Case],
        goes_on: &impl Fn(&Self) -> bool,
    ) -> Result<(), HarnessError> {
        let api = self.context.api;
        let bare: Vec<Program> = cases.iter().map(|case| super::bare(api, case)).collect();
        let outcomes = self.survey(&bare)?;
        for mutant in self.survivors() {
            let infecting = (0..cases.len()).filter(|&at| infects(&outcomes[at], mutant));
            for at in infecting.take(MOST_CASES) {
                if !goes_on(self) || !self.alive.contains_key(&mutant) {
                    break;
                }
                let turns = std::iter::repeat_n((&bare[at], &outcomes[at]), TURNS_PER_CASE);
                if let Some(killer) = self.attack(mutant, turns)?
                    && killer.bare == bare[at].calls.len()
                {
                    self.keep(mutant, killer)?;
                }
            }
        }
        Ok(())
    }

    /// In their order.
    fn survivors(&self) -> Vec<MutantId> {
        let mut survivors = Vec::from_iter(self.alive.keys().copied());
        survivors.sort_unstable();
        survivors
    }

    fn archived(&self) -> Vec<Program> {
        let archive = &self.found.archive;
        let mut entries = archive.entries();
        entries.extend(archive.closest.iter().map(|(entry, _)| entry));
        entries.sort_by_key(|entry| (entry.cost, &entry.program));
        entries.dedup_by(|a, b| a.program == b.program);
        entries.into_iter().take(MOST_SURVEYED).map(|entry| entry.program.clone()).collect()
    }

    /// Runs the programs as the code was written, and files each under the mutants that it meets.
    fn survey(&mut self, programs: &[Program]) -> Result<Vec<Outcome>, HarnessError> {
        let outcomes = self.trials.plain(programs)?;
        for (program, outcome) in programs.iter().zip(&outcomes) {
            if !self.is_lead(program, outcome) {
                continue;
            }
            let (program, reached) = (Arc::new(program.clone()), Reached::by(&outcome.touches));
            for touch in &outcome.touches {
                if let Some(leads) = self.alive.get_mut(&touch.mutant)
                    && (outcome.steps <= MOST_STEPS || !leads.have_infected())
                {
                    leads.offer(&program, touch.infected, &reached, &mut self.random);
                }
            }
        }
        Ok(outcomes)
    }

    fn is_lead(&self, program: &Program, outcome: &Outcome) -> bool {
        let Context { api, graph, .. } = *self.context;
        let has_failed = |at: usize| outcome.calls.get(at).is_some_and(|call| call.failed);
        let is_fit = |at: usize| !assert::worth::is_contrived(api, program, at, has_failed(at));
        outcome.end == End::Completed
            && graph.focus(program).is_some_and(is_fit)
            && !assert::worth::feeds_on_itself(api, program)
    }

    /// The mutant's new leads, and variations of any.
    fn proposals(&mut self, mutant: MutantId) -> Vec<Program> {
        let Context { api, graph, literals, .. } = *self.context;
        let Some(leads) = self.alive.get_mut(&mutant).filter(|leads| leads.waste < MOST_WASTE)
        else {
            return Vec::new();
        };
        let untried: Vec<Program> = leads.take_untried().collect();
        let parents = leads.parents();
        let (archive, random) = (&self.found.archive, &mut self.random);
        let mut builder = Builder { api, graph, literals, archive, random, scope: ScopeId::PUBLIC };
        let mut vary = |_| {
            let parent = Program::clone(parents.choose(builder.random)?);
            builder.scope = parent.scope(api)?;
            builder.mutate(parent)
        };
        let varied = (0..PROPOSALS).filter_map(&mut vary).filter(|program| {
            ownership::is_valid(api, program) && self.found.mishaps.allows(program, 0)
        });
        untried.into_iter().chain(varied).collect()
    }

    /// Of the programs that show the mutant once observers are added, the cheapest.
    fn attack<'p>(
        &mut self,
        mutant: MutantId,
        surveyed: impl Iterator<Item = (&'p Program, &'p Outcome)>,
    ) -> Result<Option<Killer>, HarnessError> {
        let Context { api, graph, .. } = *self.context;
        let is_fit = |(program, outcome): &(&Program, &Outcome)| {
            infects(outcome, mutant) && self.is_lead(program, outcome)
        };
        let infecting = Vec::from_iter(surveyed.filter(is_fit)).into_iter();
        let (lengths, observed): (Vec<_>, Vec<_>) = infecting
            .map(|(program, outcome)| (program.calls.len(), self.observed(program, outcome)))
            .unzip();
        let waste = self.trials.waste;
        let plain = self.trials.plain(&observed)?;
        let mutated = self.trials.mutated(mutant, &observed)?;
        self.alive.entry(mutant).and_modify(|leads| leads.waste += self.trials.waste - waste);

        let killers = mutated.iter().enumerate().filter_map(|(at, mutated)| {
            let shown = first_difference(api, &observed[at], &plain[at], mutated)?;
            let bare = lengths[at].min(shown + 1);
            let program = edit::only(&observed[at], (edit::Calls::MAX >> (64 - bare)) | 1 << shown);
            graph.focus(&program).map(|_| Killer { program, bare })
        });
        Ok(killers.min_by_key(|killer| killer.program.cost(api)))
    }

    /// The program with observers of what its last call returned or changed: the one that shows
    /// most, and some getters.
    fn observed(&mut self, program: &Program, outcome: &Outcome) -> Program {
        let api = self.context.api;
        let (mut observed, scope) = (program.clone(), program.scope(api));
        for watched in assert::watched_values(api, program, outcome) {
            let all = assert::observers_of(self.context, &self.found.mishaps, watched.ty);
            let (getters, overall): (Vec<_>, Vec<_>) =
                all.into_iter().partition(|id| api[*id].observer == Some(Observer::Getter));
            let best = overall
                .iter()
                .min_by_key(|id| api[**id].observer)
                .filter(|id| api[**id].observer != Some(Observer::DebugText) || getters.is_empty());
            let getters = getters.choose_multiple(&mut self.random, GETTERS);
            let (drain, text) = match best {
                Some(id) if api[*id].observer == Some(Observer::Drain) => (best, None),
                _ => (None, best),
            };
            for &function in text.into_iter().chain(getters).chain(drain) {
                observed.calls.push(Call { function, args: vec![watched.arg.clone()] });
                if watched.is_whole(api)
                    || !ownership::is_valid(api, &observed)
                    || observed.scope(api) != scope
                {
                    observed.calls.pop();
                }
            }
        }
        observed
    }

    fn polish(&mut self, mutant: MutantId, killer: Killer) -> Result<(), HarnessError> {
        let (api, observed) = (self.context.api, killer.bare < killer.program.calls.len());
        let program = duel::shrink(
            self.context,
            self.found,
            &mut self.specimens,
            self.trials,
            mutant,
            killer.program,
        )?;
        // One that there was no time to shrink would read as noise.
        if !self.context.schedule.has_time_to_finish() {
            return Ok(());
        }
        let last = program.calls.len() - 1;
        let observed = observed && last > 0 && api[program.calls[last].function].observer.is_some();
        let bare = program.calls.len() - usize::from(observed);
        self.keep(mutant, Killer { program, bare })
    }

    /// Also ends the hunt for the other mutants that it kills.
    fn keep(&mut self, mutant: MutantId, killer: Killer) -> Result<(), HarnessError> {
        self.alive.remove(&mutant);
        let programs = std::slice::from_ref(&killer.program);
        let plain = self.trials.plain(programs)?.swap_remove(0);
        let last = killer.program.calls.len() - 1;
        for touch in plain.touches.iter().filter(|touch| touch.infected) {
            if self.alive.contains_key(&touch.mutant) {
                let mutated = self.trials.mutated(touch.mutant, programs)?.swap_remove(0);
                if first_difference(self.context.api, &killer.program, &plain, &mutated)
                    == Some(last)
                {
                    self.alive.remove(&touch.mutant);
                }
            }
        }
        self.killers.push(killer);
        Ok(())
    }
}

/// How the rounds of varying have gone.
#[derive(Default)]
struct Course {
    rounds: u64,
    kills: Gains,
    executions: u64,
    time: Duration,
}

impl Course {
    fn is_dry(&self, mutants: usize, thoroughness: Option<f64>) -> bool {
        let negligible = mutants as f64 * NEGLIGIBLE_SHARE_A_SECOND * self.time.as_secs_f64() / 2.0;
        let is_negligible = |thoroughness: f64| {
            let least = LEAST_EXECUTIONS_PER_MUTANT * mutants as f64 * thoroughness;
            self.rounds as f64 >= LEAST_ROUNDS * thoroughness
                && (self.executions as f64 >= least
                    || self.time >= LEAST_TIME.mul_f64(thoroughness))
                && self.kills.recent(self.rounds) as f64 <= negligible / thoroughness.powi(2)
        };
        self.kills.idle(self.rounds) >= BARREN_ROUNDS || thoroughness.is_some_and(is_negligible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its last five kills came in the fifth round.
    fn after(rounds: u64, executions: u64, seconds: u64) -> Course {
        let mut kills = Gains::default();
        [(1, 80), (5, 85)].into_iter().for_each(|(round, total)| kills.note(round, total));
        Course { rounds, kills, executions, time: Duration::from_secs(seconds) }
    }

    #[test]
    fn a_hunt_goes_on_while_its_kills_are_worth_the_wait() {
        assert!(!after(8, 0, 4).is_dry(1000, Some(1.0)) && after(8, 0, 6).is_dry(1000, Some(1.0)));
        assert!(!after(5, 0, 30).is_dry(1000, Some(1.0)));
    }

    #[test]
    fn a_barren_hunt_gets_an_effort_that_fits_its_mutants_and_its_budget() {
        let course = after(20, 90_000, 1);
        assert!(course.is_dry(100, Some(1.0)) && !course.is_dry(1000, Some(1.0)));
        assert!(!course.is_dry(100, Some(2.0)) && !course.is_dry(100, None));
        assert!(after(305, 0, 0).is_dry(100, None));
    }
}

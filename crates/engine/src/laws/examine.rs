//! Gathers the evidence on one law: screens it, counts, fits a condition, and attacks what is left.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::{FxBuildHasher, FxHashSet};
use testwright_model::law::{Class, Condition, Law, Relation, Term};
use testwright_model::{Detail, HarnessError, RegionId, Value};

use super::instances::Drawer;
use super::minimise::awkwardness;
use super::script::Question;
use super::session::Bench;
use super::templates::{Standing, Template};
use super::trial::{self, Instance, Trial};
use super::{Lab, kinds};

/// Most candidates are false, and this many draws show it.
const SCREENING_DRAWS: usize = 24;
const COUNTING_DRAWS: usize = 200;

/// So many more are drawn where chance could decide whether a law is common.
const DECIDING_DRAWS: usize = 600;

/// One attack is this many batches, each bred from what the ones before it reached.
const ATTACK_BATCHES: usize = 5;
const ATTACK_BATCH: usize = 56;

/// A law needs this many distinct instances, with this many distinct values of its first variable.
const LEAST_HELD: u64 = 20;
const LEAST_STATES: usize = 8;

/// A common law is violated at most this share as often as a false one of its shape would be.
const MOST_VIOLATION: f64 = 0.25;

pub struct Examination {
    pub template: &'static Template,
    pub law: Law,
    /// The conditions that may yet be chosen, and later the chosen one.
    conditions: Vec<Condition>,
    /// Over all instances, and then over those that meet each condition.
    tallies: Vec<Tally>,
    seen: FxHashSet<u64>,
    /// Instances that reached a region first.
    corpus: Vec<Instance>,
    reached: FxHashSet<RegionId>,
    pub total: bool,
    pub attacks: u32,
    pub viable: bool,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub held: u64,
    pub violated: u64,
    /// Values of the first variable in instances that held, as far as they are needed.
    states: FxHashSet<u64>,
    pub example: Option<(u32, Instance)>,
    pub counterexample: Option<(u32, Instance)>,
}

impl Examination {
    pub fn new(lab: &Lab, template: &'static Template, law: Law) -> Self {
        let conditions = if law.contract { Vec::new() } else { conditions(lab, &law) };
        Self {
            template,
            law,
            tallies: vec![Tally::default(); conditions.len() + 1],
            conditions,
            seen: FxHashSet::default(),
            corpus: Vec::new(),
            reached: FxHashSet::default(),
            total: true,
            attacks: 0,
            viable: false,
        }
    }

    pub fn question(&self) -> Question<'_> {
        Question { law: &self.law, conditions: &self.conditions, showing: false }
    }

    pub fn overall(&self) -> &Tally {
        &self.tallies[0]
    }

    /// The tally of the instances that meet the law's condition.
    pub fn within(&self) -> &Tally {
        &self.tallies[usize::from(self.law.condition.is_some())]
    }

    pub fn class(&self) -> Class {
        match (self.within().violated, self.law.condition) {
            (0, None) => Class::Universal,
            (0, Some(_)) => Class::Conditional,
            _ => Class::Common,
        }
    }

    /// One counterexample settles a contract, however slow its instances are.
    fn is_breached(&self) -> bool {
        self.law.contract && self.overall().violated > 0
    }

    /// Whether some instance ran one of the marked regions.
    pub fn reaches(&self, marked: &[bool]) -> bool {
        self.reached.iter().any(|region| marked[region.index()])
    }

    /// Whether there is enough evidence to report it.
    pub fn is_supported(&self, lab: &Lab) -> bool {
        let within = self.within();
        match self.class() {
            Class::Common if self.law.contract => true,
            Class::Common => self.is_common(lab, within),
            _ => within.is_ample() && self.attacks > 0,
        }
    }

    /// Counts instances, and decides whether the law is viable and under which condition.
    pub fn count(&mut self, lab: &Lab, bench: &mut Bench) -> Result<(), HarnessError> {
        let trials = self.sample(lab, bench, SCREENING_DRAWS)?;
        if matches!(self.law.relation, Relation::Constant | Relation::Shifted)
            && self.law.constant.is_none()
        {
            self.law.constant = self.usual_constant(lab, &trials);
            if self.law.constant.is_none() {
                return Ok(());
            }
        }
        self.record(lab, trials);
        let is_rare = !self.law.premises.is_empty() && self.overall().violated == 0;
        let promising = |tally: &Tally| tally.held >= 2 && tally.held >= 2 * tally.violated;
        if self.law.contract || is_rare || self.tallies.iter().any(promising) {
            let trials = self.sample(lab, bench, COUNTING_DRAWS)?;
            self.record(lab, trials);
            if self.tallies.iter().any(|tally| self.is_in_doubt(lab, tally)) {
                let trials = self.sample(lab, bench, DECIDING_DRAWS)?;
                self.record(lab, trials);
            }
            self.viable = self.settle(lab) && (!bench.is_worn() || self.is_breached());
        }
        Ok(())
    }

    /// Searches for a counterexample, guided by the regions and comparisons of the law's own calls.
    pub fn attack(&mut self, lab: &Lab, bench: &mut Bench) -> Result<(), HarnessError> {
        for _ in 0..ATTACK_BATCHES {
            let guide = self.corpus.choose(&mut bench.random).cloned();
            let comparisons = self.comparisons(lab, bench, guide.clone())?;
            let mut drawer = Drawer::new(lab, &self.law, &mut bench.random);
            let mut instances = Vec::new();
            for at in 0..ATTACK_BATCH {
                let parent = self.corpus.get(at * 7919 % self.corpus.len().max(1));
                instances.extend(match (at % 4, &guide, parent) {
                    (0, Some(guide), _) if !comparisons.is_empty() => {
                        drawer.steer(guide, &comparisons)
                    }
                    (1, _, Some(parent)) => drawer.mutate(parent),
                    (2, ..) => drawer.draw().and_then(|drawn| drawer.mutate(&drawn)),
                    _ => drawer.draw(),
                });
            }
            let trials = self.run(lab, bench, instances)?;
            // Some drift, so that mutations add up even where they reach nothing new.
            let held =
                trials.iter().rfind(|trial| trial.verdict(lab.api, self.question()).is_some());
            if let Some(trial) = held.filter(|_| self.corpus.len() < 64 || bench.random.random()) {
                self.corpus.push(trial.instance.clone());
            }
            self.record(lab, trials);
        }
        self.attacks += u32::from(!bench.is_spent());
        self.viable &= !bench.is_worn() || self.is_breached();
        Ok(())
    }

    /// How often a law of this shape about these functions would be violated if it were false.
    pub fn power(&self, lab: &Lab) -> f64 {
        let profile = |step: usize| &lab.profiles[&self.law.steps[step].function];
        let effects = (0..self.law.steps.len()).map(|step| profile(step).effect);
        let effect = effects.filter(|effect| *effect > 0.0).fold(1.0, f64::min);
        match (self.law.relation, self.law.left, self.law.right, &self.law.constant) {
            (Relation::Shifted, ..) => 1.0,
            (Relation::Constant, Term::Result(step), _, Some(constant)) => {
                1.0 - profile(step).share(constant)
            }
            (_, Term::Result(left), Term::Result(right), _) => {
                effect.min(1.0 - profile(left).monotony().max(profile(right).monotony()))
            }
            (_, Term::Result(_), ..) => 1.0,
            _ => effect,
        }
    }

    fn sample(
        &mut self,
        lab: &Lab,
        bench: &mut Bench,
        draws: usize,
    ) -> Result<Vec<Trial>, HarnessError> {
        let mut drawer = Drawer::new(lab, &self.law, &mut bench.random);
        let instances = (0..draws).filter_map(|_| drawer.draw()).collect();
        self.run(lab, bench, instances)
    }

    /// Runs the instances that have not been run before.
    fn run(
        &mut self,
        lab: &Lab,
        bench: &mut Bench,
        mut instances: Vec<Instance>,
    ) -> Result<Vec<Trial>, HarnessError> {
        instances.retain(|instance| self.seen.insert(FxBuildHasher.hash_one(instance)));
        trial::run(lab, bench, self.question(), instances)
    }

    fn comparisons(
        &self,
        lab: &Lab,
        bench: &mut Bench,
        guide: Option<Instance>,
    ) -> Result<Vec<testwright_model::Comparison>, HarnessError> {
        let trials = trial::run(lab, bench, self.question(), Vec::from_iter(guide))?;
        let programs: Vec<_> = trials.into_iter().map(|trial| trial.script.program).collect();
        let outcome = bench.run(&programs, Detail::Comparisons)?.pop();
        Ok(outcome.map(|outcome| outcome.comparisons).unwrap_or_default())
    }

    fn record(&mut self, lab: &Lab, trials: Vec<Trial>) {
        let question = Question { law: &self.law, conditions: &self.conditions, showing: false };
        for trial in trials {
            self.total &= !trial.panicked_in_step();
            let known = self.reached.len();
            self.reached.extend(&trial.outcome.regions);
            if let Some(held) = trial.verdict(lab.api, question) {
                let cost = awkwardness(lab, &self.law, &trial.instance, held);
                for (at, tally) in self.tallies.iter_mut().enumerate() {
                    if at == 0 || trial.meets(lab.api, question, at - 1) {
                        tally.add(held, cost, &trial.instance);
                    }
                }
            }
            if self.reached.len() > known {
                self.corpus.push(trial.instance);
            }
        }
    }

    fn usual_constant(&self, lab: &Lab, trials: &[Trial]) -> Option<Value> {
        let mut counts = BTreeMap::new();
        for constant in trials.iter().filter_map(|trial| trial.constant(lab.api, self.question())) {
            *counts.entry(constant).or_insert(0) += 1;
        }
        // A shift by nothing has a template of its own.
        let is_shift = self.law.relation == Relation::Shifted;
        counts.retain(|constant, _| {
            *constant != if is_shift { Value::Signed(0) } else { Value::Unknown }
        });
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(constant, _)| constant)
    }

    /// Chooses the condition, and says whether the law is worth more work.
    fn settle(&mut self, lab: &Lab) -> bool {
        let overall = self.overall();
        let is_usual = |tally: &Tally| 3 * tally.held >= overall.held + overall.violated;
        let options =
            self.conditions.iter().zip(&self.tallies[1..]).filter(|(condition, tally)| {
                // Nearly anything holds of a few odd states.
                let is_natural =
                    !matches!(condition, Condition::Observer { .. }) || is_usual(tally);
                let explains =
                    4 * tally.violated <= overall.violated && 4 * tally.held >= 3 * overall.held;
                is_natural
                    && tally.is_ample()
                    && (tally.violated == 0 || explains && self.is_common(lab, tally))
            });
        let best = options.max_by_key(|(_, tally)| (tally.violated == 0, tally.held));
        let best = best.filter(|_| overall.violated > 0).map(|(c, tally)| (*c, tally.clone()));
        self.law.condition = best.as_ref().map(|(condition, _)| *condition);
        self.conditions = Vec::from_iter(self.law.condition);
        self.tallies.truncate(1);
        self.tallies.extend(best.map(|(_, tally)| tally));
        match self.class() {
            Class::Common => self.is_supported(lab),
            _ => {
                self.law.contract
                    || self.within().held > 0 && self.power(lab) > 0.0
                    || self.is_about_no_effect()
            }
        }
    }

    /// A call that changes nothing has no effect to measure the law's power by.
    fn is_about_no_effect(&self) -> bool {
        self.law.steps.len() == 1 && self.within().held > 0
    }

    fn is_in_doubt(&self, lab: &Lab, tally: &Tally) -> bool {
        let share_of_limit = tally.violation() / (MOST_VIOLATION * self.power(lab));
        self.template.standing != Standing::Plain
            && tally.is_ample()
            && (0.3..1.3).contains(&share_of_limit)
    }

    fn is_common(&self, lab: &Lab, tally: &Tally) -> bool {
        self.template.standing != Standing::Plain
            && tally.is_ample()
            && tally.violation() <= MOST_VIOLATION * self.power(lab)
    }
}

impl Tally {
    /// The share of its instances that violated the law.
    pub fn violation(&self) -> f64 {
        self.violated as f64 / (self.held + self.violated).max(1) as f64
    }

    fn is_ample(&self) -> bool {
        self.held >= LEAST_HELD && self.states.len() >= LEAST_STATES
    }

    fn add(&mut self, held: bool, cost: u32, instance: &Instance) {
        let (count, best) = match held {
            true => (&mut self.held, &mut self.example),
            false => (&mut self.violated, &mut self.counterexample),
        };
        *count += 1;
        if best.as_ref().is_none_or(|(least, _)| cost < *least) {
            *best = Some((cost, instance.clone()));
        }
        if held && self.states.len() < LEAST_STATES {
            self.states.insert(FxBuildHasher.hash_one(instance.first()));
        }
    }
}

/// The conditions that could explain a law's exceptions. Of equally good ones, the last is taken.
fn conditions(lab: &Lab, law: &Law) -> Vec<Condition> {
    let (api, mut conditions) = (lab.api, Vec::new());
    for (step, call) in law.steps.iter().enumerate() {
        let function = &api[call.function];
        let is_claimed = [law.left, law.right].contains(&Term::Result(step));
        let is_first = law.steps[..step].iter().all(|earlier| {
            earlier.args.first() == call.args.first() && kinds::is_pure(&api[earlier.function])
        });
        if kinds::changes_receiver(function)
            && kinds::has_truth(api, function)
            && is_first
            && !is_claimed
            && law.premises.is_empty()
        {
            conditions.push(Condition::Truth { step, expected: true });
        }
    }
    let state = law.variables.first().filter(|variable| variable.made);
    for &function in
        state.and_then(|state| lab.states.get(&state.ty)).into_iter().flat_map(|s| &s.guards)
    {
        // A law about an observer is not explained by that observer.
        if law.steps.iter().all(|step| step.function != function) {
            conditions
                .extend([true, false].map(|expected| Condition::Observer { function, expected }));
        }
    }
    for (second, b) in law.variables.iter().enumerate().filter(|(_, variable)| !variable.made) {
        for (first, a) in law.variables[..second].iter().enumerate() {
            if !a.made && a.ty == b.ty {
                // A law about two calls of one function is trivial where their arguments are all equal.
                let is_trivial = law.variables.iter().filter(|v| !v.made).count() == 2
                    && law.steps.get(1).is_none_or(|next| next.function == law.steps[0].function);
                let both = [false, true].into_iter().filter(|expected| !(*expected && is_trivial));
                conditions.extend(both.map(|expected| Condition::Same { first, second, expected }));
            }
        }
    }
    conditions
}

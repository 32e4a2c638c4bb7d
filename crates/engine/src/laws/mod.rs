//! Infers what the code always or usually does, by fitting templates of laws to executions.
//!
//! The stages: gather states, profile each function, bind templates to functions, count instances,
//! attack what has not been violated, rank, and minimise an example and a counterexample of each.

mod candidates;
mod examine;
mod instances;
mod kinds;
mod minimise;
mod mirror;
mod profile;
mod property;
mod rank;
mod samples;
mod script;
mod session;
mod states;
mod templates;
#[cfg(test)]
mod tests;
mod trial;
mod worth;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use testwright_model::law::{Class, Inferred, Law};
use testwright_model::{Api, FunctionId, Harness, HarnessError, TypeId};

use crate::gains::Gains;
use crate::graph::Graph;
use crate::literals::Literals;
use crate::schedule::Schedule;
use crate::search::{self, Found};
use crate::{Budget, Context, Control, Task};
use candidates::Binder;
use examine::Examination;
use minimise::Goal;
use mirror::Mirror;
use profile::Profile;
use samples::Precedents;
use session::{Bench, Session};
use states::States;
use templates::{SAME_RESULT, TEMPLATES};

/// The share of the budget for the search that supplies states and telling arguments.
const SEARCH_SHARE: f64 = 0.15;

/// The shares of the rest at which each stage must end.
const STATES_END: f64 = 0.2;
const PROFILES_END: f64 = 0.3;
const COUNTING_END: f64 = 0.65;
const ATTACKS_END: f64 = 0.85;
const SHRINKING_END: f64 = 1.0;

/// Attacks end here even if there is budget left.
const MOST_ATTACKS: u32 = 200;

/// After a thrifty search they end sooner: after so many rounds, once no law has fallen in the latter half of them.
const LEAST_ATTACKS: f64 = 8.0;
const LEAST_ATTACKS_ON_A_CONTRACT: f64 = 32.0;

/// The share of a budget in time that binding the templates may take, and the part of the rest that one of them gets.
const BINDING_SHARE: f64 = 0.15;
const PART_OF_A_TEMPLATE: u32 = 4;

/// How many laws [`Inquiry::Best`] gives.
const MOST_TESTS: usize = 6;

/// A law that surprises less than this is not worth a test of its own.
const LEAST_SURPRISE_OF_A_TEST: f64 = 4.0;

/// Which laws are wanted.
#[derive(Clone, Copy)]
pub enum Inquiry<'a> {
    All,
    /// Every breach of a contract, and the best few laws that have no unexplained exception.
    Best,
    /// That the functions of these two types, modules or functions give the same results.
    Comparison(&'a str, &'a str),
    /// These laws, in the same order, each with a counterexample if one is found. Those that could
    /// not be attacked are left out.
    Challenge(&'a [Law]),
}

#[derive(Debug, Default)]
pub struct Laws {
    /// Breaches of contracts, then laws with exceptions, then universal ones; each by surprise.
    pub laws: Vec<Inferred>,
    /// How many candidates the budget left untried.
    pub untried: usize,
    /// How many functions it left without any candidate.
    pub unprofiled: usize,
    pub executions: u64,
}

/// What every stage reads.
struct Lab<'a> {
    context: &'a Context<'a>,
    api: &'a Api,
    found: &'a Found,
    precedents: Precedents,
    /// The project's own inputs.
    examples: BTreeSet<&'a [u8]>,
    states: BTreeMap<TypeId, States>,
    profiles: BTreeMap<FunctionId, Profile>,
    /// How many functions there was no time to profile.
    unprofiled: usize,
    mirror: Mirror,
}

/// Searches briefly, and infers laws with the rest of the task's budget.
pub fn infer(
    task: &Task,
    inquiry: Inquiry,
    harnesses: &mut [Box<dyn Harness>],
    control: &Control,
) -> Result<Laws, HarnessError> {
    let uses = match inquiry {
        Inquiry::Comparison(first, second) => mirror::uses(task, first, second),
        _ => task.uses.clone(),
    };
    let graph = Graph::new(task.api, &uses);
    let literals = Literals::new(task.api, task.dictionary);
    let schedule = Schedule::start(task.budget.scaled(SEARCH_SHARE), harnesses.len());
    let context = Context { task, api: task.api, graph: &graph, literals: &literals, schedule };
    let found = search::search(&context, harnesses, control)?;
    let budget = task.budget.scaled(1.0 - SEARCH_SHARE);
    let mut laws = infer_after(&context, &found, budget, inquiry, harnesses, control)?;
    laws.executions += found.executions;
    Ok(laws)
}

/// Whether the two names, as [`Inquiry::Comparison`] takes them, have a function in common.
pub fn are_comparable(api: &Api, first: &str, second: &str) -> bool {
    !Mirror::between(api, first, second).is_empty()
}

/// The best laws, from what a search has found, if the task has a budget for them.
pub(crate) fn best(
    context: &Context,
    found: &Found,
    harnesses: &mut [Box<dyn Harness>],
    control: &Control,
) -> Result<Laws, HarnessError> {
    let Some(budget) = context.task.laws else { return Ok(Laws::default()) };
    let mut best = infer_after(context, found, budget, Inquiry::Best, harnesses, control)?;
    best.laws.retain(|law| law.is_breach() || worth::is_worth_a_test(context.api, law));
    Ok(best)
}

fn infer_after(
    context: &Context,
    found: &Found,
    budget: Budget,
    inquiry: Inquiry,
    harnesses: &mut [Box<dyn Harness>],
    control: &Control,
) -> Result<Laws, HarnessError> {
    let mut session = Session::start(harnesses, control, budget, context.task.seed);
    let mut lab = Lab::prepare(context, found, &mut session)?;
    if let Inquiry::Comparison(first, second) = inquiry {
        lab.mirror = Mirror::between(lab.api, first, second);
    }
    if let Inquiry::Challenge(laws) = inquiry {
        return challenge(&lab, &mut session, laws);
    }
    let mut examinations = lab.candidates(budget.scaled(BINDING_SHARE));
    let tried =
        session.each(&mut examinations, Some(COUNTING_END), |bench, law| law.count(&lab, bench))?;
    let untried = examinations.len() - tried;
    examinations.retain(|examination| examination.viable);
    attack(&lab, &mut session, &mut examinations)?;
    examinations.retain(|examination| examination.viable && examination.is_supported(&lab));
    let mut ranked = rank::rank(&lab, examinations);
    if matches!(inquiry, Inquiry::Best) {
        keep_best(&lab, &mut ranked);
    }
    let laws = finish(&lab, &mut session, ranked)?;
    Ok(Laws { laws, untried, unprofiled: lab.unprofiled, executions: session.executions })
}

/// Each law is examined as a contract, which no condition excuses.
fn challenge(lab: &Lab, session: &mut Session, laws: &[Law]) -> Result<Laws, HarnessError> {
    let template = |law: &Law| TEMPLATES.iter().find(|template| template.name == law.template);
    let is_profiled =
        |law: &&Law| law.steps.iter().all(|step| lab.profiles.contains_key(&step.function));
    let examine = |law: &Law| {
        Some(Examination::new(lab, template(law)?, Law { contract: true, ..law.clone() }))
    };
    let mut examinations: Vec<_> = laws.iter().filter(is_profiled).filter_map(examine).collect();
    session.each(&mut examinations, Some(COUNTING_END), |bench, law| law.count(lab, bench))?;
    attack(lab, session, &mut examinations)?;
    examinations.retain(|examination| examination.viable && examination.is_supported(lab));
    examinations.sort_by_key(|examination| examination.class() != Class::Common);
    let concluded = finish(lab, session, examinations)?;
    let as_given = |law: &Law| {
        let contract = Law { contract: true, ..law.clone() };
        let inferred = concluded.iter().find(|inferred| inferred.law == contract)?;
        Some(Inferred { law: law.clone(), ..inferred.clone() })
    };
    Ok(Laws {
        laws: laws.iter().filter_map(as_given).collect(),
        executions: session.executions,
        ..Laws::default()
    })
}

impl<'a> Lab<'a> {
    fn prepare(
        context: &'a Context<'a>,
        found: &'a Found,
        session: &mut Session,
    ) -> Result<Self, HarnessError> {
        let api = context.api;
        let functions = profile::functions(context);
        let mut states: Vec<_> =
            made_types(api, &functions).into_iter().map(|ty| (ty, States::default())).collect();
        session.each(&mut states, Some(STATES_END), |bench, (ty, states)| {
            States::explore(context, found, bench, *ty).map(|explored| *states = explored)
        })?;
        let mut lab = Self {
            context,
            api,
            found,
            precedents: samples::precedents(api, found),
            examples: context.literals.examples.iter().map(Vec::as_slice).collect(),
            states: states.into_iter().collect(),
            profiles: BTreeMap::new(),
            unprofiled: 0,
            mirror: Mirror::default(),
        };
        let mut profiles: Vec<_> = functions.into_iter().map(|id| (id, None)).collect();
        let profiled =
            session.each(&mut profiles, Some(PROFILES_END), |bench, (id, profile)| {
                Profile::take(&lab, bench, *id).map(|taken| *profile = taken)
            })?;
        lab.unprofiled = profiles.len() - profiled;
        lab.profiles = profiles.into_iter().filter_map(|(id, taken)| Some((id, taken?))).collect();
        Ok(lab)
    }

    fn candidates(&self, budget: Budget) -> Vec<Examination> {
        if !self.mirror.is_empty() {
            let laws = self.mirror.laws(self).into_iter();
            return laws.map(|law| Examination::new(self, SAME_RESULT, law)).collect();
        }
        let (binder, started) = (Binder::new(self), Instant::now());
        let deadline = || match budget {
            Budget::Time(time) => {
                Some(Instant::now() + time.saturating_sub(started.elapsed()) / PART_OF_A_TEMPLATE)
            }
            Budget::Executions(_) => None,
        };
        let laws = TEMPLATES.iter().flat_map(|template| {
            binder.laws(template, deadline()).into_iter().map(move |law| (template, law))
        });
        laws.map(|(template, law)| Examination::new(self, template, law)).collect()
    }

    /// Whether two values of the type can be told apart.
    fn can_compare(&self, ty: TypeId) -> bool {
        let states = self.states.get(&self.api.referent(ty));
        kinds::is_visible(self.api, ty)
            || states
                .is_some_and(|states| states.equality.is_some() || !states.observers.is_empty())
    }
}

/// The types of which the functions need made values, the most used first.
fn made_types(api: &Api, functions: &[FunctionId]) -> Vec<TypeId> {
    let mut uses: BTreeMap<TypeId, usize> = BTreeMap::new();
    for &id in functions {
        for (position, param) in api[id].params.iter().enumerate() {
            if profile::variable(api, id, position).made || param.name == "self" {
                *uses.entry(param.ty).or_default() += 1;
            }
        }
    }
    let mut types: Vec<_> = uses.keys().copied().collect();
    types.sort_by_key(|ty| std::cmp::Reverse(uses[ty]));
    types
}

/// Attacks the laws that stand, the best first, in rounds. Each round has other surroundings, so
/// that a law that rests on the clock or on chance falls too.
fn attack(lab: &Lab, session: &mut Session, laws: &mut [Examination]) -> Result<(), HarnessError> {
    laws.sort_by(|a, b| {
        let urgency = |law: &Examination| (law.law.contract, rank::surprise(lab, law));
        urgency(b).partial_cmp(&urgency(a)).unwrap_or(std::cmp::Ordering::Equal)
    });
    let (count, mut fallen) = (laws.len(), Gains::default());
    for round in 1..=MOST_ATTACKS {
        let stands = |law: &&mut Examination| law.viable && law.class() != Class::Common;
        let mut standing: Vec<_> = laws.iter_mut().filter(stands).collect();
        let done = u64::from(round - 1);
        fallen.note(done, count - standing.len());
        let thoroughness = lab.context.schedule.thoroughness().filter(|_| fallen.recent(done) == 0);
        standing.retain(|it| {
            let least = if it.law.contract { LEAST_ATTACKS_ON_A_CONTRACT } else { LEAST_ATTACKS };
            thoroughness.is_none_or(|thoroughness| (done as f64) < least * thoroughness)
        });
        if standing.is_empty() || !session.is_before(ATTACKS_END) {
            break;
        }
        if round.is_power_of_two() {
            session.restart(round)?;
        }
        session.each(&mut standing, Some(ATTACKS_END), |bench, law| law.attack(lab, bench))?;
    }
    session.restart(0)
}

fn keep_best(lab: &Lab, ranked: &mut Vec<Examination>) {
    let is_breach = |law: &Examination| law.law.contract && law.class() == Class::Common;
    ranked.retain(|law| {
        is_breach(law)
            || !law.law.contract
                && law.class() != Class::Common
                && law.reaches(&lab.context.task.wanted)
    });
    // Universal laws come first here. One for each template makes the few more varied.
    ranked.sort_by_key(|law| (!is_breach(law), law.class() != Class::Universal));
    let mut templates = BTreeSet::new();
    ranked.retain(|law| {
        let is_telling = rank::surprise(lab, law) >= LEAST_SURPRISE_OF_A_TEST;
        is_breach(law)
            || is_telling && templates.len() < MOST_TESTS && templates.insert(law.template.name)
    });
}

/// Adds the cases. A law whose instances do not come out the same way again is dropped.
fn finish(
    lab: &Lab,
    session: &mut Session,
    ranked: Vec<Examination>,
) -> Result<Vec<Inferred>, HarnessError> {
    let mut work: Vec<_> = ranked.into_iter().map(|law| (law, None)).collect();
    session.each(&mut work, Some(SHRINKING_END), |bench, (law, inferred)| {
        conclude(lab, bench, law, true).map(|concluded| *inferred = concluded)
    })?;
    let mut late: Vec<_> = work.iter_mut().filter(|(_, inferred)| inferred.is_none()).collect();
    session.each(&mut late, None, |bench, (law, inferred)| {
        conclude(lab, bench, law, false).map(|concluded| *inferred = concluded)
    })?;
    Ok(work.into_iter().filter_map(|(_, inferred)| inferred).collect())
}

fn conclude(
    lab: &Lab,
    bench: &mut Bench,
    examination: &Examination,
    shrinking: bool,
) -> Result<Option<Inferred>, HarnessError> {
    let (class, within) = (examination.class(), examination.within());
    let is_common = class == Class::Common;
    let exceptions = if is_common { within } else { examination.overall() };
    let mut case = |witness: &Option<(u32, trial::Instance)>, goal: Goal| match witness {
        Some((_, instance)) => {
            minimise::case(lab, bench, examination.question(), instance, goal, shrinking)
        }
        None => Ok(None),
    };
    let counterexample = case(&exceptions.counterexample, Goal { held: false, within: is_common })?;
    let example = case(&within.example, Goal { held: true, within: true })?;
    let recurs =
        if class == Class::Universal { example.is_some() } else { counterexample.is_some() };
    let law = examination.law.clone();
    Ok(recurs.then(|| Inferred {
        property: property::property(lab, &law, &mut bench.random),
        law,
        class,
        held: within.held,
        violated: exceptions.violated,
        total: examination.total,
        example,
        counterexample,
    }))
}

//! Fills the slots of a template with functions, in every way that their types allow.

use std::collections::BTreeMap;
use std::time::Instant;

use rustc_hash::FxHashSet;
use testwright_model::law::{Condition, Law, Relation, Step, Term};
use testwright_model::{Api, FunctionId, Mode, Observer, Param, Role, Shape};

use super::kinds::{self, Kind};
use super::templates::{Hole, Slot, Standing, Template};
use super::{Lab, profile};

/// Keeps an API of thousands of functions from drowning the later templates.
const MOST_PER_TEMPLATE: usize = 2_000;

/// A template gets so many tries at a step however late it is, and then so many between looks at the clock. Among
/// hundreds of functions of one type, millions may come to no law.
const TRIES_AT_ONCE: usize = 4096;

/// With more variables, instances are too long to read.
const MOST_VARIABLES: usize = 6;

pub struct Binder<'a> {
    lab: &'a Lab<'a>,
    api: &'a Api,
    /// The profiled functions, by the kind of their first parameter.
    by_receiver: BTreeMap<Kind, Vec<FunctionId>>,
    all: Vec<FunctionId>,
    /// Those that have not always given the same result.
    varying: FxHashSet<FunctionId>,
}

/// The laws of one template so far.
struct Harvest {
    laws: Vec<Law>,
    tries: usize,
    deadline: Option<Instant>,
    is_late: bool,
}

/// A template whose first few steps are filled.
#[derive(Clone)]
struct Binding {
    law: Law,
    slots: Vec<(Slot, FunctionId)>,
    /// The variables that each hole stands for.
    holes: Vec<(Hole, Vec<usize>)>,
}

/// The template's law, as yet without variables and steps.
pub fn blank(template: &Template) -> Law {
    Law {
        template: template.name,
        wording: template.wording,
        contract: template.standing == Standing::Contract,
        variables: Vec::new(),
        steps: Vec::new(),
        premises: template.premises.to_vec(),
        left: Term::Result(0),
        relation: template.claim.1,
        right: Term::Result(1),
        constant: None,
        condition: None,
    }
}

impl<'a> Binder<'a> {
    pub fn new(lab: &'a Lab<'a>) -> Self {
        let api = lab.api;
        let all: Vec<_> = lab.profiles.keys().copied().collect();
        let mut by_receiver: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &id in &all {
            if let Some(receiver) = api[id].params.first() {
                by_receiver.entry(kinds::kind(api, receiver.ty)).or_default().push(id);
            }
        }
        let varying = all.iter().copied().filter(|id| lab.profiles[id].monotony() < 1.0).collect();
        Self { lab, api, by_receiver, all, varying }
    }

    pub fn laws(&self, template: &Template, deadline: Option<Instant>) -> Vec<Law> {
        let mut harvest = Harvest { laws: Vec::new(), tries: 0, deadline, is_late: false };
        let binding = Binding { law: blank(template), slots: Vec::new(), holes: Vec::new() };
        self.extend(template, &binding, &mut harvest);
        harvest.laws
    }

    fn extend(&self, template: &Template, binding: &Binding, harvest: &mut Harvest) {
        let Some(&(slot, holes)) = template.steps.get(binding.law.steps.len()) else {
            harvest.laws.extend(self.conclude(template, binding));
            return;
        };
        let bound = binding.slots.iter().find(|(other, _)| *other == slot).map(|(_, id)| *id);
        let is_new = |id: &FunctionId| {
            binding
                .slots
                .iter()
                .all(|(_, other)| other != id && (!template.symmetric || other < id))
        };
        let options = match &bound {
            Some(id) => std::slice::from_ref(id),
            None => self.options(binding, holes),
        };
        for &id in
            options.iter().filter(|id| bound.is_some() || is_new(id) && self.fills(slot, **id))
        {
            if !harvest.try_another() {
                return;
            }
            if let Some(mut next) = self.step(binding.clone(), id, holes) {
                next.slots.push((slot, id));
                self.extend(template, &next, harvest);
            }
        }
    }

    /// The functions whose first parameter may take the first hole.
    fn options(&self, binding: &Binding, holes: &[Hole]) -> &[FunctionId] {
        let first = holes.first().and_then(|hole| binding.terms(*hole).into_iter().next());
        match first.and_then(|term| binding.law.type_of(self.api, term)) {
            Some(ty) => self.by_receiver.get(&kinds::kind(self.api, ty)).map_or(&[], Vec::as_slice),
            None => &self.all,
        }
    }

    fn fills(&self, slot: Slot, id: FunctionId) -> bool {
        let (api, function, profile) = (self.api, &self.api[id], &self.lab.profiles[&id]);
        let is_plain = function.role.is_none()
            && !profile.results.is_empty()
            && function.observer != Some(Observer::DebugText)
            && (function.item.is_some() || function.observer == Some(Observer::Text));
        let is_function = is_plain
            && kinds::is_pure(function)
            && (function.returns.is_fallible() || !api.is_unit(function.returns.value))
            && (function.params.is_empty() || self.varying.contains(&id));
        match slot {
            Slot::M | Slot::N => is_plain && profile.effect > 0.0,
            Slot::Exclusive => is_plain && kinds::changes_receiver(function),
            Slot::Q | Slot::P => {
                let reads =
                    |receiver: &Param| receiver.mode == Mode::Shared || api[receiver.ty].copied;
                is_function && function.params.first().is_some_and(reads)
            }
            Slot::F | Slot::G => is_function,
            Slot::Role(role) => function.role == Some(role) && !profile.has_unlike_twins,
            Slot::AnyOrder => matches!(function.role, Some(Role::Order | Role::LooseOrder)),
            Slot::Observer(observer) => function.observer == Some(observer),
        }
    }

    fn step(&self, mut binding: Binding, id: FunctionId, holes: &[Hole]) -> Option<Binding> {
        let params = &self.api[id].params;
        let mut args = Vec::new();
        for &hole in holes {
            let group = if hole == Hole::More { Hole::A } else { hole };
            let is_new = binding.holes.iter().all(|(known, _)| *known != group);
            let mut known = binding.terms(hole);
            if !matches!(hole, Hole::A | Hole::B | Hole::More) {
                let param = params.get(args.len())?;
                let term =
                    known.pop().unwrap_or_else(|| binding.declare(self.api, hole, id, args.len()));
                args.push(self.takes(&binding.law, term, param).then_some(term)?);
                continue;
            }
            if is_new {
                binding.holes.push((group, Vec::new()));
            }
            for (position, param) in params.iter().enumerate().skip(args.len()) {
                let fitting = known.iter().position(|term| self.takes(&binding.law, *term, param));
                args.push(match fitting {
                    Some(at) => known.remove(at),
                    None if is_new || hole == Hole::More => {
                        binding.declare(self.api, group, id, position)
                    }
                    None => return None,
                });
            }
        }
        let fits = args.len() == params.len() && binding.law.variables.len() <= MOST_VARIABLES;
        binding.law.steps.push(Step { function: id, args });
        fits.then_some(binding)
    }

    fn takes(&self, law: &Law, term: Term, param: &Param) -> bool {
        let api = self.api;
        let Some(ty) = law.type_of(api, term) else { return kinds::is_number(api, param.ty) };
        let as_literal = api[param.ty].literal && kinds::are_alike(api, ty, param.ty);
        match term {
            Term::Variable(index) | Term::Twin(index) if law.variables[index].made => {
                ty == param.ty && self.lab.states.get(&ty).is_some_and(|s| !s.samples.is_empty())
            }
            Term::Result(_) => {
                !api.is_unit(ty)
                    && (api.serves(ty, param) || as_literal && kinds::is_visible(api, ty))
            }
            _ => as_literal,
        }
    }

    fn conclude(&self, template: &Template, binding: &Binding) -> Vec<Law> {
        let (left, _, right) = template.claim;
        let Some(&left) = binding.terms(left).first() else { return Vec::new() };
        // That a lookup returns its own key is no law about the call before it.
        let is_echo = |term: &Term| {
            right == Hole::Argument
                && matches!(&binding.law.steps[..], [_, second] if second.args.contains(term))
        };
        let rights = binding.terms(right).into_iter().filter(|term| !is_echo(term));
        let laws = rights.map(|right| Law { left, right, ..binding.law.clone() });
        laws.filter(|law| self.is_meaningful(template, law)).collect()
    }

    fn is_meaningful(&self, template: &Template, law: &Law) -> bool {
        let api = self.api;
        let (Some(left), Some(right)) = (law.type_of(api, law.left), law.type_of(api, law.right))
        else {
            return false;
        };
        let has_truth = |step: usize| kinds::has_truth(api, &api[law.steps[step].function]);
        let are_truths =
            [law.left, law.right].map(|t| matches!(t, Term::Result(s) if has_truth(s)));
        let is_sure = |term: Term| !law.is_fallible(api, term);
        let is_number = |term: Term, ty| is_sure(term) && kinds::is_number(api, ty);
        let is_flag = |term: Term, ty| is_sure(term) && *kinds::shape(api, ty) == Shape::Bool;
        let well_typed = match law.relation {
            Relation::Equal => {
                kinds::are_alike(api, left, right)
                    && !api.is_unit(left)
                    && self.lab.can_compare(left)
            }
            Relation::Constant => {
                are_truths[0] || kinds::is_visible(api, left) && !api.is_unit(left)
            }
            Relation::Shifted | Relation::AtMost => {
                is_number(law.left, left) && is_number(law.right, right) && left == right
            }
            Relation::SameTruth | Relation::OppositeTruth => {
                let flags = [is_flag(law.left, left), is_flag(law.right, right)];
                let is_equality = law.relation == Relation::SameTruth && flags == [true; 2];
                are_truths == [true; 2] && flags.contains(&true) && !is_equality
            }
            Relation::TellsZero => is_flag(law.left, left) && is_number(law.right, right),
            Relation::Counts => {
                is_number(law.left, left)
                    && is_sure(law.right)
                    && matches!(
                        kinds::shape(api, right),
                        Shape::List { length: None, .. }
                            | Shape::Bytes { length: None }
                            | Shape::Text
                    )
            }
            _ => true,
        };
        let has_premises = law.premises.iter().all(|premise| match *premise {
            Condition::Truth { step, .. } => has_truth(step),
            _ => true,
        });
        // Without arguments, two groups of them cannot differ.
        let repeats = matches!(&law.steps[..], [a, b, ..] if a == b && template.steps[0].1 != template.steps[1].1);
        let tested =
            law.steps.iter().any(|step| self.lab.context.graph.is_under_test(step.function));
        well_typed && has_premises && !repeats && tested
    }
}

impl Harvest {
    fn try_another(&mut self) -> bool {
        self.tries += 1;
        self.is_late |= self.tries.is_multiple_of(TRIES_AT_ONCE)
            && self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        !self.is_late && self.laws.len() < MOST_PER_TEMPLATE
    }
}

impl Binding {
    /// What the hole stands for so far.
    fn terms(&self, hole: Hole) -> Vec<Term> {
        let (group, term): (Hole, fn(usize) -> Term) = match hole {
            Hole::R(step) => return vec![Term::Result(step)],
            Hole::Number(number) => return vec![Term::Number(number)],
            Hole::T => (Hole::S, Term::Twin),
            Hole::More | Hole::Argument => (Hole::A, Term::Variable),
            _ => (hole, Term::Variable),
        };
        let known = self.holes.iter().filter(|(known, _)| *known == group);
        known.flat_map(|(_, variables)| variables).map(|index| term(*index)).collect()
    }

    fn declare(&mut self, api: &Api, hole: Hole, function: FunctionId, position: usize) -> Term {
        let mut variable = profile::variable(api, function, position);
        variable.made |= hole == Hole::S;
        self.holes.push((hole, vec![self.law.variables.len()]));
        self.law.variables.push(variable);
        Term::Variable(self.law.variables.len() - 1)
    }
}

//! Draws and mutates instances: values for all variables of a law, related more often than by chance.

use rand::Rng;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use testwright_model::law::{Law, Term, Variable};
use testwright_model::{Api, Arg, Comparison, Program, Shape, TypeId, Value};

use super::samples::{self, Sample};
use super::trial::Instance;
use super::{Lab, kinds};
use crate::Random;
use crate::build::Builder;
use crate::literals::Integers;

/// The simplest states, such as the empty one, are few and matter much.
pub const SIMPLEST: usize = 4;

pub struct Drawer<'a> {
    lab: &'a Lab<'a>,
    law: &'a Law,
    builder: Builder<'a>,
}

impl<'a> Drawer<'a> {
    pub fn new(lab: &'a Lab<'a>, law: &'a Law, random: &'a mut Random) -> Self {
        Self { lab, law, builder: samples::builder(lab.context, lab.found, random) }
    }

    pub fn draw(&mut self) -> Option<Instance> {
        let mut given = vec![None; self.law.variables.len()];
        if self.one_in(6) {
            self.follow_precedent(&mut given);
        }
        let mut instance = Vec::with_capacity(given.len());
        for given in given {
            let sample = given.or_else(|| self.sample(instance.len(), &instance))?;
            instance.push(sample);
        }
        Some(instance)
    }

    pub fn mutate(&mut self, parent: &Instance) -> Option<Instance> {
        let mut instance = parent.clone();
        let at = self.builder.random.random_range(0..instance.len().max(1));
        let variable = self.law.variables.get(at)?;
        instance[at] = match self.one_in(4) {
            true => self.sample(at, parent)?,
            false => self.neighbour(variable, &parent[at])?,
        };
        Some(instance)
    }

    /// Changes a literal so that one of the comparisons may come out the other way.
    pub fn steer(&mut self, parent: &Instance, comparisons: &[Comparison]) -> Option<Instance> {
        let mut instance = parent.clone();
        let mut literals = literals_mut(self.lab.api, self.law, &mut instance);
        let steered = (0..8).any(|_| {
            let random = &mut self.builder.random;
            match (literals.choose_mut(random), comparisons.choose(random)) {
                (Some((ty, value)), Some(goal)) => self.builder.source().steer(value, *ty, goal),
                _ => false,
            }
        });
        steered.then_some(instance)
    }

    /// Takes the arguments with which the search once called the function of a step.
    fn follow_precedent(&mut self, given: &mut [Option<Sample>]) -> Option<()> {
        let step = self.law.steps.choose(self.builder.random)?;
        let args = self.lab.precedents.get(&step.function)?.choose(self.builder.random)?;
        for (term, sample) in step.args.iter().zip(args) {
            if let Term::Variable(index) = *term
                && self.law.variables[index].made == sample.arg.source().is_some()
                && sample.arg != Arg::Null
            {
                given[index] = Some(sample.clone());
            }
        }
        Some(())
    }

    fn sample(&mut self, at: usize, others: &[Sample]) -> Option<Sample> {
        let variable = &self.law.variables[at];
        let peers = others.iter().zip(&self.law.variables);
        let peers: Vec<_> = peers
            .filter(|(_, peer)| (peer.ty, peer.made) == (variable.ty, variable.made))
            .collect();
        if let Some((peer, _)) = peers.choose(self.builder.random) {
            match self.builder.random.random_range(0..12) {
                0 | 1 => return Some((*peer).clone()),
                2..=5 if variable.made => return self.neighbour(variable, peer),
                _ => {}
            }
        }
        if !variable.made && self.takes_null(at) && self.one_in(8) {
            return Some(Sample { program: Program::default(), arg: Arg::Null });
        }
        if !variable.made {
            return Some(Sample::literal(self.literal(variable, others)));
        }
        let all = &self.lab.states.get(&variable.ty)?.samples;
        let among = if self.one_in(8) { &all[..all.len().min(SIMPLEST)] } else { all };
        among.choose(self.builder.random).cloned()
    }

    /// Only a comparison asks what becomes of null. To other laws it would be noise.
    fn takes_null(&self, variable: usize) -> bool {
        let steps = self.law.steps.iter();
        let mut uses = steps.flat_map(|it| it.args.iter().zip(&self.lab.api[it.function].params));
        !self.lab.mirror.is_empty()
            && uses.all(|(term, param)| *term != Term::Variable(variable) || param.nullable)
    }

    fn literal(&mut self, variable: &Variable, others: &[Sample]) -> Value {
        let (api, ty) = (self.lab.api, variable.ty);
        let shape = &api[ty].shape;
        // A key is found only if the state holds it, and a position is valid only if it is small.
        let held = others.iter().flat_map(|other| other.literals(api));
        let held: Vec<_> = held.filter(|(other, _)| kinds::are_alike(api, *other, ty)).collect();
        let is_size = matches!(shape, Shape::Int { pointer_sized: true, .. });
        if let Some((_, value)) = held.choose(self.builder.random).filter(|_| self.one_in(2)) {
            return (*value).clone();
        }
        if let Some(value) = self.accepted(ty).filter(|_| self.one_in(2)) {
            return value;
        }
        let value = self.builder.source().generate(ty, &variable.name);
        let may_be_size = is_size || matches!(shape, Shape::Int { bits: 32, .. }) && api.aliasing;
        if may_be_size && self.one_in(2) || samples::is_huge_size(api, ty, &value) {
            return Integers::of(shape).value(self.builder.random.random_range(0..4));
        }
        value
    }

    /// A literal that went into some state of the type that the first step makes.
    fn accepted(&mut self, ty: TypeId) -> Option<Value> {
        let api = self.lab.api;
        let states = self.lab.states.get(&api[self.law.steps[0].function].returns.value)?;
        let mut literals = states.samples.choose(self.builder.random)?.literals(api);
        literals.find(|(other, _)| kinds::are_alike(api, *other, ty)).map(|(_, v)| v.clone())
    }

    fn neighbour(&mut self, variable: &Variable, sample: &Sample) -> Option<Sample> {
        let Some(mut value) = sample.arg.literal().cloned() else {
            return samples::vary(&mut self.builder, sample, variable.ty);
        };
        self.builder.source().mutate(&mut value, variable.ty, &variable.name);
        Some(Sample::literal(value))
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.builder.random.random_ratio(1, chances)
    }
}

/// Every literal of the instance, with its type.
pub fn literals_mut<'i>(
    api: &Api,
    law: &Law,
    instance: &'i mut Instance,
) -> Vec<(TypeId, &'i mut Value)> {
    let mut literals = Vec::new();
    for (Sample { program, arg }, variable) in instance.iter_mut().zip(&law.variables) {
        let in_calls = program.calls.iter_mut().flat_map(|call| {
            api[call.function].params.iter().map(|param| param.ty).zip(&mut call.args)
        });
        for (ty, arg) in in_calls.chain([(variable.ty, arg)]) {
            if let Arg::Literal(value) = arg {
                literals.push((ty, value));
            }
        }
    }
    literals
}

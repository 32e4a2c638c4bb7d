//! Turns one instance of a law into one program.

use std::collections::BTreeMap;

use testwright_model::law::{Condition, Law, Relation, Term};
use testwright_model::{Arg, Call, Mode, Param, Program, Shape, Value};

use super::samples::{self, Sample};
use super::states::observe;
use super::{Lab, kinds};
use crate::literals::Integers;
use crate::ownership;

/// A law as it is being tried.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub law: &'a Law,
    /// Each trial says which of these its instance meets.
    pub conditions: &'a [Condition],
    /// Compare through observers where there are any, which shows a reader how two values differ.
    pub showing: bool,
}

pub struct Script {
    pub program: Program,
    /// The position of each step.
    pub steps: Vec<usize>,
    /// For each condition that is an observer, the position of its call.
    pub guards: Vec<Option<usize>>,
    /// The position of the call whose result goes on as a literal, since its type does not fit.
    pub relay: Option<usize>,
    /// Missing while the relayed result is not known yet. The program then ends before its user.
    pub ending: Option<Ending>,
}

pub struct Ending {
    pub left: Arg,
    pub right: Arg,
    pub comparison: Comparison,
}

pub enum Comparison {
    Recorded,
    /// The position of the call of the type's own equality.
    Equality(usize),
    /// The positions of each observer's results.
    Observed(Vec<(usize, usize)>),
}

struct Composer<'a> {
    lab: &'a Lab<'a>,
    law: &'a Law,
    instance: &'a [Sample],
    relayed: Option<&'a Value>,
    /// The variables and twins that were made and not yet moved.
    live: BTreeMap<Term, Arg>,
    script: Script,
}

/// The script, if the instance gives a valid program.
pub fn compose(
    lab: &Lab,
    question: Question,
    instance: &[Sample],
    relayed: Option<&Value>,
) -> Option<Script> {
    let law = question.law;
    let script = Script {
        program: Program::default(),
        steps: Vec::new(),
        guards: Vec::new(),
        relay: None,
        ending: None,
    };
    let mut composer = Composer { lab, law, instance, relayed, live: BTreeMap::new(), script };
    for condition in question.conditions {
        let guard = match *condition {
            Condition::Observer { function, .. } => {
                let state = composer.value(Term::Variable(0))?;
                Some(observe(&mut composer.script.program, &[function], &state))
            }
            _ => None,
        };
        composer.script.guards.push(guard);
    }
    if composer.steps()? {
        composer.script.ending = Some(composer.ending(question.showing)?);
    }
    samples::is_safe(lab.api, lab.found, &composer.script.program).then_some(composer.script)
}

impl Composer<'_> {
    /// Says whether all steps could be written yet.
    fn steps(&mut self) -> Option<bool> {
        for step in &self.law.steps {
            let params = &self.lab.api[step.function].params;
            let mut args = Vec::with_capacity(params.len());
            for (term, param) in step.args.iter().zip(params) {
                if let Term::Result(source) = *term
                    && !self.lab.api.serves(self.law.type_of(self.lab.api, *term)?, param)
                {
                    self.script.relay = Some(self.script.steps[source]);
                    let Some(value) = self.relayed else { return Some(false) };
                    args.push(Arg::Literal(value.clone()));
                } else {
                    args.push(self.argument(*term, param)?);
                }
                let shape = &self.lab.api[param.ty].shape;
                args.last()?.literal().is_none_or(|value| fits(shape, value)).then_some(())?;
            }
            self.script.steps.push(self.script.program.calls.len());
            self.script.program.calls.push(Call { function: step.function, args });
        }
        Some(true)
    }

    fn argument(&mut self, term: Term, param: &Param) -> Option<Arg> {
        let ty = &self.lab.api[param.ty];
        if let Term::Number(number) = term {
            return Some(Arg::Literal(Integers::of(&ty.shape).value(number.into())));
        }
        let arg = self.value(term)?;
        if param.mode == Mode::Owned && !ty.copied {
            self.live.remove(&term);
        }
        Some(arg)
    }

    /// A variable that was moved is made anew.
    fn value(&mut self, term: Term) -> Option<Arg> {
        let (index, program) = match term {
            Term::Result(step) => return Some(Arg::Value(self.script.steps[step])),
            Term::Number(_) => return None,
            _ if let Some(arg) = self.live.get(&term) => return Some(arg.clone()),
            Term::Variable(index) | Term::Twin(index) => (index, &mut self.script.program),
        };
        let start = program.calls.len();
        let arg = self.instance[index].append_to(program);
        if matches!(term, Term::Twin(_)) {
            for call in &mut program.calls[start..] {
                call.function = self.lab.mirror.of(self.lab.api, call.function)?;
            }
        }
        self.live.insert(term, arg.clone());
        (program.calls.len() <= ownership::MOST_CALLS).then_some(arg)
    }

    fn ending(&mut self, showing: bool) -> Option<Ending> {
        let (lab, law) = (self.lab, self.law);
        let (left, right) = (self.value(law.left)?, self.value(law.right)?);
        let ty = lab.api.referent(law.type_of(lab.api, law.left)?);
        let same_type = ty == lab.api.referent(law.type_of(lab.api, law.right)?);
        let program = &mut self.script.program;
        let comparison = match lab.states.get(&ty).filter(|_| law.relation == Relation::Equal) {
            Some(states)
                if let Some(function) = states.equality
                    && same_type
                    && (!showing || states.observers.is_empty()) =>
            {
                program.calls.push(Call { function, args: vec![left.clone(), right.clone()] });
                Comparison::Equality(program.calls.len() - 1)
            }
            Some(states) if !states.observers.is_empty() && !kinds::is_visible(lab.api, ty) => {
                let mut pairs = Vec::new();
                for chain in &states.observers {
                    let mirrored = chain.iter().map(|function| match same_type {
                        true => Some(*function),
                        false => lab.mirror.of(lab.api, *function),
                    });
                    let mirrored = mirrored.collect::<Option<Vec<_>>>()?;
                    pairs.push((
                        observe(program, chain, &left),
                        observe(program, &mirrored, &right),
                    ));
                }
                Comparison::Observed(pairs)
            }
            _ => Comparison::Recorded,
        };
        Some(Ending { left, right, comparison })
    }
}

/// A literal of an alike type may still have the wrong length.
fn fits(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Bytes { length: Some(length) }, Value::Bytes(bytes)) => bytes.len() == *length,
        (Shape::List { length: Some(length), .. }, Value::List(parts)) => parts.len() == *length,
        _ => true,
    }
}

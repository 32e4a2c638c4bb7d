//! Runs instances of a law, and reads from each outcome whether the law held.

use testwright_model::law::{Condition, Law, Relation, Term};
use testwright_model::{Api, Arg, Detail, End, HarnessError, Outcome, Place, Role, Shape, Value};

use super::samples::Sample;
use super::script::{Comparison, Ending, Question, Script, compose};
use super::session::Bench;
use super::templates::SAME_RESULT;
use super::{Lab, kinds};
use crate::assert::facts;
use crate::literals::Integers;

/// A sample for each variable.
pub type Instance = Vec<Sample>;

/// The variants of an ordering.
const LESS: u32 = 0;
const TIE: u32 = 1;
const GREATER: u32 = 2;

pub struct Trial {
    pub instance: Instance,
    pub script: Script,
    pub outcome: Outcome,
}

/// One term, as it was recorded.
struct Operand<'a> {
    failed: bool,
    /// The value, or the error.
    payload: &'a Value,
}

/// A trial for each instance that gives a valid program, in order.
pub fn run(
    lab: &Lab,
    bench: &mut Bench,
    question: Question,
    instances: Vec<Instance>,
) -> Result<Vec<Trial>, HarnessError> {
    let scripts = instances
        .into_iter()
        .filter_map(|instance| Some((compose(lab, question, &instance, None)?, instance)));
    let trials = execute(bench, scripts.collect())?;
    if trials.iter().all(|trial| trial.script.ending.is_some()) {
        return Ok(trials);
    }
    let relayed = trials.into_iter().filter_map(|trial| {
        let source = trial.script.relay.filter(|_| trial.outcome.end == End::Completed)?;
        let value = trial.result(lab.api, source);
        let value = (!value.failed && value.payload.is_known()).then_some(value.payload)?;
        Some((compose(lab, question, &trial.instance, Some(value))?, trial.instance.clone()))
    });
    execute(bench, relayed.collect())
}

fn execute(
    bench: &mut Bench,
    scripts: Vec<(Script, Instance)>,
) -> Result<Vec<Trial>, HarnessError> {
    let programs: Vec<_> = scripts.iter().map(|(script, _)| script.program.clone()).collect();
    let outcomes = bench.run(&programs, Detail::Values)?;
    let trial = |((script, instance), outcome)| Trial { instance, script, outcome };
    Ok(scripts.into_iter().zip(outcomes).map(trial).collect())
}

impl Trial {
    /// Whether the law held. Nothing if it does not speak of this instance.
    pub fn verdict(&self, api: &Api, question: Question) -> Option<bool> {
        let law = question.law;
        // Of two implementations, the first has returned where the second panics.
        let is_check = matches!(&law.steps[..], [only] if api[only.function].role.is_some_and(Role::is_a_check));
        let must_return = law.relation == Relation::Returns
            || is_check && law.contract
            || is_comparison(law) && self.script.steps.last() == Some(&self.outcome.calls.len());
        if must_return && self.panicked_in_step() {
            return Some(false);
        }
        let (left, right) = self.operands(api, question)?;
        let numbers = || Some((Integers::read(left.payload)?, Integers::read(right.payload)?));
        let both_succeeded = !left.failed && !right.failed;
        Some(match law.relation {
            Relation::Equal => self.are_equal(api, question, &left, &right)?,
            Relation::Constant | Relation::Shifted => {
                Some(self.constant(api, question)?) == law.constant
            }
            Relation::AtMost => {
                numbers().filter(|_| both_succeeded).map(|_| left.payload <= right.payload)?
            }
            Relation::SameTruth => self.truth(api, law.left)? == self.truth(api, law.right)?,
            Relation::OppositeTruth => self.truth(api, law.left)? != self.truth(api, law.right)?,
            Relation::True => self.truth(api, law.left)?,
            Relation::TellsZero => {
                self.truth(api, law.left)? == (Integers::read(right.payload)? == 0)
            }
            Relation::TellsTie => self.truth(api, law.left)? == (right.ordering() == Some(TIE)),
            Relation::Reversed => left.ordering()? + right.ordering()? == LESS + GREATER,
            Relation::Counts => {
                let count = Integers::read(left.payload)?;
                admits(count, Some(count), right.payload)?
            }
            Relation::Bounds => {
                let [least, most] = left.payload.parts() else { return None };
                let most = most.parts().first().and_then(Integers::read);
                admits(Integers::read(least)?, most, right.payload)?
            }
            Relation::Returns => true,
        })
    }

    /// The constant with which the law would hold here.
    pub fn constant(&self, api: &Api, question: Question) -> Option<Value> {
        let (left, right) = self.operands(api, question)?;
        match (question.law.relation, question.law.left) {
            (Relation::Shifted, _) => Integers::read(left.payload)?
                .checked_sub(Integers::read(right.payload)?)
                .map(Value::Signed),
            (_, Term::Result(step)) => {
                Some(self.outcome.calls[self.script.steps[step]].result.clone())
            }
            _ => None,
        }
    }

    /// Whether the instance meets the condition at this position of the question's list.
    pub fn meets(&self, api: &Api, question: Question, at: usize) -> bool {
        self.satisfies(api, question.conditions[at], self.script.guards[at])
    }

    pub fn panicked_in_step(&self) -> bool {
        matches!(self.outcome.end, End::Panicked(_))
            && self.script.steps.contains(&self.outcome.calls.len())
    }

    /// Where the latest state of a made value was recorded.
    pub fn latest(&self, arg: &Arg) -> Option<(usize, Place, &Value)> {
        let calls = self.script.program.calls.iter().zip(&self.outcome.calls).enumerate();
        let changed = calls.rev().find_map(|(position, (call, record))| {
            let (index, value) =
                record.changed.iter().find(|(index, _)| call.args[*index] == *arg)?;
            Some((position, Place::Argument(*index), value))
        });
        let source = arg.source()?;
        changed.or(Some((source, Place::Result, &self.outcome.calls.get(source)?.result)))
    }

    /// Both terms, if all steps returned and the premises are met.
    fn operands(&self, api: &Api, question: Question) -> Option<(Operand<'_>, Operand<'_>)> {
        let law = question.law;
        let Ending { left, right, .. } = self.script.ending.as_ref()?;
        let ran = matches!(self.outcome.end, End::Completed | End::Stopped)
            && self.outcome.calls.len() > *self.script.steps.last()?;
        if !ran || !law.premises.iter().all(|premise| self.satisfies(api, *premise, None)) {
            return None;
        }
        Some((self.operand(api, law.left, left)?, self.operand(api, law.right, right)?))
    }

    fn operand<'t>(&'t self, api: &Api, term: Term, arg: &'t Arg) -> Option<Operand<'t>> {
        let payload = match (term, arg) {
            (_, Arg::Literal(value)) => value,
            (Term::Result(step), _) => return Some(self.result(api, self.script.steps[step])),
            _ => match self.latest(arg)? {
                (source, Place::Result, _) => {
                    let made = self.result(api, source);
                    (made.failed == matches!(arg, Arg::Error(_))).then_some(made.payload)?
                }
                (_, Place::Argument(_), value) => value,
            },
        };
        Some(Operand { failed: false, payload })
    }

    fn result(&self, api: &Api, position: usize) -> Operand<'_> {
        let record = &self.outcome.calls[position];
        let returns = api[self.script.program.calls[position].function].returns;
        let payload =
            facts::payload(returns, record, &record.result).map_or(&Value::Unknown, |it| it.1);
        Operand { failed: record.failed, payload }
    }

    fn truth(&self, api: &Api, term: Term) -> Option<bool> {
        let Term::Result(step) = term else { return None };
        let position = self.script.steps[step];
        let record = self.outcome.calls.get(position)?;
        let returns = api[self.script.program.calls[position].function].returns;
        match *kinds::shape(api, returns.whole) {
            Shape::Bool if !returns.is_fallible() => Some(record.result == Value::Bool(true)),
            _ => Some(!record.failed),
        }
    }

    fn satisfies(&self, api: &Api, condition: Condition, guard: Option<usize>) -> bool {
        match condition {
            Condition::Same { first, second, expected } => {
                (self.instance[first] == self.instance[second]) == expected
            }
            Condition::Observer { expected, .. } => guard
                .and_then(|position| self.outcome.calls.get(position))
                .is_some_and(|record| record.result == Value::Bool(expected)),
            Condition::Truth { step, expected } => {
                self.truth(api, Term::Result(step)) == Some(expected)
            }
            Condition::Less { step } => {
                self.result(api, self.script.steps[step]).ordering() == Some(LESS)
            }
        }
    }

    fn are_equal(
        &self,
        api: &Api,
        question: Question,
        left: &Operand,
        right: &Operand,
    ) -> Option<bool> {
        let law = question.law;
        if left.failed || right.failed {
            let error = |term: Term| match term {
                Term::Result(step) => api[law.steps[step].function].returns.error,
                _ => None,
            };
            let are_comparable = error(law.left).is_some_and(|ty| error(law.right) == Some(ty))
                && left.payload.is_known()
                && right.payload.is_known();
            let agree = !are_comparable || left.payload == right.payload;
            return Some(left.failed == right.failed && agree);
        }
        let shown = |position: usize| {
            self.outcome.calls.get(position).map(|call| &call.result).filter(|v| v.is_known())
        };
        match &self.script.ending.as_ref()?.comparison {
            Comparison::Equality(position) => Some(*shown(*position)? == Value::Bool(true)),
            Comparison::Observed(pairs) => pairs
                .iter()
                .try_fold(true, |equal, (a, b)| Some(equal & (shown(*a)? == shown(*b)?))),
            Comparison::Recorded => {
                let ty = law.type_of(api, law.left)?;
                // Two implementations may round in different places.
                if let (Shape::Float { bits }, Value::Float(a), Value::Float(b)) =
                    (kinds::shape(api, ty), left.payload, right.payload)
                    && is_comparison(law)
                {
                    return Some(facts::are_near(*a, *b, *bits));
                }
                let known = left.payload.is_known() && right.payload.is_known();
                (known || api.is_unit(ty)).then(|| left.payload == right.payload)
            }
        }
    }
}

impl Operand<'_> {
    fn ordering(&self) -> Option<u32> {
        match self.payload {
            Value::Variant(index, _) if !self.failed => Some(*index),
            Value::Signed(sign) if !self.failed => Some((sign.signum() + 1) as u32),
            _ => None,
        }
    }
}

fn is_comparison(law: &Law) -> bool {
    law.template == SAME_RESULT.name
}

/// Whether the list's length lies within the bounds. A drained list may have been cut short.
fn admits(least: i128, most: Option<i128>, list: &Value) -> Option<bool> {
    let length = match list {
        Value::List(elements) => elements.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Text(text) => text.len(),
        _ => return None,
    };
    let enough = least <= length as i128 || length == Role::MOST_ITEMS;
    Some(enough && most.is_none_or(|most| length as i128 <= most))
}

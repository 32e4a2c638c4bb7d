//! Makes an instance as plain as it can be, and turns it into a case.

use std::collections::BTreeSet;

use testwright_model::law::{Law, Relation, Term};
use testwright_model::{Api, Case, Check, End, Float, HarnessError, Place, Shape, TypeId, Value};

use super::instances::literals_mut;
use super::samples::Sample;
use super::script::{Comparison, Question};
use super::session::Bench;
use super::trial::{self, Instance, Trial};
use super::{Lab, kinds};
use crate::assert::facts;
use crate::edit;
use crate::literals::Integers;

const MOST_ROUNDS: usize = 24;

/// How many simpler instances are run at once.
const BATCH: usize = 24;

/// How many of the simplest states, and of the project's examples, are offered.
const OFFERS: usize = 6;

/// An example in which two things happen to be equal, or nothing is there, shows less.
const REPEAT_COST: u32 = 4;
const BARE_STATE_COST: u32 = 30;

/// A call that changes its receiver less often than this, such as a removal, leaves a new state bare.
const USUAL_EFFECT: f64 = 0.5;

/// What a minimal instance must still do.
#[derive(Clone, Copy)]
pub struct Goal {
    pub held: bool,
    /// It must meet the law's condition, if there is one.
    pub within: bool,
}

/// The case of the plainest instance found, if the given one still reaches the goal.
pub fn case(
    lab: &Lab,
    bench: &mut Bench,
    question: Question,
    instance: &Instance,
    goal: Goal,
    shrinking: bool,
) -> Result<Option<Case>, HarnessError> {
    let law = question.law;
    let reach = |bench: &mut Bench, question: Question, instances: &[Instance]| {
        let mut trials = trial::run(lab, bench, question, instances.to_vec())?.into_iter();
        Ok::<_, HarnessError>(trials.find(|trial| {
            let meets = question.conditions.is_empty() || trial.meets(lab.api, question, 0);
            trial.verdict(lab.api, question) == Some(goal.held) && (meets || !goal.within)
        }))
    };
    let Some(mut best) = reach(bench, question, std::slice::from_ref(instance))? else {
        return Ok(None);
    };
    let mut tried = BTreeSet::new();
    for _ in 0..if shrinking { MOST_ROUNDS } else { 0 } {
        let cost = |instance: &Instance| awkwardness(lab, law, instance, goal.held);
        let present = cost(&best.instance);
        let mut simpler = simpler_instances(lab, law, &best.instance);
        simpler.retain(|instance| cost(instance) < present && !tried.contains(instance));
        simpler.sort_by_cached_key(cost);
        simpler.dedup();
        simpler.truncate(BATCH);
        if simpler.is_empty() {
            break;
        }
        best = reach(bench, question, &simpler)?.unwrap_or(best);
        tried.extend(simpler);
    }
    if !goal.held {
        let showing = Question { showing: true, ..question };
        best = reach(bench, showing, std::slice::from_ref(&best.instance))?.unwrap_or(best);
    }
    Ok(record(lab.api, law, &best))
}

/// How much an instance burdens a reader, as an example or as a counterexample.
pub fn awkwardness(lab: &Lab, law: &Law, instance: &Instance, held: bool) -> u32 {
    let (api, mut cost, mut seen) = (lab.api, 0, Vec::new());
    for sample in instance {
        cost += sample.program.cost(api);
        for value in sample.literals(api).map(|(_, value)| value).chain(sample.arg.literal()) {
            cost += value_awkwardness(lab, value);
            cost += if seen.contains(&value) { REPEAT_COST } else { 0 };
            seen.push(value);
        }
        cost -= sample.literals(api).map(|(_, value)| value.cost()).sum::<u32>();
    }
    let changes = law.steps.iter().any(|step| kinds::changes_receiver(&api[step.function]));
    let is_bare = |state: &Sample| {
        let lends = |call: &testwright_model::Call| {
            let effect = lab.profiles.get(&call.function).map_or(0.0, |profile| profile.effect);
            call.args.len() > 1 && effect >= USUAL_EFFECT
        };
        state.arg.source().is_some()
            && if changes {
                !state.program.calls.iter().any(lends)
            } else {
                state.literals(api).next().is_none()
            }
    };
    cost + if held && instance.first().is_some_and(is_bare) { BARE_STATE_COST } else { 0 }
}

/// Small positive numbers and the project's own examples are the plainest values.
fn value_awkwardness(lab: &Lab, value: &Value) -> u32 {
    let is_example = |bytes: &[u8]| lab.examples.contains(bytes);
    match value {
        Value::Signed(0) | Value::Unsigned(0) => 4,
        Value::Signed(number @ 1..=3) => *number as u32 - 1,
        Value::Unsigned(number @ 1..=3) => *number as u32 - 1,
        Value::Text(text) if text.is_empty() => 8,
        Value::Text(text) if is_example(text.as_bytes()) => 1 + value.cost() / 3,
        Value::Text(text) if text.bytes().all(|byte| byte.is_ascii_lowercase()) => 1 + value.cost(),
        Value::Bytes(bytes) if bytes.is_empty() => 8,
        Value::Bytes(bytes) if bytes.iter().copied().eq((1..=u8::MAX).take(bytes.len())) => {
            bytes.len() as u32
        }
        Value::List(parts) if parts.is_empty() => 5,
        Value::List(parts) | Value::Variant(_, parts) => {
            parts.iter().map(|part| 2 + value_awkwardness(lab, part)).sum()
        }
        _ => 4 + value.cost(),
    }
}

fn simpler_instances(lab: &Lab, law: &Law, instance: &Instance) -> Vec<Instance> {
    let mut simpler = Vec::new();
    for (at, (sample, variable)) in instance.iter().zip(&law.variables).enumerate() {
        let stock = lab.states.get(&variable.ty).filter(|_| variable.made);
        let stock =
            stock.into_iter().flat_map(|states| states.samples.iter().take(OFFERS).cloned());
        for replacement in stock.chain(shorter_samples(sample)) {
            let all =
                instance.iter().map(|other| if other == sample { &replacement } else { other });
            simpler.push(all.cloned().collect());
            simpler.push([&instance[..at], &[replacement], &instance[at + 1..]].concat());
        }
    }
    let mut copy = instance.clone();
    for (at, (ty, old)) in literals_mut(lab.api, law, &mut copy).into_iter().enumerate() {
        for new in simpler_values(lab, ty, old) {
            // Equal literals are also changed together, since their equality may be what matters.
            for together in [true, false] {
                let mut changed = instance.clone();
                let literals = literals_mut(lab.api, law, &mut changed).into_iter().enumerate();
                literals
                    .filter(|(other, (_, value))| *other == at || together && **value == *old)
                    .for_each(|(_, (_, value))| *value = new.clone());
                simpler.push(changed);
            }
        }
    }
    simpler.extend(with_shorter_texts(lab.api, law, instance));
    simpler
}

/// The instance with the same stretch cut from all its texts, since their likeness may be what matters.
fn with_shorter_texts(api: &Api, law: &Law, instance: &Instance) -> Vec<Instance> {
    let length = |(_, value): (_, &mut Value)| match value {
        Value::Text(text) => Some(text.chars().count()),
        _ => None,
    };
    let mut copy = instance.clone();
    let lengths: Vec<_> =
        literals_mut(api, law, &mut copy).into_iter().filter_map(length).collect();
    let longest = lengths.iter().max().filter(|_| lengths.len() > 1).map_or(0, |longest| *longest);
    let cut = |kept: Vec<usize>| {
        let mut changed = instance.clone();
        for (_, value) in literals_mut(api, law, &mut changed) {
            if let Value::Text(text) = value {
                let chars: Vec<char> = text.chars().collect();
                *text = kept.iter().filter_map(|at| chars.get(*at)).collect();
            }
        }
        changed
    };
    shorter_lists(&Vec::from_iter(0..longest)).into_iter().map(cut).collect()
}

/// The sample without one of its calls, two neighbours, which may cancel each other, or its last few.
fn shorter_samples(sample: &Sample) -> impl Iterator<Item = Sample> {
    let singles = (0..sample.program.calls.len()).map(|at| edit::dependents(&sample.program, at));
    let pairs = singles.clone().zip(singles.clone().skip(1)).map(|(one, next)| one | next);
    let endings = (1..sample.program.calls.len()).map(|kept| !0 << kept);
    singles.chain(pairs).chain(endings).filter_map(|dropped| {
        let mut shorter = Sample { program: Default::default(), arg: sample.arg.clone() };
        let source = shorter.arg.source_mut().filter(|source| dropped & 1 << **source == 0)?;
        *source = edit::append(&mut shorter.program, &sample.program, !dropped, *source);
        Some(shorter)
    })
}

fn simpler_values(lab: &Lab, ty: TypeId, value: &Value) -> Vec<Value> {
    let shape = kinds::shape(lab.api, ty);
    let with_part = |at: usize, ty: TypeId| {
        simpler_values(lab, ty, &value.parts()[at]).into_iter().map(move |part| {
            let mut whole = value.clone();
            if let Value::List(parts) | Value::Variant(_, parts) = &mut whole {
                parts[at] = part;
            }
            whole
        })
    };
    match (shape, value) {
        (Shape::Int { .. }, _) if let Some(number) = Integers::read(value) => {
            let plain = [
                1,
                2,
                3,
                0,
                -1,
                10,
                100,
                number / 256,
                number / 10,
                number / 2,
                number - number.signum(),
            ];
            plain.map(|number| Integers::of(shape).value(number)).to_vec()
        }
        (_, Value::Float(float)) => [1.0, 2.0, 0.0, -1.0, 0.5, float.get().round()]
            .map(|n| Value::Float(Float::new(n)))
            .to_vec(),
        (_, Value::Char(_)) => ['a', 'b', 'A'].map(Value::Char).to_vec(),
        (_, Value::Text(text)) => {
            let examples = lab.context.literals.examples.iter().take(4 * OFFERS);
            let examples = examples.filter_map(|bytes| String::from_utf8(bytes.clone()).ok());
            let shorter =
                shorter_lists(&text.chars().collect::<Vec<_>>()).into_iter().map(String::from_iter);
            let stock = ["a", "b", "c", "A", "1"].map(str::to_owned);
            stock.into_iter().chain(examples).chain(shorter).map(Value::Text).collect()
        }
        (Shape::Bytes { length }, Value::Bytes(bytes)) => {
            let counted = (1..=u8::MAX).cycle().take(bytes.len()).collect();
            let shorter = if length.is_none() { shorter_lists(bytes) } else { Vec::new() };
            [counted].into_iter().chain(shorter).map(Value::Bytes).collect()
        }
        (Shape::List { element, length }, Value::List(parts)) => {
            let shorter = if length.is_none() { shorter_lists(parts) } else { Vec::new() };
            let plainer = (0..parts.len().min(OFFERS)).flat_map(|at| with_part(at, *element));
            shorter.into_iter().map(Value::List).chain(plainer).collect()
        }
        (Shape::Variants(variants), Value::Variant(index, _)) => {
            let fields = variants[*index as usize].fields.iter().enumerate();
            fields.flat_map(|(at, field)| with_part(at, field.ty)).collect()
        }
        _ => Vec::new(),
    }
}

/// The list without each half, each quarter and so on.
fn shorter_lists<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let widths = std::iter::successors(Some(items.len()), |width| (*width > 1).then(|| width / 2));
    let stretches = widths.filter(|width| *width > 0).flat_map(|width| {
        (0..items.len()).step_by(width).map(move |start| (start, items.len().min(start + width)))
    });
    stretches.take(64).map(|(start, end)| [&items[..start], &items[end..]].concat()).collect()
}

/// The trial as a case that checks all that the verdict rests on.
fn record(api: &Api, law: &Law, trial: &Trial) -> Option<Case> {
    let Trial { script, outcome, .. } = trial;
    let (ending, mut program) = (script.ending.as_ref()?, script.program.clone());
    let panic = match &outcome.end {
        End::Panicked(panic) => Some(panic.clone()),
        _ => None,
    };
    let focus = *script.steps.last()?;
    // Where a result is a failure, there is nothing to compare it by.
    let length = if outcome.end == End::Completed { program.calls.len() } else { focus + 1 };
    program.calls.truncate(length);

    let mut places: Vec<(usize, Place)> = (script.guards.iter().flatten().chain(&script.steps))
        .filter(|position| !program.is_used(**position))
        .map(|position| (*position, Place::Result))
        .collect();
    match &ending.comparison {
        Comparison::Equality(position) => places.push((*position, Place::Result)),
        Comparison::Observed(pairs) => {
            places
                .extend(pairs.iter().flat_map(|(a, b)| [(*a, Place::Result), (*b, Place::Result)]));
        }
        Comparison::Recorded if law.relation == Relation::Equal => {
            let terms = [(law.left, &ending.left), (law.right, &ending.right)];
            let states = terms.into_iter().filter(|(term, _)| !matches!(term, Term::Result(_)));
            let latest = states.filter_map(|(_, arg)| trial.latest(arg));
            // What the test itself has just written out needs no check.
            let is_of_subject = |at: usize| api[script.program.calls[at].function].item.is_some();
            places
                .extend(latest.map(|(at, place, _)| (at, place)).filter(|it| is_of_subject(it.0)));
        }
        Comparison::Recorded => {}
    }
    places.sort_by_key(|(position, _)| *position);
    places.dedup();
    let checks = places.into_iter().filter_map(|(call, place)| {
        let (function, record) =
            (&api[program.calls.get(call)?.function], outcome.calls.get(call)?);
        let (ty, value) = match place {
            Place::Result => (function.returns.whole, &record.result),
            Place::Argument(index) => {
                (function.params[index].ty, &record.changed.iter().find(|(at, _)| *at == index)?.1)
            }
        };
        let expected = facts::trim(api, ty, value, facts::READABLE);
        facts::says_something(api, ty, &expected).then_some(Check { call, place, expected })
    });
    let checks: Vec<_> = checks.collect();
    let failed = outcome.calls.iter().take(length).map(|call| call.failed).collect();
    (panic.is_some() || !checks.is_empty()).then_some(Case {
        program,
        focus,
        failed,
        checks,
        panic,
        traces: outcome.traces.clone(),
        new_regions: Vec::new(),
    })
}

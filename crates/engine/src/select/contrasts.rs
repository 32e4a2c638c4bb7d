//! Gives a function that answers yes or no a case of the answer that its cases lack.
//!
//! With one answer alone, its tests would pass for a constant.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Api, Arg, Call, Case, Detail, End, HarnessError, ItemId, Place, Program, Value,
};

use crate::assert::{Recording, facts, worth};
use crate::runner::Runner;
use crate::{Context, edit, mocks, ownership};

/// How many values of other cases are tried, and how many calls may go into one.
const MOST_STATES: usize = 48;
const MOST_CALLS: usize = 3;

pub fn other_answers(
    context: &Context,
    runner: &mut Runner,
    cases: &[Case],
) -> Result<Vec<Recording>, HarnessError> {
    let api = context.api;
    let mut by_item: BTreeMap<ItemId, Vec<&Case>> = BTreeMap::new();
    for case in cases.iter().filter(|it| answer(api, it).is_some()) {
        let function = &api[case.program.calls[case.focus].function];
        by_item.entry(function.item.expect("it has an answer")).or_default().push(case);
    }
    let mut recordings = Vec::new();
    for own in by_item.values().take_while(|_| context.schedule.has_time_to_finish()) {
        let known = answer(api, own[0]);
        let plainest = own.iter().min_by_key(|it| it.program.cost(api));
        let Some(case) = plainest.filter(|_| own.iter().all(|it| answer(api, it) == known)) else {
            continue;
        };
        let asking = Program { calls: case.program.calls[..=case.focus].to_vec() };
        let mut programs = with_one_literal_changed(&asking);
        programs.extend(in_other_states(api, cases, &asking));
        programs.retain(|it| ownership::is_valid(api, it) && it.scope(api) == asking.scope(api));
        let outcomes = runner.all(&programs, Detail::Values)?;
        let ran = programs.into_iter().zip(outcomes).filter(|it| it.1.end == End::Completed);
        let mut recorded = ran.map(|(program, outcome)| {
            let focus = program.calls.len() - 1;
            Recording::new(program, focus, outcome)
        });
        recordings.extend(recorded.find(|recording| {
            let other = recording.case(api).filter(|it| !worth::is_hollow(api, it));
            other.and_then(|it| answer(api, &it)).is_some_and(|it| Some(it) != known)
        }));
    }
    Ok(recordings)
}

/// Whether the call under test gave `true` or something, and not `false` or nothing.
fn answer(api: &Api, case: &Case) -> Option<bool> {
    let function = &api[case.program.calls[case.focus].function];
    let is_plain =
        case.panic.is_none() && function.cost <= 1 && !mocks::are_used(api, &case.program);
    function.item.filter(|_| is_plain && function.returns.error.is_none())?;
    if function.returns.is_fallible() {
        return case.failed.get(case.focus).map(|has_failed| !has_failed);
    }
    let own = case.checks.iter().find(|it| (it.call, it.place) == (case.focus, Place::Result))?;
    match own.expected {
        Value::Bool(flag) => Some(flag),
        _ => None,
    }
}

/// A shrunk number lies at a boundary, so its neighbour lies on the other side.
fn with_one_literal_changed(program: &Program) -> Vec<Program> {
    let changed = |(at, index): (usize, usize)| {
        let others = match program.calls[at].args[index].literal() {
            Some(&Value::Signed(number)) => vec![Value::Signed(number - number.signum())],
            Some(&Value::Unsigned(number)) => vec![Value::Unsigned(number.saturating_sub(1))],
            Some(&Value::Bool(flag)) => vec![Value::Bool(!flag)],
            Some(Value::Text(_)) => vec![Value::Text("other".to_owned())],
            _ => Vec::new(),
        };
        others.into_iter().map(move |value| {
            let mut other = program.clone();
            other.calls[at].args[index] = Arg::Literal(value);
            other
        })
    };
    Vec::from_iter(edit::literals(program)).into_iter().rev().flat_map(changed).collect()
}

/// The last call on the values that other cases make, also with the text that went into these.
fn in_other_states(api: &Api, cases: &[Case], asking: &Program) -> Vec<Program> {
    let call = &asking.calls[asking.calls.len() - 1];
    let Some((receiver @ Arg::Value(_), others)) = call.args.split_first() else {
        return Vec::new();
    };
    if others.iter().any(|it| it.literal().is_none()) {
        return Vec::new();
    }
    let ty = ownership::type_of(api, asking, receiver);
    let state = |case: &Case| {
        let made = Program { calls: case.program.calls[..=case.focus].to_vec() };
        let is_it = |at: &usize| ownership::type_of(api, &made, &Arg::Value(*at)) == ty;
        let (at, mut state) = ((0..=case.focus).rfind(is_it)?, Program::default());
        let at = edit::append(&mut state, &made, edit::history(api, &made, 1 << at), at);
        let is_plain = state.calls.len() <= MOST_CALLS
            && !worth::has_stand_in(api, &state)
            && !mocks::are_used(api, &state);
        is_plain.then_some((state, at))
    };
    let usable = cases.iter().filter(|it| it.panic.is_none() && !it.failed.contains(&true));
    let mut states = Vec::from_iter(BTreeSet::from_iter(usable.filter_map(state)));
    states.sort_by_cached_key(|(it, _)| (worth::blank_inputs(api, it).count(), it.cost(api)));
    let ask = |(state, at): (Program, usize)| {
        let is_text = |it: &&Arg| matches!(it.literal(), Some(text @ Value::Text(_)) if !facts::is_blank(text));
        let given = state.calls.iter().rev().find_map(|it| it.args.iter().find(is_text));
        let echo = |arg: &Arg| match (arg, given) {
            (Arg::Literal(Value::Text(_)), Some(given)) => given.clone(),
            _ => arg.clone(),
        };
        [others.to_vec(), others.iter().map(echo).collect()].map(|others| {
            let args = [Arg::Value(at)].into_iter().chain(others).collect();
            let last = Call { function: call.function, args };
            Program { calls: [&state.calls[..], &[last]].concat() }
        })
    };
    let mut programs = Vec::from_iter(states.into_iter().take(MOST_STATES).flat_map(ask));
    programs.dedup();
    programs
}

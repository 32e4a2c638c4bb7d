//! Changes what cases check: takes out getters that add nothing, and turns killers into checks.

use testwright_model::{
    Api, Call, Case, Check, Detail, End, HarnessError, Mode, Observer, Outcome, Program, Sharing,
};

use super::hunt::Killer;
use crate::assert::{self, Observers, Recording, worth};
use crate::runner::Runner;
use crate::{Context, edit, ownership};

/// A case that no observer shows whole keeps this many getters, whether they kill or not.
const LEAST_GETTERS: usize = 2;

/// A case that only kills may prepare its call with so many others of the subject. Where it sends requests,
/// what builds the router does not count, since a fixture does that.
const MOST_SET_UP_CALLS: usize = 3;

/// A case that may join the suite, or take the place of one.
pub struct Offer {
    pub case: Case,
    /// The position of the case whose checks it extends.
    pub extends: Option<usize>,
    /// The positions of the cases that have nothing which it lacks.
    pub supersedes: Vec<usize>,
}

/// Takes out the getters that reach no new region. The hunt puts back those that kill.
pub fn drop_spare_getters(
    api: &Api,
    runner: &mut Runner,
    case: &mut Case,
) -> Result<(), HarnessError> {
    let kind = |case: &Case, at: usize| api[case.program.calls[at].function].observer;
    let observers = super::bare(api, case).calls.len()..case.program.calls.len();
    let is_summarised = observers.clone().any(|at| kind(case, at) != Some(Observer::Getter));
    for at in observers.skip(if is_summarised { 0 } else { LEAST_GETTERS }).rev() {
        let is_of_sink =
            api[api[case.program.calls[at].function].params[0].ty].sharing == Sharing::Sink;
        if kind(case, at) != Some(Observer::Getter)
            || is_of_sink
            || !only_looks(api, &case.program, at)
        {
            continue;
        }
        let program = edit::only(&case.program, !(1 << at));
        let Outcome { end, regions, .. } = runner.one(&program, Detail::Regions)?;
        if end == End::Completed && case.new_regions.iter().all(|new| regions.contains(new)) {
            case.program = program;
            case.failed.remove(at);
            case.checks.retain(|check| check.call != at);
            case.checks.iter_mut().for_each(|check| check.call -= usize::from(check.call > at));
        }
    }
    Ok(())
}

/// For each killer, the usual case of its calls and one that checks just what shows the mutant.
pub fn offers(
    context: &Context,
    runner: &mut Runner,
    observers: &mut Observers,
    cases: &[Case],
    killers: Vec<Killer>,
) -> Result<Vec<Offer>, HarnessError> {
    let Context { api, graph, task, .. } = *context;
    let nothing_missing = vec![false; task.wanted.len()];
    let mut recordings = Vec::new();
    for Killer { program, bare } in killers {
        let bare = Program { calls: program.calls[..bare].to_vec() };
        let outcome = runner.one(&program, Detail::Values)?;
        if !outcome.regions.iter().any(|region| task.wanted[region.index()]) {
            continue;
        }
        let focus = graph.focus(&bare).unwrap_or(program.calls.len() - 1);
        if context.schedule.has_time_to_finish() && graph.focus(&bare).is_some() {
            recordings.push(observers.record(runner, bare, &nothing_missing)?);
        }
        let mut exact = Recording::new(program, focus, outcome);
        if focus < exact.outcome.calls.len() {
            assert::keep_changes(api, &exact.program, &mut exact.outcome, focus, &[]);
        }
        recordings.push(exact);
    }
    assert::stabilise(api, runner, &mut recordings)?;

    let bare: Vec<Program> = cases.iter().map(|case| super::bare(api, case)).collect();
    let offer = |case: Case| {
        let own = super::bare(api, &case);
        let same_calls = |at: &usize| bare[*at] == own && cases[*at].panic.is_none();
        let extends = (0..cases.len()).find(same_calls);
        let extends = extends.filter(|&at| extended(api, &cases[at], &case).is_some());
        Offer { case, extends, supersedes: Vec::new() }
    };
    let is_fit = |case: &Case| {
        let function = case.program.calls[case.focus].function;
        let has_failed = case.failed.get(case.focus) == Some(&true);
        let set_up = case.program.calls[..case.focus].iter();
        // That an input is accepted is worth a row beside the others that are.
        let has_its_like = |it: &Case| {
            it.program.calls[it.focus].function == function && worth::is_hollow(api, it)
        };
        let is_new = |it: &Case| super::bare(api, it) != super::bare(api, case);
        let is_foreign = |call: &Call| {
            let function = &api[call.function];
            function.item.is_some()
                && function.observer.is_none()
                && !graph.is_under_test(call.function)
        };
        let is_request = |function| api.routes.requests.contains_key(&function);
        let counts = |call: &&Call| match is_request(function) {
            true => is_request(call.function),
            false => api[call.function].item.is_some(),
        };
        set_up.filter(counts).count() <= MOST_SET_UP_CALLS
            && !case.program.borrows_an_error(api)
            && !case.program.calls[case.focus..].iter().any(is_foreign)
            && !worth::is_contrived(api, &case.program, case.focus, has_failed)
            && (!worth::is_hollow(api, case) || cases.iter().any(has_its_like))
            && !cases.iter().any(|it| worth::echoes(api, case, it) && is_new(it))
    };
    let offered = recordings.iter().filter_map(|recording| recording.case(api));
    Ok(offered.filter(is_fit).map(offer).collect())
}

/// `case` with the checks of `other`, which makes the same calls before its observers.
pub fn extended(api: &Api, case: &Case, other: &Case) -> Option<Case> {
    let bare = super::bare(api, other).calls.len();
    let mut case = case.clone();
    if bare == other.program.calls.len() {
        case.checks.retain(|check| check.call >= bare);
        case.checks.splice(0..0, other.checks.iter().cloned());
        return Some(case);
    }
    for check in other.checks.iter().filter(|check| check.call >= bare).rev() {
        let call = &other.program.calls[check.call];
        if case.program.calls[bare..].contains(call) {
            continue;
        }
        // Before the other observers, which may change the value or use it up.
        edit::insert(&mut case.program, bare, |front| {
            front.calls.push(call.clone());
            only_looks(api, front, bare).then_some(())
        })?;
        case.failed.insert(bare, other.failed[check.call]);
        case.checks.iter_mut().for_each(|check| check.call += usize::from(check.call >= bare));
        let at = case.checks.partition_point(|check| check.call < bare);
        case.checks.insert(at, Check { call: bare, ..check.clone() });
    }
    ownership::is_valid(api, &case.program).then_some(case)
}

/// Whether the observer at this position leaves its value as it is, and nothing needs its result.
fn only_looks(api: &Api, program: &Program, position: usize) -> bool {
    let param = &api[program.calls[position].function].params[0];
    let looks = param.mode == Mode::Shared || param.mode == Mode::Owned && api[param.ty].copied;
    looks && !program.is_used(position)
}

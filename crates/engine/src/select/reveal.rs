//! Mends the cases that would pass if their function did nothing.
//!
//! Such a call either met a state in which it has nothing to do, or did what only a later call
//! shows. Both are cured by grafting it onto another case: behind that, or into its set-up.

use std::collections::BTreeSet;

use testwright_model::{
    Api, Arg, Call, Case, Detail, End, HarnessError, ItemId, Mode, Outcome, Program, Reason, Value,
};

use super::{Pick, Selector, prune};
use crate::assert::{self, Recording, worth};
use crate::{edit, mocks, mutants, ownership, shrink};

/// How many other cases a call is grafted onto, and how many of the grafts are looked at closely.
const MOST_HOSTS: usize = 24;
const MOST_RECORDED: usize = 6;

/// How many other arguments a setter is given, in case its own is the default.
const MOST_VARIATIONS: usize = 3;

/// A call that shows nothing, at the end of its program.
struct Guest {
    program: Program,
    /// The position of the argument that it changes or reads.
    index: usize,
}

/// The program of a case that shows something.
#[derive(PartialEq)]
struct Host {
    program: Program,
    focus: usize,
    /// The position of the value that a guest can take.
    target: usize,
}

impl Selector<'_, '_, '_> {
    pub(super) fn reveal(&mut self) -> Result<(), HarnessError> {
        let api = self.context.api;
        let mut shown = self.shown_items();
        let (mut guests, mut blanks) = (Vec::new(), Vec::new());
        for Pick { case, .. } in self.picks.iter().filter(|it| it.case.panic.is_none()) {
            let program = Program { calls: case.program.calls[..=case.focus].to_vec() };
            let made =
                program.calls[case.focus].args.iter().position(|it| matches!(it, Arg::Value(_)));
            if mocks::are_used(api, &program) || !shown.insert(subject(api, case)) {
                continue;
            }
            match assert::receiver(api, &program, case.focus).or(made) {
                Some(index) => guests.push(Guest { program, index }),
                None => blanks.push(program),
            }
        }
        let mut recordings = Vec::new();
        for guest in guests.iter().take_while(|_| self.context.schedule.has_time_to_finish()) {
            let mut mended = self.in_another_state(guest)?;
            if mended.is_none() {
                mended = match assert::receiver(api, &guest.program, guest.program.calls.len() - 1)
                {
                    Some(_) => self.before_a_later_call(guest)?,
                    None => self.in_a_known_state(&guest.program, guest.index)?,
                };
            }
            blanks.extend(mended.is_none().then(|| guest.program.clone()));
            recordings.extend(mended);
        }
        blanks.retain(|it| {
            let last = it.calls.len() - 1;
            assert::receiver(api, it, last).is_none() && !it.calls[last].args.is_empty()
        });
        for program in blanks.iter().take_while(|_| self.context.schedule.has_time_to_finish()) {
            recordings.extend(self.with_other_arguments(program)?);
        }
        let mended = self.stable(recordings)?;
        for pick in mended {
            // A setter's graft may be just what another function's case does.
            self.picks.retain(|other| other.case.program != pick.case.program);
            self.keep(pick, true);
        }

        let reason = Reason::new(
            "nothing-to-assert",
            "a test would pass just as well if its body were empty",
        );
        let idle = prune::drop_hollow(api, &mut self.picks);
        self.selection.setbacks.extend(idle.into_iter().map(|item| (item, reason.clone())));
        Ok(())
    }

    /// Whether a check of the recording would fail without the call that it is named after.
    pub(super) fn depends_on_subject(
        &mut self,
        recording: &Recording,
    ) -> Result<bool, HarnessError> {
        let api = self.context.api;
        let Some(mut case) = recording.case(api) else { return Ok(false) };
        case.program = without(api, &case.program, recording.subject);
        // Later calls need what it gave.
        if case.program == recording.program {
            return Ok(true);
        }
        case.checks.retain(|check| check.call > recording.subject);
        case.checks.iter_mut().for_each(|check| check.call -= 1);
        Ok(mutants::fails(&case, &self.runner.one(&case.program, Detail::Values)?))
    }

    fn shown_items(&self) -> BTreeSet<Option<ItemId>> {
        let api = self.context.api;
        let shows = |pick: &&Pick| pick.is_telling && !worth::is_hollow(api, &pick.case);
        let telling = self.picks.iter().filter(shows).filter(|it| it.case.panic.is_none());
        telling.map(|pick| subject(api, &pick.case)).collect()
    }

    /// The cheapest cases with real inputs that make a value such as the guest takes.
    fn hosts(&self, guest: &Guest) -> Vec<Host> {
        let api = self.context.api;
        let taken = &guest.program.calls[guest.program.calls.len() - 1].args[guest.index];
        let ty = ownership::type_of(api, &guest.program, taken);
        let host = |Pick { case, is_telling, .. }: &Pick| {
            let is_it = |at: &usize| {
                !case.failed.get(*at).unwrap_or(&true)
                    && ownership::type_of(api, &case.program, &Arg::Value(*at)) == ty
            };
            let is_fit =
                *is_telling && case.panic.is_none() && !mocks::are_used(api, &case.program);
            let target = (0..=case.focus).rfind(is_it).filter(|_| is_fit)?;
            Some(Host { program: case.program.clone(), focus: case.focus, target })
        };
        let mut hosts: Vec<_> = self.picks.iter().filter_map(host).collect();
        hosts.sort_by_cached_key(|Host { program, .. }| {
            (worth::blank_inputs(api, program).count(), program.cost(api))
        });
        hosts
    }

    /// Makes the call behind the focus of another case, which leaves it something to work on.
    fn in_another_state(&mut self, guest: &Guest) -> Result<Option<Recording>, HarnessError> {
        let api = self.context.api;
        let mut programs = Vec::new();
        for host @ Host { target, .. } in self.hosts(guest) {
            let state = Program { calls: host.program.calls[..=host.focus].to_vec() };
            let Some((program, at)) = graft(api, &state, state.calls.len(), target, guest) else {
                continue;
            };
            // What was put in is what can be found or taken out.
            let mut echoing = program.clone();
            let given = &state.calls[host.focus];
            for (arg, param) in
                echoing.calls[at].args.iter_mut().zip(&api[program.calls[at].function].params)
            {
                let mut offered = given.args.iter().zip(&api[given.function].params);
                let same = offered.find(|(it, own)| it.literal().is_some() && own.ty == param.ty);
                *arg = same.map_or(arg.clone(), |(it, _)| it.clone());
            }
            // The other case's own call may have no part in the state.
            let is_spare = target < host.focus && !program.is_used(host.focus);
            let bare = is_spare.then(|| edit::only(&program, !(1 << host.focus)));
            let grafts = bare.into_iter().chain([echoing, program]);
            programs.extend(grafts.map(|program| edit::prune(api, &program)));
        }
        programs.dedup();
        programs.retain(|it| *it != guest.program && self.may_run(it));
        programs.truncate(2 * MOST_HOSTS);
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        let ran = programs.into_iter().zip(outcomes).filter(|(_, it)| it.end == End::Completed);
        let mut ran: Vec<_> = ran.collect();
        // Where nothing can be seen directly, the observers have to tell.
        ran.sort_by_cached_key(|(program, outcome)| {
            !assert::shows_by_itself(api, program, outcome)
        });
        for (program, _) in ran.into_iter().take(MOST_RECORDED) {
            let recording = self.observers.record(self.runner, program, &self.missing)?;
            if recording.is_telling && recording.case(api).is_some() {
                return Ok(Some(recording));
            }
        }
        Ok(None)
    }

    /// Makes the call within the set-up of another case, whose checks then come out otherwise.
    fn before_a_later_call(&mut self, guest: &Guest) -> Result<Option<Recording>, HarnessError> {
        let (api, call) = (self.context.api, &guest.program.calls[guest.program.calls.len() - 1]);
        let varied = shrink::other_arguments(self.context, self.found, &guest.program);
        let varied =
            varied.into_iter().take(MOST_VARIATIONS).map(|program| Guest { program, ..*guest });
        let guests: Vec<_> = [Guest { program: guest.program.clone(), ..*guest }]
            .into_iter()
            .chain(varied)
            .collect();
        let hosts = self.hosts(guest).into_iter().filter(|host| host.target < host.focus);
        let hosts = hosts.take(MOST_HOSTS).flat_map(|host| [host.without_settings(api), host]);
        let mut hosts = Vec::from_iter(hosts);
        hosts.dedup();
        // Undoing an earlier call of itself, it would pass if it did nothing.
        let is_own = |it: &Call| api[it.function].item == api[call.function].item;
        hosts.retain(|host| !host.program.calls.iter().any(is_own));
        let programs = Vec::from_iter(hosts.iter().map(|host| host.program.clone()));
        let outcomes = self.runner.all(&programs, Detail::Values)?;
        let mut hosts = Vec::from_iter(hosts.into_iter().zip(outcomes));
        hosts.retain(|(_, usual)| usual.end == End::Completed);
        hosts.sort_by_key(|(_, usual)| has_terminal_codes(usual));
        for (host @ Host { target, .. }, usual) in hosts {
            // A builder is gone by the focus, and a new collection has nothing in it to change.
            let places = BTreeSet::from([target + 1, host.focus]);
            let places = guests.iter().flat_map(|it| places.iter().map(move |at| (it, *at)));
            let grafts = places.filter_map(|(it, at)| graft(api, &host.program, at, target, it));
            let grafts: Vec<_> = grafts.filter(|(program, _)| self.may_run(program)).collect();
            let programs = Vec::from_iter(grafts.iter().map(|(program, _)| program.clone()));
            let outcomes = self.runner.all(&programs, Detail::Values)?;
            for ((program, subject), mut outcome) in grafts.into_iter().zip(outcomes) {
                if outcome.end != End::Completed || outcome.calls[subject].failed {
                    continue;
                }
                let shift = program.calls.len() - host.program.calls.len();
                assert::keep_differences(
                    &mut outcome.calls[host.focus + shift..],
                    &usual.calls[host.focus..],
                );
                let focus = host.focus + shift;
                let recording = Recording {
                    subject,
                    is_telling: true,
                    ..Recording::new(program, focus, outcome)
                };
                if recording.case(api).is_some() {
                    return Ok(Some(recording));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn may_run(&self, program: &Program) -> bool {
        let api = self.context.api;
        ownership::is_valid(api, program)
            && program.scope(api).is_some()
            && self.found.mishaps.allows(program, 0)
    }
}

impl Host {
    /// Without the calls that change the target, which would distract from the guest's own change.
    fn without_settings(&self, api: &Api) -> Self {
        let (mut program, mut focus, mut target) = (self.program.clone(), self.focus, self.target);
        for at in (0..self.focus).rev() {
            let Some(index) = assert::receiver(api, &program, at) else { continue };
            let Some(source) = program.calls[at].args[index].source() else { continue };
            let shorter = without(api, &program, at);
            if (at == target || source == target) && shorter != program {
                (program, focus, target) = (shorter, focus - 1, source);
            }
        }
        let length = program.calls.len();
        let unused = (0..focus).filter(|at| !program.is_used(*at) && *at != target);
        let is_idle = |at: &usize| program.calls[*at].args.iter().all(|it| it.source().is_none());
        for at in Vec::from_iter(unused.filter(is_idle)).into_iter().rev() {
            program = edit::only(&program, !(1 << at));
            target -= usize::from(at < target);
        }
        Self { focus: focus - (length - program.calls.len()), program, target }
    }
}

/// The program without the call at this position, which changes its receiver or gives it back.
/// Where the later calls cannot do without it, the program stays as it is.
pub fn without(api: &Api, program: &Program, position: usize) -> Program {
    let Some(index) = assert::receiver(api, program, position) else { return program.clone() };
    let mut skipping = program.clone();
    edit::rewire(
        &mut skipping,
        position + 1,
        &Arg::Value(position),
        &program.calls[position].args[index],
    );
    let skipped = (!skipping.is_used(position)).then(|| edit::only(&skipping, !(1 << position)));
    skipped.filter(|it| ownership::is_valid(api, it)).unwrap_or_else(|| program.clone())
}

fn has_terminal_codes(outcome: &Outcome) -> bool {
    let mut results = outcome.calls.iter().map(|call| &call.result);
    results.any(|result| matches!(result, Value::Text(text) if text.contains('\x1b')))
}

fn subject(api: &Api, case: &Case) -> Option<ItemId> {
    api[case.program.calls[case.focus].function].item
}

/// Makes the guest's call on the value at `target`, in front of position `at`, and says where it stands.
fn graft(
    api: &Api,
    host: &Program,
    at: usize,
    target: usize,
    guest: &Guest,
) -> Option<(Program, usize)> {
    let (call, earlier) = guest.program.calls.split_last()?;
    let (mut program, made) = (host.clone(), Program { calls: earlier.to_vec() });
    let (position, next) = edit::insert(&mut program, at, |front| {
        let mut args = call.args.clone();
        args[guest.index] = Arg::Value(target);
        let others = args.iter_mut().enumerate().filter(|(index, _)| *index != guest.index);
        for source in others.filter_map(|(_, arg)| arg.source_mut()) {
            *source = edit::append(front, &made, edit::history(api, &made, 1 << *source), *source);
        }
        front.calls.push(Call { function: call.function, args });
        Some(front.calls.len() - 1)
    })?;
    let (function, index) = (&api[call.function], guest.index);
    if function.params[index].mode == Mode::Owned
        && function.returns.value == function.params[index].ty
    {
        edit::rewire(&mut program, next, &Arg::Value(target), &Arg::Value(position));
    }
    Some((program, position))
}

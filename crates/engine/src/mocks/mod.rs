//! Programs that replace callees. `testwright_model::mock` describes the calls that do so.
//!
//! The search replaces whatever a program might reach, on whichever path it takes. What the
//! finished program never calls is taken out again.

mod cover;
mod finish;
mod vary;

use testwright_model::mock::{NO_ANSWER, Need, Reached};
use testwright_model::{Api, Arg, Call, End, Panic, Program, Role, ScopeId};

use crate::edit::{self, Calls};
pub use cover::{Blame, Mocker};
pub use finish::{check_calls, without_idle, without_looks};

/// One replacement within a program.
struct Script {
    replacement: usize,
    /// The position of the call that installs it, and then those of its answers.
    steps: Vec<usize>,
}

/// A replacement that lies on a path of calls, with no other in front of it.
struct Met {
    reached: Reached,
    is_real: bool,
}

pub fn are_used(api: &Api, program: &Program) -> bool {
    steps(api, program) != 0
}

/// The calls that install, feed or observe a replacement.
pub fn steps(api: &Api, program: &Program) -> Calls {
    let calls = program.calls.iter().rev();
    calls.fold(0, |set, call| set << 1 | Calls::from(api[call.function].is_step_of_replacement()))
}

/// Each callee is replaced at most once, before anything can reach it, and is not called directly.
pub fn are_sound(api: &Api, program: &Program) -> bool {
    if api.mocks.replacements.is_empty() {
        return true;
    }
    let scripts = scripts(api, program);
    let Some(end) = scripts.iter().map(Script::guard).max() else { return true };
    let is_sound = |(at, script): (usize, &Script)| {
        !calls_directly(api, program, script.replacement)
            && scripts[..at].iter().all(|other| other.replacement != script.replacement)
    };
    scripts.iter().enumerate().all(is_sound) && nearest(api, &program.calls[..end]).next().is_none()
}

/// How many callees the program may run for real although their results would vary.
pub fn exposure(api: &Api, program: &Program) -> usize {
    if api.mocks.replacements.is_empty() {
        return 0;
    }
    let varies = |index: &usize| api.mocks.replacements[*index].need == Need::Always;
    real_callees(api, program).into_iter().filter(varies).count()
}

/// The callees that the program may reach and does not replace.
pub fn real_callees(api: &Api, program: &Program) -> Vec<usize> {
    left_real(api, program, &program.calls)
}

/// The program gave too few answers, which is no fault of the subject.
pub fn ran_out(end: &End) -> bool {
    matches!(end, End::Panicked(Panic { message: Some(message), .. }) | End::Aborted { message }
        if message.contains(NO_ANSWER))
}

/// Whether a user of the public API could meet what the program met. That is in doubt if
/// the program replaces a callee that has logic of its own, which may never give such answers.
pub fn is_met_from_outside(api: &Api, program: &Program) -> bool {
    let is_boundary = |script: &Script| {
        let replacement = &api.mocks.replacements[script.replacement];
        replacement.below.iter().all(|it| api.mocks.replacements[it.replacement].item.is_none())
    };
    let mut functions = program.calls.iter().map(|call| &api[call.function]);
    functions.all(|it| it.scope == ScopeId::PUBLIC || it.is_step_of_replacement())
        && scripts(api, program).iter().all(is_boundary)
}

impl Script {
    /// The position of the call that leaves the guard.
    fn guard(&self) -> usize {
        self.steps[self.steps.len() - 1]
    }

    fn answers(&self) -> usize {
        self.steps.len() - 1
    }
}

fn scripts(api: &Api, program: &Program) -> Vec<Script> {
    let mut scripts = Vec::new();
    for (position, call) in program.calls.iter().enumerate() {
        match api[call.function].role {
            Some(Role::Replace) => {
                let replacement = api.mocks.installed_by(call.function);
                scripts.extend(
                    replacement.map(|it| Script { replacement: it, steps: vec![position] }),
                );
            }
            Some(Role::Answer) => {
                let is_fed = |script: &&mut Script| call.args[0] == Arg::Value(script.guard());
                if let Some(script) = scripts.iter_mut().find(is_fed) {
                    script.steps.push(position);
                }
            }
            _ => {}
        }
    }
    scripts
}

fn calls_directly(api: &Api, program: &Program, replacement: usize) -> bool {
    let item = api.mocks.replacements[replacement].item;
    item.is_some() && program.calls.iter().any(|call| api[call.function].item == item)
}

fn nearest<'a>(api: &'a Api, calls: &'a [Call]) -> impl Iterator<Item = Reached> + 'a {
    let lists = calls.iter().filter_map(|call| api.mocks.nearest.get(&api[call.function].item?));
    lists.flatten().copied()
}

/// Follows the paths from these calls through each callee that `stays_real`, which is asked once.
fn walk(api: &Api, calls: &[Call], mut stays_real: impl FnMut(usize) -> bool) -> Vec<Met> {
    let mut waiting: Vec<Reached> = nearest(api, calls).collect();
    let mut met: Vec<Met> = Vec::new();
    let mut next = 0;
    while let Some(&reached) = waiting.get(next) {
        next += 1;
        let index = reached.replacement;
        if let Some(known) = met.iter_mut().find(|it| it.reached.replacement == index) {
            known.reached.sites = known.reached.sites.saturating_add(reached.sites);
            continue;
        }
        let is_real = stays_real(index);
        let below = api.mocks.replacements[index].below.iter().filter(|_| is_real);
        waiting.extend(
            below.map(|it| Reached { sites: it.sites.saturating_mul(reached.sites), ..*it }),
        );
        met.push(Met { reached, is_real });
    }
    met
}

/// The callees that some of the program's `calls` may reach, and that it does not replace.
fn left_real(api: &Api, program: &Program, calls: &[Call]) -> Vec<usize> {
    let met = walk(api, calls, |index| !replaces(api, program, index));
    met.into_iter().filter(|it| it.is_real).map(|it| it.reached.replacement).collect()
}

fn replaces(api: &Api, program: &Program, replacement: usize) -> bool {
    let install = api.mocks.replacements[replacement].install;
    program.calls.iter().any(|call| call.function == install)
}

/// The program without these steps, and without the calls that only made their answers. A script
/// loses either all its steps or only answers.
fn without_steps(api: &Api, program: &Program, removed: Calls) -> Program {
    let mut bypassed = program.clone();
    let mut gone = removed;
    for position in (0..program.calls.len()).rev() {
        let call = &program.calls[position];
        if removed & 1 << position != 0 {
            if let Some(guard) = call.args.first() {
                edit::rewire(&mut bypassed, position + 1, &Arg::Value(position), guard);
            }
            gone |= edit::history(api, program, 1 << position) & !steps(api, program);
        }
    }
    let all = Calls::MAX >> (Calls::BITS as usize - program.calls.len());
    edit::only(&bypassed, edit::history(api, &bypassed, all & !gone))
}

fn set_of(positions: &[usize]) -> Calls {
    positions.iter().fold(0, |set, position| set | 1 << position)
}

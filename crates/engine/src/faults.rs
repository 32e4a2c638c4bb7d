//! Turns mishaps into faults: one for each site, confirmed, minimal and ranked.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{Detail, End, Fault, FaultKind, HarnessError, ItemId, Outcome, Program};

use crate::runner::Runner;
use crate::schedule::CONFIRMATION;
use crate::search::{Found, Mishap};
use crate::{Context, assert, shrink};

/// Words by which a panic shows that nobody planned it.
const ACCIDENTS: &[&str] = &[
    "attempt to",
    "out of bounds",
    "out of range for",
    "unwrap",
    "unreachable",
    "boundary",
    "slice index",
    "runtime error",
    "interface conversion",
    "nil map",
];

/// Confirming a hang is slow, so only the most plausible few are.
const MOST_CONFIRMATIONS: usize = 6;

pub fn minimise(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
) -> Result<Vec<Fault>, HarnessError> {
    let mut suspects = suspects(context, found);
    suspects
        .sort_by_key(|(_, _, mishap)| (mishap.has_huge_number(), mishap.program.cost(context.api)));
    let mut confirmations = 0;
    let mut faults = Vec::new();
    for (kind, item, mishap) in suspects {
        let mut minimal = mishap.clone();
        if mishap.end == (End::Hung { waited: false }) {
            // With a huge number, the loop is probably just long.
            if mishap.has_huge_number()
                || confirmations == MOST_CONFIRMATIONS
                || !runner.has_time_for(CONFIRMATION)
            {
                continue;
            }
            confirmations += 1;
            if !matches!(runner.one(&mishap.program, Detail::Patient)?.end, End::Hung { .. }) {
                continue;
            }
        } else if kind != FaultKind::Hang {
            let recurs = |program: &Program, outcome: &Outcome| {
                let same_call =
                    program.calls.last().map(|call| call.function) == Some(mishap.function());
                same_call
                    && outcome.calls.len() + 1 >= program.calls.len()
                    && mishap.recurs_in(outcome)
                    && !crate::mocks::ran_out(&outcome.end)
            };
            let program = shrink::shrink(context, found, runner, mishap.program.clone(), &recurs)?;
            let outcome = runner.one(&program, Detail::Regions)?;
            if !recurs(&program, &outcome) {
                continue;
            }
            minimal = Mishap::new(context.api, &program, outcome);
        }
        let (message, location) = describe(&minimal.end);
        let deliberate =
            kind == FaultKind::Panic && !ACCIDENTS.iter().any(|word| message.contains(word));
        let rank = (deliberate || kind == FaultKind::Memory, minimal.has_huge_number());
        faults.push((rank, Fault { kind, item, message, location, program: minimal.program }));
    }
    faults.sort_by_key(|(rank, fault)| (*rank, fault.item));
    Ok(faults.into_iter().map(|(_, fault)| fault).collect())
}

/// For each site, the cheapest mishap that a user of the subject could meet.
fn suspects<'a>(context: &Context, found: &'a Found) -> Vec<(FaultKind, ItemId, &'a Mishap)> {
    let api = context.api;
    let files: BTreeSet<&str> =
        context.task.regions.iter().map(|span| span.file.as_str()).collect();
    let has_public_api = api.items.iter().any(|item| item.public);
    let mut sites: BTreeMap<_, (ItemId, &Mishap)> = BTreeMap::new();
    let mut documented = BTreeSet::new();
    for mishap in found.mishaps.examples() {
        let item =
            api[mishap.function()].item.filter(|_| context.graph.is_under_test(mishap.function()));
        let (Some(item), Some(kind)) = (item, kind(&mishap.end)) else { continue };
        // A site outside the subject, such as an overflow in the standard library, says little by itself.
        let location = describe(&mishap.end).1;
        let within = location
            .as_ref()
            .and_then(|at| at.rsplit_once(':'))
            .is_some_and(|(file, _)| files.contains(file));
        let site = (kind, location.filter(|_| within), (!within).then_some(item));
        if assert::is_documented_panic(api, &mishap.program, &mishap.end) {
            documented.insert(site);
            continue;
        }
        // A private function may rely on its callers. Without a public API, only panics are excused so.
        if !crate::mocks::is_met_from_outside(api, &mishap.program)
            && (has_public_api || kind == FaultKind::Panic)
        {
            continue;
        }
        let best = sites.entry(site).or_insert((item, mishap));
        if mishap.program.cost(api) < best.1.program.cost(api) {
            *best = (item, mishap);
        }
    }
    let undocumented = sites.into_iter().filter(|(site, (_, mishap))| {
        let message = describe(&mishap.end).0;
        !documented.contains(site) || ACCIDENTS.iter().any(|word| message.contains(word))
    });
    undocumented.map(|((kind, ..), (item, mishap))| (kind, item, mishap)).collect()
}

fn kind(end: &End) -> Option<FaultKind> {
    match end {
        End::Panicked(_) => Some(FaultKind::Panic),
        End::Aborted { .. } => Some(FaultKind::Abort),
        End::Hung { .. } => Some(FaultKind::Hang),
        End::OutOfMemory => Some(FaultKind::Memory),
        End::Completed | End::Stopped | End::Mismatched | End::Denied { .. } => None,
    }
}

/// The message, and the location of a panic.
fn describe(end: &End) -> (String, Option<String>) {
    match end {
        End::Panicked(panic) => (panic.text(), Some(panic.origin.clone())),
        End::Aborted { message } => (message.clone(), None),
        End::OutOfMemory => ("it asks for more memory than the limit allows".to_owned(), None),
        _ => ("it does not return".to_owned(), None),
    }
}

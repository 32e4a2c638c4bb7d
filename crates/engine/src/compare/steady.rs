//! Rules out the differences that come of chance, the clock, leftover state or mere slowness.

use testwright_model::{Detail, HarnessError, Outcome, Program};

use super::Both;
use super::contrast::Kind;
use super::pair::Pair;
use crate::assert::forget_differences;
use crate::runner::{Runner, respawns};

/// A coin flip must repeat itself in both versions, which it does once in 65,536 times.
const RERUNS: u32 = 8;

/// A program that ends its process is slow to repeat, and its ends rarely come of chance.
const COSTLY_RERUNS: u32 = 2;

/// Runs the program in fresh processes and in other surroundings. Values that vary become
/// unknown. There are no outcomes if a version goes different ways.
pub fn steady_outcomes(
    pair: &mut Pair,
    program: &Program,
) -> Result<Option<Both<Outcome>>, HarnessError> {
    pair.restart(0)?;
    let mut kept = pair.one(program)?;
    let is_costly = kept.any(|outcome| respawns(&outcome.end) > 0);
    let mut is_steady = true;
    for surroundings in 0..=if is_costly { COSTLY_RERUNS } else { RERUNS } {
        // The first rerun meets the state that the program itself has left.
        if surroundings > 0 {
            pair.restart(surroundings)?;
        }
        let again = pair.one(program)?;
        is_steady =
            keep_common(&mut kept.old, &again.old) && keep_common(&mut kept.new, &again.new);
        if !is_steady {
            break;
        }
    }
    pair.restart(0)?;
    Ok(is_steady.then_some(kept))
}

/// Whether the program still does not end in one version when it is given much longer.
pub fn hangs_for_good(
    pair: &mut Pair,
    program: &Program,
    in_old: bool,
) -> Result<bool, HarnessError> {
    let (harness, program) = match in_old {
        true => (&mut pair.harnesses.old, pair.bridge.translate(program)),
        false => (&mut pair.harnesses.new, Some(program.clone())),
    };
    let Some(program) = program else { return Ok(false) };
    let outcome = Runner::new(harness.as_mut(), None).one(&program, Detail::Patient)?;
    Ok(Kind::of_end(&outcome.end) == Some(Kind::Diverges))
}

/// Says whether the two runs went the same way.
fn keep_common(kept: &mut Outcome, other: &Outcome) -> bool {
    for (call, other) in kept.calls.iter_mut().zip(&other.calls) {
        forget_differences(&mut call.result, &other.result);
        for ((_, value), (_, other)) in call.changed.iter_mut().zip(&other.changed) {
            forget_differences(value, other);
        }
    }
    Kind::of_end(&kept.end) == Kind::of_end(&other.end)
        && kept.calls.iter().map(|call| call.failed).eq(other.calls.iter().map(|call| call.failed))
}

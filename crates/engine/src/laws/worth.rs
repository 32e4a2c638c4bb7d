//! Tells the laws whose tests could catch something from those that hold of nothing much.

use testwright_model::law::Inferred;
use testwright_model::{Api, Check, FunctionId, Observer};

use super::kinds;
use crate::assert::facts;

/// Its example must compare real values, and ones that a function which did nothing would not give.
pub fn is_worth_a_test(api: &Api, Inferred { law, example, .. }: &Inferred) -> bool {
    let Some(case) = example else { return false };
    let called = || case.program.calls.iter().map(|call| call.function);
    let is_real = |check: &Check| {
        case.failed.get(check.call) == Some(&false) && !facts::is_blank(&check.expected)
    };
    // A blank result tells something if the state was filled before.
    let changes = |function: &FunctionId| kinds::changes_receiver(&api[*function]);
    let own_changes = law.steps.iter().map(|step| step.function).filter(changes).count();
    let was_filled = own_changes > 0 && called().filter(changes).count() > own_changes;
    // A function that does nothing changes nothing too.
    law.template != "unchanged"
        && called().all(|function| api[function].observer != Some(Observer::DebugText))
        && (was_filled || case.checks.iter().any(is_real))
}

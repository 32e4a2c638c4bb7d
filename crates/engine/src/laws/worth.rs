//! Tells the laws whose tests could catch something from those that hold of nothing much.

use testwright_model::law::Inferred;
use testwright_model::{Api, Check, FunctionId, ItemId, Observer};

use super::kinds;
use crate::assert::facts;

/// Its example must compare real values, and ones that a function which did nothing would not give.
pub fn is_worth_a_test(api: &Api, Inferred { law, example, .. }: &Inferred) -> bool {
    let Some(case) = example else { return false };
    let called = || case.program.calls.iter().map(|call| call.function);
    let is_real = |check: &Check| {
        case.failed.get(check.call) == Some(&false) && !facts::is_blank(&check.expected)
    };
    // A call that is given nothing, as `clear` is, shows only on a state that was filled before.
    let fills = |it: &FunctionId| kinds::changes_receiver(&api[*it]) && api[*it].params.len() > 1;
    let own = || law.steps.iter().map(|step| step.function);
    let changes = own().any(|it| kinds::changes_receiver(&api[it]));
    let was_filled = changes && called().filter(fills).count() > own().filter(fills).count();
    let has_content = case.program.literal_cost() > 0 && (!changes || own().any(|it| fills(&it)));
    let is_setter = |item: &ItemId| api[*item].own_name().to_lowercase().starts_with("set");
    // A function that does nothing changes nothing too, and all laws of assignment are obvious.
    law.template != "unchanged"
        && !law.items(api).iter().all(is_setter)
        && called().all(|function| api[function].observer != Some(Observer::DebugText))
        && (was_filled || has_content && case.checks.iter().any(is_real))
}

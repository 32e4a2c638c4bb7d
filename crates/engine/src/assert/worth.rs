//! Tells the cases that run code without checking it.

use testwright_model::{
    Api, Arg, Call, Case, Mode, Param, Place, Program, Role, Shape, Sharing, Value,
};

use super::facts;
use crate::{edit, mocks, ownership};

/// With more calls before it, a reader expects the set-up to show in what is checked.
const SHORT_SET_UP: usize = 2;

/// Whether it checks no more than that its call gave something, that a long one failed somehow, or
/// that a value equals itself. Or it goes on to a call of which it checks nothing.
pub fn is_hollow(api: &Api, case: &Case) -> bool {
    let checked = case.checks.iter().map(|check| check.call).fold(case.focus, usize::max);
    let is_deed = |call: &Call| api[call.function].observer.is_none();
    if case.program.calls[checked + 1..].iter().any(is_deed) {
        return case.panic.is_none() && !mocks::are_used(api, &case.program);
    }
    let call = &case.program.calls[case.focus];
    let returns = api[call.function].returns;
    let is_reflexive = matches!(call.args[..], [Arg::Value(one), Arg::Value(other)] if one == other)
        && api[returns.whole].shape == Shape::Bool;
    // No contract says that other values have other hashes.
    let is_by_luck = api.aliasing && api[call.function].role == Some(Role::SameHash);
    let gives_nothing = api.is_unit(returns.value);
    let (gives_absence, mut checks) = (returns.error.is_none(), case.checks.iter());
    case.panic.is_none()
        && (!case.failed.contains(&true) || has_long_set_up(case) && !gives_absence)
        && !mocks::are_used(api, &case.program)
        && checks.all(|check| {
            facts::is_bare(&check.expected)
                || is_reflexive && check.expected == Value::Bool(true)
                || is_by_luck && check.expected == Value::Bool(false)
                || gives_nothing
                    && !case.failed.contains(&true)
                    && (check.call, check.place) == (case.focus, Place::Result)
        })
}

pub fn has_long_set_up(case: &Case) -> bool {
    case.focus > SHORT_SET_UP
}

/// Whether a case checks just what a plainer one does, so that its further set-up seems to be in
/// vain. A short answer, such as a flag or an error of the subject's own, is right in many situations.
pub fn echoes(api: &Api, case: &Case, plainer: &Case) -> bool {
    let item = |it: &Case| api[it.program.calls[it.focus].function].item;
    let has_failed = case.failed.get(case.focus) == Some(&true);
    let is_observed = case.checks.iter().any(|check| check.call > case.focus);
    let is_field = |call: &&Call| {
        api[call.function].item.is_none() && api.is_unit(api[call.function].returns.whole)
    };
    let others = |it: &Case| {
        Vec::from_iter(it.program.calls.iter().filter(|call| !is_field(call)).map(|it| it.function))
    };
    let only_sets_more =
        || has_failed && case.focus > plainer.focus && others(case) == others(plainer);
    item(case) == item(plainer)
        && case.panic.is_none()
        && case
            .checks
            .iter()
            .map(|it| &it.expected)
            .eq(plainer.checks.iter().map(|it| &it.expected))
        && !mocks::are_used(api, &case.program)
        && (is_contrived(api, &case.program, case.focus, has_failed)
            || has_long_set_up(case) && is_observed && !has_failed
            || only_sets_more())
}

/// The places of the zeros and empty texts among its literals, apart from buffers for output.
pub fn blank_inputs(api: &Api, program: &Program) -> impl Iterator<Item = (usize, usize)> {
    edit::literals(program).filter(|&(at, index)| {
        let (call, function) = (&program.calls[at], &api[program.calls[at].function]);
        let is_blank = call.args[index].literal().is_some_and(|value| {
            facts::is_blank(value) && !matches!(value, Value::Bool(_) | Value::Variant(..))
        });
        is_blank && function.role.is_none() && function.params[index].mode != Mode::Exclusive
    })
}

/// Whether an unusual helper takes part, such as a writer that fails.
pub fn has_stand_in(api: &Api, program: &Program) -> bool {
    let mut functions = program.calls.iter().map(|call| &api[call.function]);
    functions.any(|it| it.item.is_none() && it.observer.is_none() && it.cost > 1)
        && !mocks::are_used(api, program)
}

/// Whether it is contrived, and its stand-in gives out at some chosen point.
pub fn has_magic_number(api: &Api, case: &Case) -> bool {
    let is_tuned = |call: &Call| {
        api[call.function].item.is_none()
            && api[call.function].cost > 1
            && call.args.iter().any(|arg| matches!(arg, Arg::Literal(Value::Unsigned(_))))
    };
    is_contrived(api, &case.program, case.focus, case.failed.get(case.focus) == Some(&true))
        && case.program.calls.iter().any(is_tuned)
}

/// Whether the call at `focus` fails with a stand-in at the end of a long set-up. Where exactly a
/// writer gives out depends on all of that, and tells a reader nothing.
pub fn is_contrived(api: &Api, program: &Program, focus: usize, has_failed: bool) -> bool {
    has_failed
        && focus > SHORT_SET_UP
        && api[program.calls[focus].function].returns.error.is_some()
        && has_stand_in(api, program)
}

/// Whether a parameter for plain data, such as Go's `any`, gets an object with a life of its own.
pub fn is_object_as_data(api: &Api, program: &Program, arg: &Arg, param: &Param) -> bool {
    api[param.ty].sharing == Sharing::Never
        && matches!(api[param.ty].shape, Shape::Abstract(_))
        && ownership::type_of(api, program, arg).is_some_and(|ty| api[ty].sharing != Sharing::Never)
}

/// Whether a method takes an object like its own receiver for plain data, as in `c.JSON(200, c)`.
pub fn feeds_on_itself(api: &Api, program: &Program) -> bool {
    program.calls.iter().any(|call| {
        let params = &api[call.function].params;
        call.args.iter().zip(params).skip(1).any(|(arg, param)| {
            is_object_as_data(api, program, arg, param)
                && ownership::type_of(api, program, arg)
                    .is_some_and(|ty| api.referent(ty) == api.referent(params[0].ty))
        })
    })
}

//! Tells the mishaps that are meant, or that the program brought about by misusing the subject.

use heck::ToSnakeCase;
use testwright_model::{Api, Arg, Call, End, ItemId, Param, Program, Shape, Sharing, Value};

use super::{describe, is_accident};
use crate::assert::worth;
use crate::search::Mishap;
use crate::{edit, ownership};

/// The words in the names of arithmetic methods.
const ARITHMETIC: [&str; 14] = [
    "abs", "add", "div", "mul", "neg", "pow", "rem", "shl", "shr", "sub", "assign", "euclid",
    "signed", "unsigned",
];

/// A function whose name starts with one of these is there to wait for another thread.
const WAITING: [&str; 8] = ["accept", "acquire", "lock", "park", "poll", "receive", "recv", "wait"];

/// One with such a word in its name, which takes and gives nothing, is meant to go on for ever.
const SERVING: [&str; 7] = ["listen", "loop", "pump", "run", "serve", "watch", "worker"];

const SIZES: [&str; 8] = ["cap", "capacity", "count", "height", "len", "length", "size", "width"];

/// How a process ends that writes a larger file than the sandbox allows.
const BEYOND_THE_FILE_LIMIT: &str = "signal 25";

const LONG_SET_UP: usize = 5;

/// It is `within` the subject if it is a panic in the subject's own code.
pub fn is_excused(api: &Api, item: ItemId, mishap: &Mishap, within: bool) -> bool {
    let (message, _) = describe(&mishap.end);
    // A stand-in may give answers that no real collaborator would, which the standard library then refuses.
    let is_misled = !within && !api.aliasing && worth::has_stand_in(api, &mishap.program);
    is_misled
        || message.ends_with(BEYOND_THE_FILE_LIMIT)
        || is_refusal(api, mishap, &message)
        || is_misuse(api, mishap, &message)
        || is_like_an_index(api, item, &message)
        || is_like_an_operator(api, item, mishap, &message)
        || lacks_a_partner(api, item, mishap)
        || matches!(mishap.end, End::Hung { .. }) && may_hold_a_cycle(api, &mishap.program)
        || is_of_our_making(api, mishap)
}

/// Whether a panic refuses a set-up in words of its own. A function that takes plain input and can
/// return an error should do that.
fn is_refusal(api: &Api, Mishap { program, end, .. }: &Mishap, message: &str) -> bool {
    let End::Panicked(panic) = end else { return false };
    // Another package of the project has refused on purpose, and its own run has said so.
    !is_accident(message)
        && (api.aliasing && program.calls.len() > 1 || panic.origin.starts_with("../"))
}

/// Whether the call got what its types allow but no caller would pass: a value of the wrong kind
/// for reflection, a record that was never set up, a negative size, or a counter at the end of 64 bits.
fn is_misuse(api: &Api, Mishap { program, .. }: &Mishap, message: &str) -> bool {
    let [set_up @ .., last] = &program.calls[..] else { return false };
    let mut params = program.calls.iter().flat_map(|call| &api[call.function].params);
    let is_any = |it: &Param| {
        matches!(api[it.ty].shape, Shape::Abstract(_)) && api[it.ty].sharing == Sharing::Never
    };
    let is_blank = |(at, call): (usize, &Call)| {
        let (maker, value) = (&api[call.function], Arg::Value(at));
        maker.item.is_none()
            && call.args.is_empty()
            && api[maker.returns.value].sharing == Sharing::Aliased
            && set_up.iter().all(|it| !it.args.contains(&value))
    };
    let has_negative_size = |call: &Call| {
        let is_negative = |(arg, param): (&Arg, &Param)| {
            let name = param.name.to_snake_case();
            matches!(arg, Arg::Literal(Value::Signed(..0)))
                && name.split('_').any(|it| SIZES.contains(&it))
        };
        call.args.iter().zip(&api[call.function].params).any(is_negative)
    };
    let is_at_the_end = |it: &&Value| **it == Value::Unsigned(u64::MAX.into());
    let mut preset =
        set_up.iter().flat_map(|it| &it.args).filter_map(Arg::literal).flat_map(Value::leaves);
    (message.starts_with("reflect") || message.starts_with("interface conversion"))
        && params.any(is_any)
        || api.aliasing
            && message.contains("nil")
            && last.args.first() == Some(&Arg::Value(0))
            && set_up.iter().enumerate().take(1).any(is_blank)
        || ["[:-", "makeslice", "makechan"].iter().any(|it| message.contains(it))
            && program.calls.iter().any(has_negative_size)
        || message.contains("add with overflow") && preset.any(|it| is_at_the_end(&it))
}

/// Whether a method that selects by position fails as the operator of a list would.
fn is_like_an_index(api: &Api, item: ItemId, message: &str) -> bool {
    api[item].name != api[item].own_name()
        && ["index", "index_mut", "slice", "Less", "Swap"].contains(&api[item].own_name())
        && message.contains("out of")
}

/// Whether an arithmetic method fails as the operator of a number would.
fn is_like_an_operator(api: &Api, item: ItemId, mishap: &Mishap, message: &str) -> bool {
    let item = &api[item];
    item.name != item.own_name()
        && !api[mishap.function()].returns.is_fallible()
        && ["attempt to", "unwrap", "overflow"].iter().any(|word| message.contains(word))
        && item.own_name().split('_').all(|word| ARITHMETIC.contains(&word))
}

/// Whether a call waits for what nobody does, or unlocks what nobody has locked.
fn lacks_a_partner(api: &Api, item: ItemId, mishap: &Mishap) -> bool {
    let (name, function) = (api[item].own_name().to_snake_case(), &api[mishap.function()]);
    let verb = name.split('_').next().unwrap_or_default();
    let serves = name.split('_').any(|word| SERVING.contains(&word))
        && api.is_unit(function.returns.whole)
        && function.params.iter().all(|it| it.name == "self");
    let locks = ["read", "write"].contains(&verb) && api[item].name.contains("Lock");
    match mishap.end {
        // One that reads may also be a parser that loops.
        End::Hung { waited } => {
            WAITING.contains(&verb) || serves || locks || waited && verb == "read"
        }
        End::Aborted { .. } => name.ends_with("unlock"),
        _ => false,
    }
}

/// Whether a method was handed its own receiver or an object like it that came from there, or the
/// set-up is so long that any of its objects may lead back to itself.
fn may_hold_a_cycle(api: &Api, program: &Program) -> bool {
    let links = |call: &Call| {
        let [receiver @ Arg::Value(own), others @ ..] = &call.args[..] else { return false };
        let ty = ownership::type_of(api, program, receiver);
        let is_itself = |other: &Arg| {
            other.source().is_some_and(|at| edit::dependents(program, *own) & 1 << at != 0)
                && (ownership::type_of(api, program, other) == ty
                    || api[call.function].item.is_none())
        };
        api[call.function].params[0].name == "self" && others.iter().any(is_itself)
    };
    api.aliasing && (program.calls.len() > LONG_SET_UP || program.calls.iter().any(links))
}

/// Whether it comes of a nil that a stub gave to another thread, or of one of the subject's own
/// machines that was passed as plain data, which no encoder is meant for.
fn is_of_our_making(api: &Api, Mishap { program, end, .. }: &Mishap) -> bool {
    let is_machine = |(arg, param): (&Arg, &Param)| {
        let is_own = arg.source().is_some_and(|at| {
            let history = edit::history(api, program, 1 << at);
            let mut calls = program.calls[..=at].iter().enumerate();
            calls.any(|(at, call)| history & 1 << at != 0 && api[call.function].item.is_some())
        });
        is_own && worth::is_object_as_data(api, program, arg, param)
    };
    let is_stub = |call: &Call| {
        api[call.function].item.is_none()
            && api[api[call.function].returns.value].sharing == Sharing::Sink
    };
    let mut passed =
        program.calls.iter().flat_map(|it| it.args.iter().zip(&api[it.function].params));
    matches!(end, End::Aborted { message } if message.contains("nil pointer"))
        && program.calls.iter().any(is_stub)
        || passed.any(is_machine)
}

//! What a language model's answer changes in an API, and the program that tries it.

use testwright_model::{
    Api, Arg, Call, End, Function, FunctionId, Item, Param, Program, TypeId, Value,
};

/// How an answer gives one argument.
pub enum Given {
    Literal(Value),
    /// A call that takes only literals.
    Made(Call),
}

/// The call of the function, after those that make its arguments.
pub fn program(api: &Api, function: FunctionId, arguments: Vec<Given>) -> Program {
    let (mut calls, mut args) = (Vec::new(), Vec::new());
    for (given, param) in arguments.into_iter().zip(&api[function].params) {
        calls.push(match (given, api.holder_for(param)) {
            (Given::Made(call), _) => call,
            (Given::Literal(value), Some(function)) => {
                Call { function, args: vec![Arg::Literal(value)] }
            }
            (Given::Literal(value), None) => {
                args.push(Arg::Literal(value));
                continue;
            }
        });
        args.push(Arg::Value(calls.len() - 1));
    }
    calls.push(Call { function, args });
    Program { calls }
}

/// For each type, whether an argument of it can be had: as a literal, as one of the `known` types,
/// or from usable functions that `count`.
pub fn obtainable(
    api: &Api,
    known: impl IntoIterator<Item = TypeId>,
    counts: impl Fn(&Function) -> bool,
) -> Vec<bool> {
    let mut has: Vec<bool> = api.types.iter().map(|ty| ty.literal).collect();
    let mut waiting: Vec<_> = api.functions.iter().filter(|it| it.usable && counts(it)).collect();
    let mut made = Vec::from_iter(known);
    loop {
        for ty in made {
            api[ty].supertypes.iter().chain([&ty]).for_each(|ty| has[ty.index()] = true);
        }
        let can_pass = |param: &Param| has[param.ty.index()] || param.nullable;
        let ready = waiting.extract_if(.., |it| it.params.iter().all(can_pass));
        made = ready.map(|function| function.returns.value).collect();
        if made.is_empty() {
            return has;
        }
    }
}

/// Whether only the lack of an argument keeps tests from calling it.
pub fn lacks_a_value(item: &Item) -> bool {
    item.uncallable.as_ref().is_some_and(|reason| reason.code == "no-value")
}

/// Clears the reason of each item whose arguments can now all be made.
pub fn revive_items(api: &mut Api) {
    let has = obtainable(api, [], |_| true);
    let is_ready = |it: &&Function| it.usable && it.params.iter().all(|it| has[it.ty.index()]);
    for item in api.functions.iter().filter(is_ready).filter_map(|function| function.item) {
        if lacks_a_value(&api.items[item.index()]) {
            api.items[item.index()].uncallable = None;
        }
    }
}

/// What to tell a model whose code for a `variable`, or for its last value, is in this trouble. Its
/// server need not learn where things lie on this machine.
pub fn complaint(variable: &str, trouble: &str) -> String {
    let subject =
        if variable.is_empty() { "It".to_owned() } else { format!("The code for `{variable}`") };
    without_folders(&format!("{subject} {trouble}"))
}

/// How the run of an answer has gone wrong, in words that go on from a sentence's subject.
pub fn trouble(end: &End) -> String {
    match end {
        End::Panicked(panic) => return format!("panics: {}", panic.text()),
        End::Denied { .. } => "attempts an effect that the sandbox denies.",
        End::Hung { .. } => "takes too long, or waits for ever.",
        End::OutOfMemory => "needs too much memory.",
        _ => "ends the process.",
    }
    .to_owned()
}

pub fn without_folders(complaint: &str) -> String {
    let shorten = |word: &str| match word.starts_with('/') && word.matches('/').count() > 1 {
        true => word.rsplit('/').next().unwrap_or_default().to_owned(),
        false => word.to_owned(),
    };
    complaint.split_inclusive([' ', '\t', '\n', '"', '(']).map(shorten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_names_no_folder() {
        let complaint = "open \"/home/a/b.txt\": no (/srv/x/y.go:3) in a/b or /c";
        assert_eq!(without_folders(complaint), "open \"b.txt\": no (y.go:3) in a/b or /c");
    }
}

//! Shows a long output by its lines that hold a text of the set-up.

use testwright_model::{
    Api, Arg, Call, Detail, Function, HarnessError, Program, Role, Sharing, Value,
};

use super::observers::Watched;
use crate::runner::Runner;

/// How many words are looked for.
const MOST_WORDS: usize = 6;

/// The calls that look for each word in the sink, the latest first. A word that would be found just
/// as well if it had not gone in is left out.
pub fn of(
    api: &Api,
    runner: &mut Runner,
    program: &Program,
    sink: &Watched,
) -> Result<Vec<Call>, HarnessError> {
    let is_it = |it: &Function| it.role == Some(Role::Excerpt) && it.params[0].ty == sink.ty;
    let mut functions = api.usable_functions().filter(|_| api[sink.ty].sharing == Sharing::Sink);
    let Some((function, _)) = functions.find(|(_, it)| is_it(it)) else { return Ok(Vec::new()) };
    let literals = program.calls.iter().rev().flat_map(|call| &call.args).filter_map(Arg::literal);
    let words = literals.flat_map(Value::leaves);
    let words = words.filter(|it| matches!(it, Value::Text(text) if text.trim().len() > 2));
    let mut calls = Vec::new();
    for word in words.take(MOST_WORDS) {
        let look = Call { function, args: vec![sink.arg.clone(), Arg::Literal(word.clone())] };
        let mut both = [program.clone(), program.clone()];
        for arg in both[1].calls.iter_mut().flat_map(|call| &mut call.args) {
            if let Arg::Literal(value) = arg {
                *value = without(value, word);
            }
        }
        both.iter_mut().for_each(|it| it.calls.push(look.clone()));
        if !both.iter().all(|it| crate::ownership::is_valid(api, it)) {
            continue;
        }
        let outcomes = runner.all(&both, Detail::Values)?;
        calls.extend((outcomes[0].calls.last() != outcomes[1].calls.last()).then_some(look));
    }
    Ok(calls)
}

fn without(value: &Value, word: &Value) -> Value {
    match value == word {
        true => Value::Text("other".to_owned()),
        false => value.map_parts(|_, part| without(part, word)),
    }
}

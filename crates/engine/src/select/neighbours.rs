//! Proposes inputs that take the same way through the code as a chosen case, and that a fault there
//! would tell from it: the other sign, and values that are all but equal.

use std::collections::BTreeSet;

use testwright_model::{Api, Arg, Call, Case, FunctionId, Program, TypeId, Value};

use crate::assert::worth;
use crate::{edit, mocks, ownership};

/// In lower case.
const COMPARISONS: [&str; 5] = ["eq", "cmp", "equal", "equals", "compare"];

/// How many numbers of a value are changed, each in a row of its own.
const MOST_PARTS: usize = 3;

/// A value that takes more calls is no example.
const MOST_CALLS: usize = 3;

/// For each function that has decoded only positive numbers, a case with all its bits turned over.
pub fn with_other_sign<'c>(api: &Api, cases: &'c [Case]) -> Vec<(Program, &'c Case)> {
    let item = |case: &Case| api[case.program.calls[case.focus].function].item;
    let mut served = BTreeSet::from_iter(cases.iter().filter(|it| gives_negative(it)).map(item));
    let row = |case: &'c Case| {
        let mut program = case.program.clone();
        for value in literals_mut(&mut program) {
            if let Value::Bytes(bytes) = value {
                bytes.iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
        let is_signed = results(case).any(|it| matches!(it, Value::Signed(_)));
        (is_signed && program != case.program && served.insert(item(case)))
            .then_some((program, case))
    };
    cases.iter().filter_map(row).collect()
}

pub fn gives_negative(case: &Case) -> bool {
    results(case).any(|it| matches!(it, Value::Signed(..0)))
}

/// For each tested comparison, programs that compare a value with its twin, and then with twins in
/// which one number is greater.
pub fn near_twins(api: &Api, cases: &[Case]) -> Vec<Vec<Program>> {
    let mut items = BTreeSet::new();
    let comparing = |case: &Case| {
        let function = case.program.calls[case.focus].function;
        let (item, [one, other]) = (api[function].item?, &api[function].params[..]) else {
            return None;
        };
        let is_comparison = COMPARISONS.contains(&&*api[item].own_name().to_lowercase());
        (is_comparison && one.ty == other.ty && items.insert(item)).then_some(())?;
        let (example, at) = example(api, cases, one.ty)?;
        let twins = (0..MOST_PARTS).map_while(|part| with_greater(&example, part));
        let twins = [example.clone()].into_iter().chain(twins);
        let programs = Vec::from_iter(twins.map(|twin| compare(function, &example, &twin, at)));
        let first = &programs[0];
        (ownership::is_valid(api, first) && first.scope(api) == case.program.scope(api))
            .then_some(programs)
    };
    cases.iter().filter_map(comparing).collect()
}

/// The plainest calls by which a case makes a value of this type from numbers, and its position.
fn example(api: &Api, cases: &[Case], ty: TypeId) -> Option<(Program, usize)> {
    let made = |case: &Case| {
        let set_up = Program { calls: case.program.calls[..case.focus].to_vec() };
        let is_it = |at: &usize| ownership::type_of(api, &set_up, &Arg::Value(*at)) == Some(ty);
        let (at, mut example) = ((0..case.focus).rfind(is_it)?, Program::default());
        let at = edit::append(&mut example, &set_up, edit::history(api, &set_up, 1 << at), at);
        let is_fit = example.calls.len() <= MOST_CALLS
            && !case.failed.contains(&true)
            && !mocks::are_used(api, &example)
            && with_greater(&example, 0).is_some();
        is_fit.then_some((example, at))
    };
    let plainness = |it: &Program| (worth::blank_inputs(api, it).count(), it.cost(api));
    cases.iter().filter_map(made).min_by_key(|(example, _)| plainness(example))
}

fn compare(function: FunctionId, one: &Program, other: &Program, at: usize) -> Program {
    let mut program = one.clone();
    let twin = edit::append(&mut program, other, edit::Calls::MAX, at);
    program.calls.push(Call { function, args: vec![Arg::Value(at), Arg::Value(twin)] });
    program
}

/// With one added to a small number, which is counted from the last.
fn with_greater(program: &Program, part: usize) -> Option<Program> {
    let mut program = program.clone();
    let is_small = |it: &&mut Value| matches!(it, Value::Signed(..100) | Value::Unsigned(..100));
    match literals_mut(&mut program).into_iter().rev().filter(is_small).nth(part)? {
        Value::Signed(number) => *number += 1,
        Value::Unsigned(number) => *number += 1,
        _ => {}
    }
    Some(program)
}

/// The innermost parts of all its literals.
fn literals_mut(program: &mut Program) -> Vec<&mut Value> {
    fn leaves(value: &mut Value) -> Vec<&mut Value> {
        match value.parts().is_empty() {
            true => vec![value],
            false => value.parts_mut().iter_mut().flat_map(leaves).collect(),
        }
    }
    let args = program.calls.iter_mut().flat_map(|call| &mut call.args);
    args.flat_map(|arg| if let Arg::Literal(value) = arg { leaves(value) } else { Vec::new() })
        .collect()
}

fn results(case: &Case) -> impl Iterator<Item = &Value> {
    let own = case.checks.iter().filter(|check| check.call == case.focus);
    own.flat_map(|check| check.expected.leaves())
}

//! Lays a test out as the statements that each language spells in its own way.

use crate::finish::{Check, Transcript};
use crate::scenario::{Entry, stand_in_at};

pub enum Statement<'a> {
    Blank,
    /// Of a method of `cli`, which is named in snake case.
    Call(&'static str, Vec<Argument<'a>>),
    Run {
        arguments: Argument<'a>,
        is_first: bool,
    },
    Check(&'a Check),
}

pub enum Argument<'a> {
    Text(&'a str),
    Texts(Vec<&'a str>),
    Content(&'a [u8]),
    Number(u8),
}

/// Those that follow the making of `cli`.
pub fn statements(Transcript { scenario, checks, above, .. }: &Transcript) -> Vec<Statement<'_>> {
    use Argument::{Content, Number, Text, Texts};
    use Statement::{Blank, Call};
    let mut all = Vec::new();
    if !above.is_empty() {
        all.push(Call("require_none_above", vec![Texts(above.iter().map(|it| &**it).collect())]));
    }
    all.extend(scenario.files.iter().map(|(path, entry)| match entry {
        Entry::File(content) => Call("write", vec![Text(path), Content(content)]),
        Entry::Folder => Call("mkdir", vec![Text(path)]),
        Entry::Link(target) => Call("symlink", vec![Text(target), Text(path)]),
        Entry::StandIn(output, code) => {
            let name = stand_in_at(path).unwrap_or_default();
            Call("stand_in", vec![Text(name), Content(output.as_bytes()), Number(*code)])
        }
    }));
    let variables = scenario.variables.iter();
    all.extend(variables.map(|(name, value)| Call("setenv", vec![Text(name), Text(value)])));
    for (at, (step, checks)) in scenario.steps.iter().zip(checks).enumerate() {
        all.extend((!all.is_empty()).then_some(Blank));
        all.extend((!step.input.is_empty()).then(|| Call("stdin", vec![Content(&step.input)])));
        all.push(Statement::Run {
            arguments: Texts(step.arguments().collect()),
            is_first: at == 0,
        });
        all.extend(checks.iter().map(Statement::Check));
    }
    all
}

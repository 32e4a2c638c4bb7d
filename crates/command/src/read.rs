//! Reads the scenario of a written test, and disregards what it expects.
//!
//! In each language a test calls the same few methods of `cli`, with nothing but literals.

use testwright_lexer::{Grammar, Kind};

use crate::finish::Transcript;
use crate::scenario::{Entry, STAND_INS, Scenario, Step};

/// How a language spells tests of a program.
pub trait Syntax {
    fn grammar(&self) -> &'static Grammar;

    /// What a literal of text or bytes holds.
    fn unquote(&self, literal: &str) -> Option<Vec<u8>>;

    /// The name of a test, from words in snake case.
    fn name(&self, words: &str) -> String;

    /// The whole test under this name, without its helper.
    fn test(&self, name: &str, transcript: &Transcript) -> String;
}

/// `None` if it runs nothing.
pub fn read(syntax: &dyn Syntax, source: &str) -> Option<Scenario> {
    let tokens = syntax.grammar().tokens(source);
    let tokens =
        Vec::from_iter(tokens.filter(|(kind, ..)| !matches!(kind, Kind::Space | Kind::Comment)));
    let (mut scenario, mut input) = (Scenario::default(), Vec::new());
    for at in 0..tokens.len() {
        let [(.., "cli"), (.., "."), (.., method), rest @ ..] = &tokens[at..] else { continue };
        let arguments = arguments(syntax, rest)?;
        let text = |at: usize| String::from_utf8(arguments.get(at)?.clone()).ok();
        match *method {
            "write" => {
                drop(scenario.files.insert(text(0)?, Entry::File(arguments.get(1)?.clone())))
            }
            "mkdir" => drop(scenario.files.insert(text(0)?, Entry::Folder)),
            "symlink" => drop(scenario.files.insert(text(1)?, Entry::Link(text(0)?))),
            "stand_in" | "standIn" => {
                let stand_in = Entry::StandIn(text(1)?, text(2)?.parse().ok()?);
                scenario.files.insert(format!("{STAND_INS}{}", text(0)?), stand_in);
            }
            "setenv" => drop(scenario.variables.insert(text(0)?, text(1)?)),
            "stdin" => input = arguments.concat(),
            "run" => {
                let operands = (0..arguments.len()).map(text).collect::<Option<_>>()?;
                scenario.steps.push(Step {
                    operands,
                    input: std::mem::take(&mut input),
                    ..Step::default()
                });
            }
            _ => {}
        }
    }
    (!scenario.steps.is_empty()).then_some(scenario)
}

/// Those of the call whose bracket opens the tokens. The literals within one are joined.
fn arguments(syntax: &dyn Syntax, tokens: &[(Kind, usize, &str)]) -> Option<Vec<Vec<u8>>> {
    let (mut arguments, mut depth, mut is_open) = (Vec::<Vec<u8>>::new(), 0, false);
    for (kind, _, token) in tokens {
        match (kind, *token) {
            (_, "(") => depth += 1,
            (_, ")") => depth -= 1,
            (_, ",") if depth == 1 => is_open = false,
            (Kind::Text, literal) => {
                arguments.extend((!std::mem::replace(&mut is_open, true)).then(Vec::new));
                arguments.last_mut()?.extend(syntax.unquote(literal)?);
            }
            (Kind::Number, digits) if depth == 1 => arguments.push(digits.into()),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    Some(arguments)
}

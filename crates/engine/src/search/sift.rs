//! Spends time on bulk mutations of one text, where a harness has a sieve and where that pays.
//!
//! Each parameter has an account of time. Sifting draws on it, and each find pays in, so a parser
//! gets much and a function that only stores its text next to nothing.

use std::time::Instant;

use rand::seq::IteratorRandom;
use rustc_hash::FxHashMap;
use testwright_model::{Arg, FunctionId, Harness, HarnessError, Inputs, Program, Value};

use crate::literals::{Learned, Source};
use crate::{Context, Random, edit};

/// So many sifted inputs count as one execution in the effort after which a search gives up. They
/// take a little longer than that one, and give no hint about comparisons.
pub const INPUTS_PER_EXECUTION: u64 = 8;

/// The inputs of one request, for each variation that the program would get otherwise. An account
/// that has earned nothing gets the fewer.
const INPUTS_PER_VARIATION: usize = 64;
const PROBES_PER_VARIATION: usize = 4;

/// In seconds: what a find earns, what an empty account earns with each plan, and the debt with
/// which one starts.
const FIND: f64 = 8e-3;
const TRICKLE: f64 = 20e-6;
const OPENING_DEBT: f64 = 8.0 * TRICKLE;

/// The share of the time that sifting may take if every plan has a text. It shrinks with the share
/// of those that do, so that other functions are not starved.
const MOST_SHARE: f64 = 0.85;

#[derive(Default)]
pub struct Sifter {
    /// Seconds, for each function and position of a parameter.
    accounts: FxHashMap<(FunctionId, usize), f64>,
    plans: u64,
    plans_with_text: u64,
    /// Seconds.
    spent: f64,
    inputs: Inputs,
}

pub struct Harvest {
    pub executed: u64,
    /// The length of the texts in all those runs.
    pub text_bytes: u64,
    /// They still need the checks of any other proposal.
    pub suspects: Vec<Program>,
}

impl Sifter {
    /// Sifts variations of a program that has run, unless that is impossible or not due.
    pub fn sift(
        &mut self,
        context: &Context,
        harness: &mut dyn Harness,
        (program, variations): (&Program, usize),
        learned: &Learned,
        random: &mut Random,
    ) -> Result<Option<Harvest>, HarnessError> {
        // Where executions are what is counted, an ordinary one is worth more.
        let is_timed = !context.schedule.is_reproducible();
        let Some(sieve) = harness.sieve(program).filter(|_| is_timed) else { return Ok(None) };
        self.plans += 1;
        let texts = edit::literals(program).filter_map(|(call, index)| {
            Some((call, index, program.calls[call].args[index].literal()?.as_bytes()?))
        });
        let Some((call, index, original)) = texts.choose(random) else { return Ok(None) };
        self.plans_with_text += 1;
        let function = program.calls[call].function;
        let account = self.accounts.entry((function, index)).or_insert(-OPENING_DEBT);
        if *account < 0.0 {
            *account += TRICKLE;
            return Ok(None);
        }
        let share = MOST_SHARE * self.plans_with_text as f64 / self.plans as f64;
        if self.spent > share * context.schedule.elapsed().as_secs_f64() {
            return Ok(None);
        }

        let (api, started) = (context.api, Instant::now());
        let shape = &api[api.referent(api[function].params[index].ty)].shape;
        let factor = if *account > TRICKLE { INPUTS_PER_VARIATION } else { PROBES_PER_VARIATION };
        self.inputs.clear();
        // What the rest of the program does is then no find.
        self.inputs.push(original);
        let mut source = Source::new(context.literals, learned, random);
        source.vary(original, shape, factor * variations, &mut self.inputs);
        let sifted = sieve.sift(program, (call, index), &self.inputs)?;
        let seconds = started.elapsed().as_secs_f64();
        *account += FIND * sifted.finds as f64 - seconds;
        self.spent += seconds;

        let with_input = |position: &usize| {
            let (mut suspect, input) = (program.clone(), self.inputs.get(*position).to_vec());
            let literal = &mut suspect.calls[call].args[index];
            *literal = Arg::Literal(match literal.literal()? {
                Value::Text(_) => Value::Text(String::from_utf8(input).ok()?),
                _ => Value::Bytes(input),
            });
            Some(suspect)
        };
        let others = (text_bytes(program) - original.len()) * sifted.executed;
        Ok(Some(Harvest {
            executed: sifted.executed as u64,
            text_bytes: (others + self.inputs.bytes_before(sifted.executed)) as u64,
            suspects: sifted.suspects.iter().filter_map(with_input).collect(),
        }))
    }
}

/// The length of all texts and bytes that the program passes as whole arguments.
pub fn text_bytes(program: &Program) -> usize {
    let literals = program.calls.iter().flat_map(|call| &call.args).filter_map(Arg::literal);
    literals.filter_map(Value::as_bytes).map(<[u8]>::len).sum()
}

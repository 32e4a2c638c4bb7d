//! The `Harness` that the engine drives: it sends batches, and replaces processes that end.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use testwright_model::{
    Batch, Detail, End, FunctionId, Harness, HarnessError, MutantHarness, MutantId, Outcome,
    Program,
};
use testwright_sandbox::Confinement;

use super::process::{Answer, Memory, Process};
use super::protocol::{MOST_CALLS, NO_MUTANT, Reader, Writer, at};
use super::{Image, request, response};
use crate::Error;

pub struct Runner {
    image: Arc<Image>,
    confinement: Confinement,
    surroundings: u32,
    mutant: Option<MutantId>,
    memory: Memory,
    process: Option<Process>,
    request: Writer,
    /// For each region, the cost of the cheapest program that reached it.
    cheapest_regions: Vec<u32>,
    cheapest_panics: FxHashMap<(Option<FunctionId>, String), u32>,
}

impl Runner {
    pub fn start(image: Arc<Image>, confinement: Confinement) -> Result<Self, Error> {
        let memory = Memory::new(&image)?;
        Ok(Self {
            process: Some(Process::start(&image, &memory, confinement, 0)?),
            cheapest_regions: vec![u32::MAX; image.region_count],
            cheapest_panics: FxHashMap::default(),
            image,
            confinement,
            surroundings: 0,
            mutant: None,
            memory,
            request: Writer::default(),
        })
    }

    /// Serves one request. Returns whether the last program that it executed ended the process.
    fn exchange(&mut self, programs: &[Program], detail: Detail) -> Result<(Batch, bool), Error> {
        let sent = request::encode(&self.image.api, programs, &mut self.request);
        if sent == 0 {
            return Ok((only(End::OutOfMemory), false));
        }
        let (process, is_fresh) = match self.process.take() {
            Some(process) => (process, false),
            None => (
                Process::start(&self.image, &self.memory, self.confinement, self.surroundings)?,
                true,
            ),
        };
        self.memory.write(at::REQUEST, &self.request.0);
        self.memory.set(at::PROGRAMS, sent as u32);
        self.memory.set(at::DETAIL, request::detail_code(detail));
        self.memory.set(at::MUTANT, self.mutant.map_or(NO_MUTANT, |mutant| mutant.0));
        let answer = process.serve(detail == Detail::Patient);

        let batch = self.read_response(&programs[..sent], detail);
        let may_be_empty = match answer {
            Answer::Served => false,
            Answer::Retired => !is_fresh,
            Answer::Died(_) => true,
        };
        let Some(mut batch) = batch.filter(|batch| batch.executed > 0 || may_be_empty) else {
            let message = "overwrote memory that is not its own".to_owned();
            self.memory = Memory::new(&self.image)?;
            return Ok((only(End::Aborted { message }), true));
        };
        match answer {
            Answer::Served => self.process = Some(process),
            Answer::Died(end) if batch.executed < sent => {
                let outcome = self.fatal_outcome(&programs[batch.executed], end);
                batch.outcomes.push((batch.executed, outcome));
                batch.executed += 1;
                return Ok((batch, true));
            }
            Answer::Died(_) | Answer::Retired => {}
        }
        Ok((batch, false))
    }

    /// `None` if the response is corrupt.
    fn read_response(&mut self, programs: &[Program], detail: Detail) -> Option<Batch> {
        let (executed, length) =
            (self.memory.get(at::FINISHED), self.memory.get(at::RESPONSE_LENGTH));
        if executed > programs.len() || length > at::NOVELTY - at::RESPONSE {
            return None;
        }
        let bytes = self.memory.read(at::RESPONSE, length);
        let (mut reader, mut outcomes) = (Reader(&bytes), Vec::new());
        while !reader.0.is_empty() {
            let (position, outcome) =
                response::next_outcome(&mut reader, &self.image, programs, detail)?;
            // A process that is killed may have written one outcome more than it counted.
            if position < executed
                && (detail != Detail::Novel || self.is_novel(&programs[position], &outcome))
            {
                outcomes.push((position, outcome));
            }
        }
        Some(Batch { executed, outcomes })
    }

    /// The harness has already held back the programs that are nothing new for any block.
    fn is_novel(&mut self, program: &Program, outcome: &Outcome) -> bool {
        let cost = program.cost(&self.image.api);
        let lower = |cheapest: &mut u32| cost < std::mem::replace(cheapest, cost.min(*cheapest));
        match &outcome.end {
            End::Completed | End::Stopped => {
                let mut is_novel = !outcome.hints.is_empty();
                for region in &outcome.regions {
                    is_novel |= lower(&mut self.cheapest_regions[region.index()]);
                }
                is_novel
            }
            End::Panicked { location, .. } => {
                let function = program.calls.get(outcome.calls.len()).map(|call| call.function);
                lower(self.cheapest_panics.entry((function, location.clone())).or_insert(u32::MAX))
            }
            _ => true,
        }
    }

    fn fatal_outcome(&self, program: &Program, end: End) -> Outcome {
        let returned = self.memory.get(at::RETURNED).min(program.calls.len()).min(MOST_CALLS);
        let failures = self.memory.read(at::FAILED, returned).into_iter();
        let calls = failures.map(|failed| response::bare_call(failed != 0)).collect();
        Outcome { end, calls, ..Outcome::default() }
    }
}

impl Harness for Runner {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let mut whole = Batch::default();
        while whole.executed < programs.len() {
            let exchanged = self.exchange(&programs[whole.executed..], detail);
            let (batch, died) = exchanged.map_err(|error| HarnessError(error.to_string()))?;
            let outcomes = batch.outcomes.into_iter();
            whole.outcomes.extend(outcomes.map(|(at, outcome)| (whole.executed + at, outcome)));
            whole.executed += batch.executed;
            if died {
                break;
            }
        }
        Ok(whole)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        (self.process, self.surroundings) = (None, surroundings);
        Ok(())
    }
}

impl MutantHarness for Runner {
    fn switch(&mut self, mutant: Option<MutantId>) {
        self.mutant = mutant;
    }
}

/// A batch in which only the first program ran.
fn only(end: End) -> Batch {
    Batch { executed: 1, outcomes: vec![(0, Outcome { end, ..Outcome::default() })] }
}

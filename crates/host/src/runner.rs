//! The `Harness` that the engine drives: it sends batches, and replaces processes that end.

use std::sync::Arc;

use testwright_model::{
    Batch, Detail, End, Harness, HarnessError, Inputs, MutantHarness, MutantId, Outcome, Program,
    Sieve, Sifted,
};
use testwright_sandbox::Confinement;
use testwright_target_common::Error;

use crate::ledger::Ledger;
use crate::memory::Memory;
use crate::message::{Reader, Writer};
use crate::process::{Answer, Process};
use crate::protocol::{at, detail, limit, mutant};
use crate::{Image, request, response};

pub struct Runner {
    image: Arc<dyn Image>,
    confinement: Confinement,
    surroundings: u32,
    /// How many programs have run under [`Detail::Varied`].
    variations: u32,
    mutant: Option<MutantId>,
    memory: Memory,
    process: Option<Process>,
    /// The one that sifts. The two share the memory, and take turns.
    sifter: Option<Process>,
    request: Writer,
    ledger: Ledger,
}

impl Runner {
    /// Starts a process of its own, with nothing seen yet and no mutant on.
    pub fn start(image: Arc<dyn Image>, confinement: Confinement) -> Result<Self, Error> {
        let memory = Memory::new(image.description())?;
        Ok(Self {
            process: Some(Process::start(&image, &memory, confinement, 0)?),
            sifter: None,
            ledger: Ledger::new(image.description().region_count),
            image,
            confinement,
            surroundings: 0,
            variations: 0,
            mutant: None,
            memory,
            request: Writer::default(),
        })
    }

    /// Writes so far before the end of the image's room, which a target and its runtime may share.
    pub fn write_tail(&self, distance: usize, bytes: &[u8]) {
        self.memory.write(self.image.description().memory_size() - distance, bytes);
    }

    pub fn read_tail(&self, distance: usize, length: usize) -> Vec<u8> {
        self.memory.read(self.image.description().memory_size() - distance, length)
    }

    fn run_until_death(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, Error> {
        let mut whole = Batch::default();
        while whole.executed < programs.len() {
            let (batch, died) = self.exchange(&programs[whole.executed..], detail)?;
            let outcomes = batch.outcomes.into_iter();
            whole.outcomes.extend(outcomes.map(|(at, outcome)| (whole.executed + at, outcome)));
            whole.executed += batch.executed;
            self.variations += if detail == Detail::Varied { batch.executed as u32 } else { 0 };
            if died {
                break;
            }
        }
        Ok(whole)
    }

    /// Serves one request. Returns whether the last program that it executed ends the batch.
    fn exchange(&mut self, programs: &[Program], detail: Detail) -> Result<(Batch, bool), Error> {
        let sent = request::encode(&self.image.description().api, programs, &mut self.request);
        if sent == 0 {
            return Ok((only(End::OutOfMemory), false));
        }
        let is_fresh = self.process.is_none();
        let (process, answer) = self.send(sent, request::detail_code(detail))?;

        let batch = self.read_response(&programs[..sent], detail);
        let may_be_empty = match answer {
            Answer::Served => false,
            Answer::Retired => !is_fresh,
            Answer::Died(_) => true,
        };
        let Some(mut batch) = batch.filter(|batch| batch.executed > 0 || may_be_empty) else {
            let message = "overwrote memory that is not its own".to_owned();
            self.replace_memory()?;
            return Ok((only(End::Aborted { message }), true));
        };
        if self.image.description().survives_denials {
            name_denial(&mut batch, process.take_denial());
        }
        if let Answer::Served = answer {
            self.process = Some(process);
            // A runtime that has waited in vain stops there, so that the caller can think again.
            let last = batch.outcomes.last().filter(|(at, _)| at + 1 == batch.executed);
            let has_hung = last.is_some_and(|(_, it)| matches!(it.end, End::Hung { .. }));
            let is_cut = has_hung && batch.executed < sent;
            return Ok((batch, is_cut));
        }
        process.clear_away();
        if let Answer::Died(end) = answer
            && batch.executed < sent
        {
            let outcome = self.fatal_outcome(&programs[batch.executed], end);
            batch.outcomes.push((batch.executed, outcome));
            batch.executed += 1;
            return Ok((batch, true));
        }
        Ok((batch, false))
    }

    /// Has a process serve the encoded request, which holds so many programs.
    fn send(&mut self, count: usize, code: u32) -> Result<(Process, Answer), Error> {
        let running = if code == detail::SIFT { &mut self.sifter } else { &mut self.process };
        let process = match running.take() {
            Some(process) => process,
            None => Process::start(&self.image, &self.memory, self.confinement, self.surroundings)?,
        };
        self.memory.write(at::REQUEST, &self.request.0);
        self.memory.set(at::PROGRAMS, count as u32);
        self.memory.set(at::DETAIL, code);
        self.memory.set(at::VARIATION, self.variations + 1);
        self.memory.set(at::MUTANT, self.mutant.map_or(mutant::NONE, |mutant| mutant.0));
        let answer = process.serve(code == detail::PATIENT);
        Ok((process, answer))
    }

    /// How many of the programs have ended, and the response. `None` if either is impossible.
    fn receive(&self, sent: usize) -> Option<(usize, Vec<u8>)> {
        let (executed, length) =
            (self.memory.get(at::FINISHED), self.memory.get(at::RESPONSE_LENGTH));
        let is_possible = executed <= sent && length <= at::NOVELTY - at::RESPONSE;
        is_possible.then(|| (executed, self.memory.read(at::RESPONSE, length)))
    }

    fn replace_memory(&mut self) -> Result<(), Error> {
        (self.process, self.sifter) = (None, None);
        self.memory = Memory::new(self.image.description())?;
        Ok(())
    }

    /// Serves the encoded request to sift so many inputs.
    fn exchange_inputs(&mut self, sent: usize) -> Result<Sifted, Error> {
        let (process, answer) = self.send(sent, detail::SIFT)?;
        let read =
            |(executed, bytes): (_, Vec<_>)| response::sifted(Reader(&bytes), sent, executed);
        let Some(mut sifted) = self.receive(sent).and_then(read) else {
            self.replace_memory()?;
            return Ok(Sifted::default());
        };
        match answer {
            Answer::Served => self.sifter = Some(process),
            Answer::Died(_) | Answer::Retired => process.clear_away(),
        }
        if matches!(answer, Answer::Died(_)) && sifted.executed < sent {
            sifted.suspects.push(sifted.executed);
            sifted.executed += 1;
        }
        Ok(sifted)
    }

    /// `None` if the response is corrupt.
    fn read_response(&mut self, programs: &[Program], detail: Detail) -> Option<Batch> {
        let (executed, bytes) = self.receive(programs.len())?;
        let (mut reader, mut outcomes) = (Reader(&bytes), Vec::new());
        while !reader.0.is_empty() {
            let (position, outcome) =
                response::next_outcome(&mut reader, &*self.image, programs, detail)?;
            // A process that is killed may have written one outcome more than it counted.
            if position < executed
                && (detail != Detail::Novel || self.is_novel(&programs[position], &outcome))
            {
                outcomes.push((position, outcome));
            }
        }
        Some(Batch { executed, outcomes })
    }

    fn is_novel(&mut self, program: &Program, outcome: &Outcome) -> bool {
        self.ledger.enter(program, program.cost(&self.image.description().api), outcome)
    }

    fn fatal_outcome(&self, program: &Program, end: End) -> Outcome {
        let returned = self.memory.get(at::RETURNED).min(program.calls.len()).min(limit::CALLS);
        let failures = self.memory.read(at::FAILED, returned).into_iter();
        let calls = failures.map(|failed| response::bare_call(failed != 0)).collect();
        Outcome { end, calls, ..Outcome::default() }
    }
}

impl Harness for Runner {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        self.run_until_death(programs, detail).map_err(|error| HarnessError(error.to_string()))
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.process.take_if(|_| !self.image.description().changes_surroundings);
        (self.sifter, self.surroundings) = (None, surroundings);
        self.memory.set(at::SURROUNDINGS, surroundings);
        Ok(())
    }

    fn restart_cost(&self) -> u64 {
        self.image.description().restart_cost
    }

    fn sieve(&mut self, _: &Program) -> Option<&mut dyn Sieve> {
        if self.image.description().sifts { Some(self) } else { None }
    }
}

impl Sieve for Runner {
    fn sift(
        &mut self,
        program: &Program,
        place: (usize, usize),
        inputs: &Inputs,
    ) -> Result<Sifted, HarnessError> {
        let api = &self.image.description().api;
        match request::encode_inputs(api, program, place, inputs, &mut self.request) {
            0 => Ok(Sifted::default()),
            sent => self.exchange_inputs(sent).map_err(|error| HarnessError(error.to_string())),
        }
    }
}

impl MutantHarness for Runner {
    fn switch(&mut self, mutant: Option<MutantId>) {
        self.mutant = mutant;
    }
}

/// A runtime knows only that the sandbox has denied something, and ends its response there.
fn name_denial(batch: &mut Batch, latest: Option<String>) {
    if let Some((_, Outcome { end: End::Denied { effect }, .. })) = batch.outcomes.last_mut()
        && effect.is_empty()
    {
        *effect = latest.unwrap_or_default();
    }
}

/// A batch in which only the first program ran.
fn only(end: End) -> Batch {
    Batch { executed: 1, outcomes: vec![(0, Outcome { end, ..Outcome::default() })] }
}

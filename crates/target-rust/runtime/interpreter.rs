//! Serves requests: runs each program, and answers with the outcomes that are wanted.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::comparisons::{self, Mode};
use crate::conventions::probe;
use crate::counters::Counters;
use crate::frame::{fitting, Argument, Mismatch, Place};
use crate::guards::{self, Panic};
use crate::novelty::Novelty;
use crate::protocol::{argument, at, descriptor, detail, end, limit, room, Reader, Writer};
use crate::sieve::Sieve;
use crate::{memory, mutants, surroundings, system, unhook, Frame, View};

/// Generated functions, each with the index of its function or type in the model.
pub type Table<T> = &'static [(u32, fn(&mut T))];

pub struct Tables {
    pub thunks: Table<Frame>,
    pub decoders: Table<Frame>,
    pub viewers: Table<View>,
}

const RESPONSE_SIZE: usize = at::NOVELTY - at::RESPONSE;

/// Telling the last call's blocks from those of earlier calls takes a second look at the
/// counters, so only one in this many programs gets it.
const CALLER_SAMPLING: u32 = 8;

/// Slow inputs gain nothing from sifting, and should not hold up the search.
const MOST_SIFTING_TICKS: u32 = 2;

/// The harness's `main`. It ends when testwright closes the pipe.
pub fn serve(scopes: &[Tables]) -> ! {
    memory::attach();
    surroundings::install(memory::get(at::SURROUNDINGS));
    comparisons::prepare();
    let mut interpreter = Interpreter::new(scopes);
    guards::install();
    // SAFETY: testwright passed these descriptors, and nothing else in the process knows them.
    let (mut requests, mut responses) = unsafe {
        (File::from_raw_fd(descriptor::REQUESTS), File::from_raw_fd(descriptor::RESPONSES))
    };
    while responses.write_all(&[0]).is_ok() && requests.read_exact(&mut [0]).is_ok() {
        interpreter.serve_request();
    }
    guards::retire()
}

struct Interpreter {
    thunks: Vec<Option<fn(&mut Frame)>>,
    frame: Frame,
    view: View,
    counters: Counters,
    novelty: Novelty,
    sieve: Sieve,
    detail: u32,
    mode: Mode,
    is_traced: bool,
    fuel: i64,
    /// A literal is being built, so a panic is not the subject's.
    decoding: bool,
    calls: Vec<Returned>,
    /// The calls' part of the outcome.
    records: Writer,
    /// The class of the last call's result, once it has returned.
    class: Option<u32>,
    /// The blocks in `ran_before` are those that ran before the last call.
    knows_caller: bool,
    ran_before: Vec<(u32, u32)>,
    ran: Vec<(u32, u32)>,
    outcome: Writer,
}

struct Returned {
    function: u32,
    failed: bool,
    slot: Option<usize>,
}

enum End {
    Completed,
    Stopped,
    Mismatched,
    Panicked(Panic),
}

impl Interpreter {
    fn new(scopes: &[Tables]) -> Self {
        let mut counters = Counters::new();
        counters.collect(&mut Vec::new());
        counters.reset();
        Self {
            thunks: by_index(scopes.iter().map(|scope| scope.thunks)),
            frame: Frame::new(by_index(scopes.iter().map(|scope| scope.decoders))),
            view: View::new(by_index(scopes.iter().map(|scope| scope.viewers))),
            novelty: Novelty::new(counters.end, counters.blocks),
            sieve: Sieve::new(&counters),
            counters,
            detail: detail::NOVEL,
            mode: Mode::Off,
            is_traced: memory::get(at::TRACED) != 0,
            fuel: 0,
            decoding: false,
            calls: Vec::new(),
            records: Writer::default(),
            class: None,
            knows_caller: false,
            ran_before: Vec::new(),
            ran: Vec::new(),
            outcome: Writer::default(),
        }
    }

    fn serve_request(&mut self) {
        self.detail = memory::get(at::DETAIL);
        mutants::switch(memory::get(at::MUTANT));
        // SAFETY: testwright leaves the request alone until it has the answer.
        let mut request = Reader(unsafe { memory::slice(at::REQUEST, at::RESPONSE - at::REQUEST) });
        self.mode = match self.detail {
            detail::NOVEL => Mode::Measure,
            detail::COMPARISONS | detail::VARIED => Mode::Log,
            detail::REGIONS | detail::VALUES | detail::PATIENT => Mode::Off,
            detail::DIGESTS | detail::WHOLE | detail::SIFT => Mode::Off,
            _ => guards::retire(),
        };
        if self.detail == detail::SIFT {
            return self.sift(request);
        }
        let mut written = 0;
        for position in 0..memory::get(at::PROGRAMS) {
            self.frame.input = Reader(request.bytes().unwrap_or_default());
            if self.run_program(position) {
                memory::write(at::RESPONSE + written, &self.outcome.0);
                written += self.outcome.0.len();
                memory::set(at::RESPONSE_LENGTH, written as u32);
            }
            finish(position);
            if written > RESPONSE_SIZE / 2 {
                break;
            }
        }
    }

    fn sift(&mut self, mut request: Reader<'static>) {
        let [before, after] = [(); 2].map(|()| request.bytes().unwrap_or_default());
        let (mut program, count) = (Writer(before.to_vec()), memory::get(at::PROGRAMS));
        let (mut group, mut ticks, mut panics) = (0, 0, Vec::new());
        unhook::unhook();
        self.sieve.begin_request();
        for position in 0..count {
            program.0.truncate(before.len());
            program.bytes(request.bytes().unwrap_or_default());
            program.raw(after);
            // SAFETY: literals are copied out of it, and it is not read after this run.
            self.frame.input = Reader(unsafe { &*(&program.0[..] as *const [u8]) });
            self.frame.input.word();
            if let (End::Panicked(Panic { file, line, .. }), _) = self.execute(position) {
                self.sieve.discard_run(&self.counters);
                let place = (file, line);
                if !panics.contains(&place) {
                    panics.push(place);
                    suspect(position, false);
                }
            } else if self.sieve.end_run(&self.counters) {
                suspect(position, true);
            }

            ticks += guards::ticks();
            let is_last =
                position + 1 == count || ticks >= MOST_SIFTING_TICKS || guards::has_threads();
            if is_last || position + 1 - group >= self.sieve.group_size(group) {
                if self.sieve.end_group(&mut self.counters, &self.novelty) {
                    (group..=position).for_each(|member| suspect(member, false));
                }
                group = position + 1;
            }
            finish(position);
            if is_last {
                break;
            }
        }
        self.frame.input = Reader(&[]);
    }

    /// Returns whether the outcome is wanted, and so stands in `self.outcome`.
    fn run_program(&mut self, position: u32) -> bool {
        let cost = self.frame.input.word().unwrap_or_default();
        let (end, steps) = self.execute(position);
        let mut is_wanted = true;
        if self.detail == detail::NOVEL {
            match end {
                End::Completed | End::Stopped => is_wanted = self.is_novel(cost),
                _ => comparisons::undo_improvements(),
            }
        }
        if is_wanted {
            self.counters.collect(&mut self.ran);
            self.write_outcome(position, &end, steps);
        }
        self.counters.reset();
        is_wanted
    }

    /// Runs the calls that come next in the frame's input, and gives their end and their steps.
    fn execute(&mut self, position: u32) -> (End, u64) {
        let allowance = guards::begin_program(self.detail == detail::PATIENT);
        let is_varied = self.detail == detail::VARIED;
        surroundings::begin_program(if is_varied {
            memory::get(at::VARIATION) + position
        } else {
            0
        });
        mutants::forget_touches();
        self.fuel = allowance;
        self.calls.clear();
        self.records.0.clear();
        self.novelty.hints.clear();
        (self.class, self.knows_caller) = (None, false);

        let mut end = self.guarded(|this| this.run_calls(position));
        while let End::Panicked(panic) = self.guarded(Self::drop_values) {
            if matches!(end, End::Completed | End::Stopped) {
                end = End::Panicked(panic);
            }
        }
        (end, (allowance - self.fuel) as u64)
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> End) -> End {
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.leave_subject();
        let decoding = std::mem::take(&mut self.decoding);
        result.unwrap_or_else(|payload| {
            let panic = guards::caught(&*payload);
            match payload.is::<Mismatch>() {
                true => End::Mismatched,
                false if decoding => End::Stopped,
                false => End::Panicked(panic),
            }
        })
    }

    fn enter_subject(&self) {
        guards::enter(self.fuel, self.mode);
    }

    fn leave_subject(&mut self) {
        self.fuel = guards::leave().unwrap_or(self.fuel);
        // The subject may remember the refusal, and so hide the attempt from later programs.
        if memory::get(at::DENIED) != 0 {
            guards::retire();
        }
        if self.fuel < 0 {
            guards::hang();
        }
    }

    fn run_calls(&mut self, position: u32) -> End {
        let count =
            fitting(self.frame.input.word().filter(|count| *count as usize <= limit::CALLS));
        for index in 0..count {
            let [function, value_type, error_type] = [(); 3].map(|()| self.word());
            self.probe(probe::BEGIN, index);
            if !self.bind_arguments() {
                return End::Stopped;
            }
            self.probe(probe::BEFORE, index);
            let wants_hints = index + 1 == count && self.detail == detail::NOVEL;
            if wants_hints && position % CALLER_SAMPLING == 0 {
                self.knows_caller = true;
                self.counters.collect(&mut self.ran_before);
            }

            let thunk = fitting(self.thunks.get(function as usize).copied().flatten());
            (self.frame.given, self.frame.failed) = (None, false);
            self.enter_subject();
            thunk(&mut self.frame);
            self.leave_subject();
            self.probe(probe::AFTER, index);
            self.probe(probe::RESULT, index);

            let Frame { given: slot, failed, .. } = self.frame;
            self.calls.push(Returned { function, failed, slot });
            memory::write(at::FAILED + index as usize, &[u8::from(failed)]);
            memory::set(at::RETURNED, index + 1);
            self.observe(if failed { error_type } else { value_type }, wants_hints);
        }
        End::Completed
    }

    #[inline(always)]
    fn probe(&self, kind: i64, call: u32) {
        if !self.is_traced {
            return;
        }
        let slots: Vec<usize> = match kind {
            probe::BEFORE | probe::AFTER => self.frame.arguments.iter().map(|it| it.slot).collect(),
            probe::RESULT => self.frame.given.filter(|_| !self.frame.failed).into_iter().collect(),
            _ => vec![usize::MAX],
        };
        for (position, slot) in slots.into_iter().enumerate() {
            let (address, size) = self.frame.extent(slot);
            // SAFETY: only the interpreter gets this call, and it touches no more than the value.
            unsafe { system::__real_syscall(kind, u64::from(call), position, address, size) };
        }
    }

    fn word(&mut self) -> u32 {
        fitting(self.frame.input.word())
    }

    /// Returns false if an earlier call did not give what is needed.
    fn bind_arguments(&mut self) -> bool {
        self.frame.arguments.clear();
        self.decoding = true;
        for _ in 0..self.word() {
            let (source, ty) = (fitting(self.frame.input.byte()), self.word());
            let slot = if source == argument::LITERAL {
                self.frame.decode(ty)
            } else {
                let position = self.word() as usize;
                let call = fitting(self.calls.get(position));
                match (source, call.failed) {
                    (argument::VALUE, false) | (argument::ERROR, true) => fitting(call.slot),
                    _ => return false,
                }
            };
            self.frame.arguments.push(Argument { slot, ty, changed: None });
        }
        self.decoding = false;
        true
    }

    /// Records the call that just returned, whose payload has type `ty`.
    fn observe(&mut self, ty: u32, classify: bool) {
        let payload = self.frame.given.map(|slot| self.frame.place(slot));
        self.records.byte(u8::from(self.frame.failed));
        if classify {
            self.class = Some(payload.map_or(0, |place| self.view.classify(ty, place)));
        }
        if self.has_values() {
            self.record(ty, payload);
            let changed = self.frame.arguments.iter().filter(|it| it.changed.is_some());
            self.records.word(changed.count() as u32);
            for position in 0..self.frame.arguments.len() {
                if let Argument { ty, changed: Some(place), .. } = self.frame.arguments[position] {
                    self.records.word(position as u32);
                    self.record(ty, Some(place));
                }
            }
        }
    }

    fn has_values(&self) -> bool {
        matches!(self.detail, detail::VALUES | detail::VARIED | detail::DIGESTS | detail::WHOLE)
    }

    fn record(&mut self, ty: u32, place: Option<Place>) {
        let has_room = self.records.0.len() < limit::RECORDED_BYTES;
        self.records.raw(match self.detail {
            detail::VALUES | detail::VARIED => self.view.record(ty, place.filter(|_| has_room)),
            _ if !has_room => self.view.record_all(ty, place, room::LEAST),
            detail::DIGESTS => self.view.record_all(ty, place, room::DIGESTS),
            _ => self.view.record_all(ty, place, room::WHOLE),
        });
    }

    /// Results go first, because any of them may borrow any literal.
    fn drop_values(&mut self) -> End {
        self.enter_subject();
        for slot in self.calls.iter().rev().filter_map(|call| call.slot) {
            self.frame.destroy(slot);
        }
        self.frame.destroy_all();
        crate::world::end();
        End::Completed
    }

    fn is_novel(&mut self, cost: u32) -> bool {
        match self.knows_caller {
            true => self.counters.collect(&mut self.ran),
            false => self.counters.collect_unseen(cost, &mut self.ran),
        }
        let cheaper = self.novelty.note_blocks(&self.ran, cost);
        comparisons::keep_improvements(&mut self.novelty.hints);
        if let (Some(class), Some(last)) = (self.class, self.calls.last()) {
            self.novelty.note_result(last.function, last.failed, class);
            if self.knows_caller {
                self.novelty.note_caller(last.function, last.failed, &self.ran, &self.ran_before);
            }
        }
        cheaper || !self.novelty.hints.is_empty()
    }

    fn write_outcome(&mut self, position: u32, end: &End, steps: u64) {
        let has_values = self.has_values();
        let out = &mut self.outcome;
        out.0.clear();
        out.word(position);
        match end {
            End::Completed => out.byte(end::COMPLETED),
            End::Stopped => out.byte(end::STOPPED),
            End::Mismatched => out.byte(end::MISMATCHED),
            End::Panicked(panic) => {
                out.byte(end::PANICKED);
                out.bytes(b"");
                out.byte(1);
                out.bytes(panic.message.as_bytes());
                out.bytes(panic.file.as_bytes());
                out.word(panic.line);
            }
        }
        out.raw(&steps.to_le_bytes());
        out.word(self.calls.len() as u32);
        out.raw(&self.records.0);
        out.word(self.ran.len() as u32);
        self.ran.iter().for_each(|(block, _)| out.word(*block));
        out.word(self.novelty.hints.len() as u32);
        for (goal, distance) in &self.novelty.hints {
            out.word(*goal);
            out.byte(*distance);
        }
        if matches!(self.detail, detail::COMPARISONS | detail::VARIED) {
            comparisons::report(out)
        } else {
            out.word(0)
        }
        mutants::report(out);
        if has_values {
            // A test can put back neither a static nor a variable, so none is listed.
            (0..3).for_each(|_| out.word(0));
            out.byte(0);
            out.word(surroundings::sources());
        }
    }
}

/// Counts the program as ended. A thread that it has left ends the process.
fn finish(position: u32) {
    memory::set(at::RETURNED, 0);
    memory::set(at::FINISHED, position + 1);
    if guards::has_threads() {
        guards::retire();
    }
}

/// Adds a sifted input to the response.
#[cold]
fn suspect(position: u32, is_find: bool) {
    let (written, [a, b, c, d]) = (memory::get(at::RESPONSE_LENGTH), position.to_le_bytes());
    if written as usize + 5 <= RESPONSE_SIZE {
        memory::write(at::RESPONSE + written as usize, &[a, b, c, d, u8::from(is_find)]);
        memory::set(at::RESPONSE_LENGTH, written + 5);
    }
}

fn by_index<T: 'static>(tables: impl Iterator<Item = Table<T>>) -> Vec<Option<fn(&mut T)>> {
    let mut functions = Vec::new();
    for &(index, function) in tables.flatten() {
        functions.resize(functions.len().max(index as usize + 1), None);
        functions[index as usize] = Some(function);
    }
    functions
}

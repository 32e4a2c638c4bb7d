//! Runs programs in a JVM whose classes keep terms beside their values, and reads its record.
//!
//! Both the request and the record are words of 64 bits at the end of the shared memory, behind a
//! header: the length of the record, whether it is partial, and its steps.
//!
//! | first word | the rest of the entry |
//! |---|---|
//! | `I` | an input: call, argument, type, term, and a list for its path |
//! | `B` | a branch: site, call, constraint, whether through floats, and a list of sides, each a number, a term and a region |
//! | `[`, `]` | a cell and its term, before or after the watched call |
//! | any other | a term: its width and three operands |

use std::sync::Arc;

use testwright_host::Runner;
use testwright_model::{End, Harness, Mode, Span, TypeId};
use testwright_solver::{Operation, Term, Terms};
use testwright_trace::{Branch, Input, Owner, Request, Side, Trace, Watched};

use super::Classes;

/// As the runtime's `Trace` has them.
pub const BYTES: usize = 8 << 20;
const HEADER_WORDS: usize = 3;

/// Stands for a call, an argument, a list or a region that is not there.
const NONE: u64 = u64::MAX;

/// What a hook and a whole request cost, in the engine's steps.
const STEPS_OF_A_HOOK: u64 = 10;
const STEPS_OF_A_REQUEST: u64 = 20_000;

pub struct Tracer {
    pub(super) classes: Arc<Classes>,
    pub(super) runner: Runner,
}

struct Record<'a> {
    words: std::vec::IntoIter<u64>,
    regions: &'a [Span],
    focus: &'a Span,
    nodes: Vec<Term>,
    trace: Trace,
}

impl testwright_trace::Tracer for Tracer {
    fn trace(&mut self, request: &Request, terms: &mut Terms) -> Trace {
        self.run(request, terms)
            .unwrap_or_else(|why| Trace { given_up: Some(why), ..Trace::default() })
    }
}

impl Tracer {
    fn run(&mut self, request: &Request, terms: &mut Terms) -> Result<Trace, String> {
        let regions = &self.classes.module.regions().map_err(|it| it.to_string())?.spans;
        let words = self.encode(request, regions);
        self.runner
            .write_tail(BYTES, &Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())));
        let batch = self.runner.run(std::slice::from_ref(request.program), request.detail);
        let (_, outcome) = batch.map_err(|it| it.to_string())?.outcomes.pop().unwrap_or_default();

        let read = |count: usize| {
            let bytes = self.runner.read_tail(BYTES, count.min(BYTES / 8) * 8);
            Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)))
        };
        let header = read(HEADER_WORDS);
        let words = read(HEADER_WORDS.max(header[0] as usize)).split_off(HEADER_WORDS).into_iter();
        let given_up = match &outcome.end {
            End::Completed | End::Stopped | End::Mismatched | End::Panicked(_) => None,
            End::Denied { .. } => Some("it has an effect that is denied"),
            End::Hung { .. } | End::OutOfMemory => Some("it takes too much time or memory"),
            End::Aborted { .. } => Some("it ends the process"),
        };
        let trace = Trace {
            given_up: given_up.map(str::to_owned),
            outcome,
            is_partial: header[1] != 0,
            steps: STEPS_OF_A_REQUEST + STEPS_OF_A_HOOK * header[2],
            ..Trace::default()
        };
        let mut record = Record { words, regions, focus: request.focus, nodes: Vec::new(), trace };
        while let Some(kind) = record.words.next() {
            record.read(kind as u8, terms).ok_or("its record is corrupt")?;
        }
        Ok(record.trace)
    }

    /// After an empty header: the watched call, its argument that is watched before and after it,
    /// the values of loosened cells, and the regions in focus.
    fn encode(&self, request: &Request, regions: &[Span]) -> Vec<u64> {
        let mut words = vec![0; HEADER_WORDS];
        let word = |position: Option<usize>| position.map_or(NONE, |it| it as u64);
        match request.object {
            Some(Watched { call, argument, loosened }) => {
                let function = &self.classes.description.api[request.program.calls[call].function];
                let changed = argument.filter(|at| function.params[*at].mode == Mode::Exclusive);
                words
                    .extend([Some(call), argument, changed, loosened.map(|it| it.len())].map(word));
                words.extend(loosened.into_iter().flatten().flat_map(|it| [*it.0, *it.1 as u64]));
            }
            None => words.extend([NONE; 4]),
        }
        let within = (0..).zip(regions).filter(|(_, span)| request.focus.contains(span));
        let within = Vec::from_iter(within.map(|(region, _)| region));
        [words, vec![within.len() as u64], within].concat()
    }
}

impl Record<'_> {
    fn read(&mut self, kind: u8, terms: &mut Terms) -> Option<()> {
        match kind {
            b'I' => {
                let [call, argument, ty] = self.take()?.map(|it| it as usize);
                let (variable, [length]) = (self.term()?, self.take()?);
                let path =
                    self.words.by_ref().take(length as usize).map(|it| it as usize).collect();
                self.trace.inputs.push(Input {
                    call,
                    argument,
                    path,
                    ty: TypeId::new(ty),
                    variable,
                });
            }
            b'B' => self.read_branch()?,
            b'[' | b']' => {
                let ([cell], term) = (self.take()?, self.term()?);
                let Trace { before, after, .. } = &mut self.trace;
                if kind == b'[' { before } else { after }.insert(cell, term);
            }
            symbol => {
                let node = self.read_node(symbol, terms)?;
                self.nodes.push(node);
            }
        }
        Some(())
    }

    fn read_branch(&mut self) -> Option<()> {
        let ([site, call], constraint, [floats, count]) =
            (self.take()?, self.term()?, self.take()?);
        let (mut sides, mut owner) =
            (Vec::new(), if site == 0 { Owner::Tracer } else { Owner::Library });
        for _ in 0..count {
            let ([number], condition, [region]) = (self.take()?, self.term()?, self.take()?);
            let span = self.regions.get(region as usize);
            let place = span.filter(|it| self.focus.contains(it)).map(|it| (it.line, it.column));
            if sides.is_empty() && span.is_some() {
                owner = place.map_or(Owner::Subject, Owner::Focus);
            }
            let leads_to = Vec::from_iter(place);
            sides.push(Side { number: number as u32, condition, is_fatal: false, leads_to });
        }
        let others = sides.split_off(sides.len().min(1));
        let (call, through_floats, taken) = (call as usize, floats != 0, sides.pop()?);
        self.trace.branches.push(Branch {
            site,
            call,
            owner,
            constraint,
            through_floats,
            taken,
            others,
        });
        Some(())
    }

    fn read_node(&mut self, symbol: u8, terms: &mut Terms) -> Option<Term> {
        let [width, first, second, third] = self.take()?;
        let (width, node) = (width as u8, |at: u64| self.nodes.get(at as usize).copied());
        Some(match symbol {
            b'c' => terms.constant(width, first.into()),
            b'v' => {
                self.trace.values.insert(first, second.into());
                terms.variable(width, first)
            }
            b'?' => terms.choice(node(first)?, node(second)?, node(third)?),
            b's' | b'z' => terms.resize(node(first)?, width, symbol == b's'),
            b',' => terms.concat(node(first)?, node(second)?),
            _ => terms.binary(operation(symbol)?, node(first)?, node(second)?),
        })
    }

    fn term(&mut self) -> Option<Term> {
        self.nodes.get(self.words.next()? as usize).copied()
    }

    fn take<const N: usize>(&mut self) -> Option<[u64; N]> {
        Vec::from_iter(self.words.by_ref().take(N)).try_into().ok()
    }
}

fn operation(symbol: u8) -> Option<Operation> {
    Some(match symbol {
        b'+' => Operation::Add,
        b'-' => Operation::Subtract,
        b'*' => Operation::Multiply,
        b'/' => Operation::SignedDivide,
        b'%' => Operation::SignedRemainder,
        b'&' => Operation::And,
        b'|' => Operation::Or,
        b'^' => Operation::Xor,
        b'<' => Operation::ShiftLeft,
        b'>' => Operation::SignedShiftRight,
        b'u' => Operation::ShiftRight,
        b'=' => Operation::Equal,
        b'l' => Operation::SignedLess,
        b'b' => Operation::Less,
        _ => return None,
    })
}

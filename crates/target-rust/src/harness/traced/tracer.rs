//! Plays the operating system for a harness in the interpreter.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use testwright_host::emulation::{self, Patch};
use testwright_host::protocol::descriptor;
use testwright_interpreter::{Machine, Module, Result, Stop};
use testwright_model::{Mode, Outcome};
use testwright_solver::Terms;
use testwright_trace::{Request, Trace, Tracer};

use super::super::Image;
use super::super::compile::HARNESS_CRATE;
use super::super::conventions::probe;
use super::descriptors::Descriptors;
use super::surroundings::Surroundings;
use super::{inputs, objects};

/// About a tenth of a second.
const MOST_STEPS: u64 = 10_000_000;

pub(super) struct Interpreted {
    image: Arc<Image>,
    module: Arc<Module>,
    machine: Machine,
    /// The address from which the offsets of the host's patches count.
    memory: u64,
    /// The address of each variable's value, by its name.
    variables: BTreeMap<Vec<u8>, u64>,
    files: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Interpreted {
    /// Runs the harness until it waits for its first request, to which each trace then returns.
    pub(super) fn start(
        image: Arc<Image>,
        module: Arc<Module>,
        surroundings: &Surroundings,
    ) -> Result<Self> {
        let main = format!("{}{HARNESS_CRATE}4main", HARNESS_CRATE.len());
        let is_main = |name: &str| {
            name.starts_with(&format!("_ZN{main}17h"))
                || name.starts_with("_RNvC") && name.ends_with(&main)
        };
        let entry = module.find_function(is_main).ok_or("it finds no `main`")?;
        let mut machine = Machine::new(&module, entry, &[])?;
        let mut variables = BTreeMap::new();
        for (name, value) in &surroundings.variables {
            let address = machine.allocate(value.len() as u64 + 1)?;
            machine.write(address, value.as_bytes())?;
            variables.insert(name.clone().into_bytes(), address);
        }
        let memory = machine.allocate(emulation::memory_size(&*image) as u64)?;
        let (opening, files) = (emulation::opening(&*image), surroundings.files.clone());
        let mut tracer = Self { image, module, machine, memory, variables, files };
        tracer.apply(&opening)?;
        tracer.run_until_idle(&mut Terms::default(), |_, _, _| Ok(()))?;
        tracer.machine.checkpoint();
        Ok(tracer)
    }

    fn serve(
        &mut self,
        request: &Request,
        terms: &mut Terms,
        trace: &mut Trace,
    ) -> Result<Outcome> {
        self.machine.rewind(&self.module, request.focus);
        let (patches, offsets) = emulation::request(&*self.image, request.program, request.detail);
        self.apply(&patches)?;
        let addresses = offsets.iter().map(|offset| self.memory + *offset as u64);
        let api = &self.image.description.api;
        inputs::mark(api, request.program, addresses, &mut self.machine, terms, trace)?;

        let is_changed_in_place = request.object.is_some_and(|it| {
            let params = &api[request.program.calls[it.call].function].params;
            it.argument.is_some_and(|argument| params[argument].mode == Mode::Exclusive)
        });
        self.machine.answer(&self.module, 1)?;
        self.run_until_idle(terms, |machine, terms, [kind, call, argument, address, size]| {
            if kind as i64 == probe::BEGIN {
                machine.begin_call(call as usize);
            }
            let Some(watched) = request.object.filter(|it| it.call == call as usize) else {
                return Ok(());
            };
            let (is_it, object) =
                (watched.argument == Some(argument as usize), address..address + size);
            match kind as i64 {
                probe::BEFORE if is_it => {
                    trace.before = objects::state(machine, object.clone(), terms)?;
                    if let Some(given) = watched.loosened {
                        trace.values.extend(objects::loosen(machine, object, given, terms)?);
                    }
                }
                probe::AFTER if is_it && is_changed_in_place => {
                    trace.after = objects::state(machine, object, terms)?
                }
                probe::RESULT if !is_changed_in_place => {
                    trace.after = objects::state(machine, object, terms)?
                }
                _ => {}
            }
            Ok(())
        })?;
        emulation::outcome(&*self.image, request.program, request.detail, |offset, length| {
            self.machine.read(self.memory + offset as u64, length as u64)
        })
    }

    fn run_until_idle(
        &mut self,
        terms: &mut Terms,
        mut on_probe: impl FnMut(&mut Machine, &mut Terms, [u64; 5]) -> Result<()>,
    ) -> Result<()> {
        const OUTPUTS: [u64; 3] = [1, 2, descriptor::RESPONSES as u64];
        let mut descriptors = Descriptors::default();
        loop {
            let Stop::Asks { name, arguments } =
                self.machine.run(&self.module, terms, MOST_STEPS)?
            else {
                return Err("it ends the process".to_owned());
            };
            let result = match (name.as_str(), &arguments[..]) {
                ("read", &[from, ..]) if from == descriptor::REQUESTS as u64 => return Ok(()),
                ("write", &[to, _, length]) if OUTPUTS.contains(&to) => length,
                ("mmap", &[.., file, _]) if file == descriptor::MEMORY as u64 => self.memory,
                ("syscall", &[kind, call, argument, address, size]) if (kind as i64) < 0 => {
                    on_probe(&mut self.machine, terms, [kind, call, argument, address, size])
                        .map(|()| 0)?
                }
                ("getenv", &[name]) => {
                    self.variables.get(self.machine.read_text(name)?).copied().unwrap_or(0)
                }
                ("open64", &[path, ..])
                    if let Some(contents) = self.files.get(self.machine.read_text(path)?) =>
                {
                    descriptors.open_file(contents)
                }
                ("sigaction" | "setitimer" | "dlsym" | "sched_yield", _) => 0,
                ("pthread_self", _) => 1,
                ("_exit" | "abort", _) => return Err("it ends the process".to_owned()),
                _ => descriptors.call(&name, &arguments, &mut self.machine)?.ok_or_else(|| {
                    format!("it calls `{name}`, which lies outside the Rust code")
                })?,
            };
            self.machine.answer(&self.module, result)?;
        }
    }

    fn apply(&mut self, patches: &[Patch]) -> Result<()> {
        let write =
            |(offset, bytes): &Patch| self.machine.write(self.memory + *offset as u64, bytes);
        patches.iter().try_for_each(write)
    }
}

impl Tracer for Interpreted {
    fn trace(&mut self, request: &Request, terms: &mut Terms) -> Trace {
        let mut trace = Trace::default();
        // Text of a kind that was never seen may break an assumption, and that costs one path.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.serve(request, terms, &mut trace)));
        match outcome.unwrap_or_else(|_| Err("it failed, as shown above".to_owned())) {
            Ok(outcome) => trace.outcome = outcome,
            Err(cause) => trace.given_up = Some(cause),
        }
        let (branches, steps) = (self.machine.take_branches(), self.machine.steps());
        Trace { branches, steps, is_partial: self.machine.has_passed_a_limit(), ..trace }
    }
}

//! The one trait through which the engine meets a language, and what a run gives back.

use std::collections::BTreeSet;

use crate::{Program, RegionId, Sieve, Touch, Value};

/// Runs programs against the subject. Each job of a run owns one.
pub trait Harness: Send {
    /// Runs programs from the front. If one ends the process, it is the last to be executed, and
    /// the next call starts a new process. At least one program of a non-empty list is executed.
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError>;

    /// Continues in a fresh process. Each number of `surroundings` stands for a fixed clock, date,
    /// time zone, environment, hash seed and memory layout. A harness starts with 0.
    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError>;

    /// How many programs could run in the time that a fresh process takes to start.
    fn restart_cost(&self) -> u64 {
        1
    }

    /// Its quick way to vary a literal of this program, if it has one.
    fn sieve(&mut self, _program: &Program) -> Option<&mut dyn Sieve> {
        None
    }
}

/// Which outcomes the caller wants, and how much of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only outcomes that are news to this harness, restarts notwithstanding:
    /// - a program that completed or stopped, and reached a region more cheaply (by
    ///   [`Program::cost`]) than any before it, or came closer to the goal of a [`Hint`];
    /// - a panic that is the cheapest so far for its function and location;
    /// - every other end.
    Novel,
    /// Every outcome, with its regions.
    Regions,
    /// Every outcome, with its regions and recorded values.
    Values,
    /// As `Values`, but nothing is left out for its size or depth. A value beyond some kilobytes
    /// comes as a [`Value::Digest`].
    Digests,
    /// As `Digests`, with room for megabytes.
    Whole,
    /// As `Values`, with comparisons too. Each program meets another date, another speed of the
    /// clock, other chance, another order of threads and another machine than the one before it.
    Varied,
    /// Every outcome, with its regions and the operands of its comparisons.
    Comparisons,
    /// As `Regions`, with limits generous enough to tell a hang from slow code.
    Patient,
}

impl Detail {
    pub fn has_values(self) -> bool {
        matches!(self, Self::Values | Self::Digests | Self::Whole | Self::Varied)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// How many programs ran.
    pub executed: usize,
    /// Each with the position of its program, in order.
    pub outcomes: Vec<(usize, Outcome)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub end: End,
    /// One for each call that returned, so the call at `calls.len()` is the one that ended the
    /// program. If all returned and the end is not `Completed`, a destructor is to blame.
    pub calls: Vec<CallRecord>,
    /// All regions that ran, sorted. Empty if the process died.
    pub regions: Vec<RegionId>,
    /// Under [`Detail::Novel`], the hints that improved.
    pub hints: Vec<Hint>,
    /// Under [`Detail::Comparisons`], distinct pairs of unequal operands.
    pub comparisons: Vec<Comparison>,
    /// From a [`MutantHarness`](crate::MutantHarness) with no mutant on, sorted by mutant.
    pub touches: Vec<Touch>,
    /// A measure of the work done that is the same in every run.
    pub steps: u64,
    /// With values.
    pub traces: Traces,
}

/// How a program depends on, or changes, what lies outside its own values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traces {
    /// The static variables and fields of them that it changed. Empty for one without a spelling.
    pub variables: Vec<String>,
    /// The unset environment variables that it read or set.
    pub environment: Vec<String>,
    /// Those of them for which an empty value will not do.
    pub absent: Vec<String>,
    /// It read the arguments of the process, and found only [`Traces::PROGRAM`].
    pub arguments: bool,
    pub sources: BTreeSet<Source>,
    /// It left a thread or a task behind.
    pub leaks: bool,
}

/// Something outside a program that it has read, and that its test cannot set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Clock,
    Chance,
    Threads,
    Variable,
    /// The folder, host, user, terminal, number of cores or version of the toolchain.
    Machine,
    /// A value held a path of this machine, and was left out for that.
    Path,
    /// The same for today's date, or the time at which a file was saved.
    Date,
}

impl Traces {
    pub const PROGRAM: &str = "app";

    /// Whether a test that deals with `other` deals with these too.
    pub fn is_within(&self, other: &Self) -> bool {
        self.variables.iter().all(|it| other.variables.contains(it))
            && self.environment.iter().all(|it| other.environment.contains(it))
            && self.absent.iter().all(|it| other.absent.contains(it))
            && self.sources.is_subset(&other.sources)
            && self.arguments <= other.arguments
            && self.leaks <= other.leaks
    }
}

/// A panic, or an exception that is no declared failure of the call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Panic {
    /// The type of what was raised, as its language names it. Empty if the runtime cannot tell.
    pub type_name: String,
    /// `None` if it has none, or one that a test could not expect.
    pub message: Option<String>,
    /// `file:line`, the file relative to the package if it lies within.
    pub origin: String,
}

impl Panic {
    /// One of no known type.
    pub fn new(message: impl Into<String>, origin: impl Into<String>) -> Self {
        Self { type_name: String::new(), message: Some(message.into()), origin: origin.into() }
    }

    /// The message, or else words that stand for it.
    pub fn text(&self) -> String {
        self.message.clone().unwrap_or_else(|| format!("a value of type {}", self.type_name))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Completed,
    /// A call needed the value of a call that failed, or the error of one that succeeded.
    Stopped,
    /// The target described the function wrongly: it cannot take these arguments.
    Mismatched,
    Panicked(Panic),
    /// The process ended: a signal, a stack overflow or an exit.
    Aborted {
        message: String,
    },
    Hung {
        /// It ran into the wall-clock limit, which costs far more than the step limit.
        waited: bool,
    },
    OutOfMemory,
    /// It attempted an effect that the sandbox denies. This overrides any other end.
    Denied {
        effect: String,
    },
}

impl End {
    /// How the message of an abort starts if the process ended itself on purpose.
    pub const EXITED: &str = "exited with";
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallRecord {
    /// A fallible call did not succeed.
    pub failed: bool,
    /// Under [`Detail::Values`], the whole result as the call returned it.
    pub result: Value,
    /// Under [`Detail::Values`], each exclusively lent argument after the call, by its position.
    /// One of a subtype is a [`Value::Dynamic`] of its own type, which [`Value::as_type`] takes off.
    pub changed: Vec<(usize, Value)>,
}

/// Progress toward a goal that only guides the search: a comparison's operands meeting, a class of
/// output, a loop count, a branch under a new caller. The kinds are the target's own business.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hint {
    /// The same in every harness of a build.
    pub goal: u32,
    /// 0 when the goal is met.
    pub distance: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    Numbers {
        /// The constant, where one side is.
        left: u64,
        right: u64,
        bytes: u8,
    },
    Bytes(Vec<u8>, Vec<u8>),
}

/// The harness itself failed. Whatever the subject does is an [`Outcome`].
#[derive(Debug, thiserror::Error)]
#[error("the harness failed: {0}")]
pub struct HarnessError(pub String);

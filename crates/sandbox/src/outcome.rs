//! What a child did and how it ended.

use std::fmt;
use std::path::PathBuf;

/// A child that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    pub exit: Exit,
    /// Standard output, with invalid UTF-8 replaced.
    pub stdout: String,
    /// Standard error, with invalid UTF-8 replaced.
    pub stderr: String,
    pub denials: Vec<Denial>,
    /// What a whole program has looked for and not found: in its own folders, and then in those above.
    pub missed: Vec<PathBuf>,
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// It passed its limit of wall-clock or processor time.
    TimedOut,
}

impl Exit {
    /// Whether the child exited with status 0.
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exited with status {code}"),
            Self::Signal(signal) => write!(formatter, "was killed by signal {signal}"),
            Self::TimedOut => formatter.write_str("ran out of time"),
        }
    }
}

/// An attempt that the sandbox refused. It displays as what was tried: "write /etc/hosts".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub effect: Effect,
    /// The resolved path for a read or a write, and otherwise the system call.
    pub detail: String,
}

/// The kinds of effect that are denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Network,
    Process,
    Signal,
    /// Reading a file outside the readable set, or looking whether it exists.
    Read,
    /// Listing a folder that the child did not make.
    List,
    /// Changing a file, its name or its attributes.
    Write,
    /// Any other system call that is not known to be harmless.
    System,
}

impl fmt::Display for Denial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let detail = &self.detail;
        match self.effect {
            Effect::Network => write!(formatter, "use the network ({detail})"),
            Effect::Process => write!(formatter, "start a process ({detail})"),
            Effect::Signal => write!(formatter, "signal another process ({detail})"),
            Effect::Read => write!(formatter, "read {detail}"),
            Effect::List => write!(formatter, "list {detail}"),
            Effect::Write => write!(formatter, "write {detail}"),
            Effect::System => write!(formatter, "make a restricted system call ({detail})"),
        }
    }
}

/// Why waiting at a [`Doorbell`](crate::Doorbell) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    Rung,
    /// The child closed its end, which nearly always means that it died.
    Closed,
    TimedOut,
}

//! The description of a child to start.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use crate::{Denial, Descriptor};

/// A program with everything that it is given.
pub struct Launch {
    /// The executable's path. No search path is consulted.
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment, except that `TMPDIR` is the scratch folder unless set here.
    /// Of two entries with one name, the later holds.
    pub env: Vec<(OsString, OsString)>,
    /// Descriptors to hand over, each with the number (3 or more) that it has in the child.
    pub descriptors: Vec<(i32, Descriptor)>,
    /// Without one, standard input is empty.
    pub stdin: Option<File>,
    pub stdout: Output,
    pub stderr: Output,
    /// Asks for the same addresses in every run, where the system lets us.
    pub fixed_addresses: bool,
    /// Runs on another thread for each denied call, before that call returns in the child.
    pub on_denial: Option<DenialHandler>,
}

impl Launch {
    /// A launch with no arguments, environment or descriptors, whose output is discarded.
    pub fn new(program: impl Into<PathBuf>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            cwd: cwd.into(),
            env: Vec::new(),
            descriptors: Vec::new(),
            stdin: None,
            stdout: Output::Discard,
            stderr: Output::Discard,
            fixed_addresses: false,
            on_denial: None,
        }
    }
}

/// See [`Launch::on_denial`].
pub type DenialHandler = Box<dyn Fn(&Denial) + Send>;

/// Where one of the child's output streams goes.
#[derive(Debug)]
pub enum Output {
    Discard,
    File(File),
}

/// The child's side of a [`Doorbell`](crate::Doorbell), for [`Launch::descriptors`].
#[derive(Debug)]
pub struct DoorbellEnds {
    /// The child reads one byte from this to wait for a ring.
    pub wait: Descriptor,
    /// The child writes one byte to this to ring back.
    pub ring: Descriptor,
}

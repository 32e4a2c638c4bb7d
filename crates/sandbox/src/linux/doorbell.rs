//! A pair of pipes by which parent and child wake each other.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use super::sys;
use crate::{DoorbellEnds, Error, Wake};

/// The parent's side of a doorbell. Each child needs a new one.
#[derive(Debug)]
pub struct Doorbell {
    to_child: PipeWriter,
    from_child: PipeReader,
}

impl Doorbell {
    pub fn new() -> Result<(Self, DoorbellEnds), Error> {
        let pipe = || io::pipe().map_err(Error::during("create a pipe"));
        let (wait, to_child) = pipe()?;
        let (from_child, ring) = pipe()?;
        Ok((Self { to_child, from_child }, DoorbellEnds { wait: wait.into(), ring: ring.into() }))
    }

    /// Wakes the child. If it is gone, the next [`wait`](Self::wait) says so.
    pub fn ring(&self) {
        let _ = (&self.to_child).write_all(&[1]);
    }

    /// Waits for one ring from the child.
    pub fn wait(&self, timeout: Duration) -> Wake {
        if sys::poll([self.from_child.as_fd()], timeout) == [0] {
            return Wake::TimedOut;
        }
        match (&self.from_child).read_exact(&mut [0]) {
            Ok(()) => Wake::Rung,
            Err(_) => Wake::Closed,
        }
    }
}

//! Confinement on Linux: Landlock enforces paths, and a seccomp filter hands every call that is not
//! plainly harmless to a supervising thread, which refuses and reports it or lets it continue.

mod attributes;
mod caller;
mod calls;
mod child;
mod doorbell;
mod filter;
mod group;
mod image;
mod limits;
mod listener;
mod lookups;
mod memory;
mod network;
mod offline;
mod paths;
mod programs;
mod ruleset;
mod scratch;
mod secret;
mod sockets;
mod start;
mod supervisor;
mod sys;
mod usage;
mod verdict;

use std::time::Duration;

pub use child::{Child, spawn};
pub use doorbell::Doorbell;
pub use group::tether;
pub use memory::SharedMemory;
pub(crate) use offline::run_offline;
pub use secret::take_secret;
pub use usage::cpu_time;

use crate::{Confinement, Error, Launch, Policy, ProjectFiles};

/// An open file that can be handed to a child.
pub type Descriptor = std::os::fd::OwnedFd;

/// Tells whether this system can confine, by confining a shell that does nothing.
pub fn check() -> Result<(), Error> {
    let scratch = tempfile::tempdir().map_err(Error::during("create a temporary folder"))?;
    let policy = Policy {
        readable: Vec::new(),
        project: ProjectFiles::default(),
        scratch: scratch.path().to_owned(),
        memory_bytes: 256 << 20,
        cpu_seconds: None,
        confinement: Confinement::Confined,
        freedoms: Default::default(),
    };
    let mut launch = Launch::new(group::SHELL, scratch.path());
    launch.args = vec!["-c".into(), ":".into()];
    let reason = match crate::run(&policy, launch, Duration::from_secs(60)) {
        Ok(finished) if finished.exit.success() => return Ok(()),
        Ok(finished) => match finished.denials.first() {
            Some(denial) => format!("a confined shell failed after it was not allowed to {denial}"),
            None => format!("a confined shell {}: {}", finished.exit, finished.stderr.trim()),
        },
        Err(Error::CannotConfine { reason }) => reason,
        Err(error) => error.to_string(),
    };
    Err(Error::CannotConfine { reason })
}

//! Decides the calls by which a test starts the program that it tests, and those that only a whole
//! program may make.
//!
//! Whatever is started inherits the filter and the Landlock ruleset, and stays in a process group
//! that dies with us.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use libc::*;

use super::caller::LastLink;
use super::group::SHELL;
use super::verdict::{Request, Verdict};
use crate::Freedoms;

/// More than a suite needs in one process. It ends a loop of forks.
const MOST_STARTS: u32 = 10_000;
const NAMESPACES: c_int = CLONE_NEWNS
    | CLONE_NEWCGROUP
    | CLONE_NEWUTS
    | CLONE_NEWIPC
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET;

pub struct Programs {
    /// With their links resolved.
    startable: Vec<PathBuf>,
    starts_scripts: bool,
    starts: Cell<u32>,
}

impl Programs {
    pub fn new(freedoms: &Freedoms) -> Self {
        Self {
            startable: freedoms.programs.iter().filter_map(|it| it.canonicalize().ok()).collect(),
            starts_scripts: freedoms.scripts,
            starts: Cell::new(0),
        }
    }

    /// Whether the child may have children.
    pub fn are_several(&self) -> bool {
        self.starts_scripts || !self.startable.is_empty()
    }

    /// `None` if the call is not allowed by these rules.
    #[allow(non_upper_case_globals)]
    pub fn decide(&self, request: &Request) -> Option<Verdict> {
        let Request { caller, call, arguments: [first, second, ..], .. } = request;
        let named = || caller.resolve(AT_FDCWD, &caller.path(*first).ok()?, LastLink::Follow).ok();
        let may_enter =
            |folder: PathBuf| caller.is_whole_program && caller.paths.scratch.is_own(&folder);
        let is_allowed = match *call {
            SYS_clone => *first as c_int & (NAMESPACES | CLONE_PARENT) == 0 && self.may_start(),
            #[cfg(target_arch = "x86_64")]
            SYS_fork | SYS_vfork => self.may_start(),
            SYS_execve => match named()? {
                script if self.starts_scripts && caller.paths.scratch.is_own(&script) => {
                    request.lookups.note_own(&script);
                    is_for_the_shell(&script)
                }
                program => self.startable.contains(&program),
            },
            // Go asks for this first, and does without it.
            SYS_pidfd_open if self.are_several() => return Some(Verdict::Return(ENOSYS)),
            SYS_chdir => may_enter(named()?),
            SYS_fchdir => may_enter(caller.opened(*first as c_int).ok()?),
            SYS_umask => caller.is_whole_program,
            // Go raises it as it starts, and lowers it for each child.
            SYS_prlimit64 => {
                *first == 0 && *second == RLIMIT_NOFILE as u64 && caller.is_whole_program
            }
            _ => false,
        };
        is_allowed.then_some(Verdict::Continue)
    }

    fn may_start(&self) -> bool {
        self.are_several() && self.starts.replace(self.starts.get() + 1) < MOST_STARTS
    }
}

/// Or is missing. The kernel would start any other interpreter without asking us.
fn is_for_the_shell(script: &Path) -> bool {
    let line = format!("#!{SHELL}\n");
    let mut start = vec![0; line.len()];
    let read = |start| File::open(script).and_then(|mut file| file.read_exact(start));
    !script.is_file() || read(&mut start).is_ok() && start == line.as_bytes()
}

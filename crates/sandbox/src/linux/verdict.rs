//! Decides each call that the filter hands to the supervisor.
//!
//! A child can change a path between this check and the kernel's use of it. So a call continues
//! only if Landlock checks it again, if it changes nothing, or if the decision rests on registers.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::*;

use super::attributes::{self, Change};
use super::caller::{Caller, Errno, LastLink};
use super::calls;
use super::lookups::Lookups;
use super::scratch::Making;
use crate::{Denial, Effect};

// Calls that `libc` does not list for every architecture.
const FCHMODAT2: c_long = 452;
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

const MODE_OF_A_LINK: c_int = 0o777;

pub enum Verdict {
    /// The kernel carries on with the call.
    Continue,
    /// The call is over, with this error number or 0, and there is nothing to report.
    Return(Errno),
    Deny(Denial),
}

/// A call to decide.
pub struct Request<'a> {
    pub caller: Caller<'a>,
    pub call: c_long,
    pub arguments: [u64; 6],
    pub landlock_version: i64,
    pub lookups: &'a Lookups,
    /// It is a test of a program, and first makes sure that what this will look for is missing.
    pub starts_programs: bool,
}

/// A path argument: the descriptor that it is relative to, and the address of its text.
#[derive(Clone, Copy)]
struct PathArgument {
    start: c_int,
    address: u64,
}

/// An error here is one that the call would have met unconfined too.
type Decision = Result<Verdict, Errno>;

impl Request<'_> {
    pub fn decide(&self) -> Verdict {
        self.decide_common().unwrap_or_else(Verdict::Return)
    }

    /// For a call that binds a Unix socket to the path at this address.
    pub fn make_socket(&self, address: u64) -> Verdict {
        let path = PathArgument { start: libc::AT_FDCWD, address };
        self.create(path, MODE_OF_A_LINK).unwrap_or_else(Verdict::Return)
    }

    #[allow(non_upper_case_globals)]
    fn decide_common(&self) -> Decision {
        let caller = &self.caller;
        match self.call {
            SYS_openat => self.open(self.at(0), self.number(2)),
            SYS_statx => self.look(self.at(0), self.last_link(2)),
            SYS_newfstatat | SYS_faccessat2 => self.look(self.at(0), self.last_link(3)),
            SYS_faccessat => self.look(self.at(0), LastLink::Follow),
            SYS_readlinkat => self.look(self.at(0), LastLink::Keep),
            SYS_statfs => self.look(self.plain(0), LastLink::Follow),
            SYS_getdents64 => self.list(),
            SYS_mkdirat => self.create(self.at(0), self.number(2)),
            SYS_symlinkat => self.create(self.at(1), MODE_OF_A_LINK),
            SYS_unlinkat => self.remove(self.at(0)),
            RENAMEAT | SYS_renameat2 | SYS_linkat => self.relink(self.at(0), self.at(2)),
            SYS_fchmod => self.set_mode(caller.opened(self.number(0))?, 1),
            SYS_fchmodat => self.set_mode(self.locate(self.at(0), LastLink::Follow)?, 2),
            FCHMODAT2 => self.set_mode(self.locate(self.at(0), self.last_link(3))?, 2),
            SYS_utimensat => self.set_times(),
            SYS_fchown => self.keep_owner(),
            SYS_fsetxattr | SYS_fremovexattr => {
                Ok(deny(Effect::Write, &caller.opened(self.number(0))?))
            }
            SYS_fchownat | SYS_mknodat => self.refuse_write(self.at(0)),
            SYS_truncate | SYS_setxattr | SYS_lsetxattr | SYS_removexattr | SYS_lremovexattr => {
                self.refuse_write(self.plain(0))
            }
            SYS_kill | SYS_tgkill if self.number(0) == caller.process => Ok(Verdict::Continue),
            SYS_tkill if caller.has_thread(self.number(0)) => Ok(Verdict::Continue),
            SYS_prlimit64 if self.arguments[2] == 0 => Ok(Verdict::Continue),
            _ => self.decide_legacy().unwrap_or_else(|| Ok(self.refuse())),
        }
    }

    /// The calls without a folder argument, which newer architectures do without.
    #[cfg(target_arch = "x86_64")]
    #[allow(non_upper_case_globals)]
    fn decide_legacy(&self) -> Option<Decision> {
        let path = self.plain(0);
        Some(match self.call {
            SYS_open => self.open(path, self.number(1)),
            SYS_creat => self.open(path, O_WRONLY | O_CREAT | O_TRUNC),
            SYS_stat | SYS_access => self.look(path, LastLink::Follow),
            SYS_lstat | SYS_readlink => self.look(path, LastLink::Keep),
            SYS_getdents => self.list(),
            SYS_mkdir => self.create(path, self.number(1)),
            SYS_symlink => self.create(self.plain(1), MODE_OF_A_LINK),
            SYS_unlink | SYS_rmdir => self.remove(path),
            SYS_rename | SYS_link => self.relink(path, self.plain(1)),
            SYS_chmod => {
                self.locate(path, LastLink::Follow).and_then(|file| self.set_mode(file, 1))
            }
            SYS_chown | SYS_lchown | SYS_mknod | SYS_utime | SYS_utimes => self.refuse_write(path),
            _ => return None,
        })
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn decide_legacy(&self) -> Option<Decision> {
        None
    }

    fn open(&self, path: PathArgument, flags: c_int) -> Decision {
        let exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
        let keep = exclusive || flags & O_NOFOLLOW != 0;
        let path = self.locate(path, if keep { LastLink::Keep } else { LastLink::Follow })?;
        let paths = self.caller.paths;
        let writes = matches!(flags & O_ACCMODE, O_WRONLY | O_RDWR);
        Ok(if flags & O_PATH != 0 {
            self.read_if(paths.may_look_at(&path), &path)
        } else if flags & O_TRUNC != 0 && !writes {
            // Landlock before version 3 takes this for a read, yet it empties the file.
            deny(Effect::Write, &path)
        } else if flags & O_TMPFILE == O_TMPFILE && path == paths.scratch.folder() {
            // A file without a name is nobody else's.
            paths.scratch.note_write(&path.join("nameless"), Making::Overwriting);
            Verdict::Continue
        } else if writes || flags & O_CREAT != 0 {
            let making = if exclusive { Making::Private } else { Making::Overwriting };
            paths.scratch.note_write(&path, making);
            allow_if(paths.may_write(&path), Effect::Write, &path)
        } else {
            let misses = flags & O_DIRECTORY == 0 && paths.may_miss(&path);
            self.read_if(misses || paths.may_read(&path), &path)
        })
    }

    fn list(&self) -> Decision {
        let folder = self.caller.opened(self.number(0))?;
        if self.caller.is_whole_program && self.caller.paths.scratch.is_own(&folder) {
            self.lookups.has_listed_own.set(true);
        }
        Ok(allow_if(self.caller.paths.may_list(&folder), Effect::List, &folder))
    }

    fn look(&self, argument: PathArgument, last: LastLink) -> Decision {
        // Without a path the call asks about a descriptor that is open already, or fails.
        if argument.address == 0 {
            return Ok(Verdict::Continue);
        }
        let path = self.caller.path(argument.address)?;
        if path.as_os_str().is_empty() {
            return Ok(Verdict::Continue);
        }
        let path = self.caller.resolve(argument.start, &path, last)?;
        Ok(self.read_if(self.caller.paths.may_look_at(&path), &path))
    }

    fn read_if(&self, allowed: bool, path: &Path) -> Verdict {
        let Caller { paths, process, is_whole_program, .. } = self.caller;
        if is_whole_program && paths.scratch.is_own(path) {
            self.lookups.note_own(path);
        } else if (is_whole_program || self.starts_programs) && !allowed {
            // Landlock knows the folder of the first process alone, and refuses the others' itself.
            if path.starts_with(format!("/proc/{process}")) {
                return Verdict::Continue;
            } else if self.lookups.note_above(&paths.scratch, path) {
                return Verdict::Return(ENOENT);
            }
        }
        allow_if(allowed, Effect::Read, path)
    }

    fn create(&self, path: PathArgument, mode: c_int) -> Decision {
        let (path, paths) = (self.locate(path, LastLink::Keep)?, self.caller.paths);
        // Code that makes sure of a folder often tries to make each one above it too.
        if paths.scratch.folder().starts_with(&path) {
            return Err(EEXIST);
        }
        let is_private = mode & 0o077 == 0;
        paths
            .scratch
            .note_write(&path, if is_private { Making::Private } else { Making::SharedFolder });
        Ok(allow_if(paths.may_write(&path), Effect::Write, &path))
    }

    fn remove(&self, path: PathArgument) -> Decision {
        let path = self.locate(path, LastLink::Keep)?;
        Ok(allow_if(self.caller.paths.scratch.is_own(&path), Effect::Write, &path))
    }

    /// Renames a file or gives it a second name.
    fn relink(&self, from: PathArgument, to: PathArgument) -> Decision {
        let (from, to) = (self.locate(from, LastLink::Keep)?, self.locate(to, LastLink::Keep)?);
        if !self.caller.paths.scratch.is_own(&from) {
            return Ok(deny(Effect::Write, &from));
        }
        // The first Landlock refuses every move between folders, and that must not go unreported.
        let possible = self.landlock_version > 1 || from.parent() == to.parent();
        Ok(allow_if(possible && self.caller.paths.scratch.is_own(&to), Effect::Write, &to))
    }

    fn set_mode(&self, path: PathBuf, mode_argument: usize) -> Decision {
        self.change(&path, &Change::Mode(self.arguments[mode_argument] as u32))
    }

    /// Code that replaces a file gives the new one the owner of the old, which changes nothing here.
    fn keep_owner(&self) -> Decision {
        let path = self.caller.opened(self.number(0))?;
        let stays = |at: usize, id: u32| self.number(at) == -1 || self.number(at) as u32 == id;
        let is_idle = path.metadata().is_ok_and(|it| stays(1, it.uid()) && stays(2, it.gid()));
        let is_own = self.caller.paths.scratch.is_own(&path);
        Ok(if is_idle && is_own { Verdict::Return(0) } else { deny(Effect::Write, &path) })
    }

    fn set_times(&self) -> Decision {
        let path = match self.arguments[1] {
            0 => self.caller.opened(self.number(0))?,
            _ => self.locate(self.at(0), self.last_link(3))?,
        };
        let times = match self.arguments[2] {
            0 => None,
            address => {
                let mut words = [[0; 8]; 4];
                self.caller.read(address, words.as_flattened_mut())?;
                let words = words.map(i64::from_ne_bytes);
                Some(
                    [0, 2]
                        .map(|first| timespec { tv_sec: words[first], tv_nsec: words[first + 1] }),
                )
            }
        };
        self.change(&path, &Change::Times(times))
    }

    fn change(&self, path: &Path, change: &Change) -> Decision {
        if !self.caller.paths.scratch.is_own(path) {
            return Ok(deny(Effect::Write, path));
        }
        attributes::change(self.caller.paths, path, change)
            .map(|()| Verdict::Return(0))
            .map_err(|error| error.raw_os_error().unwrap_or(EIO))
    }

    /// For writes that not every Landlock covers and that are too rare to make for the child.
    fn refuse_write(&self, path: PathArgument) -> Decision {
        Ok(deny(Effect::Write, &self.locate(path, LastLink::Keep)?))
    }

    fn refuse(&self) -> Verdict {
        let (effect, name) = calls::describe(self.call);
        let detail = name.map_or_else(|| format!("number {}", self.call), str::to_owned);
        Verdict::Deny(Denial { effect, detail })
    }

    fn locate(&self, argument: PathArgument, last: LastLink) -> Result<PathBuf, Errno> {
        let path = self.caller.path(argument.address)?;
        if path.as_os_str().is_empty() {
            return Err(ENOENT);
        }
        self.caller.resolve(argument.start, &path, last)
    }

    /// A folder descriptor at `index`, with a path after it.
    fn at(&self, index: usize) -> PathArgument {
        PathArgument { start: self.number(index), address: self.arguments[index + 1] }
    }

    /// A path at `index`, relative to the working folder.
    fn plain(&self, index: usize) -> PathArgument {
        PathArgument { start: AT_FDCWD, address: self.arguments[index] }
    }

    fn number(&self, index: usize) -> c_int {
        self.arguments[index] as c_int
    }

    fn last_link(&self, flags_index: usize) -> LastLink {
        match self.number(flags_index) & AT_SYMLINK_NOFOLLOW {
            0 => LastLink::Follow,
            _ => LastLink::Keep,
        }
    }
}

fn allow_if(allowed: bool, effect: Effect, path: &Path) -> Verdict {
    if allowed { Verdict::Continue } else { deny(effect, path) }
}

fn deny(effect: Effect, path: &Path) -> Verdict {
    Verdict::Deny(Denial { effect, detail: path.display().to_string() })
}

//! Looks into a child that waits in a system call: its memory, and what its paths lead to.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::{c_int, pid_t};

use super::paths::Paths;

/// The kernel's own limit on the links that one path may go through.
const MOST_LINKS: usize = 40;

/// An error number that the call would have failed with anyway.
pub type Errno = c_int;

/// Whether a link at the very end of a path is followed.
#[derive(Clone, Copy, PartialEq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// The thread that made a call.
pub struct Caller<'a> {
    pub process: pid_t,
    pub thread: pid_t,
    pub memory: &'a File,
    pub paths: &'a Paths,
    /// See [`Freedoms::is_whole_program`](crate::Freedoms::is_whole_program).
    pub is_whole_program: bool,
}

impl Caller<'_> {
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        self.memory.read_exact_at(bytes, address).map_err(|_| libc::EFAULT)
    }

    /// The C string at `address`.
    pub fn path(&self, address: u64) -> Result<PathBuf, Errno> {
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        // The read is short if the string is near the end of a mapping.
        let length = self.memory.read_at(&mut bytes, address).map_err(|_| libc::EFAULT)?;
        let end = bytes[..length].iter().position(|&byte| byte == 0).ok_or(libc::ENAMETOOLONG)?;
        bytes.truncate(end);
        Ok(OsString::from_vec(bytes).into())
    }

    /// What a descriptor has open, or the working folder for `AT_FDCWD`.
    pub fn opened(&self, descriptor: c_int) -> Result<PathBuf, Errno> {
        let link = match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread),
        };
        fs::read_link(link).map_err(|_| libc::EBADF)
    }

    /// Where `path` leads from the folder `start`, whether or not anything is there.
    pub fn resolve(&self, start: c_int, path: &Path, last: LastLink) -> Result<PathBuf, Errno> {
        let mut resolved = if path.is_absolute() { PathBuf::new() } else { self.opened(start)? };
        let ends_in_folder = [&b"/"[..], b"/."]
            .iter()
            .any(|ending| path.as_os_str().as_encoded_bytes().ends_with(ending));
        let mut pending: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
        let mut links = 0;
        while let Some(name) = pending.pop() {
            if name == ".." {
                // Going through a folder tells whether it exists, so it counts as the destination.
                if !self.paths.may_look_at(&resolved) {
                    break;
                }
                resolved.pop();
            } else if name != "." {
                resolved.push(name);
                let follow = !pending.is_empty() || last == LastLink::Follow || ends_in_folder;
                if follow && let Some(target) = self.link_target(&resolved) {
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(libc::ELOOP);
                    }
                    resolved.pop();
                    pending.extend(target.iter().rev().map(OsString::from));
                }
            }
        }
        Ok(resolved)
    }

    pub fn has_thread(&self, thread: pid_t) -> bool {
        Path::new(&format!("/proc/{}/task/{thread}", self.process)).exists()
    }

    /// Reads a link as the child would see it.
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match path.to_str() {
            Some("/proc/self") => Some(self.process.to_string().into()),
            Some("/proc/thread-self") => {
                Some(format!("{}/task/{}", self.process, self.thread).into())
            }
            _ => fs::read_link(path).ok(),
        }
    }
}

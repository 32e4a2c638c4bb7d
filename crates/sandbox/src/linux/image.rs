//! A launch turned into the raw strings and descriptors that `execve` needs.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;

use libc::c_char;

use super::paths::NULL_DEVICE;
use super::sys::checked;
use crate::{Launch, Output};

pub struct Image {
    pub program: CString,
    pub cwd: CString,
    pub arguments: StringArray,
    pub environment: StringArray,
    /// Each descriptor with its number in the child. None has one of those numbers now, so putting
    /// one in place never overwrites another.
    pub descriptors: Vec<(RawFd, OwnedFd)>,
    pub fixed_addresses: bool,
}

impl Image {
    pub fn new(launch: Launch, scratch: &Path) -> io::Result<Self> {
        let program = std::path::absolute(&launch.program)?.into_os_string();
        let mut environment =
            BTreeMap::from([(OsString::from("TMPDIR"), std::path::absolute(scratch)?.into())]);
        environment.extend(launch.env);
        let environment =
            environment.into_iter().map(|(name, value)| [name, value].join(OsStr::new("=")));

        let mut descriptors = vec![
            (libc::STDIN_FILENO, launch.stdin.map_or_else(|| File::open(NULL_DEVICE), Ok)?.into()),
            (libc::STDOUT_FILENO, open_output(launch.stdout)?),
            (libc::STDERR_FILENO, open_output(launch.stderr)?),
        ];
        descriptors.extend(launch.descriptors);
        let highest = descriptors.iter().map(|(number, _)| *number).max().unwrap_or_default();
        for (_, descriptor) in &mut descriptors {
            *descriptor = duplicate_above(descriptor, highest)?;
        }

        Ok(Self {
            program: c_string(program.clone())?,
            cwd: c_string(launch.cwd.into())?,
            arguments: StringArray::new([program].into_iter().chain(launch.args))?,
            environment: StringArray::new(environment)?,
            descriptors,
            fixed_addresses: launch.fixed_addresses,
        })
    }
}

/// A null-terminated array of C strings.
pub struct StringArray {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl StringArray {
    fn new(strings: impl Iterator<Item = OsString>) -> io::Result<Self> {
        let strings = strings.map(c_string).collect::<io::Result<Vec<_>>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]);
        Ok(Self { pointers: pointers.collect(), _strings: strings })
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

fn c_string(string: OsString) -> io::Result<CString> {
    Ok(CString::new(string.into_encoded_bytes())?)
}

fn open_output(output: Output) -> io::Result<OwnedFd> {
    match output {
        Output::Discard => Ok(File::options().write(true).open(NULL_DEVICE)?.into()),
        Output::File(file) => Ok(file.into()),
    }
}

fn duplicate_above(descriptor: &OwnedFd, number: RawFd) -> io::Result<OwnedFd> {
    let lowest = number.saturating_add(1);
    // SAFETY: the call takes no pointers, and returns a new descriptor that nothing else owns.
    unsafe {
        let copy = checked(libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest))?;
        Ok(OwnedFd::from_raw_fd(copy))
    }
}

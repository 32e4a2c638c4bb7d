//! Memory that a child maps too.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::AtomicU64;

use memmap2::MmapRaw;

use super::sys::checked;
use crate::{Descriptor, Error};

/// A zeroed block of shared memory. Pages cost nothing until they are touched.
///
/// The child can change any byte at any time, so bytes are copied in and out, never borrowed, and
/// what is read is untrusted. Every access panics if it is out of bounds.
#[derive(Debug)]
pub struct SharedMemory {
    file: File,
    map: MmapRaw,
}

impl SharedMemory {
    pub fn new(size: usize) -> Result<Self, Error> {
        let create = || {
            let file = sealed_file(size)?;
            Ok(Self { map: MmapRaw::map_raw(&file)?, file })
        };
        create().map_err(Error::during("create shared memory"))
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.map.len()
    }

    /// A descriptor that the child maps with `MAP_SHARED`.
    pub fn descriptor(&self) -> Result<Descriptor, Error> {
        self.file.try_clone().map(Descriptor::from).map_err(Error::during("share memory"))
    }

    /// Fills `bytes` from the memory at `offset`.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let source = self.range(offset, bytes.len());
        // SAFETY: the range is mapped, no slice borrows it, and any content is a valid `u8`.
        unsafe { source.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Copies `bytes` into the memory at `offset`.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let destination = self.range(offset, bytes.len());
        // SAFETY: the range is mapped for writing and no slice borrows it.
        unsafe { destination.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// The word at byte `offset`, which must be a multiple of 8.
    pub fn word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset.is_multiple_of(8), "a shared word at {offset} is not aligned");
        // SAFETY: the word is aligned, and mapped for as long as `self` is borrowed.
        unsafe { AtomicU64::from_ptr(self.range(offset, 8).cast()) }
    }

    fn range(&self, offset: usize, length: usize) -> *mut u8 {
        let inside = offset.checked_add(length).is_some_and(|end| end <= self.size());
        assert!(inside, "{length} bytes at {offset} are outside the shared memory");
        self.map.as_mut_ptr().wrapping_add(offset)
    }
}

/// A file in memory whose size is fixed: a child that could shrink it would crash us.
fn sealed_file(size: usize) -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string, and the call returns a descriptor that nothing else owns.
    let file =
        unsafe { File::from_raw_fd(checked(libc::memfd_create(c"testwright".as_ptr(), flags))?) };
    file.set_len(size as u64)?;
    let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_SEAL;
    // SAFETY: the call takes no pointers.
    checked(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
    Ok(file)
}

//! The memory that the harness shares with testwright.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::protocol::{at, descriptor};
use crate::system;

static BASE: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// Maps the memory. Nothing else here may be called before.
pub fn attach() {
    BASE.store(map(at::REQUEST), Relaxed);
    BASE.store(map(get(at::MEMORY_SIZE) as usize), Relaxed);
}

pub fn is_attached() -> bool {
    !BASE.load(Relaxed).is_null()
}

pub fn get(offset: usize) -> u32 {
    word(offset).load(Relaxed)
}

pub fn set(offset: usize, value: u32) {
    word(offset).store(value, Relaxed);
}

pub fn write(offset: usize, bytes: &[u8]) {
    // SAFETY: callers keep to the areas that the harness alone writes while it has the turn.
    unsafe { slice(offset, bytes.len()) }.copy_from_slice(bytes);
}

/// # Safety
/// The range must lie in the memory, be aligned for `T`, and have no other user while the slice is
/// in use. Any bits must be a valid `T`.
pub unsafe fn slice<T>(offset: usize, length: usize) -> &'static mut [T] {
    std::slice::from_raw_parts_mut(BASE.load(Relaxed).add(offset).cast(), length)
}

fn word(offset: usize) -> &'static AtomicU32 {
    // SAFETY: the offsets of the protocol are aligned and lie in the mapping, which is never undone.
    unsafe { &*BASE.load(Relaxed).add(offset).cast() }
}

fn map(size: usize) -> *mut u8 {
    let (mode, flags) = (system::PROT_READ_WRITE, system::MAP_SHARED);
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let base = unsafe { system::mmap(null_mut(), size, mode, flags, descriptor::MEMORY, 0) };
    assert!(base as isize != -1, "cannot map the shared memory");
    base.cast()
}

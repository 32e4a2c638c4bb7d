//! The resource limits and privileges that a child gives up before `exec`.

use std::io;

use super::sys::checked;
use crate::{FILE_SIZE_LIMIT, Policy};

/// Room for mappings that are not heap: code, shared memory, and the allocator's reservations.
const ADDRESS_SPACE_SLACK: u64 = 4 << 30;
/// The usual size of the main stack. Under an unlimited one, endless recursion would be a hang.
const STACK_BYTES: u64 = 8 << 20;
/// Too small for a core file. Unlike 0, it also stops dumps that are piped to a crash reporter.
const NO_CORE_DUMP: u64 = 1;

/// Lowers this process's limits to those of `policy`.
pub fn apply(policy: &Policy) -> io::Result<()> {
    let address_space = policy.memory_bytes.saturating_add(ADDRESS_SPACE_SLACK);
    lower(libc::RLIMIT_DATA as _, policy.memory_bytes, policy.memory_bytes)?;
    lower(libc::RLIMIT_AS as _, address_space, address_space)?;
    lower(libc::RLIMIT_STACK as _, STACK_BYTES, STACK_BYTES)?;
    lower(libc::RLIMIT_FSIZE as _, FILE_SIZE_LIMIT, FILE_SIZE_LIMIT)?;
    lower(libc::RLIMIT_CORE as _, NO_CORE_DUMP, NO_CORE_DUMP)?;
    match policy.cpu_seconds {
        // The soft limit sends SIGXCPU, which names the cause. The hard one cannot be ignored.
        Some(seconds) => lower(libc::RLIMIT_CPU as _, seconds, seconds.saturating_add(1)),
        None => Ok(()),
    }
}

/// Gives up every capability. With `no_new_privs` set, not even root regains them at `exec`.
pub fn drop_capabilities() -> io::Result<()> {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    let mut version_and_pid = [CAPABILITY_VERSION_3, 0];
    let empty_sets = [0_u32; 6];
    // SAFETY: the arrays have the layouts of the header and of version 3's two data records.
    checked(unsafe {
        libc::syscall(libc::SYS_capset, &raw mut version_and_pid, &raw const empty_sets)
    })
    .map(drop)
}

fn lower(resource: i64, soft: u64, hard: u64) -> io::Result<()> {
    let mut current = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `current` is valid for writing.
    checked(unsafe { libc::getrlimit(resource as _, &mut current) })?;
    let ceiling = current.rlim_max;
    let limit = libc::rlimit { rlim_cur: soft.min(ceiling), rlim_max: hard.min(ceiling) };
    // SAFETY: `limit` is valid for reading.
    checked(unsafe { libc::setrlimit(resource as _, &limit) }).map(drop)
}

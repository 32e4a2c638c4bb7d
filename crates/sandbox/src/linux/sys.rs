//! Small safe wrappers around system calls. None allocates, so a child may use them before `exec`.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::time::{Duration, Instant};

use libc::{c_int, c_ulong, pid_t};

use crate::Exit;

/// Turns the C convention, -1 and `errno`, into a result.
pub fn checked<T: Copy + Into<i64>>(result: T) -> io::Result<T> {
    if result.into() == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Sets a process option that takes one number.
pub fn prctl(option: c_int, value: c_ulong) -> io::Result<()> {
    // SAFETY: the options that this crate sets take no pointers.
    checked(unsafe { libc::prctl(option, value, 0_u64, 0_u64, 0_u64) }).map(drop)
}

/// Kills a process, or a process group if `target` is negative. It may be dead already.
pub fn kill(target: pid_t) {
    // SAFETY: the call takes no pointers.
    unsafe { libc::kill(target, libc::SIGKILL) };
}

/// A descriptor that becomes readable when the process ends.
pub fn watch_process(pid: pid_t) -> io::Result<OwnedFd> {
    // SAFETY: the call takes no pointers, and returns a new descriptor that nothing else owns.
    unsafe {
        let descriptor = checked(libc::syscall(libc::SYS_pidfd_open, pid, 0))?;
        Ok(OwnedFd::from_raw_fd(descriptor as RawFd))
    }
}

/// Waits for a child to end. With `WNOWAIT` in `flags` it is not reaped, and its id stays taken.
pub fn wait(pid: pid_t, flags: c_int) -> Exit {
    // SAFETY: all zeros is a valid `siginfo_t`.
    let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
    let flags = flags | libc::WEXITED;
    // SAFETY: `info` is valid for writing.
    while let Err(error) = checked(unsafe { libc::waitid(libc::P_PID, pid as _, &mut info, flags) })
    {
        if error.kind() != io::ErrorKind::Interrupted {
            // Whoever started us ignores SIGCHLD, so the kernel has thrown the status away.
            return Exit::Signal(libc::SIGKILL);
        }
    }
    // SAFETY: `waitid` filled in the fields of SIGCHLD.
    match (info.si_code, unsafe { info.si_status() }) {
        (libc::CLD_EXITED, code) => Exit::Code(code),
        (_, libc::SIGXCPU) => Exit::TimedOut,
        (_, signal) => Exit::Signal(signal),
    }
}

/// Waits until a descriptor is readable or closed, and returns the events of each: none on time-out.
pub fn poll<const N: usize>(descriptors: [BorrowedFd; N], timeout: Duration) -> [i16; N] {
    let started = Instant::now();
    let mut entries = descriptors.map(|descriptor| libc::pollfd {
        fd: descriptor.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    });
    loop {
        let left = timeout.saturating_sub(started.elapsed());
        let milliseconds = c_int::try_from(left.as_micros().div_ceil(1000)).unwrap_or(c_int::MAX);
        // SAFETY: `entries` holds `N` initialised entries.
        let ready = unsafe { libc::poll(entries.as_mut_ptr(), N as _, milliseconds) };
        if ready > 0 || left.is_zero() {
            return entries.map(|entry| entry.revents);
        }
    }
}

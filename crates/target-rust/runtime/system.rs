//! The parts of the C library that the runtime uses, for 64-bit Linux.
//!
//! The harness is linked with `--wrap=NAME` for each `__real_NAME` here, which sends every other
//! use of `NAME` in the executable to `__wrap_NAME`.

use std::ffi::{c_char, c_int, c_long, c_void};

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("testwright's harness runs only on Linux, on x86-64 and AArch64");

pub const SYS_FUTEX: c_long = if cfg!(target_arch = "x86_64") { 202 } else { 98 };
pub const SYS_GETRANDOM: c_long = if cfg!(target_arch = "x86_64") { 318 } else { 278 };
pub const FUTEX_OPERATION: c_long = 0x7f;
pub const FUTEX_WAIT_BITSET: c_long = 9;
pub const ETIMEDOUT: c_int = 110;
pub const CLOCK_REALTIME: c_int = 0;
pub const CLOCK_MONOTONIC: c_int = 1;
pub const CLOCK_REALTIME_COARSE: c_int = 5;
pub const TIMER_ABSTIME: c_int = 1;
pub const SIGILL: c_int = 4;
pub const SIGTRAP: c_int = 5;
pub const SIGABRT: c_int = 6;
pub const SIGBUS: c_int = 7;
pub const SIGFPE: c_int = 8;
pub const SIGSEGV: c_int = 11;
pub const SIGPROF: c_int = 27;
pub const SA_SIGINFO: c_int = 4;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;
pub const ITIMER_PROF: c_int = 2;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;

/// A `timespec`, or with microseconds as its fraction a `timeval`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: i64,
    pub fraction: i64,
}

pub type Handler = extern "C" fn(c_int, &SignalInfo, *mut c_void);

#[repr(C)]
pub struct SignalAction {
    pub handler: Handler,
    pub mask: [u64; 16],
    pub flags: c_int,
    pub restorer: usize,
}

#[repr(C)]
pub struct SignalInfo {
    header: [c_int; 4],
    pub address: usize,
}

pub type Pointer = *mut c_void;

/// Where the executable was loaded.
pub fn image_start() -> usize {
    // SAFETY: only the address of the linker's symbol is taken.
    (unsafe { &__ehdr_start }) as *const u8 as usize
}

extern "C" {
    static __ehdr_start: u8;

    pub fn __errno_location() -> *mut c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn mmap(
        at: Pointer,
        size: usize,
        mode: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> Pointer;
    pub fn setitimer(which: c_int, new: &[Time; 2], old: Pointer) -> c_int;
    pub fn sigaction(signal: c_int, new: &SignalAction, old: Pointer) -> c_int;

    pub fn __real_malloc(size: usize) -> Pointer;
    pub fn __real_calloc(count: usize, size: usize) -> Pointer;
    pub fn __real_realloc(old: Pointer, size: usize) -> Pointer;
    pub fn __real_posix_memalign(out: *mut Pointer, alignment: usize, size: usize) -> c_int;
    pub fn __real_memcmp(left: *const u8, right: *const u8, length: usize) -> c_int;
    pub fn __real_read(fd: c_int, buffer: Pointer, length: usize) -> isize;
    pub fn __real_pthread_create(
        id: Pointer,
        options: Pointer,
        routine: crate::machine::Routine,
        with: Pointer,
    ) -> c_int;
    pub fn __real_getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    pub fn pthread_self() -> usize;
    pub fn __real_pthread_join(thread: usize, result: Pointer) -> c_int;
    pub fn __real_clock_gettime(clock: c_int, time: &mut Time) -> c_int;
    pub fn __real_nanosleep(duration: &Time, left: Pointer) -> c_int;
    pub fn __real_epoll_wait(fd: c_int, events: Pointer, most: c_int, timeout: c_int) -> c_int;
    pub fn __real_getenv(name: *const c_char) -> *const c_char;
    pub fn __real_dlsym(library: Pointer, name: *const c_char) -> Pointer;
    pub fn __real_syscall(number: c_long, ...) -> c_long;
}

//! Hands a program's coverage counters to the search of its command line, through the memory that
//! `testwright_command::probe` describes. Outside that search it leaves the program as it is.

use core::ffi::{c_char, c_int, c_long};
use core::ptr::{addr_of, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

const VARIABLE: &[u8] = b"TESTWRIGHT_PROBE\0";
const DESCRIPTOR: c_int = 3;

/// Positions of words in the memory.
const CLOCK: usize = 1;
const COUNTERS: usize = 2;

const READ_AND_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;

#[cfg(target_arch = "x86_64")]
const SYS_SCHED_GETAFFINITY: c_long = 204;
#[cfg(target_arch = "aarch64")]
const SYS_SCHED_GETAFFINITY: c_long = 123;

#[cfg(target_arch = "x86_64")]
const SYS_UNAME_AND_GETEUID: (c_long, c_long) = (63, 107);
#[cfg(target_arch = "aarch64")]
const SYS_UNAME_AND_GETEUID: (c_long, c_long) = (160, 175);

/// The fields of `utsname`. Of the first five, the search sees one letter changed.
type Names = [[u8; 65]; 6];

static MEMORY: AtomicPtr<u64> = AtomicPtr::new(null_mut());

extern "C" {
    static __start___llvm_prf_cnts: u64;
    static __stop___llvm_prf_cnts: u64;
    fn __real___llvm_profile_initialize();
    fn atexit(handler: unsafe extern "C" fn()) -> c_int;
    fn close(descriptor: c_int) -> c_int;
    fn memcpy(to: *mut u64, from: *const u64, size: usize) -> *mut u64;
    fn memset(to: *mut u8, byte: c_int, size: usize) -> *mut u8;
    fn mmap(
        at: usize,
        size: usize,
        rights: c_int,
        flags: c_int,
        file: c_int,
        from: i64,
    ) -> *mut u64;
    fn unsetenv(name: *const c_char) -> c_int;
}

pub fn surroundings() -> Option<u64> {
    // SAFETY: the memory is mapped for good once the pointer is set.
    unsafe { MEMORY.load(Relaxed).as_ref().copied() }
}

pub fn note_clock() {
    if surroundings().is_some() {
        // SAFETY: the memory is mapped, and has this word.
        unsafe { *MEMORY.load(Relaxed).add(CLOCK) = 1 };
    }
}

/// The profiling runtime calls this before `main`. In the search it is to write no profile.
#[no_mangle]
unsafe extern "C" fn __wrap___llvm_profile_initialize() {
    if super::getenv(VARIABLE.as_ptr().cast()).is_null() {
        return __real___llvm_profile_initialize();
    }
    unsetenv(VARIABLE.as_ptr().cast());
    let size = counter_bytes().wrapping_add(COUNTERS * 8);
    MEMORY.store(mmap(0, size, READ_AND_WRITE, MAP_SHARED, DESCRIPTOR, 0), Relaxed);
    close(DESCRIPTOR);
    atexit(hand_over);
}

/// The search sees from one to three cores.
#[no_mangle]
unsafe extern "C" fn sched_getaffinity(process: c_int, size: usize, cores: *mut u8) -> c_int {
    memset(cores, 0, size);
    match surroundings() {
        Some(number) => *cores = 0b111 >> (number.wrapping_add(1) % 3),
        None if super::syscall(SYS_SCHED_GETAFFINITY, process, size, cores) < 0 => return -1,
        None => {}
    }
    0
}

/// The search sees another host, system and processor in every other run.
#[no_mangle]
unsafe extern "C" fn uname(names: *mut Names) -> c_int {
    let result = super::syscall(SYS_UNAME_AND_GETEUID.0, names) as c_int;
    if result == 0 && is_elsewhere() {
        let [system, host, release, version, processor, _] = &mut *names;
        (system[0], host[0], release[0], version[0], processor[0]) = (b'_', b'_', b'_', b'_', b'_');
    }
    result
}

#[no_mangle]
unsafe extern "C" fn gethostname(name: *mut u8, size: usize) -> c_int {
    let mut names = core::mem::MaybeUninit::<Names>::uninit();
    let result = uname(names.as_mut_ptr());
    let host = names.as_ptr().cast::<u8>().add(65);
    memcpy(name.cast(), host.cast(), if size < 65 { size } else { 65 });
    result
}

/// It sees root if we are not, and the reverse.
#[no_mangle]
unsafe extern "C" fn geteuid() -> u32 {
    match super::syscall(SYS_UNAME_AND_GETEUID.1) as u32 {
        user if !is_elsewhere() => user,
        0 => 1000,
        _ => 0,
    }
}

#[no_mangle]
unsafe extern "C" fn getuid() -> u32 {
    geteuid()
}

fn is_elsewhere() -> bool {
    matches!(surroundings(), Some(number) if number & 1 == 1)
}

unsafe extern "C" fn hand_over() {
    memcpy(MEMORY.load(Relaxed).add(COUNTERS), addr_of!(__start___llvm_prf_cnts), counter_bytes());
}

unsafe fn counter_bytes() -> usize {
    (addr_of!(__stop___llvm_prf_cnts) as usize)
        .wrapping_sub(addr_of!(__start___llvm_prf_cnts) as usize)
}

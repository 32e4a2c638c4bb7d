//! Stands in for what differs between machines, and for the order in which threads get to run.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::protocol::source;
use crate::surroundings::{machine, note, variation};
use crate::system::{self, Pointer, Time};

/// A thread that waits this long lets the next one start.
const HEAD_START: i64 = 300_000;

/// One that waits this long loses a race with a short timer.
const LONG_DELAY: i64 = 30_000_000;

pub type Routine = extern "C" fn(Pointer) -> Pointer;

/// Starts a thread. In most variations it runs before its parent, after it or after its siblings.
pub unsafe fn start_thread(
    id: Pointer,
    options: Pointer,
    routine: Routine,
    with: Pointer,
) -> c_int {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    extern "C" fn delayed(start: Pointer) -> Pointer {
        // SAFETY: it is the box that is made below, and only this thread gets it.
        let (delay, routine, with) =
            *unsafe { Box::from_raw(start.cast::<(i64, Routine, Pointer)>()) };
        pause(delay);
        routine(with)
    }
    note(source::THREADS);
    let position = i64::from(STARTED.fetch_add(1, Relaxed) % 7);
    let delay = match variation() {
        0 => return system::__real_pthread_create(id, options, routine, with),
        number if number % 24 == 5 => LONG_DELAY,
        number if number % 2 == 1 => (7 - position) * HEAD_START,
        _ => 0,
    };
    let start = Box::into_raw(Box::new((delay, routine, with)));
    let status = system::__real_pthread_create(id, options, delayed, start.cast());
    pause(if variation() % 4 == 2 { HEAD_START } else { 0 });
    status
}

fn pause(nanoseconds: i64) {
    // SAFETY: the duration is a valid reference, and the remainder may be null.
    unsafe { system::__real_nanosleep(&Time { seconds: 0, fraction: nanoseconds }, null_mut()) };
}

#[no_mangle]
unsafe extern "C" fn __wrap_sched_getaffinity(_pid: c_int, size: usize, cores: *mut u8) -> c_int {
    let mask = [0b11, 0b1, 0b111, u32::MAX][machine()].to_le_bytes();
    cores.write_bytes(0, size);
    cores.copy_from(mask.as_ptr(), size.min(mask.len()));
    0
}

/// The other name leads to the same folder.
#[no_mangle]
unsafe extern "C" fn __wrap_getcwd(buffer: *mut c_char, size: usize) -> *mut c_char {
    let given = crate::world::folder();
    let names = [&b""[..], b"/proc/self/cwd\0", b"", b"/proc/self/root/proc/thread-self/cwd\0"];
    let other = given.as_ref().map_or_else(|| names[machine()], |it| it.as_bytes_with_nul());
    if other.is_empty() || buffer.is_null() || size < other.len() {
        return system::__real_getcwd(buffer, size);
    }
    buffer.copy_from(other.as_ptr().cast(), other.len());
    buffer
}

#[no_mangle]
unsafe extern "C" fn __wrap_gethostname(buffer: *mut u8, size: usize) -> c_int {
    let name = [&b"ant\0"[..], b"build-7.test\0"][machine() % 2];
    buffer.copy_from(name.as_ptr(), size.min(name.len()));
    0
}

#[no_mangle]
extern "C" fn __wrap_getuid() -> u32 {
    [1000, 0, 501, 0][machine()]
}

#[no_mangle]
extern "C" fn __wrap_geteuid() -> u32 {
    __wrap_getuid()
}

#[no_mangle]
extern "C" fn __wrap_isatty(descriptor: c_int) -> c_int {
    c_int::from(descriptor <= 2 && machine() % 2 == 1)
}

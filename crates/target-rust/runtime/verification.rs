//! Linked into the test executables of verification, to change their date and hash seed. Under
//! `--cfg probe` it is linked into a program whose command line is tested.
//!
//! These definitions take the place of the C library's. The file is compiled to one object file of
//! its own, so it must need nothing from `core` at link time.

#![no_std]

#[cfg(probe)]
mod probe;

use core::ffi::{c_char, c_int, c_long, c_uint};
use core::sync::atomic::{AtomicU64, Ordering};

#[cfg(target_arch = "x86_64")]
const SYS_CLOCK_GETTIME: c_long = 228;
#[cfg(target_arch = "aarch64")]
const SYS_CLOCK_GETTIME: c_long = 113;
#[cfg(target_arch = "x86_64")]
const SYS_PRCTL: c_long = 157;
#[cfg(target_arch = "aarch64")]
const SYS_PRCTL: c_long = 167;

#[cfg(target_arch = "x86_64")]
const SYS_GETRANDOM: c_long = 318;
#[cfg(target_arch = "aarch64")]
const SYS_GETRANDOM: c_long = 278;

/// Each step changes the year, month, weekday, hour, minute and second.
const CLOCK_STEP_SECONDS: u64 = ((409 * 24 + 7) * 60 + 17) * 60 + 23;

const PR_GET_PDEATHSIG: c_int = 2;

const CLOCK_REALTIME: c_int = 0;
const CLOCK_REALTIME_COARSE: c_int = 5;

#[repr(C)]
pub struct Timespec {
    seconds: i64,
    nanoseconds: i64,
}

extern "C" {
    fn getenv(name: *const c_char) -> *const u8;
    fn syscall(number: c_long, ...) -> c_long;
}

/// Shifts the calendar. Monotonic clocks stay, since the kernel compares time-outs with them.
///
/// # Safety
/// `time` must be valid for writing.
#[no_mangle]
pub unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int {
    // SAFETY: the caller vouches for `time`, and the kernel has filled it if it returns 0.
    unsafe {
        let result = syscall(SYS_CLOCK_GETTIME, c_long::from(clock), time);
        if result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) {
            #[cfg(probe)]
            probe::note_clock();
            let shift = surroundings().unwrap_or(0).wrapping_mul(CLOCK_STEP_SECONDS) as i64;
            (*time).seconds = (*time).seconds.wrapping_add(shift);
        }
        result as c_int
    }
}

/// Gives bytes that follow from a seed, so that verification itself is repeatable.
///
/// # Safety
/// `buffer` must be valid for writing `length` bytes.
#[no_mangle]
pub unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    static DRAWN: AtomicU64 = AtomicU64::new(0);
    let Some(start) = surroundings().map(|seed| seed << 32) else {
        // SAFETY: the caller vouches for the buffer.
        return unsafe { syscall(SYS_GETRANDOM, buffer, length, c_long::from(flags)) as isize };
    };
    for index in 0..length {
        // SplitMix64.
        let count = start.wrapping_add(DRAWN.fetch_add(1, Ordering::Relaxed));
        let mut mixed = count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        // SAFETY: `index` is below `length`, for which the caller vouches.
        unsafe { *buffer.add(index) = (mixed >> 32) as u8 };
    }
    length as isize
}

/// Hides the parent-death signal from the profiler, which would otherwise try to switch it off
/// while it writes. The sandbox rightly denies that, and the test would be blamed.
///
/// # Safety
/// The arguments must suit `option`.
#[no_mangle]
pub unsafe extern "C" fn prctl(option: c_int, a: usize, b: usize, c: usize, d: usize) -> c_int {
    if option == PR_GET_PDEATHSIG {
        return -1;
    }
    // SAFETY: the caller vouches for the arguments.
    unsafe { syscall(SYS_PRCTL, c_long::from(option), a, b, c, d) as c_int }
}

/// The number that stands for a date and a seed, if testwright has given one.
fn surroundings() -> Option<u64> {
    #[cfg(probe)]
    if let Some(number) = probe::surroundings() {
        return Some(number);
    }
    let mut value = 0u64;
    // SAFETY: the name ends in NUL, and so does what `getenv` returns unless it is null.
    unsafe {
        let mut digit = getenv(b"TESTWRIGHT_SURROUNDINGS\0".as_ptr().cast());
        if digit.is_null() {
            return None;
        }
        while (*digit).is_ascii_digit() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(*digit & 0xf));
            digit = digit.add(1);
        }
    }
    Some(value)
}

//! Makes the clock, random bytes, unset variables and the machine a fixed function of two numbers,
//! and notes which of them a program reads.
//!
//! Time passes only when it is read or slept through, and starts afresh with each program.

use std::ffi::{c_char, c_int, c_long, CStr};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64};

use crate::guards;
use crate::protocol::source;
use crate::system::{self, Pointer, Time};

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1000 * MILLISECOND;

/// 2025-03-12 10:20:30 UTC.
const FIRST_DATE: i64 = 1_741_774_830 * SECOND;
/// A little over five years, which changes every field of a date, the weekday included.
const DATE_STRIDE: i64 = (((1928 * 24 + 7) * 60 + 11) * 60 + 13) * SECOND + 123_456_789;
const DATES: u32 = 23;

const DAY: i64 = 24 * 3600 * SECOND;
/// 2028-01-01, which starts a leap year.
const FIRST_VARIED_DATE: i64 = 1_830_297_600 * SECOND;

/// What a busy machine may lose between two readings of the clock.
const STALL: i64 = 100 * MILLISECOND;

/// The written test will really sleep, so a longer wait counts as a hang.
const LONGEST_WAIT: i64 = 50 * MILLISECOND;
const LONGEST_PATIENT_WAIT: i64 = 2 * SECOND;

static NUMBER: AtomicU32 = AtomicU32::new(0);
/// 0 unless the program is one of a run of variations.
static VARIATION: AtomicU32 = AtomicU32::new(0);
static SOURCES: AtomicU32 = AtomicU32::new(0);
static ELAPSED: AtomicI64 = AtomicI64::new(0);
static WAITED: AtomicI64 = AtomicI64::new(0);
static RANDOM: AtomicU64 = AtomicU64::new(0);

pub fn install(number: u32) {
    NUMBER.store(number, Relaxed);
    // Moves the heap, even where addresses are not randomised.
    std::mem::forget(std::hint::black_box(vec![0u8; 1 + number as usize % 61 * 1040]));
}

/// Whether later values lie below earlier ones. A linker may lay out a test's literals either way.
pub fn is_mirrored() -> bool {
    NUMBER.load(Relaxed) % 2 == 1
}

pub fn begin_program(variation: u32) {
    VARIATION.store(variation, Relaxed);
    SOURCES.store(0, Relaxed);
    ELAPSED.store(0, Relaxed);
    WAITED.store(0, Relaxed);
    RANDOM.store(u64::from(NUMBER.load(Relaxed) + (variation << 8)) << 32, Relaxed);
    if variation > 0 {
        // Small values would otherwise get the addresses that they had before.
        std::mem::forget(std::hint::black_box([vec![0u8; 8], vec![0u8; 32]]));
    }
}

pub fn variation() -> u32 {
    VARIATION.load(Relaxed)
}

/// Stands for one of a few machines.
pub fn machine() -> usize {
    note(source::MACHINE);
    (NUMBER.load(Relaxed) + variation()) as usize % 4
}

pub fn note(source: u32) {
    SOURCES.fetch_or(source, Relaxed);
}

/// What the work reads has no bearing on any result.
pub fn unnoted<T>(work: impl FnOnce() -> T) -> T {
    let before = sources();
    let result = work();
    SOURCES.store(before, Relaxed);
    result
}

/// Those that the program has read.
pub fn sources() -> u32 {
    SOURCES.load(Relaxed)
}

/// Any 366 variations in a row fall on each day of a leap year.
fn varied_date(variation: i64) -> i64 {
    let days = variation % 366 + variation % 11 * 1461;
    FIRST_VARIED_DATE + days * DAY + variation * (7 * 3600 + 13 * 60 + 17) % 86_399 * SECOND
}

fn now(clock: c_int) -> i64 {
    let number = i64::from(NUMBER.load(Relaxed) % DATES);
    let start = match clock {
        system::CLOCK_REALTIME | system::CLOCK_REALTIME_COARSE => match variation() {
            0 => FIRST_DATE + number * DATE_STRIDE,
            variation => varied_date(variation.into()),
        },
        _ => 100_000 * SECOND + number * DATE_STRIDE / 1000,
    };
    start + ELAPSED.load(Relaxed)
}

/// Lets time pass. Only other threads can tell that it is not real, so then it is.
fn sleep(duration: i64) {
    wait(duration);
    if guards::has_threads() {
        // SAFETY: the duration is a valid reference, and the remainder may be null.
        unsafe { system::__real_nanosleep(&time(duration.max(0)), null_mut()) };
    }
}

fn wait(duration: i64) {
    let longest = if guards::is_patient() { LONGEST_PATIENT_WAIT } else { LONGEST_WAIT };
    let duration = duration.clamp(0, longest + 1);
    ELAPSED.fetch_add(duration, Relaxed);
    if WAITED.fetch_add(duration, Relaxed) + duration > longest {
        guards::hang();
    }
}

fn nanoseconds(time: &Time) -> i64 {
    time.seconds.saturating_mul(SECOND).saturating_add(time.fraction)
}

fn time(nanoseconds: i64) -> Time {
    Time { seconds: nanoseconds / SECOND, fraction: nanoseconds % SECOND }
}

#[no_mangle]
extern "C" fn __wrap_clock_gettime(clock: c_int, out: &mut Time) -> c_int {
    guards::spend(1);
    let number = i64::from(NUMBER.load(Relaxed) % DATES);
    // Two real readings can lie closer together than any of the others here.
    let tick = if number == 2 { 1 } else { 1009 + number * 700_001 };
    ELAPSED.fetch_add(if variation() % 4 == 1 { STALL } else { tick }, Relaxed);
    note(source::CLOCK);
    *out = time(now(clock));
    0
}

#[no_mangle]
extern "C" fn __wrap_nanosleep(duration: &Time, _left: Pointer) -> c_int {
    sleep(nanoseconds(duration));
    0
}

#[no_mangle]
extern "C" fn __wrap_clock_nanosleep(clock: c_int, flags: c_int, to: &Time, _: Pointer) -> c_int {
    sleep(nanoseconds(to) - if flags & system::TIMER_ABSTIME == 0 { 0 } else { now(clock) });
    0
}

/// An async runtime's timers wait here, and would never fire if the clock stood still.
#[no_mangle]
unsafe extern "C" fn __wrap_epoll_wait(
    fd: c_int,
    out: Pointer,
    most: c_int,
    limit: c_int,
) -> c_int {
    let real_limit = if limit < 0 || guards::has_threads() { limit } else { 0 };
    let ready = system::__real_epoll_wait(fd, out, most, real_limit);
    if ready == 0 {
        wait(i64::from(limit) * MILLISECOND);
    }
    ready
}

#[no_mangle]
unsafe extern "C" fn __wrap_getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    note(source::CHANCE);
    for offset in 0..length {
        // SplitMix64.
        let mut bits = RANDOM.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        *buffer.add(offset) = (bits >> 56) as u8;
    }
    length as isize
}

/// A user may have any variable set, so in every other surroundings all of them are. Those that
/// steer the standard library or Tokio are spared.
#[no_mangle]
unsafe extern "C" fn __wrap_getenv(name: *const c_char) -> *const c_char {
    const OF_STD: [&[u8]; 3] = [b"RUST_BACKTRACE", b"RUST_LIB_BACKTRACE", b"RUST_MIN_STACK"];
    const INVENTED: [&[u8]; 2] = [b"1\0", b"true\0"];
    let (value, number) = (system::__real_getenv(name), NUMBER.load(Relaxed) as usize);
    let text = CStr::from_ptr(name).to_bytes();
    if !value.is_null() || OF_STD.contains(&text) || text.starts_with(b"TOKIO_") {
        return value;
    }
    if let Some(given) = crate::world::variable(CStr::from_ptr(name)) {
        return given;
    }
    note(source::VARIABLE);
    if number % 2 == 1 {
        INVENTED[number / 2 % 2].as_ptr().cast()
    } else {
        value
    }
}

/// Some libraries look `getrandom` up at run time.
#[no_mangle]
unsafe extern "C" fn __wrap_dlsym(library: Pointer, name: *const c_char) -> Pointer {
    match CStr::from_ptr(name).to_bytes() {
        b"getrandom" => __wrap_getrandom as Pointer,
        _ => system::__real_dlsym(library, name),
    }
}

/// On both supported processors, variadic integers are passed as fixed ones are.
#[no_mangle]
unsafe extern "C" fn __wrap_syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    let real = |d: c_long| system::__real_syscall(number, a, b, c, d, e, f);
    match number {
        system::SYS_GETRANDOM => __wrap_getrandom(a as *mut u8, b as usize, 0) as c_long,
        system::SYS_FUTEX if b & system::FUTEX_OPERATION == system::FUTEX_WAIT_BITSET => {
            let blocks = (*(a as *const AtomicU32)).load(Relaxed) == c as u32;
            let alone = blocks && !guards::has_threads();
            match (d as *const Time).as_ref() {
                Some(deadline) => wait_until(deadline, alone, real),
                None if alone => guards::hang(),
                None => real(d),
            }
        }
        _ => real(d),
    }
}

/// Waits on a futex for as long as `deadline`, which is by the false clock, lies ahead.
unsafe fn wait_until(deadline: &Time, alone: bool, futex: impl Fn(c_long) -> c_long) -> c_long {
    let duration = (nanoseconds(deadline) - now(system::CLOCK_MONOTONIC)).max(0);
    let mut real_now = Time::default();
    system::__real_clock_gettime(system::CLOCK_MONOTONIC, &mut real_now);
    let real_deadline =
        time(nanoseconds(&real_now).saturating_add(if alone { 0 } else { duration }));
    let status = futex(&real_deadline as *const Time as c_long);
    if status < 0 && *system::__errno_location() == system::ETIMEDOUT {
        wait(duration);
    }
    status
}

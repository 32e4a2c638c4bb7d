//! Ends the process, saying why, when a program hangs, hoards memory, crashes or exits.

use std::ffi::c_int;
use std::fmt::Arguments;
use std::io::Write;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use crate::comparisons::{self, Mode};
use crate::protocol::{at, death, limit};
use crate::system::{self, Pointer, SignalAction, SignalInfo, Time};
use crate::{machine, memory, unhook};

/// A few milliseconds of work.
const STEPS: i64 = 1_000_000;
const PATIENT_STEPS: i64 = 200_000_000;

/// Stops what takes no steps: an empty loop, or one inside a dependency.
const TICK_MICROSECONDS: i64 = 50_000;
const MOST_TICKS: u32 = 4;
/// Unhooked code is held to its steps only when a call returns, so this stops its loops too.
const MOST_UNHOOKED_TICKS: u32 = 1;

/// No unit test should ask for this much at once.
const HUGE_ALLOCATION: usize = 64 << 20;
const BYTES_PER_STEP: usize = 128;

/// A fault this close below the top of the stack is an overflow: twice the sandbox's limit.
const STACK_REACH: usize = 16 << 20;

pub static FUEL: AtomicI64 = AtomicI64::new(i64::MAX);
static PATIENT: AtomicBool = AtomicBool::new(false);
static TICKS: AtomicU32 = AtomicU32::new(0);
static PROGRAMS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static UNJOINED_THREADS: AtomicUsize = AtomicUsize::new(0);
static STACK_TOP: AtomicUsize = AtomicUsize::new(0);
static LAST_PANIC: Mutex<Option<Panic>> = Mutex::new(None);

#[derive(Default)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
}

pub fn install() {
    std::panic::set_hook(Box::new(|info| {
        let (file, line) = info.location().map_or(("", 0), |place| (place.file(), place.line()));
        let panic = Panic { message: message_of(info.payload()), file: file.to_owned(), line };
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
    }));
    let tick = Time { seconds: 0, fraction: TICK_MICROSECONDS };
    STACK_TOP.store(&tick as *const Time as usize, Relaxed);
    let flags = system::SA_SIGINFO | system::SA_ONSTACK | system::SA_RESTART;
    let action = |handler| SignalAction { handler, mask: [0; 16], flags, restorer: 0 };
    // SAFETY: the structures are laid out as in C, and the handlers neither allocate nor block.
    unsafe {
        for (signal, _) in CRASHES {
            system::sigaction(signal, &action(on_crash), null_mut());
        }
        system::sigaction(system::SIGPROF, &action(on_tick), null_mut());
        system::setitimer(system::ITIMER_PROF, &[tick, tick], null_mut());
    }
}

/// Starts the limits afresh, and returns the steps that the program may take.
pub fn begin_program(patient: bool) -> i64 {
    PATIENT.store(patient, Relaxed);
    TICKS.store(0, Relaxed);
    PROGRAMS_BEGUN.store(PROGRAMS_BEGUN.load(Relaxed) + 1, Relaxed);
    if patient {
        PATIENT_STEPS
    } else {
        STEPS
    }
}

/// Subject code is about to run, with this many steps left.
pub fn enter(fuel: i64, mode: Mode) {
    unhook::take_steps();
    FUEL.store(fuel, Relaxed);
    if has_threads() {
        comparisons::share(mode as u8);
    } else {
        comparisons::set_mode(mode);
    }
}

/// Returns the steps left since [`enter`], unless that was not the last of the two to be called.
/// After unhooked code they can be negative.
pub fn leave() -> Option<i64> {
    comparisons::set_mode(Mode::Off);
    let fuel = FUEL.load(Relaxed);
    FUEL.store(i64::MAX, Relaxed);
    (fuel <= PATIENT_STEPS).then(|| fuel - i64::from(unhook::take_steps()))
}

/// Threads may lose each other's updates, which is cheaper than a locked subtraction.
#[inline(always)]
pub fn spend(steps: i64) {
    let left = FUEL.load(Relaxed) - steps;
    FUEL.store(left, Relaxed);
    if left < 0 {
        hang();
    }
}

/// How often the processor's clock has ticked during the program.
pub fn ticks() -> u32 {
    TICKS.load(Relaxed)
}

pub fn is_patient() -> bool {
    PATIENT.load(Relaxed)
}

pub fn has_threads() -> bool {
    UNJOINED_THREADS.load(Relaxed) != 0
}

/// Describes the panic that unwound with this payload.
pub fn caught(payload: &(dyn std::any::Any + Send)) -> Panic {
    let last = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take();
    Panic { message: message_of(payload), ..last.unwrap_or_default() }
}

#[cold]
pub extern "C" fn hang() -> ! {
    die(death::OUT_OF_STEPS, format_args!(""))
}

pub fn retire() -> ! {
    die(death::RETIRED, format_args!(""))
}

fn die(cause: u32, last_words: Arguments<'_>) -> ! {
    leave();
    if memory::is_attached() {
        comparisons::undo_improvements();
        let mut buffer = [0; limit::MESSAGE];
        let mut free = &mut buffer[..];
        // What does not fit is cut off.
        let _ = free.write_fmt(last_words);
        let length = limit::MESSAGE - free.len();
        memory::set(at::LAST_WORDS, length as u32);
        memory::write(at::LAST_WORDS + 4, &buffer[..length]);
        memory::set(at::DEATH, cause);
    }
    // SAFETY: it takes no pointers and runs no handlers.
    unsafe { system::_exit(1) }
}

fn message_of(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    let text = text.unwrap_or("Box<dyn Any>");
    let end = (0..=limit::MESSAGE.min(text.len())).rfind(|end| text.is_char_boundary(*end));
    text[..end.unwrap_or(0)].to_owned()
}

const CRASHES: [(c_int, &str); 6] = [
    (system::SIGSEGV, "invalid memory access (SIGSEGV)"),
    (system::SIGBUS, "invalid memory access (SIGBUS)"),
    (system::SIGILL, "illegal instruction (SIGILL)"),
    (system::SIGTRAP, "trap (SIGTRAP)"),
    (system::SIGFPE, "arithmetic fault (SIGFPE)"),
    (system::SIGABRT, "aborted (SIGABRT)"),
];

extern "C" fn on_crash(signal: c_int, info: &SignalInfo, _context: Pointer) {
    let depth = STACK_TOP.load(Relaxed).wrapping_sub(info.address);
    if signal == system::SIGSEGV && depth < STACK_REACH {
        die(death::ABORTED, format_args!("stack overflow"));
    }
    let name = CRASHES.iter().find(|crash| crash.0 == signal).map_or("", |crash| crash.1);
    match LAST_PANIC.try_lock().as_deref() {
        Ok(Some(panic)) if std::thread::panicking() => {
            die(death::ABORTED, format_args!("{name}: {}", panic.message))
        }
        _ => die(death::ABORTED, format_args!("{name}")),
    }
}

extern "C" fn on_tick(_signal: c_int, _info: &SignalInfo, _context: Pointer) {
    let most = if unhook::is_unhooked() { MOST_UNHOOKED_TICKS } else { MOST_TICKS };
    if TICKS.fetch_add(1, Relaxed) >= most && !is_patient() {
        die(death::OUT_OF_TIME, format_args!(""));
    }
}

#[inline(always)]
fn allocate(size: usize, allocator: impl FnOnce() -> Pointer) -> Pointer {
    if size >= HUGE_ALLOCATION && PROGRAMS_BEGUN.load(Relaxed) > 0 {
        die(death::OUT_OF_MEMORY, format_args!(""));
    }
    spend(1 + (size / BYTES_PER_STEP) as i64);
    let pointer = allocator();
    if pointer.is_null() && size > 0 {
        // Earlier programs may have leaked, so only a fresh process can blame this one.
        let fresh = PROGRAMS_BEGUN.load(Relaxed) <= 1;
        die(if fresh { death::OUT_OF_MEMORY } else { death::RETIRED }, format_args!(""));
    }
    pointer
}

#[no_mangle]
unsafe extern "C" fn __wrap_malloc(size: usize) -> Pointer {
    allocate(size, || system::__real_malloc(size))
}

#[no_mangle]
unsafe extern "C" fn __wrap_calloc(count: usize, size: usize) -> Pointer {
    allocate(count.saturating_mul(size), || system::__real_calloc(count, size))
}

#[no_mangle]
unsafe extern "C" fn __wrap_realloc(old: Pointer, size: usize) -> Pointer {
    allocate(size, || system::__real_realloc(old, size))
}

#[no_mangle]
unsafe extern "C" fn __wrap_posix_memalign(out: *mut Pointer, align: usize, size: usize) -> c_int {
    let mut status = 0;
    allocate(size, || {
        status = system::__real_posix_memalign(out, align, size);
        if status == 0 {
            *out
        } else {
            null_mut()
        }
    });
    status
}

#[no_mangle]
extern "C" fn __wrap_exit(status: c_int) -> ! {
    die(death::ABORTED, format_args!("exited with status {status}"))
}

/// A test that reads standard input waits for ever at a terminal.
#[no_mangle]
unsafe extern "C" fn __wrap_read(fd: c_int, buffer: Pointer, length: usize) -> isize {
    if fd == 0 {
        die(death::REFUSED, format_args!("read standard input"));
    }
    system::__real_read(fd, buffer, length)
}

#[no_mangle]
unsafe extern "C" fn __wrap_pthread_create(
    id: Pointer,
    options: Pointer,
    routine: machine::Routine,
    with: Pointer,
) -> c_int {
    comparisons::admit_threads();
    UNJOINED_THREADS.fetch_add(1, Relaxed);
    machine::start_thread(id, options, routine, with)
}

#[no_mangle]
unsafe extern "C" fn __wrap_pthread_join(thread: usize, result: Pointer) -> c_int {
    let status = system::__real_pthread_join(thread, result);
    UNJOINED_THREADS.fetch_sub(usize::from(status == 0), Relaxed);
    status
}

/// Keeps the profiling runtime from writing a profile, which the sandbox would deny.
#[no_mangle]
extern "C" fn __wrap___llvm_profile_initialize() {}

//! The hooks that instrumented code calls at each comparison.
//!
//! They count steps, and either measure how close the operands came or log them.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use crate::protocol::{at, Writer};
use crate::{guards, memory, system};

/// Comparisons are hashed into this many goals.
pub const SITES: usize = 1 << 19;
/// Sets the cases of one site far apart. It is a prime.
const CASE_STRIDE: usize = 40_009;

/// The latest comparisons are nearest to where an input was refused, so the log keeps those.
const LOG_LENGTH: usize = 4096;
const MOST_REPORTED: usize = 256;
/// Keeps a loop's counter from crowding out the rest.
const MOST_REPORTED_PER_SITE: u8 = 8;
const MOST_CASES: usize = 64;
const LONGEST_OPERAND: usize = 32;
const MOST_IMPROVEMENTS: usize = 4096;

/// The closeness of a site whose operands have been equal.
const MET: u8 = !0;

/// Where the heap, the stack and the executable lie. Distances there differ from run to run.
const ADDRESSES: std::ops::Range<u64> = 1 << 44..1 << 48;

/// Addresses that are nearer to each other lie in one area, at the same distance in every run.
const LEAST_RANDOM_GAP: u64 = 4096;

#[derive(Clone, Copy)]
pub enum Mode {
    Off = 0,
    Measure,
    Log,
}

/// Added to a mode that holds for the interpreter's thread alone.
const SHARED: u8 = 0x80;

static INTERPRETER: AtomicUsize = AtomicUsize::new(0);

/// Anything but `Off` promises that the interpreter's thread is the only one, until [`admit_threads`].
pub fn set_mode(mode: Mode) {
    MODE.store(mode as u8, Relaxed);
}

/// Other threads are about to run. Beside an async runtime's helpers the interpreter's own thread goes
/// on as it did, since the subject's code runs there.
pub fn admit_threads() {
    share(MODE.load(Relaxed));
}

pub fn share(mode: u8) {
    let goes_on = crate::world::has_runtime() && crate::surroundings::variation() == 0;
    MODE.store(
        if goes_on && mode != Mode::Off as u8 { mode | SHARED } else { Mode::Off as u8 },
        Relaxed,
    );
}

pub fn prepare() {
    INTERPRETER.store(this_thread(), Relaxed);
    *trace() = Trace {
        // SAFETY: the protocol reserves the area for this table.
        closeness: unsafe { memory::slice::<u8>(at::NOVELTY, SITES) }.as_mut_ptr().cast(),
        improvements: Vec::with_capacity(MOST_IMPROVEMENTS),
        log: Vec::with_capacity(LOG_LENGTH),
        logged: 0,
        gap: None,
    };
}

/// Moves the program's improvements to `hints`, each goal once.
pub fn keep_improvements(hints: &mut Vec<(u32, u8)>) {
    let trace = trace();
    trace.improvements.sort_unstable();
    trace.improvements.dedup_by_key(|(site, _)| *site);
    while let Some((site, _)) = trace.improvements.pop() {
        hints.push((site, !*trace.closeness(site)));
    }
}

/// Takes back the improvements of a program that the engine will not build on.
pub fn undo_improvements() {
    let trace = trace();
    while let Some((site, before)) = trace.improvements.pop() {
        *trace.closeness(site) = before;
    }
}

/// Empties the log into a counted list of distinct comparisons, latest first.
pub fn report(out: &mut Writer) {
    let trace = trace();
    let oldest = std::mem::take(&mut trace.logged) % LOG_LENGTH;
    trace.log.rotate_left(oldest);
    let (mut per_site, mut chosen) = ([0; 1 << 12], Vec::new());
    // For each hash, one more than the position in `chosen` of the last operands that had it.
    let mut latest = [0u16; 1 << 12];
    for (site, operands) in trace.log.iter().rev() {
        let count = &mut per_site[*site as usize % (1 << 12)];
        if *count < MOST_REPORTED_PER_SITE && chosen.len() < MOST_REPORTED {
            let known = &mut latest[operands.hash() as usize >> 52];
            if *known == 0
                || !chosen[..usize::from(*known)].iter().rev().any(|one| *one == operands)
            {
                chosen.push(operands);
                (*count, *known) = (*count + 1, chosen.len() as u16);
            }
        }
    }
    out.word(chosen.len() as u32);
    for operands in chosen {
        match *operands {
            Operands::Numbers(width, sides) => {
                out.byte(width);
                sides.iter().for_each(|side| out.raw(&side.to_le_bytes()));
            }
            Operands::Bytes(length, sides) => {
                out.byte(0);
                sides.iter().for_each(|side| out.bytes(&side[..usize::from(length)]));
            }
        }
    }
    trace.log.clear();
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    Numbers(u8, [u64; 2]),
    Bytes(u8, [[u8; LONGEST_OPERAND]; 2]),
}

impl Operands {
    fn hash(&self) -> u64 {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(32) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        match self {
            Self::Numbers(_, [left, right]) => mix(mix(0, *left), *right),
            Self::Bytes(length, sides) => {
                let bytes = sides.iter().flat_map(|side| &side[..usize::from(*length)]);
                bytes.fold(0, |hash, byte| mix(hash, u64::from(*byte)))
            }
        }
    }
}

/// Its lists never grow beyond their first capacity, so that the hooks do not allocate.
struct Trace {
    /// For each site, the complement of the least distance so far.
    closeness: *mut [u8; SITES],
    /// A site and its closeness before.
    improvements: Vec<(u32, u8)>,
    log: Vec<(u32, Operands)>,
    logged: usize,
    /// The distance between the last two addresses that were compared.
    gap: Option<u64>,
}

struct OneThread(UnsafeCell<Trace>);

// SAFETY: hooks touch the trace only while the mode is on, and starting a thread turns it off.
unsafe impl Sync for OneThread {}

static MODE: AtomicU8 = AtomicU8::new(Mode::Off as u8);
static TRACE: OneThread = OneThread(UnsafeCell::new(Trace {
    closeness: std::ptr::null_mut(),
    improvements: Vec::new(),
    log: Vec::new(),
    logged: 0,
    gap: None,
}));

fn trace() -> &'static mut Trace {
    // SAFETY: the interpreter uses it while the mode is off, and hooks, which do not nest, while on.
    unsafe { &mut *TRACE.0.get() }
}

impl Trace {
    fn closeness(&mut self, site: u32) -> &mut u8 {
        // SAFETY: `prepare` pointed it at the table before any mode was on.
        unsafe { &mut (*self.closeness)[site as usize % SITES] }
    }

    #[inline(always)]
    fn measure(&mut self, site: u32, distance: u8) {
        if !distance > *self.closeness(site) {
            self.improve(site, distance);
        }
    }

    #[cold]
    fn improve(&mut self, site: u32, distance: u8) {
        if self.improvements.len() < MOST_IMPROVEMENTS {
            let before = std::mem::replace(self.closeness(site), !distance);
            self.improvements.push((site, before));
        }
    }

    /// Whether an operand is an address or the distance between two, which `std` checks before a copy.
    #[inline(always)]
    fn depends_on_layout(&mut self, left: u64, right: u64) -> bool {
        let are_addresses = [left, right].map(|operand| ADDRESSES.contains(&operand));
        if are_addresses == [true; 2] {
            self.gap = Some(left.abs_diff(right)).filter(|gap| *gap >= LEAST_RANDOM_GAP);
        }
        are_addresses != [false; 2] || self.gap == Some(left) || self.gap == Some(right)
    }

    fn log(&mut self, site: u32, operands: Operands) {
        match self.log.get_mut(self.logged % LOG_LENGTH) {
            Some(oldest) => *oldest = (site, operands),
            None => self.log.push((site, operands)),
        }
        self.logged += 1;
    }

    #[inline(never)]
    fn log_numbers(&mut self, site: u32, width: u8, left: u64, right: u64) {
        if left != right && !self.depends_on_layout(left, right) {
            self.log(site, Operands::Numbers(width, [left, right]));
        }
    }
}

/// Names a comparison by where it returns to, wherever the executable was loaded.
fn site(return_address: usize, case: usize) -> u32 {
    let image = system::image_start();
    // Calls are at least four bytes apart, and neighbours should share a cache line.
    ((return_address.wrapping_sub(image) / 4 + case * CASE_STRIDE) % SITES) as u32
}

/// Nearly all comparisons that run are of sites whose operands have met before.
#[inline(always)]
fn note_numbers(mode: u8, site: u32, width: u8, left: u64, right: u64) {
    if mode == Mode::Log as u8 {
        trace().log_numbers(site, width, left, right);
    } else if *trace().closeness(site) != MET {
        // The shorter way round, so that -1 is close to 0.
        let mask = u64::MAX >> (64 - 8 * u32::from(width));
        let gap = (left.wrapping_sub(right) & mask).min(right.wrapping_sub(left) & mask);
        if !trace().depends_on_layout(left, right) {
            trace().measure(site, (64 - gap.leading_zeros()) as u8);
        }
    }
}

/// Spends a step, and gives the mode unless it is off.
#[inline(always)]
fn step() -> Option<u8> {
    guards::spend(1);
    let is_own = |mode: &u8| mode & SHARED == 0 || this_thread() == INTERPRETER.load(Relaxed);
    Some(MODE.load(Relaxed))
        .filter(|mode| *mode != Mode::Off as u8)
        .filter(is_own)
        .map(|mode| mode & !SHARED)
}

extern "C" fn compare<T: Into<u64>>(left: T, right: T, return_address: usize) {
    if let Some(mode) = step() {
        let width = std::mem::size_of::<T>() as u8;
        note_numbers(mode, site(return_address, 0), width, left.into(), right.into());
    }
}

/// `table` holds the number of cases, their width in bits, and the cases in order.
unsafe extern "C" fn switch(value: u64, table: *const u64, return_address: usize) {
    let Some(mode) = step() else { return };
    let cases = std::slice::from_raw_parts(table.add(2), *table as usize);
    let width = (*table.add(1)).div_ceil(8).next_power_of_two() as u8;
    let reach = if mode == Mode::Measure as u8 { 1 } else { MOST_CASES / 2 };
    let above = cases.partition_point(|case| *case < value);
    let near = above.saturating_sub(reach)..cases.len().min(above + reach);
    for (index, case) in near.clone().zip(&cases[near]) {
        note_numbers(mode, site(return_address, index), width, *case, value);
    }
}

unsafe extern "C" fn compare_bytes(
    left: *const u8,
    right: *const u8,
    length: usize,
    return_address: usize,
) -> c_int {
    let order = system::__real_memcmp(left, right, length);
    let Some(mode) = step().filter(|_| length > 0) else { return order };
    let length = length.min(LONGEST_OPERAND);
    let sides = [left, right].map(|side| std::slice::from_raw_parts(side, length));
    let site = site(return_address, length);
    if mode == Mode::Measure as u8 {
        if *trace().closeness(site) != MET {
            let unequal = sides[0].iter().zip(sides[1]).filter(|(left, right)| left != right);
            trace().measure(site, unequal.count() as u8);
        }
    } else if order != 0 {
        let mut copies = [[0; LONGEST_OPERAND]; 2];
        copies[0][..length].copy_from_slice(sides[0]);
        copies[1][..length].copy_from_slice(sides[1]);
        trace().log(site, Operands::Bytes(length as u8, copies));
    }
    order
}

/// Defines symbols that jump to a hook with their return address as one more argument.
///
/// On x86-64, while the mode is off, they spend the step themselves and end with `$off`.
macro_rules! trampolines {
    ($($($name:literal)|+ => $hook:path, $x86:literal, $arm:literal, $off:literal;)*) => {$(
        #[cfg(target_arch = "x86_64")]
        std::arch::global_asm!(
            ".text", ".p2align 6",
            $(concat!(".globl ", $name), concat!($name, ":"),)+
            "cmp byte ptr [rip + {mode}], 0", "jne 2f",
            "sub qword ptr [rip + {fuel}], 1", "js {hang}", $off,
            "2:", concat!("mov ", $x86, ", [rsp]"), "jmp {hook}",
            mode = sym MODE, fuel = sym guards::FUEL, hang = sym guards::hang, hook = sym $hook
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::global_asm!(
            ".text", ".p2align 4",
            $(concat!(".globl ", $name), concat!($name, ":"),)+
            concat!("mov ", $arm, ", x30"), "b {}", sym $hook
        );
    )*};
}

trampolines! {
    "__sanitizer_cov_trace_cmp1" | "__sanitizer_cov_trace_const_cmp1" => compare::<u8>, "rdx", "x2", "ret";
    "__sanitizer_cov_trace_cmp2" | "__sanitizer_cov_trace_const_cmp2" => compare::<u16>, "rdx", "x2", "ret";
    "__sanitizer_cov_trace_cmp4" | "__sanitizer_cov_trace_const_cmp4" => compare::<u32>, "rdx", "x2", "ret";
    "__sanitizer_cov_trace_cmp8" | "__sanitizer_cov_trace_const_cmp8" => compare::<u64>, "rdx", "x2", "ret";
    "__sanitizer_cov_trace_switch" => switch, "rdx", "x2", "ret";
    "__wrap_memcmp" | "__wrap_bcmp" => compare_bytes, "rcx", "x3",
        "jmp qword ptr [rip + __real_memcmp@GOTPCREL]";
}

fn this_thread() -> usize {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { system::pthread_self() }
}

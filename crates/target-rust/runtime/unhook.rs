//! Rewrites the code of a process that only sifts, so that a comparison costs no call.
//!
//! Each call of a hook becomes an addition to the count of steps. The increments of the byte counters
//! that LLVM adds along with the hooks, and that nothing reads, are blanked.
//!
//! A count in memory would make each comparison wait for the one before, so it is kept in an MMX
//! register, which no compiler uses. C code that computes with `long double` shares those registers
//! and gets wrong numbers, which can spoil only the choice of suspects.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

static IS_UNHOOKED: AtomicBool = AtomicBool::new(false);
static BYTE_COUNTERS: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];

/// LLVM traces comparisons only along with some kind of coverage. This kind costs least.
#[no_mangle]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: usize, end: usize) {
    BYTE_COUNTERS[0].store(start, Relaxed);
    BYTE_COUNTERS[1].store(end, Relaxed);
}

/// On other processors, and where the system keeps code from being written, the hooks stay.
pub fn unhook() {
    #[cfg(target_arch = "x86_64")]
    if !IS_UNHOOKED.swap(true, Relaxed) {
        x86::unhook(BYTE_COUNTERS[0].load(Relaxed)..BYTE_COUNTERS[1].load(Relaxed));
    }
}

pub fn is_unhooked() -> bool {
    IS_UNHOOKED.load(Relaxed)
}

/// Gives the steps that rewritten code has taken on this thread, and counts from zero again.
#[inline(always)]
pub fn take_steps() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_unhooked() {
        return x86::take_steps();
    }
    0
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::ops::Range;

    use crate::system::{__real_syscall, image_start};

    /// `call` and `inc byte [rip + distance]`, up to the distance's four bytes.
    const CALL: u8 = 0xe8;
    const INCREMENT_BYTE: [u8; 2] = [0xfe, 0x05];
    /// `psubd mm0, mm1`, where that holds -1, and padding.
    const COUNT_STEP: [u8; 5] = [0x0f, 0xfa, 0xc1, 0x66, 0x90];
    const NO_OPERATION: [u8; 6] = [0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00];

    const MPROTECT: i64 = 10;
    const READ_EXECUTE: usize = 5;
    const READ_WRITE_EXECUTE: usize = 7;
    const PAGE: usize = 4096;

    /// An entry of ELF's table of segments.
    #[repr(C)]
    struct Segment {
        kind: u32,
        flags: u32,
        offset: usize,
        address: usize,
        physical_address: usize,
        size: usize,
        rest: [usize; 2],
    }

    const LOADED: u32 = 1;
    const EXECUTABLE: u32 = 1;

    extern "C" {
        fn __sanitizer_cov_trace_cmp1();
        fn __sanitizer_cov_trace_cmp2();
        fn __sanitizer_cov_trace_cmp4();
        fn __sanitizer_cov_trace_cmp8();
        fn __sanitizer_cov_trace_switch();
    }

    #[inline(always)]
    pub fn take_steps() -> u32 {
        let steps;
        // SAFETY: it changes only registers in which Rust keeps nothing.
        unsafe {
            std::arch::asm!(
                "movd {:e}, mm0", "pxor mm0, mm0", "pcmpeqd mm1, mm1",
                out(reg) steps, options(nostack, preserves_flags)
            );
        }
        steps
    }

    pub fn unhook(byte_counters: Range<usize>) {
        // SAFETY: the ranges are the harness's own code, which stays executable, and of which no
        // instrumented part is running.
        unsafe {
            for code in code() {
                let (start, length) = (code.start / PAGE * PAGE, code.len() + code.start % PAGE);
                if __real_syscall(MPROTECT, start, length, READ_WRITE_EXECUTE) == 0 {
                    let bytes = std::slice::from_raw_parts_mut(code.start as *mut u8, code.len());
                    rewrite(bytes, &byte_counters);
                    __real_syscall(MPROTECT, start, length, READ_EXECUTE);
                }
            }
        }
    }

    fn code() -> Vec<Range<usize>> {
        let image = image_start();
        // SAFETY: the image starts with ELF's header, which has the table's offset and length there.
        let segments = unsafe {
            let (offset, count) = (*((image + 32) as *const usize), *((image + 56) as *const u16));
            std::slice::from_raw_parts((image + offset) as *const Segment, count.into())
        };
        let loaded = segments.iter().filter(|segment| segment.kind == LOADED);
        let shift = image - loaded.clone().map(|segment| segment.address).min().unwrap_or(0);
        let executable = loaded.filter(|segment| segment.flags & EXECUTABLE != 0);
        executable.map(|it| shift + it.address..shift + it.address + it.size).collect()
    }

    /// An instruction is known by its target. Another byte matches once in about a billion.
    fn rewrite(code: &mut [u8], byte_counters: &Range<usize>) {
        let hooks = [
            __sanitizer_cov_trace_cmp1,
            __sanitizer_cov_trace_cmp2,
            __sanitizer_cov_trace_cmp4,
            __sanitizer_cov_trace_cmp8,
            __sanitizer_cov_trace_switch,
        ]
        .map(|hook| hook as usize);
        let base = code.as_ptr() as usize;
        for at in 0..code.len().saturating_sub(NO_OPERATION.len()) {
            let target = |end: usize| {
                let distance = [code[end - 4], code[end - 3], code[end - 2], code[end - 1]];
                (base + end).wrapping_add_signed(i32::from_le_bytes(distance) as isize)
            };
            if code[at] == CALL && hooks.contains(&target(at + 5)) {
                code[at..at + 5].copy_from_slice(&COUNT_STEP);
            } else if code[at..at + 2] == INCREMENT_BYTE && byte_counters.contains(&target(at + 6))
            {
                code[at..at + 6].copy_from_slice(&NO_OPERATION);
            }
        }
    }
}

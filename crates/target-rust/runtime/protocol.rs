//! Generated from the host's `protocol.rs` and `message.rs` by `src/harness/tests/protocol.rs`.
//! Do not edit.

#![allow(dead_code)]

pub mod descriptor {
    pub const MEMORY: i32 = 3;
    pub const REQUESTS: i32 = 4;
    pub const RESPONSES: i32 = 5;
}

pub mod at {
    pub const MEMORY_SIZE: usize = 0;
    pub const SURROUNDINGS: usize = 4;
    pub const DETAIL: usize = 8;
    pub const PROGRAMS: usize = 12;
    pub const FINISHED: usize = 16;
    pub const RETURNED: usize = 20;
    pub const RESPONSE_LENGTH: usize = 24;
    pub const DENIED: usize = 28;
    pub const DEATH: usize = 32;
    pub const MUTANT: usize = 36;
    pub const TRACED: usize = 40;
    pub const VARIATION: usize = 44;
    pub const LAST_WORDS: usize = 48;
    pub const FAILED: usize = 2100;
    pub const PULSE: usize = 65532;
    pub const REQUEST: usize = 65536;
    pub const RESPONSE: usize = 16842752;
    pub const NOVELTY: usize = 33619968;
    pub const TABLE: usize = 34668544;
}

pub mod limit {
    pub const MESSAGE: usize = 2048;
    pub const CALLS: usize = 4096;
    pub const DEPTH: u32 = 200;
    pub const RECORDED_BYTES: usize = 4194304;
}

pub mod room {
    pub const DIGESTS: usize = 65536;
    pub const WHOLE: usize = 3145728;
    pub const LEAST: usize = 64;
}

pub mod mutant {
    pub const NONE: u32 = 4294967295;
}

pub mod detail {
    pub const NOVEL: u32 = 0;
    pub const REGIONS: u32 = 1;
    pub const VALUES: u32 = 2;
    pub const COMPARISONS: u32 = 3;
    pub const PATIENT: u32 = 4;
    pub const DIGESTS: u32 = 5;
    pub const WHOLE: u32 = 6;
    pub const VARIED: u32 = 7;
    pub const SIFT: u32 = 8;
}

pub mod source {
    pub const CLOCK: u32 = 1;
    pub const CHANCE: u32 = 2;
    pub const THREADS: u32 = 4;
    pub const VARIABLE: u32 = 8;
    pub const MACHINE: u32 = 16;
    pub const PATH: u32 = 32;
    pub const ARGUMENTS: u32 = 64;
}

pub mod argument {
    pub const LITERAL: u8 = 0;
    pub const VALUE: u8 = 1;
    pub const ERROR: u8 = 2;
    pub const NULL: u8 = 3;
}

pub mod end {
    pub const COMPLETED: u8 = 0;
    pub const STOPPED: u8 = 1;
    pub const MISMATCHED: u8 = 2;
    pub const PANICKED: u8 = 3;
    pub const OUT_OF_STEPS: u8 = 4;
    pub const ABORTED: u8 = 5;
    pub const DENIED: u8 = 6;
}

pub mod death {
    pub const ABORTED: u32 = 1;
    pub const OUT_OF_STEPS: u32 = 2;
    pub const OUT_OF_TIME: u32 = 3;
    pub const OUT_OF_MEMORY: u32 = 4;
    pub const RETIRED: u32 = 5;
    pub const ANNOUNCED: u32 = 6;
    pub const REFUSED: u32 = 7;
}

pub mod tag {
    pub const BOOL: u8 = 0;
    pub const SIGNED: u8 = 1;
    pub const UNSIGNED: u8 = 2;
    pub const FLOAT: u8 = 3;
    pub const CHAR: u8 = 4;
    pub const TEXT: u8 = 5;
    pub const BYTES: u8 = 6;
    pub const LIST: u8 = 7;
    pub const UNORDERED: u8 = 8;
    pub const VARIANT: u8 = 9;
    pub const UNKNOWN: u8 = 10;
    pub const DIGEST: u8 = 11;
    pub const NULL: u8 = 12;
    pub const PRESENT: u8 = 13;
    pub const DYNAMIC: u8 = 14;
}

/// Reads from the front of a message. Each method gives `None` past the end.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.0.get(..length)?;
        self.0 = &self.0[length..];
        Some(taken)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn word(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.take(length as usize)
    }
}

/// Appends to a message.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    pub fn word(&mut self, word: u32) {
        self.raw(&word.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u32);
        self.raw(bytes);
    }
}

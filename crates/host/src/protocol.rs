//! The one wire format between the host and every runtime.
//!
//! All numbers are little-endian, and a `u32` unless it says otherwise. A text, a byte string or a
//! list is its length and then its contents. Each target generates its runtime's copy of the
//! constants from [`GROUPS`], in a test that fails while that copy is out of date.

/// The constants of one of this file's modules.
pub struct Group {
    pub name: &'static str,
    pub constants: &'static [Constant],
}

pub struct Constant {
    pub name: &'static str,
    /// `u8`, `u32`, `i32` or `usize`.
    pub ty: &'static str,
    pub value: u64,
}

/// The source of a reader and a writer of messages, for a runtime that can compile it.
pub const MESSAGE_SOURCE: &str = include_str!("message.rs");

/// Defines the modules as they are written, and lists them in `GROUPS`.
macro_rules! listed {
    ($($(#[$about:meta])* pub mod $group:ident {
        $($(#[$meaning:meta])* pub const $name:ident: $ty:ident = $value:expr;)*
    })*) => {
        $($(#[$about])* pub mod $group { $($(#[$meaning])* pub const $name: $ty = $value;)* })*

        pub const GROUPS: &[Group] = &[$(Group {
            name: stringify!($group),
            constants: &[$(Constant {
                name: stringify!($name),
                ty: stringify!($ty),
                value: $group::$name as u64,
            }),*],
        }),*];
    };
}

listed! {
    /// The descriptors that a harness inherits.
    pub mod descriptor {
        pub const MEMORY: i32 = 3;
        /// A byte arrives here when a request is ready.
        pub const REQUESTS: i32 = 4;
        /// A byte goes here when the harness has started, and after each request.
        pub const RESPONSES: i32 = 5;
    }

    /// Byte offsets in the shared memory, which outlives the process.
    pub mod at {
        pub const MEMORY_SIZE: usize = 0;
        pub const SURROUNDINGS: usize = 4;
        /// One of [`super::detail`].
        pub const DETAIL: usize = 8;
        /// How many programs the request holds.
        pub const PROGRAMS: usize = 12;
        /// How many of them have ended, which is the position of the one that runs. A runtime may
        /// answer before all have.
        pub const FINISHED: usize = 16;
        /// How many calls of the running program have returned.
        pub const RETURNED: usize = 20;
        /// The bytes of whole outcomes in the response.
        pub const RESPONSE_LENGTH: usize = 24;
        /// Set by the host while the sandbox holds a denied system call.
        pub const DENIED: usize = 28;
        /// Why the process ended itself: one of [`super::death`].
        pub const DEATH: usize = 32;
        /// The mutant that is on during the request, or [`super::mutant::NONE`].
        pub const MUTANT: usize = 36;
        /// Not zero if the harness runs in an [emulation](crate::emulation).
        pub const TRACED: usize = 40;
        /// Under [`super::detail::VARIED`], the number of the first program's variation. It is not 0.
        pub const VARIATION: usize = 44;
        /// A text that goes with [`super::death::ABORTED`].
        pub const LAST_WORDS: usize = 48;
        /// One byte for each returned call: whether it failed.
        pub const FAILED: usize = LAST_WORDS + 4 + super::limit::MESSAGE;

        /// A runtime changes it to say that the running program is busy loading code, and no hang.
        pub const PULSE: usize = REQUEST - 4;
        /// Each program: its length in bytes, its cost, a list of calls.
        ///
        /// A call: function, type of its value, type of its error, a list of arguments. An
        /// argument: a byte of [`super::argument`], the parameter's type, then a literal's value
        /// or the position of a call. Null has neither.
        ///
        /// Under [`super::detail::SIFT`], byte strings: the two parts of one program around the
        /// length and contents of a literal, and then an input for each of [`PROGRAMS`].
        pub const REQUEST: usize = 1 << 16;

        /// Each outcome: position, a byte of [`super::end`], `u64` steps, then five lists: calls,
        /// blocks, hints, comparisons, touches.
        ///
        /// With values, its traces follow: three lists of texts, a byte for a leak, and a word with
        /// the bits of [`super::source`].
        ///
        /// A call: a byte for failure and, with values, its value or error and a list of pairs of a
        /// position and a value. A hint: goal and a byte of distance. A comparison: a byte of width
        /// and two `u64`, or a zero byte and two byte strings. A touch: a mutant and a byte for
        /// whether it was infected.
        ///
        /// Under [`super::detail::SIFT`], for each suspect input: its position, and a byte for
        /// whether it is a find.
        pub const RESPONSE: usize = REQUEST + (16 << 20);

        /// From here on the memory is the runtime's own, for what it has seen.
        pub const NOVELTY: usize = RESPONSE + (16 << 20);

        /// The image's table, and then the room that it asks for.
        pub const TABLE: usize = NOVELTY + (1 << 20);
    }

    pub mod limit {
        /// The bytes of last words.
        pub const MESSAGE: usize = 2048;
        /// The calls of one program.
        pub const CALLS: usize = 4096;
        /// How deep the parts of a recorded value can lie.
        pub const DEPTH: u32 = 200;
        /// Once a program's values take so many bytes, further ones get the least room. Any
        /// outcome then fits in half a response.
        pub const RECORDED_BYTES: usize = (super::at::NOVELTY - super::at::RESPONSE) / 4;
    }

    /// The bytes beyond which a value is digested.
    pub mod room {
        pub const DIGESTS: usize = 64 << 10;
        pub const WHOLE: usize = 3 << 20;
        pub const LEAST: usize = 64;
    }

    pub mod mutant {
        pub const NONE: u32 = u32::MAX;
    }

    /// What is asked of each outcome, as the model's `Detail` explains.
    pub mod detail {
        pub const NOVEL: u32 = 0;
        pub const REGIONS: u32 = 1;
        pub const VALUES: u32 = 2;
        pub const COMPARISONS: u32 = 3;
        pub const PATIENT: u32 = 4;
        pub const DIGESTS: u32 = 5;
        pub const WHOLE: u32 = 6;
        pub const VARIED: u32 = 7;
        /// No outcomes, as the model's `Sieve` explains. Only an image that sifts is asked this, in
        /// a process that is asked nothing else.
        pub const SIFT: u32 = 8;
    }

    /// What a program has read, as the model's `Source` explains.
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

    /// The ends that a process survives. A runtime that cannot survive one has a [`death`] instead.
    pub mod end {
        pub const COMPLETED: u8 = 0;
        pub const STOPPED: u8 = 1;
        pub const MISMATCHED: u8 = 2;
        /// The name of a type, a byte for whether the message counts, a message, a file and a
        /// line follow.
        pub const PANICKED: u8 = 3;
        pub const OUT_OF_STEPS: u8 = 4;
        /// A message follows.
        pub const ABORTED: u8 = 5;
        /// The effect follows. If the sandbox denied it, the text is empty and the response ends
        /// with this outcome, so that the host can fill in the latest denial.
        pub const DENIED: u8 = 6;
    }

    pub mod death {
        pub const ABORTED: u32 = 1;
        /// Or it waits for what will never come.
        pub const OUT_OF_STEPS: u32 = 2;
        pub const OUT_OF_TIME: u32 = 3;
        pub const OUT_OF_MEMORY: u32 = 4;
        /// The process is unfit to go on, and the unfinished programs are not to blame.
        pub const RETIRED: u32 = 5;
        /// It stands there while a function runs that is meant to end the process.
        pub const ANNOUNCED: u32 = 6;
        /// The last words name an effect that the runtime has refused.
        pub const REFUSED: u32 = 7;
    }

    /// The first byte of a value.
    pub mod tag {
        /// One byte follows.
        pub const BOOL: u8 = 0;
        /// Sixteen bytes follow.
        pub const SIGNED: u8 = 1;
        pub const UNSIGNED: u8 = 2;
        /// The bits of an `f64` follow.
        pub const FLOAT: u8 = 3;
        pub const CHAR: u8 = 4;
        pub const TEXT: u8 = 5;
        pub const BYTES: u8 = 6;
        /// A list of values follows.
        pub const LIST: u8 = 7;
        /// A list whose order means nothing.
        pub const UNORDERED: u8 = 8;
        /// An index and a list of values follow.
        pub const VARIANT: u8 = 9;
        pub const UNKNOWN: u8 = 10;
        /// Eight bytes follow.
        pub const DIGEST: u8 = 11;
        pub const NULL: u8 = 12;
        pub const PRESENT: u8 = 13;
        /// The name of a type and a value follow. A position would make digests differ by build.
        pub const DYNAMIC: u8 = 14;
    }
}

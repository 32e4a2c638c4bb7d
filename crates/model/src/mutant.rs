//! Small faults, planted in one build of the subject and switched on one at a time.

use serde::{Deserialize, Serialize};

use crate::{Harness, MutantId, Span};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    /// The code that it changes. For a replaced result, the first token of the body.
    pub span: Span,
    /// For the report: ``replace `<` with `<=` ``.
    pub change: String,
    /// It replaces a function's whole body: the function does nothing, and returns a zero value or
    /// another plain one. A function can have several, such as `false` and `true`, with one span.
    pub empties: bool,
}

/// Runs the functions of the subject's ordinary harness, under the same indices, in the build that
/// holds the mutants. Its outcomes have no regions, hints or comparisons.
pub trait MutantHarness: Harness {
    /// Later programs run with this mutant on, or else the code as it was written.
    fn switch(&mut self, mutant: Option<MutantId>);
}

/// A run came to the place of a mutant that was off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    pub mutant: MutantId,
    /// At least once, the mutant would have computed something else there. Where that cannot be
    /// told without running it, it is assumed.
    pub infected: bool,
}

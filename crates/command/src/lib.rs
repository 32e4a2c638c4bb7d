//! Tests a program as its user runs it: arguments, input, variables and files go in, and output, a
//! status and files come out. It knows no language.
//!
//! | step | module |
//! |---|---|
//! | run a scenario in the sandbox | `program`, `folder` |
//! | learn options from the program's help, and words and samples from its project | `help`, `lore` |
//! | find the plainest scenario for each region | `search` |
//! | shrink it, and find what a test can check | `finish` |
//! | name it | `names` |
//! | lay it out as statements, and read those back | `spell`, `read` |
//! | set two versions side by side | `compare` |
//!
//! This crate is internal to testwright and has no stable API.

mod compare;
mod finish;
mod folder;
mod help;
mod lore;
mod names;
mod program;
mod read;
mod scenario;
mod search;
mod spell;

use testwright_model::Dictionary;
use testwright_target_common::Error;

pub use compare::{Compared, Difference, compare};
pub use finish::{Check, Crashed, Stream, Transcript, record};
pub use lore::Texts;
pub use program::{Crash, Program, probe};
pub use read::{Syntax, read};
pub use scenario::{Entry, Scenario, Step};
pub use search::{Budget, Progress};
pub use spell::{Argument, Statement, statements};

/// What is asked of a search.
pub struct Task<'a> {
    pub texts: &'a Texts,
    /// Adds to the literals of those texts.
    pub dictionary: &'a Dictionary,
    /// For each region, whether it is worth a test.
    pub wanted: &'a [bool],
    /// For each region, whether no test may run it.
    pub forbidden: &'a [bool],
    /// There are no tests yet, so an option gets one even if it adds no region.
    pub shows_each_option: bool,
    pub seed: u64,
    pub jobs: usize,
    pub budget: Budget,
    pub is_interrupted: &'a (dyn Fn() -> bool + Sync),
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

pub struct Generated {
    /// The plainest first.
    pub transcripts: Vec<Transcript>,
    pub crashes: Vec<Crashed>,
    pub runs: u64,
}

pub fn generate(program: &Program, task: &Task) -> Result<Generated, Error> {
    let found = search::search(program, task)?;
    let transcripts = finish::transcripts(program, task, &found)?;
    Ok(Generated {
        transcripts,
        crashes: finish::crashes(program, task, &found)?,
        runs: found.runs,
    })
}

//! A unit whose functions are known, and what can be done with it before a harness is built.

use std::collections::BTreeSet;

use testwright_model::law::Law;
use testwright_model::target::{Census, TargetError};
use testwright_model::{Api, Case, Dictionary, FunctionId, ItemId, Program, Span};
use testwright_suite::Suite;

use crate::{Abilities, Image, Unit};

/// A unit that has been read.
pub trait Subject {
    fn unit(&self) -> &dyn Unit;

    /// What was read and what its abilities have added, less what the compiler has refused.
    fn api(&self) -> &Api;

    fn dictionary(&self, use_tests: bool) -> Dictionary;

    fn coverage(&self) -> &dyn Coverage;

    fn suite(&self) -> &dyn Suite;

    fn printer(&self) -> &dyn Printer;

    fn abilities(&mut self) -> &mut dyn Abilities;

    /// Builds the harness of the API as it is now.
    fn instrument(&mut self) -> Result<Box<dyn Image>, TargetError>;
}

/// How the toolchain's own coverage counts a subject.
pub trait Coverage {
    /// All its regions, whether or not a call can reach them.
    fn census(&self) -> Result<Census, TargetError>;

    /// Says which of a census's `expansions` have run, from all that some tests cover.
    fn items_run(&self, _covered: &BTreeSet<Span>) -> BTreeSet<ItemId> {
        BTreeSet::new()
    }
}

/// Source code for reports and questions. None of it is compiled.
pub trait Printer {
    /// Statements that run the program.
    fn reproducer(&self, program: &Program) -> String;

    /// One test that checks the case, with its imports.
    fn standalone_test(&self, case: &Case) -> String;

    /// The law on one line.
    fn statement(&self, law: &Law) -> String;

    /// Statements that run and check the case. If `whole`, with the imports that they need.
    fn test(&self, case: &Case, whole: bool) -> String;

    /// Words for a function that has no item, such as a constant.
    fn label(&self, function: FunctionId) -> String;

    /// A call with a blank for each argument, if a language model can be asked to fill those in.
    fn describe_call(&self, _function: FunctionId) -> Option<String> {
        None
    }
}

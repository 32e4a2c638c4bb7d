//! Source code for reports and questions. None of it is compiled.

use testwright_author::{Author, Dialect, Test};
use testwright_model::law::Law;
use testwright_model::{Case, FunctionId, Program};

pub trait Printer {
    fn dialect(&self) -> Box<dyn Dialect + '_>;

    fn show(&self, test: &Test, extent: Extent) -> String;

    /// A call with a blank for each argument, if a language model can be asked to fill those in.
    fn describe_call(&self, _function: FunctionId) -> Option<String> {
        None
    }
}

/// How much of a test is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Statements,
    /// With what they need in order to be pasted into a test.
    Snippet,
    /// The test, with its imports and its helpers.
    File,
}

impl dyn Printer + '_ {
    /// Statements that run the program.
    pub fn reproducer(&self, program: &Program) -> String {
        self.show(&Author::new(&*self.dialect()).reproducer(program), Extent::Snippet)
    }

    /// What fails as long as the counterexample of a contract stands.
    pub fn refutation(&self, case: &Case) -> String {
        self.show(&Author::new(&*self.dialect()).refutation(case), Extent::Snippet)
    }

    /// What runs and checks the case.
    pub fn test(&self, case: &Case, extent: Extent) -> String {
        self.show(&Author::new(&*self.dialect()).lone_test(case), extent)
    }

    /// The law on one line.
    pub fn statement(&self, law: &Law) -> String {
        Author::new(&*self.dialect()).statement(law)
    }

    /// Words for a function that has no item, such as a constant.
    pub fn label(&self, function: FunctionId) -> String {
        Author::new(&*self.dialect()).label(function)
    }
}

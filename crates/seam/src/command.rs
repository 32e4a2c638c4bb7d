//! A unit that its users start from a command line.

use std::path::Path;

use testwright_command::{Program, Syntax};
use testwright_model::target::TargetError;
use testwright_suite::Writer;

pub trait Command {
    /// Builds it with a probe. Its regions may lie in any code of the project that it links.
    fn build(&self) -> Result<Program, TargetError>;

    fn syntax(&self) -> &dyn Syntax;

    /// Its tests stand in a file of their own, with their helper.
    fn writer(&self) -> Box<dyn Writer + '_>;

    /// Whether a generated file holds those tests.
    fn owns(&self, file: &Path) -> bool;
}

//! Has javac and JUnit judge tests: the new ones, and those that exist.

mod build;
mod jvm;
mod run;

use std::path::Path;

use serde_json::Value;
use testwright_suite::{Built, Family, Measured};

use crate::Error;
use crate::module::Module;
use crate::suite::{self, Java};
pub use build::Compiler;

/// Its notes also say what in the module gets no tests.
pub fn measure(module: &Module) -> Result<Measured, Error> {
    let name = &module.listing.name;
    let has_tests =
        !run::own_classes(module).is_empty() || !suite::files(module, Family::Generated).is_empty();
    let mut measured = Measured::default();
    match module.junit {
        Some(_) if has_tests => {
            measured = Built::new(&Compiler::new(module, Family::Generated), &Java)?
                .run(&module.test_folder)?
        }
        None if module.shared.has_junit => measured.notes.push(suite::lack_of_junit(module)),
        _ => {}
    }
    if let Some(said) = &module.listing.test_error {
        let cause = said.lines().find(|line| line.contains(".java:")).unwrap_or(said);
        measured.notes.push(format!(
            "the tests of {name} were not compiled, so their coverage is unknown: {cause}"
        ));
    }
    if module.ask("lacks-lines", Value::Null)? {
        measured.notes.push(format!(
            "{name} gets no tests, since its build leaves out line numbers; have it compile with -g"
        ));
    }
    if !module.listing.runs()(Path::new("any/AnyGeneratedTest.class")) {
        measured.notes.push(format!(
            "the build of {name} would not run the new tests; have it include **/*GeneratedTest.*"
        ));
    }
    for ending in module.ask::<Vec<String>>("languages", Value::Null)? {
        let language = match &*ending {
            "kt" => "Kotlin",
            "groovy" => "Groovy",
            "scala" => "Scala",
            other => other,
        };
        measured.notes.push(format!("the {language} classes of {name} get no tests"));
    }
    Ok(measured)
}

//! The commands by which the real toolchain judges tests: the new ones, and those that exist.

mod compile;
mod existing;
pub(crate) mod libtest;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testwright_sandbox::Confinement;
use testwright_suite::{Complaint, Location, Objection, Texts, is_generated};

use crate::Error;
use crate::project::diagnostics::{self, Diagnostic};
use crate::project::{Edit, Overlay, Unit, files, tool};
use crate::render::unwrapping::{EXPECT_USED, UNWRAP_USED};
pub(crate) use compile::{Compiler, interposer, library};
pub use existing::existing;
pub(crate) use run::mapping;

/// Lints that mean a test is wrong, not that it is unusual.
const NEVER_ALLOWED: &[&str] =
    &["arithmetic_overflow", "overflowing_literals", "unconditional_panic", "unsafe_code"];

pub(crate) const MEMORY_BYTES: u64 = 1 << 30;

/// A unit as another set of features builds it, and the name of that set.
pub type Variant = (String, Unit);

/// How tests are run here.
#[derive(Clone, Copy)]
pub struct Machine {
    pub confinement: Confinement,
    pub jobs: usize,
}

/// Runs a compiler. If it fails, at least one of the diagnostics is an error.
pub(crate) fn diagnose(command: Command) -> Result<Vec<Diagnostic>, Error> {
    let output = tool::output(command)?;
    let mut found = diagnostics::parse(&output.stderr);
    if !output.status.success() && !found.iter().any(|diagnostic| diagnostic.is_error) {
        let message = format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
        let rendered = message.clone();
        found.push(Diagnostic { is_error: true, message, rendered, ..Diagnostic::default() });
    }
    Ok(found)
}

pub(crate) fn complaint(
    unit: &Unit,
    overlay: Option<&Overlay>,
    diagnostic: Diagnostic,
) -> Complaint {
    let (objection, places) = match diagnostic.lint() {
        Some("unused_imports") => (Objection::UnusedImports, &diagnostic.primary),
        Some(lint) if !NEVER_ALLOWED.contains(&lint) => {
            (Objection::Lint(lint.to_owned()), &diagnostic.locations)
        }
        None if diagnostic.is_error => (Objection::Error, &diagnostic.locations),
        _ => (Objection::Warning, &diagnostic.locations),
    };
    let locate = |place: &diagnostics::Location| Location {
        file: original(unit, overlay, &place.file),
        line: place.line,
        column: place.column,
    };
    // The first is for a lint that is forbidden by name, the second for one of a group.
    let is_overruled =
        matches!(diagnostic.code.as_deref(), Some("E0453" | "forbidden_lint_groups"));
    let mut avoidable = [UNWRAP_USED, EXPECT_USED].into_iter().filter(|_| is_overruled);
    let forbids = avoidable.find(|lint| diagnostic.message.contains(lint)).map(str::to_owned);
    Complaint {
        objection,
        places: places.iter().map(locate).collect(),
        forbids,
        message: diagnostic.message,
    }
}

/// The absolute path in the project of a file as the compiler names it.
fn original(unit: &Unit, overlay: Option<&Overlay>, file: &Path) -> PathBuf {
    overlay.map_or_else(
        || files::normalize(&unit.compiler_folder().join(file)),
        |it| it.original(file),
    )
}

/// A copy of the sources, with the texts in place of their files.
pub(crate) fn overlay(
    unit: &Unit,
    name: &str,
    sources: &[PathBuf],
    texts: &Texts,
) -> Result<Overlay, Error> {
    let edit =
        |(file, text): (&PathBuf, &String)| Edit::Write { file: file.clone(), text: text.clone() };
    unit.overlay_of(name, sources, &Vec::from_iter(texts.iter().map(edit)))
}

/// The text of each source that testwright wrote.
pub(crate) fn generated_among(sources: &[PathBuf]) -> Texts {
    let read =
        |source: &PathBuf| Some((files::normalize(source), fs::read_to_string(source).ok()?));
    sources.iter().filter_map(read).filter(|(_, text)| is_generated(text)).collect()
}

//! Reads what the compiler says under `--error-format=json`.

use std::path::PathBuf;

use cargo_metadata::diagnostic::{self as raw, DiagnosticLevel};

/// An error or a warning.
#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    pub is_error: bool,
    /// An error code such as `E0308`, or a lint such as `clippy::unit_cmp`.
    pub code: Option<String>,
    pub message: String,
    /// As the compiler would print it.
    pub rendered: String,
    /// Primary places first, each followed by the macro calls that led to it; those of notes last.
    pub locations: Vec<Location>,
    /// The primary places alone.
    pub primary: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// As the compiler names it, so perhaps relative to the folder in which it ran.
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl Diagnostic {
    /// The lint that was raised, whatever its level.
    pub fn lint(&self) -> Option<&str> {
        self.code.as_deref().filter(|code| !code.starts_with('E'))
    }
}

/// The errors and warnings in a compiler's standard error, without its closing counts.
pub fn parse(stderr: &[u8]) -> Vec<Diagnostic> {
    let text = String::from_utf8_lossy(stderr);
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for raw in text.lines().filter_map(|line| serde_json::from_str::<raw::Diagnostic>(line).ok()) {
        let locations = locations(&raw);
        let is_count =
            raw.message.starts_with("aborting due to") || raw.message.ends_with(" emitted");
        match (raw.level, diagnostics.last_mut()) {
            _ if is_count && locations.is_empty() => {}
            (DiagnosticLevel::Error | DiagnosticLevel::Ice | DiagnosticLevel::Warning, _) => {
                diagnostics.push(Diagnostic {
                    primary: raw
                        .spans
                        .iter()
                        .filter(|span| span.is_primary)
                        .map(location)
                        .collect(),
                    is_error: raw.level != DiagnosticLevel::Warning,
                    code: raw.code.map(|code| code.code),
                    rendered: raw.rendered.unwrap_or_else(|| raw.message.clone()),
                    message: raw.message,
                    locations,
                });
            }
            // The call that instantiated a failing generic comes as a note of its own.
            (_, Some(last)) => last.locations.extend(locations),
            (_, None) => {}
        }
    }
    diagnostics
}

/// The errors as the compiler would print them, or all its output if it gave none in JSON.
pub fn rendered_errors(stderr: &[u8]) -> String {
    let errors = parse(stderr).into_iter().filter(|diagnostic| diagnostic.is_error);
    let text: String = errors.map(|error| error.rendered).collect();
    if text.is_empty() { String::from_utf8_lossy(stderr).into_owned() } else { text }
}

fn location(span: &raw::DiagnosticSpan) -> Location {
    Location {
        file: PathBuf::from(&span.file_name),
        line: span.line_start,
        column: span.column_start,
    }
}

fn locations(diagnostic: &raw::Diagnostic) -> Vec<Location> {
    let mut spans: Vec<_> = diagnostic.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    let with_callers = |span| {
        std::iter::successors(Some(span), |span: &&raw::DiagnosticSpan| {
            Some(&span.expansion.as_ref()?.span)
        })
    };
    let own = spans.into_iter().flat_map(with_callers).map(location);
    own.chain(diagnostic.children.iter().flat_map(locations)).collect()
}

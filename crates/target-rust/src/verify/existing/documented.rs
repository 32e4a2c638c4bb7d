//! Measures the tests in a library's documentation.
//!
//! Rustdoc would link a program for each. Here they are the modules of one, less those that do not
//! compile as such. Each still runs in a process of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use testwright_model::Span;
use testwright_suite::{Texts, Toolchain};
use testwright_target_common::disk;

use super::build::Builder;
use super::run::Runner;
use crate::Error;
use crate::project::{Unit, files};
use crate::verify::Machine;

/// The compiler tells of names, of types and of loans in separate rounds.
const MOST_BUILDS: usize = 6;

/// The test in each module that calls its `main`.
const RUN: &str = "testwright_run";

#[derive(Deserialize)]
struct Extracted {
    doctests: Vec<DocTest>,
}

#[derive(Deserialize)]
struct DocTest {
    doctest_attributes: Attributes,
    doctest_code: Option<Code>,
}

#[derive(Deserialize)]
struct Attributes {
    no_run: bool,
    compile_fail: bool,
    ignore: serde_json::Value,
}

#[derive(Deserialize)]
struct Code {
    crate_level: String,
    code: String,
    wrapper: Option<Wrapper>,
}

#[derive(Default, Deserialize)]
struct Wrapper {
    before: String,
    after: String,
}

/// The regions that they run, whether they pass or not.
pub fn covered(unit: &Unit, machine: Machine) -> Result<BTreeSet<Span>, Error> {
    let Some(json) = unit.extracted_doc_tests()? else { return Ok(BTreeSet::new()) };
    let key = files::digest(unit.tests().map(|it| it.fingerprint()).chain([json.clone()]));
    let cache = unit.cache.join(format!("documented-{key}.json"));
    if let Some(known) = fs::read(&cache).ok().and_then(|it| serde_json::from_slice(&it).ok()) {
        return Ok(known);
    }
    let extracted: Extracted = serde_json::from_str(&json).map_err(|_| {
        Error::Unsupported("this rustdoc gives them in a format that is not known".to_owned())
    })?;
    let sources = Vec::from_iter(extracted.doctests.into_iter().filter_map(DocTest::source));
    let covered = if sources.is_empty() { BTreeSet::new() } else { run(unit, machine, sources)? };
    disk::check(&unit.cache)?;
    let text = serde_json::to_vec(&covered).map_err(|error| Error::Internal(error.to_string()))?;
    files::write(&cache, text)?;
    Ok(covered)
}

fn run(unit: &Unit, machine: Machine, sources: Vec<String>) -> Result<BTreeSet<Span>, Error> {
    let root = unit.cache.join("documented.rs");
    let tests = &unit.measured_doc_tests(&root)?;
    // Only the root of a crate can take in macros.
    let takes_macros = sources.iter().any(|it| it.contains("#[macro_use]"));
    let header = format!(
        "{} extern crate {};",
        ["", "#[macro_use]"][usize::from(takes_macros)],
        unit.crate_name
    );
    let module = |(at, source): (usize, &String)| {
        let source = source.replace("#[macro_use]", "");
        format!("mod test_{at} {{\n{source}\n#[test] fn {RUN}() {{ let _ = main(); }} }}\n")
    };
    let mut modules = Vec::from_iter(sources.iter().enumerate().map(module));
    for _ in 0..MOST_BUILDS {
        files::write(&root, format!("{header}\n{}", modules.concat()))?;
        let builder = Builder { unit, tests, machine, sources: OnceLock::new() };
        let built =
            builder.build(&Texts::new())?.map(|_| Runner::open(&builder, None)?.run_each(RUN));
        fs::remove_dir_all(builder.cache()).map_err(Error::io("remove", builder.cache()))?;
        let complaints = match built {
            Ok(ran) => return ran,
            Err(complaints) => complaints,
        };
        let places = complaints.iter().flat_map(|it| &it.places);
        let is_in_root = |file: &Path| file.file_name() == root.file_name();
        let blamed =
            BTreeSet::from_iter(places.filter(|it| is_in_root(&it.file)).map(|it| it.line));
        let (count, mut next_line) = (modules.len(), 2);
        modules.retain(|module| {
            let first_line = next_line;
            next_line += module.lines().count();
            blamed.range(first_line..next_line).next().is_none()
        });
        if modules.len() == count {
            let cause = complaints.first().map_or("", |it| &it.message);
            return Err(Error::Unsupported(format!("they do not compile: {cause}")));
        }
    }
    Err(Error::Unsupported("they do not compile as one program".to_owned()))
}

impl DocTest {
    /// With its `main`, if `cargo test` would run it.
    fn source(self) -> Option<String> {
        let Attributes { no_run, compile_fail, ignore } = self.doctest_attributes;
        let Code { crate_level, code, wrapper } = self.doctest_code?;
        let Wrapper { before, after } = wrapper.unwrap_or_default();
        let source = format!("{crate_level}{before}{code}{after}");
        // A syntax error would be blamed on whatever follows it.
        let is_run = !no_run && !compile_fail && ignore == "None";
        (is_run && source.parse::<proc_macro2::TokenStream>().is_ok()).then_some(source)
    }
}

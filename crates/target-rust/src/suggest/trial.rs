//! Compiles an answer as a test of its own, and runs it confined.

use std::collections::BTreeMap;
use std::time::Duration;

use testwright_model::ScopeId;
use testwright_sandbox::{Confinement, Exit, Finished, Launch};

use crate::Error;
use crate::catalog::Catalog;
use crate::code::Code;
use crate::project::diagnostics::Diagnostic;
use crate::project::{Edit, Unit, files};
use crate::verify::diagnose;

const MODULE: &str = "__testwright_answer";
const TIMEOUT: Duration = Duration::from_secs(5);
const MEMORY_BYTES: u64 = 1 << 30;
const MOST_ERRORS: usize = 3;
const MOST_COMPLAINT_CHARS: usize = 2000;

/// Starts each line by which the code tells us something.
const NOTE: &str = "testwright-note ";

/// What the code under trial may call.
const TOOLS: &str = "
extern crate std as __std;
use self::__std::prelude::v1::*;
use self::__std::{format, vec};
fn __note(number: usize, text: String) { self::__std::println!(\"\\ntestwright-note {} {}\", number, text); }
fn __typed<T>(number: usize, value: T) -> T { __note(number, self::__std::any::type_name::<T>().into()); value }
fn __show<T: self::__std::fmt::Debug>(number: usize, value: &T) { __note(number, format!(\"{:?}\", value)); }
fn __owned<T: 'static>(_: T) {}
";

pub struct Trial<'a> {
    pub unit: &'a Unit,
    pub catalog: &'a Catalog,
    pub scope: ScopeId,
    pub traits: &'a [String],
}

/// What the code noted under each number, or what to tell the model.
pub type Outcome = Result<BTreeMap<usize, String>, String>;

impl Trial<'_> {
    /// `body` has no holes.
    pub fn run(&self, body: &Code) -> Result<Outcome, Error> {
        let (unit, folder) = (self.unit, self.unit.cache.join("answer"));
        files::empty_folder(&folder)?;
        let is_inside = self.scope != ScopeId::PUBLIC || !unit.integration_tests_possible;
        let (source, text) = (folder.join("answer.rs"), self.source(body, is_inside));
        let mut command = if is_inside {
            let Some(tests) = unit.unit_tests().filter(|_| unit.unit_tests_possible) else {
                return Ok(Err("No test can stand inside this crate.".to_owned()));
            };
            files::write(&source, text)?;
            let host = self.catalog.scopes[self.scope.index()].file.as_ref();
            let file = host.map_or(unit.root_file.clone(), Into::into);
            let edit = Edit::Append { file, text: format!("#[path = {source:?}] mod {MODULE};\n") };
            let sources = unit.sources_with_tests()?;
            tests.compile(None, Some(&unit.overlay_of("answer", sources, &[edit])?))
        } else {
            files::write(&source, text)?;
            unit.integration_test("answer", &source, Some(&unit.cargos_library()))
                .compile(None, None)
        };
        command.args(["--cap-lints=allow", "-Copt-level=0", "-o"]).arg(folder.join("tests"));
        let mut errors = diagnose(command)?;
        errors.retain(|diagnostic| diagnostic.is_error);
        if !errors.is_empty() {
            return Ok(Err(self.shortened(&describe_errors(&errors, &source))));
        }

        let scratch = folder.join("scratch");
        files::create_folder(&scratch)?;
        let mut launch = Launch::new(folder.join("tests"), &unit.package_root);
        launch.args = ["--nocapture", "__run_the_answer"].map(Into::into).to_vec();
        let variables = unit.disguised_environment().into_iter();
        launch.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        let policy = unit.policy(&scratch, MEMORY_BYTES, Confinement::Confined);
        let finished = testwright_sandbox::run(&policy, launch, TIMEOUT)?;
        Ok(notes(&finished).map_err(|complaint| self.shortened(&complaint)))
    }

    fn source(&self, body: &Code, is_inside: bool) -> String {
        let Unit { crate_name, edition, dependencies, .. } = self.unit;
        let path = |path: &str| match path.split_once("::") {
            Some(("crate", _)) if is_inside => path.to_owned(),
            Some(("crate", rest)) => format!("{crate_name}::{rest}"),
            _ => path.to_owned(),
        };
        let imports = self.traits.iter().map(|it| match path(it) {
            it if it.starts_with("crate::") => format!("use {it} as _;\n"),
            it => format!("use self::{it} as _;\n"),
        });
        let body = body.expand(path, |_| String::new());
        let imports: String = imports.collect();
        let named = dependencies.iter().chain([crate_name].into_iter().filter(|_| !is_inside));
        let named = named
            .filter(|name| [&body, &imports].iter().any(|it| it.contains(&format!("{name}::"))));
        let mut crates: String = named.map(|name| format!("extern crate {name};\n")).collect();
        if is_inside || *edition > 2015 {
            crates += "extern crate std;\n";
        }
        format!("{crates}{TOOLS}{imports}#[test]\nfn __run_the_answer() {{\n{body}\n}}\n")
    }

    /// The model learns nothing of where the project lies.
    fn shortened(&self, complaint: &str) -> String {
        let Unit { cache, workspace_root, .. } = self.unit;
        let folders = [cache.join("answer"), cache.clone(), workspace_root.clone()];
        let plain = folders.iter().fold(complaint.to_owned(), |text, folder| {
            text.replace(&format!("{}/", folder.display()), "")
        });
        plain.trim().chars().take(MOST_COMPLAINT_CHARS).collect()
    }
}

/// An error elsewhere, as in the crate's own tests, goes without the source that it quotes.
fn describe_errors(errors: &[Diagnostic], source: &std::path::Path) -> String {
    let describe = |error: &Diagnostic| match error.locations.iter().any(|at| at.file == source) {
        true => error.rendered.clone(),
        false => format!("error: {}\n", error.message),
    };
    let text: String = errors.iter().take(MOST_ERRORS).map(describe).collect();
    format!("It does not compile: {text}")
}

fn notes(finished: &Finished) -> Outcome {
    let mut after_panic = finished.stderr.lines().skip_while(|line| !line.contains("panicked at"));
    match finished.exit {
        _ if !finished.denials.is_empty() => {
            Err(format!("It may have no effects, and tries to {}.", finished.denials[0]))
        }
        Exit::TimedOut => Err("It does not end.".to_owned()),
        Exit::Code(0) if finished.stdout.contains("test result: ok. 1 passed") => {
            let notes = finished.stdout.lines().filter_map(|line| {
                let (number, text) = line.strip_prefix(NOTE)?.split_once(' ')?;
                Some((number.parse().ok()?, text.to_owned()))
            });
            Ok(notes.collect())
        }
        exit => Err(match after_panic.nth(1) {
            Some(message) => format!("It panics: {message}"),
            None => format!("Its process {exit}."),
        }),
    }
}

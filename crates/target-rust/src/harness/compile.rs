//! Compiles the subject and the harness, leaving out lines until the compiler accepts the rest.
//!
//! Each round is a full compilation: one that fails stops before the costly code generation.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::lines::{self, Line, Part};
use super::places::Places;
use super::refusals::Refusals;
use super::runtime;
use super::sources::{File, SUBJECT_CRATE, Sources};
use crate::catalog::Catalog;
use crate::mutants::Planting;
use crate::project::diagnostics::{self, Diagnostic};
use crate::project::{Overlay, Unit, files, tool};
use crate::{Error, mock};

pub const HARNESS_CRATE: &str = "testwright_harness";
pub const EXECUTABLE: &str = "harness";
/// The whole harness as LLVM IR.
pub const MODULE: &str = "harness.ll";
/// The folder of the subject's rlib and object files.
pub const OBJECTS: &str = "objects";

/// Generic and inlined functions are compiled into the harness, so it needs these too.
const INSTRUMENTATION: &[&str] = &[
    "-Cinstrument-coverage",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=1",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    // Otherwise the comparison that ends a loop is not traced, and the loop takes no steps.
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
    // Keeps comparisons of strings as calls, whose operands the runtime sees.
    "-Cllvm-args=-max-loads-per-memcmp=0",
];

/// Those of every build, so that the subject panics as it does under `cargo test`.
const COMMON_FLAGS: &[&str] = &[
    "-Cdebug-assertions=on",
    "-Coverflow-checks=on",
    "-Cpanic=unwind",
    "-Clto=off",
    "-Cembed-bitcode=no",
    "-Ccodegen-units=8",
    "--error-format=json",
];

/// Unoptimised code branches where the source does, and line tables say where that is.
const FOR_TRACES: &[&str] = &["-Cembed-bitcode=yes", "-Cdebuginfo=line-tables-only"];

/// Each takes a dozen compilations. The last gives up every line that it has not seen compile.
const MOST_BISECTIONS: usize = 5;

pub struct Compiled {
    pub executable: PathBuf,
    /// The subject's object files. The linker leaves out those that nothing calls.
    pub objects: Vec<PathBuf>,
    pub refusals: Refusals,
    pub places: Places,
}

pub fn compile(unit: &Unit, catalog: &Catalog, folder: &Path) -> Result<Compiled, Error> {
    let mut compiler = Compiler::new(unit, catalog, folder, Purpose::Search);
    let mut lines = lines::all(catalog);
    let mut refusals = Refusals::default();
    let malformed = malformed(&lines);
    refusals.remove(&mut lines, malformed);
    while let Some(failure) = compiler.attempt(&lines)? {
        let refused = match failure.blamed.is_empty() {
            true => compiler.bisect(&lines, &failure)?,
            false => failure.blamed,
        };
        refusals.remove(&mut lines, refused);
    }
    let mut objects = files::entries(&folder.join(OBJECTS));
    objects.retain(|path| path.extension().is_some_and(|extension| extension == "o"));
    let places = Places::new(folder, compiler.overlay.as_ref());
    Ok(Compiled { executable: folder.join(EXECUTABLE), objects, refusals, places })
}

/// Builds the harness around the mutants, less those that the compiler refuses. `known` is what
/// it refused in the ordinary build.
pub fn compile_mutated(
    unit: &Unit,
    catalog: &Catalog,
    folder: &Path,
    known: &Refusals,
    planting: &mut Planting,
) -> Result<Places, Error> {
    let mut compiler = Compiler::new(unit, catalog, folder, Purpose::Mutants(planting));
    let mut lines = lines::all(catalog);
    known.repeat(&mut lines);
    while let Some(failure) = compiler.attempt(&lines)? {
        if compiler.weed(&failure) {
            continue;
        }
        if failure.blamed.is_empty() {
            let cause = failure.errors.first().map_or(&failure.rendered, |error| &error.message);
            return Err(Error::Unsupported(format!("they do not compile: {cause}")));
        }
        Refusals::default().remove(&mut lines, failure.blamed);
    }
    Ok(Places::new(folder, compiler.overlay.as_ref()))
}

/// Writes the [`MODULE`]. `known` is what the compiler refused in the ordinary build.
pub fn compile_traced(
    unit: &Unit,
    catalog: &Catalog,
    folder: &Path,
    known: &Refusals,
) -> Result<Places, Error> {
    let mut compiler = Compiler::new(unit, catalog, folder, Purpose::Traces);
    let mut lines = lines::all(catalog);
    known.repeat(&mut lines);
    if let Some(failure) = compiler.attempt(&lines)? {
        let cause = failure.errors.first().map_or(&failure.rendered, |error| &error.message);
        return Err(Error::Unsupported(format!("it does not compile to one module: {cause}")));
    }
    Ok(Places::new(folder, compiler.overlay.as_ref()))
}

/// A syntax error would stop the compiler at once, and cost a round for each such line.
fn malformed(lines: &[Line]) -> BTreeMap<Part, String> {
    let error =
        |line: &Line| Some((line.part.clone(), syn::parse_file(&line.text).err()?.to_string()));
    lines.iter().filter_map(error).collect()
}

struct Compiler<'a> {
    unit: &'a Unit,
    catalog: &'a Catalog,
    folder: &'a Path,
    purpose: Purpose<'a>,
    /// The modules with which the subject's present rlib was compiled.
    subject: Option<Vec<File>>,
    overlay: Option<Overlay>,
    bisections: usize,
}

/// Only the build for the search is instrumented and optimised.
enum Purpose<'a> {
    Search,
    Mutants(&'a mut Planting),
    Traces,
}

struct Failure {
    blamed: BTreeMap<Part, String>,
    errors: Vec<Diagnostic>,
    rendered: String,
}

impl<'a> Compiler<'a> {
    fn new(unit: &'a Unit, catalog: &'a Catalog, folder: &'a Path, purpose: Purpose<'a>) -> Self {
        Self { unit, catalog, folder, purpose, subject: None, overlay: None, bisections: 0 }
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        let own = match self.purpose {
            Purpose::Search => INSTRUMENTATION,
            Purpose::Mutants(_) => &[],
            Purpose::Traces => FOR_TRACES,
        };
        COMMON_FLAGS.iter().chain(own).copied()
    }

    /// Takes out the mutants behind a failure, and says whether to try again.
    fn weed(&mut self, failure: &Failure) -> bool {
        let (Purpose::Mutants(planting), Some(overlay)) = (&mut self.purpose, &self.overlay) else {
            return false;
        };
        self.subject = None;
        planting.weed(&failure.errors, |file| overlay.original(file))
    }

    fn attempt(&mut self, lines: &[Line]) -> Result<Option<Failure>, Error> {
        let sources = Sources::new(self.unit, self.catalog, lines, self.folder);
        for file in sources.modules.iter().chain([&sources.main]) {
            files::write(&file.path, &file.text)?;
        }
        if self.subject.as_ref() != Some(&sources.modules) {
            self.subject = None;
            if let Some(failure) = self.compile_subject(&sources)? {
                return Ok(Some(failure));
            }
            self.subject = Some(sources.modules.clone());
        }
        self.compile_harness(&sources)
    }

    fn compile_subject(&mut self, sources: &Sources) -> Result<Option<Failure>, Error> {
        let unit = self.unit;
        let overlay = match (&self.purpose, &sources.edits[..]) {
            (Purpose::Mutants(planting), edits) => {
                unit.overlay("mutants", &[&planting.edits(), edits].concat())?
            }
            (_, []) => return unit.as_searched("harness", |it| self.compile_from(it, sources)),
            (_, edits) => unit.overlay("harness", edits)?,
        };
        self.compile_from(Some(overlay), sources)
    }

    fn compile_from(
        &mut self,
        overlay: Option<Overlay>,
        sources: &Sources,
    ) -> Result<Option<Failure>, Error> {
        let (unit, objects) = (self.unit, self.folder.join(OBJECTS));
        files::empty_folder(&objects)?;
        self.overlay = overlay;
        let mut command = unit.compile_searched(self.overlay.as_ref());
        command.envs(&unit.decoys).args(self.flags()).arg("--out-dir").arg(&objects);
        command.args(match self.purpose {
            Purpose::Search => ["-Copt-level=1", "--emit=link,obj"],
            Purpose::Mutants(_) => ["-Copt-level=0", "--emit=link"],
            // This leaves out machine code.
            Purpose::Traces => ["-Copt-level=0", "-Clinker-plugin-lto"],
        });
        mock::library::adapt_harness(&mut command, unit, self.catalog);
        if self.overlay.is_some() {
            runtime::compile(unit)?;
            add_extern(&mut command, runtime::CRATE_NAME, &runtime::library(unit));
            return run(command, sources);
        }
        // Unchanged, the subject does not need the runtime.
        std::thread::scope(|threads| {
            let runtime = threads.spawn(|| runtime::compile(unit));
            let failure = run(command, sources);
            runtime.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(failure)
        })
    }

    fn compile_harness(&self, sources: &Sources) -> Result<Option<Failure>, Error> {
        let unit = self.unit;
        let mut command = unit.compile_dependent(&sources.main.path, HARNESS_CRATE);
        command.args(self.flags()).args(["-Copt-level=0", "-Cstrip=debuginfo"]);
        mock::library::adapt_harness(&mut command, unit, self.catalog);
        // An expression must mean what it will mean in a test.
        command.arg(format!("--edition={}", unit.edition));
        let subject = self.folder.join(OBJECTS).join(format!("lib{}.rlib", unit.crate_name));
        add_extern(&mut command, SUBJECT_CRATE, &subject);
        add_extern(&mut command, runtime::CRATE_NAME, &runtime::library(unit));
        command.arg(format!("-Clink-arg=-Wl,--wrap={}", runtime::WRAPPED.join(",--wrap=")));
        if let Purpose::Traces = self.purpose {
            // rustc joins the crates only on its way to linking, and `true` spares that last step.
            command.args(["-Clto=fat", "-Clinker=true", "--emit=link"]);
            // Machine code, which this leaves to the linker, would take as long as all the rest.
            command.args(["-Clinker-plugin-lto", "--out-dir"]).arg(self.folder);
            command.arg(format!("--emit=llvm-ir={}", self.folder.join(MODULE).display()));
        } else {
            command.arg("-o").arg(self.folder.join(EXECUTABLE));
        }
        run(command, sources)
    }

    /// Finds a line behind an error that names none, such as the linker's.
    fn bisect(
        &mut self,
        lines: &[Line],
        failure: &Failure,
    ) -> Result<BTreeMap<Part, String>, Error> {
        if let Some(failure) = self.attempt(&[])? {
            return Err(self.unit.replay_failure("instrumented build", &failure.rendered));
        }
        let (mut passing, mut failing) = (0, lines.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            match self.attempt(&self_sufficient(lines, lines.len() - middle))? {
                Some(_) => failing = middle,
                None => passing = middle,
            }
        }
        if lines.is_empty() {
            return Err(Error::Internal(failure.rendered.clone()));
        }
        self.bisections += 1;
        let culprit = lines.len() - failing;
        let first = if self.bisections < MOST_BISECTIONS { culprit } else { 0 };
        let message = failure.errors.first().map_or(&failure.rendered, |error| &error.message);
        Ok(lines[first..=culprit].iter().map(|line| (line.part.clone(), message.clone())).collect())
    }
}

/// The lines from `start` on, less any that need one of those before.
fn self_sufficient(lines: &[Line], start: usize) -> Vec<Line> {
    let mut tail = lines[start..].to_vec();
    let missing = lines[..start].iter().map(|line| (line.part.clone(), String::new()));
    Refusals::default().remove(&mut tail, missing.collect());
    tail
}

fn add_extern(command: &mut Command, name: &str, library: &Path) {
    command.arg("--extern").arg(format!("{name}={}", library.display()));
    let folder = library.parent().unwrap_or(library);
    command.arg("-L").arg(format!("dependency={}", folder.display()));
}

fn run(command: Command, sources: &Sources) -> Result<Option<Failure>, Error> {
    let output = tool::output(command)?;
    Ok((!output.status.success()).then(|| {
        let mut errors = diagnostics::parse(&output.stderr);
        errors.retain(|diagnostic| diagnostic.is_error);
        let rendered = diagnostics::rendered_errors(&output.stderr);
        Failure { blamed: sources.blame(&errors), errors, rendered }
    }))
}

//! Tells the host how to start a harness, and what the last words of Go's runtime mean.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use testwright_host::{Description, Runner, Start};
use testwright_model::{Api, End, RegionId, Span, TypeId};
use testwright_sandbox::{Confinement, Output, Policy};

use crate::Error;
use crate::package::Package;

/// For the `history` that `go/harness/serve.go` keeps across processes.
const ROOM: usize = 4 << 20;

/// A built harness.
pub struct Image {
    pub regions: Vec<Span>,
    /// The test files that are compiled in.
    pub(super) tests: Vec<String>,
    package: Arc<Package>,
    binary: PathBuf,
    description: Description,
}

impl Image {
    pub fn new(
        package: &Arc<Package>,
        api: &Api,
        binary: PathBuf,
        regions: Vec<Span>,
        tests: Vec<String>,
    ) -> Self {
        let types = api.types.iter().enumerate();
        let description = Description {
            name: package.listing.import_path.clone(),
            api: api.clone(),
            region_count: regions.len(),
            blocks: (0..regions.len()).map(|at| vec![RegionId::new(at)]).collect(),
            table: Vec::new(),
            room: ROOM,
            survives_denials: true,
            changes_surroundings: false,
            // Of two types of one name, the first is the catalog's.
            dynamic_types: types.rev().map(|(at, ty)| (ty.name.clone(), TypeId::new(at))).collect(),
            restart_cost: 1_000,
            sifts: false,
        };
        Self { regions, tests, package: Arc::clone(package), binary, description }
    }

    pub fn start(self: &Arc<Self>) -> Result<Runner, Error> {
        Runner::start(self.clone(), self.package.confinement)
    }
}

impl testwright_host::Image for Image {
    fn description(&self) -> &Description {
        &self.description
    }

    fn launch(&self, surroundings: u32, confinement: Confinement) -> Result<Start, Error> {
        let (policy, mut launch, scratch) = self.package.confine(&self.binary, surroundings)?;
        // With one thread and no signals to preempt it, goroutines take turns alike in every run.
        let variables = [("GOMAXPROCS", "1"), ("GODEBUG", "asyncpreemptoff=1"), ("GOGC", "200")];
        launch.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        launch.env.push(("TESTWRIGHT_SURROUNDINGS".into(), surroundings.to_string().into()));
        launch.args.push(format!("-test.run=^{}$", super::tables::SERVER).into());
        let file = || tempfile::tempfile().map_err(Error::io("write in", env::temp_dir()));
        launch.stderr = Output::File(file()?);
        // An `init` would take the null device for a terminal, and switch colours on.
        launch.stdout = Output::File(file()?);
        Ok(Start { policy: Policy { confinement, ..policy }, launch, scratch })
    }

    /// A panic with no line of the module on its stack has an empty location.
    fn locate(&self, file: &str, line: u32) -> Option<String> {
        Some(if file.is_empty() { String::new() } else { format!("{file}:{line}") })
    }

    fn last_words(&self, stderr: &str) -> Option<String> {
        let is_cause =
            |line: &&str| line.starts_with("fatal error: ") || line.starts_with("panic: ");
        stderr.lines().find(is_cause).map(str::to_owned)
    }

    fn end_after(&self, last_words: String, is_patient: bool) -> End {
        let says = |words| last_words.contains(words);
        if is_patient && says("stack overflow") {
            // Endless recursion meets the usual limit on steps before it fills the stack.
            End::Hung { waited: false }
        } else if says("out of memory") || says("cannot allocate memory") {
            End::OutOfMemory
        } else if ["panic: ", "fatal error: ", "goroutine ", "signal "].into_iter().any(says) {
            End::Aborted { message: last_words }
        } else {
            End::Aborted { message: format!("{} the words: {last_words}", End::EXITED) }
        }
    }
}

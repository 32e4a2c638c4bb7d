//! Runs the tests that a package has.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use testwright_model::Span;
use testwright_suite::{Built, Measured, TestId, Texts};
use testwright_target_common::files;

use super::run::LONGEST_PATTERN;
use super::{Compiler, output};
use crate::coverage::Meter;
use crate::package::Package;
use crate::suite::{self, Go};
use crate::{Error, mock};

const TIMEOUT: Duration = Duration::from_secs(300);

/// Each test that ends the process costs a run.
const MOST_RUNS: usize = 16;

pub fn measure(package: &Package, update: bool) -> Result<Measured, Error> {
    if package.listing.test_files().next().is_none() {
        return Ok(Measured::default());
    }
    let generated = suite::read(package).files;
    let compiler = Compiler::new(package, &generated, None);
    let mut measured = Built::new(&compiler, &Go)?.run(&package.listing.dir)?;
    if let (Some(output), None) =
        (compiler.without_own_tests.get(), &*compiler.with_own_tests.borrow())
    {
        let cause = output.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
        let name = &package.listing.import_path;
        measured.notes.push(format!(
            "the tests of {name} do not compile, so their coverage is unknown: {cause}"
        ));
    }
    for (path, text) in generated.iter().filter(|_| update) {
        let file = suite::split(text).unwrap_or_default();
        for test in
            file.tests().filter(|it| file.is_unedited(it) && mock::passes_unrun(file.source(it)))
        {
            let test = TestId { file: path.clone(), name: test.name.clone() };
            measured.renew(test, "it counts as passed when its rows skip");
        }
    }
    Ok(measured)
}

/// Runs the project's own tests as `go test` would. Gives those that fail, and what all cover.
pub fn run_own(
    package: &Package,
    binary: &Path,
    generated: &Texts,
) -> Result<(Vec<String>, BTreeSet<Span>), Error> {
    let parts = generated.values().filter_map(|text| suite::split(text)).flat_map(|it| it.parts);
    let mut skipped = BTreeSet::from_iter(parts.filter(|it| it.is_test()).map(|it| it.name));
    let counters = binary.with_extension("counters");
    let start = |arguments: &[&str]| {
        files::empty_folder(&counters)?;
        let mut command = Command::new(binary);
        command.current_dir(&package.listing.dir).env("PWD", &package.listing.dir);
        command.args(["-test.v", "-test.paniconexit0"]).args(arguments);
        command.arg("-test.gocoverdir").arg(&counters);
        Ok::<_, Error>(testwright_sandbox::run_trusted(command, TIMEOUT)?.stdout)
    };
    let mut failing = BTreeSet::new();
    for _ in 0..MOST_RUNS {
        let text = match output::pattern(&skipped) {
            pattern if pattern.len() <= LONGEST_PATTERN => start(&["-test.skip", &pattern])?,
            _ => {
                let listed = start(&["-test.list", "."])?.lines().map(str::to_owned).collect();
                start(&["-test.run", &output::pattern(&(&listed - &skipped))])?
            }
        };
        failing
            .extend(output::failures(&text).iter().map(|it| output::top_level(&it.0).to_owned()));
        let Some(last) = output::last_begun(&text).filter(|_| !output::is_complete(&text)) else {
            break;
        };
        failing.insert(last.to_owned());
        if failing.is_subset(&skipped) {
            break;
        }
        skipped.extend(failing.iter().cloned());
    }
    let failing = failing.iter().map(|test| format!("{}: {test}", package.listing.import_path));
    Ok((failing.collect(), Meter::default().covered(package, &counters)?))
}

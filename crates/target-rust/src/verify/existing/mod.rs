//! Measures the tests that a package has already, generated ones included.

mod build;
mod documented;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use testwright_suite::{Built, Measured};
use testwright_target_common::{disk, parallel};

use super::Machine;
use crate::project::{TestCrate, Unit, files};
use crate::suite::Rust;
use crate::{Error, properties};
use build::Builder;

/// The result for one test crate.
#[derive(Serialize, Deserialize)]
struct Cached {
    key: String,
    sources: Vec<PathBuf>,
    measured: Measured,
}

/// Builds and runs the tests of the unit's whole package. Spans are those of any file in it, so some
/// belong to no unit.
pub fn existing(unit: &Unit, machine: Machine, update: bool) -> Result<Measured, Error> {
    let mut all = unit_and_integration_tests(unit, machine, update)?;
    match documented::covered(unit, machine) {
        Ok(covered) => all.documented = covered,
        Err(Error::Unsupported(cause)) => {
            let name = &unit.package.name;
            all.notes.push(format!("The doc tests of {name} are not counted: {cause}"));
        }
        // The other tests have met the same failure.
        Err(Error::Build(_)) => {}
        Err(other) => return Err(other),
    }
    Ok(all)
}

fn unit_and_integration_tests(
    unit: &Unit,
    machine: Machine,
    update: bool,
) -> Result<Measured, Error> {
    let mut all = Measured::default();
    let has_unit_tests = unit.package_sources().iter().any(|source| mentions_tests(source));
    let may_have_tests = |tests: &TestCrate| tests.is_integration || has_unit_tests;
    if !unit.tests().any(|tests| may_have_tests(&tests)) && !unit.lacks_dev_dependencies {
        return Ok(all);
    }
    let inputs = files::digest([
        &unit.toolchain().version,
        &files::own_build(),
        &data_stamp(&unit.package_root.join("tests")),
    ]);
    let key = |build: &String, sources: &[PathBuf]| {
        files::digest([&inputs, build, &files::digest_of_contents(sources)])
    };
    let cache = |tests: &TestCrate| unit.package_cache().join(format!("{}.json", tests.key()));
    // Results go by the plain build, so that cargo makes the measured one only if some are missing.
    let mut missing = Vec::new();
    for tests in unit.tests().filter(may_have_tests) {
        let cached = fs::read(cache(&tests))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Cached>(&bytes).ok());
        // It is taken now, since the measured build replaces the package's binaries.
        let build = tests.fingerprint();
        match cached.filter(|cached| cached.key == key(&build, &cached.sources)) {
            Some(cached) => all.add(cached.measured),
            None => missing.push((tests, build)),
        }
    }
    let is_needed = !missing.is_empty() || unit.lacks_dev_dependencies;
    let crates = match is_needed.then(|| unit.measured_tests()).transpose() {
        Err(Error::Build(message)) => {
            let (name, cause) = (&unit.package.name, message.lines().next().unwrap_or_default());
            all.notes.push(format!("The existing tests of {name} cannot be built: {cause}"));
            return Ok(all);
        }
        other => other?.unwrap_or_default(),
    };
    let with_builder = |(plain, build): (TestCrate, String)| {
        let tests =
            crates.iter().find(|it| it.name == plain.name && it.root_file == plain.root_file)?;
        Some(((plain, build), Builder { unit, tests, machine, sources: OnceLock::new() }))
    };
    let (missing, unmeasured): (Vec<_>, Vec<_>) =
        missing.into_iter().filter_map(with_builder).unzip();
    // They run one after another, as under cargo, since they may share files and ports.
    let built =
        parallel::map(machine.jobs, &Vec::from_iter(&unmeasured), |it| Built::new(*it, &Rust))?;
    for (((tests, build), builder), built) in missing.iter().zip(&unmeasured).zip(built) {
        let sources = builder.sources().to_vec();
        let cached =
            Cached { measured: built.run(&tests.root_file)?, key: key(build, &sources), sources };
        // What a full disk has made fail must not be remembered.
        disk::check(&unit.cache)?;
        let text =
            serde_json::to_vec(&cached).map_err(|error| Error::Internal(error.to_string()))?;
        files::write(&cache(tests), text)?;
        fs::remove_dir_all(builder.cache()).map_err(Error::io("remove", builder.cache()))?;
        all.add(cached.measured);
    }
    if update {
        give_up_on_properties(unit, &mut all);
    }
    Ok(all)
}

/// We wrote those, and cannot record them again.
fn give_up_on_properties(unit: &Unit, measured: &mut Measured) {
    let path = properties::file(unit);
    let Some(text) = files::read(&path).ok().filter(|text| text.contains(properties::HEADER))
    else {
        return;
    };
    let advice = "a property test records no values, so mend it, or delete the file and run `laws \
                  --proptest`";
    let failing = measured.failing.extract_if(.., |test| text.contains(&format!("fn {test}(")));
    let uncompiled = measured.uncompiled.iter().filter(|(root, _)| *root == path);
    let lines = failing.map(|test| format!(": {test} ({advice}): it fails"));
    for line in Vec::from_iter(
        lines.chain(uncompiled.map(|it| format!(" (its tests do not compile): {}", it.1))),
    ) {
        measured.give_up(&path, line);
    }
}

/// Without an attribute or a macro that speaks of tests, two builds of the crate can be saved.
fn mentions_tests(source: &Path) -> bool {
    let text = fs::read_to_string(source).unwrap_or_default();
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let is_rust = source.extension().is_some_and(|extension| extension == "rs");
    is_rust && code.into_iter().any(|line| line.contains("test") || line.contains("quickcheck"))
}

/// Changes with the files that tests may read as they run.
fn data_stamp(folder: &Path) -> String {
    let stamp = |path: PathBuf| match path.extension() {
        _ if path.is_dir() && !path.is_symlink() => data_stamp(&path),
        Some(extension) if extension == "rs" => String::new(),
        _ => files::stamp(&path),
    };
    files::entries(folder).into_iter().map(stamp).collect()
}

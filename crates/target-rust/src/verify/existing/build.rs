//! Builds an existing test crate with coverage, leaving out generated tests that do not compile.

use std::path::PathBuf;

use super::StaleTest;
use crate::Error;
use crate::project::diagnostics::Diagnostic;
use crate::project::{Overlay, TestCrate, Unit, files};
use crate::suite::TestFile;
use crate::verify::compile::diagnose;
use crate::verify::hidden::{Hidden, generated_among};

pub struct Built {
    /// Holds the executable, and is removed after the run.
    pub folder: PathBuf,
    /// Or the compiler's first complaint.
    pub executable: Result<PathBuf, String>,
    /// Set if it was built from a copy.
    pub overlay: Option<Overlay>,
    pub sources: Vec<PathBuf>,
    pub stale: Vec<StaleTest>,
    pub notes: Vec<String>,
}

pub fn build(unit: &Unit, tests: &TestCrate) -> Result<Built, Error> {
    let folder = unit.package_cache().join(tests.key());
    files::empty_folder(&folder)?;
    let (executable, dep_info) = (folder.join(&tests.name), folder.join("sources.d"));
    let compile = |overlay: Option<&Overlay>| -> Result<Vec<Diagnostic>, Error> {
        let mut command = tests.compile(None, overlay);
        command.args(["-Cinstrument-coverage", "--cap-lints=allow", "--emit=link,dep-info", "-o"]);
        command.arg(&executable);
        Ok(diagnose(command)?.into_iter().filter(|diagnostic| diagnostic.is_error).collect())
    };
    let mut errors = compile(None)?;
    let sources = match files::read(&executable.with_extension("d")) {
        Ok(text) if errors.is_empty() => tests.sources_in(&text),
        // After a syntax error the compiler lists nothing.
        _ => {
            let siblings = files::entries(&tests.root_file.with_file_name(""));
            let listed = tests.sources(&dep_info)?.into_iter();
            listed.chain(siblings).chain(unit.package_sources()).collect()
        }
    };
    let (mut overlay, mut stale, mut notes) = (None, Vec::new(), Vec::new());
    let generated = generated_among(&sources);
    let mut hidden = Hidden::default();
    while !errors.is_empty() && !generated.is_empty() {
        let scratch = hidden.scratch(unit, &tests.key(), &sources, &[])?;
        errors = compile(Some(&scratch.overlay))?;
        let mut changed = false;
        for error in &errors {
            let Some(spot) =
                scratch.spots(&error.locations).next().filter(|spot| hidden.hide(spot))
            else {
                continue;
            };
            changed = true;
            stale.extend(spot.part.filter(|part| part.is_test).map(|part| StaleTest {
                file: spot.path.to_owned(),
                name: part.name.clone(),
                edited: !spot.file.is_unedited(part),
                reason: format!("it no longer compiles: {}", error.message),
            }));
        }
        overlay = Some(scratch.overlay);
        if !changed {
            break;
        }
    }
    for (path, _) in generated.iter().filter(|(_, text)| TestFile::parse(text).is_none()) {
        notes.push(format!("{} is not valid Rust, so its tests were left out.", path.display()));
    }
    let executable = errors.first().map_or(Ok(executable), |error| Err(error.message.clone()));
    Ok(Built { folder, executable, overlay, sources, stale, notes })
}

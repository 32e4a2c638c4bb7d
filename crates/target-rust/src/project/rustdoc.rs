//! Gets rustdoc's JSON for a crate by handing rustdoc the flags that the compiler got.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::build::is_library;
use super::invocation::Invocation;
use super::{Unit, files, tool};
use crate::Error;

/// The flags that decide what the crate contains.
const SHARED_FLAGS: &[&str] = &[
    "--cfg",
    "--crate-name",
    "--edition",
    "--extern",
    "--sysroot",
    "--target",
    "-Cdebug-assertions",
    "-Ctarget-cpu",
    "-Ctarget-feature",
    "-L",
];

impl Unit {
    /// The JSON file that describes the subject, private and hidden items included.
    ///
    /// Relative file names in it start from [`Unit::compiler_folder`].
    pub fn rustdoc(&self) -> Result<PathBuf, Error> {
        let flags = ["--document-private-items", "--document-hidden-items"];
        let invocation = self.as_tested.as_ref().unwrap_or(&self.invocation);
        self.document(invocation, self.cache.join("rustdoc.json"), &flags)
    }

    /// The JSON file that describes the public items of a dependency. `name` is one of
    /// [`Unit::dependencies`], or else the crate name of a direct or indirect dependency.
    pub fn dependency_rustdoc(&self, name: &str) -> Result<PathBuf, Error> {
        let missing = || Error::Internal(format!("{} has no dependency {name}", self.crate_name));
        let invocation = self.find_dependency(name).ok_or_else(missing)?;
        let sources = invocation.sources_in(&files::read(&invocation.dep_info())?);
        let stamps = sources.iter().map(|source| files::stamp(source));
        let key = files::digest(stamps.chain([invocation.fingerprint()]));
        let path = self.builder.cache.join(format!("rustdoc/{}-{key}.json", invocation.key()));
        self.document(&invocation, path, &[])
    }

    /// The tests in its documentation as JSON, if it is a library and `cargo test` would run them.
    pub fn extracted_doc_tests(&self) -> Result<Option<String>, Error> {
        let mut targets = self.package.metadata.targets.iter();
        if !self.integration_tests_possible || !targets.any(|it| is_library(it) && it.doctest) {
            return Ok(None);
        }
        // Code under `cfg(doctest)` may use the dev-dependencies.
        let tests = self.siblings.iter().find(|it| it.is_test && is_library(&it.target));
        let mut command = self.rustdoc_of(tests.map_or(&self.invocation, |it| &it.invocation));
        command.arg("--output-format=doctest");
        let unable = |_| Error::Unsupported("this rustdoc cannot list them".to_owned());
        tool::stdout(command, unable).map(Some)
    }

    /// The name by which the subject knows the direct dependency whose own name is `crate_name`.
    pub fn extern_name(&self, crate_name: &str) -> Option<&str> {
        let is_named = |file: &PathBuf| {
            self.libraries().iter().any(|it| it.file == *file && it.crate_name == crate_name)
        };
        self.invocation.externs().find(|(_, file)| is_named(file)).map(|(name, _)| name)
    }

    fn find_dependency(&self, name: &str) -> Option<Invocation> {
        let direct = self.invocation.externs().find(|(known, _)| *known == name);
        let any = || Some(self.libraries().iter().find(|it| it.crate_name == name)?.file.clone());
        self.builder.records.of_library(&direct.map(|(_, file)| file).or_else(any)?)
    }

    fn document(
        &self,
        invocation: &Invocation,
        path: PathBuf,
        flags: &[&str],
    ) -> Result<PathBuf, Error> {
        if path.exists() {
            return Ok(path);
        }
        let crate_name = invocation.value("--crate-name").unwrap_or_default();
        let folder = path.with_extension("partial");
        files::empty_folder(&folder)?;
        let mut command = self.rustdoc_of(invocation);
        command.arg("--output-format=json");
        command.args(flags).arg("-o").arg(&folder);
        let what = format!("run of rustdoc on {crate_name}");
        tool::stdout(command, |cause| self.replay_failure(&what, &cause))?;
        fs::rename(folder.join(format!("{crate_name}.json")), &path)
            .map_err(Error::io("write", &path))?;
        fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
        Ok(path)
    }

    fn rustdoc_of(&self, invocation: &Invocation) -> Command {
        let rustdoc = self.toolchain().tool("rustdoc").unwrap_or_else(|| "rustdoc".into());
        let mut command = invocation.replay_with(rustdoc, |flag| flag.is_any(SHARED_FLAGS));
        invocation.add_root(&mut command, None);
        let is_macro = invocation.value("--crate-type") == Some("proc-macro");
        command.args(["--crate-type", if is_macro { "proc-macro" } else { "lib" }]);
        // JSON output is unstable. Set for rustdoc alone, the variable misleads no build script.
        command.env("RUSTC_BOOTSTRAP", "1").args(["-Zunstable-options", "--cap-lints=allow"]);
        command
    }
}

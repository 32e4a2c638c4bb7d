//! One package: its files, building its test binary through an overlay, and confining that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;
use testwright_model::target::Change;
use testwright_sandbox::{Confinement, Launch, Policy};
use testwright_target_common::privacy::{Privacy, Repository};
use testwright_target_common::{Snapshot, environment, files, tool};

use crate::Error;
use crate::coverage::Counted;
use crate::mock::NO_INLINING;
use crate::toolchain::Toolchain;

pub const LISTED_FIELDS: &str = "-json=ImportPath,Name,Dir,Module,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,TestImports,XTestImports,Error";

/// What go says of each module in `-coverpkg` that the package does not use.
const IDLE_PATTERN: &str = "warning: no packages being tested depend on";

/// Go's heap grows to a multiple of what is live, and cgo gives each thread a full stack.
const MEMORY_BYTES: u64 = 768 << 20;

/// Package `mime` reads these when it is first used, and does without them.
const MIME_TABLES: [&str; 4] = [
    "/etc/mime.types",
    "/etc/apache2/mime.types",
    "/etc/apache/mime.types",
    "/etc/httpd/conf/mime.types",
];

/// What `go list` says about a package.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Listing {
    pub import_path: String,
    pub name: String,
    pub dir: PathBuf,
    pub module: Module,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    test_imports: Vec<String>,
    x_test_imports: Vec<String>,
    pub error: Option<ListingError>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Module {
    pub path: String,
    pub dir: PathBuf,
    pub main: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ListingError {
    pub err: String,
}

#[derive(Clone)]
pub struct Package {
    pub listing: Listing,
    /// Covers its sources, its dependencies and the toolchain.
    pub fingerprint: String,
    /// The project's folder.
    pub root: PathBuf,
    pub cache: PathBuf,
    pub counted: Arc<Counted>,
    pub toolchain: Toolchain,
    pub privacy: Privacy,
    pub confinement: Confinement,
    pub jobs: usize,
    /// What makes the module require the mocking library, once the run may need it.
    pub manifests: OnceLock<Vec<Change>>,
    /// All packages of the project share it.
    pub snapshot: Arc<Snapshot>,
    /// By the digests of the requests. Each plan of the test files asks again for most of them.
    pub tidied: Arc<Mutex<BTreeMap<String, String>>>,
}

/// Files as a build is to see them. The project itself stays as it is.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Overlay {
    /// An empty path hides the file.
    pub replace: BTreeMap<PathBuf, PathBuf>,
    #[serde(skip)]
    pub folder: PathBuf,
    /// Mocks need a build without.
    #[serde(skip)]
    pub inlines: bool,
}

/// One message of the compiler or of `go vet`.
#[derive(Debug, PartialEq)]
pub struct Complaint {
    /// Without its folder.
    pub file: String,
    pub line: usize,
    pub message: String,
}

/// What a tool said when it failed.
pub struct Refusal {
    pub output: String,
    pub complaints: Vec<Complaint>,
}

impl Listing {
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        self.go_files.iter().chain(&self.cgo_files)
    }

    pub fn test_files(&self) -> impl Iterator<Item = &String> {
        self.test_go_files.iter().chain(&self.x_test_go_files)
    }
}

impl Package {
    /// Runs a command of our tool that loads the package. The request is a JSON object.
    pub fn examine<Response: DeserializeOwned>(
        &self,
        name: &str,
        mut request: serde_json::Value,
    ) -> Result<Response, Error> {
        request["go"] = json!(self.toolchain.go);
        request["flags"] = json!(self.toolchain.flags);
        request["package"] = json!(self.listing.import_path);
        self.as_searched(|copies| {
            request["copies"] = json!(copies.map(|it| it.describe()).transpose()?);
            self.ask(name, &request)
        })
    }

    pub fn ask<Response: DeserializeOwned>(
        &self,
        name: &str,
        request: &impl Serialize,
    ) -> Result<Response, Error> {
        self.toolchain.ask(&self.listing.dir, name, request)
    }

    /// The names of those in its folder, and the paths of those that its tests import.
    pub fn ignored_files(&self) -> Vec<String> {
        let files = files::entries(&self.listing.dir).into_iter();
        let ignored = files.filter(|file| self.privacy.repository.is_private(file));
        let names = ignored.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned()));
        let Listing { module, test_imports, .. } = &self.listing;
        let below =
            test_imports.iter().filter_map(|it| it.strip_prefix(&module.path)?.strip_prefix('/'));
        let imported = Vec::from_iter(below.flat_map(|it| files::entries(&module.dir.join(it))));
        let repository =
            Repository::scan(&self.root, imported.iter().filter(|it| it.is_file()).cloned());
        let paths = imported.iter().filter(|file| repository.is_private(file));
        names.chain(paths.map(|file| file.display().to_string())).collect()
    }

    /// A digest of the builds of what its tests import, but for the standard library.
    pub fn builds_for_tests(&self) -> Result<String, Error> {
        let Listing { import_path, module, test_imports, x_test_imports, .. } = &self.listing;
        let mut command = self.toolchain.command(&module.dir, "list");
        command.args(["-export", "-f", "{{if not .Standard}}{{.BuildID}}{{end}}", import_path]);
        command.args(test_imports).args(x_test_imports);
        let builds = tool::stdout(command, Error::Build)?;
        Ok(files::digest(BTreeSet::from_iter(builds.split_whitespace())))
    }

    /// The source with the imports that it uses, as gofmt prints it.
    pub fn tidy(&self, source: &str, imports: &BTreeMap<String, String>) -> Result<String, Error> {
        let request = json!({ "source": source, "imports": imports });
        let key = files::digest([request.to_string()]);
        let tidied = || self.tidied.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(text) = tidied().get(&key) {
            return Ok(text.clone());
        }
        let text: String = self.ask("tidy", &request)?;
        tidied().insert(key, text.clone());
        Ok(text)
    }

    /// An overlay of the manifests alone, whose files stand in this folder of the cache.
    pub fn overlay(&self, folder: &str) -> Result<Overlay, Error> {
        let folder = self.cache.join(folder);
        files::empty_folder(&folder)?;
        let mut overlay = Overlay { replace: BTreeMap::new(), folder, inlines: true };
        for change in self.manifests.get().into_iter().flatten() {
            overlay.put(change.path.clone(), &change.after)?;
        }
        Ok(overlay)
    }

    /// Builds the test binary, under the name that `go test` gives it.
    pub fn compile(
        &self,
        overlay: &Overlay,
        counts_coverage: bool,
    ) -> Result<Result<PathBuf, Refusal>, Error> {
        let binary = overlay.folder.join(format!("{}.test", self.listing.name));
        let attempt = |compiler_flags: &[&str]| {
            self.judge(overlay, |has_copies| {
                let mut command = self.toolchain.command(&self.listing.dir, "test");
                command.args(["-c", "-vet=off", "-ldflags=-s -w"]).args(compiler_flags);
                if counts_coverage {
                    command.args(["-covermode=set", "-coverpkg", &self.counted.pattern]);
                    if has_copies {
                        self.toolchain.cover_through(&mut command, &overlay.description());
                    }
                } else {
                    command.arg("-cover=false");
                }
                command.arg("-o").arg(&binary);
                command
            })
        };
        let refusal = match overlay.inlines {
            true => attempt(&["-gcflags=-e"])?,
            // A test with mocks looks at the last of these flags, so only a build that fails gets `-e`.
            false if attempt(&[NO_INLINING])?.is_none() => None,
            false => attempt(&[NO_INLINING, "-gcflags=-l -e"])?,
        };
        Ok(refusal.map_or(Ok(binary), Err))
    }

    /// Builds a package `main`.
    pub fn compile_program(&self, overlay: &Overlay, to: &Path) -> Result<Option<Refusal>, Error> {
        self.judge(overlay, |_| {
            let mut command = self.toolchain.command(&self.listing.dir, "build");
            command.args(["-cover=false", "-ldflags=-s -w", "-o"]).arg(to);
            command
        })
    }

    pub fn vet(&self, overlay: &Overlay) -> Result<Option<Refusal>, Error> {
        self.judge(overlay, |_| self.toolchain.vet(&self.listing.dir, &overlay.description()))
    }

    /// What starts a binary confined, in the package's folder as under `go test`.
    pub fn confine(
        &self,
        binary: &Path,
        surroundings: u32,
    ) -> Result<(Policy, Launch, TempDir), Error> {
        // The first surroundings are those of a real test, whose temporary path is short.
        let folder =
            if surroundings == 0 { std::env::temp_dir() } else { self.cache.join("scratch") };
        files::create_folder(&folder)?;
        // A value that depends on the length of a temporary path must come out unstable.
        let scratch = TempDir::with_prefix_in("_".repeat(surroundings as usize % 8 * 8), &folder)
            .map_err(Error::io("create a folder in", &folder))?;
        let zones = self.toolchain.go.with_file_name("../lib/time");
        let policy = Policy {
            readable: MIME_TABLES.into_iter().map(PathBuf::from).chain([zones]).collect(),
            project: self.privacy.project.clone(),
            scratch: scratch.path().to_owned(),
            memory_bytes: MEMORY_BYTES,
            cpu_seconds: None,
            confinement: self.confinement,
            freedoms: self.privacy.freedoms(),
        };
        let mut launch = Launch::new(binary, &self.listing.dir);
        let variables = environment::prepare(surroundings, scratch.path())?.into_iter();
        launch.env = variables.map(|(name, value)| (name.into(), value.into())).collect();
        Ok((policy, launch, scratch))
    }

    /// `command` is told whether copies stand in for the sources.
    fn judge(
        &self,
        overlay: &Overlay,
        command: impl Fn(bool) -> Command,
    ) -> Result<Option<Refusal>, Error> {
        let output = self.as_searched(|copies| {
            let mut command = command(copies.is_some());
            let mut replace = copies.map(|copies| copies.replace).unwrap_or_default();
            replace.extend(overlay.replace.clone());
            let whole = Overlay { replace, folder: overlay.folder.clone(), ..*overlay };
            command.arg("-overlay").arg(whole.describe()?).arg(".");
            tool::output(command)
        })?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let text: String =
            text.split_inclusive('\n').filter(|line| !line.starts_with(IDLE_PATTERN)).collect();
        let complaints = text.lines().filter_map(Complaint::parse).collect();
        Ok((!output.status.success()).then_some(Refusal { output: text, complaints }))
    }
}

impl Overlay {
    /// Messages name either path, so both end in the same name.
    pub fn put(&mut self, path: PathBuf, text: &str) -> Result<(), Error> {
        let copy = self.folder.join(path.file_name().unwrap_or_default());
        files::write(&copy, text)?;
        self.replace.insert(path, copy);
        Ok(())
    }

    /// Writes the file that `-overlay` takes.
    pub fn describe(&self) -> Result<PathBuf, Error> {
        files::write(&self.description(), json!(self).to_string()).map(|()| self.description())
    }

    fn description(&self) -> PathBuf {
        self.folder.join("overlay.json")
    }

    pub fn hide(&mut self, path: PathBuf) {
        self.replace.insert(path, PathBuf::new());
    }
}

impl Complaint {
    fn parse(text: &str) -> Option<Self> {
        let (path, rest) = text.split_once(".go:").filter(|_| !text.starts_with('\t'))?;
        let (place, message) = rest.split_once(": ")?;
        let name = path.rsplit(['/', ' ']).next()?;
        let line = place.split(':').next()?.parse().ok()?;
        Some(Self { file: format!("{name}.go"), line, message: message.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_messages_of_the_compiler_and_of_vet() {
        let complaint = |line, message: &str| {
            Some(Complaint { file: "a_test.go".to_owned(), line, message: message.to_owned() })
        };
        assert_eq!(Complaint::parse("./a_test.go:3:7: undefined: x"), complaint(3, "undefined: x"));
        assert_eq!(Complaint::parse("vet: /b c/a_test.go:12:1: no"), complaint(12, "no"));
        assert_eq!(Complaint::parse("\t./a_test.go:3:7: other declaration"), None);
        assert_eq!(Complaint::parse("# example.test/a"), None);
    }
}

//! The user's go command, and our tool as that builds it.

use std::io::{ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use testwright_target_common::{files, tool};

use crate::{Error, Selection, embedded};

/// The first with `types.Unalias`, `go/version` and loops over integers, which our sources use.
const OLDEST_MINOR: u32 = 22;

/// The first whose `go vet` reads an overlay. `go/tool/vet.go` helps those before it.
const MINOR_THAT_VETS_OVERLAYS: u32 = 24;

#[derive(Clone)]
pub struct Toolchain {
    pub go: PathBuf,
    pub minor: u32,
    version: String,
    /// For every command that builds.
    pub flags: Vec<String>,
    variables: Vec<(&'static str, String)>,
    tool: PathBuf,
}

/// What `go env` says in a folder, whose module may ask for a toolchain of its own.
#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Environment {
    goroot: PathBuf,
    goversion: String,
    gohostos: String,
    gohostarch: String,
    pub gomod: PathBuf,
    pub gowork: PathBuf,
}

impl Environment {
    pub fn read(folder: &Path, offline: bool) -> Result<Self, Error> {
        let mut command = Command::new("go");
        command.current_dir(folder).envs(offline.then_some(("GOPROXY", "off")));
        command.args(["env", "-json", "GOROOT", "GOVERSION", "GOHOSTOS", "GOHOSTARCH"]);
        command.args(["GOMOD", "GOWORK"]);
        match tool::stdout(command, Error::Usage) {
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => {
                Err(Error::Usage(format!(
                    "this is a Go project, and there is no `go` on the PATH; install Go \
                     1.{OLDEST_MINOR} or later"
                )))
            }
            text => parse(&text?),
        }
    }

    /// A development build counts as new enough.
    fn minor_version(&self) -> Option<u32> {
        let (_, rest) = self.goversion.split_once("go1.")?;
        rest.split(|char: char| !char.is_ascii_digit()).next()?.parse().ok()
    }
}

impl Toolchain {
    pub fn new(environment: &Environment, selection: &Selection) -> Result<Self, Error> {
        let minor = environment.minor_version().unwrap_or(OLDEST_MINOR);
        if minor < OLDEST_MINOR {
            return Err(Error::Usage(format!(
                "testwright needs Go 1.{OLDEST_MINOR} or later, and `go` is {}; the `go` line of \
                 go.mod may stay as it is",
                environment.goversion
            )));
        }
        // These outrank GOFLAGS. Panics must name real files, and the race detector needs terabytes
        // of address space.
        let mut flags =
            ["-trimpath=false", "-race=false", "-buildvcs=false"].map(String::from).to_vec();
        let tags: Vec<_> = selection.tags.iter().flat_map(|tags| tags.split([',', ' '])).collect();
        flags.extend((!tags.is_empty()).then(|| format!("-tags={}", tags.join(","))));
        let mut variables = vec![
            ("GOOS", environment.gohostos.clone()),
            ("GOARCH", environment.gohostarch.clone()),
        ];
        variables.extend(selection.offline.then(|| ("GOPROXY", "off".to_owned())));
        let (go, version) = (environment.goroot.join("bin/go"), environment.goversion.clone());
        let mut toolchain = Self { go, minor, version, flags, variables, tool: PathBuf::new() };
        let go_mod = format!("module testwright\n\ngo 1.{minor}\n");
        let sources = [embedded::TOOL, &[("go.mod", &go_mod)]].concat();
        toolchain.tool = toolchain.program("tool", &sources, |words| {
            Error::Usage(format!("`go build` does not work:\n{words}"))
        })?;
        Ok(toolchain)
    }

    /// A subcommand that takes the build flags.
    pub fn command(&self, folder: &Path, subcommand: &str) -> Command {
        let mut command = self.start(&self.go, folder);
        command.arg(subcommand).args(&self.flags);
        command
    }

    /// `go vet`, for the overlay that this file is going to describe.
    pub fn vet(&self, folder: &Path, overlay: &Path) -> Command {
        let mut command = self.command(folder, "vet");
        if self.minor < MINOR_THAT_VETS_OVERLAYS {
            command.env("TESTWRIGHT_VET_OVERLAY", overlay).env("TESTWRIGHT_VET_GO", &self.go);
            command.arg("-vettool").arg(&self.tool);
        }
        command
    }

    /// Makes a build with coverage count the copies that this overlay names, and not the originals.
    pub fn cover_through(&self, command: &mut Command, overlay: &Path) {
        let quote = if self.tool.to_string_lossy().contains('\'') { '"' } else { '\'' };
        command.env("TESTWRIGHT_COVER_OVERLAY", overlay);
        command.arg(format!("-toolexec={quote}{}{quote}", self.tool.display()));
    }

    /// Runs one command of our tool.
    pub fn ask<Response: DeserializeOwned>(
        &self,
        folder: &Path,
        name: &str,
        request: &impl Serialize,
    ) -> Result<Response, Error> {
        let mut command = self.start(&self.tool, folder);
        command.arg(name);
        self.exchange(command, request, |words| {
            Error::Internal(format!("the Go tool's `{name}` failed: {words}"))
        })
    }

    /// Runs a program of ours that reads and writes JSON.
    pub fn exchange<Response: DeserializeOwned>(
        &self,
        command: Command,
        request: &impl Serialize,
        failure: impl FnOnce(&str) -> Error,
    ) -> Result<Response, Error> {
        let stage = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(&serde_json::to_vec(request)?)?;
            input.rewind().map(|()| input)
        };
        let input = stage().map_err(Error::io("write a file in", env::temp_dir()))?;
        let output = tool::output_from(command, input.into())?;
        if !output.status.success() {
            return Err(failure(String::from_utf8_lossy(&output.stderr).trim()));
        }
        parse(&String::from_utf8_lossy(&output.stdout))
    }

    pub fn start(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(program);
        // The go command trusts PWD, which may name this folder through a link.
        command.current_dir(folder).env("PWD", folder).envs(self.variables.iter().cloned());
        command
    }

    /// Builds the folder `name` of a module with these files, once for each toolchain.
    pub fn program(
        &self,
        name: &str,
        sources: &[(&str, &str)],
        failure: impl FnOnce(String) -> Error,
    ) -> Result<PathBuf, Error> {
        let root = cache_root()?;
        let key = files::digest(sources.iter().map(|(_, source)| *source).chain([&*self.version]));
        let program = root.join(format!("{name}-{key}"));
        if program.exists() {
            return Ok(program);
        }
        files::create_folder(&root)?;
        // Other runs may do the same meanwhile, so it is built apart and then moved into place.
        let folder = TempDir::new_in(&root).map_err(Error::io("create a folder in", &root))?;
        for (path, source) in sources {
            files::write(&folder.path().join(path), source)?;
        }
        let mut command = self.start(&self.go, folder.path());
        command.envs([("GOFLAGS", "-mod=readonly"), ("GOWORK", "off"), ("GOTOOLCHAIN", "local")]);
        command.args(["build", "-trimpath", "-buildvcs=false", "-o", "built"]);
        command.arg(format!("./{name}"));
        tool::stdout(command, failure)?;
        fs::rename(folder.path().join("built"), &program).map_err(Error::io("write", &program))?;
        Ok(program)
    }
}

/// Our part of the user's cache folder.
pub fn cache_root() -> Result<PathBuf, Error> {
    // Unit tests share their environment, and so cannot name a folder of their own in it.
    if cfg!(test) {
        return Ok(env::current_exe().map_err(Error::io("find", "."))?.with_file_name("go-cache"));
    }
    Ok(files::user_cache()?.join("go"))
}

pub fn parse<Parsed: DeserializeOwned>(json: &str) -> Result<Parsed, Error> {
    serde_json::from_str(json).map_err(unreadable)
}

pub fn unreadable(error: serde_json::Error) -> Error {
    Error::Internal(format!("the JSON of a Go tool is not as expected: {error}"))
}

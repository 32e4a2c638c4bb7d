//! A package `main` as its users run it: its build with a probe, and the file of its tests.

mod syntax;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use testwright_command::{Crash, Program, Syntax};
use testwright_model::FaultKind;
use testwright_model::target::TargetError;
use testwright_sandbox::Policy;
use testwright_suite::{
    Draft, Family, Format, Joining, MARK, Neighbours, Part, Revision, Texts, Toolchain, Writer,
    numbered,
};

use crate::harness::Instrumented;
use crate::package::Package;
use crate::suite::{self, Go, SUFFIX};
use crate::verify::Compiler;
use crate::{Error, embedded};

const HELPER: &str = include_str!("helper.go.txt");
const IMPORTS: [&str; 9] =
    ["flag", "os", "os/exec", "path/filepath", "runtime", "sort", "strconv", "strings", "testing"];

/// Names the file of its tests.
const STEM: &str = "testcommand";

/// Where the overlay puts the probe, below the module's folder.
const PROBE_FOLDER: &str = "testwright_probe";

/// Two entries of a small map change places in one run of eight, and verification adds more.
const REPEATS: u32 = 16;

pub struct Main(pub Arc<Package>);

struct File<'a> {
    package: &'a Package,
    neighbours: Neighbours,
}

/// Whether a generated file holds the tests of a command line.
pub fn is_file(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STEM))
}

impl testwright_seam::Command for Main {
    fn build(&self) -> Result<Program, TargetError> {
        let (package, listing) = (&self.0, &self.0.listing);
        if suite::has_set_up(package) {
            let why =
                "each run would repeat the TestMain or init of its tests, without their variables";
            return Err(TargetError::Unsupported(why.to_owned()));
        }
        let mut overlay = package.overlay("program")?;
        overlay.put(listing.module.dir.join(PROBE_FOLDER).join("probe.go"), embedded::PROBE)?;
        let probe = format!("{}/{PROBE_FOLDER}", listing.module.path);
        let request = json!({ "harness": probe, "folder": overlay.folder });
        let Instrumented { overlay: copies, regions } = package.examine("program", request)?;
        overlay.replace.extend(copies);
        let executable = overlay.folder.join("bin").join(name(package));
        if let Some(refusal) = package.compile_program(&overlay, &executable)? {
            let what = "build of its command line";
            return Err(Error::replay("go", &listing.import_path, what, &refusal.output).into());
        }
        let (policy, ..) = package.confine(&executable, 0)?;
        let (folder, root) = (listing.dir.clone(), listing.module.dir.clone());
        Ok(Program {
            name: name(package).to_owned(),
            counter_bytes: regions.len(),
            regions,
            regions_run: Box::new(|hits| {
                (0..).zip(hits).filter(|it| *it.1 != 0).map(|it| it.0).collect()
            }),
            policy: Policy { project: Default::default(), ..policy },
            variables: Vec::new(),
            crash: Box::new(move |code, stderr| crash(&folder, &root, code, stderr)),
            volatile: [&executable, &package.root]
                .map(|it| it.display().to_string())
                .into_iter()
                .chain(["(devel)".to_owned()])
                .collect(),
            executable,
            can_change_files: package.privacy.can_change_files,
            secrets: package.privacy.secrets.clone(),
            repeats: REPEATS,
        })
    }

    fn syntax(&self) -> &dyn Syntax {
        &syntax::GoSyntax
    }

    fn writer(&self) -> Box<dyn Writer + '_> {
        Box::new(File { package: &self.0, neighbours: suite::read(&self.0) })
    }

    fn owns(&self, file: &Path) -> bool {
        is_file(file)
    }
}

/// As `go install` chooses it, which passes over a major version.
fn name(package: &Package) -> &str {
    let is_version = |it: &&str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    package.listing.import_path.rsplit('/').find(|it| !is_version(it)).unwrap_or("main")
}

/// It lies at the innermost line of the module. `folder` is the package's, and `root` the module's.
fn crash(folder: &Path, root: &Path, code: i32, stderr: &str) -> Option<Crash> {
    let cause = |line: &str| {
        line.strip_prefix("panic: ").or(line.strip_prefix("fatal error: ")).map(str::to_owned)
    };
    let message =
        stderr.lines().find_map(cause).filter(|_| code == 2 && stderr.contains("goroutine "))?;
    let mut places = stderr.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
    let place = places
        .find(|it| Path::new(it).starts_with(root) && !it.contains("/vendor/"))
        .map(Path::new);
    let location = place.map(|it| it.strip_prefix(folder).unwrap_or(it).display().to_string());
    Some(Crash { kind: FaultKind::Panic, message, location })
}

impl Writer for File<'_> {
    fn format(&self) -> &'static dyn Format {
        &Go
    }

    fn place(&self, _: &Draft) -> Result<PathBuf, String> {
        let mut paths =
            numbered(STEM.to_owned()).map(|stem| self.package.listing.dir.join(stem + SUFFIX));
        Ok(paths
            .find(|path| !path.exists() || self.neighbours.files.contains_key(path))
            .unwrap_or_default())
    }

    fn neighbours(&self) -> Neighbours {
        self.neighbours.clone()
    }

    /// It repeats the build constraint of the file that has `main`.
    fn preamble(&self, _: &Path) -> Result<String, Error> {
        let listing = &self.package.listing;
        let mut texts = listing
            .sources()
            .filter_map(|it| self.package.snapshot.text(&listing.dir.join(it)).ok());
        let text = texts.find(|text| text.contains("\nfunc main()")).unwrap_or_default();
        let mut head = text.lines().take_while(|line| !line.starts_with("package "));
        let constraint =
            head.find(|line| line.starts_with("//go:build ")).map(|it| format!("{it}\n\n"));
        Ok(format!("// {MARK}\n\n{}package main\n", constraint.unwrap_or_default()))
    }

    fn print(
        &self,
        file: &Path,
        _: &[&Part],
        drafts: &[&Draft],
        _: &Revision,
    ) -> Result<Option<Texts>, Error> {
        let tests = Vec::from_iter(drafts.iter().map(|draft| &*draft.body)).join("\n");
        // Before Go 1.13 an octal number has no letter.
        let helper = HELPER
            .replace("\"PROGRAM\"", &crate::source::quote(name(self.package)))
            .replace(" 0o", " 0");
        let text =
            self.package.tidy(&format!("package main\n\n{helper}\n{tests}"), &BTreeMap::new());
        Ok(text.ok().map(|text| Texts::from([(file.to_owned(), text)])))
    }

    fn join(&self, joining: Joining) -> Result<String, Error> {
        let named = IMPORTS
            .map(|path| (path.rsplit('/').next().unwrap_or(path).to_owned(), path.to_owned()));
        self.package.tidy(&joining.merged.text, &BTreeMap::from(named))
    }

    fn toolchains(&self) -> Vec<Box<dyn Toolchain + '_>> {
        vec![Box::new(Compiler::new(self.package, &self.neighbours.files, Some(Family::Generated)))]
    }
}

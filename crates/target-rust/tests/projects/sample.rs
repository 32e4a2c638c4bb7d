//! A project in a temporary folder, and drafts for it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use testwright_model::{ScopeId, Span};
use testwright_sandbox::Confinement;
use testwright_target_rust::catalog::{Catalog, ScopeSyntax};
use testwright_target_rust::code::Code;
use testwright_target_rust::draft::Draft;
use testwright_target_rust::project::{Selection, Unit, Workspace};
use testwright_target_rust::verify::{self, Request, StaleTest, Verified};
use testwright_target_rust::{Error, suite};

pub struct Sample(TempDir);

pub const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

impl Sample {
    /// Without a `Cargo.toml` among the files, it gets [`MANIFEST`].
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sample = Self(tempfile::Builder::new().prefix("a sample ").tempdir().unwrap());
        sample.write("Cargo.toml", MANIFEST);
        files.iter().for_each(|(name, text)| sample.write(name, text));
        sample
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "no {from} in {}", self.read(name));
        self.write(name, &self.read(name).replace(from, to));
    }

    pub fn units(&self, selection: Selection) -> Result<Vec<Unit>, Error> {
        let workspace = Workspace::open(&Selection {
            path: self.path(""),
            target_folder: Some(self.path("target")),
            ..selection
        })?;
        workspace.build(&workspace.packages[0])
    }

    pub fn unit(&self) -> Unit {
        self.units(Selection::default()).unwrap().remove(0)
    }

    /// Runs cargo with warnings denied, and returns what it printed if it succeeds.
    pub fn cargo(&self, arguments: &str) -> String {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments.split(' ')).current_dir(self.path("")).env("RUSTFLAGS", "-Dwarnings");
        cargo.env("CARGO_TARGET_DIR", self.path("target"));
        let output = cargo.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{text}");
        text
    }
}

pub fn draft(name: &str, body: &str) -> Draft {
    Draft {
        name: name.to_owned(),
        scope: ScopeId::PUBLIC,
        module: String::new(),
        attributes: Vec::new(),
        allows: Vec::new(),
        body: Code::new(body),
        traits: Vec::new(),
        cases: Vec::new(),
    }
}

/// A catalog whose scopes, from 1 on, are these modules with their files.
pub fn scopes(modules: &[(&str, &str)]) -> Catalog {
    let scope = |(module, file): &(&str, &str)| ScopeSyntax {
        module: (*module).into(),
        file: Some((*file).into()),
    };
    let scopes = [ScopeSyntax::default()].into_iter().chain(modules.iter().map(scope));
    Catalog { scopes: scopes.collect(), ..Catalog::default() }
}

/// Verifies and writes the drafts, whether or not they add coverage.
pub fn add(unit: &Unit, catalog: &Catalog, removed: &[StaleTest], drafts: Vec<Draft>) -> Verified {
    let wanted = BTreeSet::new();
    let request = Request { removed, rerecorded: drafts.len(), ..request(unit, catalog, &wanted) };
    let verified = verify::verify(&request, drafts).unwrap();
    suite::write(&verified.changes).unwrap();
    verified
}

pub fn request<'a>(
    unit: &'a Unit,
    catalog: &'a Catalog,
    wanted: &'a BTreeSet<Span>,
) -> Request<'a> {
    Request {
        unit,
        catalog,
        confinement: Confinement::Confined,
        jobs: 2,
        wanted,
        removed: &[],
        rerecorded: 0,
        laws: 0,
        killers: const { &BTreeSet::new() },
    }
}

pub fn kept(verified: &Verified) -> Vec<&str> {
    verified.kept.iter().map(|kept| &*kept.name).collect()
}

pub fn lines(spans: &BTreeSet<Span>, file: &str) -> Vec<u32> {
    let lines = spans.iter().filter(|span| span.file == file).map(|span| span.line);
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

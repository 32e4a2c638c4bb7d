//! A project in a temporary folder, and drafts for it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use testwright_author::Register;
use testwright_model::{Case, Span};
use testwright_sandbox::Confinement;
use testwright_suite::{Composer, Draft, Existing, Family, Proposal, StaleTest, Verified};
use testwright_target_rust::Error;
use testwright_target_rust::catalog::{Catalog, ScopeSyntax};
use testwright_target_rust::project::{Selection, Unit, Workspace};
use testwright_target_rust::suite::Files;
use testwright_target_rust::verify::{self, Machine};

const MACHINE: Machine = Machine { confinement: Confinement::Confined, jobs: 2 };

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
    Draft::new(name.to_owned(), String::new(), body.to_owned())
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
    let verified = verify(unit, catalog, removed, None, drafts);
    testwright_target_common::write(&verified.changes).unwrap();
    verified
}

/// With `wanted`, each must add one of those regions.
pub fn verify(
    unit: &Unit,
    catalog: &Catalog,
    removed: &[StaleTest],
    wanted: Option<&BTreeSet<Span>>,
    drafts: Vec<Draft>,
) -> Verified {
    let cases = vec![Case::default(); drafts.len()];
    let (rerecorded, new) = cases.split_at(if wanted.is_some() { 0 } else { cases.len() });
    let wanted = wanted.unwrap_or(const { &BTreeSet::new() });
    let proposal = Proposal {
        removed,
        rerecorded,
        origins: &[],
        new,
        laws: &[],
        wanted,
        killers: &BTreeSet::new(),
    };
    let files = Files::new(Family::Generated, unit, catalog, MACHINE);
    testwright_suite::verify(&catalog.api, &files, &Handwritten(drafts), &proposal).unwrap()
}

/// A draft for each case, whatever that is.
struct Handwritten(Vec<Draft>);

impl Composer for Handwritten {
    fn drafts(
        &self,
        cases: &[(usize, &Case)],
        _: testwright_author::Packing,
        _: &mut Register,
    ) -> Vec<Draft> {
        cases.iter().map(|(at, _)| Draft { cases: vec![*at], ..self.0[*at].clone() }).collect()
    }
}

pub fn existing(unit: &Unit, update: bool) -> Existing {
    verify::existing(unit, MACHINE, update).unwrap().sort(update, &unit.package_root)
}

pub fn kept(verified: &Verified) -> Vec<&str> {
    verified.passed.iter().map(|test| &*test.name).collect()
}

pub fn lines(spans: &BTreeSet<Span>, file: &str) -> Vec<u32> {
    let lines = spans.iter().filter(|span| span.file == file).map(|span| span.line);
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

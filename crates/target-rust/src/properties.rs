//! Turns laws into a file of property tests, tried in a package of our own that depends on the subject.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;
use testwright_model::law::Inferred;
use testwright_model::report::DroppedTest;
use testwright_model::target::Change;
use testwright_sandbox::{Confinement, Launch};
use testwright_suite::{Draft, PassedTest, Verified};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use crate::Error;
use crate::catalog::Catalog;
use crate::project::{Unit, files, tool};
use crate::render::{self, Site};

const NAME: &str = "properties";
pub const HEADER: &str =
    "//! Property tests of the laws that testwright found to hold. They are yours to edit.";
const VERSION: &str = "1";

/// Four times as many as proptest tries by default.
const CASES: &str = "1024";
const TIMEOUT: Duration = Duration::from_secs(30);
const MEMORY_BYTES: u64 = 1 << 30;
const LINE_WIDTH: usize = 100;

pub struct Request<'a> {
    pub unit: &'a Unit,
    pub catalog: &'a Catalog,
    pub confinement: Confinement,
}

/// The text of the file, that of each test, and the line on which each starts.
struct Source {
    text: String,
    tests: Vec<String>,
    starts: Vec<usize>,
}

pub fn file(unit: &Unit) -> PathBuf {
    unit.package_root.join(format!("tests/{NAME}.rs"))
}

/// The tests that compile without a warning and pass, and the changes that add them.
pub fn verify(request: &Request, laws: &[Inferred]) -> Result<Verified, Error> {
    let unit = request.unit;
    let file = file(unit);
    let mut verified = Verified::default();
    let mut drafts = render::laws::property_drafts(request.catalog, laws);
    if drafts.is_empty() || !unit.integration_tests_possible {
        return Ok(verified);
    }
    if file.exists() {
        return Err(Error::Unsupported(format!(
            "{} exists; move it away to have it written anew",
            file.display()
        )));
    }
    let folder = unit.shared_cache().join(NAME).join(&unit.crate_name);
    while !drafts.is_empty() {
        let source = source(request, &drafts);
        files::write(&folder.join(format!("tests/{NAME}.rs")), &source.text)?;
        let built = unit.snapshot().as_it_was(|has_changed| {
            prepare(unit, &folder, has_changed)?;
            build(request, &folder, &source, has_changed)
        });
        let mut complaints = match built? {
            Ok(executable) => failures(request, &folder, &executable, &drafts)?,
            Err(complaints) => complaints,
        };
        if complaints.is_empty() {
            break;
        }
        complaints.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        complaints.dedup_by_key(|(at, _)| *at);
        for (at, reason) in complaints {
            let Draft { name, cases, .. } = drafts.remove(at);
            verified.dropped.push((DroppedTest { name, reason }, cases));
        }
    }
    let Source { text, tests, .. } = source(request, &drafts);
    if !drafts.is_empty() {
        let gate =
            unit.feature_gate.as_ref().map(|predicate| format!("{HEADER}\n#![cfg({predicate})]"));
        let after = text.replacen(HEADER, gate.as_deref().unwrap_or(HEADER), 1);
        verified.changes.extend(manifest_change(unit)?);
        verified.changes.push(Change { path: file.clone(), before: None, after });
    }
    let passed = |(Draft { name, cases, .. }, source)| PassedTest {
        source,
        name,
        cases,
        file: file.clone(),
        ..PassedTest::default()
    };
    verified.passed = drafts.into_iter().zip(tests).map(passed).collect();
    Ok(verified)
}

fn source(request: &Request, drafts: &[Draft]) -> Source {
    let site = Site {
        shared: Default::default(),
        crate_name: request.unit.crate_name.clone(),
        edition: request.unit.edition,
        inside: false,
        no_std: false,
        taken: BTreeSet::from(["any", "prop"].map(str::to_owned)),
    };
    let mut rendered = render::file(request.catalog, &Vec::from_iter(drafts), &site);
    rendered.imports.push("use proptest::prelude::*;".to_owned());
    rendered.imports.sort();
    let mut text = format!("{HEADER}\n\n");
    if site.edition == 2015 {
        text += &format!("extern crate proptest;\nextern crate {};\n\n", site.crate_name);
    }
    text += &(rendered.imports.join("\n") + "\n\n");
    text.extend(rendered.supports.iter().map(|(_, definition)| format!("{definition}\n\n")));
    text += "proptest! {";
    let mut starts = Vec::new();
    let tests: Vec<_> = rendered.tests.iter().map(|test| laid_out(test)).collect();
    for test in &tests {
        text += "\n";
        starts.push(text.lines().count() + 1);
        text += test;
    }
    Source { text: text + "}\n", tests, starts }
}

/// Moves the first line of the body into the signature, and indents, as rustfmt would outside a macro.
fn laid_out(test: &str) -> String {
    let (head, rest) = test.split_once("() {\n").unwrap_or_default();
    let (parameters, body) = rest.split_once('\n').unwrap_or_default();
    let signature = head.lines().last().unwrap_or_default().len() + parameters.len() + 8;
    let parameters = match signature > LINE_WIDTH {
        true => format!("\n    {}\n", split_parameters(parameters).join(",\n    ")),
        false => parameters.to_owned(),
    };
    let body: String =
        body.trim_end_matches('}').lines().map(|line| format!("    {line}\n")).collect();
    format!("{head}({parameters}) {{\n{body}}}")
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect()
}

fn split_parameters(parameters: &str) -> Vec<String> {
    let mut split: Vec<String> = Vec::new();
    for piece in parameters.split(", ") {
        let starts_one = piece
            .split_once(" in ")
            .is_some_and(|(name, _)| syn::parse_str::<syn::Ident>(name).is_ok());
        match split.last_mut().filter(|_| !starts_one) {
            Some(last) => *last += &format!(", {piece}"),
            None => split.push(piece.to_owned()),
        }
    }
    split
}

/// Writes the trial package. Once a source has changed, cargo must not build the subject for it.
fn prepare(unit: &Unit, folder: &Path, has_changed: bool) -> Result<(), Error> {
    let mut subject = InlineTable::new();
    subject.insert("path", unit.package_root.display().to_string().into());
    subject.insert("default-features", false.into());
    subject.insert("features", Array::from_iter(unit.features()).into());
    let mut manifest = DocumentMut::new();
    manifest["package"]["name"] = value("testwright-properties");
    manifest["package"]["version"] = value("0.0.0");
    manifest["package"]["edition"] = value(unit.edition.to_string());
    manifest["workspace"] = Item::Table(Table::new());
    if !has_changed {
        manifest["dependencies"][&unit.package.name] = value(subject);
    }
    manifest["dependencies"]["proptest"] = value(VERSION);
    files::create_folder(&folder.join("tests"))?;
    files::write(&folder.join("Cargo.toml"), manifest.to_string())
}

/// The executable, or the position of each test that the compiler complains of, with its words.
fn build(
    request: &Request,
    folder: &Path,
    source: &Source,
    has_changed: bool,
) -> Result<Result<PathBuf, Vec<(usize, String)>>, Error> {
    let unit = request.unit;
    let mut command = unit.cargo_apart("rustc", folder, &folder.with_file_name("target.d"))?;
    command.args(["--profile=test", "--test", NAME, "--"]);
    if has_changed {
        let library = unit.cargos_library();
        command.arg(format!("--extern={}={}", unit.crate_name, library.display()));
        command.args(unit.search_flags());
    }
    let output = tool::output(command)?;
    let (mut executable, mut complaints) = (None, Vec::new());
    for message in Message::parse_stream(&output.stdout[..]).flatten() {
        match message {
            Message::CompilerArtifact(artifact) if artifact.target.name == NAME => {
                executable = artifact.executable
            }
            Message::CompilerMessage(said) if said.target.name == NAME => {
                let is_complaint =
                    matches!(said.message.level, DiagnosticLevel::Error | DiagnosticLevel::Warning);
                let spans = said.message.spans.iter().flat_map(|span| {
                    std::iter::successors(Some(span), |span| {
                        span.expansion.as_ref().map(|it| &it.span)
                    })
                });
                let line = spans
                    .filter(|span| span.file_name.starts_with("tests"))
                    .map(|span| span.line_start);
                let test = line
                    .filter_map(|line| source.starts.iter().rposition(|start| *start <= line))
                    .next();
                complaints
                    .extend(test.filter(|_| is_complaint).map(|at| (at, said.message.message)));
            }
            _ => {}
        }
    }
    match executable {
        _ if !complaints.is_empty() => Ok(Err(complaints)),
        Some(executable) => Ok(Ok(executable.into())),
        None => Err(Error::Usage(format!(
            "cannot build the property tests, which need the proptest crate:\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
    }
}

/// Runs each test confined, and gives the position of each that does not pass.
fn failures(
    request: &Request,
    folder: &Path,
    executable: &Path,
    drafts: &[Draft],
) -> Result<Vec<(usize, String)>, Error> {
    let unit = request.unit;
    let scratch = folder.join("scratch");
    files::empty_folder(&scratch)?;
    let mut policy = unit.policy(&scratch, MEMORY_BYTES, request.confinement);
    policy.readable.push(folder.to_owned());
    let mut failures = Vec::new();
    for (at, draft) in drafts.iter().enumerate() {
        let mut launch = Launch::new(executable, &unit.package_root);
        launch.args = ["--exact", &draft.name].map(Into::into).to_vec();
        let settings = [("PROPTEST_CASES", CASES), ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1")];
        launch.env = unit
            .run_environment()
            .into_iter()
            .map(|(name, text)| (name.into(), text.into()))
            .collect();
        launch.env.extend(settings.map(|(name, text)| (name.into(), text.into())));
        let finished = testwright_sandbox::run(&policy, launch, TIMEOUT)?;
        let input = finished.stdout.lines().find(|line| line.contains("minimal failing input"));
        match finished.denials.first() {
            Some(denial) => failures.push((at, format!("it attempts an effect: {denial}"))),
            None if finished.exit.success() && finished.stdout.contains(" 1 passed") => {}
            None => failures.push((
                at,
                format!("it fails: {}", input.map_or(finished.exit.to_string(), str::to_owned)),
            )),
        }
    }
    Ok(failures)
}

/// Adds the dev-dependency, and an entry for the file where cargo would not find it.
fn manifest_change(unit: &Unit) -> Result<Option<Change>, Error> {
    let path = unit.package_root.join("Cargo.toml");
    let before = files::read(&path)?;
    let after = edited_manifest(&path, &before, |manifest| {
        add_dev_dependency(manifest, "proptest", VERSION);
        let automatic =
            manifest.get("package").and_then(|package| package.get("autotests")?.as_bool());
        if !automatic.unwrap_or(unit.edition > 2015 || !manifest.contains_key("test")) {
            let tests = manifest.entry("test").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
            if let Some(tests) = tests.as_array_of_tables_mut() {
                tests.push(Table::from_iter([("name", NAME)]));
            }
        }
    })?;
    Ok((after != before).then_some(Change { path, before: Some(before), after }))
}

/// The text of the manifest at `path` after an edit, with its layout and its line endings.
pub fn edited_manifest(
    path: &Path,
    before: &str,
    edit: impl FnOnce(&mut DocumentMut),
) -> Result<String, Error> {
    let mut manifest: DocumentMut =
        before.parse().map_err(|error| Error::Usage(format!("{}: {error}", path.display())))?;
    let unedited = manifest.to_string();
    edit(&mut manifest);
    let mut after = manifest.to_string();
    if after == unedited {
        return Ok(before.to_owned());
    }
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let mark = if before.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    Ok(format!("{mark}{}", after.trim_start_matches('\u{feff}')))
}

pub fn add_dev_dependency(manifest: &mut DocumentMut, name: &str, version: &str) {
    let has = |table: &str| manifest.get(table).and_then(|table| table.get(name)).is_some();
    if !has("dependencies") && !has("dev-dependencies") {
        manifest.entry("dev-dependencies").or_insert(Item::Table(Table::new()))[name] =
            value(version);
    }
}

//! What Maven is asked, and how it answers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use roxmltree::{Document, Node};
use testwright_target_common::files;

use super::{Build, Listing};
use crate::{Error, junit};

pub const MANIFEST: &str = "pom.xml";
/// Maven 3.8 would take versions that are ten years old.
const DEPENDENCY: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const HELP: &str = "org.apache.maven.plugins:maven-help-plugin:3.5.1";
const CLASS_PATH: &str = "target/testwright.classpath";
/// The checks that have no bearing on what is compiled.
const SKIPPED: &str = "checkstyle rat license jacoco spotless.check spotless.apply formatter \
                       spring-javaformat animal.sniffer gitbuildhook.install";
const OF_FRONT_ENDS: &str = "installnodenpm npm npx installyarn yarn installnodepnpm pnpm webpack";
const USUAL_TESTS: [&str; 4] = ["Test*", "*Test", "*Tests", "*TestCase"];
/// An earlier Surefire runs no test of JUnit 5, and says nothing about it.
const FIRST_SUREFIRE_FOR_JUPITER: [u32; 2] = [2, 22];

/// The outermost folder whose list of modules leads to this one.
pub fn root(folder: &Path) -> PathBuf {
    let lists_it = |parent: &&Path| {
        let own = folder.strip_prefix(parent).unwrap_or(folder);
        modules_of(parent).iter().any(|module| own.starts_with(module))
    };
    folder.ancestors().skip(1).find(lists_it).map_or(folder.to_owned(), root)
}

pub fn describe(build: &Build, with_tests: bool) -> Result<Result<Vec<Listing>, String>, Error> {
    let description = build.cache.join("effective-pom.xml");
    let mut command = command(build)?;
    command.args(SKIPPED.split_whitespace().map(|name| format!("-D{name}.skip")));
    command.args(OF_FRONT_ENDS.split_whitespace().map(|name| format!("-Dskip.{name}")));
    command.args((!with_tests).then_some("-Dmaven.test.skip"));
    command.args(build.selection.profiles.iter().map(|name| format!("-P{name}")));
    let projects = projects(build);
    command.args(["-pl", &projects.join(","), "-am"].iter().filter(|_| !projects.is_empty()));
    command.args(["test-compile", &format!("{DEPENDENCY}:build-classpath")]);
    command.args([format!("-Dmdep.outputFile={CLASS_PATH}"), format!("{HELP}:effective-pom")]);
    command.arg(format!("-Doutput={}", description.display()));
    match build.run(command)? {
        Err(said) if said.contains("Could not find the selected project") => {
            return Err(Error::Usage(said));
        }
        Err(said) => return Ok(Err(said)),
        Ok(()) => {}
    }
    let bytes = fs::read(&description).map_err(Error::io("read", &description))?;
    // It may hold the properties of the user's settings.
    drop(fs::remove_file(&description));
    let text = String::from_utf8_lossy(&bytes);
    let document = Document::parse(&text)
        .map_err(|error| Error::Internal(format!("Maven's description is malformed: {error}")))?;
    let top = document.root_element();
    let projects = top.children().chain([top]).filter(|it| it.has_tag_name("project"));
    Ok(Ok(projects.filter_map(listing).collect()))
}

pub fn fetch(build: &Build, coordinates: &[&String], folder: &Path) -> Result<Command, Error> {
    let dependencies = String::from_iter(coordinates.iter().map(|it| element("dependency", it)));
    let own = element("project", "testwright:libraries:1").replace("</project>", "");
    let text = format!(
        "{own}<modelVersion>4.0.0</modelVersion><dependencies>{dependencies}</dependencies></project>"
    );
    files::write(&folder.join(MANIFEST), text)?;
    let mut command = command(build)?;
    command.arg("-f").arg(folder.join(MANIFEST)).arg(format!("{DEPENDENCY}:copy-dependencies"));
    command.args(["-DexcludeTransitive", "-DoutputDirectory=."]);
    Ok(command)
}

pub fn lines_for_junit() -> String {
    let dependency =
        element("dependency", &format!("org.junit.jupiter:junit-jupiter:{}:test", junit::VERSION));
    let plugin = element("plugin", "org.apache.maven.plugins:maven-surefire-plugin:3.5.2");
    format!("to <dependencies> in its pom.xml:\n{dependency}and to <build><plugins>:\n{plugin}")
}

fn command(build: &Build) -> Result<Command, Error> {
    let mut command = build.command("mvnw", "mvn")?;
    command.args(["--batch-mode", "--quiet", "-Dstyle.color=never"]);
    // It runs too briefly to gain from the optimising compiler.
    let own = std::env::var("MAVEN_OPTS").unwrap_or_default();
    command.env("MAVEN_OPTS", format!("-XX:TieredStopAtLevel=1 -Djansi.noreset=true {own}"));
    Ok(command)
}

/// As `-pl` takes them. None if all are to be built.
fn projects(build: &Build) -> Vec<String> {
    let named = |name: &String| match build.copy.join(name).join(MANIFEST).is_file() {
        true => name.clone(),
        false => format!(":{}", name.trim_start_matches(':')),
    };
    let own = build.start.strip_prefix(&build.root).ok().filter(|it| *it != Path::new(""));
    let own = own.filter(|_| !build.selection.workspace && modules_of(&build.start).is_empty());
    match &build.selection.modules[..] {
        [] => Vec::from_iter(own.map(|it| it.display().to_string())),
        names => names.iter().map(named).collect(),
    }
}

fn modules_of(folder: &Path) -> Vec<String> {
    let bytes = fs::read(folder.join(MANIFEST)).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let is_module = |it: &Node| it.has_tag_name("module") || it.has_tag_name("subproject");
    let name = |it: Node| Some(it.text()?.trim().trim_start_matches("./").to_owned());
    let names = |it: Document| it.descendants().filter(is_module).filter_map(name).collect();
    Document::parse(&text).map(names).unwrap_or_default()
}

fn listing(project: Node) -> Option<Listing> {
    let build = child(project, "build")?;
    let path = |name| text(build, name).map(PathBuf::from);
    let folder = path("directory")?.ancestors().find(|it| it.join(MANIFEST).is_file())?.to_owned();
    let plugins = child(build, "plugins").into_iter().flat_map(|it| it.children());
    let surefire = { plugins }.find(|it| text(*it, "artifactId") == Some("maven-surefire-plugin"));
    let version = surefire.and_then(|it| text(it, "version")).unwrap_or_default();
    let version = Vec::from_iter(version.split('.').map(|it| it.parse().unwrap_or(0)));
    let settings = surefire.and_then(|it| child(it, "configuration"));
    let listed = |name| {
        settings
            .and_then(|it| child(it, name))
            .into_iter()
            .flat_map(|it| it.children())
            .filter(Node::is_element)
    };
    let patterns = |name| {
        Vec::from_iter(
            listed(name).filter_map(|it| it.text()).flat_map(|it| it.split(',')).map(str::to_owned),
        )
    };
    let included = Some(patterns("includes")).filter(|it| !it.is_empty());
    let line = settings
        .and_then(|it| text(it, "argLine"))
        .or(child(project, "properties").and_then(|it| text(it, "argLine")));
    // A placeholder stands for an agent that some plugin would have added.
    let options = line.unwrap_or_default().split_whitespace().map(str::to_owned);
    let properties = listed("systemPropertyVariables")
        .map(|it| format!("-D{}={}", it.tag_name().name(), it.text().unwrap_or_default()));
    let added = build.descendants().filter(|it| it.has_tag_name("source"));
    let added = added.filter_map(|it| Some(folder.join(it.text()?))).filter(|it| it.is_dir());
    let class_path = files::read(&folder.join(CLASS_PATH)).unwrap_or_default();
    let class_path = Vec::from_iter(std::env::split_paths(&class_path));
    let dependencies = child(project, "dependencies").into_iter().flat_map(|it| it.children());
    let optional = dependencies
        .filter(|it| {
            text(*it, "optional") == Some("true") || text(*it, "scope") == Some("provided")
        })
        .filter_map(|it| Some(Path::new(text(it, "artifactId")?).join(text(it, "version")?)))
        .flat_map(|place| {
            class_path.iter().filter(move |jar| jar.with_file_name("").ends_with(&place))
        });
    Some(Listing {
        optional: optional.cloned().collect(),
        name: text(project, "artifactId")?.to_owned(),
        source_folders: path("sourceDirectory").into_iter().chain(added).collect(),
        test_folder: path("testSourceDirectory")?,
        classes: vec![path("outputDirectory")?],
        test_classes: vec![path("testOutputDirectory")?],
        class_path,
        included_tests: included.unwrap_or_else(|| USUAL_TESTS.map(str::to_owned).into()),
        excluded_tests: patterns("excludes"),
        test_options: options
            .chain(properties)
            .filter(|it| !it.contains("${") && !it.contains("@{"))
            .collect(),
        runs_jupiter: version[..] >= FIRST_SUREFIRE_FOR_JUPITER[..],
        folder,
        ..Listing::default()
    })
}

fn child<'a, 'b>(node: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    node.children().find(|it| it.has_tag_name(name))
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    child(node, name)?.text()
}

fn element(tag: &str, coordinates: &str) -> String {
    let fields = ["groupId", "artifactId", "version", "scope"].iter().zip(coordinates.split(':'));
    let lines = fields.map(|(name, value)| format!("    <{name}>{value}</{name}>\n"));
    format!("  <{tag}>\n{}  </{tag}>\n", String::from_iter(lines))
}

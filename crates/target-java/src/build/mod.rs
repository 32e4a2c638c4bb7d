//! Has Maven or Gradle compile a copy of the project, describe its modules and fetch libraries.
//!
//! Neither can be told to put all its output elsewhere, and the user's own has to stay as it is.

mod gradle;
mod maven;
mod mirror;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use testwright_target_common::{files, tool};

use crate::jdk::on_path;
use crate::{Error, Selection, kit};
pub use mirror::has_manifest;

/// A build tool says more when it fails than anybody reads.
const MOST_LINES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Maven,
    Gradle,
}

pub struct Build {
    pub kind: Kind,
    /// The user's folder, and our copy of it.
    pub root: PathBuf,
    pub copy: PathBuf,
    /// Where the run was started.
    start: PathBuf,
    cache: PathBuf,
    selection: Selection,
}

/// One module. Its paths lie in the copy.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub name: String,
    pub folder: PathBuf,
    pub source_folders: Vec<PathBuf>,
    pub test_folder: PathBuf,
    /// Of its classes and its resources.
    pub classes: Vec<PathBuf>,
    pub test_classes: Vec<PathBuf>,
    /// What else its tests run with.
    pub class_path: Vec<PathBuf>,
    /// What they are compiled against, and what the main code is, where that differs.
    pub test_compile_path: Option<Vec<PathBuf>>,
    pub compile_path: Vec<PathBuf>,
    /// The jars that its users may leave out.
    pub optional: Vec<PathBuf>,
    /// Through this other modules get its classes.
    pub jar: Option<PathBuf>,
    pub runs_jupiter: bool,
    /// Ant's patterns for the files of the test classes that the build runs. With none, it runs all.
    pub included_tests: Vec<String>,
    pub excluded_tests: Vec<String>,
    /// What the build gives the JVM of those tests.
    pub test_options: Vec<String>,
    /// Where the build chooses one for the tests.
    pub jdk: Option<PathBuf>,
    /// Why the project's own tests were left out.
    pub test_error: Option<String>,
}

/// The tool that builds the project at this path, and the folder at the top of that build.
pub fn locate(path: &Path) -> Result<(Kind, PathBuf), Error> {
    let is_gradle_file = path.is_file() && path.to_string_lossy().contains(".gradle");
    let kind_at = |folder: &Path| match folder.join(maven::MANIFEST).is_file() && !is_gradle_file {
        true => Some((Kind::Maven, maven::root(folder))),
        false => gradle::root(folder).map(|root| (Kind::Gradle, root)),
    };
    let missing =
        || Error::Usage(format!("there is no pom.xml or build.gradle at {}", path.display()));
    path.ancestors().find_map(kind_at).ok_or_else(missing)
}

impl Listing {
    /// With its own classes.
    pub fn path_for_compiling_tests(&self) -> Vec<PathBuf> {
        [&self.classes[..], self.test_compile_path.as_ref().unwrap_or(&self.class_path)].concat()
    }

    /// The options by which the build opens packages of the JDK to its tests.
    pub fn opened_packages(&self) -> impl Iterator<Item = String> {
        let words = Vec::from_iter(self.test_options.iter().flat_map(|it| it.splitn(2, '=')));
        let opens = words.iter().enumerate().filter(|(_, word)| **word == "--add-opens");
        let packages = opens.filter_map(|(at, _)| words.get(at + 1)?.split('=').next());
        Vec::from_iter(packages.map(|it| format!("--add-opens={it}=ALL-UNNAMED"))).into_iter()
    }

    /// The test of whether the build runs a class file, which starts with the folders of its package.
    pub fn runs(&self) -> impl Fn(&Path) -> bool + use<> {
        let glob = |pattern: &String| {
            let stem = [".java", ".class", ".*"]
                .iter()
                .fold(pattern.trim(), |it, end| it.trim_end_matches(end));
            let folder = if stem.ends_with('/') { "**" } else { "" };
            let whole = format!("**/{}{folder}", stem.replace('.', "/"));
            Some(GlobBuilder::new(&whole).literal_separator(true).build().ok()?.compile_matcher())
        };
        let [included, excluded] = [&self.included_tests, &self.excluded_tests]
            .map(|it| Vec::from_iter(it.iter().filter_map(glob)));
        move |class| {
            let has = |globs: &[GlobMatcher]| {
                globs.iter().any(|it| it.is_match(class.with_extension("")))
            };
            (included.is_empty() || has(&included)) && !has(&excluded)
        }
    }
}

impl Build {
    /// The path of the selection has its links resolved.
    pub fn new(selection: &Selection, cache: &Path) -> Result<Self, Error> {
        let (kind, root) = locate(&selection.path)?;
        if kind == Kind::Gradle && !selection.profiles.is_empty() {
            return Err(Error::Usage("a Gradle project has no profiles for --features".to_owned()));
        }
        let has_build = |folder: &&Path| mirror::has_manifest(folder);
        let start = selection.path.ancestors().find(has_build).unwrap_or(&root).to_owned();
        let copy = cache.join("copy").join(root.file_name().unwrap_or("root".as_ref()));
        Ok(Self { kind, root, copy, start, cache: cache.to_owned(), selection: selection.clone() })
    }

    /// All modules that were built. While no file changes, the build tool is not asked again.
    pub fn modules(&self) -> Result<Vec<Listing>, Error> {
        let state = mirror::update(&self.root, &self.copy, &self.cache.join("copied.json"))?;
        let Selection { modules, workspace, profiles, .. } = &self.selection;
        let home = std::env::var_os("JAVA_HOME").map(PathBuf::from).or_else(|| on_path("javac"));
        let asked =
            format!("{:?} {:?} {modules:?} {workspace} {profiles:?}", self.kind, self.start);
        let key = files::digest([state, asked, format!("{home:?}"), files::own_build()]);
        let record = self.cache.join("modules.json");
        let known = files::read_if_present(&record)?.and_then(|it| serde_json::from_str(&it).ok());
        let is_current = |(own, listings): &(String, Vec<Listing>)| {
            let mut jars = listings.iter().flat_map(|it| it.class_path.iter().chain(&it.classes));
            *own == key && jars.all(|it| it.exists())
        };
        if let Some((_, listings)) = known.filter(is_current) {
            return Ok(listings);
        }
        files::write(&record, "")?;
        let listings = settled(self.describe()?);
        files::write(&record, serde_json::json!((key, &listings)).to_string())?;
        Ok(listings)
    }

    pub fn is_selected(&self, listing: &Listing) -> bool {
        match &self.selection.modules[..] {
            [] => {
                self.selection.workspace || self.original(&listing.folder).starts_with(&self.start)
            }
            names => names.iter().any(|name| self.is_named(listing, name)),
        }
    }

    pub fn is_named(&self, listing: &Listing, name: &str) -> bool {
        name.trim_start_matches(':') == listing.name || self.copy.join(name) == listing.folder
    }

    /// The user's own file for one of the copy.
    pub fn original(&self, path: &Path) -> PathBuf {
        // A module may lie beside the root.
        let (copies, originals) = (self.copy.with_file_name(""), self.root.with_file_name(""));
        let own = path.strip_prefix(&self.copy).map(|it| self.root.join(it));
        files::normalize(
            &own.or_else(|_| path.strip_prefix(copies).map(|it| originals.join(it)))
                .unwrap_or(path.to_owned()),
        )
    }

    /// The jar of each `group:artifact:version`, without what those need in turn.
    pub fn fetch(&self, coordinates: &[String]) -> Result<Vec<PathBuf>, Error> {
        let folder = kit::cache()?.join("libraries");
        let name =
            |it: &String| it.split_once(':').unwrap_or_default().1.replace(':', "-") + ".jar";
        let missing =
            Vec::from_iter(coordinates.iter().filter(|it| !folder.join(name(it)).is_file()));
        if !missing.is_empty() {
            let workshop = kit::workshop()?;
            let command = match self.kind {
                Kind::Maven => maven::fetch(self, &missing, workshop.path())?,
                Kind::Gradle => gradle::fetch(self, &missing, workshop.path())?,
            };
            self.run(command)?.map_err(|said| {
                let wanted = Vec::from_iter(missing.iter().map(|it| it.as_str())).join(", ");
                Error::Usage(format!(
                    "{:?} cannot fetch {wanted}, which testwright needs:\n{said}",
                    self.kind
                ))
            })?;
            files::create_folder(&folder)?;
            for name in missing.into_iter().map(name) {
                let fetched = workshop.path().join(&name);
                fs::rename(&fetched, folder.join(name)).map_err(Error::io("move", fetched))?;
            }
        }
        Ok(coordinates.iter().map(|it| folder.join(name(it))).collect())
    }

    /// What to add so that a module's tests can be written with JUnit and run.
    pub fn lines_for_junit(&self) -> String {
        match self.kind {
            Kind::Maven => maven::lines_for_junit(),
            Kind::Gradle => gradle::lines_for_junit(),
        }
    }

    /// Tests that do not compile stop nothing else.
    fn describe(&self) -> Result<Vec<Listing>, Error> {
        let attempt = |with_tests| match self.kind {
            Kind::Maven => maven::describe(self, with_tests),
            Kind::Gradle => gradle::describe(self, with_tests),
        };
        let said = match attempt(true)? {
            Ok(listings) => return Ok(listings),
            Err(said) => said,
        };
        let is_of_tests =
            ["testCompile", "compileTest", "/src/test/"].iter().any(|it| said.contains(it));
        let outcome = if is_of_tests { attempt(false)? } else { Err(said.clone()) };
        let without_tests =
            |it| Listing { test_classes: Vec::new(), test_error: Some(said.clone()), ..it };
        Ok(outcome.map_err(Error::Build)?.into_iter().map(without_tests).collect())
    }

    /// The project's wrapper, or else the tool itself.
    fn command(&self, wrapper: &str, program: &str) -> Result<Command, Error> {
        let mut command = if self.copy.join(wrapper).is_file() {
            let mut shell = Command::new("sh");
            shell.arg(self.copy.join(wrapper));
            shell
        } else {
            let missing = format!("the project has no {wrapper}, and {program} is not on the PATH");
            Command::new(on_path(program).ok_or(Error::Usage(missing))?)
        };
        command.current_dir(&self.copy);
        command.args(self.selection.offline.then_some("--offline"));
        Ok(command)
    }

    /// The inner error has the tool's words, with the user's own paths in them.
    fn run(&self, command: Command) -> Result<Result<(), String>, Error> {
        let output = tool::output(command)?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let text = text.replace(&*self.copy.to_string_lossy(), &self.root.to_string_lossy());
        let is_advice = |line: &str| ["-> [Help", "* Try:"].iter().any(|it| line.contains(it));
        let mut lines =
            Vec::from_iter(text.lines().filter(|line| line.contains(char::is_alphabetic)));
        lines.truncate(
            lines
                .iter()
                .position(|it| is_advice(it))
                .map_or(MOST_LINES, |at| at + 1)
                .min(MOST_LINES),
        );
        lines.pop_if(|line| line.trim_start_matches("[ERROR] ").starts_with(['-', '*']));
        Ok(output.status.success().then_some(()).ok_or_else(|| lines.join("\n")))
    }
}

/// Without the folders that were never made, and with other modules' classes in place of their jars.
fn settled(mut listings: Vec<Listing>) -> Vec<Listing> {
    let all = listings.clone();
    for listing in &mut listings {
        let unpacked = |entry: &PathBuf| {
            let owner = all.iter().find(|it| it.jar.as_ref() == Some(entry));
            owner.map_or_else(|| vec![entry.clone()], |it| it.classes.clone())
        };
        let own = [&listing.classes[..], &listing.test_classes].concat();
        for path in [&mut listing.class_path, &mut listing.compile_path]
            .into_iter()
            .chain(&mut listing.test_compile_path)
        {
            let mut seen = std::collections::BTreeSet::from_iter(own.clone());
            *path = path
                .iter()
                .flat_map(unpacked)
                .filter(|it| it.exists() && seen.insert(it.clone()))
                .collect();
        }
        for list in [&mut listing.classes, &mut listing.test_classes] {
            list.retain(|entry| entry.exists());
        }
    }
    listings.sort_by(|one, other| one.name.cmp(&other.name));
    listings
}

//! Keeps a copy of a project's files, less its build output and the tests that we wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use testwright_suite::Family;
use testwright_target_common::files;

use crate::{Error, suite};

const MANIFESTS: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// What builds leave beside a manifest.
const OUTPUT: [&str; 4] = ["target", "build", ".gradle", ".kotlin"];
/// A build that needs these fetches them again.
const LEFT_OUT: [&str; 2] = [".hg", "node_modules"];
/// Enough for a build to ask git about the version. Through the rest, it might install hooks.
const OF_GIT: [&str; 6] = ["HEAD", "config", "packed-refs", "shallow", "objects", "refs"];
/// A larger file is linked.
const LARGEST_COPY: u64 = 256 << 20;

static OUTSIDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.\./([\w-][\w.-]*)").expect("the pattern is valid"));

pub fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|name| folder.join(name).is_file())
}

/// Gives a digest of what the copy now holds. `record` remembers that from run to run.
pub fn update(root: &Path, copy: &Path, record: &Path) -> Result<String, Error> {
    let mut present = BTreeMap::new();
    survey(root, root, &mut present);
    for name in neighbours(root, present.keys()) {
        let (own, path) = (Path::new("..").join(&name), root.with_file_name(name));
        let mut within = BTreeMap::new();
        match has_manifest(&path) {
            true => survey(&path, &path, &mut within),
            false => _ = present.insert(own.clone(), files::stamp(&path)),
        }
        present.extend(within.into_iter().map(|(it, stamp)| (own.join(it), stamp)));
    }
    let known = files::read_if_present(record)?.and_then(|text| serde_json::from_str(&text).ok());
    let mut copied: BTreeMap<PathBuf, String> = known.filter(|_| copy.is_dir()).unwrap_or_default();
    // A build tool may keep the classes of a source that has gone.
    if copied.is_empty() || copied.keys().any(|path| !present.contains_key(path)) {
        files::empty_folder(copy.parent().unwrap_or(copy))?;
        copied.clear();
    }
    files::write(record, "")?;
    for (path, _) in present.iter().filter(|(path, stamp)| copied.get(*path) != Some(stamp)) {
        bring(&files::normalize(&root.join(path)), &files::normalize(&copy.join(path)))?;
    }
    present.retain(|path, _| path.to_str().is_some());
    let state = serde_json::json!(present).to_string();
    files::write(record, &state).map(|()| files::digest([state]))
}

/// Enters each file, and each folder that is to be linked, with what tells that it has changed.
fn survey(root: &Path, folder: &Path, found: &mut BTreeMap<PathBuf, String>) {
    let is_module = has_manifest(folder);
    for path in files::entries(folder) {
        let is_among = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let own = path.strip_prefix(root).unwrap_or(&path).to_owned();
        let is_cycle = || path.canonicalize().is_ok_and(|target| folder.starts_with(target));
        if is_among(&LEFT_OUT) {
            continue;
        } else if is_among(&[".git"]) && path.is_dir() {
            let parts = OF_GIT.iter().filter(|it| path.join(it).exists());
            let stamp =
                |part: PathBuf| if part.is_dir() { String::new() } else { files::stamp(&part) };
            found.extend(parts.map(|it| (own.join(it), stamp(path.join(it)))));
        } else if path.is_dir() {
            let is_output = is_among(&OUTPUT) && (is_module || folder.join("src").is_dir());
            if !(is_output && !has_manifest(&path) || path.is_symlink() && is_cycle()) {
                survey(root, &path, found);
            }
        } else if path.is_file() && suite::read_own(&path, Family::Generated).is_none() {
            found.insert(own, files::stamp(&path));
        }
    }
}

fn bring(from: &Path, to: &Path) -> Result<(), Error> {
    files::create_folder(to.parent().unwrap_or(to))?;
    // Writing through an earlier link would change the user's file.
    drop(fs::remove_file(to));
    let is_small = from.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_COPY);
    let brought = if is_small { fs::copy(from, to).map(drop) } else { symlink(from, to) };
    match brought {
        // The user's own build cannot read it either.
        Err(_) if fs::File::open(from).is_err() => Ok(()),
        other => other.map_err(Error::io("write", to)),
    }
}

/// A manifest may name a parent, a jar or a build that lies beside the project.
fn neighbours<'a>(root: &Path, paths: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<String> {
    let manifests = paths.filter(|path| MANIFESTS.iter().any(|name| path.ends_with(name)));
    let mut names = BTreeSet::new();
    for text in manifests.filter_map(|path| files::read(&root.join(path)).ok()) {
        names.extend(OUTSIDE.captures_iter(&text).map(|found| found[1].to_owned()));
        names.extend(text.contains("<parent>").then(|| MANIFESTS[0].to_owned()));
    }
    names.retain(|name| root.with_file_name(name).exists() && !root.ends_with(name));
    names
}

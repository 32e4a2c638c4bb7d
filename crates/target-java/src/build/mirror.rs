//! Keeps a copy of a project's files, less its build output and the tests that we wrote.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use testwright_target_common::files;

use crate::{Error, suite};

const MANIFESTS: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// What builds leave beside a manifest.
const OUTPUT: [&str; 4] = ["target", "build", ".gradle", ".kotlin"];
/// These are linked: builds only read them, and they are large.
const LINKED: [&str; 3] = [".git", ".hg", "node_modules"];
const LARGEST_COPY: u64 = 8 << 20;

static OUTSIDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.\./([\w-][\w.-]*)").expect("the pattern is valid"));

pub fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|name| folder.join(name).is_file())
}

/// Gives a digest of what the copy now holds. `record` remembers that from run to run.
pub fn update(root: &Path, copy: &Path, record: &Path) -> Result<String, Error> {
    let mut present = BTreeMap::new();
    survey(root, root, &mut present);
    let known = files::read_if_present(record)?.and_then(|text| serde_json::from_str(&text).ok());
    let mut copied: BTreeMap<PathBuf, String> = known.filter(|_| copy.is_dir()).unwrap_or_default();
    // A build tool may keep the classes of a source that has gone.
    if copied.is_empty() || copied.keys().any(|path| !present.contains_key(path)) {
        files::empty_folder(copy.parent().unwrap_or(copy))?;
        copied.clear();
    }
    files::write(record, "")?;
    for (path, _) in present.iter().filter(|(path, stamp)| copied.get(*path) != Some(stamp)) {
        bring(&root.join(path), &copy.join(path))?;
    }
    link_neighbours(root, copy, present.keys());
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
        if is_among(&LINKED) {
            found.insert(own, String::new());
        } else if path.is_dir() {
            let is_output = is_among(&OUTPUT) && (is_module || folder.join("src").is_dir());
            if !(is_output && !has_manifest(&path) || path.is_symlink() && is_cycle()) {
                survey(root, &path, found);
            }
        } else if path.is_file() && suite::read_generated(&path).is_none() {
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
fn link_neighbours<'a>(root: &Path, copy: &Path, paths: impl Iterator<Item = &'a PathBuf>) {
    let manifests = paths.filter(|path| MANIFESTS.iter().any(|name| path.ends_with(name)));
    for text in manifests.filter_map(|path| files::read(&root.join(path)).ok()) {
        let named = OUTSIDE.captures_iter(&text).map(|found| found[1].to_owned());
        for name in named.chain(text.contains("<parent>").then(|| MANIFESTS[0].to_owned())) {
            if root.with_file_name(&name).exists() {
                // It fails where the link is there already.
                drop(symlink(root.with_file_name(&name), copy.with_file_name(name)));
            }
        }
    }
}

//! Finds all that a crate is built from, for the rules on its files and secrets.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use testwright_target_common::privacy::{Inputs, Mentions, Privacy};

use super::build::Builder;
use super::invocation::Invocation;
use super::{Package, Unit, files};

/// The variables whose values may be secret, each with the value that the search gets instead.
/// What the code derives from one, such as its Base64, could not be recognised afterwards.
pub type Decoys = BTreeMap<String, String>;

const CHANGES_FILES: &str = concat!(
    r"\b(remove_file|remove_dir|remove_dir_all|OpenOptions|File::(create|options)|Command::new)\b",
    r"|\bfs::(\{[^}]*\b)?(write|copy|rename)\b|\bfs(::\*| as )",
    r"|\b(libc|unistd|fs)::(unlink|rename|remove|f?truncate|system|open(at)?\b)",
);

const USES_SOCKETS: &str = r"\b(Tcp(Listener|Stream|Socket)|UdpSocket|socket2|reqwest|ureq|attohttpc|minreq|isahc)\b|\b(awc|curl|hyper)::";

/// A shorter value is a switch.
const SHORTEST_DISGUISED: usize = 3;

pub fn privacy(
    builder: &Builder,
    package: &Package,
    root: &Path,
    subject: &Invocation,
) -> (Privacy, Decoys) {
    let mut inputs = Inputs {
        root: root.to_owned(),
        folders: vec![root.to_owned(), package.root.clone()],
        data: vec![root.to_owned(), package.root.clone()],
        extension: "rs",
        changes_files: CHANGES_FILES,
        uses_sockets: USES_SOCKETS,
        ..Inputs::default()
    };
    let mut variables = add_crate(&mut inputs, builder, subject);
    for library in &subject.libraries {
        let Some(record) = builder.records.of_library(&library.file) else { continue };
        if record.is_local() {
            let read = add_crate(&mut inputs, builder, &record);
            inputs.variables.extend(read.into_values());
            let folder = record.environment.iter().find(|(name, _)| name == "CARGO_MANIFEST_DIR");
            if let Some(folder) = folder.map(|(_, folder)| Path::new(folder)) {
                add_build_script(&mut inputs, folder, &folder.join("build.rs"));
            }
        } else if !library.is_macro {
            inputs.foreign.extend(record.sources_in(&dep_info(&record)));
            inputs.has_native_code |= record.value("-l").is_some();
        }
    }
    for script in package.metadata.targets.iter().filter(|target| target.is_custom_build()) {
        add_build_script(&mut inputs, &package.root, script.src_path.as_std_path());
    }
    // Cargo's `[env]` and a build script's variables are also set when a test runs.
    variables.extend(subject.environment.iter().filter(|(name, _)| !is_cargos(name)).cloned());
    inputs.variables.extend(variables.values().cloned());

    let sources = inputs.own.iter().chain(&inputs.scripts).filter(|file| inputs.is_source(file));
    variables.retain(|_, value| {
        let is_shown = |file: &PathBuf| files::read(file).is_ok_and(|text| text.contains(&*value));
        let names = |file: &PathBuf| file.to_string_lossy().contains(&*value);
        let is_path = package.root.join(&*value).exists() || inputs.own.iter().any(names);
        value.len() >= SHORTEST_DISGUISED && !is_path && !sources.clone().any(is_shown)
    });
    let mut decoys: Decoys =
        variables.into_iter().map(|(name, value)| (name, disguise(&value))).collect();
    inputs.decoys = decoys.values().cloned().collect();
    let mut privacy = Privacy::new(&inputs);
    privacy.project.may_miss = !privacy.can_change_files;
    // On a machine that sets it, it may name what the code removes.
    let dep_info = dep_info(subject);
    let unset = variables_read(&dep_info).filter(|name| !name.contains('=') && !is_cargos(name));
    let unset = unset.filter(|_| privacy.can_change_files);
    decoys.extend(unset.map(|name| (name.to_owned(), "1".to_owned())));
    (privacy, decoys)
}

impl Unit {
    /// A variable whose secret value is built into one of the project's libraries, where no decoy stands in.
    pub fn secret_of_a_library(&self) -> Option<String> {
        let records =
            self.libraries().iter().filter_map(|it| self.builder.records.of_library(&it.file));
        records.filter(|record| record.is_local()).find_map(|record| {
            let dep_info = dep_info(&record);
            let mut set = variables_read(&dep_info).filter_map(|entry| entry.split_once('='));
            let (name, _) =
                set.find(|(name, value)| !is_cargos(name) && self.privacy.secrets.are_in(*value))?;
            Some(name.to_owned())
        })
    }
}

/// Adds a crate of the project, and returns the variables that `env!` or `option_env!` found set.
fn add_crate(
    inputs: &mut Inputs,
    builder: &Builder,
    record: &Invocation,
) -> BTreeMap<String, String> {
    let dep_info = dep_info(record);
    for source in record.sources_in(&dep_info).iter().map(|route| files::normalize(route)) {
        let is_generated = source.starts_with(&builder.cache);
        (if is_generated { &mut inputs.foreign } else { &mut inputs.own }).push(source);
    }
    inputs.has_native_code |= record.value("-l").is_some();
    let read = variables_read(&dep_info).filter_map(|entry| entry.split_once('='));
    let unescape = |value: &str| value.replace("\\n", "\n").replace("\\\\", "\\");
    let foreign = read.filter(|(name, _)| !is_cargos(name));
    foreign.map(|(name, value)| (name.to_owned(), unescape(value))).collect()
}

/// A script may put the files and variables that it names into the code that it generates.
fn add_build_script(inputs: &mut Inputs, folder: &Path, script: &Path) {
    let Ok(text) = files::read(script) else { return };
    let mut mentions = Mentions::default();
    mentions.add(&text);
    let values =
        mentions.variables().into_iter().filter(|name| !is_cargos(name)).flat_map(env::var);
    inputs.variables.extend(values);
    inputs.scripts.extend(mentions.files(&[folder.to_owned()]));
    inputs.scripts.push(script.to_owned());
}

/// Each is a name, with `=` and the value if it was set.
fn variables_read(dep_info: &str) -> impl Iterator<Item = &str> {
    dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:"))
}

fn dep_info(record: &Invocation) -> String {
    files::read(&record.dep_info()).unwrap_or_default()
}

/// Cargo, rustup or the compiler has set it, or reads it.
fn is_cargos(name: &str) -> bool {
    let names = ["CARGO", "RUSTC", "RUSTDOC", "RUSTFLAGS", "OUT_DIR", "LD_LIBRARY_PATH"];
    let starts = ["CARGO_", "RUST_", "RUSTC_", "RUSTUP_", "CLIPPY_", "SSL_CERT_"];
    names.contains(&name)
        || starts.iter().any(|it| name.starts_with(it)) && !name.ends_with("TOKEN")
}

/// A text of the same shape, so that it still parses as a number, an address or a digest.
fn disguise(value: &str) -> String {
    let scheme = value.find("://").unwrap_or(0);
    let like = |char: char| match char {
        '0'..='9' => '1',
        _ if char.is_uppercase() => 'A',
        _ if char.is_alphabetic() => 'a',
        _ => char,
    };
    value[..scheme].chars().chain(value[scheme..].chars().map(like)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decoy_keeps_the_shape_alone() {
        assert_eq!(disguise("https://Ada:9zé@db.test:5432"), "https://Aaa:1aa@aa.aaaa:1111");
    }
}

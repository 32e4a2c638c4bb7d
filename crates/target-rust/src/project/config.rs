//! The few settings of cargo's configuration that our own build overrides or must repeat.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

/// Cargo's configuration files, the nearest first, each with the folder that holds its `.cargo`.
pub struct Config(Vec<(PathBuf, DocumentMut)>);

impl Config {
    /// Files that cannot be parsed are left for cargo to complain about.
    pub fn find(start: &Path) -> Self {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = start.ancestors().map(|folder| folder.join(".cargo")).chain(home);
        let read = |folder: PathBuf| {
            let names = ["config", "config.toml"].into_iter();
            let text =
                names.filter_map(|name| std::fs::read_to_string(folder.join(name)).ok()).next()?;
            Some((folder.parent()?.to_owned(), text.parse().ok()?))
        };
        Self(folders.filter_map(read).collect())
    }

    /// The program that `build.KEY` or its variables name, such as `rustc-wrapper`.
    pub fn program(&self, key: &str) -> Option<OsString> {
        let variable = key.to_uppercase().replace('-', "_");
        let from_files = || {
            self.0.iter().find_map(|(base, document)| {
                let name = document.get("build")?.get(key)?.as_str()?;
                Some(if name.contains('/') { base.join(name).into() } else { name.into() })
            })
        };
        env::var_os(&variable)
            .or_else(|| env::var_os(format!("CARGO_BUILD_{variable}")))
            .or_else(from_files)
            .filter(|program| !program.is_empty())
    }

    pub fn has_default_target(&self) -> bool {
        let names_one =
            |document: &DocumentMut| Some(document.get("build")?.get("target").is_some());
        env::var_os("CARGO_BUILD_TARGET").is_some()
            || self.0.iter().any(|(_, document)| names_one(document) == Some(true))
    }
}

//! Finds the user's JDK, and what a confined JVM has to read of it.

use std::env;
use std::path::{Path, PathBuf};

use testwright_target_common::files;

use crate::Error;

const OLDEST: u32 = 17;
/// Debian links a JDK's configuration into `/etc`, no deeper than this.
const DEEPEST_LINK: usize = 5;

#[derive(Clone, Debug)]
pub struct Jdk {
    pub home: PathBuf,
    pub version: u32,
    /// Its folder, and where the links in that lead.
    pub files: Vec<PathBuf>,
}

impl Jdk {
    /// That of `JAVA_HOME`, or else of the `javac` on the path, as Maven and Gradle choose it.
    pub fn find() -> Result<Self, Error> {
        let on_path = || {
            let compiler = on_path("javac")?.canonicalize().ok()?;
            Some(compiler.parent()?.parent()?.to_owned())
        };
        let home = env::var_os("JAVA_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
        let advice = format!("install a JDK of version {OLDEST} or later, or set JAVA_HOME to one");
        match home.or_else(on_path).map(|home| (Self::at(&home), home)) {
            Some((Some(jdk), _)) => Ok(jdk),
            Some((None, home)) => {
                Err(Error::Usage(format!("{} is no JDK that will do; {advice}", home.display())))
            }
            None => Err(Error::Usage(format!("there is no javac on the PATH; {advice}"))),
        }
    }

    /// `None` if it is too old, or has no compiler.
    pub fn at(home: &Path) -> Option<Self> {
        let home = home.canonicalize().ok().filter(|home| home.join("bin/javac").is_file())?;
        let release = files::read(&home.join("release")).ok()?;
        let number = release.split_once("JAVA_VERSION=\"")?.1.split(['.', '"', '-']).next()?;
        let version = number.parse().ok().filter(|version| *version >= OLDEST)?;
        let mut files = vec![home.clone()];
        ["conf", "lib"].iter().for_each(|it| gather_links(&home.join(it), 0, &mut files));
        Some(Self { home, version, files })
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|it| it.join(program)).find(|it| it.is_file())
}

/// The folders and jars as one argument.
pub fn class_path<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> String {
    Vec::from_iter(entries.into_iter().map(|it| it.to_string_lossy())).join(":")
}

fn gather_links(folder: &Path, depth: usize, targets: &mut Vec<PathBuf>) {
    for entry in files::entries(folder).into_iter().filter(|_| depth < DEEPEST_LINK) {
        targets.extend(entry.canonicalize().ok().filter(|_| entry.is_symlink()));
        if entry.is_dir() {
            gather_links(&entry, depth + 1, targets);
        }
    }
}

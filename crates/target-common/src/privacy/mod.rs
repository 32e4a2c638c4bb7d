//! What a subject may read of its project, and the secrets that its build has taken in.
//! `docs/sandbox.md` gives the reasons.

mod discreet;
mod mentions;
mod moments;
mod pieces;
mod repository;

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::Regex;
use testwright_model::Secrets;
use testwright_sandbox::{Freedoms, ProjectFiles};

use crate::files;
pub use discreet::discreet;
pub use mentions::Mentions;
pub use moments::Moments;
use pieces::Pieces;
pub use repository::Repository;

/// Settings are full of these, and so are tests.
const PLAIN_WORDS: &str = "testing development production staging localhost 127.0.0.1 0.0.0.0 \
    example.com default enabled disabled postgres:// password username database https:// http://";

/// The endings of the `.env` files that only show what to put into one.
const EXAMPLES: [&str; 4] = ["example", "sample", "template", "dist"];

/// What a subject is built from, as its target finds it.
#[derive(Default)]
pub struct Inputs<'a> {
    pub root: PathBuf,
    /// The folders that the subject runs in.
    pub folders: Vec<PathBuf>,
    /// The files, and folders of files, that its tests might read.
    pub data: Vec<PathBuf>,
    /// The files, and folders of files, from which the search might take examples.
    pub examples: Vec<PathBuf>,
    /// The project's files that go into it, embedded ones included.
    pub own: Vec<PathBuf>,
    /// The project's build scripts, which are not linked, and the files that they name.
    pub scripts: Vec<PathBuf>,
    /// The sources of its dependencies, and what its build generates.
    pub foreign: Vec<PathBuf>,
    /// The values of the variables that its build has read.
    pub variables: Vec<String>,
    /// What the search is given in their place.
    pub decoys: Vec<String>,
    /// That of source files.
    pub extension: &'a str,
    /// Matches source code that can remove, truncate or overwrite a file, or start a process.
    pub changes_files: &'a str,
    /// Matches source code that opens a socket, or calls a server.
    pub uses_sockets: &'a str,
    /// It links code that cannot be read.
    pub has_native_code: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Privacy {
    pub repository: Repository,
    pub secrets: Secrets,
    pub project: ProjectFiles,
    pub can_change_files: bool,
    /// Its own code does, so it is worth a network of its own.
    pub uses_sockets: bool,
    /// If it can, the variables that might tell it which.
    pub variables: BTreeSet<String>,
    pub moments: Moments,
}

impl Privacy {
    pub fn new(inputs: &Inputs) -> Self {
        let mut mentions = Mentions::default();
        let sources = inputs.own.iter().filter(|file| inputs.is_source(file));
        sources.for_each(|file| mentions.add(&String::from_utf8_lossy(&contents(file))));
        let named = mentions.files(&inputs.folders);
        let built_in = inputs.built_in();
        let all = built_in.iter().chain(&named).chain(&inputs.data).chain(&inputs.examples);
        let repository = Repository::scan(&inputs.root, all.cloned());

        let (private, public): (Vec<_>, Vec<_>) =
            built_in.iter().partition(|file| repository.is_private(file));
        let mut pieces = inputs.pieces_of(private.into_iter());
        inputs.variables.iter().for_each(|value| pieces.add_variable(value));
        inputs.decoys.iter().for_each(|value| pieces.add_whole(value.as_bytes()));
        let unread = inputs.pieces_of(named.iter().filter(|file| repository.is_private(file)));
        let public = public.into_iter().map(|file| contents(file)).chain([PLAIN_WORDS.into()]);
        let secrets = Secrets::new(pieces.into_vec(), unread.into_vec(), public);

        // What such code does to files tomorrow may depend on what it then reads.
        let can_change_files = inputs.can_change_files();
        let mut project = ProjectFiles { folders: inputs.folders.clone(), ..Default::default() };
        let mut variables = BTreeSet::new();
        match can_change_files {
            true => variables = mentions.variables(),
            false => project.readable = Arc::new(files_below(&repository, &inputs.data)),
        }
        let moments = Moments::new(project.readable.iter());
        let uses_sockets = inputs.any_matches(inputs.uses_sockets, inputs.own.iter());
        Self { repository, secrets, project, can_change_files, uses_sockets, variables, moments }
    }

    pub fn freedoms(&self) -> Freedoms {
        Freedoms { loopback: self.uses_sockets, ..Freedoms::default() }
    }
}

impl Inputs<'_> {
    pub fn is_source(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == self.extension)
    }

    /// A build script or a macro may take in an `.env` file unseen.
    fn built_in(&self) -> BTreeSet<PathBuf> {
        let beside = self.folders.iter().chain([&self.root]).flat_map(|it| files::entries(it));
        let is_example = |file: &PathBuf| {
            file.extension().is_some_and(|found| EXAMPLES.iter().any(|it| found == *it))
        };
        let env_files = beside.filter(|file| repository::is_env_file(file) && !is_example(file));
        self.own.iter().chain(&self.scripts).cloned().chain(env_files).collect()
    }

    fn pieces_of<'f>(&self, files: impl Iterator<Item = &'f PathBuf>) -> Pieces {
        let mut pieces = Pieces::default();
        for file in files {
            match self.is_source(file) {
                true => pieces.add_code(&contents(file)),
                false => pieces.add_data(&start_of(file)),
            }
        }
        pieces
    }

    fn can_change_files(&self) -> bool {
        self.has_native_code
            || self.any_matches(self.changes_files, self.own.iter().chain(&self.foreign))
    }

    fn any_matches<'f>(&self, pattern: &str, files: impl Iterator<Item = &'f PathBuf>) -> bool {
        let pattern = Regex::new(pattern).expect("a target's pattern is valid");
        files.filter(|file| self.is_source(file)).any(|file| {
            let text = String::from_utf8_lossy(&contents(file)).into_owned();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            pattern.is_match(&code.collect::<Vec<_>>().join(" "))
        })
    }
}

fn files_below(repository: &Repository, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
    let paths: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_below = |file: &&PathBuf| paths.iter().any(|path| file.starts_with(path));
    repository.shared.iter().filter(is_below).cloned().collect()
}

/// More than any file of keys holds. A bundle of scripts or pictures would match almost anything.
fn start_of(file: &Path) -> Vec<u8> {
    const MOST_BYTES: u64 = 64 << 10;
    let mut start = Vec::new();
    // A file that cannot be read shows nothing.
    let _ = fs::File::open(file).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut start));
    start
}

/// A file that cannot be read has gone into no build either.
fn contents(file: &Path) -> Vec<u8> {
    fs::read(file).unwrap_or_default()
}

//! What a child may touch and use.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// The largest file that a child may write, so that a loop of writes does not fill the disk.
pub const FILE_SIZE_LIMIT: u64 = 256 << 20;

/// The rights and limits of a child.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Files and folders that may be read, besides the program, the scratch folder and system files.
    /// They need not exist. Every folder on the child's library search path belongs here.
    pub readable: Vec<PathBuf>,
    pub project: ProjectFiles,
    /// The only folder that may be written. It must exist. It stands for the machine's temporary
    /// folder, so the child may use only what is in it at the start and what it makes under a
    /// unique name.
    pub scratch: PathBuf,
    /// The limit on heap and thread stacks together. Past it, allocation fails.
    pub memory_bytes: u64,
    /// The limit on processor time over the child's whole life.
    pub cpu_seconds: Option<u64>,
    pub confinement: Confinement,
    pub freedoms: Freedoms,
}

/// What a confined child may do beyond computing.
#[derive(Clone, Debug, Default)]
pub struct Freedoms {
    /// It gets a network of its own, if the system can make one. There it may use the loopback
    /// ports that the system chooses for it.
    pub loopback: bool,
    /// The executables that it may start. Each runs under the same guards, as a whole program.
    pub programs: Vec<PathBuf>,
    /// Readable folders of the toolchain that it may list, with those below them.
    pub listable: Vec<PathBuf>,
    /// It may start the shell scripts in its own temporary folder, likewise.
    pub scripts: bool,
    /// Nothing runs after it in its process, and its working folder is its own. So it may change
    /// that folder and its umask, and search the folders above it for a name.
    pub is_whole_program: bool,
}

impl Freedoms {
    pub(crate) fn allow_children(&self) -> bool {
        self.scripts || !self.programs.is_empty()
    }
}

/// Folders in which the user's files come and go, and those of their files that may be read.
///
/// Asking after any other path in them is denied, unless it lies in a deeper readable folder: code
/// that deletes what it finds would pass for harmless on a day when it finds nothing.
#[derive(Clone, Debug, Default)]
pub struct ProjectFiles {
    pub folders: Vec<PathBuf>,
    /// With their links resolved.
    pub readable: Arc<BTreeSet<PathBuf>>,
    /// Opening a file that is not there fails as it would outside, and is not denied.
    pub may_miss: bool,
}

/// Whether a child's effects are denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    Confined,
    /// Nothing is denied. The limits, the cleared environment and the reaping remain.
    Unconfined,
}

//! Which paths a child may read and write. Landlock and the supervisor both work from this.

use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::group::SHELL;
use super::scratch::Scratch;
use crate::{Error, Policy, ProjectFiles};

pub const NULL_DEVICE: &str = "/dev/null";

/// What the loader, libc, std and common allocators read. `/etc` as a whole holds secrets, and
/// `/usr` as a whole holds what a program installs and removes.
const SYSTEM_FILES: &[&str] = &[
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/share/mime",
    "/usr/share/lib/zoneinfo",
    "/usr/share/locale",
    "/usr/share/mime",
    "/usr/share/terminfo",
    "/usr/share/zoneinfo",
    "/lib",
    "/lib64",
    "/nix/store",
    "/gnu/store",
    "/etc/ld.so.cache",
    "/etc/ld.so.preload",
    "/etc/ld-nix.so.preload",
    "/etc/ld-musl-x86_64.path",
    "/etc/ld-musl-aarch64.path",
    "/etc/localtime",
    "/etc/timezone",
    "/etc/zoneinfo",
    "/etc/terminfo",
    "/etc/malloc.conf",
    "/etc/_rjem_malloc.conf",
    NULL_DEVICE,
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys/net/core/somaxconn",
    "/proc/sys/vm/overcommit_memory",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/fs/cgroup",
    "/sys/kernel/mm/transparent_hugepage",
];

/// Their entries describe the machine or the process, and nothing can remove them.
const KERNEL_FOLDERS: [&str; 2] = ["/proc", "/sys"];

/// The readable and writable sets. Its questions take paths whose links are resolved.
pub struct Paths {
    /// Each root as it was spelled, and with its links resolved. Landlock lets all in them be read.
    readable: Vec<PathBuf>,
    /// Those of the roots in which the supervisor lets only `project_files` be read.
    project: Vec<PathBuf>,
    project_files: ProjectFiles,
    listable: Vec<PathBuf>,
    pub scratch: Scratch,
}

impl Paths {
    pub fn new(policy: &Policy, program: &Path) -> Result<Self, Error> {
        let scratch =
            Scratch::new(&policy.scratch).map_err(Error::during("find the scratch folder"))?;
        let given = policy.readable.iter().chain(&policy.freedoms.programs).map(PathBuf::as_path);
        let given = given.chain(policy.freedoms.scripts.then_some(Path::new(SHELL)));
        let roots =
            SYSTEM_FILES.iter().map(Path::new).chain(given).chain([program, &policy.scratch]);
        let mut readable = spellings(roots);
        let project = spellings(policy.project.folders.iter().map(PathBuf::as_path));
        readable.extend(project.iter().cloned());
        readable.sort();
        readable.dedup();
        let listable = policy.freedoms.listable.iter().map(PathBuf::as_path);
        let listable = spellings(listable.chain(KERNEL_FOLDERS.map(Path::new)));
        Ok(Self { readable, project, listable, project_files: policy.project.clone(), scratch })
    }

    /// Adds the child's own folder in `/proc`, whose name is known only once it runs.
    pub fn add_process(&mut self, pid: libc::pid_t) {
        self.readable.extend([format!("/proc/{pid}").into(), "/proc/self".into()]);
        self.scratch.add_process(pid);
    }

    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    pub fn may_read(&self, path: &Path) -> bool {
        if path.starts_with(self.scratch.folder()) {
            return path == self.scratch.folder() || self.scratch.is_own(path);
        }
        // The roots are sorted, so the last one above the path is the deepest.
        let root = self.readable.iter().rfind(|root| path.starts_with(root));
        root.is_some_and(|root| !self.project.contains(root) || self.leads_to_project_file(path))
    }

    /// The folders above a readable path may be looked at too, as `canonicalize` does.
    pub fn may_look_at(&self, path: &Path) -> bool {
        self.may_read(path) || self.readable.iter().any(|root| root.starts_with(path))
    }

    /// Whether it is a missing file that may be tried. The scratch folder can be the working one.
    pub fn may_miss(&self, path: &Path) -> bool {
        let is_in_project = self.project.iter().any(|root| path.starts_with(root));
        let is_near = is_in_project || path.starts_with(self.scratch.folder());
        self.project_files.may_miss && is_near && path.symlink_metadata().is_err()
    }

    /// Any other folder may have other entries on the day when the written test runs.
    pub fn may_list(&self, path: &Path) -> bool {
        self.scratch.is_own(path) || self.listable.iter().any(|folder| path.starts_with(folder))
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.scratch.is_own(path) || path == Path::new(NULL_DEVICE)
    }

    /// Whether it is a readable file of the project, or a folder above one.
    fn leads_to_project_file(&self, path: &Path) -> bool {
        let from_there = (Bound::Included(path), Bound::Unbounded);
        let next = self.project_files.readable.range::<Path, _>(from_there).next();
        next.is_some_and(|file| file.starts_with(path))
    }
}

fn spellings<'a>(roots: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let both = |root| [std::path::absolute(root).ok(), resolve_existing_part(root)];
    roots.flat_map(both).flatten().collect()
}

/// Resolves links as far as the path exists: the loader also searches folders that do not.
fn resolve_existing_part(path: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .ok()
        .or_else(|| Some(resolve_existing_part(path.parent()?)?.join(path.file_name()?)))
}

//! Turns the file names that are compiled into a harness back into the user's.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::project::{Overlay, Unit};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Places {
    /// The folder of the generated sources.
    generated: PathBuf,
    /// The folder that stands for the root in the subject's overlay, if it has one.
    mirror: Option<PathBuf>,
}

impl Places {
    pub fn new(generated: &Path, overlay: Option<&Overlay>) -> Self {
        let mirror = overlay.map(|overlay| overlay.path(Path::new("/")));
        Self { generated: generated.to_owned(), mirror }
    }

    /// The name that spans give to `path`, if it is one of the package's own files.
    pub fn own_file(&self, unit: &Unit, path: &Path) -> Option<String> {
        unit.relative(&self.original(path))
    }

    /// A name for the file of a panic that is the same on every machine, as far as one can be.
    /// `None` for generated code, where a function that tracks its caller puts its panics.
    pub fn panic_file(&self, unit: &Unit, file: &str) -> Option<String> {
        if file.is_empty() || Path::new(file).starts_with(&self.generated) {
            return None;
        }
        Some(portable_name(unit, file, &self.original(Path::new(file))))
    }

    fn original(&self, path: &Path) -> PathBuf {
        let mirrored = self.mirror.as_ref().and_then(|mirror| path.strip_prefix(mirror).ok());
        mirrored.map_or_else(|| path.to_owned(), |rest| Path::new("/").join(rest))
    }
}

/// `original` is what the file is a copy of.
pub fn portable_name(unit: &Unit, file: &str, original: &Path) -> String {
    let after_folder_in = |parent: &str| Some(file.split_once(parent)?.1.split_once('/')?.1);
    let foreign = ["/rustc/", "/registry/src/", "/rustlib/src/"].into_iter();
    let foreign = foreign.filter(|_| !Path::new(file).starts_with(&unit.package_root));
    let mut known =
        foreign.filter_map(after_folder_in).chain(file.starts_with("library/").then_some(file));
    let name = known.next().map(str::to_owned).or_else(|| unit.relative(original));
    name.unwrap_or_else(|| original.to_string_lossy().into_owned())
}

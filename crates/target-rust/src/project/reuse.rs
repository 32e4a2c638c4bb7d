//! Spares each project of a user the compiling of what is the same for all of them.

use std::fs;
use std::path::Path;

use super::{Unit, files};
use crate::Error;

impl Unit {
    /// Makes a file that depends only on its name, on these texts and on the toolchain, unless it is there or the
    /// user's cache has a copy. A run does not need that cache.
    pub fn made_once(
        &self,
        path: &Path,
        texts: &[&str],
        make: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        if path.is_file() {
            return Ok(());
        }
        let (name, version) =
            (path.file_name().unwrap_or_default().to_string_lossy(), &self.toolchain().version);
        let key = files::digest([&*name, version].iter().chain(texts));
        let kept = files::user_cache().map(|cache| cache.join("rust").join(key));
        if kept.as_ref().is_ok_and(|kept| copy(kept, path).is_some()) {
            return Ok(());
        }
        make()?;
        _ = kept.map(|kept| copy(path, &kept));
        Ok(())
    }
}

/// Another run may be reading or making the same file.
fn copy(from: &Path, to: &Path) -> Option<()> {
    let (contents, folder) = (fs::read(from).ok()?, to.parent()?);
    files::create_folder(folder).ok()?;
    let partial = tempfile::NamedTempFile::new_in(folder).ok()?;
    fs::write(&partial, contents).ok()?;
    partial.persist(to).ok().map(drop)
}

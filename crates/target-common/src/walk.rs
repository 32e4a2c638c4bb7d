//! Goes through the files below a folder, whether or not the selected build compiles them.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::files;

/// Looking at more would take longer than most tests do.
const MOST_STAMPED: usize = 50_000;

/// Each file that `is_wanted` picks, with its text. Hidden folders, links to folders and those that
/// `is_foreign` picks are not entered.
pub fn texts(
    folder: &Path,
    is_wanted: &dyn Fn(&Path) -> bool,
    is_foreign: &dyn Fn(&Path) -> bool,
) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in files::entries(folder) {
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        if path.is_file() && is_wanted(&path) {
            found.extend(fs::read_to_string(&path).map(|text| (path, text)));
        } else if path.is_dir() && !path.is_symlink() && !is_hidden && !is_foreign(&path) {
            found.extend(texts(&path, is_wanted, is_foreign));
        }
    }
    found
}

/// Changes with any file below the folder, but for git's own and those in a cache. That is a folder which is
/// tagged as one, or the build folder that holds our `cache`. `None` if there are too many.
pub fn stamp(folder: &Path, cache: &Path) -> Option<String> {
    let ours = Vec::from_iter(cache.ancestors().take(2).map(Path::to_owned));
    let counts = move |it: &DirEntry| {
        let is_cache =
            || ours.contains(&it.path().to_owned()) || it.path().join("CACHEDIR.TAG").exists();
        let is_folder = it.file_type().is_some_and(|kind| kind.is_dir());
        !is_folder || it.depth() == 0 || !(it.file_name() == ".git" || is_cache())
    };
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(counts);
    let entries = Vec::from_iter(walk.build().flatten().take(MOST_STAMPED));
    let paths = entries.iter().map(DirEntry::path).filter(|path| path.is_file());
    let stamps = paths.map(|path| format!("{} {}", path.display(), files::stamp(path)));
    (entries.len() < MOST_STAMPED).then(|| files::digest(stamps))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stamp_follows_hidden_and_ignored_files_but_no_cache() {
        let folder = tempfile::tempdir().unwrap();
        let (root, cache) = (folder.path(), folder.path().join("build/ours"));
        let write = |name: &str, text: &str| files::write(&root.join(name), text).unwrap();
        write(".gitignore", "data");
        write("target/CACHEDIR.TAG", "");
        let mut last = stamp(root, &cache);
        for (name, counts) in [
            ("target/a", false),
            ("build/a", false),
            (".git/a", false),
            ("data/a", true),
            (".env", true),
        ] {
            write(name, "text");
            assert_eq!(std::mem::replace(&mut last, stamp(root, &cache)) != last, counts, "{name}");
        }
    }
}

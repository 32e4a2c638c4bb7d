//! Sets up the folder of a scenario, and reads what a program has left in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use testwright_target_common::{Error, files};

use crate::scenario::{Entry, Scenario, stand_in_at};

/// No test would show more of a program's work.
const MOST_FILES: usize = 64;
pub(crate) const LONGEST_OUTPUT: usize = 1 << 16;

/// Its folders list their entries by age, and those of a disk by a hash.
const OTHER_FILE_SYSTEM: &str = "/dev/shm";

/// In these surroundings a stand-in first takes some 20 ms, so that no check rests on its speed.
const ON_A_BUSY_MACHINE: u32 = 1;
const DAWDLING: &str = "\nn=0; while [ $n -lt 15000 ]; do n=$((n + 1)); done\n";

/// Gives the scratch folder, and the scenario's own within it.
pub(crate) fn make(scenario: &Scenario, surroundings: u32) -> Result<(TempDir, PathBuf), Error> {
    // A container often lets nothing be started from the other one.
    let is_other = surroundings % 4 != 3 && scenario.stand_ins().next().is_none();
    let other = is_other.then(|| PathBuf::from(OTHER_FILE_SYSTEM));
    let mut places = other.into_iter().chain([std::env::temp_dir()]);
    let scratch = places.find_map(|place| TempDir::new_in(place.canonicalize().ok()?).ok());
    let scratch = scratch.ok_or(io::ErrorKind::PermissionDenied.into());
    let scratch = scratch.map_err(Error::io("create a folder in", std::env::temp_dir()))?;
    // What depends on the folder's name or on its length must come out unstable.
    let folder = scratch.path().join(format!("test-{}", 7_u64.pow(1 + surroundings % 16)));
    files::create_folder(&folder)?;
    let mut entries = Vec::from_iter(&scenario.files);
    if surroundings % 2 == 1 {
        entries.reverse();
    }
    for (path, entry) in entries {
        let path = folder.join(path);
        match entry {
            Entry::File(content) => {
                files::write(&path, content)?;
                age(&path, surroundings).map_err(Error::io("write", &path))?;
            }
            Entry::StandIn(output, code) => {
                let (script, busy) = (script(output, *code), surroundings == ON_A_BUSY_MACHINE);
                write_script(&path, &script.replacen('\n', if busy { DAWDLING } else { "\n" }, 1))?;
            }
            Entry::Folder => files::create_folder(&path)?,
            Entry::Link(target) => {
                files::create_folder(&path.with_file_name(""))?;
                std::os::unix::fs::symlink(target, &path).map_err(Error::io("write", &path))?;
            }
        }
    }
    Ok((scratch, folder))
}

/// The helper of each language writes the same.
fn script(output: &str, code: u8) -> String {
    let output = output.replace('\'', r"'\''");
    format!(
        "#!/bin/sh\nprintf '%s\\n' \"${{0##*/}} $*\" >>\"${{0%/*}}/calls\"\nprintf %s '{output}'\n\
         exec >&-\nwhile read -r line; do :; done\nexit {code}\n"
    )
}

fn write_script(path: &Path, script: &str) -> Result<(), Error> {
    files::write(path, script)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).map_err(Error::io("write", path))
}

/// A test's files will have another time, and the mode that its user's umask gives them.
fn age(path: &Path, surroundings: u32) -> io::Result<()> {
    const A_MONTH_AND_MORE: Duration = Duration::from_secs(((32 * 24 + 1) * 60 + 1) * 60);
    let file = File::options().write(true).open(path)?;
    file.set_permissions(fs::Permissions::from_mode([0o644, 0o664][surroundings as usize % 2]))?;
    file.set_modified(SystemTime::now() - A_MONTH_AND_MORE * (surroundings % 13))
}

/// `None` if there is too much, or something that a test could not read.
pub(crate) fn read(top: &Path, folder: &Path, found: &mut BTreeMap<String, Vec<u8>>) -> Option<()> {
    for entry in fs::read_dir(folder).ok()? {
        let (path, metadata) = entry.and_then(|it| Ok((it.path(), it.metadata()?))).ok()?;
        if metadata.is_dir() {
            read(top, &path, found)?;
        } else if metadata.is_file()
            && stand_in_at(path.strip_prefix(top).ok()?.to_str()?).is_none()
        {
            (found.len() < MOST_FILES && metadata.len() <= LONGEST_OUTPUT as u64).then_some(())?;
            found.insert(path.strip_prefix(top).ok()?.to_str()?.to_owned(), fs::read(&path).ok()?);
        }
    }
    Some(())
}

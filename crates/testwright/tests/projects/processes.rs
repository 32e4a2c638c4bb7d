//! Finds the processes that a run in a fixture has left behind.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use crate::fixture::Fixture;

/// A killed process takes a moment to go. Only a failing test waits all this time.
const ATTEMPTS: u32 = 500;
const PAUSE: Duration = Duration::from_millis(20);

#[track_caller]
pub fn assert_none_left(fixture: &Fixture) {
    for _ in 0..ATTEMPTS {
        if working_in(&fixture.root).is_empty() {
            return;
        }
        thread::sleep(PAUSE);
    }
    panic!("still running: {:#?}", working_in(&fixture.root));
}

/// The command lines of the processes that run in the folder or name it.
fn working_in(folder: &Path) -> Vec<String> {
    let name = String::from_utf8_lossy(folder.as_os_str().as_bytes());
    let describe = |process: fs::DirEntry| {
        let words = fs::read(process.path().join("cmdline")).ok()?;
        let words = String::from_utf8_lossy(&words).replace('\0', " ");
        let current = fs::read_link(process.path().join("cwd")).ok()?;
        (current.starts_with(folder) || words.contains(&*name)).then_some(words)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

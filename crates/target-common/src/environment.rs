//! The variables that differ between users' machines, as a function of the surroundings' number.

use std::fs;
use std::path::Path;

use crate::Error;

/// Two zones lie more than a day apart, so that at any hour they differ in the date.
const MINUTES_EAST: [i32; 5] = [0, 14 * 60, -11 * 60, 5 * 60 + 45, -3 * 60 - 30];
const ZONE_NAMES: [&[u8]; 5] = [b"UTC\0", b"LINT\0", b"SST\0", b"NPT\0", b"NST\0"];
const LANGUAGES: [&str; 3] = ["C", "en_US.UTF-8", "de_DE.UTF-8"];
const SHELLS: [&str; 2] = ["/bin/sh", "/bin/bash"];

/// Writes into `scratch` what the variables refer to, and returns them.
pub fn prepare(surroundings: u32, scratch: &Path) -> Result<Vec<(String, String)>, Error> {
    // Given a zone's name or rule, libraries search folders that the sandbox denies.
    let zone = scratch.join("zone");
    let contents =
        zone_file(pick(surroundings, &MINUTES_EAST) * 60, pick(surroundings, &ZONE_NAMES));
    fs::write(&zone, contents).map_err(Error::io("write", &zone))?;

    let user = format!("user{surroundings}");
    // Every use of these is denied. In the scratch folder, a test that changes the real home would pass.
    let home = format!("/nonexistent/{user}");
    let variables = [
        ("TZ", format!(":{}", zone.display())),
        ("LANG", pick(surroundings, &LANGUAGES).to_owned()),
        ("SHELL", pick(surroundings, &SHELLS).to_owned()),
        ("PATH", format!("{home}/bin")),
        ("HOME", home),
        ("HOSTNAME", format!("host{surroundings}.test")),
        ("COLUMNS", (80 + surroundings % 7 * 20).to_string()),
        // `RUST_BACKTRACE` would do the same to an error's text, and have each expected panic read files.
        ("RUST_LIB_BACKTRACE", (surroundings % 2).to_string()),
        ("LOGNAME", user.clone()),
        ("USER", user),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn pick<T: Copy>(surroundings: u32, choices: &[T]) -> T {
    choices[surroundings as usize % choices.len()]
}

/// A TZif file of version 1 with no transitions and one type of local time.
fn zone_file(seconds_east: i32, name: &[u8]) -> Vec<u8> {
    let counts = [0, 0, 0, 0, 1, name.len() as u32].map(u32::to_be_bytes);
    let local_time = [&seconds_east.to_be_bytes()[..], &[0, 0]].concat();
    [&b"TZif"[..], &[0; 16], counts.as_flattened(), &local_time, name].concat()
}

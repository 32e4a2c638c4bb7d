//! Lists what goes into a module, so that no test comes to hold a secret of it.

use std::fs;
use std::path::{Path, PathBuf};

use testwright_target_common::privacy::{Inputs, Privacy, Repository};

use crate::build::{Build, Listing, has_manifest};
use crate::module::{files_below, sources_of};

const CHANGES_FILES: &str = concat!(
    r"\b(FileOutputStream|FileWriter|RandomAccessFile|FileChannel|ProcessBuilder|renameTo)\b",
    r"|\bFiles\s*(\.|::)\s*(delete|move|copy|write|newOutputStream|newBufferedWriter|newByteChannel)",
    r"|\.(delete|deleteOnExit)\(\)|::delete\b|\.exec\(",
);

const USES_SOCKETS: &str =
    r"\b(Server|Datagram)?Socket(Channel)?\b|HttpClient\b|\.open(Connection|Stream)\(";

/// Settings are never larger.
const LARGEST_RESOURCE: u64 = 1 << 16;

pub fn of(build: &Build, listing: &Listing) -> Privacy {
    let (mut own, mut variables) = (sources_of(listing), Vec::new());
    // The other modules that it uses count too.
    for classes in listing.classes.iter().chain(&listing.class_path).filter(|it| it.is_dir()) {
        let Some(module) = classes.ancestors().find(|it| has_manifest(it)) else { continue };
        let mut inputs = files_below(module, "");
        inputs.retain(|it| {
            !["target", "build"].iter().any(|output| it.starts_with(module.join(output)))
        });
        own.extend(inputs.iter().filter(|it| it.starts_with(module.join("src/main"))).cloned());
        for built in
            files_below(classes, "").iter().filter(|it| it.extension() != Some("class".as_ref()))
        {
            let name = built.strip_prefix(classes).unwrap_or(built);
            let originals = Vec::from_iter(inputs.iter().filter(|it| it.ends_with(name)).cloned());
            variables.extend(filled_in(built, &originals));
            own.extend(originals);
        }
    }
    // The compiler copies the constants of an ignored test class into the helpers that use them.
    let tests = files_below(&listing.test_folder, "java");
    let repository = Repository::scan(&build.root, [build.original(&listing.test_folder)]);
    own.extend(tests.into_iter().filter(|it| repository.is_private(&build.original(it))));
    own.sort();
    own.dedup();
    let is_for_tests = |jar: &PathBuf| {
        let name = jar.file_name().unwrap_or_default().to_string_lossy();
        ["junit", "opentest4j", "apiguardian", "hamcrest"].iter().any(|it| name.starts_with(it))
    };
    let folder = build.original(&listing.folder);
    Privacy::new(&Inputs {
        root: build.root.clone(),
        data: vec![folder.join("src/test/resources")],
        examples: vec![build.original(&listing.test_folder)],
        folders: vec![folder],
        own: own.iter().map(|path| build.original(path)).collect(),
        variables,
        extension: "java",
        changes_files: CHANGES_FILES,
        uses_sockets: USES_SOCKETS,
        has_native_code: !listing.class_path.iter().all(is_for_tests),
        ..Inputs::default()
    })
}

/// The values that the build has put in the place of a resource's placeholders.
fn filled_in(built: &Path, originals: &[PathBuf]) -> Vec<String> {
    let read = |path: &Path| {
        let bytes = path
            .metadata()
            .ok()
            .filter(|it| it.len() <= LARGEST_RESOURCE)
            .and_then(|_| fs::read(path).ok());
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    };
    let (text, known) = (read(built), String::from_iter(originals.iter().map(|it| read(it))));
    let changed = text.lines().filter(|line| !known.is_empty() && !known.contains(line));
    let words = changed
        .flat_map(|line| line.split(|it: char| it.is_whitespace() || "=:\"'<>,".contains(it)));
    words.filter(|word| !known.contains(word)).map(str::to_owned).collect()
}

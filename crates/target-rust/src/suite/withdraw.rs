//! Takes back the lines that declare a file whose tests a reviewer has all declined.

use std::collections::BTreeSet;
use std::path::Path;

use testwright_model::target::Change;
use testwright_suite::is_generated;

use super::split;

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

pub fn undeclare(changes: &mut Vec<Change>, file: &Path) {
    if crate::command::is_file(file) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let manifest = file.with_file_name("").with_file_name("Cargo.toml");
        for change in changes.iter_mut().filter(|change| change.path == manifest) {
            change.after = without_target(change, &name).unwrap_or(change.after.clone());
        }
        return changes.retain(|change| change.before.as_ref() != Some(&change.after));
    }
    for change in changes.iter_mut().filter(|change| is_rust(&change.path)) {
        if let Some(text) = without_declaration(change, file) {
            change.after = text;
        }
    }
    let main_file = file.with_file_name("main.rs");
    let is_idle = |change: &Change| {
        let declares_nothing = !change.after.lines().any(|line| line.starts_with("mod "));
        change.path == main_file && change.before.is_none() && declares_nothing
    };
    let manifest = main_file.ancestors().nth(3).map(|package| package.join("Cargo.toml"));
    let is_manifest = |change: &Change| Some(&change.path) == manifest.as_ref();
    let mut manifests = changes.iter().filter(|change| is_manifest(change));
    if changes.iter().any(is_idle) && manifests.all(adds_only_a_test_target) {
        changes.retain(|change| !is_idle(change) && !is_manifest(change));
    }
}

/// `None` unless the manifest lists tests.
fn without_target(manifest: &Change, name: &str) -> Option<String> {
    let mut document: toml_edit::DocumentMut = manifest.after.parse().ok()?;
    let is_other = |own: Option<&str>| own != Some(name);
    match document.get_mut("test")? {
        toml_edit::Item::ArrayOfTables(tables) => tables.retain(|it| is_other(it["name"].as_str())),
        inline => inline
            .as_array_mut()?
            .retain(|it| is_other(it.as_inline_table().and_then(|it| it.get("name")?.as_str()))),
    }
    let text = document.to_string().replace("\r\n", "\n");
    Some(testwright_suite::with_line_ending(text, manifest.after.contains("\r\n")))
}

/// Other tests may need a dependency that the manifest has gained too.
fn adds_only_a_test_target(manifest: &Change) -> bool {
    let earlier: BTreeSet<&str> = manifest.before.iter().flat_map(|text| text.lines()).collect();
    let mut added = manifest.after.lines().filter(|line| !earlier.contains(line));
    added.all(|line| {
        ["", "[[test]]", "test", "name", "path"].contains(&line.split(' ').next().unwrap_or(line))
    })
}

/// `None` unless the change adds the `mod` item of `file`.
fn without_declaration(change: &Change, file: &Path) -> Option<String> {
    let (folder, module) = (change.path.parent()?, file.file_stem()?.to_str()?);
    let earlier_length = change.before.as_ref().map_or(0, String::len);
    let is_main_file = is_generated(&change.after);
    let owns_folder =
        ["lib.rs", "main.rs", "mod.rs"].iter().any(|name| change.path.ends_with(name));
    let children = if owns_folder { folder.to_owned() } else { change.path.with_extension("") };
    let parsed = split(&change.after)?;
    let part = parsed.parts.iter().rev().find(|part| {
        let text = &change.after[part.range.clone()];
        let named_file = match text.split('"').nth(1) {
            Some(path) => folder.join(path),
            None => children.join(format!("{}.rs", part.name)),
        };
        let is_added = is_main_file || part.range.end > earlier_length;
        is_added && part.words.contains("mod") && named_file == file
    })?;
    if is_main_file {
        let line = format!("mod {module};");
        let lines = change.after.split_inclusive('\n');
        return Some(lines.filter(|other| other.trim_end() != line).collect());
    }
    // A source file gains nothing else.
    change.before.clone().filter(|_| change.after[part.range.end..].trim().is_empty())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::path::PathBuf;

    use testwright_suite::{MARK, TestFile, without_tests};

    use super::*;
    use crate::suite::Rust;

    const TOTAL: &str = "#[test]\nfn total_is_zero() {\n    assert_eq!(total(&[]), 0);\n}\n";
    const HASH: &str =
        "#[test]\nfn hash_differs() {\n    assert_ne!(hash_of(&Cart::new()), 0);\n}\n";
    const HELPER: &str = "fn hash_of(_: &Cart) -> u64 {\n    1\n}\n";

    fn stamped(paragraphs: &[&str]) -> String {
        let file = split(&format!("//! {MARK}\n\n{}", paragraphs.join("\n"))).unwrap();
        file.stamped(&TestFile::default())
    }

    fn change(path: &str, before: Option<&str>, after: &str) -> Change {
        Change { path: path.into(), before: before.map(str::to_owned), after: after.to_owned() }
    }

    fn without(changes: &[Change], tests: &[(&str, &str)]) -> Vec<Change> {
        let mut by_file: BTreeMap<PathBuf, BTreeSet<String>> = BTreeMap::new();
        for (file, name) in tests {
            by_file.entry(file.into()).or_default().insert((*name).to_owned());
        }
        without_tests(&Rust, changes.to_vec(), &by_file).unwrap()
    }

    #[test]
    fn a_test_takes_its_helper_its_import_and_its_checksum_along() {
        let whole = stamped(&["use shop::{Cart, total};\n", HELPER, HASH, TOTAL]);
        let rest = stamped(&["use shop::total;\n", TOTAL]);
        for ending in ["\n", "\r\n"] {
            let changes = [change("a.rs", None, &whole.replace('\n', ending))];
            let left = without(&changes, &[("a.rs", "hash_differs")]);
            assert_eq!(left[0].after, rest.replace('\n', ending));
        }
    }

    #[test]
    fn the_last_test_of_a_shared_helper_takes_it_out_of_the_root() {
        let writer = "struct Sink;\n\nimpl Sink {\n    fn new() {}\n}\n\nimpl std::marker::Unpin for Sink {}\n";
        let user = "#[test]\nfn writes() {\n    assert!(total(Sink::new()));\n}\n";
        let module = stamped(&["use crate::Sink;\nuse shop::total;\n", user, TOTAL]);
        let changes = [
            change("p/tests/generated/a.rs", None, &module),
            change("p/tests/generated/main.rs", None, &stamped(&["mod a;\n", writer])),
        ];
        let left = without(&changes, &[("p/tests/generated/a.rs", "writes")]);
        assert!(left.iter().all(|change| !change.after.contains("Sink")), "{left:#?}");
        let left = without(&changes, &[("p/tests/generated/a.rs", "total_is_zero")]);
        assert_eq!(left[1], changes[1]);
    }

    #[test]
    fn a_file_that_loses_all_its_new_tests_is_not_changed() {
        let earlier = stamped(&["use shop::total;\n", TOTAL]);
        let whole = stamped(&["use shop::total;\nuse shop::Cart;\n", TOTAL, HELPER, HASH]);
        let changes = [change("a.rs", Some(&earlier), &whole)];
        assert_eq!(without(&changes, &[("a.rs", "hash_differs")]), []);
    }

    #[test]
    fn an_emptied_file_goes_with_all_that_declares_it() {
        let tests = stamped(&["use shop::total;\n", TOTAL]);
        let declared = "fn f() {}\n\n#[cfg(test)]\nmod generated_tests;\n";
        let changes = [
            change("p/tests/generated/a.rs", None, &tests),
            change("p/tests/generated/b.rs", None, &tests),
            change("p/src/generated_tests.rs", None, &tests),
            change("p/src/c/generated_tests.rs", None, &tests),
            change("p/tests/generated/main.rs", None, &format!("//! {MARK}\n\nmod a;\nmod b;\n")),
            change("p/src/lib.rs", Some("fn f() {}\n"), declared),
            change("p/src/c.rs", Some("fn f() {}\n"), declared),
            change("p/Cargo.toml", Some(""), "[[test]]\n"),
        ];
        let emptied = |indices: &[usize]| {
            let file = |index: &usize| (changes[*index].path.to_str().unwrap(), "total_is_zero");
            without(&changes, &indices.iter().map(file).collect::<Vec<_>>())
        };
        let only = |indices: &[usize]| -> Vec<Change> {
            indices.iter().map(|index| changes[*index].clone()).collect()
        };
        assert_eq!(emptied(&[0, 1, 3]), only(&[2, 5]));
        assert_eq!(emptied(&[2]), only(&[0, 1, 3, 4, 6, 7]));
        assert_eq!(emptied(&[0])[3].after, format!("//! {MARK}\n\nmod b;\n"));
    }
}

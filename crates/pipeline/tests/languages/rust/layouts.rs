//! Projects of unusual shape build, and the tests written for them run under `cargo test`.

use testwright_model::ScopeId;
use testwright_suite::Draft;
use testwright_target_rust::Error;
use testwright_target_rust::project::{Selection, Workspace};

use super::sample::{MANIFEST, Sample, add, draft, kept, scopes};

const ONE: &str = "pub fn one() -> u8 {\n    1\n}\n";

fn one_works() -> Draft {
    draft("one_works", "assert_eq!(«crate::one»(), 1);")
}

#[test]
fn selects_packages_as_cargo_does() {
    let member = |name| MANIFEST.replace("shop", name);
    let sample = Sample::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"a\", \"ab\"]\ndefault-members = [\"a\"]\n"),
        ("a/Cargo.toml", &member("a")),
        ("a/src/lib.rs", ""),
        ("ab/Cargo.toml", &format!("{}[lib]\nproc-macro = true\n", member("ab"))),
        ("ab/src/lib.rs", ""),
    ]);
    let at =
        |folder: &str| Selection { path: sample.path(folder), ..Selection::at(sample.path("")) };
    let names = |folder: &str, packages: &[&str]| {
        let packages = packages.iter().map(|name| (*name).to_owned()).collect();
        let workspace = Workspace::open(&Selection { packages, ..at(folder) });
        workspace.map(|workspace| {
            workspace.packages.iter().map(|one| one.name.clone()).collect::<Vec<_>>()
        })
    };
    assert_eq!(names("", &[]).unwrap(), ["a"]);
    assert_eq!(names("ab/src", &[]).unwrap(), ["ab"]);
    assert_eq!(names("", &["a*"]).unwrap(), ["a", "ab"]);
    assert!(matches!(names("", &["b"]), Err(Error::Usage(_))));
    assert!(matches!(names("missing", &[]), Err(Error::Usage(_))));

    let workspace = Workspace::open(&at("ab")).unwrap();
    assert!(matches!(workspace.build(&workspace.packages[0]), Err(Error::Unsupported(_))));
    assert!(names("", &[]).unwrap_err().to_string().contains("another testwright"));
}

#[cfg(unix)]
#[test]
fn keeps_the_users_wrapper_flags_and_features_apart() {
    use std::os::unix::fs::PermissionsExt;

    let library =
        "#[cfg(all(wrapped, flagged))]\npub fn one() -> u8 { 1 + cfg!(feature = \"more\") as u8 }";
    let config = "[build]\nrustc-wrapper = \"./wrap\"\nrustflags = [\"--cfg\", \"flagged\"]\n\
        target = \"thumbv7em-none-eabi\"\n";
    let settings = "[features]\nmore = []\n[profile.dev]\npanic = \"abort\"\n";
    let sample = Sample::new(&[
        ("Cargo.toml", &format!("{MANIFEST}{settings}")),
        (".cargo/config.toml", config),
        ("wrap", "#!/bin/sh\nexec \"$@\" --cfg wrapped\n"),
        ("src/lib.rs", library),
    ]);
    std::fs::set_permissions(sample.path("wrap"), PermissionsExt::from_mode(0o755)).unwrap();
    let fingerprint = sample.unit().fingerprint;

    let more = Selection { features: vec!["more".into()], ..Selection::default() };
    let unit = sample.units(more).unwrap().remove(0);
    let verified =
        add(&unit, &scopes(&[]), &[], vec![draft("two", "assert_eq!(«crate::one»(), 2);")]);
    assert_eq!(kept(&verified), ["two"], "{:?}", verified.dropped);
    assert!(sample.read("tests/generated/root.rs").contains("#![cfg(feature = \"more\")]"));
    drop(unit);

    let unit = sample.unit();
    assert_eq!(unit.fingerprint, fingerprint);
    assert_eq!(
        add(&unit, &scopes(&[]), &[], vec![one_works()]).passed[0].file,
        sample.path("tests/generated/root_2.rs")
    );
    assert!(!sample.path("target/debug").exists());
}

#[test]
fn declares_public_tests_where_cargo_would_not_find_them() {
    let manifest = format!("{}[[test]]\nname = \"generated\"\n", MANIFEST.replace("2021", "2015"));
    let sample = Sample::new(&[
        ("Cargo.toml", &manifest),
        ("rustfmt.toml", "hard_tabs = true\n"),
        ("src/lib.rs", "pub fn one() -> u8 {\n\t1\n}\n"),
        ("tests/generated.rs", "// The user's.\n"),
    ]);
    let in_module = |module: &str| Draft { module: module.into(), ..one_works() };
    add(
        &sample.unit(),
        &scopes(&[]),
        &[],
        ["main", "r#type", "größe::Inner"].map(in_module).into(),
    );
    assert!(sample.read("Cargo.toml").starts_with(&manifest));
    assert!(sample.cargo("test --test generated_2").contains("3 passed"));
    sample.cargo("fmt --check");
}

#[test]
fn declares_tests_inside_any_kind_of_source_file() {
    let root = "\u{feff}//! Shop.\r\n#![deny(missing_docs)]\r\n#[path = \"other/place.rs\"]\r\nmod moved;\r\n\
        mod plain;\r\n/// One.\r\npub fn one() -> u8 { moved::one() * plain::one() } // No final newline";
    let sample = Sample::new(&[
        ("Cargo.toml", &format!("{MANIFEST}[lib]\ncrate-type = [\"cdylib\"]\ndoc = false\n")),
        ("src/lib.rs", root),
        ("src/other/place.rs", ONE),
        ("src/plain.rs", "pub fn one() -> u8 { include!(\"../data/one.txt\") }"),
        ("data/one.txt", "1"),
        ("src/generated_tests.rs", "// The user's.\n"),
        ("src/bin/tool.rs", &format!("{ONE}fn main() {{ one(); }}\n")),
    ]);
    let units = sample.units(Selection::default()).unwrap();
    let inside = |scope, path: &str| Draft {
        scope: ScopeId(scope),
        ..draft("works", &format!("assert_eq!(«crate::{path}»(), 1);"))
    };
    let catalog = scopes(&[("moved", "src/other/place.rs"), ("plain", "src/plain.rs")]);
    add(
        &units[0],
        &catalog,
        &[],
        vec![one_works(), inside(1, "moved::one"), inside(2, "plain::one")],
    );
    add(&units[1], &scopes(&[("", "src/bin/tool.rs")]), &[], vec![inside(1, "one")]);

    assert_eq!(
        sample.read("src/lib.rs"),
        format!("{root}\r\n\r\n#[cfg(test)]\r\nmod generated_tests_2;\r\n")
    );
    assert_eq!(sample.read("src/generated_tests.rs"), "// The user's.\n");
    let output = sample.cargo("test");
    assert!(output.contains("3 passed") && output.contains("1 passed"), "{output}");
    for unit in units {
        assert!(std::fs::read_to_string(unit.rustdoc().unwrap()).unwrap().contains("\"one\""));
    }
}

#[test]
fn shows_why_a_project_does_not_build() {
    let sample = Sample::new(&[("src/lib.rs", "pub fn one() -> u8 { \"1\" }")]);
    let Err(Error::Build(message)) = sample.units(Selection::default()) else { panic!("it built") };
    assert!(message.contains("mismatched types"), "{message}");
}

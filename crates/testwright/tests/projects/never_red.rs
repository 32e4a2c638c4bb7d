//! Suites stay green on other machines and days, and in the project's other builds.

use testwright_model::report::Status;

use crate::fixture::{Fixture, assert_reason, assert_status, function};

#[test]
fn what_a_call_read_is_not_asserted() {
    let mut fixture = Fixture::copy("ambient");
    let report = fixture.generate(&[]);
    let unsteady = [
        "prize",
        "is_backup_hour",
        "pool",
        "argument_count",
        "home",
        "log_level",
        "header_length",
        "complaint",
    ];
    assert_reason(&report, "unstable", &unsteady);
    assert_status(&report, Status::Tested, &["price", "receipt", "is_staging"]);
    assert!(fixture.written(&report).contains(".total"), "{report:#?}");
    fixture.variables.push(("SHOP_STAGE", "staging".into()));
    fixture.assert_passes(&report, &[]);
}

#[test]
fn ordinary_code_gets_tests_that_other_builds_compile() {
    let fixture = Fixture::copy("ordinary");
    let report = fixture.generate_and_test(&[]);
    let names = [
        "or_one",
        "is_erased",
        "is_sold_out",
        "separator",
        "greet",
        "pad",
        "tone",
        "exclaim",
        "third",
    ];
    assert_status(&report, Status::Tested, &names);
    assert!(fixture.written(&report).contains("#[cfg(unix)]\nfn separator"), "{report:#?}");
    assert!(fixture.written(&report).contains("#[cfg(not(windows))]\nfn root"), "{report:#?}");
    let gated = "#[cfg(target_os = \"linux\")]\nfn ";
    assert!(
        report.tests.iter().any(|it| it.source.contains(gated) && it.source.contains("POWER")),
        "{report:#?}"
    );
    let reason = function(&report, "is_zero").reason.as_deref();
    assert_eq!(reason, Some("no-instance: no type was found for `impl Sealed`"));
    fixture.cargo(&["test", "--features", "terse"]);
}

const DOCUMENTED: &str = r#"
/// ```
/// # #[macro_use] extern crate plain;
/// assert_eq!(plain::double(2u8), 4);
/// ```
/// ```
/// plain::renamed_long_ago();
/// ```
/// ```no_run
/// plain::triple(2);
/// ```
pub fn double<T: std::ops::Add<Output = T> + Copy>(number: T) -> T {
    number + number
}

pub fn triple(number: u8) -> u32 {
    u32::from(number) * 3
}
"#;

#[test]
fn doc_tests_count_in_the_coverage_that_exists() {
    let fixture = Fixture::copy("plain");
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + DOCUMENTED);
    let alone = fixture.generate(&["--dry-run"]);
    assert_eq!(alone.coverage.before, function(&alone, "double").regions);
    assert_status(&alone, Status::Tested, &["double", "triple"]);
    assert_eq!(alone.coverage.only_doc_tests, 0);

    fixture
        .write("tests/own.rs", "#[test]\nfn short() {\n    assert!(plain::is_short(\"\"));\n}\n");
    let beside = fixture.generate(&["--dry-run"]);
    assert_status(&beside, Status::Covered, &["double", "is_short"]);
    assert_status(&beside, Status::Tested, &["triple"]);
    assert_eq!(beside.coverage.only_doc_tests, alone.coverage.before);
}

const SMALLER_IN_TESTS: &str = "
#[cfg(not(test))]
const SEATS: u8 = 200;
#[cfg(test)]
const SEATS: u8 = 3;

fn seats() -> u8 {
    SEATS
}
";

#[test]
fn a_program_is_searched_under_cfg_test_and_a_library_names_that_cause() {
    let fixture = Fixture::copy("plain");
    let library = fixture.read("src/lib.rs");
    fixture.write("src/lib.rs", format!("#![allow(dead_code)]\n{library}{SMALLER_IN_TESTS}"));
    let report = fixture.generate(&["--dry-run", "--private"]);
    let reason = function(&report, "seats").reason.as_deref().unwrap();
    assert!(reason.contains("under `cfg(test)`"), "{reason}");

    fixture.write("src/lib.rs", library);
    let main = "\nfn main() {\n    println!(\"{}\", seats());\n}\n\n#[cfg(test)]\nmod helpers;\n";
    fixture.write("src/main.rs", SMALLER_IN_TESTS.to_owned() + main);
    fixture.write("src/helpers.rs", "");
    let report = fixture.generate_and_test(&[]);
    assert!(fixture.written(&report).contains("seats(), 3"), "{report:#?}");

    fixture.write("src/helpers.rs", "use super::renamed;\n");
    assert_status(&fixture.generate(&["--dry-run", "--fresh"]), Status::Tested, &["sign"]);
}

#[test]
fn a_lint_that_is_forbidden_is_kept_to() {
    let fixture = Fixture::copy("plain");
    fixture.write(
        "Cargo.toml",
        fixture.read("Cargo.toml") + "[lints.clippy]\nunwrap_used = \"forbid\"\n",
    );
    let parse = "pub fn level(text: &str) -> Result<f64, std::num::ParseFloatError> {\n    text.parse()\n}\n";
    fixture.write("src/lib.rs", parse);
    let report = fixture.generate_and_test(&[]);
    assert!(!fixture.written(&report).contains(".unwrap()"), "{report:#?}");
    fixture.cargo(&["clippy", "--tests"]);
}

#[test]
fn a_helper_of_conditional_tests_raises_no_warning_where_they_are_left_out() {
    let fixture = Fixture::copy("plain");
    let size = "#[cfg(debug_assertions)]\npub fn size(path: &std::path::Path) -> Option<usize> {\n    std::fs::read(path).ok().map(|bytes| bytes.len())\n}\n";
    fixture.write("src/lib.rs", size);
    let report = fixture.generate_and_test(&[]);
    assert!(fixture.written(&report).contains("TempFolder"), "{report:#?}");
    let release = fixture.cargo(&["test", "--release"]);
    assert!(!release.stderr.contains("warning"), "{}", release.stderr);
}

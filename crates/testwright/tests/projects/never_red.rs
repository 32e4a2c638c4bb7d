//! Suites stay green on other machines and days, and in the project's other builds.

use testwright_model::report::Status;

use crate::fixture::{Fixture, assert_reason, assert_status, function};

#[test]
fn what_a_call_read_is_not_asserted() {
    let mut fixture = Fixture::copy("ambient");
    let report = fixture.generate(&[]);
    let unsteady =
        ["prize", "is_backup_hour", "is_staging", "pool", "argument_count", "home", "log_level"];
    assert_reason(&report, "unstable", &unsteady);
    assert_status(&report, Status::Tested, &["price", "receipt"]);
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
    let reason = function(&report, "is_zero").reason.as_deref();
    assert_eq!(reason, Some("no-instance: no type was found for `impl Sealed`"));
    fixture.cargo(&["test", "--features", "terse"]);
}

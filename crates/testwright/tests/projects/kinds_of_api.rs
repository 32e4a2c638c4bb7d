//! Each kind of signature can be called, and its branches reached.

use testwright_model::report::Status::{Covered, Skipped, Tested};

use crate::fixture::{Fixture, assert_all_covered, assert_status, function, skip};

#[test]
fn generics() {
    let report = Fixture::copy("generics").generate_and_test(&[]);
    let names = [
        "largest", "joined", "length", "filled", "at", "size", "is_big", "is_heavy", "window",
        "middle",
    ];
    assert_all_covered(&report, &names);
    // A literal of these types does not show their parameters.
    assert_all_covered(&report, &["digits", "is_left", "padding", "columns"]);
}

#[test]
fn stand_ins() {
    let fixture = Fixture::copy("stand_ins");
    let report = fixture.generate_and_test(&[]);
    let names = ["load_or_zero", "count_if", "greet", "count_lines", "digest", "divider"];
    assert_all_covered(&report, &names);

    // What goes into a buffer that was lent earlier is checked, and re-recorded.
    let assert_checks = |checks: [&str; 2]| {
        let written = fixture.written(&report);
        assert!(checks.iter().all(|check| written.contains(check)), "{written}");
    };
    assert_checks(["from_utf8_lossy(&out), \"HEY\")", "assert_eq!(out, [0xfe])"]);
    fixture.replace("src/lib.rs", "HEY", "HO");
    fixture.replace("src/lib.rs", "0xfe", "0xfd");
    fixture.generate(&["--update", "--only", "greet"]);
    assert_checks(["from_utf8_lossy(&out), \"HO\")", "assert_eq!(out, [0xfd])"]);
}

#[test]
fn async_functions() {
    let report = Fixture::copy("async_functions").generate_and_test(&[]);
    assert_all_covered(&report, &["half", "shrink", "send", "receive"]);
    assert_status(&report, Tested, &["poll_next"]);
    assert_eq!(report.dropped_tests, []);
}

#[test]
fn a_trait_under_async_trait_gets_a_stub() {
    let mut fixture = Fixture::copy("async_traits");
    fixture.variables.push(("CARGO_NET_OFFLINE", "false".to_owned()));
    if !fixture.command("cargo", &["fetch"]).output().unwrap().status.success() {
        return skip("cargo cannot fetch async-trait");
    }
    fixture.variables.clear();
    let report = fixture.generate_and_test(&[]);
    assert_status(&report, Tested, &["is_rich", "pop_or_zero"]);
    assert_all_covered(&report, &["is_rich", "pop_or_zero", "pop"]);
    let written = fixture.written(&report);
    for text in
        ["async_trait]\nimpl async_traits::Repo for", "(?Send)]\nimpl async_traits::Queue for"]
    {
        assert!(written.contains(text), "{written}");
    }
}

#[test]
fn values_by_name() {
    let fixture = Fixture::copy("values_by_name");
    let report = fixture.generate_and_test(&[]);
    assert_all_covered(&report, &["is_loopback", "domain"]);
    let written = fixture.written(&report);
    assert!(written.contains(".test\""), "{written}");
    // On `Pair::ZERO`, the test would pass without the swap.
    assert!(written.contains("Pair::new(2, 3).swapped()"), "{written}");
}

#[test]
fn files() {
    let fixture = Fixture::copy("files");
    let report = fixture.generate(&[]);
    let before = fixture.snapshot();
    for _ in 0..2 {
        fixture.assert_passes(&report, &[]);
    }
    assert_all_covered(&report, &["has_header", "create"]);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn private_functions_are_reached_through_the_public_api_by_default() {
    let fixture = Fixture::copy("private_functions");
    let report = fixture.generate_and_test(&[]);
    assert_status(&report, Covered, &["value"]);
    assert!(report.files.iter().all(|changed| changed.file.starts_with("tests/")));
    let value = function(&report, "value");
    assert!(value.covered_regions < value.regions && !value.definition.public);
}

#[test]
fn only_on_a_private_function_tests_it_and_prefers_its_callers() {
    let fixture = Fixture::copy("private_functions");
    let report = fixture.generate_and_test(&["--only", "digits::value"]);
    assert_all_covered(&report, &["value"]);
    assert_status(&report, Tested, &["value"]);
    assert_status(&report, Skipped, &["unrelated"]);
    let written = fixture.written(&report);
    assert!(written.contains("first_digit(\""), "{written}");
    assert_eq!(function(&report, "unrelated").covered_regions, 0);
    // It overflows on most bytes, which its caller never passes.
    assert_eq!(report.findings, []);
}

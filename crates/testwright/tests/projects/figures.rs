//! The reported coverage is that of llvm-cov, whatever the search can call.

use std::fs;
use std::path::Path;

use testwright_model::report::Status::{Covered, Tested, Untested};
use testwright_model::report::{Coverage, Report};

use crate::fixture::{Fixture, assert_all_covered, function};

/// As `bench/judge.py cover` counts them.
const REGIONS: usize = 32;

#[test]
fn code_that_no_test_can_run_counts() {
    let fixture = Fixture::copy("figures");
    let report = fixture
        .generate(&["--only", "describe", "--only", "half", "--only", "width", "--only", "grade"]);
    let regions = |name| (function(&report, name).covered_regions, function(&report, name).regions);
    assert_eq!(regions("grade"), (0, 9));
    assert_eq!(regions("never_instantiated"), (0, 3));
    // Nothing is selected in the binary.
    assert_eq!(regions("quarter"), (0, 5));
    assert_eq!(
        report.coverage,
        Coverage { total: REGIONS, before: 0, after: 11, only_doc_tests: 0 }
    );

    let made_by_macro = |name: &str| {
        let found = report.functions.iter().find(|it| it.definition.name == name).unwrap();
        (found.status, found.covered_regions, found.regions)
    };
    assert!(matches!(made_by_macro("u16::width"), (Tested | Covered, 3, 3)));
    assert_eq!(made_by_macro("Session::width"), (Untested, 0, 3));

    let lcov = lcov(&report);
    for row in ["DA:7,0", "DA:26,1", "FNDA:0,Session::grade", "FNDA:1,u16::width", "SF:src/main.rs"]
    {
        assert!(lcov.lines().any(|line| line == row), "{row}:\n{lcov}");
    }
}

#[test]
fn a_test_of_a_binary_counts_for_its_library() {
    let report = Fixture::copy("figures").generate(&["--only", "quarter"]);
    assert_all_covered(&report, &["quarter", "half"]);
    let gained: usize = report.tests.iter().map(|test| test.new_regions).sum();
    assert_eq!(
        report.coverage,
        Coverage { total: REGIONS, before: 0, after: gained, only_doc_tests: 0 }
    );
}

fn lcov(report: &Report) -> String {
    let page = Path::new(report.page.as_ref().unwrap());
    fs::read_to_string(page.with_file_name("lcov.info")).unwrap()
}

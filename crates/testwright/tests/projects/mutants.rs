//! What mutants add to the tests that coverage alone would give.

use testwright_model::report::Report;

use crate::fixture::{BUDGET, Fixture};

fn generate(fixture: &Fixture) -> Report {
    fixture.testwright(&[&["generate", "--json"], &BUDGET[..]].concat()).expect(0).report()
}

#[test]
fn a_boundary_is_pinned_despite_mutants_that_loop_or_do_not_compile() {
    let fixture = Fixture::copy("mutants");
    let report = generate(&fixture);
    assert_eq!(report.notes, [""; 0]);
    fixture.assert_passes(&report, &[]);

    // Those of `label` that compile are among them, and those of the `const fn`.
    assert_eq!((report.mutants.total, report.mutants.untried), (32, 0));
    let killed: usize = report.tests.iter().map(|test| test.killed_mutants).sum();
    assert_eq!(killed, report.mutants.killed);
    assert_eq!(report.mutants.survivors, []);

    fixture.replace("src/lib.rs", "grams > 31_500", "grams >= 31_500");
    assert!(!fixture.command("cargo", &["test", "--tests"]).output().unwrap().status.success());
}

#[test]
fn beside_an_existing_suite_every_test_covers_something_new() {
    let fixture = Fixture::copy("mutants");
    fixture
        .write("tests/own.rs", "#[test]\nfn light() {\n    assert!(!mutants::is_heavy(1));\n}\n");
    let report = generate(&fixture);
    assert!(report.mutants.killed > 0);
    assert!(report.tests.iter().all(|test| test.new_regions > 0 || test.law.is_some()));
    assert_eq!(report.dropped_tests, []);
}

#[test]
fn the_mutants_of_a_dropped_test_are_not_reached() {
    let fixture = Fixture::copy("plain");
    // The search runs without `cfg(test)`, so the test of `room` fails verification.
    let source = "const LIMIT: u8 = if cfg!(test) { 3 } else { 200 };\n\
                  #[allow(dead_code)]\nfn room() -> u8 {\n    LIMIT + 1\n}\n\
                  pub fn one() -> u8 {\n    1\n}\n";
    fixture.write("src/lib.rs", source);
    let flags = ["generate", "--json", "--private", "--without=solver", "--executions=500"];
    let Report { mutants, dropped_tests, .. } = fixture.testwright(&flags).expect(0).report();
    assert_eq!((dropped_tests.len(), &mutants.survivors[..]), (1, &[][..]));
    assert!(mutants.killed > 0 && mutants.unreached > 0, "{mutants:?}");
}

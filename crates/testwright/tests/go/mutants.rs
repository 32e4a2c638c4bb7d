//! What mutants add to the tests that coverage alone would give.

use crate::fixture::BUDGET;
use crate::module;

#[test]
fn a_boundary_is_pinned_despite_mutants_that_hang_abort_or_do_not_compile() {
    let Some(fixture) = module::copy("mutants") else { return };
    let flags = [&["generate", "--json", "--without=laws"], &BUDGET[..]].concat();
    let report = fixture.testwright(&flags).expect(0).report();
    assert_eq!(report.notes, [""; 0]);
    module::assert_passes(&fixture, &report, &["."]);

    // The emptied bodies of `Mask` are among them.
    assert_eq!((report.mutants.total, report.mutants.untried), (22, 0));
    let killed: usize = report.tests.iter().map(|test| test.killed_mutants).sum();
    assert_eq!(killed, report.mutants.killed);
    // Nothing follows the last `Lock`.
    assert_eq!(Vec::from_iter(report.mutants.survivors.iter().map(|it| it.line)), [24]);

    fixture.replace("mutants.go", "grams > 31500", "grams >= 31500");
    assert!(!fixture.command("go", &["test", "."]).output().unwrap().status.success());
}

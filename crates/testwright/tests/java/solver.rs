//! The solver, on branches that no search takes.

use testwright_model::report::Technique;

use crate::project;

#[test]
fn each_hard_branch_gets_a_test() {
    let Some(fixture) = project::copy("hard_branches") else { return };
    let args = "generate --json --jobs 1 --without mutants --without laws --executions 500000";
    let report = fixture.testwright(&Vec::from_iter(args.split(' '))).expect(0).report();
    let missed = report.functions.iter().filter(|it| it.covered_regions < it.regions);
    assert_eq!(Vec::from_iter(missed.map(|it| &it.definition.name)), [""; 0]);
    assert!(report.tests.iter().any(|it| it.technique == Technique::Rebuilding));
    assert!(!fixture.written(&report).contains("setAccessible"));
}

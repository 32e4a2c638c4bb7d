//! What a second run under `--time` does, in any language.

use testwright_model::report::Report;

use crate::fixture::Fixture;

/// The project has to have a finding. `edit` adds the function that is named `added`.
#[track_caller]
pub fn assert_only_changes_are_searched(fixture: &Fixture, added: &str, edit: impl FnOnce()) {
    let run = |measures: bool| {
        let flags = ["--time=2s", "--jobs=2", "--without=mutants", "--without=solver", "--private"];
        let ran = fixture.testwright(&[&["generate", "--json"], &flags[..]].concat()).expect(0);
        assert_eq!(ran.stderr.contains("Measuring"), measures, "{}", ran.stderr);
        ran.report()
    };
    let ids = |report: &Report| Vec::from_iter(report.findings.iter().map(|it| it.id.clone()));
    let first = run(true);
    assert!(!first.tests.is_empty() && !first.findings.is_empty(), "{first:#?}");

    let (before, second) = (fixture.snapshot(), run(false));
    assert_eq!((second.search.executions, second.tests.len()), (0, 0));
    assert_eq!((&second.findings, second.coverage.before), (&first.findings, first.coverage.after));
    assert_eq!(fixture.snapshot(), before);

    edit();
    let third = run(true);
    assert!(!third.tests.is_empty() && third.tests.iter().all(|it| it.source.contains(added)));
    assert!(ids(&first).iter().all(|id| ids(&third).contains(id)), "{:#?}", third.findings);
}

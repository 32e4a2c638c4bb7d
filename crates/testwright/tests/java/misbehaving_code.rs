//! Code that dies, hangs, hoards or is unstable is classified, and the rest still gets its tests.

use testwright_model::report::Status::Tested;

use crate::fixture::{assert_reason, assert_status};
use crate::project::{self, assert_finding, assert_passes};

#[test]
fn every_end_is_an_outcome_and_no_test_is_flaky() {
    let Some(fixture) = project::copy("misbehaving") else { return };
    let report = fixture.generate(&[]);
    assert_reason(&report, "aborts", &["Dies.exits", "Dies.haltsByReference"]);
    assert_finding(&report, "Dies.recurses", "stack overflow");
    assert_finding(&report, "Dies.divides", "ArithmeticException");
    assert_finding(&report, "Broken.limit", "NumberFormatException");
    assert_finding(&report, "Hangs.hoards", "more memory");
    for function in ["Hangs.spins", "Hangs.sleeps", "Hangs.blocks"] {
        assert_finding(&report, function, "does not return");
    }
    assert!(report.findings.iter().all(|it| it.function != "Hangs.allocates"));

    let written = fixture.written(&report);
    let unstable = report.functions.iter().map(|it| &it.definition.name);
    for name in unstable.filter(|it| it.starts_with("Unstable.") && !it.ends_with("steady")) {
        assert!(!written.contains(&format!("{name}(")), "{written}");
    }
    assert!(!written.contains("leavesAThread(true)"), "{written}");
    let lasting = ["register", "rehash", "speakGerman", "setTenant", "Settings.setLevel"];
    assert_reason(
        &report,
        "denied",
        &lasting.map(|it| format!("Registry.{it}")).each_ref().map(|it| &**it),
    );
    let tested = ["Dies.isNoisy", "Hangs.spins", "Unstable.steady", "Registry.priceOf"];
    assert_status(&report, Tested, &tested);
    assert_passes(&fixture, &report);
}

//! Functions that die, hang, hoard, have effects or vary do not spoil the tests of the others.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::{fs, thread};

use testwright_model::FaultKind::{self, Abort, Hang, Memory, Panic};
use testwright_model::report::Report;
use testwright_model::report::Status::{Skipped, Tested, Untested};

use crate::fixture::{Fixture, assert_all_covered, assert_reason, assert_status};
use crate::processes;

#[track_caller]
fn assert_found(report: &Report, kind: FaultKind, names: &[&str]) {
    for name in names {
        let mut findings = report.findings.iter();
        let found = findings.any(|one| one.kind == kind && one.reproducer.contains(name));
        assert!(found, "no {kind:?} in {name}: {:#?}", report.findings);
    }
}

#[test]
fn dies() {
    let report = Fixture::copy("dies").generate_and_test(&[]);
    assert_status(&report, Tested, &["behaves", "chatters"]);
    assert_status(&report, Untested, &["exits", "aborts", "recurses"]);
    assert_found(&report, Abort, &["aborts", "recurses"]);
    assert!(report.findings.iter().all(|finding| finding.function != "exits"));
    assert_found(&report, Panic, &["Bomb"]);
}

#[test]
fn hangs() {
    let fixture = Fixture::copy("hangs");
    let report = fixture.generate_and_test(&[]);
    assert_status(&report, Tested, &["behaves"]);
    assert_found(&report, Hang, &["spins", "sleeps", "deadlocks"]);
    assert_reason(&report, "denied", &["reads_input"]);
    assert!(report.findings.iter().all(|finding| finding.function != "reads_input"));
    processes::assert_none_left(&fixture);
}

#[test]
fn hoards() {
    let fixture = Fixture::copy("hoards");
    let report = fixture.generate_and_test(&[]);
    assert_status(&report, Tested, &["behaves", "ones"]);
    assert_status(&report, Untested, &["leaves_a_child"]);
    assert_found(&report, Memory, &["takes_a_terabyte"]);
    processes::assert_none_left(&fixture);
}

#[test]
fn has_effects() {
    let fixture = Fixture::copy("has_effects");
    let folder = fixture.outside().join("precious");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("canary"), "alive").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    fixture.replace("src/lib.rs", "@FOLDER@", folder.to_str().unwrap());
    fixture.replace("src/lib.rs", "@ADDRESS@", &listener.local_addr().unwrap().to_string());

    let report = fixture.generate(&[]);
    assert!(!fixture.written(&report).contains("forgets_settings"));
    fixture.assert_passes(&report, &[]);

    assert_eq!(fs::read_to_string(folder.join("canary")).unwrap(), "alive");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_status(&report, Tested, &["behaves"]);
    let withheld = ["deletes", "overwrites", "swallows_the_error", "connects", "spawns"];
    assert_reason(&report, "denied", &withheld);
    assert_reason(&report, "denied", &["forgets_settings", "cleans_up"]);
}

#[test]
fn is_unstable() {
    let mut fixture = Fixture::copy("is_unstable");
    let report = fixture.generate(&[]);
    assert_status(&report, Tested, &["behaves"]);
    assert!(report.unstable_assertions > 0);
    let written = fixture.written(&report);
    let varying = ["next_ticket", "seconds", "today", "address", "folder", "zone", "cores"];
    assert!(!written.contains("assert!(lies_before("), "{written}");
    assert!(written.contains("has_variables(&[(\"FIXTURE_USER\", "), "{written}");
    for name in varying.into_iter().chain(["checkout", "takes_time"]) {
        assert!(!written.contains(&format!("{name}()")), "{name} is recorded:\n{written}");
    }

    let threads = thread::available_parallelism().unwrap().to_string();
    fixture.variables = vec![("FIXTURE_USER", "ada".into()), ("TZ", "Asia/Tokyo".into())];
    for threads in ["1", &threads] {
        fixture.assert_passes(&report, &["--", "--test-threads", threads]);
    }
}

#[test]
fn is_unsafe() {
    let report = Fixture::copy("is_unsafe").generate_and_test(&[]);
    assert_status(&report, Skipped, &["unchecked"]);
    assert_reason(&report, "unsafe", &["unchecked"]);
    assert_found(&report, Abort, &["crashes"]);
}

#[test]
fn clashes() {
    let fixture = Fixture::copy("clashes");
    let report = fixture.generate_and_test(&[]);
    let names =
        ["check", "choose", "type", "convert", "odd_float", "two_lines", "new", "old", "halve"];
    assert_all_covered(&report, &names);
    assert_eq!(report.dropped_tests, []);
    let clippy = fixture.cargo(&["clippy", "--tests"]);
    assert!(!clippy.stderr.contains("tests/generated"), "{}", clippy.stderr);
}

#[test]
fn a_documented_panic_is_a_test_and_another_is_a_finding_that_can_be_accepted() {
    let fixture = Fixture::copy("panics");

    let report = fixture.try_generate(&["--fail-on-findings"]).expect(1).report();
    fixture.assert_passes(&report, &[]);
    assert!(fixture.written(&report).contains(r#"expected = "capacity must not be zero""#));
    let [finding] = &report.findings[..] else { panic!("{:#?}", report.findings) };
    assert_eq!((&*finding.function, &*finding.message), ("mean", "attempt to divide by zero"));
    assert!(finding.reproducer.contains("mean("), "{}", finding.reproducer);

    fixture.replace("src/lib.rs", "pub fn mean", "// Every line moves.\npub fn mean");
    fixture.write("testwright.toml", format!("accept = [{:?}]", finding.id));
    let again = fixture.generate(&["--fail-on-findings", "--fresh", "--seed", "7"]);
    assert!(again.findings[0].accepted);
}

#[test]
fn a_check_that_fails_verification_goes_and_its_test_stays() {
    let fixture = Fixture::copy("plain");
    // The search runs without `cfg(test)`.
    let source = "#![allow(dead_code)]\n\
                  fn top_up(level: &mut u8) -> u8 {\n    *level = 77;\n    if cfg!(test) { 3 } else { 200 }\n}\n";
    fixture.write("src/lib.rs", source);
    let report = fixture.generate_and_test(&["--private", "--without=laws"]);
    let ([test], [dropped]) = (&report.tests[..], &report.dropped_tests[..]) else {
        panic!("{report:#?}")
    };
    assert!(test.source.contains("77") && !test.source.contains("200"), "{}", test.source);
    assert!(
        dropped.name.starts_with("a part of top_up") && dropped.reason.contains("200"),
        "{dropped:?}"
    );
}

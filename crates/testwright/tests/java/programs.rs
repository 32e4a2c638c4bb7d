//! A service behind Spring's dispatcher, command lines, a system property, a socket and collaborators.

use crate::fixture::{Finished, TESTWRIGHT, assert_all_covered};
use crate::project;

const POM: &str = include_str!("fixtures/service/pom.xml");

#[test]
fn programs_are_tested_as_their_users_run_them() {
    let Some(fixture) = project::copy("service") else { return };
    fixture.write("pom.xml", POM);
    let generate = |options: &str| {
        let args = format!("generate --json --jobs 1 --without mutants --without laws {options}");
        let output = fixture.command(TESTWRIGHT, &Vec::from_iter(args.split(' '))).output();
        Finished::from(output.unwrap()).expect(0).report()
    };
    let report = generate("--executions 8000");
    let is_expected = report.findings.iter().all(|it| it.function == "Rates.euro");
    assert!(report.dropped_tests.is_empty() && is_expected, "{report:#?}");
    let whole = "Notes.add Notes.show Notes.remove Guard.preHandle Words.convert Greeter.sign";
    assert_all_covered(&report, &Vec::from_iter(whole.split(' ')));

    let written = fixture.written(&report);
    for expected in [
        "when(store.findById(1L)).thenReturn(Optional.of(sampleNote()));",
        r#".header("Authorization", "Bearer test-key")"#,
        "status().isForbidden()",
        "verify(store).remove(1L);",
        "void postNotesRespondsBadRequestWithTooLongText()",
        "verifyNoInteractions(store);",
        r#"runWords("count", "#,
        "Files.readAllBytes(",
        r#"withProperty("greeter.formal", true, "#,
        "socket.sent()",
        "ReflectionTestUtils.setField(signup, ",
        "verify(users).save(new Signup.User(",
        r#"assertEquals(List.of("GET /rates/EUR"), server.requests);"#,
        "Tickets.genuine()",
    ] {
        assert!(written.contains(expected), "{expected} is not in:\n{written}");
    }
    // A reply has the time of the real clock.
    assert!(!written.contains(r#"at\":"#) && !written.contains(r#""at":"#), "{written}");
}

//! Services and programs: their routes, variables and command lines, and what they call.

use testwright_model::report::Report;

use crate::fixture::{Fixture, assert_all_covered};
use crate::module::{self, assert_passes, tests_of};

fn run(fixture: &Fixture, args: &[&str], code: i32) -> Report {
    let flags = ["--json", "--executions", "60000", "--jobs", "2"];
    fixture.testwright(&[args, &flags].concat()).expect(code).report()
}

#[test]
fn a_service_is_tested_through_its_routes_and_a_change_to_them_is_seen() {
    let Some(fixture) = module::copy_from("../../../../examples/loans", "loans") else { return };
    fixture.commit();
    let report = run(&fixture, &["generate", "-p", "./library"], 0);
    assert_passes(&fixture, &report, &["./library"]);
    assert_all_covered(&report, &["LoadConfig", "NewRouter", "forStaff", "api.pay"]);
    let has = |parts: &[&str]| {
        report.tests.iter().any(|test| parts.iter().all(|it| test.source.contains(it)))
    };
    for parts in [
        &[
            "TestGetLoansByIdReturnsTheLoan",
            "\"POST /loans\"",
            "\"GET /loans/1\"",
            "\"start\":\"<time>\"",
        ][..],
        &["TestPostLoansReturn", "\"Authorization: Bearer "],
        &["TestPostLoansReturn", "401"],
        &["TestPostLoansRenewReturnsTheUpdatedLoan"],
        &["TestPostLoansCreatesTheLoan", "\"book\":\"BK-1\"", "\"Content-Type: application/json\""],
        &["TestPostLoans", "WhenSaveFails", "saveErr: "],
        &["TestRouterRefusesOtherMethods", "\"GET /loans/1/renew\"", "405"],
        &["t.Setenv(\"LOANS_STAFF_KEY\", \"key\")"],
    ] {
        assert!(has(parts), "{parts:?} in {}", fixture.written(&report));
    }

    // The amount counts only for a fee, and that takes two earlier requests.
    let survivors = &report.mutants.survivors;
    let amount = fixture.read("library/service.go").lines().position(|it| it.contains("cents != "));
    let is_of_amount = |line| Some(line as usize) == amount.map(|at| at + 1);
    assert!(report.mutants.killed > 0 && amount.is_some());
    assert!(
        !survivors.iter().any(|it| is_of_amount(it.line) && it.change.contains("operand")),
        "{survivors:#?}"
    );

    // A request that meets the goals of two routes is shrunk like any other.
    assert!(!has(&[r#""email":"@""#]), "{}", fixture.written(&report));

    fixture.replace("library/router.go", "\tmux.HandleFunc(\"GET /loans\", a.list)\n", "");
    fixture.replace("library/config.go", "\"21\"", "\"14\"");
    let differences = run(&fixture, &["diff", "HEAD", "-p", "./library"], 1).differences;
    for words in ["\"GET /loans", "t.Setenv("] {
        assert!(differences.iter().any(|it| it.test.contains(words)), "{differences:#?}");
    }

    let updated =
        run(&fixture, &["generate", "-p", "./library", "--update", "--without=mutants"], 0);
    assert!(
        updated.tests.iter().any(|it| it.rerecorded && it.source.contains("405")),
        "{updated:#?}"
    );
    assert_passes(&fixture, &updated, &["./library"]);
}

#[test]
fn a_command_is_run_as_its_user_runs_it() {
    let Some(fixture) = module::copy("command") else { return };
    let report = run(&fixture, &["generate", "--without=mutants"], 0);
    assert_passes(&fixture, &report, &["."]);
    let written = fixture.written(&report);
    for words in ["\"-upper\"", "PEAR 12", "cli.stdin(", "cli.read(", "cli.wantCode(got, 1)"] {
        assert!(written.contains(words), "{words} in {written}");
    }
    for words in ["cli.standIn(\"git\"", "git branch --show-current"] {
        assert!(written.contains(words), "{words} in {written}");
    }
    assert!(!written.contains("-today"), "{written}");
}

#[test]
fn a_subcommand_that_the_help_leaves_out_is_tested_with_its_options_on_some_input() {
    let Some(fixture) = module::copy("subcommands") else { return };
    let report = run(&fixture, &["generate", "--without=mutants"], 0);
    assert_passes(&fixture, &report, &["."]);
    for (test, words) in [
        ("TestMain_RepeatLoudPrintsCapitals", "\"repeat\", \"-loud\""),
        ("TestMain_RepeatLoudPrintsCapitals", "cli.stdin("),
        ("TestMain_CountCountsLines", "cli.stdin("),
    ] {
        assert!(tests_of(&report, test).contains(words), "{words} in {}", fixture.written(&report));
    }
}

#[test]
fn what_lies_downstream_has_a_stand_in_that_the_test_reads() {
    let Some(fixture) = module::copy("seams") else { return };
    let flags = ["generate", "--json", "--without=mutants", "--executions", "8000", "--jobs", "2"];
    let report = fixture.testwright(&flags).expect(0).report();
    assert_passes(&fixture, &report, &["."]);
    for (test, expected) in [
        ("TestQuote", r#"`{"cents":1}`"#),
        ("TestQuote", "\"GET /prices/"),
        ("TestIsUp", "\"HEAD /health\""),
        ("TestStock", ".addRow("),
        ("TestDiscard", "\"DELETE FROM stock WHERE id = ? ["),
        ("TestWeigh", r#""WEIGH\n""#),
        ("TestCheck", "func() time.Time {"),
        ("TestDouble", "drain("),
        ("TestPass", "validPass(t)"),
    ] {
        assert!(
            tests_of(&report, test).contains(expected),
            "{expected}\n{}",
            fixture.written(&report)
        );
    }
}

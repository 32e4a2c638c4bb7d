//! Suites stay green on other machines and days, and beside the module's own tests.

use testwright_model::report::Status;

use crate::fixture::{assert_reason, assert_status};
use crate::module::{self, assert_passes, tests_of};

#[test]
fn what_a_call_read_is_set_or_not_asserted() {
    let Some(mut fixture) = module::copy("ambient") else { return };
    let report = fixture.generate(&["-p", "."]);
    let unsteady = [
        "Zone",
        "Folder",
        "Machine",
        "Pool",
        "IsAdmin",
        "Agent",
        "IsLeapDay",
        "Prize",
        "Limit",
        "Greeting",
    ];
    assert_reason(&report, "unstable", &unsteady);
    assert_status(&report, Status::Tested, &["Tier", "Address", "ArgumentCount", "NewReceipt"]);
    assert!(tests_of(&report, "TestNewReceipt").contains("Total"), "{report:#?}");
    assert!(!fixture.written(&report).contains("Here()"), "{report:#?}");
    fixture.variables.extend([("SHOP_TIER", "gold".into()), ("SHOP_PORT", "81".into())]);
    fixture.variables.extend([("SHOP_MODE", "release".into()), ("SHOP_VERBOSE", "1".into())]);
    assert_passes(&fixture, &report, &["."]);
}

#[test]
fn what_varies_in_a_dependency_is_not_asserted_and_what_a_test_sets_is_put_back() {
    let Some(fixture) = module::copy("ambient") else { return };
    let report = fixture.generate(&["-p", "./message"]);
    assert_reason(&report, "unstable", &["Header", "Dated"]);
    assert_status(&report, Status::Tested, &["Key"]);
    assert!(tests_of(&report, "TestWidth").contains("(t, &Wide)"), "{report:#?}");
}

#[test]
fn tests_hold_beside_the_own_tests_and_under_their_set_up() {
    let Some(fixture) = module::copy("ambient") else { return };
    let report = fixture.generate(&["-p", "./seats", "-p", "./tolls"]);
    assert_status(&report, Status::Tested, &["Row", "Surcharge"]);
    assert!(tests_of(&report, "TestSurcharge").contains("40"), "{report:#?}");
    assert_passes(&fixture, &report, &["./seats", "./tolls"]);
}

#[test]
fn ordinary_code_gets_tests_that_other_platforms_compile() {
    let Some(mut fixture) = module::copy("ordinary") else { return };
    let report = fixture.generate(&[]);
    let names = [
        "Numbered",
        "Sum",
        "Weight",
        "Patience",
        "IsLoud",
        "Wrap",
        "Triple",
        "Share",
        "Processes",
        "Status.IsDone",
    ];
    assert_status(&report, Status::Tested, &names);
    assert!(tests_of(&report, "TestPatience").contains("client.Settings{"), "{report:#?}");
    let finding = serde_json::to_string(&report.findings).unwrap();
    assert!(finding.contains("grammar.go") && !finding.contains("grammar.y"), "{finding}");
    assert_passes(&fixture, &report, &["./..."]);
    fixture.variables.push(("GOOS", "darwin".into()));
    module::run(&fixture, "go", &["vet", "."]);
}

#[test]
fn tests_keep_to_the_version_of_the_module() {
    let Some(fixture) = module::copy("routes") else { return };
    let report = fixture.generate(&[]);
    assert!(fixture.written(&report).contains("no books"), "{report:#?}");
    assert_passes(&fixture, &report, &["."]);
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let Some(fixture) = module::copy("ambient") else { return };
    let clean = fixture.generate(&["-p", "./message", "--dry-run"]);
    fixture.replace("message/message.go", "// Package", "\u{feff}// Package");
    let marked = fixture.generate(&["-p", "./message", "--dry-run"]);
    assert_eq!((&marked.tests, marked.coverage), (&clean.tests, clean.coverage));
}

#[test]
fn the_end_of_test_main_judges_even_a_single_test() {
    let Some(fixture) = module::copy("counter") else { return };
    let start = "package idle\n\nfunc Start() int {\n\tgo func() { select {} }()\n\treturn 7\n}\n";
    let main = r#"package idle

import ("os"; "runtime"; "strings"; "testing")

func TestMain(m *testing.M) {
	code, stacks := m.Run(), make([]byte, 1<<20)
	if strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "idle.Start") {
		code = 1
	}
	os.Exit(code)
}
"#;
    fixture.write("idle/idle.go", start);
    fixture.write("idle/main_test.go", main);
    let report = fixture
        .testwright(&["generate", "--json", "-p", "./idle", "--executions=50"])
        .expect(4)
        .report();
    assert_eq!((report.tests.len(), report.dropped_tests.len()), (0, 1), "{report:#?}");
}

#[test]
fn a_package_whose_tests_cannot_start_costs_the_others_nothing() {
    let Some(fixture) = module::copy("counter") else { return };
    let code =
        "func init() { flag.Parse() }\n\nfunc main() { fmt.Println(\"words:\", flag.NArg()) }\n";
    fixture
        .write("early/early.go", format!("package main\n\nimport (\"flag\"; \"fmt\")\n\n{code}"));
    fixture.write("one/one.go", "package one\n\nfunc One() int { return 1 }\n");
    let flags = "generate --json -p ./early -p ./one --without=mutants --executions=200";
    let report = fixture.testwright(&Vec::from_iter(flags.split(' '))).expect(0).report();
    assert_status(&report, Status::Tested, &["One"]);
    assert!(
        report.dropped_tests[0].reason.contains("flag provided but not defined"),
        "{report:#?}"
    );
}

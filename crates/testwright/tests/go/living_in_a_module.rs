//! Existing suites, second runs, edits and `--update`; and the commands besides `generate`.

use testwright_model::report::Status;
use testwright_model::target::IGNORED;

use crate::fixture::{BUDGET, Finished, Fixture, TESTWRIGHT, assert_status};
use crate::module::{self, assert_passes, tests_of};

const GENERATED: &str = "counter_generated_test.go";

const OWN_TESTS: &str = r#"package counter

import "testing"

func TestSign(t *testing.T) {
	if Sign(-2) != -1 || Sign(2) != 1 {
		t.Fail()
	}
}

func TestGrade(t *testing.T) { panic("broken") }
"#;

#[test]
fn a_suite_is_added_to_and_then_follows_the_code() {
    let Some(fixture) = module::copy("counter") else { return };
    fixture.write("counter_test.go", OWN_TESTS);
    let first = fixture.generate(&[]);
    assert_eq!(first.failing_tests, ["example.test/counter: TestGrade"]);
    assert_status(&first, Status::Covered, &["Sign"]);
    assert_status(&first, Status::Tested, &["Grade", "Fee"]);
    assert_eq!(first.coverage.after, first.coverage.total);
    fixture.replace("counter_test.go", "{ panic(\"broken\") }", "{}");
    assert_passes(&fixture, &first, &["."]);

    let before = fixture.snapshot();
    assert!(fixture.generate(&[]).files.is_empty());
    assert_eq!(fixture.snapshot(), before);

    fixture.replace("counter.go", "900", "950");
    fixture.replace("counter.go", "\"pass\"", "\"good\"");
    fixture.replace(
        "counter.go",
        "s.items = append(s.items, item)",
        "s.items = append(s.items, item, item)",
    );
    fixture.replace(
        GENERATED,
        "func TestStack_Push_SetsLen(",
        "// Mine.\nfunc TestStack_Push_SetsLen(",
    );
    let updated = fixture.try_generate(&["--update"]).expect(5).report();
    assert_eq!(updated.stale_tests.len(), 1, "{updated:#?}");
    assert!(updated.stale_tests[0].contains("TestStack_Push_SetsLen (edited"));
    assert!(fixture.read(GENERATED).contains("// Mine.\nfunc TestStack_Push_SetsLen("));
    let body = |tests: String| tests.split_once('\n').unwrap().1.to_owned();
    assert_eq!(
        body(tests_of(&updated, "TestGrade")),
        body(tests_of(&first, "TestGrade")).replace("pass", "good")
    );
    assert!(tests_of(&updated, "TestFee").contains("950"));
}

#[test]
fn a_suite_of_the_first_release_is_updated_around_its_edits() {
    const FILE: &str = "post_generated_test.go";
    let Some(fixture) = module::copy("released_suite") else { return };
    let (released, helpers) = (fixture.read(FILE), fixture.read("testhelpers_generated_test.go"));
    for (old, new) in [("900", "950"), ("near", "close"), ("'A'", "'U'"), ("+ 200", "+ 300")] {
        fixture.replace("post.go", old, new);
    }
    // With one execution, the search could not make up for a test that is not read back.
    let flags = ["generate", "--json", "--update", "--executions=1"];
    let report = fixture.testwright(&flags).expect(5).report();
    let [left] = &report.stale_tests[..] else { panic!("{report:#?}") };
    assert!(left.contains("TestStamp (edited"), "{left}");

    let updated = fixture.read(FILE);
    for start in ["func TestStamp(", "func TestMine(", "func TestOpen_Fails("] {
        let part = released.split("\n\n").find(|part| part.contains(start)).unwrap();
        assert!(updated.contains(part), "{start}\n{updated}");
    }
    assert_eq!(fixture.read("testhelpers_generated_test.go"), helpers);
    let recorded = String::from_iter(report.tests.iter().map(|test| &*test.source));
    for words in ["1001", "950", "\"close\"", "\"abroad\"", "Pages: 4", "301"] {
        assert!(recorded.contains(words), "{words}\n{updated}");
    }
    module::run(&fixture, "go", &["test", "-skip=TestStamp"]);
}

#[test]
fn update_needs_neither_private_nor_the_tags() {
    let Some(fixture) = module::copy("counter") else { return };
    fixture.write("hidden.go", "package counter\n\nfunc hidden() int { return 11 }\n");
    fixture.write("pro.go", "//go:build pro\n\npackage counter\n\nfunc Pro() int { return 21 }\n");
    fixture.generate(&["--features=pro", "--only=hidden", "--only=Pro"]);
    fixture.replace("hidden.go", "11 }", "12 }\n\nfunc unasked() int { return 31 }");
    fixture.replace("pro.go", "21", "22");
    let updated = fixture.generate(&["--update"]);
    assert!(tests_of(&updated, "Test_hidden").contains("12"), "{updated:#?}");
    assert!(tests_of(&updated, "TestPro").contains("22"), "{updated:#?}");
    assert!(!fixture.written(&updated).contains("unasked"));
    module::run(&fixture, "go", &["test", "-tags=pro"]);
}

#[test]
fn a_save_during_the_run_loses_nothing_and_a_skipped_test_is_called_so() {
    let Some(fixture) = module::copy("counter") else { return };
    let original = fixture.read("counter.go");
    let saved = format!("// Moved.\n{}func Half(", original.replace("900", "901"));
    let report = fixture.generate_while(&["--without=laws"], "Instrumenting", || {
        fixture.write("counter.go", &saved);
        fixture.write("new.go", "pack");
    });
    assert_eq!(report.coverage.after, report.coverage.total);
    assert!(report.notes.iter().any(|note| note.contains("began (counter.go, new.go)")));
    assert_eq!(fixture.read("counter.go"), saved);
    fixture.write("counter.go", original);
    fixture.write("new.go", "package counter\n");
    assert_passes(&fixture, &report, &["."]);

    let opening = "func TestFee(t *testing.T) {\n";
    fixture.replace(GENERATED, opening, &format!("{opening}\tt.Skip(\"later\")\n"));
    let skipping = fixture.generate(&["--without=laws"]);
    let dropped = Vec::from_iter(skipping.dropped_tests.iter().map(|it| (&*it.name, &*it.reason)));
    assert_eq!(dropped, [("TestFee", IGNORED)]);
    assert!(skipping.files.is_empty());
}

#[test]
fn laws_are_stated_in_go() {
    let Some(fixture) = module::copy("counter") else { return };
    let report =
        fixture.testwright(&[&["laws", "--json"], &BUDGET[..]].concat()).expect(0).report();
    let statements: Vec<_> = report.laws.iter().map(|law| &*law.statement).collect();
    assert!(
        statements.contains(&"stack.Push(item); stack.Len() == old(stack.Len()) + 1"),
        "{statements:#?}"
    );
}

fn commit(fixture: &Fixture) {
    let identity = ["-c", "user.name=testwright", "-c", "user.email=user@example.test"];
    for command in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        module::run(fixture, "git", &[&identity[..], command].concat());
    }
}

#[test]
fn diff_takes_equal_errors_for_equal_and_compares_large_values_whole() {
    let Some(fixture) = module::copy("revisions") else { return };
    commit(&fixture);
    for (old, new) in [
        ("0, errors.New(\"odd\")", "0, errOdd"),
        ("cancel: ", "cannot cancel: "),
        ("\"b\"", "\"B\""),
        ("xff1", "xff2"),
        ("] = 7", "] = 8"),
        ("\"end\"", "\"End\""),
        ("] = 1", "] = 2"),
        ("Value: 5", "Value: 6"),
    ] {
        fixture.replace("revisions.go", old, new);
    }
    let flags = ["diff", "HEAD", "--json", "--write", "--executions", "600", "--jobs", "1"];
    let report = fixture.testwright(&flags).expect(1).report();
    let expected = [
        ("Cancel", "ErrTooLate(\"cannot cancel: too late\")"),
        ("Page", "at byte 5000 of 5100: ...\"aaa"),
        ("Raw", "xff2"),
        ("Counts", "at [19000 of 20000]: 8"),
        ("Giant", "digest"),
        ("Squares", "(290.0, 2)"),
        ("Ring", "Value: 6"),
    ];
    assert_eq!(report.differences.len(), expected.len(), "{:#?}", report.differences);
    for (function, words) in expected {
        let found = report.differences.iter().find(|it| it.function == function).unwrap();
        assert!(found.after.contains(words) && found.before != found.after, "{found:?}");
    }

    assert_eq!(report.tests.len(), expected.len() - 1, "{:#?}", report.dropped_tests);
    module::run(&fixture, "go", &["test"]);
    module::run(&fixture, "git", &["checkout", "-q", "revisions.go"]);
    let before = Finished::from(fixture.command("go", &["test"]).output().unwrap());
    assert_eq!(before.stdout.matches("--- FAIL").count(), report.tests.len(), "{before:?}");
}

#[test]
fn an_existing_test_has_loopback_where_network_namespaces_are_refused() {
    let Some(fixture) = module::copy("loopback") else { return };
    let generate = [&[TESTWRIGHT, "generate", "--json"], &BUDGET[..]].concat();
    let refuse = "echo 0 >/proc/sys/user/max_net_namespaces && exec \"$@\"";
    let unshare = |command: &[&str]| {
        fixture.command("unshare", &[&["-Ur", "sh", "-c", refuse, "sh"], command].concat()).output()
    };
    // Where not even a user namespace can be had, they are refused already.
    let finished = match unshare(&["true"]).is_ok_and(|output| output.status.success()) {
        true => Finished::from(unshare(&generate).unwrap()),
        false => fixture.testwright(&generate[1..]),
    };
    let report = finished.expect(0).report();
    assert!(report.tests.is_empty(), "{report:#?}");
    assert_status(&report, Status::Covered, &["Greet"]);
}

#[test]
fn diff_finds_a_moved_boundary() {
    let Some(fixture) = module::copy("counter") else { return };
    commit(&fixture);
    fixture.replace("counter.go", ">= 50", "> 50");
    let report =
        fixture.testwright(&[&["diff", "HEAD", "--json"], &BUDGET[..]].concat()).expect(1).report();
    let [difference] = &report.differences[..] else { panic!("{:#?}", report.differences) };
    assert_eq!([&difference.before, &difference.after], ["\"pass\"", "\"fail\""]);
    assert!(difference.test.contains("Grade(50)"), "{}", difference.test);
}

#[test]
fn skeletons_compile_and_their_examples_pass() {
    let Some(fixture) = module::copy("counter") else { return };
    let template =
        || fixture.testwright(&["template", "--json", "--executions", "5000"]).expect(0).report();
    let report = template();
    assert_eq!(report.tests.len(), 5);
    assert!(tests_of(&report, "TestGrade").contains("{name: \"example\", score: "), "{report:#?}");
    assert!(template().files.is_empty());
    assert!(
        module::run(&fixture, "go", &["test", "-v"]).stdout.contains("--- SKIP: TestFee_Cases")
    );
    fixture.replace(
        "counter_cases_test.go",
        "\tt.Skip(\"TODO: fill in the cases, then remove this line\")\n",
        "",
    );
    assert_passes(&fixture, &report, &["."]);
}

#[test]
fn a_rerun_notices_a_change_in_what_only_the_tests_import() {
    let Some(fixture) = module::copy("counter") else { return };
    let outside = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(outside.path().join(name), text).unwrap();
    write("go.mod", "module helper\n");
    let lines = format!("require helper v0.0.0\nreplace helper => {}\n", outside.path().display());
    fixture.write("go.mod", fixture.read("go.mod") + &lines);
    fixture.write("one/one.go", "package one\n\nfunc One() int { return 1 }\n");
    let test = "func TestOne(t *testing.T) { if One() != helper.Want { t.Fail() } }";
    fixture.write(
        "one/one_test.go",
        format!("package one\nimport (\"helper\"; \"testing\")\n{test}\n"),
    );
    for want in [1, 2] {
        write("helper.go", &format!("package helper\n\nconst Want = {want}\n"));
        let flags = ["generate", "--json", "-p", "./one", "--time=1s"];
        assert_eq!(fixture.testwright(&flags).expect(0).report().failing_tests.len(), want - 1);
    }
}

#[test]
fn a_rerun_searches_only_after_a_change() {
    let Some(fixture) = module::copy("counter") else { return };
    fixture.write("share.go", "package counter\n\nfunc Share(a, b int) int { return a / b }\n");
    crate::rerun::assert_only_changes_are_searched(&fixture, "Added", || {
        fixture.replace(
            "counter.go",
            "func Fee",
            "func Added(a int) int { return a / 2 }\n\nfunc Fee",
        );
    });
}

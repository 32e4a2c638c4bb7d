//! An application: its command line, its variables, its folder and its private code.

use testwright_model::report::{Report, Status};

use crate::fixture::{BUDGET, Fixture, assert_all_covered, assert_status};

fn run(fixture: &Fixture, args: &[&str], code: i32) -> Report {
    let flags = ["--json", "--without=mutants", "--without=solver"];
    fixture.testwright(&[args, &flags, &BUDGET].concat()).expect(code).report()
}

#[test]
fn an_application_is_tested_as_it_is_used_and_a_change_to_it_is_seen() {
    let fixture = Fixture::copy("program");
    fixture.commit();
    let report = run(&fixture, &["generate"], 0);
    fixture.assert_passes(&report, &[]);
    let has = |parts: &[&str]| {
        report.tests.iter().any(|test| parts.iter().all(|it| test.source.contains(it)))
    };
    for parts in [
        &["fn words_counts_words", "\"--words\"", "output.stdout, \"6\\n\""][..],
        &["\"--output\"", "cli.read("],
        &["\"missing.txt\"", "output.code, 2"],
        &["has_variables(", "Some(\"8080\")", "Ok(8080)"],
        &["has_variables(", "None", "no port"],
        &["let temp_folder", ".put(", ".get("],
    ] {
        assert!(has(parts), "{parts:?} in {}", fixture.written(&report));
    }
    assert!(!has(&["--erase"]) && !has(&["Path::new"]), "{}", fixture.written(&report));
    assert_eq!(fixture.read("precious.txt"), "keep\n");
    assert!(has(&["cli.require_none_above(&[\".tally\"]);"]), "{}", fixture.written(&report));
    assert_all_covered(&report, &["port"]);
    assert_status(&report, Status::Tested, &["half"]);

    fixture.replace("src/main.rs", "split_whitespace()", "split(' ')");
    fixture.replace("src/lib.rs", "no port", "unset");
    let differences = run(&fixture, &["diff", "HEAD"], 1).differences;
    for (function, words) in [("main", "--words"), ("port", "has_variables")] {
        assert!(
            differences.iter().any(|it| it.function == function && it.test.contains(words)),
            "{differences:#?}"
        );
    }

    let updated = run(&fixture, &["generate", "--update"], 0);
    assert!(
        updated.tests.iter().any(|it| it.rerecorded && it.source.contains("--words")),
        "{updated:#?}"
    );
    assert!(
        updated.tests.iter().any(|it| it.rerecorded && it.source.contains("unset")),
        "{updated:#?}"
    );
    let kept = fixture.read("tests/generated/root.rs");
    assert!(
        kept.contains("Ok(8080)") && updated.tests.iter().all(|it| !it.source.contains("Ok(8080)")),
        "{updated:#?}"
    );
    fixture.assert_passes(&updated, &[]);
}

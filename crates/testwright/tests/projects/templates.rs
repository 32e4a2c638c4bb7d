//! `testwright template`: skeletons that compile, are ignored until filled in, and stay the user's.

use testwright_model::report::{Report, Test};

use crate::fixture::{BUDGET, Fixture, assert_reason};

const ROOT: &str = "tests/templates/root.rs";

fn template(fixture: &Fixture, flags: &[&str]) -> Report {
    fixture.testwright(&[&["template", "--json"], &BUDGET[..], flags].concat()).expect(0).report()
}

/// The text of a skeleton, without its layout.
#[track_caller]
fn skeleton(report: &Report, name: &str) -> String {
    let found = report.tests.iter().find(|test| test.name == name);
    let Test { source, .. } = found.unwrap_or_else(|| panic!("no {name}: {:#?}", report.functions));
    source.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn every_kind_of_function_gets_a_clean_skeleton_that_does_not_pass() {
    let fixture = Fixture::copy("skeletons");
    let report = template(&fixture, &["--private"]);
    assert_eq!(report.tests.len(), report.functions.len(), "{:#?}", report.functions);

    for (name, text) in [
        ("grams_cases", r#"text: "2kg", expected: Ok(2000)"#),
        ("greet_cases", "block_on(greet("),
        ("half_cases", "tolerance"),
        ("largest_cases", "expected: Some("),
        ("sort_cases", "expected_values: vec!["),
        ("stack_push_cases", "assert_eq!(stack.depth(), 1);"),
        ("words_first_cases", "words: Words<'a>"),
        ("is_open_cases", "clock: StubClock { hour: fill_in() }"),
        ("is_daytime_cases", r#"name: "example""#),
        ("describe_cases", "child: fill_in(), clock: StubClock { hour: fill_in() }"),
        ("frames_cases", "fn run<C: Codec>"),
        ("is_null_cases", "pointer: *const u8"),
        ("first_cases", "unsafe { first(bytes) }"),
    ] {
        assert!(skeleton(&report, name).contains(text), "{}", skeleton(&report, name));
    }

    fixture.cargo(&["fmt", "--check"]);
    fixture.cargo(&["clippy", "--tests", "--", "-D", "warnings"]);
    let run = |flags: &[&str]| {
        let arguments = [&["test", "--tests", "--no-fail-fast", "--"], flags].concat();
        String::from_utf8(fixture.command("cargo", &arguments).output().unwrap().stdout).unwrap()
    };
    assert_eq!(run(&[]).matches("... ignored, TODO").count(), report.tests.len());
    assert_eq!(run(&["--ignored"]).matches("... FAILED").count(), report.tests.len());
}

#[test]
fn a_filled_in_skeleton_is_the_users_own_test() {
    let fixture = Fixture::copy("skeletons");
    let untouched = fixture.snapshot();
    let dry = template(&fixture, &["--only", "grams", "--dry-run"]);
    assert!(dry.files.iter().all(|file| file.diff.is_some()) && dry.files.len() == 2);
    assert_eq!(fixture.snapshot(), untouched);

    template(&fixture, &["--only", "grams"]);
    fixture.replace(ROOT, "#[ignore = \"TODO: fill in the cases, then remove this line\"]\n", "");
    fixture.replace(ROOT, "text: fill_in(),", "text:   \"\", // Mine.");
    fixture.replace(ROOT, "expected: fill_in(),", "expected: Err(ParseError::Empty),");
    let edited = fixture.read(ROOT);
    let mine = &edited[edited.find("#[test]").unwrap()..];
    assert!(fixture.cargo(&["test", "--test", "templates"]).stdout.contains("grams_cases ... ok"));

    let again = template(&fixture, &["--only", "grams", "--only", "half"]);
    assert_eq!(Vec::from_iter(again.tests.iter().map(|test| &*test.name)), ["half_cases"]);
    assert_reason(&again, "skeleton", &["grams", "half"]);
    assert!(fixture.read(ROOT).contains(mine), "{}", fixture.read(ROOT));

    // Even once it fails, `--update` leaves it, and names it among the project's own tests.
    fixture.replace("src/lib.rs", "* 1000", "* 100");
    let before = fixture.read(ROOT);
    let generated = fixture.generate(&["--update", "--only", "grams"]);
    assert!(generated.coverage.before > 0);
    assert!(generated.failing_tests[0].contains("grams_cases") && generated.stale_tests.is_empty());
    assert_eq!(fixture.read(ROOT), before);

    // A file that does not compile is reported, and nothing is added to it.
    fixture.replace(ROOT, "grams(text)", "grams(text, 1)");
    let broken = fixture.snapshot();
    let refused = fixture.testwright(&["template", "--only", "describe"]).expect(4);
    assert!(refused.stdout.contains("do not compile: tests/templates/root.rs"), "{refused:?}");
    assert_eq!(fixture.snapshot(), broken);
}

#[test]
fn mocks_are_laid_out_with_their_answers_and_calls() {
    let mut fixture = Fixture::copy("skeletons");
    // The mocking crate is downloaded.
    fixture.variables.push(("CARGO_NET_OFFLINE", "false".to_owned()));
    let shift =
        "pub fn shift() -> Option<u8> {\n    std::env::var(\"SHIFT\").ok()?.parse().ok()\n}\n";
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + shift);
    let report = template(&fixture, &["--mock", "--only", "shift"]);
    let text = skeleton(&report, "shift_cases");
    for part in
        [r#"_calls: vec!["SHIFT"]"#, "Vec<Result<String, VarError>>", "_answers: vec![fill_in()]"]
    {
        assert!(text.contains(part), "{text}");
    }
    assert!(fixture.read("Cargo.toml").contains("injectorpp"));
    let run = fixture.cargo(&["test", "--tests"]);
    assert!(
        run.stdout.contains("shift_cases ... ignored") && !run.stderr.contains("warning"),
        "{run:?}"
    );
}

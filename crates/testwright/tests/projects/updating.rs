//! `--update` without the flags that wrote the tests.

use crate::fixture::{Fixture, assert_reason};

const MORE: &str = r#"
#[allow(dead_code)]
fn hidden() -> u8 {
    11
}

#[cfg(feature = "extra")]
pub fn extra() -> u8 {
    21
}
"#;

#[test]
fn private_and_gated_tests_are_recorded_again_and_no_new_ones_come() {
    let fixture = Fixture::copy("plain");
    fixture.write("Cargo.toml", fixture.read("Cargo.toml") + "\n[features]\nextra = []\n");
    fixture.write("src/lib.rs", fixture.read("src/lib.rs") + MORE);
    fixture.generate(&["--private", "--without=laws"]);
    fixture.generate(&["--features=extra", "--only=extra"]);
    let unasked = "\n#[allow(dead_code)]\nfn unasked() -> u8 {\n    31\n}\n";
    let source = fixture.read("src/lib.rs").replace("    11", "    12").replace("    21", "    22");
    fixture.write("src/lib.rs", source.replace("\"negative\"", "\"minus\"") + unasked);

    let skipping = fixture.try_generate(&["--update", "--skip", "sign"]).expect(5);
    assert!(skipping.stderr.contains("(`skip` names sign)"), "{}", skipping.stderr);
    let report = skipping.report();
    assert_eq!(report.stale_tests.len(), 1, "{report:#?}");
    assert_reason(&report, "private", &["unasked"]);
    let written = fixture.written(&report);
    assert!(written.contains("(hidden(), 12)") && written.contains("(extra(), 22)"), "{written}");
    assert!(!written.contains("unasked()"), "{written}");

    fixture.generate_and_test(&["--update"]);
    fixture.cargo(&["test", "--tests", "--features=extra"]);

    let header =
        "//! Property tests of the laws that testwright found to hold. They are yours to edit.";
    let property = "#[test]\nfn law() {\n    assert!(plain::is_short(\"long\"));\n}\n";
    fixture.write("tests/properties.rs", format!("{header}\n{property}"));
    fixture.try_generate(&["--update"]).expect_error(5, "tests/properties.rs: law (a property");
}

const REFUSAL: &str = r#"#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Empty,
    Long,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Empty { "it is empty" } else { "it is long" })
    }
}

impl std::error::Error for Refusal {}

pub struct Name;

pub fn parse(text: &str) -> Result<Name, Refusal> {
    Err(if text.is_empty() { Refusal::Empty } else { Refusal::Long })
}
"#;

#[test]
fn a_comparison_with_a_variant_is_recorded_again_once() {
    let fixture = Fixture::copy("plain");
    fixture.write("src/lib.rs", REFUSAL);
    let checks = |text: String| text.matches("assert_eq!(error, Refusal::").count();
    let before = checks(fixture.written(&fixture.generate(&["--without=mutants"])));
    fixture.replace("src/lib.rs", "it is ", "too ");
    let updated = fixture.written(&fixture.generate(&["--update", "--without=mutants"]));
    assert!(before > 0 && updated.contains("error.to_string(), \"too "), "{updated}");
    assert_eq!(checks(updated), before);
}

const COUNT: &str = "pub struct Count(u8);

impl Count {
    pub fn parse(text: &str) -> Result<Self, std::num::ParseIntError> {
        text.parse().map(Self)
    }

    pub fn half(&self) -> u8 {
        self.0 / 2 + 1
    }
}
";

#[test]
fn where_unwrap_is_forbidden_tests_do_without_and_are_read_back() {
    for (lints, spelling) in [
        ("unwrap_used = \"forbid\"", ".expect(\"a value\")"),
        (
            "unwrap_used = \"forbid\"\nexpect_used = \"forbid\"\npanic = \"forbid\"",
            "value_or_fail(",
        ),
    ] {
        let fixture = Fixture::copy("plain");
        fixture.write("Cargo.toml", fixture.read("Cargo.toml") + "[lints.clippy]\n" + lints);
        fixture.write("src/lib.rs", COUNT);
        let first = fixture.generate(&["--without=laws"]);
        assert_eq!(
            (first.coverage.after, &first.dropped_tests[..]),
            (first.coverage.total, &[][..])
        );

        fixture.replace("src/lib.rs", "+ 1", "+ 7");
        // With one execution, the search could not make up for a test that is not read back.
        let flags = ["generate", "--json", "--update", "--executions=1", "--without=mutants"];
        let run = fixture.testwright(&[&flags[..], &["--without=solver"]].concat());
        let updated = run.expect(0).report();
        assert_eq!((updated.coverage.after, &updated.notes[..]), (first.coverage.total, &[][..]));
        assert!(updated.tests.iter().any(|test| test.source.contains(spelling)), "{updated:#?}");
        fixture.assert_passes(&updated, &[]);
        fixture.cargo(&["clippy", "--tests", "--", "--deny=warnings"]);
    }
}

#[test]
fn a_suite_of_the_first_release_is_updated_around_its_edits() {
    const FILE: &str = "tests/generated/root.rs";
    let fixture = Fixture::copy("released_suite");
    let released = fixture.read(FILE);
    for (old, new) in [("900", "950"), ("near", "close"), ("'A'", "'U'"), ("+ 100", "+ 300")] {
        fixture.replace("src/lib.rs", old, new);
    }
    // With one execution, the search could not make up for a test that is not read back.
    let flags = ["generate", "--json", "--update", "--executions=1", "--without=mutants"];
    let report =
        fixture.testwright(&[&flags[..], &["--without=solver"]].concat()).expect(5).report();
    let [left] = &report.stale_tests[..] else { panic!("{report:#?}") };
    assert!(left.contains("stamp_returns_value (edited"), "{left}");

    let updated = fixture.read(FILE);
    for start in ["fn stamp_returns_value", "fn mine", "fn sack_open_fails", "impl Scale"] {
        let part = released.split("\n\n").find(|part| part.contains(start)).unwrap();
        assert!(updated.contains(part), "{start}\n{updated}");
    }
    let recorded = String::from_iter(report.tests.iter().map(|test| &*test.source));
    for words in ["1001", "950", "\"close\"", "\"abroad\"", "302"] {
        assert!(recorded.contains(words), "{words}\n{updated}");
    }
    fixture.assert_passes(&report, &["--", "--skip", "stamp_returns_value"]);
}

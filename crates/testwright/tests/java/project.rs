//! A disposable copy of a Java fixture, and what every suite in one must pass.

use std::process::Command;

use testwright_model::report::Report;

use crate::fixture::{Finished, Fixture, TESTWRIGHT, skip};

/// It makes every lint an error.
pub const POM: &str = include_str!("../../../../examples/parcels/pom.xml");
pub const WEIGHT: &str = "src/main/java/shop/Weight.java";
pub const WEIGHT_TESTS: &str = "src/test/java/shop/WeightGeneratedTest.java";

/// With the example's `pom.xml`. `None`, after saying so, if a JDK or Maven is missing.
pub fn copy(name: &str) -> Option<Fixture> {
    copy_as(name, name)
}

pub fn copy_as(name: &str, copy_name: &str) -> Option<Fixture> {
    (has("javac") && has("mvn")).then_some(())?;
    let mut fixture = Fixture::copy_as(&format!("../java/fixtures/{name}"), copy_name);
    // All share the compiled tool, which takes seconds to make.
    fixture.variables = vec![
        ("XDG_CACHE_HOME", format!("{}/java-cache", env!("CARGO_TARGET_TMPDIR"))),
        ("MAVEN_OPTS", "-XX:TieredStopAtLevel=1".to_owned()),
    ];
    fixture.write("pom.xml", POM);
    Some(fixture)
}

pub fn has(program: &str) -> bool {
    let is_there = Command::new(program).arg("--version").output().is_ok();
    if !is_there {
        skip(&format!("{program} is not installed"));
    }
    is_there
}

/// A brief run, with mutants.
#[track_caller]
pub fn generate(fixture: &Fixture, executions: &str) -> Report {
    let args = ["generate", "--json", "--executions", executions, "--jobs", "2"];
    Finished::from(fixture.command(TESTWRIGHT, &args).output().unwrap()).expect(0).report()
}

/// Each new test asserts, compiles without a warning, and runs and passes under `mvn test`.
#[track_caller]
pub fn assert_passes(fixture: &Fixture, report: &Report) {
    assert!(!report.tests.is_empty(), "no test was written: {report:#?}");
    Finished::from(fixture.command("mvn", &["-B", "test"]).output().unwrap()).expect(0);
    for test in &report.tests {
        let (module, class) = test.file.split_once("src/test/java/").unwrap();
        let class = class.trim_end_matches(".java").replace('/', ".");
        let results = fixture.read(&format!("{module}target/surefire-reports/TEST-{class}.xml"));
        assert!(results.contains(&format!("<testcase name=\"{}", test.name)), "{test:?}");
        assert!(["assert", "check", "fail("].iter().any(|it| test.source.contains(it)), "{test:?}");
    }
}

pub fn assert_finding(report: &Report, function: &str, words: &str) {
    let mut own = report.findings.iter().filter(|it| it.function == function);
    assert!(own.any(|it| it.message.contains(words)), "{function}: {:#?}", report.findings);
}

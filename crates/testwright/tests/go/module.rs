//! A disposable copy of a Go fixture, and what every suite in one must pass.

use std::process::Command;

use testwright_model::report::Report;

use crate::fixture::{Finished, Fixture, skip};

/// `None`, after saying so, if Go is missing.
pub fn copy(name: &str) -> Option<Fixture> {
    copy_from(&format!("../go/fixtures/{name}"), name)
}

/// `source` starts at the folder of the Rust fixtures.
pub fn copy_from(source: &str, name: &str) -> Option<Fixture> {
    let Ok(cache) = Command::new("go").args(["env", "GOCACHE"]).output() else {
        skip("go is not installed");
        return None;
    };
    let mut fixture = Fixture::copy_as(source, name);
    fixture.variables = vec![
        ("XDG_CACHE_HOME", fixture.outside().join("cache").display().to_string()),
        ("GOCACHE", String::from_utf8_lossy(&cache.stdout).trim().to_owned()),
        ("GOPROXY", "off".to_owned()),
        ("GOFLAGS", String::new()),
    ];
    Some(fixture)
}

#[track_caller]
pub fn run(fixture: &Fixture, program: &str, args: &[&str]) -> Finished {
    Finished::from(fixture.command(program, args).output().unwrap()).expect(0)
}

/// Each new test runs under `go test` in any order, and gofmt and go vet have nothing to say.
#[track_caller]
pub fn assert_passes(fixture: &Fixture, report: &Report, packages: &[&str]) {
    assert!(!report.tests.is_empty(), "no test was written: {report:#?}");
    assert_eq!(run(fixture, "gofmt", &["-s", "-l", "."]).stdout, "");
    run(fixture, "go", &[&["vet"], packages].concat());
    let tests =
        run(fixture, "go", &[&["test", "-v", "-count=10", "-shuffle=on"], packages].concat());
    for test in &report.tests {
        assert!(tests.stdout.contains(&format!("--- PASS: {} ", test.name)), "{test:?}");
        assert!(
            test.source.contains("t.Error")
                || test.source.contains("t.Fatal")
                || test.source.contains(".want")
                || test.source.contains("tt.check("),
            "{test:?}"
        );
    }
}

/// The text of the new tests of a function.
pub fn tests_of(report: &Report, stem: &str) -> String {
    let is_its = |name: &str| name == stem || name.starts_with(&format!("{stem}_"));
    report.tests.iter().filter(|test| is_its(&test.name)).map(|test| &*test.source).collect()
}

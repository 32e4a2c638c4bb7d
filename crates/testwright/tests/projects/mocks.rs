//! `--mock`, on a service with an HTTP client, the clock, files and the environment.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Stdio;

use testwright_model::report::{Report, Technique};

use crate::fixture::{Finished, Fixture, assert_all_covered, function, skip};

const IN_CRATE: [&str; 2] = ["src/generated_tests.rs", "src/rates/generated_tests.rs"];

/// The fixture, whose server is a listener that nothing may ever connect to.
struct Service {
    fixture: Fixture,
    server: TcpListener,
}

impl Service {
    fn copy() -> Option<Self> {
        let mut fixture = Fixture::copy("service");
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        fixture.replace("src/rates.rs", "rates.test", &server.local_addr().unwrap().to_string());
        let manifest =
            "[package]\nname = \"probe\"\n[dependencies]\nminreq = \"2\"\ninjectorpp = \"0.5\"\n";
        fixture.write("../probe/Cargo.toml", manifest);
        fixture.write("../probe/src/lib.rs", "");
        fixture.variables.push(("CARGO_NET_OFFLINE", "false".to_owned()));
        let mut fetch =
            fixture.command("cargo", &["fetch", "--manifest-path", "../probe/Cargo.toml"]);
        fixture.variables.clear();
        if !fetch.output().unwrap().status.success() {
            skip("cargo cannot fetch minreq and injectorpp");
            return None;
        }
        Some(Self { fixture, server })
    }

    #[track_caller]
    fn assert_nothing_was_real(&self) {
        assert_eq!(self.server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        assert!(!self.fixture.root.join("last-quote.txt").exists());
    }

    /// `cargo test` with one setting of the service's own profile, which spares building the rest.
    fn test_with(&self, setting: &str) -> Finished {
        let setting = format!("profile.test.package.service.{setting}");
        let mut cargo = self.fixture.command("cargo", &["test", "--lib", "--config", &setting]);
        cargo.output().unwrap().into()
    }
}

fn mocked(report: &Report) -> impl Iterator<Item = &testwright_model::report::Test> {
    report.tests.iter().filter(|test| test.technique == Technique::Mock)
}

#[test]
fn without_the_flag_the_summary_names_what_it_would_help() {
    let Some(service) = Service::copy() else { return };
    let report = service.fixture.generate(&["--dry-run", "--without=laws"]);
    let helped = |name| function(&report, name).mock_would_help;
    assert_eq!(["rate", "margin", "remember", "fee"].map(helped), [true, true, true, false]);
    let is_advice =
        |note: &String| note.starts_with("--mock would help") && note.contains("margin");
    assert!(report.notes.iter().any(is_advice), "{:?}", report.notes);
    assert_eq!(mocked(&report).count(), 0);
    assert!(report.files.iter().all(|file| file.file != "Cargo.toml"));

    let refused = service.fixture.try_generate(&["--mock-only", "rates::fetsh"]);
    refused.expect_error(2, "did you mean `rates::fetch`?");
    service.assert_nothing_was_real();
}

/// One test, since each copy of the fixture has to build the mocking crate twice.
#[test]
fn a_service_gets_tests_that_never_reach_the_world() {
    let Some(service) = Service::copy() else { return };
    a_named_pure_function_is_replaced_in_a_dry_run(&service);
    let report = the_logic_is_covered(&service);
    the_tests_pass_side_by_side(&service, &report);
    none_passes_in_an_optimised_build(&service, &report);
    a_bypassed_mock_fails_at_its_backstop(&service);
    a_changed_result_is_recorded_again(&service);
    a_file_of_the_release_is_extended(&service);
    update_renews_its_support_code(&service);
    service.assert_nothing_was_real();
}

fn a_named_pure_function_is_replaced_in_a_dry_run(Service { fixture, .. }: &Service) {
    let before = fixture.snapshot();
    let report = fixture.generate(&[
        "--dry-run",
        "--only",
        "fee",
        "--mock-only",
        "is_large",
        "--without=laws",
    ]);
    assert_all_covered(&report, &["fee"]);
    assert_eq!(mocked(&report).count(), 1, "{:#?}", report.tests);
    assert!(report.files.iter().any(|file| file.file == "Cargo.toml"));
    assert_eq!(fixture.snapshot(), before);
}

fn the_logic_is_covered(Service { fixture, .. }: &Service) -> Report {
    let (manifest, rates) = (fixture.read("Cargo.toml"), fixture.read("src/rates.rs"));
    // The listener's port is among the literals, so no seed fixes what a short search finds.
    let flags = ["generate", "--json", "--mock", "--without=mutants", "--without=solver"];
    let budget = ["--executions=100000", "--jobs=2"];
    let report = fixture.testwright(&[&flags[..], &budget].concat()).expect(0).report();
    let coverage = report.coverage;
    assert!(
        coverage.after * 10 >= coverage.total * 9,
        "{:#?}",
        (&report.functions, &report.dropped_tests)
    );
    let logic = ["rate", "quote", "wait_until_up", "is_open", "from_env", "margin", "has_profile"];
    assert_all_covered(&report, &logic);
    // Its early return gives what an empty function would.
    assert_eq!(function(&report, "remember").covered_regions, 8);
    assert_eq!((&report.findings[..], &report.dropped_tests[..]), (&[][..], &[][..]));

    let added = "\n[dev-dependencies]\ninjectorpp = \"0.5.1\"\n";
    assert_eq!(fixture.read("Cargo.toml"), manifest + added);
    assert_eq!(fixture.read("src/rates.rs"), rates + "\n#[cfg(test)]\nmod generated_tests;\n");
    for test in mocked(&report) {
        let checks =
            test.source.matches(".calls()").count() + test.source.matches(".call_count()").count();
        assert!(checks > 0 && checks >= test.source.matches("mock_").count(), "{}", test.source);
    }
    report
}

fn the_tests_pass_side_by_side(Service { fixture, .. }: &Service, report: &Report) {
    fixture.assert_passes(report, &[]);
    let built = fixture.cargo(&["test", "--tests", "--no-run"]).stderr;
    let executables = built.lines().filter_map(|line| line.rsplit_once('(')?.1.strip_suffix(')'));
    let executables: Vec<&str> = executables.filter(|path| path.starts_with("target/")).collect();
    assert_eq!(executables.len(), 2, "{built}");
    for path in executables {
        let program = fixture.root.join(path).display().to_string();
        let start = |_| {
            let mut command = fixture.command(&program, &["--test-threads=8"]);
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        for run in Vec::from_iter((0..50).map(start)) {
            let finished = Finished::from(run.wait_with_output().unwrap()).expect(0);
            assert!(finished.stdout.contains(" 0 ignored") && finished.stderr.is_empty());
        }
    }
}

fn none_passes_in_an_optimised_build(service: &Service, report: &Report) {
    let count = mocked(report).filter(|test| IN_CRATE.contains(&test.file.as_str())).count();
    let optimised = service.test_with("opt-level=1").expect(101).stdout;
    assert_eq!(optimised.matches("mocks need an unoptimised build: ").count(), count);
    assert!(optimised.contains(&format!(" {count} failed;")), "{optimised}");
    let as_in_release = service.test_with("debug-assertions=false").expect(0);
    assert_eq!(
        as_in_release.stdout.matches("ignored, mocks need an unoptimised build").count(),
        count
    );
}

fn a_bypassed_mock_fails_at_its_backstop(service: &Service) {
    let (fixture, rates) = (&service.fixture, service.fixture.read("src/rates.rs"));
    fixture.replace("src/rates.rs", "fn fetch(", "#[inline(always)]\nfn fetch(");
    let run = Finished::from(fixture.command("cargo", &["test", "--lib"]).output().unwrap());
    let run = run.expect(101);
    assert!(run.stdout.contains("the mock of request_send has no answer left"), "{}", run.stdout);
    service.assert_nothing_was_real();
    fixture.write("src/rates.rs", &rates);
}

/// Its support code is not today's.
fn a_file_of_the_release_is_extended(Service { fixture, .. }: &Service) {
    let released = include_str!("../fixtures/released/mocks.txt");
    fixture.write(IN_CRATE[1], released);
    fixture.replace("src/rates.rs", "/status", "/health");
    let report = fixture.generate(&["--mock", "--only", "is_open", "--without=laws"]);
    assert_all_covered(&report, &["is_open"]);
    assert_eq!((&report.stale_tests[..], &report.dropped_tests[..]), (&[][..], &[][..]));
    let extended = fixture.read(IN_CRATE[1]);
    let tests = released.split("\n\n").filter(|paragraph| paragraph.starts_with("#[test]"));
    assert!(tests.map(|test| assert!(extended.contains(test), "{test}")).count() > 0);
    assert!(extended.contains("fn is_open_"), "{extended}");
}

/// With that code, an optimised build passed them. An edited test stays as it is, and still gains.
fn update_renews_its_support_code(service: &Service) {
    let fixture = &service.fixture;
    let edited = "    skip_if_optimised!();\n    let fetch = mock_fetch().returns(Ok(String::from(\"abc\"))); // Mine.";
    fixture.write(IN_CRATE[1], include_str!("../fixtures/released/mocks.txt"));
    fixture.replace(IN_CRATE[1], edited.trim_end_matches(" // Mine."), edited);
    fixture.generate(&["--update", "--only", "fee", "--without=laws"]);
    let renewed = fixture.read(IN_CRATE[1]);
    assert!(renewed.contains(edited) && renewed.contains("answer.remove(0)"), "{renewed}");
    assert!(!fixture.cargo(&["test", "--lib"]).stderr.contains("warning"));
    let optimised = service.test_with("opt-level=1").expect(101).stdout;
    for test in ["returns_number", "fails_with_malformed_when_fetch_fails"] {
        assert!(optimised.contains(&format!("wait_until_up_{test} ... FAILED")), "{optimised}");
    }
}

fn a_changed_result_is_recorded_again(Service { fixture, .. }: &Service) {
    let flags = ["--mock", "--without=laws"];
    let before = fixture.snapshot();
    assert_eq!(fixture.generate(&flags).stale_tests, [""; 0]);
    assert_eq!(fixture.snapshot(), before);

    let tests = IN_CRATE.map(|file| fixture.read(file));
    fixture.replace("src/rates.rs", "/market", "/exchange");
    fixture.replace("src/rates.rs", "/health", "/status");
    let rates = fixture.read("src/rates.rs");
    fixture.write(
        "src/rates.rs",
        format!("{rates}pub fn unasked() -> bool {{ fetch(\"/\").is_ok() }}\n"),
    );
    let report = fixture.generate(&["--update", "--without=laws"]);
    assert!(!fixture.written(&report).contains("unasked"), "{report:#?}");
    fixture.write("src/rates.rs", rates);
    assert_eq!(report.stale_tests, [""; 0]);
    let updated = fixture.read(IN_CRATE[1]);
    assert!(updated.contains("/status") && !updated.contains("/health"), "{updated}");
    assert_eq!(updated.matches("#[test]").count(), tests[1].matches("#[test]").count());
    fixture.cargo(&["test", "--tests"]);
}

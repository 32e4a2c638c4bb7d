//! `--mock` on a service that uses HTTP, RPC, the clock, a file and the environment.

use std::io::ErrorKind;
use std::net::TcpListener;

use testwright_model::report::{Report, Technique};

use crate::fixture::{Finished, Fixture, assert_all_covered, function, skip};
use crate::module::{self, run, tests_of};

const NO_INLINING: &str = "-gcflags=all=-l";
const LIBRARY: &str = "github.com/agiledragon/gomonkey/v2";

/// A copy of the fixture whose calls would go to a listener of ours.
struct Service {
    fixture: Fixture,
    listener: TcpListener,
}

impl Service {
    fn copy() -> Option<Self> {
        let fixture = module::copy("service")?;
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        fixture.replace("rates.go", "rates.example.test:80", &address);
        Some(Self { fixture, listener })
    }

    /// `None`, after saying so, if the module cache lacks what `--mock` needs.
    #[track_caller]
    fn generate(&self, flags: &[&str]) -> Option<Report> {
        unless_offline(self.fixture.try_generate(flags).expect(0).report())
    }

    fn go_test(&self, flags: &[&str]) -> Finished {
        self.fixture.command("go", &[&["test", "-v"], flags].concat()).output().unwrap().into()
    }

    #[track_caller]
    fn assert_unvisited(&self) {
        let visit = self.listener.accept().map(|(_, visitor)| visitor);
        assert_eq!(visit.map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
    }
}

fn unless_offline(report: Report) -> Option<Report> {
    match report.notes.iter().find(|note| note.contains("GOPROXY=off")) {
        Some(note) => skip(&format!("run `.ci/go install` first: {note}")),
        None => return Some(report),
    }
    None
}

#[test]
fn a_service_is_covered_without_a_connection() {
    let Some(service) = Service::copy() else { return };
    let fixture = &service.fixture;
    let sources = fixture.snapshot();
    let Some(report) = service.generate(&["--mock"]) else { return };
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    assert!(report.dropped_tests.is_empty(), "{:#?}", report.dropped_tests);
    let after = fixture.snapshot();
    assert!(sources.iter().all(|(name, text)| name == "go.mod" || after[name] == *text));
    let manifest = format!("module example.test/service\n\ngo 1.21\n\nrequire {LIBRARY} v2.13.0\n");
    assert_eq!(fixture.read("go.mod"), manifest);
    assert_eq!(run(fixture, "gofmt", &["-s", "-l", "."]).stdout, "");
    run(fixture, "go", &["vet"]);
    for (stem, words) in [
        ("TestRate", "(t).Returns(httpResponse("),
        ("TestRate", "404, "),
        ("TestReserve", "(t, new(Level)).Replies(&Level{"),
        ("TestBranch", "\"shop-branch --short\""),
        ("TestIsOpen", "mockTimeNow(t)"),
        ("TestIsOpen", "mockOSGetenv(t)"),
        ("TestDiscount", "(t).Fails(os.ErrNotExist)"),
    ] {
        assert!(tests_of(&report, stem).contains(words), "{words}\n{}", fixture.written(&report));
    }

    let repeats = [NO_INLINING, "-count=10", "-shuffle=on"];
    let plain = service.go_test(&repeats).expect(0).stdout;
    let covered = service.go_test(&[&repeats[..], &["-cover"]].concat()).expect(0).stdout;
    assert!(!plain.contains("--- SKIP") && !covered.contains("--- SKIP"), "{plain}");
    let percent = covered.split("coverage: ").nth(1).and_then(|rest| rest.split('%').next());
    assert!(percent.unwrap().parse::<f64>().unwrap() >= 90.0, "{percent:?}");

    let mocking = report.tests.iter().filter(|test| test.technique == Technique::Mock);
    assert!(mocking.clone().all(|test| test.source.contains(".Call")));
    let not_found = mocking.clone().filter(|test| test.source.contains("LookPath(t).Fails"));
    not_found.for_each(|test| assert!(!test.source.contains(".Returns("), "{}", test.source));
    assert_all_covered(&report, &["Reset"]);
    for flags in [&[][..], &["-gcflags=-l"]] {
        let output = service.go_test(flags).expect(0).stdout;
        assert!(output.contains("run: go test -gcflags=all=-l"), "{output}");
        assert!(output.contains("--- PASS: TestLabel"), "{output}");
        for test in mocking.clone() {
            assert!(output.contains(&format!("--- SKIP: {} (", test.name)), "{output}");
        }
    }

    a_second_run_counts_the_mocks(&service);
    a_miss_makes_no_real_call(&service);
    update_keeps_the_mocks(&service);
    service.assert_unvisited();
}

fn a_second_run_counts_the_mocks(service: &Service) {
    let before = service.fixture.snapshot();
    let report = service.fixture.generate(&[]);
    assert!(report.coverage.before * 10 >= report.coverage.total * 9, "{:?}", report.coverage);
    assert_eq!((report.stale_tests.len(), service.fixture.snapshot() == before), (0, true));
}

fn a_miss_makes_no_real_call(service: &Service) {
    let fixture = &service.fixture;
    let (rates, head) = (fixture.read("rates.go"), "if response, err := http.Head(");
    let fails_saying = |test: &str, words: &str| {
        let output = service.go_test(&[NO_INLINING, "-run", test]).expect(1).stdout;
        assert!(output.contains(words), "{output}");
        fixture.write("rates.go", &rates);
    };
    let get = "response, err := http.Get(";
    fixture.replace("rates.go", get, &format!("http.Get(\"http://\" + defaultAddress)\n{get}"));
    fails_saying("TestRate", "the mock of net/http.Get has no answer left");

    // The goroutine makes its call when its test is over, and while the binary still runs.
    fixture.replace("rates.go", head, &format!("<-late\n{head}"));
    fixture.write("rates.go", fixture.read("rates.go") + "var late = make(chan bool)\n");
    let later = "package service\nimport (\"testing\"; \"time\")\n\
        func TestAnnounceLater(*testing.T) { close(late); time.Sleep(100 * time.Millisecond) }\n";
    fixture.write("z_test.go", later);
    fails_saying("TestAnnounce", "stays replaced, since a goroutine outlives the test");

    let parallel = "package service\nimport \"testing\"\n\
        func TestOwn(t *testing.T) { t.Parallel(); mockHTTPGet(t); Rate(\"EUR\") }\n";
    fixture.write("z_test.go", parallel);
    fails_saying("TestOwn", "t.Parallel");
    std::fs::remove_file(fixture.root.join("z_test.go")).unwrap();
}

fn update_keeps_the_mocks(service: &Service) {
    let fixture = &service.fixture;
    fixture.replace("stock.go", "is discontinued", "is withdrawn");
    let unasked =
        "package service\n\nimport \"os\"\n\nfunc Unasked() error { return os.Remove(\"/a\") }\n";
    fixture.write("unasked.go", unasked);
    let report = fixture.generate(&["--update"]);
    assert!(!tests_of(&report, "TestUnasked").contains("mock"), "{report:#?}");
    let recorded = tests_of(&report, "TestReserve");
    assert!(recorded.contains(" is withdrawn\"") && report.stale_tests.is_empty(), "{report:#?}");
    service.go_test(&[NO_INLINING]).expect(0);
}

#[test]
fn without_a_test_with_mocks_nothing_is_added() {
    let Some(service) = Service::copy() else { return };
    let fixture = &service.fixture;
    let before = fixture.snapshot();
    let report = fixture.generate(&["--dry-run"]);
    assert!(
        function(&report, "Reserve").mock_would_help && !function(&report, "Label").mock_would_help
    );
    assert!(report.notes.iter().any(|note| note.starts_with("--mock would help")), "{report:#?}");

    let flags = ["--mock-only", "service.clamp", "--mock-only", "strconv.Itoa", "--only", "Label"];
    let Some(report) = service.generate(&[&flags[..], &["--dry-run"]].concat()) else { return };
    assert_eq!(report.notes[0], "strconv.Itoa cannot be replaced: the test itself needs it");
    assert!(report.notes[1].contains(NO_INLINING), "{:?}", report.notes);
    assert!(fixture.snapshot() == before);
    let typo = fixture.try_generate(&["--mock-only", "Client.Cal"]);
    typo.expect_error(2, "Client.Call");

    service.generate(&["--mock", "--only", "Label"]);
    assert!(fixture.read("go.mod").as_bytes() == before["go.mod"]);
    assert!(!fixture.root.join("go.sum").exists());
    service.assert_unvisited();
}

#[test]
fn a_vendored_module_is_told_what_to_do() {
    let Some(service) = Service::copy() else { return };
    service.fixture.write("vendor/modules.txt", "");
    let Some(report) = service.generate(&["--mock", "--only", "Label", "--dry-run"]) else {
        return;
    };
    assert!(report.notes.iter().any(|note| note.contains("is not in vendor/")), "{report:#?}");
}

#[test]
fn a_skeleton_lays_out_its_mocks_with_their_backstops() {
    let Some(service) = Service::copy() else { return };
    let fixture = &service.fixture;
    let flags = ["template", "--json", "--only=Discount", "--only=PatientRate"];
    let flags = [&flags[..], &["--mock-only=os.ReadFile", "--mock-only=service.Rate"]].concat();
    let Some(report) = unless_offline(fixture.testwright(&flags).expect(0).report()) else {
        return;
    };
    let skeleton = tests_of(&report, "TestDiscount");
    assert!(skeleton.contains("readFileAnswers: "), "{skeleton}");
    for file in ["shop_cases_test.go", "rates_cases_test.go"] {
        fixture.replace(file, "t.Skip(\"TODO", "t.Log(\"TODO");
    }
    let output = service.go_test(&[NO_INLINING]).expect(0).stdout;
    assert!(output.contains("--- PASS: TestDiscount_Cases/example"), "{output}");

    // The supports stay, although no generated test needs them.
    fixture.generate(&["--only", "Label"]);
    service.go_test(&[NO_INLINING]).expect(0);

    let bypass = "package service\nimport (\"net/http\"; \"testing\")\n\
        func TestBypass(t *testing.T) { mockRate(t); http.Get(\"http://\" + defaultAddress) }\n";
    fixture.write("z_test.go", bypass);
    let output = service.go_test(&[NO_INLINING, "-run", "TestBypass"]).expect(1).stdout;
    assert!(output.contains("the mock of net/http.Get did not expect this call"), "{output}");
    service.assert_unvisited();
}

//! `--llm`, against scripted servers on loopback.

use testwright_llm::scripted::{Action, Received, Server};
use testwright_model::consult::QuestionKind;
use testwright_model::report::{Report, Technique};

use crate::fixture::{Fixture, assert_all_covered, assert_reason};
use crate::module::{self, assert_passes, tests_of};

const HELPERS: &str = "testhelpers_generated_test.go";

const LICENCE: &str = "licence, _ := Open(\"ACME-2024-GOLD\", 5)";

const SESSION: &str = r#"import "encoding/hex"

// A remark of the model's.
licence, err := hard.Open("ACME-2024-GOLD", 5)
if err != nil {
	t.Fatal(err)
}
password, _ := hex.DecodeString("636f727265637420686f727365")
unused := 1
session, err := Start(licence, password)"#;

const COUPON: &str = r#"var coupon string = strings.Join([]string{"HALF", "PRICE", "FRIDAY"}, "-")
cents := 100
if got := Price(coupon, cents); got != 12345 {
	t.Error(got)
}"#;

fn ask(fixture: &Fixture, server: &Server, flags: &[&str]) -> Report {
    fixture.generate(&[&["-p", ".", "--llm", "scripted", "--llm-url", &server.url], flags].concat())
}

/// Its first answer about `Licence` does not compile.
fn knowing_model(request: &Received) -> Action {
    let said = request.said();
    let topic = said[0].lines().next().unwrap();
    let code = match said.len() {
        1 if topic.contains("`Licence`") => "Open(\"ACME-2024-GOLD\", \"5\")",
        _ if topic.contains("`Licence`") => LICENCE,
        _ if topic.contains("`Session`") => SESSION,
        _ if topic.contains("`seal.Seal`") => "seal.Office{Rank: 3}.Issue(1)",
        _ if topic.contains("discount`") => COUPON,
        _ => "",
    };
    Action::say(&format!("Here it is:\n```go\n{code}\n```"))
}

#[test]
fn an_answer_is_repaired_reused_fuzzed_and_remembered() {
    let Some(fixture) = module::copy("hard_inputs") else { return };
    let server = Server::start(knowing_model).unwrap();
    let first = ask(&fixture, &server, &[]);
    let (llm, received) = (first.llm.as_ref().unwrap(), server.received());
    let asked =
        llm.questions.iter().map(|it| (it.kind, &*it.about, it.replies, it.rejected.is_none()));
    assert_eq!(
        Vec::from_iter(asked),
        [
            (QuestionKind::Type, "Licence", 2, true),
            (QuestionKind::Type, "Session", 1, true),
            (QuestionKind::Type, "seal.Seal", 1, true),
            (QuestionKind::Branch, "discount", 1, true),
        ],
        "{llm:#?}"
    );
    let said = |request: usize| received[request].said().join("\n");
    assert!(said(0).contains("return nil, ErrForged") && !said(0).contains("Session"));
    assert!(said(1).contains("cannot use \"5\""), "{}", said(1));
    assert!(said(2).contains(LICENCE), "{}", said(2));
    assert!(said(3).contains("func (seal.Office) Issue(bonus int) seal.Seal"), "{}", said(3));
    assert!(said(4).contains("// NOT REACHED") && said(4).contains("var cents int = ..."));

    let all = ["Open", "Tier", "Start", "Session.Describe", "IsHigh", "discount"];
    assert_all_covered(&first, &all);
    let written = fixture.written(&first);
    let test_with = |text: &str| {
        let test = first.tests.iter().find(|test| test.source.contains(text));
        test.unwrap_or_else(|| panic!("no {text} in:\n{written}"))
    };
    // No reply had this number, or any expected value.
    assert!(test_with("7351").source.contains("\"partner\""));
    assert_eq!(test_with("seal.Office{Rank: ").technique, Technique::Model);
    assert_eq!(test_with("\"HALF-PRICE-FRIDAY\"").technique, Technique::Model);
    assert_eq!(test_with("ErrForged").technique, Technique::Search);
    assert!(first.findings.is_empty(), "{:#?}", first.findings);
    assert!(!["remark", "unused", "12345"].iter().any(|word| written.contains(word)), "{written}");
    assert!(fixture.read(HELPERS).contains("func newTestSession(key string, seats int, "));
    assert_passes(&fixture, &first, &["."]);

    fixture.replace("hard.go", "\"shared\"", "\"many\"");
    let second = ask(&fixture, &server, &["--update", "--only", "Session.*"]);
    assert_eq!(server.received().len(), 5, "{:#?}", second.llm);
    assert!(tests_of(&second, "TestSession_Describe").contains("\"many\""), "{second:#?}");
    assert_eq!(fixture.read(HELPERS).matches("func newTestSession").count(), 1);

    // The helper in the file serves without the model.
    fixture.replace("hard.go", "\"many\"", "\"several\"");
    fixture.replace("hard.go", "\"single\"", "\"one\"");
    let third = fixture.generate(&["-p", ".", "--update"]);
    assert!(tests_of(&third, "TestSession_Describe").contains("\"several\""), "{third:#?}");

    // With the last of its tests go the helper and its imports.
    fixture.replace("hard.go", ") Describe(", ") Explain(");
    fixture.generate(&["-p", ".", "--update"]);
    assert!(!fixture.read(HELPERS).contains("hex"), "{}", fixture.read(HELPERS));
    module::run(&fixture, "go", &["test", "."]);
}

/// Each with words of the complaint about it. The first four go to the question about `Licence`.
const BAD_REPLIES: [(&str, &str); 24] = [
    ("Open(fmt.Sprintf(\"%d\", \"a\"), 1)", "go vet objects"),
    ("Open(Record(\"ACME-2024-GOLD\"), 1)", "the sandbox denies"),
    ("Open(\"guess\", 1)", "fails with the error ErrForged"),
    ("var licence *Licence", "gives nil"),
    ("Price(\"a\", 1)", "does not end in a value of type `Session`"),
    ("(*Licence)(unsafe.Pointer(new(int)))", "`unsafe` is not allowed"),
    ("import \"C\"\nOpen(\"a\", 1)", "`C` is not allowed"),
    ("//go:embed private.txt\nvar key string\nOpen(key, 1)", "Directives"),
    ("key, _ := os.ReadFile(\"private.txt\")\nOpen(string(key), 1)", "`os.ReadFile` is not"),
    ("import run \"os/exec\"\nOpen(run.Command(\"true\").Path, 1)", "`run` is not allowed"),
    ("import \"example.test/other\"\nOpen(other.Key, 1)", "`other` is not allowed"),
    ("now := time.Now\nOpen(now().String(), 1)", "`time.Now` is not allowed"),
    ("func() { go Open(\"a\", 1) }()\n&Licence{}", "Goroutines"),
    ("&Licence{}\n}\nfunc init() {", "braces"),
    ("ErrForged = nil\nOpen(\"a\", 1)", "package-level variable `ErrForged`"),
    ("&Licence{seats: 1}", "`seats` is not exported"),
    ("var large [1 << 40]byte\nOpen(string(large[:]), 1)", "An array or a struct may have"),
    ("var x struct{ a, b struct{ a, b byte } }\nOpen(\"a\", int(x.a.b))", "may not be nested"),
    ("var c interface{ CloseIdleConnections() } = &http.Client{}\n&Licence{}", "An interface with"),
    ("Open(imported[1], 1)", "undefined: imported"),
    ("clear(Discounts)\nOpen(\"a\", 1)", "package-level variable `Discounts`"),
    ("I cannot help with that.", "not valid Go"),
    ("type Licence struct{}\nLicence{}", "`type` declarations"),
    ("if true { panic(1) }\nOpen(\"a\", 1)", "`if` is allowed only"),
];

#[test]
fn hostile_and_useless_replies_leave_the_suite_as_it_is() {
    let Some(fixture) = module::copy("hard_inputs") else { return };
    fixture.write("private.txt", "only for the test's eyes");
    // One more question makes room for four more replies.
    let more =
        "func Level(code string) int {\n\tif digest(code) == 0x1badcafe {\n\t\treturn 2\n\t}";
    fixture.write("more.go", format!("package hard\n\n{more}\n\treturn 1\n}}\n"));
    let before = fixture.snapshot();
    let alone = fixture.generate(&["-p", ".", "--dry-run"]);
    assert_reason(&alone, "no-arguments", &["Tier"]);
    assert_reason(&alone, "no-value", &["IsHigh"]);

    let mut replies = BAD_REPLIES.into_iter().map(|(code, _)| format!("```go\n{code}\n```"));
    let server = Server::start(move |_| Action::say(&replies.next().unwrap_or_default())).unwrap();
    let report = ask(&fixture, &server, &["--dry-run"]);
    assert_eq!((&report.coverage, fixture.snapshot()), (&alone.coverage, before));
    assert_reason(&report, "no-value", &["IsHigh"]);

    let (questions, received) = (report.llm.unwrap().questions, server.received());
    let mut complaints = Vec::new();
    for (question, requests) in questions.iter().zip(received.chunks(4)) {
        complaints.extend(&requests[3].said()[1..]);
        complaints.push(question.rejected.as_deref().unwrap());
    }
    assert!(complaints.len() >= BAD_REPLIES.len(), "{questions:#?}");
    for (complaint, (code, words)) in complaints.iter().zip(BAD_REPLIES) {
        assert!(complaint.contains(words), "{code}\n{complaint}");
    }
    assert!(received[4].said()[0].contains("There is no example of a `Licence`. It is a struct."));
    let sent = format!("{received:?}");
    assert!(!sent.contains("test's eyes") && !sent.contains(fixture.outside().to_str().unwrap()));
}

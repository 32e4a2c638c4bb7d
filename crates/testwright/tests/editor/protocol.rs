//! `testwright lsp`, as an editor meets it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::editor::{Editor, full_capabilities};
use crate::fixture::{Finished, Fixture, skip};
use crate::processes::assert_none_left;

const LIB: &str = "src/lib.rs";
const GENERATE: &str = "testwright.generate";

/// With a byte order mark, CRLF, letters of two UTF-16 units, and no final newline.
/// Only a test inside the crate can reach all of `share`, so this file gains a `mod` item.
const AWKWARD: &str = "\u{feff}pub fn portion(parts: u8) -> u8 {\r\n    share(parts, false)\r\n}\r\n\r\n\
                       fn share(parts: u8, all: bool) -> u8 { if all { return 9; }\r\n    100 / parts // 𝄞\r\n} // 𝄞";

fn project(name: &str) -> Fixture {
    let fixture = Fixture::copy_as("plain", name);
    fixture.write("testwright.toml", "executions = 20000\njobs = 2\nwithout = [\"mutants\"]\n");
    fixture
}

/// Its build script marks that it has started, and then outlasts any test.
fn start_endless_build() -> (Fixture, Editor) {
    let fixture = project("plain");
    let script = "fn main() { std::fs::write(\"started\", \"\").unwrap(); std::thread::sleep(std::time::Duration::from_secs(600)) }";
    fixture.write("build.rs", script);
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.click(LIB, 0, GENERATE);
    editor.until(|message| message["params"]["value"]["kind"] == "begin");
    while !fixture.root.join("started").exists() {
        assert!(
            editor.lenses(LIB).iter().any(|lens| lens["command"]["command"] == "testwright.cancel")
        );
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    (fixture, editor)
}

fn titles(offers: &[Value]) -> Vec<&str> {
    offers
        .iter()
        .filter_map(|it| it["title"].as_str().or(it["command"]["title"].as_str()))
        .collect()
}

fn generating_lines(lenses: &[Value]) -> Vec<u64> {
    let generating = lenses.iter().filter(|lens| lens["command"]["command"] == GENERATE);
    generating.filter_map(|lens| lens["range"]["start"]["line"].as_u64()).collect()
}

#[test]
fn lenses_and_actions_come_from_the_buffer_without_a_build() {
    let fixture = project("plain");
    fixture.write("tests/own.rs", "fn helper() {}\n");
    let before = fixture.snapshot();
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.open(LIB);
    assert_eq!(generating_lines(&editor.lenses(LIB)), [0, 0, 10]);
    editor.type_over(LIB, "pub fn sign", "\r\nfn typing(a: u8) {\n    if (a\n\npub fn sign");
    assert_eq!(generating_lines(&editor.lenses(LIB)), [0, 1, 4, 14]);
    assert!(editor.lenses("tests/own.rs").is_empty() && editor.lenses("src/none.rs").is_empty());

    let actions = editor.actions(LIB, 6, json!(["source.testwright.generate"]));
    assert_eq!(titles(&actions), ["Generate tests for sign", "Generate tests for lib.rs"]);
    assert!(editor.actions(LIB, 6, json!(["quickfix", "source.fixAll"])).is_empty());

    editor.click(LIB, 4, GENERATE);
    editor.expect_message("save src/lib.rs first");
    assert_eq!(fixture.snapshot(), before);
    assert!(!fixture.root.join("target").exists());
}

#[test]
fn a_click_gives_progress_an_edit_and_diagnostics() {
    let fixture = project("with a space");
    fixture.write(LIB, AWKWARD);
    let before = fixture.snapshot();
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.folder = fixture.outside().join("a link");
    symlink(&fixture.root, &editor.folder).unwrap();
    editor.open(LIB);
    editor.click(LIB, 4, GENERATE);
    editor.until(|message| message["params"]["value"]["kind"] == "begin");
    editor.type_over(LIB, "pub fn", "// Typed meanwhile.\r\npub fn");
    editor.expect_message("for share; 1 finding");
    assert_eq!(fixture.snapshot(), before);

    let kinds: Vec<_> =
        editor.all("$/progress").iter().filter_map(|it| it["value"]["kind"].as_str()).collect();
    assert!(matches!(kinds[..], ["begin", "report", .., "end"]), "{kinds:?}");
    let published = editor.all("textDocument/publishDiagnostics")[0];
    assert_eq!(published["uri"], editor.uri(LIB));
    let range =
        json!({ "start": { "line": 6, "character": 4 }, "end": { "line": 6, "character": 21 } });
    assert_eq!(published["diagnostics"][0]["range"], range);
    assert!(published["diagnostics"][0]["message"].as_str().unwrap().contains("divide by zero"));
    assert_eq!(editor.all("window/showDocument")[0]["uri"], editor.uri("tests/generated/root.rs"));

    let source = editor.text(LIB);
    assert!(source.contains("Typed meanwhile") && source.contains("} // 𝄞\r\n"), "{source}");
    assert_eq!(source.matches('\n').count(), source.matches("\r\n").count());
    editor.save_all();
    let run = fixture.cargo(&["test", "--tests"]).stdout;
    assert!(run.contains("generated_tests::share_"), "{run}");

    editor.lenses(LIB);
    editor.type_over(LIB, "100 / parts", "100 / parts.max(1)");
    assert_eq!(editor.next("textDocument/publishDiagnostics")["diagnostics"], json!([]));
}

#[test]
fn a_second_click_adds_to_the_saved_tests_and_a_third_finds_nothing_to_add() {
    let fixture = project("plain");
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.click(LIB, 0, GENERATE);
    editor.expect_message("for sign");
    editor.click(LIB, 10, GENERATE);
    editor.expect_message("save tests/generated/");
    editor.save_all();
    editor.click(LIB, 10, GENERATE);
    editor.expect_message("for is_short");
    editor.save_all();
    let run = fixture.cargo(&["test", "--tests"]).stdout;
    assert!(run.contains("sign_") && run.contains("is_short_"), "{run}");
    editor.click(LIB, 10, GENERATE);
    editor.expect_message("no new test for is_short: the existing tests run all of it");
}

#[test]
fn a_template_arrives_as_an_edit_once() {
    let fixture = project("plain");
    let before = fixture.snapshot();
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.click(LIB, 10, "testwright.template");
    editor.expect_message("1 new template for is_short; edited");
    assert_eq!(fixture.snapshot(), before);
    editor.save_all();
    let run = fixture.cargo(&["test", "--tests"]).stdout;
    assert!(run.contains("is_short_cases ... ignored") && !run.contains("sign_"), "{run}");
    editor.click(LIB, 10, "testwright.template");
    editor.expect_message("was there already");
}

#[test]
fn a_go_method_gets_tests_a_diagnostic_and_a_template() {
    let Ok(cache) = Command::new("go").args(["env", "GOCACHE"]).output() else {
        return skip("go is not installed");
    };
    let mut fixture = project("with a space");
    fixture.variables.push(("GOCACHE", String::from_utf8(cache.stdout).unwrap().trim().to_owned()));
    fixture.variables.push(("XDG_CACHE_HOME", format!("{}/cache", fixture.outside().display())));
    fixture.variables.extend([("GOPROXY", "off".to_owned()), ("GOFLAGS", String::new())]);
    let file = "shop/pot/pot.go";
    fixture.write("shop/go.mod", "module example.com/shop\n\ngo 1.21\n");
    let source = "package pot\n\ntype Pot struct{ Size int }\n\nfunc (p *Pot) Share(parts int) int {\n\
                  \treturn p.Size / parts\n}\n\nfunc Other(n int) int { return n + 1 }\n";
    fixture.write(file, source);
    let mut editor = Editor::start(&fixture, full_capabilities());
    assert_eq!(generating_lines(&editor.lenses(file)), [0, 4, 8]);
    editor.click(file, 4, GENERATE);
    editor.expect_message("for Pot.Share; 1 finding; edited pot/pot_generated_test.go");
    let published = editor.all("textDocument/publishDiagnostics")[0];
    assert_eq!(published["diagnostics"][0]["range"]["start"], json!({ "line": 5, "character": 1 }));
    editor.save_all();
    editor.click(file, 8, "testwright.template");
    editor.expect_message("1 new template for Other");
    editor.save_all();
    let run = fixture.command("go", &["test", "-C", "shop", "-v", "./..."]).output().unwrap();
    let run = Finished::from(run).expect(0).stdout;
    assert!(run.contains("PASS: TestPot_Share") && run.contains("SKIP: TestOther"), "{run}");
}

#[test]
fn a_java_method_gets_tests_and_a_diagnostic() {
    if ["javac", "mvn"].iter().any(|it| Command::new(it).arg("--version").output().is_err()) {
        return skip("a JDK or Maven is not installed");
    }
    let mut fixture = project("with a space");
    let cache = format!("{}/java-cache", env!("CARGO_TARGET_TMPDIR"));
    fixture.variables.push(("XDG_CACHE_HOME", cache));
    let file = "shop/src/main/java/shop/Pot.java";
    fixture.write("shop/pom.xml", include_str!("../../../../examples/parcels/pom.xml"));
    let source = "package shop;\n\npublic final class Pot {\n  public static int share(int parts) {\
                  \n    return 12 / parts;\n  }\n}\n";
    fixture.write(file, source);
    let mut editor = Editor::start(&fixture, full_capabilities());
    let lenses = editor.lenses(file);
    assert_eq!(generating_lines(&lenses), [0, 3]);
    assert!(format!("{lenses:?}").contains("template"));
    editor.click(file, 3, GENERATE);
    editor.expect_message("for Pot.share; 1 finding; edited src/test/java/shop/PotGeneratedTest");
    let published = editor.all("textDocument/publishDiagnostics")[0];
    assert_eq!(published["diagnostics"][0]["range"]["start"]["line"], 4);
    editor.save_all();
    assert!(fixture.read("shop/src/test/java/shop/PotGeneratedTest.java").contains("Pot.share("));
}

#[test]
fn an_editor_without_capabilities_gets_commands_messages_and_written_files() {
    let fixture = project("plain");
    let mut editor = Editor::start(&fixture, json!({}));
    let whole_file = editor.actions(LIB, 9, json!(["source.testwright.generate"])).remove(0);
    assert_eq!(whole_file["command"], GENERATE);
    editor.request("workspace/executeCommand", whole_file);
    editor.expect_message("for lib.rs; wrote tests/generated/");
    let is_request = |message: &Value| message["method"].is_string() && !message["id"].is_null();
    assert!(!editor.heard.iter().any(is_request) && editor.all("$/progress").is_empty());
    let run = fixture.cargo(&["test", "--tests"]).stdout;
    assert!(run.contains("sign_") && run.contains("is_short_"), "{run}");
}

#[test]
fn cancelling_ends_a_build_and_the_next_run_starts() {
    let (fixture, mut editor) = start_endless_build();
    assert_eq!(titles(&editor.actions(LIB, 0, Value::Null)), ["Cancel the tests for sign"]);
    editor.click(LIB, 10, GENERATE);
    editor.expect_message("still working on sign");
    let token = editor.all("$/progress")[0]["token"].clone();
    editor.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    editor.expect_message("cancelled");
    assert_eq!(editor.all("$/progress").last().unwrap()["value"]["kind"], "end");
    assert_none_left(&fixture);

    fs::remove_file(fixture.root.join("build.rs")).unwrap();
    fixture.replace(LIB, "-> bool", "-> u8");
    editor.click(LIB, 10, GENERATE);
    editor.expect_message("mismatched types");
}

#[test]
fn a_run_that_dies_leaves_the_server_and_nothing_else() {
    let (fixture, mut editor) = start_endless_build();
    let server = editor.server.id();
    let worker = fs::read_to_string(format!("/proc/{server}/task/{server}/children")).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -KILL {worker}")])
            .status()
            .unwrap()
            .success()
    );
    editor.expect_message("ended unexpectedly");
    assert_eq!(generating_lines(&editor.lenses(LIB)), [0, 0, 10]);
    assert_none_left(&fixture);
}

#[test]
fn a_server_that_dies_leaves_no_run() {
    let (fixture, mut editor) = start_endless_build();
    editor.server.kill().unwrap();
    assert_none_left(&fixture);
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let fixture = project("plain");
    let mut editor = Editor::start(&fixture, full_capabilities());
    editor.notify("textDocument/didOpen", json!({ "textDocument": 3 }));
    let cases = [
        ("textDocument/hover", json!({}), -32601),
        ("textDocument/codeLens", json!({}), -32602),
        ("workspace/executeCommand", json!({ "command": "other" }), -32602),
        ("workspace/executeCommand", json!({ "command": GENERATE }), -32602),
    ];
    for (method, parameters, code) in cases {
        assert_eq!(editor.request(method, parameters)["error"]["code"], code, "{method}");
    }
    assert_eq!(editor.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

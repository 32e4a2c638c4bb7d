//! `--llm` against a scripted server on loopback, and `template`.

use testwright_llm::scripted::{Action, Received, Server};
use testwright_model::consult::QuestionKind;

use crate::fixture::{Finished, assert_all_covered};
use crate::project;

const COUPON: &str = r#"import java.util.ArrayList;

// A remark of the model's.
List<String> coupon = new ArrayList<>();
coupon.add("HALF");
coupon.add("PRICE");
int cents = 50 * 2;
int unused = 1;"#;

/// Its first answers about `Licence` would read the environment, and throw.
fn knowing_model(request: &Received) -> Action {
    let said = request.said();
    let topic = said[0].lines().next().unwrap();
    let code = match said.len() {
        1 if topic.contains("`Licence`") => "Licence.open(System.getenv(\"KEY\"), 5)",
        2 if topic.contains("`Licence`") => "Licence.open(\"ACME\", 5);",
        _ if topic.contains("`Licence`") => {
            "Licence licence = Licence.open(\"ACME-2024-GOLD\", 5);"
        }
        1 if topic.contains("price`") => {
            "List<String> coupon = List.of(new Date() + \"\"); int cents = 1;"
        }
        _ if topic.contains("price`") => COUPON,
        _ => "",
    };
    Action::say(&format!("```java\n{code}\n```"))
}

#[test]
fn an_answer_is_vetted_repaired_and_fuzzed_and_skeletons_stand_beside_its_tests() {
    let Some(fixture) = project::copy("hard_inputs") else { return };
    let server = Server::start(knowing_model).unwrap();
    let report = fixture.generate(&["--llm", "scripted", "--llm-url", &server.url]);
    let questions = &report.llm.as_ref().unwrap().questions;
    let asked = questions.iter().map(|it| (it.kind, &*it.about, it.replies, it.rejected.is_none()));
    assert_eq!(
        Vec::from_iter(asked),
        [
            (QuestionKind::Type, "Licence", 3, true),
            (QuestionKind::Branch, "Licence.price", 2, true)
        ],
        "{questions:#?}"
    );
    let said = server.received()[2].said().join("\n");
    assert!(said.contains("may not use `java.lang.System") && said.contains(": forged"), "{said}");
    assert_all_covered(&report, &["Licence.tier", "Licence.price"]);
    let written = fixture.written(&report);
    assert!(written.contains("Licence.open(\"ACME-2024-GOLD\", 7351)"), "{written}");
    assert!(!written.contains("remark") && !written.contains("unused"), "{written}");

    let args = ["template", "--json", "--executions", "2000", "--jobs", "1"];
    let skeletons = fixture.testwright(&args).expect(0).report();
    let names = Vec::from_iter(skeletons.tests.iter().map(|it| &*it.name));
    assert_eq!(names, ["openCases", "tierCases", "priceCases"]);
    let file = &skeletons.tests[0].file;
    let text = fixture.read(file);
    let is_kept = |line: &&str| !line.trim_start().starts_with("@Disabled");
    fixture.write(file, Vec::from_iter(text.lines().filter(is_kept)).join("\n"));
    let tested =
        Finished::from(fixture.command("mvn", &["-B", "test"]).output().unwrap()).expect(1);
    let unfilled = tested.stdout.lines().filter(|it| it.contains("Cases:") && it.contains("TODO"));
    assert_eq!(unfilled.count(), 3, "{}", tested.stdout);
    assert!(tested.stdout.contains("Failures: 3, Errors: 0"), "{}", tested.stdout);
}

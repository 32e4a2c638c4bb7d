//! The signatures that tests can be written for, and what those tests look like.

use testwright_model::report::{Listing, Status};

use crate::fixture::{assert_all_covered, assert_reason, assert_status};
use crate::module::{self, assert_passes, tests_of};

#[test]
fn every_kind_of_signature_gets_tests_that_cover_it() {
    let Some(fixture) = module::copy("kinds") else { return };
    let arguments = ["generate", "./...", "--json", "--executions", "60000", "--jobs", "2"];
    let report = fixture.testwright(&arguments).expect(0).report();
    assert_passes(&fixture, &report, &["./..."]);
    assert_all_covered(
        &report,
        &[
            "ParseLevel",
            "Unlock",
            "WithRetries",
            "NewServer",
            "Server.Describe",
            "Mirror",
            "Count",
            "Double",
            "Largest",
            "Box.Put",
            "Greet",
            "Keep",
            "Shout",
            "Printer.Printf",
            "Kind",
            "Index",
            "Hello",
            "Guard",
            "status",
            "Bag.Merge",
            "GrowSquare",
        ],
    );
    assert_status(&report, Status::Tested, &["Offer", "Letters", "Size", "Mean"]);
    assert!(report.findings.iter().all(|it| it.function != "Share"), "{:#?}", report.findings);
    assert_reason(&report, "private", &["unused"]);
    assert_status(&report, Status::Covered, &["main"]);
    for (test, expected) in [
        ("TestParseLevel", "errors.Is(err, ErrEmpty)"),
        ("TestParseLevel", "High}"),
        ("TestUnlock", "tests := []struct"),
        ("TestMirror", "reflect.DeepEqual("),
        ("TestGreet", "stubStore{"),
        ("TestSize", "tempFile(t, "),
        ("TestIndex", "recover()"),
        ("TestShare", "recover()"),
        ("TestPrinter_Printf", "> value: "),
        ("TestBag_Merge", "bag.Merge(bag)"),
        ("TestGrowSquare", "Square{Side: 2}"),
        ("TestNewLimit", "*got.Most"),
        ("TestWiden", "\"wide\""),
        ("TestSetGreeting", "(t, &greeting)"),
        ("TestHello", "httptest.NewRecorder()"),
    ] {
        assert!(
            tests_of(&report, test).contains(expected),
            "{expected}\n{}",
            fixture.written(&report)
        );
    }
}

#[test]
fn private_functions_are_callable_on_request() {
    let Some(fixture) = module::copy("kinds") else { return };
    let listed =
        fixture.testwright(&["list", "--json", "-p", ".", "--only", "kinds.unu*"]).expect(0);
    let listing: Listing = serde_json::from_str(&listed.stdout).unwrap();
    let functions = listing.functions.iter().map(|function| &function.definition);
    let callable: Vec<_> = functions.map(|function| (&*function.path, function.callable)).collect();
    assert_eq!(callable, [("kinds.unused", true)]);
}

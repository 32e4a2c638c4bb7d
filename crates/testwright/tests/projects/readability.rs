//! What a test reads back, and what tests share.

use crate::fixture::Fixture;

#[test]
fn effects_are_read_back_and_set_up_and_helpers_stand_once() {
    let fixture = Fixture::copy("orders");
    let written = fixture.written(&fixture.generate_and_test(&["--without=laws"]));
    for shown in ["\"book(32)\"", "\"book(1)\"", "paid "] {
        assert!(written.contains(shown), "{shown}\n{written}");
    }
    assert!(!written.contains("Mutex {"), "{written}");
    assert_eq!(written.matches("struct SpyLedger").count(), 1, "{written}");
    assert!(fixture.read("tests/generated/main.rs").contains("struct SpyLedger"), "{written}");
    let freight = fixture.read("tests/generated/freight.rs");
    assert_eq!(freight.matches("weight_in_grams").count(), 1, "{freight}");
    assert_eq!(freight.matches("sample_shipment()").count(), 4, "{freight}");

    let values = |text: &str| text.rsplit_once("// testwright").unwrap().0.to_owned();
    fixture.replace("src/freight.rs", "+ 500", "+ 600");
    let report = fixture.generate_and_test(&["--update", "--without=laws"]);
    assert!(report.tests.iter().all(|test| test.rerecorded), "{:#?}", report.tests);
    let updated = fixture.read("tests/generated/freight.rs");
    assert_eq!(values(&updated), values(&freight).replace(", 50", ", 60"));

    fixture.replace("src/lib.rs", "pub fn charge", "pub fn _charge");
    fixture.replace("src/refunds.rs", "pub fn refund", "pub fn _refund");
    fixture.generate(&["--update", "--only=days"]);
    let root = fixture.read("tests/generated/main.rs");
    assert!(!root.contains("SpyLedger"), "{root}");
    assert!(!fixture.cargo(&["test", "--tests"]).stderr.contains("warning"));
}

//! `diff`.

use std::collections::BTreeMap;

use crate::project::{self, POM};

const FARES: &str = "src/main/java/fares/Fares.java";

const OPTIONAL: &str = "<dependencies><dependency><groupId>com.google.code.gson</groupId>\
    <artifactId>gson</artifactId><version>2.13.2</version><optional>true</optional></dependency>";

#[test]
fn a_change_shows_through_a_caller_across_a_signature_and_without_an_optional_jar() {
    let Some(fixture) = project::copy("revisions") else { return };
    fixture.write("pom.xml", POM.replace("<dependencies>", OPTIONAL));
    fixture.commit();
    fixture.replace(FARES, "zones > 3", "zones >= 3");
    fixture.replace(FARES, "int weeks, String holder", "String holder, long weeks");
    fixture.replace(FARES, "weeks * 900L", "weeks * 950L");
    fixture.replace(FARES, "name.toUpperCase", "new JsonPrimitive(name).getAsString().toUpperCase");
    fixture.replace("src/main/java/fares/Ticket.java", "transient ", "");
    fixture.replace(FARES, "zone(String text)", "zone(String text) throws NumberFormatException");
    let args = "diff HEAD --json --jobs 1 --without laws --executions 2000";
    let report = fixture.testwright(&Vec::from_iter(args.split(' '))).expect(1).report();
    let found = report
        .differences
        .iter()
        .map(|it| (&*it.function, it.feature_sets.first().unwrap().as_str()));
    let (all, bare) = ("with all dependencies", "without optional dependencies");
    let mut found = Vec::from_iter(found);
    found.reverse();
    assert_eq!(
        BTreeMap::from_iter(found),
        BTreeMap::from([
            ("Fares.single", all),
            ("Fares.season", all),
            ("Fares.upper", bare),
            ("Ticket.new", all)
        ]),
        "{report:#?}"
    );
}

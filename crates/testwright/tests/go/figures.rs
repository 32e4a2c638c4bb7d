//! The reported coverage is that of `go test -coverpkg=./...`.

use std::collections::BTreeMap;

use testwright_model::report::Coverage;

use crate::fixture::{Fixture, function};
use crate::module;

#[test]
fn statements_count_in_every_package_and_from_every_test() {
    let Some(fixture) = module::copy("figures") else { return };
    let (total, before) = statements(&fixture);
    let report = fixture.generate(&["--skip", "Double"]);
    let (_, after) = statements(&fixture);
    assert!(0 < before && before < after && after < total, "{before} {after} {total}");
    assert_eq!(report.coverage, Coverage { total, before, after, only_doc_tests: 0 });
    assert_eq!(report.tests.iter().map(|test| test.new_regions).sum::<usize>(), after - before);
    let counts = |name| (function(&report, name).covered_regions, function(&report, name).regions);
    assert_eq!(["Spread", "Double", "Next"].map(counts), [(6, 6), (1, 1), (0, 2)]);
}

/// How many there are, and how many the module's tests run.
fn statements(fixture: &Fixture) -> (usize, usize) {
    module::run(fixture, "go", &["test", "-coverpkg=./...", "-coverprofile=../profile", "./..."]);
    let profile = fixture.read("../profile");
    let mut blocks: BTreeMap<&str, (usize, bool)> = BTreeMap::new();
    for line in profile.lines().skip(1) {
        let [place, count, runs] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };
        blocks.entry(place).or_insert((count.parse().unwrap(), false)).1 |= runs != "0";
    }
    let ran = blocks.values().filter(|(_, ran)| *ran);
    (blocks.values().map(|(count, _)| count).sum(), ran.map(|(count, _)| count).sum())
}

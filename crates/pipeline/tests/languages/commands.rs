//! The commands, on the toy language.

use std::fs;
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;
use testwright_model::report::Report;
use testwright_pipeline::{
    Error, LawOptions, Observer, Opener, Settings, generate, laws, template,
};

use crate::toy;

const SHOP: &str =
    "fee(x) = x > 1000 ? 900 : 400\ncap(x) = x > 100 ? 100 : x\ntax(x) = x > 50 ? 19 : 7\n";

struct Shop(TempDir);

impl Shop {
    fn new(source: &str) -> Self {
        let shop = Self(tempfile::tempdir().unwrap());
        fs::write(shop.0.path().join("shop.toy"), source).unwrap();
        shop
    }

    fn run(
        &self,
        update: bool,
        command: fn(&Settings, Observer) -> Result<Report, Error>,
    ) -> Report {
        let settings = Settings {
            path: self.0.path().to_owned(),
            opener: Some(Opener(toy::open)),
            executions: 5000.try_into().ok(),
            jobs: 1.try_into().ok(),
            // Nothing but the toy's own interpreter runs.
            unconfined: true,
            update,
            ..Settings::default()
        };
        command(&settings, Observer { on_event: &|_| {}, interrupted: &AtomicBool::new(false) })
            .unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{}", self.read(file));
        fs::write(self.0.path().join(file), self.read(file).replace(old, new)).unwrap();
    }
}

#[test]
fn the_toy_fits_in_500_lines() {
    assert!(include_str!("toy.rs").lines().count() < 500);
}

#[test]
fn generate_covers_it_and_update_follows_it_around_an_edit() {
    let shop = Shop::new(SHOP);
    let first = shop.run(false, generate);
    assert_eq!((first.coverage.after, first.coverage.total), (6, 6), "{first:#?}");
    assert_eq!(shop.run(false, generate).files, []);

    shop.replace("generated.test", ") == 19\n", ") == 19\n    // Mine.\n");
    for (old, new) in [("900", "950"), ("19", "21"), ("cap(", "limit(")] {
        shop.replace("shop.toy", old, new);
    }
    let stale = shop.run(false, generate).stale_tests.join("\n");
    assert!(
        stale.contains("it fails: fee(") && stale.contains("there is no function cap"),
        "{stale}"
    );

    let before = shop.read("generated.test");
    let updated = shop.run(true, generate);
    let [left] = &updated.stale_tests[..] else { panic!("{updated:#?}") };
    assert!(left.contains("tax") && left.contains("(edited"), "{left}");
    let after = shop.read("generated.test");
    let recorded = before.lines().find(|line| line.ends_with("== 900")).unwrap();
    assert!(after.contains(&recorded.replace("== 900", "== 950")), "{after}");
    assert!(after.contains(") == 19\n    // Mine.\n") && !after.contains("cap("), "{after}");
}

#[test]
fn a_failing_case_is_dropped_and_the_others_of_its_test_stay() {
    let shop = Shop::new("mode(x) = x > 10 ? tested : 5\n");
    let report = shop.run(false, generate);
    let [dropped] = &report.dropped_tests[..] else { panic!("{report:#?}") };
    assert!(
        dropped.name.starts_with("a part of mode") && dropped.reason.ends_with("== 0"),
        "{dropped:?}"
    );
    let written = shop.read("generated.test");
    assert!(written.contains("== 5") && !written.contains("== 0"), "{written}");
}

#[test]
fn template_keeps_only_an_example_that_passes() {
    let shop = Shop::new("fee(x) = x > 1000 ? 900 : 400\nmode(x) = x > 10 ? tested : tested\n");
    let report = shop.run(false, template);
    let [fee, mode] = &report.tests[..] else { panic!("{report:#?}") };
    assert!(
        fee.source.starts_with("func fee_cases() {\n    skip\n    result = fee("),
        "{}",
        fee.source
    );
    assert_eq!(mode.source, "func mode_cases() {\n    skip\n}");
    assert_eq!(shop.run(false, template).files, []);
}

#[test]
fn laws_are_stated_in_it() {
    let report = Shop::new(SHOP)
        .run(false, |settings, observer| laws(settings, &LawOptions::default(), observer));
    let statements = Vec::from_iter(report.laws.iter().map(|law| &*law.statement));
    assert!(statements.contains(&"cap(cap(x)) == cap(x)"), "{statements:#?}");
}

#[test]
fn overloads_are_told_apart() {
    let shop = Shop::new("cap(x) = x > 100 ? 100 : x\ncap'(x) = x > 50 ? 50 : x\n");
    let report =
        shop.run(false, |settings, observer| laws(settings, &LawOptions::default(), observer));
    for statement in ["cap(cap(x)) == cap(x)", "cap'(cap'(x)) == cap'(x)"] {
        assert!(report.laws.iter().any(|law| law.statement == statement), "{:#?}", report.laws);
    }
    assert_eq!(shop.run(false, generate).coverage.after, 4);
}

//! Snapshots of rendered files. Each must also read back as the programs that it was made from.

use std::collections::BTreeSet;

use testwright_author::{Author, Register};
use testwright_model::{Arg, Case, Value};

use super::shop::{Shop, float, number, text};
use testwright_target_rust::render::{self, Printer, Site, Style};
use testwright_target_rust::suite::{programs, split};

const CURRENT: Style = Style { edition: 2021, rust_version: None };
const UNCHECKED: Value = Value::Unknown;

/// Layout is rustfmt's business, so spaces and trailing commas are not compared.
#[track_caller]
fn check(shop: &Shop, style: Style, cases: &[Case], expected: &str) {
    let (printer, numbered) =
        (Printer { catalog: &shop.0, style }, Vec::from_iter((0..).zip(cases)));
    let tests = Author::new(&printer).tests(
        &numbered,
        testwright_author::Packing::Tight,
        &mut Register::default(),
    );
    let drafts: Vec<_> = tests.iter().map(|test| printer.draft(test)).collect();
    let site = Site {
        shared: Default::default(),
        crate_name: "shop".into(),
        edition: style.edition,
        inside: false,
        no_std: false,
        taken: BTreeSet::new(),
    };
    let file = render::file(&shop.0, &Vec::from_iter(&drafts), &site);
    let supports = file.supports.into_iter().map(|(_, text)| text);
    let source =
        Vec::from_iter(file.imports.into_iter().chain(supports).chain(file.tests)).join("\n");
    let squeezed = |text: &str| String::from_iter(text.split_whitespace()).replace(",]", "]");
    assert!(squeezed(&source) == squeezed(expected), "it renders as:\n{source}");

    let file = split(&source).unwrap();
    for draft in drafts {
        let read = BTreeSet::from_iter(programs(&shop.0, &file, &draft.name).unwrap());
        let written = draft.cases.iter().map(|at| cases[*at].program.clone());
        assert_eq!(read, written.collect(), "{}", draft.name);
    }
}

fn parsed(input: &str) -> [Arg; 1] {
    [Arg::Literal(text(input))]
}

#[test]
fn only_the_first_row_of_a_table_states_types() {
    let shop = Shop::new();
    let widths = [(0, 1), (10, 2), (u32::MAX, 10), (100, 3)]
        .map(|(input, width)| shop.simple("width_32", number(input), number(width)));
    let sums = [&b""[..], b"ab", &[1, 2]]
        .map(|bytes| shop.simple("checksum", Value::Bytes(bytes.into()), number(0)));
    let expected = r#"
        use shop::{checksum, width};
        #[test]
        fn width_32_examples() {
            for (number, expected) in [(0u32, 1), (10, 2), (100, 3), (u32::MAX, 10)] {
                assert_eq!(width(number), expected);
            }
        }
        #[test]
        fn checksum_returns_zero() {
            for bytes in [&b""[..], b"ab", &[1, 2]] {
                assert_eq!(checksum(bytes), 0, "{bytes:?}");
            }
        }"#;
    check(&shop, CURRENT, &[&widths[..], &sums].concat(), expected);
}

#[test]
fn tables_keep_to_an_old_compiler() {
    let shop = Shop::new();
    let cases = [1, 2, u32::MAX].map(|grams| shop.simple("price", number(grams), number(5)));
    let expected = r#"
        use shop::price;
        #[test]
        fn price_examples() {
            for grams in vec![1, 2, u32::max_value()] {
                assert_eq!(price(grams), 5, "{:?}", grams);
            }
        }"#;
    check(&shop, Style { edition: 2018, rust_version: Some((1, 31)) }, &cases, expected);
}

#[test]
fn floats_get_a_tolerance() {
    let shop = Shop::new();
    let root = |input: f64| shop.simple("root", float(input), float(input.sqrt()));
    let expected = "
        use shop::root;
        #[test]
        fn root_examples() {
            assert!((root(1000000.0) - 1000.0).abs() < 1e-6);
            assert!(root(0.0).abs() < 1e-9);
            assert!(root(-1.0).is_nan());
            assert_eq!(root(f64::INFINITY), f64::INFINITY);
        }";
    check(&shop, CURRENT, &[1e6, 0.0, -1.0, f64::INFINITY].map(root), expected);
    let expected = r#"
        use shop::root;
        #[test]
        fn root_examples() {
            for (number, expected) in [(1.0, 1.0), (0.25, 0.5), (4.0, 2.0)] {
                assert!((root(number) / expected - 1.0).abs() < 1e-9, "{number:?}");
            }
        }"#;
    check(&shop, CURRENT, &[1.0, 4.0, 0.25].map(root), expected);
}

#[test]
fn a_documented_panic_is_expected_by_its_message() {
    let shop = Shop::new();
    let panic = Some(testwright_model::Panic::new("capacity must not be zero", ""));
    let case = Case { panic, ..shop.simple("queue_with_capacity", number(0), UNCHECKED) };
    let expected = r#"
        use shop::Queue;
        #[test]
        #[should_panic(expected = "capacity must not be zero")]
        fn queue_with_capacity_panics_when_capacity_is_zero() {
            Queue::with_capacity(0);
        }"#;
    check(&shop, CURRENT, &[case], expected);
}

#[test]
fn values_and_errors_are_unwrapped() {
    let shop = Shop::new();
    let unknown_unit = Value::Variant(1, vec![Value::Variant(1, Vec::new())]);
    let cases = [
        shop.case(&[
            ("parse", &parsed("2kg"), UNCHECKED),
            ("grams", &[Arg::Value(0)], number(2000)),
        ]),
        shop.case(&[
            ("parse", &parsed("2kx"), unknown_unit),
            ("Text", &[Arg::Error(0)], text("unknown unit")),
        ]),
    ];
    let expected = r#"
        use shop::{ParseError, Weight};
        #[test]
        fn parse_accepts_valid_input() {
            assert_eq!("2kg".parse::<Weight>().unwrap().grams(), 2000);
        }
        #[test]
        fn parse_fails_with_unknown_unit() {
            let error = "2kx".parse::<Weight>().unwrap_err();
            assert_eq!(error, ParseError::UnknownUnit);
            assert_eq!(error.to_string(), "unknown unit");
        }"#;
    check(&shop, CURRENT, &cases, expected);
}

#[test]
fn a_changed_value_gets_a_variable() {
    let shop = Shop::new();
    let push = [Arg::Value(0), Arg::Literal(number(7))];
    let case = shop.case(&[
        ("queue_with_capacity", &[Arg::Literal(number(1))], UNCHECKED),
        ("push", &push, UNCHECKED),
        ("push", &push, number(14)),
    ]);
    let expected = "
        use shop::Queue;
        #[test]
        fn push_after_push() {
            let mut queue = Queue::with_capacity(1);
            queue.push(7);
            assert_eq!(queue.push(7), 14);
        }";
    check(&shop, CURRENT, &[case], expected);
}

#[test]
fn a_stub_is_printed_and_takes_a_column_in_shorthand() {
    let shop = Shop::new();
    let cases = [0, 1, 2].map(|reading| {
        let stub = [Arg::Literal(number(reading))];
        shop.case(&[("Stub", &stub, UNCHECKED), ("weigh", &[Arg::Value(0)], number(reading * 2))])
    });
    let expected = "
        use shop::{Scale, weigh};
        struct StubScale { reading: u32 }
        impl Scale for StubScale {}
        #[test]
        fn weigh_examples() {
            for (reading, expected) in [(0, 0), (1, 2), (2, 4)] {
                assert_eq!(weigh(&StubScale { reading }), expected);
            }
        }";
    check(&shop, CURRENT, &cases, expected);
}

#[test]
fn helpers_name_their_verdicts() {
    let shop = Shop::new();
    let (one, two) = (parsed("1g"), parsed("2g"));
    let cases = [
        shop.case(&[
            ("parse", &one, UNCHECKED),
            ("parse", &two, UNCHECKED),
            ("weight_hash", &[Arg::Value(0), Arg::Value(1)], Value::Bool(false)),
        ]),
        shop.case(&[
            ("parse", &one, UNCHECKED),
            ("weight_display", &[Arg::Value(0)], Value::Bool(true)),
        ]),
    ];
    let expected = r#"
        use shop::Weight;
        fn hash_of() {}
        fn propagates_write_errors() {}
        #[test]
        fn weight_hash_differs_with_another_weight() {
            let weight = "1g".parse::<Weight>().unwrap();
            let other = "2g".parse::<Weight>().unwrap();
            assert_ne!(hash_of(&weight), hash_of(&other));
        }
        #[test]
        fn weight_display_propagates_write_errors() {
            assert!(propagates_write_errors(&"1g".parse::<Weight>().unwrap()));
        }"#;
    check(&shop, CURRENT, &cases, expected);
}

#[test]
fn of_two_namesakes_one_is_imported() {
    let shop = Shop::new();
    let cases = ["old_price", "price"].map(|label| shop.simple(label, number(1), number(5)));
    let expected = "
        use shop::price;
        #[test]
        fn old_price_examples() {
            assert_eq!(shop::old::price(1), 5);
        }
        #[test]
        fn price_examples() {
            assert_eq!(price(1), 5);
        }";
    check(&shop, CURRENT, &cases, expected);
}

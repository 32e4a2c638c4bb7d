//! Generated tests are read back into the calls that they make.

use testwright_author::Author;
use testwright_target_rust::{api, render, suite};

use super::sample::Sample;

const LIBRARY: &str = r#"
#[derive(Debug, PartialEq, Clone, Copy)]
pub enum Size { Small, Exact(i32) }
#[derive(Debug, PartialEq)]
pub struct Bag(Vec<Size>);
impl Bag {
    pub fn open(name: &str) -> Result<Self, String> { if name.is_empty() { Err(name.into()) } else { Ok(Self(vec![])) } }
    pub fn put(&mut self, size: Size) { self.0.push(size) }
    pub fn take(&mut self) -> Option<Size> { self.0.pop() }
}
pub fn mean(values: &[f64], bytes: Vec<u8>, limit: Option<u64>) -> f64 { values[0] + (bytes.len() as u64 + limit.unwrap_or(0)) as f64 }
"#;

const TESTS: &str = r#"
use shop::{Bag, Size, mean};

fn full_bag() -> Bag {
    let mut bag = Bag::open("full").unwrap();
    bag.put(Size::Small);
    bag
}

#[test]
fn cases() {
    let mut bag = Bag::open("a").unwrap();
    bag.put(Size::Exact(i32::MIN + 1));
    assert_eq!(bag.take(), Some(Size::Small));

    let mut bag = Bag::open("b").unwrap();
    assert_eq!(bag.gone(), 1);

    assert!((mean(&[-1.5; 4], b"ab".to_vec(), Some(10_000)) - 2.0).abs() < 1e-9);
    assert!(matches!(Bag::open(""), Err(ref found) if found == "x"));

    let mut bag = full_bag();
    assert_eq!(bag.take(), None);
}
"#;

#[test]
fn finds_each_case_that_can_still_run() {
    let sample = Sample::new(&[("src/lib.rs", LIBRARY)]);
    let catalog = api::read(&sample.unit(), &api::Options { private: false }).unwrap();

    let programs = suite::programs(&catalog, &suite::split(TESTS).unwrap(), "cases").unwrap();

    let printer = render::Printer { catalog: &catalog, style: Default::default() };
    let draft = |program| printer.draft(&Author::new(&printer).reproducer(program));
    let printed: Vec<_> =
        programs.iter().map(|program| render::snippet(&catalog, &draft(program), "shop")).collect();
    let expected = [
        "Bag::open(\"a\").unwrap();\nbag.put(Size::Exact(i32::MIN + 1));\nbag.take();",
        "mean(&[-1.5; 4], b\"ab\".to_vec(), Some(10_000));",
        "Bag::open(\"\");",
        "Bag::open(\"full\").unwrap();\nbag.put(Size::Small);\nbag.take();",
    ];
    assert_eq!(printed.len(), expected.len(), "{printed:#?}");
    for (printed, expected) in printed.iter().zip(expected) {
        assert!(printed.ends_with(expected), "{printed}");
    }
}

//! Living with a suite: measuring it, adding to it, and updating it.

use testwright_model::ScopeId;
use testwright_suite::Draft;

use super::sample::{self, Sample, add, draft, kept, lines, scopes};

const FUNCTIONS: &str = "pub fn a() -> u8 { 1 }
pub fn b() -> u8 { 2 }
pub fn c() -> u8 { 3 }
pub fn d() -> u8 { 4 }
";

#[test]
fn measures_what_it_can_of_a_troubled_suite() {
    let library = format!("{FUNCTIONS}#[test] fn inner() {{ assert_eq!(a(), 0); }}\n");
    let sample = Sample::new(&[
        ("src/lib.rs", &library),
        ("src/main.rs", "fn main() { shop::c(); }\n"),
        ("tests/broken.rs", "#[test] fn broken() { shop::d(1); }"),
        (
            "tests/crash.rs",
            "#[test] fn crash() { std::process::abort() } #[test] fn z() { shop::b(); }",
        ),
        (
            "tests/cli.rs",
            "#[test] fn cli() { std::process::Command::new(env!(\"CARGO_BIN_EXE_shop\")).status().unwrap(); }",
        ),
    ]);
    let existing = sample::existing(&sample.unit(), false);
    assert_eq!(lines(&existing.covered, "src/lib.rs"), [1, 2, 3, 5]);
    assert_eq!(lines(&existing.covered, "src/main.rs"), [1]);
    assert_eq!(existing.failing, ["crash", "inner"]);
    assert!(existing.notes[0].contains("tests/broken.rs"), "{:?}", existing.notes);

    sample.replace("tests/broken.rs", "d(1)", "d()");
    let existing = sample::existing(&sample.unit(), false);
    assert_eq!(lines(&existing.covered, "src/lib.rs"), [1, 2, 3, 4, 5]);
}

#[test]
fn counts_tests_that_need_a_shared_library_of_the_build_script() {
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let arguments = ["-shared", "-fPIC", "one.c", "-o", &format!("{out}/libone.so")];
        assert!(std::process::Command::new("cc").args(arguments).status().unwrap().success());
        println!("cargo:rustc-link-search=native={out}\ncargo:rustc-link-lib=dylib=one");
    }"#;
    let library = "extern \"C\" { fn one() -> i32; }\npub fn a() -> i32 { unsafe { one() } }\n";
    let sample = Sample::new(&[
        ("build.rs", script),
        ("one.c", "int one(void) { return 1; }"),
        ("src/lib.rs", library),
        ("tests/t.rs", "#[test] fn t() { assert_eq!(shop::a(), 1); }"),
    ]);
    let existing = sample::existing(&sample.unit(), false);
    assert_eq!((lines(&existing.covered, "src/lib.rs"), existing.failing), (vec![2], vec![]));
}

#[test]
fn runs_an_unchanged_suite_once() {
    let test = r#"#[test] fn t() { std::fs::write("ran", shop::a().to_string()).unwrap(); }"#;
    let sample = Sample::new(&[("src/lib.rs", FUNCTIONS), ("tests/t.rs", test)]);
    let first = sample::existing(&sample.unit(), false);
    std::fs::remove_file(sample.path("ran")).unwrap();
    assert_eq!(sample::existing(&sample.unit(), false).covered, first.covered);
    assert!(!sample.path("ran").exists());
}

#[test]
fn adds_and_updates_without_losing_edits() {
    const FILE: &str = "tests/generated/root.rs";
    let sample = Sample::new(&[("src/lib.rs", FUNCTIONS)]);
    let test = |name: &str, value: u8| {
        draft(&format!("{name}_works"), &format!("assert_eq!(«crate::{name}»(), {value});"))
    };
    let catalog = scopes(&[("", "src/lib.rs")]);
    let inside = Draft { scope: ScopeId(1), ..test("c", 3) };
    let drafts = vec![test("a", 1), test("b", 2), test("c", 3), inside];
    add(&sample.unit(), &catalog, &[], drafts.clone());
    assert_eq!(add(&sample.unit(), &catalog, &[], drafts).changes, []);

    sample.replace(FILE, "assert_eq!(b(), 2);", "assert_eq!(b(),   2); // Checked.");
    sample.write(FILE, &sample.read(FILE).replace('\n', "\r\n"));
    let namesake = Draft { name: "a_works".into(), ..test("d", 4) };
    assert_eq!(kept(&add(&sample.unit(), &catalog, &[], vec![namesake])), ["a_works_2"]);

    sample.replace("src/lib.rs", "{ 1 }", "{ 10 }");
    sample.replace("src/lib.rs", "{ 2 }", "{ 20 }");
    sample.replace("src/lib.rs", "pub fn c() -> u8 { 3 }", "");
    let unit = sample.unit();
    let existing = sample::existing(&unit, true);
    let stale: Vec<_> = existing.stale.iter().map(|test| (&*test.name, test.edited)).collect();
    assert_eq!(
        stale,
        [("c_works", false), ("a_works", false), ("b_works", true), ("c_works", false)]
    );
    assert_eq!(lines(&existing.covered, "src/lib.rs"), [2, 4]);

    add(&unit, &catalog, &existing.stale, vec![test("a", 10)]);
    let text = sample.read(FILE);
    assert!(text.contains("assert_eq!(b(),   2); // Checked.\r\n"), "{text}");
    assert!(text.find("assert_eq!(a(), 10);").unwrap() < text.find("b_works").unwrap(), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert!(sample.cargo("test --tests -- --skip b_works").contains("2 passed"));
}

//! Which tests verification keeps, and why it drops the others.

use testwright_suite::Draft;

use super::sample::{MANIFEST, Sample, add, draft, kept, lines, scopes, verify};

const MISBEHAVING: &str = r#"
use std::sync::atomic::{AtomicU8, Ordering};
pub fn one() -> u8 { 1 }
#[deprecated] pub fn old() -> u8 { 2 }
pub fn checked() -> bool { cfg!(debug_assertions) }
pub fn ticket() -> u8 { static NEXT: AtomicU8 = AtomicU8::new(0); NEXT.fetch_add(1, Ordering::SeqCst) }
pub fn days() -> u64 { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400 }
pub fn zone() -> bool { std::env::var("TZ").is_ok() }
pub fn at_home() -> bool { std::path::Path::new("Cargo.toml").exists() }
pub fn save(path: &str) -> bool { std::fs::write(path, "x").is_ok() }
pub fn quit() -> u8 { std::process::exit(0) }
pub fn wait() -> u8 { loop { std::thread::park() } }
pub fn large<const N: usize>() -> usize { const { assert!(N > 1) }; N }
pub trait Unneeded {}
"#;

#[test]
fn drops_each_bad_test_alone_with_its_cause() {
    let manifest = format!("{MANIFEST}[lints.clippy]\nbool_assert_comparison = \"forbid\"\n");
    let sample = Sample::new(&[("Cargo.toml", &manifest), ("src/lib.rs", MISBEHAVING)]);
    let today = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400;
    let date = format!("assert!(«crate::days»() < {});", today + 2);
    let bad = [
        ("mistyped", "assert_eq!(«crate::one»(), \"1\");", "does not compile"),
        ("unresolved", "assert_eq!(«crate::none»(), 1);", "does not compile"),
        ("instantiated", "assert_eq!(«crate::large»::<1>(), 1);", "does not compile"),
        ("forbidden", "assert_eq!(«crate::one»() > 0, true);", "does not compile"),
        ("wrong", "assert_eq!(«crate::one»(), 7);", "folder: assertion"),
        ("debug_only", "assert!(«crate::checked»());", "release"),
        ("dated", &date, "surroundings"),
        ("zoned", "assert!(!«crate::zone»());", "surroundings"),
        ("placed", "assert!(«crate::at_home»());", "tries to read"),
        (
            "far",
            "assert!(std::env::temp_dir().starts_with(env!(\"CARGO_MANIFEST_DIR\")));",
            "alone",
        ),
        ("writes", "«crate::save»(\"canary\"); assert_eq!(«crate::one»(), 1);", "tries to write"),
        ("quits", "assert_eq!(«crate::quit»(), 0);", "exited with status 0"),
        ("hangs", "assert_eq!(«crate::wait»(), 0);", "hangs"),
        (
            "ticket_a",
            "assert_eq!(«crate::ticket»(), 0);",
            "makes ticket_b fail when run with the other",
        ),
    ];
    let mut drafts = vec![
        Draft {
            imports: vec!["crate::Unneeded".into()],
            ..draft("good", "assert_eq!(«crate::one»(), 1);")
        },
        draft("deprecated", "assert_eq!(«crate::old»(), 2);"),
        draft("ticket_b", "assert!(«crate::ticket»() < 1);"),
    ];
    drafts.extend(bad.iter().map(|(name, body, _)| draft(name, body)));

    let verified = add(&sample.unit(), &scopes(&[]), &[], drafts);

    assert_eq!(kept(&verified), ["good", "deprecated", "ticket_b"], "{:#?}", verified.dropped);
    for (name, _, cause) in bad {
        let (dropped, _) = verified.dropped.iter().find(|(test, _)| test.name == name).unwrap();
        assert!(dropped.reason.contains(cause), "{name}: {}", dropped.reason);
    }
    assert_eq!(lines(&verified.passed[0].covered, "src/lib.rs"), [3]);
    assert!(!sample.path("canary").exists());
    assert!(sample.cargo("test --test generated").contains("3 passed"));

    // A test that would break an earlier one is not added either.
    let intruder = draft("a_ticket", "assert!(«crate::ticket»() < 9);");
    let verified = add(&sample.unit(), &scopes(&[]), &[], vec![intruder]);
    assert_eq!((verified.passed.len(), verified.changes.len()), (0, 0));
}

#[test]
fn keeps_only_tests_that_add_wanted_regions() {
    let sample = Sample::new(&[("src/lib.rs", "pub fn a() -> u8 { 1 }\npub fn b() -> u8 { 2 }\n")]);
    let (unit, catalog) = (sample.unit(), scopes(&[]));
    let drafts = vec![
        draft("first", "assert_eq!(«crate::a»(), 1);"),
        draft("again", "assert_ne!(«crate::a»(), 2);"),
        draft("unwanted", "assert_eq!(«crate::b»(), 2);"),
    ];
    let wanted = verify(&unit, &catalog, &[], None, drafts[..1].to_vec()).passed.remove(0).covered;

    let verified = verify(&unit, &catalog, &[], Some(&wanted), drafts);

    assert_eq!(kept(&verified), ["first"]);
    assert_eq!(verified.passed[0].covered, wanted);
    assert_eq!(Vec::from_iter(verified.dropped.iter().map(|(test, _)| &test.name)), ["unwanted"]);
    assert!(!verified.changes[0].after.contains("b("), "{}", verified.changes[0].after);
    assert!(!sample.path("tests").exists());
}

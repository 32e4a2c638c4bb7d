//! What compiles, what is refused, and where private code is called from.

use testwright_model::{Arg, Detail, End, Value};

use super::fixture::{Fixture, number, run, start};

const ROOT: &str = "#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]
//! A library.
mod outer { mod inner; }
/// Not the prelude's.
pub struct Option;
/// Has a size.
pub trait Size { /** The size. */ fn size(&self) -> u64; }
/// Twice the size.
pub fn twice<T: Size>(value: &T) -> u64 { value.size() * 2 }
/// Fails only when instantiated.
pub fn never<T>() -> u64 { const { assert!(core::mem::size_of::<T>() == 3) }; 0 }
";

const INNER: &str = "#![allow(dead_code)]
struct String(u64);
fn halve<T: ::Size>(value: &T) -> String {
    assert!(value.size() % 2 == 0);
    String(value.size() / 2)
} // no final newline";

#[test]
fn calls_private_code_and_drops_only_what_is_refused() {
    let sources = [("src/lib.rs", ROOT), ("src/outer/inner.rs", INNER)];
    let mut subject = Fixture::new("[profile.dev]\npanic = \"abort\"", &sources);
    let stub =
        "struct Stub(u64);\nimpl «crate::Size» for Stub { fn size(&self) -> u64 { self.0 } }";
    subject.support("Stub", stub);
    subject.support("Broken", "struct Broken(«nowhere::Thing»);");
    subject.opaque("«self::Stub»");
    subject.variants("«crate::Option»", &[("«crate::Option»::Missing", &[])]);
    subject.function("stub", "«self::Stub»($0)", &["u64"], "«self::Stub»");
    subject.function("twice", "«crate::twice»(&$0)", &["ref «self::Stub»"], "u64");
    subject.function("mistyped", "«crate::twice»(&$0)", &["u64"], "u64");
    subject.function("malformed", "«crate::twice»((", &[], "u64");
    subject.function("unsupported", "«std::mem::size_of»::<«self::Broken»>() as u64", &[], "u64");
    subject.function("never", "«crate::never»::<u8>()", &[], "u64");
    subject.function("same", "$0", &["«crate::Option»"], "«crate::Option»");
    subject.enter_scope("outer::inner", "src/outer/inner.rs");
    subject
        .support("half_of", "fn half_of(half: &«crate::outer::inner::String») -> u64 { half.0 }");
    subject.opaque("«crate::outer::inner::String»");
    let halve = "«crate::outer::inner::halve»(&$0)";
    subject.function("halve", halve, &["ref «self::Stub»"], "«crate::outer::inner::String»");
    let show = "format!(\"{:?}\", vec![«self::half_of»(&$0)])";
    subject.function("show", show, &["ref «crate::outer::inner::String»"], "String");
    subject.function("moved", "{ let x = $0; drop(x); x }", &["String"], "String");
    let before = subject.catalog.clone();
    let built = subject.build();

    let refused = |subject: &Fixture| -> Vec<String> {
        let items = subject.catalog.api.items.iter().filter(|item| item.uncallable.is_some());
        items.map(|item| item.name.clone()).collect()
    };
    let api = &subject.catalog.api;
    assert_eq!(
        refused(&subject),
        ["mistyped", "malformed", "unsupported", "never", "moved"],
        "{:#?}",
        api.items
    );
    assert_eq!(api.usable_functions().count(), 5);
    assert!(api.items[2].uncallable.as_ref().unwrap().detail.contains("u64: Size"));
    assert!(!api[subject.ty("«crate::Option»")].literal);

    let mut harness = start(&built);
    let calls = |size| {
        let (stub, half) = ([Arg::Value(0)], [Arg::Value(2)]);
        subject.program(&[
            ("stub", &[number(size)]),
            ("twice", &stub),
            ("halve", &stub),
            ("show", &half),
        ])
    };
    let outcome = run(&mut *harness, calls(6), Detail::Values);
    assert_eq!(outcome.calls[1].result, Value::Unsigned(12));
    assert_eq!(outcome.calls[3].result, Value::Text("[3]".to_owned()));
    let mut files: Vec<_> =
        outcome.regions.iter().map(|id| &built.regions[id.index()].file).collect();
    files.dedup();
    assert_eq!(files, ["src/lib.rs", "src/outer/inner.rs"]);
    assert!(built.regions.iter().any(|span| span.line == 13), "uncalled functions count too");
    let End::Panicked(panic) = run(&mut *harness, calls(7), Detail::Regions).end else {
        panic!("an odd size does not panic");
    };
    assert_eq!(panic.origin, "src/outer/inner.rs:4");

    let executable = &built.image.executable;
    let (stamp, first) = (crate::project::files::stamp(executable), refused(&subject));
    subject.catalog = before;
    assert_eq!(subject.build().regions, built.regions);
    assert_eq!((crate::project::files::stamp(executable), refused(&subject)), (stamp, first));
}

#[test]
fn finds_what_the_linker_refuses_in_a_binary() {
    let main = "unsafe extern \"C\" { safe fn absent() -> u64; }
        #[inline] fn foreign() -> u64 { absent() }
        fn next(number: u64) -> u64 { number + 1 }
        fn main() { next(1); }";
    let mut subject = Fixture::new("edition = \"2024\"", &[("src/main.rs", main)]);
    subject.enter_scope("", "src/main.rs");
    subject.function("foreign", "«crate::foreign»()", &[], "u64");
    subject.function("next", "«crate::next»($0)", &["u64"], "u64");
    let mut harness = start(&subject.build());

    assert!(subject.catalog.api.items[0].uncallable.as_ref().unwrap().detail.contains("linking"));
    let outcome = run(&mut *harness, subject.program(&[("next", &[number(1)])]), Detail::Values);
    assert_eq!(outcome.calls[0].result, Value::Unsigned(2));
}

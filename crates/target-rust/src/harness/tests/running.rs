//! The specimen of the conformance suite, and on it what only Rust has.

use std::sync::LazyLock;

use testwright_model::*;

use super::conformance::Specimen;
use super::fixture::{Fixture, number, run, start, text};
use crate::catalog::ListKind;
use crate::harness::Built;

const PARSED: &str = "Result<u64, String>";
const MAP: &str = "«std::collections::HashMap»<i8, String>";
const MIXED: &str = "(&[u8], [f32; 2], &[Option<char>], bool)";

pub static SUBJECT: LazyLock<(Fixture, Built)> = LazyLock::new(|| {
    let sources = [("src/lib.rs", include_str!("subject.rs.in"))];
    let mut subject = Fixture::new("edition = \"2021\"", &sources);
    subject.variants(PARSED, &[("Ok($0)", &["u64"]), ("Err($0)", &["String"])]);
    subject.variants("Option<char>", &[("None", &[]), ("Some($0)", &["char"])]);
    subject.variants("(i8, String)", &[("($0, $1)", &["i8", "String"])]);
    subject.list("Vec<String>", "String", None, ListKind::Sequence);
    subject.list(MAP, "(i8, String)", None, ListKind::Map { ordered: false });
    subject.list("Vec<u8>", "u8", None, ListKind::Sequence);
    subject.list("&[u8]", "u8", None, ListKind::Slice);
    subject.list("[f32; 2]", "f32", Some(2), ListKind::Sequence);
    subject.list("&[Option<char>]", "Option<char>", None, ListKind::Slice);
    subject.variants(
        MIXED,
        &[("($0, $1, $2, $3)", &["&[u8]", "[f32; 2]", "&[Option<char>]", "bool"])],
    );
    let reference = Shape::Reference { target: subject.ty("String"), exclusive: true };
    subject.add_type("&mut String", reference, crate::catalog::Form::Reference);
    subject.opaque("«crate::Bomb»");
    subject.opaque("impl Drop");

    subject.function("parse", "«crate::parse»($0)", &["&str"], PARSED);
    subject.function("guess", "«crate::guess»($0)", &["u64"], "bool");
    subject.function("divide", "«crate::divide»($0)", &["u64"], "u64");
    subject.function("tracked", "«crate::tracked»()", &[], "()");
    subject.function("bomb", "«crate::Bomb»", &[], "«crate::Bomb»");
    subject.function("unnamed bomb", "«crate::Bomb»", &[], "impl Drop");
    subject.function("surroundings", "«crate::surroundings»()", &[], "Vec<String>");
    subject.function("misbehave", "«crate::misbehave»($0)", &["&str"], "()");
    subject.function("describe", "$0", &["String"], "String");
    subject.function("blank", "$0.fill(0)", &["mut Vec<u8>"], "()");
    subject.function("repeat", "\"a\".repeat($0 as usize)", &["u64"], "String");
    let echoes = [
        ("flag", "bool"),
        ("char", "char"),
        ("floats", "[f32; 2]"),
        ("bytes", "Vec<u8>"),
        ("map", MAP),
    ];
    for (name, ty) in echoes {
        subject.function(&format!("echo_{name}"), "$0", &[ty], ty);
    }
    subject.function("mixed", "$0", &[MIXED], MIXED);
    subject.function("borrow", "&mut $0", &["mut String"], "&mut String");
    subject.function("pop", "$0.pop()", &["mut String"], "Option<char>");
    let built = subject.build();
    assert!(subject.catalog.api.functions.iter().all(|function| function.usable));
    (subject, built)
});

pub fn specimen() -> Option<Specimen> {
    let (subject, built) = &*SUBJECT;
    Some(Specimen {
        folder: built.image.unit.package_root.clone(),
        file: "src/lib.rs",
        api: subject.catalog.api.clone(),
        regions: built.regions.clone(),
        start: Box::new(|| start(built)),
        throws: false,
    })
}

fn program(calls: &[(&str, &[Arg])]) -> Program {
    SUBJECT.0.program(calls)
}

fn once(calls: &[(&str, &[Arg])], detail: Detail) -> Outcome {
    run(&mut *start(&SUBJECT.1), program(calls), detail)
}

fn string(text: &str) -> Value {
    Value::Text(text.to_owned())
}

#[test]
fn borrowed_and_nested_literals_come_back_as_they_went() {
    let floats = [0.5, f64::NAN].map(|float| Value::Float(Float::new(float)));
    let options = vec![Value::Variant(1, vec![Value::Char('é')]), Value::Variant(0, vec![])];
    let fields = [Value::Bytes(vec![0, 255]), Value::List(floats.into()), Value::List(options)];
    let mixed = Value::Variant(0, [&fields[..], &[Value::Bool(true)]].concat());
    let outcome = once(&[("mixed", &[Arg::Literal(mixed.clone())])], Detail::Values);
    assert_eq!(outcome.calls[0].result, mixed);
}

#[test]
fn passes_on_errors_and_references_and_records_changes() {
    let calls: [(&str, &[Arg]); 3] =
        [("parse", &[text("")]), ("borrow", &[Arg::Error(0)]), ("pop", &[Arg::Value(1)])];
    let outcome = once(&calls, Detail::Values);
    let error = Value::Variant(1, vec![string("no key")]);
    assert_eq!(outcome.calls[0], CallRecord { failed: true, result: error, changed: vec![] });
    assert_eq!(outcome.calls[1].result, string("no key"));
    assert_eq!(outcome.calls[2].result, Value::Variant(1, vec![Value::Char('y')]));
    assert_eq!(outcome.calls[2].changed, [(0, string("no ke"))]);
}

#[test]
fn values_of_another_type_and_moved_ones_are_mismatched() {
    let guess: (&str, &[Arg]) = ("guess", &[number(1)]);
    assert_eq!(once(&[guess, ("guess", &[Arg::Value(0)])], Detail::Regions).end, End::Mismatched);
    let (map, moved) = ([Arg::Literal(Value::List(vec![]))], [Arg::Value(0)]);
    let outcome =
        once(&[("echo_map", &map), ("echo_map", &moved), ("echo_map", &moved)], Detail::Regions);
    assert_eq!((outcome.end, outcome.calls.len()), (End::Mismatched, 2));
}

#[test]
fn panics_of_destructors_and_of_tracked_calls_have_a_place() {
    let expect = |call: (&str, &[Arg]), message: &str, location: &str, returned| {
        let outcome = once(&[call], Detail::Regions);
        let end = End::Panicked(Panic::new(message, location));
        assert_eq!((outcome.end, outcome.calls.len()), (end, returned));
    };
    expect(("tracked", &[]), "blames the caller", "tracked:1", 0);
    expect(("bomb", &[]), "dropped", "src/lib.rs:31", 1);
    expect(("unnamed bomb", &[]), "dropped", "src/lib.rs:31", 0);
}

#[test]
fn each_death_has_its_cause() {
    let aborted = |message: &str| End::Aborted { message: message.to_owned() };
    let ends = [
        ("abort", aborted("aborted (SIGABRT)")),
        ("recurse", aborted("stack overflow")),
        ("panic twice", aborted("aborted (SIGABRT): panic in a destructor during cleanup")),
        ("crash", aborted("invalid memory access (SIGSEGV)")),
        ("read", End::Denied { effect: "read standard input".to_owned() }),
        ("deadlock in a thread", End::Hung { waited: true }),
    ];
    for (how, end) in ends {
        assert_eq!(once(&[("misbehave", &[text(how)])], Detail::Regions).end, end, "{how}");
    }
}

#[test]
fn tolerates_timed_waits_and_leaks() {
    let hows = ["time out"].into_iter().chain(["leak"; 12]);
    let programs: Vec<_> = hows.map(|how| program(&[("misbehave", &[text(how)])])).collect();
    let batch = start(&SUBJECT.1).run(&programs, Detail::Patient).unwrap();
    let ends: Vec<_> = batch.outcomes.into_iter().map(|(_, outcome)| outcome.end).collect();
    assert_eq!(ends, vec![End::Completed; programs.len()]);
}

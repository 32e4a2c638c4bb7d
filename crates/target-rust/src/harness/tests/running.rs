//! Every end and every detail, on one shared subject.

use std::sync::LazyLock;

use testwright_model::*;

use super::fixture::{Fixture, number, run, start, text};
use crate::catalog::ListKind;
use crate::harness::Built;

const PARSED: &str = "Result<u64, String>";
const MAP: &str = "«std::collections::HashMap»<i8, String>";
const MIXED: &str = "(&[u8], [f32; 2], &[Option<char>], bool)";

static SUBJECT: LazyLock<(Fixture, Built)> = LazyLock::new(|| {
    let sources = [("src/lib.rs", include_str!("subject.rs.in"))];
    let mut subject = Fixture::new("edition = \"2021\"", &sources);
    subject.variants(PARSED, &[("Ok($0)", &["u64"]), ("Err($0)", &["String"])]);
    subject.variants("Option<char>", &[("None", &[]), ("Some($0)", &["char"])]);
    subject.variants("(i8, String)", &[("($0, $1)", &["i8", "String"])]);
    subject.list("Vec<String>", "String", None, ListKind::Sequence);
    subject.list(MAP, "(i8, String)", None, ListKind::Map { ordered: false });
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
    subject.function("map", "$0", &[MAP], MAP);
    subject.function("mixed", "$0", &[MIXED], MIXED);
    subject.function("borrow", "&mut $0", &["mut String"], "&mut String");
    subject.function("pop", "$0.pop()", &["mut String"], "Option<char>");
    let built = subject.build();
    assert!(subject.catalog.api.functions.iter().all(|function| function.usable));
    (subject, built)
});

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
fn literals_come_back_as_they_went() {
    let floats = [0.5, f64::NAN].map(|float| Value::Float(Float::new(float)));
    let options = vec![Value::Variant(1, vec![Value::Char('é')]), Value::Variant(0, vec![])];
    let fields = [Value::Bytes(vec![0, 255]), Value::List(floats.into()), Value::List(options)];
    let mixed = Value::Variant(0, [&fields[..], &[Value::Bool(true)]].concat());
    let entry = |key| Value::Variant(0, vec![Value::Signed(key), string("a")]);
    let map = Value::List((-9..9).map(entry).collect());
    for (function, value) in [("mixed", mixed), ("map", map)] {
        let outcome = once(&[(function, &[Arg::Literal(value.clone())])], Detail::Values);
        assert_eq!(outcome.calls[0].result, value);
    }
}

#[test]
fn passes_on_errors_and_references_and_records_changes() {
    let calls: [(&str, &[Arg]); 4] = [
        ("parse", &[text("")]),
        ("borrow", &[Arg::Error(0)]),
        ("pop", &[Arg::Value(1)]),
        ("guess", &[Arg::Value(0)]),
    ];
    let outcome = once(&calls, Detail::Values);
    assert_eq!(outcome.end, End::Stopped);
    let error = Value::Variant(1, vec![string("no key")]);
    assert_eq!(outcome.calls[0], CallRecord { failed: true, result: error, changed: vec![] });
    assert_eq!(outcome.calls[1].result, string("no key"));
    assert_eq!(outcome.calls[2].result, Value::Variant(1, vec![Value::Char('y')]));
    assert_eq!(outcome.calls[2].changed, [(0, string("no ke"))]);
}

#[test]
fn wrong_arguments_are_mismatched() {
    let guess: (&str, &[Arg]) = ("guess", &[number(1)]);
    assert_eq!(once(&[guess, ("guess", &[Arg::Value(0)])], Detail::Regions).end, End::Mismatched);
    assert_eq!(once(&[("guess", &[text("1")])], Detail::Regions).end, End::Mismatched);
    let (map, moved) = ([Arg::Literal(Value::List(vec![]))], [Arg::Value(0)]);
    let outcome = once(&[("map", &map), ("map", &moved), ("map", &moved)], Detail::Regions);
    assert_eq!((outcome.end, outcome.calls.len()), (End::Mismatched, 2));
}

#[test]
fn panics_have_a_message_a_place_and_a_culprit() {
    let expect = |call: (&str, &[Arg]), message: &str, location: &str, returned| {
        let outcome = once(&[call], Detail::Regions);
        let end = End::Panicked { message: message.into(), location: location.into() };
        assert_eq!((outcome.end, outcome.calls.len()), (end, returned));
    };
    expect(("divide", &[number(0)]), "attempt to divide by zero", "src/lib.rs:19", 0);
    expect(("tracked", &[]), "blames the caller", "tracked:1", 0);
    expect(("bomb", &[]), "dropped", "src/lib.rs:31", 1);
    expect(("unnamed bomb", &[]), "dropped", "src/lib.rs:31", 0);
}

#[test]
fn classifies_misbehaviour_and_carries_on() {
    let aborted = |message: &str| End::Aborted { message: message.to_owned() };
    let written = SUBJECT.1.image.unit.package_root.join("written.txt");
    let ends = [
        ("exit", aborted("exited with status 0")),
        ("abort", aborted("aborted (SIGABRT)")),
        ("recurse", aborted("stack overflow")),
        ("panic twice", aborted("aborted (SIGABRT): panic in a destructor during cleanup")),
        ("crash", aborted("invalid memory access (SIGSEGV)")),
        ("count", End::Hung { waited: false }),
        ("sleep", End::Hung { waited: false }),
        ("deadlock", End::Hung { waited: false }),
        ("read", End::Hung { waited: false }),
        ("spin", End::Hung { waited: true }),
        ("deadlock in a thread", End::Hung { waited: true }),
        ("hoard", End::OutOfMemory),
        ("write", End::Denied { effect: format!("write {}", written.display()) }),
    ];
    let mut harness = start(&SUBJECT.1);
    let harmless = program(&[("guess", &[number(1)])]);
    for (how, end) in ends {
        let fatal = program(&[("parse", &[text("")]), ("misbehave", &[text(how)])]);
        let batch =
            harness.run(&[harmless.clone(), fatal, harmless.clone()], Detail::Regions).unwrap();
        let [(0, first), (1, last)] = &batch.outcomes[..] else { panic!("{how}: {batch:?}") };
        assert_eq!((batch.executed, &first.end, &last.end), (2, &End::Completed, &end), "{how}");
        assert!(matches!(last.calls[..], [CallRecord { failed: true, .. }]), "{how}");
    }
    assert!(!written.exists());
}

#[test]
fn tolerates_noise_threads_short_waits_and_leaks() {
    let hows = ["print", "nap", "time out", "join a thread"].into_iter().chain(["leak"; 12]);
    let mut programs: Vec<_> = hows.map(|how| program(&[("misbehave", &[text(how)])])).collect();
    programs.insert(1, program(&[("misbehave", &[text("leave a thread")])]));
    let batch = start(&SUBJECT.1).run(&programs, Detail::Patient).unwrap();
    let ends: Vec<_> = batch.outcomes.into_iter().map(|(_, outcome)| outcome.end).collect();
    assert_eq!(ends, vec![End::Completed; programs.len()]);
}

#[test]
fn patience_tells_slow_code_from_a_hang() {
    let work: (&str, &[Arg]) = ("misbehave", &[text("work")]);
    assert_eq!(once(&[work], Detail::Regions).end, End::Hung { waited: false });
    let outcome = once(&[work], Detail::Patient);
    assert!(outcome.end == End::Completed && outcome.steps >= 5_000_000, "{outcome:?}");
}

#[test]
fn regions_are_those_of_one_program() {
    let programs = [0x1234_5678, 1].map(|guess| program(&[("guess", &[number(guess)])]));
    let batch = start(&SUBJECT.1).run(&programs, Detail::Regions).unwrap();
    let reaches = |position: usize, line| {
        let regions = &batch.outcomes[position].1.regions;
        regions.iter().any(|region| SUBJECT.1.regions[region.index()].end_line == line)
    };
    assert_eq!(
        [reaches(0, 13), reaches(0, 15), reaches(1, 13), reaches(1, 15)],
        [true, false, false, true]
    );
}

#[test]
fn only_what_is_closer_or_cheaper_is_novel() {
    let mut harness = start(&SUBJECT.1);
    let mut novel = |function, numbers: &[u128]| -> Vec<usize> {
        let programs: Vec<_> =
            numbers.iter().map(|n| program(&[(function, &[number(*n)])])).collect();
        harness.restart(0).unwrap();
        let batch = harness.run(&programs, Detail::Novel).unwrap();
        batch.outcomes.into_iter().map(|(position, _)| position).collect()
    };
    assert_eq!(
        novel("guess", &[1000, 1001, 0x1234_0000, 0x1230_0000, 1, 0x1234_5678]),
        [0, 2, 4, 5]
    );
    assert_eq!(novel("guess", &[1, 0x1234_5678, 0x1234_5677]), [0; 0]);
    assert_eq!(novel("divide", &[0, 0]), [0]);
}

#[test]
fn reports_the_operands_of_comparisons() {
    let calls: [(&str, &[Arg]); 2] = [("guess", &[number(7)]), ("parse", &[text("tonal=1")])];
    let found = once(&calls, Detail::Comparisons).comparisons;
    assert!(found.contains(&Comparison::Numbers { left: 0x1234_5678, right: 7, bytes: 8 }));
    let (key, given) = (b"total=".to_vec(), b"tonal=".to_vec());
    let pairs = [Comparison::Bytes(key.clone(), given.clone()), Comparison::Bytes(given, key)];
    assert!(pairs.iter().any(|pair| found.contains(pair)), "{found:?}");
}

#[test]
fn surroundings_fix_the_hash_seed_the_date_and_variables() {
    let mut harness = start(&SUBJECT.1);
    let [first, other, again] = [0, 1, 0].map(|surroundings| {
        harness.restart(surroundings).unwrap();
        run(&mut *harness, program(&[("surroundings", &[])]), Detail::Values)
    });
    assert_eq!(first, again);
    let (first, other) = (first.calls[0].result.parts(), other.calls[0].result.parts());
    assert!((0..3).all(|index| first[index] != other[index]), "{first:?} and {other:?}");
}

//! Every detail of an outcome, and what a restart keeps and changes.

use testwright_model::*;

use super::super::specimen;
use super::{number, string, text};

#[test]
fn literals_come_back_as_they_went() {
    let Some(subject) = specimen() else { return };
    let floats = [0.5, f64::NAN].map(|float| Value::Float(Float::new(float)));
    let entry = |key| Value::Variant(0, vec![Value::Signed(key), string("é")]);
    let literals = [
        ("echo_flag", Value::Bool(true)),
        ("echo_char", Value::Char('é')),
        ("echo_floats", Value::List(floats.into())),
        ("echo_bytes", Value::Bytes(vec![0, 255])),
        ("echo_bytes", Value::Bytes(Vec::new())),
        ("echo_map", Value::List((-9..9).map(entry).collect())),
    ];
    for (function, value) in literals {
        let called = &subject.api[subject.program(&[(function, &[])]).calls[0].function];
        // A language may have no literal for a map, which calls then fill.
        if function == "echo_map" && !subject.api[called.params[0].ty].literal {
            continue;
        }
        let outcome = subject.once(&[(function, &[Arg::Literal(value.clone())])], Detail::Values);
        assert_eq!(outcome.calls[0].result, value);
    }
}

#[test]
fn a_changed_argument_is_recorded_only_with_values() {
    let Some(subject) = specimen() else { return };
    let blank: (&str, &[Arg]) = ("blank", &[Arg::Literal(Value::Bytes(vec![1, 2]))]);
    let changed = |detail| subject.once(&[blank], detail).calls.remove(0).changed;
    assert_eq!(changed(Detail::Values), [(0, Value::Bytes(vec![0, 0]))]);
    assert_eq!(changed(Detail::Regions), []);
}

#[test]
fn a_large_value_is_unknown_or_digested_or_whole() {
    let Some(subject) = specimen() else { return };
    let result = |length, detail| {
        subject.once(&[("repeat", &[number(length)])], detail).calls.remove(0).result
    };
    assert_eq!(result(10_000, Detail::Values), Value::Unknown);
    assert_eq!(result(10_000, Detail::Digests), string(&"a".repeat(10_000)));
    assert_eq!(result(100_000, Detail::Whole), string(&"a".repeat(100_000)));
    let [first, other, again] = [100_000, 100_001, 100_000].map(|it| result(it, Detail::Digests));
    assert!(matches!(first, Value::Digest(_)) && first == again && first != other, "{first:?}");
}

#[test]
fn regions_are_those_of_one_program() {
    let Some(subject) = specimen() else { return };
    let programs = [1, 0x1234_5678, 1].map(|guess| subject.program(&[("guess", &[number(guess)])]));
    let batch = (subject.start)().run(&programs, Detail::Regions).unwrap();
    let [(_, wrong), (_, right), (_, again)] = &batch.outcomes[..] else { panic!("{batch:?}") };
    let line = subject.line_with("// right");
    let reaches = |outcome: &Outcome| {
        let mut spans = outcome.regions.iter().map(|region| &subject.regions[region.index()]);
        spans.any(|span| (span.line..=span.end_line).contains(&line))
    };
    assert_eq!([reaches(wrong), reaches(right)], [false, true]);
    assert!(wrong.regions.iter().any(|region| !right.regions.contains(region)));
    assert_eq!(wrong, again);
}

#[test]
fn only_what_is_closer_or_cheaper_is_novel_even_after_a_restart() {
    let Some(subject) = specimen() else { return };
    let mut harness = (subject.start)();
    let mut novel = |function, numbers: &[u128]| -> Vec<usize> {
        let programs: Vec<_> =
            numbers.iter().map(|n| subject.program(&[(function, &[number(*n)])])).collect();
        harness.restart(0).unwrap();
        let batch = harness.run(&programs, Detail::Novel).unwrap();
        assert_eq!(batch.executed, programs.len());
        batch.outcomes.into_iter().map(|(position, _)| position).collect()
    };
    let guesses = [1000, 1001, 0x1234_0000, 0x1230_0000, 1, 0x1234_5678];
    assert_eq!(novel("guess", &guesses), [0, 2, 4, 5]);
    assert_eq!(novel("guess", &[1, 0x1234_5678, 0x1234_5677]), [0; 0]);
    assert_eq!(novel("divide", &[0, 0]), [0]);
    assert_eq!(novel("divide", &[0]), [0; 0]);
}

#[test]
fn the_operands_of_comparisons_are_reported() {
    let Some(subject) = specimen() else { return };
    let calls: [(&str, &[Arg]); 2] = [("guess", &[number(7)]), ("parse", &[text("tonal=")])];
    let found = subject.once(&calls, Detail::Comparisons).comparisons;
    assert!(found.contains(&Comparison::Numbers { left: 0x1234_5678, right: 7, bytes: 8 }));
    let (key, given) = (b"total=".to_vec(), b"tonal=".to_vec());
    let pairs = [Comparison::Bytes(key.clone(), given.clone()), Comparison::Bytes(given, key)];
    assert!(pairs.iter().any(|pair| found.contains(pair)), "{found:?}");
}

#[test]
fn surroundings_are_a_function_of_their_number() {
    let Some(subject) = specimen() else { return };
    let (mut harness, programs) = ((subject.start)(), [subject.program(&[("surroundings", &[])])]);
    let [first, other, again] = [0, 1, 0].map(|surroundings| {
        harness.restart(surroundings).unwrap();
        harness.run(&programs, Detail::Values).unwrap().outcomes.remove(0).1
    });
    assert_eq!(first, again);
    let (first, other) = (first.calls[0].result.parts(), other.calls[0].result.parts());
    let differ = first.iter().zip(other).filter(|(first, other)| first != other);
    assert!(!first.is_empty() && differ.count() == first.len(), "{first:?} and {other:?}");
}

//! Every end of a program, and what comes after it.

use testwright_model::*;

use super::super::specimen;
use super::{number, string, text};

#[test]
fn an_error_is_passed_on_and_a_missing_value_stops_the_program() {
    let Some(subject) = specimen() else { return };
    let calls: [(&str, &[Arg]); 3] =
        [("parse", &[text("")]), ("describe", &[Arg::Error(0)]), ("guess", &[Arg::Value(0)])];
    let outcome = subject.once(&calls, Detail::Values);
    let failures: Vec<_> = outcome.calls.iter().map(|call| call.failed).collect();
    assert_eq!((outcome.end, failures), (End::Stopped, vec![true, false]));
    assert_eq!(outcome.calls[1].result, string("no key"));
}

#[test]
fn a_value_is_passed_on_and_a_missing_error_stops_the_program() {
    let Some(subject) = specimen() else { return };
    let calls: [(&str, &[Arg]); 3] = [
        ("parse", &[text("total=20")]),
        ("divide", &[Arg::Value(0)]),
        ("describe", &[Arg::Error(0)]),
    ];
    let outcome = subject.once(&calls, Detail::Values);
    assert_eq!((outcome.end, outcome.calls.len()), (End::Stopped, 2));
    let returns = subject.api[subject.program(&calls).calls[0].function].returns;
    let ending = returns.ending(false, &outcome.calls[0].result);
    assert_eq!(ending, Ending::Value(&subject.number(20)));
    assert_eq!(outcome.calls[1].result, subject.number(5));
}

#[test]
fn a_literal_of_another_type_is_mismatched() {
    let Some(subject) = specimen() else { return };
    let list = Arg::Literal(Value::List(vec![string("a"), string("b")]));
    for (function, arg) in [("guess", text("1")), ("parse", number(1)), ("echo_floats", list)] {
        let outcome = subject.once(&[("guess", &[number(1)]), (function, &[arg])], Detail::Regions);
        assert_eq!((outcome.end, outcome.calls.len()), (End::Mismatched, 1), "{function}");
    }
}

#[test]
fn a_panic_has_a_message_a_place_and_a_culprit() {
    let Some(subject) = specimen() else { return };
    let calls: [(&str, &[Arg]); 2] = [("guess", &[number(1)]), ("divide", &[number(0)])];
    let outcome = subject.once(&calls, Detail::Values);
    let End::Panicked(panic) = outcome.end else { panic!("{outcome:?}") };
    let (message, location) = (panic.text(), panic.origin);
    assert!(message.ends_with(" by zero"), "{message}");
    assert_eq!(location, format!("{}:{}", subject.file, subject.line_with("// divides")));
    assert_eq!(outcome.calls.len(), 1);
}

#[test]
fn misbehaviour_is_classified_and_the_next_program_runs() {
    let Some(subject) = specimen() else { return };
    let written = subject.folder.join("written.txt");
    let ends = [
        ("exit", End::Aborted { message: "exited with status 3".to_owned() }),
        ("count", End::Hung { waited: false }),
        ("sleep", End::Hung { waited: false }),
        ("deadlock", End::Hung { waited: false }),
        ("stall", End::Hung { waited: true }),
        ("hoard", End::OutOfMemory),
        ("write", End::Denied { effect: format!("write {}", written.display()) }),
        ("write and panic", End::Denied { effect: format!("write {}", written.display()) }),
    ];
    let mut harness = (subject.start)();
    let harmless = subject.program(&[("guess", &[number(1)])]);
    for (how, end) in ends {
        let first = text(if subject.throws { "total=1" } else { "" });
        let fatal = subject.program(&[("parse", &[first]), ("misbehave", &[text(how)])]);
        let (programs, mut outcomes) = ([harmless.clone(), fatal, harmless.clone()], Vec::new());
        // Whether the process survives is the runtime's business.
        while outcomes.len() < programs.len() {
            let batch = harness.run(&programs[outcomes.len()..], Detail::Regions).unwrap();
            assert!(batch.executed > 0 && batch.executed == batch.outcomes.len(), "{how}");
            outcomes.extend(batch.outcomes.into_iter().map(|(_, outcome)| outcome));
        }
        let ends: Vec<_> = outcomes.iter().map(|outcome| &outcome.end).collect();
        assert_eq!(ends, [&End::Completed, &end, &End::Completed], "{how}");
        let failures = Vec::from_iter(outcomes[1].calls.iter().map(|call| call.failed));
        assert_eq!(failures, [!subject.throws], "{how}");
    }
    assert!(!written.exists());
}

#[test]
fn a_program_that_ends_the_process_is_the_last_of_its_batch() {
    let Some(subject) = specimen() else { return };
    let harmless = subject.program(&[("guess", &[number(1)])]);
    let fatal = subject.program(&[("misbehave", &[text("crash")])]);
    let (mut harness, programs) = ((subject.start)(), [harmless.clone(), fatal, harmless]);
    let batch = harness.run(&programs, Detail::Regions).unwrap();
    let [(0, first), (1, last)] = &batch.outcomes[..] else { panic!("{batch:?}") };
    assert_eq!((batch.executed, &first.end), (2, &End::Completed));
    assert!(matches!(last.end, End::Aborted { .. }) && last.regions.is_empty(), "{last:?}");
    assert_eq!(harness.run(&programs[2..], Detail::Regions).unwrap().outcomes[0].1, *first);
}

#[test]
fn noise_short_waits_and_threads_are_tolerated() {
    let Some(subject) = specimen() else { return };
    let hows = ["print", "leave a thread", "nap", "join a thread"];
    let programs = hows.map(|how| subject.program(&[("misbehave", &[text(how)])]));
    let batch = (subject.start)().run(&programs, Detail::Patient).unwrap();
    let ends: Vec<_> = batch.outcomes.into_iter().map(|(_, outcome)| outcome.end).collect();
    assert_eq!(ends, vec![End::Completed; programs.len()]);
}

#[test]
fn patience_tells_slow_code_from_a_hang() {
    let Some(subject) = specimen() else { return };
    let work: (&str, &[Arg]) = ("misbehave", &[text("work")]);
    assert_eq!(subject.once(&[work], Detail::Regions).end, End::Hung { waited: false });
    let outcome = subject.once(&[work], Detail::Patient);
    assert!(outcome.end == End::Completed && outcome.steps >= 5_000_000, "{outcome:?}");
}

//! The sieve loses no new region and no bad end, and lets the rest through.

use testwright_model::*;

use super::fixture::{run, start, text};
use super::running::SUBJECT;

/// Sifts the last argument of the last call.
fn sift(harness: &mut dyn Harness, program: &Program, texts: &[&str]) -> Sifted {
    let mut inputs = Inputs::default();
    texts.iter().for_each(|text| inputs.push(text.as_bytes()));
    let place = (program.calls.len() - 1, 0);
    harness.sieve(program).unwrap().sift(program, place, &inputs).unwrap()
}

fn call(function: &str, argument: &str) -> Program {
    SUBJECT.0.program(&[(function, &[text(argument)])])
}

/// One of two branches has no counter of its own, so each is the new one once.
#[test]
fn a_new_region_is_suspect_until_an_ordinary_run_has_shown_it() {
    for (usual, rare) in [("other=1", "total=1"), ("total=1", "other=1")] {
        let (mut harness, program) = (start(&SUBJECT.1), call("parse", usual));
        let mut texts = [usual; 1000];
        harness.run(std::slice::from_ref(&program), Detail::Novel).unwrap();
        sift(&mut *harness, &program, &texts);
        let nothing = Sifted { executed: 1000, ..Sifted::default() };
        assert_eq!(sift(&mut *harness, &program, &texts), nothing);

        texts[700] = rare;
        for _ in 0..2 {
            let Sifted { executed, suspects, .. } = sift(&mut *harness, &program, &texts);
            assert!(executed == 1000 && suspects.contains(&700) && suspects.len() <= 64);
        }
        let batch = harness.run(&[call("parse", rare)], Detail::Novel).unwrap();
        let alone = start(&SUBJECT.1).run(&[call("parse", rare)], Detail::Regions).unwrap();
        assert_eq!(batch.outcomes[0].1.regions, alone.outcomes[0].1.regions);
        assert_eq!(sift(&mut *harness, &program, &texts), nothing);
    }
}

#[test]
fn a_path_is_a_find_once_in_all_processes() {
    let (mut harness, program) = (start(&SUBJECT.1), call("parse", "total=1"));
    let mut texts = ["total=1"; 40];
    texts[30] = "total=x";
    texts[35] = "x";
    texts[37] = "total=x";
    assert!(sift(&mut *harness, &program, &texts).finds > 0);
    harness.restart(0).unwrap();
    assert_eq!(sift(&mut *harness, &program, &texts).finds, 0);
}

#[test]
fn each_bad_end_is_suspect_and_those_of_the_process_stop_it() {
    // Literals with parts come before the place.
    let bytes = Arg::Literal(Value::Bytes(vec![1, 2]));
    let floats = Arg::Literal(Value::List(vec![Value::Float(Float::new(0.5)); 2]));
    let calls: [(&str, &[Arg]); 3] =
        [("echo_floats", &[floats]), ("echo_bytes", &[bytes]), ("misbehave", &[text("nap")])];
    let (mut harness, program) = (start(&SUBJECT.1), SUBJECT.0.program(&calls));
    let mut texts = ["nap"; 12];
    harness.run(std::slice::from_ref(&program), Detail::Novel).unwrap();
    sift(&mut *harness, &program, &texts);

    // "work" ends by itself, after more steps than a program may take.
    for how in ["abort", "exit", "work", "count", "hoard", "write", "sleep"] {
        texts[9] = how;
        let expected = Sifted { executed: 10, suspects: vec![9], finds: 0 };
        assert_eq!(sift(&mut *harness, &program, &texts), expected, "{how}");
        // Neither process is misled by the end of the other.
        assert_eq!(run(&mut *harness, program.clone(), Detail::Regions).end, End::Completed);
        sift(&mut *harness, &program, &["nap"]);
        assert_ne!(run(&mut *harness, call("misbehave", how), Detail::Regions).end, End::Completed);
        assert_eq!(sift(&mut *harness, &program, &["nap"; 3]).executed, 3, "{how}");
    }
    texts[9] = "leave a thread";
    assert_eq!(sift(&mut *harness, &program, &texts).executed, 10);
    texts[9] = "what panics";
    let Sifted { executed, suspects, .. } = sift(&mut *harness, &program, &texts);
    assert!(executed == 12 && suspects.contains(&9));
}

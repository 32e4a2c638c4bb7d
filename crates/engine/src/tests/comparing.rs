//! Two versions of the in-memory target.

use std::sync::atomic::AtomicBool;

use testwright_model::{Arg, Dictionary, End, Harness, Panic, Shape, Span, Value};

use super::declarations::number;
use super::fake::{Fake, MAGIC};
use crate::compare::{Behaviour, Both, Compared, Task, Version, compare};
use crate::{Budget, Control, Use};

/// Compares the fake with itself after `edit`, which touches the source of the `edited` functions.
fn run(edited: &[&str], edit: fn(&mut Fake)) -> Compared {
    let make = |is_new: bool| {
        let mut fake = Fake::new();
        if is_new {
            edit(&mut fake);
        }
        fake
    };
    let (old, new) = (make(false), make(true));
    let is_edited = |span: &&Span| edited.contains(&span.file.as_str()) && span.line == 1;
    let edits: Vec<Span> = old.regions.iter().filter(is_edited).cloned().collect();
    let start_old = || Ok(Box::new(make(false)) as Box<dyn Harness>);
    let start_new = || Ok(Box::new(make(true)) as Box<dyn Harness>);
    let (regions, edits) = (&old.regions, &edits);
    let task = Task {
        versions: Both {
            old: Version { api: &old.api, regions, edits, start: &start_old },
            new: Version { api: &new.api, regions, edits, start: &start_new },
        },
        dictionary: &Dictionary::default(),
        uses: Both { old: &old, new: &new }.map(|fake| vec![Use::Test; fake.api.items.len()]),
        seed: 0,
        jobs: 2,
        budget: Budget::Executions(20_000),
        laws: None,
    };
    compare(&task, &Control { interrupted: &AtomicBool::new(false), progress: &|_| {} }).unwrap()
}

/// Each difference as its calls, the culprit starred, and its behaviour before and after.
fn described(compared: &Compared) -> Vec<String> {
    let api = Fake::new().api;
    let behaviour = |behaviour: &Behaviour| match behaviour {
        Behaviour::Gives(_, value) => format!("{value:?}"),
        other => format!("{other:?}"),
    };
    let describe = |difference: &crate::compare::Difference| {
        let Both { old, new } = &difference.conduct;
        let calls = new.program.calls.iter().enumerate().map(|(position, call)| {
            let star = if position == difference.culprit { "*" } else { "" };
            let numbers: Vec<_> = call.args.iter().filter_map(Arg::literal).map(number).collect();
            format!("{star}{}{numbers:?}", api[call.function].key).replace("[]", "")
        });
        let calls = calls.collect::<Vec<_>>().join(" ");
        format!("{calls}: {} -> {}", behaviour(&old.behaviour), behaviour(&new.behaviour))
    };
    compared.differences.iter().map(describe).collect()
}

fn gap<'a>(compared: &'a Compared, name: &str) -> Option<&'a str> {
    let api = Fake::new().api;
    let gap = compared.gaps.iter().find(|gap| api[gap.item].name == name);
    gap.map(|gap| gap.reason.code.as_str())
}

#[test]
fn equal_versions_have_no_difference() {
    let compared = run(&["push", "share"], |_| {});
    assert_eq!(compared.differences, []);
    assert_eq!((compared.edited_regions, compared.reached_regions), (4, 4));
    assert_eq!((gap(&compared, "push"), gap(&compared, "connect")), (None, Some("denied")));
}

#[test]
fn finds_a_difference_at_one_hard_value_even_outside_the_edits() {
    let edit: fn(&mut Fake) = |fake| fake.rewrite("is_magic", |_, _| Ok(Value::Bool(false)));
    let expected = [format!("*is_magic[{MAGIC}]: Bool(true) -> Bool(false)")];
    assert_eq!(described(&run(&["is_magic"], edit)), expected);
    assert_eq!(described(&run(&[], edit)), expected);
}

#[test]
fn hidden_state_is_observed_and_blamed_once_on_the_edited_call() {
    let edit: fn(&mut Fake) = |fake| {
        fake.rewrite("push", |args, _| {
            if args[0].parts().len() < 2 {
                args[0] = Value::List([args[0].parts(), &args[1..]].concat());
            }
            Ok(Value::Variant(0, Vec::new()))
        });
    };
    let compared = run(&["push"], edit);
    let [difference] = &compared.differences[..] else { panic!("{:#?}", described(&compared)) };
    let (fake, program) = (Fake::new(), &difference.conduct.new.program);
    assert_eq!(program.calls[difference.culprit].function, fake.function("push"));
    assert!(described(&compared)[0].ends_with(": Unsigned(3) -> Unsigned(2)"));
    assert_eq!(program.calls.len(), 5);
    assert_eq!(
        difference.conduct.new.case.as_ref().unwrap().checks[0].expected,
        Value::Unsigned(2)
    );
    assert_eq!(run(&["push"], edit).differences, compared.differences);
}

#[test]
fn panics_and_hangs_are_behaviour_but_their_places_are_not() {
    let compared = run(&["share", "checked", "spin"], |fake| {
        fake.rewrite("share", |args, _| Ok(Value::Unsigned(100 / number(&args[0]).max(1))));
        fake.rewrite("spin", |_, _| Ok(Value::Bool(true)));
        fake.rewrite("checked", |args, _| match number(&args[0]) {
            0 => Err(End::Panicked(Panic::new("zero", "elsewhere:9"))),
            _ => Ok(args[0].clone()),
        });
    });
    assert_eq!(
        described(&compared),
        [
            "*share[0]: Panics(\"attempt to divide by zero\") -> Unsigned(100)",
            "*spin: Hangs -> Bool(true)"
        ]
    );
    assert!(compared.differences.iter().all(|difference| difference.conduct.old.case.is_none()));
}

#[test]
fn an_unstable_value_is_no_difference() {
    let compared = run(&["today"], |fake| {
        fake.rewrite("today", |_, trace| Ok(Value::Unsigned(7 + u128::from(trace.surroundings))));
    });
    assert_eq!(compared.differences, []);
    assert_eq!(gap(&compared, "today"), Some("unstable"));
}

#[test]
fn a_changed_signature_and_reordered_variants_leave_the_rest_comparable() {
    let compared = run(&["is_hot"], |fake| {
        let (has_mark, pop) = (fake.function("has_mark"), fake.function("pop"));
        fake.api.functions[has_mark.index()].key = "has_mark()".into();
        fake.api.functions[has_mark.index()].params.clear();
        let option = fake.api[pop].returns.whole;
        let Shape::Variants(variants) = &mut fake.api.types[option.index()].shape else { return };
        variants.reverse();
        fake.rewrite("pop", |args, _| {
            let mut items = args[0].parts().to_vec();
            let top = Vec::from_iter(items.pop());
            args[0] = Value::List(items);
            Ok(Value::Variant(top.is_empty().into(), top))
        });
        fake.rewrite("is_hot", |args, trace| {
            Ok(Value::Bool(trace.branch(number(&args[0]) >= 9000)))
        });
    });
    assert_eq!(described(&compared), ["*is_hot[347]: Bool(true) -> Bool(false)"]);
    assert_eq!((gap(&compared, "has_mark"), gap(&compared, "pop")), (Some("signature"), None));
}

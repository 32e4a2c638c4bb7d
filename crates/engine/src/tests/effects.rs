//! Every case depends on the call that it is named after.

use std::sync::atomic::AtomicBool;

use testwright_model::{
    Case, Dictionary, End, Harness, Mode, Panic, Shape, Type, TypeId, Value, Variant,
};

use super::declarations::{BOOL, NUMBER, UNIT, number};
use super::fake::{Fake, STACK};
use crate::{Control, Generated, generate};

fn nothing() -> Value {
    Value::Variant(0, Vec::new())
}

/// The usual fake, with functions whose plainest call shows nothing.
fn fake() -> Fake {
    let mut fake = Fake::new();
    let stack = &[(STACK, Mode::Exclusive)];
    fake.add("clear", stack, UNIT, |args, _| {
        args[0] = Value::List(Vec::new());
        Ok(nothing())
    });
    fake.add("touch", stack, UNIT, |_, _| Ok(nothing()));
    // No observer sees what it does, and only `pop` can tell.
    fake.add("double", stack, UNIT, |args, _| {
        args[0] = args[0].map_parts(|_, item| Value::Unsigned(2 * number(item)));
        Ok(nothing())
    });
    let variant = |name: &str| Variant { name: name.into(), fields: Vec::new(), complete: true };
    let shape = Shape::Variants(["red", "amber", "green"].map(variant).into());
    fake.api.types.push(Type { shape, literal: true, copied: true, ..Type::default() });
    let light = TypeId::new(fake.api.types.len() - 1);
    fake.add("may_go", &[(light, Mode::Owned)], BOOL, |args, _| {
        Ok(Value::Bool(args[0] == Value::Variant(2, Vec::new())))
    });
    let letter =
        fake.add("letter", &[(NUMBER, Mode::Owned)], NUMBER, |args, _| match number(&args[0]) {
            ..=26 => Ok(args[0].clone()),
            _ => Err(End::Panicked(Panic::new("there are 26 letters", "fake:3"))),
        });
    let item = letter.item.unwrap();
    fake.api.items[item.index()].documents_panic = true;
    fake
}

fn run() -> Generated {
    let (fake, dictionary) = (fake(), Dictionary::default());
    let control = Control { interrupted: &AtomicBool::new(false), progress: &|_| {} };
    let mut harnesses = [Box::new(self::fake()) as Box<dyn Harness>];
    generate(&super::task(&fake, &dictionary, 0), &mut harnesses, None, None, &control).unwrap()
}

/// For each case of the function, the names of its calls and the case itself.
fn cases_of<'a>(generated: &'a Generated, name: &str) -> Vec<(String, &'a Case)> {
    let api = fake().api;
    let described = generated.cases.iter().map(|case| {
        let keys: Vec<_> = case.program.calls.iter().map(|call| &*api[call.function].key).collect();
        (keys[case.focus] == name).then(|| (keys.join(" "), case))
    });
    described.flatten().collect()
}

#[test]
fn a_call_gets_a_state_to_work_on_or_a_later_call_to_show_it() {
    let generated = run();
    let cleared = cases_of(&generated, "clear");
    assert!(cleared.iter().any(|(calls, _)| calls.ends_with("push clear len")), "{cleared:?}");
    let doubled = cases_of(&generated, "double");
    assert!(doubled.iter().any(|(calls, _)| calls.ends_with("push double pop")), "{doubled:?}");

    assert!(cases_of(&generated, "touch").is_empty());
    let fake = fake();
    let touch = fake.api[fake.function("touch")].item.unwrap();
    assert_eq!(generated.obstacles[&touch].code, "nothing-to-assert");
}

#[test]
fn some_cases_need_add_no_region() {
    let generated = run();
    assert_eq!(cases_of(&generated, "may_go").len(), 3);
    let letters = cases_of(&generated, "letter");
    assert_eq!(letters.iter().filter(|(_, case)| case.panic.is_some()).count(), 1);
    assert_eq!(letters.len(), 2);
}

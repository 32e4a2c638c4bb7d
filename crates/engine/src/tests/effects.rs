//! Every case depends on the call that it is named after.

use std::sync::atomic::AtomicBool;

use testwright_model::{
    Case, Dictionary, End, Harness, Mode, Panic, Shape, Type, TypeId, Value, Variant,
};

use super::declarations::{BOOL, NUMBER, UNIT, number};
use super::fake::{Fake, STACK, TEXT};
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
    fake.add("fold", &[(STACK, Mode::Shared), (TEXT, Mode::Owned)], TEXT, |args, trace| {
        let Value::Text(text) = &args[1] else { unreachable!() };
        let is_on = trace.branch(!args[0].parts().is_empty());
        Ok(Value::Text(if is_on { text.to_lowercase() } else { text.clone() }))
    });
    let variant = |name: &str| Variant { name: name.into(), fields: Vec::new(), complete: true };
    let shape = Shape::Variants(["red", "amber", "green"].map(variant).into());
    fake.api.types.push(Type { shape, literal: true, copied: true, ..Type::default() });
    let light = TypeId::new(fake.api.types.len() - 1);
    fake.add("may_go", &[(light, Mode::Owned)], BOOL, |args, _| {
        Ok(Value::Bool(args[0] == Value::Variant(2, Vec::new())))
    });
    fake.add("eq", &[(STACK, Mode::Shared); 2], BOOL, |args, _| {
        Ok(Value::Bool(args[0] == args[1]))
    });
    let mut signed = fake.api[NUMBER].clone();
    if let Shape::Int { signed, .. } = &mut signed.shape {
        *signed = true;
    }
    let bytes = Type { shape: Shape::Bytes { length: Some(2) }, ..signed.clone() };
    fake.api.types.extend([bytes, signed]);
    let [bytes, signed] = [2, 1].map(|back| TypeId::new(fake.api.types.len() - back));
    fake.add("decode", &[(bytes, Mode::Owned)], signed, |args, _| {
        let Value::Bytes(bytes) = &args[0] else { unreachable!() };
        Ok(Value::Signed(i16::from_be_bytes([bytes[0], bytes[1]]).into()))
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
fn an_option_is_tested_on_an_input_that_it_affects() {
    let generated = run();
    let folded = cases_of(&generated, "fold");
    let with_option = folded.iter().filter(|(calls, _)| calls.contains("push"));
    let results = Vec::from_iter(with_option.map(|(_, case)| case.checks[0].expected.clone()));
    assert_eq!(results, [Value::Text("hello world".to_owned())], "{folded:?}");
}

#[test]
fn some_cases_need_add_no_region() {
    let generated = run();
    assert_eq!(cases_of(&generated, "may_go").len(), 3);
    let letters = cases_of(&generated, "letter");
    assert_eq!(letters.iter().filter(|(_, case)| case.panic.is_some()).count(), 1);
    assert_eq!(letters.len(), 2);
}

#[test]
fn a_decoder_gives_both_signs() {
    let generated = run();
    let result = |(_, case): &(String, &Case)| case.checks[0].expected.clone();
    let results = Vec::from_iter(cases_of(&generated, "decode").iter().map(result));
    assert!(matches!(results[..], [Value::Signed(1..), Value::Signed(..0)]), "{results:?}");
}

#[test]
fn a_comparison_meets_values_that_differ_in_one_number() {
    let generated = run();
    let compared = cases_of(&generated, "eq");
    let (_, case) = compared.iter().find(|(calls, _)| calls == "new push new push eq").unwrap();
    let [one, other] = [1, 3].map(|at| number(case.program.calls[at].args[1].literal().unwrap()));
    assert_eq!((other, &case.checks[0].expected), (one + 1, &Value::Bool(false)));
}

//! The whole engine, on a target that needs no compiler.

mod comparing;
pub mod declarations;
mod effects;
mod fake;
mod fickle;
mod languages;
mod mutants;
mod sifting;

use std::sync::atomic::AtomicBool;

use testwright_model::{Arg, Call, Case, Dictionary, FaultKind, Harness, Program, Value};

use crate::{Budget, Control, Generated, Task, Use, generate, ownership};
use fake::{Fake, MAGIC, REGIONS_EACH};

fn task<'a>(fake: &'a Fake, dictionary: &'a Dictionary, seed: u64) -> Task<'a> {
    Task {
        api: &fake.api,
        dictionary,
        regions: &fake.regions,
        wanted: vec![true; fake.regions.len()],
        exhausted: Default::default(),
        uses: vec![Use::Test; fake.api.items.len()],
        seed,
        budget: Budget::Executions(20_000),
        laws: None,
    }
}

fn run_with(seed: u64, jobs: usize, adjust: impl FnOnce(&mut Task)) -> Generated {
    let fake = Fake::new();
    let dictionary =
        Dictionary { examples: vec![Value::Text("is it?".into())], ..Dictionary::default() };
    let mut task = task(&fake, &dictionary, seed);
    adjust(&mut task);
    let mut harnesses: Vec<_> =
        (0..jobs).map(|_| Box::new(Fake::new()) as Box<dyn Harness>).collect();
    generate(
        &task,
        &mut harnesses,
        None,
        None,
        &Control { interrupted: &AtomicBool::new(false), progress: &|_| {} },
    )
    .unwrap()
}

fn run(seed: u64) -> Generated {
    run_with(seed, 1, |_| {})
}

fn cases_of<'a>(generated: &'a Generated, name: &str) -> Vec<&'a Case> {
    let function = Fake::new().function(name);
    generated
        .cases
        .iter()
        .filter(|case| case.program.calls[case.focus].function == function)
        .collect()
}

fn first_arguments(generated: &Generated, name: &str) -> Vec<Value> {
    let argument = |case: &&Case| case.program.calls[case.focus].args[0].literal().cloned();
    let mut values: Vec<_> = cases_of(generated, name).iter().filter_map(argument).collect();
    values.sort();
    values
}

fn obstacle(generated: &Generated, name: &str) -> String {
    let fake = Fake::new();
    generated.obstacles[&fake.api[fake.function(name)].item.unwrap()].code.clone()
}

/// Each call is a name and the position of the call whose value it takes.
fn is_valid(calls: &[(&str, Option<usize>)]) -> bool {
    let fake = Fake::new();
    let call = |(name, source): &(&str, Option<usize>)| Call {
        function: fake.function(name),
        args: Vec::from_iter(source.map(Arg::Value)),
    };
    ownership::is_valid(&fake.api, &Program { calls: calls.iter().map(call).collect() })
}

#[test]
fn every_case_is_valid_asserts_and_adds_a_region() {
    let fake = Fake::new();
    for seed in 0..8 {
        let generated = run(seed);
        assert!(generated.cases.len() >= 10, "seed {seed}");
        let mut without_regions = std::collections::BTreeSet::new();
        for case in &generated.cases {
            assert!(ownership::is_valid(&fake.api, &case.program));
            assert!(
                case.panic.is_some() || case.checks.iter().any(|check| check.call >= case.focus)
            );
            // One case may be there only to show what its function does.
            let item = fake.api[case.program.calls[case.focus].function].item;
            assert!(
                !case.new_regions.is_empty()
                    || case.panic.is_some()
                    || without_regions.insert(item)
            );
        }
    }
}

#[test]
fn a_budget_in_executions_repeats_exactly() {
    let (first, second) = (run_with(7, 3, |_| {}), run_with(7, 3, |_| {}));
    assert_eq!(
        (first.cases, first.faults, first.executions),
        (second.cases, second.faults, second.executions)
    );
}

#[test]
fn finds_hard_values_and_shrinks_to_boundaries_and_examples() {
    for seed in 0..4 {
        let generated = run(seed);
        assert_eq!(first_arguments(&generated, "is_magic"), [2, MAGIC].map(Value::Unsigned));
        assert_eq!(first_arguments(&generated, "is_hot"), [2, 347].map(Value::Unsigned));
        assert_eq!(
            first_arguments(&generated, "has_mark"),
            ["abc", "is it?"].map(|text| Value::Text(text.into()))
        );
    }
}

#[test]
fn reaches_a_state_with_the_fewest_calls_and_observes_it() {
    let generated = run(0);
    let fake = Fake::new();
    let longest = cases_of(&generated, "push").into_iter().max_by_key(|case| case.focus).unwrap();
    let names: Vec<_> =
        longest.program.calls.iter().map(|call| fake.api[call.function].key.as_str()).collect();
    assert_eq!(names, ["new", "push", "push", "push", "push", "len"]);
    assert_eq!(longest.checks.last().unwrap().expected, Value::Unsigned(4));
}

#[test]
fn an_undocumented_panic_is_a_fault_and_a_documented_one_a_case() {
    let generated = run(0);
    let faults: Vec<_> = generated
        .faults
        .iter()
        .map(|fault| (fault.kind, fault.program.calls[0].args.clone()))
        .collect();
    assert_eq!(
        faults,
        [(FaultKind::Panic, vec![Arg::Literal(Value::Unsigned(0))]), (FaultKind::Hang, vec![])]
    );
    let panics: Vec<_> =
        generated.cases.iter().filter_map(|case| case.panic.as_ref()?.message.as_deref()).collect();
    assert_eq!(panics, ["must not be zero"]);
}

#[test]
fn says_why_a_function_has_no_case() {
    let generated = run(0);
    assert_eq!(obstacle(&generated, "today"), "unstable");
    assert_eq!(obstacle(&generated, "connect"), "denied");
    assert_eq!(obstacle(&generated, "spin"), "hangs");
}

#[test]
fn tests_only_what_is_wanted_and_never_calls_what_is_skipped() {
    let fake = Fake::new();
    let (pop, push) = (fake.function("pop"), fake.function("push"));
    let generated = run_with(0, 1, |task| {
        task.wanted =
            (0..task.wanted.len()).map(|region| region / REGIONS_EACH == pop.index()).collect();
        task.uses[push.index()] = Use::Never;
    });
    assert_eq!(generated.cases.len(), 1);
    assert_eq!(cases_of(&generated, "pop")[0].failed[..2], [false, true]);
}

#[test]
fn ownership_follows_moves_and_loans() {
    let new = ("new", None);
    assert!(is_valid(&[new, ("len", Some(0)), ("into_count", Some(0))]));
    assert!(!is_valid(&[new, ("into_count", Some(0)), ("len", Some(0))]));
    assert!(is_valid(&[
        new,
        ("view", Some(0)),
        ("len", Some(0)),
        ("view_len", Some(1)),
        ("pop", Some(0))
    ]));
    assert!(!is_valid(&[new, ("view", Some(0)), ("pop", Some(0)), ("view_len", Some(1))]));
    assert!(!is_valid(&[new, ("guard", Some(0)), ("len", Some(0))]));
    assert!(!is_valid(&[new, ("view_len", Some(0))]));
}

#[test]
fn a_search_that_starts_from_an_archive_spends_nothing_on_what_was_given_up() {
    let search = |budget, programs: &[Program], exhausted| {
        let fake = Fake::new();
        let dictionary = Dictionary { programs: programs.to_vec(), ..Dictionary::default() };
        let task =
            Task { budget: Budget::Executions(budget), exhausted, ..task(&fake, &dictionary, 1) };
        let control = Control { interrupted: &AtomicBool::new(false), progress: &|_| {} };
        generate(&task, &mut [Box::new(Fake::new())], None, None, &control).unwrap()
    };
    let first = search(300_000, &[], Default::default());
    assert_eq!(search(2_000, &first.archive, Default::default()).missed, first.missed);
    let spared = search(300_000, &first.archive, first.missed);
    assert_eq!((first.has_settled, spared.has_settled), (false, true));
}

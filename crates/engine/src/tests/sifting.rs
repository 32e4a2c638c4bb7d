//! How the search uses a harness that has a sieve.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use testwright_model::*;

use super::fake::Fake;
use super::task;
use crate::{Budget, Control, Phase, Progress, Use, generate};

#[derive(Default)]
struct Log {
    run: AtomicU64,
    sifted: AtomicU64,
    suspects: Mutex<Vec<Vec<u8>>>,
    has_run_a_suspect: AtomicBool,
}

/// It stops halfway through each request, and suspects the longest input so far.
struct Sifting(Fake, Arc<Log>);

impl Harness for Sifting {
    fn run(&mut self, programs: &[Program], detail: Detail) -> Result<Batch, HarnessError> {
        let (batch, suspects) = (self.0.run(programs, detail)?, self.1.suspects.lock().unwrap());
        self.1.run.fetch_add(batch.executed as u64, Relaxed);
        let args = programs.iter().flat_map(|it| &it.calls).flat_map(|call| &call.args);
        let mut texts = args.filter_map(Arg::literal).filter_map(Value::as_bytes);
        let is_suspect = |text| suspects.iter().any(|suspect| suspect == text);
        self.1.has_run_a_suspect.fetch_or(texts.any(is_suspect), Relaxed);
        Ok(batch)
    }

    fn restart(&mut self, surroundings: u32) -> Result<(), HarnessError> {
        self.0.restart(surroundings)
    }

    fn sieve(&mut self, _: &Program) -> Option<&mut dyn Sieve> {
        Some(self)
    }
}

impl Sieve for Sifting {
    fn sift(
        &mut self,
        program: &Program,
        (call, argument): (usize, usize),
        inputs: &Inputs,
    ) -> Result<Sifted, HarnessError> {
        let original = program.calls[call].args[argument].literal().and_then(Value::as_bytes);
        assert_eq!(original, Some(inputs.get(0)));
        assert!(inputs.iter().all(|input| str::from_utf8(input).is_ok()));
        let executed = inputs.iter().len().div_ceil(2);
        self.1.sifted.fetch_add(executed as u64, Relaxed);
        let longest = (0..executed).max_by_key(|at| inputs.get(*at).len()).unwrap();
        self.1.suspects.lock().unwrap().push(inputs.get(longest).to_vec());
        Ok(Sifted { executed, suspects: vec![longest], finds: 0 })
    }
}

/// Searches until a suspect has had an ordinary run. Gives the executions that it has reported by
/// then, and those that were run and sifted.
fn search(budget: Budget) -> ([u64; 3], bool) {
    let (fake, dictionary, log) = (Fake::new(), Dictionary::default(), Arc::new(Log::default()));
    let mut task = task(&fake, &dictionary, 1);
    task.budget = budget;
    task.uses.fill(Use::Never);
    task.uses[fake.api[fake.function("has_mark")].item.unwrap().index()] = Use::Test;
    let counts = Mutex::new([0; 3]);
    let progress = |progress: Progress| {
        if progress.phase == Phase::Finishing {
            *counts.lock().unwrap() =
                [progress.executions, log.run.load(Relaxed), log.sifted.load(Relaxed)];
        }
    };
    let control = Control { interrupted: &log.has_run_a_suspect, progress: &progress };
    let harness: Box<dyn Harness> = Box::new(Sifting(Fake::new(), log.clone()));
    generate(&task, &mut [harness], None, None, &control).unwrap();
    (counts.into_inner().unwrap(), log.has_run_a_suspect.load(Relaxed))
}

#[test]
fn suspects_get_an_ordinary_run_and_only_inputs_that_ran_are_counted() {
    let ([reported, run, sifted], has_run_a_suspect) =
        search(Budget::Time(Duration::from_secs(3600)));
    assert!(has_run_a_suspect && sifted > 0);
    assert_eq!(reported, run + sifted);
}

#[test]
fn a_budget_in_executions_is_not_spent_on_sifting() {
    let ([reported, run, sifted], _) = search(Budget::Executions(5_000));
    assert_eq!((reported, sifted), (run, 0));
}

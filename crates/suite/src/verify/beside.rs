//! Runs new tests with the project's own, which may leave state behind or depend on it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use testwright_sandbox::Exit;

use super::bench::Verdict;
use super::run::bisect;
use crate::{Error, Executable, TestId, Trial};

const TIMEOUT: Duration = Duration::from_secs(20);

/// Orders are tried for this long, after the first.
const TIME: Duration = Duration::from_secs(3);
const MOST_ORDERS: u32 = 8;

/// Each own test that cannot run confined may cost one.
const MOST_ROUNDS: usize = 6;

/// The new tests that fail beside the own ones, or that make one of those fail.
pub fn beside_own_tests(
    executable: &dyn Executable,
    mut tests: Vec<TestId>,
) -> Result<BTreeMap<TestId, Verdict>, Error> {
    let (mut own, mut verdicts) = (executable.own_tests()?, BTreeMap::new());
    let (started, mut order, mut rounds) = (Instant::now(), 0, 0);
    while !own.is_empty() && !tests.is_empty() && order < MOST_ORDERS && rounds < MOST_ROUNDS {
        // In a second round, each test meets what all the others have left.
        let trial = Trial {
            shuffle: (order > 0).then_some(order),
            repeats: if order == 0 { 2 } else { 1 },
            timeout: TIMEOUT,
            measures: false,
            ..Trial::usual()
        };
        let ran = executable.run(&[&own[..], &tests].concat(), &trial)?;
        if ran.death == Some(Exit::TimedOut) {
            break;
        }
        if ran.death.is_some() && ran.failures.is_empty() {
            let dies = |suspects: &[TestId]| {
                Ok(executable.run(&[&own[..], suspects].concat(), &trial)?.death.is_some())
            };
            let Some(at) = bisect(&tests, &dies)? else { break };
            let reason = "it ends the process beside the project's own tests".to_owned();
            verdicts.insert(tests.remove(at), Verdict::last(reason));
            rounds += 1;
            continue;
        }
        if ran.failures.is_empty() && started.elapsed() > TIME {
            break;
        }
        order += u32::from(ran.failures.is_empty());
        rounds += usize::from(!ran.failures.is_empty());
        let has_own_victim = own.iter().any(|test| ran.failures.contains_key(test));
        let alone = has_own_victim.then(|| executable.run(&own, &trial)).transpose()?;
        let is_unfit =
            |test: &TestId| alone.as_ref().is_some_and(|it| it.failures.contains_key(test));
        for (victim, message) in ran.failures.iter().filter(|(test, _)| !is_unfit(test)) {
            let harm = |suspects: &[TestId]| {
                Ok(executable
                    .run(&[&own[..], suspects].concat(), &trial)?
                    .failures
                    .contains_key(victim))
            };
            let (test, reason) = if tests.contains(victim) {
                (victim.clone(), format!("it fails beside the project's own tests: {message}"))
            } else if let Some(at) = bisect(&tests, &harm)? {
                (tests[at].clone(), format!("it makes the project's own {} fail", victim.name))
            } else {
                own.retain(|test| test != victim);
                continue;
            };
            tests.retain(|it| *it != test);
            verdicts.insert(test, Verdict::last(reason));
        }
        own.retain(|test| !is_unfit(test));
    }
    Ok(verdicts)
}

//! Runs new tests confined: each alone, and then all together in many orders and surroundings.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;
use std::time::{Duration, Instant};

use testwright_model::Span;
use testwright_model::target::IGNORED;
use testwright_target_common::parallel;

use super::bench::{Candidate, Verdict};
use crate::existing::dangerous_with_variables;
use crate::merge::Fate;
use crate::scratch::Scratch;
use crate::{Conditions, Error, Executable, Profile, Ran, TestId, Trial, is_generated};

/// The verdict on a test that a condition keeps out of the build.
pub const NOT_COMPILED_IN: &str = "a plain run of the tests would not compile it in";

/// Where tests can be repeated, a trial does so for about this long. Some orders of a map come once
/// in 64 iterations.
const TRIAL_TIME: Duration = Duration::from_millis(600);
const LEAST_REPEATS: u32 = 4;
const MOST_REPEATS: u32 = 100;
const MOST_REPEATS_WITH_LEAKS: u32 = 20;

/// How often a suspect is repeated alone, and in what time one that leaks a thread must bear that.
const SUSPECT_REPEATS: u32 = 1000;
const LEAK_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Runner<'a> {
    executable: &'a dyn Executable,
    conditions: Conditions<'a>,
}

/// A test that is on trial.
pub struct Entrant {
    pub test: TestId,
    is_new: bool,
    has_mocks: bool,
    leaks: bool,
    covered: Option<BTreeSet<Span>>,
    ordeal: Option<Trial>,
}

/// What a test covers, or why it cannot be kept.
type Outcome = Result<BTreeSet<Span>, Verdict>;
type Verdicts = BTreeMap<TestId, Verdict>;

impl Entrant {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            test: candidate.id(),
            is_new: candidate.placement.fate == Fate::Added,
            has_mocks: candidate.draft.has_mocks,
            leaks: candidate.draft.leaks,
            covered: candidate.covered.clone(),
            ordeal: candidate.ordeal.clone(),
        }
    }

    pub fn earlier(test: TestId) -> Self {
        Self { test, is_new: false, has_mocks: false, leaks: false, covered: None, ordeal: None }
    }
}

impl<'a> Runner<'a> {
    pub fn new(executable: &'a dyn Executable) -> Self {
        Self { executable, conditions: executable.conditions() }
    }

    /// The outcome of each entrant. With `together`, the other generated tests run beside them.
    pub fn run(
        &self,
        entrants: &[Entrant],
        scratch: &Scratch,
        together: bool,
    ) -> Result<Vec<Outcome>, Error> {
        let outcomes = parallel::map(self.conditions.jobs, entrants, |it| self.alone(it))?;
        if !together || self.conditions.together.is_empty() {
            return Ok(outcomes);
        }
        let passed = || entrants.iter().zip(&outcomes).filter(|it| it.1.is_ok()).map(|it| it.0);
        let tests = Vec::from_iter(BTreeSet::from_iter(passed().map(|it| it.test.clone())));
        let dangerous = dangerous_with_variables(self.executable, &tests)?.into_iter();
        let mut verdicts =
            Verdicts::from_iter(dangerous.map(|(test, why)| (test, Verdict::last(why))));
        let mut company = Vec::new();
        for (path, file) in scratch.files.iter().filter(|(_, file)| is_generated(&file.text)) {
            company.extend(
                file.tests().map(|it| TestId { file: path.clone(), name: it.name.clone() }),
            );
        }
        company
            .retain(|test| self.executable.has(test) && entrants.iter().all(|it| it.test != *test));
        self.together(tests.clone(), company, passed().any(|it| it.leaks), &mut verdicts)?;
        let left = tests.into_iter().filter(|test| !verdicts.contains_key(test)).collect();
        verdicts.extend(super::beside::beside_own_tests(self.executable, left)?);
        let judged = |(it, outcome): (&Entrant, Outcome)| {
            verdicts.get(&it.test).cloned().map_or(outcome, Err)
        };
        Ok(entrants.iter().zip(outcomes).map(judged).collect())
    }

    fn alone(&self, entrant: &Entrant) -> Result<Outcome, Error> {
        let Entrant { test, is_new, has_mocks, leaks, covered, ordeal } = entrant;
        if let Some(covered) = covered {
            return Ok(Ok(covered.clone()));
        }
        if !self.executable.has(test) {
            return Ok(Err(Verdict::last(NOT_COMPILED_IN)));
        }
        // A thread that stays busy, as with a fast ticker, would starve all other tests when
        // repeated. A mock lets only idle ones outlive it, and looks at all of them in each run.
        let repeating =
            self.conditions.together.iter().find(|it| it.repeats > 1 && *leaks && !has_mocks);
        let when = "when repeated, since it leaves a thread running";
        let burden = repeating.map(|it| Trial { timeout: LEAK_TIMEOUT, when, ..suspicious(it) });
        let mut covered = BTreeSet::new();
        for trial in self.conditions.alone.iter().chain(ordeal).chain(&burden) {
            let ran = self.executable.run(slice::from_ref(test), trial)?;
            if let Some(trouble) = ran.trouble(trial.when) {
                return Ok(Err(Verdict::new(trouble)));
            }
            let reason = match (ran.skipped.contains(test), trial.profile == Profile::Optimised) {
                (true, false) if *is_new && *has_mocks => {
                    "it is skipped: this system or toolchain allows no mocks"
                }
                (true, false) => IGNORED,
                (false, true) if *has_mocks => {
                    "it is not skipped in a build that could bypass its mocks"
                }
                _ => {
                    covered.extend(ran.covered);
                    continue;
                }
            };
            return Ok(Err(Verdict::last(reason)));
        }
        Ok(Ok(covered))
    }

    /// Takes tests out until the rest pass every trial. `company` are earlier ones.
    fn together(
        &self,
        mut tests: Vec<TestId>,
        mut company: Vec<TestId>,
        leaks: bool,
        verdicts: &mut Verdicts,
    ) -> Result<(), Error> {
        let mut trials = self.conditions.together.clone();
        loop {
            tests.retain(|test| !verdicts.contains_key(test));
            if tests.is_empty() || trials.is_empty() {
                return Ok(());
            }
            let Some((at, ran)) =
                self.first_trouble(&[&tests[..], &company].concat(), &mut trials, leaks)?
            else {
                return Ok(());
            };
            if !self.weed(&mut company, &trials[at])? {
                let culprits = self.culprits(&tests, &company, ran, &trials[at])?;
                if culprits.is_empty() {
                    trials.remove(at);
                }
                verdicts.extend(culprits);
            }
            // With fewer tests a seed gives another order, but repeats have tried many already.
            trials.extract_if(..at, |trial| trial.repeats > 1).count();
        }
    }

    /// The position of the first trial that ends badly. The time of the first sets the repeats of the rest.
    fn first_trouble(
        &self,
        tests: &[TestId],
        trials: &mut [Trial],
        leaks: bool,
    ) -> Result<Option<(usize, Ran)>, Error> {
        let started = Instant::now();
        let mut runs = vec![self.executable.run(tests, &trials[0])?];
        if runs[0].trouble("").is_none() {
            let fitting = TRIAL_TIME.div_duration_f64(started.elapsed() / trials[0].repeats) as u32;
            let most = if leaks { MOST_REPEATS_WITH_LEAKS } else { MOST_REPEATS };
            for trial in trials[1..].iter_mut().filter(|trial| trial.repeats > 1) {
                trial.repeats = fitting.clamp(LEAST_REPEATS, most);
            }
            runs.extend(parallel::map(self.conditions.jobs, &trials[1..], |it| {
                self.executable.run(tests, it)
            })?);
        }
        Ok(runs.into_iter().enumerate().find(|(_, ran)| ran.trouble("").is_some()))
    }

    /// Leaves out the earlier tests that fail without the new ones, and says whether there were any.
    fn weed(&self, company: &mut Vec<TestId>, trial: &Trial) -> Result<bool, Error> {
        let count = company.len();
        if count > 0 {
            let ran = self.executable.run(company, trial)?;
            let is_explained = ran.denials.is_empty() && !ran.failures.is_empty();
            if ran.trouble("").is_some() {
                company.retain(|test| is_explained && !ran.failures.contains_key(test));
            }
        }
        Ok(company.len() < count)
    }

    /// The tests to blame for a run that has ended badly. None if that does not happen again.
    fn culprits(
        &self,
        tests: &[TestId],
        company: &[TestId],
        ran: Ran,
        trial: &Trial,
    ) -> Result<Verdicts, Error> {
        let victims = Vec::from_iter(ran.failures.iter().filter(|(test, _)| tests.contains(test)));
        let mut verdicts = Verdicts::new();
        let ordeal = Trial { when: "when repeated, or in other surroundings", ..suspicious(trial) };
        for (victim, _) in &victims {
            if let Some(reason) =
                self.executable.run(slice::from_ref(victim), &ordeal)?.trouble(ordeal.when)
            {
                let verdict = Verdict { ordeal: Some(ordeal.clone()), ..Verdict::new(reason) };
                verdicts.insert((*victim).clone(), verdict);
            }
        }
        if !verdicts.is_empty() {
            return Ok(verdicts);
        }
        let victim = ran.failures.keys().next();
        let new_victim = victim.filter(|victim| tests.contains(victim));
        let suspects = Vec::from_iter(tests.iter().filter(|test| Some(*test) != victim).cloned());
        let brief = Trial { repeats: trial.repeats.min(LEAST_REPEATS), ..trial.clone() };
        let harm = |suspects: &[TestId]| {
            let all = suspects.iter().chain(company).chain(new_victim).cloned();
            let again = self.executable.run(&Vec::from_iter(all), &brief)?;
            Ok(victim.map_or(again.trouble("").is_some(), |it| again.failures.contains_key(it)))
        };
        let mut culprit = bisect(&suspects, &harm)?;
        // Where several tests harm a new one, it is the smaller loss.
        if let Some(at) = culprit.filter(|_| new_victim.is_some())
            && harm(&[&suspects[..at], &suspects[at + 1..]].concat())?
        {
            culprit = None;
        }
        let reason = victim.map(|victim| format!("it makes {} fail {}", victim.name, trial.when));
        let blamed = culprit.map(|at| suspects[at].clone()).zip(reason.or(ran.trouble(trial.when)));
        let fails = |(test, message): &(&TestId, &String)| {
            ((*test).clone(), format!("it fails {}: {message}", trial.when))
        };
        let blamed = blamed.or_else(|| victims.first().map(fails));
        Ok(blamed.into_iter().map(|(test, reason)| (test, Verdict::last(reason))).collect())
    }
}

/// The same trial for one test that is under suspicion.
fn suspicious(trial: &Trial) -> Trial {
    Trial { repeats: if trial.repeats > 1 { SUSPECT_REPEATS } else { 1 }, ..trial.clone() }
}

/// The position of the suspect with which the harm comes, where those before it do none.
pub(super) fn bisect(
    suspects: &[TestId],
    harm: &dyn Fn(&[TestId]) -> Result<bool, Error>,
) -> Result<Option<usize>, Error> {
    let (mut harmless, mut harmful) = (0, suspects.len());
    if harm(&[])? || !harm(suspects)? {
        return Ok(None);
    }
    while harmless + 1 < harmful {
        let middle = harmless.midpoint(harmful);
        *(if harm(&suspects[..middle])? { &mut harmful } else { &mut harmless }) = middle;
    }
    Ok((harmless < suspects.len()).then_some(harmless))
}

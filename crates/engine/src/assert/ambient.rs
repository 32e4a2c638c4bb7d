//! Keeps out of tests all that could depend on an ambient source which their program read.
//!
//! Other surroundings show what varies often. A branch that is taken on one day a year, or once in
//! a thousand draws, shows only in that the source reaches a comparison.

use std::collections::BTreeSet;
use std::time::Instant;

use testwright_model::{
    Api, Call, Comparison, Detail, HarnessError, Observer, Outcome, Program, Shape, Source, Value,
};

use super::Recording;
use super::stability::keep_common;
use crate::runner::Runner;

/// So many runs in a row meet each number of cores, user, folder and speed of the clock.
const FIRST_RUNS: usize = 4;

/// Each of these may need a process of its own.
const RUNS_WITH_THREADS: usize = 24;

/// So many meet each day of the year.
const RUNS_WITH_A_CLOCK: usize = 400;

/// For a program whose comparisons vary, as with a generator that was seeded earlier.
const RUNS_WITH_CHANCE: usize = 3000;

/// The further runs of all programs together, unless each would then get fewer than the least.
const SHARED_RUNS: usize = 40_000;
const LEAST_RUNS: usize = 16;

/// In the Debug text of a value that was not given them, these are the limits of `usize` and `isize`.
const LIMITS_OF_A_WORD: [&str; 2] = ["18446744073709551615", "922337203685477580"];

/// A program that goes another way needs no runs beyond its batch.
const CHUNK: usize = 100;

/// Values that vary become unknown, and the recordings that could go another way are removed.
/// Returns how many values were lost.
pub fn vary(
    api: &Api,
    runner: &mut Runner,
    recordings: &mut Vec<Recording>,
) -> Result<usize, HarnessError> {
    let firsts = runner.share(recordings.iter_mut(), |runner, recording| {
        let forgotten = forget_the_processor(api, recording);
        let outcomes = run(runner, &recording.program, FIRST_RUNS)?;
        let losses = keep_all_common(&mut recording.outcome, &outcomes);
        let lost = forgotten + losses.unwrap_or(1);
        let losses = losses.filter(|_| !has_ambient_input(api, recording, &outcomes));
        // What only the first run reads is kept for later ones, and varies with the surroundings.
        Ok((lost, losses.and_then(|_| further_runs(&outcomes[1..]))))
    })?;
    let wishing = firsts.iter().filter(|(_, wish)| wish.is_some_and(|runs| runs > 0)).count();
    let share = (SHARED_RUNS / wishing.max(1)).max(LEAST_RUNS);
    let (time, waiting) = (runner.time_to_vary(wishing), recordings.drain(..).zip(firsts));
    let began = Instant::now();
    let judged = runner.share(waiting, |runner, (mut recording, (mut lost, wish))| {
        let (mut left, mut chunk) = (wish.map(|runs| runs.min(share)), RUNS_WITH_THREADS);
        let started = Instant::now();
        while let Some(runs @ 1..) = left {
            let outcomes = run(runner, &recording.program, runs.min(chunk))?;
            let losses = keep_all_common(&mut recording.outcome, &outcomes);
            lost += losses.unwrap_or(1);
            left = losses.map(|_| runs - outcomes.len());
            if left.is_some_and(|runs| runs > 0) && started.elapsed() > time {
                // Too few runs prove nothing of one that has been seen to read such a source.
                left = outcomes.iter().all(|it| !it.traces.sources.iter().any(varies)).then_some(0);
            }
            chunk = CHUNK;
        }
        Ok((lost, left.map(|_| recording)))
    })?;
    runner.note_varying(began.elapsed());
    let lost = judged.iter().map(|(lost, _)| lost).sum();
    recordings.extend(judged.into_iter().filter_map(|(_, steady)| steady));
    Ok(lost)
}

fn varies(source: &Source) -> bool {
    matches!(source, Source::Clock | Source::Chance | Source::Threads)
}

/// No run here can show what another processor would answer.
fn forget_the_processor(api: &Api, recording: &mut Recording) -> usize {
    let is_bound = |call: &Call| {
        let function = &api[call.function];
        function.item.is_some_and(|item| api.processor_bound.contains(&item))
            && matches!(api[function.returns.whole].shape, Shape::Bool | Shape::Int { .. })
    };
    let is_given = |digits: &&str| {
        let args = recording
            .program
            .calls
            .iter()
            .flat_map(|it| it.args.iter().zip(&api[it.function].params));
        let mut fixed = args.filter(|(_, param)| {
            !matches!(api[param.ty].shape, Shape::Int { pointer_sized: true, .. })
        });
        fixed.any(|(arg, _)| format!("{arg:?}").contains(digits))
    };
    let limits = Vec::from_iter(LIMITS_OF_A_WORD.into_iter().filter(|it| !is_given(it)));
    let mut lost = 0;
    for (call, record) in recording.program.calls.iter().zip(&mut recording.outcome.calls) {
        let shows_a_limit = |value: &&Value| matches!(value, Value::Text(text) if limits.iter().any(|it| text.contains(it)));
        let is_debug_text = api[call.function].observer == Some(Observer::DebugText);
        if is_bound(call) || is_debug_text && record.result.leaves().iter().any(shows_a_limit) {
            (record.result, lost) = (Value::Unknown, lost + 1);
        }
    }
    lost
}

/// Whether a function of the subject gives a text or a number that varies, and a later call takes it.
/// A few runs cannot show that any such input would do.
fn has_ambient_input(api: &Api, recording: &Recording, outcomes: &[Outcome]) -> bool {
    let program = &recording.program;
    (0..recording.subject).filter(|at| program.is_used(*at)).any(|at| {
        let function = &api[program.calls[at].function];
        let results =
            Vec::from_iter(outcomes.iter().filter_map(|it| Some(&it.calls.get(at)?.result)));
        let withholds = |it: &Outcome| {
            [Source::Path, Source::Date].iter().any(|source| it.traces.sources.contains(source))
        };
        let is_withheld = outcomes.iter().any(withholds) && results.contains(&&Value::Unknown);
        function.item.is_some()
            && api[function.returns.value].literal
            && (is_withheld || results.windows(2).any(|pair| pair[0] != pair[1]))
    })
}

fn run(runner: &mut Runner, program: &Program, count: usize) -> Result<Vec<Outcome>, HarnessError> {
    runner.all(&vec![program.clone(); count], Detail::Varied)
}

fn keep_all_common(recorded: &mut Outcome, others: &[Outcome]) -> Option<usize> {
    others.iter().map(|other| keep_common(recorded, other)).sum()
}

/// `None` if no number of runs would do.
fn further_runs(outcomes: &[Outcome]) -> Option<usize> {
    let reads = |source| outcomes.iter().any(|it| it.traces.sources.contains(&source));
    let compared = |outcome: &'_ Outcome| -> BTreeSet<Comparison> {
        outcome.comparisons.iter().cloned().collect()
    };
    let is_compared = outcomes.windows(2).any(|pair| compared(&pair[0]) != compared(&pair[1]));
    // A server compares the ids that it has drawn only to find them again.
    let shows_an_id = |call: &testwright_model::CallRecord| {
        call.result
            .leaves()
            .iter()
            .any(|it| matches!(it, Value::Text(text) if text.contains(crate::routes::RANDOM_ID)))
    };
    let draws_ids = outcomes.iter().all(|it| it.calls.iter().any(shows_an_id));
    if reads(Source::Variable) || reads(Source::Chance) && is_compared && !draws_ids {
        return None;
    }
    let wishes = [
        (reads(Source::Threads), RUNS_WITH_THREADS),
        (reads(Source::Clock), RUNS_WITH_A_CLOCK),
        // Threads make comparisons vary too.
        (reads(Source::Chance) || is_compared && !reads(Source::Threads), RUNS_WITH_CHANCE),
    ];
    Some(
        wishes.into_iter().filter(|(applies, _)| *applies).map(|(_, runs)| runs).max().unwrap_or(0),
    )
}

//! Looks for the plainest scenario that runs each region.
//!
//! Scenarios are drawn in batches and judged in order, so the number of jobs changes nothing.

mod archive;
mod contents;
mod mutate;
mod values;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::SmallRng;
use testwright_target_common::{Error, parallel};

use crate::Task;
use crate::help::{self, Command};
use crate::lore::Lore;
use crate::program::Program;
use crate::scenario::{Scenario, Step};
pub(crate) use archive::{Archive, Kept, cost, is_built_in};
use mutate::Mutator;

const BATCH: usize = 32;

/// The rest of a time is for shrinking and for repeating.
const SHARE_OF_SEARCH: f64 = 0.6;

/// The search ends after so many runs without a new region, and as many again as it took before.
const PLATEAU: u64 = 300;
const PLATEAU_PER_OPTION: u64 = 20;

const MOST_COMMANDS: usize = 100;
const DEEPEST_COMMAND: usize = 3;

/// No run that counts is cut off before this. The search itself gives up sooner.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
const LEAST_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    Runs(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub runs: u64,
    /// Of the wanted regions.
    pub reached: usize,
    /// Of the budget, from 0 to 1. At 1 the search has ended.
    pub spent: f64,
}

pub(crate) struct Found {
    /// The program itself comes first.
    pub commands: Vec<Command>,
    pub lore: Lore,
    pub archive: Archive,
    pub runs: u64,
    /// When shrinking has to end.
    pub deadline: Option<Instant>,
}

pub(crate) fn search(program: &Program, task: &Task) -> Result<Found, Error> {
    let started = Instant::now();
    let mut archive = Archive::new(program, task);
    let (commands, help) = learn(program, &mut archive)?;
    let timeout = match task.budget {
        Budget::Time(_) => (started.elapsed() * 10 / commands.len() as u32).max(LEAST_TIMEOUT),
        Budget::Runs(_) => PATIENCE / 5,
    };
    let lore = Lore::new(task.texts, task.dictionary, &help);
    let random = SmallRng::seed_from_u64(task.seed);
    let mut mutator = Mutator::new(program, task.texts, &commands, &lore, random);
    let mut waiting = VecDeque::from(mutator.openings());
    let options: usize = commands.iter().map(|command| command.options.len()).sum();
    let plateau = PLATEAU + PLATEAU_PER_OPTION * options as u64;
    let (mut runs, mut last_gain, mut tried) = (0, 0, BTreeSet::new());
    loop {
        let spent = match task.budget {
            Budget::Time(time) => started.elapsed().div_duration_f64(time.mul_f64(SHARE_OF_SEARCH)),
            Budget::Runs(most) => runs as f64 / most as f64,
        };
        let is_over = spent >= 1.0 || runs > 2 * last_gain + plateau || (task.is_interrupted)();
        let reached = archive.reached();
        (task.progress)(Progress { runs, reached, spent: if is_over { 1.0 } else { spent } });
        if is_over {
            break;
        }
        mutator.look_at(&archive);
        let drawn = std::iter::repeat_with(|| {
            waiting.pop_front().unwrap_or_else(|| mutator.next(&archive))
        });
        let fresh = drawn.take(4 * BATCH).filter(|scenario| tried.insert(scenario.clone()));
        let batch = Vec::from_iter(fresh.take(BATCH));
        let outcomes = parallel::map(task.jobs, &batch, |it| program.run(it, 0, timeout))?;
        runs += batch.len().max(1) as u64;
        for (scenario, run) in batch.into_iter().zip(outcomes) {
            mutator.note(&scenario, &run);
            if archive.offer(scenario, run) {
                last_gain = runs;
            }
        }
    }
    let deadline = match task.budget {
        Budget::Time(time) => Some(started + time),
        Budget::Runs(_) => None,
    };
    Ok(Found { commands, lore, archive, runs, deadline })
}

/// Asks the program and each of its subcommands for help. It also gives all that they say.
fn learn(program: &Program, archive: &mut Archive) -> Result<(Vec<Command>, String), Error> {
    let (mut commands, mut texts) = (vec![Command::default()], Vec::<String>::new());
    while let Some(Command { words, about, .. }) = commands.get(texts.len()).cloned() {
        let options = vec![vec!["--help".to_owned()]];
        let scenario = Scenario::of(Step { command: words.clone(), options, ..Step::default() });
        let run = program.run(&scenario, 0, PATIENCE)?;
        let text =
            run.output().map(|it| format!("{}\n{}", it.stdout, it.stderr)).unwrap_or_default();
        archive.offer(scenario, run);
        let (command, mut below) = help::parse(&program.name, &words, &text);
        commands[texts.len()] = Command { about, ..command };
        if !texts.contains(&text) {
            below.retain(|new| commands.iter().all(|known| known.words != new.words));
            below.retain(|new| new.words.len() <= DEEPEST_COMMAND);
            commands.extend(below.into_iter().take(MOST_COMMANDS.saturating_sub(commands.len())));
        }
        texts.push(text);
    }
    Ok((commands, texts.join("\n")))
}

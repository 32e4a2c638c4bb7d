//! Looks for the plainest scenario that runs each region.
//!
//! Scenarios are drawn in batches and judged in order, so the number of jobs changes nothing.

mod archive;
mod contents;
mod cost;
mod leads;
mod mutate;
mod values;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::SmallRng;
use testwright_target_common::{Error, parallel};

use crate::Task;
use crate::help::{self, Command, Parameter};
use crate::lore::{Lore, usages};
use crate::program::{Program, Run, Trouble};
use crate::scenario::{Scenario, Step};
pub(crate) use archive::{Archive, Kept, is_built_in};
pub(crate) use cost::cost;
use mutate::Mutator;
pub(crate) use values::USUAL_ANSWER;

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
    /// A variation that takes longer is of no use, since the search has found quicker ones.
    pub timeout: Duration,
    /// When shrinking has to end.
    pub deadline: Option<Instant>,
}

pub(crate) fn search(program: &Program, task: &Task) -> Result<Found, Error> {
    let (started, mut archive) = (Instant::now(), Archive::new(program, task));
    let (mut commands, help) = learn(program, task)?;
    let timeout = match task.budget {
        Budget::Time(_) => {
            (started.elapsed() * 10 / commands.len() as u32).clamp(LEAST_TIMEOUT, PATIENCE / 2)
        }
        Budget::Runs(_) => PATIENCE / 5,
    };
    add_hidden_options(program, task, &mut commands[0])?;
    let lore = Lore::new(task.texts, task.dictionary, &help);
    let texts = task.texts.documents.iter().chain([&help]).map(String::as_str);
    let usages = usages::learn(&program.name, texts, &mut commands);
    let random = SmallRng::seed_from_u64(task.seed);
    let mut mutator = Mutator::new(program, task.texts, &commands, &lore, random);
    mutator.waiting.extend(commands.iter().map(|it| asking_for_help(&it.words, None)));
    mutator.open(usages);
    let options: usize = commands.iter().map(|command| command.options.len()).sum();
    let plateau = PLATEAU + PLATEAU_PER_OPTION * options as u64;
    let deadline = match task.budget {
        Budget::Time(time) => Some(started + time),
        Budget::Runs(_) => None,
    };
    // What does not even answer a request for help is waiting for something that no test gives.
    let is_waiting = help.trim().is_empty() && started.elapsed() >= PATIENCE;
    let (mut runs, mut last_gain) = (0, 0);
    loop {
        let spent = match task.budget {
            Budget::Time(time) => started.elapsed().div_duration_f64(time.mul_f64(SHARE_OF_SEARCH)),
            Budget::Runs(most) => runs as f64 / most as f64,
        };
        let is_over =
            is_waiting || spent >= 1.0 || runs > 2 * last_gain + plateau || (task.is_interrupted)();
        let reached = archive.reached();
        (task.progress)(Progress { runs, reached, spent: if is_over { 1.0 } else { spent } });
        if is_over {
            break;
        }
        mutator.look_at(&archive);
        let drawn = std::iter::repeat_with(|| mutator.next(&archive)).take(4 * BATCH);
        let mut batch = unknown(&archive, drawn).take(BATCH).collect::<Vec<_>>();
        runs += u64::from(batch.is_empty());
        // A scenario is offered once it is known which of its parts are idle.
        let mut contenders: Vec<(Scenario, Run)> = Vec::new();
        while !batch.is_empty() || !contenders.is_empty() {
            let outcomes = parallel::map(task.jobs, &batch, |scenario| {
                let is_late = deadline.is_some_and(|it| Instant::now() > it);
                match is_late || (task.is_interrupted)() {
                    true => Ok(Run { trouble: Some(Trouble::Unfit), ..Run::default() }),
                    false => program.run(scenario, 0, timeout),
                }
            })?;
            runs += batch.len() as u64;
            let mut ran = Vec::from_iter(batch.into_iter().zip(outcomes));
            ran.iter().for_each(|(scenario, run)| mutator.note(scenario, run));
            ran.retain(|(scenario, run)| archive.note(&lore, scenario, run));
            for (scenario, run) in std::mem::replace(&mut contenders, plainest(&lore, ran)) {
                last_gain = if archive.offer(&lore, scenario, run) { runs } else { last_gain };
            }
            let contrasts = contenders.iter().flat_map(|(it, run)| it.contrasts(run.succeeds()));
            let bare = contenders.iter().map(|(it, _)| it.with_named_files_alone());
            batch = unknown(&archive, contrasts.map(|(_, it)| it).chain(bare)).collect();
        }
    }
    Ok(Found { commands, lore, archive, runs, timeout: timeout * 2, deadline })
}

/// One of those that take the same way with the same options. The contrasts of the others would lead
/// through every subset of their files.
fn plainest(lore: &Lore, mut ran: Vec<(Scenario, Run)>) -> Vec<(Scenario, Run)> {
    ran.sort_by_cached_key(|(scenario, run)| cost(lore, scenario, run));
    let mut seen = BTreeSet::new();
    ran.retain(|(scenario, run)| {
        seen.insert((run.regions.clone(), Vec::from_iter(scenario.settings().map(str::to_owned))))
    });
    ran
}

/// Each once.
fn unknown(
    archive: &Archive,
    scenarios: impl Iterator<Item = Scenario>,
) -> impl Iterator<Item = Scenario> {
    let mut seen = BTreeSet::new();
    scenarios.filter(move |scenario| !archive.knows(scenario) && seen.insert(scenario.clone()))
}

fn asking_for_help(command: &[String], option: Option<&str>) -> Scenario {
    let options = option.into_iter().chain(["--help"]).map(|name| vec![name.to_owned()]).collect();
    Scenario::of(Step { command: command.to_vec(), options, ..Step::default() })
}

fn answer(program: &Program, scenario: &Scenario) -> Result<String, Error> {
    let run = program.run(scenario, 0, PATIENCE)?;
    Ok(run.output().map(|it| format!("{}\n{}", it.stdout, it.stderr)).unwrap_or_default())
}

/// Asks the program and each of its subcommands for help. It also gives all that they say.
fn learn(program: &Program, task: &Task) -> Result<(Vec<Command>, String), Error> {
    let (mut commands, mut texts) = (vec![Command::default()], Vec::<String>::new());
    while let Some(Command { words, about, .. }) = commands.get(texts.len()).cloned() {
        let text = answer(program, &asking_for_help(&words, None))?;
        let (command, mut below) = help::parse(&program.name, &words, &text);
        commands[texts.len()] = Command { about, ..command };
        if words.is_empty() {
            below.extend(unlisted_commands(program, task, &below)?);
        }
        if !texts.contains(&text) {
            below.retain(|new| commands.iter().all(|known| known.words != new.words));
            below.retain(|new| new.words.len() <= DEEPEST_COMMAND);
            commands.extend(below.into_iter().take(MOST_COMMANDS.saturating_sub(commands.len())));
        }
        texts.push(text);
    }
    Ok((commands, texts.join("\n")))
}

/// The subcommands that its help leaves out, and whose sources stand beside those of the `listed`.
fn unlisted_commands(
    program: &Program,
    task: &Task,
    listed: &[Command],
) -> Result<Vec<Command>, Error> {
    let listed =
        BTreeSet::from_iter(listed.iter().filter_map(|it| it.words.first()).map(|it| &**it));
    let mut found = Vec::new();
    for name in task.texts.stems_beside(&listed) {
        let words = vec![name.clone()];
        let run = program.run(&asking_for_help(&words, None), 0, PATIENCE)?;
        let usage = format!("{} {name}", program.name);
        if run.output().is_some_and(|it| it.code == 0 && it.stdout.contains(&usage)) {
            found.push(Command { words, ..Command::default() });
        }
    }
    Ok(found)
}

/// Those switches that its help leaves out, and that its parser takes while it refuses others.
fn add_hidden_options(program: &Program, task: &Task, command: &mut Command) -> Result<(), Error> {
    let with = |option| answer(program, &asking_for_help(&[], option));
    let names = task.texts.hidden_options().into_iter().map(|word| format!("--{word}"));
    let names = Vec::from_iter(names.filter(|name| command.option(name).is_none()));
    if names.is_empty() {
        return Ok(());
    }
    let help = with(None)?;
    if with(Some("--no-such-option"))? == help {
        return Ok(());
    }
    for name in &names {
        if with(Some(name))? == help {
            let (name, aliases) = (name.clone(), vec![name.clone()]);
            command.options.push(Parameter { name, aliases, ..Parameter::default() });
        }
    }
    Ok(())
}

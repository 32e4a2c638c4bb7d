//! Turns what the search has kept into tests: chooses, shrinks, repeats and gathers.

mod checks;
mod shrink;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use testwright_target_common::{Error, parallel};

use crate::program::{Crash, Output, Program, Run, Trouble};
use crate::scenario::{Entry, Scenario, name_of};
use crate::search::{Found, Kept, PATIENCE};
use crate::{Task, names};
pub use checks::{Check, Stream};
pub(crate) use checks::{holds, steady_checks};
pub(crate) use shrink::shrink;

/// An option that changes nothing keeps its test only if taking it in runs so many regions.
const LEAST_GAIN_IF_IDLE: usize = 8;

/// So many other scenarios are asked for files on which such an option shows.
const MOST_RESCUES: usize = 6;

/// So many runs that differ only in a value share a test.
const MOST_GATHERED: usize = 6;

/// A test.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// In snake case. Others may have the same.
    pub name: String,
    pub scenario: Scenario,
    /// For each step.
    pub checks: Vec<Vec<Check>>,
    /// It has to stop at once if a folder above its own has one of these names.
    pub above: BTreeSet<String>,
}

pub struct Crashed {
    pub crash: Crash,
    /// Its test fails while the program crashes.
    pub transcript: Transcript,
}

/// A scenario that has been shrunk, and what holds of it.
pub(crate) struct Finished {
    pub scenario: Scenario,
    pub output: Output,
    pub above: BTreeSet<String>,
    pub checks: Vec<Vec<Check>>,
    /// Its options and variables that change the outcome.
    pub effective: Vec<String>,
    /// What it gives without each of them.
    pub without: BTreeMap<String, Option<Output>>,
}

pub(crate) fn transcripts(
    program: &Program,
    task: &Task,
    found: &Found,
) -> Result<Vec<Transcript>, Error> {
    let mut missing = BTreeSet::from_iter((0..).zip(task.wanted).filter(|it| *it.1).map(|it| it.0));
    let (all, mut finished) = (found.archive.all(), Vec::new());
    let mut waiting = all.clone();
    // What a scenario that fails here has run goes to the others in the second round.
    for _ in 0..2 {
        let (mut left, mut chosen) = (missing.clone(), Vec::new());
        waiting.retain(|kept| {
            let own =
                BTreeSet::from_iter(kept.run.regions.iter().copied().filter(|it| left.remove(it)));
            let is_chosen = !own.is_empty();
            chosen.extend(is_chosen.then(|| (Arc::clone(kept), own)));
            !is_chosen
        });
        let finisher = Finisher { program, task, found, all: &all };
        let results =
            parallel::map(task.jobs, &chosen, |(kept, own)| finisher.finish(kept, own, None))?;
        for (result, regions) in results.into_iter().flatten() {
            missing.retain(|region| !regions.contains(region));
            finished.push(result);
        }
    }

    let is_shown = |command: &Vec<String>, option: &String| {
        let mut own = finished
            .iter()
            .filter(|it| it.scenario.last().command == *command && it.output.code == 0);
        own.any(|it| option.is_empty() || it.effective.contains(option))
    };
    let options = found.archive.by_option.iter().filter(|_| task.shows_each_option);
    let unshown =
        Vec::from_iter(options.filter(|((command, option), _)| !is_shown(command, option)));
    let (finisher, nothing) = (Finisher { program, task, found, all: &all }, BTreeSet::new());
    let results = parallel::map(task.jobs, &unshown, |((_, option), kept)| {
        finisher.finish(kept, &nothing, Some(option.as_str()).filter(|it| !it.is_empty()))
    })?;
    finished.extend(results.into_iter().flatten().map(|(result, _)| result));

    let mut seen = BTreeSet::new();
    finished.retain(|it| seen.insert(it.scenario.clone()));
    Ok(gathered(names::name(program, &found.commands, &finished), finished))
}

pub(crate) fn crashes(
    program: &Program,
    task: &Task,
    found: &Found,
) -> Result<Vec<Crashed>, Error> {
    let shrunk = |(crash, scenario): &&(Crash, Scenario)| {
        let is_same = |_: &Scenario, run: &Run| {
            Ok(
                matches!(&run.trouble, Some(Trouble::Crashed(it)) if (it.kind, &it.location) == (crash.kind, &crash.location)),
            )
        };
        let (scenario, run) = shrink(program, &found.lore, scenario.clone(), None, &is_same)?;
        let Some(Trouble::Crashed(crash)) = run.trouble else { return Ok(None) };
        let mut checks = vec![vec![Check::Code(0)]; scenario.steps.len() - 1];
        checks.push(vec![Check::Survives]);
        Ok(Some(Crashed {
            crash,
            transcript: Transcript {
                name: "does_not_crash".to_owned(),
                scenario,
                checks,
                above: run.above,
            },
        }))
    };
    let all = Vec::from_iter(found.archive.crashes.values());
    Ok(parallel::map(task.jobs, &all, shrunk)?.into_iter().flatten().collect())
}

/// What a scenario gives today, if a test can show that.
pub fn record(
    program: &Program,
    name: &str,
    scenario: Scenario,
) -> Result<Option<Transcript>, Error> {
    let checks = steady_checks(program, &scenario, &[], true)?;
    let above = program.run(&scenario, 0, PATIENCE)?.above;
    Ok(checks.map(|checks| Transcript { name: name.to_owned(), scenario, checks, above }))
}

struct Finisher<'a> {
    program: &'a Program,
    task: &'a Task<'a>,
    found: &'a Found,
    all: &'a [Arc<Kept>],
}

impl Finisher<'_> {
    /// It has to keep its `own` regions, and any `option` with an effect. It gives all that it runs.
    fn finish(
        &self,
        kept: &Kept,
        own: &BTreeSet<u32>,
        option: Option<&str>,
    ) -> Result<Option<(Finished, BTreeSet<u32>)>, Error> {
        let is_good = |scenario: &Scenario, run: &Run| {
            let is_alike = |it: &Output| {
                kept.run.output().is_some_and(|was| {
                    (it.code == 0) == (was.code == 0) && it.is_mute() <= was.is_mute()
                })
            };
            run.output().is_some_and(is_alike)
                && run.outputs.iter().rev().skip(1).all(|earlier| earlier.code == 0)
                && own.is_subset(&run.regions)
                && self.found.archive.allows(run)
                && option.is_none_or(|it| scenario.last().option_names().any(|name| name == it))
        };
        let mut start = kept.scenario.clone();
        let (mut run, mut contrasts) = (kept.run.clone(), self.contrasts(&start)?);
        for other in self.rescues(kept, &contrasts) {
            let tried = self.program.run(&other, 0, PATIENCE)?;
            if is_good(&other, &tried) {
                let without = self.contrasts(&other)?;
                if effective(&tried, &without).len() > effective(&run, &contrasts).len() {
                    (start, run, contrasts) = (other, tried, without);
                    break;
                }
            }
        }
        if (self.task.is_interrupted)() {
            return Ok(None);
        }
        // No step may take away what an option works on.
        let needed = effective(&run, &contrasts);
        let keeps = |scenario: &Scenario, run: &Run| {
            if !is_good(scenario, run) {
                return Ok(false);
            }
            let without = self.contrasts(scenario)?;
            let now = effective(run, &without);
            Ok(needed.iter().all(|name| now.contains(name) || !without.contains_key(name)))
        };
        let (scenario, run) =
            shrink(self.program, &self.found.lore, start, self.found.deadline, &keeps)?;
        let contrasts = self.contrasts(&scenario)?;
        let effective = effective(&run, &contrasts);
        let Some(output) = run.output().cloned() else { return Ok(None) };

        let is_idle = effective.len() < contrasts.len() && own.len() < LEAST_GAIN_IF_IDLE;
        if is_idle || option.is_some_and(|it| !effective.iter().any(|name| name == it)) {
            return Ok(None);
        }
        let others =
            Vec::from_iter(contrasts.values().flatten().filter(|it| **it != output).cloned());
        let checks = steady_checks(self.program, &scenario, &others, false)?;
        Ok(checks.map(|checks| {
            (
                Finished {
                    scenario,
                    output,
                    above: run.above,
                    checks,
                    effective,
                    without: contrasts,
                },
                run.regions,
            )
        }))
    }

    /// What the last step gives without each of its options, and without each variable.
    fn contrasts(&self, scenario: &Scenario) -> Result<BTreeMap<String, Option<Output>>, Error> {
        let mut contrasts = BTreeMap::new();
        for name in scenario.settings() {
            let mut without = scenario.clone();
            without.variables.remove(name);
            without.last_mut().options.retain(|option| name_of(option) != name);
            contrasts.insert(
                name.to_owned(),
                self.program.run(&without, 0, PATIENCE)?.output().cloned(),
            );
        }
        Ok(contrasts)
    }

    /// The same options on the files and operands of other scenarios, if one of them is idle.
    fn rescues(&self, kept: &Kept, contrasts: &BTreeMap<String, Option<Output>>) -> Vec<Scenario> {
        let (step, mut seen) = (kept.scenario.last(), BTreeSet::new());
        let is_idle = effective(&kept.run, contrasts).len() < contrasts.len();
        let is_fit = |it: &&Arc<Kept>| {
            is_idle
                && it.run.succeeds()
                && it.scenario.last().command == step.command
                && seen.insert(it.scenario.files.clone())
        };
        let mut others = Vec::from_iter(self.all.iter().filter(is_fit));
        others
            .sort_by_key(|it| std::cmp::Reverse(it.scenario.files.len() + it.scenario.steps.len()));
        let graft = |other: &Arc<Kept>| {
            let mut scenario =
                Scenario { variables: kept.scenario.variables.clone(), ..other.scenario.clone() };
            for (path, entry) in &kept.scenario.files {
                scenario.files.entry(path.clone()).or_insert(entry.clone());
            }
            scenario.last_mut().options.clone_from(&step.options);
            scenario
        };
        others.into_iter().take(MOST_RESCUES).map(graft).collect()
    }
}

fn effective(run: &Run, contrasts: &BTreeMap<String, Option<Output>>) -> Vec<String> {
    let changing = contrasts.iter().filter(|(_, without)| without.as_ref() != run.output());
    changing.map(|(name, _)| name.clone()).collect()
}

/// Puts runs of one name into one test, if they start from the same files and leave them alone.
fn gathered(names: Vec<String>, finished: Vec<Finished>) -> Vec<Transcript> {
    let mut tests: Vec<(Transcript, bool)> = Vec::new();
    for (name, Finished { scenario, output, above, checks, .. }) in names.into_iter().zip(finished)
    {
        let is_plain = scenario.steps.len() == 1 && output.files.is_empty();
        let takes_it = |(test, has_room): &&mut (Transcript, bool)| {
            let own = &test.scenario;
            *has_room
                && is_plain
                && test.name == name
                && own.variables == scenario.variables
                && (own.files == scenario.files
                    || scenario.files.is_empty() && output.code != 0
                    || names_its_files(own) && names_its_files(&scenario) && !clash(own, &scenario))
        };
        match tests.iter_mut().find(takes_it) {
            Some((test, has_room)) => {
                test.scenario.files.extend(scenario.files);
                test.scenario.steps.extend(scenario.steps);
                test.checks.extend(checks);
                test.above.extend(above);
                *has_room = test.checks.len() < MOST_GATHERED;
            }
            None => tests.push((Transcript { name, scenario, checks, above }, is_plain)),
        }
    }
    let mut tests = Vec::from_iter(tests.into_iter().map(|(test, _)| test));
    names::tell_apart(&mut tests);
    tests
}

/// Its program is then unlikely to look at any other.
fn names_its_files(scenario: &Scenario) -> bool {
    let is_named = |(path, entry): (&String, &Entry)| {
        entry.content().is_some() && scenario.texts().any(|it| it == path)
    };
    scenario.contents().next().is_some() && scenario.files.iter().all(is_named)
}

fn clash(one: &Scenario, other: &Scenario) -> bool {
    one.files.iter().any(|(path, entry)| other.files.get(path).is_some_and(|it| it != entry))
}

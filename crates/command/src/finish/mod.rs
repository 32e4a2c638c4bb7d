//! Turns what the search has kept into tests: chooses, shrinks, repeats and gathers.

mod checks;
mod shrink;
mod supply;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use testwright_target_common::{Error, parallel};

use crate::program::{Crash, Output, Program, Run, Trouble};
use crate::scenario::{Entry, Part, Scenario, Step};
use crate::search::{Found, Kept, PATIENCE};
use crate::{Task, names};
pub use checks::{Check, Stream};
pub(crate) use checks::{PASSING, holds, steady_checks};
pub(crate) use shrink::shrink;

/// An option or an earlier step that changes nothing keeps its test only if the last step then runs
/// so many more regions, as with an index or with threads.
const LEAST_GAIN_IF_IDLE: usize = 12;

/// A success that prints and writes nothing has to add so many.
const LEAST_GAIN_IF_MUTE: usize = 8;

/// A test that nothing but a number would tell from another has to add so many.
const LEAST_GAIN_IF_NAMELESS: usize = 3;

/// So many runs that differ only in a value share a test.
const MOST_GATHERED: usize = 4;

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
    /// Its checks hold without this too.
    pub idle: Option<Part>,
    /// What it gives without each of its parts.
    pub without: BTreeMap<Part, Option<Output>>,
    /// How many regions it was chosen for.
    pub gain: usize,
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
        own.any(|it| option.is_empty() || it.scenario.settings().any(|name| name == option))
    };
    let options =
        found.archive.by_option.iter().filter(|it| task.shows_each_option && it.1.is_telling());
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
        let (scenario, run) = shrink(program, found, scenario.clone(), None, &is_same)?;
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
    let checks = steady_checks(program, &scenario, (&[], &[]), true)?;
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
        if (self.task.is_interrupted)() {
            return Ok(None);
        }
        let supplied = self.supplied(kept, own)?;
        let kept = supplied.as_ref().unwrap_or(kept);
        let finished = self.finish_as_it_is(kept, own, option)?;
        // Only shrinking shows that a scenario has made no use of its files.
        if let Some((Finished { scenario, .. }, _)) = &finished
            && scenario.is_bare()
            && !kept.scenario.is_bare()
        {
            let run = self.program.run(scenario, 0, self.found.timeout)?;
            let bare = Kept { scenario: scenario.clone(), run, cost: kept.cost, idle: None };
            if let Some(fuller) = self.supplied(&bare, own)? {
                return Ok(self.finish_as_it_is(&fuller, own, option)?.or(finished));
            }
        }
        Ok(finished)
    }

    fn finish_as_it_is(
        &self,
        kept: &Kept,
        own: &BTreeSet<u32>,
        option: Option<&str>,
    ) -> Result<Option<(Finished, BTreeSet<u32>)>, Error> {
        let is_good = |scenario: &Scenario, run: &Run| {
            let is_alike = |it: &Output| {
                kept.run.output().is_some_and(|was| {
                    // A success keeps some of the input that its result shows.
                    let is_starved = it.code == 0
                        && scenario.is_bare()
                        && !kept.scenario.is_bare()
                        && it.gist() != was.gist();
                    (it.code == 0) == (was.code == 0)
                        && it.is_mute() <= was.is_mute()
                        && !is_starved
                })
            };
            run.output().is_some_and(is_alike)
                && run.outputs.iter().rev().skip(1).all(|earlier| earlier.code == 0)
                && own.is_subset(&run.regions)
                && self.found.archive.allows(run)
                && option.is_none_or(|it| scenario.last().option_names().any(|name| name == it))
        };
        // No step may take away what a setting or an operand works on.
        let known = RefCell::new(HashMap::new());
        let idle_parts = |scenario: &Scenario, run: &Run| -> Result<BTreeSet<Part>, Error> {
            let (gist, mut idle) = (run.output().map(Output::gist), BTreeSet::new());
            for (part, other) in scenario.contrasts(run.succeeds()) {
                let output =
                    self.output(&other, &known)?.filter(|_| !matches!(part, Part::File(_)));
                idle.extend((output.map(|it| it.gist()) == gist).then_some(part));
            }
            Ok(idle)
        };
        let were_idle = idle_parts(&kept.scenario, &kept.run)?;
        let keeps = |scenario: &Scenario, run: &Run| {
            Ok(is_good(scenario, run) && idle_parts(scenario, run)?.is_subset(&were_idle))
        };
        let Self { program, found, .. } = self;
        let (scenario, run) =
            shrink(program, found, kept.scenario.clone(), found.deadline, &keeps)?;
        let Some(output) = run.output().cloned() else { return Ok(None) };
        let gain = own.difference(&run.earlier_regions).count();
        let may_idle = |part: &Part| {
            let is_option = matches!(part, Part::Setting(name) if name.starts_with('-'));
            (is_option || matches!(part, Part::Earlier(_)))
                && gain >= LEAST_GAIN_IF_IDLE
                && output.code == 0
                && !output.is_mute()
        };
        let is_void = output.code == 0 && output.is_mute() && gain < LEAST_GAIN_IF_MUTE;
        let are_idle = idle_parts(&scenario, &run)?;
        if is_void || !are_idle.iter().all(may_idle) {
            return Ok(None);
        }

        let mut without = BTreeMap::new();
        for (part, other) in scenario.contrasts(output.code == 0) {
            without.insert(part, self.output(&other, &known)?);
        }
        let others = without.values().flatten().filter(|it| it.gist() != output.gist());
        let (others, siblings) = (Vec::from_iter(others.cloned()), self.siblings(&scenario));
        let Some(checks) = steady_checks(self.program, &scenario, (&others, &siblings), false)?
        else {
            return Ok(None);
        };
        let passes = |other: &Output| checks[checks.len() - 1].iter().all(|it| holds(it, other));
        let mut idle = without.iter().filter(|(_, other)| other.as_ref().is_some_and(passes));
        let (idle, more) = (idle.next().map(|(part, _)| part.clone()), idle.next());
        // A part that changes only what cannot be checked would pass for one that changes nothing.
        if more.is_some() || idle.as_ref().is_some_and(|part| !are_idle.contains(part)) {
            return Ok(None);
        }
        let (above, gain) = (run.above, if option.is_some() { usize::MAX } else { own.len() });
        Ok(Some((Finished { scenario, output, above, checks, idle, without, gain }, run.regions)))
    }

    fn output(
        &self,
        scenario: &Scenario,
        known: &RefCell<HashMap<Scenario, Option<Output>>>,
    ) -> Result<Option<Output>, Error> {
        if !known.borrow().contains_key(scenario) {
            let output = self.program.run(scenario, 0, self.found.timeout)?.output().cloned();
            known.borrow_mut().insert(scenario.clone(), output);
        }
        Ok(known.borrow()[scenario].clone())
    }

    /// What its command gives for other operands.
    fn siblings(&self, scenario: &Scenario) -> Vec<&Output> {
        let step = scenario.last();
        let is_one =
            |other: &Step| other.command == step.command && other.operands != step.operands;
        let others = self.all.iter().filter(|it| it.run.succeeds() && is_one(it.scenario.last()));
        others.filter_map(|it| it.run.output()).collect()
    }
}

/// Puts runs of one name into one test, if they start from the same files and leave them alone.
fn gathered(names: Vec<String>, finished: Vec<Finished>) -> Vec<Transcript> {
    let (mut tests, mut gains) = (Vec::<(Transcript, bool)>::new(), Vec::<usize>::new());
    for (name, Finished { scenario, output, above, checks, gain, .. }) in
        names.into_iter().zip(finished)
    {
        let is_plain = scenario.steps.len() == 1 && output.files.is_empty();
        let takes_it = |(test, has_room): &(Transcript, bool)| {
            let own = &test.scenario;
            *has_room
                && is_plain
                && test.name == name
                && own.variables == scenario.variables
                && (own.files == scenario.files
                    || scenario.files.is_empty() && output.code != 0
                    || names_its_files(own) && names_its_files(&scenario) && !clash(own, &scenario))
        };
        match tests.iter().position(takes_it) {
            Some(at) => {
                let (test, has_room) = &mut tests[at];
                gains[at] = gains[at].saturating_add(gain);
                test.scenario.files.extend(scenario.files);
                test.scenario.steps.extend(scenario.steps);
                test.checks.extend(checks);
                test.above.extend(above);
                *has_room = test.checks.len() < MOST_GATHERED;
            }
            None => {
                tests.push((Transcript { name, scenario, checks, above }, is_plain));
                gains.push(gain);
            }
        }
    }
    let mut tests = Vec::from_iter(tests.into_iter().map(|(test, _)| test));
    // Which subcommand meets a missing file, or with which option, is no news.
    let stems = Vec::from_iter(tests.iter().map(|test| {
        let has_failed = test.checks.last().is_some_and(|last| last[0] != Check::Code(0));
        has_failed.then(|| test.name.clone())
    }));
    names::tell_apart(&mut tests);
    let mut seen = BTreeSet::new();
    let stays = |(test, (stem, gain)): &(Transcript, (Option<String>, usize))| {
        seen.insert(stem.clone().unwrap_or(test.name.clone()))
            || *gain >= LEAST_GAIN_IF_NAMELESS
            || stem.is_none() && test.checks.len() > 1
    };
    tests
        .into_iter()
        .zip(stems.into_iter().zip(gains))
        .filter(stays)
        .map(|(test, _)| test)
        .collect()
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

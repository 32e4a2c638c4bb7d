//! Finds scenarios in which two versions of a program behave differently.

use std::collections::BTreeSet;

use testwright_target_common::{Error, parallel};

use crate::Task;
use crate::finish::{Check, Stream, Transcript, holds, shrink, steady_checks};
use crate::program::{Output, Program, Run, Trouble, as_text};
use crate::scenario::Scenario;
use crate::search::{Budget, PATIENCE, search};

/// One edit shows in many scenarios, of which a reader needs the plainest few.
const MOST_DIFFERENCES: usize = 6;
const MOST_CANDIDATES: usize = 24;

pub struct Difference {
    /// It passes in the new version, or in the old one if the new one crashes.
    pub transcript: Transcript,
    pub passes_in_new: bool,
    pub before: String,
    pub after: String,
}

pub struct Compared {
    /// The plainest first.
    pub differences: Vec<Difference>,
    pub runs: u64,
}

/// The task is that of the new version. The old one is searched too, for what only it has.
pub fn compare(old: &Program, new: &Program, task: &Task) -> Result<Compared, Error> {
    let budget = match task.budget {
        Budget::Time(time) => Budget::Time(time / 2),
        Budget::Runs(most) => Budget::Runs(most / 2),
    };
    let found = search(new, &Task { budget, ..*task })?;
    let (wanted, forbidden) = (&vec![true; old.regions.len()], &vec![false; old.regions.len()]);
    let earlier = search(old, &Task { budget, wanted, forbidden, progress: &|_| {}, ..*task })?;
    let mut kept = [found.archive.all(), earlier.archive.all()].concat();
    kept.sort_by_key(|it| it.cost);
    let crashes = found.archive.crashes.values().chain(earlier.archive.crashes.values());
    let mut seen = BTreeSet::new();
    let scenarios = crashes.map(|(_, scenario)| scenario).chain(kept.iter().map(|it| &it.scenario));
    let scenarios = Vec::from_iter(scenarios.filter(|it| seen.insert(*it)));
    let both = |scenario: &&Scenario| {
        Ok([old.run(scenario, 0, PATIENCE)?, new.run(scenario, 0, PATIENCE)?])
    };
    let runs = parallel::map(task.jobs, &scenarios, both)?;

    let differing = scenarios
        .iter()
        .zip(&runs)
        .filter(|(_, [before, after])| differ(before, after) && found.archive.allows(after));
    let candidates = Vec::from_iter(differing.map(|(scenario, _)| *scenario).take(MOST_CANDIDATES));
    let explained = parallel::map(task.jobs, &candidates, |scenario| {
        let keeps =
            |scenario: &Scenario, after: &Run| Ok(differ(&old.run(scenario, 0, PATIENCE)?, after));
        difference(old, new, shrink(new, &found, (*scenario).clone(), None, &keeps)?.0)
    })?;
    let mut seen = BTreeSet::new();
    let is_new = |it: &Difference| {
        let step = it.transcript.scenario.last();
        seen.insert(Vec::from_iter(
            step.command.iter().cloned().chain(step.option_names().map(str::to_owned)),
        ))
    };
    Ok(Compared {
        differences: explained
            .into_iter()
            .flatten()
            .filter(is_new)
            .take(MOST_DIFFERENCES)
            .collect(),
        runs: found.runs + earlier.runs,
    })
}

fn differ(before: &Run, after: &Run) -> bool {
    match (&before.trouble, &after.trouble) {
        (None, None) => before.output() != after.output(),
        (Some(Trouble::Crashed(_)), None) | (None, Some(Trouble::Crashed(_))) => true,
        _ => false,
    }
}

/// `None` unless something holds of one version in every run, and not of the other.
fn difference(
    old: &Program,
    new: &Program,
    scenario: Scenario,
) -> Result<Option<Difference>, Error> {
    let runs = [old.run(&scenario, 0, PATIENCE)?, new.run(&scenario, 0, PATIENCE)?];
    let passes_in_new = runs[1].trouble.is_none();
    let (program, other) = if passes_in_new { (new, &runs[0]) } else { (old, &runs[1]) };
    let contrasts = Vec::from_iter(other.output().cloned());
    let Some(checks) = steady_checks(program, &scenario, (&contrasts, &[]), false)? else {
        return Ok(None);
    };
    let last = &checks[checks.len() - 1];
    let broken = last.iter().find(|check| contrasts.iter().all(|it| !holds(check, it)));
    let Some(broken) = broken else { return Ok(None) };
    let words = scenario.last().arguments().filter(|it| !scenario.files.contains_key(*it));
    let name = Vec::from_iter(words.take(3).chain(["behaves", "as", "recorded"])).join("_");
    let [before, after] = [0, 1].map(|side| shown(&runs[side], runs[1 - side].output(), broken));
    let (name, above) = (heck::ToSnakeCase::to_snake_case(&*name), &runs[0].above | &runs[1].above);
    let transcript = Transcript { name, scenario, checks, above };
    Ok(Some(Difference { transcript, passes_in_new, before, after }))
}

/// The part of a run that a check is about. Of a text, that is the first line that the other lacks.
fn shown(run: &Run, other: Option<&Output>, check: &Check) -> String {
    let (output, stream) = match (&run.trouble, run.output(), check) {
        (Some(Trouble::Crashed(crash)), ..) => return format!("crashes: {}", crash.message),
        (_, Some(output), Check::Equals(it, _) | Check::Contains(it, _) | Check::Lines(it, _)) => {
            (output, it.clone())
        }
        (_, Some(output), Check::Removed(path)) => (output, Stream::File(path.clone())),
        (_, output, _) => return format!("exits with {}", output.map_or(0, |it| it.code)),
    };
    let text = |output: &Output| match &stream {
        Stream::Stdout => Some(output.stdout.clone()),
        Stream::Stderr => Some(output.stderr.clone()),
        Stream::File(path) => Some(as_text(output.files.get(path)?.as_ref()?)?.to_owned()),
    };
    let (own, other) = (text(output), other.and_then(text).unwrap_or_default());
    let mut others = other.lines();
    let line = own.iter().flat_map(|it| it.lines()).find(|line| others.next() != Some(line));
    match (&stream, line) {
        (Stream::File(path), None) if output.files.get(path) == Some(&None) => {
            format!("removes {path}")
        }
        (Stream::File(path), None) => format!("writes no more to {path}"),
        (Stream::File(path), Some(line)) => format!("writes {line:?} to {path}"),
        (_, None) => "prints no more".to_owned(),
        (_, Some(line)) => format!("prints {line:?}"),
    }
}

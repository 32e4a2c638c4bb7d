//! Takes from a scenario whatever it can do without.

use std::time::Instant;

use testwright_target_common::Error;

use crate::lore::{Lore, Sample};
use crate::program::{Output, Program, Run, as_text};
use crate::scenario::{Entry, MISSING_FILE, NO_COLOR, OUTPUT_FILE, Scenario};
use crate::search::{Found, PATIENCE, cost};

const MOST_ATTEMPTS: usize = 80;

/// What an odd value gives way to.
const PLAIN_VALUES: [&str; 3] = ["2", "pear", "x"];

type Keeps<'a> = &'a dyn Fn(&Scenario, &Run) -> Result<bool, Error>;

/// Gives the plainest scenario that it has found and that `keeps` accepts, with its run.
pub(crate) fn shrink(
    program: &Program,
    Found { lore, timeout, .. }: &Found,
    mut scenario: Scenario,
    deadline: Option<Instant>,
    keeps: Keeps,
) -> Result<(Scenario, Run), Error> {
    let mut run = program.run(&scenario, 0, PATIENCE)?;
    let mut position = 0;
    for _ in 0..MOST_ATTEMPTS {
        // What a test would otherwise show to no purpose goes even when time is up.
        let is_late = deadline.is_some_and(|it| Instant::now() > it);
        let finer = (!is_late).then(|| plainer(&scenario, lore)).into_iter().flatten();
        let Some(other) = smaller(&scenario).into_iter().chain(finer).nth(position) else { break };
        let tried = program.run(&other, 0, *timeout)?;
        let was_unused = position < smaller(&scenario).len()
            && tried.output().map(Output::gist) == run.output().map(Output::gist);
        if (was_unused || cost(lore, &other, &tried) < cost(lore, &scenario, &run))
            && keeps(&other, &tried)?
        {
            (scenario, run) = (other, tried);
        } else {
            position += 1;
        }
    }
    for other in run.output().map(|it| with_telling_names(&scenario, it)).unwrap_or_default() {
        let tried = program.run(&other, 0, *timeout)?;
        if keeps(&other, &tried)? {
            (scenario, run) = (other, tried);
            break;
        }
    }
    if run.output().is_some_and(Output::has_colours) {
        let mut other = scenario.clone();
        other.variables.insert(NO_COLOR.to_owned(), "1".to_owned());
        let tried = program.run(&other, 0, *timeout)?;
        if tried.output().is_some_and(|it| !it.has_colours()) && keeps(&other, &tried)? {
            (scenario, run) = (other, tried);
        }
    }
    Ok((scenario, run))
}

/// With a name that says so for the file which the program did not find, or which it has made.
fn with_telling_names(scenario: &Scenario, output: &Output) -> Vec<Scenario> {
    let is_missing = output.stderr.to_lowercase().contains("no such file");
    let names: &[&str] =
        if is_missing { &[MISSING_FILE, "missing/out.txt"] } else { &[OUTPUT_FILE] };
    let is_meant = |value: &String| {
        !scenario.files.contains_key(value) && (is_missing || output.files.contains_key(value))
    };
    let renamed = |name: &&str| {
        let mut other = scenario.clone();
        (*name).clone_into(other.last_mut().values_mut().rfind(|it| is_meant(it))?);
        Some(other).filter(|other| other != scenario)
    };
    names.iter().map_while(renamed).collect()
}

/// Each lacks one part, or the content of one file.
fn smaller(scenario: &Scenario) -> Vec<Scenario> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut Scenario)| {
        let mut other = scenario.clone();
        change(&mut other);
        all.push(other);
    };
    (1..scenario.steps.len()).for_each(|at| add(&|it| drop(it.steps.remove(at - 1))));
    scenario.variables.keys().for_each(|name| add(&|it| drop(it.variables.remove(name))));
    for (at, step) in scenario.steps.iter().enumerate() {
        (0..step.options.len()).for_each(|own| add(&|it| drop(it.steps[at].options.remove(own))));
        (0..step.operands.len())
            .rev()
            .for_each(|own| add(&|it| drop(it.steps[at].operands.remove(own))));
        if !step.input.is_empty() {
            add(&|it| it.steps[at].input.clear());
        }
    }
    scenario.files.keys().for_each(|path| add(&|it| drop(it.files.remove(path))));
    for (path, entry) in &scenario.files {
        let empty = match entry {
            Entry::File(_) if scenario.texts().all(|it| it != path) => Entry::File(Vec::new()),
            Entry::StandIn(_, code) => Entry::StandIn(String::new(), *code),
            _ => continue,
        };
        if empty != *entry {
            add(&|it| drop(it.files.insert(path.clone(), empty.clone())));
        }
    }
    all
}

/// Each has a plainer value or content in one place.
fn plainer(scenario: &Scenario, lore: &Lore) -> Vec<Scenario> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut Scenario)| {
        let mut other = scenario.clone();
        change(&mut other);
        all.push(other);
    };
    for (path, content) in
        scenario.files.iter().filter_map(|(path, it)| Some((path, it.content()?)))
    {
        for other in plainer_contents(content, lore.samples.iter().filter(|it| it.suits(path))) {
            add(&|it| drop(it.files.insert(path.clone(), Entry::File(other.clone()))));
        }
    }
    let is_odd = |value: &str| {
        !scenario.files.contains_key(value)
            && !PLAIN_VALUES.contains(&value)
            && value.parse::<u8>().is_err()
    };
    for (at, step) in scenario.steps.iter().enumerate() {
        for other in plainer_contents(&step.input, lore.samples.iter()) {
            add(&|it| it.steps[at].input.clone_from(&other));
        }
        for plain in PLAIN_VALUES {
            for (own, _) in step.operands.iter().enumerate().filter(|(_, it)| is_odd(it)) {
                add(&|it| plain.clone_into(&mut it.steps[at].operands[own]));
            }
            for (own, option) in step.options.iter().enumerate() {
                for position in (1..option.len()).filter(|position| is_odd(&option[*position])) {
                    add(&|it| plain.clone_into(&mut it.steps[at].options[own][position]));
                }
            }
        }
    }
    for name in scenario.variables.iter().filter(|(_, value)| is_odd(value)).map(|(name, _)| name) {
        add(&|it| drop(it.variables.insert(name.clone(), "1".to_owned())));
    }
    all
}

fn plainer_contents<'a>(content: &[u8], samples: impl Iterator<Item = &'a Sample>) -> Vec<Vec<u8>> {
    if content.is_empty() || Sample::is_stock(content) {
        return Vec::new();
    }
    let lines = Vec::from_iter(as_text(content).unwrap_or_default().split_inclusive('\n'));
    let without = |at: usize| [&lines[..at], &lines[at + 1..]].concat().concat().into_bytes();
    let stock = samples.map(|it| it.content.clone()).filter(|it| Sample::is_stock(it)).take(2);
    stock.chain((0..lines.len()).rev().map(without)).collect()
}

//! Repeats a scenario in other surroundings, and says what a test can expect of it.

use std::collections::BTreeSet;

use testwright_model::Value;
use testwright_target_common::Error;
use testwright_target_common::privacy::Moments;

use crate::help::patterns;
use crate::program::{Output, Program, as_text};
use crate::scenario::{CALLS, Scenario, Step, stand_in_at};
use crate::search::{PATIENCE, is_built_in};

/// They meet each day of the week and each month, and most of what chance can give.
const MOST_REPEATS: u32 = 24;

/// Of a longer text, a test has some lines.
const MOST_LINES: usize = 14;
const MOST_CHARACTERS: usize = 900;
const MOST_EXCERPTS: usize = 3;
const LONGEST_EXCERPT: usize = 120;
const SHORTEST_EXCERPT: usize = 6;

/// More of a complaint is the parser's advice.
const MOST_LINES_OF_A_COMPLAINT: usize = 2;

const MOST_FILES: usize = 3;

patterns! {
    FRACTION = r"\d\.\d";
    // Times and lengths of time, places in the source, and bytes that are no text.
    PASSING = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:[\d:.,+Z-]+|\b\d\d?:\d\d:\d\d[\d.]*|\b\d+\.\d+ ?(?:[nµum]?s|seconds)\b|\b\d+ ?[nµum]s\b|\.(?:go|rs):\d+|\u{fffd}+";
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Code(i32),
    /// It ends in any way but a crash.
    Survives,
    Equals(Stream, String),
    Contains(Stream, String),
    /// It has just these lines, in any order. They are sorted.
    Lines(Stream, Vec<String>),
    Removed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    File(String),
}

/// The checks of each step, unless those of the last would say nothing. They favour what sets it
/// apart from the `contrasts`, and then from its `siblings`. Without `shows_all`, the earlier steps only have to succeed.
pub(crate) fn steady_checks(
    program: &Program,
    scenario: &Scenario,
    (contrasts, siblings): (&[Output], &[&Output]),
    shows_all: bool,
) -> Result<Option<Vec<Vec<Check>>>, Error> {
    let (mut runs, mut count) = (Vec::new(), program.repeats);
    while runs.len() < count as usize {
        let run = program.run(scenario, runs.len() as u32, PATIENCE)?;
        if run.trouble.is_some() {
            return Ok(None);
        }
        let is_fickle =
            runs.first().is_some_and(|first: &Vec<_>| words(first) != words(&run.outputs));
        count = count.max(if run.reads_clock || is_fickle { MOST_REPEATS } else { 0 });
        runs.push(run.outputs);
    }
    let mut all = Vec::new();
    for (at, step) in scenario.steps.iter().enumerate() {
        let outputs = Vec::from_iter(runs.iter().map(|outputs| &outputs[at]));
        if outputs.iter().any(|it| it.code != outputs[0].code) {
            return Ok(None);
        }
        let is_shown = shows_all || at + 1 == scenario.steps.len();
        let judge = Judge { program, scenario, step, outputs: &outputs, contrasts, siblings };
        let shown = if is_shown { judge.checks() } else { Vec::new() };
        all.push([vec![Check::Code(outputs[0].code)], shown].concat());
    }
    let last = &all[all.len() - 1];
    // A complaint that varies might be about anything.
    let is_silent = runs.iter().flatten().all(Output::is_mute);
    let is_telling =
        last.iter().any(|it| !matches!(it, Check::Code(code) if *code == 0 || !is_silent))
            && (contrasts.is_empty()
                || contrasts.iter().any(|it| !last.iter().all(|check| holds(check, it))));
    Ok(is_telling.then_some(all))
}

/// Those that it prints or writes. Others in another run are a sign of chance.
fn words(outputs: &[Output]) -> BTreeSet<&str> {
    let texts = outputs.iter().flat_map(|output| {
        let files = output.files.values().flatten().filter_map(|it| as_text(it));
        files.chain([&*output.stdout])
    });
    let all = texts.flat_map(|text| text.split(|it: char| !it.is_ascii_alphabetic()));
    // The shorter ones are units.
    all.filter(|word| word.len() > 2).collect()
}

pub(crate) fn holds(check: &Check, output: &Output) -> bool {
    match check {
        Check::Code(code) => output.code == *code,
        Check::Survives => true,
        Check::Equals(stream, text) => text_of(output, stream) == Some(text),
        Check::Contains(stream, part) => {
            text_of(output, stream).is_some_and(|it| it.contains(part))
        }
        Check::Lines(stream, lines) => {
            text_of(output, stream).is_some_and(|it| sorted(it) == *lines)
        }
        Check::Removed(path) => output.files.get(path) == Some(&None),
    }
}

fn text_of<'a>(output: &'a Output, stream: &Stream) -> Option<&'a str> {
    match stream {
        Stream::Stdout => Some(&output.stdout),
        Stream::Stderr => Some(&output.stderr),
        Stream::File(path) => as_text(output.files.get(path)?.as_ref()?),
    }
}

fn sorted(text: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(text.split_terminator('\n').map(str::to_owned));
    lines.sort();
    lines
}

/// A long line is cut between two words.
fn start_of(line: &str) -> &str {
    let Some((end, _)) = line.char_indices().nth(LONGEST_EXCERPT) else { return line };
    line[..end].rsplit_once(' ').map_or(&line[..end], |(start, _)| start.trim_end())
}

/// Of one step.
struct Judge<'a> {
    program: &'a Program,
    scenario: &'a Scenario,
    step: &'a Step,
    /// One for each repetition.
    outputs: &'a [&'a Output],
    contrasts: &'a [Output],
    siblings: &'a [&'a Output],
}

impl Judge<'_> {
    fn checks(&self) -> Vec<Check> {
        let first = self.outputs[0];
        let mut checks = Vec::new();
        // A program may time its children, and warn by the speed of the machine.
        let may_warn = first.code == 0 && first.files.contains_key(CALLS);
        for stream in [Stream::Stdout].into_iter().chain((!may_warn).then_some(Stream::Stderr)) {
            let is_loud =
                |output: &Output| text_of(output, &stream).is_some_and(|it| !it.is_empty());
            // Silence is worth a check where an option has brought it about.
            if is_loud(first)
                || first.code == 0 && self.contrasts.iter().any(|it| it.code == 0 && is_loud(it))
            {
                checks.extend(self.of_text(stream));
            }
        }
        let of_file = |(path, content): (&String, &Option<Vec<u8>>)| match content {
            Some(_) => self.of_text(Stream::File(path.clone())),
            None => vec![Check::Removed(path.clone())],
        };
        let is_named = |(path, _): &(&String, _)| self.pieces(path) == [path.as_str()];
        checks.extend(first.files.iter().filter(is_named).take(MOST_FILES).flat_map(of_file));
        checks.retain(|check| self.always(check));
        checks
    }

    fn always(&self, check: &Check) -> bool {
        self.outputs.iter().all(|output| holds(check, output))
    }

    fn of_text(&self, stream: Stream) -> Vec<Check> {
        let Some(text) = text_of(self.outputs[0], &stream) else { return Vec::new() };
        let is_complaint = stream == Stream::Stderr && self.outputs[0].code != 0;
        let is_help = self.step.option_names().any(is_built_in);
        let most = if is_complaint || is_help { MOST_LINES_OF_A_COMPLAINT } else { MOST_LINES };
        let is_whole = text.lines().count() <= most
            && text.chars().count() <= MOST_CHARACTERS
            && self.pieces(text) == [text];
        // Children may run side by side.
        let is_unordered = self.lists_files(text)
            || stream == Stream::File(CALLS.to_owned()) && text.lines().count() > 1;
        let has_lines = text.lines().count() > 1 && !text.lines().any(|it| self.lists_files(it));
        let whole = [
            Some(Check::Equals(stream.clone(), text.to_owned())).filter(|_| !is_unordered),
            Some(Check::Lines(stream.clone(), sorted(text))).filter(|_| has_lines),
        ];
        if let Some(check) = whole.into_iter().flatten().find(|it| is_whole && self.always(it)) {
            return vec![check];
        }

        let parts = text.split(['\n', '\0']).flat_map(|line| self.pieces(line)).map(str::trim);
        let parts = parts.filter(|it| {
            it.chars().filter(|it| it.is_alphanumeric()).count() >= SHORTEST_EXCERPT / 2
        });
        // In a text that varies, a fraction is a measurement, even one that has repeated itself.
        let varies = self.outputs.iter().any(|it| text_of(it, &stream) != Some(text));
        let parts =
            parts.filter(|it| it.len() >= SHORTEST_EXCERPT && !(varies && FRACTION.is_match(it)));
        let parts = parts.filter(|it| !self.lists_files(it)).map(|it| start_of(it).to_owned());
        let mut checks = Vec::new();
        for check in parts.map(|part| Check::Contains(stream.clone(), part)) {
            checks.extend((self.always(&check) && !checks.contains(&check)).then_some(check));
        }
        let sharers = |check: &Check| {
            let is_comment = matches!(check, Check::Contains(_, it) if it.starts_with(['#', '/']));
            let of_siblings = self.siblings.iter().filter(|it| !is_complaint && holds(check, it));
            (
                self.contrasts.iter().filter(|it| holds(check, it)).count(),
                is_comment,
                of_siblings.count(),
            )
        };
        let fewest = checks.iter().map(sharers).min();
        checks.retain(|check| Some(sharers(check)) == fewest);
        checks.truncate(if is_complaint || is_help { 1 } else { MOST_EXCERPTS });
        checks
    }

    /// Files that the program has found by itself come in an order that no test can count on.
    fn lists_files(&self, text: &str) -> bool {
        let is_found = |path: &&String| {
            let name = path.rsplit('/').next().unwrap_or(path);
            text.contains(name)
                && stand_in_at(path).is_none()
                && self.step.arguments().all(|it| it != *path)
        };
        let found = Vec::from_iter(self.scenario.files.keys().filter(is_found));
        let is_beside =
            |one: &String, other: &String| !one.starts_with(other) && !other.starts_with(one);
        found.iter().any(|one| found.iter().any(|other| is_beside(one, other)))
    }

    /// What is left of a text between the parts that will not be the same in another run or release.
    fn pieces<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let mut pieces = Vec::from_iter(PASSING.split(text));
        for volatile in self.program.volatile.iter().filter(|it| !it.is_empty()) {
            pieces = pieces.into_iter().flat_map(|piece| piece.split(volatile)).collect();
        }
        let moments = Moments::new([]);
        pieces.retain(|piece| !moments.withhold(&mut Value::Text(piece.to_string()), true));
        pieces
    }
}

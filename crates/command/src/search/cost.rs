//! Weighs how much the test of a scenario would burden a reader, in about the unit of one character.

use super::values::{Kind, USUAL_ANSWER};
use crate::lore::{Lore, Sample};
use crate::program::{Output, Run, as_text};
use crate::scenario::{Entry, OUTPUT_FILE, Scenario, name_of, value_of};

const OPTION: usize = 24;
const OPERAND: usize = 6;
const FILE: usize = 12;
const VARIABLE: usize = 30;
const STEP: usize = 60;

/// For a value or a content that makes no sense where it stands.
const MISPLACED: usize = 200;

/// For a success that warns, or hands its input on as it is.
const DULL: usize = 120;

/// For one that has had nothing to work on.
const BARE: usize = 2 * DULL;

/// A test of it would show nothing.
const MUTE: usize = 600;

/// So that what a success runs is never credited to a failure.
const FAILURE: usize = 1500;

pub(crate) fn cost(lore: &Lore, scenario: &Scenario, run: &Run) -> usize {
    let is_given = |path: &str| scenario.texts().any(|it| it == path);
    // The samples of the project's own format come first.
    let of_content = |content: &[u8]| {
        let rank = lore.samples.iter().position(|it| it.content == content);
        rank.filter(|_| Sample::is_stock(content))
            .map_or(30 + content.len() / 2, |at| 4 + 4 * at.min(6))
    };
    let of_file = |(path, entry): (&String, &Entry)| match entry {
        Entry::File(content) if content.is_empty() => usize::from(is_given(path)) * 4 * FILE,
        Entry::File(content) if Sample::is_misplaced(path, content) => MISPLACED,
        Entry::File(content) => of_content(content),
        Entry::StandIn(output, code) => {
            output.len().abs_diff(USUAL_ANSWER.len()) + usize::from(*code)
        }
        Entry::Folder | Entry::Link(_) => 0,
    };
    let mut cost =
        scenario.files.iter().map(|it| FILE + it.0.len() / 4 + of_file(it)).sum::<usize>();
    cost += scenario.variables.values().map(|it| VARIABLE + oddness(it)).sum::<usize>();
    for step in &scenario.steps {
        cost += STEP + step.options.len() * OPTION + step.operands.len() * OPERAND;
        let values = step.options.iter().filter_map(|it| value_of(it));
        let values = values.chain(step.operands.iter().map(String::as_str));
        cost += values.filter(|it| !scenario.files.contains_key(*it)).map(oddness).sum::<usize>();
        // A file is the usual way, and says by its name what it holds.
        cost += if step.input.is_empty() { 0 } else { 2 * FILE + of_content(&step.input) };
    }
    cost + run.output().map_or(0, |output| of_outcome(scenario, output))
}

fn of_outcome(scenario: &Scenario, output: &Output) -> usize {
    let written = Vec::from_iter(output.files.values().flatten().map(Vec::as_slice));
    let shown = || written.iter().copied().chain([output.stdout.as_bytes()]);
    let is_dull = [
        !output.stderr.is_empty() && !output.stdout.is_empty(),
        scenario.contents().any(|it| !it.is_empty() && shown().any(|shown| shown == it)),
    ];
    let has_stray_character = scenario.last().options.iter().any(|option| {
        let is_used = |value: &str| {
            let mut texts = scenario.contents().chain(shown()).filter_map(as_text);
            !value.contains(char::is_alphanumeric) && texts.any(|it| it.contains(value))
        };
        Kind::named(name_of(option)) == Some(Kind::Character)
            && !value_of(option).is_none_or(is_used)
    });
    // A reader should see which argument names what is written.
    let is_obscure = |it: &&str| {
        output.files.contains_key(*it) && !scenario.files.contains_key(*it) && *it != OUTPUT_FILE
    };
    let of_success = DULL * is_dull.into_iter().filter(|it| *it).count()
        + usize::from(scenario.is_bare()) * BARE
        + usize::from(has_stray_character) * MISPLACED;
    usize::from(output.is_mute()) * MUTE
        + if output.code == 0 { of_success } else { FAILURE }
        + scenario.texts().filter(is_obscure).count() * FILE
        + (output.stdout.len() / 100).min(OPTION)
}

fn oddness(text: &str) -> usize {
    text.chars().map(|it| if it.is_ascii_alphanumeric() { 1 } else { 2 }).sum()
}

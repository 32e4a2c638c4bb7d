//! Names a test after its command, the option that it is about, and what comes of that.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use testwright_author::words;

use crate::finish::{Check, Finished, Stream, Transcript};
use crate::help::{COLOUR, Command};
use crate::program::{Output, Program, as_text};
use crate::scenario::{CALLS, Entry, Part, Step, name_of, stand_in_at, value_of};
use crate::search::is_built_in;

const MOST_WORDS: usize = 5;

/// So many subcommands that fail or give help in one way share a name, and with it a test.
const LEAST_ALIKE: usize = 3;

/// Stands for them in that name, until it is known which of them a test has.
const SHARED: &str = "subcommand";

/// The verbs with which a help text says what an option does.
const VERBS: &str = "add align allow append apply check choose clear colorize compare compute concatenate \
    convert copy count create decode delete detect disable display drop edit emit enable encode exclude execute \
    export fetch filter find follow force format generate get group hide ignore import include increase invert \
    join keep limit list load make mark match merge move omit open output pad parse partition perform prefix \
    print put read remove rename replace report require reset retry return reverse run sample save scan search \
    select send separate set show skip slice sort split start stop strip suppress take treat trim turn update \
    use validate write";

/// A help text may start so before it says what is done.
const LEAD_INS: [&str; 5] = ["when set, ", "if set, ", "if true, ", "whether to ", "this "];

/// Each starts a part of a sentence that a name can do without.
const LINKS: &str =
    "and as at by for from if in instead into of on or that to using when which with without";

/// One for each. Those that differ only in a value get the same.
pub(crate) fn name(program: &Program, commands: &[Command], finished: &[Finished]) -> Vec<String> {
    let mut uses: BTreeMap<(&[String], &str), usize> = BTreeMap::new();
    for test in finished {
        for name in test.scenario.settings() {
            *uses.entry((&test.scenario.last().command, name)).or_default() += 1;
        }
    }
    let name = |test: &Finished| {
        let step = test.scenario.last();
        let command = commands.iter().find(|it| it.words == step.command).unwrap_or(&commands[0]);
        let rank = |name: &&str| {
            (test.idle != Some(Part::Setting(name.to_string())), uses[&(&step.command[..], *name)])
        };
        let focus = test.scenario.settings().rev().min_by_key(rank);
        let outcome = match test.output.code {
            0 => success(test, command, focus),
            _ => failure(test, &program.name, focus.filter(|it| is_to_blame(test, it))),
        };
        let earlier = test.scenario.steps.iter().rev().nth(1).and_then(|it| it.command.last());
        let condition = earlier.map(|word| format!("after_{word}")).unwrap_or_default();
        (step.command.join("_"), format!("{outcome}_{condition}"))
    };
    let names = Vec::from_iter(finished.iter().map(name));
    let joined = |((command, rest), test): (&(String, String), &Finished)| {
        let alike = BTreeSet::from_iter(names.iter().filter(|it| it.1 == *rest).map(|it| &it.0));
        let is_routine =
            test.output.code != 0 || test.scenario.last().option_names().any(is_built_in);
        let is_shared = is_routine && !command.is_empty() && alike.len() >= LEAST_ALIKE;
        format!("{}_{rest}", if is_shared { SHARED } else { command }).to_snake_case()
    };
    names.iter().zip(finished).map(joined).collect()
}

/// Adds to equal names what only one of their tests has.
pub(crate) fn tell_apart(tests: &mut [Transcript]) {
    for Transcript { name, scenario, checks, .. } in tests.iter_mut() {
        if let Some(rest) =
            name.strip_prefix(SHARED).filter(|_| !scenario.last().command.is_empty())
        {
            // A step that only has to succeed is set-up.
            let shown = scenario.steps.iter().zip(&*checks);
            let shown = shown.filter(|(it, checks)| {
                !it.command.is_empty() && checks.iter().any(|it| *it != Check::Code(0))
            });
            let mut words = Vec::from_iter(shown.map(|(it, _)| it.command.join("_")));
            let mut seen = BTreeSet::new();
            words.retain(|word| seen.insert(word.clone()));
            *name = format!("{rest}_in_{}", listed(&words)).to_snake_case();
        }
    }
    let marks = Vec::from_iter(tests.iter().map(marks));
    let names = Vec::from_iter(tests.iter().map(|test| test.name.clone()));
    for (at, test) in tests.iter_mut().enumerate() {
        let earlier = Vec::from_iter((0..at).filter(|other| names[*other] == names[at]));
        let is_new = |mark: &&String| {
            let words = mark.split_once('_').map_or("", |(_, words)| words);
            !earlier.is_empty()
                && !names[at].contains(words)
                && earlier.iter().all(|it| !marks[*it].contains(mark))
        };
        if let Some(mark) = marks[at].iter().find(is_new) {
            test.name += &format!("_{mark}");
        }
    }
}

fn listed(words: &[String]) -> String {
    match words {
        [rest @ .., last] if !rest.is_empty() => format!("{}_and_{last}", rest.join("_")),
        _ => words.concat(),
    }
}

fn success(test: &Finished, command: &Command, focus: Option<&str>) -> String {
    let checks = &test.checks[test.checks.len() - 1];
    let stream = checks.iter().rev().find_map(|check| match check {
        Check::Equals(stream, _) | Check::Contains(stream, _) | Check::Lines(stream, _) => {
            Some(stream)
        }
        _ => None,
    });
    let calls = test.output.files.get(CALLS).and_then(|it| as_text(it.as_ref()?));
    let started = calls.and_then(|it| it.split(' ').next()).map(|name| format!("starts_{name}"));
    let warning = cause(&test.output, "")
        .and_then(|it| Some(format!("warns_of_{}", it.strip_prefix("with_")?)));
    let effect = match stream {
        _ if let Some(started) = &started => started,
        _ if checks.iter().any(|it| matches!(it, Check::Removed(_))) => "removes_the_file",
        Some(Stream::File(path)) if test.scenario.files.contains_key(path) => "rewrites_the_file",
        Some(Stream::File(_)) => "writes_a_file",
        _ if test.output.is_mute() => "prints_nothing",
        _ if [&test.output.stdout, &test.output.stderr]
            .iter()
            .any(|it| it.to_lowercase().contains("usage")) =>
        {
            "prints_the_usage"
        }
        Some(Stream::Stderr) if let Some(warning) = &warning => warning,
        Some(Stream::Stderr) => "reports_on_stderr",
        _ => "prints_the_result",
    };
    let Some(name) = focus else {
        if test.idle.is_some() {
            return "gives_the_same_result".to_owned();
        }
        return deed(&command.about)
            .filter(|_| effect == "prints_the_result")
            .unwrap_or(effect.to_owned());
    };
    let option = command.options.iter().find(|option| option.name == name);
    let given = test.scenario.last().options.iter().find(|it| name_of(it) == name);
    let value = given.and_then(|it| value_of(it));
    let is_choice =
        value.zip(option).is_some_and(|(value, it)| it.choices.iter().any(|it| it == value));
    match option.and_then(|it| deed_of_option(name, &it.about)) {
        _ if test.idle.is_some() => format!("{name}_gives_the_same_result"),
        _ if is_built_in(name) => format!(
            "{name}_{}",
            if name.ends_with("version") { effect } else { "prints_the_usage" }
        ),
        _ if matches!(stream, Some(Stream::File(path)) if Some(&**path) == value)
            && option.is_none_or(|it| deed(&it.about).is_none_or(|it| it == "writes_output")) =>
        {
            format!("{name}_writes_the_result_to_the_file")
        }
        Some(deed)
            if effect == "prints_the_result" || !is_choice && stream != Some(&Stream::Stderr) =>
        {
            format!("{name}_{deed}")
        }
        _ if effect == "prints_the_result" => {
            let change = test.without[&Part::Setting(name.to_owned())]
                .as_ref()
                .and_then(|it| change(it, &test.output));
            let choice = value.filter(|_| is_choice).map(|it| format!("selects_{it}"));
            let denied = name.trim_start_matches('-').strip_prefix("no-");
            let choice = choice.or(denied.map(|it| format!("does_without_{it}")));
            format!(
                "{name}_{}",
                change.map(str::to_owned).or(choice).unwrap_or("changes_the_output".to_owned())
            )
        }
        _ => format!("{name}_{effect}"),
    }
}

/// What a setting does to the output, if there is a plain word for that.
fn change(without: &Output, with: &Output) -> Option<&'static str> {
    let [before, after] = [without, with].map(|it| COLOUR.replace_all(&it.stdout, ""));
    let [old, new] = [&before, &after].map(|it| BTreeSet::from_iter(it.lines()));
    let dense = |text: &str| text.replace(char::is_whitespace, "");
    let (old_count, new_count) = (before.lines().count(), after.lines().count());
    Some(match () {
        () if without.code != 0 => "makes_the_run_succeed",
        () if before == after && !with.has_colours() => "turns_colours_off",
        () if before == after && !without.has_colours() => "turns_colours_on",
        () if before == after => "changes_the_colours",
        () if before.lines().eq(after.lines()) => "changes_the_line_endings",
        () if old == new && old_count == new_count => "reorders_the_lines",
        () if new.is_subset(&old) && new_count < old_count => "leaves_lines_out",
        () if old.is_subset(&new) => "adds_lines",
        () if dense(&before) == dense(&after) => "changes_the_spacing",
        () if dense(&before).to_lowercase() == dense(&after).to_lowercase() => "changes_the_case",
        () if new_count < old_count => "shortens_the_output",
        () => return None,
    })
}

/// How a name goes on after `fails`, from the first clause of the complaint that makes a phrase.
fn cause(output: &Output, program: &str) -> Option<String> {
    let said = [&output.stderr, &output.stdout].into_iter().flat_map(|it| it.lines());
    let line = { said }.find(|line| line.contains(char::is_alphabetic))?.split(". ").next()?;
    let is_label = |part: &&str| {
        let part = part.to_lowercase();
        part.contains(program) && !part.contains(' ')
            || part.trim_end_matches(']').ends_with("error")
    };
    let clauses = Vec::from_iter(line.split(": ").skip_while(is_label));
    (0..clauses.len()).find_map(|start| {
        let message = clauses[start..].join(": ");
        let message = message.trim_start_matches(|it: char| !it.is_alphabetic());
        let unquoted = Vec::from_iter(message.split('\'').step_by(2)).join(" ");
        words::of_failure(&words::of_message(&unquoted)?.0)
    })
}

/// Whether the run would succeed without the setting, or its complaint names that or its value.
fn is_to_blame(test: &Finished, name: &str) -> bool {
    let without = test.without.get(&Part::Setting(name.to_owned())).and_then(Option::as_ref);
    let mut options = test.scenario.last().options.iter();
    let value = options.find(|it| name_of(it) == name).and_then(|it| value_of(it));
    let value = value.or(test.scenario.variables.get(name).map(String::as_str));
    let mut own = [name.trim_start_matches("--")].into_iter().chain(value);
    without.is_none_or(|it| it.code == 0) || own.any(|it| test.output.stderr.contains(it))
}

fn failure(test: &Finished, program: &str, focus: Option<&str>) -> String {
    let (cause, line) = (cause(&test.output, program), &test.output.stderr);
    let has_failed = |(path, entry): (&String, &Entry)| match entry {
        Entry::StandIn(_, 1..) => stand_in_at(path).map(|name| format!("when_{name}_fails")),
        _ => None,
    };
    let cause = test.scenario.files.iter().find_map(has_failed).or(cause);
    let step = test.scenario.last();
    let has_value =
        |name| step.options.iter().any(|it| name_of(it) == name && value_of(it).is_some());
    match (focus, cause) {
        _ if test.output.misses_a_file() => {
            format!("{}_fails_for_a_missing_file", focus.unwrap_or_default())
        }
        _ if line.to_lowercase().contains("is a directory") => {
            format!("{}_fails_for_a_folder", focus.unwrap_or_default())
        }
        (_, Some(cause)) => format!("{}_fails_{cause}", focus.unwrap_or_default()),
        (Some(name), None) if has_value(name) => format!("{name}_rejects_a_bad_value"),
        (Some(name), None) => format!("{name}_fails"),
        (None, None)
            if step.options.is_empty() && step.operands.is_empty() && step.input.is_empty() =>
        {
            "fails_without_arguments".to_owned()
        }
        (None, None) => "rejects_bad_input".to_owned(),
    }
}

/// "Whether to show it" says the opposite of what `--no-it` does.
fn deed_of_option(name: &str, about: &str) -> Option<String> {
    let is_denial = name.trim_start_matches('-').starts_with("no-");
    deed(about).filter(|_| !(is_denial && about.to_lowercase().starts_with("whether")))
}

/// What the start of a help text says is done, in the third person.
fn deed(about: &str) -> Option<String> {
    // A warning in capitals comes before the sentence that matters.
    let about = about.split(". ").find(|it| it.contains(char::is_lowercase))?.to_lowercase();
    let about = LEAD_INS.iter().fold(&*about, |text, lead| text.trim_start_matches(lead));
    let sentence = about.split(['.', ',', '(', ':', ';', '[']).next()?;
    // "The width of a column" describes the option's value.
    let sentence = sentence
        .strip_prefix("the ")
        .filter(|it| !it.contains(" will ") && !it.contains(" is "))
        .map_or(sentence.to_owned(), |it| format!("set {it}"));
    let mut words = sentence.split_whitespace().peekable();
    words.next_if(|it| it.ends_with("ly") && !["only", "apply"].contains(it));
    let denies = words.next_if(|it| ["don't", "do", "never"].contains(it)).is_some();
    words.next_if_eq(&"not");
    let only = words.next_if_eq(&"only");
    let first = words.next()?;
    let verb = VERBS.split(' ').find(|verb| {
        [first, first.trim_end_matches('s'), first.trim_end_matches("es")].contains(verb)
    })?;
    let is_plain = |word: &&str| {
        word.chars().all(|it| it.is_ascii_alphabetic() || it == '-') && word.len() > 1
    };
    let words = words.filter(|it| !["a", "an", "the", "given", "specified", "this"].contains(it));
    let all = Vec::from_iter(words);
    let rest = Vec::from_iter(all.iter().copied().take_while(is_plain));
    let is_link = |word: &str| LINKS.split(' ').any(|it| it == word);
    let end = (1..rest.len()).rfind(|at| *at <= MOST_WORDS && is_link(rest[*at]));
    let end = if rest.len() == all.len() && rest.len() <= MOST_WORDS { rest.len() } else { end? };
    let verb = match verb {
        _ if denies => format!("does_not_{verb}"),
        _ if verb.ends_with("ch") || verb.ends_with('s') => format!("{verb}es"),
        "apply" | "copy" | "retry" => format!("{}ies", verb.trim_end_matches('y')),
        _ => format!("{verb}s"),
    };
    let object =
        rest[..end].iter().rposition(|it| !is_link(it)).map(|last| rest[..=last].join("_"))?;
    Some(format!("{}_{verb}_{object}", only.unwrap_or_default()).to_snake_case())
}

/// What could be said of a test to tell it from another, the most telling first.
fn marks(Transcript { scenario, checks, .. }: &Transcript) -> Vec<String> {
    let step = scenario.last();
    let is_word = |value: &&str| {
        value.len() > 2 && value.chars().all(|it| it.is_ascii_lowercase() || it == '-')
    };
    let mut marks = Vec::from_iter(scenario.settings().map(|name| format!("with_{name}")));
    let words_of = |step: &Step| {
        let values = step.options.iter().filter_map(|it| value_of(it));
        let values = values.chain(step.operands.iter().map(String::as_str));
        Vec::from_iter(values.filter(is_word).map(str::to_owned))
    };
    // Of runs that only share a test, each has its part in the name.
    let shown = scenario.steps.iter().zip(checks).filter(|(_, checks)| checks.len() > 1);
    match Vec::from_iter(shown.map(|(step, _)| words_of(step).pop())) {
        runs if runs.len() > 1 => {
            let words: Option<Vec<String>> = runs.into_iter().collect();
            marks.extend(words.map(|words| format!("for_{}", listed(&words))));
        }
        _ => marks.extend(words_of(step).iter().map(|value| format!("for_{value}"))),
    }
    marks.extend((!step.input.is_empty()).then(|| "from_stdin".to_owned()));
    for (path, entry) in &scenario.files {
        let is_given = step.arguments().any(|it| it == path);
        marks.push(match entry {
            Entry::Link(_) => "with_a_link".to_owned(),
            Entry::Folder => "with_a_folder".to_owned(),
            Entry::StandIn(output, _) if output.is_empty() => continue,
            Entry::StandIn(..) => {
                format!("with_output_of_{}", stand_in_at(path).unwrap_or_default())
            }
            Entry::File(content) if is_given && content.is_empty() => {
                "for_an_empty_file".to_owned()
            }
            // Only a file that the program knows by its name says something.
            Entry::File(_) if path.starts_with('.') && !is_given => {
                format!("with_{}", path.rsplit('/').next().unwrap_or(path))
            }
            Entry::File(_) if path.contains('/') && !is_given => "in_a_subfolder".to_owned(),
            Entry::File(_) => continue,
        });
    }
    marks.extend(scenario.contents().filter_map(oddity).map(str::to_owned));
    marks.extend((step.operands.len() > 1).then(|| "for_several_operands".to_owned()));
    marks.extend((scenario.contents().count() == 0).then(|| "without_input".to_owned()));
    marks.iter().map(|mark| mark.to_snake_case()).collect()
}

fn oddity(content: &[u8]) -> Option<&'static str> {
    let Some(text) = as_text(content) else { return Some("for_binary_data") };
    let lines = Vec::from_iter(text.lines());
    Some(match lines.len() {
        _ if !text.is_ascii() => "for_non_ascii_text",
        1 => "for_a_single_line",
        _ if lines.contains(&"") => "with_a_blank_line",
        count if BTreeSet::from_iter(&lines).len() < count => "with_a_repeated_line",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_the_output_is_named_only_if_it_is_a_plain_one() {
        let printing = |text: &str| Output { stdout: text.to_owned(), ..Output::default() };
        for (after, words) in [
            ("b\na\n", Some("reorders_the_lines")),
            ("a\r\nb\r\n", Some("changes_the_line_endings")),
            ("b\n", Some("leaves_lines_out")),
            ("a\nb\nc\n", Some("adds_lines")),
            ("a b\n", Some("changes_the_spacing")),
            ("\x1b[1ma\x1b[0m\nb\n", Some("turns_colours_on")),
            ("c\nd\n", None),
        ] {
            assert_eq!(change(&printing("a\nb\n"), &printing(after)), words, "{after}");
        }
    }

    #[test]
    fn a_help_text_gives_words_only_if_they_make_a_phrase() {
        for (about, words) in [
            ("Show hidden files (default: no)", Some("shows_hidden_files")),
            ("Do not print the header. It is long", Some("does_not_print_header")),
            ("Only searches folders", Some("only_searches_folders")),
            (
                "Sort the rows by their first column in the order of bytes",
                Some("sorts_rows_by_their_first_column"),
            ),
            ("Write <file>", None),
            ("The number of rows", Some("sets_number_of_rows")),
            ("SLOW. When set, randomly sample the rows", Some("samples_rows")),
            ("Rows are kept", None),
        ] {
            assert_eq!(deed(about).as_deref(), words, "{about}");
        }
        let of = |name| deed_of_option(name, "Whether to show the panel");
        assert_eq!([of("--panel"), of("--no-panel")], [Some("shows_panel".to_owned()), None]);
    }
}

//! Reads the command lines that a project shows in its documents and its help.

use super::is_value;
use crate::help::Command;
use crate::scenario::Step;

/// More would crowd out the rest of the search.
const MOST_USAGES: usize = 120;
const MOST_EXAMPLES: usize = 6;

/// Gives them as steps, and makes their values the first examples of their options and operands.
pub(crate) fn learn<'a>(
    program: &str,
    texts: impl Iterator<Item = &'a str>,
    commands: &mut [Command],
) -> Vec<Step> {
    let lines = texts.flat_map(str::lines).filter_map(|line| words(program, line));
    let mut steps = Vec::new();
    for step in lines.filter_map(|words| step(&words, commands)) {
        steps.extend((steps.len() < MOST_USAGES && !steps.contains(&step)).then_some(step));
    }
    for step in steps.iter().rev() {
        let Some(command) = commands.iter_mut().find(|it| it.words == step.command) else {
            continue;
        };
        for (option, value) in step.options.iter().filter_map(|it| Some((&it[0], it.get(1)?))) {
            let own = command.options.iter_mut().filter(|it| it.name == *option);
            own.for_each(|it| put_first(&mut it.examples, value));
        }
        for (operand, value) in command.operands.iter_mut().zip(&step.operands) {
            put_first(&mut operand.examples, value);
        }
    }
    steps
}

fn put_first(examples: &mut Vec<String>, value: &str) {
    examples.retain(|it| it != value);
    examples.insert(0, value.to_owned());
    examples.truncate(MOST_EXAMPLES);
}

/// The arguments, if the line runs the program.
fn words(program: &str, line: &str) -> Option<Vec<String>> {
    let all = shlex::split(line.trim().trim_start_matches(['$', '>']))?;
    let mut commands = all.split(|it| it.starts_with(['|', '>', '<', '&']));
    let own =
        commands.find(|it| it.first().is_some_and(|it| it.trim_start_matches("./") == program))?;
    Some(own[1..].to_vec())
}

/// `None` for prose, for a line of usage, and for whatever the help does not know.
fn step(words: &[String], commands: &[Command]) -> Option<Step> {
    let fitting = commands.iter().filter(|it| words.starts_with(&it.words));
    let command = fitting.max_by_key(|it| it.words.len())?;
    let mut step = Step { command: command.words.clone(), ..Step::default() };
    let mut rest = words[command.words.len()..].iter().cloned();
    while let Some(word) = rest.next() {
        if !word.starts_with('-') || word == "-" {
            step.operands.push(word);
            continue;
        }
        let (name, joined) = word.split_once('=').map_or((&*word, None), |it| (it.0, Some(it.1)));
        let option = command.option(name)?;
        step.options.push(match joined {
            Some(value) => vec![format!("{}={value}", option.name)],
            None if option.is_joined => vec![option.name.clone()],
            None => {
                let values = rest.by_ref().take(option.placeholders.len());
                [option.name.clone()].into_iter().chain(values).collect()
            }
        });
    }
    let is_real = |word: &str| word.split('=').all(is_value) && !word.starts_with(['[', '$']);
    (step.operands.len() <= command.operands.len() + 1 && step.arguments().all(is_real))
        .then_some(step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::help;

    #[test]
    fn an_example_gives_its_values_unless_it_leaves_the_folder() {
        let help = "Usage: shop [OPTIONS] <NAME>\n\n  -s, --size <SIZE>  Its size\n";
        let mut commands = [help::parse("shop", &[], help).0];
        let guide = "$ cat list | shop -s +10k 'green pear' > out\nshop /etc/passwd\nshop -s=~/a b\n\
            shop is a tool for keeping stock\nshop [OPTIONS]\nshop --gone\n";
        let steps = learn("shop", [guide].into_iter(), &mut commands);
        let arguments = Vec::from_iter(steps.iter().map(|it| Vec::from_iter(it.arguments())));
        assert_eq!(arguments, [["--size", "+10k", "green pear"]]);
        assert_eq!(commands[0].options[0].examples, ["+10k"]);
        assert_eq!(commands[0].operands[0].examples, ["green pear"]);
    }
}

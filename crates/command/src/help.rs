//! Learns a program's subcommands, options and operands from what it says to `--help`.
//!
//! Every parser prints its own definition there, and all of them lay it out in much the same way.

use regex::Regex;

/// A line that starts with a dash and is indented further goes on with a description.
const DEEPEST_OPTION: usize = 8;

/// Parsers add these themselves.
const BUILT_IN_COMMANDS: [&str; 2] = ["help", "completion"];

/// The program itself, or one of its subcommands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Command {
    pub words: Vec<String>,
    pub about: String,
    pub options: Vec<Parameter>,
    pub operands: Vec<Parameter>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameter {
    /// An option's longest name, with its dashes. An operand has none.
    pub name: String,
    /// All its names.
    pub aliases: Vec<String>,
    /// What each of its values is called, in lower case.
    pub placeholders: Vec<String>,
    /// Its value may be left out, and so has to be joined to it by `=`.
    pub is_joined: bool,
    pub is_required: bool,
    pub about: String,
    /// Those that the help lists as possible.
    pub choices: Vec<String>,
    /// Others that it quotes, or that an example of the project has.
    pub examples: Vec<String>,
}

impl Command {
    pub fn option(&self, name: &str) -> Option<&Parameter> {
        self.options.iter().find(|option| option.aliases.iter().any(|it| it == name))
    }
}

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {$(
        pub(crate) static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
    )*};
}
pub(crate) use patterns;

patterns! {
    COLOUR = r"\x1b\[[0-9;]*m";
    OPTION = r"^--?[A-Za-z0-9][\w-]*";
    GAP = r"\s{2,}|\t";
    COMMANDS = r"(?i)^\S.*\b(sub)?commands?\b[^.]*:\s*$|^(?i:(sub)?commands):?\s*$";
    CHOICES = r"(?i)(?:possible values|one of|valid values(?: are)?|choices)(?: the following)?:?\s*[\[({]?([\w|,'\x22/ -]+)";
    LISTED = r"(?m)^(?:[-*] +)?['\x22]?([\w][\w.-]*)['\x22]?(?::| {2,}| or |$)";
    QUOTED = r#"(?:^|[\s(=])['"`]([^\s'"`]{1,24})['"`]|(?i:default|e\.g\.,?|examples?):? +([^\s\])"']{1,24})"#;
    OPERAND = r"(\[?)(?:<([\w -]+)>|\b([A-Z][A-Z_]+)\b|\[([a-z][\w-]*)\])";
}

/// Gives the command with these words, and its subcommands with what it says of each.
pub(crate) fn parse(program: &str, words: &[String], help: &str) -> (Command, Vec<Command>) {
    let help = COLOUR.replace_all(help, "");
    let lines = Vec::from_iter(help.lines().map(|line| (indent(line), line.trim())));
    let mut command = Command { words: words.to_vec(), ..Command::default() };
    let mut described = Vec::new();
    for (at, (depth, line)) in lines.iter().enumerate() {
        let is_option = OPTION.is_match(line);
        if *depth > DEEPEST_OPTION || *depth == 0 || !is_option && !line.starts_with(['<', '[']) {
            continue;
        }
        let (head, first) = GAP.find(line).map_or((*line, ""), |it| line.split_at(it.start()));
        let goes_on = |(inner, text): &&(usize, &str)| {
            text.is_empty() || inner > depth && (*inner > DEEPEST_OPTION || !OPTION.is_match(text))
        };
        let rest = lines[at + 1..].iter().take_while(goes_on).map(|(_, text)| *text);
        let about = Vec::from_iter([first.trim()].into_iter().chain(rest)).join("\n");
        match is_option {
            true => command.options.push(described_as(option(head), about.trim())),
            false => described.push((head.to_lowercase(), about)),
        }
    }
    command.options.dedup_by(|later, first| later.name == first.name);
    command.operands = operands(&lines, &mut command.options);
    for operand in &mut command.operands {
        let own = described.iter().find(|(head, _)| head.contains(&operand.placeholders[0]));
        *operand = described_as(operand.clone(), own.map_or("", |(_, about)| about.trim()));
    }
    (command, [subcommands(program, words, &help), forms(program, words, &lines)].concat())
}

/// The lines of usage that go on with a fixed word, as docopt allows.
fn forms(program: &str, above: &[String], lines: &[(usize, &str)]) -> Vec<Command> {
    let from_heading =
        lines.iter().map(|it| it.1).skip_while(|it| !it.eq_ignore_ascii_case("usage:"));
    let form = |line: &str| {
        let mut words = line.strip_prefix(program)?.split_whitespace().skip(above.len());
        let own = words.next().filter(|it| it.chars().all(|it| it.is_ascii_lowercase()))?;
        Some(Command { words: [above, &[own.to_owned()]].concat(), ..Command::default() })
    };
    from_heading.take_while(|line| !line.is_empty()).filter_map(form).collect()
}

fn indent(line: &str) -> usize {
    let blank = line.chars().take_while(|it| it.is_whitespace());
    blank.map(|it| if it == '\t' { DEEPEST_OPTION } else { 1 }).sum()
}

fn option(head: &str) -> Parameter {
    let forms = head.split(", ").flat_map(|form| form.split_inclusive(' '));
    let names = Vec::from_iter(forms.filter_map(|it| Some(OPTION.find(it)?.as_str().to_owned())));
    let name = names.iter().max_by_key(|it| it.len()).cloned().unwrap_or_default();
    let last = head.rsplit(", ").find(|form| form.contains([' ', '='])).unwrap_or_default();
    let values = last.split([' ', '=']).skip(1).filter(|it| !it.starts_with('-'));
    let values =
        Vec::from_iter(values.map(|it| it.trim_matches(['<', '>', '[', ']', '{', '}', '.'])));
    let alternatives = values.iter().filter(|it| it.contains(['|', ',']));
    Parameter {
        name,
        aliases: names,
        placeholders: values
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| it.to_lowercase())
            .collect(),
        is_joined: head.contains("[=") || head.contains(" [<"),
        choices: alternatives.flat_map(|it| it.split(['|', ','])).map(str::to_owned).collect(),
        ..Parameter::default()
    }
}

fn described_as(mut parameter: Parameter, about: &str) -> Parameter {
    let flat = about.replace('\n', " ");
    for list in CHOICES.captures_iter(&flat) {
        let words = list[1].split([',', '|']).map(|it| it.trim().trim_start_matches("or "));
        let words = words.map(|it| it.trim_matches(['\'', '"'])).filter(|it| !it.contains(' '));
        parameter.choices.extend(words.filter(|it| !it.is_empty()).map(str::to_owned));
    }
    let below = about.split_once(":\n").map_or("", |(_, list)| list);
    parameter.choices.extend(LISTED.captures_iter(below).map(|it| it[1].to_owned()));
    parameter.choices.retain(|it| it.len() > 1 || !below.contains(" or "));
    let quoted = QUOTED.captures_iter(&flat).filter_map(|it| it.get(1).or(it.get(2)));
    let quoted = quoted.map(|it| it.as_str().trim_end_matches([',', '.']).to_owned());
    parameter.examples = quoted.filter(|it| !it.is_empty() && !it.starts_with("--")).collect();
    Parameter { about: flat, ..parameter }
}

/// Those of the first line of usage, which also tells the options that are required.
fn operands(lines: &[(usize, &str)], options: &mut [Parameter]) -> Vec<Parameter> {
    let from_heading =
        lines.iter().map(|it| it.1).skip_while(|it| !it.to_lowercase().starts_with("usage"));
    let mut usage =
        from_heading.take(2).filter(|line| !line.ends_with(':') && !line.starts_with('-'));
    let mut usage = usage.next().unwrap_or_default().to_owned();
    for option in options {
        let values = r"[ =]\S+".repeat(option.placeholders.len());
        let pattern = format!(r"(\[?){}\b{values}", regex::escape(&option.name));
        let Ok(pattern) = Regex::new(&pattern) else { continue };
        option.is_required = pattern.captures(&usage).is_some_and(|it| it[1].is_empty());
        usage = pattern.replace(&usage, "").into_owned();
    }
    let operand = |found: regex::Captures| {
        let name = found.iter().skip(2).flatten().next()?.as_str().to_lowercase();
        let is_operand = !["option", "flag", "command", "usage"].iter().any(|it| name.contains(it))
            || name == "command" && found[0].contains("<command");
        let is_required = !found[0].starts_with('[');
        is_operand.then(|| Parameter {
            placeholders: vec![name],
            is_required,
            ..Parameter::default()
        })
    };
    OPERAND.captures_iter(&usage).filter_map(operand).collect()
}

fn subcommands(program: &str, above: &[String], help: &str) -> Vec<Command> {
    let (mut found, mut is_listing) = (Vec::new(), false);
    for line in help.lines().filter(|line| !line.trim().is_empty()) {
        if indent(line) == 0 {
            is_listing = COMMANDS.is_match(line);
            continue;
        }
        let mut columns = GAP.splitn(line.trim(), 2);
        let names = columns.next().unwrap_or_default().split(',').next().unwrap_or_default();
        let is_above = |word: &&str| word.ends_with(program) || above.iter().any(|it| it == word);
        let own = Vec::from_iter(names.split(' ').skip_while(is_above));
        let is_word = |word: &&str| word.starts_with(|it: char| it.is_ascii_lowercase());
        // A long name may be parted from its description by one space only.
        let (own, about) = match columns.next() {
            Some(about) => (&own[..], about.to_owned()),
            None => (&own[..own.len().min(1)], own[own.len().min(1)..].join(" ")),
        };
        let is_command = own.iter().all(is_word) && indent(line) <= DEEPEST_OPTION;
        if is_listing && is_command && own.first().is_some_and(|it| !BUILT_IN_COMMANDS.contains(it))
        {
            let words = above.iter().cloned().chain(own.iter().map(|it| it.to_string())).collect();
            found.push(Command { words, about, ..Command::default() });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each option with its placeholders and choices, then the operands, then the subcommands.
    fn outline(help: &str) -> String {
        let (command, below) = parse("shop", &[], help);
        let parameter = |it: &Parameter| {
            let marks = ["!".repeat(it.is_required.into()), "=".repeat(it.is_joined.into())];
            let choices = it.choices.iter().map(|choice| format!("|{choice}")).collect::<String>();
            format!("{}{}<{}{choices}>", it.name, marks.concat(), it.placeholders.join(" "))
        };
        let parameters = command.options.iter().chain(&command.operands).map(parameter);
        Vec::from_iter(parameters.chain(below.iter().map(|it| it.words.join("+")))).join(" ")
    }

    #[test]
    fn reads_the_layout_of_clap() {
        let help = "Keeps stock\n\nUsage: shop [OPTIONS] --store <DIR> <SKU> [COUNT] [COMMAND]\n\n\
            Commands:\n  add   Adds an article\n  help  Print this message\n\n\
            Options:\n  -s, --store <DIR>\n          Where it is kept, also with\n          \
            --quiet\n\n      --sort[=<BY>]\n          The order\n\n          Possible values:\n          \
            - name:  By name\n          - price: By price\n\n  -q, --quiet  Says less\n      \
            --unit <UNIT>  A unit [possible values: kg, g]\n";
        let options = "--store!<dir> --sort=<by|name|price> --quiet<> --unit<unit|kg|g>";
        assert_eq!(outline(help), format!("{options} !<sku> <count> add"));
    }

    #[test]
    fn reads_the_layouts_of_flag_cobra_and_docopt() {
        let flag =
            "Usage of shop:\n  -limit int\n    \tat most so many (default 3)\n  -v\tsay more\n";
        assert_eq!(outline(flag), "-limit<int> -v<>");
        let cobra = "Usage:\n  shop [command]\n\nAvailable Commands:\n  completion  Scripts\n  \
            list        Lists\n\nFlags:\n  -f, --format string   one of: json, text\n";
        assert_eq!(outline(cobra), "--format<string|json|text> list");
        let docopt = "Usage:\n    shop [options] <column> [<input>]\n\nCommands:\n    \
            shop tool count   Counts\n\nOptions:\n    -o, --output <file>    Write to <file>.\n";
        assert_eq!(outline(docopt), "--output<file> !<column> <input> tool+count");
        assert_eq!(
            outline("Usage:\n    shop rows <input>\n    shop columns <input>\n"),
            "!<input> rows columns"
        );
    }
}

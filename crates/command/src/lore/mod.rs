//! What a project's texts tell of its program's inputs.

mod samples;
pub(crate) mod usages;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use testwright_lexer::Kind;
use testwright_model::{Dictionary, Span, Value};

use crate::help::patterns;
use crate::read::Syntax;
use crate::scenario::{FOLDER_VARIABLES, is_inside};
pub(crate) use samples::{Sample, TREE};

/// How far above an unreached region the condition may stand that leads to it.
const LINES_ABOVE: u32 = 2;

const LINES_OF_AN_OPTION: u32 = 4;

const LONGEST_WORD: usize = 24;

/// They steer a loader, a runtime or a measuring tool, and a test passes some of them on.
const RESERVED: [&str; 6] = ["LD_", "LLVM_", "RUST_", "CARGO", "GO", "TESTWRIGHT"];

patterns! {
    VARIABLE = r"^_?[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$|^[A-Z]{4,12}$";
    NAMED_VARIABLE = r"(?:env: |\$)(_?[A-Z][A-Z0-9_]{2,})";
    FILE = r"^\.[\w.-]{3,}$|^[\w/.-]+\.[a-z]{2,5}$";
    KEY = r#"\b(?:yaml|json|toml|mapstructure):"(\w+)"#;
}

/// The project's files that anybody may see.
#[derive(Default)]
pub struct Texts {
    /// By the names that spans give them, line by line.
    sources: BTreeMap<String, BTreeMap<u32, Line>>,
    /// In Markdown.
    pub(crate) documents: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Line {
    pub literals: Vec<String>,
    /// In lower case, and without underscores.
    pub names: Vec<String>,
}

/// All that the search draws on, besides the help.
#[derive(Default)]
pub(crate) struct Lore {
    /// The likeliest first.
    pub samples: Vec<Sample>,
    /// Each could be an argument.
    pub words: Vec<String>,
    pub options: Vec<String>,
    pub variables: Vec<String>,
    pub files: Vec<String>,
    /// Those of settings.
    pub keys: Vec<String>,
}

impl Texts {
    pub fn add_source(&mut self, file: String, text: &str, syntax: &dyn Syntax) {
        let (lines, mut number) = (self.sources.entry(file).or_default(), 1);
        for (kind, _, token) in syntax.grammar().tokens(text) {
            match kind {
                Kind::Text => {
                    let literal = syntax.unquote(token).and_then(|it| String::from_utf8(it).ok());
                    lines.entry(number).or_default().literals.extend(literal);
                }
                Kind::Number => lines.entry(number).or_default().literals.push(token.to_owned()),
                Kind::Word => lines.entry(number).or_default().names.push(folded(token)),
                _ => {}
            }
            number += token.matches('\n').count() as u32;
        }
    }

    pub fn add_document(&mut self, markdown: String) {
        self.documents.push(markdown);
    }

    /// The words that stand just before a call such as `hide` or `MarkHidden`.
    pub(crate) fn hidden_options(&self) -> BTreeSet<&str> {
        let hides =
            |line: &Line| line.names.iter().any(|it| it == "hide" || it.ends_with("hidden"));
        let marks = self.sources.values().flat_map(|lines| {
            lines.iter().filter(|(_, line)| hides(line)).map(move |(number, _)| (lines, *number))
        });
        let near =
            marks.flat_map(|(lines, at)| lines.range(at.saturating_sub(LINES_OF_AN_OPTION)..=at));
        let words = near.flat_map(|(_, line)| &line.literals).map(String::as_str);
        words.filter(|word| word.len() > 2 && is_option(&format!("--{word}"))).collect()
    }

    /// The names of the other source files in a folder where most are named after these words.
    pub(crate) fn stems_beside(&self, words: &BTreeSet<&str>) -> Vec<String> {
        let mut folders: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for file in self.sources.keys().map(Path::new) {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-");
            folders.entry(file.parent()).or_default().push(stem);
        }
        let others = |stems: Vec<String>| {
            let (known, others): (Vec<_>, Vec<_>) =
                stems.into_iter().partition(|it| words.contains(&**it));
            (known.len() > others.len()).then_some(others)
        };
        folders.into_values().filter_map(others).flatten().collect()
    }

    /// The lines on which the way into a region is decided.
    pub(crate) fn before(&self, region: &Span) -> impl Iterator<Item = &Line> {
        let lines = region.line.saturating_sub(LINES_ABOVE)..=region.line;
        let own = self.sources.get(&region.file).into_iter();
        own.flat_map(move |all| all.range(lines.clone()).map(|(_, line)| line))
    }
}

impl Lore {
    pub fn new(texts: &Texts, dictionary: &Dictionary, help: &str) -> Self {
        let lines = || texts.sources.values().flat_map(BTreeMap::values);
        let examples = dictionary.examples.iter().filter_map(|it| match it {
            Value::Text(text) => Some(text),
            _ => None,
        });
        let literals = BTreeSet::from_iter(lines().flat_map(|it| &it.literals).chain(examples));
        let those = |is_one: &dyn Fn(&str) -> bool| {
            Vec::from_iter(literals.iter().filter(|it| is_one(it)).map(|it| it.to_string()))
        };
        let tagged =
            literals.iter().flat_map(|it| KEY.captures_iter(it).map(|it| it[1].to_owned()));
        let mut variables = those(&|it| is_variable(it) && it.contains('_'));
        let named = NAMED_VARIABLE.captures_iter(help).map(|it| it[1].to_owned());
        variables.extend(named.filter(|it| is_variable(it)));
        let names = lines().flat_map(|line| &line.names).map(String::as_str);
        Self {
            samples: samples::gather(&texts.documents, help, names),
            words: those(&is_word),
            options: those(&is_option),
            variables,
            files: those(&is_file),
            keys: BTreeSet::from_iter(tagged).into_iter().collect(),
        }
    }
}

/// The form in which an option's name and a field's are alike.
pub(crate) fn folded(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

pub(crate) fn is_word(text: &str) -> bool {
    is_value(text) && !text.contains(char::is_whitespace)
}

/// It is short, and names nothing outside a test's folder.
pub(crate) fn is_value(text: &str) -> bool {
    (1..=LONGEST_WORD).contains(&text.len())
        && !text.contains(char::is_control)
        && text.split(' ').all(|word| !word.starts_with(['/', '~']))
        && !["..", "%s", "%v", "%d", "://"].iter().any(|it| text.contains(it))
}

pub(crate) fn is_option(text: &str) -> bool {
    let name = text.trim_start_matches('-');
    (1..=2).contains(&(text.len() - name.len()))
        && name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_alphanumeric() || it == '-')
}

pub(crate) fn is_variable(text: &str) -> bool {
    VARIABLE.is_match(text)
        && FOLDER_VARIABLES.iter().all(|(name, _)| *name != text)
        && !RESERVED
            .iter()
            .any(|start| text.starts_with(start) && (*start != "GO" || !text.contains('_')))
}

pub(crate) fn is_file(text: &str) -> bool {
    FILE.is_match(text) && is_inside(text) && !text.contains(".com/") && !text.contains(".org/")
}

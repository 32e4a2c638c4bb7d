//! Chooses the value of an option or an operand by what its help calls it.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::mutate::Mutator;
use crate::help::Parameter;
use crate::lore::{self, Sample, TREE};
use crate::program::as_text;
use crate::scenario::{Entry, MISSING_FILE, OUTPUT_FILE, STAND_INS, Scenario};

pub(super) const NUMBERS: [&str; 10] = ["2", "1", "0", "3", "8", "16", "100", "-1", "1.5", "1,2"];
/// What a stand-in prints at first.
pub(crate) const USUAL_ANSWER: &str = "docs\n";
const WORDS: [&str; 12] =
    ["pear", "notes", "md", "a", "x", ",", ";", "true", "false", "*.md", "1-2", ""];
const CHARACTERS: [&str; 6] = [";", "'", "\t", ",", " ", "|"];
const SIZES: [&str; 6] = ["2", "+10b", "1k", "-1M", "16", "2KiB"];
const DURATIONS: [&str; 4] = ["1h", "30s", "2d", "2020-03-14"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Input,
    Output,
    Folder,
    Number,
    Size,
    Duration,
    Character,
    Program,
    Word,
}

/// The first whose words are in a placeholder or a name decides.
const KINDS: [(Kind, &str); 8] = [
    (Kind::Character, "delimiter delim separator sep quote escape char"),
    (Kind::Program, "cmd command exec program editor pager shell"),
    (Kind::Size, "size bytes"),
    (Kind::Output, "output out dest destination export outfile"),
    (Kind::Folder, "dir directory folder outdir root"),
    (Kind::Input, "file files filename path paths input input1 input2 src source config conf"),
    (Kind::Duration, "duration dur date time timeout interval within"),
    (Kind::Number, "n num number int uint count depth limit index length width len port float"),
];

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        let words = Vec::from_iter(name.split(|it: char| !it.is_alphanumeric()));
        let kind = KINDS.iter().find(|(_, known)| known.split(' ').any(|it| words.contains(&it)));
        kind.map(|it| it.0)
    }

    pub fn of(parameter: &Parameter, position: usize) -> Self {
        let own = parameter.placeholders.get(position).and_then(|it| Self::named(it));
        match (own, Self::named(&parameter.name)) {
            _ if !parameter.choices.is_empty() => Self::Word,
            (Some(Self::Input), Some(named @ (Self::Output | Self::Folder))) => named,
            (own, named) => own.or(named).unwrap_or(Self::Word),
        }
    }
}

impl Mutator<'_> {
    /// The likeliest values come with the first attempts. It adds any file that the value names.
    pub(super) fn value(
        &mut self,
        scenario: &mut Scenario,
        parameter: &Parameter,
        position: usize,
        attempt: usize,
    ) -> String {
        let kind = Kind::of(parameter, position);
        let is_text = !matches!(kind, Kind::Input | Kind::Output | Kind::Folder);
        let listed = parameter.choices.iter().chain(parameter.examples.iter().filter(|_| is_text));
        let listed = Vec::from_iter(listed.filter(|it| lore::is_value(it)));
        if let Some(value) = listed.get(attempt) {
            return value.to_string();
        }
        let attempt = attempt - listed.len();
        let kind = match (kind, self.random.random_range(0..12)) {
            _ if attempt < 2 => kind,
            (_, 0..3) if !listed.is_empty() => {
                return listed[self.random.random_range(..listed.len())].clone();
            }
            (Kind::Input, 3..6) => Kind::Folder,
            (Kind::Word, 3) => Kind::Input,
            (Kind::Word, 4..7) => Kind::Number,
            (_, 11) => Kind::Word,
            _ => kind,
        };
        match kind {
            Kind::Word if attempt == 0 => self.word_of(scenario).unwrap_or(WORDS[0].to_owned()),
            Kind::Word | Kind::Number if attempt < 3 => NUMBERS[attempt % 2].to_owned(),
            Kind::Input => self.input(scenario, attempt == 0),
            Kind::Output => self.pick(&[OUTPUT_FILE, OUTPUT_FILE, "out"]),
            Kind::Folder => self.folder(scenario),
            Kind::Size => SIZES[attempt % SIZES.len()].to_owned(),
            Kind::Character => self.character(scenario, attempt),
            Kind::Program => self.pick(&["echo", "echo", "make all"][..attempt.min(2) + 1]),
            Kind::Number => self.pick(&NUMBERS),
            Kind::Duration => DURATIONS[attempt % DURATIONS.len()].to_owned(),
            Kind::Word => self.word(scenario),
        }
    }

    pub(super) fn word(&mut self, scenario: &Scenario) -> String {
        let drawn = match self.random.random_range(0..8) {
            0..3 => self.word_of(scenario),
            3 | 4 => self.lore.words.choose(&mut self.random).cloned(),
            5 => Some(self.pick(&NUMBERS)),
            _ => None,
        };
        drawn.unwrap_or_else(|| self.pick(&WORDS))
    }

    pub(super) fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.random_range(..choices.len())].to_owned()
    }

    /// The earlier ones are likelier.
    pub(super) fn sample(&mut self) -> Sample {
        let samples = &self.lore.samples;
        let most = self.random.random_range(1..=samples.len());
        samples[self.random.random_range(..most)].clone()
    }

    /// One from its files or their names, such as the heading of a column.
    fn word_of(&mut self, scenario: &Scenario) -> Option<String> {
        let heads = scenario.contents().filter_map(as_text).filter_map(|text| text.lines().next());
        let whole = scenario.contents().filter_map(as_text);
        let names =
            scenario.files.keys().map(String::as_str).filter(|it| !it.starts_with(STAND_INS));
        let texts = Vec::from_iter(heads.chain(whole).chain(names));
        let words = texts.choose(&mut self.random)?.split(|it: char| !it.is_alphanumeric());
        let words = Vec::from_iter(words.filter(|it| lore::is_word(it)));
        words.choose(&mut self.random).map(|it| it.to_string())
    }

    /// It may take the place of the commas in the input.
    fn character(&mut self, scenario: &mut Scenario, attempt: usize) -> String {
        let character = self.pick(&CHARACTERS[..attempt.min(CHARACTERS.len() - 1) + 1]);
        for content in scenario.contents_mut().filter(|_| attempt % 2 == 1) {
            let changed = as_text(content).map(|text| text.replace(',', &character));
            changed.inspect(|text| text.as_bytes().clone_into(content));
        }
        character
    }

    fn input(&mut self, scenario: &mut Scenario, is_usual: bool) -> String {
        let present = Vec::from_iter(scenario.files.keys().cloned());
        let sample = match self.random.random_range(0..12) {
            _ if is_usual => self.lore.samples[0].clone(),
            0 => return MISSING_FILE.to_owned(),
            1 => return "-".to_owned(),
            2..5 if !present.is_empty() => {
                return present[self.random.random_range(..present.len())].clone();
            }
            _ => self.sample(),
        };
        scenario.files.entry(sample.name.clone()).or_insert(Entry::File(sample.content));
        sample.name
    }

    fn folder(&mut self, scenario: &mut Scenario) -> String {
        let name = self.pick(&["docs", "docs", ".", "photos"]);
        let is_below = |path: &str| name == "." || path.starts_with(&name);
        plant(scenario, is_below);
        if name != "photos" && self.random.random() {
            let sample = &self.lore.samples[0];
            let path = format!("{name}/{}", sample.name).trim_start_matches("./").to_owned();
            scenario.files.entry(path).or_insert(Entry::File(sample.content.clone()));
        }
        name
    }
}

/// Adds a part of the usual tree.
pub(super) fn plant(scenario: &mut Scenario, is_wanted: impl Fn(&str) -> bool) {
    for (path, content) in TREE.into_iter().filter(|(path, _)| is_wanted(path)) {
        let entry = content.map_or(Entry::Folder, |text| Entry::File(text.into()));
        scenario.files.entry(path.to_owned()).or_insert(entry);
    }
}

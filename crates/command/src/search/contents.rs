//! Makes and changes what files and standard input hold, line by line.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::mutate::Mutator;
use super::values::NUMBERS;
use crate::help::patterns;
use crate::program::as_text;
use crate::scenario::Scenario;

patterns! {
    WORD = r"[\w.]+";
}

const SETTINGS: [&str; 6] = ["true", "true", "false", "2", "[pear]", "pear"];

impl Mutator<'_> {
    /// For a file that the program has looked for.
    pub(super) fn content_for(&mut self, path: &str, scenario: &Scenario) -> Vec<u8> {
        let suited = Vec::from_iter(self.lore.samples.iter().filter(|it| it.suits(path)));
        let names = Vec::from_iter(scenario.files.keys().filter(|it| *it != path));
        match (self.random.random_range(0..4), suited.choose(&mut self.random)) {
            (0, _) if !self.lore.keys.is_empty() => self.setting(None, " ").into(),
            (_, Some(sample)) => sample.content.clone(),
            // Many such files list others, as one that says what to ignore does.
            (1 | 2, _) if !names.is_empty() => {
                format!("{}\n", names[self.random.random_range(..names.len())]).into()
            }
            _ => self.sample().content,
        }
    }

    /// `hint` is a text that the code may be looking for.
    pub(super) fn changed(&mut self, content: &[u8], hint: Option<&str>) -> Vec<u8> {
        let Some(text) = as_text(content).filter(|text| !text.is_empty()) else {
            return self.sample().content;
        };
        let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
        let at = self.random.random_range(..lines.len());
        match self.random.random_range(if hint.is_some() { 5..10 } else { 0..10 }) {
            0 => return self.sample().content,
            1 => drop(lines.remove(at)),
            2 => lines.truncate(at),
            3 => lines.insert(at, lines[at].clone()),
            4 => {
                let other = self.sample().content;
                let other = Vec::from_iter(as_text(&other).unwrap_or("\n").split_inclusive('\n'));
                lines.insert(at, other[self.random.random_range(..other.len())].to_owned());
            }
            5 | 6 if !self.lore.keys.is_empty() => {
                let indent = &lines[at][..lines[at].len() - lines[at].trim_start().len()];
                let setting = indent.replace('\n', "") + &self.setting(hint, &lines[at].clone());
                lines.insert(at, setting);
            }
            5 => lines.insert(at, format!("{}\n", hint.unwrap_or_default())),
            _ => {
                let words = Vec::from_iter(WORD.find_iter(&lines[at]).map(|it| it.range()));
                let word = match (hint, self.random.random_range(0..3)) {
                    (Some(hint), _) => hint.to_owned(),
                    (_, 0) => self.pick(&NUMBERS),
                    _ => self.word(&Scenario::default()),
                };
                let place = words.choose(&mut self.random).cloned().unwrap_or(0..0);
                lines[at].replace_range(place, &word);
            }
        }
        lines.concat().into()
    }

    /// A line that sets a key, in the manner of its neighbour.
    fn setting(&mut self, hint: Option<&str>, neighbour: &str) -> String {
        let key = self.lore.keys.choose(&mut self.random).cloned().unwrap_or_default();
        let value = hint.map_or_else(|| self.pick(&SETTINGS), str::to_owned);
        format!("{key}{} {value}\n", if neighbour.contains(" = ") { " =" } else { ":" })
    }
}

//! A test of a program as data: the folder that it starts in, its variables, and some runs.

use std::collections::BTreeMap;
use std::path::{Component, Path};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scenario {
    /// By their paths in the folder, which is also the home and the temporary folder.
    pub files: BTreeMap<String, Entry>,
    pub variables: BTreeMap<String, String>,
    /// There is at least one.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entry {
    File(Vec<u8>),
    Folder,
    Link(String),
}

/// One run of the program.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    /// The words that choose a subcommand.
    pub command: Vec<String>,
    /// Each is an option and then its values.
    pub options: Vec<Vec<String>>,
    pub operands: Vec<String>,
    pub input: Vec<u8>,
}

/// Each test sets these itself.
pub(crate) const FOLDER_VARIABLES: [&str; 2] = ["HOME", "TMPDIR"];

/// By a wide convention, it switches colours off. No test is about it.
pub(crate) const NO_COLOR: &str = "NO_COLOR";

pub(crate) const OUTPUT_FILE: &str = "out.txt";
pub(crate) const MISSING_FILE: &str = "missing.txt";

impl Scenario {
    pub(crate) fn of(step: Step) -> Self {
        Self { steps: vec![step], ..Self::default() }
    }

    pub(crate) fn last(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    pub(crate) fn last_mut(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a scenario has a step")
    }

    /// Whether setting it up stays within its folder, and can be done in any order.
    pub(crate) fn is_sound(&self) -> bool {
        let has_room = |path: &String| {
            let mut above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
            above.all(|folder| self.files.get(folder).is_none_or(|it| *it == Entry::Folder))
        };
        let is_sound = |(path, entry): (&String, &Entry)| {
            is_inside(path) && has_room(path) && !matches!(entry, Entry::Link(to) if !is_inside(to))
        };
        let mut texts = self.texts();
        self.files.iter().all(is_sound) && texts.all(|text| !text.contains('\0'))
    }

    /// Its arguments, and the names and values of its variables.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let variables = self.variables.iter().flat_map(|(name, value)| [&**name, value]);
        self.steps.iter().flat_map(Step::arguments).chain(variables)
    }

    /// The names of its variables and of its last options.
    pub(crate) fn settings(&self) -> impl DoubleEndedIterator<Item = &str> {
        let variables = self.variables.keys().map(String::as_str).filter(|it| *it != NO_COLOR);
        variables.chain(self.last().options.iter().map(|option| name_of(option)))
    }

    pub(crate) fn contents(&self) -> impl Iterator<Item = &[u8]> {
        let files = self.files.values().filter_map(Entry::content);
        files.chain(self.steps.iter().map(|step| &step.input[..]).filter(|it| !it.is_empty()))
    }
}

impl Entry {
    pub(crate) fn content(&self) -> Option<&[u8]> {
        if let Self::File(content) = self { Some(content) } else { None }
    }
}

impl Step {
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let options = self.options.iter().flatten();
        self.command.iter().chain(options).chain(&self.operands).map(String::as_str)
    }

    /// Those of its options, and its operands.
    pub(crate) fn values_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut String> {
        self.options.iter_mut().flat_map(|option| &mut option[1..]).chain(&mut self.operands)
    }

    /// Without a value that is joined to them.
    pub(crate) fn option_names(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(|option| name_of(option))
    }
}

pub(crate) fn name_of(option: &[String]) -> &str {
    option[0].split('=').next().unwrap_or_default()
}

pub(crate) fn value_of(option: &[String]) -> Option<&str> {
    option[0].split_once('=').map(|(_, value)| value).or(option.get(1).map(String::as_str))
}

/// Whether it is a plain relative path, which means the same on each system.
pub(crate) fn is_inside(path: &str) -> bool {
    let is_plain = |it: char| it.is_alphanumeric() || "._- /".contains(it);
    let mut parts = Path::new(path).components();
    (1..100).contains(&path.len())
        && path.chars().all(is_plain)
        && path.split('/').all(|part| !["", "."].contains(&part))
        && parts.all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_lies_outside_the_folder_or_behind_a_link() {
        let with = |files: &[(&str, Entry)]| {
            let files = files.iter().map(|(path, entry)| (path.to_string(), entry.clone()));
            Scenario { files: files.collect(), ..Scenario::of(Step::default()) }.is_sound()
        };
        let link = |to: &str| Entry::Link(to.to_owned());
        assert!(with(&[("a", Entry::Folder), ("a/b", link("c"))]));
        for path in ["/etc/x", "../x", "a/../../x", "", "a//b", "."] {
            assert!(!with(&[(path, Entry::Folder)]), "{path}");
            assert!(!with(&[("a", link(path))]), "{path}");
        }
        assert!(!with(&[("a", link("b")), ("a/c", Entry::Folder)]));
    }
}

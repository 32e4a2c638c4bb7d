//! A test of a program as data: the folder that it starts in, its variables, and some runs.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use crate::help::patterns;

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
    /// It takes the place of another program, which gives this output and status.
    StandIn(String, u8),
}

/// Something in a scenario that a reader takes for a cause of its outcome.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// An option of the last step, or a variable.
    Setting(String),
    /// The words of an earlier step, or one of its options.
    Earlier(Vec<String>),
    Operand(String),
    Input,
    File(String),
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

/// Each test sets these itself, to its folder and this ending.
pub(crate) const FOLDER_VARIABLES: [(&str, &str); 3] =
    [("HOME", ""), ("TMPDIR", ""), ("PATH", "/.bin")];

/// The one folder on a program's `PATH`, and the file in which its stand-ins list their calls.
pub(crate) const STAND_INS: &str = ".bin/";
pub(crate) const CALLS: &str = ".bin/calls";

/// By a wide convention, it switches colours off. No test is about it.
pub(crate) const NO_COLOR: &str = "NO_COLOR";

pub(crate) const OUTPUT_FILE: &str = "out.txt";
pub(crate) const MISSING_FILE: &str = "missing.txt";

patterns! {
    // Its test would pass or fail by who runs it.
    LIKELY_OWNER = r"(?i)^-[\w-]*(owner|user|group|uid|gid)=.*\b(0|root|20|staff|100\d?|50\d|65534|nobody)\b";
}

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
            let is_program = path.split('/').next() == STAND_INS.strip_suffix('/');
            is_inside(path)
                && has_room(path)
                && match entry {
                    Entry::StandIn(output, _) => {
                        stand_in_at(path).is_some() && !output.contains('\0')
                    }
                    Entry::Link(target) => is_inside(target) && !is_program,
                    _ => !is_program,
                }
        };
        let mut options = self.steps.iter().flat_map(|step| &step.options);
        self.files.iter().all(is_sound)
            && self.texts().all(|text| !text.contains('\0'))
            && !options.any(|option| LIKELY_OWNER.is_match(&option.join("=")))
    }

    /// The same without each of its parts. Of a success, a file counts only where no filter could
    /// have passed it over.
    pub(crate) fn contrasts(&self, succeeds: bool) -> Vec<(Part, Self)> {
        let (mut all, step) = (Vec::new(), self.last());
        let mut add = |part: Part, remove: &dyn Fn(&mut Self)| {
            let mut other = self.clone();
            remove(&mut other);
            all.push((part, other));
        };
        for name in self.variables.keys().filter(|it| *it != NO_COLOR) {
            add(Part::Setting(name.clone()), &|it| drop(it.variables.remove(name)));
        }
        for (at, name) in step.option_names().enumerate() {
            add(Part::Setting(name.to_owned()), &|it| drop(it.last_mut().options.remove(at)));
        }
        for (at, operand) in step.operands.iter().enumerate() {
            add(Part::Operand(operand.clone()), &|it| drop(it.last_mut().operands.remove(at)));
        }
        for (at, earlier) in self.steps[..self.steps.len() - 1].iter().enumerate() {
            add(Part::Earlier(earlier.command.clone()), &|it| drop(it.steps.remove(at)));
            for (own, option) in earlier.options.iter().enumerate() {
                add(Part::Earlier(option.clone()), &|it| drop(it.steps[at].options.remove(own)));
            }
        }
        if !step.input.is_empty() {
            add(Part::Input, &|it| it.last_mut().input.clear());
        }
        let has_no_filter = self.settings().next().is_none() && step.operands.is_empty();
        for path in self.files.keys().filter(|_| !succeeds || has_no_filter) {
            add(Part::File(path.clone()), &|it| drop(it.files.remove(path)));
        }
        all
    }

    /// Without the files that no argument or variable leads to.
    pub(crate) fn with_named_files_alone(&self) -> Self {
        let mut other = self.clone();
        other.files.retain(|path, _| self.texts().any(|it| it == path));
        other
    }

    /// Whether it has neither files nor input.
    pub(crate) fn is_bare(&self) -> bool {
        self.files.is_empty() && self.contents().next().is_none()
    }

    /// The names of the programs that it stands in for.
    pub(crate) fn stand_ins(&self) -> impl Iterator<Item = &str> {
        self.files.keys().filter_map(|path| stand_in_at(path))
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

    pub(crate) fn contents_mut(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        let inputs = self.steps.iter_mut().map(|step| &mut step.input).filter(|it| !it.is_empty());
        inputs.chain(self.files.values_mut().filter_map(|entry| match entry {
            Entry::File(content) => Some(content),
            _ => None,
        }))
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

pub(crate) fn stand_in_at(path: &str) -> Option<&str> {
    let is_a_name = |name: &&str| name.len() > 1 && name.starts_with(char::is_alphabetic);
    path.strip_prefix(STAND_INS).filter(is_a_name).filter(|it| !it.contains('/') && path != CALLS)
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
        assert!(!with(&[(".bin", link("a"))]));
    }

    #[test]
    fn no_option_names_an_owner_who_might_run_the_test() {
        let with = |option: [&str; 2]| {
            let options = vec![option.map(str::to_owned).to_vec()];
            Scenario::of(Step { options, ..Step::default() }).is_sound()
        };
        assert!(with(["--owner", "2"]) && with(["--group-size", "0"]));
        assert!(
            !with(["--owner", "0"]) && !with(["--owner", "2:1000"]) && !with(["-user", "root"])
        );
    }
}

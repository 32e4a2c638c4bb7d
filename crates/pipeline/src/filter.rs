//! Chooses functions by `--only`, `--skip` and `--file`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use testwright_model::Item;

use crate::suggest::did_you_mean;
use crate::{Error, Settings};

pub(crate) struct Filter {
    only: Vec<Pattern>,
    skip: Vec<Pattern>,
    standing_skip: Vec<Pattern>,
    /// Each as given and as resolved.
    files: Vec<(PathBuf, PathBuf)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Selected,
    /// It gets no tests, but may be called to build the arguments of others.
    Unselected,
    /// It is never called directly.
    Excluded,
}

struct Pattern {
    text: String,
    glob: GlobMatcher,
}

impl Filter {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let patterns = |texts: &[String]| -> Result<Vec<Pattern>, Error> {
            texts.iter().map(|text| Pattern::new(text)).collect()
        };
        let resolve = |file: &PathBuf| Ok((file.clone(), find_file(file, &settings.path)?));
        Ok(Self {
            only: patterns(&settings.only)?,
            skip: patterns(&settings.skip)?,
            standing_skip: patterns(&settings.standing_skip)?,
            files: settings.file.iter().map(resolve).collect::<Result<_, Error>>()?,
        })
    }

    /// Whether only some functions were asked for.
    pub(crate) fn narrows(&self) -> bool {
        !self.only.is_empty() || !self.files.is_empty()
    }

    /// One choice for each item. Their files start at `folder`.
    pub(crate) fn choose(&self, folder: &Path, items: &[Item]) -> Vec<Choice> {
        let mut is_listed = BTreeMap::new();
        let mut choices = Vec::new();
        for item in items {
            let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(item));
            let in_files = *is_listed.entry(&item.span.file).or_insert_with(|| {
                self.files.iter().any(|(_, file)| is_defined_in(item, folder, file))
            });
            choices.push(if any(&self.skip) || any(&self.standing_skip) {
                Choice::Excluded
            } else if !self.narrows() || any(&self.only) || in_files {
                Choice::Selected
            } else {
                Choice::Unselected
            });
        }
        choices
    }

    /// Whether an `--only` is meant for private functions: it spells one out, or matches no other.
    pub(crate) fn names_private(&self, items: &[Item]) -> bool {
        self.only.iter().any(|pattern| {
            let matched = items.iter().filter(|item| pattern.matches(item));
            let (public, private): (Vec<_>, Vec<_>) = matched.partition(|item| item.public);
            !private.is_empty() && (public.is_empty() || !pattern.text.contains(['*', '?']))
        })
    }

    /// A complaint about each flag that matches none of the items.
    pub(crate) fn unmatched_flags(&self, items: &[(&Path, &Item)]) -> Vec<String> {
        let mut complaints = unmatched("--only", &self.only, items);
        complaints.extend(unmatched("--skip", &self.skip, items));
        for (given, file) in &self.files {
            if !items.iter().any(|(folder, item)| is_defined_in(item, folder, file)) {
                let given = given.display();
                complaints
                    .push(format!("--file {given} holds no function of the selected packages"));
            }
        }
        complaints
    }

    pub(crate) fn unmatched_configuration(&self, items: &[(&Path, &Item)]) -> Vec<String> {
        unmatched("testwright.toml: skip", &self.standing_skip, items)
    }
}

impl Pattern {
    fn new(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let text = text.strip_prefix("crate::").unwrap_or(text);
        // Brackets belong to names such as `[u8]::encode`, so they are no character classes here.
        let glob = Glob::new(&text.replace('[', "\\[").replace(']', "\\]"))
            .map_err(|error| Error::Usage(format!("`{text}` is no glob: {}", error.kind())))?;
        Ok(Self { text: text.to_owned(), glob: glob.compile_matcher() })
    }

    fn matches(&self, item: &Item) -> bool {
        endings(&item.path()).any(|ending| self.glob.is_match(ending))
    }
}

/// A path, and all that is left of it as leading segments go.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once("::")?.1))
}

fn unmatched(flag: &str, patterns: &[Pattern], items: &[(&Path, &Item)]) -> Vec<String> {
    let idle = patterns.iter().filter(|pattern| !items.iter().any(|(_, i)| pattern.matches(i)));
    let complain = |Pattern { text, .. }: &Pattern| {
        let mut names = BTreeSet::new();
        for path in items.iter().map(|(_, item)| item.path()) {
            names.extend(path.match_indices("::").map(|(end, _)| format!("{}::*", &path[..end])));
            names.insert(path);
        }
        let advice = did_you_mean(text, names.iter().flat_map(|name| endings(name)));
        format!("{flag} `{text}` matches no function{advice}")
    };
    idle.map(complain).collect()
}

fn is_defined_in(item: &Item, folder: &Path, file: &Path) -> bool {
    folder.join(&item.span.file).canonicalize().is_ok_and(|own| own == file)
}

/// A file may be named from the current folder or from the project's.
fn find_file(file: &Path, project: &Path) -> Result<PathBuf, Error> {
    let found = project.join(file).canonicalize().or_else(|_| file.canonicalize());
    found.map_err(|error| Error::Usage(format!("--file {}: {error}", file.display())))
}

#[cfg(test)]
mod tests {
    use super::Choice::{Excluded, Selected, Unselected};
    use super::*;

    fn items() -> Vec<Item> {
        let item = |module: &str, name: &str, public| Item {
            module: module.into(),
            name: name.into(),
            public,
            ..Item::default()
        };
        vec![
            item("stack", "Stack::pop", true),
            item("stack", "Stack::grow", false),
            item("", "[u8]::unpop", true),
        ]
    }

    fn filter(only: &[&str], skip: &[&str]) -> Filter {
        let own = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect();
        Filter::new(&Settings { only: own(only), skip: own(skip), ..Settings::default() }).unwrap()
    }

    #[test]
    fn a_pattern_matches_whole_segments_from_the_end() {
        let choose = |only, skip| filter(only, skip).choose(Path::new(""), &items());
        assert_eq!(choose(&["pop"], &[]), [Selected, Unselected, Unselected]);
        assert_eq!(choose(&["crate::stack::*"], &["grow"]), [Selected, Excluded, Unselected]);
        assert_eq!(choose(&[], &["[u8]::*"]), [Selected, Selected, Excluded]);
    }

    #[test]
    fn a_wildcard_that_also_matches_public_functions_names_no_private_one() {
        assert!(filter(&["grow"], &[]).names_private(&items()));
        assert!(filter(&["gr*"], &[]).names_private(&items()));
        assert!(!filter(&["Stack::*"], &[]).names_private(&items()));
    }

    #[test]
    fn a_pattern_that_matches_nothing_gets_the_nearest_name() {
        let items = items();
        let placed: Vec<_> = items.iter().map(|item| (Path::new(""), item)).collect();
        assert_eq!(
            filter(&["Stack::pip", "pop"], &["stack"]).unmatched_flags(&placed),
            [
                "--only `Stack::pip` matches no function; did you mean `Stack::pop`?",
                "--skip `stack` matches no function; did you mean `stack::*`?"
            ]
        );
    }
}

//! Keeps the books on a package's stale tests: which wait, which are replaced, and why others stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_model::Program;
use testwright_seam::Subject;
use testwright_suite::{Existing, ReadBack, StaleTest, read_back};

use super::part::Part;
use crate::Error;
use crate::configure::filter::Choice;
use crate::paths::report_path;

/// All parts of a package share these. Without `--update` there are none.
pub(crate) struct StaleTests {
    root: PathBuf,
    /// They are to be replaced, and no part has done so yet.
    waiting: Vec<StaleTest>,
    /// Why a part has left one alone.
    causes: BTreeMap<StaleTest, String>,
}

/// What one part would do with the waiting tests. It binds nobody until it is settled.
#[derive(Default)]
pub(crate) struct Claims {
    /// These go from their files.
    pub(crate) removed: Vec<StaleTest>,
    /// For each of them that is a test, that test, its title and its programs.
    pub(crate) programs: Vec<(StaleTest, String, Vec<Program>)>,
    /// Each with the cause.
    declined: Vec<(StaleTest, String)>,
}

impl StaleTests {
    pub(crate) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), waiting: Vec::new(), causes: BTreeMap::new() }
    }

    /// Runs the tests of the subject's package.
    pub(crate) fn measure(&self, subject: &dyn Subject, update: bool) -> Result<Existing, Error> {
        Ok(subject.suite().measure(update)?.sort(update, &self.root))
    }

    /// Takes those out that are to be replaced, which are all that nobody has edited.
    pub(crate) fn take_from(&mut self, existing: &mut Existing) {
        self.waiting.extend(existing.stale.extract_if(.., |test| !test.edited));
    }

    /// Forgets those in any other file.
    pub(crate) fn keep_to(&mut self, files: &BTreeSet<PathBuf>) {
        self.waiting.retain(|test| files.contains(&test.file));
    }

    /// Those that wait, less the ones of the package's other parts.
    pub(crate) fn of(&self, part: &Part) -> Vec<StaleTest> {
        let mut files = BTreeSet::from_iter(self.waiting.iter().map(|test| &test.file));
        files.retain(|file| part.subject.suite().owns(file));
        self.waiting.iter().filter(|test| files.contains(&test.file)).cloned().collect()
    }

    pub(crate) fn has_any(&self, owns: impl Fn(&Path) -> bool) -> bool {
        self.waiting.iter().any(|test| owns(&test.file))
    }

    /// Takes those that wait in the files that `owns` picks.
    pub(crate) fn take(&mut self, owns: impl Fn(&Path) -> bool) -> Vec<StaleTest> {
        self.waiting.extract_if(.., |test| owns(&test.file)).collect()
    }

    /// Reads the part's tests back against its API as it is now.
    pub(crate) fn claims(&self, part: &Part) -> Result<Claims, Error> {
        let (api, tests) = (part.subject.api(), self.of(part));
        if tests.is_empty() {
            return Ok(Claims::default());
        }
        let read = read_back(part.subject.suite(), &tests)?;
        Ok(self.divide(tests.into_iter().zip(read), |test, programs| {
            let calls = programs.iter().flat_map(|program| &program.calls);
            let mut items = calls.filter_map(|call| api[call.function].item);
            let skipped = items.find(|item| part.choices[item.index()] == Choice::Excluded);
            let cause = skipped.map(|item| format!("`skip` names {}", api[item].name));
            cause.or_else(|| part.renewal.unmockable.get(test).cloned())
        }))
    }

    /// Records that the claims have been acted on.
    pub(crate) fn settle(&mut self, claims: Claims) {
        self.waiting.retain(|test| !claims.removed.contains(test));
        for (test, cause) in claims.declined {
            self.causes.entry(test).or_insert(cause);
        }
    }

    /// A line for each stale test that was never to be replaced.
    pub(crate) fn describe(&self, existing: &Existing) -> Vec<String> {
        let describe = |test: &StaleTest| {
            let edited = if test.edited { " (edited, so --update leaves it)" } else { "" };
            format!("{}{edited}: {}", self.title(test), test.reason)
        };
        existing.beyond_repair.iter().cloned().chain(existing.stale.iter().map(describe)).collect()
    }

    /// A line for each that was to be replaced and stays.
    pub(crate) fn remaining(&self, parts: &[Part]) -> Vec<String> {
        let describe = |test: &StaleTest| {
            let unmockable = || parts.iter().find_map(|part| part.renewal.unmockable.get(test));
            let cause = self.causes.get(test).or_else(unmockable);
            let cause = cause.map_or("no subject of this run can make its calls", String::as_str);
            format!("{} ({cause}): {}", self.title(test), test.reason)
        };
        self.waiting.iter().map(describe).collect()
    }

    /// `obstacle` says why a test has to stay, if it does.
    fn divide(
        &self,
        tests: impl IntoIterator<Item = (StaleTest, ReadBack)>,
        obstacle: impl Fn(&StaleTest, &[Program]) -> Option<String>,
    ) -> Claims {
        let mut claims = Claims::default();
        for (test, ReadBack { programs, is_support }) in tests {
            if let Some(cause) = obstacle(&test, &programs) {
                claims.declined.push((test, cause));
            } else {
                claims
                    .programs
                    .extend((!is_support).then(|| (test.clone(), self.title(&test), programs)));
                claims.removed.push(test);
            }
        }
        claims
    }

    pub(crate) fn title(&self, test: &StaleTest) -> String {
        format!("{}: {}", report_path(&self.root, &test.file), test.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stale(name: &str) -> StaleTest {
        let (file, reason) = ("/project/tests/a".into(), "it fails".to_owned());
        StaleTest { file, name: name.to_owned(), edited: name == "edited", reason }
    }

    #[test]
    fn each_test_is_replaced_or_named_with_the_cause() {
        let found = ["edited", "replaced", "support", "declined", "orphan"].map(stale);
        let mut existing = Existing { stale: found.into(), ..Existing::default() };
        let mut tests = StaleTests::new(Path::new("/project"));
        tests.take_from(&mut existing);
        assert_eq!(
            tests.describe(&existing),
            ["tests/a: edited (edited, so --update leaves it): it fails"]
        );

        let read =
            |name| (stale(name), ReadBack { is_support: name == "support", ..ReadBack::default() });
        let claims = tests.divide(["replaced", "support", "declined"].map(read), |test, _| {
            (test.name == "declined").then(|| "`skip` names it".to_owned())
        });
        assert_eq!(claims.removed, ["replaced", "support"].map(stale));
        assert_eq!(Vec::from_iter(claims.programs.iter().map(|it| &it.1)), ["tests/a: replaced"]);
        assert_eq!(tests.remaining(&[]).len(), 4);

        tests.settle(claims);
        assert_eq!(
            tests.remaining(&[]),
            [
                "tests/a: declined (`skip` names it): it fails",
                "tests/a: orphan (no subject of this run can make its calls): it fails"
            ]
        );
    }
}

//! Brings what the tests with mocks in a file share up to date with this version.

use std::path::{Path, PathBuf};

use testwright_suite::{Part, TestFile, TestId};

use super::{Files, generated_files, parse};
use crate::{Error, api, mock};

/// Stands for all of that where a test would be named. No test has such a name.
pub const NAME: &str = "the support code of its mocks";

/// With this macro, a test in an optimised build returned early and so passed.
pub const OLD_GUARD: &str = "skip_if_optimised";

impl Files<'_> {
    /// In each file of the package, that code if it is not as it would be written now.
    pub fn outdated_support(&self) -> Result<Vec<TestId>, Error> {
        let mut outdated = Vec::new();
        for (path, file) in self.files_with_mocks() {
            if self.with_current_mock_support(&path, file.clone(), &file)?.text != file.text {
                outdated.push(TestId { file: path, name: NAME.to_owned() });
            }
        }
        Ok(outdated)
    }

    /// The unedited tests with mocks that could not be run. Only recording them again tells whether
    /// they hold, and it fits their attributes to the profile.
    pub fn unrun_tests(&self) -> Vec<TestId> {
        let mut unrun = Vec::new();
        for (path, file) in self.files_with_mocks() {
            for test in file.tests().filter(|test| file.is_unedited(test)) {
                if [mock::GUARD, OLD_GUARD].iter().any(|guard| test.words.contains(*guard))
                    && mock::cannot_run(self.unit, file.source(test))
                {
                    unrun.push(TestId { file: path.clone(), name: test.name.clone() });
                }
            }
        }
        unrun
    }

    /// Those that were recorded under the unit's features.
    fn files_with_mocks(&self) -> impl Iterator<Item = (PathBuf, TestFile)> {
        let mut texts = generated_files(&self.unit.package_root);
        texts
            .retain(|(path, text)| text.contains("injectorpp") && self.layout.can_hold_tests(path));
        texts.into_iter().filter_map(|(path, text)| Some((path, parse(&text).ok()?)))
    }

    /// The file with its unedited parts renewed. `original` has the checksums.
    pub(super) fn with_current_mock_support(
        &self,
        path: &Path,
        mut file: TestFile,
        original: &TestFile,
    ) -> Result<TestFile, Error> {
        let (old, new) = (format!("{OLD_GUARD}!()"), format!("{}()", mock::GUARD));
        let edit = |part: &Part| {
            (part.is_test() && original.is_unedited(part))
                .then(|| file.source(part).replace(&old, &new))
        };
        file = parse(&file.with_edits(edit))?;
        for name in ["Mock", "MockScript", OLD_GUARD] {
            let own: Vec<&Part> = file.parts.iter().filter(|part| part.name == name).collect();
            if own.is_empty() || !own.iter().all(|part| original.is_unedited(part)) {
                continue;
            }
            let text = if name == OLD_GUARD { guards(&file) } else { definition(name) };
            let current = parse(&self.formatter.format(path, &text)?)?;
            let is_same = |part: &Part| own.iter().any(|old| old.checksum == part.checksum);
            if current.parts.is_empty() || !current.parts.iter().all(is_same) {
                let mut text = current.text.trim().to_owned();
                let edit = |part: &Part| (part.name == name).then(|| std::mem::take(&mut text));
                file = parse(&file.with_edits(edit))?;
            }
        }
        Ok(file)
    }
}

/// What takes the place of the old macro. Edited tests keep calling that, so it then leads to the new guard.
fn guards(file: &TestFile) -> String {
    let mut text = String::new();
    if file.parts.iter().all(|part| part.name != mock::GUARD) {
        text += &(definition(mock::GUARD) + "\n\n");
    }
    if file.parts.iter().any(|part| part.name != OLD_GUARD && part.words.contains(OLD_GUARD)) {
        text += &format!("macro_rules! {OLD_GUARD} {{\n() => {{\n{}()\n}};\n}}", mock::GUARD);
    }
    text
}

fn definition(name: &str) -> String {
    let plain = |path: &str| path.trim_start_matches("self::").to_owned();
    let supports = api::mocks::shared_supports().into_iter().filter(|it| it.name == name);
    supports.map(|support| support.definition.expand(plain, |_| String::new())).collect()
}

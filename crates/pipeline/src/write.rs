//! Writes the verified changes, and describes them for the report.

use std::path::Path;

use similar::TextDiff;
use testwright_model::report::ChangedFile;
use testwright_model::target::{Change, Project};

use crate::{Error, Settings};

pub(crate) fn write(
    project: &dyn Project,
    changes: &[Change],
    settings: &Settings,
) -> Result<Vec<ChangedFile>, Error> {
    if !settings.dry_run {
        project.write(changes)?;
    }
    let describe = |change: &Change| {
        let file = report_path(project.root(), &change.path);
        let diff = (settings.dry_run || settings.update).then(|| diff(&file, change));
        ChangedFile { file, created: change.before.is_none(), diff }
    };
    Ok(changes.iter().map(describe).collect())
}

pub(crate) fn report_path(root: &Path, file: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).display().to_string()
}

/// In the form that `git apply` and `patch -p1` take.
fn diff(file: &str, change: &Change) -> String {
    let old = if change.before.is_some() { format!("a/{file}") } else { "/dev/null".to_owned() };
    let lines = TextDiff::from_lines(change.before.as_deref().unwrap_or_default(), &change.after);
    lines.unified_diff().header(&old, &format!("b/{file}")).to_string()
}

//! What a run starts from: the regions of each package, and those that the existing tests run.

mod lines;
pub(crate) mod tally;
pub(crate) mod widen;

use std::collections::BTreeSet;

use testwright_model::Span;
use testwright_model::report::Report;
use testwright_model::target::Census;
use testwright_seam::Subject;
use testwright_suite::Existing;

use crate::error::unless_interrupted;
use crate::measure::tally::Tally;
use crate::package::Package;
use crate::{Error, Observer, Settings, Stage};

/// Where doc tests alone run more regions than this for each that the other tests run, those are no suite.
const MOST_DOCUMENTED_PER_COVERED: usize = 5;

/// That of one package. It is empty if the package does not count.
#[derive(Default)]
pub(crate) struct Baseline {
    /// For each part, and then for each subject that was not read.
    pub(crate) censuses: Vec<Census>,
    /// What needs no new test.
    pub(crate) covered: BTreeSet<Span>,
    /// What only the tests in its documentation run.
    documented: BTreeSet<Span>,
    /// `None` if its tests were not run.
    pub(crate) existing: Option<Existing>,
}

/// Measures all packages before any is searched, so that a search can be interrupted and still
/// leave true figures, and a file can be saved during it. An earlier interruption leaves no figures.
pub(crate) fn baselines(
    packages: &mut [Package],
    settings: &Settings,
    observer: Observer,
    tally: &mut Tally,
    report: &mut Report,
) -> Result<Vec<Baseline>, Error> {
    let count = packages.len();
    let blank = || Vec::from_iter((0..count).map(|_| Baseline::default()));
    let mut baselines = blank();
    for (package, baseline) in packages.iter().zip(&mut baselines) {
        for subject in subjects(package).filter(|_| counts(package)) {
            if observer.is_interrupted() {
                return Ok(blank());
            }
            let census = observer.until_interrupted(|| subject.coverage().census());
            baseline.censuses.extend(unless_interrupted(census)?);
        }
    }
    for (package, baseline) in packages.iter_mut().zip(&mut baselines) {
        let has_regions = baseline.censuses.iter().any(|census| !census.regions.is_empty());
        let is_needed = (has_regions || has_selection(package)) && !settings.fresh;
        let existing = measure(package, is_needed, observer)?;
        baseline.existing = is_needed.then(|| existing.clone());
        report.stale_tests.extend(package.stale.describe(&existing));
        report.failing_tests.extend(existing.failing);
        report.notes.extend(existing.notes);
        if !settings.fresh {
            baseline.documented = &existing.documented - &existing.covered;
            baseline.covered = existing.covered;
        }
        if observer.is_interrupted() {
            return Ok(blank());
        }
    }
    for (package, baseline) in packages.iter().zip(&mut baselines) {
        for (subject, census) in subjects(package).zip(&baseline.censuses) {
            tally.add_regions(subject.unit().folder(), &census.regions);
            tally.add_existing(subject.unit().folder(), &baseline.covered);
            tally.add_documented(subject.unit().folder(), &baseline.documented);
        }
        // Examples alone are no suite: nextest and stable coverage tools do not run them.
        if baseline.covered.len() * MOST_DOCUMENTED_PER_COVERED >= baseline.documented.len() {
            baseline.covered.append(&mut baseline.documented);
        } else {
            for subject in subjects(package) {
                tally.add_sought(subject.unit().folder(), &baseline.documented);
            }
            report.notes.push(format!(
                "{} has few tests but those in its documentation, so new tests also cover what these run.",
                package.name
            ));
        }
    }
    Ok(baselines)
}

/// A package counts as a whole, unless the user has ruled out each of its functions.
fn counts(package: &Package) -> bool {
    has_selection(package) || package.parts.iter().all(|part| part.choices.is_empty())
}

fn has_selection(package: &Package) -> bool {
    package.parts.iter().any(|part| part.selected_count() > 0)
}

fn subjects(package: &Package) -> impl Iterator<Item = &dyn Subject> {
    let read = package.parts.iter().map(|part| &part.subject);
    read.chain(&package.unread).map(|subject| &**subject)
}

/// Under `--update` the tests have run already, and otherwise an earlier run may have left their result.
fn measure(package: &mut Package, is_needed: bool, observer: Observer) -> Result<Existing, Error> {
    let measured = package.measured.take();
    match (measured, subjects(package).next()) {
        (None, Some(subject)) if is_needed && !observer.is_interrupted() => {
            observer.begin(Stage::Measuring, &package.name);
            let existing = observer.until_interrupted(|| package.stale.measure(subject, false));
            Ok(unless_interrupted(existing)?.unwrap_or_default())
        }
        (measured, _) => Ok(measured.unwrap_or_default()),
    }
}

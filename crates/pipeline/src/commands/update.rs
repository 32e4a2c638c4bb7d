//! Records stale tests again where nothing is searched: in a subject with no selected function, and
//! under other features, which get a build each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_model::report::{Report, Technique};
use testwright_model::target::{Change, TargetError};
use testwright_seam::OtherBuild;

use crate::account::mocks;
use crate::configure::feature_set::FeatureSet;
use crate::measure::widen;
use crate::package::stale::StaleTests;
use crate::package::{Package, Part};
use crate::paths::report_path;
use crate::search::rerecord::{Rerecorded, rerecord};
use crate::survey::Survey;
use crate::write::{merge, write};
use crate::{Error, Observer, Settings, Stage, verify};

/// Records the stale tests of a subject in which nothing is searched.
pub(crate) fn without_search(
    part: &mut Part,
    stale: &mut StaleTests,
    root: &Path,
    observer: Observer,
    report: &mut Report,
) -> Result<Vec<Change>, Error> {
    if !part.renewal.has_stale || observer.is_interrupted() {
        return Ok(Vec::new());
    }
    let image = part.instrument(observer)?;
    let mut harness = match image.start() {
        Err(TargetError::Unsupported(why)) => {
            report.notes.push(why);
            return Ok(Vec::new());
        }
        harness => harness?,
    };
    let (api, claims) = (part.subject.api(), stale.claims(part)?);
    let Rerecorded { cases, origins, notes } = rerecord(part, &claims, &mut *harness)?;
    drop(harness);
    observer.begin(Stage::Verifying, &part.name());
    let verified =
        verify::regardless_of_coverage(part, &*image, &cases, &origins, &claims.removed)?;
    stale.settle(claims);
    report.notes.extend(notes);
    Ok(verify::note(report, root, verified, |held| {
        mocks::technique(api, held.iter().map(|at| &cases[*at])).max(Technique::Search)
    }))
}

/// The same for the tests of its command line.
pub(crate) fn command_line(
    part: &Part,
    stale: &mut StaleTests,
    root: &Path,
    observer: Observer,
    report: &mut Report,
) -> Result<Vec<Change>, Error> {
    if !part.subject.unit().command().is_some_and(|it| stale.has_any(|file| it.owns(file))) {
        return Ok(Vec::new());
    }
    let Some(built) = crate::programs::Built::new(&*part.subject, observer, &mut report.notes)?
    else {
        return Ok(Vec::new());
    };
    let verified = built.verify(&[], &BTreeSet::new(), stale, &mut report.notes)?;
    Ok(verify::note(report, root, verified, |_| Technique::Search))
}

/// Goes through the tests that were recorded under other features. Each build sees what the one
/// before has written, since they may share a file of helpers.
pub(crate) fn other_builds(
    builds: BTreeMap<OtherBuild, BTreeSet<PathBuf>>,
    settings: &Settings,
    observer: Observer,
    report: &mut Report,
) -> Result<(), Error> {
    for (position, (build, files)) in builds.into_iter().enumerate() {
        if settings.shard.is_some_and(|shard| !shard.holds(position)) {
            continue;
        }
        let own = Settings {
            package: vec![build.package],
            features: build.features,
            no_default_features: build.no_default_features,
            standing_skip: [&settings.skip[..], &settings.standing_skip].concat(),
            path: settings.path.clone(),
            opener: settings.opener,
            update: true,
            dry_run: settings.dry_run,
            jobs: settings.jobs,
            unconfined: settings.unconfined,
            offline: settings.offline,
            locked: settings.locked,
            ..Settings::default()
        };
        match other_build(&own, &files, observer, report) {
            Err(Error::Interrupted) => break,
            // What has been written stands, and so does its report.
            Err(error) => {
                let (set, package) = (FeatureSet::selected(&own), &own.package[0]);
                let line = format!("{package} (its tests with the features `{set}`): {error}");
                report.stale_tests.push(line);
            }
            Ok(()) => {}
        }
    }
    Ok(())
}

fn other_build(
    settings: &Settings,
    files: &BTreeSet<PathBuf>,
    observer: Observer,
    report: &mut Report,
) -> Result<(), Error> {
    let Survey { project, mut packages, .. } = Survey::take(settings, observer)?;
    widen::for_stale_tests(&mut packages, settings, observer)?;
    let shown = Vec::from_iter(files.iter().map(|file| report_path(project.root(), file)));
    let mut changes = Vec::new();
    for Package { parts, measured, stale, .. } in &mut packages {
        stale.keep_to(files);
        let mut left = stale.describe(&measured.take().unwrap_or_default());
        left.retain(|line| shown.iter().any(|file| line.starts_with(file)));
        left.retain(|line| !report.stale_tests.contains(line));
        report.stale_tests.extend(left);
        for part in parts.iter_mut() {
            changes.extend(command_line(part, stale, project.root(), observer, report)?);
            changes.extend(without_search(part, stale, project.root(), observer, report)?);
        }
        let mut left = stale.remaining(parts);
        left.retain(|line| !report.stale_tests.contains(line));
        report.stale_tests.extend(left);
    }
    report.files.extend(write(&*project, &merge(changes), settings, &mut report.notes)?);
    Ok(())
}

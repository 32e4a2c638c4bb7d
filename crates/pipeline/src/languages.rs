//! Joins each language of the registry to its target. Nothing else in a run names a target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use testwright_languages::Language;
use testwright_model::target::Change;
use testwright_sandbox::Confinement;
use testwright_seam::Project;
use testwright_suite::{self as suite, Format};
use testwright_target_go as go;
use testwright_target_java as java;
use testwright_target_rust as rust;

use crate::configure::feature_set::FeatureSet;
use crate::{Error, Settings};

pub(crate) fn open(settings: &Settings) -> Result<Box<dyn Project>, Error> {
    if let Some(opener) = settings.opener {
        return Ok(opener.0(settings)?);
    }
    let confinement =
        if settings.unconfined { Confinement::Unconfined } else { Confinement::Confined };
    match Language::of_project(&settings.path) {
        _ if !settings.class.is_empty() => open_java(settings, confinement),
        Language::Rust => open_cargo(settings, confinement),
        Language::Go => open_go(settings, confinement),
        Language::Java => open_java(settings, confinement),
    }
}

/// Whether it is the qualified name of a class that a run at this path could find.
pub(crate) fn is_java_class(name: &str, path: &Path) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    name.starts_with(char::is_lowercase)
        && last.starts_with(char::is_uppercase)
        && (["java.", "javax."].iter().any(|it| name.starts_with(it))
            || Language::of_project(path) == Language::Java)
}

/// Takes tests that a reviewer has declined back out of a run's changes.
///
/// `tests` holds the names for each file. No file is read and no tool is run.
pub fn without_tests(
    mut changes: Vec<Change>,
    tests: &BTreeMap<PathBuf, BTreeSet<String>>,
) -> Result<Vec<Change>, String> {
    for language in Language::ALL {
        let format: &dyn Format = match language {
            Language::Rust => &rust::suite::Rust,
            Language::Go => &go::Go,
            Language::Java => &java::Java,
        };
        changes =
            suite::without_tests(format, changes, tests).map_err(|error| error.to_string())?;
    }
    Ok(changes)
}

fn open_cargo(settings: &Settings, confinement: Confinement) -> Result<Box<dyn Project>, Error> {
    let select = |settings: &Settings| rust::project::Selection {
        target_folder: None,
        path: settings.path.clone(),
        packages: settings.package.clone(),
        workspace: settings.workspace,
        features: settings.features.clone(),
        all_features: settings.all_features,
        no_default_features: settings.no_default_features,
        offline: settings.offline,
        locked: settings.locked,
    };
    let others = FeatureSet::others(settings).into_iter();
    let others: Vec<_> =
        others.map(|set| (set.to_string(), select(&set.apply(settings)))).collect();
    let (selection, jobs) = (select(settings), settings.jobs_or_default());
    Ok(Box::new(rust::stages::CargoProject::open(&selection, &others, confinement, jobs)?))
}

fn open_go(settings: &Settings, confinement: Confinement) -> Result<Box<dyn Project>, Error> {
    let has_other_sets = !FeatureSet::others(settings).is_empty();
    if settings.all_features || settings.no_default_features || has_other_sets {
        return Err(Error::Usage(
            "a Go module has no sets of features; name build tags with --features".to_owned(),
        ));
    }
    let selection = go::Selection {
        path: settings.path.clone(),
        packages: settings.package.clone(),
        workspace: settings.workspace,
        tags: settings.features.clone(),
        offline: settings.offline,
        confinement,
        jobs: settings.jobs_or_default(),
    };
    Ok(Box::new(go::GoProject::open(&selection)?))
}

fn open_java(settings: &Settings, confinement: Confinement) -> Result<Box<dyn Project>, Error> {
    let has_other_sets = !FeatureSet::others(settings).is_empty();
    if settings.all_features || settings.no_default_features || has_other_sets {
        return Err(Error::Usage(
            "a Java project has no sets of features; name Maven profiles with --features"
                .to_owned(),
        ));
    }
    let selection = java::Selection {
        path: settings.path.clone(),
        modules: settings.package.clone(),
        workspace: settings.workspace,
        profiles: settings.features.clone(),
        classes: settings.class.clone(),
        offline: settings.offline,
        confinement,
        jobs: settings.jobs_or_default(),
    };
    Ok(Box::new(java::JavaProject::open(&selection)?))
}

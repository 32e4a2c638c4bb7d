//! Under `--update`, widens each API by the private functions and the mocks that stale tests call.
//!
//! The search sees only what the run's own flags allow.

use testwright_model::mock::Request;
use testwright_model::target::TargetError;
use testwright_suite::{StaleTest, needs, written};

use crate::configure::filter::{Pattern, endings};
use crate::package::{Package, Part};
use crate::survey::mocks;
use crate::{Error, Observer, Settings, Stage};

/// Finds the stale tests, and gives each subject's API what their calls need.
pub(crate) fn for_stale_tests(
    packages: &mut [Package],
    settings: &Settings,
    observer: Observer,
) -> Result<(), Error> {
    for Package { name, parts, measured, stale, .. } in
        packages.iter_mut().filter(|_| settings.update)
    {
        let Some(first) = parts.first() else { continue };
        observer.stop_if_interrupted()?;
        observer.begin(Stage::Measuring, name);
        let existing = stale.measure(&*first.subject, true)?;
        stale.take_from(measured.insert(existing));
        for part in parts {
            let tests = stale.of(part);
            if !tests.is_empty() {
                widen(part, &tests, settings, observer)?;
            }
        }
    }
    Ok(())
}

fn widen(
    part: &mut Part,
    tests: &[StaleTest],
    settings: &Settings,
    observer: Observer,
) -> Result<(), Error> {
    let needs = needs(part.subject.suite(), tests)?;
    part.renewal.has_stale = true;
    if needs.private || !needs.callees.is_empty() {
        observer.begin(Stage::Reading, &format!("the stale tests of {}", part.name()));
        part.renewal.asked = Some(part.subject.api().clone());
        part.renewal.has_gained_private = needs.private;
        part.subject =
            part.subject.unit().read(needs.private || part.subject.suite().has_private())?;
    }
    if part.renewal.asked.is_some() && (mocks::is_asked_for(settings) || !needs.callees.is_empty())
    {
        let patterns = settings.mock_only.iter().map(|text| Pattern::new(text));
        let patterns: Vec<Pattern> = patterns.collect::<Result<_, _>>()?;
        let is_named = |path: &str| {
            endings(path).any(|ending| needs.callees.contains(ending))
                || patterns.iter().any(|pattern| pattern.matches_path(path))
        };
        match mocks::add(part, &Request { effectful: settings.mock, is_named: &is_named }) {
            // The tests are sound, so they wait for a machine that can make their mocks.
            Err(TargetError::Unsupported(why) | TargetError::Usage(why)) => {
                let why = format!("its mocks cannot be made: {}", why.replace('\n', " "));
                let left = needs.mocking.into_iter().map(|test| (test, why.clone()));
                part.renewal.unmockable.extend(left);
            }
            other => drop(other?),
        }
    }
    let written = written(part.subject.suite(), tests)?;
    if let Some(adviser) = part.subject.abilities().adviser() {
        adviser.adopt_helpers(&written)?;
    }
    Ok(())
}

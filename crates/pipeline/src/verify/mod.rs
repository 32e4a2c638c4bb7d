//! Has the real toolchain judge new tests, and sorts out its verdicts.

pub(crate) mod kills;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use testwright_author::{Author, Clues};
use testwright_model::Case;
use testwright_model::law::Inferred;
use testwright_model::report::{Report, Technique, Test};
use testwright_model::target::Change;
use testwright_seam::Image;
use testwright_suite::{Authored, Family, Proposal, StaleTest, Verified};

use crate::Error;
use crate::package::Part;
use crate::paths::report_path;

pub(crate) fn propose(
    part: &Part,
    image: &dyn Image,
    proposal: &Proposal,
) -> Result<Verified, Error> {
    let (api, suite, dialect) =
        (part.subject.api(), part.subject.suite(), part.subject.printer().dialect());
    let cases = proposal.rerecorded.iter().chain(proposal.new);
    let clues = Clues::gather(api, image.regions(), cases, |file| part.source(file));
    let authored = Authored { api, author: Author::new(&*dialect).with_clues(&clues), suite };
    Ok(testwright_suite::verify(api, &*suite.writer(Family::Generated), &authored, proposal)?)
}

/// The cases become tests if they pass, and the `removed` tests go.
pub(crate) fn regardless_of_coverage(
    part: &Part,
    image: &dyn Image,
    cases: &[Case],
    origins: &[StaleTest],
    removed: &[StaleTest],
) -> Result<Verified, Error> {
    let (wanted, killers) = (&BTreeSet::new(), &BTreeSet::new());
    propose(
        part,
        image,
        &Proposal { removed, rerecorded: cases, origins, new: &[], laws: &[], wanted, killers },
    )
}

/// Adds the new and the dropped tests to the report. `technique` takes the cases of one test.
pub(crate) fn note(
    report: &mut Report,
    root: &Path,
    verified: Verified,
    technique: impl Fn(&[usize]) -> Technique,
) -> Vec<Change> {
    let new = verified.passed.into_iter().filter(|test| !test.already_written);
    report.tests.extend(new.map(|test| Test {
        technique: technique(&test.cases),
        rerecorded: test.is_rerecorded,
        name: test.name,
        file: report_path(root, &test.file),
        source: test.source,
        ..Test::default()
    }));
    report.dropped_tests.extend(verified.dropped.into_iter().map(|(test, _)| test));
    verified.changes
}

/// The statement of each law that got a test, by the test's name. Such a test holds no case, so it
/// has no bearing on the status of a function.
pub(crate) fn take_laws(
    verified: &mut Verified,
    part: &Part,
    laws: &[Inferred],
    first: usize,
) -> BTreeMap<String, String> {
    verified.dropped.iter_mut().for_each(|(_, cases)| cases.retain(|case| *case < first));
    let of_laws = verified.passed.iter_mut().filter_map(|test| {
        let law = test.cases.pop_if(|case| *case >= first)? - first;
        Some((test.name.clone(), part.subject.printer().statement(&laws[law].law)))
    });
    of_laws.collect()
}

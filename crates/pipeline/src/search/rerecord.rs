//! Runs the calls of stale tests again.

use testwright_model::{Case, Harness};
use testwright_suite::StaleTest;

use crate::Error;
use crate::package::Part;
use crate::package::stale::Claims;

/// What those calls give today.
#[derive(Default)]
pub(crate) struct Rerecorded {
    pub(crate) cases: Vec<Case>,
    /// For each case, the test that had it.
    pub(crate) origins: Vec<StaleTest>,
    /// On the tests that go without a successor.
    pub(crate) notes: Vec<String>,
}

pub(crate) fn rerecord(
    part: &Part,
    claims: &Claims,
    harness: &mut dyn Harness,
) -> Result<Rerecorded, Error> {
    let mut rerecorded = Rerecorded::default();
    if claims.programs.is_empty() {
        return Ok(rerecorded);
    }
    let api = &super::reading::with_facts_of_source(part, part.subject.api().clone());
    for (test, title, programs) in &claims.programs {
        let before = rerecorded.cases.len();
        for program in programs {
            rerecorded.cases.extend(testwright_engine::record(api, harness, program.clone())?);
        }
        rerecorded.origins.resize(rerecorded.cases.len(), test.clone());
        let cause = match programs.is_empty() {
            true => "its calls are gone, have changed or cannot be read",
            false => "its calls now fail, are denied or give nothing to assert",
        };
        let note = || format!("--update removes {title}, since {cause}");
        rerecorded.notes.extend((rerecorded.cases.len() == before).then(note));
    }
    Ok(rerecorded)
}

//! Repeats the verification of new tests under other sets of features.

use std::collections::BTreeSet;

use super::run::NOT_COMPILED_IN;
use super::{Dropped, Request, Verified, verify};
use crate::Error;
use crate::draft::Draft;
use crate::project::Unit;

/// The unit of a request as another set of features builds it, and the name of that set.
pub type Variant = (String, Unit);

/// As [`verify`], but a test is also dropped if it would be compiled in a variant and would not
/// pass there.
pub fn verify_in_variants(
    request: &Request,
    mut drafts: Vec<Draft>,
    variants: &[Variant],
) -> Result<Verified, Error> {
    let mut dropped: Vec<Dropped> = Vec::new();
    let mut run_time = std::time::Duration::ZERO;
    let rerecorded: Vec<Draft> = drafts[..request.rerecorded].to_vec();
    let laws: Vec<Draft> = drafts[drafts.len() - request.laws..].to_vec();
    for (name, variant) in variants {
        // The files must be the very ones that will be written.
        let mut unit = variant.clone();
        unit.feature_gate = request.unit.feature_gate.clone();
        let wanted = &BTreeSet::new();
        let own = Request { unit: &unit, wanted, rerecorded: drafts.len(), laws: 0, ..*request };
        let verified = verify(&own, drafts.clone())?;
        run_time += verified.run_time;
        for Dropped { draft, reason } in verified.dropped {
            if reason != NOT_COMPILED_IN {
                drafts.retain(|other| *other != draft);
                dropped.push(Dropped {
                    draft,
                    reason: format!("with the features `{name}`, {reason}"),
                });
            }
        }
    }
    let rerecorded = drafts.iter().take_while(|draft| rerecorded.contains(draft)).count();
    let laws = drafts.iter().filter(|draft| laws.contains(draft)).count();
    let mut verified = verify(&Request { rerecorded, laws, ..*request }, drafts)?;
    verified.dropped.append(&mut dropped);
    verified.run_time += run_time;
    Ok(verified)
}

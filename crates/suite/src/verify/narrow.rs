//! Saves what passes of a test that fails, by trying each of its cases and checks alone.
//!
//! All those *probes* share one build, and no message of a toolchain has to be understood.

use std::collections::BTreeSet;

use testwright_author::{Packing, Register};
use testwright_model::{Api, Case, Role};

use super::Verifier;
use super::bench::{Bench, Candidate};
use crate::{Draft, Error};

/// So many probes take about as long to build as a whole suite.
const MOST_PROBES: usize = 400;

/// A case of a failed test, by its position, as a whole or with one of its checks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Probe {
    case: usize,
    check: Option<usize>,
}

impl Verifier<'_> {
    /// Tests of what is left of the failed ones. It notes what is lost.
    pub(super) fn narrow(
        &mut self,
        bench: &mut Bench,
        failed: Vec<Candidate>,
    ) -> Result<Vec<Candidate>, Error> {
        let passed = self.probe(bench, &failed)?;
        let mut narrowed = Vec::new();
        for candidate in failed {
            let all = &candidate.draft.cases;
            let kept = Vec::from_iter(
                all.iter().filter_map(|at| Some((*at, self.salvage(*at, &passed)?))),
            );
            let cut = Vec::from_iter(
                kept.iter().filter(|(at, case)| self.case(*at) != Some(case)).cloned(),
            );
            // If all its parts pass, only what they share can be at fault.
            let is_smaller = kept.len() < all.len() || !cut.is_empty();
            let differs = is_smaller || all.len() > 1 || !candidate.draft.fixtures.is_empty();
            let heirs = if differs { self.heirs(&candidate, &kept) } else { Vec::new() };
            if heirs.is_empty() {
                self.note_failed(candidate);
                continue;
            }
            let is_lost = |at: &usize| heirs.iter().all(|heir| !heir.draft.cases.contains(at));
            let lost = all.iter().copied().filter(is_lost).collect();
            let reason = candidate.verdict.unwrap_or_default().reason;
            if is_smaller {
                self.note_dropped(format!("a part of {}", candidate.draft.name), reason, lost);
            }
            self.verified.narrowed.extend(cut);
            narrowed.extend(heirs);
        }
        Ok(narrowed)
    }

    /// Those that pass.
    fn probe(&self, bench: &mut Bench, failed: &[Candidate]) -> Result<BTreeSet<Probe>, Error> {
        let (mut probes, mut candidates) = (Vec::new(), Vec::new());
        for candidate in
            failed.iter().filter(|it| it.verdict.as_ref().is_some_and(|it| !it.is_final))
        {
            if probes.len() >= MOST_PROBES {
                break;
            }
            for (position, case) in
                candidate.draft.cases.iter().filter_map(|at| Some((*at, self.case(*at)?)))
            {
                let mut checks = optional_checks(self.api, case);
                checks.truncate(if checks.len() > 1 { checks.len() } else { 0 });
                let Draft { cases, fixtures, .. } = &candidate.draft;
                let whole = (cases.len() > 1 || !fixtures.is_empty()).then_some(None);
                for check in whole.into_iter().chain(checks.into_iter().map(Some)) {
                    let part =
                        check.map_or_else(|| case.clone(), |it| with_checks(self.api, case, &[it]));
                    for heir in self.heirs(candidate, &[(position, part)]) {
                        candidates.push(Candidate { rank: probes.len(), ..heir });
                        probes.push(Probe { case: position, check });
                    }
                }
            }
        }
        if probes.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut probing = bench.fork()?;
        probing.is_probing = true;
        probing.judge(candidates)?;
        bench.run_time += probing.run_time;
        Ok(probing.candidates.iter().map(|it| probes[it.rank]).collect())
    }

    /// The case with the checks that pass, if one of them says anything of the call under test.
    fn salvage(&self, position: usize, passed: &BTreeSet<Probe>) -> Option<Case> {
        let (case, has_passed) =
            (self.case(position)?, |check| passed.contains(&Probe { case: position, check }));
        if has_passed(None) {
            return Some(case.clone());
        }
        let all = optional_checks(self.api, case);
        let checks = Vec::from_iter(all.iter().copied().filter(|at| has_passed(Some(*at))));
        let is_telling =
            checks.iter().any(|at| case.checks[*at].call >= case.focus || case.panic.is_some());
        (is_telling && checks.len() < all.len()).then(|| with_checks(self.api, case, &checks))
    }

    /// The tests of these cases, in the place of the failed one.
    fn heirs(&self, failed: &Candidate, cases: &[(usize, Case)]) -> Vec<Candidate> {
        let cases = Vec::from_iter(cases.iter().map(|(position, case)| (*position, case)));
        let ordeal = failed.verdict.as_ref().and_then(|verdict| verdict.ordeal.clone());
        let heir = |draft| {
            let draft = Draft { scope: failed.draft.scope, ..draft };
            Candidate {
                ordeal: ordeal.clone(),
                ..Candidate::new(draft, failed.file.clone(), failed.rank)
            }
        };
        self.composer
            .drafts(&cases, Packing::Loose, &mut Register::without(self.taken.clone()))
            .into_iter()
            .map(heir)
            .collect()
    }
}

/// The positions of all but those of a mock's calls, without which no test has a mock.
fn optional_checks(api: &Api, case: &Case) -> Vec<usize> {
    let role = |at: usize| api[case.program.calls[case.checks[at].call].function].role;
    (0..case.checks.len()).filter(|at| role(*at) != Some(Role::Calls)).collect()
}

/// The case with just these of its optional checks, and without the looks that then serve none.
fn with_checks(api: &Api, whole: &Case, kept: &[usize]) -> Case {
    let optional = optional_checks(api, whole);
    let checks = (0..whole.checks.len()).filter(|at| kept.contains(at) || !optional.contains(at));
    let mut case =
        Case { checks: checks.map(|at| whole.checks[at].clone()).collect(), ..whole.clone() };
    for position in (case.focus + 1..case.program.calls.len()).rev() {
        let is_look =
            api[case.program.calls[position].function].observer.is_some() && case.panic.is_none();
        if is_look
            && !case.program.is_used(position)
            && case.checks.iter().all(|it| it.call != position)
        {
            case.program.calls.remove(position);
            case.failed.remove(position);
            let args = case.program.calls.iter_mut().flat_map(|call| &mut call.args);
            let sources = args.filter_map(|arg| arg.source_mut());
            let later = sources.chain(case.checks.iter_mut().map(|check| &mut check.call));
            later.filter(|at| **at > position).for_each(|at| *at -= 1);
        }
    }
    case
}

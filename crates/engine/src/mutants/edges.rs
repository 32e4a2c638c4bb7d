//! Moves the inputs of the cases onto the boundaries that the code compares them with.
//!
//! A moved boundary shows on one number alone. The search has met that number and let it go, since it reaches
//! no new region, and the mutants' own harness reports no comparisons.

use std::collections::BTreeSet;

use rand::SeedableRng;
use testwright_model::{Case, Comparison, Detail, HarnessError, Program, ScopeId};

use crate::build::Builder;
use crate::runner::Runner;
use crate::search::Found;
use crate::{Context, Random, ownership};

/// How often a case is steered for each of its comparisons, and all cases together.
const ATTEMPTS_PER_COMPARISON: usize = 12;
const MOST_ATTEMPTS: usize = 4_000;

pub fn programs(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    cases: &[Case],
) -> Result<Vec<Program>, HarnessError> {
    let Context { api, graph, literals, task, .. } = *context;
    let (archive, random) = (&found.archive, &mut Random::seed_from_u64(task.seed));
    let mut builder = Builder { api, graph, literals, archive, random, scope: ScopeId::PUBLIC };
    let mut programs = BTreeSet::new();
    for case in cases.iter().filter(|it| it.panic.is_none() && context.schedule.may_hunt(0)) {
        let program = super::bare(api, case);
        let mut comparisons = runner.one(&program, Detail::Comparisons)?.comparisons;
        comparisons.retain(|it| matches!(it, Comparison::Numbers { .. }));
        let attempts =
            (ATTEMPTS_PER_COMPARISON * comparisons.len()).min(MOST_ATTEMPTS / cases.len());
        programs.extend((0..attempts).filter_map(|_| builder.steer(program.clone(), &comparisons)));
    }
    programs.retain(|it| ownership::is_valid(api, it) && found.mishaps.allows(it, 0));
    Ok(programs.into_iter().collect())
}

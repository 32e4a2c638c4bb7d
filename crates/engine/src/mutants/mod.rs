//! Sharpens the cases against mutants: checks that kill stay, and a few cases join for the rest.

mod duel;
mod edges;
mod hunt;
mod leads;
mod matrix;
mod revise;
mod supersede;
mod trial;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use testwright_model::{
    Api, Case, FunctionId, HarnessError, Mutant, MutantHarness, MutantId, Program, Span,
};

use crate::assert::{Observers, worth};
use crate::runner::Runner;
use crate::search::Found;
use crate::select::Selection;
use crate::{Context, Control};
use hunt::Hunt;
pub use matrix::judge_again;
use revise::Offer;
use trial::Trials;
pub use trial::fails;

/// How much the suite may grow for the sake of mutants, by [`size`].
const MOST_GROWTH: f64 = 0.2;

/// A suite of a few cases may still gain a few more.
const LEAST_ROOM: usize = 90;

/// A service's rules show only after some requests, which take lines.
const ROOM_PER_ROUTE: usize = 30;

/// Those that it has beside its steps.
const LINES_OF_A_TEST: usize = 4;

/// How many of the offers that kill a mutant are known when the best are chosen.
const KILLERS_COMPARED: usize = 12;
const SPARE_KILLERS_COMPARED: usize = 3;

/// Neighbouring mutants go to one job, as one program often kills several of them.
const NEIGHBOURS: usize = 24;

/// The mutants of a subject, and one harness that holds them for each job.
pub struct Mutation<'a> {
    pub mutants: &'a [Mutant],
    pub harnesses: Vec<Box<dyn MutantHarness>>,
}

/// Builds the mutants, once there are cases to try them on. No budget counts that.
pub type Mutating<'a, 'm> = &'a mut dyn FnMut() -> Option<Mutation<'m>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// By the case at this position, and perhaps by others.
    Killed {
        case: usize,
    },
    /// Cases run it and pass.
    Survived,
    Unreached,
    /// No time was left.
    Untried,
}

/// Gives the fate of each mutant in a wanted region. Other tests may well kill the others.
pub fn sharpen(
    context: &Context,
    found: &Found,
    runner: &mut Runner,
    observers: &mut Observers,
    Selection { cases, spare, .. }: &mut Selection,
    Mutation { mutants, mut harnesses }: Mutation,
    control: &Control,
) -> Result<BTreeMap<MutantId, Fate>, HarnessError> {
    let mut crew = Crew(harnesses.iter_mut().map(|harness| Trials::new(&mut **harness)).collect());
    let wanted = wanted(context, mutants);
    let mut fates: BTreeMap<_, _> = wanted.iter().map(|mutant| (*mutant, Fate::Untried)).collect();
    for case in cases.iter_mut().take_while(|_| context.schedule.may_hunt(0)) {
        revise::drop_spare_getters(context.api, runner, case)?;
    }
    let mut spare = cases.split_off(cases.len() - std::mem::take(spare));
    spare.retain(|case| !worth::has_magic_number(context.api, case));
    let rows = matrix::rows(context, &mut crew, cases, &wanted, 1)?;
    fates.extend(rows.iter().map(|row| (row.mutant, row.fate())));
    recall_spare_cases(context, &mut crew, cases, &spare, &mut fates)?;
    let mut layouts = BTreeSet::new();
    let size: usize = cases.iter().map(|case| size(case, !layouts.insert(layout(case)))).sum();
    let room = (size as f64 * MOST_GROWTH) as usize;
    let room = room.max(LEAST_ROOM) + ROOM_PER_ROUTE * context.api.routes.routes.len();

    let alive =
        fates.iter().filter(|(_, fate)| **fate == Fate::Survived).map(|(mutant, _)| *mutant);
    let alive: Vec<MutantId> = alive.collect();
    let among = wanted.len() / crew.0.len();
    let edges =
        edges::programs(context, found, runner, if alive.is_empty() { &[] } else { cases })?;
    let killers = crew.share(&alive, |trials, job, mutants| {
        let hunt = Hunt::new(context, found, trials, job, mutants);
        hunt.run((cases, &edges), room, among, control.interrupted)
    })?;
    let mut offers = revise::offers(context, runner, observers, cases, killers)?;
    let offered: Vec<Case> = offers.iter().map(|offer| offer.case.clone()).collect();
    let mut kills = vec![BTreeSet::new(); offers.len()];
    for row in matrix::rows(context, &mut crew, &offered, &alive, KILLERS_COMPARED)? {
        row.killers.iter().for_each(|&offer| _ = kills[offer].insert(row.mutant));
    }
    supersede::find(context, runner, crew.first(), cases, &fates, &mut offers)?;
    fates.extend(adopt(context.api, cases, offers.into_iter().zip(kills).collect(), room));
    Ok(fates)
}

/// Takes back those that kill a mutant which the others let live.
fn recall_spare_cases(
    context: &Context,
    crew: &mut Crew,
    cases: &mut Vec<Case>,
    spare: &[Case],
    fates: &mut BTreeMap<MutantId, Fate>,
) -> Result<(), HarnessError> {
    let is_alive = |fate: &Fate| matches!(fate, Fate::Survived | Fate::Unreached);
    let alive: Vec<_> =
        fates.iter().filter(|(_, fate)| is_alive(fate)).map(|(it, _)| *it).collect();
    let mut recalled = BTreeMap::new();
    for row in matrix::rows(context, crew, spare, &alive, SPARE_KILLERS_COMPARED)? {
        let known = row.killers.iter().find(|at| recalled.contains_key(*at));
        if let Some(&killer) = known.or(row.killers.first()) {
            let case = *recalled.entry(killer).or_insert_with(|| {
                cases.push(spare[killer].clone());
                cases.len() - 1
            });
            fates.insert(row.mutant, Fate::Killed { case });
        }
    }
    Ok(())
}

/// Takes the offers that kill most for their size, while there is room.
fn adopt(
    api: &Api,
    cases: &mut Vec<Case>,
    offers: Vec<(Offer, BTreeSet<MutantId>)>,
    mut room: usize,
) -> Vec<(MutantId, Fate)> {
    let mut fates = Vec::new();
    let mut layouts: BTreeMap<Layout, usize> = BTreeMap::new();
    cases.iter().for_each(|case| *layouts.entry(layout(case)).or_default() += 1);
    let mut offers =
        Vec::from_iter(offers.into_iter().map(|(it, kills)| (layout(&it.case), it, kills)));
    loop {
        offers.retain(|(.., kills)| !kills.is_empty());
        let is_row = |layout: &Layout| layouts.get(layout).is_some_and(|count| *count > 0);
        // The first of equals wins, which is the usual case and so shares a test with its like.
        let best = offers.iter().enumerate().min_by_key(|(_, (layout, offer, kills))| {
            let size = if offer.extends.is_some() { 1 } else { size(&offer.case, is_row(layout)) };
            Reverse(kills.len() * 60 / (1 + size))
        });
        let Some((best, _)) = best else { return fates };
        let (_, Offer { mut case, extends, supersedes }, kills) = offers.remove(best);
        if let Some(at) = extends {
            let Some(extended) = revise::extended(api, &cases[at], &case) else { continue };
            case = extended;
        }
        let position = extends.or(supersedes.last().copied()).unwrap_or(cases.len());
        let old = cases.get(position);
        case.new_regions = old.map(|old| old.new_regions.clone()).unwrap_or_default();
        let growth = old.map_or_else(
            || size(&case, is_row(&layout(&case))),
            |old| size(&case, false).saturating_sub(size(old, false)),
        );
        let Some(left) = room.checked_sub(growth) else { continue };
        room = left;
        *layouts.entry(layout(&case)).or_default() += 1;
        for old in cases.splice(position..cases.len().min(position + 1), [case]) {
            layouts.entry(layout(&old)).and_modify(|count| *count -= 1);
        }
        for (_, other, others) in &mut offers {
            others.retain(|mutant| !kills.contains(mutant));
            other.supersedes.retain(|at| *at != position);
            other.extends.take_if(|at| *at == position && extends.is_none());
        }
        fates.extend(kills.into_iter().map(|mutant| (mutant, Fate::Killed { case: position })));
    }
}

/// Cases that have the same are rows of one table.
type Layout = (Vec<FunctionId>, usize, Vec<bool>, usize);

fn layout(case: &Case) -> Layout {
    let functions = case.program.calls.iter().map(|call| call.function).collect();
    (functions, case.focus, case.failed.clone(), case.checks.len())
}

/// About its printed lines.
fn size(case: &Case, is_row: bool) -> usize {
    if is_row { 1 } else { LINES_OF_A_TEST + case.focus + case.checks.len() }
}

/// The calls of a case without the observers at their end.
fn bare(api: &Api, case: &Case) -> Program {
    let later = case.program.calls[case.focus + 1..].iter().rev();
    let observers = later.take_while(|call| api[call.function].observer.is_some()).count();
    Program { calls: case.program.calls[..case.program.calls.len() - observers].to_vec() }
}

/// The mutants whose innermost region, or else the nearest on their line, is wanted.
fn wanted(context: &Context, mutants: &[Mutant]) -> Vec<MutantId> {
    let mut by_line: BTreeMap<(&str, u32), Vec<usize>> = BTreeMap::new();
    for (at, region) in context.task.regions.iter().enumerate() {
        for line in region.line..=region.end_line {
            by_line.entry((&region.file, line)).or_default().push(at);
        }
    }
    let is_wanted = |span: &Span| {
        let start = (span.line, span.column);
        let nearby = by_line.get(&(&span.file, span.line)).into_iter().flatten();
        let nearest = nearby.max_by_key(|at| {
            let region = &context.task.regions[**at];
            let (from, to) = ((region.line, region.column), (region.end_line, region.end_column));
            (from <= start && start < to, (from <= start).then_some(from), Reverse(to))
        });
        nearest.is_some_and(|at| context.task.wanted[*at])
    };
    (0..mutants.len()).filter(|at| is_wanted(&mutants[*at].span)).map(MutantId::new).collect()
}

/// One harness for each job.
struct Crew<'a>(Vec<Trials<'a>>);

impl<'a> Crew<'a> {
    fn first(&mut self) -> &mut Trials<'a> {
        &mut self.0[0]
    }

    /// Gives each job its share of the mutants, and joins the results in the order of the jobs.
    fn share<T: Send>(
        &mut self,
        mutants: &[MutantId],
        work: impl Fn(&mut Trials, usize, &[MutantId]) -> Result<Vec<T>, HarnessError> + Sync,
    ) -> Result<Vec<T>, HarnessError> {
        let jobs = self.0.len();
        let results = crate::jobs::run(self.0.iter_mut(), |job, trials| {
            let share = mutants.chunks(NEIGHBOURS).skip(job).step_by(jobs).flatten().copied();
            work(trials, job, &share.collect::<Vec<_>>())
        });
        Ok(results.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }
}

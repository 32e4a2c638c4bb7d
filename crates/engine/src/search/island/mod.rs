//! One job of the search: propose a batch, run it, keep what is new, trade with the other jobs.

mod requests;
mod trade;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rand::{Rng, SeedableRng};
use testwright_model::{
    Comparison, Detail, End, Harness, HarnessError, Outcome, Program, RegionId, ScopeId,
};

use super::archive::Gain;
use super::drought::Drought;
use super::plateau::{Mark, Plateau, Rest};
use super::propose::{Plan, Proposer};
use super::sift::{self, INPUTS_PER_EXECUTION, Sifter};
use super::{Archive, Entry, Found, Mishap, Mishaps};
use crate::assert::worth;
use crate::build::Builder;
use crate::mocks::{Blame, Mocker};
use crate::{Context, Control, Phase, Progress, Random, edit, ownership};
pub use trade::Link;
use trade::News;

/// Larger batches no longer save on transport.
const BATCH: usize = 384;

/// What sifting has found waits for the batch, and is found again until then.
const SIFTED_PER_BATCH: u64 = 16_384;

/// How many programs come of a plan to build, and of one to mutate a quick program.
const BUILDS: usize = 12;
const VARIATIONS: u64 = 64;

/// A program of this many steps takes about twice as long as the shortest.
const QUICK_STEPS: u64 = 150;

/// What a character of a literal costs to copy and to send, and how it dilutes each mutation.
const STEPS_PER_COST: u64 = 4;

/// Where a region is first reached after this share of the search, more time may well reach others.
const LATE: f64 = 0.5;

/// What the jobs share from one pause to the next.
pub struct Leg<'a> {
    pub control: &'a Control<'a>,
    /// Of all jobs and legs.
    pub executions: &'a AtomicU64,
    /// It ends as soon as the search stalls.
    pub may_pause: bool,
    /// One job has stalled, and should not wait idly for the others.
    pub pause: AtomicBool,
}

pub struct Island<'a> {
    context: &'a Context<'a>,
    job: usize,
    harness: &'a mut dyn Harness,
    random: Random,
    pub archive: Archive,
    plateau: Plateau,
    drought: Drought,
    mishaps: Mishaps,
    proposer: Proposer,
    sifter: Sifter,
    mocker: Mocker,
    news: News,
    batch: Vec<Program>,
    /// Programs that have run, whose memory serves again.
    spares: Vec<Program>,
    late: Vec<RegionId>,
    executions: u64,
    /// Those of them that were sifted.
    sifted: u64,
    text_bytes: u64,
    /// Executions, and batches that came out empty. It is what a budget in executions counts.
    effort: u64,
}

impl<'a> Island<'a> {
    pub fn new(context: &'a Context<'a>, job: usize, harness: &'a mut dyn Harness) -> Self {
        let proposed = context.task.dictionary.programs.iter();
        Self {
            context,
            job,
            mishaps: Mishaps::new(harness.restart_cost()),
            harness,
            plateau: Plateau::default(),
            drought: Drought::new(context),
            random: Random::seed_from_u64(context.task.seed ^ (job as u64) << 48),
            archive: Archive::new(context),
            proposer: Proposer::new(context, job),
            sifter: Sifter::default(),
            mocker: Mocker::new(context.api),
            news: News::default(),
            batch: Vec::from_iter(proposed.filter(|it| crate::can_run(context.api, it)).cloned()),
            spares: Vec::new(),
            late: Vec::new(),
            executions: 0,
            sifted: 0,
            text_bytes: 0,
            effort: 0,
        }
    }

    pub fn run(&mut self, links: Vec<Link>, leg: &Leg) -> Result<Rest, HarnessError> {
        let wanted = self.context.task.wanted.iter().filter(|wanted| **wanted).count();
        let is_reproducible = self.context.schedule.is_reproducible();
        while !leg.control.interrupted.load(Ordering::Relaxed)
            && !self.context.graph.subjects.is_empty()
        {
            let before = (self.executions, self.sifted);
            self.fill_batch()?;
            self.run_batch()?;
            self.trade(&links);
            let (added, sifted) = (self.executions - before.0, self.sifted - before.1);
            self.effort += (added - sifted + sifted / INPUTS_PER_EXECUTION).max(BATCH as u64);
            let executions = leg.executions.fetch_add(added, Ordering::Relaxed) + added;

            let (now, reached) = (self.mark(), self.archive.reached());
            self.plateau.note(reached, !self.proposer.has_tried_all(), now);
            if self.job == 0 {
                (leg.control.progress)(Progress { phase: Phase::Searching, executions, reached });
            }
            let open = wanted - self.archive.given_up.len();
            let rest = self.plateau.rest(now, open, is_reproducible);
            let searched = self.plateau.searched();
            let is_dry =
                self.drought.has_come(self.context, &self.archive, &self.mishaps, open, searched);
            let rest = rest.max((is_dry && self.proposer.has_tried_all()).then_some(Rest::Settled));
            let rest = rest.or(leg.pause.load(Ordering::Relaxed).then_some(Rest::Stalled));
            if let Some(rest) = rest.filter(|rest| leg.may_pause || *rest != Rest::Stalled) {
                leg.pause.store(leg.may_pause && !is_reproducible, Ordering::Relaxed);
                return Ok(rest);
            }
        }
        Ok(Rest::Spent)
    }

    pub fn into_found(self) -> Found {
        Found {
            archive: self.archive,
            mishaps: self.mishaps,
            executions: self.executions,
            text_bytes: self.text_bytes,
            has_settled: false,
            late: self.late,
        }
    }

    pub fn progress(&self) -> f64 {
        self.context.schedule.search_progress(self.effort, self.mishaps.unconfirmed_hangs)
    }

    /// Ends a pause. As by the clock, it has cost each job as much as the busiest.
    pub fn resume(islands: &mut [Self]) {
        let effort = islands.iter().map(|island| island.effort).max().unwrap_or(0);
        for island in islands {
            island.effort = effort;
            island.plateau.resume(island.mark());
        }
    }

    /// Counts other work as this many executions.
    pub fn charge(&mut self, executions: u64) {
        self.effort += executions;
    }

    /// Runs a program from elsewhere like any other, and returns the regions that are new with it.
    pub fn offer(&mut self, program: &Program) -> Result<Vec<RegionId>, HarnessError> {
        if !self.mishaps.allows(program, self.effort) {
            return Ok(Vec::new());
        }
        let outcome = self.inspect(program, Detail::Regions)?;
        let new =
            outcome.regions.iter().copied().filter(|region| self.is_missing(*region)).collect();
        self.learn(program, outcome);
        Ok(new)
    }

    /// Whether no program has run it, not even one that misbehaved.
    pub fn is_missing(&self, region: RegionId) -> bool {
        self.archive.cheapest[region.index()].is_none() && !self.mishaps.has_reached(region)
    }

    /// One that adds to this program.
    pub fn builder(&mut self, program: &Program) -> Builder<'_> {
        let Context { api, graph, literals, .. } = *self.context;
        let scope = program.scope(api).unwrap_or(ScopeId::PUBLIC);
        Builder { api, graph, literals, archive: &self.archive, random: &mut self.random, scope }
    }

    fn mark(&self) -> Mark {
        Mark { progress: self.progress(), effort: self.effort }
    }

    fn fill_batch(&mut self) -> Result<(), HarnessError> {
        self.proposer.refresh(self.context, &self.archive);
        let (progress, sifted) = (self.progress(), self.sifted);
        // Plans can come to nothing, as when every function is held back.
        for _ in 0..BATCH {
            if self.batch.len() >= BATCH || self.sifted - sifted >= SIFTED_PER_BATCH {
                break;
            }
            match self.proposer.plan(self.context, &self.archive, &mut self.random, progress) {
                Some(Plan::Build(function)) => {
                    self.add(BUILDS, None, |builder, _| builder.program(function))
                }
                Some(Plan::Mutate(entry)) => self.mutate(&entry)?,
                Some(Plan::Visit(entry)) => self.visit(&entry)?,
                None => break,
            }
        }
        Ok(())
    }

    fn mutate(&mut self, entry: &Entry) -> Result<(), HarnessError> {
        let mut count = variations(entry);
        if self.mishaps.allows(&entry.program, self.effort)
            && self.mocker.allows(self.context.api, &entry.program, self.effort)
            && let Some(mut harvest) = self.sifter.sift(
                self.context,
                self.harness,
                (&entry.program, count),
                &self.archive.learned,
                &mut self.random,
            )?
        {
            self.executions += harvest.executed;
            self.sifted += harvest.executed;
            self.text_bytes += harvest.text_bytes;
            self.add(harvest.suspects.len(), Some(entry), |_, _| harvest.suspects.pop());
            // A sieve measures no comparison, looks for no cheaper program and varies nothing else.
            count = count.div_ceil(2);
        }
        self.add(count, Some(entry), |builder, copy| builder.mutate(copy));
        Ok(())
    }

    fn visit(&mut self, entry: &Entry) -> Result<(), HarnessError> {
        let (program, count) = (&entry.program, variations(entry));
        if !self.mishaps.allows(program, self.effort) {
            return Ok(());
        }
        let comparisons = self.inspect(program, Detail::Comparisons)?.comparisons;
        for comparison in &comparisons {
            if let Comparison::Bytes(left, right) = comparison {
                self.archive.learned.tokens.add(left);
                self.archive.learned.tokens.add(right);
            }
        }
        let steered = (2 * comparisons.len()).min(3 * count);
        self.add(steered, Some(entry), |builder, copy| builder.steer(copy, &comparisons));
        self.add(count / 4, Some(entry), |builder, copy| builder.remake_argument(copy));
        let last = program.calls.len() - 1;
        self.add(count / 2, Some(entry), |builder, copy| {
            let lent = program.calls[last].args.first().filter(|arg| arg.source().is_some());
            let value = lent.filter(|_| builder.random.random_ratio(1, 3)).cloned();
            builder.extend(copy, value.unwrap_or(entry.output(last)))
        });
        let outcome = self.inspect(program, Detail::Values)?;
        self.follow_request(entry, &outcome);
        if let Some(call) = outcome.calls.last() {
            self.archive.learned.add(&call.result);
            call.changed.iter().for_each(|(_, value)| self.archive.learned.add(value));
        }
        Ok(())
    }

    fn inspect(&mut self, program: &Program, detail: Detail) -> Result<Outcome, HarnessError> {
        let mut batch = self.harness.run(std::slice::from_ref(program), detail)?;
        self.count(&std::slice::from_ref(program)[..batch.executed]);
        Ok(batch.outcomes.pop().map(|(_, outcome)| outcome).unwrap_or_default())
    }

    fn count(&mut self, executed: &[Program]) {
        self.executions += executed.len() as u64;
        self.text_bytes += executed.iter().map(sift::text_bytes).sum::<usize>() as u64;
    }

    /// Proposes `count` times, each time from a copy of the parent's program.
    fn add(
        &mut self,
        count: usize,
        parent: Option<&Entry>,
        mut propose: impl FnMut(&mut Builder, Program) -> Option<Program>,
    ) {
        let Context { api, graph, literals, .. } = *self.context;
        let scope = parent.map_or(ScopeId::PUBLIC, |parent| parent.scope);
        let mut builder = Builder {
            api,
            graph,
            literals,
            archive: &self.archive,
            random: &mut self.random,
            scope,
        };
        for _ in 0..count {
            builder.scope = scope;
            let mut copy = Program::default();
            if let Some(parent) = parent {
                copy = self.spares.pop().unwrap_or_default();
                edit::overwrite(&mut copy, &parent.program);
            }
            if let Some(program) = propose(&mut builder, copy)
                && let Some(program) = self.mocker.complete(
                    &mut builder,
                    program,
                    parent.map(|it| &it.program),
                    self.effort,
                )
                && self.batch.last() != Some(&program)
                && ownership::is_valid(api, &program)
                && !worth::feeds_on_itself(api, &program)
                && !(program.borrows_an_error(api) && crate::routes::are_used(api, &program))
                && self.mishaps.allows(&program, self.effort)
            {
                self.batch.push(program);
            }
        }
    }

    /// Runs the batch up to the first program that ends the process. The rest stays for next time.
    fn run_batch(&mut self) -> Result<(), HarnessError> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let mut batch = std::mem::take(&mut self.batch);
        let result = self.harness.run(&batch, Detail::Novel)?;
        self.count(&batch[..result.executed]);
        for (position, outcome) in result.outcomes {
            self.learn(&batch[position], outcome);
        }
        self.spares.extend(batch.drain(..result.executed));
        self.spares.truncate(2 * BATCH);
        batch.retain(|program| self.mishaps.allows(program, self.effort));
        batch.retain(|program| self.mocker.allows(self.context.api, program, self.effort));
        self.batch = batch;
        Ok(())
    }

    fn learn(&mut self, program: &Program, outcome: Outcome) {
        let api = self.context.api;
        if matches!(outcome.end, End::Completed | End::Stopped) {
            if let Some(entry) = Entry::new(api, program, outcome) {
                self.admit(Arc::new(entry), true);
            }
            return;
        }
        let mishap = Mishap::new(api, program, outcome);
        if mishap.end == (End::Hung { waited: true }) {
            self.news.stalls.push(mishap.clone());
        }
        match self.mocker.blame(api, &mishap.program, &mishap.end) {
            Blame::Subject => self.mishaps.record(mishap),
            Blame::RealCallee => self.mishaps.keep(mishap),
            Blame::TooFewAnswers => {}
        }
    }

    pub(super) fn admit(&mut self, entry: Arc<Entry>, own: bool) {
        if own && self.progress() > LATE {
            let is_new = |it: &&RegionId| self.archive.cheapest[it.index()].is_none();
            self.late.extend(entry.regions.iter().filter(is_new));
        }
        let gain = self.archive.admit(self.context, &entry);
        self.proposer.notice(self.context, &entry, gain, own);
        if gain == Gain::NewRegion {
            self.mocker.remember(self.context.api, &entry.program);
        }
        if own && gain > Gain::Nothing {
            self.news.entries.push(entry);
        }
    }
}

/// Slow and long programs get fewer variations.
fn variations(entry: &Entry) -> usize {
    let weight = entry.steps + STEPS_PER_COST * u64::from(entry.program.literal_cost());
    (VARIATIONS * QUICK_STEPS / (QUICK_STEPS + weight)).max(2) as usize
}

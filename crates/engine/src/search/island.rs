//! One job of the search: propose a batch, run it, keep what is new, trade with the other jobs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender};

use rand::{Rng, SeedableRng};
use testwright_model::{Comparison, Detail, End, Harness, HarnessError, Outcome, Program};

use super::archive::Gain;
use super::propose::{Plan, Proposer};
use super::{Archive, Entry, Found, Mishap, Mishaps};
use crate::build::Builder;
use crate::{Context, Control, Phase, Progress, Random, edit, ownership};

/// Larger batches no longer save on transport.
const BATCH: usize = 384;

/// How many programs come of a plan to build, and of one to mutate a quick program.
const BUILDS: usize = 12;
const VARIATIONS: u64 = 64;

/// A program of this many steps takes about twice as long as the shortest.
const QUICK_STEPS: u64 = 150;

/// What a character of a literal costs to copy and to send, and how it dilutes each mutation.
const STEPS_PER_COST: u64 = 4;

/// The search ends when this share of its budget has passed without a new region.
const PLATEAU_SHARE: f64 = 0.25;

/// While more than one region in this many is missing, it waits twice as long: one lucky input
/// may still open a whole branch of a grammar.
const MANY_MISSING: usize = 20;

/// Or, which ends it sooner on a small subject, this many executions for each missing region.
const PLATEAU_EXECUTIONS_PER_REGION: u64 = 40_000;

/// Even with nothing missing it goes on this long, for cheaper programs and for faults.
const LEAST_PLATEAU_EXECUTIONS: u64 = 150_000;

/// One job's connection to another.
pub struct Link {
    pub outbox: Sender<News>,
    pub inbox: Receiver<News>,
}

#[derive(Clone, Default)]
pub struct News {
    entries: Vec<Arc<Entry>>,
    /// Those that cost a wait, which no other job should pay again.
    stalls: Vec<Mishap>,
}

pub struct Island<'a> {
    context: &'a Context<'a>,
    job: usize,
    harness: &'a mut dyn Harness,
    links: Vec<Link>,
    random: Random,
    archive: Archive,
    mishaps: Mishaps,
    proposer: Proposer,
    news: News,
    batch: Vec<Program>,
    /// Programs that have run, whose memory serves again.
    spares: Vec<Program>,
    executions: u64,
    /// Executions, and batches that came out empty. It is what a budget in executions counts.
    effort: u64,
}

impl<'a> Island<'a> {
    pub fn new(
        context: &'a Context<'a>,
        job: usize,
        harness: &'a mut dyn Harness,
        links: Vec<Link>,
    ) -> Self {
        Self {
            context,
            job,
            harness,
            links,
            random: Random::seed_from_u64(context.task.seed ^ (job as u64) << 48),
            archive: Archive::new(context),
            mishaps: Mishaps::default(),
            proposer: Proposer::new(context, job),
            news: News::default(),
            batch: Vec::new(),
            spares: Vec::new(),
            executions: 0,
            effort: 0,
        }
    }

    pub fn run(
        mut self,
        control: &Control,
        all_executions: &AtomicU64,
    ) -> Result<Found, HarnessError> {
        let wanted = self.context.task.wanted.iter().filter(|wanted| **wanted).count();
        let (mut reached, mut progress_then, mut effort_then) = (0, 0.0, 0);
        while !control.interrupted.load(Ordering::Relaxed)
            && !self.context.graph.subjects.is_empty()
        {
            let before = self.executions;
            self.fill_batch()?;
            self.run_batch()?;
            self.trade();
            let added = self.executions - before;
            self.effort += added.max(BATCH as u64);
            let executions = all_executions.fetch_add(added, Ordering::Relaxed) + added;

            let progress = self.progress();
            if self.archive.reached() > reached || !self.proposer.has_tried_all() {
                (reached, progress_then, effort_then) =
                    (self.archive.reached(), progress, self.effort);
            }
            if self.job == 0 {
                (control.progress)(Progress { phase: Phase::Searching, executions, reached });
            }
            let patience = LEAST_PLATEAU_EXECUTIONS
                + PLATEAU_EXECUTIONS_PER_REGION * (wanted - reached) as u64;
            let waits = if (wanted - reached) * MANY_MISSING > wanted { 2.0 } else { 1.0 };
            let timed_plateau = progress - progress_then > waits * PLATEAU_SHARE
                && !self.context.schedule.is_reproducible();
            if progress >= 1.0 || timed_plateau || self.effort - effort_then > patience {
                break;
            }
        }
        Ok(Found { archive: self.archive, mishaps: self.mishaps, executions: self.executions })
    }

    fn progress(&self) -> f64 {
        self.context.schedule.search_progress(self.effort, self.mishaps.unconfirmed_hangs)
    }

    fn fill_batch(&mut self) -> Result<(), HarnessError> {
        self.proposer.refresh(self.context, &self.archive);
        // Plans can come to nothing, as when every function is held back.
        for _ in 0..BATCH {
            if self.batch.len() >= BATCH {
                break;
            }
            match self.proposer.plan(self.context, &self.archive, &mut self.random) {
                Some(Plan::Build(function)) => {
                    self.add(BUILDS, None, |builder, _| builder.program(function))
                }
                Some(Plan::Mutate(entry)) => {
                    self.add(variations(&entry), Some(&entry), |builder, copy| {
                        builder.mutate(copy)
                    });
                }
                Some(Plan::Visit(entry)) => self.visit(&entry)?,
                None => break,
            }
        }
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
        if let Some(call) = self.inspect(program, Detail::Values)?.calls.last() {
            self.archive.learned.add(&call.result);
            call.changed.iter().for_each(|(_, value)| self.archive.learned.add(value));
        }
        Ok(())
    }

    fn inspect(&mut self, program: &Program, detail: Detail) -> Result<Outcome, HarnessError> {
        let mut batch = self.harness.run(std::slice::from_ref(program), detail)?;
        self.executions += batch.executed as u64;
        Ok(batch.outcomes.pop().map(|(_, outcome)| outcome).unwrap_or_default())
    }

    /// Proposes `count` times, each time from a copy of the parent's program.
    fn add(
        &mut self,
        count: usize,
        parent: Option<&Entry>,
        mut propose: impl FnMut(&mut Builder, Program) -> Option<Program>,
    ) {
        let Context { api, graph, literals, .. } = *self.context;
        let scope = parent.map_or(testwright_model::ScopeId::PUBLIC, |parent| parent.scope);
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
                && self.batch.last() != Some(&program)
                && ownership::is_valid(api, &program)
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
        self.executions += result.executed as u64;
        for (position, outcome) in result.outcomes {
            self.learn(&batch[position], outcome);
        }
        self.spares.extend(batch.drain(..result.executed));
        self.spares.truncate(2 * BATCH);
        batch.retain(|program| self.mishaps.allows(program, self.effort));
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
        self.mishaps.record(mishap);
    }

    fn admit(&mut self, entry: Arc<Entry>, own: bool) {
        let gain = self.archive.admit(self.context, &entry);
        self.proposer.notice(self.context, &entry, gain, own);
        if own && gain > Gain::Nothing {
            self.news.entries.push(entry);
        }
    }

    /// A reproducible run takes exactly one message from each job that is still running.
    fn trade(&mut self) {
        let in_step = self.context.schedule.is_reproducible();
        let news = std::mem::take(&mut self.news);
        if in_step || !news.entries.is_empty() || !news.stalls.is_empty() {
            for link in &self.links {
                // A job that has ended no longer listens.
                link.outbox.send(news.clone()).ok();
            }
        }
        let mut received = Vec::new();
        for link in &self.links {
            if in_step {
                received.extend(link.inbox.recv());
            } else {
                received.extend(link.inbox.try_iter());
            }
        }
        for news in received {
            news.entries.into_iter().for_each(|entry| self.admit(entry, false));
            for stall in news.stalls {
                self.mishaps.record(stall);
            }
        }
    }
}

/// Slow and long programs get fewer variations.
fn variations(entry: &Entry) -> usize {
    let weight = entry.steps + STEPS_PER_COST * u64::from(entry.program.literal_cost());
    (VARIATIONS * QUICK_STEPS / (QUICK_STEPS + weight)).max(2) as usize
}

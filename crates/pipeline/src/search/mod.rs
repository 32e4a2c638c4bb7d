//! Runs the engine on one subject, and measures its search phase.

pub(crate) mod budget;
mod guards;
pub(crate) mod mutants;
mod reading;
pub(crate) mod rerecord;
pub(crate) mod solver;
mod timeline;

use std::slice;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use testwright_engine::{
    Budget, Control, Generated, Mutation, Phase, Progress, Routed, Solving, Task, Use,
};
use testwright_model::report::Moment;
use testwright_model::{Case, Detail};
use testwright_sandbox::cpu_time;
use testwright_seam::{Image, Mutated};
use testwright_suite::StaleTest;

use crate::configure::filter::Choice;
use crate::package::Part;
use crate::package::stale::Claims;
use crate::search::rerecord::{Rerecorded, rerecord};
use crate::search::timeline::Timeline;
use crate::{Error, Event, Observer, Settings, Stage};

pub(crate) struct Request<'a> {
    pub(crate) part: &'a Part,
    pub(crate) image: &'a dyn Image,
    pub(crate) wanted: &'a [bool],
    pub(crate) mutated: Option<&'a dyn Mutated>,
    /// The stale tests to record again first.
    pub(crate) claims: &'a Claims,
    pub(crate) budget: Budget,
}

pub(crate) struct Found {
    /// What the calls of stale tests give today.
    pub(crate) rerecorded: Vec<Case>,
    /// For each of those, the test that had it.
    pub(crate) origins: Vec<StaleTest>,
    pub(crate) generated: Generated,
    /// Of the search phase alone.
    pub(crate) cpu_time: Duration,
    pub(crate) timeline: Timeline,
    /// Spent on building for the solver, which no budget counts.
    pub(crate) compile_time: Duration,
    pub(crate) notes: Vec<String>,
}

pub(crate) fn search(
    Request { part, image, wanted, mutated, claims, budget }: Request,
    settings: &Settings,
    observer: Observer,
) -> Result<Found, Error> {
    let name = part.name();
    let jobs = 0..settings.jobs_or_default();
    let api = part.renewal.for_search(part.subject.api()).into_owned();
    let routed = Routed::new(reading::with_facts_of_source(part, api));
    let (mut regions, own) = (image.regions().to_vec(), image.regions().len());
    let harnesses = jobs.map(|_| image.start().map(|it| routed.with_goals(it, own)));
    let mut harnesses = harnesses.collect::<Result<Vec<_>, _>>()?;
    let with_mutants = harnesses.iter().filter_map(|_| mutated.map(|it| it.start()));
    let with_mutants = with_mutants.map(|started| started.map(|it| routed.with_mutants(it)));
    let mut with_mutants = with_mutants.collect::<Result<Vec<_>, _>>()?;
    let mutation =
        mutated.map(|it| Mutation { mutants: it.mutants(), harnesses: &mut with_mutants });
    let mut wanted = wanted.to_vec();
    let Rerecorded { cases: rerecorded, origins, mut notes } =
        rerecord(part, claims, &mut *harnesses[0])?;
    for case in &rerecorded {
        let batch = harnesses[0].run(slice::from_ref(&case.program), Detail::Regions)?;
        let reached = batch.outcomes.iter().flat_map(|(_, outcome)| &outcome.regions);
        reached.for_each(|region| wanted[region.index()] = false);
    }
    routed.add_goals(&mut regions, &mut wanted);
    let (budget, laws) = budget::divide(budget, settings);
    let mut dictionary = part.subject.dictionary(!settings.fresh);
    part.advice.add_to(&mut dictionary);
    let task = Task {
        api: &routed.api,
        dictionary: &dictionary,
        regions: &regions,
        wanted,
        uses: uses(part),
        seed: settings.seed_or_default(),
        budget,
        laws,
    };

    observer.begin(Stage::Searching, &name);
    let wanted = task.wanted.iter().filter(|wanted| **wanted).count();
    let (started, cpu_at_start) = (Instant::now(), cpu_time());
    let cpu_at_end = OnceLock::new();
    let timeline = Timeline::default();
    // The wall-clock time and the processor time.
    let compiling = OnceLock::new();
    let compile_times = || compiling.get().copied().unwrap_or((Duration::ZERO, Duration::ZERO));
    let progress = |Progress { phase, executions, reached }| {
        let started = started + compile_times().0;
        timeline.note(Moment { seconds: started.elapsed().as_secs_f64(), executions, reached });
        if phase == Phase::Finishing {
            cpu_at_end.get_or_init(cpu_time);
            observer.begin(Stage::Shrinking, &name);
        } else if executions > 0 {
            let spent = spent(budget, started, executions);
            (observer.on_event)(Event::Searched {
                subject: &name,
                executions,
                reached,
                wanted,
                spent,
            });
        }
    };
    let control = Control { interrupted: observer.interrupted, progress: &progress };
    let start = &mut || {
        let (wall, cpu) = (Instant::now(), cpu_time());
        let tracers =
            solver::start_tracers(part, image, settings.jobs_or_default(), observer, &mut notes);
        compiling.get_or_init(|| (wall.elapsed(), cpu_time().saturating_sub(cpu)));
        tracers
    };
    let solving = solver::backend(settings).filter(|_| image.has_tracer()).map(|backend| Solving {
        backend,
        start,
        sample: solver::sample(),
    });
    let mut generated =
        testwright_engine::generate(&task, &mut harnesses, mutation, solving, &control)?;
    routed.translate_generated(&mut generated, own);
    notes.extend(solver::describe_agreement(&generated));
    let (compile_time, compile_cpu_time) = compile_times();
    let cpu_time = cpu_at_end.get_or_init(cpu_time).saturating_sub(cpu_at_start + compile_cpu_time);
    Ok(Found { rerecorded, origins, generated, cpu_time, timeline, compile_time, notes })
}

pub(crate) fn uses(part: &Part) -> Vec<Use> {
    let use_of = |(choice, repeated): (&Choice, &bool)| match choice {
        Choice::Excluded => Use::Never,
        _ if *repeated => Use::Support,
        Choice::Selected => Use::Test,
        Choice::Unselected if part.through_callers => Use::Test,
        Choice::Unselected => Use::Support,
    };
    part.choices.iter().zip(&part.repeated).map(use_of).collect()
}

pub(crate) fn spent(budget: Budget, started: Instant, executions: u64) -> f64 {
    let fraction = match budget {
        Budget::Time(time) => started.elapsed().div_duration_f64(time),
        Budget::Executions(most) => executions as f64 / most as f64,
    };
    fraction.min(1.0)
}

//! Runs the engine on one subject, and measures its search phase.

mod archive;
pub(crate) mod budget;
mod builds;
mod guards;
mod mutants;
mod reading;
pub(crate) mod rerecord;
pub(crate) mod solver;
mod timeline;
mod watch;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Once;
use std::time::{Duration, Instant};
use std::{slice, thread};

use testwright_engine::{
    Budget, Control, Generated, Mutating, Phase, Progress, Routed, Solving, Task, Use,
};
use testwright_model::{Api, Case, Detail, Program, RegionId};
use testwright_seam::{Image, Mutated};
use testwright_suite::StaleTest;

use crate::configure::filter::Choice;
use crate::package::Part;
use crate::package::stale::Claims;
use crate::search::builds::{Pauses, for_each_job};
use crate::search::mutants::Mutants;
use crate::search::rerecord::{Rerecorded, rerecord};
use crate::search::timeline::Timeline;
use crate::search::watch::Watch;
use crate::{Error, Observer, Settings, Stage};

pub(crate) struct Request<'a> {
    pub(crate) part: &'a Part,
    pub(crate) image: &'a dyn Image,
    pub(crate) wanted: &'a [bool],
    /// The stale tests to record again first.
    pub(crate) claims: &'a Claims,
    pub(crate) budget: Budget,
    pub(crate) has_mutants: bool,
    /// The file from which it takes the programs of the last search, and in which it leaves its own.
    pub(crate) archive: Option<PathBuf>,
    /// As [`Task::exhausted`].
    pub(crate) exhausted: BTreeSet<RegionId>,
}

pub(crate) struct Found {
    /// What the calls of stale tests give today.
    pub(crate) rerecorded: Vec<Case>,
    /// For each of those, the test that had it.
    pub(crate) origins: Vec<StaleTest>,
    pub(crate) generated: Generated,
    pub(crate) mutated: Option<Box<dyn Mutated>>,
    /// Of the search phase alone.
    pub(crate) cpu_time: Duration,
    pub(crate) timeline: Timeline,
    /// Spent on building for the solver and the mutants, which no budget counts.
    pub(crate) compile_time: Duration,
    pub(crate) notes: Vec<String>,
}

impl<'a> Request<'a> {
    /// One without mutants, which knows of no earlier search.
    pub(crate) fn new(
        part: &'a Part,
        image: &'a dyn Image,
        wanted: &'a [bool],
        claims: &'a Claims,
        budget: Budget,
    ) -> Self {
        let (has_mutants, archive, exhausted) = Default::default();
        Self { part, image, wanted, claims, budget, has_mutants, archive, exhausted }
    }
}

pub(crate) fn search(
    Request { part, image, wanted, claims, budget, has_mutants, archive, mut exhausted }: Request,
    settings: &Settings,
    observer: Observer,
) -> Result<Found, Error> {
    let api = part.renewal.for_search(part.subject.api()).into_owned();
    let routed = Routed::new(reading::with_facts_of_source(part, api));
    let (mut regions, own) = (image.regions().to_vec(), image.regions().len());
    let start = || image.start().map(|it| routed.with_goals(it, own));
    let mut harnesses = for_each_job(settings.jobs_or_default(), start)?;
    let mut wanted = wanted.to_vec();
    let Rerecorded { cases: rerecorded, origins, mut notes } =
        rerecord(part, claims, &mut *harnesses[0])?;
    for case in &rerecorded {
        let batch = harnesses[0].run(slice::from_ref(&case.program), Detail::Regions)?;
        let reached = batch.outcomes.iter().flat_map(|(_, outcome)| &outcome.regions);
        reached.for_each(|region| wanted[region.index()] = false);
    }
    exhausted.retain(|region| wanted[region.index()]);
    routed.add_goals(&mut regions, &mut wanted);
    let (budget, laws) = budget::divide(budget, settings);
    let (mut dictionary, uses) = (part.subject.dictionary(!settings.fresh), uses(part));
    part.advice.add_to(&mut dictionary);
    let mut earlier = archive.as_ref().map_or_else(Vec::new, |it| archive::read(it, &routed.api));
    earlier.retain(|program| !part.subject.unit().secrets().are_in_program(program));
    dictionary.programs.extend(earlier.extract_if(.., |it| is_concerned(&routed.api, &uses, it)));
    let (api, dictionary, regions) = (&routed.api, &dictionary, &regions[..]);
    let seed = settings.seed_or_default();
    let task = Task { api, dictionary, regions, wanted, exhausted, uses, seed, budget, laws };

    let (name, jobs) = (part.name(), harnesses.len());
    let (mutants, pauses) = (has_mutants.then(|| Mutants::of(image)), Pauses::default());
    let watch = Watch::start(&name, &task, &pauses, observer);
    let (mut failure, once) = (None, Once::new());
    let mut generated = thread::scope(|scope| {
        // The engine needs them last, and goes on meanwhile.
        let begin_mutants = || {
            if let Some(mutants) = &mutants
                && watch.reached() > 0
                && !observer.is_interrupted()
            {
                let build = move || observer.until_interrupted(|| Ok::<_, Error>(mutants.get()));
                once.call_once(|| drop(scope.spawn(build)));
            }
        };
        let progress = &|it: Progress| {
            watch.note(it);
            if it.phase == Phase::Finishing {
                begin_mutants();
            }
        };
        let start = &mut || {
            // The search has to pause for this build, which leaves cores idle.
            begin_mutants();
            let tracers = || solver::start_tracers(&name, image, jobs, observer);
            let tracers = pauses.during(|| observer.until_interrupted(tracers));
            observer.begin(Stage::Searching, &name);
            tracers.unwrap_or_else(|error| {
                let note = format!("{name} was tested without the solver: {error}");
                notes.extend((!observer.is_interrupted()).then_some(note));
                Vec::new()
            })
        };
        let solving = solver::backend(settings).filter(|_| image.has_tracer());
        let solving = solving.map(|backend| Solving { backend, start, sample: solver::sample() });
        let mutate: Mutating = &mut || {
            let mutants = mutants.as_ref()?;
            if !mutants.are_built() {
                observer.begin(Stage::Mutating, &name);
            }
            let start = || mutants.start(jobs, &routed);
            let mutation = pauses.during(|| observer.until_interrupted(start));
            observer.begin(Stage::Sharpening, &name);
            mutation.map_err(|error| failure = Some(error)).ok()?
        };
        let mutate = Some(mutate).filter(|_| has_mutants);
        let control = Control { interrupted: observer.interrupted, progress };
        let generated =
            testwright_engine::generate(&task, &mut harnesses, mutate, solving, &control);
        // A build that has found no use is compiling all the same, and no part of the budget.
        if let Some(mutants) = mutants.as_ref().filter(|it| once.is_completed() && !it.are_built())
        {
            observer.begin(Stage::Mutating, &name);
            drop(pauses.during(|| observer.until_interrupted(|| Ok::<_, Error>(mutants.get()))));
        }
        generated
    })?;

    let mut mutated = None;
    if let Some(mutants) =
        mutants.filter(|_| !generated.fates.is_empty() || !observer.is_interrupted())
    {
        failure.map_or(Ok(()), Err)?;
        mutated = mutants.finish(&name, &mut notes)?;
    }
    if let Some(file) = archive {
        earlier.append(&mut generated.archive);
        archive::write(&file, api, &earlier)?;
    }
    routed.translate_generated(&mut generated, own);
    notes.extend(solver::describe_agreement(&generated));
    let (cpu_time, timeline) = watch.finish();
    let compile_time = pauses.sums().0;
    Ok(Found { rerecorded, origins, generated, mutated, cpu_time, timeline, compile_time, notes })
}

/// Whether the program calls a function under test, and none that must not run.
fn is_concerned(api: &Api, uses: &[Use], program: &Program) -> bool {
    let items = program.calls.iter().filter_map(|call| api[call.function].item);
    let uses = Vec::from_iter(items.map(|item| uses[item.index()]));
    uses.contains(&Use::Test) && !uses.contains(&Use::Never)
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

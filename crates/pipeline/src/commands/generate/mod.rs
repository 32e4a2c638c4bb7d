//! The main job, stage by stage: survey, measure, instrument, search, verify, account, write.

mod ahead;
mod command_line;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Instant;

use testwright_model::report::{Report, Technique, Test};
use testwright_model::target::{Census, Change};
use testwright_model::{FaultKind, Span};
use testwright_seam::Image;
use testwright_suite::{Proposal, Verified};

use self::ahead::Ahead;
use super::update;
use crate::account::findings::finding;
use crate::account::{self, Evidence, account};
use crate::configure::check_sandbox;
use crate::consult::{self, Consultant};
use crate::error::unless_interrupted;
use crate::measure::tally::{Entry, Tally, weigh};
use crate::measure::{self, Baseline, widen};
use crate::package::regions::Regions;
use crate::package::stale::StaleTests;
use crate::package::{Package, Part};
use crate::paths::report_path;
use crate::programs;
use crate::recall::suites::Suites;
use crate::recall::{Lengths, Recall};
use crate::search::budget::{Allowance, less_verification};
use crate::search::{self, Found, solver};
use crate::survey::{Survey, mocks};
use crate::verify::kills::Kills;
use crate::verify::{propose, take_laws};
use crate::write::publish::Publisher;
use crate::write::{merge, write};
use crate::{Error, Observer, Settings, Stage};

/// Nothing is written before every package is done, so none is built against changed sources.
pub fn generate(settings: &Settings, observer: Observer) -> Result<Report, Error> {
    let mut report =
        Report { dry_run: settings.dry_run, ..Report::new(settings.seed_or_default()) };
    consult::check(settings)?;
    report.notes.extend(check_sandbox(settings)?);
    solver::check(settings)?;
    let Survey { project, mut packages, notes } = Survey::take(settings, observer)?;
    report.notes.extend(notes);
    let publisher = Publisher::new(&*project, settings)?;
    report
        .notes
        .extend(observer.until_interrupted(|| mocks::allow(&mut packages, settings, observer))?);
    observer.until_interrupted(|| widen::for_stale_tests(&mut packages, settings, observer))?;
    let other_builds = if settings.update { project.other_builds()? } else { BTreeMap::new() };
    let consultant =
        Consultant::open(&*project, &mut packages, settings, observer, &mut report.notes)?;

    let parts = packages.iter().flat_map(|package| &package.parts);
    let secrets: Vec<_> = parts.map(|part| part.subject.unit().secrets().clone()).collect();
    let sources = project.sources();
    let root = project.root();
    let mut tally = Tally::new(root);
    let mut suites = Suites::open(&*project, &mut packages, settings);
    let recall = |it: &Package| Recall::open(project.cache(), &it.name, &it.parts, settings);
    let recalls = Vec::from_iter(packages.iter().map(recall));
    let changed = packages.iter().zip(&recalls).filter(|(_, recall)| {
        settings.jobs_or_default() > 1 && !recall.is_unchanged(&[], &BTreeSet::new())
    });
    let baselines = Ahead::of(changed.flat_map(|(package, _)| &package.parts))
        .beside(observer, || {
            measure::baselines(&mut packages, settings, observer, &mut tally, &mut report)
        })?;
    let excluded = programs::excluded(packages.iter().flat_map(|package| &package.parts));
    let (changes, unchanged) = (Vec::new(), Vec::new());
    let mut run =
        Run { settings, observer, root, report, tally, changes, consultant, excluded, unchanged };
    for ((package, mut baseline), recall) in packages.into_iter().zip(baselines).zip(recalls) {
        let (name, existing) = (package.name.clone(), baseline.existing.take());
        suites.note(&name, existing, run.package(package, baseline, recall)?);
    }
    let Run { mut report, tally, changes, consultant, unchanged, .. } = run;
    report.notes.extend(note_on_unchanged(&unchanged));
    tally.settle(&*sources, &mut report);
    if let Some(consultant) = consultant {
        consultant.close(&mut report);
    }
    report.files =
        suites.save_after(|| write(&*project, &merge(changes), settings, &mut report.notes))?;
    // Each of those opens the project itself.
    drop(project);
    update::other_builds(other_builds, settings, observer, &mut report)?;
    report.tests.sort_by_key(|test| Reverse((test.new_regions, test.killed_mutants)));
    report.findings.sort_by_key(|finding| finding.kind != FaultKind::Contract);
    report.functions.sort_by_cached_key(|f| (f.definition.file.clone(), f.definition.line));
    report.notes.extend(account::mocks::advice(&report));
    account::secrets::withhold(&mut report, &secrets);
    report.interrupted = observer.is_interrupted();
    publisher.publish(report, &*sources)
}

/// Each package comes with whether its last search was still gaining.
fn note_on_unchanged(packages: &[(String, bool)]) -> Option<String> {
    let which = match packages {
        [] => return None,
        [(name, _)] => format!("{name} is as it was in the last run, so it was"),
        _ => format!("{} packages are as they were in the last run, so they were", packages.len()),
    };
    let advice = match packages.iter().any(|(_, was_gaining)| *was_gaining) {
        true => "That search was still gaining, and a longer --time goes on with it.",
        false => "Another --seed searches anew.",
    };
    Some(format!("{which} not searched again. {advice}"))
}

struct Run<'a> {
    settings: &'a Settings,
    observer: Observer<'a>,
    root: &'a Path,
    report: Report,
    tally: Tally<'a>,
    changes: Vec<Change>,
    consultant: Option<Consultant<'a>>,
    /// The functions that `skip` names, in files with whole paths.
    excluded: Vec<Span>,
    /// The packages that were not searched again.
    unchanged: Vec<(String, bool)>,
}

/// What the subjects of one package share.
struct Ledger {
    allowance: Allowance,
    /// The regions of the subjects so far.
    known: BTreeSet<Span>,
    /// Tests exist, so a new one must cover a new region whatever else it does.
    has_suite: bool,
    covered: BTreeSet<Span>,
    /// What the new tests of command lines run. A library gets tests of its own all the same.
    by_commands: BTreeSet<Span>,
    /// What the new tests of functions run.
    by_calls: BTreeSet<Span>,
    stale: StaleTests,
    recall: Recall,
}

impl Ledger {
    /// For each region of the image, whether this part is to cover it. No later part then is.
    fn take_on(&mut self, part: &Part, image: &dyn Image) -> Vec<bool> {
        let is_program = part.subject.unit().command().is_some();
        let mut wanted = Regions::of(image).wanted(part, &self.covered);
        for (span, wanted) in image.regions().iter().zip(&mut wanted) {
            *wanted &=
                !(self.known.contains(span) || is_program && self.by_commands.contains(span));
        }
        self.known.extend(image.regions().iter().cloned());
        wanted
    }
}

impl Run<'_> {
    /// Gives what its new tests run.
    fn package(
        &mut self,
        package: Package,
        baseline: Baseline,
        recall: Recall,
    ) -> Result<BTreeSet<Span>, Error> {
        let Package { name, mut parts, stale, .. } = package;
        let Baseline { mut censuses, covered, .. } = baseline;
        censuses.resize_with(parts.len(), Census::default);
        // The command lines together weigh as much as all functions.
        let count = parts.iter().filter(|part| programs::is_selected(part, self.settings)).count();
        let of_command = parts.iter().map(Part::selected_count).sum::<usize>() / count.max(1);
        let weight = parts.iter().map(Part::weight).sum::<usize>() + of_command * count;
        let mut ledger = Ledger {
            allowance: Allowance::new(self.settings, weight),
            known: BTreeSet::new(),
            has_suite: !covered.is_empty(),
            covered,
            by_commands: BTreeSet::new(),
            by_calls: BTreeSet::new(),
            stale,
            recall,
        };
        let is_unchanged = ledger.recall.is_unchanged(&censuses, &ledger.covered)
            && !ledger.stale.has_any(|_| true);
        let (before, mut evidence) = (Lengths::of(&self.report), Vec::new());
        if !is_unchanged {
            for (part, census) in parts.iter().zip(&censuses) {
                unless_interrupted(self.command_line(part, census, of_command, &mut ledger))?;
            }
            for (part, census) in parts.iter_mut().zip(&censuses) {
                evidence.push(
                    unless_interrupted(self.part(part, census, &mut ledger))?.unwrap_or_default(),
                );
            }
        }
        evidence.resize_with(parts.len(), Evidence::default);
        let Ledger { mut covered, by_commands, by_calls, recall, stale, .. } = ledger;
        let by_new_tests = &by_calls | &by_commands;
        covered.extend(by_commands);
        let accounts = parts.iter().zip(&censuses).zip(&evidence);
        let accounts =
            accounts.flat_map(|((part, census), it)| account(part, census, &covered, it));
        let mut entries: Vec<Entry> = accounts.collect();
        if is_unchanged {
            let was_gaining = recall.replay(&mut self.report, &mut entries, &self.settings.accept);
            self.unchanged.push((name.clone(), was_gaining));
        } else if !self.observer.is_interrupted() {
            recall.save((&self.report, before), &entries, &censuses, &covered)?;
        }
        for part in &parts {
            self.tally
                .add_functions(part.folder(), entries.drain(..part.items().count()).collect());
        }
        self.report.stale_tests.extend(stale.remaining(&parts));
        self.report.packages.push(name);
        Ok(by_new_tests)
    }

    fn part(
        &mut self,
        part: &mut Part,
        census: &Census,
        ledger: &mut Ledger,
    ) -> Result<Evidence, Error> {
        let image = self.instrument(part, ledger)?;
        if let Some(image) = image.filter(|image| !image.regions().is_empty()) {
            return self.add_tests(part, &*image, census, ledger);
        }
        // Its share of the budget goes to the later subjects.
        ledger.allowance.share(part.weight());
        let Self { root, observer, report, .. } = self;
        self.changes.extend(update::without_search(
            part,
            &mut ledger.stale,
            root,
            *observer,
            report,
        )?);
        Ok(Evidence::default())
    }

    /// With a model's answers in it. `None` if the subject is not to be searched.
    fn instrument(
        &mut self,
        part: &mut Part,
        ledger: &Ledger,
    ) -> Result<Option<Box<dyn Image>>, Error> {
        if part.weight() == 0 || self.observer.is_interrupted() {
            return Ok(None);
        }
        let mut image = part.instrument(self.observer)?;
        self.report.notes.extend(mocks::refusal(part));
        if let Some(consultant) = &mut self.consultant {
            image = consultant.advise(
                part,
                image,
                &ledger.stale,
                &(&ledger.covered | &ledger.known),
            )?;
        }
        Ok(Some(image))
    }

    fn add_tests(
        &mut self,
        part: &mut Part,
        image: &dyn Image,
        census: &Census,
        ledger: &mut Ledger,
    ) -> Result<Evidence, Error> {
        let (regions, wanted) = (image.regions(), &ledger.take_on(part, image));
        let share = ledger.allowance.share(part.weight());
        let budget = less_verification(share, wanted.iter().filter(|wanted| **wanted).count());
        if self.observer.is_interrupted() {
            return Ok(Evidence::default());
        }
        let started = Instant::now();
        let claims = ledger.stale.claims(part)?;
        let request = search::Request {
            has_mutants: wanted.contains(&true)
                && !self.settings.without.contains(&crate::Technique::Mutants),
            archive: ledger.recall.archive(part),
            exhausted: ledger.recall.exhausted(part, image),
            ..search::Request::new(part, image, wanted, &claims, budget)
        };
        let found = search::search(request, self.settings, self.observer)?;
        ledger.recall.note_search(part, image, &found.generated);
        let engine_time = started.elapsed().saturating_sub(found.compile_time);
        let wanted = regions.iter().zip(wanted).filter(|(_, wanted)| **wanted);
        let wanted: BTreeSet<Span> = wanted.map(|(span, _)| span.clone()).collect();
        let mean_weight = weigh(&census.regions, &wanted) as f64 / wanted.len().max(1) as f64;
        found.timeline.append_to(&mut self.report.timeline, mean_weight);
        self.note_search(part, &found);

        self.observer.begin(Stage::Verifying, &part.name());
        let Found { rerecorded, origins, generated, mutated, .. } = found;
        // Beside an existing suite, every new test must cover something new.
        let mut laws = generated.laws.laws;
        laws.retain(|law| !law.law.contract && !ledger.has_suite && !generated.cases.is_empty());
        let mut kills = Kills::new(generated.fates, rerecorded.len());
        let adding_nothing = (rerecorded.len()..)
            .zip(&generated.cases)
            .filter(|(_, case)| case.new_regions.is_empty());
        let mut killers = kills.killers();
        killers.extend(adding_nothing.map(|(position, _)| position));
        killers.retain(|_| !ledger.has_suite);
        let proposal = Proposal {
            removed: &claims.removed,
            rerecorded: &rerecorded,
            origins: &origins,
            new: &generated.cases,
            laws: &laws,
            wanted: &wanted,
            killers: &killers,
        };
        let mut verified = self.observer.until_interrupted(|| propose(part, image, &proposal))?;
        ledger.stale.settle(claims);
        ledger.allowance.spend(engine_time + verified.run_time, generated.executions);

        let (api, cases) = (part.subject.api(), [rerecorded, generated.cases].concat());
        let of_laws = take_laws(&mut verified, part, &laws, cases.len());
        if ledger.has_suite {
            kills.forget_dropped_killers(&mut verified, &cases);
        }
        if let Some(mutated) = mutated.as_deref() {
            kills.keep_to_written(mutated, &cases, &verified)?;
            kills.note(&mut self.report.mutants, part, mutated.mutants());
        }
        let mut evidence = Evidence::gather(
            api,
            regions,
            &cases,
            &verified,
            &generated.faults,
            generated.obstacles,
        );
        evidence.has_settled = generated.has_settled;
        let technique = |held: &[usize]| {
            let held = || held.iter().map(|at| &cases[*at]);
            part.advice.credit(held()).unwrap_or_else(|| {
                solver::technique(&generated.solved, held())
                    .max(account::mocks::technique(api, held()))
            })
        };
        self.note_tests(part, verified, &of_laws, &kills, &technique, ledger);
        solver::note_unsolved(&mut self.report, part, &generated.solved, regions, &ledger.covered);
        if mocks::is_worth_suggesting(part, self.settings) {
            evidence.troubled = generated.troubled;
        }
        Ok(evidence)
    }

    fn note_search(&mut self, part: &Part, found: &Found) {
        let (report, Found { generated, cpu_time, .. }) = (&mut self.report, found);
        report.notes.extend_from_slice(&found.notes);
        report.notes.extend((!generated.unfinished.is_empty() && !self.observer.is_interrupted()).then(|| {
            let (name, count) = (part.name(), generated.unfinished.len());
            format!("The time ran out before {count} regions that the search had reached in {name} got their tests. Another run goes on from there.")
        }));
        report.search.executions += generated.executions;
        report.search.seconds += generated.search_time.as_secs_f64();
        report.search.text_bytes += generated.text_bytes;
        report.search.cpu_seconds += cpu_time.as_secs_f64();
        report.unstable_assertions += generated.unstable_checks;
        for fault in &generated.faults {
            let finding = finding(part, fault, &self.settings.accept);
            if report.findings.iter().all(|known| known.id != finding.id) {
                report.findings.push(finding);
            }
        }
        account::laws::note(report, part, &generated.laws.laws, self.settings);
    }

    fn note_tests(
        &mut self,
        part: &Part,
        verified: Verified,
        laws: &BTreeMap<String, String>,
        kills: &Kills,
        technique: &dyn Fn(&[usize]) -> Technique,
        ledger: &mut Ledger,
    ) {
        let kills = kills.counts();
        for test in verified.passed {
            let own = test.covered.intersection(&ledger.known);
            let new: BTreeSet<Span> =
                own.filter(|s| !ledger.covered.contains(s)).cloned().collect();
            let position = (!test.already_written).then_some(self.report.tests.len());
            self.tally.add_test(part.folder(), position, &new, &test.covered);
            if !test.already_written {
                self.report.tests.push(Test {
                    law: laws.get(&test.name).filter(|_| test.cases.is_empty()).cloned(),
                    killed_mutants: test.cases.iter().filter_map(|at| kills.get(at)).sum(),
                    technique: technique(&test.cases),
                    rerecorded: test.is_rerecorded,
                    name: test.name,
                    source: test.source,
                    file: report_path(self.root, &test.file),
                    // The tally settles these.
                    new_regions: 0,
                    new_lines: Vec::new(),
                });
            }
            ledger.by_calls.extend(test.covered.iter().cloned());
            ledger.covered.extend(test.covered);
        }
        self.report.dropped_tests.extend(verified.dropped.into_iter().map(|(test, _)| test));
        self.changes.extend(verified.changes);
    }
}

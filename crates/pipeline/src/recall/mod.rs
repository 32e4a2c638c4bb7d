//! Remembers what a run has made of a package, so that the next one works only on what has changed.

mod outline;
pub(crate) mod suites;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use testwright_engine::Generated;
use testwright_model::report::{DroppedTest, Finding, Function, Law, Report, Status, Unsolved};
use testwright_model::target::Census;
use testwright_model::{RegionId, Span};
use testwright_seam::Image;
use testwright_target_common::files;

use crate::account::findings::is_accepted;
use crate::configure::filter::Choice;
use crate::measure::tally::Entry;
use crate::package::Part;
use crate::package::regions::Regions;
use crate::{Error, Settings};
use outline::Outline;

/// In the project's cache.
const FOLDER: &str = "archives";

/// Each choice of functions, features or seed has a record of its own.
const MOST_RECORDS: usize = 8;

/// That of one package under one set of settings.
pub(crate) struct Recall {
    /// `None` if the result has to depend on the settings alone.
    folder: Option<PathBuf>,
    name: String,
    outline: Outline,
    earlier: Record,
    present: Record,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    time: Duration,
    /// Covers the code, the choice of functions and the literals to start from.
    state: Option<String>,
    /// Covers the project's examples, and the code between its functions.
    ground: String,
    digests: BTreeSet<String>,
    /// It has left tests for the next run to make or to write.
    is_unfinished: bool,
    /// The regions that no test ran in the end.
    lacking: BTreeSet<Span>,
    /// The regions that the search has given up, by the digests of their functions.
    exhausted: BTreeMap<String, BTreeSet<Place>>,
    /// In some function the search was still gaining when its time ran out.
    was_gaining: bool,
    functions: Vec<Function>,
    findings: Vec<Finding>,
    laws: Vec<Law>,
    unsolved: Vec<Unsolved>,
    dropped_tests: Vec<DroppedTest>,
    notes: Vec<String>,
}

/// A span, with its lines counted from the start of its function.
type Place = [u32; 5];

/// How much a report held before a package was searched.
pub(crate) struct Lengths([usize; 6]);

impl Lengths {
    pub(crate) fn of(
        Report { findings, laws, unsolved, dropped_tests, notes, tests, .. }: &Report,
    ) -> Self {
        Self([
            findings.len(),
            laws.len(),
            unsolved.len(),
            dropped_tests.len(),
            notes.len(),
            tests.len(),
        ])
    }
}

impl Recall {
    pub(crate) fn open(cache: &Path, package: &str, parts: &[Part], settings: &Settings) -> Self {
        let name = format!("{}.json", key(settings));
        if !is_kept(settings) {
            let (outline, earlier, present) = Default::default();
            return Self { folder: None, name, outline, earlier, present };
        }
        let (folder, outline) =
            (cache.join(FOLDER).join(files::digest([package])), Outline::of(parts));
        let (mut states, mut ground) = (Vec::new(), vec![outline.between.clone()]);
        for Part { subject, choices, .. } in parts {
            let (dictionary, fingerprint) =
                (subject.dictionary(true), subject.coverage().fingerprint());
            // A helper in the project's tests is a function too.
            let functions = files::digest(subject.api().functions.iter().map(|it| &it.key));
            states.push(fingerprint.map(|it| format!("{it}{functions}{choices:?}{dictionary:?}")));
            ground.push(format!("{:?}", dictionary.examples));
        }
        let present = Record {
            time: settings.time_or_default(),
            state: Option::<Vec<_>>::from_iter(states).map(files::digest),
            ground: files::digest(ground),
            digests: outline.digests(),
            ..Record::default()
        };
        let text = fs::read(folder.join("records").join(&name)).unwrap_or_default();
        let earlier =
            serde_json::from_slice(&text).ok().filter(|it: &Record| it.time >= present.time);
        let mut earlier = earlier.unwrap_or_default();
        let affected = outline.affected(&earlier.digests);
        // A change that lies in no function, as of a dependency, may bear on all of them.
        let is_explained = earlier.state == present.state || !affected.is_empty();
        let stands = is_explained && earlier.ground == present.ground;
        earlier.exhausted.retain(|function, _| stands && !affected.contains(function));
        Self { folder: Some(folder), name, outline, earlier, present }
    }

    /// Whether a search would only repeat the last one. `covered` is what the tests run today.
    pub(crate) fn is_unchanged(&self, censuses: &[Census], covered: &BTreeSet<Span>) -> bool {
        self.present.state.is_some()
            && self.present.state == self.earlier.state
            && !self.earlier.is_unfinished
            && lacking(censuses, covered).all(|span| self.earlier.lacking.contains(span))
    }

    /// Gives the report and the `entries` what the last search has found. Says whether that was still gaining.
    pub(crate) fn replay(
        self,
        report: &mut Report,
        entries: &mut [Entry],
        accepted: &[String],
    ) -> bool {
        let Record {
            mut findings,
            laws,
            unsolved,
            functions,
            was_gaining,
            dropped_tests,
            notes,
            ..
        } = self.earlier;
        for finding in &mut findings {
            let mut ids = finding.other_sites.iter().map(|site| &site.id).chain([&finding.id]);
            finding.accepted = ids.any(|id| is_accepted(id, accepted));
        }
        report.findings.extend(findings);
        report.laws.extend(laws);
        report.unsolved.extend(unsolved);
        report.dropped_tests.extend(dropped_tests);
        report.notes.extend(notes);
        for (entry, function) in entries.iter_mut().zip(functions) {
            // Its test is an existing one by now.
            let status =
                if function.status == Status::Tested { Status::Covered } else { function.status };
            entry.function = Function { status, ..function };
        }
        was_gaining
    }

    /// The file for the programs of the part's search.
    pub(crate) fn archive(&self, part: &Part) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(files::digest([part.name()])))
    }

    /// The regions that the last search has given up, in functions on which no edit bears.
    pub(crate) fn exhausted(&self, part: &Part, image: &dyn Image) -> BTreeSet<RegionId> {
        let is_known = |(_, (function, place)): &(RegionId, (String, Place))| {
            self.earlier.exhausted.get(function).is_some_and(|places| places.contains(place))
        };
        self.places(part, image).into_iter().filter(is_known).map(|(region, _)| region).collect()
    }

    pub(crate) fn note_search(&mut self, part: &Part, image: &dyn Image, generated: &Generated) {
        let places = self.places(part, image);
        let gaining =
            BTreeSet::from_iter(generated.gaining.iter().filter_map(|it| Some(&places.get(it)?.0)));
        for (function, place) in generated.missed.iter().filter_map(|it| places.get(it)) {
            if !gaining.contains(function) {
                self.present.exhausted.entry(function.clone()).or_default().insert(*place);
            }
        }
        self.present.was_gaining |= !generated.gaining.is_empty();
        self.present.is_unfinished |= !generated.unfinished.is_empty();
    }

    /// Of the regions in selected functions, each with the digest of its function.
    fn places(&self, part: &Part, image: &dyn Image) -> BTreeMap<RegionId, (String, Place)> {
        let (regions, mut places) = (Regions::of(image), BTreeMap::new());
        for (_, item, _) in part.items().filter(|(.., choice)| *choice == Choice::Selected) {
            let Some(digest) = self.outline.digest(&item.span) else { continue };
            for at in regions.within(&item.span) {
                let Span { line, column, end_line, end_column, ordinal, .. } = regions.spans[at];
                let place =
                    [line - item.span.line, column, end_line - item.span.line, end_column, ordinal];
                places.insert(RegionId::new(at), (digest.clone(), place));
            }
        }
        places
    }

    /// `covered` is what the tests run, the new ones included.
    pub(crate) fn save(
        self,
        (report, Lengths([findings, laws, unsolved, dropped_tests, notes, tests])): (
            &Report,
            Lengths,
        ),
        entries: &[Entry],
        censuses: &[Census],
        covered: &BTreeSet<Span>,
    ) -> Result<(), Error> {
        let Some(folder) = self.folder.map(|it| it.join("records")) else { return Ok(()) };
        let record = Record {
            is_unfinished: self.present.is_unfinished
                || report.dry_run && report.tests.len() > tests,
            lacking: lacking(censuses, covered).cloned().collect(),
            functions: entries.iter().map(|entry| entry.function.clone()).collect(),
            findings: report.findings[findings..].to_vec(),
            laws: report.laws[laws..].to_vec(),
            unsolved: report.unsolved[unsolved..].to_vec(),
            dropped_tests: report.dropped_tests[dropped_tests..].to_vec(),
            notes: report.notes[notes..].to_vec(),
            ..self.present
        };
        let text = serde_json::to_vec(&record).map_err(|error| Error::Bug(error.to_string()))?;
        files::write(&folder.join(self.name), text)?;
        files::keep_latest(&folder, MOST_RECORDS);
        Ok(())
    }
}

/// Otherwise the result has to depend on the settings alone.
fn is_kept(settings: &Settings) -> bool {
    settings.executions.is_none() && !settings.fresh && settings.llm.is_none()
}

fn lacking<'a>(censuses: &'a [Census], covered: &BTreeSet<Span>) -> impl Iterator<Item = &'a Span> {
    censuses.iter().flat_map(|census| census.regions.keys()).filter(|span| !covered.contains(span))
}

/// Covers all that decides what a search can reach, apart from its time.
fn key(settings: &Settings) -> String {
    let Settings { seed, only, skip, standing_skip, file, since, private, mock, mock_only, .. } =
        settings;
    let Settings { without, solver, unconfined, features, feature_sets, .. } = settings;
    let choice =
        format!("{:?}", (seed.unwrap_or_default(), only, skip, standing_skip, file, since));
    let means = format!("{:?}", (private, mock, mock_only, without, solver, unconfined));
    let build = (features, feature_sets, settings.all_features, settings.no_default_features);
    files::digest([choice, means, format!("{build:?}"), files::own_build()])
}

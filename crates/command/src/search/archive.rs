//! Keeps the plainest scenario for each region, each option and each crash.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use crate::Task;
use crate::lore::Sample;
use crate::program::{Crash, Program, Run, Trouble};
use crate::scenario::{Entry, OUTPUT_FILE, Scenario};

/// What a reader is asked to take in, in about the unit of one character.
const OPTION_COST: usize = 24;
const OPERAND_COST: usize = 6;
const FILE_COST: usize = 12;
const VARIABLE_COST: usize = 30;
const STEP_COST: usize = 60;

/// For content that makes no sense in its file, as against a step that writes the real thing.
const MISPLACED_COST: usize = 200;

/// So that what a success runs is never credited to a failure.
const FAILURE_COST: usize = 1000;

/// A test of it would show nothing, or nothing that its last option has caused.
const MUTE_COST: usize = 600;
const IDLE_COST: usize = 300;

pub(crate) struct Kept {
    pub scenario: Scenario,
    pub run: Run,
    pub cost: usize,
}

pub(crate) struct Archive {
    pub by_region: Vec<Option<Arc<Kept>>>,
    /// Successes, by the words of a command and then the name of an option or nothing.
    pub by_option: BTreeMap<(Vec<String>, String), Arc<Kept>>,
    /// By their places, or else their messages.
    pub crashes: BTreeMap<String, (Crash, Scenario)>,
    wanted: Vec<bool>,
    forbidden: Vec<bool>,
    /// For the hash of each output, the fewest options and variables that have given it.
    outputs: BTreeMap<u64, usize>,
}

impl Archive {
    pub fn new(program: &Program, task: &Task) -> Self {
        Self {
            by_region: vec![None; program.regions.len()],
            by_option: BTreeMap::new(),
            crashes: BTreeMap::new(),
            wanted: task.wanted.to_vec(),
            forbidden: task.forbidden.to_vec(),
            outputs: BTreeMap::new(),
        }
    }

    /// Says whether it has reached a new region.
    pub fn offer(&mut self, scenario: Scenario, run: Run) -> bool {
        if !self.allows(&run) {
            return false;
        }
        if let Some(Trouble::Crashed(crash)) = &run.trouble {
            let key = crash.location.clone().unwrap_or(crash.message.clone());
            let known = self.crashes.entry(key).or_insert((crash.clone(), scenario.clone()));
            if cost(&scenario, &run) < cost(&known.1, &run) {
                *known = (crash.clone(), scenario.clone());
            }
        }
        let Some(output) = run.output() else { return false };
        if run.outputs[..run.outputs.len() - 1].iter().any(|earlier| earlier.code != 0) {
            return false;
        }
        let settings = scenario.settings().count();
        let hash = BuildHasherDefault::<DefaultHasher>::default()
            .hash_one((output, &scenario.last().command));
        let fewest = self.outputs.entry(hash).or_insert(settings);
        *fewest = settings.min(*fewest);
        let cost = cost(&scenario, &run) + IDLE_COST * usize::from(*fewest < settings);

        let (kept, mut is_new) = (Arc::new(Kept { scenario, run, cost }), false);
        for region in &kept.run.regions {
            let known = &mut self.by_region[*region as usize];
            is_new |= known.is_none();
            if known.as_ref().is_none_or(|known| cost < known.cost) {
                *known = Some(Arc::clone(&kept));
            }
        }
        let step = kept.scenario.last();
        let is_help = step.option_names().any(is_built_in);
        for name in step.option_names().chain([""]).filter(|_| kept.run.succeeds() && !is_help) {
            let key = (step.command.clone(), name.to_owned());
            let known = self.by_option.entry(key).or_insert(Arc::clone(&kept));
            if cost < known.cost {
                *known = Arc::clone(&kept);
            }
        }
        is_new
    }

    pub fn allows(&self, run: &Run) -> bool {
        !run.regions.iter().any(|region| self.forbidden[*region as usize])
    }

    pub fn reached(&self) -> usize {
        self.by_region
            .iter()
            .zip(&self.wanted)
            .filter(|(kept, wanted)| kept.is_some() && **wanted)
            .count()
    }

    /// Each once, the plainest first.
    pub fn all(&self) -> Vec<Arc<Kept>> {
        let mut seen = BTreeSet::new();
        let all = self.by_region.iter().flatten().chain(self.by_option.values());
        let mut all = Vec::from_iter(all.filter(|kept| seen.insert(Arc::as_ptr(kept))).cloned());
        all.sort_by(|one, other| (one.cost, &one.scenario).cmp(&(other.cost, &other.scenario)));
        all
    }
}

/// Whether parsers answer this option themselves, whatever else is given.
pub(crate) fn is_built_in(option: &str) -> bool {
    ["help", "h", "version"].contains(&option.trim_start_matches('-'))
}

/// How much its test would burden a reader.
pub(crate) fn cost(scenario: &Scenario, run: &Run) -> usize {
    let oddness = |text: &str| {
        text.chars().map(|it| if it.is_ascii_alphanumeric() { 1 } else { 2 }).sum::<usize>()
    };
    let of_content =
        |content: &[u8]| if Sample::is_stock(content) { 4 } else { 20 + content.len() / 2 };
    let of_file = |(path, entry): (&String, &Entry)| {
        let is_given = scenario.texts().any(|it| it == path);
        FILE_COST
            + path.len() / 4
            + match entry.content() {
                Some([]) => usize::from(is_given) * FILE_COST,
                Some(content) if Sample::is_misplaced(path, content) => MISPLACED_COST,
                content => content.map_or(0, of_content),
            }
    };
    let mut cost = scenario.files.iter().map(of_file).sum::<usize>();
    cost += scenario.variables.values().map(|it| VARIABLE_COST + oddness(it)).sum::<usize>();
    for step in &scenario.steps {
        cost += STEP_COST + step.options.len() * OPTION_COST + step.operands.len() * OPERAND_COST;
        let values = step.options.iter().flat_map(|option| &option[1..]).chain(&step.operands);
        cost += values
            .filter(|it| !scenario.files.contains_key(*it))
            .map(|it| oddness(it))
            .sum::<usize>();
        // A file is the usual way, and says by its name what it holds.
        cost += if step.input.is_empty() { 0 } else { 2 * FILE_COST + of_content(&step.input) };
    }
    cost + run.output().map_or(0, |output| {
        usize::from(output.code != 0) * FAILURE_COST
            + usize::from(output.is_mute()) * MUTE_COST
            // A program that is given nothing to work on shows little of what it does.
            + usize::from(output.code == 0 && scenario.contents().next().is_none()) * 3 * FILE_COST
            // A reader should see which argument names what is written.
            + scenario.texts().filter(|it| output.files.contains_key(*it) && !scenario.files.contains_key(*it) && *it != OUTPUT_FILE).count() * FILE_COST
            + (output.stdout.len() / 100).min(OPTION_COST)
    })
}

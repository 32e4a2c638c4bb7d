//! Keeps the plainest scenario for each region, each option and each crash.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::cost;
use crate::Task;
use crate::lore::Lore;
use crate::program::{Crash, Program, Run, Trouble};
use crate::scenario::{Part, Scenario};

/// For a scenario with a part that its outcome does not depend on.
const IDLE_COST: usize = 300;

pub(crate) struct Kept {
    pub scenario: Scenario,
    pub run: Run,
    pub cost: usize,
    /// It gives the same without this.
    pub idle: Option<Part>,
}

impl Kept {
    /// Whether a test of it would show what each of its parts is for.
    pub fn is_telling(&self) -> bool {
        self.idle.is_none() && self.run.output().is_some_and(|it| !it.is_mute())
    }
}

pub(crate) struct Archive {
    pub by_region: Vec<Option<Arc<Kept>>>,
    /// Successes, by the words of a command and then the name of an option or nothing.
    pub by_option: BTreeMap<(Vec<String>, String), Arc<Kept>>,
    /// By their places, or else their messages.
    pub crashes: BTreeMap<String, (Crash, Scenario)>,
    wanted: Vec<bool>,
    forbidden: Vec<bool>,
    /// All that have run, each with the gist of its output.
    outputs: HashMap<Scenario, Option<u64>>,
}

impl Archive {
    pub fn new(program: &Program, task: &Task) -> Self {
        Self {
            by_region: vec![None; program.regions.len()],
            by_option: BTreeMap::new(),
            crashes: BTreeMap::new(),
            wanted: task.wanted.to_vec(),
            forbidden: task.forbidden.to_vec(),
            outputs: HashMap::new(),
        }
    }

    pub fn knows(&self, scenario: &Scenario) -> bool {
        self.outputs.contains_key(scenario)
    }

    /// Notes a run, and says whether it is worth an offer. Its contrasts should run before that.
    pub fn note(&mut self, lore: &Lore, scenario: &Scenario, run: &Run) -> bool {
        self.outputs.insert(scenario.clone(), run.output().map(|output| output.gist()));
        if !self.allows(run) {
            return false;
        }
        let price = cost(lore, scenario, run);
        if let Some(Trouble::Crashed(crash)) = &run.trouble {
            let key = crash.location.clone().unwrap_or(crash.message.clone());
            let known = self.crashes.entry(key).or_insert((crash.clone(), scenario.clone()));
            if price < cost(lore, &known.1, run) {
                *known = (crash.clone(), scenario.clone());
            }
        }
        let beats = |known: Option<&Arc<Kept>>| known.is_none_or(|known| price < known.cost);
        run.output().is_some()
            && run.outputs.iter().rev().skip(1).all(|earlier| earlier.code == 0)
            && (run.regions.iter().any(|it| beats(self.by_region[*it as usize].as_ref()))
                || options_shown(scenario, run).any(|key| beats(self.by_option.get(&key))))
    }

    /// Says whether it has reached a new region.
    pub fn offer(&mut self, lore: &Lore, scenario: Scenario, run: Run) -> bool {
        let mut contrasts = scenario.contrasts(run.succeeds()).into_iter();
        let idle = contrasts.find(|(_, it)| self.outputs.get(it) == self.outputs.get(&scenario));
        let cost = cost(lore, &scenario, &run) + IDLE_COST * usize::from(idle.is_some());
        let kept = Arc::new(Kept { scenario, run, cost, idle: idle.map(|(part, _)| part) });
        let mut is_new = false;
        for region in &kept.run.regions {
            let known = &mut self.by_region[*region as usize];
            is_new |= known.is_none();
            if known.as_ref().is_none_or(|known| cost < known.cost) {
                *known = Some(Arc::clone(&kept));
            }
        }
        for key in options_shown(&kept.scenario, &kept.run) {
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

fn options_shown<'a>(
    scenario: &'a Scenario,
    run: &Run,
) -> impl Iterator<Item = (Vec<String>, String)> + use<'a> {
    let step = scenario.last();
    let shows = run.succeeds() && !step.option_names().any(is_built_in);
    let names = step.option_names().chain([""]).filter(move |_| shows);
    names.map(|name| (step.command.clone(), name.to_owned()))
}

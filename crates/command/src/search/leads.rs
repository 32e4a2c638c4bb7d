//! The scenarios that are worth trying in turn: the usual ones, those that take up what a run has
//! stored or looked for, and those in which an idle part may come to matter.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::mutate::{MOST_STEPS, Mutator};
use super::values;
use crate::program::Run;
use crate::scenario::{CALLS, Entry, Part, Scenario, Step, stand_in_at};

/// So many of the likeliest samples open the search of each command.
const OPENING_SAMPLES: usize = 3;

/// How often one kind of scenario is varied so that it may show more.
const MOST_REVIVALS: usize = 40;

impl Mutator<'_> {
    /// Starts with the ways in which each command is most likely to be used.
    pub fn open(&mut self, usages: Vec<Step>) {
        let mut openings = Vec::new();
        for command in self.commands {
            let bare = Scenario::of(Step { command: command.words.clone(), ..Step::default() });
            let mut in_tree = bare.clone();
            values::plant(&mut in_tree, |_| true);
            openings.extend([bare.clone(), in_tree.clone()]);
            in_tree.last_mut().operands.push("docs".to_owned());
            openings.push(in_tree);
            for (attempt, sample) in self.lore.samples.iter().take(OPENING_SAMPLES).enumerate() {
                let (mut named, mut piped) = (bare.clone(), bare.clone());
                named.files.insert(sample.name.clone(), Entry::File(sample.content.clone()));
                piped.last_mut().input.clone_from(&sample.content);
                openings.push(self.completed(piped, command, attempt, false));
                openings.push(self.completed(named.clone(), command, attempt, true));
                named.last_mut().operands.push(sample.name.clone());
                openings.push(named);
            }
        }
        self.waiting.extend(openings.into_iter().chain(usages.into_iter().map(Scenario::of)));
    }

    pub(super) fn follow(&mut self, scenario: &Scenario, run: &Run) {
        let step = scenario.last();
        let title = format!("{:?} {:?}", step.command, Vec::from_iter(step.option_names()));
        for path in &run.missed {
            let is_wanted = stand_in_at(path).is_some() || step.operands.contains(path);
            if is_wanted
                && !scenario.files.contains_key(path)
                && self.is_due(format!("{title} {path}"), 1)
            {
                let mut other = scenario.clone();
                match stand_in_at(path) {
                    Some(_) => {
                        drop(other.files.insert(
                            path.clone(),
                            Entry::StandIn(values::USUAL_ANSWER.to_owned(), 0),
                        ))
                    }
                    None => self.add_file(&mut other, path),
                }
                // Chance makes up names without end, so only a few get their file at once.
                if self.is_due(title.clone(), 3) {
                    self.waiting.push_back(other);
                }
            }
        }
        let is_state = |path: &String| path != CALLS && step.arguments().all(|it| it != path);
        let stores = run.output().is_some_and(|it| it.code == 0 && it.files.keys().any(is_state));
        if stores && scenario.steps.len() == 1 && self.is_due(format!("{:?}", step.command), 2) {
            for command in self.commands {
                let mut next = scenario.clone();
                next.steps.push(Step { command: command.words.clone(), ..Step::default() });
                let completed = self.completed(next.clone(), command, 0, true);
                self.waiting.extend([next.clone(), completed]);
                next.last_mut().operands.clone_from(&step.operands);
                self.waiting.push_back(next);
            }
        }
    }

    /// A variation of a success that has an idle part, or that shows nothing.
    pub(super) fn enlivened(&mut self) -> Option<Scenario> {
        let title = |scenario: &Scenario| {
            format!("{:?} {:?} anew", scenario.last().command, Vec::from_iter(scenario.settings()))
        };
        let dull = self.kept.iter().filter(|it| {
            it.run.output().is_some_and(|own| own.code == 0 && (it.idle.is_some() || own.is_mute()))
                && self.followed.get(&title(&it.scenario)).is_none_or(|it| *it < MOST_REVIVALS)
        });
        let kept = (*Vec::from_iter(dull).choose(&mut self.random)?).clone();
        self.is_due(title(&kept.scenario), MOST_REVIVALS);
        let (mut scenario, command) = (kept.scenario.clone(), self.command_of(&kept.scenario));
        let (other, attempt) = (self.success_of(command)?, self.random.random_range(0..12));
        let has_stored = kept.run.outputs.iter().any(|it| !it.files.is_empty());
        match (self.random.random_range(0..9), &kept.idle) {
            (0..4, None) if has_stored && scenario.steps.len() < MOST_STEPS => {
                self.add_step(&mut scenario)
            }
            (0 | 1, Some(Part::Setting(name))) if let Some(option) = command.option(name) => {
                self.add_option(&mut scenario, option, attempt);
            }
            (0 | 1, _) => self.change_operand(&mut scenario, command, attempt),
            (2, _) => values::plant(&mut scenario, |_| true),
            (3, _) => self.change_content(&mut scenario, None),
            (4 | 5, _) => self.mix(&mut scenario, &other.scenario),
            // The same settings, on what another success had to work on.
            _ => {
                scenario = Scenario { variables: scenario.variables, ..other.scenario.clone() };
                for (path, entry) in &kept.scenario.files {
                    scenario.files.entry(path.clone()).or_insert(entry.clone());
                }
                scenario.last_mut().options.clone_from(&kept.scenario.last().options);
            }
        }
        Some(scenario)
    }

    /// Counts a lead, and says whether it had come up less often than this.
    fn is_due(&mut self, lead: String, most: usize) -> bool {
        let count = self.followed.entry(lead).or_default();
        *count += 1;
        *count <= most
    }
}

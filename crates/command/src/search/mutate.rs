//! Draws the next scenario: an option that is still untried, a way into a region that lies next to a
//! reached one, or any change to a scenario that has been kept.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::archive::{Archive, Kept, is_built_in};
use super::values::{self, Kind};
use crate::help::{Command, Parameter};
use crate::lore::{self, Line, Lore, Texts};
use crate::program::{Program, Run, Trouble, as_text};
use crate::scenario::{Entry, Scenario, Step, is_inside, name_of, stand_in_at};

/// An option gets this many values in turn, beyond those that its help names.
const FIRST_ATTEMPTS: usize = 3;

/// And up to so many, until one shows what it does.
const MOST_ATTEMPTS: usize = 8;

/// What has made the program wait this often is left alone.
const MOST_TIMEOUTS: u32 = 2;

pub(super) const MOST_STEPS: usize = 4;
const MOST_OPTIONS: usize = 4;

pub(super) struct Mutator<'a> {
    pub lore: &'a Lore,
    pub random: SmallRng,
    pub commands: &'a [Command],
    /// They go before any that is drawn.
    pub waiting: VecDeque<Scenario>,
    /// How often each lead has been followed.
    pub followed: BTreeMap<String, usize>,
    pub kept: Vec<Arc<Kept>>,
    program: &'a Program,
    texts: &'a Texts,
    /// The regions in the order of their places.
    order: Vec<usize>,
    /// Each unreached region, with the scenario that has come up to it.
    frontier: Vec<(usize, Arc<Kept>)>,
    /// By the positions of a command and of its option.
    attempts: BTreeMap<(usize, usize), usize>,
    /// By command and option: how many more runs have timed out than have ended.
    timeouts: BTreeMap<(Vec<String>, String), u32>,
}

impl<'a> Mutator<'a> {
    pub fn new(
        program: &'a Program,
        texts: &'a Texts,
        commands: &'a [Command],
        lore: &'a Lore,
        random: SmallRng,
    ) -> Self {
        let mut order = Vec::from_iter(0..program.regions.len());
        order.sort_by_key(|at| &program.regions[*at]);
        let (waiting, followed, kept, frontier, attempts, timeouts) = Default::default();
        Self {
            lore,
            random,
            commands,
            waiting,
            followed,
            kept,
            program,
            texts,
            order,
            frontier,
            attempts,
            timeouts,
        }
    }

    pub fn look_at(&mut self, archive: &Archive) {
        self.kept = archive.all();
        self.kept.retain(|kept| !kept.scenario.last().option_names().any(is_built_in));
        let regions = &self.program.regions;
        let step = |pair: &[usize]| {
            let (reached, next) = (archive.by_region[pair[0]].as_ref()?, pair[1]);
            let is_edge =
                archive.by_region[next].is_none() && regions[pair[0]].file == regions[next].file;
            is_edge.then(|| (next, Arc::clone(reached)))
        };
        self.frontier = self.order.windows(2).filter_map(step).collect();
    }

    pub fn note(&mut self, scenario: &Scenario, run: &Run) {
        let step = &scenario.steps[run.outputs.len().min(scenario.steps.len() - 1)];
        for key in suspects(scenario, step) {
            let count = self.timeouts.entry(key).or_default();
            match run.trouble {
                Some(Trouble::TimedOut) => *count += 1,
                None if run.succeeds() => *count = count.saturating_sub(1),
                _ => {}
            }
        }
        self.follow(scenario, run);
    }

    pub fn next(&mut self, archive: &Archive) -> Scenario {
        let mut drawn = std::iter::repeat_n((), 20).map(|()| {
            let mut scenario = match self.random.random_range(0..12) {
                _ if let Some(scenario) = self.waiting.pop_front() => scenario,
                0..6 if let Some(scenario) = self.with_untried_option(archive) => scenario,
                0..3 if let Some(scenario) = self.enlivened() => scenario,
                0..7 if let Some(scenario) = self.toward_frontier() => scenario,
                _ => self.any_change(),
            };
            // An option that takes a program takes all that follows for its arguments.
            let takes_the_rest = |it: &Vec<String>| Kind::named(name_of(it)) == Some(Kind::Program);
            scenario.last_mut().options.sort_by_key(takes_the_rest);
            let waits = |key| self.timeouts.get(&key).is_some_and(|it| *it >= MOST_TIMEOUTS);
            let is_fit = !suspects(&scenario, scenario.last()).into_iter().any(waits);
            is_fit.then_some(scenario)
        });
        drawn.find_map(|it| it).unwrap_or(Scenario::of(Step::default()))
    }

    /// With the options and the operands that the command needs, or with all its operands.
    pub fn completed(
        &mut self,
        mut scenario: Scenario,
        command: &Command,
        attempt: usize,
        is_full: bool,
    ) -> Scenario {
        for option in command.options.iter().filter(|it| it.is_required) {
            self.add_option(&mut scenario, option, attempt);
        }
        for operand in command.operands.iter().filter(|it| it.is_required || is_full) {
            let unused = scenario.files.keys().find(|it| !scenario.last().operands.contains(it));
            let value = match unused.filter(|_| Kind::of(operand, 0) == Kind::Input) {
                Some(file) => file.clone(),
                None => self.value(&mut scenario, operand, 0, attempt),
            };
            scenario.last_mut().operands.push(value);
        }
        scenario
    }

    fn with_untried_option(&mut self, archive: &Archive) -> Option<Scenario> {
        let options = self.commands.iter().enumerate().flat_map(|(at, command)| {
            command
                .options
                .iter()
                .enumerate()
                .map(move |(own, option)| ((at, own), command, option))
        });
        let attempts = |key: &(usize, usize)| self.attempts.get(key).copied().unwrap_or(0);
        let is_due = |(key, command, option): &(_, &Command, &Parameter)| {
            let best = archive.by_option.get(&(command.words.clone(), option.name.clone()));
            let most =
                if best.is_some_and(|it| it.is_telling()) { FIRST_ATTEMPTS } else { MOST_ATTEMPTS };
            attempts(key) < option.choices.len() + option.examples.len() + most
                && !is_built_in(&option.name)
        };
        let (key, command, option) = options.filter(is_due).min_by_key(|it| attempts(&it.0))?;
        let attempt = attempts(&key);
        self.attempts.insert(key, attempt + 1);
        // A switch is tried on other scenarios, where an option is tried with other values.
        let plainest = archive.by_option.get(&(command.words.clone(), String::new())).cloned();
        let is_varied =
            attempt > 0 && (option.placeholders.is_empty() || self.random.random_ratio(1, 4));
        let base = is_varied.then(|| self.success_of(command)).flatten().or(plainest);
        let mut scenario = base.map_or_else(|| self.fresh(command), |it| it.scenario.clone());
        // What walks through folders needs some files to choose from.
        if scenario.files.keys().any(|path| scenario.texts().all(|it| it != path)) && attempt > 0 {
            values::plant(&mut scenario, |_| true);
        }
        self.add_option(&mut scenario, option, attempt);
        Some(scenario)
    }

    pub fn success_of(&mut self, command: &Command) -> Option<Arc<Kept>> {
        let is_one =
            |it: &&Arc<Kept>| it.run.succeeds() && it.scenario.last().command == command.words;
        self.kept.iter().filter(is_one).choose(&mut self.random).cloned()
    }

    fn fresh(&mut self, command: &Command) -> Scenario {
        let mut scenario = Scenario::of(Step { command: command.words.clone(), ..Step::default() });
        let (sample, is_full) = (self.sample(), self.random.random());
        match is_full {
            true => drop(scenario.files.insert(sample.name, Entry::File(sample.content))),
            false => scenario.last_mut().input = sample.content,
        }
        let attempt = self.random.random_range(0..8);
        self.completed(scenario, command, attempt, is_full)
    }

    /// Puts into a scenario what the code names just before a region that it did not enter.
    fn toward_frontier(&mut self) -> Option<Scenario> {
        let (region, kept) = self.frontier.choose(&mut self.random)?.clone();
        let lines = Vec::from_iter(self.texts.before(&self.program.regions[region]));
        let mut scenario = kept.scenario.clone();
        let is_named = |option: &&Parameter| {
            let name = lore::folded(&option.name);
            let names_it = |line: &&Line| line.names.iter().any(|it| it.contains(&name));
            name.len() > 2 && lines.iter().any(names_it)
        };
        let named =
            self.command_of(&scenario).options.iter().filter(is_named).choose(&mut self.random);
        let literal = lines.iter().flat_map(|line| &line.literals).choose(&mut self.random);
        match (named, literal) {
            (Some(option), _) if literal.is_none() || self.random.random() => {
                let attempt = self.random.random_range(0..12);
                self.add_option(&mut scenario, option, attempt);
            }
            (_, Some(literal)) => self.use_literal(&mut scenario, literal),
            _ => self.change(&mut scenario, &kept.run),
        }
        Some(scenario)
    }

    fn use_literal(&mut self, scenario: &mut Scenario, literal: &str) {
        let choice = self.random.random_range(0..8);
        // Go's parser takes two dashes where its help shows one.
        let spellings = [Some(literal), literal.strip_prefix('-').filter(|it| it.starts_with('-'))];
        let command = self.command_of(scenario);
        if let Some(option) = spellings.into_iter().flatten().find_map(|it| command.option(it)) {
            self.add_option(scenario, option, choice);
        } else if lore::is_option(literal) && choice > 0 {
            let value = (choice > 4).then(|| self.word(scenario));
            scenario
                .last_mut()
                .options
                .push([literal.to_owned()].into_iter().chain(value).collect());
        } else if lore::is_variable(literal) && choice > 1 {
            let value = if choice > 4 { "1".to_owned() } else { self.word(scenario) };
            scenario.variables.insert(literal.to_owned(), value);
        } else if lore::is_file(literal) && choice > 1 {
            self.add_file(scenario, literal);
        } else if !lore::is_value(literal) || choice == 0 {
            self.change_content(scenario, Some(literal).filter(|it| it.len() < 80));
        } else if choice == 1 {
            let operands = &mut scenario.last_mut().operands;
            operands.insert(self.random.random_range(..=operands.len()), literal.to_owned());
        } else {
            let Scenario { steps, variables, .. } = scenario;
            let values = steps.iter_mut().flat_map(Step::values_mut).chain(variables.values_mut());
            let Some(value) = values.choose(&mut self.random) else {
                return scenario.last_mut().operands.push(literal.to_owned());
            };
            // It may be a unit or a sign.
            *value = match choice {
                2 => format!("{}{literal}", value.trim_end_matches(char::is_alphabetic)),
                3 => format!("{literal}{value}"),
                _ => literal.to_owned(),
            };
        }
    }

    fn any_change(&mut self) -> Scenario {
        let drawn = self.kept.choose_multiple(&mut self.random, 2);
        let kept = drawn.max_by_key(|it| it.run.succeeds()).cloned();
        let Some(kept) = kept.filter(|_| self.random.random_ratio(15, 16)) else {
            let command = &self.commands[self.random.random_range(..self.commands.len())];
            return self.fresh(command);
        };
        let mut scenario = kept.scenario.clone();
        for _ in 0..[1, 1, 1, 2, 2, 3][self.random.random_range(..6_usize)] {
            self.change(&mut scenario, &kept.run);
        }
        scenario
    }

    /// `run` is what the scenario gave before any change.
    fn change(&mut self, scenario: &mut Scenario, run: &Run) {
        let (command, attempt) = (self.command_of(scenario), self.random.random_range(0..16));
        let other = self.kept.choose(&mut self.random).cloned();
        let has_written = run.succeeds() && run.outputs.iter().any(|it| !it.files.is_empty());
        match self.random.random_range(0..24) {
            0..8 if has_written && scenario.steps.len() < MOST_STEPS => self.add_step(scenario),
            0..4 if let Some(option) = command.options.choose(&mut self.random) => {
                self.add_option(scenario, option, attempt);
            }
            4..8 if let Some(other) = self.success_of(command) => {
                self.mix(scenario, &other.scenario)
            }
            8..11 if let Some(given) = scenario.last().options.choose(&mut self.random) => {
                let option = command.options.iter().find(|it| it.name == name_of(given));
                option.inspect(|option| self.add_option(scenario, option, attempt + 2));
            }
            11..14 => self.change_operand(scenario, command, attempt),
            14..16 if let Some(missed) = run.missed.choose(&mut self.random) => {
                self.add_file(scenario, missed);
            }
            16 if let Some(name) = self.lore.variables.choose(&mut self.random) => {
                let value = if attempt < 6 { "1".to_owned() } else { self.word(scenario) };
                scenario.variables.insert(name.clone(), value);
            }
            17 => {
                let lists = [&self.lore.options, &self.lore.files, &self.lore.words];
                let literal = lists[attempt % lists.len()].choose(&mut self.random);
                literal.inspect(|literal| self.use_literal(scenario, literal));
            }
            18 => self.add_entry(scenario, attempt),
            19 if let Some(other) = other => scenario.files.extend(other.scenario.files.clone()),
            20 if let Some(at) = (0..scenario.last().options.len()).choose(&mut self.random) => {
                scenario.last_mut().options.remove(at);
            }
            _ => self.change_content(scenario, None),
        }
    }

    pub fn add_option(&mut self, scenario: &mut Scenario, option: &Parameter, attempt: usize) {
        let mut words = vec![option.name.clone()];
        for position in 0..option.placeholders.len() {
            let value = self.value(scenario, option, position, attempt);
            // A parser would take a value with a dash for another option.
            match option.is_joined || value.starts_with('-') && option.placeholders.len() == 1 {
                true => words[0] += &format!("={value}"),
                false => words.push(value),
            }
        }
        let is_repeated = self.random.random_ratio(1, 12);
        let options = &mut scenario.last_mut().options;
        options.retain(|given| is_repeated || name_of(given) != option.name);
        options.drain(..(options.len() + 1).saturating_sub(MOST_OPTIONS));
        options.push(words);
    }

    /// Takes over an option of another scenario, with its variables and the files that it may name.
    pub fn mix(&mut self, scenario: &mut Scenario, other: &Scenario) {
        let given = BTreeSet::from_iter(scenario.last().option_names().map(str::to_owned));
        let options = other.last().options.iter().filter(|it| !given.contains(name_of(it)));
        let option = options.choose(&mut self.random).filter(|_| given.len() < MOST_OPTIONS);
        scenario.last_mut().options.extend(option.cloned());
        scenario.variables.extend(other.variables.clone());
        let is_needed = |path: &String| !other.last().operands.contains(path);
        for (path, entry) in other.files.iter().filter(|(path, _)| is_needed(path)) {
            scenario.files.entry(path.clone()).or_insert(entry.clone());
        }
    }

    /// Goes on with another run, which may show what the earlier ones have stored.
    pub fn add_step(&mut self, scenario: &mut Scenario) {
        let command = &self.commands[self.random.random_range(..self.commands.len())];
        let known = self.kept.iter().filter(|it| it.scenario.last().command == command.words);
        let next = match known.choose(&mut self.random).cloned().filter(|_| self.random.random()) {
            Some(kept) => kept.scenario.clone(),
            None => self.fresh(command),
        };
        let mut step = next.last().clone();
        match self.random.random_range(0..3) {
            0 => step.operands.clone_from(&scenario.last().operands),
            _ => next
                .files
                .into_iter()
                .for_each(|(path, it)| _ = scenario.files.entry(path).or_insert(it)),
        }
        scenario.steps.push(step);
    }

    pub fn change_operand(&mut self, scenario: &mut Scenario, command: &Command, attempt: usize) {
        let at = self.random.random_range(..=scenario.last().operands.len());
        let unknown =
            Parameter { placeholders: vec![self.pick(&["file", "word"])], ..Parameter::default() };
        let operand = command.operands.get(at).or(command.operands.last()).unwrap_or(&unknown);
        let value = self.value(scenario, operand, 0, attempt + 2);
        let operands = &mut scenario.last_mut().operands;
        match operands.get_mut(at) {
            Some(_) if attempt < 2 => drop(operands.remove(at)),
            Some(operand) => *operand = value,
            None => operands.push(value),
        }
    }

    pub fn add_file(&mut self, scenario: &mut Scenario, path: &str) {
        if stand_in_at(path).is_some() {
            let output = if self.random.random() { Vec::new() } else { self.sample().content };
            let output = as_text(&output).unwrap_or_default().to_owned();
            let code = u8::from(self.random.random_ratio(1, 4));
            return drop(scenario.files.insert(path.to_owned(), Entry::StandIn(output, code)));
        }
        let is_folder = self.random.random_ratio(if path.contains('.') { 1 } else { 3 }, 5);
        let entry =
            if is_folder { Entry::Folder } else { Entry::File(self.content_for(path, scenario)) };
        scenario.files.extend(is_inside(path).then(|| (path.to_owned(), entry)));
    }

    fn add_entry(&mut self, scenario: &mut Scenario, attempt: usize) {
        let target = scenario.files.keys().choose(&mut self.random).cloned();
        match (attempt % 4, target) {
            (0, Some(target)) => {
                drop(scenario.files.insert("link".to_owned(), Entry::Link(target)))
            }
            (1, _) => {
                drop(scenario.files.insert("link".to_owned(), Entry::Link("gone".to_owned())))
            }
            _ => values::plant(scenario, |_| true),
        }
    }

    pub fn change_content(&mut self, scenario: &mut Scenario, hint: Option<&str>) {
        let stand_ins = scenario.files.values_mut().filter(|it| matches!(it, Entry::StandIn(..)));
        if let Some(Entry::StandIn(output, code)) = stand_ins.choose(&mut self.random) {
            let changed = self.changed(output.as_bytes(), hint);
            match hint.and_then(|it| it.parse().ok()) {
                Some(other) => *code = other,
                None => as_text(&changed).unwrap_or_default().clone_into(output),
            }
            return;
        }
        match scenario.contents_mut().choose(&mut self.random) {
            Some(content) => *content = self.changed(content, hint),
            None => scenario.last_mut().input = self.sample().content,
        }
    }

    pub fn command_of(&self, scenario: &Scenario) -> &'a Command {
        let own = self.commands.iter().find(|it| it.words == scenario.last().command);
        own.unwrap_or(&self.commands[0])
    }
}

/// What may have made a step wait: a stand-in under its first option, or else its command or any option.
fn suspects(scenario: &Scenario, step: &Step) -> Vec<(Vec<String>, String)> {
    let names = match scenario.stand_ins().next() {
        Some(name) => vec![format!("{name} {}", step.option_names().next().unwrap_or_default())],
        None => step.option_names().chain([""]).map(str::to_owned).collect(),
    };
    names.into_iter().map(|name| (step.command.clone(), name)).collect()
}

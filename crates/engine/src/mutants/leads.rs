//! The programs from which the hunt for one mutant goes on.

use std::sync::Arc;

use rand::Rng;
use testwright_model::{Program, Touch};

use crate::Random;

/// Programs kept for each goal of a mutant. The first few are the cheapest, and stay.
const MOST_LEADS: usize = 32;
const LASTING_LEADS: usize = 8;

/// One in this many programs that are nothing new still takes the place of a lead.
const TURNOVER: u32 = 64;

/// How many new leads may wait to be run under the mutant.
const MOST_UNTRIED: usize = 96;

#[derive(Default)]
pub struct Leads {
    reaching: Vec<Arc<Program>>,
    infecting: Vec<Arc<Program>>,
    untried: Vec<Arc<Program>>,
    /// What the infecting programs have reached. An infection that dies on all the ways through the
    /// code so far may show on a new one.
    company: Reached,
    /// What the mutant has cost, in respawns.
    pub waste: u64,
}

/// A bit for each mutant. They stand in for regions, which their build does not count.
#[derive(Default)]
pub struct Reached(Vec<u64>);

impl Leads {
    /// Considers a program that comes to the mutant, and to all that is `reached`.
    pub fn offer(
        &mut self,
        program: &Arc<Program>,
        infects: bool,
        reached: &Reached,
        random: &mut Random,
    ) {
        let is_new = infects && self.company.absorb(reached);
        let leads = if infects { &mut self.infecting } else { &mut self.reaching };
        if leads.len() < if infects && !is_new { LASTING_LEADS } else { MOST_LEADS } {
            leads.push(Arc::clone(program));
        } else if leads.len() > LASTING_LEADS && (is_new || random.random_ratio(1, TURNOVER)) {
            let replaced = random.random_range(LASTING_LEADS..leads.len());
            leads[replaced] = Arc::clone(program);
        }
        if is_new && self.untried.len() < MOST_UNTRIED {
            self.untried.push(Arc::clone(program));
        }
    }

    pub fn have_infected(&self) -> bool {
        !self.infecting.is_empty()
    }

    /// Those that have come closest to a kill.
    pub fn parents(&self) -> &[Arc<Program>] {
        if self.have_infected() { &self.infecting } else { &self.reaching }
    }

    pub fn take_untried(&mut self) -> impl Iterator<Item = Program> {
        self.untried.drain(..).map(Arc::unwrap_or_clone)
    }
}

impl Reached {
    /// The touches are sorted.
    pub fn by(touches: &[Touch]) -> Self {
        let mut words = vec![0; touches.last().map_or(0, |last| last.mutant.index() / 64 + 1)];
        for touch in touches {
            words[touch.mutant.index() / 64] |= 1 << (touch.mutant.index() % 64);
        }
        Self(words)
    }

    /// Returns whether that added any.
    fn absorb(&mut self, other: &Self) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let mut added = 0;
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            added |= other & !*own;
            *own |= other;
        }
        added != 0
    }
}

//! Programs that ended badly: the best example of each kind, and a brake on what they cost.

use std::collections::BTreeMap;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};
use testwright_model::{Api, Arg, End, FunctionId, Outcome, Program, RegionId, Value};

use crate::runner::respawns;

/// What each function may waste before it is held back, in respawns.
const FREE_WASTE: u64 = 6;

/// Beyond that, all mishaps together get one part in this many of the search.
const WASTE_SHARE: u64 = 8;

/// A mishap that a process survives costs no more executions than this, however slow a restart is.
const MOST_FOR_A_RESPAWN: u64 = 1_000;
/// A function that is denied after so many different starts is denied after any.
const MOST_ACCOUNTS: usize = 5;

/// A number from here on is an absurd size, and the usual cause of a hang or of exhausted memory.
const HUGE: u128 = 1 << 16;

/// A program whose last call, or a destructor after it, ended badly.
#[derive(Clone)]
pub struct Mishap {
    pub program: Program,
    pub end: End,
    pub regions: Vec<RegionId>,
    cost: u32,
}

pub struct Mishaps {
    /// A respawn of the harness takes about as long as this many executions.
    respawn: u64,
    /// The same for a process that has had to end.
    restart: u64,
    /// The cheapest for each function and site.
    examples: BTreeMap<(FunctionId, String), Mishap>,
    /// Executions' worth of time lost, by the function to blame.
    waste: FxHashMap<(FunctionId, Circumstance), u64>,
    /// The regions that these programs ran.
    reached: FxHashSet<RegionId>,
    pub unconfirmed_hangs: bool,
}

/// When a function is held back.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Circumstance {
    Always,
    WithHugeNumber,
    /// A call that is denied on a made-up path may be allowed in a folder of the program's own.
    After(FunctionId),
}

impl Mishap {
    pub fn new(api: &Api, program: &Program, outcome: Outcome) -> Self {
        let culprit = outcome.calls.len().min(program.calls.len() - 1);
        let program = Program { calls: program.calls[..=culprit].to_vec() };
        Self { cost: program.cost(api), program, end: outcome.end, regions: outcome.regions }
    }

    pub fn function(&self) -> FunctionId {
        self.program.calls[self.program.calls.len() - 1].function
    }

    pub fn has_huge_number(&self) -> bool {
        has_huge_number(&self.program)
    }

    /// Whether an outcome shows this same trouble.
    pub fn recurs_in(&self, outcome: &Outcome) -> bool {
        discriminant(&self.end) == discriminant(&outcome.end)
            && site(&self.end) == site(&outcome.end)
    }
}

impl Mishaps {
    pub fn new(restart: u64) -> Self {
        let (examples, waste, reached) = Default::default();
        let respawn = restart.min(MOST_FOR_A_RESPAWN);
        Self { respawn, restart, examples, waste, reached, unconfirmed_hangs: false }
    }

    pub fn examples(&self) -> impl Iterator<Item = &Mishap> {
        self.examples.values()
    }

    pub fn record(&mut self, mishap: Mishap) {
        let waste = match mishap.end {
            End::Mismatched => self.respawn,
            End::OutOfMemory => self.restart,
            ref end => respawns(end) * self.respawn,
        };
        if waste > 0 {
            let (function, first) = (mishap.function(), mishap.program.calls[0].function);
            let accounts = self.waste.keys().filter(|(own, _)| *own == function).count();
            let circumstance = match mishap.end {
                _ if has_huge_number(&mishap.program) => Circumstance::WithHugeNumber,
                End::Denied { .. } if first != function && accounts < MOST_ACCOUNTS => {
                    Circumstance::After(first)
                }
                _ => Circumstance::Always,
            };
            *self.waste.entry((function, circumstance)).or_default() += waste;
        }
        self.keep(mishap);
    }

    pub fn merge(&mut self, other: Mishaps) {
        for mishap in other.examples.into_values() {
            self.keep(mishap);
        }
    }

    /// Whether the program is worth its risk after this many executions.
    pub fn allows(&self, program: &Program, executions: u64) -> bool {
        if self.waste.is_empty() {
            return true;
        }
        let allowance =
            FREE_WASTE * self.respawn + executions / (WASTE_SHARE * self.waste.len() as u64);
        let overdrawn = |account| self.waste.get(&account).is_some_and(|waste| *waste > allowance);
        !program.calls.iter().any(|call| {
            overdrawn((call.function, Circumstance::Always))
                || overdrawn((call.function, Circumstance::After(program.calls[0].function)))
                || overdrawn((call.function, Circumstance::WithHugeNumber))
                    && has_huge_number(program)
        })
    }

    /// Whether a call of the function has ever cost a wait for the wall-clock limit.
    pub fn has_stalled(&self, function: FunctionId) -> bool {
        self.examples.contains_key(&(function, site(&End::Hung { waited: true }).to_owned()))
    }

    pub fn has_reached(&self, region: RegionId) -> bool {
        self.reached.contains(&region)
    }

    /// As [`record`](Self::record), without holding its function back.
    pub fn keep(&mut self, mishap: Mishap) {
        self.reached.extend(&mishap.regions);
        self.unconfirmed_hangs |= mishap.end == End::Hung { waited: false };
        let key = (mishap.function(), site(&mishap.end).to_owned());
        let old_cost = self.examples.get(&key).map(|old| old.cost);
        if old_cost.is_none_or(|old| mishap.cost < old) {
            self.examples.insert(key, mishap);
        }
    }
}

fn has_huge_number(program: &Program) -> bool {
    fn is_huge(value: &Value) -> bool {
        match value {
            Value::Signed(number) => number.unsigned_abs() >= HUGE,
            Value::Unsigned(number) => *number >= HUGE,
            _ => value.parts().iter().any(is_huge),
        }
    }
    program.calls.iter().flat_map(|call| &call.args).filter_map(Arg::literal).any(is_huge)
}

fn site(end: &End) -> &str {
    match end {
        End::Panicked(panic) => &panic.origin,
        End::Aborted { .. } => "abort",
        End::Hung { waited: true } => "stall",
        End::Hung { waited: false } => "loop",
        End::OutOfMemory => "memory",
        End::Denied { .. } => "denial",
        End::Completed | End::Stopped | End::Mismatched => "",
    }
}

//! Divides one package's budget among its subjects, and between search and verification.

use std::time::Duration;

use testwright_engine::Budget;

use crate::Settings;

/// Verification runs each test several times in processes of its own.
const VERIFICATION_SHARE: f64 = 0.12;
const LEAST_VERIFICATION: Duration = Duration::from_secs(1);

/// What is left of a package's budget.
pub(crate) struct Allowance {
    left: Budget,
    /// The total weight of the subjects that have not had their turn.
    waiting: usize,
}

impl Allowance {
    pub(crate) fn new(settings: &Settings, total_weight: usize) -> Self {
        let left = match settings.executions {
            Some(executions) => Budget::Executions(executions.get()),
            None => Budget::Time(settings.time_or_default()),
        };
        Self { left, waiting: total_weight }
    }

    /// The engine's budget for the next subject. What earlier ones left unspent goes to later ones.
    pub(crate) fn share(&mut self, weight: usize) -> Budget {
        let fraction = weight as f64 / self.waiting.max(1) as f64;
        self.waiting -= weight;
        match self.left {
            Budget::Executions(left) => {
                Budget::Executions(((left as f64 * fraction) as u64).max(1))
            }
            Budget::Time(left) => {
                let time = left.mul_f64(fraction);
                let reserve =
                    time.mul_f64(VERIFICATION_SHARE).max(LEAST_VERIFICATION.min(time / 3));
                Budget::Time(time - reserve)
            }
        }
    }

    pub(crate) fn spend(&mut self, time: Duration, executions: u64) {
        self.left = match self.left {
            Budget::Time(left) => Budget::Time(left.saturating_sub(time)),
            Budget::Executions(left) => Budget::Executions(left.saturating_sub(executions)),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserves_verification_and_passes_on_what_is_unspent() {
        let settings = Settings { time: "100s".parse().ok(), ..Settings::default() };
        let mut allowance = Allowance::new(&settings, 4);
        let seconds = |budget| match budget {
            Budget::Time(time) => time.as_secs_f64().round(),
            Budget::Executions(_) => panic!("the budget is one of time"),
        };
        assert_eq!(seconds(allowance.share(1)), 22.0);
        allowance.spend(Duration::from_secs(10), 0);
        assert_eq!(seconds(allowance.share(3)), 79.0);
    }
}

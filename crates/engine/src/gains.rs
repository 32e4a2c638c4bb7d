//! Tells when work that could go on for ever has stopped paying.
//!
//! Each doubling of the effort gains about as much as the one before it, or less. So what the latter half of the
//! work has gained is a generous guess of what as much work again would.

/// How a total has grown with the effort. Both are in any unit, and only ever grow.
#[derive(Default)]
pub struct Gains(Vec<(u64, usize)>);

impl Gains {
    pub fn note(&mut self, effort: u64, total: usize) {
        if total > self.total() {
            self.0.push((effort, total));
        }
    }

    pub fn total(&self) -> usize {
        self.total_at(u64::MAX)
    }

    /// What the latter half of this effort has gained.
    pub fn recent(&self, effort: u64) -> usize {
        self.total_at(effort) - self.total_at(effort / 2)
    }

    /// How much of this effort has come after the last gain.
    pub fn idle(&self, effort: u64) -> u64 {
        effort - self.0.last().map_or(0, |(effort, _)| *effort)
    }

    fn total_at(&self, effort: u64) -> usize {
        let earlier = &self.0[..self.0.partition_point(|(at, _)| *at <= effort)];
        earlier.last().map_or(0, |(_, total)| *total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_is_recent_until_the_effort_has_doubled() {
        let mut gains = Gains::default();
        for (effort, total) in [(1, 50), (10, 57), (12, 57), (16, 58)] {
            gains.note(effort, total);
        }
        assert_eq!([16, 19, 20, 31, 32].map(|effort| gains.recent(effort)), [8, 8, 1, 1, 0]);
        assert_eq!(gains.idle(20), 4);
    }
}

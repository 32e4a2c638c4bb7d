//! Finds, in a call graph, the replaced callees that lie nearest to each function.

use std::collections::{BTreeMap, BTreeSet};

use testwright_model::mock::Reached;

/// A graph in which some nodes are replaced.
pub struct Callees {
    /// For each node, those that it calls and in how many places.
    calls: Vec<Vec<(usize, u32)>>,
    /// The position of each replaced node among the replacements.
    positions: BTreeMap<usize, usize>,
    most_sites: u32,
}

impl Callees {
    /// `replaced` has the node of each replacement.
    pub fn new(
        calls: Vec<Vec<(usize, u32)>>,
        replaced: impl Iterator<Item = usize>,
        most_sites: u32,
    ) -> Self {
        Self { calls, positions: replaced.zip(0..).collect(), most_sites }
    }

    /// The first replacement on each path from the node.
    pub fn below(&self, start: usize) -> Vec<Reached> {
        let mut sites: BTreeMap<usize, u32> = BTreeMap::new();
        let (mut seen, mut waiting) = (BTreeSet::from([start]), vec![(start, 1u32)]);
        while let Some((node, times)) = waiting.pop() {
            for &(callee, count) in self.calls[node].iter().filter(|(it, _)| *it != start) {
                let times = times.saturating_mul(count);
                if let Some(position) = self.positions.get(&callee) {
                    let sum = sites.entry(*position).or_default();
                    *sum = sum.saturating_add(times).min(self.most_sites);
                } else if seen.insert(callee) {
                    waiting.push((callee, times));
                }
            }
        }
        sites.into_iter().map(|(replacement, sites)| Reached { replacement, sites }).collect()
    }

    /// The same for each item that has any. An item may have several nodes.
    pub fn nearest<Item: Ord + Copy>(
        &self,
        nodes: impl Iterator<Item = (usize, Item)>,
    ) -> BTreeMap<Item, Vec<Reached>> {
        let mut nearest: BTreeMap<_, Vec<Reached>> = BTreeMap::new();
        for (node, item) in nodes {
            for reached in self.below(node) {
                let known = nearest.entry(item).or_default();
                if known.iter().all(|other| other.replacement != reached.replacement) {
                    known.push(reached);
                }
            }
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_ends_at_its_first_replacement_and_multiplies_its_sites() {
        let calls = vec![vec![(1, 2), (2, 1)], vec![(0, 1), (2, 3)], vec![(2, 1), (3, 1)], vec![]];
        let graph = |most_sites| Callees::new(calls.clone(), [3, 2].into_iter(), most_sites);
        let reached = |replacement, sites| vec![Reached { replacement, sites }];
        let nearest = graph(99).nearest([(0, 'a'), (1, 'a'), (2, 'b'), (3, 'c')].into_iter());
        assert_eq!(nearest, [('a', reached(1, 7)), ('b', reached(0, 1))].into());
        assert_eq!(graph(4).below(0), reached(1, 4));
    }
}

//! Flattens LLVM's counter expressions into weighted sums of a function's counters.

use std::collections::BTreeMap;

use llvm_profparser::{Counter, CounterType, ExprKind, Expression};

/// How often a region ran: pairs of a counter's position and its weight, by position.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum(pub Vec<(u32, i32)>);

impl Sum {
    /// Counters that the optimiser removed count as zero.
    pub fn evaluate(&self, counters: &[u64]) -> i64 {
        self.0.iter().fold(0, |total: i64, (position, weight)| {
            let count = counters.get(*position as usize).copied().unwrap_or(0);
            total.wrapping_add((count as i64).wrapping_mul(i64::from(*weight)))
        })
    }
}

pub(super) struct Expander<'a> {
    expressions: &'a [Expression],
    known: BTreeMap<u64, Sum>,
}

impl<'a> Expander<'a> {
    pub(super) fn new(expressions: &'a [Expression]) -> Self {
        Self { expressions, known: BTreeMap::new() }
    }

    /// A long `match` nests its expressions thousands deep, so this does not recurse.
    pub(super) fn expand(&mut self, counter: Counter) -> Sum {
        let mut weights: BTreeMap<u32, i32> = BTreeMap::new();
        let mut pending = vec![(counter, 1)];
        while let Some((counter, sign)) = pending.pop() {
            match (counter.kind, self.known.get(&counter.id)) {
                (CounterType::Zero, _) => {}
                (CounterType::ProfileInstrumentation, _) => {
                    *weights.entry(counter.id as u32).or_default() += sign;
                }
                (CounterType::Expression(_), Some(sum)) => {
                    for (position, weight) in &sum.0 {
                        *weights.entry(*position).or_default() += sign * weight;
                    }
                }
                (CounterType::Expression(kind), None) => {
                    let Expression { lhs, rhs, .. } = self.expressions[counter.id as usize];
                    let right_sign = if kind == ExprKind::Add { sign } else { -sign };
                    pending.extend([(lhs, sign), (rhs, right_sign)]);
                }
            }
        }
        let sum = Sum(weights.into_iter().filter(|(_, weight)| *weight != 0).collect());
        if counter.is_expression() {
            self.known.insert(counter.id, sum.clone());
        }
        sum
    }
}

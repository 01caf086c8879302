//! Proposes a good corner of a box, and an input on which to split it. No bound depends on either.

use super::chance::Chances;
use super::decisions::NodeTable;
use crate::query::Side;
use crate::runtime::checkpoint;

/// A corner, reached by going down from the root and giving each input the end that its nodes
/// favour on balance.
#[derive(Debug, Clone)]
pub(super) struct Descent {
    pub ends: Vec<Side>,
    /// About the probability of each outcome at the corner.
    pub outcomes: Vec<f64>,
    /// The input whose nodes lose most by having to agree.
    pub disputed: Option<usize>,
}

impl Descent {
    /// Each node favours the branch with the lesser of the `values`. `reach` is scratch space.
    pub fn new(
        decisions: &NodeTable,
        chances: &[Chances],
        values: &[f64],
        reach: &mut Vec<f64>,
    ) -> Self {
        reach.clear();
        reach.resize(values.len(), 0.0);
        reach[decisions.root] = 1.0;
        let mut ends = vec![Side::Lower; chances.len()];
        let (mut disputed, mut greatest_loss) = (None, 0.0);
        for (input, chances) in chances.iter().enumerate().rev() {
            let level = decisions.level(input);
            checkpoint(level.len());
            let (below, own) = reach.split_at_mut(level.start);
            let nodes = || decisions.nodes[level.clone()].iter().zip(&*own);
            if chances.is_wide() {
                let (mut rise, mut fall) = (0.0, 0.0);
                for (node, reach) in nodes() {
                    let slope = reach * (values[node.high as usize] - values[node.low as usize]);
                    rise += slope.max(0.0);
                    fall -= slope.min(0.0);
                }
                if fall > rise {
                    ends[input] = Side::Upper;
                }
                let loss = chances.high.above(chances.low) * f64::min(rise, fall);
                if loss > greatest_loss {
                    (disputed, greatest_loss) = (Some(input), loss);
                }
            }
            let end = chances.end(ends[input]);
            for (node, reach) in nodes() {
                below[node.high as usize] += reach * end.yes;
                below[node.low as usize] += reach * end.no;
            }
        }
        Self { ends, outcomes: reach[..decisions.outcomes()].to_vec(), disputed }
    }

    /// About the mean payoff at the corner.
    pub fn mean(&self, payoffs: &[f64]) -> f64 {
        payoffs.iter().zip(&self.outcomes).map(|(payoff, chance)| payoff * chance).sum()
    }
}

//! Bounds what can be gained by leaving a corner, by Lemma "Deviations".
//!
//! Letting each node choose its end is a poor bound where an input does both good and harm. This
//! one weighs the two against each other first, but takes a pass for each input.

use super::chance::{Chances, corner};
use super::decisions::NodeTable;
use crate::numeric::Enclosure;
use crate::query::Side;

/// A lower bound on the mean payoff over a box, from its corner at `ends`, and the input that takes
/// the most from it. There is none unless it is above `to_beat`.
pub(super) fn bound_from_corner(
    decisions: &NodeTable,
    payoffs: &[f64],
    chances: &[Chances],
    ends: &[Side],
    to_beat: f64,
) -> Option<(f64, Option<usize>)> {
    let corner = corner(chances, ends);
    let negated: Vec<f64> = payoffs.iter().map(|payoff| -payoff).collect();
    let (mut lows, mut negated_highs) = (Vec::new(), Vec::new());
    let mut bound = Enclosure::point(decisions.least(payoffs, &corner, &mut lows));
    decisions.least(&negated, &corner, &mut negated_highs);
    let mut slopes = vec![0.0; lows.len()];
    let (mut worst, mut greatest_gain) = (None, 0.0);
    // A pass from a higher input is shorter, so those come first.
    for (input, range) in chances.iter().enumerate().rev().filter(|(_, range)| range.is_wide()) {
        let level = decisions.level(input);
        slopes[..level.start].fill(0.0);
        for (slope, node) in slopes[level.clone()].iter_mut().zip(&decisions.nodes[level]) {
            let [to, from] = match ends[input] {
                Side::Lower => [node.high, node.low],
                Side::Upper => [node.low, node.high],
            };
            let (to, from) = (lows[to as usize], negated_highs[from as usize]);
            *slope = (Enclosure::point(to) + Enclosure::point(from)).low;
        }
        let slope = decisions.least_from(input + 1, chances, &mut slopes).min(0.0);
        let change = Enclosure::point(slope).times(range.width());
        bound = bound + change;
        if bound.low <= to_beat {
            return None;
        } else if -change.low > greatest_gain {
            (worst, greatest_gain) = (Some(input), -change.low);
        }
    }
    (bound.low > to_beat).then_some((bound.low, worst))
}

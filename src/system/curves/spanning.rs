//! Proposes a tree over a module's states, in which neighbours have nearly the same values.

use super::interval::Vector;
use super::ladder::Ladder;
use super::ticks::{in_steps, levels_of};

/// Values are compared at so many horizons.
const SAMPLES: usize = 64;

/// A state is brief if it could be left more than so many times between two tests.
const BRIEF: f64 = 2.0;

/// Each state but the `root` with its parent, after that parent. It is the shortest tree, where the
/// distance is about the integral of the difference of two states' failure probabilities.
/// Brief states join last, since their values swing early in a phase, and no others should with them.
pub(super) fn spanning_tree(ladder: &Ladder, root: usize, horizon: u128) -> Vec<(usize, usize)> {
    let samples = samples(ladder, horizon);
    let distance = |x: usize, y: usize| -> f64 {
        samples.iter().map(|(weight, w)| weight * (w[x].high - w[y].high).abs()).sum()
    };
    let outside = (0..ladder.module.states()).filter(|&x| x != root);
    let mut outside: Vec<_> = outside.map(|x| (x, root, distance(x, root))).collect();
    let phase = in_steps(horizon, ladder.base).high / ladder.phases_until(horizon).max(1.0);
    let haste = |x: usize| (ladder.generator.at(x, x).magnitude() * phase).max(BRIEF);
    let order = |a: &(usize, usize, f64), b: &(usize, usize, f64)| match ladder.cycle[..] {
        [] => a.2.total_cmp(&b.2),
        _ => haste(a.0).total_cmp(&haste(b.0)).then(a.2.total_cmp(&b.2)),
    };
    let mut tree = Vec::new();
    while let Some(i) = (0..outside.len()).min_by(|&i, &j| order(&outside[i], &outside[j])) {
        let (joined, parent, _) = outside.remove(i);
        tree.push((joined, parent));
        for (x, parent, least) in &mut outside {
            let distance = distance(*x, joined);
            if distance < *least {
                (*parent, *least) = (joined, distance);
            }
        }
    }
    tree
}

/// Failure probabilities from each state, with weights.
fn samples(ladder: &Ladder, horizon: u128) -> Vec<(f64, Vector)> {
    let top = horizon.max(1).ilog2();
    if ladder.phases_until(horizon) < 1.0 {
        let mean = |level| ((1u128 << level) as f64, ladder.rung(level).mean.clone());
        return (ladder.base.min(top)..=top).rev().take(SAMPLES).map(mean).collect();
    }
    let mut values = ladder.failed.clone();
    let phases = ladder.cycle.iter().rev().cycle().take(SAMPLES.min(3 * ladder.cycle.len()));
    let sample = |(i, &(length, jump)): (usize, &(u128, Option<usize>))| {
        if let Some(jump) = jump.filter(|_| i > 0) {
            values = ladder.jumps[jump].apply(&values);
        }
        levels_of(length).for_each(|level| values = ladder.rung(level).matrix.apply(&values));
        (length as f64, values.clone())
    };
    phases.enumerate().map(sample).collect()
}

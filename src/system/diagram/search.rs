//! Branch and bound over the corners of a box, by Lemma "Corner search".
//!
//! The first bound on a face lets each node choose an end of its input's range. Where the nodes of
//! one input disagree, the face is split into the two on which that input is at an end.

use std::collections::BinaryHeap;

use super::chance::{Chances, corner};
use super::decisions::NodeTable;
use super::descent::Descent;
use super::deviation::bound_from_corner;
use super::quota::Quota;
use crate::numeric::LeastFirst;
use crate::query::Side;
use crate::runtime::Halt;

/// The bound from a corner is worth its work if it leaves only this fraction of the first's gap.
const GAP_LEFT: f64 = 0.1;

/// Where it wasn't, it is tried again after so many splits.
const SPLITS_TO_RETRY: usize = 8;

/// The most descents by which a corner is improved before a bound is taken from it.
const MOST_DESCENTS: usize = 4;

/// What a search has found.
pub(super) struct Minimum {
    /// No more than the least value in the box.
    pub bound: f64,
    pub best: Descent,
    pub halt: Option<Halt>,
}

/// The part of the box on which some inputs are at given ends.
struct Face {
    fixed: Vec<(usize, Side)>,
    bound: f64,
    first_bound: f64,
    /// The input on which to split it, unless its bound is attained.
    split: Option<usize>,
    /// After how many more splits the bound from a corner is to be tried.
    wait: usize,
}

impl Face {
    fn queued(self) -> LeastFirst<Self> {
        LeastFirst { bound: self.bound, item: self }
    }
}

/// The search for the least mean payoff of a diagram over a box.
pub(super) struct CornerSearch<'a> {
    decisions: &'a NodeTable,
    payoffs: &'a [f64],
    chances: &'a [Chances],
    values: Vec<f64>,
    reach: Vec<f64>,
}

impl<'a> CornerSearch<'a> {
    pub fn new(decisions: &'a NodeTable, payoffs: &'a [f64], chances: &'a [Chances]) -> Self {
        Self { decisions, payoffs, chances, values: Vec::new(), reach: Vec::new() }
    }

    /// Searches until the bound reaches what is `enough`, given the best corner's value. The first
    /// bound is free of the quota.
    pub fn run(mut self, enough: impl Fn(f64) -> f64, quota: &mut Quota) -> Minimum {
        let nodes = self.decisions.nodes.len();
        let bound = self.first_bound(self.chances);
        let mut best = self.descent(self.chances, &[]);
        let whole =
            Face { fixed: Vec::new(), bound, first_bound: bound, split: best.disputed, wait: 0 };
        let mut faces = BinaryHeap::from([whole.queued()]);
        loop {
            let mut face = faces.pop().expect("the faces cover the box").item;
            let target = enough(best.mean(self.payoffs));
            let Some(input) = face.split.filter(|_| face.bound < target) else {
                return Minimum { bound: face.bound, best, halt: None };
            };
            let chances = self.face(&face.fixed);
            let wide = chances.iter().filter(|range| range.is_wide()).count();
            if face.wait == 0 && quota.spend(2 * MOST_DESCENTS + wide / 2, nodes).is_ok() {
                self.tighten(&mut face, &chances, &mut best);
                faces.push(face.queued());
                continue;
            }
            if let Err(halt) = quota.spend(4, nodes) {
                return Minimum { bound: face.bound, best, halt: Some(halt) };
            }
            faces.extend(
                [Side::Lower, Side::Upper]
                    .map(|end| self.part(&face, (input, end), target, &mut best).queued()),
            );
        }
    }

    /// The part of a face on which one more input is fixed.
    fn part(
        &mut self,
        whole: &Face,
        fixing: (usize, Side),
        target: f64,
        best: &mut Descent,
    ) -> Face {
        let fixed = [&whole.fixed[..], &[fixing]].concat();
        let chances = self.face(&fixed);
        let first_bound = self.first_bound(&chances);
        let bound = first_bound.max(whole.bound);
        let mut split = None;
        if bound < target {
            let descent = self.descent(&chances, &fixed);
            split = descent.disputed;
            self.keep_better(best, descent);
        }
        Face { fixed, bound, first_bound, split, wait: whole.wait.saturating_sub(1) }
    }

    /// Looks for a corner of a face that no single change improves, and tries the bound from it.
    fn tighten(&mut self, face: &mut Face, chances: &[Chances], best: &mut Descent) {
        let mut ends = best.ends.clone();
        face.fixed.iter().for_each(|&(input, end)| ends[input] = end);
        for _ in 0..MOST_DESCENTS {
            self.first_bound(&corner(chances, &ends));
            let descent = self.descent(chances, &face.fixed);
            let previous = std::mem::replace(&mut ends, descent.ends.clone());
            self.keep_better(best, descent);
            if previous == ends {
                break;
            }
        }
        face.wait = SPLITS_TO_RETRY;
        let value = best.mean(self.payoffs);
        let to_beat = value - GAP_LEFT * (value - face.first_bound);
        let found = bound_from_corner(self.decisions, self.payoffs, chances, &ends, to_beat);
        if let Some((bound, split)) = found {
            (face.bound, face.split, face.wait) = (bound.max(face.bound), split, 1);
        }
    }

    fn face(&self, fixed: &[(usize, Side)]) -> Vec<Chances> {
        let mut chances = self.chances.to_vec();
        fixed.iter().for_each(|&(input, end)| chances[input] = chances[input].at(end));
        chances
    }

    fn first_bound(&mut self, chances: &[Chances]) -> f64 {
        self.decisions.least(self.payoffs, chances, &mut self.values)
    }

    /// A corner of a face, by the values of the last bound.
    fn descent(&mut self, chances: &[Chances], fixed: &[(usize, Side)]) -> Descent {
        let mut descent = Descent::new(self.decisions, chances, &self.values, &mut self.reach);
        fixed.iter().for_each(|&(input, end)| descent.ends[input] = end);
        descent
    }

    fn keep_better(&self, best: &mut Descent, other: Descent) {
        if other.mean(self.payoffs) < best.mean(self.payoffs) {
            *best = other;
        }
    }
}

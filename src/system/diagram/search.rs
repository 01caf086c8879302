//! Branch and bound over the corners of a box, by Lemma "Corner search".
//!
//! A bound lets each node choose an end of its input's range. Where the nodes of one input disagree,
//! the box is split into the two faces on which that input is at an end.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::chance::Chances;
use super::decisions::Decisions;
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};

/// The work that searches may still do, counted in the nodes of their passes.
pub(super) struct Quota<'a> {
    /// Without end if the query has a time limit.
    pub left: usize,
    pub runtime: &'a Runtime<'a>,
}

impl Quota<'_> {
    fn spend(&mut self, work: usize) -> Halting {
        self.left = self.left.checked_sub(work).ok_or(Halt::SearchLimit)?;
        self.runtime.spend(work)
    }
}

/// What a search has found.
pub(super) struct Minimum {
    /// No more than the least value in the box.
    pub bound: f64,
    /// The best corner.
    pub ends: Vec<Side>,
    pub halt: Option<Halt>,
}

/// A face of the box, with a bound on its values, and the input on which to split it.
struct Face {
    bound: f64,
    fixed: Vec<(usize, Side)>,
    split: Option<usize>,
}

impl Ord for Face {
    /// The face with the least bound comes first.
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl PartialOrd for Face {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Face {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Face {}

/// The search for the least mean payoff of a diagram.
pub(super) struct CornerSearch<'a> {
    decisions: &'a Decisions,
    payoffs: &'a [f64],
    chances: &'a [Chances],
    /// The best corner so far, and about its value.
    best: (f64, Vec<Side>),
    values: Vec<f64>,
    reach: Vec<f64>,
}

impl<'a> CornerSearch<'a> {
    pub fn new(decisions: &'a Decisions, payoffs: &'a [f64], chances: &'a [Chances]) -> Self {
        let best = (f64::INFINITY, vec![Side::Lower; chances.len()]);
        Self { decisions, payoffs, chances, best, values: Vec::new(), reach: Vec::new() }
    }

    /// Searches until the bound is within `allowed` of the best corner's value.
    pub fn run(mut self, allowed: impl Fn(f64) -> f64, quota: &mut Quota) -> Minimum {
        let mut faces = BinaryHeap::from([self.examined(Vec::new())]);
        loop {
            let face = faces.pop().expect("a split leaves two faces");
            let is_close = face.bound >= self.best.0 - allowed(self.best.0);
            let Some(input) = face.split.filter(|_| !is_close) else {
                return Minimum { bound: face.bound, ends: self.best.1, halt: None };
            };
            if let Err(halt) = quota.spend(4 * self.decisions.nodes.len()) {
                return Minimum { bound: face.bound, ends: self.best.1, halt: Some(halt) };
            }
            for end in [Side::Lower, Side::Upper] {
                faces.push(self.examined([&face.fixed[..], &[(input, end)]].concat()));
            }
        }
    }

    fn examined(&mut self, fixed: Vec<(usize, Side)>) -> Face {
        let mut chances = self.chances.to_vec();
        fixed.iter().for_each(|&(input, end)| chances[input] = chances[input].at(end));
        let bound = self.decisions.least(self.payoffs, &chances, &mut self.values);
        if bound >= self.best.0 {
            return Face { bound, fixed, split: None };
        }
        let (mut ends, split) = self.descend(&chances);
        fixed.iter().for_each(|&(input, end)| ends[input] = end);
        let value =
            self.payoffs.iter().zip(&self.reach).map(|(payoff, reach)| payoff * reach).sum();
        if value < self.best.0 {
            self.best = (value, ends);
        }
        Face { bound, fixed, split }
    }

    /// Goes down from the root, and gives each input the end that its nodes favour on balance.
    /// Returns those ends, and the input whose nodes lose most by having to agree.
    fn descend(&mut self, chances: &[Chances]) -> (Vec<Side>, Option<usize>) {
        let Self { decisions, values, reach, .. } = self;
        reach.clear();
        reach.resize(values.len(), 0.0);
        reach[decisions.root] = 1.0;
        let mut ends = vec![Side::Lower; chances.len()];
        let (mut split, mut greatest_loss) = (None, 0.0);
        for (input, chances) in chances.iter().enumerate().rev() {
            let level = decisions.level(input);
            let (below, own) = reach.split_at_mut(level.start);
            let nodes = || decisions.nodes[level.clone()].iter().zip(&*own);
            let width = chances.high.above(chances.low);
            if width > 0.0 {
                let (mut rise, mut fall) = (0.0, 0.0);
                for (node, reach) in nodes() {
                    let slope = reach * (values[node.high as usize] - values[node.low as usize]);
                    rise += slope.max(0.0);
                    fall -= slope.min(0.0);
                }
                if fall > rise {
                    ends[input] = Side::Upper;
                }
                if width * rise.min(fall) > greatest_loss {
                    (split, greatest_loss) = (Some(input), width * rise.min(fall));
                }
            }
            let end = chances.end(ends[input]);
            for (node, reach) in nodes() {
                below[node.high as usize] += reach * end.yes;
                below[node.low as usize] += reach * end.no;
            }
        }
        (ends, split)
    }
}

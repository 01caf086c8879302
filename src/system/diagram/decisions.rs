//! An ordered decision diagram in plain arrays, and the bound on its mean payoff.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;

use super::chance::Chances;
use crate::numeric::UNDERFLOW;
use crate::numeric::rounding::diagram::DECISION_ROUNDING;
use crate::runtime::checkpoint;

/// Tests an input, and goes on to one of two earlier nodes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Decision {
    pub input: u32,
    pub high: u32,
    pub low: u32,
}

/// Where a branch leads, while a diagram is explored.
#[derive(Debug, Clone, Copy)]
pub(super) enum Onward<S> {
    Outcome(usize),
    /// The test of an input, in a state that decides all that follows.
    Test(usize, S),
}

/// Nodes that lead from the root to an outcome. A path tests the inputs from the last to the first.
///
/// The first nodes stand for the outcomes, which are false and true in the diagram of a function.
/// The tests of each input follow in turn.
#[derive(Debug, Clone)]
pub(super) struct NodeTable {
    pub nodes: Vec<Decision>,
    pub root: usize,
    /// The first node of each input, and the number of nodes.
    starts: Vec<usize>,
}

impl NodeTable {
    /// The diagram of all that `root` leads to, unless it has over `most` nodes. `branches` says
    /// where a test leads if its input is true, and if it is false.
    pub fn explored<S: Copy + Eq + Hash>(
        (inputs, outcomes): (usize, usize),
        most: usize,
        root: Onward<S>,
        branches: impl Fn(usize, S) -> [Onward<S>; 2],
    ) -> Option<Self> {
        // The outcomes are tier 0, and input `i` is tier `i + 1`.
        let mut tiers: Vec<Tier<S>> = (0..=inputs).map(|_| Tier::new()).collect();
        let place = |tiers: &mut [Tier<S>], onward| match onward {
            Onward::Outcome(outcome) => (0, outcome as u32),
            Onward::Test(input, state) => (input as u32 + 1, tiers[input + 1].place(state)),
        };
        let root = place(&mut tiers, root);
        let mut tests = Vec::new();
        let mut starts = vec![outcomes; inputs + 1];
        for input in (0..inputs).rev() {
            let Tier { states, .. } = tiers.pop()?;
            if tests.len() + states.len() > most {
                return None;
            }
            starts[input + 1] = states.len();
            for &state in states.iter().rev() {
                checkpoint(1);
                tests.push((input, branches(input, state).map(|next| place(&mut tiers, next))));
            }
        }
        (0..inputs).for_each(|input| starts[input + 1] += starts[input]);
        let node = |(tier, place): (u32, u32)| {
            tier.checked_sub(1).map_or(0, |input| starts[input as usize] as u32) + place
        };
        let outcomes = (0..outcomes as u32).map(|own| Decision { input: 0, high: own, low: own });
        let tests = tests.into_iter().rev().map(|(input, [high, low])| Decision {
            input: input as u32,
            high: node(high),
            low: node(low),
        });
        Some(Self { nodes: outcomes.chain(tests).collect(), root: node(root) as usize, starts })
    }

    pub fn inputs(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn outcomes(&self) -> usize {
        self.starts[0]
    }

    /// 0 for an outcome, and 1 more than its input for a test. It rises with the node.
    pub fn height(&self, node: usize) -> usize {
        if node < self.outcomes() { 0 } else { self.nodes[node].input as usize + 1 }
    }

    /// The nodes that test an input.
    pub fn level(&self, input: usize) -> Range<usize> {
        self.starts[input]..self.starts[input + 1]
    }

    /// Gives each node a value, from the `values` of the outcomes up. `rule` takes an input and the
    /// values of its true and false branches.
    #[inline]
    pub fn sweep<T>(&self, values: &mut Vec<T>, rule: impl Fn(usize, &T, &T) -> T) {
        values.reserve(self.nodes.len() - values.len());
        for input in 0..self.inputs() {
            checkpoint(self.level(input).len());
            for node in &self.nodes[self.level(input)] {
                values.push(rule(input, &values[node.high as usize], &values[node.low as usize]));
            }
        }
    }

    /// Bounds the mean payoff from below, for all independent inputs with these `chances`, by Lemma
    /// "Worse end". It leaves such a bound for each node in `values`.
    pub fn least(&self, payoffs: &[f64], chances: &[Chances], values: &mut Vec<f64>) -> f64 {
        values.resize(self.nodes.len(), 0.0);
        values[..payoffs.len()].copy_from_slice(payoffs);
        self.least_from(0, chances, values)
    }

    /// The same, if a path ends once it is below the input `first`, and pays that node's value.
    pub fn least_from(&self, first: usize, chances: &[Chances], values: &mut [f64]) -> f64 {
        // Unlike `f64::min`, this is one instruction.
        let min = |a: f64, b: f64| if a < b { a } else { b };
        for (input, chances) in chances.iter().enumerate().skip(first) {
            let (level, ends) = (self.level(input), [chances.low, chances.high]);
            checkpoint(level.len());
            let (below, above) = values.split_at_mut(level.start);
            for (value, node) in above.iter_mut().zip(&self.nodes[level]) {
                let (high, low) = (below[node.high as usize], below[node.low as usize]);
                let end = ends[usize::from(high < low)];
                let (if_true, if_false) = (end.yes * high, end.no * low);
                let underflow = min(min(end.yes, high.abs()) + min(end.no, low.abs()), UNDERFLOW);
                let error = DECISION_ROUNDING * (if_true.abs() + if_false.abs()) + underflow;
                *value = if_true + if_false - error;
            }
        }
        values[self.root]
    }
}

/// The states in which one input is tested.
struct Tier<S> {
    states: Vec<S>,
    places: HashMap<S, u32>,
}

impl<S: Copy + Eq + Hash> Tier<S> {
    fn new() -> Self {
        Self { states: Vec::new(), places: HashMap::default() }
    }

    fn place(&mut self, state: S) -> u32 {
        match self.places.entry(state) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.states.push(state);
                *new.insert(self.states.len() as u32 - 1)
            }
        }
    }
}

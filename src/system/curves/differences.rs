//! A member's values as differences along a tree, by Lemma "Differences".
//!
//! Regret depends on differences that are far smaller than the values. An interval around each
//! value would drown them, but one around each difference doesn't.

use std::cell::OnceCell;
use std::ops::Range;

use super::interval::{Interval, Vector, widen};
use super::ladder::{Ladder, probabilities};
use super::square::{Powers, Square};
use super::ticks::{LEVELS, in_steps};

/// Up to so many levels above the base, no state's value changes much within a step.
const SMOOTH_LEVELS: u32 = 8;

/// Holds the difference of any two probabilities.
const DIFFERENCES: Interval = Interval { low: -1.0, high: 1.0 };

/// Enclosures of the probability of being failed at a later time, from each state.
#[derive(Debug, Clone)]
pub(super) struct Prospect {
    pub values: Vector,
    /// Each value less that of the state's parent, which is 0 for the root. They lie in the convex
    /// hull of these boxes.
    pub differences: Vec<Vector>,
}

/// A stochastic matrix, and what it does to differences.
pub(super) struct Transport {
    values: Square,
    differences: Square,
}

/// What the steps of a ladder do to differences.
pub(super) struct TreeBasis<'a> {
    pub ladder: &'a Ladder<'a>,
    /// Each state but the root with its parent, after that parent.
    tree: Vec<(usize, usize)>,
    /// The root is its own.
    parents: Vec<usize>,
    /// What the ladder's generator does to differences.
    generator: Square,
    powers: Powers,
    /// For each level, the step.
    steps: Vec<OnceCell<Transport>>,
    /// For each level, all times up to one step.
    within: Vec<OnceCell<Square>>,
    /// For each level, all times from one step to two.
    beyond: Vec<OnceCell<Square>>,
}

impl<'a> TreeBasis<'a> {
    pub fn new(ladder: &'a Ladder<'a>, tree: Vec<(usize, usize)>) -> Self {
        fn cells<T>() -> Vec<OnceCell<T>> {
            (0..=LEVELS).map(|_| OnceCell::new()).collect()
        }
        let mut parents: Vec<usize> = (0..ladder.module.states()).collect();
        tree.iter().for_each(|&(x, parent)| parents[x] = parent);
        let generator = on_differences(&ladder.generator, &tree, &parents);
        let powers = Powers::new(&generator);
        Self {
            ladder,
            tree,
            parents,
            generator,
            powers,
            steps: cells(),
            within: cells(),
            beyond: cells(),
        }
    }

    /// The states whose differences add up to `w(to) − w(from)`, and those that are subtracted.
    pub fn path(&self, from: usize, to: usize) -> [Vec<usize>; 2] {
        let upward = |&x: &usize| Some(self.parents[x]).filter(|&parent| parent != x);
        let [mut added, mut subtracted] =
            [to, from].map(|x| std::iter::successors(Some(x), upward).collect::<Vec<_>>());
        while added.last().is_some_and(|x| subtracted.last() == Some(x)) {
            added.pop();
            subtracted.pop();
        }
        [added, subtracted]
    }

    /// The prospect of being failed now.
    pub fn now(&self) -> Prospect {
        let values = self.ladder.failed.clone();
        Prospect { differences: vec![self.directly(&values)], values }
    }

    pub fn transport(&self, matrix: &Square) -> Transport {
        let differences = on_differences(matrix, &self.tree, &self.parents);
        Transport { values: matrix.clone(), differences }
    }

    pub fn step(&self, level: u32) -> &Transport {
        self.steps[level as usize].get_or_init(|| self.transport(&self.ladder.rung(level).matrix))
    }

    /// The prospect before a `transport`, given that after it.
    pub fn before(&self, transport: &Transport, after: &Prospect) -> Prospect {
        let values = probabilities(transport.values.apply(&after.values));
        let mut differences: Vec<Vector> =
            after.differences.iter().map(|each| transport.differences.apply(each)).collect();
        // Boxes of differences can grow without limit, and those of values can't.
        let direct = self.directly(&values);
        for (x, &direct) in direct.iter().enumerate() {
            if differences.len() == 1 {
                differences[0][x] = differences[0][x].meet(direct);
            } else if differences.iter().any(|each| each[x].width() > direct.width()) {
                differences.iter_mut().for_each(|each| each[x] = direct);
            }
        }
        Prospect { values, differences }
    }

    /// The differences of these `values`.
    fn directly(&self, values: &[Interval]) -> Vector {
        let difference = |(x, &parent): (usize, &usize)| {
            if x == parent { Interval::ZERO } else { values[x] - values[parent] }
        };
        self.parents.iter().enumerate().map(difference).collect()
    }

    /// Holds the differences at all times in a step, given those `after` it.
    pub fn during(&self, level: u32, after: &[Interval]) -> Vector {
        let smooth = level.min(self.ladder.base + SMOOTH_LEVELS);
        let mut all = self.within(smooth).apply(after);
        (smooth..level).for_each(|level| widen(&mut all, &self.beyond(level).apply(after)));
        all
    }

    /// The same for the times that are from one step of the first of these `levels` to two of the last.
    pub fn between(&self, levels: Range<u32>, after: &[Interval]) -> Vector {
        let mut all = self.beyond(levels.start).apply(after);
        levels.skip(1).for_each(|level| widen(&mut all, &self.beyond(level).apply(after)));
        all
    }

    /// During a step the differences are a point of their chord, plus a share of a point in this box.
    pub fn bend(&self, level: u32, after: &[Interval]) -> Vector {
        let step = in_steps(1 << level, self.ladder.base);
        let factor = step * step * Interval::point(-0.125);
        let curvature = self.generator.apply(&self.generator.apply(after));
        self.during(level, &curvature).into_iter().map(|each| each * factor).collect()
    }

    fn within(&self, level: u32) -> &Square {
        self.within[level as usize].get_or_init(|| {
            if level <= self.ladder.base {
                let step = in_steps(1 << level, self.ladder.base).probability();
                return self.powers.exponential(step.hull(Interval::ZERO));
            }
            let (first, second) = (self.within(level - 1), self.beyond(level - 1));
            Square::new(first.size(), |x, y| first.at(x, y).hull(second.at(x, y)).meet(DIFFERENCES))
        })
    }

    fn beyond(&self, level: u32) -> &Square {
        self.beyond[level as usize]
            .get_or_init(|| self.step(level).differences.times(self.within(level)))
    }
}

/// What a `matrix` whose rows have equal sums does to differences.
fn on_differences(matrix: &Square, tree: &[(usize, usize)], parents: &[usize]) -> Square {
    let subtrees = Square::from_rows(matrix.size(), |x| {
        let mut row = matrix.row(x);
        tree.iter().rev().for_each(|&(y, parent)| row[parent] = row[parent] + row[y]);
        row
    });
    Square::new(matrix.size(), |x, y| {
        let is_root = parents[x] == x || parents[y] == y;
        if is_root { Interval::ZERO } else { subtrees.at(x, y) - subtrees.at(parents[x], y) }
    })
}

//! Sparse elimination without subtraction (Grassmann, Taksar and Heyman 1985). Removing a state
//! leaves a smaller chain, and each pivot is the sum of the rates that remain, so a mean time of
//! 1e20 is as accurate as one of 1.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::system::LinearSystem;
use crate::numeric::DoubleDouble;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// Later rows take more work than earlier ones. So an elimination is given up once it has used this
/// much more of its limit than the share of the rows that it has done.
const HEAD_START: f64 = 1.0 / 16.0;

/// What becomes of a transition that elimination creates.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FillIn {
    Keep,
    /// It counts as an exit, which gives the incomplete factors of a preconditioner.
    Drop,
}

/// Rows and columns are numbered by their place in `order`.
pub(crate) struct Factors {
    pub order: Vec<u32>,
    pub work: usize,
    lower: Rows<f64>,
    /// The probabilities of moving on to later states, the likeliest first, and of exiting.
    upper: Rows<f64>,
    exits: Vec<f64>,
    pivots: Vec<f64>,
}

impl Factors {
    /// `None` if it takes more work than `limit`, or is well on its way to that.
    pub(super) fn new(
        system: &LinearSystem,
        order: Vec<u32>,
        fill: FillIn,
        limit: usize,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let states = order.len();
        let size = system.size() as f64;
        let mut place = vec![0; states];
        order.iter().enumerate().for_each(|(i, &x)| place[x as usize] = i);
        let mut lower = Rows::empty();
        let mut upper = Rows::<f64>::empty();
        let mut exits = Vec::with_capacity(states);
        let mut pivots = Vec::with_capacity(states);
        let mut rates = vec![0.0; states];
        let mut last_in = vec![usize::MAX; states];
        let mut earlier = BinaryHeap::new();
        let mut later = Vec::new();
        let mut work = 0;
        let mut entries_done = 0;
        for (i, &x) in order.iter().enumerate() {
            let mut exit = system.exits[x as usize];
            let before = work;
            (last_in[i], rates[i]) = (i, 0.0);
            let mut enter = |j: usize, earlier: &mut BinaryHeap<_>| match j < i {
                true => earlier.push(Reverse(j)),
                false => later.push(j),
            };
            for (y, rate) in system.rates.iter(x as usize) {
                let j = place[y];
                if std::mem::replace(&mut last_in[j], i) != i {
                    rates[j] = 0.0;
                    enter(j, &mut earlier);
                }
                rates[j] += rate;
            }
            while let Some(Reverse(k)) = earlier.pop() {
                let rate = rates[k];
                lower.push(k as u32, rate);
                exit += rate * exits[k];
                for (j, onward) in upper.iter(k) {
                    if last_in[j] == i {
                        rates[j] += rate * onward;
                    } else if fill == FillIn::Keep {
                        (last_in[j], rates[j]) = (i, rate * onward);
                        enter(j, &mut earlier);
                    } else {
                        exit += rate * onward;
                    }
                }
                work += 1 + upper.row(k).0.len();
            }
            let pivot = exit + later.iter().map(|&j| rates[j]).sum::<f64>();
            if let Some(likeliest) =
                (0..later.len()).max_by(|&a, &b| rates[later[a]].total_cmp(&rates[later[b]]))
            {
                later.swap(0, likeliest);
            }
            later.drain(..).for_each(|j| upper.push(j as u32, rates[j] / pivot));
            lower.end_row();
            upper.end_row();
            exits.push(exit / pivot);
            pivots.push(pivot);
            runtime.spend(1 + work - before)?;
            entries_done += 1 + system.rates.row(x as usize).0.len();
            if work as f64 > limit as f64 * (HEAD_START + entries_done as f64 / size).min(1.0) {
                return Ok(None);
            }
        }
        Ok(Some(Self { order, work, lower, upper, exits, pivots }))
    }

    pub fn size(&self) -> usize {
        self.lower.stored() + self.upper.stored() + self.order.len()
    }

    pub fn is_regular(&self) -> bool {
        self.pivots.iter().all(|&pivot| pivot > 0.0)
    }

    /// What each state earns before it moves to a later one.
    fn forward(&self, b: &[f64], earned: &mut [f64]) {
        for (i, &x) in self.order.iter().enumerate() {
            let sum =
                self.lower.iter(i).fold(b[x as usize], |sum, (k, rate)| sum + rate * earned[k]);
            earned[i] = sum / self.pivots[i];
        }
    }

    /// The solution, by place in the order.
    pub fn solve(&self, b: &[f64], z: &mut [f64]) {
        self.forward(b, z);
        for i in (0..z.len()).rev() {
            z[i] = self.upper.iter(i).fold(z[i], |sum, (j, onward)| sum + onward * z[j]);
        }
    }

    /// The solution by state, with accurate differences: see [`value_from_differences`].
    pub fn solve_accurately(&self, b: &[f64]) -> Vec<DoubleDouble> {
        let mut earned = vec![0.0; b.len()];
        self.forward(b, &mut earned);
        let mut z = vec![DoubleDouble::ZERO; b.len()];
        for (i, &x) in self.order.iter().enumerate().rev() {
            let value = |j: usize| z[self.order[j] as usize];
            let likeliest =
                self.upper.iter(i).next().filter(|&(_, onward)| onward >= self.exits[i]);
            let base = likeliest.map_or(DoubleDouble::ZERO, |(j, _)| value(j));
            let onward = self.upper.iter(i).map(|(j, probability)| (probability, value(j)));
            z[x as usize] = value_from_differences(base, earned[i], onward, self.exits[i]);
        }
        z
    }
}

/// The value of a state that has `earned` so much when it moves `onward`, with each probability to
/// a state of that value, or else takes the `exit`.
///
/// It is found as a difference from `base`, the value of where it most likely goes. So differences
/// are accurate even where they are far below the last bit of the values.
#[inline(always)]
pub(super) fn value_from_differences(
    base: DoubleDouble,
    earned: f64,
    onward: impl Iterator<Item = (f64, DoubleDouble)>,
    exit: f64,
) -> DoubleDouble {
    let flows = onward.map(|(probability, value)| probability * value.minus_to_f64(base));
    base + (earned + flows.sum::<f64>() - exit * base.head)
}

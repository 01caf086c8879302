//! Proves that a value stays at 0 or above, where it may be exactly 0.
//!
//! A process that can avoid the evidence has the value 0, and no enclosure of positive width shows
//! its sign. In discrete time one exact row does. In continuous time the partial sums of
//! uniformisation do, for every time up to the length of a piece at once.

use super::schedule::SignProof;
use crate::model::Model;
use crate::numeric::{Enclosure, extremes};
use crate::sets::{Scratch, Time};

/// The terms of the series after the first. Over one tick the rest is below 1e-35 of the largest
/// value.
const TERMS: usize = 32;

/// The most ticks over which each later term is at most half of the one before, so that together
/// they are no larger than the last that is kept.
const MOST_TICKS: f64 = TERMS as f64 / 2.0;

/// The rows are used only on values up to this size, so that no term times a rate overflows.
const LARGEST_SIZE: f64 = 1e100;

/// The rate `λ` of the clock. The proof needs it to be at least the largest exit rate, and twice
/// that keeps the terms from oscillating.
pub(crate) fn clock_rate(model: &Model) -> f64 {
    2.0 * model.largest_exit_rate()
}

/// States whose least expectation of a function, `length` ahead, is 0 or more by this `proof`. The
/// function is at least `low`.
pub(super) fn not_negative_before(
    model: &Model,
    low: impl Fn(usize) -> f64,
    length: f64,
    proof: SignProof,
) -> Vec<usize> {
    let low: Vec<f64> = (0..model.states).map(low).collect();
    let mut rows = LeastRows { model, scratch: Scratch::default() };
    let ticks = ticks(clock_rate(model), length);
    let by_graph = by_graph(model, &low);
    let by_rows = match (proof, model.time) {
        _ if low.iter().any(|value| value.abs() > LARGEST_SIZE) => None,
        (SignProof::Rows, Time::Discrete) if length == 1.0 => Some(rows.by_one_step(low)),
        (SignProof::Rows, Time::Continuous) if 0.0 < ticks && ticks <= MOST_TICKS => {
            Some(rows.by_series(low, ticks))
        }
        _ => None,
    };
    let is_proved = |&x: &usize| by_graph[x] || by_rows.as_ref().is_some_and(|proved| proved[x]);
    (0..model.states).filter(is_proved).collect()
}

/// No less than the mean number of ticks in a `length` that is known within two roundings.
pub(super) fn ticks(rate: f64, length: f64) -> f64 {
    Enclosure::point(rate).times(length.next_up().next_up()).high
}

/// The states that can reach no negative value.
fn by_graph(model: &Model, low: &[f64]) -> Vec<bool> {
    let mut exposed: Vec<bool> = low.iter().map(|&value| value < 0.0).collect();
    model.mark_ancestors(&mut exposed, |_| true);
    exposed.into_iter().map(|exposed| !exposed).collect()
}

/// Bounds from below on the least rows of a model.
pub(super) struct LeastRows<'a> {
    pub model: &'a Model,
    pub scratch: Scratch,
}

impl LeastRows<'_> {
    /// No more than the least `Σ q(y) cost(y)` over the rows of `x`.
    fn least(&mut self, x: usize, cost: impl Fn(usize) -> f64) -> f64 {
        self.scratch.minimise(&*self.model.set, x, cost).enclosure().low
    }

    fn by_one_step(&mut self, low: Vec<f64>) -> Vec<bool> {
        let low = with_anywhere(low);
        (0..self.model.states).map(|x| self.least(x, |y| low[y]) >= 0.0).collect()
    }

    fn by_series(&mut self, low: Vec<f64>, ticks: f64) -> Vec<bool> {
        let sums = self.partial_sums(low, ticks);
        let states = 0..self.model.states;
        // Lemma "Partial sums": at every time the value is above a mixture of the sums.
        let by_sums: Vec<bool> = states.map(|x| sums.iter().all(|sum| sum[x] >= 0.0)).collect();
        let others = by_sums.iter().zip(&sums[0]).map(|(&proved, &low)| !proved && low >= 0.0);
        let invariant = self.invariant_part(others.collect(), &sums);
        by_sums.into_iter().zip(invariant).map(|(one, other)| one || other).collect()
    }

    /// Bounds from below each partial sum of `Σ ticksᵏ / k! Pᵏ low`, where `P = I + Q̲ / λ`. The
    /// last bounds the whole series. Each has an entry for anywhere.
    pub fn partial_sums(&mut self, low: Vec<f64>, ticks: f64) -> Vec<Vec<f64>> {
        let states = self.model.states;
        let rate = clock_rate(self.model);
        let point = Enclosure::point;
        let mut term = with_anywhere(low);
        let mut sums = vec![term.clone()];
        for k in 1..=TERMS {
            let next = (0..states).map(|x| {
                let drift = self.least(x, |y| (point(term[y]) - point(term[x])).low);
                let after_tick = point(term[x]) + point(drift).over(rate);
                after_tick.times(ticks).over(k as f64).low
            });
            term = with_anywhere(next.collect());
            // The terms after the last are above its least entry times a series that sums below 1.
            let truncation_error = if k == TERMS { (-term[states]).max(0.0) } else { 0.0 };
            let before = &sums[k - 1];
            let sum = |x: usize| (point(before[x]) + point(term[x]) - point(truncation_error)).low;
            sums.push(with_anywhere((0..states).map(sum).collect()));
        }
        sums
    }

    /// The largest part of `inside` whose rows give each of the `sums` a total of 0 or more, when
    /// the part itself counts as 0. By Lemma "Invariant set" it stays at 0 or above if it starts
    /// so.
    fn invariant_part(&mut self, mut inside: Vec<bool>, sums: &[Vec<f64>]) -> Vec<bool> {
        let model = self.model;
        // What it costs in each sum that mass may go anywhere: into the part, or out of it.
        let costs_of_anywhere = |inside: &[bool]| -> Vec<f64> {
            let outside = || (0..model.states).filter(|&y| !inside[y]);
            sums.iter().map(|sum| outside().map(|y| sum[y]).fold(0.0, f64::min)).collect()
        };
        let mut anywhere = costs_of_anywhere(&inside);
        let mut suspects: Vec<usize> = (0..model.states).collect();
        while let Some(x) = suspects.pop() {
            let holds = |(sum, &anywhere): (&Vec<f64>, &f64)| {
                let cost = |y: usize| match inside.get(y) {
                    Some(true) => 0.0,
                    Some(false) => sum[y],
                    None => anywhere,
                };
                self.least(x, cost) >= 0.0
            };
            if inside[x] && !sums.iter().zip(&anywhere).all(holds) {
                inside[x] = false;
                suspects.extend(model.predecessors().next(x));
            }
            if suspects.is_empty() && model.open {
                let costs = costs_of_anywhere(&inside);
                if costs != anywhere {
                    anywhere = costs;
                    suspects.extend(0..model.states);
                }
            }
        }
        inside
    }
}

/// Appends the value of the target that stands for any state: the least.
fn with_anywhere(mut values: Vec<f64>) -> Vec<f64> {
    values.push(extremes(values.iter().copied()).low);
    values
}

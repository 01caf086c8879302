//! One step of two-sided uniformisation, which encloses the solution of `v' = G v`.
//!
//! For a step of length `h`, take `N >= λh` ticks of length `d = h / N`, the Poisson(`N`) weights
//! `p`, and the monotone operator `P = I + d G`. By Lemma "Poisson sums", `L <= v <= U` stays true
//! under
//!
//! ```text
//! L ← p₀ L + p₁ P L + p₂ P P L + …          U ← p₀ U + P(p₁ U + P(p₂ U + …))
//! ```
//!
//! where each `P` in the nested sum has its rewards multiplied by the sum of the weights inside it.
//! Both sums stop after `K` terms, and Lemma "Remainder of a Poisson sum" bounds the rest. Every
//! operation is rounded outward, as in Lemma "Uniformisation step".

use std::sync::Arc;

use super::poisson::{LARGEST_MEAN, Poisson, Tail};
use crate::certify::operator::{Layout, Operator, RewardFactor, envelope};
use crate::model::JumpRewards;
use crate::numeric::rounding::finite::{
    CURVATURE_INFLATION, LAST_SUM, OUTWARD_SUM, POISSON_DROPPED, TICK_PRODUCT, TICKS_INFLATION,
};
use crate::numeric::{Enclosure, Lanes, UNDERFLOW, vectorised};
use crate::query::Side;
use crate::runtime::{Halt, Halting};

/// No smaller `d λ` enters a curvature. Any product that has lost digits to underflow is below half
/// of this, since `λ < 1e101`.
const LEAST_TICK_RATE: f64 = 1e-200;

/// The most that a value may come to when it is multiplied by `λ`, or by [`LARGEST_TAIL`]. What a
/// step computes from it is less than a hundred times that, and so doesn't overflow.
const LARGEST_PRODUCT: f64 = 1e305;

/// No tail of a Poisson table is larger.
const LARGEST_TAIL: f64 = 1e10;

/// The size below which values can't make an explicit step overflow, if `rate` is `λ`.
pub(super) fn largest_value(rate: f64) -> f64 {
    LARGEST_PRODUCT / rate.max(LARGEST_TAIL)
}

/// The memory that steps of uniformisation reuse. The lower sum has the even lanes, and the nested
/// sum the odd ones, so one pass over the rows serves a term of each.
pub(crate) struct Uniformisation<'a> {
    operator: Operator<'a>,
    layout: Layout,
    clock: PoissonClock,
    /// The greatest magnitude of a reward that a controller can pass over, and of a jump reward.
    largest_action_reward: f64,
    largest_jump_reward: f64,
    /// The operator's bound on `G` at the iterates, and then the next iterates.
    next: Vec<Lanes>,
    /// The lower sum so far, and `U`.
    held: Vec<Lanes>,
}

impl<'a> Uniformisation<'a> {
    /// `rate` is `λ`, and the `operator` has the roles of the `layout`.
    pub fn new(operator: Operator<'a>, layout: Layout, rate: f64) -> Self {
        let dynamics = operator.dynamics;
        let states = dynamics.model.states;
        let discounts = dynamics.discount > 0.0;
        let jump_rewards = dynamics.jump_rewards.map(JumpRewards::range);
        let action_rewards =
            dynamics.rewards.filter(|_| operator.is_choosing()).unwrap_or_default();
        let largest_action_reward = action_rewards.iter().map(|r| r.abs()).fold(0.0, f64::max);
        Self {
            operator,
            layout,
            largest_action_reward,
            largest_jump_reward: jump_rewards.map_or(0.0, Enclosure::magnitude),
            clock: PoissonClock { rate, discounts, poisson: Poisson::of(1), tick: 0.0 },
            next: vec![Lanes::ZERO; states + 1],
            held: vec![Lanes::ZERO; states],
        }
    }

    /// Advances `values` by a `length` that is known within three roundings. `ticks` proposes `N`.
    /// `terms` proposes `K`, from the weights and the greatest curvature.
    pub fn step(
        &mut self,
        values: &mut Vec<Lanes>,
        length: f64,
        ticks: usize,
        terms: impl FnOnce(&Poisson, f64) -> usize,
    ) -> Halting {
        self.clock.set(length, ticks)?;
        let states = self.held.len();
        self.check_size(&values[..states])?;
        self.operator.bound(values, &mut self.next)?;
        let slopes = envelope(&self.next[..states]);
        let curvature = self.clock.curvature(slopes);

        let layout = self.layout;
        let on_side = |&side: &Side| layout.unpack(curvature, side).magnitude();
        let greatest = layout.sides().iter().map(on_side).fold(0.0, f64::max);
        let poisson = &self.clock.poisson;
        let terms = terms(poisson, greatest).clamp(1, poisson.weights.len() - 1);

        let unseen = self.largest_jump_reward + self.largest_action_reward * length;
        let size = dropped_size(&values[..states], slopes, length, unseen);
        self.first_terms(values, self.clock.remainder(terms, curvature));
        self.check_size(&self.next[..states])?;
        for k in 1..=terms {
            std::mem::swap(values, &mut self.next);
            self.term(values, k, terms)?;
        }
        let curvature = self.clock.curvature(envelope(&self.next[..states]));
        self.last_terms(values, self.clock.remainder(terms, curvature), size);
        Ok(())
    }

    /// Refuses `values` from which the step could overflow. Too few terms can make them that large.
    fn check_size(&self, values: &[Lanes]) -> Halting {
        let limit = Lanes::splat(largest_value(self.clock.rate));
        // This counts a NaN as too large.
        let count = |count: Lanes, value: &Lanes| {
            count + value.abs().if_below(limit, Lanes::ZERO, Lanes::splat(1.0))
        };
        let too_large = vectorised(
            #[inline(always)]
            || values.iter().fold(Lanes::ZERO, count),
        );
        let fits = (0..self.layout.lanes()).all(|lane| too_large[lane] == 0.0);
        if fits { Ok(()) } else { Err(Halt::Breakdown) }
    }

    /// Starts the lower sum with `p₀ L` and its iterate with `P L`, and the nested sum with the
    /// remainder from `U`.
    fn first_terms(&mut self, values: &[Lanes], remainder: Remainder) {
        let first = PoissonWeight::of(&self.clock.poisson, 0, 0);
        let tick = self.clock.tick;
        let next = &mut self.next;
        let held = &mut self.held;
        vectorised(
            #[inline(always)]
            || {
                for ((&value, next), held) in values.iter().zip(next).zip(held) {
                    *held = first.add(Lanes::ZERO, value).interleave(value);
                    *next = euler(value, *next, tick).interleave(remainder.of(value, *next));
                }
            },
        );
    }

    /// Adds term `k` to the lower sum, and term `terms - k` to the nested one. `iterates` holds
    /// `Pᵏ L`, and the nested sum of the later terms. For the last `k`, only finds their slopes.
    fn term(&mut self, iterates: &mut [Lanes], k: usize, terms: usize) -> Halting {
        let PoissonClock { ref poisson, tick, .. } = self.clock;
        let factor = Lanes::alternating(1.0, poisson.tails[terms - k + 1].mass);
        let rewards = RewardFactor { factor, error: poisson.tail_error() };
        let weight = PoissonWeight::of(poisson, k, terms - k);
        let next = &mut self.next;
        let held = &mut self.held;
        self.operator.pass(iterates, rewards, next, held, |iterates, next, held| {
            if k == terms {
                return;
            }
            vectorised(
                #[inline(always)]
                || {
                    for ((&iterate, next), held) in iterates.iter().zip(next).zip(held) {
                        let moved = euler(iterate, *next, tick);
                        let sums = weight.add(held.interleave(moved), iterate.interleave(*held));
                        *next = moved.interleave(sums);
                        *held = sums.interleave(*held);
                    }
                },
            );
        })
    }

    /// Ends the lower sum with its remainder and the nested one with `p₀ U`, and writes them over
    /// the `iterates`. `size` is the scale of the terms whose weights were dropped.
    fn last_terms(&self, iterates: &mut [Lanes], remainder: Remainder, size: Lanes) {
        let first = PoissonWeight::of(&self.clock.poisson, 0, 0);
        let tick = self.clock.tick;
        let slopes = &self.next;
        let held = &self.held;
        vectorised(
            #[inline(always)]
            || {
                for ((iterate, &slope), &held) in iterates.iter_mut().zip(slopes).zip(held) {
                    let lower = held + remainder.of(*iterate, slope);
                    let nested = first.add(euler(*iterate, slope, tick), held);
                    *iterate = round_result(lower.interleave(nested), size);
                }
            },
        );
    }
}

/// The Poisson clock of a step.
struct PoissonClock {
    /// `λ`.
    rate: f64,
    discounts: bool,
    poisson: Arc<Poisson>,
    /// `d`.
    tick: f64,
}

impl PoissonClock {
    /// Divides `length` into the `proposed` number of ticks, or into `λh` if that is more.
    fn set(&mut self, length: f64, proposed: usize) -> Halting {
        let needed = (self.rate * length * TICKS_INFLATION).ceil() as usize;
        // A subnormal quotient has no bound on its relative error. One tick needs no quotient.
        let is_divisible = length / proposed as f64 >= f64::MIN_POSITIVE;
        let ticks = if is_divisible { proposed } else { 1 }.max(needed).max(1);
        if ticks > LARGEST_MEAN {
            return Err(Halt::Breakdown);
        }
        if self.poisson.mean != ticks {
            self.poisson = Poisson::of(ticks);
        }
        self.tick = length / ticks as f64;
        Ok(())
    }

    /// Bounds `d² λ span(g)` for slopes `g` with this envelope. Under a discount the span takes in
    /// 0.
    fn curvature(&self, [least, greatest]: [Lanes; 2]) -> Lanes {
        let span = if self.discounts {
            greatest.max(Lanes::ZERO) - least.min(Lanes::ZERO)
        } else {
            greatest - least
        };
        let underflow_error = LEAST_TICK_RATE;
        span * self.tick * (CURVATURE_INFLATION * self.tick * self.rate).max(underflow_error)
    }

    fn remainder(&self, terms: usize, curvature: Lanes) -> Remainder {
        let tail = self.poisson.tails[terms];
        Remainder { tail, error: self.poisson.tail_error(), tick: self.tick, curvature }
    }
}

/// The scale of the terms whose weights are dropped, in a step of this `length` from `values` whose
/// slopes have this envelope.
fn dropped_size(values: &[Lanes], slopes: [Lanes; 2], length: f64, unseen: f64) -> Lanes {
    let value_error = magnitude(envelope(values));
    let slope_error = magnitude(slopes) * length;
    // The nested sum may use rows whose rewards show in neither the values nor the slopes.
    let jump_error = Lanes::splat(unseen);
    (value_error + slope_error).max(jump_error)
}

/// The greatest magnitude in each lane of an envelope.
fn magnitude([least, greatest]: [Lanes; 2]) -> Lanes {
    least.abs().max(greatest.abs())
}

/// `value + tick * slope`, rounded outward: one application of `P`.
#[inline(always)]
fn euler(value: Lanes, slope: Lanes, tick: f64) -> Lanes {
    let change = slope * tick;
    let sum = value + change;
    let sum_error = sum.abs() * OUTWARD_SUM;
    let change_error = change.abs() * TICK_PRODUCT;
    sum.widen(sum_error + change_error)
}

/// Moves a step's `sums` past their last rounding, the dropped terms of this `size`, and every
/// underflow in the step.
#[inline(always)]
fn round_result(sums: Lanes, size: Lanes) -> Lanes {
    let sum_error = sums.abs() * LAST_SUM;
    let dropped_error = size * POISSON_DROPPED;
    let underflow_error = UNDERFLOW;
    sums.widen(sum_error + (dropped_error + underflow_error))
}

/// A Poisson weight for each of the two sums, with its relative error.
#[derive(Clone, Copy)]
struct PoissonWeight {
    value: Lanes,
    error: Lanes,
}

impl PoissonWeight {
    fn of(poisson: &Poisson, lower: usize, nested: usize) -> Self {
        Self {
            value: Lanes::alternating(poisson.weights[lower], poisson.weights[nested]),
            error: Lanes::alternating(poisson.weight_error(lower), poisson.weight_error(nested)),
        }
    }

    /// `sum + self * value`, rounded outward.
    #[inline(always)]
    fn add(self, sum: Lanes, value: Lanes) -> Lanes {
        let term = self.value * value;
        let sum = sum + term;
        let sum_error = sum.abs() * OUTWARD_SUM;
        let term_error = term.abs() * self.error;
        sum.widen(sum_error + term_error)
    }
}

/// What a sum has left after its last term.
#[derive(Clone, Copy)]
struct Remainder {
    tail: Tail,
    /// The relative error of the tail.
    error: f64,
    tick: f64,
    curvature: Lanes,
}

impl Remainder {
    /// The bound of Lemma "Remainder of a Poisson sum", from an iterate's `value` and `slope`.
    #[inline(always)]
    fn of(self, value: Lanes, slope: Lanes) -> Lanes {
        let constant = value * self.tail.mass;
        let linear = slope * self.tick * self.tail.linear;
        let truncation_error = self.curvature * self.tail.quadratic;
        let tail_error = (constant.abs() + linear.abs()) * self.error;
        (constant + linear).widen(truncation_error + tail_error)
    }
}

#[cfg(test)]
mod tests;

//! The Bellman residual `G v - gain` at values held in double-double: the check behind every
//! certificate. Lemma "Residual bound" is the proof.
//!
//! Sets only ever see differences of values, which fit in a float. So a row is valued to a few
//! roundings of its own flows, however large the values are.

#[cfg(test)]
mod tests;

use crate::error::LARGEST;
use crate::model::dynamics::Candidates;
use crate::model::policy::{Choice, RowPolicy};
use crate::model::{Discount, Dynamics};
use crate::numeric::rounding::operator::{
    DRIFT_ROUNDINGS, LEAST_DRIFT_ROUNDING, PRODUCT_UNDERFLOW, RESIDUAL_COST_ROUNDING,
};
use crate::numeric::{DoubleDouble, Enclosure, UNDERFLOW, sum_error};
use crate::query::Side;
use crate::sets::Estimate;

/// The largest size of a proposed number. A rate is at most [`LARGEST`], so no drift overflows. A
/// question's values stay below a few times 1e200.
pub(super) const LARGEST_PROPOSAL: f64 = 1e305 / LARGEST;

/// Whether drifts can be bounded at `value`: it is finite, not huge, and its tail is below its
/// head's last bit.
pub(super) fn is_admissible(value: DoubleDouble) -> bool {
    value.head.abs() <= LARGEST_PROPOSAL && value.head + value.tail == value.head
}

/// The direction in which a bound errs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Toward {
    Below,
    Above,
}

impl Toward {
    pub fn sign(self) -> f64 {
        if self == Self::Below { -1.0 } else { 1.0 }
    }

    /// The end of `value` that errs in this direction.
    pub fn end(self, value: Enclosure) -> f64 {
        if self == Self::Below { value.low } else { value.high }
    }
}

/// In both kinds of time the drift of a row is
/// `r(x) - gain - drain v(x) + Σ q(y) (kept (v(y) - v(x)) + b(x, y))`, with the rewards negated for
/// the upper side. Only rows that avoid the states of value `+∞` count.
pub(crate) struct Residual<'a> {
    dynamics: &'a Dynamics<'a>,
    /// The sign of the rewards.
    sign: f64,
    values: &'a [DoubleDouble],
    gain: DoubleDouble,
    discount: Discount,
    candidates: Candidates,
}

/// One row's drift, and the size of the terms in it.
pub(crate) struct Drift {
    pub value: f64,
    pub magnitude: f64,
    /// The mass that goes to other states.
    pub leaving: f64,
    /// No less than the error in `value`.
    pub error: f64,
}

/// A computed sum, and the sum of the sizes of its terms.
#[derive(Clone, Copy)]
struct SizedSum {
    sum: f64,
    magnitude: f64,
    /// Whether a discount made one of them too small to be a normal float.
    underflows: bool,
}

impl<'a> Residual<'a> {
    pub fn new(dynamics: &'a Dynamics<'a>, side: Side, values: &'a [DoubleDouble]) -> Self {
        Self::among(dynamics, side, values, 0..values.len())
    }

    /// As [`new`](Self::new), where `finite` lists at least the states whose value is finite.
    pub fn among(
        dynamics: &'a Dynamics<'a>,
        side: Side,
        values: &'a [DoubleDouble],
        finite: impl Iterator<Item = usize>,
    ) -> Self {
        Self {
            dynamics,
            sign: side.sign(),
            values,
            gain: DoubleDouble::ZERO,
            discount: dynamics.discount_factors(),
            candidates: dynamics.candidates(finite, |y| values[y]),
        }
    }

    /// The residual of the equation for a long-run average of `gain`.
    pub fn against_gain(self, gain: DoubleDouble) -> Self {
        Self { gain, ..self }
    }

    /// `kept (v(y) - v(x)) + b(x, y)`.
    #[inline(always)]
    fn jump_terms(&self, x: usize, y: usize) -> SizedSum {
        if self.values[y].head == f64::INFINITY {
            return SizedSum { sum: f64::INFINITY, magnitude: 0.0, underflows: false };
        }
        let difference = self.values[y].minus_to_f64(self.values[x]);
        let change = self.discount.kept * difference;
        let reward = self.sign * self.dynamics.jump_reward(x, y);
        SizedSum {
            sum: change + reward,
            magnitude: self.discount.kept_scale * difference.abs() + reward.abs(),
            underflows: change.abs() < f64::MIN_POSITIVE
                && self.discount.drain > 0.0
                && difference != 0.0,
        }
    }

    /// `r(x) - gain - drain v(x)`, which no row changes. The reward is exact unless it has been
    /// shifted to another origin, which never happens beside a gain.
    #[inline(always)]
    fn state_terms(&self, x: usize) -> SizedSum {
        let reward = (DoubleDouble::from(self.sign * self.dynamics.reward(x)) - self.gain).head;
        let value = self.values[x].head;
        let drained = self.discount.drain * value;
        SizedSum {
            sum: reward - drained,
            magnitude: reward.abs() + drained.abs(),
            underflows: drained.abs() < f64::MIN_POSITIVE
                && self.discount.drain > 0.0
                && value != 0.0,
        }
    }

    /// A bound on the cost of the jump from `x` to `y`.
    #[inline(always)]
    fn cost(&self, x: usize, y: usize, toward: Toward) -> f64 {
        let jump = self.jump_terms(x, y);
        let rounding_error = RESIDUAL_COST_ROUNDING * jump.magnitude;
        let underflow_error = if jump.underflows { PRODUCT_UNDERFLOW } else { 0.0 };
        jump.sum + toward.sign() * (rounding_error + underflow_error)
    }

    /// A bound on the least drift of `x`; `choice` receives the row. It is exactly 0 if all its
    /// terms are.
    pub fn least(&self, x: usize, toward: Toward, choice: &mut Choice) -> f64 {
        let own = self.state_terms(x);
        let flows = self.least_flows(x, toward, choice);
        // An infinite flow must give an infinite bound on either side, not NaN.
        let flow_size = flows.value.abs().min(f64::MAX);
        let row_error = flows.error;
        let rounding_error = LEAST_DRIFT_ROUNDING * (own.magnitude + flow_size + flows.error);
        let underflow_error = if own.magnitude > 0.0 || own.underflows { UNDERFLOW } else { 0.0 };
        own.sum + flows.value + toward.sign() * (row_error + rounding_error + underflow_error)
    }

    /// Gives each of the `states` its row of least drift, which makes `policy` greedy there.
    pub fn adopt_least_rows(&self, policy: &mut RowPolicy, states: impl Iterator<Item = usize>) {
        let mut choice = Choice::default();
        for x in states {
            self.least(x, Toward::Below, &mut choice);
            policy.adopt(x, &choice);
        }
    }

    /// The least row of `x` against costs that err `toward` one side. Rows are non-negative, so its
    /// value errs the same way.
    #[inline(always)]
    fn least_flows(&self, x: usize, toward: Toward, choice: &mut Choice) -> Estimate {
        let model = self.dynamics.model;
        let cost = |y: usize| self.cost(x, y, toward);
        // Lemma "Anywhere".
        let (cost_anywhere, best_target) = if model.open {
            self.dynamics.resolve(x, model.states, &self.candidates, cost)
        } else {
            (0.0, x)
        };
        let cost_of_entry = |y| if y < model.states { cost(y) } else { cost_anywhere };
        let least = choice.minimise(model, x, cost_of_entry, best_target);
        if self.dynamics.is_stopped(x) {
            choice.stop();
            return Estimate { value: 0.0, error: 0.0 };
        }
        least
    }

    /// The drift of `x` under a row that came from the set.
    #[inline]
    pub fn drift(&self, x: usize, row: impl Iterator<Item = (usize, f64)>) -> Drift {
        let SizedSum { sum: mut value, mut magnitude, .. } = self.state_terms(x);
        let mut leaving = 0.0;
        let mut entries = 0;
        for (y, mass) in row {
            let jump = self.jump_terms(x, y);
            value += mass * jump.sum;
            magnitude += mass * jump.magnitude;
            leaving += if y == x { 0.0 } else { mass };
            entries += 1;
        }
        let rounding_error = sum_error(entries + DRIFT_ROUNDINGS) * magnitude;
        let underflow_error = UNDERFLOW;
        Drift { value, magnitude, leaving, error: rounding_error + underflow_error }
    }
}

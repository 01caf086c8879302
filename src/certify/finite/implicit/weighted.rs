//! An approximate value whose error is a multiple of a weight, plus a constant, plus a vector.
//!
//! The weight is `ω = ±w + a + γ t`, for the approximation `w` at time `t`. By
//! Lemma "Weighted error" the flow keeps an error within `ε ω + A` at no cost. What doesn't fit
//! there is carried as a vector `z`, which each step has to move. So a large error in a state that
//! is seldom visited stays in that state, and dies when the state is left.

use crate::certify::finite::side::SideEnclosure;
use crate::certify::residual::{Residual, Toward, is_admissible};
use crate::model::Dynamics;
use crate::model::policy::{Change, Choice, RowPolicy};
use crate::numeric::rounding::stiff::{FORMULA_INFLATION, WEIGHT_ROUNDING};
use crate::numeric::{DoubleDouble, Enclosure, UNDERFLOW, extremes};
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Hints;

/// No step starts from a greater `ε`.
const MOST_RELATIVE: f64 = 0.5;

/// The work of choosing one row, for each of its transitions, in units of a pass's work on one.
const CHOICE_WORK: usize = 8;

/// The sign that the value has in its weight.
#[derive(Clone, Copy)]
pub(crate) enum Sign {
    Plus,
    Minus,
}

impl Sign {
    pub fn factor(self) -> f64 {
        match self {
            Self::Plus => 1.0,
            Self::Minus => -1.0,
        }
    }
}

/// What a weight is chosen by. Both ranges are of the minimised question, and take in 0.
pub(crate) struct Sizes {
    pub values: Enclosure,
    /// The rates at which the rows earn, jump rewards included.
    pub earning: Enclosure,
}

/// How to measure the error.
pub(crate) struct WeightProposal {
    pub sign: Sign,
    /// `a`, which must be 0 or more.
    pub offset: f64,
}

/// Encloses one side's minimised value at `time`:
/// `|v - centre| <= relative * weight + absolute + carried`.
pub(crate) struct WeightedEnclosure<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    runtime: &'a Runtime<'a>,
    time: f64,
    centre: Vec<DoubleDouble>,
    sign: Sign,
    offset: f64,
    /// `γ`: no less than the rate at which any row can lower the weight by what it earns.
    growth: f64,
    relative: f64,
    absolute: f64,
    /// `z`. No entry is negative or NaN.
    carried: Vec<f64>,
    /// The policy that the next step is compared with. Its rows only ever come from the set.
    frozen: RowPolicy<'a>,
    hints: Hints,
}

impl<'a> WeightedEnclosure<'a> {
    /// Starts from enclosures that are `given` for `side` at `time`, and carries all their error.
    /// The rows are frozen as they are best at the centre.
    pub(in crate::certify::finite) fn new(
        dynamics: Dynamics<'a>,
        side: Side,
        runtime: &'a Runtime<'a>,
        time: f64,
        given: impl Fn(usize) -> Enclosure,
        propose: impl FnOnce(Sizes) -> WeightProposal,
    ) -> Halting<Self> {
        let states = dynamics.model.states;
        let minimised = |x: usize| side.conjugate(given(x));
        let middle = |value: Enclosure| DoubleDouble::from(value.low / 2.0 + value.high / 2.0);
        let centre: Vec<DoubleDouble> = (0..states).map(minimised).map(middle).collect();
        let carried = (0..states).map(|x| (minimised(x) - centre[x].into()).magnitude()).collect();

        let earning = side.conjugate(earning(&dynamics));
        let values = extremes(centre.iter().map(|value| value.head)).hull(Enclosure::ZERO);
        let WeightProposal { sign, offset } = propose(Sizes { values, earning });
        let growth = -earning.times(sign.factor()).low * FORMULA_INFLATION;
        if !is_vector(&centre, states) || !is_admissible(offset.into()) || offset < 0.0 {
            return Err(Halt::Breakdown);
        }

        let mut frozen = RowPolicy::new(dynamics.model);
        Residual::new(&dynamics, side, &centre).adopt_least_rows(&mut frozen, 0..states);
        runtime.spend(CHOICE_WORK * dynamics.model.size)?;
        let [relative, absolute] = [0.0; 2];
        Ok(Self {
            dynamics,
            side,
            runtime,
            time,
            centre,
            sign,
            offset,
            growth,
            relative,
            absolute,
            carried,
            frozen,
            hints: Hints::new(dynamics.model.set.hinted_rows()),
        })
    }

    pub fn dynamics(&self) -> &Dynamics<'a> {
        &self.dynamics
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn runtime(&self) -> &'a Runtime<'a> {
        self.runtime
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn centre(&self) -> &[DoubleDouble] {
        &self.centre
    }

    pub fn sign(&self) -> Sign {
        self.sign
    }

    /// `a`.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// `ε`.
    pub fn relative_error(&self) -> f64 {
        self.relative
    }

    /// `A`.
    pub fn absolute_error(&self) -> f64 {
        self.absolute
    }

    /// `z`.
    pub fn carried_errors(&self) -> &[f64] {
        &self.carried
    }

    pub fn frozen(&self) -> &RowPolicy<'a> {
        &self.frozen
    }

    pub(super) fn hints(&self) -> &Hints {
        &self.hints
    }

    /// The weight of `value` at `time`, within three roundings of the sizes of its terms.
    #[inline(always)]
    pub fn weight(&self, value: DoubleDouble, time: f64) -> f64 {
        self.sign.factor() * value.head + self.offset_at(time)
    }

    #[inline(always)]
    fn offset_at(&self, time: f64) -> f64 {
        // Without this term, rewards could carry an error past a multiple of the weight.
        let earning_error = self.growth * time;
        self.offset + earning_error
    }

    /// Encloses `multiple` times the weight of state `x` now, with two roundings to spare, for a
    /// `multiple` from 0 to 1 that is known within one rounding.
    #[inline(always)]
    fn weighted(&self, multiple: f64, x: usize) -> Enclosure {
        let product = multiple * self.weight(self.centre[x], self.time);
        let size = self.centre[x].head.abs() + self.offset_at(self.time);
        let rounding_error = WEIGHT_ROUNDING * (multiple * size);
        let underflow_error = if multiple > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        let error = rounding_error + underflow_error;
        Enclosure::new(product - error, product + error)
    }

    /// The value of state `x` now, on the side's own terms.
    pub fn value(&self, x: usize) -> Enclosure {
        let weighted_error = self.weighted(self.relative, x).magnitude();
        let absolute_error = self.absolute;
        let carried_error = self.carried[x];
        let radius = (weighted_error + absolute_error + carried_error) * FORMULA_INFLATION;
        self.side.conjugate(Enclosure::from(self.centre[x]) + Enclosure::new(-radius, radius))
    }

    /// Counts `relative` more of the error as a multiple of the weight, and carries that much less.
    pub fn make_relative(&mut self, relative: f64) {
        let total = self.relative + relative;
        let added = total - self.relative;
        if !(added > 0.0 && total <= 1.0) {
            return;
        }
        for x in 0..self.carried.len() {
            let rest = self.carried[x] * FORMULA_INFLATION - self.weighted(added, x).low;
            self.carried[x] = if rest.is_nan() { f64::INFINITY } else { rest.max(0.0) };
        }
        self.relative = total;
    }

    /// Counts the greatest carried error as an absolute one, and carries none.
    pub fn make_absolute(&mut self) {
        let carried_error = self.carried.iter().copied().fold(0.0, f64::max);
        self.absolute = (Enclosure::point(self.absolute) + Enclosure::point(carried_error)).high;
        self.carried.fill(0.0);
    }

    /// The drifts of this side at `values`.
    pub fn residual<'r>(&'r self, values: &'r [DoubleDouble]) -> Residual<'r> {
        Residual::new(&self.dynamics, self.side, values)
    }

    /// Freezes the rows of `states` that are best at `values`, unless those are malformed. Returns
    /// the states whose rows have changed.
    pub fn freeze(
        &mut self,
        values: &[DoubleDouble],
        states: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        if !is_vector(values, self.centre.len()) {
            return Vec::new();
        }
        let residual = Residual::new(&self.dynamics, self.side, values);
        let mut choice = Choice::default();
        let changes = |&x: &usize| {
            residual.least(x, Toward::Below, &mut choice);
            self.frozen.adopt(x, &choice) != Change::None
        };
        states.filter(changes).collect()
    }

    /// Whether Lemma "Weighted error" allows a step.
    pub(super) fn can_step(&self) -> bool {
        self.relative <= MOST_RELATIVE
    }

    /// No less than `|point - centre| + z / (1 - ε)` in state `x`, where `ε` allows a step.
    #[inline(always)]
    pub(super) fn error_around(&self, x: usize, point: DoubleDouble) -> f64 {
        let shift_error = point.minus_to_f64(self.centre[x]).abs();
        let scaling_error = self.relative;
        let underflow_error = UNDERFLOW;
        (shift_error + self.carried[x] / (1.0 - scaling_error) + underflow_error)
            * FORMULA_INFLATION
    }

    /// Moves to the `end` of a step at `time`, whose error line ends within one rounding of `last`.
    /// Then makes a part of that error `relative`.
    pub(super) fn move_to(
        &mut self,
        time: f64,
        end: impl Fn(usize) -> DoubleDouble,
        last: impl Fn(usize) -> f64,
        relative: f64,
    ) {
        let scaling_error = self.relative;
        let factor = (1.0 + scaling_error) * FORMULA_INFLATION;
        let underflow_error = UNDERFLOW;
        for x in 0..self.centre.len() {
            self.centre[x] = end(x);
            self.carried[x] = last(x).max(underflow_error) * factor;
        }
        self.time = time;
        self.make_relative(relative);
    }
}

/// Whether `numbers` has one entry for each of the `states`, at which drifts can be bounded.
fn is_vector(numbers: &[DoubleDouble], states: usize) -> bool {
    numbers.len() == states && numbers.iter().copied().all(is_admissible)
}

/// Encloses 0 and the rates at which the rows earn, but for one rounding.
fn earning(dynamics: &Dynamics) -> Enclosure {
    let states = dynamics.model.states;
    let mut rates = extremes((0..states).map(|x| dynamics.reward(x))).hull(Enclosure::ZERO);
    if dynamics.jump_rewards.is_none() {
        return rates;
    }
    let zeros = vec![DoubleDouble::ZERO; states];
    let mut choice = Choice::default();
    for side in [Side::Lower, Side::Upper] {
        let residual = Residual::new(dynamics, side, &zeros);
        for x in (0..states).filter(|&x| dynamics.has_jump_rewards(x)) {
            let least = Enclosure::point(residual.least(x, Toward::Below, &mut choice));
            rates = rates.hull(side.conjugate(least));
        }
    }
    rates
}

impl SideEnclosure for WeightedEnclosure<'_> {
    fn place(&self) -> (Side, f64) {
        (self.side, self.time)
    }

    fn enclosure(&self, x: usize) -> Enclosure {
        self.value(x)
    }
}

#[cfg(test)]
mod tests;

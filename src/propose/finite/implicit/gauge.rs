//! How much an error in each state matters.
//!
//! Where every start state is wanted, an error counts relative to the state's own weight. With a
//! [`Focus`] it may count by the time that the process spends in the state instead, whichever is
//! less. Both measures are relative errors, so a step has one allowance for them.

use super::gross::GrossValues;
use crate::certify::finite::implicit::WeightedEnclosure;
use crate::numeric::DoubleDouble;
use crate::propose::linear::{Resolvent, occupancy};
use crate::query::{Focus, Memory};
use crate::runtime::Halting;

/// The factors on the occupancy after none and one failure of a focus. After more it isn't used.
const CAUTION: [f64; 2] = [1.0, 300.0];

/// With more caution than this, rounding alone would make a polynomial seem rough.
const MOST_CAUTION: f64 = 1000.0;

/// The relative error is the least that a state has, among those with more than this part of the
/// mean occupied weight. The others are charged more than they have.
const NEGLIGIBLE_MASS: f64 = 0.01;

/// Carrying must save this part of the allowed error to be worth its work.
const WORTH_CARRYING: f64 = 0.2;

/// Makes a relative error large enough to leave nothing to carry, for all its roundings.
const COVERING_MARGIN: f64 = 1.0 + 1e-9;

/// Where the process spends its time, as far as one run of steps knows.
pub(super) struct Attention<'a> {
    focus: &'a Focus<'a>,
    /// Replaces the focus's own, once the frozen rows have shown more.
    occupancy: Option<Vec<f64>>,
    /// The least weight that the answer has.
    least_weight: f64,
    /// How many times less error than would seem harmless a step aims for.
    caution: f64,
}

impl<'a> Attention<'a> {
    /// `None` once the `focus` has failed too often. `offset` is that of the weights.
    pub fn new(focus: &'a Focus<'a>, offset: f64, fineness: f64) -> Option<Self> {
        let caution = fineness * CAUTION.get(focus.memory.recall().failures)?;
        let caution = caution.min(MOST_CAUTION);
        Some(Self { focus, occupancy: None, least_weight: focus.size + offset, caution })
    }

    pub fn caution(&self) -> f64 {
        self.caution
    }

    pub fn memory(&self) -> &'a Memory {
        self.focus.memory
    }

    /// Takes in where the process gets to if it follows the rows of `resolvent` for about this much
    /// `time` at the end. They may well lead elsewhere than those for a long time to go.
    pub fn widen(
        &mut self,
        resolvent: &Resolvent,
        time: f64,
        enclosure: &WeightedEnclosure,
    ) -> Halting {
        let starts = resolvent.placed(|x| self.focus.occupancy[x]);
        let reached = occupancy(resolvent.rates(), &starts, 1.0 / time, enclosure.runtime())?;
        let widened = |(x, own): (usize, &f64)| {
            if enclosure.dynamics().is_stopped(x) {
                *own
            } else {
                own.max(reached[resolvent.place(x)])
            }
        };
        self.occupancy = Some(self.focus.occupancy.iter().enumerate().map(widened).collect());
        Ok(())
    }

    fn occupancy(&self) -> &[f64] {
        self.occupancy.as_ref().unwrap_or(&self.focus.occupancy)
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.occupancy().iter().enumerate().map(|(x, occupancy)| occupancy * value(x)).sum()
    }
}

/// The measure of errors at one time.
pub(super) struct Gauge<'a> {
    /// The weight of each state, which is positive.
    weights: Vec<f64>,
    attention: Option<&'a Attention<'a>>,
    /// The relative error in the answer for each unit of error and of occupancy.
    influence: f64,
    /// Whether the weights are gross values, of which the proof can hold no multiple.
    is_gross: bool,
}

/// A vector of errors, as a multiple of the weights and a rest that is carried.
#[derive(Clone, Copy)]
pub(super) struct SplitError {
    pub relative: f64,
    /// Roughly the relative error that both will leave in the answer.
    pub cost: f64,
}

impl<'a> Gauge<'a> {
    /// For the weights that `enclosure` gives to each state's `value` at `time`.
    pub fn new(
        enclosure: &WeightedEnclosure,
        value: impl Fn(usize) -> DoubleDouble,
        time: f64,
        attention: Option<&'a Attention<'a>>,
    ) -> Self {
        let weight = |x: usize| enclosure.weight(value(x), time).max(f64::MIN_POSITIVE);
        Self::with_weights((0..enclosure.centre().len()).map(weight).collect(), attention)
    }

    pub fn gross(values: &GrossValues, attention: Option<&'a Attention<'a>>) -> Self {
        Self { is_gross: true, ..Self::with_weights(values.weights().to_vec(), attention) }
    }

    fn with_weights(weights: Vec<f64>, attention: Option<&'a Attention<'a>>) -> Self {
        let influence = attention.map_or(0.0, |attention| {
            1.0 / attention.mean(|x| weights[x]).max(attention.least_weight)
        });
        Self { weights, attention, influence, is_gross: false }
    }

    /// For the present values of `enclosure`.
    pub fn of(enclosure: &WeightedEnclosure, attention: Option<&'a Attention<'a>>) -> Self {
        Self::new(enclosure, |x| enclosure.centre()[x], enclosure.time(), attention)
    }

    pub fn weight(&self, x: usize) -> f64 {
        self.weights[x]
    }

    pub fn has_focus(&self) -> bool {
        self.attention.is_some()
    }

    pub fn is_gross(&self) -> bool {
        self.is_gross
    }

    /// The relative error that a step counts if each state adds this `error` to what is carried. It
    /// is 0 if nothing may be.
    pub fn carried(&self, error: impl Fn(usize) -> f64) -> f64 {
        if self.is_gross && !self.has_focus() { self.worst(error) } else { self.occupied(error) }
    }

    /// The relative error that a step counts for each unit of error that state `x` gathers.
    #[inline(always)]
    pub fn importance(&self, x: usize) -> f64 {
        let on_its_own = 1.0 / self.weights[x];
        let by_time =
            |attention: &Attention| attention.occupancy()[x] * self.influence * attention.caution;
        self.attention.map_or(on_its_own, |attention| on_its_own.min(by_time(attention)))
    }

    /// The greatest ratio of an error to its weight. It is infinite if one is NaN.
    pub fn worst(&self, error: impl Fn(usize) -> f64) -> f64 {
        let ratios = self.weights.iter().enumerate().map(|(x, weight)| error(x) / weight);
        ratios
            .fold(0.0, |worst, ratio| if ratio.is_nan() { f64::INFINITY } else { ratio.max(worst) })
    }

    /// The relative error that a step counts if each state gathers this `error` for the whole time
    /// that it is occupied. It is infinite without a focus.
    pub fn mean(&self, error: impl Fn(usize) -> f64) -> f64 {
        self.attention.map_or(f64::INFINITY, |attention| attention.caution * self.occupied(error))
    }

    /// The same without any caution. It is 0 without a focus.
    pub fn occupied(&self, error: impl Fn(usize) -> f64) -> f64 {
        self.attention.map_or(0.0, |attention| self.influence * attention.mean(error))
    }

    /// The lesser of those two.
    pub fn least(&self, error: impl Fn(usize) -> f64) -> f64 {
        self.worst(&error).min(self.mean(&error))
    }

    /// The relative error in the answer from errors that the states have now. The process may have
    /// just started.
    pub fn present(&self, error: impl Fn(usize) -> f64) -> f64 {
        let Some(attention) = self.attention else { return self.worst(error) };
        let at_start = |value: &dyn Fn(usize) -> f64| {
            attention
                .focus
                .start
                .iter()
                .map(|&(x, probability)| probability * value(x))
                .sum::<f64>()
        };
        let weight = at_start(&|x| self.weights[x]).max(attention.least_weight);
        self.occupied(&error).max(at_start(&error) / weight)
    }

    /// A split that carries nothing, unless that would waste much of the `allowed` error.
    pub fn split(&self, error: impl Fn(usize) -> f64, allowed: f64) -> SplitError {
        let worst = COVERING_MARGIN * self.worst(&error);
        let whole = SplitError { relative: worst, cost: worst };
        let Some(attention) = self.attention else { return whole };

        let states = self.weights.len();
        let negligible = NEGLIGIBLE_MASS * attention.mean(|x| self.weights[x]) / states as f64;
        let deciding =
            (0..states).filter(|&x| attention.occupancy()[x] * self.weights[x] > negligible);
        let deciding = deciding.chain(attention.focus.start.iter().map(|&(x, _)| x));
        let relative = deciding.map(|x| error(x) / self.weights[x]).fold(worst, f64::min);
        let rest = self.present(|x| (error(x) - relative * self.weights[x]).max(0.0));
        let partial = SplitError { relative, cost: relative + rest };
        if partial.cost + WORTH_CARRYING * allowed < whole.cost { partial } else { whole }
    }
}

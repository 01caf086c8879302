//! A discount that is given as a factor, whose rate no float holds.
//!
//! The solvers take a rate just below the exact one. Lemma "Rounded discount" says how far that moves the value of
//! any process, and the answers are widened by as much.

use std::time::Instant;

use super::{Accumulation, Bounds, Options, Query, Side};
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::model::Timeline;
use crate::numeric::{Enclosure, extremes};
use crate::sets::holding_decimals;

/// The part of the tolerance that the solver may use. The rest is for the margin.
const SOLVER_TOLERANCE: f64 = 0.9;

/// The margin is a tiny multiple of the total of the reward's magnitude, so a rough bound on that will do.
const MAGNITUDE_RTOL: f64 = 0.5;

/// Far more than the few roundings in a bound that is only crude.
const CEILING_INFLATION: f64 = 2.0;

/// The lemma's `2 (k + 1)` is less than this, and it needs a rate of at least so many times its uncertainty.
const LEAST_RATE_PER_WIDTH: f64 = 4400.0;

impl Accumulation {
    /// Encloses the discount rate. It is a single number unless a factor was given, and then holds the rates of
    /// that float and of the decimals that it stands for.
    fn discount_rates(&self) -> Result<Enclosure> {
        check_amount("discount_rate", self.discount_rate)?;
        let Some(factor) = self.discount_factor else {
            return Ok(Enclosure::point(self.discount_rate));
        };
        if self.discount_rate != 0.0 {
            let problem = "there is a discount_rate and a discount_factor; give only one of them";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        if !(factor > 0.0 && factor <= 1.0) {
            let problem = format!(
                "the discount_factor is {factor:?}; give one above 0 and at most 1, such as \
                 1 / 1.06 for 6% in each unit of time"
            );
            return Err(Error::new(ErrorKind::InvalidNumber, problem));
        }
        if factor == 1.0 {
            return Ok(Enclosure::ZERO);
        }
        // The float after one below 1 is at most 1.
        let [low, high] = holding_decimals([factor; 2]);
        let rates = (low > 0.0).then(|| -Enclosure::new(low, high).ln());
        rates.filter(|rates| LEAST_RATE_PER_WIDTH * rates.width() < rates.low).ok_or_else(|| {
            let problem = format!(
                "the discount_factor is {factor:?}, so near {} that a float keeps too few digits \
                 of its rate; give discount_rate, which is minus its logarithm",
                factor.round()
            );
            Error::new(ErrorKind::InvalidNumber, problem)
        })
    }
}

impl Query {
    /// Encloses the discount rate, which is 0 for any query but a total. A [`Question`](super::Question) has the
    /// low end, so if there are two ends, only a [`RoundedDiscount`] makes its answers hold.
    pub(crate) fn discount_rates(&self) -> Result<Enclosure> {
        match self.kind() {
            Self::Accumulated(total) => total.discount_rates(),
            _ => Ok(Enclosure::ZERO),
        }
    }

    fn totals_mut(&mut self) -> impl Iterator<Item = &mut Accumulation> {
        let phases = match self {
            Self::ByPhase(queries) => &mut queries[..],
            _ => std::slice::from_mut(self),
        };
        phases.iter_mut().filter_map(|query| match query {
            Self::Accumulated(total) => Some(total),
            _ => None,
        })
    }
}

/// A total with a float as its rate, in place of one with a factor.
pub(crate) struct RoundedDiscount<'a> {
    query: Query,
    timeline: &'a Timeline,
    rates: Enclosure,
}

impl<'a> RoundedDiscount<'a> {
    /// `None` if the solvers can take the rate of the `query` as it is.
    pub fn of(query: &Query, timeline: &'a Timeline) -> Result<Option<Self>> {
        let rates = query.discount_rates()?;
        if rates.low == rates.high {
            return Ok(None);
        }
        // All phases must have that factor.
        query.by_stage(timeline)?;
        let mut query = query.clone();
        for total in query.totals_mut() {
            (total.discount_rate, total.discount_factor) = (rates.low, None);
        }
        Ok(Some(Self { query, timeline, rates }))
    }

    /// What `solve` finds at the rounded rate, and the margin that it needs. The upper bounds that `greatest`
    /// gives must hold for every process that `solve` speaks of.
    pub fn solve<T>(
        mut self,
        times: &[f64],
        options: &Options,
        solve: impl FnOnce(&Query, &Options) -> Result<T>,
        greatest: impl FnOnce(&Query, &Options) -> Result<Bounds>,
    ) -> Result<(T, DiscountMargin)> {
        let started = Instant::now();
        let found = solve(&self.query, &options.scaled(SOLVER_TOLERANCE))?;
        let (mut signed, mut count) = (Enclosure::ZERO, 0.0);
        for amount in self.query.totals_mut().flat_map(|total| total.reward.amounts_mut()) {
            (signed, count) = (signed.hull(Enclosure::point(*amount)), count + 1.0);
            *amount = amount.abs();
        }
        let rough =
            Options { rtol: MAGNITUDE_RTOL, only: Some(Side::Upper), ..options.after(started) };
        let has_both_signs = signed.low < 0.0 && signed.high > 0.0;
        let magnitudes = has_both_signs.then(|| greatest(&self.query, &rough)).transpose()?;
        let ceiling = self.ceiling(count * signed.magnitude());
        Ok((
            found,
            DiscountMargin { rates: self.rates, times: times.to_vec(), ceiling, magnitudes },
        ))
    }

    /// No less than the total at half the rate, if no transition and no unit of time earns more than `most`.
    fn ceiling(&self, most: f64) -> f64 {
        let (stages, memory) = (&self.timeline.stages, 2.0 / self.rates.low);
        let exit_rate = extremes(stages.iter().map(|stage| stage.model.largest_exit_rate())).high;
        let longest = extremes(stages.iter().filter_map(|stage| stage.duration)).high;
        let running = (1.0 + exit_rate) * (1.0 + memory);
        let between_phases = stages.len() as f64 * (1.0 + memory / longest);
        CEILING_INFLATION * most.max(f64::MIN_POSITIVE) * (running + between_phases)
    }
}

/// How far a value at the rounded rate can be from that at the exact one.
pub(crate) struct DiscountMargin {
    rates: Enclosure,
    times: Vec<f64>,
    /// The lemma's `B`.
    ceiling: f64,
    /// Bounds on the total of the reward's magnitude, unless it has one sign.
    magnitudes: Option<Bounds>,
}

impl DiscountMargin {
    /// Makes `bounds` hold for the factor as it was given.
    pub fn widen(&self, bounds: &mut Bounds, options: &Options) {
        let width = bounds.entries_per_time();
        for side in [&mut bounds.lower, &mut bounds.upper] {
            for (time, values) in side.chunks_mut(width).enumerate() {
                self.widen_at(time, values);
                values.iter_mut().for_each(|value| *value = value.meet(bounds.ranges[time]));
            }
        }
        bounds.evaluations += self.magnitudes.as_ref().map_or(0, |found| found.evaluations);
        bounds.halt = bounds.halt.or(self.magnitudes.as_ref().and_then(|found| found.halt));
        bounds.converged = bounds.meets(options);
    }

    /// The same for the `values` from each start, at the time with this `index`.
    pub fn widen_at(&self, index: usize, values: &mut [Enclosure]) {
        let (first, time) = (index * values.len(), self.times[index]);
        for (entry, value) in (first..).zip(values) {
            let magnitude = self.magnitudes.as_ref().map(|found| found.upper[entry].high);
            let around = |end: f64| {
                if end.is_infinite() {
                    return Enclosure::point(end);
                }
                let discount_error = self.error(magnitude.unwrap_or(end.abs()), time);
                (Enclosure::point(end) + Enclosure::new(-discount_error, discount_error))
                    .without_nan()
            };
            *value = Enclosure::new(around(value.low).low, around(value.high).high);
        }
    }

    /// The margin of a process whose reward's magnitude comes to at most `magnitude` by this `time`.
    fn error(&self, magnitude: f64, time: f64) -> f64 {
        if !self.ceiling.is_finite() {
            return f64::INFINITY;
        }
        let magnitude = magnitude.min(self.ceiling);
        let halvings = binary_exponent(self.ceiling) + 1.0 - binary_exponent(magnitude);
        let mean_time = Enclosure::point(2.0 * (halvings + 1.0)).over(self.rates.low).high;
        Enclosure::point(magnitude).times(mean_time.min(time)).times(self.rates.width()).high
    }
}

/// A whole `e` with `2^e ≤ value` for a positive value, and with `value < 2^(e + 1)` for a normal one.
fn binary_exponent(value: f64) -> f64 {
    if value < f64::MIN_POSITIVE { -1074.0 } else { (value.to_bits() >> 52) as f64 - 1023.0 }
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::numeric::testing::exact;

    /// Rates from that of the factor 1/2 to that of 1/2 − 1/4096, so far apart that no rounding hides the margin.
    fn margin(time: f64, magnitudes: Option<Bounds>) -> (DiscountMargin, [RBig; 2]) {
        let factors = [0.5, 0.5 - 1.0 / 4096.0];
        let rates = -Enclosure::new(factors[1], factors[0]).ln();
        (DiscountMargin { rates, times: vec![time], ceiling: 4.0, magnitudes }, factors.map(exact))
    }

    fn widened(margin: &DiscountMargin, value: f64) -> Enclosure {
        let mut values = [Enclosure::point(value)];
        margin.widen_at(0, &mut values);
        values[0]
    }

    #[test]
    fn a_single_late_payment_stays_inside_and_keeps_its_digits() {
        for step in [1, 10, 200] {
            for (time, sign) in [(f64::from(step), 1.0), (f64::INFINITY, 1.0), (1e9, -1.0)] {
                let (margin, [_, least]) = margin(time, None);
                let at_low_rate = sign * 0.5_f64.powi(step);
                let value = (0..step).fold(exact(sign), |value, _| value * &least);
                let found = widened(&margin, at_low_rate);
                assert!(exact(found.low) <= value && value <= exact(found.high), "{step}");
                assert!(found.width() <= 0.01 * f64::from(step + 2) * at_low_rate.abs(), "{step}");
            }
        }
    }

    #[test]
    fn payments_that_cancel_at_one_rate_need_their_magnitude() {
        // 1 now and −2 a step later.
        let magnitudes = Bounds {
            lower: vec![Enclosure::ANYTHING],
            upper: vec![Enclosure::point(2.0)],
            converged: true,
            evaluations: 0,
            ranges: vec![Enclosure::ANYTHING],
            start_states: None,
            halt: None,
        };
        let (margin, [most, least]) = margin(f64::INFINITY, Some(magnitudes));
        let value = |factor: RBig| RBig::ONE - factor * RBig::from(2);
        assert_eq!(value(most), RBig::ZERO);
        assert!(value(least) <= exact(widened(&margin, 0.0).high));
    }

    #[test]
    fn a_total_of_zero_stays_zero() {
        assert_eq!(widened(&margin(f64::INFINITY, None).0, 0.0), Enclosure::ZERO);
    }
}

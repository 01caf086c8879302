//! A life whose hazard is a power of time, by Lemma "Weibull".

use super::interval::Interval;
use super::profile::Profile;
use crate::numeric::Enclosure;
use crate::query::Answer;
use crate::system::tree::Expression;

/// Above this shape or cumulative hazard, a bound on the slope could overflow.
const STEEPEST: f64 = 1e15;

const ONE: Enclosure = Enclosure::point(1.0);

/// A component that has failed by `t` with the probability `1 − exp(−(t / scale)^shape)`.
#[derive(Debug, Clone)]
pub(crate) struct Weibull {
    /// Positive and finite.
    pub shape: f64,
    pub scale: Expression,
}

impl Weibull {
    /// Encloses the least and the greatest probability that it has failed by `time`.
    pub fn probability(&self, time: f64, ranges: &[[f64; 2]]) -> Answer {
        let scales = self.scale.extremes(ranges).values;
        let at = |scale| match time {
            f64::INFINITY => ONE,
            _ => failure(self.life(scale).hazard(Enclosure::point(time))),
        };
        Answer { lower: at(scales.upper), upper: at(scales.lower) }
    }

    pub(super) fn life(&self, scale: Enclosure) -> WeibullLaw {
        WeibullLaw { shape: self.shape, log_scale: scale.ln() }
    }
}

/// A Weibull life with one scale.
#[derive(Debug, Clone, Copy)]
pub(super) struct WeibullLaw {
    shape: f64,
    log_scale: Enclosure,
}

impl WeibullLaw {
    /// The cumulative hazard up to a finite `time`.
    pub fn hazard(self, time: Enclosure) -> Enclosure {
        if time == Enclosure::ZERO {
            return Enclosure::ZERO;
        }
        (time.ln() - self.log_scale).times(self.shape).exp()
    }

    /// The profile of a piece, given the `hazards` at its two ends, and its length as a share of the
    /// time at each end. A piece that starts at 0 has no `shares`.
    pub fn profile(self, hazards: [Enclosure; 2], shares: Option<[Interval; 2]>) -> Profile {
        let [first, last] = hazards.map(|hazard| Interval::from(failure(hazard)));
        let (range, hazard) = (first.hull(last), hazards[0].hull(hazards[1]));
        let Some(shares) = shares.filter(|_| self.shape.max(hazard.high) < STEEPEST) else {
            return Profile::new(range, range, None);
        };
        let shape = Interval::point(self.shape);
        let rate = shape * (shares[0] * hazards[0].into()).hull(shares[1] * hazards[1].into());
        let slope = rate * (-hazard).exp().into();
        let curvature = slope * ((shape - Interval::ONE) * shares[0].hull(shares[1]) - rate);
        let trapezoid = Interval::point(0.5).mix(first, last);
        Profile::new(trapezoid - curvature * Interval::around(1.0 / 12.0), range, Some(slope))
    }

    /// No less than the probability of surviving `time`, and than the mean life that is then left.
    pub fn outlasting(self, time: f64) -> (f64, f64) {
        let hazard = Enclosure::point(self.hazard(Enclosure::point(time)).low);
        let shortfall = (ONE - Enclosure::point(self.shape.min(1.0))).high;
        let rate = (hazard.times(self.shape) - Enclosure::point(shortfall)).low;
        let left = if rate > 0.0 { Enclosure::point(time).over(rate).high } else { f64::INFINITY };
        ((-hazard).exp().high, left)
    }
}

fn failure(hazard: Enclosure) -> Enclosure {
    (-(-hazard).exp_m1()).meet(Enclosure::new(0.0, 1.0))
}

//! What a step's polynomial misses its equation by, and where its frozen rows are to blame.

use super::gauge::Gauge;
use crate::certify::finite::implicit::{ImplicitStep, MOST_GROUPS, Margins, Polynomial};
use crate::numeric::Lanes;
use crate::runtime::Halting;

/// A straight line over a step, by its ends. Neither is negative.
#[derive(Clone, Copy, Default)]
pub(super) struct Ramp {
    pub first: f64,
    /// It is the greater.
    pub last: f64,
}

impl Ramp {
    #[inline(always)]
    pub fn greatest(self) -> f64 {
        self.last
    }

    pub fn at_least(self, least: f64) -> Self {
        Self { first: self.first.max(least), last: self.last.max(least) }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { first: factor * self.first, last: factor * self.last }
    }
}

/// Lays ramps over the control points of one degree.
pub(super) struct Ramps {
    groups: usize,
    /// The share of a line's last end in each control point.
    of_last: [Lanes; MOST_GROUPS],
    /// One over the share of its first end, or 0 at the last point.
    leverage: [Lanes; MOST_GROUPS],
}

impl Ramps {
    pub fn new(polynomial: &Polynomial) -> Self {
        let shares = polynomial.shares();
        let inverse = |share: f64| if share > 0.0 { 1.0 / share } else { 0.0 };
        Self {
            groups: polynomial.groups(),
            of_last: shares.map(|[_, of_last]| of_last),
            leverage: shares.map(|[of_first, _]| Lanes(of_first.0.map(inverse))),
        }
    }

    /// The lowest ramp above the `points` that ends at their greatest.
    #[inline(always)]
    pub fn above(&self, points: &[Lanes; MOST_GROUPS]) -> Ramp {
        let last = greatest(points);
        let mut firsts = Lanes::ZERO;
        for (group, &points) in points.iter().enumerate().take(self.groups) {
            firsts = ((points - self.of_last[group] * last) * self.leverage[group]).max(firsts);
        }
        Ramp { first: greatest(&[firsts]), last }
    }
}

/// One state's defect over a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Defect {
    /// It lies above the defect.
    pub ramp: Ramp,
    /// The most by which the frozen row is worse than the best.
    pub regret: f64,
    /// The first control point at which the regret matters by itself, if it does at any.
    pub matters_from: Option<u8>,
    pub is_beaten_at_end: bool,
}

/// The defects of `step`, which has no errors yet. A regret matters if its product with the state's
/// importance is above `matters`.
pub(super) fn defects(
    step: &mut ImplicitStep,
    gauge: &Gauge,
    matters: f64,
) -> Halting<Vec<Defect>> {
    let ramps = Ramps::new(step.polynomial());
    let mut defects = vec![Defect::default(); step.polynomial().states()];
    step.check_all(
        &mut defects,
        #[inline(always)]
        |x, Margins { misses, regrets }| {
            let regret = greatest(regrets);
            let smooth = Defect { ramp: ramps.above(misses), regret, ..Defect::default() };
            if regret == 0.0 {
                return smooth;
            }
            let importance = gauge.importance(x);
            let mut at_points = regrets.iter().flat_map(|regrets| regrets.0);
            let matters_from = at_points.position(|regret| regret * importance > matters);
            Defect {
                matters_from: matters_from.map(|j| j as u8),
                is_beaten_at_end: regrets[ramps.groups - 1][Lanes::COUNT - 1] > 0.0,
                ..smooth
            }
        },
    )?;
    Ok(defects)
}

/// The greatest of the `points`, or 0 if that is more.
#[inline(always)]
pub(super) fn greatest(points: &[Lanes]) -> f64 {
    let [a, b, c, d] = points.iter().fold(Lanes::ZERO, |most, &point| point.max(most)).0;
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    greater(greater(a, b), greater(c, d))
}

//! What the drifts at the points of a polynomial prove in one state: Lemma "Quadrature".
//!
//! On any piece of a step, the mean of `G w` is at least the mean of `G` at the control points of
//! `w`, and at most `G` at their mean. The two agree unless a best row changes, and then halving
//! the piece quarters the gap.

use super::basis::{GROUPS, PieceBasis, Points, Terms};
use crate::numeric::rounding::picard::{
    CENTRE_POINT_ROUNDING, DEVIATION_ROUNDING, MEAN_DRIFT_ROUNDING, RUNNING_SUM_ROUNDING,
    TERMS_POINT_ROUNDING,
};
use crate::numeric::{Lanes, UNDERFLOW, whole};

/// The polynomial `centre + Σ terms[k - 1] θᵏ`, on a step whose `length` is known within three
/// roundings. It has from 1 to `MOST_DEGREE` terms, each as long as `centre`.
#[derive(Clone, Copy)]
pub(super) struct Path<'p> {
    pub centre: &'p [f64],
    pub terms: &'p Terms,
    pub length: f64,
}

/// What is known of one state, from the start of a step to the end of some piece. It starts as
/// zeros.
#[derive(Clone, Copy, Default)]
pub(super) struct DriftSurvey {
    /// The ends of an enclosure of the integral of `G w` over `θ`.
    pub drift: [f64; 2],
    /// `D₀` and `D₂`: the integral of `G w` over time strays from `w` by at most `D₀ + D₂ θ²`.
    pub deviation: [f64; 2],
    /// The part of `D₀` that a row which was not the best causes from the very start.
    head_start: f64,
}

impl DriftSurvey {
    pub fn width(&self) -> f64 {
        self.drift[1] - self.drift[0]
    }
}

impl Path<'_> {
    /// What the terms of state `x` come to with these `weights`, and the sum of their sizes.
    #[inline(always)]
    fn weighted(&self, x: usize, weights: &[Points]) -> (Points, f64) {
        let mut sums = [Lanes::ZERO; GROUPS];
        let mut size = 0.0;
        for (term, weights) in self.terms.iter().zip(weights) {
            size += term[x].abs();
            for group in 0..GROUPS {
                sums[group] += weights[group] * term[x];
            }
        }
        (sums, size)
    }

    /// How far the points of state `x` are moved, if its terms have this `size`. That is no less
    /// than their rounding.
    #[inline(always)]
    fn slack(&self, x: usize, size: f64) -> f64 {
        let centre_error = CENTRE_POINT_ROUNDING * self.centre[x].abs();
        let terms_error = TERMS_POINT_ROUNDING * size;
        let underflow_error = UNDERFLOW;
        centre_error + terms_error + underflow_error
    }

    /// The points of state `x` in a `basis`, each moved outward.
    #[inline(always)]
    pub fn points(&self, x: usize, basis: &PieceBasis) -> Points {
        let (mut points, size) = self.weighted(x, &basis.powers);
        let slack = self.slack(x, size);
        for (points, outward) in points.iter_mut().zip(basis.outward) {
            *points = (*points + outward * slack) + self.centre[x];
        }
        points
    }

    /// Extends the survey of state `x`, which reaches the start of the piece of a `basis`, over
    /// that piece. `drifts` bound `G` at its [`points`](Self::points), and `rate` is `λ(x)`.
    #[inline(always)]
    pub fn extend(
        &self,
        x: usize,
        rate: f64,
        basis: &PieceBasis,
        drifts: [&Lanes; GROUPS],
        earlier: DriftSurvey,
    ) -> DriftSurvey {
        let (raised, size) = self.weighted(x, &basis.raised);
        let drift = |j: usize| drifts[j / Lanes::COUNT][j % Lanes::COUNT];
        let at_mean = drift(basis.degree + 1);
        let mut integral = [Lanes::ZERO; GROUPS];
        let mut drift_size = at_mean.abs();
        for (j, weights) in basis.integral[..=basis.degree].iter().enumerate() {
            drift_size += drift(j).abs();
            for group in 0..GROUPS {
                integral[group] += weights[group] * drift(j);
            }
        }

        // The control points of the distance from the path to the integral's low end.
        let [low, high] = earlier.drift;
        let distance = |group: usize| ((integral[group] + low) * self.length - raised[group]).abs();
        let [first, second] = whole([distance(0), distance(1)]);
        let head_start = if basis.piece.start == 0.0 { first[1] } else { earlier.head_start };
        let growth =
            |distance: Lanes, group: usize| (distance - head_start) * basis.over_square[group];
        let growths = whole(growth(first, 0).max(growth(second, 1)));
        let growth =
            growths.0.into_iter().fold(earlier.deviation[1], |a, b| if a > b { a } else { b });

        // A row reads its own state too, whose point has moved by up to twice the slack.
        let piece = basis.piece.length;
        let move_error = 2.0 * rate * self.slack(x, size);
        let mean_error = MEAN_DRIFT_ROUNDING * drift_size;
        let sum_error = RUNNING_SUM_ROUNDING * (low.abs() + high.abs());
        let underflow_error = UNDERFLOW;
        let noise = piece * (move_error + mean_error) + (sum_error + underflow_error);
        let last = basis.degree + 1;
        let least = whole(integral)[last / Lanes::COUNT][last % Lanes::COUNT];
        let ends = [low + (least - noise), high + (piece * at_mean + noise)];

        let gap_error = self.length * ((ends[1] - ends[0]).abs() + noise);
        let rounding_error =
            DEVIATION_ROUNDING * (self.length * (low.abs() + high.abs() + drift_size) + size);
        let steady = head_start + gap_error + (rounding_error + underflow_error);
        let steady = if earlier.deviation[0] > steady { earlier.deviation[0] } else { steady };
        DriftSurvey { drift: ends, deviation: [steady, growth], head_start }
    }
}

//! The range of the ratio of two cofactors' probabilities, by Lemma "Threshold".
//!
//! A ratio is at least a threshold if a difference is never negative, which a search can prove. A
//! corner at which it is negative gives the next threshold, as in Dinkelbach's method. Where a
//! search can't decide, a lower threshold is tried.

use super::cofactors::{Cofactors, IF_FALSE, IF_TRUE, Payoffs};
use crate::numeric::Enclosure;
use crate::query::Answer;
use crate::system::diagram::amounts::{product, reciprocal};
use crate::system::diagram::descent::Descent;
use crate::system::diagram::quota::Quota;

const MOST_THRESHOLDS: usize = 40;

/// The share of the work that is left which one threshold may use.
const THRESHOLD_SHARE: f64 = 0.4;

/// Thresholds are tried until the gap that is proved is within this factor of one that can't be.
const GAP_RESOLUTION: f64 = 1.25;

/// The logarithm of the greatest factor by which a threshold lies below the best corner.
const WIDEST_GAP: f64 = 50.0;

impl Cofactors<'_> {
    /// The range of `h0 / h1`, which is `known` to lie in an enclosure, to about a relative `slack`.
    pub fn ratio(&self, known: Enclosure, slack: f64, quota: &mut Quota) -> Answer {
        let lower =
            quota.lending(0.5, |quota| self.least([IF_FALSE, IF_TRUE], known.low, slack, quota));
        let inverse = self.least([IF_TRUE, IF_FALSE], reciprocal(known).low, slack, quota);
        Answer { lower, upper: reciprocal(inverse) }
    }

    /// Encloses the least ratio of two mean payoffs, which is at least `proved`.
    fn least(
        &self,
        parts: [Payoffs; 2],
        mut proved: f64,
        slack: f64,
        quota: &mut Quota,
    ) -> Enclosure {
        let [numerator, denominator] = parts;
        let (mut best, mut corner, mut undecided) = (f64::INFINITY, None::<Descent>, None);
        for _ in 0..MOST_THRESHOLDS {
            let Some(threshold) = next_threshold(proved, undecided, best, slack) else { break };
            let payoffs = excess(parts, threshold);
            let enough = |value: f64| if value < 0.0 { f64::NEG_INFINITY } else { 0.0 };
            let found = quota.lending(THRESHOLD_SHARE, |quota| self.search(payoffs, enough, quota));
            let ratio = found.best.mean(&numerator) / found.best.mean(&denominator);
            if found.bound >= 0.0 {
                proved = threshold;
            } else if ratio >= threshold || ratio.is_nan() {
                undecided = Some(threshold);
            }
            if ratio < best {
                (best, corner) = (ratio, Some(found.best));
            }
        }
        let attained = corner.and_then(|corner| {
            let above = self.at_most(numerator, &corner);
            let below = -self.at_most(denominator.map(|payoff| -payoff), &corner);
            let [above, below] = [above, below].map(Enclosure::point);
            (below.low > 0.0).then(|| product(above, reciprocal(below)).high)
        });
        Enclosure::new(proved, attained.unwrap_or(f64::INFINITY))
    }
}

/// The threshold to try next, if one is worth trying: just below the `best` ratio found, or else
/// between what is `proved` and what was left `undecided`.
fn next_threshold(proved: f64, undecided: Option<f64>, best: f64, slack: f64) -> Option<f64> {
    let close = best / (1.0 + slack);
    let Some(undecided) = undecided.filter(|&undecided| undecided <= close) else {
        return (proved < close).then_some(close);
    };
    let [wide, narrow] =
        [proved, undecided].map(|threshold| (best / threshold).ln().min(WIDEST_GAP));
    (wide > GAP_RESOLUTION * narrow).then(|| best * (-(wide * narrow).sqrt()).exp())
}

/// No more than a positive multiple of the numerator less `threshold` times the denominator. For an
/// infinite threshold, it is minus the denominator.
fn excess([numerator, denominator]: [Payoffs; 2], threshold: f64) -> Payoffs {
    let [above, below] = match threshold {
        ..=1.0 => [1.0, threshold],
        _ => [reciprocal(Enclosure::point(threshold)).low, 1.0],
    };
    std::array::from_fn(|at| {
        (Enclosure::point(above * numerator[at]) - Enclosure::point(below * denominator[at])).low
    })
}

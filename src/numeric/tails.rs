//! The tails of binomial and Poisson laws, by Lemma "Tails".
//!
//! A tail is its first term, from Stirling's series, over a continued fraction of positive numbers.
//! Neither gets dearer as the counts grow. One formula serves floats, which search for a confidence
//! limit, and enclosures, which prove it.

use std::f64::consts::TAU;
use std::ops::{Add, Neg, Sub};

use super::enclosure::Enclosure;

const TWO_PI: Enclosure = Enclosure::new(TAU.next_down(), TAU.next_up());

/// Beyond this count, the rest of Stirling's series is below 3e-15.
const FEW: f64 = 18.0;

/// Stirling's series has the reciprocals of these, with alternating signs.
const STIRLING: [f64; 5] = [12.0, 360.0, 1260.0, 1680.0, 1188.0];

/// Below this ratio of difference to sum, a deviance is summed as a series, which doesn't cancel.
const NEAR: f64 = 0.17;

/// Floats or enclosures. Every number must be finite, and every divisor positive.
pub(super) trait Arithmetic:
    Copy + Add<Output = Self> + Sub<Output = Self> + Neg<Output = Self>
{
    fn exactly(value: f64) -> Self;
    fn within(enclosure: Enclosure) -> Self;
    /// Some number between 0 and this one.
    fn or_less(self) -> Self;
    fn by(self, factor: Self) -> Self;
    fn per(self, divisor: Self) -> Self;
    fn log(self) -> Self;
    fn size(self) -> f64;
}

impl Arithmetic for f64 {
    fn exactly(value: f64) -> Self {
        value
    }
    fn within(enclosure: Enclosure) -> Self {
        enclosure.high
    }
    fn or_less(self) -> Self {
        self
    }
    fn by(self, factor: Self) -> Self {
        self * factor
    }
    fn per(self, divisor: Self) -> Self {
        self / divisor
    }
    fn log(self) -> Self {
        self.ln()
    }
    fn size(self) -> f64 {
        self.abs()
    }
}

impl Arithmetic for Enclosure {
    fn exactly(value: f64) -> Self {
        Self::point(value)
    }
    fn within(enclosure: Enclosure) -> Self {
        enclosure
    }
    fn or_less(self) -> Self {
        self.hull(Self::ZERO)
    }
    fn by(self, factor: Self) -> Self {
        self.product_with(factor)
    }
    fn per(self, divisor: Self) -> Self {
        self.quotient_by(divisor)
    }
    fn log(self) -> Self {
        self.ln()
    }
    fn size(self) -> f64 {
        self.magnitude()
    }
}

/// An event whose probability depends on one positive parameter. Counts are whole numbers.
#[derive(Debug, Clone, Copy)]
pub(super) enum CountTail {
    /// So many `successes` or more in all these trials. The parameter is the odds of a success.
    Binomial { successes: f64, failures: f64 },
    /// A Poisson count of this or more. The parameter is the mean.
    PoissonFrom(f64),
    /// A Poisson count of this or less.
    PoissonUpTo(f64),
}

/// A tail at one value of its parameter. Its terms obey
/// `t(y + 1) (lead + (1 − decline) (y + 1)) = t(y) (growth − decline y)`.
pub(super) struct TailTerms<N> {
    /// How far the tail begins from the mean: `lead − growth`. It must be positive.
    pub gap: N,
    lead: N,
    growth: N,
    decline: N,
    /// How many terms follow the first.
    later_terms: f64,
    /// The first term is its [peak](CountTail::log_peak) times `exp(−deviance)`.
    deviance: N,
}

impl CountTail {
    /// The logarithm of the first term, where the mean is the count.
    pub fn log_peak(self) -> Enclosure {
        match self {
            Self::Binomial { successes, failures } => {
                log_peak(successes) + log_peak(failures) - log_peak(successes + failures)
            }
            Self::PoissonFrom(count) | Self::PoissonUpTo(count) => log_peak(count),
        }
    }

    pub fn at<N: Arithmetic>(self, parameter: f64) -> TailTerms<N> {
        let [zero, one, parameter] = [0.0, 1.0, parameter].map(N::exactly);
        match self {
            Self::Binomial { successes, failures } => {
                let [p, q] = [parameter, one].map(|share| share.per(one + parameter));
                let trials = N::exactly(successes + failures);
                let [lead, growth] = [N::exactly(successes).by(q), N::exactly(failures).by(p)];
                let gap = lead - growth;
                let deviance =
                    deviance(successes, trials.by(p), gap) + deviance(failures, trials.by(q), -gap);
                TailTerms { gap, lead, growth, decline: p, later_terms: failures, deviance }
            }
            Self::PoissonFrom(count) => {
                let (lead, growth, later_terms) = (N::exactly(count), parameter, f64::INFINITY);
                let gap = lead - growth;
                let deviance = deviance(count, parameter, gap);
                TailTerms { gap, lead, growth, decline: zero, later_terms, deviance }
            }
            Self::PoissonUpTo(count) => {
                let (lead, growth) = (parameter, N::exactly(count));
                let gap = lead - growth;
                let deviance = deviance(count, parameter, -gap);
                TailTerms { gap, lead, growth, decline: one, later_terms: count, deviance }
            }
        }
    }
}

impl<N: Arithmetic> TailTerms<N> {
    /// How far the tail's own mean is from the law's, from `depth` levels of the fraction. It is
    /// also the slope of the tail's logarithm against that of the parameter.
    pub fn excess(&self, depth: u32) -> N {
        let widening = N::exactly(1.0) + self.decline;
        let level = |below: N, j: u32| {
            let [j, before] = [j, j - 1].map(|j| N::exactly(j.into()));
            j.by(self.growth - self.decline.by(before)).per(self.gap + j.by(widening) + below)
        };
        let depth = self.later_terms.min(depth.into()) as u32;
        let deepest = level(N::exactly(0.0), depth + 1).or_less();
        self.gap + (1..=depth).rev().fold(deepest, level)
    }

    pub fn log_probability(&self, log_peak: Enclosure, excess: N) -> N {
        N::within(log_peak) - self.deviance + self.lead.per(excess).log()
    }
}

/// `ln(kᵏ exp(−k) / k!)`, for the `count` k.
fn log_peak(count: f64) -> Enclosure {
    let one = Enclosure::point(1.0);
    if count <= FEW {
        let ratio = (1..count as u32).fold(one, |ratio, i| ratio.times(count).over(i.into()));
        return ratio.ln() - Enclosure::point(count);
    }
    let [terms @ .., rest] = STIRLING.map(|divisor| one.over(divisor));
    let horner = |later: Enclosure, term: &Enclosure| *term - later.over(count).over(count);
    let series = terms.iter().rev().fold(rest.or_less(), horner).over(count);
    -(TWO_PI.times(count).ln().times(0.5) + series)
}

/// `count ln(count / mean) − surplus`, where the `surplus` is the count less the mean.
fn deviance<N: Arithmetic>(count: f64, mean: N, surplus: N) -> N {
    if count == 0.0 {
        return mean;
    }
    let [one, count] = [1.0, count].map(N::exactly);
    let ratio = surplus.per(count + mean);
    if ratio.size() >= NEAR {
        return count.by(count.per(mean).log()) - surplus;
    }
    // Any number of terms gives an enclosure. After these the rest is below the last bit.
    let terms = (f64::EPSILON.ln() / ratio.size().ln() / 2.0).ceil() as u32;
    let square = ratio.by(ratio);
    let term = |rest: N, k: u32| one.per(N::exactly((2 * k + 1).into())) + rest.by(square);
    let series = (1..=terms).rev().fold(one.or_less(), term);
    ratio.by(surplus + (count + count).by(square).by(series))
}

#[cfg(test)]
pub(super) mod tests {
    use dashu_ratio::{RBig, Relaxed};

    use super::*;
    use crate::numeric::testing::exact;

    /// `1 + r(1) (1 + r(2) (1 + …))`, which is reduced only once, since that is slow.
    fn series(last: u32, ratio: impl Fn(u32) -> RBig) -> RBig {
        let term = |rest: Relaxed, i: u32| Relaxed::ONE + rest * ratio(i).relax();
        (1..=last).rev().fold(Relaxed::ONE, term).canonicalize()
    }

    pub fn binomial_tail(successes: u32, failures: u32, p: &RBig) -> RBig {
        let (trials, odds) = (successes + failures, (RBig::ONE - p) / p);
        let sum = series(failures, |i| &odds * RBig::from(trials + 1 - i) / RBig::from(i));
        (0..trials).fold(sum.relax(), |all, _| all * p.clone().relax()).canonicalize()
    }

    /// To 40 digits, for a mean of up to 50.
    pub fn poisson_up_to(count: u32, mean: f64) -> RBig {
        let sum = |last: u32| series(last, |i| exact(mean) / RBig::from(i));
        sum(count) / sum(180)
    }

    /// A shallow fraction must hold the tail too, and a deep one must be tight.
    fn assert_holds(tail: CountTail, parameter: f64, probability: &RBig) {
        let terms = tail.at::<Enclosure>(parameter);
        assert!(terms.gap.low > 0.0);
        for depth in [0, 1, 2, 5, 200] {
            let found = terms.log_probability(tail.log_peak(), terms.excess(depth)).exp();
            let holds = exact(found.low) <= *probability && *probability <= exact(found.high);
            assert!(holds, "{tail:?} at {parameter}, depth {depth}");
            assert!(depth < 200 || found.width() < 1e-12 * found.high, "{tail:?} at {parameter}");
        }
    }

    #[test]
    fn binomial_tails_hold_their_sums_in_rationals() {
        for (successes, failures) in [(1, 0), (1, 1), (7, 0), (2, 40), (18, 19), (60, 3), (50, 70)]
        {
            let tail =
                CountTail::Binomial { successes: successes.into(), failures: failures.into() };
            for share in [0.01, 0.5, 0.75, 0.99] {
                let odds = share * f64::from(successes) / f64::from(failures.max(1));
                let p = exact(odds) / (exact(odds) + RBig::ONE);
                assert_holds(tail, odds, &binomial_tail(successes, failures, &p));
            }
        }
    }

    #[test]
    fn poisson_tails_hold_their_sums_in_rationals() {
        for count in [1, 2, 18, 19, 30] {
            for share in [0.625, 0.75, 0.96875] {
                let (below, above) = (f64::from(count) * share, f64::from(count + 1) / share);
                let from = RBig::ONE - poisson_up_to(count - 1, below);
                assert_holds(CountTail::PoissonFrom(count.into()), below, &from);
                assert_holds(
                    CountTail::PoissonUpTo(count.into()),
                    above,
                    &poisson_up_to(count, above),
                );
            }
        }
        assert_holds(CountTail::PoissonUpTo(0.0), 3.0, &poisson_up_to(0, 3.0));
    }
}

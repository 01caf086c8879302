//! The exponential and the logarithm of enclosures, by Lemma "Elementary functions". The library's
//! own functions promise no accuracy, so no bound depends on them.

use std::f64::consts::{LN_2, SQRT_2};

use super::enclosure::Enclosure;

const ONE: Enclosure = Enclosure::point(1.0);

/// A float is within half a step of the constant that it is named after.
const LOG_OF_TWO: Enclosure = Enclosure::new(LN_2.next_down(), LN_2.next_up());

/// After so many terms either series is below the last bit.
const TERMS: u32 = 15;

/// Up to this size, the exponential of a number is a normal float.
const LARGEST_EXPONENT: f64 = 700.0;

impl Enclosure {
    /// The product with an enclosure whose ends are finite.
    pub(crate) fn product_with(self, other: Self) -> Self {
        self.times(other.low).hull(self.times(other.high))
    }

    /// The quotient by an enclosure whose ends are positive and finite.
    pub(crate) fn quotient_by(self, other: Self) -> Self {
        self.over(other.low).hull(self.over(other.high))
    }

    pub(crate) fn exp(self) -> Self {
        self.rising(|x| {
            if x < -LARGEST_EXPONENT {
                Self::new(0.0, exponential(-LARGEST_EXPONENT).high)
            } else if x > LARGEST_EXPONENT {
                Self::new(exponential(LARGEST_EXPONENT).low, f64::INFINITY)
            } else {
                exponential(x)
            }
        })
    }

    /// `exp(x) − 1`, which keeps its digits near 0.
    pub(crate) fn exp_m1(self) -> Self {
        self.rising(|x| {
            let point = Self::point(x);
            if x.abs() <= 0.5 { exponential_series(point) } else { point.exp() - ONE }
        })
    }

    /// The logarithm of the numbers in it that aren't negative.
    pub(crate) fn ln(self) -> Self {
        self.rising(|x| match x {
            ..=0.0 => Self::point(f64::NEG_INFINITY),
            f64::INFINITY => Self::point(x),
            _ => logarithm(x),
        })
    }

    /// The range of a `function` that never falls.
    fn rising(self, function: impl Fn(f64) -> Self) -> Self {
        let Self { low, high } = self.without_nan();
        let least = function(low);
        if low == high { least } else { Self::new(least.low, function(high).high) }
    }
}

/// `2^exponent`, which must be a normal float.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    debug_assert!((-1022..=1023).contains(&exponent));
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn exponential(x: f64) -> Enclosure {
    let doublings = (x / LN_2).round();
    let rest = Enclosure::point(x) - LOG_OF_TWO.times(doublings);
    (ONE + exponential_series(rest)).times(power_of_two(doublings as i32))
}

/// `exp(x) − 1` for `|x| ≤ 1/2`.
fn exponential_series(x: Enclosure) -> Enclosure {
    let term = |rest: Enclosure, k: u32| ONE + rest.product_with(x).over(k.into());
    (2..=TERMS).rev().fold(Enclosure::new(0.0, 2.0), term).product_with(x)
}

fn logarithm(x: f64) -> Enclosure {
    let (mut mantissa, mut doublings) = (x, 0.0);
    while mantissa > SQRT_2 {
        (mantissa, doublings) = (mantissa / 2.0, doublings + 1.0);
    }
    while mantissa < SQRT_2 / 2.0 {
        (mantissa, doublings) = (mantissa * 2.0, doublings - 1.0);
    }
    let (above, below) = (Enclosure::point(mantissa) - ONE, Enclosure::point(mantissa) + ONE);
    let ratio = above.quotient_by(below);
    let square = ratio.product_with(ratio);
    let term = |rest: Enclosure, k: u32| ONE.over((2 * k + 1).into()) + rest.product_with(square);
    let series = (0..TERMS).rev().fold(Enclosure::new(0.0, 1.0), term);
    series.product_with(ratio).times(2.0) + LOG_OF_TWO.times(doublings)
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::numeric::testing::exact;

    /// `exp(x) − 1` in rationals, to 30 digits for `|x| ≤ 40`.
    fn series(x: f64) -> RBig {
        let term = |rest: RBig, k: u32| (RBig::ONE + rest) * exact(x) / RBig::from(k);
        (1..=if x.abs() < 1e-9 { 5 } else { 220 }).rev().fold(RBig::ZERO, term)
    }

    fn assert_holds(enclosure: Enclosure, value: &RBig) {
        assert!(exact(enclosure.low) <= *value && *value <= exact(enclosure.high), "{enclosure}");
        assert!(enclosure.width() <= 1e-13 * enclosure.magnitude(), "{enclosure:?}");
    }

    #[test]
    fn exponentials_hold_their_series_in_rationals() {
        for x in [0.0, 1e-200, 1e-17, 0.001, 0.34, 0.35, 0.5, 0.51, 1.0, 7.25, 40.0] {
            for x in [x, -x] {
                assert_holds(Enclosure::point(x).exp_m1(), &series(x));
                assert_holds(Enclosure::point(x).exp(), &(series(x) + RBig::ONE));
            }
        }
    }

    #[test]
    fn the_exponentials_of_a_logarithm_lie_on_both_sides() {
        for x in [1e-15, 0.1, 0.7, 0.71, 1.0 - 1e-15, 1.0, 1.0 + 1e-12, 1.41, 1.42, 2.0, 3e16] {
            let log = Enclosure::point(x).ln();
            let less_one = exact(x) - RBig::ONE;
            assert!(series(log.low) <= less_one && less_one <= series(log.high), "{x}");
            assert!(log.width() <= 1e-14 * log.magnitude(), "{x}");
        }
    }

    #[test]
    fn the_ends_of_the_floats_are_enclosed() {
        assert_eq!(Enclosure::new(0.0, f64::INFINITY).ln(), Enclosure::ANYTHING);
        assert_eq!(Enclosure::ANYTHING.exp(), Enclosure::new(0.0, f64::INFINITY));
        // The least float is 2^−1074.
        assert!(Enclosure::point(5e-324).ln().contains(-744.440_071_921_381_2));
        assert!(Enclosure::point(-1e9).exp().high < 1e-300);
    }
}

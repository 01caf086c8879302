//! Exact rationals and their weighted sums, rounded once.

use std::cmp::Ordering;

use dashu_ratio::RBig;

use super::Enclosure;

/// The floats on either side of a number, or the one that it is.
pub(crate) fn rounded(exact: RBig) -> Enclosure {
    let nearest = exact.to_f64().value();
    match RBig::try_from(nearest).map(|held| held.cmp(&exact)) {
        Ok(Ordering::Less) => Enclosure::new(nearest, nearest.next_up()),
        Ok(Ordering::Greater) => Enclosure::new(nearest.next_down(), nearest),
        Ok(Ordering::Equal) | Err(_) => Enclosure::point(nearest),
    }
}

#[cfg(any(feature = "python", test))]
pub(crate) struct RoundedSum {
    pub nearest: f64,
    /// The floats on either side of the sum, or the one that it is.
    pub enclosure: Enclosure,
}

/// The sum of each weight times its value. A value that isn't finite is passed on, to be refused
/// with the name of its state.
#[cfg(any(feature = "python", test))]
pub(crate) fn rounded_sum<'a>(terms: impl Iterator<Item = (&'a RBig, f64)>) -> RoundedSum {
    let mut sum = RBig::ZERO;
    for (weight, value) in terms.filter(|&(_, value)| value != 0.0) {
        let Ok(exact) = RBig::try_from(value) else {
            return RoundedSum { nearest: value, enclosure: Enclosure::point(value) };
        };
        sum += weight * exact;
    }
    RoundedSum { nearest: sum.to_f64().value(), enclosure: rounded(sum) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::testing::exact;

    #[test]
    fn a_sum_that_cancels_lies_between_neighbouring_floats() {
        for divisor in [3, 10, -3, -10] {
            let weight = RBig::ONE / RBig::from(divisor);
            let found = rounded_sum([1e30, 1.0, -1e30].into_iter().map(|value| (&weight, value)));
            let Enclosure { low, high } = found.enclosure;
            assert!(exact(low) < weight && weight < exact(high) && high == low.next_up());
            assert_eq!(found.nearest, 1.0 / f64::from(divisor));
        }
    }
}

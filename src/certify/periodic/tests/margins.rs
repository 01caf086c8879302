//! Each margin for rounding, on inputs for which it is the only one.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::certify::periodic::Level;
use crate::certify::periodic::course::drain;
use crate::certify::periodic::gain::per_unit_of_time;
use crate::certify::periodic::level::one_rounding_around;
use crate::numeric::testing::{exact, seeded};
use crate::numeric::{DoubleDouble, Enclosure};

fn holds(found: Enclosure, truth: &RBig) -> bool {
    exact(found.low) <= *truth && *truth <= exact(found.high)
}

fn exactly(level: Level) -> RBig {
    let Level { base, excess } = level;
    [base.head, base.tail, excess.head, excess.tail]
        .into_iter()
        .fold(RBig::ZERO, |sum, part| sum + exact(part))
}

#[test]
fn a_difference_of_levels_allows_for_digits_that_either_part_loses() {
    // Three floats of very different sizes don't fit in one double-double.
    let long = DoubleDouble::sum(1.0, 1e-20);
    for tiny in [1e-60, -1e-60].map(DoubleDouble::from) {
        for (level, origin) in [
            (Level { base: long, excess: -long }, Level::of(tiny)),
            (Level { base: -long, excess: long }, Level { excess: tiny, ..Level::default() }),
        ] {
            assert!(holds(level.minus(origin), &(exactly(level) - exactly(origin))));
            assert_eq!(level.minus(level), Enclosure::ZERO);
        }
    }
}

#[test]
fn an_average_allows_for_a_rounding_in_the_period() {
    let found = per_unit_of_time(Enclosure::point(3.0), 3.0);
    for period in [exact(3.0) - exact(f64::EPSILON), exact(3.0) + exact(f64::EPSILON)] {
        assert!(holds(found, &(exact(3.0) / period)));
    }
}

#[test]
fn a_rounded_reward_stands_for_its_neighbourhood_unless_it_is_zero() {
    for error in [f64::EPSILON, -f64::EPSILON] {
        assert!(holds(one_rounding_around(3.0), &(exact(3.0) + exact(error))));
    }
    assert_eq!(one_rounding_around(0.0), Enclosure::ZERO);
}

/// The Taylor series of `1 - exp(-x)` up to each of two successive terms, between which it lies.
fn drain_between(x: RBig) -> [RBig; 2] {
    let (mut sum, mut term) = (RBig::ZERO, -RBig::ONE);
    for k in 1..=24 {
        term = -term * &x / RBig::from(k);
        sum += &term;
    }
    [&sum - term, sum]
}

#[test]
fn a_drain_that_underflows_is_enclosed() {
    assert!(holds(drain(1e-200, 1e-200), &(exact(1e-200) * exact(1e-200))));
}

proptest! {
    #![proptest_config(seeded(128))]

    // The product is just above 1/8, where its rounding counts double in the result.
    #[test]
    fn a_drain_is_enclosed(factors in vec(0.354..0.364f64, 2)) {
        let found = drain(factors[0], factors[1]);
        prop_assert!(found.width() < 1e-15);
        for end in drain_between(exact(factors[0]) * exact(factors[1])) {
            prop_assert!(holds(found, &end));
        }
    }
}

//! Scaled products, the sums of lengths, and the states after many steps.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::chains::encloses;
use crate::certify::possible::after_steps;
use crate::certify::posterior::SIDES;
use crate::certify::posterior::scaled::{Scaled, product, times_power_of_two};
use crate::certify::posterior::schedule::is_partition;
use crate::model::transition_graph::TransitionGraph;
use crate::numeric::testing::{exact, seeded};
use crate::numeric::{Enclosure, extremes};
use crate::{Side, Time};

fn two_to_the(power: i64) -> RBig {
    let size = exact(2.0).pow(power.unsigned_abs() as _);
    if power < 0 { RBig::ONE / size } else { size }
}

/// Numbers of either sign whose products may be usual, subnormal or 0.
fn number() -> impl Strategy<Value = f64> {
    let power = prop_oneof![-1..1, -170..-150];
    (-9.0..9.0f64, power).prop_map(|(digits, power)| digits * 10f64.powi(power))
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_scaled_product_is_enclosed_and_keeps_its_sign(value in number(), factor in number()) {
        let found = product(Enclosure::point(value), factor.abs());
        prop_assert!(encloses(found, &(exact(value) * exact(factor.abs()))));
        prop_assert!(if value < 0.0 { found.high <= 0.0 } else { found.low >= 0.0 }, "{found:?}");
        prop_assert_eq!(product(Enclosure::point(value), 0.0), Enclosure::ZERO);
    }

    #[test]
    fn the_least_product_with_a_range_is_enclosed(
        ends in [number(), number()],
        factors in [number(), number()],
    ) {
        let [value, range] = [ends, factors.map(f64::abs)].map(extremes);
        let mut values = Scaled::new(1, 0, |_, _| value);
        values.multiply([&[range.low], &[range.high]]);
        let unit = two_to_the(values.exponent(Side::Lower));
        for end in ends {
            let [one, other] = factors.map(|factor| exact(end) * exact(factor.abs()));
            prop_assert!(encloses(values.at(Side::Lower, 0), &(one.min(other) / &unit)));
        }
    }

    #[test]
    fn a_change_of_unit_is_enclosed_however_large(value in number(), power in -2000..2000i64) {
        let found = times_power_of_two(Enclosure::point(value.abs()), power);
        prop_assert!(encloses(found, &(exact(value.abs()) * two_to_the(power))));
    }

    #[test]
    fn skipping_periods_ends_where_single_steps_do(
        edges in vec((0..6u32, 0..6u32), 5..9),
        steps in 0..40usize,
    ) {
        let graph = TransitionGraph::new(6, edges.iter().copied());
        let first = vec![true, false, false, false, false, false];
        let step = |from: Vec<bool>, _| {
            (0..6).map(|y| edges.iter().any(|&(x, to)| to == y && from[x as usize])).collect()
        };
        let expected = (0..steps).fold(first.clone(), step);
        prop_assert_eq!(after_steps(&graph, &first, steps, || Ok(())), Ok(expected));
    }
}

#[test]
fn a_product_of_many_likelihoods_keeps_its_digits() {
    let likelihoods = [[5e-324, 1.5e-323], [3e-200, 1e-200], [7e99, 1e100], [1e-310, 3e-310]];
    let mut values = Scaled::new(2, 0, |side, _| Enclosure::point(side.sign()));
    let mut truth = [RBig::ONE, RBig::ONE];
    for likelihood in likelihoods.iter().cycle().take(28) {
        values.multiply([likelihood; 2]);
        values.rescale(&[true; 2]);
        truth.iter_mut().zip(likelihood).for_each(|(truth, &factor)| *truth *= exact(factor));
    }
    for side in SIDES {
        for (x, truth) in truth.iter().enumerate() {
            let found = side.conjugate(values.at(side, x));
            assert!(encloses(found, &(truth / two_to_the(values.exponent(side)))));
            assert!(found.width() < 1e-13 * found.low);
        }
    }
}

#[test]
fn only_lengths_that_add_up_exactly_are_a_partition() {
    let holds = |time, length, parts: &[f64]| is_partition(time, length, parts.iter().copied());
    assert!(holds(Time::Continuous, 1.0, &[0.25, 0.75]) && holds(Time::Discrete, 3.0, &[1.0, 2.0]));
    // The first two add up in floating point.
    for parts in [&[0.1, 0.9][..], &[1e-30, 1.0], &[-1.0, 1.0, 1.0], &[f64::NAN, 1.0], &[]] {
        assert!(!holds(Time::Continuous, 1.0, parts), "{parts:?}");
    }
    assert!(!holds(Time::Discrete, 3.0, &[1.5, 1.5]) && !holds(Time::Discrete, 3.0, &[1.0; 2]));
}

use dashu_ratio::RBig;
use proptest::prelude::*;

use super::*;
use crate::certify::finite::testing::{encloses, exact_sum, one_way, roundings, with_runtime};
use crate::model::JumpRewards;
use crate::numeric::testing::{exact, seeded, size};
use crate::sets::Time;

/// The least positive float.
const LEAST: f64 = f64::from_bits(1);

/// Hands `test` an enclosure that starts as `given` in both states, with the weight `w + offset`.
fn with_enclosure(
    given: Enclosure,
    offset: f64,
    test: impl FnOnce(Halting<WeightedEnclosure>) + Send,
) {
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let weight = |_| WeightProposal { sign: Sign::Plus, offset };
    with_runtime(|runtime| {
        let dynamics = Dynamics::plain(&model);
        test(WeightedEnclosure::new(dynamics, Side::Lower, runtime, 0.0, |_| given, weight));
    });
}

/// The numbers that make up the enclosure of a state.
#[derive(Debug, Clone, Copy)]
struct Parts {
    centre: DoubleDouble,
    offset: f64,
    relative: f64,
    absolute: f64,
    carried: f64,
}

/// Each part is often 0, tiny or subnormal, so that its margin hides no other.
fn parts() -> impl Strategy<Value = Parts> {
    let amount = || {
        let scales = proptest::sample::select(&[0.0, 1.0, 1.0, 1.0, 1e-9, 1e-200, 1e-320][..]);
        (0.1..1.0f64, scales).prop_map(|(digits, scale)| digits * scale)
    };
    (-1.0..1.0f64, [amount(), amount(), amount(), amount(), amount()]).prop_map(
        |(factor, [centre, offset, relative, absolute, carried])| Parts {
            centre: DoubleDouble::sum(factor * centre, 1e-17 * centre),
            offset,
            relative: relative * MOST_RELATIVE,
            absolute,
            carried,
        },
    )
}

fn with_parts(parts: Parts, test: impl FnOnce(WeightedEnclosure) + Send) {
    let Parts { centre, offset, relative, absolute, carried } = parts;
    with_enclosure(Enclosure::ZERO, offset, |enclosure| {
        let (centre, carried) = (vec![centre; 2], vec![carried; 2]);
        test(WeightedEnclosure { centre, relative, absolute, carried, ..enclosure.unwrap() });
    });
}

/// The exact weight of state 0, where nothing is earned.
fn weight(enclosure: &WeightedEnclosure) -> RBig {
    exact_sum(enclosure.centre[0]) + exact(enclosure.offset)
}

fn radius(enclosure: &WeightedEnclosure) -> RBig {
    let weighted = exact(enclosure.relative) * weight(enclosure);
    weighted + exact(enclosure.absolute) + exact(enclosure.carried[0])
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn an_incoming_error_is_carried_without_loss(low in -9.0..0.1f64, high in 0.1..0.2f64) {
        with_enclosure(Enclosure::new(low, high), 1.0, |enclosure| {
            let enclosure = enclosure.unwrap();
            for end in [low, high] {
                assert!(size(&(exact(end) - exact_sum(enclosure.centre[0]))) <= radius(&enclosure));
            }
        });
    }

    #[test]
    fn a_multiple_of_the_weight_is_enclosed_with_roundings_to_spare(parts in parts()) {
        with_parts(parts, |enclosure| {
            let found = enclosure.weighted(parts.relative, 0);
            for spare in [-3, 3] {
                let multiple = exact(parts.relative) * (RBig::ONE + roundings(spare));
                assert!(encloses(found, &(multiple * weight(&enclosure))));
            }
        });
    }

    #[test]
    fn a_value_takes_in_the_whole_radius(parts in parts()) {
        with_parts(parts, |enclosure| {
            let (centre, radius) = (exact_sum(parts.centre), radius(&enclosure));
            let found = enclosure.value(0);
            assert!(encloses(found, &(&centre + &radius)) && encloses(found, &(centre - radius)));
        });
    }

    #[test]
    fn making_an_error_relative_never_shrinks_the_radius(parts in parts(), more in 0.0..0.5f64) {
        with_parts(parts, |mut enclosure| {
            for more in [1e-9 * more, more, 0.0, -more, 2.0, f64::NAN] {
                let before = radius(&enclosure);
                enclosure.make_relative(more);
                assert!(radius(&enclosure) >= before && enclosure.carried[0] >= 0.0);
                assert!((parts.relative..=1.0).contains(&enclosure.relative));
            }
        });
    }

    #[test]
    fn making_an_error_absolute_never_shrinks_the_radius(parts in parts()) {
        with_parts(parts, |mut enclosure| {
            enclosure.carried[1] = 0.0;
            let before = radius(&enclosure);
            enclosure.make_absolute();
            assert!(radius(&enclosure) >= before && enclosure.carried == [0.0; 2]);
        });
    }

    #[test]
    fn an_opening_error_covers_the_shift_and_the_scaled_carried_error(
        parts in parts(),
        shift in -1.0..1.0f64,
    ) {
        with_parts(parts, |enclosure| {
            for point in [parts.centre, parts.centre + 1e-20 * shift, shift.into()] {
                let shift = size(&(exact_sum(point) - exact_sum(parts.centre)));
                let scaled = exact(parts.carried) / (RBig::ONE - exact(parts.relative));
                assert!(exact(enclosure.error_around(0, point)) >= shift + scaled);
            }
        });
    }

    #[test]
    fn the_error_of_a_step_is_scaled_by_the_relative_error(parts in parts(), last in 0.1..9.0f64) {
        with_parts(parts, |mut enclosure| {
            for last in [last, LEAST] {
                enclosure.move_to(1.0, |_| parts.centre, |_| last, 0.0);
                let factor = (RBig::ONE + exact(parts.relative)) * (RBig::ONE + roundings(1));
                assert!(exact(enclosure.carried[0]) >= exact(last) * factor);
            }
        });
    }

    #[test]
    fn a_weight_grows_as_fast_as_any_row_can_lower_it_by_what_it_earns(
        reward in -9.0..9.0f64,
        jump in proptest::option::of(-9.0..9.0f64),
    ) {
        let model = one_way(Time::Continuous, [0.3, 0.7]);
        let jumps = jump.map(|jump| JumpRewards::new(2, &[], &[(0, 1, jump)]).unwrap());
        let rewards = [reward, 0.0];
        let plain = Dynamics::plain(&model);
        let dynamics = Dynamics { rewards: Some(&rewards), jump_rewards: jumps.as_ref(), ..plain };
        with_runtime(|runtime| {
            for side in [Side::Lower, Side::Upper] {
                for sign in [Sign::Plus, Sign::Minus] {
                    let (given, weight) = (|_| Enclosure::ZERO, |_| WeightProposal { sign, offset: 0.0 });
                    let found = WeightedEnclosure::new(dynamics, side, runtime, 2.0, given, weight);
                    let growth = exact(found.unwrap().weight(DoubleDouble::ZERO, 2.0) / 2.0);
                    for rate in [0.3, 0.7] {
                        let earned = exact(reward) + exact(rate) * exact(jump.unwrap_or(0.0));
                        let lowering = -earned * exact(side.sign() * sign.factor());
                        // A reward is known within one rounding.
                        assert!(growth >= lowering + size(&exact(reward)) * roundings(1));
                    }
                }
            }
        });
    }
}

#[test]
fn an_error_that_fits_in_a_multiple_of_the_weight_is_carried_no_more() {
    with_enclosure(Enclosure::new(0.75, 1.25), 2.0, |enclosure| {
        let mut enclosure = enclosure.unwrap();
        enclosure.make_relative(0.1);
        assert_eq!((enclosure.relative_error(), enclosure.carried_errors()), (0.1, &[0.0; 2][..]));
    });
}

#[test]
fn an_opening_error_that_underflows_is_not_lost() {
    let centre = DoubleDouble::ZERO;
    let parts = Parts { centre, offset: 0.0, relative: 0.25, absolute: 0.0, carried: LEAST };
    with_parts(parts, |enclosure| assert!(enclosure.error_around(0, centre) > LEAST));
}

#[test]
fn a_bad_offset_or_a_huge_value_is_refused() {
    for (value, offset) in [(5.0, -1.0), (5.0, f64::NAN), (5.0, f64::MAX), (1e300, 1.0)] {
        with_enclosure(Enclosure::point(value), offset, |found| assert!(found.is_err()));
    }
}

#[test]
fn malformed_values_freeze_no_row() {
    with_enclosure(Enclosure::ZERO, 1.0, |enclosure| {
        let mut enclosure = enclosure.unwrap();
        let mut freeze = |values: &[f64]| {
            let values: Vec<DoubleDouble> = values.iter().map(|&value| value.into()).collect();
            enclosure.freeze(&values, 0..2)
        };
        freeze(&[0.0, 1.0]);
        for values in [&[1.0][..], &[1.0, f64::NAN], &[1e300, 0.0]] {
            assert!(freeze(values).is_empty());
        }
        assert_eq!(freeze(&[1.0, 0.0]), [0]);
    });
}

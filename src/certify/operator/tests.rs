use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::certify::testing::{DISCOUNTS, STATES, exact_kept, number, problem};
use crate::numeric::UNIT_ROUNDOFF;
use crate::numeric::testing::{exact, seeded, size};
use crate::runtime::Limits;

fn assert_between(lanes: Lanes, truth: &RBig) {
    let [below, above, ..] = lanes.0;
    assert!(exact(below) <= *truth, "{below:e} is above {:e}", truth.to_f64().value());
    assert!(*truth <= exact(above), "{above:e} is below {:e}", truth.to_f64().value());
}

/// The two ends of what `value` may stand for, if it is within a `relative` error of that.
fn ends(value: f64, relative: f64) -> [RBig; 2] {
    [-relative, relative].map(|error| exact(value) * (RBig::ONE + exact(error)))
}

/// The same for one rounding of a sum, which is exact where the result is subnormal.
fn before_rounding(value: f64) -> [RBig; 2] {
    ends(value, if value.is_normal() { UNIT_ROUNDOFF } else { 0.0 })
}

fn factor_accuracy() -> impl Strategy<Value = f64> {
    select(&[0.0, 1e-12][..])
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_discounted_bound_stays_a_bound(bound in number(), rate in select(&DISCOUNTS[1..])) {
        let found = discounted(Lanes::splat(bound), Discount::new(Time::Discrete, rate), Lanes::OUTWARD);
        assert_between(found, &(exact(bound) * exact_kept(rate)));
    }

    #[test]
    fn a_bound_plus_a_product_stays_a_bound(
        start in proptest::option::of(number()),
        factor in number(),
        error in factor_accuracy(),
        amount in number(),
    ) {
        // Without a start of its own, the sum cancels.
        let bound = start.unwrap_or(-factor * amount);
        let rewards = RewardFactor { factor: Lanes::splat(factor), error };
        let found = add_product(Lanes::splat(bound), rewards, Lanes::splat(amount), Lanes::OUTWARD);
        for factor in ends(factor, error) {
            for amount in before_rounding(amount) {
                assert_between(found, &(exact(bound) + &factor * amount));
            }
        }
    }

    #[test]
    fn the_cost_of_a_jump_is_bounded_on_both_sides(
        (difference, reward) in (number(), number()),
        factor in number(),
        factor_accuracy in factor_accuracy(),
        rate in select(&DISCOUNTS[..]),
    ) {
        let discount = Discount::new(Time::Discrete, rate);
        let rewards = RewardFactor { factor: Lanes::splat(factor), error: factor_accuracy };
        let costs = JumpCosts { discount, rewards, outward: Lanes::OUTWARD };
        let bounds = costs.bound(Lanes::splat(difference), reward);
        for difference in before_rounding(difference) {
            for (factor, reward) in ends(factor, factor_accuracy).iter().zip(before_rounding(reward)) {
                let truth = exact_kept(rate) * &difference + factor * reward;
                assert_between(bounds, &truth);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_pass_encloses_the_exact_operator_on_both_sides(
        problem in problem(),
        f in vec(number(), STATES),
        factor in select(&[1.0, 0.3, 1e-200][..]),
    ) {
        let layout = Layout::new(&[Side::Lower, Side::Upper]);
        let mut values = shifted(layout, Some(&f), 0.0, STATES);
        let mut out = vec![Lanes::ZERO; STATES];
        let rewards = RewardFactor { factor: Lanes::splat(factor), error: 0.0 };
        let pass = |dynamics: Dynamics| Runtime::run_once(Limits::default(), 0, |runtime| {
            let mut operator = Operator::new(dynamics, layout.roles(), runtime);
            operator.pass(&mut values, rewards, &mut out, &mut [], |_, _, _| {})
        });
        problem.with_dynamics(pass).unwrap();

        for side in [Side::Lower, Side::Upper] {
            let values: Vec<RBig> = f.iter().map(|&value| exact(side.sign() * value)).collect();
            for x in 0..STATES {
                let mut truth = problem.drift(x, &values, &exact(side.sign() * factor), None);
                if problem.time() == Time::Discrete {
                    truth += &values[x];
                }
                let found = side.conjugate(layout.unpack(out[x], side));
                assert_between(Lanes::alternating(found.low, found.high), &truth);
                // The terms of these problems never cancel by more than a few digits.
                let allowed = size(&truth) * exact(1e-9) + exact(1e-160);
                prop_assert!(exact(found.width()) <= allowed);
            }
        }
    }
}

use std::sync::Arc;

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::certify::testing::{STATES, exact_kept, number, problem};
use crate::model::Model;
use crate::numeric::testing::{exact, seeded, size};
use crate::sets::{Intervals, Rows, Time};

/// Values with full tails. A large common part leaves their differences in the tails alone.
fn values() -> impl Strategy<Value = Vec<DoubleDouble>> {
    let common = select(&[0.0, 0.0, 1.0, 1e20][..]);
    (common, vec((number(), -1.0..1.0f64), STATES)).prop_map(|(common, parts)| {
        let value = |(own, tail): (f64, f64)| DoubleDouble::sum(common, own) + own * tail * 1e-16;
        parts.into_iter().map(value).collect()
    })
}

fn exact_sum(value: DoubleDouble) -> RBig {
    exact(value.head) + exact(value.tail)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_least_drift_and_that_of_its_row_are_enclosed(
        problem in problem(),
        values in values(),
        gain in proptest::option::weighted(0.3, number()),
        side in select(&[Side::Lower, Side::Upper][..]),
    ) {
        let gain = gain.map_or(DoubleDouble::ZERO, |gain| DoubleDouble::sum(gain, gain * 1e-17));
        let exact_values: Vec<RBig> = values.iter().copied().map(exact_sum).collect();
        let truth = |x, row: Option<&[(usize, f64)]>| {
            problem.drift(x, &exact_values, &exact(side.sign()), row) - exact_sum(gain)
        };
        problem.with_dynamics(|dynamics| {
            let residual = Residual::new(&dynamics, side, &values).against_gain(gain);
            let mut choice = Choice::default();
            for x in 0..STATES {
                let least = truth(x, None);
                assert!(least <= exact(residual.least(x, Toward::Above, &mut choice)));
                assert!(exact(residual.least(x, Toward::Below, &mut choice)) <= least);

                let row: Vec<_> =
                    choice.entries(dynamics.model, x).collect();
                let drift = residual.drift(x, row.iter().copied());
                assert!(size(&(truth(x, Some(&row)) - exact(drift.value))) <= exact(drift.error));
            }
        });
    }
}

/// Runs `check` on the residual of the chain that goes from state 0 to state 1.
fn with_one_jump(time: Time, discount: f64, values: [f64; 2], check: impl Fn(&Residual)) {
    let set = Intervals::new(time, Rows::new(2, [(0, 1, [1.0; 2])]).unwrap()).unwrap();
    let model = Model::new(Arc::new(set)).unwrap();
    let dynamics = Dynamics { discount, ..Dynamics::plain(&model) };
    let values = values.map(DoubleDouble::from);
    check(&Residual::new(&dynamics, Side::Lower, &values));
}

#[test]
fn a_drift_without_terms_is_exactly_zero() {
    with_one_jump(Time::Continuous, 0.0, [3.0, 3.0], |residual| {
        for toward in [Toward::Below, Toward::Above] {
            assert_eq!(residual.least(0, toward, &mut Choice::default()), 0.0);
        }
    });
}

#[test]
fn a_discounted_term_that_underflows_to_zero_keeps_its_sign_open() {
    with_one_jump(Time::Discrete, 730.0, [0.0, -1e-30], |residual| {
        let truth = exact_kept(730.0) * exact(-1e-30);
        assert!(exact(residual.least(0, Toward::Below, &mut Choice::default())) <= truth);
    });
    with_one_jump(Time::Continuous, 1e-200, [1e-200; 2], |residual| {
        assert!(residual.least(0, Toward::Below, &mut Choice::default()) < 0.0);
    });
}

#[test]
fn the_error_that_a_set_reports_widens_the_least_drift() {
    /// A rate of 1, whose least value is off by as much as its error allows.
    struct Rough;

    impl crate::RowSet for Rough {
        fn time(&self) -> Time {
            Time::Continuous
        }
        fn states(&self) -> usize {
            2
        }
        fn targets(&self, _state: usize) -> &[u32] {
            &[1]
        }
        fn minimise(&self, _state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
            row[0] = 1.0;
            Estimate { value: 1.25 * costs[0], error: 0.25 * costs[0].abs() }
        }
    }

    let model = Model::new(Arc::new(Rough)).unwrap();
    let dynamics = Dynamics::plain(&model);
    let values = [0.0, 1.0].map(DoubleDouble::from);
    let residual = Residual::new(&dynamics, Side::Lower, &values);
    assert!(residual.least(0, Toward::Below, &mut Choice::default()) <= 1.0);
}

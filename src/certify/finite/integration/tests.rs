use std::sync::Arc;

use super::*;
use crate::certify::finite::implicit::{ErrorLine, ImplicitStep, Polynomial, Sign};
use crate::certify::finite::testing::{
    SIDES, drive, drive_switching, encloses, one_way, switching_value, with_runtime,
};
use crate::model::Model;
use crate::numeric::Enclosure;
use crate::numeric::testing::exact;
use crate::runtime::Limits;
use crate::sets::{Intervals, Rows};

fn step_to(integration: &mut Integration, end: f64) -> Halting {
    let mut method = integration.uniformisation();
    integration.uniformise(&mut method, end, 8, |_, _| 40)
}

#[test]
fn an_integration_that_stops_short_is_no_success() {
    let reports = drive_switching(&[1.0], |integration| step_to(integration, 0.5).unwrap());
    assert_eq!(reports.outcome, Err(Halt::Breakdown));
    assert!(reports.arrivals.is_empty());
}

#[test]
fn steps_that_cannot_be_certified_are_refused() {
    let reports = drive_switching(&[1.0, 2.0], |integration| {
        step_to(integration, 0.5).unwrap();
        for end in [0.25, 1.5, f64::NAN] {
            assert_eq!(step_to(integration, end), Err(Halt::Breakdown));
        }
        let mut steps = integration.discrete_steps();
        assert_eq!(integration.step_discretely(&mut steps, 0), Err(Halt::Breakdown));
        assert_eq!(integration.adopt(&[] as &[&CentredEnclosure]), Err(Halt::Breakdown));
        // These values earn, so they leave their present range.
        integration.collapse();
        integration.report();
    });
    assert!(reports.arrivals.is_empty());
}

#[test]
fn a_return_to_a_checkpoint_reports_valid_values_again() {
    let times = [0.5, 2.0];
    let reports = drive_switching(&times, |integration| {
        let start = integration.checkpoint();
        step_to(integration, 0.5).unwrap();
        integration.report();
        integration.restore(&start);
        for time in times {
            step_to(integration, time).unwrap();
            integration.report();
        }
    });
    assert_eq!(reports.outcome, Ok(()));
    assert_eq!(reports.arrivals.iter().map(|arrival| arrival.0).collect::<Vec<_>>(), [0, 0, 1]);
    for (index, found) in reports.arrivals {
        for (found, &side) in found.into_iter().zip(SIDES) {
            assert!(encloses(found, &switching_value(side, times[index])));
        }
    }
}

#[test]
fn values_that_only_mix_collapse_to_their_range_at_every_later_time() {
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let reports = with_runtime(|runtime| {
        drive(runtime, Dynamics::plain(&model), &[4.0, 1.0], &[1.0, 9.0], |all| all.collapse())
    });
    let range = [Enclosure::new(1.0, 4.0); 2];
    assert_eq!(reports.arrivals, [(0, range), (1, range)]);
}

#[test]
fn nothing_is_reported_from_a_step_that_was_halted() {
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let limits = Limits { max_seconds: Some(0.0), ..Limits::default() };
    let job = |runtime: &Runtime| {
        drive(runtime, Dynamics::plain(&model), &[4.0, 1.0], &[1.0], |integration| {
            // The runtime looks at its clock part of the way through so many terms.
            let mut method = integration.uniformisation();
            assert!(integration.uniformise(&mut method, 1.0, 30_000, |_, _| 30_000).is_err());
            integration.collapse();
            integration.report();
        })
    };
    let reports = Runtime::run(limits, 0, job).unwrap();
    assert_eq!(reports.outcome, Err(Halt::TimeLimit));
    assert!(reports.arrivals.is_empty());
}

#[test]
fn discrete_steps_enclose_the_powers_of_the_extreme_probabilities() {
    let entries = [(0, 0, [0.25, 0.75]), (0, 1, [0.25, 0.75]), (1, 1, [1.0, 1.0])];
    let set = Intervals::new(Time::Discrete, Rows::new(2, entries).unwrap()).unwrap();
    let model = Model::new(Arc::new(set)).unwrap();
    let reports = with_runtime(|runtime| {
        drive(runtime, Dynamics::plain(&model), &[0.1, 0.0], &[40.0], |integration| {
            assert_eq!(step_to(integration, 40.0), Err(Halt::Breakdown));
            let mut steps = integration.discrete_steps();
            integration.step_discretely(&mut steps, 40).unwrap();
        })
    });
    for (found, stay) in reports.arrivals[0].1.into_iter().zip([0.25, 0.75]) {
        let truth = (0..40).fold(exact(0.1), |value, _| value * exact(stay));
        assert!(encloses(found, &truth) && found.width() < 1e-11 * found.high);
    }
}

#[test]
fn steps_that_widen_the_values_toward_overflow_are_refused() {
    let model = one_way(Time::Continuous, [1e-6, 2.0]);
    let dynamics = Dynamics { stopped: Some(&[false, true]), ..Dynamics::plain(&model) };
    let reports = with_runtime(|runtime| {
        drive(runtime, dynamics, &[4.0, 1.0], &[7e6], |integration| {
            // One term for 60,000 ticks leaves a remainder far larger than the values.
            let mut method = integration.uniformisation();
            let mut step =
                |k: i32| integration.uniformise(&mut method, 3e4 * f64::from(k), 0, |_, _| 1);
            (1..=200).find(|&k| step(k).is_err());
            integration.collapse();
        })
    });
    // The upper bound is 1 + 3 exp(-7).
    assert!(reports.arrivals.iter().all(|(_, [_, upper])| upper.high > 1.002));
    assert_eq!(reports.outcome, Err(Halt::Breakdown));
}

#[test]
fn a_remainder_whose_slopes_would_overflow_is_refused() {
    let model = one_way(Time::Continuous, [1e99, 2e99]);
    let reports = with_runtime(|runtime| {
        drive(runtime, Dynamics::plain(&model), &[1e200, 0.0], &[3e-95], |integration| {
            let mut method = integration.uniformisation();
            assert_eq!(
                integration.uniformise(&mut method, 3e-95, 0, |_, _| 1),
                Err(Halt::Breakdown)
            );
        })
    });
    assert!(reports.arrivals.is_empty());
}

#[test]
fn a_weighted_enclosure_that_has_overflowed_is_not_adopted() {
    const END: f64 = 1e300;
    const VALUE: f64 = -1e50;
    // The discount balances the reward, so the value stays as it is while its weight overflows.
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let dynamics =
        Dynamics { rewards: Some(&[VALUE; 2]), discount: 1.0, ..Dynamics::plain(&model) };
    let reports = with_runtime(|runtime| {
        drive(runtime, dynamics, &[VALUE; 2], &[END], |integration| {
            let [lower, upper] = [Side::Lower, Side::Upper].map(|side| {
                let weight = |_| WeightProposal { sign: Sign::Plus, offset: 1.0 };
                let mut enclosure = integration.weighted(side, weight).unwrap();
                let constant = Polynomial::new(1, vec![Lanes::splat(side.sign() * VALUE); 2], None);
                let mut step = ImplicitStep::new(&mut enclosure, constant.unwrap(), END).unwrap();
                step.propose(vec![ErrorLine { first: 1e40.into(), last: 1e40.into() }; 2]).unwrap();
                step.check_all(&mut [(); 2], |_, _| ()).unwrap();
                step.take(0.0);
                assert_eq!(enclosure.time(), END);
                enclosure
            });
            assert_eq!(integration.adopt(&[&lower, &upper]), Err(Halt::Breakdown));
        })
    });
    assert!(reports.arrivals.is_empty());
}

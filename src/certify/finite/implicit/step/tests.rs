use std::sync::Arc;

use dashu_ratio::RBig;

use super::*;
use crate::certify::finite::implicit::{MOST_GROUPS, Sign, WeightProposal};
use crate::certify::finite::testing::{
    SIDES, drive_switching, encloses, exp, one_way, switching_value, with_runtime,
};
use crate::model::{Dynamics, Model};
use crate::numeric::testing::exact;
use crate::numeric::{DoubleDouble, Enclosure};
use crate::query::Side;
use crate::sets::{ANYWHERE, Intervals, Rows, Time};

const PLAIN_WEIGHT: WeightProposal = WeightProposal { sign: Sign::Plus, offset: 1.0 };

fn line(first: f64, last: f64) -> ErrorLine {
    ErrorLine { first: first.into(), last: last.into() }
}

/// The rate that is best at the start of the switching question.
fn first_rate(side: Side) -> f64 {
    if side == Side::Lower { 2.0 } else { 1.0 }
}

/// The Taylor polynomial of the switching question under the `rate`, from `start` to `until`.
fn taylor(start: &WeightedEnclosure, rate: f64, groups: usize, until: f64) -> Polynomial {
    let (sign, length) = (start.side().sign(), until - start.time());
    let [first, second] = [0, 1].map(|x| sign * start.centre()[x].head);
    let degree = groups * Lanes::COUNT - 1;
    let point = |j: usize| {
        let time = length * j as f64 / degree as f64;
        let mut term = first - second + 1.0 / rate;
        let mut value = first + time;
        for k in 1..=j {
            term *= -rate * length / k as f64 * (j + 1 - k) as f64 / (degree + 1 - k) as f64;
            value += term;
        }
        [sign * value, sign * (second + time)]
    };
    let group = |x: usize, group: usize| {
        Lanes(std::array::from_fn(|lane| point(group * Lanes::COUNT + lane)[x]))
    };
    let heads = (0..2 * groups).map(|place| group(place / groups, place % groups));
    Polynomial::new(groups, heads.collect(), None).unwrap()
}

/// Checks both states, and returns the greatest miss.
fn check_both(step: &mut ImplicitStep) -> f64 {
    let mut misses = [0.0; 2];
    let greatest = |_, margins: &Margins| {
        margins.misses.iter().flat_map(|misses| misses.0).fold(0.0, f64::max)
    };
    step.check_all(&mut misses, greatest).unwrap();
    misses[0].max(misses[1])
}

/// Takes a step with the same error in both states, which grows just faster than the defect.
fn step_to(enclosure: &mut WeightedEnclosure, until: f64, relative: f64) {
    let length = until - enclosure.time();
    let polynomial = taylor(enclosure, first_rate(enclosure.side()), MOST_GROUPS, until);
    let mut step = ImplicitStep::new(enclosure, polynomial, until).unwrap();
    let first = step.opening_error(0).max(step.opening_error(1));
    let last = first + (check_both(&mut step) + 1e-13) * length;
    step.propose(vec![line(first, last); 2]).unwrap();
    check_both(&mut step);
    step.take(relative);
    assert_eq!(enclosure.time(), until);
}

/// Hands `test` the lower side of the switching question.
fn with_start(test: impl FnOnce(&mut WeightedEnclosure) + Send) {
    drive_switching(&[1.0], |integration| {
        test(&mut integration.weighted(Side::Lower, |_| PLAIN_WEIGHT).unwrap());
    });
}

fn short_step<'s, 'a>(start: &'s mut WeightedEnclosure<'a>) -> ImplicitStep<'s, 'a> {
    let polynomial = taylor(start, 2.0, MOST_GROUPS, 0.25);
    ImplicitStep::new(start, polynomial, 0.25).unwrap()
}

/// Errors with which the short step passes.
fn ample_lines() -> Vec<ErrorLine> {
    vec![line(1e-6, 2e-6); 2]
}

#[test]
fn a_step_encloses_the_closed_form_or_is_refused_whatever_is_proposed() {
    let sizes = [-1.0, 0.0, 1e-9, 1e-3, 0.03, 0.3, 3.0, 30.0, f64::NAN, f64::INFINITY];
    let (mut passed, mut refused) = (0, 0);
    for (time, side) in
        [0.25, 1.0, 2.0].into_iter().flat_map(|t| SIDES.iter().map(move |&s| (t, s)))
    {
        let truth = switching_value(side, time);
        drive_switching(&[time], |integration| {
            // One rate is wrong for this side, and one is outside the set.
            for (groups, rate) in [(1, first_rate(side)), (3, 2.0), (3, 1.0), (3, 0.5)] {
                for ends in sizes.iter().flat_map(|&z| [[z, z], [z, 1e-9], [1e-9, z]]) {
                    let mut enclosure = integration.weighted(side, |_| PLAIN_WEIGHT).unwrap();
                    let polynomial = taylor(&enclosure, rate, groups, time);
                    let mut step = ImplicitStep::new(&mut enclosure, polynomial, time).unwrap();
                    _ = step.propose(ends.map(|last| line(1e-12, last)).into());
                    check_both(&mut step);
                    step.take(0.0);
                    if enclosure.time() == 0.0 {
                        refused += 1;
                        continue;
                    }
                    passed += 1;
                    assert!(encloses(enclosure.value(0), &truth), "{time}, {rate}, {ends:?}");
                    assert!(encloses(enclosure.value(1), &exact(time)));
                }
            }
        });
    }
    assert!(passed > 50 && refused > 50, "{passed} passed, {refused} refused");
}

#[test]
fn good_polynomials_give_narrow_enclosures_which_are_adopted_in_order_and_at_one_time() {
    let reports = drive_switching(&[0.25], |integration| {
        let [mut lower, mut upper] = [Side::Lower, Side::Upper]
            .map(|side| integration.weighted(side, |_| PLAIN_WEIGHT).unwrap());
        step_to(&mut lower, 0.25, 0.0);
        assert_eq!(integration.adopt(&[&lower, &upper]), Err(Halt::Breakdown));
        step_to(&mut upper, 0.25, 0.0);
        assert_eq!(integration.adopt(&[&upper, &lower]), Err(Halt::Breakdown));
        integration.adopt(&[&lower, &upper]).unwrap();
    });
    for (found, &side) in reports.arrivals[0].1.into_iter().zip(SIDES) {
        assert!(encloses(found, &switching_value(side, 0.25)) && found.width() < 1e-9);
    }
}

#[test]
fn steps_enclose_the_flow_of_every_value_that_was_enclosed_however_the_error_is_counted() {
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let dynamics = Dynamics { rewards: Some(&[0.0, 1.0]), ..Dynamics::plain(&model) };
    let given = [Enclosure::new(3.75, 4.25), Enclosure::new(-0.125, 0.125)];
    // No best rate changes by the last time.
    let flow = |side: Side, [first, second]: [f64; 2], time: f64| -> [RBig; 2] {
        let rate = first_rate(side);
        let rest = exact(first - second + 1.0 / rate) * exp(-rate * time);
        [exact(second + time - 1.0 / rate) + rest, exact(second + time)]
    };
    let run = |mut enclosure: WeightedEnclosure, relative: f64| {
        enclosure.make_relative(relative);
        for time in [0.25, 0.5, 0.75] {
            step_to(&mut enclosure, time, relative / 4.0);
            if time == 0.5 {
                enclosure.make_absolute();
            }
            for ends in [given.map(|value| value.low), given.map(|value| value.high)] {
                for (x, truth) in flow(enclosure.side(), ends, time).iter().enumerate() {
                    assert!(encloses(enclosure.value(x), truth), "{relative}, {time}, {x}");
                }
            }
        }
        assert!(enclosure.relative_error() >= relative);
    };
    with_runtime(|runtime| {
        for &side in SIDES {
            for (sign, offset) in
                [Sign::Plus, Sign::Minus].into_iter().flat_map(|s| [(s, 0.0), (s, 5.0)])
            {
                for relative in [0.0, 0.01, 0.05, 0.25] {
                    let weight = |_| WeightProposal { sign, offset };
                    let start =
                        WeightedEnclosure::new(dynamics, side, runtime, 0.0, |x| given[x], weight);
                    run(start.unwrap(), relative);
                }
            }
        }
    });
}

#[test]
fn a_malformed_polynomial_is_refused() {
    let zeros = |count: usize| vec![Lanes::ZERO; count];
    for (groups, heads, tails) in [
        (0, zeros(0), None),
        (MOST_GROUPS + 1, zeros(MOST_GROUPS + 1), None),
        (2, zeros(3), None),
        (1, zeros(2), Some(zeros(1))),
        (1, vec![Lanes::splat(f64::NAN)], None),
        (1, zeros(1), Some(vec![Lanes::splat(1e300)])),
    ] {
        assert!(Polynomial::new(groups, heads, tails).is_none());
    }
}

#[test]
fn a_step_is_refused_unless_it_fits_goes_forward_and_starts_from_a_small_relative_error() {
    let zero = |states: usize| Polynomial::new(1, vec![Lanes::ZERO; states], None).unwrap();
    with_start(|start| {
        assert!(ImplicitStep::new(start, zero(3), 1.0).is_none());
        for until in [0.0, -1.0, 1e-320, f64::MAX, f64::INFINITY, f64::NAN] {
            assert!(ImplicitStep::new(start, zero(2), until).is_none());
        }
        assert!(ImplicitStep::new(start, zero(2), 1.0).is_some());
        start.make_relative(0.75);
        assert!(ImplicitStep::new(start, zero(2), 1.0).is_none());
    });
}

#[test]
fn errors_that_open_too_small_end_below_zero_or_are_malformed_are_refused() {
    with_start(|start| {
        // State 0 is worth 4, so this polynomial starts 1 away.
        let elsewhere = Polynomial::new(1, vec![Lanes::splat(3.0), Lanes::ZERO], None).unwrap();
        let mut step = ImplicitStep::new(start, elsewhere, 1.0).unwrap();
        let opening = step.opening_error(0);
        assert!((1.0..1.001).contains(&opening));
        let good = line(opening, 0.0);
        for bad in [
            line(opening.next_down(), 9.0),
            ErrorLine { first: DoubleDouble::sum(opening, -1e-30), ..good },
            ErrorLine { last: DoubleDouble { head: 1.0, tail: -2.0 }, ..good },
            line(opening, -1e-300),
            line(f64::NAN, 9.0),
            line(opening, f64::NAN),
            line(1e300, 9.0),
        ] {
            assert_eq!(step.propose(vec![good; 2]), Ok(()));
            assert_eq!(step.amend(0, bad), Err(Halt::Breakdown));
            assert_eq!(step.propose(vec![bad, good]), Err(Halt::Breakdown));
            assert!(step.lines().is_empty());
        }
        assert_eq!(step.propose(vec![good]), Err(Halt::Breakdown));
        assert_eq!(step.amend(0, good), Err(Halt::Breakdown));
    });
}

#[test]
fn a_step_that_is_not_proved_does_not_move() {
    let spoilers: [fn(&mut ImplicitStep); 4] = [
        |step| _ = step.withdraw(),
        |step| step.propose(ample_lines()).unwrap(),
        |step| step.amend(0, line(1e-6, 2e-6)).unwrap(),
        |step| {
            step.propose(vec![line(1e-6, 0.0); 2]).unwrap();
            assert!(check_both(step) > 0.0);
        },
    ];
    with_start(|start| {
        let before = start.value(0);
        for spoil in spoilers {
            let mut step = short_step(start);
            step.propose(ample_lines()).unwrap();
            check_both(&mut step);
            assert!(step.is_proved());
            spoil(&mut step);
            step.take(0.1);
            assert_eq!((start.time(), start.value(0)), (0.0, before));
        }
    });
}

#[test]
fn an_amended_state_and_those_that_lead_to_it_must_be_checked_again() {
    with_start(|start| {
        let mut step = short_step(start);
        step.propose(ample_lines()).unwrap();
        check_both(&mut step);
        // The second error is too much for state 0, which receives it.
        for (last, fits) in [(2.1e-6, true), (1.0, false)] {
            step.amend(1, line(1e-6, last)).unwrap();
            assert!(passes(&step.check(1)) && !step.is_proved());
            step.check(0);
            assert_eq!(step.is_proved(), fits);
        }
    });
}

#[test]
fn no_error_is_amended_where_mass_may_go_anywhere() {
    let rows = Rows::new(2, [(0, ANYWHERE, [0.0, 1.0])]).unwrap();
    let model = Model::new(Arc::new(Intervals::new(Time::Continuous, rows).unwrap())).unwrap();
    with_runtime(|runtime| {
        let (dynamics, given) = (Dynamics::plain(&model), |_| Enclosure::ZERO);
        let start =
            WeightedEnclosure::new(dynamics, Side::Lower, runtime, 0.0, given, |_| PLAIN_WEIGHT);
        let mut start = start.unwrap();
        let mut step = short_step(&mut start);
        step.propose(ample_lines()).unwrap();
        assert_eq!(step.amend(1, line(1.0, 1.0)), Err(Halt::Breakdown));
    });
}

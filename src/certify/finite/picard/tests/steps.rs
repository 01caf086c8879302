//! Whole steps, against the closed form of a question whose best rate changes.

use crate::certify::finite::picard::{CentredEnclosure, MOST_DEGREE, PicardStep};
use crate::certify::finite::side::SideEnclosure;
use crate::certify::finite::testing::{drive_switching, encloses, switching_value};
use crate::query::Side;
use crate::runtime::{Halt, Halting};

/// When the best rate changes on the lower side.
const KINK: f64 = 1.098_612_288_668_11;

/// The Taylor terms under the rate that is best now.
fn taylor(start: &CentredEnclosure, degree: usize, length: f64) -> Vec<Vec<f64>> {
    let &[own, next] = start.centre() else { unreachable!() };
    let rate = if next < own { 2.0 } else { 1.0 };
    let mut terms = vec![vec![length * rate * (next - own), length * start.place().0.sign()]];
    for k in 2..=degree {
        let last = &terms[k - 2];
        terms.push(vec![length / k as f64 * rate * (last[1] - last[0]), 0.0]);
    }
    terms
}

fn take(start: &mut CentredEnclosure, terms: &[Vec<f64>], until: f64, gap: f64) -> Halting {
    PicardStep::new(start, terms, until, |_| gap)?.take(|_, lack| 1.5 * lack)
}

fn step_to(start: &mut CentredEnclosure, until: f64, gap: f64) {
    let terms = taylor(start, MOST_DEGREE, until - start.now());
    take(start, &terms, until, gap).unwrap();
}

fn assert_holds_the_value(enclosure: &CentredEnclosure) {
    let (side, time) = enclosure.place();
    let found = enclosure.enclosure(0);
    assert!(
        encloses(found, &switching_value(side, time)),
        "{found:?} misses on {side:?} at {time}"
    );
}

fn with_start(side: Side, test: impl FnOnce(&mut CentredEnclosure) + Send) {
    drive_switching(&[3.0], |integration| test(&mut integration.centred(side).unwrap()));
}

/// The error after a step of this `length` that has the kink in its middle.
fn error_across_the_kink(length: f64, gap: f64) -> f64 {
    let mut error = f64::NAN;
    with_start(Side::Lower, |enclosure| {
        let start = KINK - 0.45 * length;
        (1..=100).for_each(|i| step_to(enclosure, start * f64::from(i) / 100.0, 0.0));
        assert!(enclosure.error()[0] < 1e-12);
        step_to(enclosure, start + length, gap);
        assert_holds_the_value(enclosure);
        error = enclosure.error()[0];
    });
    error
}

#[test]
fn steps_enclose_the_closed_form_whatever_is_proposed() {
    for side in [Side::Lower, Side::Upper] {
        for (degree, steps) in (1..=MOST_DEGREE).flat_map(|degree| [(degree, 3), (degree, 20)]) {
            for (distortion, gap) in
                [(1.0, 0.0), (1.0, 1e-4), (1.0, 1.0), (1.01, 1e-6), (0.0, 1.0), (-1.0, 0.0)]
            {
                with_start(side, |enclosure| {
                    for until in (1..=steps).map(|i| 2.0 * f64::from(i) / f64::from(steps)) {
                        let mut terms = taylor(enclosure, degree, until - enclosure.now());
                        terms.iter_mut().for_each(|term| term[0] *= distortion);
                        take(enclosure, &terms, until, gap).unwrap();
                        assert_holds_the_value(enclosure);
                    }
                });
            }
        }
    }
}

#[test]
fn a_change_of_row_costs_the_cube_of_the_step_once_it_is_integrated() {
    let gain = |gap: f64| error_across_the_kink(0.04, gap) / error_across_the_kink(0.02, gap);
    assert!((7.0..9.0).contains(&gain(0.0)), "{}", gain(0.0));
    assert!((3.5..5.0).contains(&gain(f64::INFINITY)), "{}", gain(f64::INFINITY));
}

#[test]
fn a_malformed_step_is_refused_and_changes_nothing() {
    with_start(Side::Lower, |enclosure| {
        step_to(enclosure, 0.1, 0.0);
        let before = enclosure.enclosure(0);
        let sound = taylor(enclosure, 3, 0.1);
        let malformed = [
            vec![],
            vec![vec![0.0; 2]; MOST_DEGREE + 1],
            vec![vec![0.0]],
            vec![vec![f64::NAN, 0.0]],
            vec![vec![0.0, 1e300]],
        ];
        for terms in malformed {
            assert_eq!(take(enclosure, &terms, 0.2, 0.0), Err(Halt::Breakdown));
        }
        for until in [0.1, 0.05, f64::NAN, f64::INFINITY, 1e308] {
            assert_eq!(take(enclosure, &sound, until, 0.0), Err(Halt::Breakdown));
        }
        for raise in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            // Without a raise, the error that state 1 passes on is never covered.
            let step = PicardStep::new(enclosure, &[vec![0.0, 5.0]], 0.2, |_| 0.0).unwrap();
            assert_eq!(step.take(|x, _| if x == 0 { raise } else { 1e3 }), Err(Halt::Breakdown));
        }
        assert_eq!((enclosure.now(), enclosure.enclosure(0)), (0.1, before));
    });
}

#[test]
fn an_integration_takes_the_values_of_both_sides() {
    let reports = drive_switching(&[2.0], |integration| {
        let [lower, upper] = [Side::Lower, Side::Upper].map(|side| {
            let mut enclosure = integration.centred(side).unwrap();
            (1..=200).for_each(|i| step_to(&mut enclosure, f64::from(i) / 100.0, 1e-9));
            enclosure
        });
        assert_eq!(integration.adopt(&[&upper, &lower]), Err(Halt::Breakdown));
        integration.adopt(&[&lower, &upper]).unwrap();
    });
    let [(0, found)] = reports.arrivals[..] else { panic!("one report is due") };
    for (side, found) in [Side::Lower, Side::Upper].into_iter().zip(found) {
        assert!(encloses(found, &switching_value(side, 2.0)) && found.width() < 1e-5, "{found:?}");
    }
}

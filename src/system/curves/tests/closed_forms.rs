//! Systems whose averages and mean times have formulas.

use std::f64::consts::PI;

use super::models::{Model, assert_tight, module};
use crate::numeric::Enclosure;
use crate::system::curves::{Curve, Weibull};
use crate::system::product::Explored;
use crate::system::tree::Expression;

const FOREVER: Enclosure = Enclosure::point(f64::INFINITY);

fn unit(failure: Expression, repair: Expression) -> Explored {
    module(&[false, true], vec![(0, 1, failure), (1, 0, repair)], vec![], &[])
}

fn tested(failure: Expression, every: f64) -> Explored {
    let renewal = vec![(1, 0, 1.0.into())];
    module(&[false, true], vec![(0, 1, failure)], vec![renewal], &[(every, Some(0))])
}

/// Two units, of which one can be repaired while the other works.
fn pair(failure: Expression, repair: Expression) -> Explored {
    let rates = vec![(0, 1, failure.clone() * 2.0), (1, 0, repair), (1, 2, failure)];
    module(&[false, false, true], rates, vec![], &[])
}

/// The mean of `exp(−s)` for `s` from 0 to `x`.
fn mean_decay(x: f64) -> f64 {
    -(-x).exp_m1() / x
}

#[test]
fn two_stiff_repairable_units_in_parallel_at_any_scale() {
    for scale in [1.0, 1e-40, 1e40] {
        let mut model = Model::default();
        for _ in 0..2 {
            let failure = model.parameter(1e-6 / scale, 9e-6 / scale);
            let repair = model.parameter(0.04 / scale, 0.25 / scale);
            model.add(unit(failure, repair));
        }
        let times = [1e5, 0.0, 30.1, 1e5, 1e9];
        let found = model.average(&model.at_least(2), &times.map(|t| t * scale), 1e-6);
        for (time, answer) in times.into_iter().zip(found.answers) {
            let exact = |failure: f64, repair: f64| {
                let (limit, x) = (failure / (failure + repair), (failure + repair) * time);
                if time == 0.0 {
                    0.0
                } else {
                    limit * limit * (1.0 - 2.0 * mean_decay(x) + mean_decay(2.0 * x))
                }
            };
            assert_tight(answer, [exact(1e-6, 0.25), exact(9e-6, 0.04)], 1e-6);
        }
        assert_eq!(found.members[1], [9e-6, 0.04, 9e-6, 0.04].map(|rate| rate / scale));
    }
}

#[test]
fn units_with_different_test_intervals_are_not_averaged_first() {
    let mut model = Model::default();
    for every in [0.1, 0.2] {
        let failure = model.parameter(0.5, 4.0);
        model.add(tested(failure, every));
    }
    // In every second interval the slower unit has already aged by one.
    let exact = |rate: f64| {
        let (once, twice) = (mean_decay(0.1 * rate), mean_decay(0.2 * rate));
        1.0 - once - (1.0 + (-0.1 * rate).exp()) / 2.0 * (once - twice)
    };
    let found = model.average(&model.at_least(2), &[4.0], 1e-6);
    assert_tight(found.answers[0], [exact(0.5), exact(4.0)], 1e-6);
}

#[test]
fn a_rare_failure_of_many_units_keeps_its_digits() {
    let mut model = Model::default();
    for _ in 0..2 {
        let failure = model.parameter(1e-15, 3e-15);
        model.add(tested(failure, 10.0));
    }
    let demand = model.parameter(0.5, 1.0);
    model.curves.push(Curve::Fixed(demand));
    // Each unit has failed with the probability λ t, to 13 digits.
    let found = model.average(&model.at_least(3), &[50.0], 1e-6).answers[0];
    assert!(found.lower.contains(0.5e-28 / 3.0) && found.upper.contains(9e-28 / 3.0));
    assert!(found.upper.width() < 1e-30);
}

#[test]
fn an_uncertain_coverage_leaves_no_regret() {
    let mut model = Model::default();
    let (failure, coverage) = (model.parameter(0.01, 0.09), model.parameter(0.75, 0.9));
    let rates = vec![(0, 1, failure.clone() * &coverage), (0, 2, failure * coverage.complement())];
    let renewal = vec![(1, 0, 1.0.into())];
    model.add(module(&[false, true, true], rates, vec![renewal], &[(1.0, Some(0))]));
    // In each interval the same share of the units fails for good.
    let exact = |rate: f64, coverage: f64| {
        let lost = -(-rate).exp_m1() * (1.0 - coverage);
        1.0 - mean_decay(rate) * (0..10).map(|i| (1.0 - lost).powi(i)).sum::<f64>() / 10.0
    };
    let found = model.average(&model.at_least(1), &[10.0], 1e-6);
    assert_tight(found.answers[0], [exact(0.01, 0.9), exact(0.09, 0.75)], 1e-6);
}

#[test]
fn times_of_very_different_sizes_are_each_answered() {
    let mut model = Model::default();
    model.add(unit(2.0.into(), 0.0.into()));
    let found = model.average(&model.at_least(1), &[1e-22, f64::INFINITY, 3.0], 1e-6);
    assert_tight(found.answers[0], [1e-22; 2], 1e-6);
    assert_eq!(found.answers[1].guaranteed(), Enclosure::new(0.0, 1.0));
    assert_tight(found.answers[2], [1.0 - mean_decay(6.0); 2], 1e-6);
}

#[test]
fn the_mean_time_of_a_vote_is_a_harmonic_sum() {
    let mut model = Model::default();
    let failure = model.parameter(0.5, 4.5);
    (0..6).for_each(|_| model.add(unit(failure.clone(), 0.0.into())));
    let sum = 1.0 / 6.0 + 1.0 / 5.0 + 1.0 / 4.0;
    assert_tight(
        model.mean_time(&model.at_least(3), 1e-6).answers[0],
        [sum / 4.5, sum / 0.5],
        1e-6,
    );
}

#[test]
fn the_mean_time_of_a_stiff_pair_in_series_with_a_unit() {
    let mut model = Model::default();
    let (failure, repair) = (model.parameter(3e-6, 3e-5), model.parameter(0.05, 0.25));
    model.add(pair(failure, repair));
    model.add(unit(1e-9.into(), 0.0.into()));
    // The Laplace transform of the pair's survival, at the rate of the unit.
    let exact = |f: f64, r: f64| {
        let s = 1e-9;
        (s + 3.0 * f + r) / (s * s + s * (3.0 * f + r) + 2.0 * f * f)
    };
    let found = model.mean_time(&model.at_least(1), 1e-6).answers[0];
    assert_tight(found, [exact(3e-5, 0.05), exact(3e-6, 0.25)], 1e-6);
}

#[test]
fn a_mean_time_is_infinite_where_the_graph_says_so() {
    let mut model = Model::default();
    let failure = model.parameter(0.0, 2.0);
    model.add(unit(failure, 0.0.into()));
    let found = model.mean_time(&model.at_least(1), 1e-6).answers[0];
    assert!(found.lower.contains(0.5) && found.lower.width() < 1e-6);
    assert_eq!(found.upper, FOREVER);

    model.curves.push(Curve::Fixed(0.75.into()));
    let found = model.mean_time(&model.at_least(2), 1e-6).answers[0];
    assert_eq!([found.lower, found.upper], [FOREVER; 2]);
    assert!(model.mean_time(&model.at_least(1), 1e-6).answers[0].lower.contains(0.125));
}

#[test]
fn a_weibull_life_has_its_distribution_function() {
    let life = Weibull { shape: 2.5, scale: Expression::parameter(0) };
    for time in [0.0, 1e-30, 0.7, 3.0, 1e4, f64::INFINITY] {
        let exact = |scale: f64| -(-(time / scale).powf(2.5)).exp_m1();
        assert_tight(life.probability(time, &[[1.0, 3.0]]), [exact(3.0), exact(1.0)], 1e-12);
    }
}

#[test]
fn the_mean_of_a_weibull_life_is_a_gamma_function() {
    // Two lives in series are one, whose scale is shorter by 2^(1 / shape).
    for (shape, gamma) in [(0.25, 24.0), (0.5, 2.0), (1.0, 1.0), (2.0, PI.sqrt() / 2.0)] {
        let mut model = Model::default();
        let scale = model.parameter(10.0, 30.0);
        model.curves = vec![Curve::Weibull(Weibull { shape, scale }); 2];
        let mean = gamma / 2f64.powf(1.0 / shape);
        let found = model.mean_time(&model.at_least(1), 1e-6).answers[0];
        assert_tight(found, [10.0 * mean, 30.0 * mean], 1e-6);
    }
}

//! Minorants against rationals. A search would hide one that is too high behind its inner end.

use std::sync::Arc;

use dashu_ratio::RBig;
use proptest::prelude::*;

use super::*;
use crate::model::{Homogeneous, Parameter, UnknownMatrix};
use crate::numeric::Enclosure;
use crate::numeric::testing::{exact, seeded};
use crate::query::{Accumulation, Law, Query, Reward, Side};
use crate::sets::{Parametric, Rows, Term, Time};
use crate::solve::posed;

const EFFORT: ExpansionEffort = ExpansionEffort { most_work: 1e10, negligible: 1e-14 };
const WHOLE: [[f64; 2]; 2] = [[0.25, 0.75]; 2];

/// State 0 moves to 1 with `a`, and state 1 back with `a b` or on to 2 with `b / 4`. State 2 goes back
/// to 0 with a half.
fn model(time: Time) -> Homogeneous {
    let mut terms = vec![
        (0, 1, Term::parameter(0)),
        (1, 0, Term::product(1.0, [0, 1])),
        (1, 2, Term::product(0.25, [1])),
        (2, 0, Term::constant(0.5)),
    ];
    if time == Time::Discrete {
        terms.extend([(0, 0, Term::constant(1.0)), (0, 0, Term::product(-1.0, [0]))]);
        terms.extend([(1, 1, Term::constant(1.0)), (1, 1, Term::product(-1.0, [0, 1]))]);
        terms.extend([(1, 1, Term::product(-0.25, [1])), (2, 2, Term::constant(0.5))]);
    }
    let parameters = WHOLE.map(|[low, high]| Parameter::new(low, high).unwrap());
    let terms = Parametric::new(time, Rows::new(3, terms).unwrap());
    Homogeneous::new(UnknownMatrix::parametric(terms, &parameters).unwrap())
}

/// A query from state 0, with its exact value as a function of `a` and `b`.
struct Case {
    time: Time,
    query: Query,
    horizon: f64,
    value: fn(&RBig, &RBig) -> RBig,
}

fn quarter(b: &RBig) -> RBig {
    b / RBig::from(4)
}

/// The mean time from 0 to 2, in either kind of time.
fn mean_time(a: &RBig, b: &RBig) -> RBig {
    (a + a * b + quarter(b)) / (a * quarter(b))
}

/// The long-run share of state 2, which takes 2 of each cycle.
fn share(a: &RBig, b: &RBig) -> RBig {
    RBig::from(2) / (mean_time(a, b) + RBig::from(2))
}

/// What five steps earn, at 1 for each in state 1 and -3 for each jump from 1 to 2.
fn five_steps(a: &RBig, b: &RBig) -> RBig {
    let (mut law, mut total) = ([RBig::ONE, RBig::ZERO, RBig::ZERO], RBig::ZERO);
    for _ in 0..5 {
        let flows = [&law[0] * a, &law[1] * a * b, &law[1] * quarter(b), &law[2] / RBig::from(2)];
        total += &law[1] - &flows[2] * RBig::from(3);
        law[0] += &flows[1] + &flows[3] - &flows[0];
        law[1] += &flows[0] - &flows[1] - &flows[2];
        law[2] += &flows[2] - &flows[3];
    }
    total
}

fn cases() -> Vec<Case> {
    let last = || vec![0.0, 0.0, 1.0];
    let clock = Accumulation::of(Reward::new(vec![1.0; 3])).until([false, false, true]);
    let mixed = Reward::new(vec![0.0, 1.0, 0.0]).with_transitions([(1, 2, -3.0)]);
    let query = Query::Accumulated(mixed.into());
    let mut cases = vec![Case { time: Time::Discrete, query, horizon: 5.0, value: five_steps }];
    for time in [Time::Discrete, Time::Continuous] {
        let case = |query, horizon, value| Case { time, query, horizon, value };
        cases.extend([
            case(
                Query::Accumulated(clock.clone()),
                f64::INFINITY,
                mean_time as fn(&RBig, &RBig) -> RBig,
            ),
            case(Query::TimeAverage(Reward::new(last())), f64::INFINITY, share),
            // What is left of the start by then is far below any float.
            case(Query::Expectation(last()), 1e7, share),
        ]);
    }
    cases
}

impl Case {
    fn minorant(&self, side: Side, chart: &Chart) -> Expanded<Minorant> {
        let (model, query) = (model(self.time), self.query.clone().into());
        let blueprint =
            posed(&model, &query).blueprint(side, self.horizon, &Law::state(0), &[0, 1]);
        blueprint.unwrap().minorant(chart, EFFORT, &mut 0.0)
    }

    /// By how much the value that `side` minimises is above the `minorant`, at a corner or a centre.
    fn excess(&self, side: Side, minorant: &Minorant, chart: &Chart, z: [f64; 2]) -> RBig {
        let at = |i: usize| {
            let [low, high] = chart.ranges()[i];
            exact(low.midpoint(high) + z[i] * (high - low) / 2.0)
        };
        let variables: Vec<f64> = chart.expanded().iter().map(|&i| z[i]).collect();
        (self.value)(&at(0), &at(1)) * exact(side.sign()) - value_at(minorant, &variables)
    }
}

fn value_at(minorant: &Minorant, point: &[f64]) -> RBig {
    let term = |(monomial, &coefficient): (usize, &f64)| {
        let powers = minorant.monomials.powers(monomial).iter();
        powers.fold(exact(coefficient), |all, power| {
            all * exact(point[power.variable]).pow(power.exponent as isize)
        })
    };
    minorant.coefficients.iter().enumerate().map(term).fold(RBig::ZERO, |sum, term| sum + term)
}

fn chart(ranges: [[f64; 2]; 2], expanded: &[usize], degree: usize) -> Chart {
    Chart::new(&ranges, expanded.to_vec(), Arc::new(Monomials::new(expanded.len(), degree)))
}

fn around_the_centre(radius: f64) -> [[f64; 2]; 2] {
    [[0.5 - radius, 0.5 + radius]; 2]
}

fn grid() -> impl Iterator<Item = [f64; 2]> {
    [-1.0, 0.0, 1.0].into_iter().flat_map(|a| [-1.0, 0.0, 1.0].map(|b| [a, b]))
}

#[test]
fn a_minorant_is_below_every_member_and_closes_in_at_the_order_after_its_degree() {
    for (case, side) in
        cases().iter().flat_map(|case| [Side::Lower, Side::Upper].map(|side| (case, side)))
    {
        for degree in [1, 2] {
            let [wide, narrow] = [1.0 / 128.0, 1.0 / 512.0].map(|radius| {
                let chart = chart(around_the_centre(radius), &[0, 1], degree);
                let minorant = case.minorant(side, &chart).ok().unwrap();
                let excesses: Vec<RBig> =
                    grid().map(|z| case.excess(side, &minorant, &chart, z)).collect();
                assert!(excesses.iter().all(|excess| *excess >= RBig::ZERO));
                excesses.into_iter().max().unwrap().to_f64().value()
            });
            let order = (wide / narrow).log(4.0);
            assert!(order > degree as f64 + 0.9, "{:?} {side:?} {degree} {order}", case.query);
        }
    }
}

#[test]
fn it_is_below_them_on_a_wide_box_with_a_free_unknown_and_where_only_rounding_is_left() {
    let charts = [
        chart(around_the_centre(1.0 / 16.0), &[0, 1], 3),
        chart(around_the_centre(1.0 / 16.0), &[1], 2),
        chart(around_the_centre(2_f64.powi(-40)), &[0, 1], 2),
    ];
    for case in cases().iter().filter(|case| case.horizon != 1e7) {
        for (chart, side) in
            charts.iter().flat_map(|chart| [Side::Lower, Side::Upper].map(|side| (chart, side)))
        {
            let minorant = case.minorant(side, chart).ok().unwrap();
            assert!(grid().all(|z| case.excess(side, &minorant, chart, z) >= RBig::ZERO));
        }
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_least_value_of_a_polynomial_is_enclosed(
        coefficients in prop::collection::vec(-1.0..1.0, 15),
        most_work in prop::sample::select(vec![0.0, 2e3, 1e9]),
    ) {
        let minorant = Minorant::new(coefficients, &chart(WHOLE, &[0, 1], 4)).ok().unwrap();
        let effort = LeastEffort {
            enough: f64::INFINITY,
            precision: 1e-9,
            part_of_shortfall: 0.0,
            most_work,
            most_work_in_vain: most_work,
        };
        let least = minorant.least(effort);
        let steps = || (-4..=4).map(|i| f64::from(i) / 4.0);
        let points = steps().flat_map(|a| steps().map(move |b| vec![a, b]));
        for point in points.chain([least.point.clone()]) {
            prop_assert!(exact(least.bound) <= value_at(&minorant, &point));
        }
        let found = value_at(&minorant, &least.point).to_f64().value();
        prop_assert!(most_work < 1e9 || found - least.bound < 2e-9);
    }

    #[test]
    fn a_branch_of_a_diagram_holds_the_mixture(z in prop::array::uniform2(-1.0..1.0_f64), degree in 1..4_usize) {
        let chart = chart(WHOLE, &[0, 1], degree);
        let product = |unknowns: &[usize]| {
            let addend = Addend { coefficient: Enclosure::point(1.0), unknowns: unknowns.into() };
            EnclosedPolynomial::sum_of(&[addend], &chart).ok().unwrap()
        };
        let mixed = product(&[0]).branch(&product(&[0, 1]), &product(&[1]), 0.0, &chart);
        let [a, b] = z.map(|z| exact(0.5) + exact(0.25) * exact(z));
        let value = &a * &a * &b + (RBig::ONE - &a) * &b;
        for side in [Side::Lower, Side::Upper] {
            let below = value_at(&mixed.minorant(side, &chart).ok().unwrap(), &z);
            prop_assert!(below <= &value * exact(side.sign()));
        }
    }
}

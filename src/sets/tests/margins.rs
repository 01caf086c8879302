//! Inputs on which one error term is all that keeps a result on its side.

use std::sync::Arc;

use dashu_ratio::RBig;

use super::cases::{Case, first_row, of_intervals};
use super::contracts::{check_first_row, check_least_row, lanes};
use super::oracles::{self, dot, widened};
use crate::error::ErrorKind;
use crate::numeric::UNIT_ROUNDOFF;
use crate::numeric::testing::{exact, size};
use crate::sets::estimate::least_of;
use crate::sets::{
    ANYWHERE, Ball, Constraint, Estimate, Hulls, Intervals, Parametric, Polytopes, RowSet, Rows,
    Term, Time, Wanted, Zeros, lumped, minimise_knapsack,
};

fn encloses(estimate: Estimate, truth: &RBig) -> bool {
    size(&(exact(estimate.value) - truth)) <= exact(estimate.error)
}

#[test]
fn an_error_below_the_last_bit_still_moves_a_bound() {
    let estimate = Estimate { value: 1.0, error: 1e-30 };
    assert!(estimate.outer_end(-1.0) < 1.0 && estimate.outer_end(1.0) > 1.0);
}

/// State 0 leaves for 1 and 2 at the rate 1. Its estimates have no rounding to spare.
struct Exactly;

impl RowSet for Exactly {
    fn time(&self) -> Time {
        Time::Continuous
    }

    fn states(&self) -> usize {
        3
    }

    fn targets(&self, _state: usize) -> &[u32] {
        &[1, 2]
    }

    fn minimise(&self, _state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        row.fill(1.0);
        let value = costs[0] + costs[1];
        assert_eq!(exact(value), exact(costs[0]) + exact(costs[1]));
        Estimate { value, error: 0.0 }
    }
}

#[test]
fn the_default_kernel_covers_the_rounding_of_its_costs() {
    let case = Case { set: Arc::new(Exactly), least: Box::new(|_, costs| &costs[1] + &costs[2]) };
    check_first_row(&case, &lanes([&[1e-20, 1.0, -1.0]; 4]));
}

#[test]
fn a_pivot_that_is_wrong_by_rounding_still_gives_a_bound() {
    // The hinted pivot can take all but 16 roundings of the mass, and the rest costs fifty times
    // more.
    let almost_half = 0.5 - 16.0 * UNIT_ROUNDOFF;
    let ends = first_row(&[[0.1, almost_half], [0.1, 0.5], [0.0, 0.5]]);
    let case = of_intervals(Intervals::new(Time::Discrete, ends).unwrap());
    check_first_row(&case, &lanes([&[1.0, 1.0, 50.0]; 4]));
}

#[test]
fn a_gap_that_underflows_is_not_taken_for_none() {
    let intervals = [[1.0, 1.0], [0.0, 1.0]];
    let costs = [0.0, -1e-310];
    let found = minimise_knapsack(&intervals, [1.0; 2], &costs, &mut [0.0; 2], Wanted::Row);
    let truth = oracles::knapsack(&intervals.map(widened), [1.0; 2], &costs.map(exact));
    assert!(truth < RBig::ZERO && encloses(found, &truth));
}

#[test]
fn what_a_constraint_leaves_over_covers_the_widening() {
    // The first rate is at least 1 less the second, which is at most 0.95.
    let base = Intervals::new(Time::Continuous, first_row(&[[0.0; 2], [0.0, 1.0], [0.0, 0.95]]));
    let constraint = Constraint { state: 0, weights: vec![(1, -1.0), (2, -1.0)], bound: -1.0 };
    let set = Polytopes::new(base.unwrap(), &[constraint]).unwrap();
    let [_, weight] = widened([1.0; 2]);
    let [_, high] = widened([0.95; 2]);
    let found = set.minimise_for(Wanted::Value, 0, &[1.0, 0.0], &mut [0.0; 2]);
    assert!(encloses(found, &(RBig::ONE / weight - high)));
}

#[test]
fn adding_many_small_hulls_to_a_large_rate_covers_each_rounding() {
    const HULLS: u32 = 200;
    // The two rates of a hull add three quarters of the last bit of 1, so each sum rounds up.
    let small = 0.75 * UNIT_ROUNDOFF;
    let shared = (0..HULLS).flat_map(|p| [1, 2].map(|y| (0, y, Term::parameter(p))));
    let terms = Rows::new(3, shared.chain([(0, 1, Term::constant(1.0))])).unwrap();
    let set = Parametric::new(Time::Continuous, terms).set(&[[0.0, small]; HULLS as usize]);
    let least = move |_, costs: &[RBig]| {
        let each = (exact(small) * (&costs[1] + &costs[2])).min(RBig::ZERO);
        &costs[1] + each * RBig::from(HULLS)
    };
    let case = Case { set: Arc::new(set.unwrap()), least: Box::new(least) };
    let function = [0.0, -1.0, -1.0];
    check_first_row(&case, &lanes([&function; 4]));
    check_least_row(&case, 0, &function, &[0.0, -1.0, 0.0]);
}

#[test]
fn a_hull_of_huge_rates_is_bounded_at_subnormal_values() {
    let rates = [0.0, 1e90, 3e89];
    let set = Hulls::new(Time::Continuous, vec![first_row(&rates)]).unwrap();
    let case = Case { set: Arc::new(set), least: Box::new(move |_, costs| dot(&rates, costs)) };
    check_first_row(&case, &lanes([&[0.0, 3e-311, -1e-310]; 4]));
}

#[test]
fn probabilities_that_miss_their_total_are_bounded_as_if_rescaled() {
    let almost_one = 1.0 - 5e-13;
    let terms = [
        (0, 0, Term::constant(almost_one)),
        (0, 0, Term::product(-1.0, [0])),
        (0, 1, Term::parameter(0)),
    ];
    let set = Parametric::new(Time::Discrete, Rows::new(2, terms).unwrap()).set(&[[0.25, 0.5]]);
    let least = move |_, costs: &[RBig]| {
        let value = |p: f64| dot(&[almost_one - p, p], costs) / exact(almost_one);
        value(0.25).min(value(0.5))
    };
    let case = Case { set: Arc::new(set.unwrap()), least: Box::new(least) };
    let values = lanes([&[1.0, 1.0], &[0.0, 1.0], &[-1.0, 0.5], &[3.0, -1.0]]);
    check_first_row(&case, &values);
    check_least_row(&case, 0, &[0.0, 1.0], &[1.0, 1.0]);
}

#[test]
fn a_thin_set_holds_every_matrix_within_its_roundings() {
    const ROUNDINGS: usize = 11;
    let off = exact(ROUNDINGS as f64 * UNIT_ROUNDOFF);
    let entries = [0.1, 1.0, 1.999_999_9, 3e-200];
    let thin = Intervals::around(Time::Continuous, first_row(&entries), ROUNDINGS);
    for (&entry, &[low, high]) in entries.iter().zip(thin.rows.row(0).1) {
        assert!(exact(low) <= exact(entry) * (RBig::ONE - &off));
        assert!(exact(high) >= exact(entry) / (RBig::ONE - &off));
    }
}

#[test]
fn an_infinite_cost_is_avoided_unless_every_row_meets_it() {
    let least = |ends: &[[f64; 2]]| {
        let set = Intervals::new(Time::Discrete, first_row(ends)).unwrap();
        set.minimise(0, &[1.0, 2.0, f64::INFINITY], &mut [0.0; 3])
    };
    // As floats 0.7 and 0.3 fall short of 1, but as widened they don't.
    assert!(least(&[[0.0, 0.7], [0.0, 0.3], [0.0, 1.0]]).enclosure().contains(1.3));
    assert_eq!(least(&[[0.0, 0.7], [0.0, 0.29], [0.0, 1.0]]).value, f64::INFINITY);
}

#[test]
fn low_ends_that_are_meant_to_sum_to_one_close_the_optional_entries() {
    let reached = |second: f64| {
        let ends = first_row(&[[0.7, 0.8], [second, 0.4], [0.0, 0.1]]);
        let mut reached = [false; 3];
        assert!(Intervals::new(Time::Discrete, ends).unwrap().support(0, &[true; 3], &mut reached));
        reached
    };
    assert_eq!(reached(0.3), [true, true, false]);
    assert_eq!(reached(0.299_999_999_999_999), [true; 3]);
}

#[test]
fn a_computed_mass_that_underflows_is_enclosed() {
    let least_float = f64::from_bits(1);
    let holds = |set: Intervals, [least, most]: [RBig; 2]| {
        let ends = set.rows.iter(0).find(|&(y, _)| y == 1);
        let (_, [low, high]) = ends.expect("the transition is kept");
        assert!(0.0 <= low && exact(low) <= least && most <= exact(high));
    };
    for tiny in [1.0, 3.0, 1001.0].map(|count| count * least_float) {
        let times = |factors: [f64; 2]| factors.map(|factor| exact(tiny) * exact(factor));
        let rates = || first_row(&[0.0, tiny]);
        let centre = first_row(&[1.0, tiny]);
        holds(Intervals::contamination(centre, &[0.75; 2]).unwrap(), times([0.25; 2]));
        holds(Intervals::estimated_rates(rates(), &[4.0; 2], 1.0).unwrap(), times([0.25; 2]));
        let within = Intervals::within_fraction(Time::Continuous, rates(), 0.125);
        holds(within.unwrap(), times([0.875, 1.125]));
        let off = [1.0 - 2.0 * UNIT_ROUNDOFF, 1.0 + 2.0 * UNIT_ROUNDOFF];
        holds(Intervals::around(Time::Continuous, rates(), 2), times(off));
    }
}

#[test]
fn a_sum_that_overflows_is_not_taken_for_infinite() {
    let rates = [0.0, 1e100, 1e100, 1e100];
    let intervals = Intervals::precise(Time::Continuous, first_row(&rates)).unwrap();
    let found = intervals.minimise(0, &[2e208, -1.5e208, -1.5e208], &mut [0.0; 3]);
    assert!(found.enclosure().contains(-1e308));

    // Each of four hulls has a finite value, but their sum overflows.
    let terms = (0..8).map(|y| (0, y + 1, Term::parameter(y as u32 / 2)));
    let hulls = Parametric::new(Time::Continuous, Rows::new(9, terms).unwrap());
    let hulls = hulls.set(&[[0.0, 1e99]; 4]).unwrap();
    let costs = [-7e208; 8];
    let found = hulls.minimise(0, &costs, &mut [0.0; 8]);
    assert!(found.enclosure().high > -f64::MAX);
}

#[test]
fn a_constraint_with_weights_of_very_different_sizes_keeps_its_transition() {
    // The first rate is at most 1e-350 times the second.
    let constraint = [Constraint { state: 0, weights: vec![(1, 1e100), (2, -1e-250)], bound: 0.0 }];
    for second in [1e100, 1.0] {
        let ends = first_row(&[[0.0; 2], [0.0, 1.0], [0.0, second]]);
        let set = Polytopes::new(Intervals::new(Time::Continuous, ends).unwrap(), &constraint);
        let mut row = [0.0; 2];
        let found = set.unwrap().minimise(0, &[-1.0, 0.0], &mut row);
        assert!(row[0] > 0.0);
        assert!(encloses(found, &(exact(-1e-250) * exact(second) / exact(1e100))));
    }
}

#[test]
fn a_constraint_on_a_row_whose_mass_may_go_anywhere_is_refused() {
    // Sending a half to 2 meets the constraint, so state 1 needs no mass.
    let ends = [(0, 0, [0.0, 1.0]), (0, 1, [0.0, 0.5]), (0, ANYWHERE, [0.0, 0.5])];
    let base = Intervals::new(Time::Discrete, Rows::new(3, ends).unwrap()).unwrap();
    let constraint = Constraint { state: 0, weights: vec![(1, -1.0), (2, -1.0)], bound: -0.3 };
    let error = Polytopes::new(base, &[constraint]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

#[test]
fn a_dense_ball_keeps_the_small_repeats_of_an_entry() {
    const STATES: usize = 16;
    const REPEATS: usize = 1000;
    let repeats = std::iter::repeat_n((0, 1, 1e-16), REPEATS);
    let centre = Rows::new(STATES, [(0, 1, 1.0)].into_iter().chain(repeats)).unwrap();
    let ball = Ball::new(Time::Continuous, centre, &[0.0; STATES], Zeros::Keep);
    let found = ball.unwrap().minimise(0, &[1.0; STATES], &mut [0.0; STATES]);
    assert!(encloses(found, &(RBig::ONE + exact(1e-16) * RBig::from(REPEATS))));
}

#[test]
fn a_set_that_is_lumped_many_times_keeps_the_digits_of_its_rows() {
    const SMALL_RATES: usize = 12;
    // Each lumping merges the last state into state 1, whose rate hides any one small rate.
    let small = 0.99 * UNIT_ROUNDOFF;
    let rates = [&[0.0, 1.0][..], &[small; SMALL_RATES]].concat();
    let set = Intervals::precise(Time::Continuous, first_row(&rates)).unwrap();
    let mut set: Arc<dyn RowSet> = Arc::new(Polytopes::new(set, &[]).unwrap());
    while set.states() > 2 {
        let block_of: Vec<usize> = (0..set.states() - 1).chain([1]).collect();
        set = lumped(&set, &block_of).unwrap();
    }
    let mut row = [0.0];
    set.minimise(0, &[1.0], &mut row);
    let truth = RBig::ONE + exact(small) * RBig::from(SMALL_RATES);
    assert!(size(&(exact(row[0]) - truth)) <= exact(8.0 * UNIT_ROUNDOFF));
}

#[test]
fn the_least_of_estimates_without_spare_roundings_holds_each_low_end() {
    let candidates = [0.0, 1e-20].map(|error| (Estimate { value: 1.0, error }, ()));
    let (least, ()) = least_of(candidates.into_iter());
    assert!(encloses(least, &(RBig::ONE - exact(1e-20))));
}

#[test]
fn the_error_of_a_small_hull_is_not_lost_beside_that_of_the_base() {
    let terms = [1, 2].map(|y| (0, y, Term::constant(1.0)));
    let terms = terms.into_iter().chain([1, 3].map(|y| (0, y, Term::parameter(0))));
    let set = Parametric::new(Time::Continuous, Rows::new(4, terms).unwrap());
    let costs = [-1.0, 1.0, 0.0];
    let found = set.set(&[[0.0, 1e-20]]).unwrap().minimise(0, &costs, &mut [0.0; 3]);
    let [base, hull] =
        [[1.0, 1.0, 0.0], [1e-20, 0.0, 1e-20]].map(|row| Estimate::dot(&row, &costs));
    assert!(exact(found.error) >= exact(base.error) + exact(hull.error));
}

#[test]
fn the_gap_of_a_very_long_row_never_joins_the_error() {
    let given = Estimate { value: 1.0, error: 1.0 };
    assert_eq!(Wanted::Value.with_gap(given, 0.5, 1 << 21).map(|found| found.error), Some(1.5));
    assert_eq!(Wanted::Value.with_gap(given, 0.5, (1 << 21) + 1), None);
}

#[test]
fn what_the_total_of_a_constrained_row_leaves_over_covers_the_widening() {
    // The first remainder takes a gap, and the second is small enough to need the widened polytope.
    for high in [0.95, 1.0 - 1e-9] {
        let base = Intervals::new(Time::Discrete, first_row(&[[0.0, 1.0], [0.0, high]]));
        let loose = Constraint { state: 0, weights: vec![(1, 1.0)], bound: 2.0 };
        let set = Polytopes::new(base.unwrap(), &[loose]).unwrap();
        let [_, high] = widened([high; 2]);
        let found = set.minimise_for(Wanted::Value, 0, &[1.0, 0.0], &mut [0.0; 2]);
        assert!(encloses(found, &(RBig::ONE - high)));
    }
}

#[test]
fn a_radius_that_halving_would_round_to_zero_still_moves_mass() {
    let radius = f64::from_bits(1);
    let ball = Ball::new(Time::Discrete, first_row(&[1.0, 0.0]), &[radius; 2], Zeros::MayGrow);
    let found = ball.unwrap().minimise(0, &[0.0, -1e200], &mut [0.0; 2]);
    assert!(exact(found.enclosure().low) <= exact(radius) * exact(-0.5e200));
}

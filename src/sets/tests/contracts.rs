//! The contracts of Lemma "Least row" and Lemma "Kernel", for every kind of set.

use std::ops::Range;

use dashu_ratio::RBig;

use super::cases::{self, Case, FEW};
use super::oracles::dot;
use super::random::Random;
use crate::numeric::testing::{exact, size};
use crate::numeric::{Lanes, UNDERFLOW, UNIT_ROUNDOFF};
use crate::sets::{Hints, OperatorInput, Request, Time, Wanted};

/// A bound is tight if it is within this fraction of the least row's terms, or a few underflow
/// terms.
const TIGHT: f64 = 1e-10;

/// One entry for each state, and then the least of them.
pub fn lanes(functions: [&[f64]; Lanes::COUNT]) -> Vec<Lanes> {
    let mut values: Vec<Lanes> =
        (0..functions[0].len()).map(|x| Lanes(functions.map(|function| function[x]))).collect();
    values.push(values.iter().copied().reduce(Lanes::min).unwrap());
    values
}

fn assert_tight(distance: &RBig, row: &[f64], costs: &[f64]) {
    let magnitude: f64 = row.iter().zip(costs).map(|(mass, cost)| mass * cost.abs()).sum();
    let allowed = TIGHT * magnitude + 300.0 * UNDERFLOW;
    assert!(
        *distance <= exact(allowed),
        "loose by {:e}: {row:?} {costs:?}",
        distance.to_f64().value()
    );
}

/// Requests for bounds from both sides in every lane.
fn requests(hints: &Hints) -> [Request<'_>; 2] {
    [Lanes::OUTWARD, Lanes::OUTWARD * -1.0].map(|outward| Request {
        outward,
        lanes: Lanes::COUNT,
        hints,
        first_hint: 0,
    })
}

/// Checks the bounds of state 0, without hints.
pub fn check_first_row(case: &Case, values: &[Lanes]) {
    check_kernel(case, values, 0..1, &Hints::new(case.set.hinted_rows()));
}

/// Checks the bounds of some `states`, from both sides in every lane. The first side meets the
/// hints as they were given, and the second as the first left them.
pub fn check_kernel(case: &Case, values: &[Lanes], states: Range<usize>, hints: &Hints) {
    let Case { set, least } = case;
    let first = states.start;
    let inputs = requests(hints).map(|request| OperatorInput::new(set.time(), values, request));
    let bounds = inputs.each_ref().map(|input| {
        let mut out = vec![Lanes::splat(f64::NAN); states.len()];
        set.apply_block(input, first, &mut out);
        out
    });
    for x in states {
        for lane in 0..Lanes::COUNT {
            let centre = inputs[0].centre(x)[lane];
            let costs: Vec<RBig> = values.iter().map(|v| exact(v[lane]) - exact(centre)).collect();
            let truth = least(x, &costs);
            let costs: Vec<f64> =
                set.targets(x).iter().map(|&y| values[y as usize][lane] - centre).collect();
            let mut row = vec![0.0; costs.len()];
            set.minimise(x, &costs, &mut row);
            for (input, bounds) in inputs.iter().zip(&bounds) {
                let bound = bounds[x - first][lane];
                let margin = (exact(bound) - &truth) * exact(input.request.outward[lane]);
                assert!(margin >= RBig::ZERO, "{bound:e} is no bound: {row:?} {costs:?}");
                assert_tight(&margin, &row, &costs);
            }
        }
    }
}

/// Checks the estimate and the row of state `x` for the costs `function`. The row is tested as a
/// member by `probe`: no member has a lower value there than the least.
pub fn check_least_row(Case { set, least }: &Case, x: usize, function: &[f64], probe: &[f64]) {
    let by_state = |function: &[f64]| {
        let mut costs = function.to_vec();
        if set.time() == Time::Continuous {
            costs[x] = 0.0;
        }
        costs.push(costs.iter().copied().fold(f64::INFINITY, f64::min));
        costs
    };
    let by_entry =
        |costs: &[f64]| -> Vec<f64> { set.targets(x).iter().map(|&y| costs[y as usize]).collect() };
    let rational = |costs: &[f64]| -> Vec<RBig> { costs.iter().copied().map(exact).collect() };
    let [costs, probe] = [function, probe].map(by_state);
    let [truth, least_probe] = [&costs, &probe].map(|costs| least(x, &rational(costs)));
    let [costs, probe] = [&costs, &probe].map(|costs| by_entry(costs));
    let probe_sizes: Vec<RBig> = rational(&probe).iter().map(size).collect();
    for wanted in [Wanted::Row, Wanted::Value] {
        let mut row = vec![f64::NAN; costs.len()];
        let found = set.minimise_for(wanted, x, &costs, &mut row);
        for value in [&truth, &dot(&row, &rational(&costs))] {
            let miss = size(&(value - exact(found.value)));
            assert!(miss <= exact(found.error), "{found:?} misses: {row:?} {costs:?}");
        }
        assert_tight(&exact(found.error), &row, &costs);

        // A subnormal entry has the rounding of the least normal number.
        let sizes: Vec<f64> = row.iter().map(|mass| mass.max(f64::MIN_POSITIVE)).collect();
        let rounding = dot(&sizes, &probe_sizes) * exact(8.0 * UNIT_ROUNDOFF);
        assert!(dot(&row, &rational(&probe)) + rounding >= least_probe, "{row:?} is no member");
    }
}

/// Checks the bounds of state `x` for two runs of given costs: the `functions`, and their negatives.
fn check_least_in_lanes(
    Case { set, least }: &Case,
    x: usize,
    functions: &[Vec<f64>; Lanes::COUNT],
    request: Request,
) {
    let targets = set.targets(x);
    let runs = [1.0, -1.0].map(|sign| {
        let is_free = |y: usize| y == x && set.time() == Time::Continuous;
        let cost = |(y, value): (usize, &f64)| if is_free(y) { 0.0 } else { sign * value };
        let costs: [Vec<f64>; Lanes::COUNT] =
            functions.each_ref().map(|function| function.iter().enumerate().map(cost).collect());
        lanes(costs.each_ref().map(|costs| &costs[..]))
    });
    let given: Vec<Lanes> =
        runs.iter().flat_map(|run| targets.iter().map(|&y| run[y as usize])).collect();
    let mut bounds = [Lanes::splat(f64::NAN); 2];
    set.least_in_lanes(x, &given, &mut bounds, request);
    for (run, bounds) in runs.iter().zip(bounds) {
        for lane in 0..Lanes::COUNT {
            let truth = least(x, &run.iter().map(|cost| exact(cost[lane])).collect::<Vec<_>>());
            let costs: Vec<f64> = targets.iter().map(|&y| run[y as usize][lane]).collect();
            let mut row = vec![0.0; costs.len()];
            set.minimise(x, &costs, &mut row);
            let margin = (exact(bounds[lane]) - truth) * exact(request.outward[lane]);
            assert!(margin >= RBig::ZERO, "{:e} is no bound: {row:?} {costs:?}", bounds[lane]);
            assert_tight(&margin, &row, &costs);
        }
    }
}

/// Checks both contracts on a few states of `count` random sets.
fn check(count: u8, make: impl Fn(&mut Random) -> Case) {
    for seed in 0..count {
        let random = &mut Random::new(seed);
        let case = make(random);
        let states = case.set.states();
        let hints = Hints::new(case.set.hinted_rows());
        let checked = states.min(FEW) - 1;
        let first = random.below(states - checked + 1);
        // The hints are fresh for the first values, and stale for the second.
        for request in requests(&hints) {
            let functions = [(); Lanes::COUNT].map(|()| random.function(states));
            check_kernel(
                &case,
                &lanes(functions.each_ref().map(|f| &f[..])),
                first..first + checked,
                &hints,
            );
            check_least_in_lanes(&case, first, &functions, request);
            for pair in functions.windows(2) {
                check_least_row(&case, random.below(states), &pair[0], &pair[1]);
            }
        }
    }
}

fn check_both_times(count: u8, make: impl Fn(&mut Random, Time) -> Case) {
    for time in [Time::Continuous, Time::Discrete] {
        check(count, |random| make(random, time));
    }
}

#[test]
fn intervals_give_tight_bounds_and_least_rows() {
    check_both_times(12, cases::intervals);
    check(8, cases::exit_rates);
}

#[test]
fn sets_with_mass_that_goes_anywhere_give_tight_bounds_and_least_rows() {
    check(5, cases::contamination);
    check_both_times(3, cases::estimated);
}

#[test]
fn sparse_balls_give_tight_bounds_and_least_rows() {
    check_both_times(10, |random, time| cases::ball(random, time, FEW));
}

#[test]
fn dense_balls_give_tight_bounds_and_least_rows() {
    check_both_times(10, |random, time| {
        let states = 16 + random.below(8);
        cases::ball(random, time, states)
    });
}

#[test]
fn rows_too_long_to_try_every_pivot_give_tight_bounds() {
    const LONG: usize = 40;
    check_both_times(4, |random, time| cases::ball(random, time, LONG));
    check(3, |random| cases::intervals_among(random, Time::Discrete, LONG));
}

/// The rows checked have the lowest values, so in continuous time too their walks are long.
#[test]
fn dense_balls_with_long_walks_give_tight_bounds() {
    const STATES: usize = 203;
    const CHECKED: usize = 12;
    for time in [Time::Continuous, Time::Discrete] {
        let random = &mut Random::new(0);
        let case = cases::ball(random, time, STATES);
        let functions = [1.0, 0.3, 1e30, 1e-300].map(|scale| {
            let value = |x| scale * if x < CHECKED { random.unit() } else { 1.0 + random.unit() };
            (0..STATES).map(value).collect::<Vec<_>>()
        });
        let values = lanes(functions.each_ref().map(|f| &f[..]));
        check_kernel(&case, &values, 0..CHECKED, &Hints::new(case.set.hinted_rows()));
    }
}

#[test]
fn hulls_give_tight_bounds_and_least_rows() {
    check_both_times(6, cases::hulls);
    check(6, cases::parametric);
}

#[test]
fn polytopes_give_tight_bounds_and_least_rows() {
    check_both_times(3, cases::polytopes);
}

#[test]
fn lumped_sets_give_tight_bounds_and_least_rows() {
    check_both_times(3, |random, time| cases::lumped(cases::intervals(random, time)));
    check_both_times(3, |random, time| cases::lumped(cases::hulls(random, time)));
    check_both_times(3, |random, time| cases::lumped(cases::ball(random, time, FEW)));
    check(3, |random| cases::lumped(cases::exit_rates(random)));
}

#[test]
fn restricted_sets_give_tight_bounds_and_least_rows() {
    let kinds: [fn(&mut Random, Time) -> Case; 5] = [
        cases::intervals,
        cases::hulls,
        cases::polytopes,
        |random, time| cases::closed(|| cases::ball(random, time, FEW)),
        |random, time| cases::lumped(cases::intervals(random, time)),
    ];
    let restricted = |random: &mut Random, make: &dyn Fn(&mut Random) -> Case| {
        let whole = make(random);
        cases::restricted(random, whole)
    };
    for make in kinds {
        check_both_times(4, |random, time| restricted(random, &|random| make(random, time)));
    }
    for make in [cases::exit_rates, cases::parametric] {
        check(4, |random| restricted(random, &make));
    }
}

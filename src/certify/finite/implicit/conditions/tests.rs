use dashu_ratio::RBig;

use super::*;
use crate::certify::finite::testing::{SIDES, exact_sum, roundings};
use crate::certify::residual::Residual;
use crate::model::{JumpRewards, Model};
use crate::numeric::UNIT_ROUNDOFF;
use crate::numeric::testing::{exact, size};
use crate::sets::tests::cases::{self, Case, FEW};
use crate::sets::tests::random::Random;
use crate::sets::{ANYWHERE, Intervals, Rows, Time};

/// A miss is tight if it is within this fraction of the largest that its terms could be.
const TIGHT: f64 = 1e-9;

/// All that the conditions of one step depend on.
struct Trial {
    case: Case,
    side: Side,
    rewards: Vec<f64>,
    jumps: Vec<(usize, usize, f64)>,
    stopped: Vec<bool>,
    discount: f64,
    polynomial: Polynomial,
    lines: Option<Vec<ErrorLine>>,
    length: f64,
    /// The values at which the frozen rows are best.
    frozen_at: Vec<f64>,
}

fn constant(values: &[f64]) -> Polynomial {
    Polynomial::new(1, values.iter().copied().map(Lanes::splat).collect(), None).unwrap()
}

fn line(first: f64, last: f64) -> ErrorLine {
    ErrorLine { first: first.into(), last: last.into() }
}

impl Trial {
    /// Constant `values` under the `rates` of state 0, with no other term.
    fn plain(rates: &[(usize, [f64; 2])], values: &[f64]) -> Self {
        let states = values.len();
        let rows = Rows::new(states, rates.iter().map(|&(y, ends)| (0, y, ends))).unwrap();
        Self {
            case: cases::of_intervals(Intervals::new(Time::Continuous, rows).unwrap()),
            side: Side::Lower,
            rewards: vec![0.0; states],
            jumps: Vec::new(),
            stopped: vec![false; states],
            discount: 0.0,
            polynomial: constant(values),
            lines: None,
            length: 1.0,
            frozen_at: values.to_vec(),
        }
    }

    /// Each kind of term is often absent, so that its margin hides no other.
    fn random(random: &mut Random, case: Case) -> Self {
        let states = case.set.states();
        let sometimes = |random: &mut Random| {
            let factor = random.pick(&[0.0, 1.0]);
            random.function(states).iter().map(|value| factor * value).collect::<Vec<_>>()
        };
        // A large common part leaves the differences in the last bits, and in the tails.
        let common = random.pick(&[0.0, 0.0, 1.0, 1e20]);
        let groups = 1 + random.below(MOST_GROUPS);
        let movement = random.pick(&[0.0, 1e-15, 1.0]);
        let mut heads = Vec::new();
        for own in random.function(states) {
            let mut point = |()| common + own * (1.0 + movement * random.unit());
            heads.extend((0..groups).map(|_| Lanes([(); Lanes::COUNT].map(&mut point))));
        }
        let tail_size = random.pick(&[None, Some(1e-16), Some(1.0)]);
        let tails = tail_size.map(|size| {
            let mut tail = |head: f64| head * size * (random.unit() - 0.5);
            heads.iter().map(|heads| Lanes(heads.0.map(&mut tail))).collect()
        });

        let common = random.pick(&[0.0, 0.0, 0.7]);
        let end = |own: f64| DoubleDouble::sum(common, own.abs());
        let ends = sometimes(random).into_iter().zip(sometimes(random));
        let lines = ends.map(|(first, last)| ErrorLine { first: end(first), last: end(last) });
        let amounts = sometimes(random);
        let pairs = (0..states).flat_map(|x| (0..states).map(move |y| (x, y)));
        Self {
            case,
            side: random.pick(SIDES),
            rewards: sometimes(random),
            jumps: pairs.map(|(x, y)| (x, y, amounts[(x + 2 * y) % states])).collect(),
            stopped: (0..states).map(|_| random.below(8) == 0).collect(),
            discount: random.pick(&[0.0, 0.0, 0.3, 1e20]),
            polynomial: Polynomial::new(groups, heads, tails).unwrap(),
            lines: (random.below(4) > 0).then(|| lines.collect()),
            length: random.pick(&[0.3, 7.0, 1e-20, 1e40]),
            frozen_at: random.function(states),
        }
    }

    /// The control points of `w + factor z`, by point and then by state.
    fn exact_points(&self, factor: i8) -> Vec<Vec<RBig>> {
        let degree = self.polynomial.degree();
        let point = |j: usize, x: usize| {
            let line = self.lines.as_ref().map_or(ErrorLine::default(), |lines| lines[x]);
            let [first, last] = [line.first, line.last].map(exact_sum);
            let error = &first + (last - &first) * RBig::from(j) / RBig::from(degree);
            exact_sum(self.polynomial.point(j, x)) + RBig::from(factor) * error
        };
        (0..=degree).map(|j| (0..self.stopped.len()).map(|x| point(j, x)).collect()).collect()
    }

    /// At control point `j` of state `x`: the slope less the drift's terms other than flows, and
    /// the cost of each jump.
    fn exact_terms(&self, points: &[Vec<RBig>], j: usize, x: usize) -> (RBig, Vec<RBig>) {
        let degree = points.len() - 1;
        let rise = RBig::from(j) * (&points[j][x] - &points[j.saturating_sub(1)][x])
            + RBig::from(degree - j) * (&points[degree.min(j + 1)][x] - &points[j][x]);
        let earned = |reward: f64| exact(self.side.sign() * reward);
        let excess = rise / exact(self.length) + exact(self.discount) * &points[j][x]
            - earned(self.rewards[x]);
        let mut costs: Vec<RBig> = points[j].iter().map(|value| value - &points[j][x]).collect();
        for &(_, y, reward) in self.jumps.iter().filter(|jump| jump.0 == x && jump.1 != x) {
            costs[y] += earned(reward);
        }
        costs.push(costs.iter().min().unwrap().clone());
        (excess, costs)
    }

    /// No less than any term of a condition, given the `exit_rate`.
    fn largest_term(&self, exit_rate: f64) -> f64 {
        let points = self.exact_points(1).into_iter().chain(self.exact_points(-1)).flatten();
        let jumps = self.jumps.iter().map(|jump| jump.2);
        let values = points.map(|point| point.to_f64().value()).chain(jumps);
        let largest = values.chain(self.rewards.iter().copied()).map(f64::abs).fold(0.0, f64::max);
        let rates = 1.0 + exit_rate + self.discount + self.polynomial.degree() as f64 / self.length;
        (largest + UNDERFLOW) * rates
    }

    fn with_conditions(&self, job: impl FnOnce(&Conditions)) {
        let model = Model::new(self.case.set.clone()).unwrap();
        let jump_rewards = JumpRewards::new(model.states, &[], &self.jumps).unwrap();
        let dynamics = Dynamics {
            rewards: Some(&self.rewards),
            jump_rewards: Some(&jump_rewards),
            stopped: Some(&self.stopped),
            discount: self.discount,
            ..Dynamics::plain(&model)
        };
        let values: Vec<DoubleDouble> = self.frozen_at.iter().map(|&value| value.into()).collect();
        let mut frozen = RowPolicy::new(&model);
        Residual::new(&dynamics, self.side, &values).adopt_least_rows(&mut frozen, 0..model.states);
        let (lines, length) = (self.lines.as_deref(), self.length);
        let hints = Hints::new(dynamics.model.set.hinted_rows());
        job(&Conditions::new(
            &dynamics,
            self.side,
            &frozen,
            &hints,
            &self.polynomial,
            lines,
            length,
        ));
    }

    /// Checks that the misses of the first few states cover the exact ones, and are tight.
    fn check(&self) {
        let [lowered, raised] = [-1, 1].map(|factor| self.exact_points(factor));
        self.with_conditions(|conditions| {
            let largest = self.largest_term(conditions.dynamics.model.largest_exit_rate());
            let mut room = RowRoom::default();
            for x in 0..self.stopped.len().min(FEW) {
                let misses = conditions.of(x, &mut room).misses;
                for j in 0..lowered.len() {
                    let (mut below, costs) = self.exact_terms(&lowered, j, x);
                    if !self.stopped[x] {
                        below -= (self.case.least)(x, &costs);
                    }
                    let (excess, costs) = self.exact_terms(&raised, j, x);
                    // The frozen row may be some roundings from a member of the set.
                    let above = conditions.frozen.row(x).fold(-excess, |sum, (y, mass)| {
                        sum + exact(mass) * (&costs[y] + size(&costs[y]) * roundings(8))
                    });
                    let found = misses[j / Lanes::COUNT][j % Lanes::COUNT];
                    let margin = exact(found) - below.max(above);
                    assert!(margin >= RBig::ZERO, "{found:e} is too low: state {x}, point {j}");
                    let allowed = TIGHT * largest + 300.0 * UNDERFLOW;
                    assert!(margin <= exact(allowed), "{found:e} is loose: state {x}, point {j}");
                }
            }
        });
    }
}

fn check_random(count: u8, make: impl Fn(&mut Random) -> Case) {
    for seed in 0..count {
        let random = &mut Random::new(seed);
        let case = make(random);
        Trial::random(random, case).check();
    }
}

#[test]
fn misses_cover_the_exact_ones_under_intervals() {
    check_random(40, |random| cases::intervals(random, Time::Continuous));
}

#[test]
fn misses_cover_the_exact_ones_under_bounded_totals() {
    check_random(12, cases::exit_rates);
}

#[test]
fn misses_cover_the_exact_ones_under_hulls() {
    check_random(20, |random| cases::hulls(random, Time::Continuous));
    check_random(6, cases::parametric);
}

#[test]
fn misses_cover_the_exact_ones_where_mass_may_go_anywhere() {
    check_random(20, |random| cases::estimated(random, Time::Continuous));
    check_random(12, |random| cases::ball(random, Time::Continuous, FEW));
}

#[test]
fn a_cost_that_cancels_to_a_rounding_counts_for_a_row_that_is_not_frozen() {
    let random = &mut Random::new(0);
    for target in [1, ANYWHERE] {
        for _ in 0..16 {
            let values = [0.01 * random.unit(), random.unit()];
            let jumps = vec![(0, 1, values[0] - values[1])];
            let frozen_at = vec![0.0, 9.0];
            Trial { jumps, frozen_at, ..Trial::plain(&[(target, [0.0, 1.0])], &values) }.check();
        }
    }
}

#[test]
fn the_small_terms_that_a_long_row_loses_are_covered() {
    const STATES: usize = 200;
    let rate = |y: usize| if y == 1 { 1.0 } else { 0.9 * UNIT_ROUNDOFF };
    let rates: Vec<_> = (1..STATES).map(|y| (y, [rate(y); 2])).collect();
    for value in [1.0, -1.0] {
        let mut values = [value; STATES];
        values[0] = 0.0;
        Trial::plain(&rates, &values).check();
    }
}

#[test]
fn an_error_that_underflows_is_covered_at_a_huge_rate_or_discount() {
    let least = f64::from_bits(1);
    for (rate, discount) in [(1e99, 0.0), (0.0, 1e99)] {
        for ends in [[least, 0.0], [0.0, least]] {
            let lines = Some(vec![line(ends[0], ends[1]), line(ends[1], 2.0 * ends[0])]);
            Trial { lines, discount, ..Trial::plain(&[(1, [rate; 2])], &[0.0; 2]) }.check();
        }
    }
}

#[test]
fn a_slope_that_underflows_is_covered() {
    let polynomial = Polynomial::new(1, vec![Lanes([0.0, 1e-300, 3e-300, 0.0]); 2], None).unwrap();
    Trial { polynomial, length: 1e40, ..Trial::plain(&[], &[0.0; 2]) }.check();
}

#[test]
fn a_control_point_less_its_error_is_enclosed() {
    for seed in 0..16 {
        let random = &mut Random::new(seed);
        let case = cases::estimated(random, Time::Continuous);
        let trial = Trial::random(random, case);
        trial.with_conditions(|conditions| {
            for (j, points) in trial.exact_points(-1).iter().enumerate() {
                for (x, point) in points.iter().enumerate() {
                    let [low, high] = conditions.lowered_point(j, x).map(exact_sum);
                    let point = point * exact(trial.polynomial.degree() as f64);
                    assert!(low <= point && point <= high);
                }
            }
        });
    }
}

#[test]
fn a_miss_that_is_not_a_number_is_infinite() {
    // The slope and the growth of the error both overflow.
    let polynomial = Polynomial::new(1, vec![Lanes([0.0, 1e200, 2e200, 3e200]); 2], None).unwrap();
    let lines = Some(vec![line(0.0, 1e200); 2]);
    let trial = Trial { polynomial, lines, length: 1e-200, ..Trial::plain(&[], &[0.0; 2]) };
    trial.with_conditions(|conditions| {
        let misses = conditions.of(0, &mut RowRoom::default()).misses;
        assert_eq!(misses[0].0, [f64::INFINITY; Lanes::COUNT]);
    });
}

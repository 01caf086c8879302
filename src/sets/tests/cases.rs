//! Random sets of every kind, each with its exact least value.

use std::sync::Arc;

use dashu_ratio::RBig;

use super::oracles::{self, dot, sum, widened};
use super::random::Random;
use crate::numeric::LAST_BITS;
use crate::numeric::testing::{exact, size};
use crate::sets::total::ANY_TOTAL;
use crate::sets::{
    Ball, Constraint, Hulls, Intervals, Parametric, Polytopes, Restriction, RowSet, Rows, Term,
    Time, Zeros,
};

/// The least value of a state's rows, given a cost for each state and then the least of those.
type Least = Box<dyn Fn(usize, &[RBig]) -> RBig>;

pub struct Case {
    pub set: Arc<dyn RowSet>,
    pub least: Least,
}

impl Case {
    fn new(set: impl RowSet + 'static, least: impl Fn(usize, &[RBig]) -> RBig + 'static) -> Self {
        Self { set: Arc::new(set), least: Box::new(least) }
    }
}

/// Few enough states for a quadratic oracle, and for a ball to be sparse.
pub const FEW: usize = 5;

type Matrix<T> = Vec<Vec<T>>;

fn rows<T: Clone>(matrix: &Matrix<T>) -> Rows<T> {
    let entries = matrix
        .iter()
        .enumerate()
        .flat_map(|(x, row)| row.iter().enumerate().map(move |(y, entry)| (x, y, entry.clone())));
    Rows::new(matrix.len(), entries).unwrap()
}

/// A matrix in which only state 0 has entries.
pub fn first_row<T: Clone>(entries: &[T]) -> Rows<T> {
    let triples = entries.iter().cloned().enumerate().map(|(y, entry)| (0, y, entry));
    Rows::new(entries.len(), triples).unwrap()
}

/// Rates with a zero diagonal, or probabilities that sum to 1 within rounding.
fn matrix(random: &mut Random, time: Time, states: usize) -> Matrix<f64> {
    let row = |x: usize| {
        let mut row: Vec<f64> = (0..states).map(|_| random.mass()).collect();
        let scale = match time {
            Time::Continuous => {
                row[x] = 0.0;
                random.rate_scale()
            }
            Time::Discrete => {
                row[x] += 0.1;
                1.0 / row.iter().sum::<f64>()
            }
        };
        row.iter()
            .map(|mass| (mass * scale).min(if time == Time::Discrete { 1.0 } else { 1e99 }))
            .collect()
    };
    (0..states).map(row).collect()
}

/// What a precise row is divided by.
fn divisor(time: Time, row: &[f64]) -> RBig {
    if time == Time::Discrete { sum(row.iter().map(|&mass| exact(mass))) } else { RBig::ONE }
}

/// Precise, narrow, wide and optional entries around `centre`.
fn intervals_around(random: &mut Random, time: Time, centre: &Matrix<f64>) -> Intervals {
    let mut ends: Matrix<[f64; 2]> = Vec::new();
    for (x, row) in centre.iter().enumerate() {
        let width = random.pick(&[0.9, 0.3, 0.01, 1e-9]);
        let around = |(y, &mass): (usize, &f64)| {
            let fraction = if y == x { width } else { random.pick(&[0.0, width, width, 1.0]) };
            let high = mass * (1.0 + fraction * random.unit());
            [mass * (1.0 - fraction), if time == Time::Discrete { high.min(1.0) } else { high }]
        };
        ends.push(row.iter().enumerate().map(around).collect());
    }
    Intervals::new(time, rows(&ends)).unwrap()
}

/// The row of `set` as it was built, which is widened if its total has bounds.
fn least_in_intervals(set: &Intervals, x: usize, costs: &[RBig]) -> RBig {
    let (targets, intervals) = set.rows.row(x);
    let costs: Vec<RBig> = targets.iter().map(|&y| costs[y as usize].clone()).collect();
    if set.total(x) != ANY_TOTAL {
        let intervals: Vec<_> = intervals.iter().copied().map(widened).collect();
        return oracles::knapsack(&intervals, set.total(x), &costs);
    }
    let highs: Vec<f64> = intervals.iter().map(|&[_, high]| high).collect();
    let intervals: Vec<_> = intervals.iter().map(|ends| ends.map(exact)).collect();
    oracles::independent(&intervals, costs.into_iter()) / divisor(set.time(), &highs)
}

pub fn of_intervals(set: Intervals) -> Case {
    Case::new(set.clone(), move |x, costs| least_in_intervals(&set, x, costs))
}

pub fn intervals(random: &mut Random, time: Time) -> Case {
    intervals_among(random, time, FEW)
}

pub fn intervals_among(random: &mut Random, time: Time, states: usize) -> Case {
    let centre = matrix(random, time, states);
    of_intervals(intervals_around(random, time, &centre))
}

pub fn exit_rates(random: &mut Random) -> Case {
    let centre = matrix(random, Time::Continuous, FEW);
    let set = intervals_around(random, Time::Continuous, &centre);
    let exit_rate = |row: &Vec<f64>| {
        let rate: f64 = row.iter().sum();
        [rate * random.pick(&[0.0, 0.99, 1.0]), rate * random.pick(&[1.0, 1.01, 9.0])]
    };
    let exit_rates: Vec<_> = centre.iter().map(exit_rate).collect();
    of_intervals(set.with_exit_rates(&exit_rates).unwrap())
}

pub fn contamination(random: &mut Random) -> Case {
    let centre = matrix(random, Time::Discrete, FEW);
    let epsilon = random.pick(&[0.0, 1e-300, 1e-9, 0.3, 0.75]);
    let set = Intervals::contamination(rows(&centre), &[epsilon; FEW]).unwrap();
    Case::new(set, move |x, costs| {
        let kept = dot(&centre[x], costs) / divisor(Time::Discrete, &centre[x]);
        (RBig::ONE - exact(epsilon)) * kept + exact(epsilon) * &costs[FEW]
    })
}

pub fn estimated(random: &mut Random, time: Time) -> Case {
    let counts = matrix(random, Time::Continuous, FEW);
    let strength = 0.1 + random.unit();
    let spent = 0.1 + random.unit();
    let set = match time {
        Time::Continuous => Intervals::estimated_rates(rows(&counts), &[spent; FEW], strength),
        Time::Discrete => Intervals::estimated_probabilities(rows(&counts), strength),
    };
    Case::new(set.unwrap(), move |x, costs| {
        let divisor = match time {
            Time::Continuous => exact(spent),
            Time::Discrete => divisor(time, &counts[x]) + exact(strength),
        };
        (dot(&counts[x], costs) + exact(strength) * &costs[FEW]) / divisor
    })
}

/// Budgets run from nothing to more than the row, and some end just at the mass of a few entries.
pub fn ball(random: &mut Random, time: Time, states: usize) -> Case {
    let given = matrix(random, time, states);
    let zeros = random.pick(&[Zeros::MayGrow, Zeros::Keep]);
    let radius = |row: &Vec<f64>| {
        let total: f64 = row.iter().sum();
        let some: f64 = row.iter().filter(|_| random.below(2) == 0).sum();
        let fraction = random.pick(&[0.0, 1e-18, 1e-3, 0.1, 0.3, 0.4, 0.6, 0.9, 1.0, 3.0]);
        2.0 * random.pick(&[fraction * total, fraction * total, fraction * total, some])
    };
    let radii: Vec<f64> = given.iter().map(radius).collect();
    let set = Ball::new(time, rows(&given), &radii, zeros).unwrap();
    let rescaled = Intervals::precise(time, rows(&given)).unwrap().rows;
    Case::new(set, move |x, costs| {
        let mut centre = vec![0.0; states];
        rescaled.iter(x).for_each(|(y, [mass, _])| centre[y] = mass);
        if time == Time::Continuous {
            // The diagonal can fall and rise without limit.
            centre[x] = 1e99;
        }
        let receivers = (0..states).filter(|&y| zeros == Zeros::MayGrow || centre[y] > 0.0);
        let receiver = receivers.map(|y| &costs[y]).min().unwrap();
        let half = if radii[x] > 0.0 { (radii[x] / 2.0).max(f64::MIN_POSITIVE) } else { 0.0 };
        let budget = exact(half * (1.0 + LAST_BITS));
        oracles::ball(&centre, budget, receiver, costs) / divisor(time, &centre)
    })
}

pub fn hulls(random: &mut Random, time: Time) -> Case {
    let matrices: Vec<_> = (0..1 + random.below(3)).map(|_| matrix(random, time, FEW)).collect();
    let set = Hulls::new(time, matrices.iter().map(rows).collect()).unwrap();
    Case::new(set, move |x, costs| {
        matrices.iter().map(|m| dot(&m[x], costs) / divisor(time, &m[x])).min().unwrap()
    })
}

/// Rates that are sums of products of up to two of four parameters.
pub fn parametric(random: &mut Random) -> Case {
    const PARAMETERS: usize = 4;
    let ranges = [(); PARAMETERS].map(|()| {
        let high = 3.0 * random.unit();
        [high * random.pick(&[0.0, 0.1, 0.7, 1.0]), high]
    });
    let scale = random.rate_scale();
    let factors: [&[u32]; 7] = [&[], &[0], &[1], &[2], &[3], &[3], &[0, 1]];
    // A product that could underflow is refused.
    let accepted = |coefficient: f64| if coefficient < 1e-302 { 0.0 } else { coefficient };
    let terms: Vec<_> = (0..6 * FEW)
        .map(|i| {
            (i % FEW, random.below(FEW), accepted(scale * random.mass()), random.pick(&factors))
        })
        .collect();
    let products = terms.iter().map(|&(x, y, c, p)| (x, y, Term::product(c, p.iter().copied())));
    let set = Parametric::new(Time::Continuous, Rows::new(FEW, products).unwrap()).set(&ranges);
    Case::new(set.unwrap(), move |x, costs| {
        let own = terms.iter().filter(|term| term.0 == x);
        let weighted: Vec<_> = own.map(|&(_, y, c, p)| (exact(c) * &costs[y], p)).collect();
        let at = |corner: usize| {
            let end = |&p: &u32| exact(ranges[p as usize][corner >> p & 1]);
            sum(weighted.iter().map(|(w, p)| p.iter().map(end).fold(w.clone(), |a, b| a * b)))
        };
        (0..1 << PARAMETERS).map(at).min().unwrap()
    })
}

/// Intervals with one constraint in each row, which leaves room around the centre.
pub fn polytopes(random: &mut Random, time: Time) -> Case {
    const STATES: usize = 4;
    let scale = if time == Time::Discrete { 1.0 } else { random.rate_scale() };
    let mut ends = || [0.2 * scale * random.unit(), scale * (0.3 + 0.3 * random.unit())];
    let ends: Matrix<_> = (0..STATES).map(|_| (0..STATES).map(|_| ends()).collect()).collect();
    let base = Intervals::new(time, rows(&ends)).unwrap();
    let constraint = |state: usize| {
        let others = (0..STATES).filter(|&y| y != state);
        let weights: Vec<_> = others.map(|y| (y, random.unit() - 0.3)).collect();
        let at_centre: f64 = weights.iter().map(|&(_, weight)| weight * 0.25 * scale).sum();
        Constraint { state, weights, bound: at_centre + 1e-3 * scale }
    };
    let constraints: Vec<_> = (0..STATES).map(constraint).collect();
    Case::new(Polytopes::new(base.clone(), &constraints).unwrap(), move |x, costs| {
        let (targets, intervals) = base.rows.row(x);
        let intervals: Vec<_> = intervals.iter().copied().map(widened).collect();
        let weight = |&y: &u32| {
            let given = constraints[x].weights.iter().find(|&&(target, _)| target == y as usize);
            let given = exact(given.map_or(0.0, |&(_, weight)| weight));
            &given - size(&given) * exact(LAST_BITS)
        };
        let weights: Vec<RBig> = targets.iter().map(weight).collect();
        let costs: Vec<RBig> = targets.iter().map(|&y| costs[y as usize].clone()).collect();
        let least = |costs: &[RBig]| match time {
            Time::Continuous => oracles::independent(&intervals, costs.iter().cloned()),
            Time::Discrete => oracles::knapsack(&intervals, base.total(x), costs),
        };
        oracles::constrained(least, &weights, constraints[x].bound, &costs)
    })
}

/// A set of [`FEW`] states, in three blocks.
pub fn lumped(Case { set, least }: Case) -> Case {
    const BLOCK_OF: [usize; FEW] = [1, 0, 1, 2, 0];
    let least = move |block: usize, costs: &[RBig]| {
        let anywhere = costs.last().unwrap();
        let costs: Vec<RBig> =
            BLOCK_OF.iter().map(|&b| &costs[b]).chain([anywhere]).cloned().collect();
        (0..FEW).filter(|&x| BLOCK_OF[x] == block).map(|x| least(x, &costs)).min().unwrap()
    };
    Case { set: crate::sets::lumped(&set, &BLOCK_OF).unwrap(), least: Box::new(least) }
}

/// Some rows of a set without mass that may go anywhere. Their targets get new names at random, so
/// that some coincide and some become the state itself.
pub fn restricted(random: &mut Random, Case { set, least }: Case) -> Case {
    const STATES: usize = 3;
    let sources = [(); STATES].map(|()| random.below(set.states()) as u32);
    let names = |state: usize| {
        let name = |y| if y == sources[state] as usize { state } else { random.below(STATES) };
        (0..set.states()).map(name).collect()
    };
    let names: Matrix<usize> = (0..STATES).map(names).collect();
    let target = |state: u32, y: u32| names[state as usize][y as usize] as u32;
    let restriction = Restriction::new(&sources, |x| set.targets(x), target);
    let least = move |state: usize, costs: &[RBig]| {
        let renamed = names[state].iter().chain([&STATES]);
        least(sources[state] as usize, &renamed.map(|&y| costs[y].clone()).collect::<Vec<_>>())
    };
    let set = crate::sets::restricted(&set, restriction, set.is_precise());
    Case { set, least: Box::new(least) }
}

/// The first set from `make` in which no mass may go anywhere.
pub fn closed(mut make: impl FnMut() -> Case) -> Case {
    loop {
        let case = make();
        let states = case.set.states();
        if (0..states).all(|x| !case.set.targets(x).contains(&(states as u32))) {
            return case;
        }
    }
}

//! Seeded systems against the solvers on their product chains.

use super::models::{Model, Moves, module};
use crate::numeric::Enclosure;
use crate::query::{Bounds, Options, Reward, Side};
use crate::sets::tests::random::Random;
use crate::system::curves::Quadrature;
use crate::system::diagram::{Connective, Formula};
use crate::system::product::Explored;
use crate::system::tree::Expression;

type Top = fn(&mut Formula, Vec<usize>) -> Connective;

/// Each top event with its truth table, where the first module is the higher bit.
const TOPS: [(Top, [bool; 4]); 4] = [
    (|_, both| Connective::And(both), [false, false, false, true]),
    (|_, both| Connective::Or(both), [false, true, true, true]),
    (
        |formula, both| Connective::And(vec![both[0], formula.push(Connective::Not(both[1]))]),
        [false, false, true, false],
    ),
    (|_, both| Connective::Xor(both), [false, true, true, false]),
];

/// What the modules of a seeded system have in common.
struct Recipe {
    random: Random,
    model: Model,
    rates: Vec<Expression>,
    durations: Vec<f64>,
    /// The ratio of the ends of a range.
    spread: f64,
    is_permanent: bool,
}

impl Recipe {
    fn new(seed: u8, is_permanent: bool) -> Self {
        let mut random = Random::new(seed);
        let durations = (0..random.below(3)).map(|_| random.pick(&[0.25, 0.3, 1.1])).collect();
        let spread = random.pick(&[1.0, 1.01, 1.2, 3.0]);
        Self { random, model: Model::default(), rates: vec![], durations, spread, is_permanent }
    }

    fn rate(&mut self) -> Expression {
        if self.rates.is_empty() || self.random.below(4) > 0 {
            let high = (0.2 + self.random.unit()) * self.random.pick(&[1.0, 1.0, 0.3, 12.0]);
            let low = if self.random.below(24) == 0 { 0.0 } else { high / self.spread };
            self.rates.push(self.model.parameter(low, high));
            return self.rates[self.rates.len() - 1].clone();
        }
        self.rates[self.random.below(self.rates.len())].clone()
    }

    fn chance(&mut self) -> Expression {
        let high = self.random.unit();
        self.model.parameter(high / self.spread, high)
    }

    /// A module whose last state is failed.
    fn module(&mut self) -> Explored {
        let states = 2 + self.random.below(3);
        let movable = states - usize::from(self.is_permanent);
        let mut rates = Moves::new();
        for x in 0..movable {
            let (rate, other) = (self.rate(), (x + 1 + self.random.below(states - 1)) % states);
            let (onward, aside) = match self.random.below(3) {
                0 => (rate, 0.0.into()),
                1 => (rate, self.rate()),
                _ => {
                    let share = self.chance();
                    (rate.clone() * share.complement(), rate * share)
                }
            };
            rates.extend([(x, (x + 1) % states, onward), (x, other, aside)]);
        }
        let test = (1..movable).map(|x| (x, self.random.below(x), self.chance())).collect();
        let phase = |&duration: &f64| (duration, self.random.pick(&[Some(0), Some(0), None]));
        let cycle: Vec<_> = self.durations.iter().map(phase).collect();
        let failed: Vec<bool> = (1..=states).map(|x| x == states).collect();
        let mut module = module(&failed, rates, vec![test], &cycle);
        if self.random.below(4) == 0 {
            let chance = self.chance();
            module.start = vec![(0, chance.complement()), (1, chance)];
        }
        module
    }

    /// Adds two modules, and gives their product with the event whose truth `table` is given.
    fn product(&mut self, table: [bool; 4]) -> Explored {
        let [a, b] = [self.module(), self.module()];
        let (pairs, width) = (0..a.states() * b.states(), b.states());
        let row = |module: &Explored, rows: Option<&crate::sets::Rows<u32>>, x: usize| {
            let entry = |(y, entry): (usize, u32)| (y, module.expressions[entry as usize].clone());
            rows.map_or(vec![(x, 1.0.into())], |rows| rows.iter(x).map(entry).collect())
        };
        let together = |first: Vec<(usize, Expression)>, second: Vec<(usize, Expression)>| {
            let each = |(x, p): &(usize, Expression)| -> Vec<_> {
                second.iter().map(|(y, q)| (x * width + y, p.clone() * q)).collect()
            };
            first.iter().flat_map(each).collect::<Vec<_>>()
        };
        let (mut rates, mut jumps) = (Moves::new(), vec![Moves::new(); a.cycle.len()]);
        for (from, x, y) in pairs.clone().map(|pair| (pair, pair / width, pair % width)) {
            let first = together(row(&a, Some(&a.rates), x), row(&b, None, y));
            let second = together(row(&a, None, x), row(&b, Some(&b.rates), y));
            rates.extend(first.into_iter().chain(second).map(|(to, rate)| (from, to, rate)));
            for (phase, jump) in jumps.iter_mut().enumerate() {
                let test = |m: &Explored, x| row(m, m.cycle[phase].1.map(|j| &m.jumps[j]), x);
                let moves = together(test(&a, x), test(&b, y)).into_iter();
                jump.extend(moves.filter(|&(to, _)| to != from).map(|(to, p)| (from, to, p)));
            }
        }
        let bits = |pair| {
            2 * usize::from(a.events[0][pair / width]) + usize::from(b.events[0][pair % width])
        };
        let failed: Vec<bool> = pairs.map(|pair| table[bits(pair)]).collect();
        let cycle: Vec<_> = self.durations.iter().enumerate().map(|(i, &d)| (d, Some(i))).collect();
        let start = together(a.start.clone(), b.start.clone());
        self.model.add(a);
        self.model.add(b);
        Explored { start, ..module(&failed, rates, jumps, &cycle) }
    }
}

/// Checks that each enclosure can hold the product's bound and its member's value. Returns how many
/// are within a hundredth.
fn check(
    model: &Model,
    found: &Quadrature,
    solve: impl Fn(&[[f64; 2]]) -> Bounds,
    seed: u8,
) -> usize {
    let (general, mut tight) = (solve(&model.ranges), 0);
    assert_eq!(found.halt, None, "seed {seed}");
    for (side, member) in [Side::Lower, Side::Upper].into_iter().zip(&found.members) {
        let constant = solve(&member.iter().map(|&value| [value; 2]).collect::<Vec<_>>());
        for (i, answer) in found.answers.iter().enumerate() {
            let own = if side == Side::Lower { answer.lower } else { answer.upper };
            for oracle in [general.side(side)[i], constant.side(side)[i]] {
                let Enclosure { low, high } = own.meet(oracle);
                assert!(low <= high, "seed {seed}, {side:?}, time {i}: {own:?} and {oracle:?}");
            }
            tight += usize::from(own.width() <= 0.01 * own.low);
        }
    }
    tight
}

fn accurate(product: &Explored) -> Options<'static> {
    Options { rtol: 1e-7, start: Some(product.law()), ..Options::default() }
}

const SEEDS: u8 = 255;

#[test]
fn averages_hold_those_of_the_product_and_of_their_members() {
    let (times, mut tight) = ([0.0, 0.2, 1.1, 3.0], 0);
    for seed in 0..SEEDS {
        let (mut recipe, (top, table)) =
            (Recipe::new(seed, seed % 5 == 0), TOPS[usize::from(seed) % 4]);
        let (product, model) = (recipe.product(table), recipe.model);
        let reward = Reward::new(product.mask(0).into_iter().map(f64::from).collect());
        let solve = |ranges: &[[f64; 2]]| {
            product
                .chain(ranges)
                .unwrap()
                .time_average(&reward, &times, &accurate(&product))
                .unwrap()
        };
        tight += check(&model, &model.average(&model.diagram(top), &times, 1e-6), solve, seed);
    }
    assert!(tight > 4 * usize::from(SEEDS), "{tight}");
}

#[test]
fn mean_times_hold_those_of_the_product_and_of_their_members() {
    let mut tight = 0;
    for seed in 0..SEEDS {
        let (mut recipe, (top, table)) = (Recipe::new(seed, true), TOPS[usize::from(seed) % 2]);
        let (product, model) = (recipe.product(table), recipe.model);
        let solve = |ranges: &[[f64; 2]]| {
            product
                .chain(ranges)
                .unwrap()
                .hitting_time(&product.mask(0), &accurate(&product))
                .unwrap()
        };
        let found = model.mean_time(&model.diagram(top), 1e-5);
        tight += check(&model, &found, solve, seed);
    }
    assert!(tight > usize::from(SEEDS) / 2, "{tight}");
}

//! Seeded systems against the solvers on their product chains.

use super::models::{Model, Moves, module};
use crate::numeric::Enclosure;
use crate::query::{Answer, Bounds, Options, Reward, Side};
use crate::runtime::Runtime;
use crate::sets::tests::random::Random;
use crate::system::curves::Quadrature;
use crate::system::curves::ladder::Ladder;
use crate::system::curves::regret::Regrets;
use crate::system::curves::search::Members;
use crate::system::curves::ticks::Ticks;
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
    /// The sizes that rates have.
    sizes: &'static [f64],
    is_permanent: bool,
}

impl Recipe {
    fn new(seed: u8, is_permanent: bool) -> Self {
        let mut random = Random::new(seed);
        let durations = (0..random.below(3)).map(|_| random.pick(&[0.25, 0.3, 1.1])).collect();
        let spread = random.pick(&[1.0, 1.01, 1.2, 3.0]);
        let sizes = &[1.0, 1.0, 0.3, 12.0];
        Self {
            sizes,
            random,
            model: Model::default(),
            rates: vec![],
            durations,
            spread,
            is_permanent,
        }
    }

    fn rate(&mut self) -> Expression {
        if self.rates.is_empty() || self.random.below(4) > 0 {
            let high = (0.2 + self.random.unit()) * self.random.pick(self.sizes);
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
                let test = |m: &Explored, x| row(m, m.cycle[phase].jump.map(|j| &m.jumps[j]), x);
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

/// Checks that each enclosure that `ask` gives can hold the product's bound and its member's value,
/// and the former with untied rows too. Returns how many are within a hundredth.
fn check(
    model: &Model,
    solve: impl Fn(&[[f64; 2]]) -> Bounds,
    ask: impl Fn(&Model) -> Quadrature,
    seed: u8,
) -> usize {
    let (general, found, untied) = (solve(&model.ranges), ask(model), ask(&model.untied()));
    let mut tight = 0;
    for (side, member) in [Side::Lower, Side::Upper].into_iter().zip(&found.members) {
        let constant = solve(&member.iter().map(|&value| [value; 2]).collect::<Vec<_>>());
        let on_side =
            |answer: Answer| if side == Side::Lower { answer.lower } else { answer.upper };
        for i in 0..found.answers.len() {
            for (found, oracle) in [(&found, &general), (&found, &constant), (&untied, &general)] {
                let (own, oracle) = (on_side(found.answers[i]), oracle.side(side)[i]);
                let Enclosure { low, high } = own.meet(oracle);
                assert!(low <= high, "seed {seed}, {side:?}, time {i}: {own:?} and {oracle:?}");
            }
            let own = on_side(untied.answers[i]);
            tight += usize::from(own.width() <= 0.01 * own.low);
        }
    }
    tight
}

fn accurate(product: &Explored) -> Options<'static> {
    Options { rtol: 1e-7, start: Some(product.law()), ..Options::default() }
}

/// The seeds of a test. `CURVE_SEEDS=255` makes a campaign of it.
fn seeds(usual: u8) -> std::ops::Range<u8> {
    0..std::env::var("CURVE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn averages_hold_those_of_the_product_and_of_their_members() {
    let (times, mut tight) = ([0.0, 0.2, 1.1, 3.0], 0);
    for seed in seeds(8) {
        let (top, table) = TOPS[usize::from(seed) % 4];
        let mut recipe = Recipe::new(seed, seed % 5 == 0);
        let (product, model) = (recipe.product(table), recipe.model);
        let reward = Reward::new(product.mask(0).into_iter().map(f64::from).collect());
        let solve = |ranges: &[[f64; 2]]| {
            let chain = product.chain(ranges).unwrap();
            chain.time_average(&reward, &times, &accurate(&product)).unwrap()
        };
        tight +=
            check(&model, solve, |model| model.average(&model.diagram(top), &times, 1e-4), seed);
    }
    assert!(tight > 3 * seeds(8).len(), "{tight}");
}

#[test]
fn mean_times_hold_those_of_the_product_and_of_their_members() {
    let mut tight = 0;
    for seed in seeds(4) {
        let (top, table) = TOPS[usize::from(seed) % 2];
        let mut recipe = Recipe { sizes: &[1.0, 3.0], ..Recipe::new(seed, true) };
        let (product, model) = (recipe.product(table), recipe.model);
        let solve = |ranges: &[[f64; 2]]| {
            let chain = product.chain(ranges).unwrap();
            chain.hitting_time(&product.mask(0), &accurate(&product)).unwrap()
        };
        tight += check(&model, solve, |model| model.mean_time(&model.diagram(top), 1e-3), seed);
    }
    assert!(2 * tight > seeds(4).len(), "{tight}");
}

/// An average could hide a regret that is too small at some times.
#[test]
fn a_regret_reaches_the_end_of_the_band_at_every_time() {
    let times = [0.0, 0.001, 0.11, 0.26, 0.31, 0.58, 1.09, 1.12, 2.3, 3.33, 3.99];
    let (ticks, mut tight) = (Ticks::up_to(4.0, std::iter::empty()).unwrap(), 0);
    for seed in seeds(10) {
        let sizes: [&[f64]; 3] =
            [&[0.3, 1.0, 12.0], &[0.003, 0.03, 0.03, 50.0], &[0.01, 0.1, 900.0]];
        let mut recipe =
            Recipe { sizes: sizes[usize::from(seed) % 3], ..Recipe::new(seed, seed % 4 == 0) };
        let (module, mut model) = (recipe.module(), recipe.model);
        model.add(module.clone());
        let failed: Vec<f64> = module.mask(0).into_iter().map(f64::from).collect();
        let solve = |ranges: &[[f64; 2]]| {
            let chain = module.chain(ranges).unwrap();
            chain.expectation(&failed, &times, &accurate(&module)).unwrap()
        };
        let band = solve(&model.ranges);
        for side in [Side::Lower, Side::Upper] {
            let members =
                Members::new(&model.at_least(1), &model.curves, &model.ranges, side, Some(4.0));
            let setting = &members.references[0].setting;
            let share = if seed % 2 == 0 { 1e-10 } else { 1e-6 };
            let job = |runtime: &Runtime| {
                let ladder = Ladder::new(&module, setting, ticks).unwrap();
                Regrets::new(&ladder, side, ticks.count(4.0).unwrap(), share, runtime)
            };
            let regrets = Runtime::run(Options::default().limits(), 0, job).unwrap().unwrap();
            let member = solve(&members.values.iter().map(|&value| [value; 2]).collect::<Vec<_>>());
            for (i, time) in times.map(|time| ticks.count(time).unwrap()).into_iter().enumerate() {
                let exact = side.conjugate(member.side(side)[i] - band.side(side)[i]);
                let regret = regrets.during(time.saturating_sub(1), time);
                assert!(
                    exact.low <= regret,
                    "seed {seed}, {side:?}, time {i}: {exact:?}, {regret}"
                );
                tight += usize::from(regret <= 4.0 * exact.high + 1e-4 * member.side(side)[i].high);
            }
        }
    }
    assert!(tight > times.len() * seeds(10).len(), "{tight}");
}

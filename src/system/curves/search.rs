//! Proposes the members that come nearest to each end, in plain floats.
//!
//! A module is judged at an exponential time, with tests that come at random. That takes one linear
//! system, which gives the derivatives in all parameters too.

use super::curve::{Curve, Specimen};
use super::member::{ONE, Setting, range_of};
use crate::query::Side;
use crate::runtime::checkpoint;
use crate::system::diagram::{Diagram, Polarity};
use crate::system::product::Explored;
use crate::system::tree::Expression;

/// The most corners that are tried for a module.
const MOST_CORNERS: usize = 5;

/// The members for one side of the system's failure probability.
pub(super) struct Members<'a> {
    /// The best member of each module by itself.
    pub references: Vec<Specimen<'a>>,
    /// A value for each parameter of the tree.
    pub values: Vec<f64>,
    /// What those values make of each module, unless they agree with all references.
    pub compromise: Option<Vec<Specimen<'a>>>,
    /// Whether the system's band follows from one end of each module's.
    pub is_unate: bool,
}

impl<'a> Members<'a> {
    /// Without a `horizon`, each module is judged at the time of its slowest transition.
    pub fn new(
        diagram: &Diagram,
        curves: &[Curve],
        ranges: &'a [[f64; 2]],
        side: Side,
        horizon: Option<f64>,
    ) -> Self {
        let middle = |curve: &Curve| {
            judge(curve, &curve.lowest(ranges).moved(|_, [low, high]| (low + high) / 2.0), horizon)
        };
        let middles: Vec<Judgement> = curves.iter().map(middle).collect();
        let importances = diagram.gradient(&middles.iter().map(|m| m.value).collect::<Vec<_>>());
        let (mut references, mut is_unate) = (Vec::new(), true);
        let mut votes = vec![0.0; ranges.len()];
        for (variable, (curve, middle)) in curves.iter().zip(middles).enumerate() {
            let (polarity, importance) = (diagram.polarity(variable), importances[variable]);
            let end = match polarity {
                Polarity::Negative => side.opposite(),
                Polarity::Both if importance < 0.0 => side.opposite(),
                _ => side,
            };
            let setting = best_corner(curve, ranges, end, &middle, horizon);
            is_unate &= polarity != Polarity::Both || setting.values.is_empty();
            for (&(parameter, value), slope) in setting.values.iter().zip(&middle.slopes) {
                let weight = (importance * slope).abs().max(f64::MIN_POSITIVE);
                if let Some(vote) = votes.get_mut(parameter as usize) {
                    *vote += if value == ranges[parameter as usize][1] { weight } else { -weight };
                }
            }
            let is_bounded = matches!(polarity, Polarity::Positive | Polarity::Negative);
            references.push(Specimen { setting, end: is_bounded.then_some(end) });
        }
        let elected = |(range, &vote): (&[f64; 2], &f64)| range[usize::from(vote > 0.0)];
        let values: Vec<f64> = ranges.iter().zip(&votes).map(elected).collect();
        let compromise = |Specimen { setting, .. }: &Specimen<'a>| {
            let shared =
                |(parameter, own): (u32, f64)| *values.get(parameter as usize).unwrap_or(&own);
            Specimen { setting: setting.moved(|i, _| shared(setting.values[i])), end: None }
        };
        let compromise: Vec<Specimen> = references.iter().map(compromise).collect();
        let differs = references.iter().zip(&compromise).any(|(a, b)| a.setting != b.setting);
        Self { references, values, compromise: differs.then_some(compromise), is_unate }
    }

    /// The modules of the constant member.
    pub fn constant(&self) -> &[Specimen<'a>] {
        self.compromise.as_ref().unwrap_or(&self.references)
    }
}

/// About a module's failure probability, and how it changes over the range of each parameter.
struct Judgement {
    value: f64,
    slopes: Vec<f64>,
}

fn best_corner<'a>(
    curve: &Curve,
    ranges: &'a [[f64; 2]],
    end: Side,
    middle: &Judgement,
    horizon: Option<f64>,
) -> Setting<'a> {
    let extreme = |expression: &Expression, side: Side| {
        let [least, greatest] = expression.extremes(ranges).corners;
        Setting { ranges, values: if side == Side::Lower { least } else { greatest } }
    };
    let towards = |slopes: &[f64], from: &Setting<'a>| {
        from.moved(|i, [low, high]| match end.sign() * slopes[i] {
            0.0 => from.values[i].1,
            ..0.0 => high,
            _ => low,
        })
    };
    match curve {
        Curve::Fixed(probability) => extreme(probability, end),
        Curve::Weibull(life) => extreme(&life.scale, end.opposite()),
        Curve::Markov(_) => {
            let mut corner = towards(&middle.slopes, &curve.lowest(ranges));
            let mut tried: Vec<(f64, Setting)> = Vec::new();
            while tried.len() < MOST_CORNERS && tried.iter().all(|(_, other)| *other != corner) {
                let Judgement { value, slopes } = judge(curve, &corner, horizon);
                let next = towards(&slopes, &corner);
                tried.push((end.sign() * value, std::mem::replace(&mut corner, next)));
            }
            // Of equals the last is best, since slopes see what rounding hides in the values.
            tried.into_iter().rev().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(corner, |best| best.1)
        }
    }
}

fn judge(curve: &Curve, setting: &Setting, horizon: Option<f64>) -> Judgement {
    let mut slopes = vec![0.0; setting.values.len()];
    let mut weigh = |expression: &Expression, weight: f64| {
        for monomial in expression.monomials() {
            let factors = &monomial.parameters;
            for (&parameter, i) in factors.iter().filter_map(|p| Some((p, setting.place(*p)?))) {
                let [low, high] = range_of(setting.ranges, parameter);
                let others = factors.iter().filter(|&&p| p != parameter).map(|&p| setting.value(p));
                let rest = monomial.coefficient.head * others.product::<f64>();
                slopes[i] += weight * rest * (high - low);
            }
        }
    };
    let value = match curve {
        Curve::Fixed(probability) => {
            weigh(probability, 1.0);
            setting.evaluate(probability).high
        }
        Curve::Weibull(life) => {
            let scale = setting.evaluate(&life.scale).high;
            let share = horizon.map_or(0.5, |horizon| horizon / (horizon + scale));
            weigh(&life.scale, -share * (1.0 - share) / scale);
            share
        }
        Curve::Markov(module) => judge_chain(module, setting, horizon, weigh),
    };
    Judgement { value: if value > 0.0 { value.min(1.0) } else { 0.0 }, slopes }
}

/// The failure probability of a `module`. It calls `weigh` with the derivative in each expression.
fn judge_chain(
    module: &Explored,
    setting: &Setting,
    horizon: Option<f64>,
    mut weigh: impl FnMut(&Expression, f64),
) -> f64 {
    let size = module.states();
    let entries: Vec<f64> = setting.entries(module, ONE).iter().map(|entry| entry.high).collect();
    let period = module.period();
    let mut frequencies = vec![0.0; module.jumps.len()];
    module.cycle.iter().filter_map(|phase| phase.jump).for_each(|j| frequencies[j] += 1.0 / period);
    let mut moves = Vec::new();
    let matrices = module.jumps.iter().zip(frequencies).chain([(&module.rates, 1.0)]);
    for (rows, frequency) in matrices {
        for x in 0..size {
            moves.extend(rows.iter(x).map(|(y, entry)| (x, y, entry as usize, frequency)));
        }
    }
    let mut rates = vec![vec![0.0; size]; size];
    moves.iter().for_each(|&(x, y, entry, frequency)| rates[x][y] += frequency * entries[entry]);
    let slowest = || rates.iter().flatten().copied().filter(|&rate| rate > 1e-200).reduce(f64::min);
    let discount = horizon.map(f64::recip).or_else(slowest).unwrap_or(1.0);
    let start: Vec<f64> = setting.start(module).iter().map(|mass| mass.high).collect();
    let failed = module.events[0].iter().map(|&failed| discount * f64::from(failed)).collect();
    let (times, values) = resolve(rates, discount, start.clone(), failed);
    let mut weights = vec![0.0; entries.len()];
    for (x, y, entry, frequency) in moves {
        weights[entry] += times[x] * frequency * (values[y] - values[x]);
    }
    module.expressions.iter().zip(weights).for_each(|(entry, weight)| weigh(entry, weight));
    module.start.iter().for_each(|(x, chance)| weigh(chance, values[*x]));
    start.iter().zip(values).map(|(mass, value)| mass * value).sum()
}

/// The products of `(discount I − Q)⁻¹` with a `row` and a `column`, where `Q` has these `rates` off
/// its diagonal. The elimination never subtracts, so small results keep their digits.
fn resolve(
    mut rates: Vec<Vec<f64>>,
    discount: f64,
    mut row: Vec<f64>,
    mut column: Vec<f64>,
) -> (Vec<f64>, Vec<f64>) {
    let size = rates.len();
    let (mut leaks, mut exits) = (vec![discount; size], vec![0.0; size]);
    for x in (0..size).rev() {
        checkpoint(x * x);
        let onward = rates[x][..x].to_vec();
        exits[x] = leaks[x] + onward.iter().sum::<f64>();
        for y in 0..x {
            let share = rates[y][x] / exits[x];
            row[y] += row[x] * onward[y] / exits[x];
            column[y] += share * column[x];
            leaks[y] += share * leaks[x];
            rates[y].iter_mut().zip(&onward).for_each(|(rate, onward)| *rate += share * onward);
        }
    }
    for x in 0..size {
        row[x] = (row[x] + (0..x).map(|y| row[y] * rates[y][x]).sum::<f64>()) / exits[x];
        column[x] = (column[x] + (0..x).map(|y| rates[x][y] * column[y]).sum::<f64>()) / exits[x];
    }
    (row, column)
}

//! Random formulas and boxes, and their exact probabilities.

use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::numeric::Enclosure;
use crate::numeric::testing::exact;
use crate::query::{Answer, Options, Side};
use crate::runtime::Runtime;
use crate::system::diagram::{Connective, Diagram, Formula};

pub const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

/// A formula whose last connective is the root, and its value at each set of true variables.
#[derive(Debug, Clone)]
pub struct Case {
    pub formula: Formula,
    pub variables: usize,
    pub table: Vec<bool>,
}

impl Case {
    pub fn new(formula: Formula, variables: usize) -> Self {
        let table = (0..1 << variables).map(|set| is_true(&formula, set)).collect();
        Self { formula, variables, table }
    }

    pub fn diagram(&self) -> Diagram {
        Diagram::new(&self.formula, self.formula.connectives.len() - 1, self.variables).unwrap()
    }

    /// The probability at each corner of a box. Bit `i` of the index picks the end of variable `i`.
    pub fn at_corners(&self, ranges: &[[f64; 2]]) -> Vec<RBig> {
        let mut values: Vec<RBig> =
            self.table.iter().map(|&value| u8::from(value).into()).collect();
        for (variable, range) in ranges.iter().enumerate().take(self.variables) {
            for low in (0..values.len()).filter(|set| set >> variable & 1 == 0) {
                let high = low | 1 << variable;
                let mix = |p: f64| &values[low] + exact(p) * (&values[high] - &values[low]);
                [values[low], values[high]] = range.map(mix);
            }
        }
        values
    }
}

fn is_true(formula: &Formula, set: usize) -> bool {
    let mut values: Vec<bool> = Vec::new();
    for connective in &formula.connectives {
        let count = |inputs: &[usize]| inputs.iter().filter(|&&input| values[input]).count();
        values.push(match connective {
            Connective::Variable(variable) => set >> variable & 1 == 1,
            Connective::And(inputs) => count(inputs) == inputs.len(),
            Connective::Or(inputs) => count(inputs) > 0,
            Connective::AtLeast(least, inputs) => count(inputs) >= *least,
            Connective::Not(input) => !values[*input],
            Connective::Xor(inputs) => count(inputs) % 2 == 1,
        });
    }
    values[values.len() - 1]
}

/// Formulas of up to `most` variables, of which half have no negation. A gate prefers inputs that
/// no other has, so that there are modules, and so that the root depends on most variables.
pub fn cases(most: usize) -> impl Strategy<Value = Case> {
    let gate = (0..16_usize, vec((any::<Index>(), 0..3), 1..5), any::<Index>());
    (1..=most, any::<bool>(), vec(gate, 0..12)).prop_map(|(variables, is_coherent, gates)| {
        let mut formula = Formula::default();
        let mut unused: Vec<_> =
            (0..variables).map(|own| formula.push(Connective::Variable(own))).collect();
        for (kind, picks, count) in gates {
            let input = |(pick, reuse): &(Index, i32)| match *reuse == 0 || unused.is_empty() {
                true => pick.index(formula.connectives.len()),
                false => unused.swap_remove(pick.index(unused.len())),
            };
            let inputs: Vec<usize> = picks.iter().map(input).collect();
            unused.push(formula.push(match if is_coherent { kind % 11 } else { kind } {
                0..4 => Connective::And(inputs),
                4..8 => Connective::Or(inputs),
                8..10 => Connective::AtLeast(count.index(inputs.len() + 2), inputs),
                10 => Connective::AtLeast(count.index(2), Vec::new()),
                11..14 => Connective::Not(inputs[0]),
                _ => Connective::Xor(inputs),
            }));
        }
        formula.push(Connective::AtLeast(unused.len().div_ceil(2), unused));
        Case::new(formula, variables)
    })
}

/// Ranges of probabilities: wide and precise, rare and almost sure, with 0 and 1 among their ends.
pub fn boxes(variables: usize) -> impl Strategy<Value = Vec<[f64; 2]>> {
    let special = select(vec![0.0, 1.0, 0.5, 1e-25, 1e-9, 1.0 - 1e-9]);
    let end = || prop_oneof![2 => 0.0..1.0, 2 => 0.0..0.03, 1 => special.clone()];
    let range = (end(), end(), 0..4).prop_map(|(a, b, kind): (f64, f64, _)| match kind {
        0 => [a, a],
        _ => [a.min(b), a.max(b)],
    });
    vec(range, variables)
}

pub fn answers(ranges: &[[f64; 2]]) -> Vec<Answer> {
    let answer = |[lower, upper]: [Enclosure; 2]| Answer { lower, upper };
    ranges.iter().map(|range| answer(range.map(Enclosure::point))).collect()
}

/// The same ranges, whose ends are known only to a thousandth.
pub fn blurred(ranges: &[[f64; 2]]) -> Vec<Answer> {
    let blur = |end: f64| Enclosure::new(end * 0.999, end * 1.001);
    ranges.iter().map(|&[low, high]| Answer { lower: blur(low), upper: blur(high) }).collect()
}

pub fn extreme_of<T: Ord>(side: Side, values: impl IntoIterator<Item = T>) -> Option<T> {
    match side {
        Side::Lower => values.into_iter().min(),
        Side::Upper => values.into_iter().max(),
    }
}

pub fn encloses(enclosure: Enclosure, value: &RBig) -> bool {
    let is_below = enclosure.low.is_finite() && exact(enclosure.low) <= *value;
    is_below && (enclosure.high == f64::INFINITY || *value <= exact(enclosure.high))
}

pub fn running<T: Send>(options: &Options, job: impl FnOnce(&Runtime) -> T + Send) -> T {
    Runtime::run(options.limits(), 0, job).unwrap()
}

//! Values for the parameters of a module, and the precise matrices that they give.

use super::interval::{Interval, Vector, normalise};
use super::square::Square;
use crate::numeric::Enclosure;
use crate::sets::{Rows, holding_decimals};
use crate::system::product::Explored;
use crate::system::tree::Expression;

/// The unit of entries that are probabilities.
pub(super) const ONE: Enclosure = Enclosure::point(1.0);

/// The range of the choice between two orders of simultaneous failures.
const CHOICE: [f64; 2] = [0.0, 1.0];

/// The range of a `parameter`. Those past the tree's `ranges` are a module's own choices.
pub(super) fn range_of(ranges: &[[f64; 2]], parameter: u32) -> [f64; 2] {
    ranges.get(parameter as usize).copied().unwrap_or(CHOICE)
}

/// Encloses an `expression` over a box, whose ends stand for the decimals that round to them.
pub(super) fn over_box(expression: &Expression, range: impl Fn(u32) -> [f64; 2]) -> Enclosure {
    expression.at(|parameter| {
        let [low, high] = holding_decimals(range(parameter));
        Enclosure::new(low, high)
    })
}

/// A value for each uncertain parameter of a module.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Setting<'a> {
    pub ranges: &'a [[f64; 2]],
    /// In the order of the parameters.
    pub values: Vec<(u32, f64)>,
}

impl<'a> Setting<'a> {
    /// The low ends of those `parameters` that are uncertain.
    pub fn lowest(ranges: &'a [[f64; 2]], parameters: impl IntoIterator<Item = u32>) -> Self {
        let low_end = |parameter| {
            let [low, high] = range_of(ranges, parameter);
            (low < high).then_some((parameter, low))
        };
        let mut values: Vec<(u32, f64)> = parameters.into_iter().filter_map(low_end).collect();
        values.sort_by_key(|&(parameter, _)| parameter);
        values.dedup();
        Self { ranges, values }
    }

    /// The same parameters, each with a new value that depends on its place and its range.
    pub fn moved(&self, value: impl Fn(usize, [f64; 2]) -> f64) -> Self {
        let entry = |(i, &(p, _)): (usize, &(u32, f64))| (p, value(i, range_of(self.ranges, p)));
        Self { ranges: self.ranges, values: self.values.iter().enumerate().map(entry).collect() }
    }

    pub fn place(&self, parameter: u32) -> Option<usize> {
        self.values.binary_search_by_key(&parameter, |&(other, _)| other).ok()
    }

    pub fn value(&self, parameter: u32) -> f64 {
        self.place(parameter).map_or(range_of(self.ranges, parameter)[0], |i| self.values[i].1)
    }

    pub fn evaluate(&self, expression: &Expression) -> Enclosure {
        over_box(expression, |parameter| [self.value(parameter); 2])
    }

    /// The values of a module's expressions, times a `unit`.
    pub fn entries(&self, module: &Explored, unit: Enclosure) -> Vec<Enclosure> {
        module
            .expressions
            .iter()
            .map(|expression| self.evaluate(expression).product_with(unit))
            .collect()
    }

    pub fn start(&self, module: &Explored) -> Vector {
        let mut law = Vector::from_elem(Interval::ZERO, module.states());
        for (x, chance) in &module.start {
            law[*x] = law[*x] + self.evaluate(chance).into();
        }
        normalise(&mut law);
        law
    }
}

/// The matrix with these `rows` of `entries` off its diagonal, whose rows add up to 0.
pub(super) fn generator(rows: &Rows<u32>, entries: &[Enclosure]) -> Square {
    Square::from_rows(rows.states(), |x| off_diagonal(rows, entries, x, Enclosure::ZERO))
}

/// The matrix with these `rows` of `entries` off its diagonal, whose rows add up to 1.
pub(super) fn stochastic(rows: &Rows<u32>, entries: &[Enclosure]) -> Square {
    Square::from_rows(rows.states(), |x| {
        let row = off_diagonal(rows, entries, x, ONE);
        row.into_iter().map(Interval::probability).collect()
    })
}

fn off_diagonal(rows: &Rows<u32>, entries: &[Enclosure], x: usize, total: Enclosure) -> Vector {
    let mut row = vec![Enclosure::ZERO; rows.states()];
    row[x] = total;
    for (y, entry) in rows.iter(x).filter(|&(y, _)| y != x) {
        row[y] = row[y] + entries[entry as usize];
        row[x] = row[x] - entries[entry as usize];
    }
    row.into_iter().map(Interval::from).collect()
}

//! Modules in which each state has its own values of the parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::curve::Curve;
use super::member::range_of;
use crate::sets::Rows;
use crate::system::product::Explored;
use crate::system::tree::{Expression, Monomial};

/// The same system in the general reading, with more constant members. Those are processes of the
/// original, by Lemma "Untied rows", and the best of them is nearer to the bound.
pub(crate) struct Untied {
    pub curves: Vec<Curve>,
    /// Those of the tree, and then those of the copies.
    pub ranges: Vec<[f64; 2]>,
}

impl Untied {
    pub fn new(curves: &[Curve], ranges: &[[f64; 2]]) -> Self {
        let mut users = vec![0; ranges.len()];
        for (parameter, _) in curves.iter().flat_map(|curve| curve.lowest(ranges).values) {
            users.get_mut(parameter as usize).into_iter().for_each(|count| *count += 1);
        }
        let mut copier = Copier { ranges, users, all: ranges.to_vec(), copies: BTreeMap::new() };
        let untied = |curve: &Curve| match curve {
            Curve::Markov(module) => Curve::Markov(Arc::new(copier.module(module))),
            _ => curve.clone(),
        };
        Self { curves: curves.iter().map(untied).collect(), ranges: copier.all }
    }
}

/// Makes copies of the uncertain parameters that no two modules share.
struct Copier<'a> {
    ranges: &'a [[f64; 2]],
    /// How many modules have each parameter of the tree, if it is uncertain.
    users: Vec<usize>,
    all: Vec<[f64; 2]>,
    /// The copies in the present row.
    copies: BTreeMap<u32, u32>,
}

impl Copier<'_> {
    fn module(&mut self, module: &Explored) -> Explored {
        let mut expressions = Vec::new();
        let mut untied = |rows: &Rows<u32>| {
            let mut untied = Rows::empty();
            for x in 0..rows.states() {
                self.copies.clear();
                for (y, entry) in rows.iter(x) {
                    untied.push(y as u32, expressions.len() as u32);
                    expressions.push(self.expression(&module.expressions[entry as usize]));
                }
                untied.end_row();
            }
            untied
        };
        let (rates, jumps) = (untied(&module.rates), module.jumps.iter().map(untied).collect());
        self.copies.clear();
        let start = module.start.iter().map(|(x, chance)| (*x, self.expression(chance))).collect();
        let (cycle, events) = (module.cycle.clone(), module.events.clone());
        Explored { expressions, rates, start, jumps, cycle, events, choices: 0 }
    }

    fn expression(&mut self, expression: &Expression) -> Expression {
        let copied = |monomial: &Monomial| Monomial {
            parameters: monomial.parameters.iter().map(|&p| self.parameter(p)).collect(),
            ..*monomial
        };
        Expression::of(expression.monomials().iter().map(copied).collect())
    }

    fn parameter(&mut self, original: u32) -> u32 {
        if self.users.get(original as usize).is_some_and(|&count| count != 1) {
            return original;
        }
        *self.copies.entry(original).or_insert_with(|| {
            self.all.push(range_of(self.ranges, original));
            self.all.len() as u32 - 1
        })
    }
}

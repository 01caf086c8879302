//! Encloses the influence of all inputs of a subdiagram in one pass up and one down, by Lemma
//! "Survey". It is tight for precise inputs, unless a difference cancels.

use super::measures::{Influence, within};
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::system::diagram::amounts::{quotient, sum_of_products};
use crate::system::diagram::chance::Chances;
use crate::system::diagram::decisions::NodeTable;

const ONE: Enclosure = Enclosure::point(1.0);

/// For each input, the difference that it makes to the subdiagram, and its ratio in this `context`.
pub(super) fn survey(
    decisions: &NodeTable,
    context: Chances,
    inputs: &[Chances],
) -> Vec<Influence> {
    let weights: Vec<_> = inputs.iter().map(|input| input.either()).collect();
    // The probabilities that a node leads to true and to false, and its share in the whole.
    let [if_false, if_true] = context.either();
    let mut values = vec![[Enclosure::ZERO, ONE, if_false], [ONE, Enclosure::ZERO, if_true]];
    decisions.sweep(&mut values, |input, high: &[Enclosure; 3], low| {
        let [yes, no] = weights[input];
        std::array::from_fn(|lane| sum_of_products([yes, high[lane]], [no, low[lane]]))
    });
    let mut reach = vec![Enclosure::ZERO; values.len()];
    let mut skipping = RunningSums::new(inputs.len());
    reach[decisions.root] = ONE;
    skipping.add(decisions.height(decisions.root), values[decisions.root][2]);
    let mut all = Vec::with_capacity(inputs.len());
    for input in (0..inputs.len()).rev() {
        let mut difference = Enclosure::ZERO;
        let mut given = [skipping.up_to(input); 2];
        for at in decisions.level(input) {
            checkpoint(10);
            let (own, node) = (reach[at], decisions.nodes[at]);
            let branches = [node.high as usize, node.low as usize];
            let [high, low] = branches.map(|branch| values[branch]);
            let step = (high[0] - low[0]).meet(low[1] - high[1]);
            difference = difference + step.times(own.low).hull(step.times(own.high));
            for ((branch, weight), given) in
                branches.into_iter().zip(weights[input]).zip(&mut given)
            {
                *given = sum_of_products([*given, ONE], [own, values[branch][2]]);
                reach[branch] = sum_of_products([reach[branch], ONE], [own, weight]);
                if decisions.height(branch) < input {
                    let share = times(times(own, weight), values[branch][2]);
                    skipping.add(decisions.height(branch), share);
                }
            }
        }
        let [if_true, if_false] = given;
        all.push(Influence {
            difference: within(difference),
            ratio: within(quotient(if_false, if_true)),
        });
    }
    all.reverse();
    all
}

fn times(a: Enclosure, b: Enclosure) -> Enclosure {
    sum_of_products([a, b], [Enclosure::ZERO; 2])
}

/// A Fenwick tree: sums of the probabilities that were added up to a place. It never subtracts.
struct RunningSums(Vec<Enclosure>);

impl RunningSums {
    fn new(places: usize) -> Self {
        Self(vec![Enclosure::ZERO; places])
    }

    fn add(&mut self, mut place: usize, amount: Enclosure) {
        while let Some(sum) = self.0.get_mut(place) {
            *sum = sum_of_products([*sum, ONE], [amount, ONE]);
            place |= place + 1;
        }
    }

    fn up_to(&self, last: usize) -> Enclosure {
        let places =
            std::iter::successors(Some(last), |place| (place & (place + 1)).checked_sub(1));
        places.fold(Enclosure::ZERO, |sum, place| sum_of_products([sum, ONE], [self.0[place], ONE]))
    }
}

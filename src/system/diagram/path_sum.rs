//! Bounds for variables that are processes, and may react to each other, by Lemma "Path sums".

use super::amounts::sum_of_products;
use super::chance::Chances;
use super::nested::{Diagram, Subdiagram};
use super::subnetwork::Polarity;
use crate::numeric::Enclosure;
use crate::query::{Answer, Side};

/// Enclosures of the probabilities that something is true, and that it is false.
type Either = [Enclosure; 2];

impl Diagram {
    /// An outer bound on the probability of the function, if the `watching` variables are processes
    /// that may react to all others. The rest are independent constants.
    pub fn path_sum(&self, side: Side, variables: &[Answer], watching: &[bool]) -> f64 {
        let mut all: Vec<_> =
            variables.iter().map(|range| Chances::new(range.guaranteed())).collect();
        let mut watching = watching.to_vec();
        for subdiagram in &self.subdiagrams {
            let (inputs, watches) = (subdiagram.gather(&all), subdiagram.gather(&watching));
            let mut polarities = subdiagram.polarities.iter().zip(&watches);
            all.push(if polarities.any(|(&of, &watches)| watches && of == Polarity::Both) {
                over_paths(subdiagram, &inputs, &watches)
            } else {
                Chances::from_sides(|side| subdiagram.bound(side, &inputs, &mut Vec::new()))
            });
            watching.push(watches.contains(&true));
        }
        let bounds = all[self.root()].enclosure();
        match side {
            Side::Lower => bounds.low,
            Side::Upper => bounds.high,
        }
    }
}

fn over_paths(subdiagram: &Subdiagram, inputs: &[Chances], watches: &[bool]) -> Chances {
    let wholes: Vec<Either> = inputs.iter().map(|input| input.either()).collect();
    let ends = |input: &Chances| [Side::Lower, Side::Upper].map(|end| input.at(end).either());
    let ends: Vec<[Either; 2]> = inputs.iter().map(ends).collect();
    let one = Enclosure::point(1.0);
    let mut values = vec![[Enclosure::ZERO, one], [one, Enclosure::ZERO]];
    subdiagram.decisions.sweep(&mut values, |input, high: &Either, low: &Either| {
        let [yes, no] = [0, 1].map(|outcome| {
            let mix = |[yes, no]: Either| sum_of_products([yes, high[outcome]], [no, low[outcome]]);
            let [lower, upper] = ends[input];
            if watches[input] { mix(wholes[input]) } else { mix(lower).hull(mix(upper)) }
        });
        [yes.meet(one - no), no.meet(one - yes)]
    });
    Chances::from_either(values[subdiagram.decisions.root])
}

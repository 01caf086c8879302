//! Partial derivatives in plain floating point. They steer, and no bound depends on them.

use super::chance::Chance;
use super::decisions::NodeTable;
use super::nested::Diagram;

impl Diagram {
    /// About the partial derivatives of `h` at a point.
    pub fn gradient(&self, variables: &[f64]) -> Vec<f64> {
        let mut chances: Vec<Chance> = variables.iter().map(|&p| Chance::new(p)).collect();
        // First within each subdiagram, and then by the chain rule.
        let mut slopes = vec![0.0; self.root()];
        for subdiagram in &self.subdiagrams {
            let (chance, own) = with_slopes(&subdiagram.decisions, &subdiagram.gather(&chances));
            subdiagram.slots.iter().zip(own).for_each(|(&slot, slope)| slopes[slot] = slope);
            chances.push(chance);
        }
        slopes.push(1.0);
        for (index, subdiagram) in self.subdiagrams.iter().enumerate().rev() {
            let outer = slopes[self.variables + index];
            subdiagram.slots.iter().for_each(|&slot| slopes[slot] *= outer);
        }
        slopes.truncate(self.variables);
        slopes
    }
}

/// The probability of a function, and its derivative in that of each input.
pub(super) fn with_slopes(decisions: &NodeTable, inputs: &[Chance]) -> (Chance, Vec<f64>) {
    let mut values = vec![Chance::new(0.0), Chance::new(1.0)];
    decisions.sweep(&mut values, |input, high, low| {
        let Chance { yes, no } = inputs[input];
        Chance { yes: yes * high.yes + no * low.yes, no: yes * high.no + no * low.no }
    });
    let mut reach = vec![0.0; values.len()];
    reach[decisions.root] = 1.0;
    let mut slopes = vec![0.0; inputs.len()];
    for at in (decisions.outcomes()..values.len()).rev() {
        let node = decisions.nodes[at];
        let (input, high, low) = (node.input as usize, node.high as usize, node.low as usize);
        slopes[input] += reach[at] * values[high].above(values[low]);
        reach[high] += reach[at] * inputs[input].yes;
        reach[low] += reach[at] * inputs[input].no;
    }
    (values[decisions.root], slopes)
}

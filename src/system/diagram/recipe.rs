//! A subnetwork's gates as operations on two diagrams at a time.

use super::network::{Logic, Wire};
use super::subnetwork::Subnetwork;

/// What an instruction computes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    And,
    Xor,
}

/// Instructions whose wires count the subnetwork's inputs first, and then the instructions.
pub(super) struct Recipe {
    pub instructions: Vec<(Operation, [Wire; 2])>,
    pub root: Wire,
    /// The highest level that each source tests, with 0 at the top.
    tops: Vec<usize>,
}

impl Recipe {
    /// The recipe for a subnetwork whose inputs have these `levels`.
    pub fn new(subnetwork: &Subnetwork, levels: &[usize]) -> Self {
        let mut recipe =
            Self { instructions: Vec::new(), root: subnetwork.root, tops: levels.to_vec() };
        let mut wires: Vec<Wire> = (0..levels.len()).map(Wire::from).collect();
        let renamed = |wires: &[Wire], wire: Wire| wires[wire.source].negated_if(wire.negated);
        for gate in &subnetwork.gates {
            let mut inputs: Vec<Wire> = gate.inputs.iter().map(|&at| renamed(&wires, at)).collect();
            inputs.sort_by_key(|input| std::cmp::Reverse(recipe.tops[input.source]));
            wires.push(match gate.logic {
                Logic::AtLeast(count) => recipe.at_least(count, &inputs),
                Logic::Parity => recipe.by_halves(Operation::Xor, &inputs),
                Logic::All | Logic::Variable(_) => recipe.by_halves(Operation::And, &inputs),
            });
        }
        recipe.root = renamed(&wires, subnetwork.root);
        recipe
    }

    /// About how many instructions a subnetwork needs.
    pub fn length(subnetwork: &Subnetwork) -> usize {
        let lengths = subnetwork.gates.iter().map(|gate| match gate.logic {
            Logic::AtLeast(count) => 2 * count * (gate.inputs.len() - count + 1),
            _ => gate.inputs.len(),
        });
        lengths.sum()
    }

    fn push(&mut self, operation: Operation, inputs: [Wire; 2]) -> Wire {
        self.instructions.push((operation, inputs));
        self.tops.push(self.tops[inputs[0].source].min(self.tops[inputs[1].source]));
        Wire::from(self.tops.len() - 1)
    }

    /// An operation copies its operands, so taking many inputs one by one would be quadratic.
    fn by_halves(&mut self, operation: Operation, inputs: &[Wire]) -> Wire {
        if let [only] = inputs {
            return *only;
        }
        let (first, second) = inputs.split_at(inputs.len().div_ceil(2));
        let halves = [first, second].map(|half| self.by_halves(operation, half));
        self.push(operation, halves)
    }

    fn at_least(&mut self, count: usize, inputs: &[Wire]) -> Wire {
        // Entry `j` says that more than `j` of the inputs so far are true.
        let mut more_than: Vec<Wire> = Vec::new();
        for (seen, &input) in inputs.iter().enumerate() {
            let still_useful = count.saturating_sub(inputs.len() - seen);
            for j in (still_useful..count.min(seen + 1)).rev() {
                let with = match j {
                    0 => input,
                    _ => self.push(Operation::And, [input, more_than[j - 1]]),
                };
                match more_than.get_mut(j) {
                    Some(without) => *without = !self.push(Operation::And, [!with, !*without]),
                    None => more_than.push(with),
                }
            }
        }
        more_than[count - 1]
    }
}

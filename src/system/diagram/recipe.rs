//! A subnetwork's gates as operations on two diagrams at a time.
//!
//! An operation copies its operands, so adding to one diagram again and again takes quadratic time.
//! Wide gates and long chains of gates are therefore taken by halves.

use std::cmp::Reverse;

use super::network::{Logic, Wire};
use super::subnetwork::Subnetwork;

/// A chain of gates that is no longer than this is taken one gate at a time.
const SHORT_CHAIN: usize = 64;

/// What an instruction computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    And,
    Xor,
}

/// Instructions. Their wires count the subnetwork's inputs first, then the constant true, and then
/// the instructions.
pub(super) struct Recipe {
    pub instructions: Vec<(Operation, [Wire; 2])>,
    pub root: Wire,
    truth: Wire,
    /// The highest level that each source tests, with 0 at the top.
    tops: Vec<usize>,
}

impl Recipe {
    /// The recipe for a subnetwork whose inputs have these `levels`.
    pub fn new(subnetwork: &Subnetwork, levels: &[usize]) -> Self {
        let (truth, tops) = (Wire::from(levels.len()), [levels, &[usize::MAX]].concat());
        let mut recipe = Self { instructions: Vec::new(), root: truth, truth, tops };
        let mut wires: Vec<Wire> = (0..levels.len()).map(Wire::from).collect();
        let renamed = |wires: &[Wire], wire: Wire| wires[wire.source].negated_if(wire.negated);
        let links = links(subnetwork);
        let mut is_inner = vec![false; links.len()];
        links.iter().flatten().filter(|link| links[link.source].is_some()).for_each(|link| {
            is_inner[link.source] = true;
        });
        // For each gate of a chain: its value if its link is true, and if it is false.
        let mut cases = vec![[truth; 2]; links.len()];
        for (own, gate) in (levels.len()..).zip(&subnetwork.gates) {
            let others = gate.inputs.iter().filter(|&&input| Some(input) != links[own]);
            let mut inputs: Vec<Wire> = others.map(|&input| renamed(&wires, input)).collect();
            inputs.sort_by_key(|input| Reverse(recipe.tops[input.source]));
            let mut wire = recipe.gate(gate.logic, &inputs);
            if let Some(link) = links[own] {
                cases[own] =
                    if gate.logic == Logic::Parity { [!wire, wire] } else { [wire, !truth] };
                cases[own].rotate_left(usize::from(link.negated));
            }
            if links[own].is_some() && !is_inner[own] {
                let (mut chain, mut foot) = (Vec::new(), own);
                while let Some(link) = links[foot] {
                    chain.push(cases[foot]);
                    foot = link.source;
                }
                let whole = recipe.by_halves(&chain, &|recipe, [outer, inner]: [[Wire; 2]; 2]| {
                    inner.map(|condition| recipe.choice(condition, outer))
                });
                wire = recipe.choice(wires[foot], whole);
            }
            wires.push(wire);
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

    fn gate(&mut self, logic: Logic, inputs: &[Wire]) -> Wire {
        let operation = match logic {
            Logic::AtLeast(count) => return self.at_least(count, inputs),
            Logic::Parity => Operation::Xor,
            Logic::All | Logic::Variable(_) => Operation::And,
        };
        self.by_halves(inputs, &|recipe, halves| recipe.push(operation, halves))
    }

    fn push(&mut self, operation: Operation, inputs: [Wire; 2]) -> Wire {
        for [first, second] in [inputs, [inputs[1], inputs[0]]] {
            if operation == Operation::And && first.source == self.truth.source {
                return if first.negated { first } else { second };
            }
        }
        self.instructions.push((operation, inputs));
        self.tops.push(self.tops[inputs[0].source].min(self.tops[inputs[1].source]));
        Wire::from(self.tops.len() - 1)
    }

    fn or(&mut self, inputs: [Wire; 2]) -> Wire {
        !self.push(Operation::And, inputs.map(|input| !input))
    }

    fn choice(&mut self, condition: Wire, [if_true, if_false]: [Wire; 2]) -> Wire {
        let ways = [[condition, if_true], [!condition, if_false]];
        let ways = ways.map(|way| self.push(Operation::And, way));
        self.or(ways)
    }

    fn by_halves<T: Copy>(&mut self, parts: &[T], join: &impl Fn(&mut Self, [T; 2]) -> T) -> T {
        if let [only] = parts {
            return *only;
        }
        let (first, second) = parts.split_at(parts.len().div_ceil(2));
        let halves = [first, second].map(|half| self.by_halves(half, join));
        join(self, halves)
    }

    fn at_least(&mut self, count: usize, inputs: &[Wire]) -> Wire {
        // Entry `j` says that at least `j` of the inputs so far are true.
        let mut at_least = vec![!self.truth; count + 1];
        at_least[0] = self.truth;
        for (seen, &input) in inputs.iter().enumerate() {
            let still_useful = 1 + count.saturating_sub(inputs.len() - seen);
            for j in (still_useful..=count.min(seen + 1)).rev() {
                let with = self.push(Operation::And, [input, at_least[j - 1]]);
                at_least[j] = self.or([with, at_least[j]]);
            }
        }
        at_least[count]
    }
}

/// For each gate of a long chain, its *link*: the input that continues the chain, and that no other
/// gate uses.
fn links(subnetwork: &Subnetwork) -> Vec<Option<Wire>> {
    let sources = subnetwork.sources();
    let mut uses = vec![0; sources];
    subnetwork.gates.iter().flat_map(|gate| &gate.inputs).for_each(|wire| uses[wire.source] += 1);
    let (mut links, mut lengths) = (vec![None::<Wire>; sources], vec![0; sources]);
    for (own, gate) in (subnetwork.slots.len()..).zip(&subnetwork.gates) {
        if matches!(gate.logic, Logic::All | Logic::Parity) {
            let unshared = gate.inputs.iter().filter(|input| uses[input.source] == 1);
            links[own] = unshared.max_by_key(|input| lengths[input.source]).copied();
            lengths[own] = links[own].map_or(0, |link| 1 + lengths[link.source]);
        }
    }
    // The foot of every chain is short.
    links.iter().zip(lengths).map(|(link, length)| link.filter(|_| length > SHORT_CHAIN)).collect()
}

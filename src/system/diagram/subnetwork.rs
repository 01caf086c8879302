//! Cuts a network at its modules.

use super::network::{Junction, Logic, Network, Wire};
use crate::query::Side;

/// How a function depends on a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Polarity {
    /// It never falls when the variable becomes true.
    Positive,
    /// It never rises.
    Negative,
    /// It may do either.
    Both,
    /// It does neither.
    Absent,
}

impl Polarity {
    fn of(wire: Wire) -> Self {
        if wire.negated { Self::Negative } else { Self::Positive }
    }

    /// The polarity in a variable that acts through an input of this polarity.
    pub(super) fn through(self, inner: Self) -> Self {
        match (self, inner) {
            (Self::Absent, _) | (_, Self::Absent) => Self::Absent,
            (Self::Both, _) | (_, Self::Both) => Self::Both,
            _ if self == inner => Self::Positive,
            _ => Self::Negative,
        }
    }

    /// The end of a variable's range that takes the function to `side`, if one always does.
    pub(super) fn end_toward(self, side: Side) -> Option<Side> {
        match (self, side) {
            (Self::Both, _) => None,
            (Self::Negative, Side::Lower) => Some(Side::Upper),
            (Self::Negative, Side::Upper) => Some(Side::Lower),
            (Self::Positive | Self::Absent, _) => Some(side),
        }
    }

    /// The polarity in a variable that acts in two ways.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Absent, only) | (only, Self::Absent) => only,
            _ if self == other => self,
            _ => Self::Both,
        }
    }
}

/// A module's gates, down to the variables and modules that are its inputs.
#[derive(Debug, Clone)]
pub(super) struct Subnetwork {
    /// The slot of each input. The variables have the first slots, and the subnetworks the next.
    pub slots: Vec<usize>,
    /// Each after its inputs. A wire's source counts the subnetwork's inputs first, and then these.
    pub gates: Vec<Junction>,
    pub root: Wire,
}

impl Subnetwork {
    /// The gate that is the `source` of a wire, unless an input is.
    pub fn gate(&self, source: usize) -> Option<&Junction> {
        source.checked_sub(self.slots.len()).map(|gate| &self.gates[gate])
    }

    /// The number of inputs and gates.
    pub fn sources(&self) -> usize {
        self.slots.len() + self.gates.len()
    }

    /// The polarity in each input, by the negations on its ways to the root.
    pub fn polarities(&self) -> Vec<Polarity> {
        let mut all = vec![Polarity::Absent; self.sources()];
        all[self.root.source] = Polarity::of(self.root);
        for (index, gate) in self.gates.iter().enumerate().rev() {
            let own = all[self.slots.len() + index];
            for &input in &gate.inputs {
                let is_parity = gate.logic == Logic::Parity;
                let inner = if is_parity { Polarity::Both } else { Polarity::of(input) };
                all[input.source] = all[input.source].and(own.through(inner));
            }
        }
        all.truncate(self.slots.len());
        all
    }
}

/// The subnetworks of a network, each after those that are its inputs. The last computes the root.
///
/// Any other is false while all variables are, for which it may compute its module's negation.
pub(super) fn subnetworks(network: &Network, variables: usize) -> Vec<Subnetwork> {
    let is_module = network.modules();
    let at_rest = values_at_rest(network);
    let mut slots = vec![0; is_module.len()];
    // Each junction lies in one subnetwork, and is an input of at most one, so nothing is reset.
    let mut is_met = vec![false; is_module.len()];
    let mut local = vec![Wire::TRUE; is_module.len()];
    let mut subnetworks = Vec::new();
    for top in (0..is_module.len()).filter(|&place| is_module[place]) {
        let is_root = top == network.root.source;
        if let Logic::Variable(variable) = network.junctions[top].logic {
            slots[top] = variable;
            if is_root {
                let root = Wire::from(0).negated_if(network.root.negated);
                subnetworks.push(Subnetwork { slots: vec![variable], gates: Vec::new(), root });
            }
            continue;
        }
        let (mut inputs, mut gates, mut waiting) = (Vec::new(), vec![top], vec![top]);
        while let Some(gate) = waiting.pop() {
            for &Wire { source, .. } in &network.junctions[gate].inputs {
                if std::mem::replace(&mut is_met[source], true) {
                } else if is_module[source] {
                    inputs.push(source);
                } else {
                    gates.push(source);
                    waiting.push(source);
                }
            }
        }
        gates.sort_unstable();
        for (index, &place) in inputs.iter().chain(&gates).enumerate() {
            local[place] = Wire::from(index).negated_if(index < inputs.len() && at_rest[place]);
        }
        let renamed = |wire: &Wire| local[wire.source].negated_if(wire.negated);
        let gates = gates.iter().map(|&gate| &network.junctions[gate]);
        slots[top] = variables + subnetworks.len();
        subnetworks.push(Subnetwork {
            slots: inputs.iter().map(|&input| slots[input]).collect(),
            gates: gates
                .map(|gate| Junction { inputs: gate.inputs.iter().map(renamed).collect(), ..*gate })
                .collect(),
            root: local[top].negated_if(if is_root { network.root.negated } else { at_rest[top] }),
        });
    }
    subnetworks
}

/// The value of each junction while all variables are false.
fn values_at_rest(network: &Network) -> Vec<bool> {
    let mut values: Vec<bool> = Vec::with_capacity(network.junctions.len());
    for Junction { logic, inputs } in &network.junctions {
        let count = inputs.iter().filter(|input| values[input.source] != input.negated).count();
        values.push(match *logic {
            Logic::Variable(_) => false,
            Logic::All => count == inputs.len(),
            Logic::AtLeast(least) => count >= least,
            Logic::Parity => count % 2 == 1,
        });
    }
    values
}

//! Turns a subnetwork into a diagram, within limits on the work and the memory.

use super::decisions::{NodeTable, Onward};
use super::network::{Junction, Logic};
use super::race::{MOST_NODES, race, too_large};
use super::subnetwork::Subnetwork;
use crate::error::Result;

/// Compiles the subnetworks of one diagram.
#[derive(Default)]
pub(super) struct Compiler {
    nodes: usize,
    steps: usize,
}

impl Compiler {
    /// A subnetwork's diagram, and which of the subnetwork's inputs each of its own is.
    pub fn compile(&mut self, subnetwork: &Subnetwork) -> Result<(NodeTable, Vec<usize>)> {
        let room = MOST_NODES - self.nodes;
        let (decisions, inputs) = match &subnetwork.gates[..] {
            [] => {
                let only = Junction { logic: Logic::All, inputs: vec![subnetwork.root] };
                (counted(&only, false, room), vec![0])
            }
            [gate] if gate.inputs.len() == subnetwork.slots.len() => {
                let inputs = gate.inputs.iter().map(|input| input.source).collect();
                (counted(gate, subnetwork.root.negated, room), inputs)
            }
            _ => {
                let construction = race(subnetwork, &mut self.steps)?;
                (construction.decisions(room), construction.order.iter().rev().copied().collect())
            }
        };
        let decisions = decisions.ok_or_else(|| too_large(format!("{MOST_NODES} nodes")))?;
        self.nodes += decisions.nodes.len() - decisions.outcomes();
        Ok((decisions, inputs))
    }
}

/// The diagram of one gate whose inputs are distinct, or of its negation. Only the number of true
/// inputs so far matters, so no operation on diagrams is needed.
fn counted(gate: &Junction, negated: bool, most: usize) -> Option<NodeTable> {
    let inputs = gate.inputs.len();
    if matches!(gate.logic, Logic::AtLeast(least) if least * (inputs + 1 - least) > most) {
        return None;
    }
    let outcome = |value: bool| Onward::Outcome(usize::from(value != negated));
    let onward = |left: usize, count: usize| match gate.logic {
        Logic::Parity if left == 0 => outcome(count % 2 == 1),
        Logic::Parity => Onward::Test(left - 1, count % 2),
        logic => {
            let least = if let Logic::AtLeast(least) = logic { least } else { inputs };
            if count >= least || count + left < least {
                outcome(count >= least)
            } else {
                Onward::Test(left - 1, count)
            }
        }
    };
    NodeTable::explored((inputs, 2), most, onward(inputs, 0), |input, count| {
        let is_negated = gate.inputs[input].negated;
        [!is_negated, is_negated].map(|counts| onward(input, count + usize::from(counts)))
    })
}

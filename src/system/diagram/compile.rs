//! Turns a subnetwork into a diagram, within limits on the work and the memory.

use biodivine_lib_bdd::BddVariableSet;

use super::construction::Construction;
use super::decisions::{Decisions, Onward};
use super::network::{Junction, Logic};
use super::order::orders;
use super::recipe::Recipe;
use super::subnetwork::Subnetwork;
use crate::error::{Error, ErrorKind, Result};

/// The most nodes of a diagram, over all its modules.
const MOST_NODES: usize = 20_000_000;

/// The most steps in building a diagram, over all its modules and all orders that are tried.
const MOST_STEPS: usize = 600_000_000;

/// The most steps of one operation, whose tables are most of the memory.
const MOST_STEPS_AT_ONCE: usize = 60_000_000;

/// The most inputs of a subnetwork whose gates share some. The library counts them in 16 bits.
const MOST_INPUTS: usize = 65_000;

/// The most operations for one subnetwork.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// Another order is tried only once those before it have taken so many steps.
const HEAD_START: usize = 30_000;

/// An operation is put off if it takes so many times the steps of all before it.
const PATIENCE: usize = 2;

/// Compiles the subnetworks of one diagram.
#[derive(Default)]
pub(super) struct Compiler {
    nodes: usize,
    steps: usize,
}

impl Compiler {
    /// A subnetwork's diagram, and which of the subnetwork's inputs each of its own is.
    pub fn compile(&mut self, subnetwork: &Subnetwork) -> Result<(Decisions, Vec<usize>)> {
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
                let construction = self.race(subnetwork)?;
                (construction.decisions(room), construction.order.iter().rev().copied().collect())
            }
        };
        let decisions = decisions.ok_or_else(|| too_large(format!("{MOST_NODES} nodes")))?;
        self.nodes += decisions.nodes.len() - decisions.outcomes();
        Ok((decisions, inputs))
    }

    /// Builds the diagram in several orders by turns, until one is finished.
    fn race(&mut self, subnetwork: &Subnetwork) -> Result<Construction> {
        if subnetwork.slots.len() > MOST_INPUTS {
            return Err(too_large(format!(
                "{MOST_INPUTS} events in one module with shared events"
            )));
        }
        if Recipe::length(subnetwork) > MOST_INSTRUCTIONS {
            return Err(too_large(format!("{MOST_INSTRUCTIONS} operations for one module")));
        }
        let variables = BddVariableSet::new_anonymous(subnetwork.slots.len() as u16);
        let mut waiting =
            orders(subnetwork).map(|order| Construction::new(subnetwork, order, &variables));
        let mut constructions: Vec<Construction> = Vec::new();
        loop {
            if constructions.iter().all(|construction| construction.steps > HEAD_START) {
                constructions.extend(waiting.next());
            }
            let next = (0..constructions.len()).min_by_key(|&at| constructions[at].steps);
            let Some(next) = next else { break };
            let construction = &mut constructions[next];
            let before = construction.steps;
            let most = (HEAD_START + PATIENCE * before).min(MOST_STEPS_AT_ONCE);
            let has_advanced = construction.advance(most);
            self.steps += construction.steps - before;
            if construction.is_finished() {
                return Ok(constructions.swap_remove(next));
            } else if self.steps > MOST_STEPS {
                break;
            } else if construction.held > MOST_NODES
                || (!has_advanced && most == MOST_STEPS_AT_ONCE)
            {
                constructions.remove(next);
            }
        }
        Err(too_large(format!("{MOST_NODES} nodes or {MOST_STEPS} steps to build")))
    }
}

/// The diagram of one gate whose inputs are distinct, or of its negation. Only the number of true
/// inputs so far matters, so no operation on diagrams is needed.
fn counted(gate: &Junction, negated: bool, most: usize) -> Option<Decisions> {
    let inputs = gate.inputs.len();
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
    Decisions::explored((inputs, 2), most, onward(inputs, 0), |input, count| {
        let is_negated = gate.inputs[input].negated;
        [!is_negated, is_negated].map(|counts| onward(input, count + usize::from(counts)))
    })
}

fn too_large(limit: String) -> Error {
    let problem = format!(
        "the tree's decision diagram is past the limit of {limit}; ask about a lower gate, or \
         leave out events that many gates share"
    );
    Error::new(ErrorKind::TooLarge, problem)
}

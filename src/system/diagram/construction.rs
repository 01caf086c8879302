//! Builds the diagram of a subnetwork in one order of its inputs, an operation at a time.

use std::cell::Cell;

use biodivine_lib_bdd::{Bdd, BddPointer, BddVariable, BddVariableSet};

use super::decisions::{NodeTable, Onward};
use super::network::Wire;
use super::recipe::{Operation, Recipe};
use super::subnetwork::Subnetwork;
use crate::runtime::checkpoint;

/// An operation passes a checkpoint after so many steps.
const STEPS_PER_CHECKPOINT: usize = 1024;

/// Starting an operation takes about as long as so many of its steps.
const STEPS_TO_START: usize = 20;

/// A recipe that is partly run.
pub(super) struct Construction {
    /// The subnetwork's inputs, from the top of the diagram down.
    pub order: Vec<usize>,
    /// The steps so far. A step looks at one pair of nodes.
    pub steps: usize,
    /// The nodes that are in memory.
    pub held: usize,
    recipe: Recipe,
    /// The diagram of each source so far, while an instruction still needs it.
    diagrams: Vec<Option<Bdd>>,
    uses: Vec<usize>,
}

impl Construction {
    pub fn new(subnetwork: &Subnetwork, order: Vec<usize>, variables: &BddVariableSet) -> Self {
        let mut levels = vec![0; order.len()];
        order.iter().enumerate().for_each(|(level, &input)| levels[input] = level);
        let recipe = Recipe::new(subnetwork, &levels);
        let mut uses = vec![0; order.len() + 1 + recipe.instructions.len()];
        let wires = recipe.instructions.iter().flat_map(|(_, inputs)| inputs);
        wires.chain([&recipe.root]).for_each(|wire| uses[wire.source] += 1);
        let variable = |&level| Some(variables.mk_var(BddVariable::from_index(level)));
        let diagrams: Vec<_> =
            levels.iter().map(variable).chain([Some(variables.mk_true())]).collect();
        let held = diagrams.iter().flatten().map(Bdd::size).sum();
        Self { order, steps: 0, held, recipe, diagrams, uses }
    }

    /// How many instructions are done.
    fn done(&self) -> usize {
        self.diagrams.len() - self.order.len() - 1
    }

    /// The fraction of the instructions that are done.
    pub fn progress(&self) -> f64 {
        self.done() as f64 / self.recipe.instructions.len() as f64
    }

    pub fn is_finished(&self) -> bool {
        self.done() == self.recipe.instructions.len()
    }

    /// Runs the next instruction, or returns false once that has taken `most` steps.
    pub fn advance(&mut self, most: usize) -> bool {
        let (operation, inputs) = self.recipe.instructions[self.done()];
        let steps = Cell::new(0_usize);
        let [left, right] = inputs.map(|input| self.diagram(input));
        let result = Bdd::binary_op(left, right, |left, right| {
            steps.set(steps.get() + 1);
            if steps.get().is_multiple_of(STEPS_PER_CHECKPOINT) {
                checkpoint(STEPS_PER_CHECKPOINT);
            }
            // Calling every pair false ends the operation at once. Its result is then dropped.
            if steps.get() > most {
                return Some(false);
            }
            let left = left.map(|value| value != inputs[0].negated);
            let right = right.map(|value| value != inputs[1].negated);
            match (operation, left, right) {
                (Operation::And, Some(false), _) | (Operation::And, _, Some(false)) => Some(false),
                (Operation::And, Some(true), Some(true)) => Some(true),
                (Operation::Xor, Some(left), Some(right)) => Some(left != right),
                _ => None,
            }
        });
        checkpoint(STEPS_TO_START + steps.get() % STEPS_PER_CHECKPOINT);
        self.steps += STEPS_TO_START + steps.get();
        if steps.get() > most {
            return false;
        }
        self.held += result.size();
        self.diagrams.push(Some(result));
        for Wire { source, .. } in inputs {
            self.uses[source] -= 1;
            if self.uses[source] == 0 {
                self.held -= self.diagrams[source].take().map_or(0, |diagram| diagram.size());
            }
        }
        true
    }

    fn diagram(&self, wire: Wire) -> &Bdd {
        self.diagrams[wire.source].as_ref().expect("a diagram is kept until its last use")
    }

    /// The finished diagram, unless it has over `most` nodes. Its inputs are in the reverse order.
    pub fn decisions(&self, most: usize) -> Option<NodeTable> {
        let (root, inputs) = (self.recipe.root, self.order.len());
        let diagram = self.diagram(root);
        let onward = |node: BddPointer| match node.as_bool() {
            Some(value) => Onward::Outcome(usize::from(value != root.negated)),
            None => Onward::Test(inputs - 1 - diagram.var_of(node).to_index(), node),
        };
        NodeTable::explored((inputs, 2), most, onward(diagram.root_pointer()), |_, node| {
            [diagram.high_link_of(node), diagram.low_link_of(node)].map(onward)
        })
    }
}

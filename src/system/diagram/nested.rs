//! The diagram of a formula, as one subdiagram for each module, and the passes over it.

use super::chance::{Chance, Chances};
use super::compile::Compiler;
use super::decisions::NodeTable;
use super::formula::Formula;
use super::network::Network;
use super::rewrite::simplified;
use super::subnetwork::{Polarity, subnetworks};
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::Side;

/// The diagram of one module.
#[derive(Debug, Clone)]
pub(super) struct Subdiagram {
    pub decisions: NodeTable,
    /// The slot of each input. No other subdiagram has it.
    pub slots: Vec<usize>,
    /// Its polarity in each input.
    pub polarities: Vec<Polarity>,
}

impl Subdiagram {
    /// The entries of its inputs, among those of all slots.
    pub fn gather<T: Copy>(&self, all: &[T]) -> Vec<T> {
        self.slots.iter().map(|&slot| all[slot]).collect()
    }

    /// Bounds its probability, for all independent inputs with these `chances`.
    pub fn bound(&self, side: Side, chances: &[Chances], values: &mut Vec<f64>) -> Chance {
        Chance::bounding(side, |payoffs| self.decisions.least(&payoffs, chances, values))
    }
}

/// A Boolean function of numbered variables. `h(p)` is the probability that it is true, if they are
/// independent and true with the probabilities `p`.
///
/// The variables have the first *slots*, and the subdiagrams the next. The last is the root.
#[derive(Debug, Clone)]
pub(crate) struct Diagram {
    pub(super) variables: usize,
    /// Each after those that are its inputs. All but the last are false while all variables are.
    pub(super) subdiagrams: Vec<Subdiagram>,
    /// The root's polarity in each slot.
    pub(super) polarities: Vec<Polarity>,
}

impl Diagram {
    /// The diagram of the connective at `root`, whose variables are below `variables`.
    pub fn new(formula: &Formula, root: usize, variables: usize) -> Result<Self> {
        let network = simplified(Network::new(formula, root));
        let mut compiler = Compiler::default();
        let mut subdiagrams = Vec::new();
        for subnetwork in subnetworks(&network, variables) {
            let (decisions, inputs) = compiler.compile(&subnetwork)?;
            let polarities = subnetwork.polarities();
            subdiagrams.push(Subdiagram {
                decisions,
                slots: inputs.iter().map(|&input| subnetwork.slots[input]).collect(),
                polarities: inputs.iter().map(|&input| polarities[input]).collect(),
            });
        }
        let mut polarities = vec![Polarity::Absent; variables + subdiagrams.len() - 1];
        polarities.push(Polarity::Positive);
        for (index, subdiagram) in subdiagrams.iter().enumerate().rev() {
            for (&slot, &inner) in subdiagram.slots.iter().zip(&subdiagram.polarities) {
                polarities[slot] = polarities[variables + index].through(inner);
            }
        }
        Ok(Self { variables, subdiagrams, polarities })
    }

    /// How the function depends on a variable. `Both` may be said of any.
    pub fn polarity(&self, variable: usize) -> Polarity {
        self.polarities[variable]
    }

    /// The number of nodes, with those of the outcomes.
    pub fn size(&self) -> usize {
        self.subdiagrams.iter().map(|subdiagram| subdiagram.decisions.nodes.len()).sum()
    }

    /// The slot of the whole function.
    pub(super) fn root(&self) -> usize {
        self.polarities.len() - 1
    }

    /// Encloses `h(p)` for every `p` in a box. If no polarity is `Both`, only rounding widens it.
    pub fn value(&self, variables: &[Enclosure]) -> Enclosure {
        self.chances(variables.iter().copied())[self.root()].enclosure()
    }

    /// Encloses the probability of each slot over a box, by Lemma "Nested ranges".
    pub(super) fn chances(&self, variables: impl Iterator<Item = Enclosure>) -> Vec<Chances> {
        let mut all: Vec<Chances> = variables.map(Chances::new).collect();
        let mut values = Vec::new();
        for subdiagram in &self.subdiagrams {
            let inputs = subdiagram.gather(&all);
            all.push(Chances::from_sides(|side| subdiagram.bound(side, &inputs, &mut values)));
        }
        all
    }

    /// Computes `h` in another arithmetic. `branch` takes the probability of a condition, and those
    /// of the function if it is true and if it is false. Neither depends on the condition's variables.
    pub fn fold<T: Clone>(
        &self,
        constant: impl Fn(bool) -> T,
        variable: impl Fn(usize) -> T,
        branch: impl Fn(&T, &T, &T) -> T,
    ) -> T {
        let mut all: Vec<T> = (0..self.variables).map(variable).collect();
        let mut values = vec![constant(false), constant(true)];
        for Subdiagram { decisions, slots, .. } in &self.subdiagrams {
            decisions.sweep(&mut values, |input, high, low| branch(&all[slots[input]], high, low));
            all.push(values[decisions.root].clone());
            values.truncate(decisions.outcomes());
        }
        all.swap_remove(self.root())
    }
}

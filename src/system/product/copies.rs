//! Keeps a row affine where one parameter is the probability of several draws: Lemma "Copies".

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::circuit::Circuit;
use crate::system::tree::{Expression, Role, Rule};

impl Circuit {
    /// Gives each draw a copy of any parameter that it could otherwise multiply by itself. The
    /// copies are numbered after the tree's `parameters`. Returns the original of each.
    pub fn copy_repeated_parameters(&mut self, parameters: usize) -> Vec<u32> {
        let moves = self.components().flat_map(|(_, local)| {
            local.moves.iter().flatten().map(|each| &each.rate).chain(&local.dormancy)
        });
        let mut taken: HashSet<u32> = moves.flat_map(Expression::parameters).collect();
        let mut originals = Vec::new();
        for node in &mut self.nodes {
            let chances: Vec<&mut Expression> = match &mut node.role {
                Role::Component(local) if local.start.len() > 1 => {
                    Arc::make_mut(local).start.iter_mut().map(|(_, chance)| chance).collect()
                }
                Role::Rule(Rule::Dependency(chance)) => vec![chance],
                _ => continue,
            };
            let mut numbers = BTreeMap::new();
            for parameter in chances.iter().flat_map(|chance| chance.parameters()) {
                numbers.entry(parameter).or_insert_with(|| {
                    if taken.insert(parameter) {
                        return parameter;
                    }
                    originals.push(parameter);
                    (parameters + originals.len() - 1) as u32
                });
            }
            chances.into_iter().for_each(|chance| *chance = chance.renumbered(|old| numbers[&old]));
        }
        originals
    }
}

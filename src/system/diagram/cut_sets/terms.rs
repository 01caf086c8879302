//! The minimal cut sets of all modules together, as one sum of products.

use super::minimal::{Antichains, EMPTY_SET, NO_SETS, SetNode};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;
use crate::system::diagram::nested::Diagram;

/// The most pairs of families that are compared to find the minimal sets. It bounds the memory.
const MOST_SIFTINGS: usize = 20_000_000;

/// A family of sets of variables, made of earlier ones.
#[derive(Debug, Clone, Copy)]
pub(super) enum SetTerm {
    NoSets,
    EmptySet,
    /// The family whose only set is this variable.
    Single(usize),
    /// The sets of `rest`, and each union of one set from each factor. The factors have sets, and
    /// share no variable. No set arises twice.
    Sum {
        factors: [usize; 2],
        rest: usize,
    },
}

/// Families, each after its parts.
#[derive(Debug)]
pub(super) struct SetTerms {
    pub terms: Vec<SetTerm>,
    pub root: usize,
    /// The least and the greatest order of each family's sets, if it has any.
    pub orders: Vec<Option<[usize; 2]>>,
}

impl SetTerms {
    pub fn new(diagram: &Diagram) -> Result<Self> {
        let mut terms = vec![SetTerm::NoSets, SetTerm::EmptySet];
        let mut of_slots: Vec<usize> = (terms.len()..).take(diagram.variables).collect();
        terms.extend((0..diagram.variables).map(SetTerm::Single));
        let mut siftings_left = MOST_SIFTINGS;
        for subdiagram in &diagram.subdiagrams {
            let found = Antichains::of(&subdiagram.decisions, siftings_left);
            let (antichains, root) = found.ok_or_else(too_large)?;
            siftings_left -= antichains.siftings();
            let inputs = subdiagram.gather(&of_slots);
            of_slots.push(append(&mut terms, &antichains.nodes[..=root as usize], &inputs));
        }
        let mut all = Self { terms, root: of_slots[diagram.root()], orders: Vec::new() };
        all.orders = all.fold(
            [None, Some([0, 0])],
            |_| Some([1, 1]),
            |[a, b], rest| {
                let ([a_least, a_most], [b_least, b_most]) = ((*a)?, (*b)?);
                let [least, most] = rest.unwrap_or([usize::MAX, 0]);
                Some([least.min(a_least + b_least), most.max(a_most + b_most)])
            },
        );
        Ok(all)
    }

    /// A value for each family, from those of no sets and of the empty set.
    pub fn fold<T: Clone>(
        &self,
        [no_sets, empty_set]: [T; 2],
        single: impl Fn(usize) -> T,
        sum: impl Fn([&T; 2], &T) -> T,
    ) -> Vec<T> {
        let mut values: Vec<T> = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            checkpoint(1);
            values.push(match *term {
                SetTerm::NoSets => no_sets.clone(),
                SetTerm::EmptySet => empty_set.clone(),
                SetTerm::Single(variable) => single(variable),
                SetTerm::Sum { factors, rest } => sum(factors.map(|at| &values[at]), &values[rest]),
            });
        }
        values
    }
}

/// Adds the terms that the last of `nodes` needs, and returns the place of its own. `inputs` has
/// the family of each input.
fn append(terms: &mut Vec<SetTerm>, nodes: &[SetNode], inputs: &[usize]) -> usize {
    let mut is_needed = vec![false; nodes.len()];
    is_needed[nodes.len() - 1] = true;
    for (at, node) in nodes.iter().enumerate().rev() {
        is_needed[node.with as usize] |= is_needed[at];
        is_needed[node.without as usize] |= is_needed[at];
    }
    let no_sets = NO_SETS as usize;
    let mut places = vec![no_sets, EMPTY_SET as usize];
    for (node, is_needed) in nodes.iter().zip(is_needed).skip(places.len()) {
        let factors = [inputs[node.input as usize], places[node.with as usize]];
        let rest = places[node.without as usize];
        if is_needed && !factors.contains(&no_sets) {
            places.push(terms.len());
            terms.push(SetTerm::Sum { factors, rest });
        } else {
            places.push(rest);
        }
    }
    places[nodes.len() - 1]
}

fn too_large() -> Error {
    let problem = format!(
        "finding the minimal cut sets takes more than the limit of {MOST_SIFTINGS} steps; ask about \
         a lower gate"
    );
    Error::new(ErrorKind::TooLarge, problem)
}

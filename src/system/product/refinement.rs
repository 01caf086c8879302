//! Guesses a circuit's symmetries by colour refinement. Each is checked, so no bound depends on this.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::circuit::Circuit;
use super::symmetry::{Exchange, ordered_inputs};
use crate::runtime::checkpoint;

/// Among so many like inputs of a gate every pair is tried, and among more only neighbours.
const MOST_FOR_ALL_PAIRS: usize = 6;

/// The most visits to an input, over the whole search.
const MOST_WORK: usize = 100_000_000;

type Colours = Vec<u64>;

/// Exchanges of like inputs of a gate, given the `classes` of the nodes.
pub(super) fn exchanges(circuit: &Circuit, classes: &[usize]) -> Vec<Exchange> {
    let mut found = Vec::new();
    let mut search = SymmetrySearch { circuit, work: 0 };
    let Some(colours) = search.refined(classes.iter().map(|&class| class as u64).collect()) else {
        return found;
    };
    let mut images: Vec<Vec<usize>> = Vec::new();
    for node in &circuit.nodes {
        for alike in cells(&colours, node.inputs[ordered_inputs(node)..].iter().copied()).values() {
            let reach = if alike.len() <= MOST_FOR_ALL_PAIRS { alike.len() } else { 1 };
            let pairs = (0..alike.len())
                .flat_map(|i| alike[i + 1..].iter().take(reach).map(move |&y| (alike[i], y)));
            for (x, y) in pairs {
                if x != y
                    && !images.iter().any(|image| image[x] == y)
                    && let Some(image) = search.swapping(&colours, x, y)
                    && let Some(exchange) = Exchange::checked(circuit, classes, &image)
                {
                    found.push(exchange);
                    images.push(image);
                }
            }
        }
    }
    found
}

/// The `nodes` of each colour.
fn cells(colours: &Colours, nodes: impl Iterator<Item = usize>) -> BTreeMap<u64, Vec<usize>> {
    let mut cells: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    nodes.for_each(|x| cells.entry(colours[x]).or_default().push(x));
    cells
}

fn mixed(values: [u64; 3]) -> u64 {
    FixedState::default().hash_one(values)
}

struct SymmetrySearch<'a> {
    circuit: &'a Circuit,
    work: usize,
}

impl SymmetrySearch<'_> {
    /// The colours once those of its neighbours tell no more about any node, unless the work is spent.
    fn refined(&mut self, mut colours: Colours) -> Option<Colours> {
        let nodes = &self.circuit.nodes;
        let count = |colours: &Colours| colours.iter().collect::<foldhash::HashSet<_>>().len();
        loop {
            let mut next: Colours = colours.iter().map(|&colour| mixed([colour, 0, 0])).collect();
            for (x, node) in nodes.iter().enumerate() {
                for (place, &input) in node.inputs.iter().enumerate() {
                    let place = place.min(ordered_inputs(node)) as u64;
                    next[x] = next[x].wrapping_add(mixed([colours[input], place, 1]));
                    next[input] = next[input].wrapping_add(mixed([colours[x], place, 2]));
                }
                checkpoint(1 + node.inputs.len());
                self.work += 1 + node.inputs.len();
            }
            if self.work > MOST_WORK {
                return None;
            }
            if count(&next) <= count(&colours) {
                return Some(next);
            }
            colours = next;
        }
    }

    /// A likely image of each node, under a symmetry that swaps `x` and `y` and moves little else.
    fn swapping(&mut self, colours: &Colours, mut x: usize, mut y: usize) -> Option<Vec<usize>> {
        let size = colours.len();
        let [mut from, mut to] = [colours.clone(), colours.clone()];
        loop {
            for (tag, (source, target)) in [(3, (x, y)), (4, (y, x))] {
                (from[source], to[target]) =
                    (mixed([from[source], tag, 0]), mixed([to[target], tag, 0]));
            }
            (from, to) = (self.refined(from)?, self.refined(to)?);
            let [sources, targets] = [&from, &to].map(|colours| cells(colours, 0..size));
            let mut image = vec![0; size];
            let mut open = None;
            for (colour, sources) in &sources {
                let targets =
                    targets.get(colour).filter(|targets| targets.len() == sources.len())?;
                sources.iter().zip(targets).for_each(|(&source, &target)| image[source] = target);
                if sources.len() > 1 && sources != targets {
                    open = open.or(Some((sources[0], targets[0])));
                }
            }
            let Some(pair) = open else { return Some(image) };
            (x, y) = pair;
        }
    }
}

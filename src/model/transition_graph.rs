//! The graph of a chain's transitions, in which some may lead to any state.

use super::graph::Graph;

/// A graph on the states and one more node, the hub, through which passes the mass that may go
/// anywhere. That keeps the graph of a ball as sparse as its centre.
pub(crate) struct TransitionGraph {
    graph: Graph,
}

impl TransitionGraph {
    /// Takes `(source, target)` pairs. As in a set of rows, the target `states` means any state.
    pub fn new(states: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let hub = states as u32;
        Self { graph: Graph::new(states + 1, edges.chain((0..hub).map(|y| (hub, y)))) }
    }

    /// The same transitions, from target to source.
    pub fn reversed(&self) -> Self {
        let nodes = self.graph.nodes();
        let reversed_from = |x: usize| self.graph.next(x).map(move |y| (y as u32, x as u32));
        Self { graph: Graph::new(nodes, (0..nodes).flat_map(reversed_from)) }
    }

    fn hub(&self) -> usize {
        self.graph.nodes() - 1
    }

    /// The states to which any number of transitions, or none, lead from the `sources`.
    pub fn reachable(&self, sources: &[bool]) -> Vec<bool> {
        let mut marked = [sources, &[false]].concat();
        if sources.contains(&false) {
            self.graph.mark_reachable(&mut marked, |_| true);
        }
        marked.pop();
        marked
    }

    /// The states to which exactly one transition leads from the `sources`.
    pub fn successors(&self, sources: &[bool]) -> Vec<bool> {
        let hub = self.hub();
        let mut marked = vec![false; hub + 1];
        for x in (0..hub).filter(|&x| sources[x]) {
            self.graph.next(x).for_each(|y| marked[y] = true);
        }
        if marked.pop() == Some(true) {
            self.graph.next(hub).for_each(|y| marked[y] = true);
        }
        marked
    }
}

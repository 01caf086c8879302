//! Directed graphs on numbered nodes. Nothing here recurses, so a long queue is no danger.

use crate::runtime::checkpoint;

/// The edges from node `i` lead to `heads[offsets[i]..offsets[i + 1]]`.
pub(crate) struct Graph {
    offsets: Vec<usize>,
    heads: Vec<u32>,
}

/// The strongly connected components of a graph.
pub(crate) struct Classes {
    pub class_of: Vec<usize>,
    closed: Vec<bool>,
}

impl Classes {
    /// Whether no edge leaves the class of `node`.
    pub fn is_in_closed(&self, node: usize) -> bool {
        self.closed[self.class_of[node]]
    }
}

impl Graph {
    /// Takes `(from, to)` pairs in any order.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // A counting sort. While edges are placed, `offsets[i + 1]` is the next free slot of `i`.
        let mut offsets = vec![0; nodes + 2];
        let edges = edges.inspect(|_| checkpoint(1));
        edges.clone().for_each(|(from, _)| offsets[from as usize + 2] += 1);
        for node in 0..nodes {
            offsets[node + 2] += offsets[node + 1];
        }
        let mut heads = vec![0; offsets[nodes + 1]];
        edges.for_each(|(from, to)| {
            let next = &mut offsets[from as usize + 1];
            heads[*next] = to;
            *next += 1;
        });
        offsets.pop();
        Self { offsets, heads }
    }

    pub fn nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The successors of `node`.
    pub fn next(&self, node: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        let heads = &self.heads[self.offsets[node]..self.offsets[node + 1]];
        checkpoint(1 + heads.len());
        heads.iter().map(|&to| to as usize)
    }

    /// Each node's strongly connected component, and their number, by Tarjan's algorithm. No edge
    /// leads to a component with a higher number.
    pub fn components(&self) -> (Vec<usize>, usize) {
        const UNSET: usize = usize::MAX;
        let nodes = self.nodes();
        let mut index = vec![UNSET; nodes];
        let mut lowlink = vec![0; nodes];
        let mut component = vec![UNSET; nodes];
        let mut visited = 0;
        let mut count = 0;
        // The nodes on the search's path, each with the edges that it has yet to follow.
        let mut path = Vec::new();
        // The visited nodes that have no component yet.
        let mut stack = Vec::new();
        for root in 0..nodes {
            let mut discovered = (index[root] == UNSET).then_some(root);
            loop {
                if let Some(node) = discovered.take() {
                    index[node] = visited;
                    lowlink[node] = visited;
                    visited += 1;
                    path.push((node, self.next(node)));
                    stack.push(node);
                }
                let Some((node, edges)) = path.last_mut() else { break };
                let node = *node;
                match edges.next() {
                    Some(to) if index[to] == UNSET => discovered = Some(to),
                    Some(to) if component[to] == UNSET => {
                        lowlink[node] = lowlink[node].min(index[to]);
                    }
                    Some(_) => {}
                    None => {
                        path.pop();
                        if let Some(&(parent, _)) = path.last() {
                            lowlink[parent] = lowlink[parent].min(lowlink[node]);
                        }
                        if lowlink[node] == index[node] {
                            while let Some(top) = stack.pop_if(|top| index[*top] >= index[node]) {
                                component[top] = count;
                            }
                            count += 1;
                        }
                    }
                }
            }
        }
        (component, count)
    }

    /// The communicating classes, and which of them no edge leaves.
    pub fn classes(&self) -> Classes {
        let (class_of, count) = self.components();
        let mut closed = vec![true; count];
        for (node, &class) in class_of.iter().enumerate() {
            closed[class] &= self.next(node).all(|to| class_of[to] == class);
        }
        Classes { class_of, closed }
    }

    /// Adds to `marked` each node that it reaches through nodes that pass `through`.
    pub fn mark_reachable(&self, marked: &mut [bool], through: impl Fn(usize) -> bool) {
        let mut pending: Vec<usize> = (0..self.nodes()).filter(|&node| marked[node]).collect();
        while let Some(node) = pending.pop() {
            for to in self.next(node) {
                if !marked[to] && through(to) {
                    marked[to] = true;
                    pending.push(to);
                }
            }
        }
    }
}

//! Finds the independent modules under an event, and the static gates above them: Lemma
//! "Independence".

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use crate::runtime::checkpoint;
use crate::system::product::Span;
use crate::system::tree::{Gate, Links, Node};

/// Nodes that must be solved together, and the one event of theirs that the rest of the tree sees.
pub(super) struct Cluster {
    /// In increasing order.
    pub members: Vec<usize>,
    /// The event is this gate over the `outputs`.
    pub gate: Gate,
    pub outputs: Vec<usize>,
}

/// An event, as static gates over independent clusters.
pub(super) struct Boundary {
    pub clusters: Vec<Cluster>,
    /// The static nodes, each after all that it needs. The last stands for the event.
    pub above: Vec<StaticNode>,
}

/// A gate over some inputs, or a component by itself. Any of its triggers fails it too.
pub(super) struct StaticNode {
    pub gate: Gate,
    pub inputs: Vec<Source>,
    pub triggers: Vec<Source>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Cluster(usize),
    Static(usize),
}

/// The tree with one more node, an OR gate over the event, and the clusters found so far.
struct Clustering<'a> {
    nodes: &'a [Node],
    links: &'a Links,
    root: usize,
    /// Each node's inputs, where an AND or OR gate has taken over those of like gates beneath it.
    inputs: Vec<Vec<usize>>,
    /// For a node in a cluster, another that is nearer to the cluster's leader.
    leaders: Vec<Option<usize>>,
}

/// The static nodes under the root, and what they see of the clusters.
#[derive(Default)]
struct Outline {
    /// Each comes after all that it needs.
    order: Vec<usize>,
    /// The static users of each static node, and of each cluster under its leader.
    users: HashMap<usize, Vec<usize>>,
    /// The leader of each cluster, and those of its nodes that static ones use.
    outputs: BTreeMap<usize, Vec<usize>>,
}

impl Boundary {
    /// With [`Span::UntilFailure`], each cluster that can recover is directly under the last gate.
    pub fn of(nodes: &[Node], links: &Links, event: usize, span: Span) -> Self {
        let root = nodes.len();
        let mut inputs: Vec<Vec<usize>> = nodes.iter().map(|node| node.inputs.clone()).collect();
        inputs.push(vec![event]);
        let mut partition =
            Clustering { nodes, links, root, inputs, leaders: vec![None; root + 1] };
        let is_relevant = links.closure([event]);
        (0..root).filter(|&x| is_relevant[x] && links.is_dynamic[x]).for_each(|x| partition.tie(x));
        partition.coalesce(&is_relevant);
        if span == Span::UntilFailure {
            let is_permanent = links.permanent(nodes);
            let recovering =
                partition.inputs[root].clone().into_iter().filter(|&x| !is_permanent[x]);
            recovering.for_each(|x| partition.tie(x));
        }
        loop {
            let outline = partition.outline();
            if !partition.widen(&outline) {
                return partition.boundary(outline);
            }
        }
    }
}

impl Clustering<'_> {
    fn leader(&mut self, mut x: usize) -> Option<usize> {
        loop {
            let next = self.leaders[x]?;
            if next == x {
                return Some(x);
            }
            self.leaders[x] = self.leaders[next];
            x = next;
        }
    }

    /// Puts `x` in one cluster with all that bears on it.
    fn tie(&mut self, x: usize) {
        if self.leaders[x].is_some() {
            return;
        }
        let mut open = vec![x];
        while let Some(node) = open.pop() {
            checkpoint(1);
            let leader = self.leader(node).unwrap_or_else(|| {
                open.extend(&self.links.influences[node]);
                node
            });
            self.leaders[leader] = Some(x);
        }
    }

    fn triggers(&self, x: usize) -> impl Iterator<Item = usize> {
        let rules = self.links.dependencies.get(x).into_iter().flatten();
        rules.map(|&(rule, _)| self.nodes[rule].inputs[0])
    }

    /// The gate of a static node, if its inputs may be grouped in any way.
    fn associative_gate(&self, x: usize) -> Option<Gate> {
        let gate = if x == self.root { Some(Gate::Or) } else { self.nodes[x].gate() };
        let is_plain = self.leaders[x].is_none() && self.triggers(x).next().is_none();
        gate.filter(|gate| is_plain && matches!(gate, Gate::And | Gate::Or))
    }

    /// Lets each AND or OR gate take over the inputs of like gates that only it uses, and the root
    /// those of any OR gates. Then a cluster takes in no more of a gate than it must.
    fn coalesce(&mut self, is_relevant: &[bool]) {
        let mut uses = vec![0; self.root];
        for x in (0..self.root).filter(|&x| is_relevant[x]) {
            self.nodes[x].causes().iter().for_each(|&input| uses[input] += 1);
        }
        let mut is_taken_over = vec![false; self.root + 1];
        for x in (0..=self.root).rev() {
            let Some(gate) = self.associative_gate(x).filter(|_| !is_taken_over[x]) else {
                continue;
            };
            let mut open = std::mem::take(&mut self.inputs[x]);
            open.reverse();
            let mut seen = HashSet::default();
            while let Some(input) = open.pop() {
                checkpoint(1);
                if !seen.insert(input) {
                    continue;
                }
                if self.associative_gate(input) == Some(gate)
                    && (uses[input] <= 1 || x == self.root)
                {
                    is_taken_over[input] = uses[input] <= 1;
                    open.extend(self.nodes[input].inputs.iter().rev());
                } else {
                    self.inputs[x].push(input);
                }
            }
        }
    }

    fn outline(&mut self) -> Outline {
        let mut outline = Outline::default();
        let mut is_entered = vec![false; self.root + 1];
        let mut open = vec![(self.root, false)];
        while let Some((x, is_done)) = open.pop() {
            if is_done {
                outline.order.push(x);
            } else if !std::mem::replace(&mut is_entered[x], true) {
                open.push((x, true));
                let needed: Vec<usize> =
                    self.inputs[x].iter().copied().chain(self.triggers(x)).collect();
                checkpoint(1 + needed.len());
                for &input in needed.iter().rev() {
                    let leader = self.leader(input);
                    outline.users.entry(leader.unwrap_or(input)).or_default().push(x);
                    match leader {
                        Some(leader) => outline.outputs.entry(leader).or_default().push(input),
                        None => open.push((input, false)),
                    }
                }
            }
        }
        for nodes in outline.outputs.values_mut().chain(outline.users.values_mut()) {
            nodes.sort_unstable();
            nodes.dedup();
        }
        outline
    }

    /// Lets each cluster that shows several events take in the gates that combine them, up to the
    /// nearest one through which all its influence passes. Says whether any had to.
    fn widen(&mut self, outline: &Outline) -> bool {
        let shows_one = |leader: &usize, outputs: &Vec<usize>| {
            outputs.len() == 1
                || matches!(outline.users[leader][..], [user] if self.associative_gate(user).is_some())
        };
        let open = outline.outputs.iter().filter(|(leader, outputs)| !shows_one(leader, outputs));
        let open: Vec<usize> = open.map(|(&leader, _)| leader).collect();
        let mut rank = vec![0; self.root + 1];
        outline.order.iter().enumerate().for_each(|(place, &x)| rank[x] = place);
        for &leader in &open {
            // The lowest user is passed until only one is left, which then dominates the cluster.
            let mut frontier: BTreeSet<usize> =
                outline.users[&leader].iter().map(|&x| rank[x]).collect();
            let mut passed = Vec::new();
            while let Some(lowest) = frontier.pop_first().map(|place| outline.order[place]) {
                checkpoint(1);
                if !frontier.is_empty() {
                    frontier.extend(outline.users[&lowest].iter().map(|&x| rank[x]));
                } else if self.associative_gate(lowest).is_some() {
                    break;
                }
                passed.push(lowest);
            }
            passed.into_iter().rev().for_each(|x| self.tie(x));
        }
        !open.is_empty()
    }

    fn boundary(mut self, outline: Outline) -> Boundary {
        let mut members: HashMap<usize, Vec<usize>> = HashMap::default();
        for x in 0..self.root {
            if let Some(leader) = self.leader(x) {
                members.entry(leader).or_default().push(x);
            }
        }
        let mut boundary = Boundary { clusters: Vec::new(), above: Vec::new() };
        let mut sources: HashMap<usize, Source> = HashMap::default();
        for (leader, outputs) in outline.outputs {
            let gate = self.associative_gate(outline.users[&leader][0]).unwrap_or(Gate::Or);
            sources.extend(outputs.iter().map(|&x| (x, Source::Cluster(boundary.clusters.len()))));
            boundary.clusters.push(Cluster {
                members: members.remove(&leader).unwrap_or_default(),
                gate,
                outputs,
            });
        }
        for x in outline.order {
            let mut inputs: Vec<Source> =
                self.inputs[x].iter().map(|input| sources[input]).collect();
            if inputs.is_empty() {
                inputs.push(Source::Cluster(boundary.clusters.len()));
                boundary.clusters.push(Cluster {
                    members: vec![x],
                    gate: Gate::Or,
                    outputs: vec![x],
                });
            }
            let gate = self.nodes.get(x).and_then(Node::gate).unwrap_or(Gate::Or);
            let triggers = self.triggers(x).map(|trigger| sources[&trigger]).collect();
            sources.insert(x, Source::Static(boundary.above.len()));
            boundary.above.push(StaticNode { gate, inputs, triggers });
        }
        boundary
    }
}

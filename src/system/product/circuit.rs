//! A part of a tree with all that bears on it, and where its state is kept.

use crate::error::{Error, ErrorKind, Result};
use crate::system::tree::{Gate, Links, LocalChain, Node, Role, Rule, is_uncertain};

/// What one state of a product chain holds: a number in each slot.
pub(super) type Slots = Vec<u32>;

/// Some nodes of a tree that nothing outside them bears on.
#[derive(Debug)]
pub(crate) struct Circuit {
    pub nodes: Vec<Node>,
    pub links: Links,
    /// The nodes whose failures are asked about.
    pub events: Vec<usize>,
    /// Where each node's slots begin, and then where those of the last end. The first slot of a
    /// node says whether it is written off.
    offsets: Vec<usize>,
}

/// The events of a circuit.
pub(crate) enum Watched<'a> {
    /// The failure of each of these nodes.
    Each(&'a [usize]),
    /// That of one more static gate, over these.
    Combined(Gate, &'a [usize]),
}

impl Circuit {
    /// The `members` of a tree, in increasing order and closed under influence.
    pub fn new(all: &[Node], links: &Links, members: &[usize], watched: Watched) -> Result<Self> {
        // Only a dependency can have inputs that aren't members: dependents that don't matter.
        let renumbered = |inputs: &[usize]| {
            inputs.iter().filter_map(|x| members.binary_search(x).ok()).collect()
        };
        let own = |&x: &usize| Node { inputs: renumbered(&all[x].inputs), ..all[x].clone() };
        let mut nodes: Vec<Node> = members.iter().map(own).collect();
        if let Some(node) =
            nodes.iter().find(|node| matches!(node.role, Role::Weibull { .. } | Role::Foreign(_)))
        {
            let problem = format!(
                "{}: this needs a product chain, which can't have a Weibull life or this kind of \
                 set; give it rates or intervals, or ask for a probability at a time",
                node.title()
            );
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        let events = match watched {
            Watched::Each(events) => renumbered(events),
            Watched::Combined(gate, inputs) => {
                nodes.push(Node {
                    name: "".into(),
                    role: Role::Gate(gate),
                    inputs: renumbered(inputs),
                });
                vec![members.len()]
            }
        };
        let mut can_wait: Vec<bool> = members.iter().map(|&x| links.can_wait[x]).collect();
        can_wait.resize(nodes.len(), false);
        let mut offsets = vec![0];
        for node in &nodes {
            offsets.push(offsets[offsets.len() - 1] + 1 + slot_sizes(node).len());
        }
        Ok(Self { links: Links::new(&nodes, can_wait, links.crews), events, offsets, nodes })
    }

    pub fn components(&self) -> impl Iterator<Item = (usize, &LocalChain)> {
        self.nodes.iter().enumerate().filter_map(|(x, node)| Some((x, node.local_chain()?)))
    }

    /// Whether each of its parameters has one value in these `ranges`.
    pub fn is_precise(&self, ranges: &[[f64; 2]]) -> bool {
        !self
            .nodes
            .iter()
            .flat_map(Node::parameters)
            .any(|parameter| is_uncertain(ranges, parameter))
    }

    /// Whether no failure ever ends.
    pub fn is_permanent(&self) -> bool {
        self.links.permanent(&self.nodes).into_iter().all(|is_permanent| is_permanent)
    }

    pub fn has_restrictions(&self) -> bool {
        self.nodes.iter().any(Node::is_restriction)
    }

    /// The slot that says whether node `x` is written off.
    pub(super) fn mark(&self, x: usize) -> usize {
        self.offsets[x]
    }

    /// The first of the other slots of node `x`.
    pub(super) fn slot(&self, x: usize) -> usize {
        self.offsets[x] + 1
    }

    /// All the slots of node `x`.
    pub(super) fn slots(&self, x: usize) -> std::ops::Range<usize> {
        self.offsets[x]..self.offsets[x + 1]
    }

    /// How many values each slot can have, where nodes may be written off or not.
    pub(super) fn sizes(&self, writes_off: bool) -> Vec<usize> {
        let sizes = |node| [1 + usize::from(writes_off)].into_iter().chain(slot_sizes(node));
        self.nodes.iter().flat_map(sizes).collect()
    }

    /// All components in their first states, each spare gate on its first input, and nothing else.
    pub(super) fn blank(&self) -> Slots {
        let mut slots = vec![0; self.offsets[self.nodes.len()]];
        self.components().for_each(|(x, local)| slots[self.slot(x)] = local.start[0].0);
        slots
    }
}

/// What a priority gate remembers of each input.
pub(super) mod memory {
    pub const WORKING: u32 = 0;
    pub const IN_ORDER: u32 = 1;
    pub const OUT_OF_ORDER: u32 = 2;
}

/// What the first slot of a dependency holds. The others say which dependents it has failed.
pub(super) mod trigger {
    pub const IDLE: u32 = 0;
    pub const HIT: u32 = 1;
    pub const MISSED: u32 = 2;
}

/// How many values each of a node's own slots can have. A component has its state, and a spare gate
/// the place of the input that it uses, or one past the last.
fn slot_sizes(node: &Node) -> Vec<usize> {
    let inputs = node.inputs.len();
    match &node.role {
        Role::Component(local) => vec![local.failed.len()],
        Role::Gate(Gate::Spare) => vec![inputs + 1],
        Role::Gate(Gate::PriorityAnd(_) | Gate::PriorityOr(_)) => vec![3; inputs],
        Role::Rule(Rule::Dependency(_)) => {
            (0..inputs).map(|place| if place == 0 { 3 } else { 2 }).collect()
        }
        _ => Vec::new(),
    }
}

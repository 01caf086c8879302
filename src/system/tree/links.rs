//! Which nodes of a tree bear on which.

use super::element::{Node, Role};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;

/// The ties between the nodes of a tree, beyond each gate's inputs.
#[derive(Debug, Clone)]
pub(crate) struct Links {
    /// How many repairs can go on at once, if that is limited.
    pub crews: Option<usize>,
    /// The gates and restrictions that have each node as an input.
    pub users: Vec<Vec<usize>>,
    /// The dependencies that can fail each node, with its place among their inputs.
    pub dependencies: Vec<Vec<(usize, usize)>>,
    /// Whether each node waits unless a spare gate uses it. One that the top event reaches without
    /// passing a spare gate is always in use.
    pub can_wait: Vec<bool>,
    /// The nodes that bear directly on when each is failed.
    pub influences: Vec<Vec<usize>>,
    /// Whether each node must be solved together with its influences.
    pub is_dynamic: Vec<bool>,
    /// The nodes, each after its inputs and its triggers. Those on or above a cycle of dependencies
    /// are left out.
    pub causes_first: Vec<usize>,
}

impl Links {
    pub fn new(nodes: &[Node], can_wait: Vec<bool>, crews: Option<usize>) -> Self {
        let mut users = vec![Vec::new(); nodes.len()];
        let mut dependencies = vec![Vec::new(); nodes.len()];
        for (x, node) in nodes.iter().enumerate() {
            checkpoint(1 + node.inputs.len());
            for (place, &input) in node.inputs.iter().enumerate() {
                if !node.is_dependency() {
                    users[input].push(x);
                } else if place > 0 {
                    dependencies[input].push((x, place));
                }
            }
        }
        let restrictions = (0..nodes.len()).filter(|&x| nodes[x].is_restriction());
        let is_restricted = reached(nodes.len(), restrictions, |x| &nodes[x].inputs);
        let influences_of = |x: usize| {
            let own = nodes[x].causes();
            let steers = |&&user: &&usize| {
                nodes[user].is_spare_gate()
                    || is_restricted[user]
                    || (can_wait[x] && can_wait[user])
            };
            let others =
                users[x].iter().filter(steers).chain(dependencies[x].iter().map(|(rule, _)| rule));
            own.iter().chain(others).copied().collect::<Vec<usize>>()
        };
        let mut influences: Vec<Vec<usize>> = (0..nodes.len()).map(influences_of).collect();
        let causes_first = causes_first(&causes(nodes, &dependencies));
        let mut is_plain = vec![false; nodes.len()];
        causes_first.iter().for_each(|&x| is_plain[x] = nodes[x].is_sure_dependency());
        // A sure dependency outside any cycle acts as an OR gate, by Lemma "Independence".
        let is_dynamic = |x: usize| {
            let plain = dependencies[x].iter().filter(|&&(rule, _)| is_plain[rule]).count();
            influences[x].len() > nodes[x].causes().len() + plain
                || nodes[x].gate().is_some_and(|gate| !gate.is_static())
        };
        let mut is_dynamic: Vec<bool> = (0..nodes.len()).map(is_dynamic).collect();
        for pair in queue_for_crews(nodes, crews).windows(2) {
            influences[pair[1]].push(pair[0]);
            is_dynamic[pair[1]] = true;
        }
        Self { crews, users, dependencies, can_wait, influences, is_dynamic, causes_first }
    }

    /// The [`can_wait`](Self::can_wait) of a whole tree.
    pub fn waiting(nodes: &[Node], top: usize) -> Vec<bool> {
        let inputs = |x: usize| &nodes[x].inputs[..];
        let in_use =
            reached(nodes.len(), [top], |x| if nodes[x].is_spare_gate() { &[] } else { inputs(x) });
        let units = nodes.iter().filter(|node| node.is_spare_gate()).flat_map(|node| &node.inputs);
        let under_spare = reached(nodes.len(), units.copied(), inputs);
        under_spare.into_iter().zip(in_use).map(|(under, in_use)| under && !in_use).collect()
    }

    /// The `roots`, and all that bears on them.
    pub fn closure(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        reached(self.influences.len(), roots, |x| &self.influences[x])
    }

    /// The `roots`, and all that they bear on.
    fn influenced_by(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let influenced = reversed(&self.influences);
        reached(influenced.len(), roots, |x| &influenced[x])
    }

    /// Whether each node stays failed once it is.
    pub fn permanent(&self, nodes: &[Node]) -> Vec<bool> {
        let can_recover = |&x: &usize| match &nodes[x].role {
            Role::Component(local) => !local.is_permanent(),
            Role::Gate(gate) => gate.negates(),
            Role::Foreign(_) => true,
            Role::Weibull { .. } | Role::Rule(_) => false,
        };
        self.influenced_by((0..nodes.len()).filter(can_recover))
            .into_iter()
            .map(|can| !can)
            .collect()
    }

    /// Refuses a tree whose meaning would be in doubt.
    pub fn check(&self, nodes: &[Node]) -> Result<()> {
        let refusal = |x: usize, problem: &str| {
            Err(Error::new(ErrorKind::Unsupported, format!("{}: {problem}", nodes[x].title())))
        };
        let watchers = nodes.iter().filter(|node| node.is_spare_gate() || node.is_rule());
        let watched = watchers.flat_map(Node::causes);
        let is_watched = reached(nodes.len(), watched.copied(), |x| &nodes[x].inputs);
        let is_tied = self.closure((0..nodes.len()).filter(|&x| self.is_dynamic[x]));
        for (x, node) in nodes.iter().enumerate() {
            let is_primary =
                |&&user: &&usize| nodes[user].is_spare_gate() && nodes[user].inputs[0] == x;
            if self.users[x].iter().filter(is_primary).count() > 1 {
                return refusal(
                    x,
                    "two spare gates would start by using it; give each its own first input",
                );
            }
            match &node.role {
                Role::Gate(gate) if gate.negates() && is_watched[x] => {
                    return refusal(
                        x,
                        "NOT and XOR can't be under a spare gate, a trigger or a restriction",
                    );
                }
                Role::Component(local) if local.dormancy.is_none() && self.can_wait[x] => {
                    return refusal(
                        x,
                        "it follows a chain of its own, so it can't wait under a spare gate",
                    );
                }
                Role::Weibull { .. } if is_tied[x] => {
                    return refusal(
                        x,
                        "a Weibull life can only be under static gates; give it a failure rate",
                    );
                }
                Role::Foreign(_) if is_tied[x] => {
                    return refusal(
                        x,
                        "its kind of set can only be under static gates; give it intervals",
                    );
                }
                _ => {}
            }
        }
        match self.self_sustaining(nodes) {
            Some(x) => refusal(
                x,
                "it keeps its own trigger failed, so no repair could end the failure; break the cycle",
            ),
            None => Ok(()),
        }
    }

    /// A dependency whose trigger can recover, but is failed by the dependency itself.
    fn self_sustaining(&self, nodes: &[Node]) -> Option<usize> {
        let permanent = self.permanent(nodes);
        let causes = causes(nodes, &self.dependencies);
        let mut is_acyclic = vec![false; nodes.len()];
        self.causes_first.iter().for_each(|&x| is_acyclic[x] = true);
        let mut suspects = (0..nodes.len())
            .filter(|&x| nodes[x].is_dependency() && !permanent[x] && !is_acyclic[x]);
        suspects.find(|&x| reached(nodes.len(), [nodes[x].inputs[0]], |y| &causes[y])[x])
    }
}

/// The inputs of each node, or the trigger of a dependency, and the dependencies that can fail it.
fn causes(nodes: &[Node], dependencies: &[Vec<(usize, usize)>]) -> Vec<Vec<usize>> {
    let of_node = |(node, rules): (&Node, &Vec<(usize, usize)>)| {
        node.causes().iter().copied().chain(rules.iter().map(|&(rule, _)| rule)).collect()
    };
    nodes.iter().zip(dependencies).map(of_node).collect()
}

/// Kahn's order of the nodes that no cycle of `causes` leads to.
fn causes_first(causes: &[Vec<usize>]) -> Vec<usize> {
    let effects = reversed(causes);
    let mut missing: Vec<usize> = causes.iter().map(Vec::len).collect();
    let mut order: Vec<usize> = (0..causes.len()).filter(|&x| missing[x] == 0).collect();
    let mut next = 0;
    while let Some(&x) = order.get(next) {
        for &effect in &effects[x] {
            missing[effect] -= 1;
            order.extend((missing[effect] == 0).then_some(effect));
        }
        next += 1;
    }
    order
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (x, ends) in edges.iter().enumerate() {
        ends.iter().for_each(|&end| reversed[end].push(x));
    }
    reversed
}

/// The components that share crews, in the order in which they are served. There are none if no
/// repair ever has to wait.
pub(crate) fn queue_for_crews(nodes: &[Node], crews: Option<usize>) -> Vec<usize> {
    let wanted = |x: usize| nodes[x].local_chain().map_or(0, |local| local.crews_wanted());
    let is_short = |crews: usize| (0..nodes.len()).map(wanted).sum::<usize>() > crews;
    if crews.is_some_and(is_short) {
        (0..nodes.len()).filter(|&x| wanted(x) > 0).collect()
    } else {
        Vec::new()
    }
}

/// Which of `size` nodes the `roots` lead to, themselves included.
pub(crate) fn reached<'a>(
    size: usize,
    roots: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> &'a [usize],
) -> Vec<bool> {
    let mut is_reached = vec![false; size];
    let mut open: Vec<usize> = roots.into_iter().collect();
    while let Some(x) = open.pop() {
        if !std::mem::replace(&mut is_reached[x], true) {
            checkpoint(1 + next(x).len());
            open.extend(next(x));
        }
    }
    is_reached
}

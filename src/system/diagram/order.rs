//! Proposes orders for the inputs of a subnetwork. The size of a diagram depends on them; no bound does.

use super::subnetwork::Subnetwork;

/// Orders worth trying, each a list of the inputs from the top of the diagram down.
pub(super) fn orders(subnetwork: &Subnetwork) -> Vec<Vec<usize>> {
    let leaves = leaves(subnetwork);
    vec![
        depth_first(subnetwork, |source| leaves[source]),
        depth_first(subnetwork, |source| -leaves[source]),
        depth_first(subnetwork, |_| 0.0),
    ]
}

/// How many leaves each source would have if nothing were shared.
fn leaves(subnetwork: &Subnetwork) -> Vec<f64> {
    let mut leaves = vec![1.0; subnetwork.slots.len()];
    for gate in &subnetwork.gates {
        leaves.push(gate.inputs.iter().map(|input| leaves[input.source]).sum());
    }
    leaves
}

/// The inputs as a depth-first walk meets them, if it takes a gate's inputs by rising `rank`.
fn depth_first(subnetwork: &Subnetwork, rank: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut is_met = vec![false; subnetwork.sources()];
    let (mut order, mut waiting) = (Vec::new(), vec![subnetwork.root.source]);
    while let Some(source) = waiting.pop() {
        if std::mem::replace(&mut is_met[source], true) {
            continue;
        }
        let Some(gate) = subnetwork.gate(source) else {
            order.push(source);
            continue;
        };
        let first = waiting.len();
        waiting.extend(gate.inputs.iter().rev().map(|input| input.source));
        waiting[first..].sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
    }
    order
}

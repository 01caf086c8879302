//! Proposes orders for the inputs of a subnetwork. The size of a diagram depends on them; no bound
//! does. An order lists the inputs from the top of the diagram down.

use super::subnetwork::Subnetwork;
use crate::runtime::checkpoint;

/// Some orders take the number of inputs times that of wires to find. They are skipped past this.
const MOST_QUADRATIC_WORK: usize = 20_000_000;

/// How often [`by_attraction`] moves everything.
const ATTRACTION_ROUNDS: usize = 40;

/// Orders worth trying, each found only when it is asked for. Each is by far the best of these on
/// some public tree.
pub(super) fn orders(subnetwork: &Subnetwork) -> impl Iterator<Item = Vec<usize>> {
    let wires: usize = subnetwork.gates.iter().map(|gate| gate.inputs.len()).sum();
    let is_small = subnetwork.slots.len() * wires <= MOST_QUADRATIC_WORK;
    let methods: &[fn(&Subnetwork) -> Vec<usize>] = match is_small {
        true => &[familiar_first, largest_first, by_attraction, by_weight],
        false => &[smallest_first, largest_first, by_attraction],
    };
    methods.iter().map(move |method| method(subnetwork))
}

fn smallest_first(subnetwork: &Subnetwork) -> Vec<usize> {
    let leaves = leaves(subnetwork);
    depth_first(subnetwork, |source, _| (0.0, leaves[source]))
}

fn largest_first(subnetwork: &Subnetwork) -> Vec<usize> {
    let leaves = leaves(subnetwork);
    depth_first(subnetwork, |source, _| (0.0, -leaves[source]))
}

/// Goes first to the gate that has the least share of inputs not yet placed.
fn familiar_first(subnetwork: &Subnetwork) -> Vec<usize> {
    let leaves = leaves(subnetwork);
    let mut below: Vec<Vec<usize>> = (0..subnetwork.slots.len()).map(|own| vec![own]).collect();
    for gate in &subnetwork.gates {
        let mut inputs: Vec<usize> =
            gate.inputs.iter().flat_map(|input| &below[input.source]).copied().collect();
        checkpoint(inputs.len());
        inputs.sort();
        inputs.dedup();
        below.push(inputs);
    }
    depth_first(subnetwork, |source, is_met| {
        let new = below[source].iter().filter(|&&input| !is_met[input]).count();
        (new as f64 / below[source].len() as f64, leaves[source])
    })
}

/// How many leaves each source would have if nothing were shared.
fn leaves(subnetwork: &Subnetwork) -> Vec<f64> {
    let mut leaves = vec![1.0; subnetwork.slots.len()];
    for gate in &subnetwork.gates {
        leaves.push(gate.inputs.iter().map(|input| leaves[input.source]).sum());
    }
    leaves
}

/// The inputs as a depth-first walk meets them. It takes those of a gate by rising `rank`, which
/// may depend on what has been met.
fn depth_first(subnetwork: &Subnetwork, rank: impl Fn(usize, &[bool]) -> (f64, f64)) -> Vec<usize> {
    /// With more inputs left than this, a gate ranks them only once.
    const FEW: usize = 32;
    let mut is_met = vec![false; subnetwork.sources()];
    let (mut order, mut path) = (Vec::new(), vec![vec![subnetwork.root.source]]);
    let sort = |sources: &mut Vec<usize>, is_met: &[bool]| {
        checkpoint(sources.len());
        // The bits of a share rise with it.
        sources.sort_by_cached_key(|&source| {
            let (share, count) = rank(source, is_met);
            std::cmp::Reverse((share.to_bits(), count as i128))
        });
    };
    while let Some(waiting) = path.last_mut() {
        if waiting.len() <= FEW {
            sort(waiting, &is_met);
        }
        let Some(source) = waiting.pop() else {
            path.pop();
            continue;
        };
        if std::mem::replace(&mut is_met[source], true) {
        } else if let Some(gate) = subnetwork.gate(source) {
            let mut inputs = gate.inputs.iter().rev().map(|input| input.source).collect();
            sort(&mut inputs, &is_met);
            path.push(inputs);
        } else {
            order.push(source);
        }
    }
    order
}

/// Minato's dynamic weights: each gate divides its weight among its inputs, and the heaviest input
/// comes next and is then left out.
fn by_weight(subnetwork: &Subnetwork) -> Vec<usize> {
    let inputs = subnetwork.slots.len();
    let mut is_left = vec![true; subnetwork.sources()];
    let heaviest = |_| {
        let gates = (inputs..subnetwork.sources()).zip(&subnetwork.gates);
        for (own, gate) in gates.clone() {
            checkpoint(gate.inputs.len());
            is_left[own] = gate.inputs.iter().any(|input| is_left[input.source]);
        }
        let mut weights = vec![0.0_f64; subnetwork.sources()];
        weights[subnetwork.root.source] = 1.0;
        for (own, gate) in gates.rev() {
            let left = gate.inputs.iter().filter(|input| is_left[input.source]);
            let share = weights[own] / left.clone().count() as f64;
            left.for_each(|input| weights[input.source] += share);
        }
        let left = (0..inputs).rev().filter(|&input| is_left[input]);
        let heaviest = left.max_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
        is_left[heaviest] = false;
        Some(heaviest)
    };
    (0..inputs).filter_map(heaviest).collect()
}

/// The FORCE heuristic: everything moves to the mean of the centres of the gates that it touches.
fn by_attraction(subnetwork: &Subnetwork) -> Vec<usize> {
    let inputs = subnetwork.slots.len();
    let mut places = vec![0.0; inputs];
    for (place, input) in largest_first(subnetwork).into_iter().enumerate() {
        places[input] = place as f64;
    }
    for gate in &subnetwork.gates {
        let total: f64 = gate.inputs.iter().map(|input| places[input.source]).sum();
        places.push(total / gate.inputs.len() as f64);
    }
    let mut order: Vec<usize> = (0..places.len()).collect();
    for _ in 0..ATTRACTION_ROUNDS {
        order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
        order.iter().enumerate().for_each(|(place, &source)| places[source] = place as f64);
        let mut pulls = vec![(0.0, 0.0); places.len()];
        for (own, gate) in (inputs..).zip(&subnetwork.gates) {
            checkpoint(gate.inputs.len());
            let touched = gate.inputs.iter().map(|input| input.source).chain([own]);
            let total: f64 = touched.clone().map(|source| places[source]).sum();
            let centre = total / (gate.inputs.len() + 1) as f64;
            touched.for_each(|at| pulls[at] = (pulls[at].0 + centre, pulls[at].1 + 1.0));
        }
        places = pulls.iter().map(|(total, count)| total / count).collect();
    }
    order.retain(|&source| source < inputs);
    order
}

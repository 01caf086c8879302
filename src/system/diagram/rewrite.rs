//! Rewrites a network so that it has more and smaller modules. Its function stays the same.

use foldhash::HashMap;

use super::network::{Logic, Network, Wire};

/// A round may reveal work for the next. Real trees settle in a few.
const MOST_ROUNDS: usize = 8;

/// An AND of more modules than this is nested, as importance takes a pass for each input.
const WIDEST_GROUP: usize = 8;

pub(super) fn simplified(mut network: Network) -> Network {
    for _ in 0..MOST_ROUNDS {
        let next = regrouped(&network);
        if next.junctions == network.junctions {
            break;
        }
        network = next;
    }
    network
}

/// Coalesces nested ANDs, and makes one module of the modules that always meet in an AND.
fn regrouped(network: &Network) -> Network {
    let is_module = network.modules();
    let inputs = coalesced(network, &is_module);
    let companions = companions(network, &inputs, &is_module);
    let mut next = Network::empty();
    let mut wires = vec![Wire::TRUE; inputs.len()];
    for (place, inputs) in inputs.iter().enumerate() {
        let Some(inputs) = inputs else { continue };
        let renamed = |wire: &Wire| wires[wire.source].negated_if(wire.negated);
        let mut grouped = Vec::with_capacity(inputs.len());
        for input in inputs {
            match companions[input.source].as_deref() {
                None => grouped.push(renamed(input)),
                Some([]) => {}
                Some(group) => grouped.push(nested(&mut next, group.iter().map(renamed).collect())),
            }
        }
        wires[place] = next.add(network.junctions[place].logic, grouped);
    }
    next.root = wires[network.root.source].negated_if(network.root.negated);
    next
}

/// The AND of independent inputs, as a tree of narrow gates.
fn nested(network: &mut Network, mut inputs: Vec<Wire>) -> Wire {
    while inputs.len() > WIDEST_GROUP {
        let parts = inputs.chunks(WIDEST_GROUP);
        inputs = parts.map(|part| network.add(Logic::All, part.to_vec())).collect();
    }
    network.add(Logic::All, inputs)
}

/// The inputs of each junction that is still needed once an AND has taken over the inputs of the
/// ANDs that only it uses. Modules stay whole.
fn coalesced(network: &Network, is_module: &[bool]) -> Vec<Option<Vec<Wire>>> {
    let uses = network.uses();
    let is_and = |place: usize| network.junctions[place].logic == Logic::All;
    let mut is_needed: Vec<bool> = uses.iter().map(|&uses| uses > 0).collect();
    let mut all = vec![None; uses.len()];
    for place in (0..uses.len()).rev() {
        if !is_needed[place] {
            continue;
        }
        let (mut inputs, mut waiting) = (Vec::new(), network.junctions[place].inputs.clone());
        while let Some(input @ Wire { source, negated }) = waiting.pop() {
            let is_nested = is_and(place) && is_and(source) && !negated;
            if is_nested && uses[source] == 1 && !is_module[source] {
                is_needed[source] = false;
                waiting.extend(&network.junctions[source].inputs);
            } else {
                inputs.push(input);
            }
        }
        inputs.reverse();
        all[place] = Some(inputs);
    }
    all
}

/// Groups the modules that are inputs of the same ANDs and of nothing else, each with one sign
/// throughout. The first of a group has the group's wires, and the others an empty list.
fn companions(
    network: &Network,
    inputs: &[Option<Vec<Wire>>],
    is_module: &[bool],
) -> Vec<Option<Vec<Wire>>> {
    let mut users: Vec<Vec<usize>> = vec![Vec::new(); inputs.len()];
    let mut signs = vec![None; inputs.len()];
    let mut may_join = is_module.to_vec();
    for (place, inputs) in inputs.iter().enumerate() {
        for &Wire { source, negated } in inputs.iter().flatten() {
            users[source].push(place);
            may_join[source] &= network.junctions[place].logic == Logic::All
                && *signs[source].get_or_insert(negated) == negated;
        }
    }
    let mut firsts: HashMap<&[usize], usize> = HashMap::default();
    let mut groups: Vec<Option<Vec<Wire>>> = vec![None; inputs.len()];
    for source in (0..inputs.len()).filter(|&source| may_join[source]) {
        let Some(negated) = signs[source] else { continue };
        let first = *firsts.entry(&users[source]).or_insert(source);
        groups[source] = Some(Vec::new());
        groups[first].get_or_insert_default().push(Wire { source, negated });
    }
    groups
}

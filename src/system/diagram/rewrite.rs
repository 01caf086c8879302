//! Rewrites a network so that it has more and smaller modules. Its function stays the same.

use foldhash::{HashMap, HashSet};

use super::network::{Logic, Network, Wire};

/// A round may reveal work for the next. Real trees settle in a few.
const MOST_ROUNDS: usize = 8;

/// A gate over more modules than this is nested, as searches take a pass for each input.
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

/// Coalesces nested ANDs, makes one module of the modules that always meet in an AND, and takes
/// common causes out of wide gates.
fn regrouped(network: &Network) -> Network {
    let (uses, is_module) = (network.uses(), network.modules());
    let inputs = coalesced(network, &uses, &is_module);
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
                Some(group) => {
                    grouped.push(nested(&mut next, Logic::All, group.iter().map(renamed).collect()))
                }
            }
        }
        let logic = network.junctions[place].logic;
        let is_sole_user = inputs.iter().all(|input| uses[input.source] == 1);
        let are_modules = inputs.iter().all(|input| is_module[input.source]);
        wires[place] = match logic {
            Logic::Parity if is_sole_user && are_modules => nested(&mut next, logic, grouped),
            Logic::All | Logic::AtLeast(_) if is_sole_user && grouped.len() > WIDEST_GROUP => {
                factored(&mut next, logic, &grouped).unwrap_or_else(|| next.add(logic, grouped))
            }
            _ => next.add(logic, grouped),
        };
    }
    next.root = wires[network.root.source].negated_if(network.root.negated);
    next
}

/// A monotone gate over ANDs that have inputs in common, as the AND of those and of the gate over
/// the rest. Likewise for ORs, such as the channels of a voting group with a common cause.
fn factored(network: &mut Network, logic: Logic, inputs: &[Wire]) -> Option<Wire> {
    let Wire { source, negated } = *inputs.get(1)?;
    let mut common = network.junctions[source].inputs.clone();
    for input in inputs {
        let junction = &network.junctions[input.source];
        let own: HashSet<&Wire> = junction.inputs.iter().collect();
        common.retain(|wire| own.contains(wire));
        if junction.logic != Logic::All || input.negated != negated || common.is_empty() {
            return None;
        }
    }
    let taken: HashSet<Wire> = common.iter().copied().collect();
    let rests = inputs.iter().map(|input| {
        let mut rest = network.junctions[input.source].inputs.clone();
        rest.retain(|wire| !taken.contains(wire));
        network.add(Logic::All, rest).negated_if(negated)
    });
    let rests = rests.collect();
    common.push(network.add(logic, rests).negated_if(negated));
    Some(network.add(Logic::All, common).negated_if(negated))
}

/// The AND or the parity of independent inputs, as a tree of narrow gates.
fn nested(network: &mut Network, logic: Logic, mut inputs: Vec<Wire>) -> Wire {
    while inputs.len() > WIDEST_GROUP {
        let parts = inputs.chunks(WIDEST_GROUP);
        inputs = parts.map(|part| network.add(logic, part.to_vec())).collect();
    }
    network.add(logic, inputs)
}

/// The inputs of each junction that is still needed once an AND has taken over the inputs of the
/// ANDs that only it uses. Modules stay whole.
fn coalesced(network: &Network, uses: &[usize], is_module: &[bool]) -> Vec<Option<Vec<Wire>>> {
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

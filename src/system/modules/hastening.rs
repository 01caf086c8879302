//! Finds the constant parameters that only ever hasten an event: Lemma "Hastening".

use std::collections::BTreeMap;

use super::findings::Setting;
use crate::query::Side;
use crate::system::product::Circuit;
use crate::system::tree::{Gate, Node, Role, is_uncertain};

/// How the time of a node's failure depends on that of one component. Each kind includes those
/// before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    None,
    /// It has one value until the component's is too late, and then the node never fails.
    Enabled,
    /// It never comes sooner as the component's comes later.
    Rising,
    Unknown,
}

/// For those of the uncertain parameters, the ends at which the event leans to this `side`.
pub(super) fn hastening_ends(circuit: &Circuit, ranges: &[[f64; 2]], side: Side) -> Setting {
    if !circuit.nodes.iter().all(is_timed_alone) {
        return Setting::default();
    }
    let mut hastens: BTreeMap<u32, bool> = BTreeMap::new();
    for (x, local) in circuit.components() {
        let is_rising = dependence(circuit, x) <= Dependence::Rising;
        for monomial in local.moves[0].iter().flat_map(|each| each.rate.monomials()) {
            let is_positive = monomial.coefficient.head >= 0.0
                && monomial
                    .parameters
                    .iter()
                    .all(|&parameter| ranges[parameter as usize][0] >= 0.0);
            for &parameter in monomial.parameters.iter().filter(|&&p| is_uncertain(ranges, p)) {
                *hastens.entry(parameter).or_insert(true) &= is_rising && is_positive;
            }
        }
    }
    hastens.retain(|_, hastens| *hastens);
    hastens.into_keys().map(|p| (p, ranges[p as usize][usize::from(side == Side::Upper)])).collect()
}

/// Whether a node fails once, at a time that is its own or a function of its inputs' times.
fn is_timed_alone(node: &Node) -> bool {
    match &node.role {
        Role::Component(local) => local.is_up_or_down() && local.moves[1].is_empty(),
        Role::Gate(gate) => {
            matches!(gate, Gate::And | Gate::Or | Gate::AtLeast(_) | Gate::PriorityAnd(_))
        }
        _ => false,
    }
}

/// That of the circuit's event on one `component`.
fn dependence(circuit: &Circuit, component: usize) -> Dependence {
    let mut of_node = Vec::with_capacity(circuit.nodes.len());
    for (x, node) in circuit.nodes.iter().enumerate() {
        let widest = |inputs: &[usize]| -> Dependence {
            inputs.iter().map(|&input| of_node[input]).max().unwrap_or(Dependence::None)
        };
        let all = widest(&node.inputs);
        of_node.push(match node.gate() {
            None if x == component => Dependence::Rising,
            _ if matches!(all, Dependence::None | Dependence::Unknown) => all,
            _ if node.inputs.len() == 1 => all,
            Some(Gate::And) => all,
            Some(Gate::PriorityAnd(_)) if widest(&node.inputs[1..]) <= Dependence::Enabled => {
                Dependence::Enabled
            }
            Some(Gate::PriorityAnd(_)) => Dependence::Unknown,
            _ => Dependence::Rising,
        });
    }
    of_node[circuit.events[0]]
}

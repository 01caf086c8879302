//! Recognises a circuit whose extreme processes are two constant chains: Lemma "Monotone circuit".

use std::collections::BTreeMap;

use super::findings::Setting;
use crate::query::Side;
use crate::system::product::Circuit;
use crate::system::tree::{Role, is_uncertain};

/// The values of the parameters under which failures are least likely, and most. `None` unless the
/// gates are static and coherent, each component is only up or down and starts up, and each
/// parameter only raises rates of failure, or only those of repair.
pub(super) fn extreme_corners(circuit: &Circuit, ranges: &[[f64; 2]]) -> Option<[Setting; 2]> {
    let mut hastens_failure: BTreeMap<u32, bool> = BTreeMap::new();
    for node in &circuit.nodes {
        let local = match &node.role {
            Role::Gate(gate) if gate.is_static() && !gate.negates() => continue,
            Role::Component(local) if local.is_up_or_down() => local,
            _ => return None,
        };
        for (is_failure, moves) in [true, false].into_iter().zip(&local.moves) {
            for monomial in moves.iter().flat_map(|each| each.rate.monomials()) {
                let is_negative = |&parameter: &u32| ranges[parameter as usize][0] < 0.0;
                if monomial.coefficient.head < 0.0 || monomial.parameters.iter().any(is_negative) {
                    return None;
                }
                for &parameter in monomial.parameters.iter().filter(|&&p| is_uncertain(ranges, p)) {
                    if *hastens_failure.entry(parameter).or_insert(is_failure) != is_failure {
                        return None;
                    }
                }
            }
        }
    }
    let corner = |side: Side| {
        let end = |(&parameter, &hastens): (&u32, &bool)| {
            (parameter, ranges[parameter as usize][usize::from(hastens == (side == Side::Upper))])
        };
        hastens_failure.iter().map(end).collect()
    };
    Some([Side::Lower, Side::Upper].map(corner))
}

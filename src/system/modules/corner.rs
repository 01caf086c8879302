//! Guesses the values of the parameters that make a failure least and most likely. Any guess is a
//! member of the set, so no bound depends on it.

use std::collections::BTreeMap;

use super::findings::Setting;
use crate::query::Side;
use crate::system::tree::{Cause, Expression, Node, Role, Rule, is_uncertain};

/// An end for each uncertain parameter of the `nodes`, such that their failures lean to this `side`.
pub(super) fn corner(nodes: &[Node], ranges: &[[f64; 2]], side: Side) -> Setting {
    let middle = |parameter: u32| ranges[parameter as usize].iter().sum::<f64>() / 2.0;
    let mut harm: BTreeMap<u32, f64> = BTreeMap::new();
    let mut weigh = |expression: &Expression, weight: f64| {
        for monomial in expression.monomials() {
            let size = monomial.parameters.iter().map(|&p| middle(p)).product::<f64>()
                * monomial.coefficient.head;
            for &parameter in monomial.parameters.iter().filter(|&&p| is_uncertain(ranges, p)) {
                *harm.entry(parameter).or_default() += weight * size / middle(parameter);
            }
        }
    };
    for node in nodes {
        match &node.role {
            Role::Component(local) => {
                let badness = |x: u32| f64::from(local.failed[x as usize]);
                for (x, moves) in (0..).zip(&local.moves) {
                    for each in moves {
                        // A move that fails the component counts for more than one towards that.
                        let lean =
                            if each.cause == Cause::Repair || each.target < x { -1.0 } else { 1.0 };
                        weigh(&each.rate, lean + FAILING * (badness(each.target) - badness(x)));
                    }
                }
                local.start.iter().for_each(|(x, chance)| weigh(chance, badness(*x)));
                local.dormancy.iter().for_each(|factor| weigh(factor, 1.0));
            }
            Role::Weibull { scale, .. } => weigh(scale, -1.0),
            Role::Rule(Rule::Dependency(chance)) => weigh(chance, 1.0),
            _ => {}
        }
    }
    let end = |(parameter, harm): (u32, f64)| {
        (parameter, ranges[parameter as usize][usize::from((harm >= 0.0) == (side == Side::Upper))])
    };
    harm.into_iter().map(end).collect()
}

const FAILING: f64 = 1000.0;

/// The `ranges`, with some parameters at one value.
pub(super) fn pinned(ranges: &[[f64; 2]], setting: &[(u32, f64)]) -> Vec<[f64; 2]> {
    let mut ranges = ranges.to_vec();
    setting.iter().for_each(|&(parameter, value)| ranges[parameter as usize] = [value; 2]);
    ranges
}

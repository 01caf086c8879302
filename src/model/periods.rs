//! Periods of end components.

use super::graph::Graph;
use super::qualitative::Qualitative;
use super::{Dynamics, Model};
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// An end component of a discrete chain whose period is 2 or more.
pub(crate) struct PeriodicComponent {
    /// A process that stays in the component visits these in turn. Their number is the period.
    pub cyclic_classes: Vec<Vec<usize>>,
    /// Whether no row leaves it.
    pub is_closed: bool,
}

/// The least common multiple of the periods of the `components`, or `usize::MAX` if that is less.
pub(crate) fn common_period(components: &[PeriodicComponent]) -> usize {
    let periods = components.iter().map(|component| component.cyclic_classes.len());
    periods.fold(1, |common, period| common.saturating_mul(period / gcd(common, period)))
}

/// Those of the end `components` that are periodic, by Lemma "Cyclic classes". In continuous time
/// none is.
pub(crate) fn periodic_components(
    dynamics: Dynamics,
    components: &[Vec<usize>],
    runtime: &Runtime,
) -> Halting<Vec<PeriodicComponent>> {
    let mut periodic = Vec::new();
    if dynamics.model.time == Time::Continuous {
        return Ok(periodic);
    }
    let mut qualitative = Qualitative::new(dynamics, runtime);
    let mut inside = vec![false; dynamics.model.states];
    let mut position = vec![0; dynamics.model.states];
    for component in components.iter().filter(|component| component.len() > 1) {
        component.iter().for_each(|&x| inside[x] = true);
        let graph = qualitative.graph(component, &inside, &mut position)?;
        let (period, depths) = period_and_depths(&graph);
        if period > 1 {
            let mut cyclic_classes = vec![Vec::new(); period];
            for (&x, depth) in component.iter().zip(depths.into_iter().flatten()) {
                cyclic_classes[depth % period].push(x);
            }
            let mut is_closed = true;
            for &x in component {
                let mut targets = qualitative.targets(x, |_| true)?.into_iter().flatten();
                is_closed &= targets.all(|y| inside.get(y) == Some(&true));
            }
            periodic.push(PeriodicComponent { cyclic_classes, is_closed });
        }
        component.iter().for_each(|&x| inside[x] = false);
    }
    Ok(periodic)
}

/// The period of an end component's `graph`, and each node's depth in a search tree. If the period
/// is above 1, only the hub, which is the last node, has no depth.
fn period_and_depths(graph: &Graph) -> (usize, Vec<Option<usize>>) {
    let hub = graph.nodes() - 1;
    let mut depths = vec![None; graph.nodes()];
    depths[0] = Some(0);
    let mut pending = vec![(0, 0_usize)];
    let mut period = 0;
    while let Some((node, depth)) = pending.pop() {
        for to in graph.next(node) {
            match depths[to] {
                // Mass that may go anywhere may stay put.
                _ if to == hub => return (1, depths),
                Some(other) => period = gcd(period, (depth + 1).abs_diff(other)),
                None => {
                    depths[to] = Some(depth + 1);
                    pending.push((to, depth + 1));
                }
            }
        }
    }
    (period, depths)
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Whether limits exist, and are the same from every state: Lemma "Ergodicity".
pub(crate) fn is_ergodic(model: &Model, runtime: &Runtime) -> Halting<bool> {
    let dynamics = Dynamics::plain(model);
    let states = (0..model.states).collect();
    let components = Qualitative::new(dynamics, runtime).end_components(states)?;
    Ok(components.len() == 1 && periodic_components(dynamics, &components, runtime)?.is_empty())
}

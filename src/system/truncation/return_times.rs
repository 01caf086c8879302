//! How long repairable components can take until all work again: Lemma "Return".

use crate::numeric::Enclosure;
use crate::system::product::Circuit;
use crate::system::tree::{Cause, LocalChain, Role};

/// Bounds on the mean time from each state to the one in which all work, for every process.
pub(crate) struct ReturnTimes {
    /// By the number of components that are down.
    by_count: Vec<f64>,
    /// What each adds while it is down, if the load is below that of one crew.
    by_component: Option<Vec<f64>>,
}

/// The greatest rate of failure and the least of repair, of a component that is only up or down.
fn worst_rates(local: &LocalChain, ranges: &[[f64; 2]]) -> Option<[f64; 2]> {
    let [up, down] = &local.moves[..] else { return None };
    let ([failure], [repair]) = (&up[..], &down[..]) else { return None };
    let is_plain =
        repair.cause == Cause::Repair && local.start.len() == 1 && local.tests.is_empty();
    let [failure, repair] =
        [failure, repair].map(|each| each.rate.extremes(ranges).values.guaranteed());
    (is_plain && repair.low > 0.0).then_some([failure.high, repair.low])
}

impl ReturnTimes {
    /// `None` unless the circuit has only such components, under static gates.
    pub fn new(circuit: &Circuit, ranges: &[[f64; 2]]) -> Option<Self> {
        let is_static = |role: &Role| match role {
            Role::Gate(gate) => gate.is_static(),
            other => matches!(other, Role::Component(_)),
        };
        if !circuit.nodes.iter().all(|node| is_static(&node.role)) {
            return None;
        }
        let rates: Vec<[f64; 2]> = circuit
            .components()
            .map(|(_, local)| worst_rates(local, ranges))
            .collect::<Option<_>>()?;
        Some(Self {
            by_count: by_count(&rates, circuit.links.crews.unwrap_or(usize::MAX)),
            by_component: by_component(&rates),
        })
    }

    /// The bound from the state in which each component is in its own state 0 or 1.
    pub fn from(&self, local_states: &[u32]) -> f64 {
        let down = || (0..local_states.len()).filter(|&i| local_states[i] == 1);
        let work = |each: &Vec<f64>| total(down().map(|i| each[i])).high;
        self.by_count[down().count()].min(self.by_component.as_ref().map_or(f64::INFINITY, work))
    }
}

fn total(numbers: impl Iterator<Item = f64>) -> Enclosure {
    numbers.fold(Enclosure::ZERO, |sum, number| sum + Enclosure::point(number))
}

/// From a chain of counts that rises as fast and falls as slowly as any state with that count.
fn by_count(rates: &[[f64; 2]], crews: usize) -> Vec<f64> {
    let [mut failures, mut repairs] =
        [0, 1].map(|kind| rates.iter().map(|own| own[kind]).collect::<Vec<f64>>());
    failures.sort_by(f64::total_cmp);
    repairs.sort_by(f64::total_cmp);
    let mut steps_down = vec![0.0; rates.len() + 2];
    for count in (1..=rates.len()).rev() {
        let rise = total(failures[count..].iter().copied()).high;
        let fall = total(repairs[..count.min(crews)].iter().copied()).low;
        let detour = Enclosure::point(steps_down[count + 1]).times(rise);
        steps_down[count] =
            (Enclosure::point(1.0) + detour).without_nan().over(fall).without_nan().high;
    }
    (0..=rates.len())
        .map(|count| total(steps_down[..=count].iter().copied()).without_nan().high)
        .collect()
}

/// From the work that is left, which one crew lessens faster than failures add to it.
fn by_component(rates: &[[f64; 2]]) -> Option<Vec<f64>> {
    let work = |[_, repair]: &[f64; 2]| Enclosure::point(1.0).over(*repair).high;
    let load = total(rates.iter().map(|own| Enclosure::point(work(own)).times(own[0]).high));
    let spare = (Enclosure::point(1.0) - load).low;
    (spare > 0.0)
        .then(|| rates.iter().map(|own| Enclosure::point(work(own)).over(spare).high).collect())
}

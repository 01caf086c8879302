//! How long repairable components can take until all work again: Lemma "Return".

use crate::numeric::Enclosure;
use crate::system::product::Circuit;
use crate::system::tree::{Cause, LocalChain, Role};

/// The weights of the work that are tried, besides 0. Any weight gives a bound.
const WEIGHTS: std::ops::Range<i32> = -12..20;

/// Bounds on the mean time from each state to the one in which all work, for every process.
pub(crate) struct ReturnTimes {
    /// What the number of components that are down adds.
    by_count: Vec<f64>,
    /// What each adds while it is down.
    by_component: Vec<f64>,
}

/// The greatest rate of failure and the least of repair, of a component that is only up or down.
fn worst_rates(local: &LocalChain, ranges: &[[f64; 2]]) -> Option<[f64; 2]> {
    let [up, down] = &local.moves[..] else { return None };
    let ([failure], [repair]) = (&up[..], &down[..]) else { return None };
    let is_plain = repair.cause == Cause::Repair && local.is_up_or_down();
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
        let crews = circuit.links.crews.unwrap_or(usize::MAX);
        let weights =
            [0.0].into_iter().chain(WEIGHTS.map(|power| 2_f64.powf(f64::from(power) / 2.0)));
        let half_down: Vec<u32> = (0..rates.len() as u32).map(|i| 1 - i % 2).collect();
        let candidates = weights.map(|weight| Self::weighted(&rates, crews, weight));
        candidates.min_by(|a, b| a.from(&half_down).total_cmp(&b.from(&half_down)))
    }

    /// The bound in which each mean time of repair that is due has this `weight`. The steps between
    /// counts make up for what that leaves.
    fn weighted(rates: &[[f64; 2]], crews: usize, weight: f64) -> Self {
        let point = Enclosure::point;
        let by_component: Vec<f64> =
            rates.iter().map(|&[_, repair]| point(weight).over(repair).high).collect();
        let loads = rates
            .iter()
            .zip(&by_component)
            .map(|(&[failure, _], &work)| point(work).times(failure).high);
        // The sums of the greatest rates of failure and loads, and of the least rates of repair.
        let rises = running_sums(rates.iter().map(|own| -own[0]));
        let loads = running_sums(loads.map(|load| -load));
        let falls = running_sums(rates.iter().map(|own| own[1]));
        let mut steps = vec![0.0; rates.len() + 2];
        for count in (1..=rates.len()).rev() {
            let (working, served) = (rates.len() - count, count.min(crews));
            let detour = point(steps[count + 1]).times(-rises[working].low);
            let drift = point(1.0) - loads[working] - point(weight).times(served as f64) + detour;
            steps[count] = drift.over(falls[served].low).without_nan().high.max(0.0);
        }
        let add = |sum: &mut f64, &step: &f64| {
            *sum = (point(*sum) + point(step)).without_nan().high;
            Some(*sum)
        };
        Self { by_count: steps.iter().scan(0.0, add).collect(), by_component }
    }

    /// The bound from the state in which each component is in its own state 0 or 1.
    pub fn from(&self, local_states: &[u32]) -> f64 {
        let down = || (0..local_states.len()).filter(|&i| local_states[i] == 1);
        let start = Enclosure::point(self.by_count[down().count()]);
        down().fold(start, |sum, i| sum + Enclosure::point(self.by_component[i])).without_nan().high
    }
}

/// Encloses the sum of the 0, 1, 2, ... least `numbers`.
fn running_sums(numbers: impl Iterator<Item = f64>) -> Vec<Enclosure> {
    let mut numbers: Vec<f64> = numbers.collect();
    numbers.sort_by(f64::total_cmp);
    let mut sums = vec![Enclosure::ZERO];
    numbers
        .into_iter()
        .for_each(|number| sums.push(sums[sums.len() - 1] + Enclosure::point(number)));
    sums
}

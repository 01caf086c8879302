//! The gain of an end component: the least long-run average of the processes that stay in it.
//!
//! For any bias `h`, the gain of one cycle lies between the least and the greatest entry of
//! `Φ h - h` on the component. See Lemma "Gain of a cycle".

use super::graph::CycleGraph;
use super::level::one_rounding_around;
use super::map::{CycleMap, CycleTrial};
use super::paths::LateJumps;
use crate::numeric::{Enclosure, extremes};
use crate::query::Side;
use crate::runtime::Halting;

/// What has been proved about one gain, in the minimised question. Only a trial narrows it.
pub(crate) struct CycleGain<'a> {
    map: &'a CycleMap<'a>,
    period: f64,
    /// For each unit of time.
    proved: Enclosure,
}

impl<'a> CycleGain<'a> {
    pub fn map(&self) -> &'a CycleMap<'a> {
        self.map
    }

    /// The duration of a cycle, within one rounding.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// Narrows the gain by the bias of `trial`.
    pub fn narrow(&mut self, trial: &CycleTrial) {
        if std::ptr::addr_eq(trial.map(), self.map) {
            let ends = trial.residuals().flat_map(|residual| [residual.low, residual.high]);
            self.proved = self.proved.meet(per_unit_of_time(extremes(ends), self.period));
        }
    }
}

/// Encloses the gain of the `component`, as far as the biases of `propose` prove it. The rewards of
/// the `graph` are within one rounding, and an average of them is within `range`.
pub(super) fn enclose_gain(
    graph: &CycleGraph,
    side: Side,
    component: &[usize],
    (range, period): (Enclosure, f64),
    propose: impl FnOnce(&mut CycleGain) -> Halting,
) -> Halting<Enclosure> {
    let domain = graph.set_of(component);
    if let Some(reward) = sole_reward(graph, &domain)? {
        return Ok(side.conjugate(one_rounding_around(reward).meet(range)));
    }
    let mut proved = side.conjugate(range);
    if graph.idle_part(domain.clone())?.contains(&true) {
        proved.high = proved.high.min(0.0);
    }
    if proved.low == proved.high {
        return Ok(proved);
    }
    let map = CycleMap::new(graph, side, &domain, |_| None, &[])?;
    let mut gain = CycleGain { map: &map, period, proved };
    propose(&mut gain)?;
    Ok(gain.proved)
}

/// The reward for each unit of time, if all processes that stay in `component` always earn the same.
fn sole_reward(graph: &CycleGraph, component: &[bool]) -> Halting<Option<f64>> {
    let paths = graph.paths_within(component, LateJumps::Ignored)?;
    if !paths.earning()?.iter().zip(component).any(|(earns, inside)| *earns && *inside) {
        return Ok(Some(0.0));
    }
    let mut rewards = extremes([]);
    for visit in paths.visits(component.to_vec())? {
        let stretch = &graph.stretches[visit.span.stretch];
        if visit.states.iter().any(|&x| stretch.dynamics.has_jump_rewards(x)) {
            return Ok(None);
        }
        if !stretch.is_jump {
            rewards =
                rewards.hull(extremes(visit.states.iter().map(|&x| stretch.dynamics.reward(x))));
        }
    }
    Ok((rewards.low == rewards.high).then_some(rewards.low))
}

/// Encloses `gain` over a `period` that is known within one rounding.
pub(super) fn per_unit_of_time(gain: Enclosure, period: f64) -> Enclosure {
    gain.over(period.next_down()).hull(gain.over(period.next_up()))
}

//! The gain of an end component: the least long-run average of the processes that stay in it.
//!
//! For any bias `h`, the gain lies between the least and the greatest entry of `G h` on the
//! component, where only the rows that stay in it count. See Lemma "Gain".

use super::drifts::{Report, greatest_drift, least_drift};
use crate::certify::residual::{Residual, is_admissible};
use crate::model::Dynamics;
use crate::numeric::{DoubleDouble, Enclosure, extremes};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};

/// A proposed solution of `G h = g` on one end component.
#[derive(Clone, Copy)]
pub(crate) struct GainAndBias<'a> {
    pub gain: DoubleDouble,
    /// For each state of the chain. Only the entries of the component are read.
    pub bias: &'a [DoubleDouble],
}

/// What has been proved about the gain of each end component, in the minimised question.
pub(crate) struct GainCertificate<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    components: &'a [Vec<usize>],
    runtime: &'a Runtime<'a>,
    proved: Vec<Enclosure>,
    /// `+∞`, except on a component during its check. So only the rows that stay in it count.
    bias: Vec<DoubleDouble>,
}

impl<'a> GainCertificate<'a> {
    /// The `dynamics` have no discount. Without jump rewards, each gain starts as the range of the
    /// rewards, which is what a bias of 0 proves.
    pub(super) fn new(
        dynamics: Dynamics<'a>,
        side: Side,
        components: &'a [Vec<usize>],
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let range = |component: &Vec<usize>| {
            if component.iter().any(|&x| dynamics.has_jump_rewards(x)) {
                return Enclosure::ANYTHING;
            }
            side.conjugate(extremes(component.iter().map(|&x| dynamics.reward(x))))
        };
        let proved = components.iter().map(range).collect();
        let bias = vec![f64::INFINITY.into(); dynamics.model.states];
        Self { dynamics, side, components, runtime, proved, bias }
    }

    pub fn dynamics(&self) -> Dynamics<'a> {
        self.dynamics
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn components(&self) -> &'a [Vec<usize>] {
        self.components
    }

    /// The gain of each component.
    pub fn gains(&self) -> &[Enclosure] {
        &self.proved
    }

    pub(super) fn into_gains(self) -> Vec<Enclosure> {
        self.proved
    }

    /// Bounds the gain of the component with this `index` from below. Returns whether the bound is
    /// the proposed gain itself, because no row has a negative drift.
    pub fn bound_below(
        &mut self,
        index: usize,
        proposal: GainAndBias,
        report: &mut Report,
    ) -> Halting<bool> {
        let Self { dynamics, components, runtime, .. } = *self;
        let least = self.with_residual(&components[index], proposal, |residual| {
            least_drift(dynamics.model, residual, &components[index], runtime, report)
        });
        let Some(least) = least.transpose()? else { return Ok(false) };
        let low = gain_plus(proposal.gain, least).low;
        self.proved[index] = self.proved[index].meet(Enclosure::new(low, f64::INFINITY));
        Ok(least >= 0.0)
    }

    /// Bounds the gain of the component with this `index` from above, by a process that stays in
    /// the states of it that are `kept`.
    pub fn bound_above(
        &mut self,
        index: usize,
        kept: impl Fn(usize) -> bool,
        proposal: GainAndBias,
    ) -> Halting {
        let Self { dynamics, components, runtime, .. } = *self;
        let part: Vec<usize> = components[index].iter().copied().filter(|&x| kept(x)).collect();
        let greatest = self.with_residual(&part, proposal, |residual| {
            greatest_drift(dynamics.model, residual, part.iter().copied(), runtime)
        });
        let Some(greatest) = greatest.transpose()? else { return Ok(()) };
        let high = gain_plus(proposal.gain, greatest).high;
        self.proved[index] = self.proved[index].meet(Enclosure::new(f64::NEG_INFINITY, high));
        Ok(())
    }

    /// Calls `pass` with `G h - g` on some `states`, unless there are none or the `proposal` is
    /// inadmissible.
    fn with_residual<T>(
        &mut self,
        states: &[usize],
        proposal: GainAndBias,
        pass: impl FnOnce(&Residual) -> T,
    ) -> Option<T> {
        let GainAndBias { gain, bias } = proposal;
        let states = states.iter().copied();
        let has_bias = |x: usize| bias.get(x).copied().is_some_and(is_admissible);
        if states.len() == 0 || !is_admissible(gain) || !states.clone().all(has_bias) {
            return None;
        }
        states.clone().for_each(|x| self.bias[x] = bias[x]);
        let found = pass(
            &Residual::among(&self.dynamics, self.side, &self.bias, states.clone())
                .against_gain(gain),
        );
        states.for_each(|x| self.bias[x] = f64::INFINITY.into());
        Some(found)
    }
}

/// Encloses `gain + drift`.
pub(crate) fn gain_plus(gain: DoubleDouble, drift: f64) -> Enclosure {
    Enclosure::point(gain.head) + (Enclosure::point(gain.tail) + Enclosure::point(drift))
}

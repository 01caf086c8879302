//! What a process gains by leaving a group, at one instant or at any. See Lemma "Exits".
//!
//! It can wait in the group at no loss, so it may pick the best instant of the cycle to leave. A
//! lower bound must therefore hold between the times at which values are known. There the values
//! are above any straight line that is a subsolution.

use super::course::CyclePiece;
use super::level::one_rounding_around;
use super::map::CycleTrial;
use crate::certify::residual::{Residual, Toward, is_admissible};
use crate::model::policy::Choice;
use crate::numeric::{DoubleDouble, Enclosure};
use crate::query::Side;
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// One of the times of a trial, and the pass whose values are read then. All three are indices.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub trace: usize,
    pub piece: usize,
    pub time: usize,
}

/// The values that a process in one group faces at one instant.
pub(crate) struct GroupOutlook<'a> {
    piece: &'a CyclePiece<'a>,
    side: Side,
    group: usize,
    level: Enclosure,
    values: &'a [Enclosure],
}

/// A line that should start at the `values` and stay below the true ones for a `length` of time.
pub(crate) struct LineRequest<'a> {
    pub piece: &'a CyclePiece<'a>,
    pub side: Side,
    pub values: &'a [DoubleDouble],
    pub length: f64,
}

/// Proposes, for each of a few lines, how far it rises in each state.
pub(crate) type DrawLines<'a> = dyn Fn(&LineRequest) -> Halting<Vec<Vec<f64>>> + 'a;

impl GroupOutlook<'_> {
    /// Encloses what the jump from `x` to `y` adds to the level of the group.
    pub fn cost(&self, x: usize, y: usize) -> Enclosure {
        let change = if self.is_inside(y) { Enclosure::ZERO } else { self.values[y] - self.level };
        change + one_rounding_around(self.side.sign() * self.piece.dynamics().jump_reward(x, y))
    }

    pub fn is_inside(&self, state: usize) -> bool {
        self.piece.later_groups[state] == Some(self.group)
    }

    /// Bounds the least drift of each state that is held in the group, and hands it to `hear` with
    /// the state and its row.
    pub fn least_drifts(&self, toward: Toward, mut hear: impl FnMut(usize, f64, &Choice)) {
        let dynamics = self.piece.dynamics();
        let model = dynamics.model;
        let end = |value: Enclosure| toward.end(value);
        let change = |y| if self.is_inside(y) { 0.0 } else { end(self.values[y] - self.level) };
        let candidates = dynamics.candidates(0..model.states, change);
        let mut row = Choice::default();
        for &(x, _) in self.piece.held().iter().filter(|&&(_, group)| group == self.group) {
            let cost = |y: usize| end(self.cost(x, y));
            // Lemma "Anywhere".
            let (cost_anywhere, receiver) = dynamics.resolve(x, model.states, &candidates, cost);
            let cost_of_entry = |y| if y < model.states { cost(y) } else { cost_anywhere };
            let least = row.minimise(model, x, cost_of_entry, receiver);
            hear(x, end(least.enclosure().without_nan()), &row);
        }
    }

    /// Whether no row of the group has a negative drift.
    fn offers_no_gain(&self) -> bool {
        let mut is_settled = true;
        self.least_drifts(Toward::Below, |_, drift, _| is_settled &= drift >= 0.0);
        is_settled
    }
}

impl CycleTrial<'_> {
    /// The outlook of `group` at a `sample`. There is none at the start of a discrete piece, since
    /// no step of it ends there, nor where a drift could overflow.
    pub fn outlook(&self, group: usize, sample: Sample) -> Option<GroupOutlook<'_>> {
        let trace = self.traces().get(sample.trace)?;
        let values = trace.values.get(sample.piece)?;
        let piece = &self.map().pieces()[sample.piece];
        let is_discrete = piece.dynamics().model.time == Time::Discrete;
        let values = values[..values.len() - usize::from(is_discrete)].get(sample.time)?;
        let level = *trace.levels.get(group)?;
        if !values.iter().all(|value| is_admissible(value.magnitude().into())) {
            return None;
        }
        Some(GroupOutlook { piece, side: self.map().side(), group, level, values })
    }

    /// Whether a row of `group` has a negative drift at `sample`.
    pub(super) fn gains_at(&self, group: usize, sample: Sample) -> bool {
        let mut gains = false;
        if let Some(outlook) = self.outlook(group, sample) {
            outlook.least_drifts(Toward::Above, |_, drift, _| gains |= drift < 0.0);
        }
        gains
    }

    /// Whether it is proved that no row of the `groups` has a negative drift from `sample` to the
    /// next time.
    pub(super) fn gains_nothing_after(
        &self,
        groups: &[usize],
        sample: Sample,
        draw_lines: &DrawLines,
        runtime: &Runtime,
    ) -> Halting<bool> {
        let outlooks = groups.iter().map(|&group| self.outlook(group, sample));
        let Some(outlooks) = outlooks.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let Some(&GroupOutlook { piece, side, values, .. }) = outlooks.first() else {
            return Ok(true);
        };
        let model = piece.dynamics().model;
        runtime.count(1);
        runtime.spend(4 * model.size)?;
        if !outlooks.iter().all(GroupOutlook::offers_no_gain) {
            return Ok(false);
        }
        let times = &self.times()[sample.piece];
        let apart = Enclosure::point(times[sample.time + 1]) - Enclosure::point(times[sample.time]);
        let length = if model.time == Time::Discrete { apart.high - 1.0 } else { apart.high };
        if length == 0.0 {
            return Ok(true);
        }
        let start: Vec<DoubleDouble> = values.iter().map(|value| value.low.into()).collect();
        let request = LineRequest { piece, side, values: &start, length };
        for rises in draw_lines(&request)? {
            runtime.count(2);
            runtime.spend(8 * model.size)?;
            let Some(values) = request.end_of_subsolution(&rises) else { continue };
            if outlooks
                .iter()
                .all(|start| GroupOutlook { values: &values, ..*start }.offers_no_gain())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl LineRequest<'_> {
    /// Encloses the end of the line with these `rises`, if its slope is at most the least drift at
    /// both its ends. The drift is concave, so that then holds all along it.
    fn end_of_subsolution(&self, rises: &[f64]) -> Option<Vec<Enclosure>> {
        let dynamics = self.piece.dynamics();
        let sum = |(start, &rise): (&DoubleDouble, &f64)| DoubleDouble::sum(start.head, rise);
        let end: Vec<DoubleDouble> = self.values.iter().zip(rises).map(sum).collect();
        if end.len() < self.values.len()
            || !end.iter().chain(self.values).all(|&v| is_admissible(v))
        {
            return None;
        }
        let holds_at = |values: &[DoubleDouble]| {
            let residual = Residual::new(&dynamics, self.side, values);
            let mut row = Choice::default();
            (0..values.len()).all(|x| {
                let slope = Enclosure::point(rises[x]).over(self.length);
                slope.high <= residual.least(x, Toward::Below, &mut row)
            })
        };
        (holds_at(self.values) && holds_at(&end))
            .then(|| end.into_iter().map(Enclosure::from).collect())
    }
}

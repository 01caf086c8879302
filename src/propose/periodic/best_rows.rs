//! The rows that a trial has found best, at one instant and between two.

use crate::certify::periodic::{CyclePiece, CycleTrial};
use crate::certify::residual::Residual;
use crate::model::policy::RowPolicy;
use crate::numeric::{DoubleDouble, Enclosure};
use crate::sets::Rows;

/// The values at one instant, and the rows that are best for them.
pub(super) struct BestRows<'a> {
    piece: &'a CyclePiece<'a>,
    pub values: Vec<DoubleDouble>,
    policy: RowPolicy<'a>,
}

impl<'a> BestRows<'a> {
    /// Each state takes its value from the pass that has enclosed it best.
    pub fn new(trial: &CycleTrial<'a>, index: usize, time: f64) -> Self {
        let piece = &trial.map().pieces()[index];
        let dynamics = piece.dynamics();
        let at = trial.times()[index].partition_point(|&other| other < time);
        let value = |x: usize| {
            let passes =
                trial.traces().iter().map(|trace| (trace.values[index][at][x], trace.origin));
            let spread = |value: &Enclosure| value.high - value.low;
            let best = passes.min_by(|a, b| spread(&a.0).total_cmp(&spread(&b.0)));
            best.map_or(DoubleDouble::ZERO, |(value, origin)| {
                origin.beyond(trial.traces()[0].origin) + value.low.midpoint(value.high)
            })
        };
        let values: Vec<DoubleDouble> = (0..dynamics.model.states).map(value).collect();
        let mut policy = RowPolicy::new(dynamics.model);
        let moving = (0..values.len()).filter(|&x| !dynamics.is_stopped(x));
        Residual::new(&dynamics, trial.map().side(), &values).adopt_least_rows(&mut policy, moving);
        Self { piece, values, policy }
    }

    /// The mean rows from here back to an `earlier` instant. Where the best row changes, each has
    /// the share of the time that a linear change of the values would give it.
    pub fn rows_until(&self, earlier: Option<&Self>, trial: &CycleTrial) -> Rows<f64> {
        let earlier = earlier.unwrap_or(self);
        let dynamics = self.piece.dynamics();
        let [late, early] =
            [self, earlier].map(|at| Residual::new(&dynamics, trial.map().side(), &at.values));
        let mut rows = Rows::empty();
        for x in 0..self.values.len() {
            let (own, other) = (self.policy.row(x), earlier.policy.row(x));
            let mut share = 0.0;
            if !own.clone().eq(other.clone()) {
                let lead = |at: &Residual| {
                    at.drift(x, other.clone()).value - at.drift(x, own.clone()).value
                };
                let (lead, lag) = (lead(&late).max(0.0), (-lead(&early)).max(0.0));
                share = if lag > 0.0 { lag / (lead + lag) } else { 0.0 };
            }
            let parts = own.map(|(y, mass)| (y, mass * (1.0 - share)));
            for (y, mass) in parts.chain(other.map(|(y, mass)| (y, mass * share))) {
                if mass > 0.0 {
                    rows.push(y as u32, mass);
                }
            }
            rows.end_row();
        }
        rows
    }
}

//! How far each equation is loosened, and what the errors of the trials come to in the answers.

use super::{CLOSE_ENOUGH, CycleSearch};
use crate::certify::periodic::{CycleTrial, Level};
use crate::certify::residual::Toward;
use crate::numeric::{DoubleDouble, Enclosure, UNIT_ROUNDOFF, extremes};
use crate::propose::periodic::iterate::Iterate;
use crate::propose::periodic::linear_cycle::{Effect, Sought};
use crate::propose::periodic::origins::is_far;
use crate::runtime::{Halt, Halting};

/// Errors are small enough if they take no more than this many times what the slack may.
const BEARABLE_BURDEN: f64 = 4.0;

/// Slack may move a bias by this part of the largest. More could change the best rows.
const BIAS_MOVED: f64 = 0.01;

/// Beyond its error, an unknown's slack is a part of its movement, or of this many times its error.
const LEAST_MOVEMENT: f64 = 1e3;

/// A slack is kept while it is within this factor of what it would be, so that the equations stay
/// the same.
const SLACK_KEPT_WITHIN: f64 = 2.0;

/// Just below its value, a node may do best to linger, and then has a tiny slack. To meet that would
/// take it far up again, to the value of lingering. So a residual that met the last slack stays as
/// it is, if that is this many times the new one.
const LINGERING: f64 = 1e3;

impl CycleSearch<'_, '_> {
    /// The error in each unknown's equation.
    fn errors(&self, changes: &[Enclosure]) -> Vec<f64> {
        let Iterate { levels, gain, cycles, .. } = &*self.iterate;
        let common = self.accuracy.floor(*cycles) + 2.0 * UNIT_ROUNDOFF * gain.abs();
        let error = |(change, level): (&Enclosure, &Level)| {
            change.width() + DoubleDouble::ROUNDOFF * level.excess.head.abs() + common
        };
        let errors = changes.iter().zip(levels).map(error).zip(self.iterate.held());
        errors.map(|(error, is_held)| if is_held { common } else { error }).collect()
    }

    /// The effect of these `errors`, in units of what the slack may have.
    fn burdens(&mut self, errors: &[f64]) -> Halting<Effect> {
        let mut effect = self.model.as_mut().ok_or(Halt::Breakdown)?.effect(errors)?;
        let levels = self.iterate.levels.iter().map(|level| level.enclosure());
        let largest = extremes(levels.clone().map(Enclosure::magnitude)).high;
        let in_gain = self.accuracy.allowed_in_gain(self.iterate.gain);
        effect.on_gain /= in_gain;
        for (effect, level) in effect.on_levels.iter_mut().zip(levels) {
            *effect /= match self.judge.sought() {
                Sought::Values => self.accuracy.allowed(level),
                Sought::Gain => BIAS_MOVED * largest + in_gain,
            };
        }
        Ok(effect)
    }

    /// Makes each slack its error, and as large a part of its `movement` as the tolerance can bear.
    pub(super) fn renew_slacks(
        &mut self,
        changes: &[Enclosure],
        movement: &[f64],
        toward: Toward,
    ) -> Halting {
        let errors = self.errors(changes);
        let was_accurate = self.is_accurate && toward == Toward::Below;
        self.is_accurate = extremes(self.burdens(&errors)?.all()).high <= BEARABLE_BURDEN;
        // An exit may all but return, so what it moves says nothing of what it can bear.
        let size = |x: usize| match x < self.iterate.exits.len() {
            true => {
                self.accuracy.scale(self.iterate.levels[x].enclosure()) / self.lives[x].max(1.0)
            }
            false => movement[x],
        };
        let sizes: Vec<f64> =
            (0..errors.len()).map(|x| size(x).max(LEAST_MOVEMENT * errors[x])).collect();
        let part =
            extremes(self.burdens(&sizes)?.all()).high.recip().min(self.accuracy.most_slack());
        self.slacks.resize(errors.len(), 0.0);
        for (x, slack) in self.slacks.iter_mut().enumerate() {
            let due = self.errors_covered * errors[x] + part * sizes[x];
            let lingers = (LINGERING * due..=CLOSE_ENOUGH * *slack).contains(&changes[x].low);
            if was_accurate && lingers {
                *slack = changes[x].low;
            } else if !(due / SLACK_KEPT_WITHIN..due * SLACK_KEPT_WITHIN).contains(slack) {
                *slack = due;
            }
        }
        Ok(())
    }

    /// Adds an origin if the nodes that are far from all have errors with more than a `bearable`
    /// burden, and says whether it did.
    pub(super) fn add_origin(
        &mut self,
        trial: &CycleTrial,
        changes: &[Enclosure],
        movement: &[f64],
        bearable: f64,
    ) -> Halting<bool> {
        let sought = self.judge.sought();
        let all_errors = self.errors(changes);
        let is_far = |x: usize| match sought {
            Sought::Values => {
                let scale = self.accuracy.scale(self.iterate.levels[x].enclosure());
                is_far(trial, x, movement[x].min(scale), all_errors[x])
            }
            Sought::Gain => is_far(trial, x, movement[x], all_errors[x]),
        };
        let far: Vec<usize> = (0..changes.len()).filter(|&x| is_far(x)).collect();
        let mut errors = vec![0.0; all_errors.len()];
        far.iter().for_each(|&x| errors[x] = all_errors[x]);
        let Effect { on_levels, on_gain } = self.burdens(&errors)?;
        let matters = on_gain > bearable || on_levels.iter().any(|&burden| burden > bearable);
        let Some(model) = self.model.as_ref().filter(|_| matters) else { return Ok(false) };
        let blame =
            |x: usize| if on_gain > bearable { errors[x] * model.visits[x] } else { on_levels[x] };
        let worst = far.into_iter().max_by(|&a, &b| blame(a).total_cmp(&blame(b)));
        Ok(worst.is_some_and(|worst| self.iterate.origins.add(worst)))
    }
}

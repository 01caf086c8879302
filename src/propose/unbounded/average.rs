//! A gain and a bias for each end component, from unichain policies.

use std::ops::ControlFlow;

use super::policy_iteration::{Criterion, MOST_STEPS, PolicyIteration};
use super::slack::{Mixing, SHARP_IMPROVEMENTS, Slack};
use crate::certify::residual::Toward;
use crate::certify::unbounded::gain::{GainAndBias, GainCertificate, gain_plus};
use crate::model::policy::Change;
use crate::numeric::extremes;
use crate::runtime::Halting;

/// The discount of a warm-up, relative to the largest exit rate. It looks far ahead, and still
/// leaves a float some digits.
const WARM_UP_DISCOUNT: f64 = 1e-12;

/// A warm-up only finds a start, so it gets fewer steps.
const WARM_UP_STEPS: usize = MOST_STEPS / 4;

/// A gain within this many absolute slacks of its lower bound has only the slack left to improve
/// on.
const SLACKS_IN_GAIN: f64 = 1e3;

/// Steps that change no row still coarsen the values, so a few are allowed.
const MOST_STALLS: usize = 2;

/// Runs `iteration`, which is new and has this `slack`, on each component of `certificate`.
pub(super) fn solve_gains(
    iteration: &mut PolicyIteration,
    certificate: &mut GainCertificate,
    slack: Slack,
) -> Halting {
    let model = certificate.dynamics().model;
    for (index, component) in certificate.components().iter().enumerate() {
        let known = certificate.gains()[index];
        if known.low == known.high {
            continue;
        }
        iteration.enter_component(component)?;
        // On the way from a poor policy, the gain alone can pass through one with two metastable
        // sets, whose equations no precision solves.
        if slack.mixing == Mixing::Metastable {
            let fastest = extremes(component.iter().map(|&x| model.exits[x])).high;
            iteration.warm_up(WARM_UP_DISCOUNT * fastest, WARM_UP_STEPS)?;
        }
        let mut criterion = UntilLeastGain {
            certificate,
            index,
            negligible: SLACKS_IN_GAIN * slack.absolute,
            changed_nodes: Some(Vec::new()),
            steps: 0,
            stalls: 0,
        };
        iteration.iterate(&mut criterion, MOST_STEPS)?;
        if iteration.evaluate(Toward::Above)? {
            bound_above(iteration, certificate, index)?;
        }
    }
    Ok(())
}

/// Proves the gain of the present policy, from its closed class alone. The other states may take so
/// long to leave that their biases have lost all digits.
fn bound_above(
    iteration: &PolicyIteration,
    certificate: &mut GainCertificate,
    index: usize,
) -> Halting {
    let proposal = GainAndBias { gain: iteration.gain(), bias: iteration.values() };
    certificate.bound_above(index, iteration.recurrent_states(), proposal)
}

struct UntilLeastGain<'a, 'b> {
    certificate: &'a mut GainCertificate<'b>,
    /// Of the component.
    index: usize,
    negligible: f64,
    /// The nodes that the last step improved, unless the policy is known to be unichain.
    changed_nodes: Option<Vec<usize>>,
    steps: usize,
    stalls: usize,
}

impl Criterion for UntilLeastGain<'_, '_> {
    fn prepare(&mut self, iteration: &mut PolicyIteration) -> Halting {
        self.changed_nodes.take().map_or(Ok(()), |changed| iteration.make_unichain(&changed))
    }

    fn improve(&mut self, iteration: &mut PolicyIteration) -> Halting<ControlFlow<()>> {
        let gain = iteration.gain();
        let gap = gain_plus(gain, 0.0).high - self.certificate.gains()[self.index].low;
        if gap <= self.negligible {
            return Ok(ControlFlow::Break(()));
        }
        // Rounding can lead away from the best policy, so a long search keeps the best that it meets.
        self.steps += 1;
        if self.steps > SHARP_IMPROVEMENTS && gain.head < self.certificate.gains()[self.index].high
        {
            bound_above(iteration, self.certificate, self.index)?;
        }
        let improvement = iteration.improve(|bias, report| {
            self.certificate.bound_below(self.index, GainAndBias { gain, bias }, report)
        })?;
        let is_least = improvement.verdict;
        if improvement.change == Change::None {
            self.stalls += 1;
        } else {
            self.changed_nodes = Some(improvement.changed_nodes);
        }
        let is_done = is_least || self.stalls > MOST_STALLS;
        Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

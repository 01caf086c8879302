//! Newton's steps: when to take a new linear model, and how far it moves the candidate.

use super::CycleSearch;
use crate::certify::periodic::CycleTrial;
use crate::certify::residual::Toward;
use crate::numeric::{Enclosure, extremes};
use crate::propose::periodic::anderson::Anderson;
use crate::propose::periodic::layers::LayeredChain;
use crate::propose::periodic::linear_cycle::{LinearCycle, Sought};
use crate::runtime::{Halt, Halting};

/// A trap is first left with this chance, and with this factor less each time it is found again.
const ESCAPE: f64 = 1.0 / 64.0;

/// A linear model is kept, with what has been learnt of its faults, if a new one responds alike
/// within a factor. That is the larger one if the last step has left this part of the misses.
const ALIKE_WITHIN: [f64; 2] = [1.01, 1.25];
const SLOW_PROGRESS: f64 = 0.02;

impl CycleSearch<'_, '_> {
    /// Linearises at `trial`, and returns the movement of each unknown.
    pub(super) fn renew_model(
        &mut self,
        trial: &CycleTrial,
        changes: &[Enclosure],
    ) -> Halting<Vec<f64>> {
        let (runtime, sought) = (self.accuracy.runtime, self.judge.sought());
        let Self { iterate, slacks, .. } = self;
        let (layers, held) = (iterate.layers(trial.map()), iterate.held());
        let chain =
            LayeredChain::new(trial, iterate.layering, &layers, &iterate.exits, &held, runtime)?;
        let movement = chain.movement.clone();
        if self.model.as_ref().is_some_and(|old| !old.has_traps && old.is_of(&chain)) {
            return Ok(movement);
        }
        let mut model = LinearCycle::new(chain, sought, ESCAPE * self.escape, runtime)?;
        if model.has_traps {
            self.escape *= ESCAPE;
        }
        if let Some(old) = self.model.as_mut().filter(|old| !old.has_traps && !model.has_traps) {
            let sizes: Vec<f64> = changes.iter().map(|change| change.magnitude()).collect();
            let is_slow = worst_ratio(&sizes, slacks) > SLOW_PROGRESS * self.worst_miss;
            let factor = ALIKE_WITHIN[usize::from(is_slow)];
            let mut effects = old.effect(&sizes)?.all().zip(model.effect(&sizes)?.all());
            if effects.all(|(old, new)| old <= factor * new && new <= factor * old) {
                return Ok(movement);
            }
        }
        if !self.accuracy.discounts {
            iterate.origins.reference = Some(model.reference);
        }
        if sought == Sought::Values {
            self.lives = model.effect(&vec![1.0; held.len()])?.on_levels;
            iterate.cycles = extremes(self.lives.iter().copied()).high.max(1.0);
        }
        (self.model, self.anderson) = (Some(model), Anderson::default());
        Ok(movement)
    }

    /// Moves the candidate this `part` of the way to the solution of the model.
    pub(super) fn step(&mut self, changes: &[Enclosure], toward: Toward, part: f64) -> Halting {
        let Self { iterate, slacks, .. } = self;
        let miss = |(x, is_held): (usize, bool)| match is_held {
            true => 0.0,
            false => toward.end(changes[x]) + toward.sign() * slacks[x],
        };
        let misses: Vec<f64> = iterate.held().into_iter().enumerate().map(miss).collect();
        self.worst_miss = worst_ratio(&misses, slacks);
        let model = self.model.as_mut().ok_or(Halt::Breakdown)?;
        let misses: Vec<f64> = misses.iter().map(|miss| part * miss).collect();
        let step = self.anderson.step(&misses, slacks);
        let scales: Vec<f64> =
            step.iter().zip(&*slacks).map(|(step, slack)| step.abs() + slack).collect();
        let response = model.respond(&step, &scales)?;
        model.move_levels(&mut iterate.levels, &response);
        if self.judge.sought() == Sought::Gain {
            iterate.gain += response.rise;
        }
        Ok(())
    }
}

fn worst_ratio(misses: &[f64], slacks: &[f64]) -> f64 {
    misses.iter().zip(slacks).map(|(miss, slack)| miss.abs() / slack).fold(0.0, f64::max)
}

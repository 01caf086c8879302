//! Policy iteration on whole cycles.
//!
//! A trial shows the best rows for the present values, and by how much those values miss their
//! equations. The [layered chain](super::layers) of these rows then says how to move them. That
//! chain is only close to the true one, so this is Newton's method with an approximate derivative,
//! and [Anderson's method](super::anderson) makes up for what it keeps getting wrong.
//!
//! The equations are `Φ w - w = ± slack`, so that the sign of a residual shows beside its error.

use super::accuracy::Accuracy;
use super::anderson::Anderson;
use super::damping::Damping;
use super::iterate::Iterate;
use super::judge::{Judge, Ruling};
use super::layers::LayeredChain;
use super::linear_cycle::{Effect, LinearCycle, Sought};
use super::origins::is_far;
use crate::certify::periodic::{CycleTrial, Level};
use crate::certify::residual::Toward;
use crate::error::LARGEST_VALUE;
use crate::numeric::{DoubleDouble, Enclosure, UNIT_ROUNDOFF, extremes};
use crate::runtime::{Halt, Halting};

/// The most trials for one bound, and the most where a better layering is left. It takes a few in
/// practice.
const MOST_TRIALS: usize = 100;
const TRIALS_BEFORE_FALLBACK: usize = 20;

/// A bound is close enough once its residuals are within this many times the slack.
const CLOSE_ENOUGH: f64 = 3.0;

/// Errors are small enough if they take no more than this many times what the slack may.
const BEARABLE_BURDEN: f64 = 4.0;

/// Errors with this burden would mislead a step, so they are dealt with before it.
const MISLEADING_BURDEN: f64 = 1e4;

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

/// After this many close trials that are no bounds, the slack covers twice as many errors. It gives
/// up beyond the second number.
const NEAR_MISSES: usize = 3;
const MOST_ERRORS_COVERED: f64 = 8.0;

/// A trial is repeated if a process turns out to take this many times the cycles it was meant for.
const UNEXPECTED_CYCLES: f64 = 1e3;

/// A search that has failed at a policy with more cycles than this isn't tried again.
const MOST_CYCLES: f64 = 1e100;

/// A trap is first left with this chance, and with this factor less each time it is found again.
const ESCAPE: f64 = 1.0 / 64.0;

/// A linear model is kept, with what has been learnt of its faults, if a new one responds alike
/// within a factor. That is the larger one if the last step has left this part of the misses.
const ALIKE_WITHIN: [f64; 2] = [1.01, 1.25];
const SLOW_PROGRESS: f64 = 0.02;

/// One round's search for both bounds.
pub(super) struct CycleSearch<'s, 'a> {
    iterate: &'s mut Iterate,
    judge: Judge<'s, 'a>,
    accuracy: Accuracy<'s>,
    model: Option<LinearCycle<'s>>,
    /// For each unknown of a stopping problem, the cycles and exits until the model ends.
    lives: Vec<f64>,
    anderson: Anderson,
    /// For each unknown, once there is a model.
    slacks: Vec<f64>,
    /// How many times its error each slack is at least.
    errors_covered: f64,
    /// Whether the errors of the last trial leave the answers within their tolerance.
    is_accurate: bool,
    escape: f64,
    /// The greatest ratio of a miss to its slack, at the last step.
    worst_miss: f64,
}

impl<'s, 'a> CycleSearch<'s, 'a> {
    pub fn new(iterate: &'s mut Iterate, judge: Judge<'s, 'a>, accuracy: Accuracy<'s>) -> Self {
        Self {
            iterate,
            judge,
            accuracy,
            model: None,
            lives: Vec::new(),
            anderson: Anderson::default(),
            slacks: Vec::new(),
            errors_covered: 1.0,
            is_accurate: false,
            escape: 1.0,
            worst_miss: f64::INFINITY,
        }
    }

    /// Seeks a bound from below and then one from above, and says why it has missed either.
    pub fn seek_both(mut self) -> Halting<Option<Halt>> {
        if self.iterate.is_hopeless {
            return Ok(Some(Halt::Breakdown));
        }
        let below = self.seek(Toward::Below)?;
        if let Ok(changes) = &below {
            // The first step up needs no new trial.
            self.anderson.forget_last_point();
            self.step(changes, Toward::Above, 1.0)?;
        }
        Ok(self.seek(Toward::Above)?.err().or(below.err()))
    }

    /// Returns what the bound `toward` one side leaves of the equations, or else goes back to the
    /// candidate that it started from.
    fn seek(&mut self, toward: Toward) -> Halting<Result<Vec<Enclosure>, Halt>> {
        let start = self.iterate.clone();
        let fallback = start.layering.fallback(self.judge.map());
        let most_trials = if fallback.is_some() { TRIALS_BEFORE_FALLBACK } else { MOST_TRIALS };
        match self.iterate_toward(toward, most_trials) {
            Err(halt @ (Halt::WorkLimit | Halt::Breakdown)) => {
                let is_hopeless = fallback.is_none() && self.iterate.cycles > MOST_CYCLES;
                (*self.iterate, self.model, self.escape) = (start, None, 1.0);
                self.iterate.is_hopeless |= is_hopeless;
                self.slacks.clear();
                let Some(layering) = fallback else { return Ok(Err(halt)) };
                self.iterate.layering = layering;
                self.seek(toward)
            }
            outcome => outcome.map(Ok),
        }
    }

    /// Submits candidates until one is a close bound `toward` one side, and returns what that
    /// leaves of the equations.
    fn iterate_toward(&mut self, toward: Toward, most_trials: usize) -> Halting<Vec<Enclosure>> {
        self.iterate.release();
        let mut near_misses = 0;
        let mut damping = Damping::new();
        for _ in 0..most_trials {
            let (trial, ruling) = self.try_candidate(toward)?;
            let is_bound = matches!(ruling, Ruling::Bound);
            let changes = self.iterate.changes(&trial);
            self.release_if_pulled_back(&changes, toward);
            if is_bound && self.is_accurate && self.is_close(&changes, toward) {
                return Ok(changes);
            }
            let expected_cycles = self.iterate.cycles;
            let movement = self.renew_model(&trial, &changes)?;
            self.renew_slacks(&changes, &movement, toward)?;
            let is_close = self.is_close(&changes, toward);
            let is_misjudged =
                is_close && self.iterate.cycles > UNEXPECTED_CYCLES * expected_cycles;
            let bearable = if is_close { 1.0 } else { MISLEADING_BURDEN };
            if !self.is_accurate
                && (is_misjudged || self.add_origin(&trial, &changes, &movement, bearable)?)
            {
                continue;
            }
            if is_close {
                match ruling {
                    Ruling::Bound => return Ok(changes),
                    Ruling::Doubtful(_) => {}
                    Ruling::NoBound => near_misses += 1,
                }
                if near_misses == NEAR_MISSES {
                    (self.errors_covered, near_misses) = (2.0 * self.errors_covered, 0);
                }
                if self.errors_covered > MOST_ERRORS_COVERED {
                    self.errors_covered = 1.0;
                    return Err(Halt::Breakdown);
                }
            }
            let largest = extremes(changes.iter().map(|change| change.magnitude())).high;
            self.step(&changes, toward, damping.factor(largest))?;
        }
        Err(Halt::WorkLimit)
    }

    /// Hands the candidate to the judge, and improves the exits by what its trial shows.
    fn try_candidate(&mut self, toward: Toward) -> Halting<(CycleTrial<'a>, Ruling)> {
        let Self { iterate, judge, accuracy, .. } = self;
        let fits = |level: &Level| level.base.head.abs() + level.excess.head.abs() < LARGEST_VALUE;
        iterate.confine(judge.range(), judge.payoffs(), toward);
        if !iterate.levels.iter().all(fits) {
            return Err(Halt::Breakdown);
        }
        let run = accuracy.run(iterate.cycles, !iterate.exits.is_empty());
        let trial = iterate.examine(judge.map(), toward, run)?;
        let ruling = judge.submit(&trial, &iterate.exits, iterate.gain, accuracy.runtime)?;
        let may_improve = toward == Toward::Below && !matches!(ruling, Ruling::Bound);
        if may_improve && iterate.improve_exits(&trial, accuracy.runtime)? {
            return Ok((trial, Ruling::NoBound));
        }
        if let Ruling::Doubtful(samples) = &ruling {
            iterate.watch(&trial, samples)?;
        }
        Ok((trial, ruling))
    }

    /// Lets all free nodes move again if the equation of one that is held leads into the range.
    fn release_if_pulled_back(&mut self, changes: &[Enclosure], toward: Toward) {
        let held = self.iterate.held().into_iter().zip(changes).zip(&self.slacks);
        let mut pulls = held.map(|((is_held, &change), slack)| {
            is_held && -toward.sign() * toward.end(change) > CLOSE_ENOUGH * slack
        });
        if pulls.any(|is_pulled| is_pulled) {
            self.iterate.release();
        }
    }

    fn is_close(&self, changes: &[Enclosure], toward: Toward) -> bool {
        let mut unknowns = self.iterate.held().into_iter().zip(changes).zip(&self.slacks);
        !self.slacks.is_empty()
            && unknowns.all(|((is_held, &change), slack)| {
                is_held || toward.end(change).abs() <= CLOSE_ENOUGH * slack
            })
    }

    /// Linearises at `trial`, and returns the movement of each unknown.
    fn renew_model(&mut self, trial: &CycleTrial, changes: &[Enclosure]) -> Halting<Vec<f64>> {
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
    fn renew_slacks(&mut self, changes: &[Enclosure], movement: &[f64], toward: Toward) -> Halting {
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
    fn add_origin(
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

    /// Moves the candidate this `part` of the way to the solution of the model.
    fn step(&mut self, changes: &[Enclosure], toward: Toward, part: f64) -> Halting {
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

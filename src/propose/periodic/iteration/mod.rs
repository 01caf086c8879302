//! Policy iteration on whole cycles.
//!
//! A trial shows the best rows for the present values, and by how much those values miss their
//! equations. The [layered chain](super::layers) of these rows then says how to move them. That
//! chain is only close to the true one, so this is Newton's method with an approximate derivative,
//! and [Anderson's method](super::anderson) makes up for what it keeps getting wrong.
//!
//! The equations are `Φ w - w = ± slack`, so that the sign of a residual shows beside its error.

mod slack;
mod steps;

use super::accuracy::Accuracy;
use super::anderson::Anderson;
use super::damping::Damping;
use super::iterate::Iterate;
use super::judge::{Judge, Ruling};
use super::linear_cycle::LinearCycle;
use crate::certify::periodic::{CycleTrial, Level};
use crate::certify::residual::Toward;
use crate::error::LARGEST_VALUE;
use crate::numeric::Enclosure;
use crate::runtime::{Halt, Halting};

/// The most trials for one bound, and the most where a better layering is left. It takes a few in
/// practice.
const MOST_TRIALS: usize = 100;
const TRIALS_BEFORE_FALLBACK: usize = 20;

/// A bound is close enough once its residuals are within this many times the slack.
const CLOSE_ENOUGH: f64 = 3.0;

/// Errors with this burden would mislead a step, so they are dealt with before it.
const MISLEADING_BURDEN: f64 = 1e4;

/// After this many close trials that are no bounds, the slack covers twice as many errors. It gives
/// up beyond the second number.
const NEAR_MISSES: usize = 3;
const MOST_ERRORS_COVERED: f64 = 8.0;

/// A trial is repeated if a process turns out to take this many times the cycles it was meant for.
const UNEXPECTED_CYCLES: f64 = 1e3;

/// A search that has failed at a policy with more cycles than this isn't tried again.
const MOST_CYCLES: f64 = 1e100;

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
        // Groups in a line learn of a good exit one after the other.
        for _ in 0..most_trials + self.iterate.exits.len() {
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
            let largest = self.unsettled(&changes, toward).fold(0.0, f64::max);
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
        !self.slacks.is_empty() && self.unsettled(changes, toward).next().is_none()
    }

    /// The sizes of the `changes` that aren't yet close to their slacks.
    fn unsettled(&self, changes: &[Enclosure], toward: Toward) -> impl Iterator<Item = f64> {
        let unknowns = self.iterate.held().into_iter().zip(changes).zip(&self.slacks);
        unknowns.filter_map(move |((is_held, &change), slack)| {
            let size = toward.end(change).abs();
            let is_settled = is_held || size <= CLOSE_ENOUGH * slack;
            (!is_settled).then_some(size)
        })
    }
}
